"""Typed keys. A record's class body is the table that reading, printing and checking all use."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Generic, Self, TypeVar

from mirparse.container.nodes import FlowList, FlowMap, Mapping, Tree
from mirparse.model import text
from mirparse.model.operands import BlockRef
from mirparse.model.sequences import KeyedList, Node

T = TypeVar("T")
R = TypeVar("R", bound="Record")

TRUNK = 23  # stands for any release after 22


class Kind:
    """What a key holds. This base is an open tree, taken as it comes."""

    mutable = True

    def adopt(self, given: Any, holder: "Record") -> Any:
        """The value to store when `given` is assigned."""
        return given

    def encode(self, held: Any) -> Tree:
        tree: Tree = held
        return tree


class Boolean(Kind):
    mutable = False


class Text(Kind):
    mutable = False


class Integer(Kind):
    mutable = False

    def __init__(self, bits: int, signed: bool = False) -> None:
        self.range = range(-(1 << bits - 1), 1 << bits - 1) if signed else range(1 << bits)


class Alignment(Kind):
    mutable = False


class Choice(Kind):
    mutable = False

    def __init__(self, *words: str) -> None:
        self.words = words


class Fragment(Kind):
    """A string of MIR that a rule of the grammar reads. If it is `optional`, None stands for ''."""

    mutable = False

    def __init__(self, rule: str, optional: bool = False) -> None:
        self.rule = rule
        self.optional = optional

    def adopt(self, given: Any, holder: "Record") -> Any:
        return (text.read(self.rule, given) if given else None) if isinstance(given, str) else given

    def encode(self, held: Any) -> Tree:
        if isinstance(held, tuple):
            return "".join(map(str, held))
        return "" if held is None else held.text_with_name if isinstance(held, BlockRef) else str(held)


class ListOf(Kind):
    """A list of scalars; a tuple if not `mutable`."""

    def __init__(self, item: Kind, flow: bool = True, mutable: bool = True) -> None:
        self.item = item
        self.flow = flow
        self.mutable = mutable

    def adopt(self, given: Any, holder: "Record") -> Any:
        items = [self.item.adopt(item, holder) for item in given]
        return items if self.mutable else tuple(items)

    def encode(self, held: Any) -> Tree:
        return (FlowList if self.flow else list)(map(self.item.encode, held))


class Nested(Kind):
    def __init__(self, record: type["Record"]) -> None:
        self.record = record

    def encode(self, held: Any) -> Tree:
        tree: Tree = held.encode()
        return tree


class Records(Kind):
    def __init__(self, record: type["Record"]) -> None:
        self.record = record

    def adopt(self, given: Any, holder: "Record") -> Any:
        records = RecordList[Any](holder)
        records[:] = given
        return records

    def encode(self, held: Any) -> Tree:
        return [record.encode() for record in held]


class Either(Kind):
    """A key that was one string in older releases and is a list of records in newer ones."""

    def __init__(self, scalar: Kind, records: Records, list_since: int) -> None:
        self.scalar = scalar
        self.records = records
        self.list_since = list_since

    def adopt(self, given: Any, holder: "Record") -> Any:
        return (self.records if isinstance(given, list | RecordList) else self.scalar).adopt(given, holder)

    def encode(self, held: Any) -> Tree:
        return (self.records if isinstance(held, RecordList) else self.scalar).encode(held)


TREE, BOOLEAN, TEXT, ALIGNMENT = Kind(), Boolean(), Text(), Alignment()
U16, U32, U64, I32, I64 = Integer(16), Integer(32), Integer(64), Integer(32, True), Integer(64, True)


class Key(Generic[T]):
    """A field that is stored under `name` in the file. An absent key reads as its default.

    A default that is a type, such as `list`, is made on first use, and its key is written
    only once something has been put into it. `del record.field` makes the key absent.
    """

    def __init__(
        self,
        name: str,
        kind: Kind,
        default: Any = None,
        *,
        required: bool = False,
        since: int = 12,
        until: int = TRUNK,
    ) -> None:
        self.name = name
        self.kind = kind
        self.default = default
        self.required = required
        self.releases = range(since, until + 1)

    def __set_name__(self, owner: type, field: str) -> None:
        self.field = field

    def __get__(self, record: "Record", owner: type | None = None) -> T:
        found: T = record.values.get(self.name, self.default)
        if isinstance(found, type):
            if record.implied is None:
                record.implied = {}
            if self.name not in record.implied:
                record.implied[self.name] = self.kind.adopt(found(), record)
            found = record.implied[self.name]
        return found

    def __set__(self, record: "Record", given: Any) -> None:
        if given is None and not isinstance(self.kind, Fragment):
            self.__delete__(record)
            return
        if given is not self.__get__(record) or not self.kind.mutable:
            given = self.kind.adopt(given, record)
        record.values[self.name] = given
        record.changed(self.name)

    def __delete__(self, record: "Record") -> None:
        record.values.pop(self.name, None)
        record.changed(self.name)

    def is_default(self, held: Any) -> bool:
        is_container = isinstance(self.default, type) or isinstance(self.kind, Either)
        return not held if is_container else bool(held == self.default)


class Record(Node):
    """A mapping with typed keys. `record["stack-id"]` reaches any key, even an unknown one, by its name."""

    __slots__ = ("implied", "origin", "values")

    KEYS: ClassVar[dict[str, Key[Any]]] = {}  # in the order that llc prints them
    REQUIRED: ClassVar[tuple[str, ...]] = ()
    FLOW: ClassVar[bool] = True  # printed as `{ ... }`

    values: dict[str, Any]  # the keys that are present
    implied: dict[str, Any] | None  # the containers made for absent keys
    origin: Mapping | None

    def __init_subclass__(cls) -> None:
        cls.KEYS = cls.KEYS | {key.name: key for key in vars(cls).values() if isinstance(key, Key)}
        cls.REQUIRED = tuple(name for name, key in cls.KEYS.items() if key.required)

    def __init__(self, **fields: Any) -> None:
        self.values = {}
        self.owner = self.implied = self.origin = None
        keys = {key.field: key for key in self.KEYS.values()}
        for field, given in fields.items():
            if field not in keys:
                raise TypeError(f"{type(self).__name__} has no field '{field}'")
            keys[field].__set__(self, given)

    @classmethod
    def from_values(cls, values: dict[str, Any], origin: Mapping) -> Self:
        self = object.__new__(cls)
        self.values = values
        self.origin = origin
        self.owner = self.implied = None
        return self

    def changed(self, name: str) -> None:
        """Called after a key was assigned or deleted, and with '' after an edit further down."""
        if self.implied:
            self.implied.pop(name, None)
        if self.owner is not None:
            if isinstance(self.owner, KeyedList) and name in ("id", "name"):
                self.owner.keys_changed()
            if isinstance(self.owner, RecordList):
                self.owner.parent.changed("")

    def stated(self) -> dict[str, Any]:
        """The keys that the file has or will get, with their values."""
        if not self.implied:
            return self.values
        return self.values | {name: held for name, held in self.implied.items() if held}

    def unknown_keys(self) -> Iterator[str]:
        return (name for name in self.values if name not in self.KEYS or not self.allows(name))

    def allows(self, name: str) -> bool:
        """Whether this record, given its other values, may have one of its type's keys."""
        return True

    def encode(self) -> dict[str, Tree]:
        """The stated keys as a plain tree: the known ones in llc's order, then the rest."""
        stated, keys = self.stated(), self.KEYS
        tree = {name: key.kind.encode(stated[name]) for name, key in keys.items() if name in stated}
        if len(tree) < len(stated):
            tree |= {name: held for name, held in stated.items() if name not in keys}
        return FlowMap(tree) if self.FLOW else tree

    def __contains__(self, name: str) -> bool:
        return name in self.stated()

    def __getitem__(self, name: str) -> Any:
        return self.KEYS[name].__get__(self) if name in self.KEYS else self.values[name]

    def __setitem__(self, name: str, given: Any) -> None:
        if name in self.KEYS:
            self.KEYS[name].__set__(self, given)
        else:
            self.values[name] = given
            self.changed(name)

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        self.values.pop(name, None)
        self.changed(name)

    def __bool__(self) -> bool:
        return bool(self.stated())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.stated() == other.stated()

    def __str__(self) -> str:
        return text.show(self)

    def __repr__(self) -> str:
        names = {name: self.KEYS[name].field if name in self.KEYS else name for name in self.stated()}
        return (
            f"{type(self).__name__}({', '.join(f'{field}={self[name]!r}' for name, field in names.items())})"
        )


class RecordList(KeyedList[R, Record]):
    """The items of a list key. `get(id)` finds one in constant time."""

    __slots__ = ()

    def coerce(self, item: object) -> R:
        if not isinstance(item, Record):
            raise TypeError(f"expected a record, not {type(item).__name__}")
        return item  # type: ignore[return-value]

    def key_of(self, item: R) -> object:
        return item.values.get("id", id(item))

    def prepare(self, start: int, stop: int, items: list[R]) -> None:
        self.parent.changed("")


def map_keys(held: Any, change: Callable[[Any], Any]) -> Any:
    """Pass every scalar in a record's keys, at any depth, through `change`."""
    if isinstance(held, Record):
        for keys in (held.values, held.implied or {}):
            keys.update({name: map_keys(value, change) for name, value in keys.items()})
    elif isinstance(held, RecordList):
        for record in held.items:
            map_keys(record, change)
    elif isinstance(held, dict):
        held.update({name: map_keys(value, change) for name, value in held.items()})
    elif isinstance(held, list):
        held[:] = [map_keys(item, change) for item in held]
    else:
        return change(held)
    return held
