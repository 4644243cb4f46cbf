"""Directives that give a line and a column of the test itself, as those for llc's errors do."""

import re
from collections.abc import Mapping

from mirparse import alignment
from mirparse.core import Comment, Directive, parse_partial
from mirparse.diagnostics import LINE
from mirparse.directives.baseline import Baseline
from mirparse.directives.doubts import Doubts
from mirparse.directives.printed import tokens_of

_RELATIVE = r"\[\[#?@LINE *(?P<distance>[+-] *\d+)\]\]"
# At the start, or after the file's name or a regex for it.
_ABSOLUTE = r"(?:^:?|(?<=mir:|..>:|.\}\}:))(?P<line>[1-9]\d*)(?=:(?:\d+:|\{\{))"
_POSITION = re.compile(rf"(?:{_RELATIVE}|{_ABSOLUTE})(?::(?P<column>\d+))?")


def follow_positions(before: Baseline, directives: Mapping[Comment, Directive], doubts: Doubts) -> None:
    if not (before.text and before.has_changed):
        return
    # Reading the old text again gives each directive's line in it, even after an earlier edit.
    olds = zip(before.stated, parse_partial(before.text)[0].directives(), strict=False)
    pointing = [(stated.comment, old.line or 0) for stated, old in olds if _POSITION.search(old.pattern)]
    if not pointing:
        return
    moves = _Moves(before.text, str(before.module))
    for key, own_line in pointing:
        if (directive := directives.get(key)) and not directive.is_erased:
            pattern, is_certain = moves.followed(directive.pattern, own_line)
            if pattern != directive.pattern:
                directive.pattern = pattern
            if not is_certain:
                doubts.of_directive(directive, "what it points at has changed")


class _Moves:
    """Where the lines and columns of a text went. Both count from 1."""

    def __init__(self, before: str, after: str) -> None:
        self._old, self._new = LINE.findall(before), LINE.findall(after)
        counterparts = alignment.counterparts(self._old, self._new)
        self._lines = {x + 1: y + 1 for y, x in enumerate(counterparts) if x is not None}

    def followed(self, pattern: str, own_line: int) -> tuple[str, bool]:
        """The pattern with its positions moved, and whether all that it points at is still there."""
        is_certain = True
        for found in reversed(list(_POSITION.finditer(pattern))):
            line = int(found["line"] or own_line + int(found["distance"].replace(" ", "")))
            if line not in self._lines or own_line not in self._lines:
                is_certain &= line > len(self._old)  # then it was no line of this file
                continue
            new_line = self._lines[line]
            if found["column"]:
                if column := _column(self._old[line - 1], self._new[new_line - 1], int(found["column"])):
                    pattern = _spliced(pattern, found.span("column"), str(column))
                else:
                    is_certain = False
            if found["line"]:
                pattern = _spliced(pattern, found.span("line"), str(new_line))
            elif (distance := new_line - self._lines[own_line]) != line - own_line:
                pattern = _spliced(pattern, found.span("distance"), f"{distance:+}")
        return pattern, is_certain


def _spliced(text: str, span: tuple[int, int], new: str) -> str:
    return text[: span[0]] + new + text[span[1] :]


def _column(old: str, new: str, column: int) -> int | None:
    if old[:column] == new[:column]:
        return column
    was, now = tokens_of(old), tokens_of(new)
    for y, x in enumerate(alignment.counterparts(was, now)):
        if x is not None and 0 < (within := column - len("".join(was[:x]))) <= len(was[x]):
            return len("".join(now[:y])) + min(within, len(now[y]))
    return None
