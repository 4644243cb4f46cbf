"""What the passes on the IR made of each function, as far as a log's IR dumps show."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from mirparse.logs.pipeline import PassRun, named_pass
from mirparse.values.names import unquote

_BANNER = re.compile(r"\*\*\* IR Dump After (.*?)(?: on (?!.* omitted because| filtered out).*)? \*\*\*")
_DEFINITION = re.compile(r'(?ms)^define [^@\n]*@("[^"]*"|[\w.$-]+)\(.*?^}')
# Attributes, flags and metadata are spelled anew in each release, and names say nothing.
_ASIDE = re.compile(r"(?m)^.*(?:#dbg_|@llvm\.dbg\.).*|;.*|, (?:!|align).*|#\d+|^define.*")
# A local name, or else a predicate, an opcode, a global or a number.
_ESSENCE = re.compile(
    r'(?m)(%(?:"[^"]*"|[\w.$-]+)|^[\w.$-]+(?=:))'
    r"|(?<== )[if]cmp (?:samesign )?\w+|(?:^ +|(?<== ))[a-z]+|@[\w.$]+|(?<![\w.])-?\d+"
)


class IRStage(NamedTuple):
    point: PassRun
    shape: int  # a hash, which is the same in two logs if the code is


class _Function:
    def __init__(self) -> None:
        self.stages: list[IRStage] = []
        self._whole = 0  # the shape of its last whole dump
        self._lines: set[int] = set()

    def add_whole(self, point: PassRun, text: str) -> None:
        lines = _lines(text)
        self._lines, self._whole = lines, _shape(text) if lines != self._lines else self._whole
        earlier = sum(each.point[:-1] == point[:-1] for each in self.stages)
        self.stages.append(IRStage(point._replace(run=earlier + 1), self._whole))

    def add_part(self, point: PassRun, text: str) -> None:
        """A pass on a loop or a region dumps only that."""
        lines = _lines(text)
        last = self.stages[-1].shape
        self.stages.append(IRStage(point, last if lines <= self._lines else hash((last, _shape(text)))))
        self._lines |= lines


def ir_stages(output: Iterable[str]) -> dict[str, list[IRStage]]:
    """By the function's name, from the pieces of a log that are no dumps of machine functions."""
    functions, latest = defaultdict[str, _Function](_Function), None
    for piece in output:
        _, *parts = _BANNER.split(piece)
        for words, text in zip(parts[::2], parts[1::2], strict=True):
            point = named_pass("After", words)
            for definition in _DEFINITION.finditer(text):
                (latest := functions[unquote(definition[1])]).add_whole(point, definition[0])
            if latest and "\n  " in text and "\ndefine " not in text:
                latest.add_part(point, text)
    return {name: function.stages for name, function in functions.items()}


def _lines(text: str) -> set[int]:
    """Of the instructions. A part numbers its metadata apart from the whole."""
    return {
        hash(line.partition(", !")[0].partition(" #")[0])
        for line in text.split("\n")
        if line.startswith("  ")
    }


def _shape(text: str) -> int:
    numbers: dict[str, int] = {}
    return hash(
        tuple(
            numbers.setdefault(word[1].removeprefix("%"), len(numbers))
            if word[1]
            else word[0].replace("samesign ", "")
            for word in _ESSENCE.finditer(_ASIDE.sub("", text))
        )
    )
