"""Bounded caches, and a pause for the garbage collector while large models are built."""

import gc
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

K = TypeVar("K", bound=Sized)
V = TypeVar("V")


class Memo(dict[K, V], Generic[K, V]):
    """`memo[key]` is `compute(key)`, remembered. A hit costs one dictionary lookup.

    A full memo starts again from empty, and a long key is never kept, so memory is bounded.
    Values must be immutable: all files and threads share them.
    """

    def __init__(self, compute: Callable[[K], V], capacity: int, longest_key: int = 2000) -> None:
        self.compute = compute
        self.capacity = capacity
        self.longest_key = longest_key
        ALL_MEMOS[id(self)] = self

    def __missing__(self, key: K) -> V:
        value = self.compute(key)
        if len(key) <= self.longest_key:
            if len(self) >= self.capacity:
                self.clear()
            self[key] = value
        return value


# So that a test can turn them all off, and show that they change nothing.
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
