"""Places in a file, and the diagnostics that point at them."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple, final

from mirparse.values.base import Change

Severity = Literal["error", "warning"]

# Stable, as users filter by them. docs/checking.md says what each means.
Code = Literal[
    "syntax", "encoding", "limit", "not-mir", "unreadable-file", "skipped-line",
    "bad-value", "missing-key", "redefinition", "undefined-reference", "conflicting-class",
    "unknown-word", "unknown-key", "unknown-opcode", "missing-from-ir", "wrong-metadata",
    "missing-class", "missing-type", "false-property",
    "no-target", "unknown-to-target", "missing-implicit-operand", "bad-call-site", "asm-class-number",
    "too-new", "too-old", "write-only", "old-directive",
    "bad-operand", "bad-control-flow", "bad-phi", "bad-call-frame", "bad-convergence",
    "undefined-register", "killed-register", "bad-live-in",
    "stale-directive", "cannot-fail", "not-rewritten", "no-checks", "needs-ir", "not-written",
    "test-fails", "not-run", "llc-says", "miscompile", "not-compared",
]  # fmt: skip

LINE_BREAK = re.compile(r"\r\n?|\n")
LINE = re.compile(r"[^\r\n]*(?:\r?\n|\r)|[^\r\n]+")  # with its ending
_EXCERPT_WIDTH = 160
_LONGEST_MESSAGE = 400


def newline_of(text: str, start: int = 0) -> str:
    """The first line ending from `start` on, or else the text's first."""
    found = LINE_BREAK.search(text, start) or LINE_BREAK.search(text)
    return found[0] if found else "\n"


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


@final
@dataclass(frozen=True)
class Source:
    """A file's text. Line numbers are worked out only when something asks for one."""

    text: str = field(repr=False)
    filename: str
    lines_above: int = 0  # where the text is only a part of its file

    def __deepcopy__(self, memo: object) -> "Source":
        return self

    @cached_property
    def _line_starts(self) -> list[int]:
        after_bom = int(self.text.startswith("\ufeff"))
        if "\r" not in self.text:  # three times as quick
            return [after_bom, *accumulate([len(line) + 1 for line in self.text.split("\n")[:-1]])]
        return [after_bom, *(match.end() for match in LINE_BREAK.finditer(self.text))]

    def line_number(self, offset: int) -> int:
        return self.lines_above + max(1, bisect_right(self._line_starts, offset))

    def line_span(self, line: int) -> "Span":
        """The span of the whole line with this number, or of the last line."""
        starts = self._line_starts
        start = starts[min(max(line - self.lines_above, 1), len(starts)) - 1]
        end = LINE_BREAK.search(self.text, start)
        return Span(self, start, end.start() if end else len(self.text))

    def locate(self, start: int, end: int = -1) -> Location:
        starts, line = self._line_starts, self.line_number(start) - self.lines_above
        first = starts[line - 1]
        text = self.text[first : starts[line] if line < len(starts) else None].rstrip("\r\n")
        column = min(max(start - first, 0), len(text))
        end_column = max(column + 1, min(end - first, len(text.rstrip()))) + 1
        return Location(self.filename, self.lines_above + line, column + 1, end_column, text)


NO_SOURCE = Source("", "<module>")


class Span(NamedTuple):
    """Character offsets in a source. Without an end, it is one character."""

    source: Source = NO_SOURCE
    start: int = 0
    end: int = -1

    @property
    def location(self) -> Location:
        return self.source.locate(self.start, self.end)


class Note(NamedTuple):
    """A second place that explains a diagnostic."""

    message: str
    span: Span

    @property
    def location(self) -> Location:
        return self.span.location


class LineEdit(NamedTuple):
    """`text` takes the place of the lines from `line` up to, but without, `end_line`."""

    line: int
    end_line: int
    text: str


class Fix(NamedTuple):
    """How a diagnostic is mended. A rule says how to edit the model, and `check` turns that into `edits`."""

    title: str
    apply: Callable[[], object] | None = None
    drops: str = ""  # what is lost by it
    in_directives: Change | None = None  # the same edit, for CHECK lines that spell the old form
    span: Span | None = None  # the text that it edits, if that is not the node at fault
    edits: tuple[LineEdit, ...] = ()


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning at a place in a file, with its fix if it has one."""

    code: Code
    message: str
    span: Span
    severity: Severity = "error"
    notes: tuple[Note, ...] = ()
    fix: Fix | None = None
    function: str | None = None  # with `pass_name`, for what a pass got wrong
    pass_name: str | None = None

    def __post_init__(self) -> None:
        if len(self.message) > _LONGEST_MESSAGE:
            half = _LONGEST_MESSAGE // 2 - 2
            object.__setattr__(self, "message", f"{self.message[:half]}...{self.message[-half:]}")

    @property
    def location(self) -> Location:
        """The file, line and columns of the span."""
        return self.span.location

    @property
    def line(self) -> int:
        """The span's first line, from 1."""
        return self.location.line

    @property
    def column(self) -> int:
        """The span's first column, from 1."""
        return self.location.column

    def within(self, source: Source, offset: int = 0) -> "Diagnostic":
        """The same, for text that stands at `offset` in `source`."""
        return replace(self, span=Span(source, self.span.start + offset, self.span.end + offset))

    def parts(self) -> list[tuple[str, str, Location]]:
        """The label, message and place of the diagnostic itself, and then of each note."""
        own = self.severity, f"{self.message} [{self.code}]", self.location
        return [own, *(("note", note.message, note.location) for note in self.notes)]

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

    @property
    def filename(self) -> str:
        """The name of the faulty file."""
        return self.diagnostic.span.source.filename

    @property
    def line(self) -> int:
        """The fault's line, from 1."""
        return self.diagnostic.line

    @property
    def column(self) -> int:
        """The fault's column, from 1."""
        return self.diagnostic.column

    def within(self, source: Source, offset: int = 0) -> "MirError":
        """The same error, for a fragment that starts at this offset of a source."""
        return MirError(self.diagnostic.within(source, offset))


def invalid(message: str, start: int = -1, end: int = -1, code: Code = "syntax") -> MirError:
    """An error at offsets in some text. Whoever knows the file places it there with `within`."""
    return MirError(Diagnostic(code, message, Span(NO_SOURCE, start, end)))


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that a terminal shows them and obeys none."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
