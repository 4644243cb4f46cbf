"""Keeps each of FileCheck's variables defined once, and before its uses."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from mirparse.core import Comment, Directive
from mirparse.directives.pieces import Piece, pieces_of
from mirparse.directives.ties import Stated


class FreshNames:
    """Names that no directive of the test has."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = patterns
        self._taken: set[str] = set()
        self._counts: dict[str, int] = {}
        self.given: set[str] = set()

    def take(self, opcode: str) -> str:
        """A name for a register that the opcode defines."""
        self._taken.update(piece.defines for pattern in self._patterns for piece in pieces_of(pattern))
        self._patterns = ()  # they are read once, and only if a name is needed
        base = re.sub(r"^G_|\W", "", opcode) or "R"
        if base[-1].isdigit():
            base += "_"  # so that a count cannot run into it
        while (name := f"{base}{self._counts.get(base) or ''}") in self._taken:
            self._counts[base] = self._counts.get(base, 0) + 1
        self._taken.add(name)
        self.given.add(name)
        return name


class Revision(NamedTuple):
    """What an edit made of one directive."""

    prefix: str
    old: str  # the pattern before; '' for a new directive
    directive: Directive | None  # None if it was erased


def history_of(stated: list[Stated], final: Mapping[Comment, Directive]) -> Iterator[Revision]:
    places, done = {each.comment: index for index, each in enumerate(stated)}, 0
    for key, directive in final.items():
        place = places.get(key)
        if place is not None and place >= done:
            for each in stated[done:place]:
                if each.comment not in final:
                    yield Revision(each.prefix, each.pattern, None)
            done = place + 1
        yield Revision(directive.prefix, "" if place is None else stated[place].pattern, directive)


def define_before_use(history: Iterable[Revision], fresh: set[str]) -> Iterator[tuple[Directive, str]]:
    """A definition that went, or that moved behind a use, goes to the first use.

    Gives each directive that cannot take it, with the variable's name. Only the first definition of a
    `fresh` name stays one.
    """
    owed: dict[str, Piece] = {}
    settled: set[str] = set()
    for _, old, directive in history:
        new = directive.pattern if directive else ""
        has_same_variables = new == old or pieces_of(new)[1::2] == pieces_of(old)[1::2]
        if (has_same_variables and not owed) or (directive and directive.is_literal):
            continue
        owed |= _definitions(old)
        settled &= fresh  # a test may define its own names again
        if not directive:
            continue
        pieces = list(pieces_of(new))
        for index, piece in enumerate(pieces):
            if piece.defines in settled and not piece.is_numeric and new != old:
                pieces[index] = Piece(f"[[{piece.defines}]]")
            elif piece.defines:
                settled.add(piece.defines)
                owed.pop(piece.defines, None)
            for name in filter(owed.__contains__, piece.uses):
                if directive.kind == "NOT" or piece.text.strip("[#]") != name:
                    yield directive, name
                else:
                    pieces[index] = owed.pop(name)
                    settled.add(name)
        if (pattern := "".join(piece.text for piece in pieces)) != new:
            directive.pattern = pattern


def _definitions(pattern: str) -> dict[str, Piece]:
    """The definitions that come before any use of their variable in the pattern."""
    firsts: dict[str, Piece] = {}
    for piece in pieces_of(pattern)[1::2]:
        for name in (*piece.uses, piece.defines):
            firsts.setdefault(name, piece)
    return {name: piece for name, piece in firsts.items() if name and piece.defines == name}
