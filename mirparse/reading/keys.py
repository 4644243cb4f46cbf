"""Gives the container's nodes the types that the tables of keys ask for."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from mirparse import limits
from mirparse.container import scalars
from mirparse.container.nodes import (
    EMPTY,
    BlockScalar,
    FlowList,
    FlowMap,
    Mapping,
    Node,
    Scalar,
    Sequence,
    Tree,
)
from mirparse.diagnostics import Fault, did_you_mean
from mirparse.memo import Memo
from mirparse.model import keys, kinds
from mirparse.model.keys import Record, RecordList, SharedKeys
from mirparse.model.kinds import Kind
from mirparse.syntax.parser import parser_for

BOOLEANS = {
    spelling: truth
    for words, truth in ((("true", "yes", "on", "y"), True), (("false", "no", "off", "n"), False))
    for word in words
    for spelling in (word, word.capitalize(), word.upper())
}
INTEGER = re.compile(r"(-?)(?:0[xX]([0-9a-fA-F]+)|0[bB]([01]+)|0o?([0-7]+)|(0|[1-9][0-9]*))")
_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,19}")

_SHAREABLE = frozenset(
    {kinds.Text, kinds.Boolean, kinds.Integer, kinds.Alignment, kinds.Choice, kinds.Fragment, kinds.ListOf}
)
_LONGEST_REMEMBERED = 200  # characters of a value


def is_odd_stack_ref(text: str) -> bool:
    """llc prints a stack object's name raw, and then only the name itself tells where this one ends."""
    return bool(re.fullmatch(r"%stack\.[0-9]+\.(?=.*[^\w.$-])[^\r\n]*\S", text, re.ASCII))


class KeyReader:
    """A value that cannot be read is passed to `report`, with its top-level key, and left out."""

    def __init__(self, text: str, report: Callable[[str, Fault], None]) -> None:
        self.text = text
        self.report = report
        self.top_key = ""
        self.faults = 0

    def fill(self, record: Record, node: Mapping, start: int, is_function: bool = False) -> None:
        known, values, faults = record.KEYS, record._keys, self.faults
        shareable = not is_function
        for offset, entry in node.children:
            name, child = entry.key, entry.value
            kind = known[name].kind if name in known else kinds.TREE
            if kind is kinds.BOOLEAN and type(child) is Scalar and child.value in BOOLEANS:  # most keys are
                values[name] = BOOLEANS[child.value]
                continue
            if is_function:
                if name == "body":
                    continue
                self.top_key = name
            if type(kind) not in _SHAREABLE:
                shareable = False
            elif kind is kinds.TEXT and type(child) is Scalar and child.width:
                values[name] = child.value
                continue
            elif child.width < _LONGEST_REMEMBERED and (found := _known[kind, child]):
                values[name] = found[0]
                continue
            try:
                values[name] = _READERS[type(kind)](
                    self, kind, child, start + offset + entry.value_offset, record
                )
            except Fault as fault:
                self._spoil(fault)
        for name in record._REQUIRED:
            if name not in values and record._allows(name) and not node.find(name):
                strangers = [entry.key for _, entry in node.children if entry.key not in known]
                typo = did_you_mean(name, strangers).replace("did you mean", "is it misspelled as")
                self._spoil(Fault(f"missing required key '{name}'{typo}", start))
        if shareable and faults == self.faults:
            record._keys = SharedKeys(values)
            node.decoded = type(record), record._keys

    def read(self, kind: Kind, node: Node, start: int, holder: Record) -> Any:
        return _READERS[type(kind)](self, kind, node, start, holder)

    def _spoil(self, fault: Fault) -> None:
        self.faults += 1
        self.report(self.top_key, fault)

    def _record(self, cls: type[Record], node: Node, start: int) -> Record:
        if not isinstance(node, Mapping):
            if node != EMPTY:
                raise Fault("expected keys and values here", start, start + node.width)
            node = Mapping(0, [], flow=False)
        elif (decoded := node.decoded) and decoded[0] is cls:
            return cls._holding(decoded[1])
        record = cls._holding({})
        self.fill(record, node, start)
        return record

    def _items(self, node: Node, start: int) -> list[tuple[Node, int]]:
        if isinstance(node, Sequence):
            return [(entry.value, start + offset + entry.value_offset) for offset, entry in node.children]
        if isinstance(node, Scalar) and node.is_null:
            return []
        raise Fault("expected a list here", start, start + node.width)

    def _text(self, kind: Kind, node: Node, start: int, holder: Record) -> str:
        if isinstance(node, Scalar) and node.width:
            return node.value
        if isinstance(node, BlockScalar):
            return scalars.block_value(self.text, start, node)
        raise Fault(
            "expected a single value here" if node.width else "this key needs a value",
            start,
            start + node.width,
        )

    def _boolean(self, kind: Kind, node: Node, start: int, holder: Record) -> bool:
        word = self._text(kind, node, start, holder)
        if word not in BOOLEANS:
            raise Fault(f"expected 'true' or 'false', found '{word}'", start, start + node.width)
        return BOOLEANS[word]

    def _integer(self, kind: kinds.Integer, node: Node, start: int, holder: Record) -> int:
        word = self._text(kind, node, start, holder)
        match = INTEGER.fullmatch(word) if len(word) <= limits.DIGITS else None
        if not match or not match.lastindex:
            raise Fault(f"expected a number, found '{word}'", start, start + node.width)
        number = int(match[1] + match[match.lastindex], (16, 2, 8, 10)[match.lastindex - 2])
        if number not in kind.range:
            raise Fault(
                f"the number must be from {kind.range[0]} to {kind.range[-1]}", start, start + node.width
            )
        return number

    def _alignment(self, kind: Kind, node: Node, start: int, holder: Record) -> int:
        word = self._text(kind, node, start, holder)
        is_decimal = word.isascii() and word.isdigit() and len(word) <= limits.DIGITS
        if not is_decimal or int(word).bit_count() > 1 or int(word) >> 64:
            raise Fault("an alignment must be 0 or a power of two, in decimal", start, start + node.width)
        return int(word)

    def _choice(self, kind: kinds.Choice, node: Node, start: int, holder: Record) -> str:
        word = self._text(kind, node, start, holder)
        if word not in kind.words and not kind.is_open:
            raise Fault(kind.complaint(word), start, start + node.width)
        return word

    def _fragment(self, kind: kinds.Fragment, node: Node, start: int, holder: Record) -> Any:
        mir = self._text(kind, node, start, holder)
        if not mir and kind.optional:
            return None
        try:
            if kind.rule == "stack_ref" and is_odd_stack_ref(mir):
                return parser_for("", (mir,)).parse(kind.rule, mir)
            return kind.parser.parse(kind.rule, mir)
        except Fault as fault:
            quoted = isinstance(node, Scalar) and node.quoted
            verbatim = node.width == len(mir) + 2 * quoted
            raise (
                fault.shifted(start + quoted) if verbatim else Fault(fault.message, start, start + node.width)
            ) from None

    def _list(self, kind: kinds.ListOf, node: Node, start: int, holder: Record) -> Any:
        return tuple([self.read(kind.item, *item, holder) for item in self._items(node, start)])

    def _nested(self, kind: keys.Nested, node: Node, start: int, holder: Record) -> Record:
        record = self._record(kind.record, node, start)
        record._owner = holder
        return record

    def _records(self, kind: keys.Records, node: Node, start: int, holder: Record) -> RecordList[Record]:
        cls = kind.record
        records: RecordList[Record] = RecordList(holder, cls)
        if cls._NESTS or not isinstance(node, Sequence):
            return records._load([self._record(cls, *item) for item in self._items(node, start)])
        records._unopened = [
            decoded[1]
            if type(item := entry.value) is Mapping and (decoded := item.decoded) and decoded[0] is cls
            else self._record(cls, item, start + offset + entry.value_offset)._keys
            for offset, entry in node.children
        ]
        return records

    def _either(self, kind: keys.Either, node: Node, start: int, holder: Record) -> Any:
        is_list = not isinstance(node, Scalar) or node.is_null
        return self.read(kind.records if is_list else kind.scalar, node, start, holder)

    def _tree(self, kind: Kind, node: Node, start: int, holder: Record) -> Tree:
        if isinstance(node, Scalar):
            word = node.value
            if node.quoted:
                return word
            if word in ("true", "false"):
                return word == "true"
            return int(word) if _DECIMAL.fullmatch(word) else word or None
        if isinstance(node, BlockScalar):
            return scalars.block_value(self.text, start, node)
        pairs = [
            (key, self._tree(kind, child, start + at + by, holder)) for at, (key, by, child) in node.children
        ]
        if isinstance(node, Mapping):
            return FlowMap(pairs) if node.flow else dict(pairs)
        return (FlowList if node.flow else list)(item for _, item in pairs)


def _read_alone(key: tuple[Kind, Node]) -> tuple[Any] | None:
    """The value, unless it takes its place in the file to find it or its fault."""
    kind, node = key
    if isinstance(node, Scalar) or (isinstance(node, Sequence) and node.flow):
        with suppress(Fault):
            return (_READERS[type(kind)](_ALONE, kind, node, 0, None),)
    return None


_ALONE = KeyReader("", lambda key, fault: None)
_known = Memo(_read_alone, capacity=1 << 14)
_READERS: dict[type[Kind], Callable[..., Any]] = {
    kinds.OpenTree: KeyReader._tree,
    kinds.Text: KeyReader._text,
    kinds.Boolean: KeyReader._boolean,
    kinds.Integer: KeyReader._integer,
    kinds.Alignment: KeyReader._alignment,
    kinds.Choice: KeyReader._choice,
    kinds.Fragment: KeyReader._fragment,
    kinds.ListOf: KeyReader._list,
    keys.Nested: KeyReader._nested,
    keys.Records: KeyReader._records,
    keys.Either: KeyReader._either,
}
