"""Directives that give a line and a column of the test itself, as those for llc's errors do."""

import re
from collections.abc import Iterator

from mirparse import alignment
from mirparse.core import Directive
from mirparse.diagnostics import LINE
from mirparse.directives.printed import tokens_of

_RELATIVE = r"\[\[#?@LINE *(?P<distance>[+-] *\d+)\]\]"
# At the start, or after the file's name or a regex for it.
_ABSOLUTE = r"(?:^:?|(?<=mir:|..>:|.\}\}:))(?P<line>[1-9]\d*)(?=:(?:\d+:|\{\{))"
_POSITION = re.compile(rf"(?:{_RELATIVE}|{_ABSOLUTE})(?::(?P<column>\d+))?")


def has_position(directive: Directive) -> bool:
    return bool(_POSITION.search(directive.pattern))


def follow_positions(before: str, after: str, directives: list[tuple[Directive, int]]) -> Iterator[Directive]:
    """Takes each with its line in the text `before`. Gives those that point at something that is gone."""
    old, new = LINE.findall(before), LINE.findall(after)
    lines = {x + 1: y + 1 for y, x in enumerate(alignment.counterparts(old, new)) if x is not None}
    for directive, own in directives:
        pattern = directive.pattern
        for found in reversed(list(_POSITION.finditer(pattern))):
            target = int(found["line"] or own + int(found["distance"].replace(" ", "")))
            if target not in lines or own not in lines:
                yield from [directive] * (target <= len(old))
                continue
            column = found["column"] and _column(
                old[target - 1], new[lines[target] - 1], int(found["column"])
            )
            if found["column"] and not column:
                yield directive
            distance = lines[target] - lines[own]
            moved = {
                "column": column,
                "line": lines[target],
                "distance": distance != target - own and f"{distance:+}",
            }
            for name, number in moved.items():  # from right to left
                if found[name] and number:
                    pattern = f"{pattern[: found.start(name)]}{number}{pattern[found.end(name) :]}"
        if pattern != directive.pattern:
            directive.pattern = pattern


def _column(old: str, new: str, column: int) -> int | None:
    if old[:column] == new[:column]:
        return column
    was, now = tokens_of(old), tokens_of(new)
    for y, x in enumerate(alignment.counterparts(was, now)):
        if x is not None and 0 < (within := column - len("".join(was[:x]))) <= len(was[x]):
            return len("".join(now[:y])) + min(within, len(now[y]))
    return None
