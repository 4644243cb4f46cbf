"""Places in a file, and the problems found at them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]

LINE_BREAK = re.compile(r"\r\n?|\n")
_EXCERPT_WIDTH = 160
_LONGEST_MESSAGE = 400


class Location(NamedTuple):
    """A span within one line. Lines and columns count characters from 1."""

    filename: str
    line: int
    column: int
    end_column: int
    line_text: str

    def __str__(self) -> str:
        return f"{self.filename}:{self.line}:{self.column}"

    def excerpt(self) -> tuple[str, str]:
        """The line, cut to a readable length, and the underline that goes below it."""
        start, end = self.column - 1, self.end_column - 1
        left = max(0, start - _EXCERPT_WIDTH // 2) if len(self.line_text) > _EXCERPT_WIDTH else 0
        right = left + _EXCERPT_WIDTH
        before, marked, after = (
            printable(self.line_text[a:b].replace("\t", " "))
            for a, b in ((left, start), (start, min(end, right)), (end, right))
        )
        before = "..." * (left > 0) + before
        after += "..." * (right < len(self.line_text))
        return before + marked + after, " " * len(before) + "^".ljust(len(marked), "~")


class Note(NamedTuple):
    """A second place that explains a diagnostic."""

    message: str
    location: Location


class Diagnostic(NamedTuple):
    severity: Severity
    message: str
    location: Location
    notes: tuple[Note, ...] = ()

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def column(self) -> int:
        return self.location.column

    def parts(self) -> list[tuple[str, str, Location]]:
        """The label, message and place of the diagnostic itself, and then of each note."""
        return [(self.severity, self.message, self.location), *(("note", *note) for note in self.notes)]

    def __str__(self) -> str:
        lines = []
        for label, message, location in self.parts():
            lines.append(printable(f"{location}: {label}: {message}"))
            if location.line_text:
                lines += location.excerpt()
        return "\n".join(lines)


class MirError(ValueError):
    """The text is not valid MIR."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic
        self.message = diagnostic.message
        self.filename = diagnostic.location.filename
        self.line = diagnostic.line
        self.column = diagnostic.column


class Fault(Exception):
    """A problem at character offsets, before it is known which file and line they fall on."""

    def __init__(self, message: str, start: int = -1, end: int = -1, first_seen: int | None = None) -> None:
        self.message = message
        self.start = start
        self.end = end
        self.first_seen = first_seen

    def shifted(self, by: int) -> "Fault":
        return Fault(self.message, self.start + by, self.end + by)


class LexicalFault(Fault):
    """llc finds these in a first pass over the body, so they come before its other errors."""


class Source:
    """A file's text. Line numbers are worked out only when something asks for one."""

    def __init__(self, text: str, filename: str) -> None:
        self.text = text
        self.filename = filename

    def __deepcopy__(self, memo: object) -> "Source":
        return self

    @cached_property
    def _line_starts(self) -> list[int]:
        after_bom = int(self.text.startswith("\ufeff"))
        return [after_bom, *(match.end() for match in LINE_BREAK.finditer(self.text))]

    def line_number(self, offset: int) -> int:
        return max(1, bisect_right(self._line_starts, offset))

    def locate(self, start: int, end: int = -1) -> Location:
        starts, line = self._line_starts, self.line_number(start)
        first = starts[line - 1]
        text = self.text[first : starts[line] if line < len(starts) else None].rstrip("\r\n")
        column = min(max(start - first, 0), len(text))
        return Location(
            self.filename, line, column + 1, max(column + 1, min(end - first, len(text.rstrip()))) + 1, text
        )

    def diagnose(self, fault: Fault, severity: Severity = "error") -> Diagnostic:
        seen = fault.first_seen
        notes = () if seen is None else (Note("first given here", self.locate(seen)),)
        message = fault.message
        if len(message) > _LONGEST_MESSAGE:
            message = f"{message[: _LONGEST_MESSAGE // 2]}...{message[-_LONGEST_MESSAGE // 2 :]}"
        return Diagnostic(severity, message, self.locate(fault.start, fault.end), notes)


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a terminal shows them and obeys none."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def did_you_mean(name: str, known: Iterable[str], sigil: str = "") -> str:
    """The end of a message that suggests the closest known name, or '' if none is close."""
    from difflib import get_close_matches

    if len(name) > 100:
        return ""
    folded = {other.lower(): other for other in known if abs(len(other) - len(name)) <= 3}
    if len(folded) > 2000:  # comparing is slow, so a target's opcodes must share one end with the name
        head, tail = name[: len(name) // 2].lower(), name[len(name) // 2 :].lower()
        folded = {low: other for low, other in folded.items() if low.startswith(head) or low.endswith(tail)}
    close = get_close_matches(name.lower(), folded, n=1, cutoff=0.65)
    return f"; did you mean '{sigil}{folded[close[0]]}'?" if close else ""
