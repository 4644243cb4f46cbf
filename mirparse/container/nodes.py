"""The container's syntax tree.

A node knows its width, and its children's offsets from its own start, but not where it stands.
So equal text shares one node, in any file.
"""

from typing import Any, NamedTuple

# What a key holds where its type is not known.
Tree = str | int | bool | None | list["Tree"] | dict[str, "Tree"]


class FlowList(list[Tree]):
    """A list that is printed as `[ a, b ]`."""


class FlowMap(dict[str, Tree]):
    """A mapping that is printed as `{ a: b }`."""


class Scalar(NamedTuple):
    width: int
    value: str
    quoted: bool = False

    @property
    def is_null(self) -> bool:
        return not self.quoted and self.value in ("", "~", "null", "Null", "NULL")


EMPTY = Scalar(0, "")


class BlockScalar(NamedTuple):
    """`|` or `>`, and its lines. Their text stays in the file."""

    width: int
    header_width: int  # up to the first line
    indent: int
    folded: bool


class Entry(NamedTuple):
    """An item or a key with its value. It starts at its key or dash; an item of `[ ]` has neither."""

    key: str
    value_offset: int
    value: "Node"

    @property
    def width(self) -> int:
        return self.value_offset + self.value.width


class Collection:
    __slots__ = ("children", "decoded", "flow", "width")

    def __init__(self, width: int, children: list[tuple[int, Entry]], flow: bool) -> None:
        self.width = width
        self.children = children
        self.flow = flow
        self.decoded: tuple[type, dict[str, Any]] | None = None  # as a record, so that is done once

    def __deepcopy__(self, memo: object) -> "Collection":
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.width, self.children, self.flow)


class Sequence(Collection):
    __slots__ = ()


class Mapping(Collection):
    __slots__ = ()

    def find(self, key: str) -> tuple[int, Entry] | None:
        """The entry with this key. Of repeated keys the last counts, as it does up to LLVM 16."""
        for child in reversed(self.children):
            if child[1].key == key:
                return child
        return None


Node = Scalar | BlockScalar | Sequence | Mapping


class Document(NamedTuple):
    """A non-empty document. Offsets are into the file."""

    start: int  # where the one before it ends, so the comments above it are its own
    opening: int  # its `---`, or the line of its first key
    node_start: int
    node: Node
    end: int  # after its `...`, or else after its last value's line
    closed: bool  # it has a `...`
