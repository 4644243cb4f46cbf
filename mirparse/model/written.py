"""Where and how a node was written. Each node has at most one such record, and only printing needs it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mirparse.container.nodes import BlockScalar, Document, Mapping
from mirparse.diagnostics import LINE_BREAK, Location, Source
from mirparse.model.comments import IN_YAML, Trivia, split
from mirparse.syntax.line import Line


class WrittenLine(NamedTuple):
    line: Line
    source: Source | None  # None where the lines are not the file's own, as in a quoted body
    offset: int

    @property
    def margin(self) -> str:
        text = self.line.text
        return text[: len(text) - len(text.lstrip(" \t"))]

    @property
    def newline(self) -> str:
        found = LINE_BREAK.search(self.line.text)
        return found[0] if found else "\n"

    @property
    def end(self) -> int:
        return self.offset + len(self.line.text)

    @property
    def location(self) -> Location | None:
        return self.source and self.source.locate(self.offset + len(self.margin), self.end)

    @property
    def comment_place(self) -> tuple[Source, int] | None:
        found = self.line.text.rfind(self.line.comment)
        return self.source and (self.source, self.offset + (found if found >= 0 else len(self.margin)))


class DumpedLine(WrittenLine):
    """An instruction's line in a debug log."""

    slot_index: int | None = None
    complaints: tuple[str, ...] = ()


@dataclass(slots=True)
class HeaderLine:
    """A block's label or one of its lists."""

    written: WrittenLine
    above: Trivia
    comment: str


@dataclass(slots=True)
class WrittenBlock:
    header: list[HeaderLine]  # empty for a block that was built
    lead: Trivia = ""  # between the header and the first instruction
    # From the first instruction on, for the block to make its nodes of. Trivia is a line with only text.
    code: Sequence[Line] = ()
    code_offset: int = 0
    tail: Trivia = ""  # after the last instruction
    tail_offset: int = 0
    empty_bundles: frozenset[object] = frozenset()  # the instructions that were read with `{ }`

    @property
    def source(self) -> Source | None:
        return self.header[0].written.source if self.header else None


@dataclass(slots=True)
class HashComments:
    """A run of `#` lines from `start` to `end`, and the top-level key that it stands above or within."""

    key: str
    start: int
    end: int
    trivia: Trivia

    def split(self, source: Source | None) -> Trivia:
        starts_line = not source or not self.start or source.text[self.start - 1] in "\r\n\ufeff"
        self.trivia = split(self.trivia, IN_YAML, source, self.start, starts_line)
        return self.trivia


@dataclass(slots=True)
class WrittenDocument:
    source: Source | None = None
    document: Document | None = None  # None for what was built, or read from a log
    comments: list[HashComments] = field(default_factory=list)
    empty_body: Trivia | None = None  # the comments of a body with no block; None for no `body` key
    start: int = 0

    @property
    def has_literal_body(self) -> bool:
        """Whether the body was read from a `|` block, so that its lines are the file's own."""
        node = self.document and self.document.node
        body = node.find("body") if isinstance(node, Mapping) else None
        return body is not None and isinstance(body[1].value, BlockScalar) and not body[1].value.folded
