"""Tells which parts of a long text may hold some words, so that a search can pass over the rest."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator

_GRAM = 5  # characters
_STRETCH = re.compile(r"(?s).{1,2000}[^\n]*\n?")  # of whole lines


def _grams(text: str) -> set[str]:
    return {text[at : at + _GRAM] for at in range(len(text) - _GRAM + 1)}


class TextIndex:
    """The text is cut into stretches of lines. Each n-gram has a bit for each stretch that holds it."""

    def __init__(self, text: str) -> None:
        self._starts = [*(found.start() for found in _STRETCH.finditer(text)), len(text) + 1]
        self._masks = defaultdict[str, int](int)
        for number, stretch in enumerate(_STRETCH.findall(text)):
            for gram in _grams(stretch):
                self._masks[gram] |= 1 << number

    def stretches_with(self, words: Iterable[str], start: int, end: int) -> Iterator[tuple[int, int]]:
        """The parts of a range in which a line may have all the words, in order."""
        first, stop = bisect_right(self._starts, start) - 1, bisect_right(self._starts, end)
        mask = (1 << stop) - (1 << first)
        for word in words:
            for gram in _grams(word):
                mask &= self._masks[gram]
        for run in re.finditer("1+", f"{mask:b}"[::-1]):  # neighbours are searched as one
            yield max(start, self._starts[run.start()]), min(end, self._starts[run.end()] - 1)
