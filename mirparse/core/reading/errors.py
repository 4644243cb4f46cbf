"""Collects a file's errors while reading goes on."""

from enum import IntEnum

from mirparse import limits
from mirparse.diagnostics import Code, Diagnostic, Note, Span


class Phase(IntEnum):
    """The order in which llc looks at a function. `parse` raises the error that llc would meet first."""

    KEYS = 0
    TOKENS = 1
    INSTRUCTIONS = 2
    CALLS = 3


class TooManyErrors(Exception):
    pass


class Errors:
    def __init__(self) -> None:
        self.document = 0
        self._found: list[tuple[int, Phase, int, Diagnostic]] = []

    def add(self, phase: Phase, error: Diagnostic) -> None:
        self._found.append((self.document, phase, error.span.start, error))
        if len(self._found) >= limits.PROBLEMS:
            raise TooManyErrors

    def report(self, phase: Phase, code: Code, message: str, span: Span, first: Span | None = None) -> None:
        notes = (Note("first given here", first),) if first else ()
        self.add(phase, Diagnostic(code, message, span, notes=notes))

    def in_llcs_order(self) -> list[Diagnostic]:
        return [found[-1] for found in sorted(self._found, key=lambda found: found[:-1])]
