"""Where and how each node was written. Printing needs that, and so do diagnostics."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from mirparse.container.nodes import BlockScalar, Document, Mapping, Node
from mirparse.container.nodes import Sequence as ListNode
from mirparse.core.comments import Trivia
from mirparse.diagnostics import Location, Source, Span, newline_of
from mirparse.syntax.line import Line, Part

if TYPE_CHECKING:
    from mirparse.core.function import MachineFunction

Path = tuple[str | int, ...]  # keys and list indices, from a record down


@dataclass(slots=True, eq=False, repr=False)
class WrittenLine:
    """A statement's line, and where it stands."""

    line: Line
    source: Source | None  # None where the lines are not the file's own, as in a quoted body
    offset: int

    @property
    def location(self) -> Location | None:
        start, end = self.offset + len(self.line.margin), self.offset + len(self.line.text)
        return self.source and self.source.locate(start, end)

    @property
    def line_number(self) -> int | None:
        return self.source and self.source.line_number(self.offset)

    @property
    def comment_place(self) -> tuple[Source, int] | None:
        found = self.line.text.rfind(self.line.comment)
        return self.source and (self.source, self.offset + (found if found >= 0 else len(self.line.margin)))


def span_in(lines: Sequence[WrittenLine | None], part: Part | None) -> Span | None:
    """Where one of a node's lines has the part; else its first line. None if they are not the file's."""
    if not (lines and (first := lines[0]) and (source := first.source)):
        return None
    for each in filter(None, lines):
        if part is not None and (found := each.line.find(part)):
            return Span(source, each.offset + found.start, each.offset + found.end)
    return Span(source, first.offset + len(first.line.margin), first.offset + len(first.line.text.rstrip()))


def newline_at(line: Line | None, function: "MachineFunction | None") -> str:
    """For a new line beside this one: its own ending, or else the file's."""
    if line and line.ending:
        return line.ending
    source = function._written.source if function else None
    return newline_of(source.text if source else "")


class InDump(NamedTuple):
    """What only a debug log says of an instruction."""

    slot_index: int | None = None
    complaints: tuple[str, ...] = ()


@dataclass(slots=True, eq=False, repr=False)
class HeaderLine(WrittenLine):
    """A block's label or one of its lists."""

    above: Trivia
    comment: str


@dataclass(slots=True, eq=False, repr=False)
class WrittenBlock:
    """All of a block's text but its instructions."""

    header: list[HeaderLine]  # empty for a block that was built
    lead: Trivia = ""  # between the header and the first instruction
    tail: Trivia = ""  # after the last instruction
    empty_bundles: frozenset[object] = frozenset()  # the instructions that were read with `{ }`
    unread_lines: tuple[str, ...] = ()  # they stand in the trivia, or as the label

    @property
    def source(self) -> Source | None:
        return self.header[0].source if self.header else None


class HashComments(NamedTuple):
    """A run of `#` lines from `start` to `end`, and the top-level key that it stands above or within."""

    key: str
    start: int
    end: int
    trivia: Trivia


@dataclass(slots=True, eq=False, repr=False)
class WrittenDocument:
    """The YAML document of a function or of the IR module."""

    source: Source | None = None
    document: Document | None = None  # None for what was built, or read from a log
    comments: list[HashComments] = field(default_factory=list)
    empty_body: Trivia | None = None  # the comments of a body with no block; None for no `body` key
    start: int = 0
    is_dump: bool = False
    is_excerpt: bool = False
    spill_slot_ids: range = range(0)  # in a dump, which does not mark them
    cpu: str | None = None  # that a dump's log states
    has_unread_lines: bool = False
    unread_keys: frozenset[str] = frozenset()
    repeated_keys: tuple[tuple[Span, Span], ...] = ()  # each repeat, with the first

    @property
    def has_literal_body(self) -> bool:
        """Whether the body was read from a `|` block, so that its lines are the file's own."""
        node = self.document and self.document.node
        body = node.find("body") if isinstance(node, Mapping) else None
        return body is not None and isinstance(body[1].value, BlockScalar) and not body[1].value.folded

    def span(self, path: Path, with_key: bool) -> Span:
        """The place of the value at `path`, or of the nearest one above it that the file has."""
        key_start = start = self.start
        node: Node | None = self.document and self.document.node
        for step in path:
            if isinstance(node, Mapping) and isinstance(step, str):
                child = node.find(step)
            elif isinstance(node, ListNode) and isinstance(step, int) and step < len(node.children):
                child = node.children[step]
            else:
                child = None
            if child is None:
                break
            key_start = start + child[0]
            start, node = key_start + child[1].value_offset, child[1].value
        end = start + node.width if node else start
        return Span(self.source, key_start if with_key else start, end) if self.source else Span()
