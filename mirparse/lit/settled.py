"""What became of an edit and its test."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from mirparse.diagnostics import Diagnostic
from mirparse.run_lines import read_run_lines


class Settled(NamedTuple):
    """An edit, once its test has been run. `result` is None if nothing changed or the file is no test."""

    text: str  # to write; the old text if the test is left whole
    result: Literal["mended", "still passes", "still fails", "left whole", "not run"] | None
    diagnostics: list[Diagnostic]  # the warnings that remain, and the cause if the test fails
    unasserted: Sequence[str] = ()  # the opcodes that regenerating took out of the assertions
    passed_over: str = ""  # why it has no assertions to regenerate

    @classmethod
    def unchecked(cls, original: str, text: str, warnings: list[Diagnostic]) -> "Settled":
        return cls(text, "not run" if text != original and read_run_lines(text) else None, warnings)
