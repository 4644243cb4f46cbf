"""Lists that behave like Python's but see every edit, so that the rest of the model can follow."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from copy import deepcopy
from operator import attrgetter
from typing import Any, Generic, Self, TypeVar, overload

T = TypeVar("T")

_RANK_GAP = 1 << 32


class ObservedList(MutableSequence[T]):
    """Every edit comes down to one call of `splice`. Iteration is over a snapshot, so a loop may edit."""

    __slots__ = ()

    def contents(self) -> Sequence[T]:
        raise NotImplementedError

    def coerce(self, item: object) -> T:
        raise NotImplementedError

    def splice(self, start: int, stop: int, items: list[T]) -> None:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.contents())

    def __iter__(self) -> Iterator[T]:
        return iter(tuple(self.contents()))

    def __reversed__(self) -> Iterator[T]:
        return reversed(tuple(self.contents()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ObservedList | list | tuple) and list(self.contents()) == list(other)

    def __add__(self, other: Iterable[Any]) -> list[Any]:
        return [*self, *other]

    def __radd__(self, other: Iterable[Any]) -> list[Any]:
        return [*other, *self]

    def __repr__(self) -> str:
        return repr(list(self))

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        return list(self.contents()[index]) if isinstance(index, slice) else self.contents()[index]

    @overload
    def __setitem__(self, index: int, item: T | str) -> None: ...
    @overload
    def __setitem__(self, index: slice, item: Iterable[T | str]) -> None: ...
    def __setitem__(self, index: int | slice, item: Any) -> None:
        if not isinstance(index, slice):
            position = range(len(self))[index]
            self.splice(position, position + 1, [self.coerce(item)])
            return
        if isinstance(item, str):
            raise TypeError("expected a list of items, not one string")
        items = [self.coerce(each) for each in item]
        start, stop, step = index.indices(len(self))
        if step != 1:
            whole = list(self)
            whole[index] = items
            start, stop, items = 0, len(whole), whole
        self.splice(start, max(start, stop), items)

    def __delitem__(self, index: int | slice) -> None:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            self.splice(chosen, chosen + 1, [])
        elif chosen.step == 1:
            self.splice(chosen.start, max(chosen.start, chosen.stop), [])
        else:
            self[:] = [item for position, item in enumerate(self) if position not in chosen]

    def insert(self, index: int, item: T | str) -> None:
        self[index:index] = [item]

    def append(self, item: T | str) -> None:
        self.insert(len(self), item)

    def extend(self, items: Iterable[T | str]) -> None:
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
        start, stop = min(source, destination), max(source, destination) + 1
        items = self[start:stop]
        items.insert(destination - start, items.pop(source - start))
        self.splice(start, stop, items)


class Node:
    """Something mutable that stands in at most one `NodeList`."""

    __slots__ = ("owner", "rank")
    owner: "NodeList[Any, Any] | None"
    rank: int  # rises along the list, once the list has been asked for an index

    def erase(self) -> None:
        """Take this out of its list."""
        if self.owner is None:
            raise ValueError(f"this {type(self).__name__} is in no list")
        self.owner.remove(self)

    def copy(self) -> Self:
        """An independent copy that is in no list."""
        return deepcopy(self)

    def __copy__(self) -> Self:
        return self.copy()

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        # A list takes its nodes back when it is restored, so copying a part leaves out the whole.
        state: Any = super().__getstate__()
        return None, {**state[1], "owner": None}


N = TypeVar("N", bound=Node)
P = TypeVar("P")


class NodeList(ObservedList[N], Generic[N, P]):
    """Nodes that know their place: `index` and `remove` do not search.

    Placing a node that already stands elsewhere leaves a copy there. So the text comes out as it
    would with plain lists, swaps included, and every node still has one parent.
    """

    __slots__ = ("_copies_left", "_ranked", "items", "parent")

    def __init__(self, parent: P) -> None:
        self.parent = parent
        self.items: list[N] = []
        self._ranked = False
        self._copies_left: list[tuple[N, N]] | None = None

    def __getstate__(self) -> tuple[P, list[N]]:
        return self.parent, self.items

    def __setstate__(self, state: tuple[P, list[N]]) -> None:
        type(self).__init__(self, state[0])
        self.load(state[1])

    def load(self, items: list[N]) -> Self:
        """Take over freshly read nodes. This is no edit, so nothing is told."""
        self.items = items
        for item in items:
            item.owner = self
        return self

    def contents(self) -> list[N]:
        return self.items

    def __contains__(self, item: object) -> bool:
        return isinstance(item, Node) and item.owner is self

    def index(self, item: N, start: int = 0, stop: int | None = None) -> int:
        if item not in self:
            raise ValueError(f"this {type(item).__name__} is not in the list")
        if not self._ranked:
            self._spread_ranks(0, len(self.items))
            self._ranked = True
        position = bisect_left(self.items, item.rank, key=attrgetter("rank"))
        if position not in range(len(self.items))[start:stop]:
            raise ValueError(f"this {type(item).__name__} is not in that part of the list")
        return position

    def remove(self, item: N) -> None:
        if item not in self:
            left = reversed(self._copies_left or ())
            item = next((copy for original, copy in left if original is item and copy in self), item)
        del self[self.index(item)]

    def splice(self, start: int, stop: int, items: list[N]) -> None:
        leaving = {id(item): item for item in self.items[start:stop]}
        arriving, placed = [], set()
        for position, item in enumerate(items):
            if id(item) in placed:
                item = items[position] = item.copy()
            placed.add(id(item))
            if leaving.pop(id(item), None) is None:
                if item.owner is not None:
                    item.owner._leave_copy(item)
                arriving.append(item)
        self.prepare(start, stop, items)
        for item in leaving.values():
            self.detach(item)
            item.owner = None
        self.items[start:stop] = items
        for item in arriving:
            item.owner = self
            self.attach(item)
        if self._ranked and items:
            self._spread_ranks(start, start + len(items))

    def prepare(self, start: int, stop: int, items: list[N]) -> None:
        """Called before `items` take the place of `self[start:stop]`."""

    def attach(self, item: N) -> None:
        """Called when a node has come in."""

    def detach(self, item: N) -> None:
        """Called when a node is about to leave."""

    def _leave_copy(self, item: N) -> None:
        copy = item.copy()
        self[self.index(item)] = copy
        self._copies_left = self._copies_left or []
        self._copies_left.append((item, copy))

    def _spread_ranks(self, start: int, stop: int) -> None:
        """Rank `self[start:stop]`, taking in more neighbours until there is room between theirs."""
        items = self.items
        while True:
            steps = stop - start + 1
            high = items[stop].rank if stop < len(items) else None
            low = items[start - 1].rank if start else (high or 0) - steps * _RANK_GAP
            gap = _RANK_GAP if high is None else (high - low) // steps
            if gap >= steps:
                break
            start, stop = max(0, start - steps), min(len(items), stop + steps)
        for step, item in enumerate(items[start:stop], 1):
            item.rank = low + step * gap


class KeyedList(NodeList[N, P]):
    """Nodes that references reach by a key, in constant time."""

    __slots__ = ("_by_key",)

    def __init__(self, parent: P) -> None:
        super().__init__(parent)
        self._by_key: dict[object, N] | None = None

    def key_of(self, item: N) -> object:
        raise NotImplementedError

    def get(self, key: object) -> N | None:
        if self._by_key is None:
            self._by_key = {self.key_of(item): item for item in self.items}
        return self._by_key.get(key)

    def keys_changed(self) -> None:
        self._by_key = None

    def attach(self, item: N) -> None:
        if self._by_key is not None:
            self._by_key[self.key_of(item)] = item

    def detach(self, item: N) -> None:
        if self._by_key is not None and len(self._by_key) == len(self.items):
            del self._by_key[self.key_of(item)]
        else:  # some nodes may share a key, as they do halfway through a swap
            self._by_key = None
