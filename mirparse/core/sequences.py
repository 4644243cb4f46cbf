"""Lists that behave like Python's but see every edit, so that the rest of the model can follow."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from contextlib import contextmanager
from copy import deepcopy
from operator import attrgetter
from typing import Any, Generic, Protocol, Self, TypeVar, cast, overload

from mirparse.values.base import Change, Value

T = TypeVar("T")
G = TypeVar("G")  # what else can be given for an item, such as MIR text

_RANK_GAP = 1 << 32


class ObservedList(MutableSequence[T], Generic[T, G]):
    """Every edit comes down to one call of `_splice`. Iteration is over a snapshot, so a loop may edit."""

    __slots__ = ()

    def _contents(self) -> Sequence[T]:
        raise NotImplementedError

    def _coerce(self, item: object) -> T:
        raise NotImplementedError

    def _splice(self, start: int, stop: int, items: list[T]) -> None:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self._contents())

    def __iter__(self) -> Iterator[T]:
        return iter(tuple(self._contents()))

    def __reversed__(self) -> Iterator[T]:
        return reversed(tuple(self._contents()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ObservedList | list | tuple) and list(self._contents()) == list(other)

    def __add__(self, other: Iterable[T | G]) -> list[T | G]:
        return [*self, *other]

    def __radd__(self, other: Iterable[T | G]) -> list[T | G]:
        return [*other, *self]

    def __repr__(self) -> str:
        return repr(list(self))

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        return list(self._contents()[index]) if isinstance(index, slice) else self._contents()[index]

    @overload
    def __setitem__(self, index: int, item: T | G) -> None: ...
    @overload
    def __setitem__(self, index: slice, item: Iterable[T | G]) -> None: ...
    def __setitem__(self, index: int | slice, item: Any) -> None:
        if not isinstance(index, slice):
            position = range(len(self))[index]
            self._splice(position, position + 1, [self._coerce(item)])
            return
        if isinstance(item, str):
            raise TypeError("expected a list of items, not one string")
        items = [self._coerce(each) for each in item]
        start, stop, step = index.indices(len(self))
        if step != 1:
            whole = list(self)
            whole[index] = items
            start, stop, items = 0, len(whole), whole
        self._splice(start, max(start, stop), items)

    def __delitem__(self, index: int | slice) -> None:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            self._splice(chosen, chosen + 1, [])
        elif chosen.step == 1:
            self._splice(chosen.start, max(chosen.start, chosen.stop), [])
        else:
            self[:] = [item for position, item in enumerate(self) if position not in chosen]

    def insert(self, index: int, item: T | G) -> None:
        self[index:index] = [item]

    def append(self, item: T | G) -> None:
        self.insert(len(self), item)

    def extend(self, items: Iterable[T | G]) -> None:
        self[len(self) :] = items

    def clear(self) -> None:
        self[:] = []

    def reverse(self) -> None:
        self[:] = self[::-1]

    def sort(self, *, key: Any, reverse: bool = False) -> None:
        self[:] = sorted(self, key=key, reverse=reverse)

    def move(self, source: int, destination: int) -> None:
        """Move the item at `source` so that it ends up at `destination`."""
        source, destination = range(len(self))[source], range(len(self))[destination]
        if source != destination:
            self._move(source, destination)

    def _move(self, source: int, destination: int) -> None:
        start, stop = min(source, destination), max(source, destination) + 1
        items = self[start:stop]
        items.insert(destination - start, items.pop(source - start))
        self._splice(start, stop, items)


class ValueList(ObservedList[T, G]):
    """A view of values that a node holds as a tuple."""

    __slots__ = ("_coerce", "_contents", "_store")

    def __init__(
        self,
        contents: Callable[[], Sequence[T]],
        store: Callable[[tuple[T, ...]], None],
        coerce: Callable[[object], T],
    ) -> None:
        self._contents, self._store, self._coerce = contents, store, coerce  # type: ignore[method-assign, assignment]

    def _splice(self, start: int, stop: int, items: list[T]) -> None:
        old = self._contents()
        self._store((*old[:start], *items, *old[stop:]))


class Watcher(Protocol):
    """An observer of edits. It sees each node before it changes or is erased, and again afterwards."""

    def _leaving(self, node: "Node", /) -> None: ...
    def _arrived(self, node: "Node", /) -> None: ...
    def _reordered(self) -> None: ...


class Parent(Protocol):
    """What a list of nodes belongs to."""

    def _watcher(self) -> Watcher | None: ...


class Node:
    """Something mutable that stands in at most one place."""

    __slots__ = ("_owner", "_rank")
    _owner: "NodeList[Any, Any] | Node | None"  # its list, or the record that it is nested in
    _rank: int  # rises along the list, once the list has been asked for an index

    def erase(self) -> None:
        """Take this out of its list."""
        if not isinstance(self._owner, NodeList):
            raise ValueError(f"this {type(self).__name__} is in no list")
        self._owner.remove(self)

    def copy(self) -> Self:
        """An independent copy that is in no list."""
        return deepcopy(self)

    def walk(self, *, deep: bool = True) -> Iterator[Value]:
        """Every value in this node and, if `deep`, in the nodes within it."""
        for node in self._nodes() if deep else [self]:
            for value in node._values():
                if value._holders:
                    yield from value.walk()
                else:
                    yield value

    def rewrite(self, change: Change, *, deep: bool = True) -> None:
        """Replace each value that `walk` gives with what `change` returns for it; or only the node's own."""
        for node in list(self._nodes()) if deep else [self]:
            node._rewrite(change)

    def _nodes(self) -> Iterable["Node"]:
        """This node and those within it."""
        return (self,)

    def _values(self) -> Iterable[Value]:
        raise NotImplementedError

    def _rewrite(self, change: Change) -> None:
        raise NotImplementedError

    def _unread_texts(self) -> Iterable[str]:
        """The node's own parts that `parse_partial` could not read."""
        return ()

    def _watcher(self) -> Watcher | None:
        return None if self._owner is None else self._owner._watcher()

    def _changing(self) -> "_Edit":
        """The one way to note an edit: `with node._changing():`."""
        return _Edit(self)

    def __copy__(self) -> Self:
        return self.copy()

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        # An owner takes its nodes back when it is restored, so copying a part leaves out the whole.
        return None, slot_values(self) | {"_owner": None}


class _Edit:
    """A class, as a generator would cost several times as much as most edits."""

    __slots__ = ("node", "watcher")

    def __init__(self, node: Node) -> None:
        self.node, self.watcher = node, node._watcher()

    def __enter__(self) -> None:
        if self.watcher is not None:
            self.watcher._leaving(self.node)

    def __exit__(self, *_: object) -> None:
        if self.watcher is not None:
            self.watcher._arrived(self.node)


def slot_values(instance: object) -> dict[str, object]:
    return cast(tuple[None, dict[str, object]], object.__getstate__(instance))[1]


N = TypeVar("N", bound=Node)


def as_node(item: object, kind: type[N], parse: Callable[[str], N]) -> N:
    if not isinstance(item, str | kind):
        raise TypeError(f"expected MIR text or a {kind.__name__}, not {type(item).__name__}")
    return parse(item) if isinstance(item, str) else item


class NodeList(ObservedList[N, G]):
    """Nodes that know their place: `index` and `remove` do not search.

    Placing a node that already stands elsewhere leaves a copy there. So the text comes out as it
    would with plain lists, swaps included, and every node still has one parent.
    """

    __slots__ = ("_copies_left", "_items", "_parent", "_ranked")

    def __init__(self, parent: Parent | None) -> None:
        self._parent = parent
        self._items: list[N] = []
        self._ranked = False
        self._copies_left: list[tuple[N, N]] | None = None

    def __getstate__(self) -> tuple[object, list[N]]:
        return self._parent, self._items

    def __setstate__(self, state: tuple[Parent | None, list[N]]) -> None:
        type(self).__init__(self, state[0])
        self._load(state[1])

    def _load(self, items: list[N]) -> Self:
        """Take over freshly read nodes. This is no edit, so nothing is told."""
        self._items = items
        for item in items:
            item._owner = self
        return self

    def _hand_over(self, start: int, to: Self) -> None:
        """Moves its nodes from `start` on to an empty list. Nothing is told."""
        to._load(self._items[start:])._ranked = self._ranked
        del self._items[start:]

    def _contents(self) -> list[N]:
        return self._items

    def __contains__(self, item: object) -> bool:
        return isinstance(item, Node) and item._owner is self

    def index(self, item: N, start: int = 0, stop: int | None = None) -> int:
        if item not in self:
            raise ValueError(f"this {type(item).__name__} is not in the list")
        if not self._ranked:
            self._spread_ranks(0, len(self._items))
            self._ranked = True
        position = bisect_left(self._items, item._rank, key=attrgetter("_rank"))
        if position not in range(len(self._items))[start:stop]:
            raise ValueError(f"this {type(item).__name__} is not in that part of the list")
        return position

    def remove(self, item: N) -> None:
        if item not in self:
            left = reversed(self._copies_left or ())
            item = next((copy for original, copy in left if original is item and copy in self), item)
        del self[self.index(item)]

    def _splice(self, start: int, stop: int, items: list[N]) -> None:
        leaving = {id(item): item for item in self._items[start:stop]}
        arriving, placed = [], set()
        for position, item in enumerate(items):
            if id(item) in placed:
                item = items[position] = item.copy()
            placed.add(id(item))
            if leaving.pop(id(item), None) is None:
                if isinstance(item._owner, NodeList):
                    item._owner._leave_copy(item)
                arriving.append(item)
        self._prepare(start, stop, items)
        watcher = self._watcher()
        for item in leaving.values():
            self._detach(item)
            for node in item._nodes() if watcher is not None else ():
                watcher._leaving(node)  # type: ignore[union-attr]
            item._owner = None
        self._items[start:stop] = items
        for item in arriving:
            item._owner = self
            self._attach(item)
        if self._ranked and items:
            self._spread_ranks(start, start + len(items))
        if watcher is not None:
            if len(arriving) < len(items):  # those that stay may have changed places
                watcher._reordered()
            for item in arriving:
                for node in item._nodes():
                    watcher._arrived(node)

    def _watcher(self) -> Watcher | None:
        return None if self._parent is None else self._parent._watcher()

    def _prepare(self, start: int, stop: int, items: list[N]) -> None:
        """Called before `items` take the place of `self[start:stop]`."""

    def _attach(self, item: N) -> None:
        """Called when a node has come in."""

    def _detach(self, item: N) -> None:
        """Called when a node is about to leave."""

    def _leave_copy(self, item: N) -> None:
        copy = item.copy()
        self[self.index(item)] = copy
        self._copies_left = self._copies_left or []
        self._copies_left.append((item, copy))

    def _spread_ranks(self, start: int, stop: int) -> None:
        """Give `self[start:stop]` rising order numbers, renumbering neighbours too if there is no room."""
        items = self._items
        while True:
            steps = stop - start + 1
            high = items[stop]._rank if stop < len(items) else None
            low = items[start - 1]._rank if start else (high or 0) - steps * _RANK_GAP
            gap = _RANK_GAP if high is None else (high - low) // steps
            if gap >= steps:
                break
            start, stop = max(0, start - steps), min(len(items), stop + steps)
        for step, item in enumerate(items[start:stop], 1):
            item._rank = low + step * gap


class KeyedList(NodeList[N, G]):
    """Nodes that references reach by a key, in constant time."""

    __slots__ = ("_by_key", "_erased")

    def __init__(self, parent: Parent | None) -> None:
        super().__init__(parent)
        self._by_key: dict[object, N] | None = None
        # A new node gets none of these keys, as references may be left.
        self._erased: set[object] | None = None

    def _key_of(self, item: N) -> object:
        raise NotImplementedError

    def get(self, key: object) -> N | None:
        if self._by_key is None:
            self._by_key = {self._key_of(item): item for item in self._items}
        return self._by_key.get(key)

    @property
    def _shares_keys(self) -> bool:
        """Whether two nodes may have one key, as they do halfway through a swap."""
        return self._by_key is None or len(self._by_key) < len(self._items)

    @contextmanager
    def _rekeying(self, items: Iterable[N]) -> Iterator[None]:
        """For changing the keys of these nodes."""
        items = list(items)
        self._drop_keys(items)
        yield
        for item in items:
            self._attach(item)

    def _attach(self, item: N) -> None:
        if self._by_key is not None:
            self._by_key[self._key_of(item)] = item

    def _unused_number(self, number: int) -> int:
        while self.get(number) is not None or number in (self._erased or ()):
            number += 1
        return number

    def _detach(self, item: N) -> None:
        self._erased = self._erased or set()
        self._erased.add(self._key_of(item))
        self._drop_keys([item])

    def _drop_keys(self, items: list[N]) -> None:
        if self._by_key is None or self._shares_keys:
            self._by_key = None
        else:
            for item in items:
                del self._by_key[self._key_of(item)]
