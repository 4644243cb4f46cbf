"""Bounded caches, and a pause for the garbage collector while large models are built."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import update_wrapper
from operator import length_hint
from typing import Any, Generic, TypeVar, cast
from weakref import WeakValueDictionary

K = TypeVar("K")
V = TypeVar("V")
F = TypeVar("F", bound=Callable[..., Any])


class Memo(dict[K, V], Generic[K, V]):
    """`memo[key]` is `compute(key)`, remembered. A hit costs one dictionary lookup.

    A full memo starts again from empty, and a long key is never kept, so memory is bounded.
    Values must be immutable: all files and threads share them.
    """

    def __init__(self, compute: Callable[[K], V], capacity: int = 1 << 14, longest_key: int = 2000) -> None:
        self.compute, self.capacity, self.longest_key = compute, capacity, longest_key
        ALL_MEMOS[id(self)] = self

    def __missing__(self, key: K) -> V:
        return self.keep(key, self.compute(key))

    def keep(self, key: K, value: V) -> V:
        if Memo.is_enabled and length_hint(key) <= self.longest_key:
            if len(self) >= self.capacity:
                self.clear()
            self[key] = value
        return value

    is_enabled = True  # a test turns them all off, to show that they change nothing


class IdentityMemo(Generic[K, V]):
    """A `Memo` by identity. Values read from equal text are one object, and an id is quicker to hash."""

    def __init__(self, compute: Callable[..., V], capacity: int = 1 << 16) -> None:
        self._compute = compute
        self._memo: Memo[int, tuple[V, K]] = Memo(cast(Any, None), capacity)

    def of(self, key: K, *hints: object) -> V:
        """`compute(key, *hints)`. The hints may help to work it out, but must not change it."""
        # The entry holds the key, so that no other object can come to have its id.
        return (self._memo.get(id(key)) or self._memo.keep(id(key), (self._compute(key, *hints), key)))[0]


def memoized(capacity: int = 1 << 12) -> Callable[[F], F]:
    """Keeps a function's results in a `Memo`, by its positional arguments."""

    def decorate(function: F) -> F:
        memo = Memo[tuple[Any, ...], Any](lambda arguments: function(*arguments), capacity)
        return cast(F, update_wrapper(lambda *arguments: memo[arguments], function))

    return decorate


ALL_MEMOS: WeakValueDictionary[int, Memo[Any, Any]] = WeakValueDictionary()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes many objects and no garbage, so a collection would only walk them in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
