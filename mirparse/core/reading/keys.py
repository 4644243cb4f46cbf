"""Gives the container's nodes the types that the tables of keys ask for."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from mirparse import limits
from mirparse.container import scalars
from mirparse.container.nodes import (
    EMPTY,
    BlockScalar,
    Entry,
    FlowList,
    FlowMap,
    Mapping,
    Node,
    Scalar,
    Sequence,
    Tree,
)
from mirparse.core import keys, kinds
from mirparse.core.keys import Record, RecordList, SharedKeys
from mirparse.core.kinds import AnyKind
from mirparse.diagnostics import MirError, invalid
from mirparse.memo import Memo
from mirparse.suggestions import did_you_mean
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
_bad_value = partial(invalid, code="bad-value")


def is_odd_stack_ref(text: str) -> bool:
    """Whether its name has characters that end a token. llc prints it raw, so the lexer must know it."""
    return bool(re.fullmatch(r"%stack\.[0-9]+\.(?=.*[^\w.$-])[^\r\n]*\S", text, re.ASCII))


class KeyReader:
    """A value that cannot be read is left out, and noted in `errors` with its top-level key."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.top_key = ""
        self.errors: list[tuple[str, MirError]] = []
        # For each repeated key: its offset and length, and the first one's offset.
        self.repeats: list[tuple[int, int, int]] = []

    def fill(self, record: Record, node: Mapping, start: int, is_function: bool = False) -> None:
        known, values, errors = record.KEYS, record._keys, len(self.errors)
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
            except MirError as error:
                self.errors.append((self.top_key, error))
        if len(values) + bool(is_function and node.find("body")) < len(node.children):
            shareable = False
            self._note_repeats(node, start)
        for name in record._REQUIRED:
            if name not in values and record._allows(name) and not node.find(name):
                strangers = [entry.key for _, entry in node.children if entry.key not in known]
                typo = did_you_mean(name, strangers).replace("did you mean", "is it misspelled as")
                missing = invalid(f"missing required key '{name}'{typo}", start, code="missing-key")
                self.errors.append((self.top_key, missing))
        if shareable and errors == len(self.errors):
            record._keys = SharedKeys(values)
            node.decoded = type(record), record._keys

    def read(self, kind: AnyKind, node: Node, start: int, holder: Record) -> object:
        return _READERS[type(kind)](self, kind, node, start, holder)

    def _note_repeats(self, node: Mapping, start: int) -> None:
        firsts: dict[str, int] = {}
        for offset, entry in node.children:
            if (first := firsts.setdefault(entry.key, offset)) != offset:
                self.repeats.append((start + offset, len(entry.key), start + first))

    def _record(self, cls: type[Record], node: Node, start: int) -> Record:
        if not isinstance(node, Mapping):
            if node != EMPTY:
                raise _bad_value("expected keys and values here", start, start + node.width)
            node = Mapping(0, [], flow=False)
        elif (decoded := node.decoded) and decoded[0] is cls:
            return cls._holding(decoded[1])
        record = cls._holding({})
        self.fill(record, node, start)
        return record

    def _items(self, node: Node, start: int) -> list[tuple[int, Entry]]:
        if isinstance(node, Sequence):
            return node.children
        if isinstance(node, Scalar) and node.is_null:
            return []
        raise _bad_value("expected a list here", start, start + node.width)

    def _text(self, kind: AnyKind, node: Node, start: int, holder: Record) -> str:
        if isinstance(node, Scalar) and node.width:
            return node.value
        if isinstance(node, BlockScalar):
            return scalars.block_value(self.text, start, node)
        raise _bad_value(
            "expected a single value here" if node.width else "this key needs a value",
            start,
            start + node.width,
        )

    def _boolean(self, kind: AnyKind, node: Node, start: int, holder: Record) -> bool:
        word = self._text(kind, node, start, holder)
        if word not in BOOLEANS:
            raise _bad_value(f"expected 'true' or 'false', found '{word}'", start, start + node.width)
        return BOOLEANS[word]

    def _integer(self, kind: kinds.Integer, node: Node, start: int, holder: Record) -> int:
        word = self._text(kind, node, start, holder)
        match = INTEGER.fullmatch(word) if len(word) <= limits.DIGITS else None
        if not match or not match.lastindex:
            raise _bad_value(f"expected a number, found '{word}'", start, start + node.width)
        number = int(match[1] + match[match.lastindex], (16, 2, 8, 10)[match.lastindex - 2])
        if number not in kind.range:
            raise _bad_value(
                f"the number must be from {kind.range[0]} to {kind.range[-1]}", start, start + node.width
            )
        return number

    def _alignment(self, kind: AnyKind, node: Node, start: int, holder: Record) -> int:
        word = self._text(kind, node, start, holder)
        is_decimal = word.isascii() and word.isdigit() and len(word) <= limits.DIGITS
        if not is_decimal or int(word).bit_count() > 1 or int(word) >> 64:
            raise _bad_value(
                "an alignment must be 0 or a power of two, in decimal", start, start + node.width
            )
        return int(word)

    def _choice(self, kind: kinds.Choice, node: Node, start: int, holder: Record) -> str:
        word = self._text(kind, node, start, holder)
        if word not in kind.words and not kind.is_open:
            raise _bad_value(kind.complaint(word), start, start + node.width)
        return word

    def _fragment(self, kind: kinds.Fragment, node: Node, start: int, holder: Record) -> object:
        mir = self._text(kind, node, start, holder)
        if not mir and kind.optional:
            return None
        try:
            if kind.rule == "stack_ref" and is_odd_stack_ref(mir):
                return parser_for("", (mir,)).parse(kind.rule, mir)
            return kind.parser.parse(kind.rule, mir)
        except MirError as error:
            quoted = isinstance(node, Scalar) and node.quoted
            _, first, last = error.diagnostic.span
            if node.width != len(mir) + 2 * quoted:  # it has escapes, so its offsets are not the file's
                first, last, quoted = 0, node.width, False
            raise invalid(error.message, start + quoted + first, start + quoted + last) from None

    def _list(self, kind: kinds.ListOf[object], node: Node, start: int, holder: Record) -> object:
        items = self._items(node, start)
        return tuple([self.read(kind.item, item, start + at + by, holder) for at, (_, by, item) in items])

    def _nested(self, kind: keys.Nested, node: Node, start: int, holder: Record) -> Record:
        record = self._record(kind.record, node, start)
        record._owner = holder
        return record

    def _records(self, kind: keys.Records, node: Node, start: int, holder: Record) -> RecordList[Record]:
        cls, items = kind.record, self._items(node, start)
        records = [self._record(cls, item.value, start + at + item.value_offset) for at, item in items]
        return RecordList[Record](holder, cls)._load(records)

    def _either(self, kind: keys.Either, node: Node, start: int, holder: Record) -> object:
        is_list = not isinstance(node, Scalar) or node.is_null
        return self.read(kind.records if is_list else kind.scalar, node, start, holder)

    def _tree(self, kind: AnyKind, node: Node, start: int, holder: Record) -> Tree:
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
            self._note_repeats(node, start)
            return FlowMap(pairs) if node.flow else dict(pairs)
        return (FlowList if node.flow else list)(item for _, item in pairs)


def _read_alone(key: tuple[AnyKind, Node]) -> tuple[object] | None:
    """The value of a node that can be read without the file's text; None for any other, or a faulty one."""
    kind, node = key
    if isinstance(node, Scalar) or (isinstance(node, Sequence) and node.flow):
        with suppress(MirError):
            return (_READERS[type(kind)](_ALONE, kind, node, 0, None),)
    return None


_ALONE = KeyReader("")
_known = Memo(_read_alone, capacity=1 << 14)
_READERS: dict[type[AnyKind], Callable[..., object]] = {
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
