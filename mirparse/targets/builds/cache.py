"""Keeps what was generated from a build, until its llvm-tblgen or a .td file that it read changes."""

import hashlib
import json
import os
import time
import zipfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from mirparse.files import cache_folder, write_atomically
from mirparse.targets.builds.tblgen import TableGen

Tables = Callable[[str], Any]  # gives a table by its name


class Generated(NamedTuple):
    tables: dict[str, Any]
    inputs: list[str]


class Cache:
    """An entry is a zip file of JSON, so that a large table is decoded only when it is needed."""

    def __init__(self, tblgen: TableGen) -> None:
        self.tblgen = tblgen

    def tables(self, name: str, generate: Callable[[TableGen], Generated]) -> Tables:
        folder = cache_folder()
        if folder is None:
            return generate(self.tblgen).tables.__getitem__
        key = hashlib.sha256(os.fsencode(os.path.realpath(self.tblgen.build))).hexdigest()[:16]
        path = Path(folder, f"{key}-{name}.zip")
        if found := self._read(path):
            return found
        from filelock import FileLock  # slow to import

        with ExitStack() as stack:
            with suppress(OSError):  # a cache that cannot be written costs only time
                stack.enter_context(FileLock(path.with_suffix(".lock")))
            # Another worker may have made it while this one waited for the lock.
            return self._read(path) or self._write(path, generate)

    def _read(self, path: Path) -> Tables | None:
        with suppress(OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
            with zipfile.ZipFile(path) as entry:
                members = {name: entry.read(name) for name in entry.namelist()}
            inputs, stamp = json.loads(members["stamp"])
            if stamp == self._stamp(inputs):
                return lambda name: json.loads(members[name])
        return None

    def _write(self, path: Path, generate: Callable[[TableGen], Generated]) -> Tables:
        started = time.time()
        tables, inputs = generate(self.tblgen)
        with suppress(OSError):
            stamp = self._stamp(inputs)
            was_edited_meanwhile = any(started < os.path.getmtime(each) <= time.time() for each in inputs)
            if not was_edited_meanwhile:
                with zipfile.ZipFile(data := BytesIO(), "w") as entry:
                    for name, table in {**tables, "stamp": [inputs, stamp]}.items():
                        entry.writestr(name, json.dumps(table, separators=(",", ":")))
                write_atomically(path, data.getvalue())
        return tables.__getitem__

    def _stamp(self, inputs: list[str]) -> str:
        """A hash of contents, as switching branches changes files' times. This package's code counts too."""
        program = os.stat(self.tblgen.program)
        digest = hashlib.sha1(repr((self.tblgen.sources, program.st_size, program.st_mtime_ns)).encode())
        for file in (*sorted(Path(__file__).parent.glob("*.py")), *map(Path, inputs)):
            digest.update(file.read_bytes())
        return digest.hexdigest()
