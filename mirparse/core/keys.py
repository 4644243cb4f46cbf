"""Typed keys. A record's class body is the table that reading, printing and checking all use."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from inspect import Parameter, Signature
from typing import Any, ClassVar, Generic, Self, TypeVar, dataclass_transform, overload

from mirparse.container import layout
from mirparse.container.nodes import FlowMap, Tree
from mirparse.core.kinds import TREE, AnyKind, Fragment, Kind, ListOf
from mirparse.core.sequences import KeyedList, Node, ValueList
from mirparse.core.written import Path
from mirparse.diagnostics import Span
from mirparse.targets.releases import OLDEST, TRUNK
from mirparse.values.base import Change, Value

T = TypeVar("T")
G = TypeVar("G")
R = TypeVar("R", bound="Record")


class Nested(Kind["Record"]):
    def __init__(self, record: type["Record"]) -> None:
        self.record = record

    def adopt(self, given: object, holder: Node) -> "Record":
        if not isinstance(given, self.record):
            raise TypeError(f"expected a {self.record.__name__}, not {given!r}")
        record = given if given._owner is None else given.copy()
        record._owner = holder
        return record

    def encode(self, held: "Record") -> Tree:
        return held.to_tree()


class Records(Kind["RecordList[Record]"]):
    def __init__(self, record: type["Record"]) -> None:
        self.record = record

    def adopt(self, given: object, holder: Node) -> "RecordList[Record]":
        assert isinstance(holder, Record)
        records = RecordList[Record](None, self.record)
        records[:] = given  # type: ignore[call-overload]
        records._parent = holder
        return records

    def encode(self, held: "RecordList[Record]") -> Tree:
        return [record.to_tree() for record in held]


class Either(Kind[object]):
    """A key that was one string in older releases and is a list of records in newer ones."""

    def __init__(self, scalar: AnyKind, records: Records, list_since: int) -> None:
        self.scalar = scalar
        self.records = records
        self.list_since = list_since

    def _kind(self, held: object) -> AnyKind:
        return self.records if isinstance(held, list | RecordList) else self.scalar

    def adopt(self, given: object, holder: Node) -> object:
        return self._kind(given).adopt(given, holder)

    def encode(self, held: object) -> Tree:
        return self._kind(held).encode(held)

    def values(self, held: object) -> Iterable[Value]:
        return self._kind(held).values(held)

    def rewritten(self, held: object, change: Change) -> object:
        return self._kind(held).rewritten(held, change)


class Key(Generic[T, G]):
    """A field that is stored under `name` in the file. It reads as a T, and can also be given a G.

    An absent key reads as its default. A default that is a type, such as `list`, is made on first
    use, and its key is written only once something has been put into it. `del` makes the key absent.
    """

    def __init__(
        self,
        name: str,
        kind: AnyKind,
        default: object = None,
        *,
        required: bool = False,
        since: int = OLDEST,
        until: int = TRUNK,
        renamed_to: str = "",
    ) -> None:
        self.name = name
        self.kind = kind
        self.default = default
        self.required = required
        self.releases = range(since, until + 1)
        self.renamed_to = renamed_to
        self._is_plain = not (isinstance(default, type) or isinstance(kind, ListOf)) or default == ()
        self.__doc__ = f"The key `{name}`."

    def __set_name__(self, owner: type, field: str) -> None:
        self.field = field

    @overload
    def __get__(self, record: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(self, record: "Record", owner: type | None = None) -> T: ...
    def __get__(self, record: "Record | None", owner: type | None = None) -> object:
        if record is None:
            return self
        found = record._keys.get(self.name, self.default)
        if self._is_plain or found is None:
            return found
        if isinstance(self.kind, ListOf):
            store, coerce = partial(self.__set__, record), partial(self.kind.item.adopt, holder=record)
            return ValueList(lambda: record._keys.get(self.name, ()), store, coerce)
        if self.kind is TREE:
            record._hands_out_tree()
        if isinstance(found, type):
            implied = record._implied
            assert implied is not None
            if self.name not in implied:  # with `setdefault`, threads that race get the same one
                implied.setdefault(self.name, self.kind.adopt(found(), record))
            found = implied[self.name]
        return found

    def __set__(self, record: "Record", given: T | G | None) -> None:
        if given is None and not isinstance(self.kind, Fragment):
            self.__delete__(record)
            return
        current = record._keys.get(self.name, (record._implied or {}).get(self.name))
        if isinstance(current, RecordList) and isinstance(self.kind, Records):
            current[:] = given  # type: ignore[call-overload]
            held: object = current
        else:
            try:
                held = (
                    given if given is current and isinstance(given, Node) else self.kind.adopt(given, record)
                )
            except (TypeError, ValueError) as error:
                error.add_note(f"while assigning to '{self.field}'")
                raise
        record._assign(self.name, held)

    def __delete__(self, record: "Record") -> None:
        record._assign(self.name, _ABSENT)

    def is_default(self, held: object) -> bool:
        is_container = isinstance(self.default, type) or isinstance(self.kind, Either)
        return not held if is_container else bool(held == self.default)


class SharedKeys(dict[str, Any]):
    """The keys of all records that were read from the same text. They never change, nor does their print."""

    __slots__ = ("printed",)
    printed: str


_ABSENT = object()


class _KeywordSignature:
    """What `help` shows of a record's constructor: a keyword for each key."""

    def __get__(self, record: object, cls: type["Record"]) -> Signature | None:
        fields = [Parameter(key.field, Parameter.KEYWORD_ONLY, default=None) for key in cls.KEYS.values()]
        return Signature(fields) if cls.__init__ is Record.__init__ else None


@dataclass_transform(kw_only_default=True, eq_default=False)
class Record(Node):
    """A mapping with typed keys. `record["stack-id"]` reaches any key, even an unknown one, by its name."""

    __slots__ = ("_implied", "_keys")

    KEYS: ClassVar[dict[str, Key[Any, Any]]] = {}  # in the order that llc prints them
    _REQUIRED: ClassVar[tuple[str, ...]] = ()
    _NESTS: ClassVar[bool] = False  # it can hold other records
    _FLOW: ClassVar[bool] = True  # printed as `{ ... }`
    __signature__: ClassVar = _KeywordSignature()

    _keys: dict[str, Any]  # those that are present; equal records share it, so it is never changed in place
    _implied: dict[str, Any] | None  # the containers made for absent keys

    def __init_subclass__(cls) -> None:
        cls.KEYS = cls.KEYS | {key.name: key for key in vars(cls).values() if isinstance(key, Key)}
        cls._NESTS = any(isinstance(key.kind, Nested | Records | Either) for key in cls.KEYS.values())
        cls._REQUIRED = tuple(name for name, key in cls.KEYS.items() if key.required)

    def __init__(self, **fields: object) -> None:
        self._keys, self._owner = {}, None
        self._implied = {} if self._NESTS else None
        for field, given in fields.items():
            if not isinstance(key := getattr(type(self), field, None), Key):
                raise TypeError(f"{type(self).__name__} has no field '{field}'")
            key.__set__(self, given)

    @classmethod
    def _holding(cls, keys: dict[str, Any]) -> Self:
        self = object.__new__(cls)
        self._keys, self._owner = keys, None
        self._implied = {} if cls._NESTS else None
        return self

    def keys(self) -> list[str]:
        """The keys that the file has or will get: the known ones in llc's order, then the rest."""
        stated, known = self._stated(), self.KEYS
        return [*filter(stated.__contains__, known), *(name for name in stated if name not in known)]

    @property
    def content(self) -> Mapping[str, object]:
        """What the keys that are present hold. Records that were read from the same text share one."""
        return self._keys

    def span(self, *path: str | int, with_key: bool = False) -> Span:
        """Where it stood in the file; or the value that these keys and indices lead to."""
        return self._span(path, with_key)

    def _holder_and_value(self) -> tuple["Record | None", object]:
        """The record that it stands in, and the value of that one's key: its list, or itself."""
        if isinstance(owner := self._owner, RecordList):
            return owner._parent, owner
        return owner if isinstance(owner, Record) else None, self

    def _span(self, path: Path, with_key: bool) -> Span:
        holder, held = self._holder_and_value()
        if holder is None:
            return Span()
        name = next((name for name, each in holder._keys.items() if each is held), "")
        return holder._span(
            (name, *([held.index(self)] if isinstance(held, RecordList) else []), *path), with_key
        )

    def fragments(self) -> Iterator[tuple[Path, Value]]:
        """Each fragment of MIR in its own known keys, with the path to it."""
        for name, held in self._keys.items():
            if isinstance(held, Value):
                yield (name,), held
            elif type(held) is tuple:
                yield from (((name, n), each) for n, each in enumerate(held) if isinstance(each, Value))

    def unknown_keys(self) -> list[str]:
        """The keys that no release which we know has."""
        return [name for name in self._keys if name not in self.KEYS or not self._allows(name)]

    def records(self) -> Iterator["Record"]:
        """This record, and each one within it."""
        yield self
        for held in (*self._keys.values(), *(self._implied or {}).values()) if self._NESTS else ():
            if isinstance(held, Record):
                yield from held.records()
            elif type(held) is RecordList:
                for item in held._items:
                    if item._NESTS:
                        yield from item.records()
                    else:
                        yield item

    def to_tree(self) -> dict[str, Tree]:
        """The keys as plain dicts, lists and scalars."""
        stated, known = self._stated(), self.KEYS
        tree: dict[str, Tree] = FlowMap() if self._FLOW else {}
        for name in filter(stated.__contains__, known):
            tree[name] = known[name].kind.encode(stated[name])
        if len(tree) < len(stated):
            tree |= {name: TREE.encode(held) for name, held in stated.items() if name not in known}
        return tree

    def _stated(self) -> dict[str, Any]:
        """The keys to print: those that are present, and the containers that have been filled since."""
        if not self._implied:
            return self._keys
        return self._keys | {name: held for name, held in self._implied.items() if held}

    def _allows(self, name: str) -> bool:
        """Whether this record, given its other values, may have one of its type's keys."""
        return True

    def _kind_of(self, name: str) -> AnyKind:
        return self.KEYS[name].kind if name in self.KEYS else TREE

    # Edits

    def _assign(self, name: str, held: object) -> None:
        """An id or a name is assigned through the function, so that references follow."""
        root = self
        while (
            name in ("id", "name")
            and name in self.KEYS
            and (outer := root._holder_and_value()[0]) is not None
        ):
            root = outer
        if root is self:
            self._store(name, held)
        else:
            root._relabel(self, name, held)

    def _relabel(self, record: "Record", key: str, held: object) -> None:
        """Assigns the id or the name of a record within this one."""
        record._store(key, held)

    def _store(self, name: str, held: object) -> None:
        old = self._keys.get(name, self._implied.pop(name, None) if self._implied else None)
        keys = {**self._keys, name: held}
        if held is _ABSENT:
            del keys[name]
        moves_records = old is not held and (_holds_records(old) or _holds_records(held))
        watcher = self._watcher() if moves_records else None
        if watcher:
            for record in _records_in(old):
                watcher._leaving(record)
        if moves_records and _holds_records(old):
            setattr(old, "_owner" if isinstance(old, Record) else "_parent", None)
        with self._changing():
            if name in ("id", "name") and isinstance(self._owner, KeyedList):
                with self._owner._rekeying([self]):
                    self._keys = keys
            else:
                self._keys = keys
        if watcher:
            for record in _records_in(held):
                watcher._arrived(record)

    def _require_read(self, held: object) -> None:
        """LookupError if this list or record of its own stands for text that was read only in part."""
        holder, own = self._holder_and_value()
        if isinstance(holder, Record):
            holder._require_read(own)

    def _hands_out_tree(self) -> None:
        if (watcher := self._watcher()) is not None:
            watcher.may_differ = True  # type: ignore[attr-defined]

    @property
    def _holds_trees(self) -> bool:
        return not self._keys.keys() <= self.KEYS.keys()

    def _nodes(self) -> Iterable[Node]:
        return self.records()

    def _own_keys(self) -> list[tuple[str, AnyKind, object]]:
        keys = self._keys | self._implied if self._implied else self._keys
        return [(name, self._kind_of(name), held) for name, held in keys.items() if held]

    def _values(self, with_trees: bool = True) -> Iterable[Value]:
        return [
            value
            for _, kind, held in self._own_keys()
            if with_trees or kind is not TREE
            for value in kind.values(held)
        ]

    def _rewrite(self, change: Change) -> None:
        for name, kind, held in self._own_keys():
            if kind is TREE:
                self._hands_out_tree()
            if (new := kind.rewritten(held, change)) is not held:
                self._store(name, new if kind is TREE else kind.adopt(new, self))

    # As a mapping

    def __contains__(self, name: str) -> bool:
        return name in self._stated()

    def __getitem__(self, name: str) -> Any:
        if name in self.KEYS:
            return self.KEYS[name].__get__(self)
        if isinstance(held := self._keys[name], dict | list):
            self._hands_out_tree()
        return held

    def __setitem__(self, name: str, given: object) -> None:
        if name in self.KEYS:
            self.KEYS[name].__set__(self, given)
        else:
            self._store(name, TREE.adopt(given, self))

    def __delitem__(self, name: str) -> None:
        if name not in self._keys and name not in self:
            raise KeyError(name)
        self._assign(name, _ABSENT)

    def __bool__(self) -> bool:
        return bool(self._stated())

    def __setstate__(self, state: tuple[None, dict[str, object]]) -> None:
        for name, held in state[1].items():
            if name != "_owner" or not hasattr(self, name):
                setattr(self, name, held)
        for held in (*self._keys.values(), *(self._implied or {}).values()):
            if isinstance(held, Record):
                held._owner = self

    def __str__(self) -> str:
        tree = self.to_tree()
        return layout.block(tree, 0) if layout.is_block(tree) else layout.inline(tree, 0, 0)

    def __repr__(self) -> str:
        names = {name: self.KEYS[name].field if name in self.KEYS else name for name in self._stated()}
        fields = ", ".join(f"{field}={self[name]!r}" for name, field in names.items())
        return f"{type(self).__name__}({fields})"


def _holds_records(held: object) -> bool:
    return type(held) is RecordList or isinstance(held, Record)


def _records_in(held: object) -> list[Record]:
    items = held._items if isinstance(held, RecordList) else [held] if isinstance(held, Record) else []
    return [record for item in items for record in item.records()]


class RecordList(KeyedList[R, R]):
    """The items of a list key. `get(id)` finds one in constant time."""

    __slots__ = ("_type",)
    _parent: Record | None

    def __init__(self, parent: Record | None, type: type[Record] = Record) -> None:
        super().__init__(parent)
        self._type = type

    def __getstate__(self) -> Any:
        return *super().__getstate__(), self._type

    def __setstate__(self, state: Any) -> None:
        super().__setstate__(state[:2])
        self._type = state[2]

    def _splice(self, start: int, stop: int, items: list[R]) -> None:
        if self._parent is not None:
            self._parent._require_read(self)
        super()._splice(start, stop, items)

    def _coerce(self, item: object) -> R:
        if not isinstance(item, self._type):
            raise TypeError(f"expected a {self._type.__name__}, not {type(item).__name__}")
        return item  # type: ignore[return-value]

    def _key_of(self, item: R) -> object:
        return item._keys.get("id", id(item))
