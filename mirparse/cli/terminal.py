"""Colour and width. rich is imported only where there is a terminal to ask about."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, TextIO

from mirparse.diagnostics import Diagnostic, printable

if TYPE_CHECKING:
    from mirparse.views.tree import Branch

_STYLES = {
    "heading": "bold",
    "section": "yellow",
    "block": "bold magenta",
    "instruction": "bold",
    "register": "cyan",
    "number": "green",
    "symbol": "blue",
    "remark": "dim",
    "error": "bold red",
    "warning": "bold magenta",
    "note": "bold cyan",
    "caret": "bold green",
    "-": "red",
    "+": "green",
    "@": "cyan",
}
_NARROWEST = 20


@cache
def _escapes(role: str) -> tuple[str, str]:
    from rich.color import ColorSystem
    from rich.style import Style

    start, _, end = (
        Style.parse(_STYLES.get(role, "none")).render(" ", color_system=ColorSystem.STANDARD).partition(" ")
    )
    return start, end


class Terminal(NamedTuple):
    """How to write to a stream. The default is plain text with no wrapping, as for a pipe."""

    colour: bool = False
    width: int | None = None

    @classmethod
    def of(cls, stream: TextIO) -> "Terminal":
        if not (stream.isatty() or os.environ.get("FORCE_COLOR")):
            return cls()
        from rich.console import Console

        console = Console(file=stream)
        return cls(
            console.color_system is not None and not console.no_color,
            console.width if stream.isatty() else None,
        )

    def paint(self, role: str, text: str) -> str:
        """Also spells out control characters, so that no name can command the terminal."""
        text = printable(text)
        if not (self.colour and text):
            return text
        start, end = _escapes(role)
        return start + text + end

    def diagnostic(self, diagnostic: Diagnostic) -> str:
        lines = []
        for label, message, location in diagnostic.parts():
            lines.append(
                f"{self.paint('heading', f'{location}:')} {self.paint(label, f'{label}:')} {self.paint('heading', message)}"
            )
            if location.line_text:
                excerpt, underline = location.excerpt()
                lines += excerpt, self.paint("caret", underline)
        return "\n".join(lines) + "\n"

    def error(self, where: str, message: str) -> str:
        return f"{self.paint('heading', f'{where}:')} {self.paint('error', 'error:')} {printable(message)}\n"

    def patch_line(self, line: str) -> str:
        if not self.colour:
            return line
        start, end = _escapes("heading" if line.startswith(("--- a/", "+++ b/")) else line[0])
        return f"{start}{line[:-1]}{end}\n"

    def tree(self, branch: "Branch", first: str = "", later: str = "") -> Iterator[str]:
        """The lines of a branch. `first` is the guide before its own text, and `later` the one below that.

        rich.tree gives the same picture, but takes minutes over compiler output.
        """
        yield self._row(branch, first, later)
        last = len(branch.children) - 1
        for position, child in enumerate(branch.children):
            guides = (later + "└─ ", later + "   ") if position == last else (later + "├─ ", later + "│  ")
            if child.children:
                yield from self.tree(child, *guides)
            else:
                yield self._row(child, *guides)

    def _row(self, branch: "Branch", first: str, later: str) -> str:
        role, text, remark, children = branch
        if not (self.colour or self.width):
            return f"{first}{printable(f'{text}  {remark}' if remark else text)}\n"
        hanging = later + ("│    " if children else "     ")
        rows = _wrapped(
            [(role, printable(text)), ("remark", printable(remark))], self.width, len(first), len(hanging)
        )
        return "".join(
            self.paint("remark", hanging if number else first)
            + "  ".join(self.paint(*part) for part in row)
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
