"""Places in a file, and the problems found at them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple, final

Severity = Literal["error", "warning"]

LINE_BREAK = re.compile(r"\r\n?|\n")
LINE = re.compile(r"[^\r\n]*(?:\r?\n|\r)|[^\r\n]+")  # with its ending
_EXCERPT_WIDTH = 160
_LONGEST_MESSAGE = 400
_MOST_SUGGESTIONS = 50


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


class LineEdit(NamedTuple):
    """`text` takes the place of the lines from `line` up to, but without, `end_line`."""

    line: int
    end_line: int
    text: str


class Remedy(NamedTuple):
    """What `fix` would do about a fault. The command fills in `edits` for `--check --json`."""

    title: str
    edits: tuple[LineEdit, ...] = ()


class Diagnostic(NamedTuple):
    severity: Severity
    message: str
    location: Location
    notes: tuple[Note, ...] = ()
    fix: Remedy | None = None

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


@final
class Source:
    """A file's text. Line numbers are worked out only when something asks for one."""

    def __init__(self, text: str, filename: str, lines_above: int = 0) -> None:
        self.text = text
        self.lines_above = lines_above  # where the text is only a part of its file
        self.filename = filename

    def __deepcopy__(self, memo: object) -> "Source":
        return self

    @cached_property
    def _line_starts(self) -> list[int]:
        after_bom = int(self.text.startswith("\ufeff"))
        return [after_bom, *(match.end() for match in LINE_BREAK.finditer(self.text))]

    def line_number(self, offset: int) -> int:
        return self.lines_above + max(1, bisect_right(self._line_starts, offset))

    def locate(self, start: int, end: int = -1) -> Location:
        starts, line = self._line_starts, self.line_number(start) - self.lines_above
        first = starts[line - 1]
        text = self.text[first : starts[line] if line < len(starts) else None].rstrip("\r\n")
        column = min(max(start - first, 0), len(text))
        end_column = max(column + 1, min(end - first, len(text.rstrip()))) + 1
        return Location(self.filename, self.lines_above + line, column + 1, end_column, text)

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
    """The end of a message that suggests the closest known name, or '' if no single one is close."""
    return Suggester().suggest(name, known, sigil)


class Suggester:
    """Comparing names is slow, so it is done once for each, and only for a file's first few."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, object], str | None] = {}

    def suggest(self, name: str, known: Iterable[str], sigil: str = "", among: object = None) -> str:
        close = self.closest(name, known, among)
        return f"; did you mean '{sigil}{close}'?" if close else ""

    def closest(self, name: str, known: Iterable[str], among: object = None) -> str | None:
        """`among` stands for `known` in the memory of answers."""
        if (name, among) not in self._found and len(self._found) < _MOST_SUGGESTIONS:
            self._found[name, among] = _closest(name, known)
        return self._found.get((name, among))


def _closest(name: str, known: Iterable[str]) -> str | None:
    if len(name) > 100:
        return None
    folded, most = name.lower(), max(1, min(4, (len(name) + 1) // 3))
    others = [other for other in known if abs(len(other) - len(name)) <= most]
    if len(others) > 500:  # so a target's opcodes must share one end with the name
        head, tail = folded[: (len(name) - 1) // 2], folded[len(name) // 2 + 1 :]
        others = [other for other in others if other.lower().startswith(head) or other.lower().endswith(tail)]
    letters = set(folded)
    ranked = sorted(
        (distance, edit_distance(name, other, 100), other)
        for other in set(others)
        if len(letters ^ set(other.lower())) <= 2 * most
        if (distance := edit_distance(folded, other.lower(), most)) <= most
    )
    return ranked[0][2] if ranked and not (ranked[1:] and ranked[1][:2] == ranked[0][:2]) else None


def edit_distance(a: str, b: str, most: int) -> int:
    """Letters inserted, removed, replaced or transposed; any number above `most` once it is that far."""
    shared = next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), 0)
    a, b = a[shared:], b[shared:]
    older: list[int] = []
    previous: list[int] = list(range(len(b) + 1))
    for x, letter in enumerate(a, 1):
        row: list[int] = [x]
        for y, other in enumerate(b, 1):
            cost = min(row[-1] + 1, previous[y] + 1, previous[y - 1] + (letter != other))
            is_transposed = x > 1 and y > 1 and letter == b[y - 2] and a[x - 2] == other
            row.append(min(cost, older[y - 2] + 1) if is_transposed else cost)
        if min(row) > most and min(previous) > most:
            return most + 1
        older, previous = previous, row
    return previous[-1]
