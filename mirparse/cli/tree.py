"""Draws the tree of --dump."""

from collections.abc import Iterator, Sequence

from mirparse.cli.terminal import Terminal
from mirparse.diagnostics import printable
from mirparse.views.branch import Branch

_NARROWEST = 20


def tree_lines(terminal: Terminal, branch: Branch, first: str = "", later: str = "") -> Iterator[str]:
    """The lines of a branch. `first` is the guide before its own text, and `later` the one below that.

    rich.tree gives the same picture, but takes minutes over compiler output.
    """
    yield _row(terminal, branch, first, later)
    last = len(branch.children) - 1
    for position, child in enumerate(branch.children):
        guides = (later + "└─ ", later + "   ") if position == last else (later + "├─ ", later + "│  ")
        if child.children:
            yield from tree_lines(terminal, child, *guides)
        else:
            yield _row(terminal, child, *guides)


def _row(terminal: Terminal, branch: Branch, first: str, later: str) -> str:
    role, text, remark, children = branch
    if not (terminal.colour or terminal.width):
        return f"{first}{printable(f'{text}  {remark}' if remark else text)}\n"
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
