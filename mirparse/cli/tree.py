"""Draws the tree of --dump."""

from collections.abc import Sequence
from functools import cache

from mirparse.cli.terminal import Terminal
from mirparse.diagnostics import printable
from mirparse.views.branch import Branch

_NARROWEST = 20

# What stands before a branch's own text and what below that; and the same for the last of its siblings.
_Guides = tuple[tuple[str, str], tuple[str, str]]


def tree_lines(terminal: Terminal, root: Branch) -> list[str]:
    """rich.tree gives the same picture, but takes minutes over compiler output."""
    lines: list[str] = []
    _draw(terminal, [root], (("", ""), ("", "")), lines)
    return lines


def _draw(terminal: Terminal, branches: Sequence[Branch], guides: _Guides, lines: list[str]) -> None:
    is_plain, left = not (terminal.colour or terminal.width), len(branches)
    for branch in branches:
        left -= 1
        first, later = guides[0] if left else guides[1]
        _, text, remark, children = branch
        if is_plain:
            lines.append(f"{first}{printable(f'{text}  {remark}' if remark else text)}\n")
        else:
            lines.append(_painted(terminal, branch, first, later))
        if children:
            _draw(terminal, children, _guides_below(later), lines)


@cache
def _guides_below(guide: str) -> _Guides:
    return (guide + "├─ ", guide + "│  "), (guide + "└─ ", guide + "   ")


def _painted(terminal: Terminal, branch: Branch, first: str, later: str) -> str:
    role, text, remark, children = branch
    hanging = later + ("│    " if children else "     ")
    rows = _wrapped(
        [(role, printable(text)), ("remark", printable(remark))], terminal.width, len(first), len(hanging)
    )
    return "".join(
        terminal.paint("remark", hanging if number else first)
        + "  ".join(terminal.paint(*part) for part in row)
        + "\n"
        for number, row in enumerate(rows)
    )


def _wrapped(
    parts: Sequence[tuple[str, str]], width: int | None, first: int, later: int
) -> list[list[tuple[str, str]]]:
    """Break the parts into rows that fit beside their guides, after a comma or else at a space."""
    rows: list[list[tuple[str, str]]] = [[]]
    room = max(width - first, _NARROWEST) if width else 1 << 62
    for role, text in parts:
        start = 0
        while start < len(text):
            end = len(text)
            if end - start > room:
                limit = start + max(room, 0)
                end = text.rfind(", ", start, limit) + 1 or text.rfind(" ", start, limit + 1)
                end = end if end > start else start if rows[-1] else limit
            if end > start:
                rows[-1].append((role, text[start:end]))
            room -= end - start + 2
            start = end + text.startswith(" ", end)
            if start < len(text):
                rows.append([])
                room = max((width or 0) - later, _NARROWEST)
    return rows
