"""Waits for another thread without missing Ctrl-C."""

from concurrent.futures import Future, wait
from typing import TypeVar

T = TypeVar("T")

_NAP = 0.1  # seconds


def result_of(future: Future[T]) -> T:
    """A signal that reaches another thread is handled only once the main one wakes, so it wakes often."""
    while not future.done():
        wait([future], _NAP)
    return future.result()
