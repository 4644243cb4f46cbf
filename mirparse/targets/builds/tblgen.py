"""Runs a build's llvm-tblgen."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from mirparse.targets.llvm import BuildError


class Output(NamedTuple):
    text: str
    debug_text: str  # from standard error
    inputs: list[str]  # the .td files that it read


class TableGen(NamedTuple):
    program: str
    sources: str  # the folder `llvm` of the source tree
    build: str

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
            done = self._call(
                *options, *(f"-I{each}" for each in includes), file, "-o", output, "-d", depfile
            )
            listed = os.fsdecode(depfile.read_bytes()).removeprefix(f"{output}:").strip()
            # Spaces in a name are not escaped, but each name ends in a suffix.
            included = re.findall(r"(.+?\.\w+)(?: (?=/|\w:)|$)", listed)
            # Since LLVM 22 it may write several files.
            text = "".join(each.read_text(errors="replace") for each in sorted(Path(scratch).glob("*.inc")))
            return Output(text, done.stderr, [str(file), *included])

    def version(self) -> str:
        return self._call("--version").stdout

    def _call(self, *arguments: str | Path) -> "subprocess.CompletedProcess[str]":
        try:
            done = subprocess.run(
                [self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                check=False,
            )
        except OSError as error:
            raise BuildError(f"cannot run {self.program}: {error.strerror}") from None
        if done.returncode:
            said = re.search(r"(?m)^.*\berror\b.*", done.stderr) or re.search(r".+", done.stderr)
            reason = said[0] if said else f"exit status {done.returncode}"
            raise BuildError(f"{self.program} {arguments[0]} failed: {reason}")
        return done
