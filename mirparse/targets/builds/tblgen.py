"""Runs a build's llvm-tblgen."""

import os
import re
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mirparse.processes import Processes
from mirparse.targets.llvm import BuildError


class Output(NamedTuple):
    text: str
    debug_text: str  # from standard error
    inputs: list[str]  # the .td files that it read


class TableGen(NamedTuple):
    program: str
    sources: str  # the folder `llvm` of the source tree
    build: str
    processes: Processes | None = None  # where other threads run it, so that they can be stopped

    def run(self, file: Path, *options: str) -> Output:
        """With the include folders that LLVM's CMake gives it."""
        if not file.is_file():
            raise BuildError(f"the source tree of {self.build} has no file {file}")
        includes = (
            file.parent,
            Path(self.build, "include"),
            Path(self.sources, "include"),
            Path(self.sources, "lib", "Target"),
        )
        with tempfile.TemporaryDirectory() as scratch:
            output, depfile = Path(scratch, "output.inc"), Path(scratch, "depfile")
            _, debug_text = self._call(
                *options, *(f"-I{each}" for each in includes), file, "-o", output, "-d", depfile
            )
            listed = os.fsdecode(depfile.read_bytes()).removeprefix(f"{output}:").strip()
            # Spaces in a name are not escaped, but each name ends in a suffix.
            included = re.findall(r"(.+?\.\w+)(?: (?=/|\w:)|$)", listed)
            # Since LLVM 22 it may write several files.
            text = "".join(each.read_text(errors="replace") for each in sorted(Path(scratch).glob("*.inc")))
            return Output(text, debug_text, [str(file), *included])

    def version(self) -> str:
        return self._call("--version")[0]

    def _call(self, *arguments: str | Path) -> tuple[str, str]:
        """A program's standard output and standard error."""
        text_file = partial(tempfile.TemporaryFile, "w+", errors="replace")
        with text_file() as out, text_file() as err, Processes() as own:
            try:
                status = (self.processes or own).run([self.program, *arguments], stdout=out, stderr=err)
            except OSError as error:
                raise BuildError(f"cannot run {self.program}: {error.strerror}") from None
            out.seek(0)
            err.seek(0)
            output, messages = out.read(), err.read()
        if status:
            said = re.search(r"(?m)^.*\berror\b.*", messages) or re.search(r".+", messages)
            reason = said[0] if said else f"exit status {status}"
            raise BuildError(f"{self.program} {arguments[0]} failed: {reason}")
        return output, messages
