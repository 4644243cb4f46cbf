"""Collects what is wrong with a file while reading goes on."""

from enum import IntEnum

from mirparse import limits
from mirparse.diagnostics import Fault


class Phase(IntEnum):
    """The order in which llc looks at a function. `parse` raises the fault that llc would meet first."""

    KEYS = 0
    TOKENS = 1
    INSTRUCTIONS = 2
    CALLS = 3


class TooManyProblems(Exception):
    pass


class Problems:
    def __init__(self) -> None:
        self.found: list[tuple[int, Phase, Fault]] = []
        self.document = 0
        # What could not be read in the current document. Nothing that depends on it is reported.
        self.spoiled_keys: set[str] = set()
        self.spoiled_lines: list[str] = []

    def next_document(self) -> None:
        self.document += 1
        self.spoiled_keys, self.spoiled_lines = set(), []

    def add(self, phase: Phase, fault: Fault) -> None:
        self.found.append((self.document, phase, fault.with_traceback(None)))
        if len(self.found) >= limits.PROBLEMS:
            raise TooManyProblems

    def first(self) -> Fault:
        return min(self.found, key=lambda found: (found[0], found[1], found[2].start))[2]
