"""Cuts a file between its functions, into files that can be read apart."""

import re
from bisect import bisect_left
from itertools import pairwise
from typing import NamedTuple

_OPENING = re.compile(r"---(?<![^\n]---)(?:\nname: +'?([\w.$-]+)'?\n)?")
_END = "\n...\n"
_COMMENTS = re.compile(r"(?>(?:(?:#.*)?\n)*)")


class Share(NamedTuple):
    """All that stands above a file's functions, and then some of them, each on the line that it had."""

    text: str
    start: int = 0  # of what no earlier share has
    other_functions: int = 0

    def own(self, edited: str) -> str:
        """Its part of the edited file. ValueError if the edit was not of its functions alone."""
        if not edited.startswith(self.text[: self.start]):
            raise ValueError("the edit concerns the whole file")
        return edited[self.start :]


class Cut:
    """In one piece unless the file is laid out as llc writes it, so that no function hangs on another."""

    def __init__(self, text: str, most: int) -> None:
        self._text, self._starts = text, _function_starts(text) if most > 1 else []
        cuts = [n for n, start in enumerate(self._starts) if n and text.startswith(_END, start - len(_END))]
        chosen = {0, len(self._starts)}
        for number in range(1, most) if cuts else ():
            even = self._starts[0] + (len(text) - self._starts[0]) * number // most
            chosen.add(cuts[min(bisect_left(cuts, even, key=self._starts.__getitem__), len(cuts) - 1)])
        self.runs = [range(*pair) for pair in pairwise(sorted(chosen))]  # of the functions' numbers

    def share(self, run: range) -> Share:
        text, starts, others = self._text, [*self._starts, len(self._text)], len(self._starts) - len(run)
        if not run.start:
            return Share(text[: starts[run.stop]], 0, others)
        above = text[: starts[0]] + "\n" * text.count("\n", starts[0], starts[run.start])
        return Share(above + text[starts[run.start] : starts[run.stop]], len(above), others)


def _function_starts(text: str) -> list[int]:
    comments = _COMMENTS.match(text)
    assert comments
    first = comments.end()
    if text.startswith("--- |\n", first):
        first = text.find("\n---", first) + 1
        if not text.startswith(_END, first - len(_END)):
            return []
    concerns_others = any(text.find(word, first) >= 0 for word in ("RUN:", "blockaddress("))
    if concerns_others or not text.endswith(_END) or "split-file" in comments[0]:
        return []
    openings = list(_OPENING.finditer(text, first))
    starts, names = [each.start() for each in openings], {each[1] for each in openings}
    return starts if starts[:1] == [first] and None not in names and len(names) == len(starts) else []
