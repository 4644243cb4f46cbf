"""Lays two listings side by side, by the changes that `diff` found between them."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from mirparse import alignment
from mirparse.comparing import Change
from mirparse.comparing.marking import differing_words
from mirparse.comparing.meaning import ONLY_FOR_DEBUGGERS
from mirparse.memo import memoized
from mirparse.views.page.listing import Listing
from mirparse.views.page.tables import BUNDLE_END, LIVEINS, SUCCESSORS


class Run(NamedTuple):
    """Rows of one kind. `old` and `new` are the index of the first line on each side that has any."""

    kind: Literal["plain", "same", "ignored", "changed", "moved"]
    old: int | None
    new: int | None
    length: int = 1
    marks: dict[str, list[int]] | None = None  # for each side, the positions of the words that changed
    partner: int | None = None  # of a moved line: its index on the other side
    remark: str = ""


class _Side:
    """A listing, with the change that each of its lines has."""

    def __init__(self, listing: Listing, changes: list[Change]) -> None:
        self.listing = listing
        self.changes: dict[int, Change] = {}
        self.unplaced: list[Change] = []  # of keys, and of successors that are only inferred
        numbers = listing.numbers if changes else []
        self._last_at = dict(zip(numbers, range(len(numbers)), strict=True))  # by the line of the input
        for change in changes:
            if (found := self._index_of(change)) is None:
                self.unplaced.append(change)
            else:
                self.changes[found] = change

    def _index_of(self, change: Change) -> int | None:
        heads, numbers, words = self.listing.heads, self.listing.numbers, change.text.split()
        if change.line is None and change.block and heads and not numbers[0]:
            first = last = 0  # loose instructions are given a label, which is on no line
        elif change.line and change.line in self._last_at:
            first = last = self._last_at[change.line]
        else:
            return None
        while first and numbers[first - 1] == change.line:  # a line may hold a whole bundle
            first -= 1
        if words[0] in (SUCCESSORS, LIVEINS):
            return self.listing.header_line(first, words[0])
        if first == last:
            return None if first in self.changes else first
        free = [index for index in range(first, last + 1) if index not in self.changes]
        return next((index for index in free if heads[index] in words), free[0] if free else None)

    def unchanged(self, without: Collection[str]) -> list[int]:
        changes = self.changes
        return [n for n, head in enumerate(self.listing.heads) if n not in changes and head not in without]

    def moved(self, index: int) -> bool:
        return index in self.changes and self.changes[index].sign in "<>"

    def likeness(self, index: int) -> object:
        """Lines are put beside each other only if this is equal. A moved line stands alone."""
        return (id(self), index) if self.moved(index) else (self.listing.heads[index], index in self.changes)

    def marks(self, index: int, differing: list[int]) -> list[int]:
        """The diff spells a line with the new side's names, and the listing with its own."""
        compared, own = self.changes[index].text, self.listing.text(index)
        if self.listing.heads[index] == LIVEINS:  # which the diff sorts
            names = {compared.split(" ")[position].rstrip(",") for position in differing}
            return [position for position, word in enumerate(own.split(" ")) if word.rstrip(",") in names]
        if not differing or own.count(" ") == compared.count(" "):
            return differing
        places = alignment.counterparts(*(list(map(_stem, each.split(" "))) for each in (compared, own)))
        return [position for position, place in enumerate(places) if place in differing]


@memoized()
def _stem(word: str) -> str:
    """What both spellings of a word share: `%7,` and `%3:gr32(tied-def` are both `%`."""
    stem = word.partition(":")[0].partition("(")[0].rstrip(",'")
    return stem.rstrip("0123456789") if stem.startswith("%") else stem


class SideBySide:
    def __init__(self, old: Listing, new: Listing, changes: list[Change], ignore: Collection[str]) -> None:
        self._old = _Side(old, [change for change in changes if change.sign in "-<"])
        self._new = _Side(new, [change for change in changes if change.sign in "+>"])
        self._uncompared = {BUNDLE_END, *(ONLY_FOR_DEBUGGERS if "debug" in ignore else ())}
        self._partners = self._pair_moves()
        unplaced = {*map(id, self._old.unplaced), *map(id, self._new.unplaced)}
        self.elsewhere = [change for change in changes if id(change) in unplaced]  # than on a line

    def _pair_moves(self) -> tuple[dict[int, int], dict[int, int]]:
        arrivals = defaultdict[str, deque[int]](deque)
        for index, change in self._new.changes.items():
            if change.sign == ">":
                arrivals[change.text].append(index)
        went = {
            index: arrivals[change.text].popleft()
            for index, change in self._old.changes.items()
            if change.sign == "<" and arrivals[change.text]
        }
        return went, {y: x for x, y in went.items()}

    def runs(self) -> Iterator[Run]:
        ends = len(self._old.listing.lines), len(self._new.listing.lines)
        first_x = first_y = next_x = next_y = 0  # of the run of equal lines so far
        for x, y in [*self._equal_lines(), ends]:
            if x != next_x or y != next_y or (x, y) == ends:
                if next_x > first_x:
                    yield Run("same", first_x, first_y, next_x - first_x)
                yield from self._gap(range(next_x, x), range(next_y, y))
                first_x, first_y = x, y
            next_x, next_y = x + 1, y + 1

    def _equal_lines(self) -> Iterator[alignment.Pair]:
        """What has no change pairs up in order, once the lines are left out that one side may lack."""
        sides = self._old, self._new
        old, new = (side.unchanged(self._uncompared) for side in sides)
        if [self._old.listing.heads[x] for x in old] != [self._new.listing.heads[y] for y in new]:
            old, new = (side.unchanged({*self._uncompared, SUCCESSORS, LIVEINS}) for side in sides)
        return zip(old, new, strict=False)

    def _gap(self, xs: range, ys: range) -> Iterator[Run]:
        """Lines with one opcode face each other, and so do those that are left between them."""
        next_x, next_y = xs.start, ys.start
        if xs and ys:
            olds, news = list(map(self._old.likeness, xs)), list(map(self._new.likeness, ys))
            for x, y in ((xs[a], ys[b]) for a, b in alignment.matches(olds, news)):
                if x > next_x or y > next_y:
                    yield from self._unlike(range(next_x, x), range(next_y, y))
                yield self._facing(x, y)
                next_x, next_y = x + 1, y + 1
        if next_x < xs.stop or next_y < ys.stop:
            yield from self._unlike(range(next_x, xs.stop), range(next_y, ys.stop))

    def _unlike(self, xs: range, ys: range) -> Iterator[Run]:
        olds, news = deque(xs), deque(ys)
        while olds or news:
            if olds and (not news or self._stands_alone(self._old, olds[0])):
                x = olds.popleft()
                yield Run(self._kind(self._old, x), x, None, partner=self._partners[0].get(x))
            elif not olds or self._stands_alone(self._new, news[0]):
                y = news.popleft()
                yield Run(self._kind(self._new, y), None, y, partner=self._partners[1].get(y))
            elif len(xs) == len(ys):
                yield self._facing(olds.popleft(), news.popleft())
            else:
                yield Run("changed", olds.popleft(), news.popleft())

    def _stands_alone(self, side: _Side, index: int) -> bool:
        return self._kind(side, index) != "changed"

    def _kind(self, side: _Side, index: int) -> Literal["ignored", "changed", "moved"]:
        if index not in side.changes:
            return "ignored"
        return "moved" if index in self._partners[side is self._new] else "changed"

    def _facing(self, x: int, y: int) -> Run:
        if x not in self._old.changes:
            return Run("same", x, y)
        old, new = self._old.changes[x], self._new.changes[y]
        removed, added = differing_words(old.text, new.text)
        marks = {"old": self._old.marks(x, removed), "new": self._new.marks(y, added)}
        # The diff also sees what the line does not show, such as a call's record among the keys.
        remark = "" if any(marks.values()) else f"{old.text.strip()}\n{new.text.strip()}"
        return Run("changed", x, y, marks=marks, remark=remark)
