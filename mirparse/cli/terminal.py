"""Colour and width. rich is imported only where there is a terminal to ask about."""

import os
from functools import cache
from typing import NamedTuple, TextIO

from mirparse.diagnostics import Diagnostic, printable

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
    "<": "magenta",
    ">": "blue",
    "-changed": "reverse red",
    "+changed": "reverse green",
    "@": "cyan",
    "path": "magenta",
    "match": "bold red",
}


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
            parts = ("heading", f"{location}:"), (label, f"{label}:"), ("heading", message)
            lines.append(" ".join(self.paint(*part) for part in parts))
            if location.line_text:
                excerpt, underline = location.excerpt()
                lines += excerpt, self.paint("caret", underline)
        if diagnostic.fix:
            lines.append(f"{self.paint('note', '--fix would:')} {printable(diagnostic.fix.title)}")
        return "\n".join(lines) + "\n"

    def error(self, where: str, message: str) -> str:
        return self.remark(where, "error", message)

    def remark(self, where: str, label: str, message: str) -> str:
        return f"{self.paint('heading', f'{where}:')} {self.paint(label, f'{label}:')} {printable(message)}\n"

    def patch_line(self, line: str) -> str:
        if not self.colour:
            return line
        start, end = _escapes("heading" if line.startswith(("--- a/", "+++ b/")) else line[0])
        return f"{start}{line[:-1]}{end}\n"
