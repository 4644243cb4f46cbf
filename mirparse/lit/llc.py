"""The llc that runs the tests, and what it says of itself."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from mirparse import limits
from mirparse.files import StrPath
from mirparse.processes import Processes
from mirparse.targets import target_name

# A crash is the normal end of a test of the verifier, and naming its frames takes seconds.
_QUICK_CRASHES = {"LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}


class Llc:
    """FileNotFoundError if there is no such program."""

    def __init__(self, program: StrPath, timeout: float = limits.LLC_SECONDS) -> None:
        if (found := shutil.which(program)) is None:
            raise FileNotFoundError(f"cannot find the program '{os.fspath(program)}'")
        self.program, self.timeout = os.path.abspath(found), timeout

    def run(self, arguments: Sequence[str], folder: str, **streams: Any) -> int | None:
        """The exit status; None past the time limit."""
        environment = os.environ | _QUICK_CRASHES | {"TMPDIR": folder}
        with Processes(self.timeout) as processes:
            return processes.run([self.program, *arguments], cwd=folder, env=environment, **streams)

    def _answer(self, *arguments: str) -> str:
        with (
            tempfile.TemporaryDirectory() as folder,
            tempfile.TemporaryFile("w+", errors="replace") as output,
        ):
            self.run(arguments, folder, stdout=output, stderr=output)
            output.seek(0)
            return output.read()

    @cached_property
    def _version(self) -> str:
        return self._answer("--version")

    def has_feature(self, feature: str) -> bool | None:
        """One of lit's, as in `REQUIRES: asserts`. None if llc does not tell."""
        default = re.search(r"Default target: *(\S+)", self._version)
        if feature == "asserts":
            return "with assertions" in self._version
        if feature == "default_triple":
            return bool(default)
        if (name := feature.removesuffix("-registered-target")) != feature:
            architectures = re.findall(r"(?m)^ +([\w-]+) +- ", self._version)
            return name in {(target_name(each) or each).lower() for each in architectures}
        return None

    def passes(self, triple: str | None) -> set[str]:
        """The names of the passes that it runs for a target, with either instruction selector."""
        target = [f"-mtriple={triple}"] if triple else []
        variants = (["-O3"], ["-O0"], ["-O3", "-global-isel"], ["-O0", "-global-isel"])
        said = "".join(
            self._answer(*target, *each, "-debug-pass=Arguments", "-o", os.devnull) for each in variants
        )
        return {
            name for line in re.findall("Pass Arguments:(.*)", said) for name in re.findall(r" -(\S+)", line)
        }
