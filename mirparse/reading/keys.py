"""Gives the container's nodes the types that the tables of keys ask for."""

import re
from collections.abc import Callable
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
from mirparse.model import keys
from mirparse.model.keys import Kind, Record, RecordList
from mirparse.syntax import parser

BOOLEANS = {
    spelling: truth
    for words, truth in ((("true", "yes", "on", "y"), True), (("false", "no", "off", "n"), False))
    for word in words
    for spelling in (word, word.capitalize(), word.upper())
}
INTEGER = re.compile(r"(-?)(?:0[xX]([0-9a-fA-F]+)|0[bB]([01]+)|0o?([0-7]+)|(0|[1-9][0-9]*))")
_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,19}")

_fragments = Memo[tuple[str, str], Any](lambda key: parser.parse(*key), capacity=1 << 14)


class KeyReader:
    """A value that cannot be read is passed to `report`, with its top-level key, and left out."""

    def __init__(self, text: str, report: Callable[[str, Fault], None]) -> None:
        self.text = text
        self.report = report
        self.top_key = ""
        self.faults = 0

    def fill(self, record: Record, node: Mapping, start: int, is_function: bool = False) -> None:
        known, values, faults = record.KEYS, record.values, self.faults
        shareable = not is_function
        for offset, (name, value_offset, child) in node.children:
            key = known.get(name)
            if is_function:
                if name == "body":
                    continue
                self.top_key = name
            kind = key.kind if key else keys.TREE
            shareable = shareable and not kind.mutable
            try:
                values[name] = _READERS[type(kind)](self, kind, child, start + offset + value_offset, record)
            except Fault as fault:
                self._spoil(fault)
        for name in record.REQUIRED:
            if name not in values and record.allows(name) and not node.find(name):
                strangers = [entry.key for _, entry in node.children if entry.key not in known]
                typo = did_you_mean(name, strangers).replace("did you mean", "is it misspelled as")
                self._spoil(Fault(f"missing required key '{name}'{typo}", start))
        if shareable and faults == self.faults:
            node.decoded = type(record), dict(values)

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
            return cls.from_values(decoded[1].copy(), node)
        record = cls.from_values({}, node)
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

    def _integer(self, kind: keys.Integer, node: Node, start: int, holder: Record) -> int:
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

    def _choice(self, kind: keys.Choice, node: Node, start: int, holder: Record) -> str:
        word = self._text(kind, node, start, holder)
        if word not in kind.words:
            advice = did_you_mean(word, kind.words) or f"; expected one of {', '.join(kind.words)}"
            raise Fault(f"unknown value '{word}'{advice}", start, start + node.width)
        return word

    def _fragment(self, kind: keys.Fragment, node: Node, start: int, holder: Record) -> Any:
        mir = self._text(kind, node, start, holder)
        if not mir and kind.optional:
            return None
        try:
            return _fragments[kind.rule, mir] if len(mir) < 200 else parser.parse(kind.rule, mir)
        except Fault as fault:
            quoted = isinstance(node, Scalar) and node.quoted
            verbatim = node.width == len(mir) + 2 * quoted
            raise (
                fault.shifted(start + quoted) if verbatim else Fault(fault.message, start, start + node.width)
            ) from None

    def _list(self, kind: keys.ListOf, node: Node, start: int, holder: Record) -> Any:
        items = [self.read(kind.item, *item, holder) for item in self._items(node, start)]
        return items if kind.mutable else tuple(items)

    def _nested(self, kind: keys.Nested, node: Node, start: int, holder: Record) -> Record:
        return self._record(kind.record, node, start)

    def _records(self, kind: keys.Records, node: Node, start: int, holder: Record) -> RecordList[Record]:
        cls = kind.record
        return RecordList[Record](holder).load(
            [self._record(cls, item, at) for item, at in self._items(node, start)]
        )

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


_READERS: dict[type[Kind], Callable[..., Any]] = {
    Kind: KeyReader._tree,
    keys.Text: KeyReader._text,
    keys.Boolean: KeyReader._boolean,
    keys.Integer: KeyReader._integer,
    keys.Alignment: KeyReader._alignment,
    keys.Choice: KeyReader._choice,
    keys.Fragment: KeyReader._fragment,
    keys.ListOf: KeyReader._list,
    keys.Nested: KeyReader._nested,
    keys.Records: KeyReader._records,
    keys.Either: KeyReader._either,
}
