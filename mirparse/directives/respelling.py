"""Makes a tied directive say of its line after an edit what it said before, with the smallest change."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from mirparse import alignment
from mirparse.directives.pieces import Number, Piece, Variables, escaped, fit, pieces_of
from mirparse.directives.printed import PrintedLine, Sections, tokens_of
from mirparse.memo import Memo

GONE = " (gone)"  # after the number of a register or a block that is no more
_SEPARATORS = (" ", ",", "::")
_ANYTHING = "{{.*}}"
_EXPLICIT = Sections._fields.index("explicit")


class _Tokens:
    """A line's tokens, and which of them make up each item of each section."""

    def __init__(self, line: PrintedLine) -> None:
        self.all: list[str] = []
        self.sections: list[list[range]] = []
        section_ends, done = [], 0
        for items in line.sections or [[line.text]]:
            self.sections.append([])
            for item in items:
                start = line.text.index(item, done)
                self.all += tokens_of(line.text[done:start])
                first, done = len(self.all), start + len(item)
                self.all += tokens_of(item)
                self.sections[-1].append(range(first, len(self.all)))
            section_ends.append(len(self.all))
        self.all += tokens_of(line.text[done:])
        self.margin = int(self.all[:1] == [" "] and len(self.all) > 1)  # tokens of indentation
        self.operands_end = section_ends[_EXPLICIT] if line.sections else None

    def at(self, span: range) -> tuple[str, ...]:
        return tuple(self.all[span.start : span.stop])


class _LineChange:
    """Where the tokens of a line went. `numbers` says what llc calls each register and block now."""

    def __init__(self, old: PrintedLine, new: PrintedLine, numbers: Mapping[str, str]) -> None:
        self.old, self.new = _Tokens(old), _Tokens(new)
        self.offsets = [0, *accumulate(map(len, self.old.all))]
        self.old.all = [numbers.get(token, token) for token in self.old.all]
        self._starts, self._stops = [0] * len(self.offsets), [0] * len(self.offsets)
        pairs = self._with_separators(list(self._paired_tokens()))
        for removed, added in alignment.gaps(pairs, len(self.old.all), len(self.new.all)):
            for x in removed:
                self._starts[x], self._stops[x + 1] = added.start, added.stop
        for x, y in pairs:
            self._starts[x], self._stops[x + 1] = y, y + 1
        self._starts[-1] = len(self.new.all)

    def _paired_tokens(self) -> Iterator[alignment.Pair]:
        for olds, news in zip(self.old.sections, self.new.sections, strict=False):
            for a, b in _paired(list(map(self.old.at, olds)), list(map(self.new.at, news))):
                for x, y in _paired(self.old.at(olds[a]), self.new.at(news[b]), by_place=False):
                    yield olds[a][x], news[b][y]

    def _with_separators(self, pairs: list[alignment.Pair]) -> list[alignment.Pair]:
        """A separator goes with the item after it, so that what is added stands next to the one before."""
        old, new, found = self.old.all, self.new.all, list(pairs)
        for removed, added in alignment.gaps(pairs, len(old), len(new)):
            for end, rest in ((-1, slice(-1)), (0, slice(1, None))):
                while removed and added and old[removed[end]] == new[added[end]]:
                    found.append((removed[end], added[end]))
                    removed, added = removed[rest], added[rest]
        return sorted(found)

    def moved(self, span: range) -> range:
        """The new tokens that stand for these old ones."""
        stop = self._stops[span.stop]
        return range(min(self._starts[span.start], stop), stop)

    def shown(self, span: range, shows_line_end: bool) -> range:
        """Like `moved`, but one that showed all the explicit operands, or a line's edge, still does."""
        old, new, moved = self.old, self.new, self.moved(span)
        start, stop = moved.start, moved.stop
        if span.start <= old.margin:
            start = min(span.start, new.margin)
        if span.stop == len(old.all) and (shows_line_end or new.operands_end is None):
            stop = len(new.all)
        elif span.stop == old.operands_end and new.operands_end and moved:
            stop = new.operands_end
        while start < stop and new.all[start] in _SEPARATORS and old.all[span.start] not in _SEPARATORS:
            start += 1
        while start < stop and new.all[stop - 1] in _SEPARATORS and old.all[span.stop - 1] not in _SEPARATORS:
            stop -= 1
        return range(start, stop)


def _paired(old: Sequence[Hashable], new: Sequence[Hashable], by_place: bool = True) -> list[alignment.Pair]:
    """Lists of one length pair up in order. Otherwise equal items do, and `by_place` those left between."""
    if len(old) == len(new):
        return [(index, index) for index in range(len(old))]
    if not by_place:
        return alignment.matches(old, new)
    return [(x, y) for y, x in enumerate(alignment.counterparts(old, new)) if x is not None]


class _Unit(NamedTuple):
    """The least part of a pattern that stands for whole tokens, such as `ADD`, `[[X]]` or `s{{[0-9]+}}`."""

    pattern: str
    span: range
    loose: str  # with a wildcard where it shows only a part of its first or last token


class _Atom(NamedTuple):
    """A character or a piece of a pattern, and where its match starts and ends in the line."""

    pattern: str
    start: int
    end: int


def _atoms(pieces: Sequence[Piece], text: str, offset: int, variables: Variables) -> Iterator[_Atom]:
    """`text` is what the pieces match, at `offset` in its line."""
    if not (found := fit(pieces, text, variables)):  # --match-full-lines takes the margin too
        offset += len(text) - len(text.lstrip())
        if not (found := fit(pieces, text.strip(), variables)):
            return
    for piece, (start, end) in zip(pieces, pairwise((0, *found.ends)), strict=True):
        if piece.is_literal:
            for at, character in enumerate(re.findall(r"[ \t]+|.", piece.text), offset + start):
                yield _Atom(character, at, at + 1)
        else:
            yield _Atom(piece.text, offset + start, offset + end)


def _units(atoms: Iterable[_Atom], offsets: list[int]) -> Iterator[_Unit]:
    """`offsets` are those of the line's tokens."""
    boundaries, pending = set(offsets), list[_Atom]()

    def flushed() -> Iterator[_Unit]:
        if pending:
            pattern, start, end = "".join(each.pattern for each in pending), pending[0].start, pending[-1].end
            loose = _ANYTHING * (start not in boundaries) + pattern + _ANYTHING * (end not in boundaries)
            yield _Unit(pattern, range(bisect_right(offsets, start) - 1, bisect_left(offsets, end)), loose)
            pending.clear()

    for atom in atoms:
        if atom.pattern == _ANYTHING:
            first, last = bisect_left(offsets, atom.start), bisect_right(offsets, atom.end) - 1
            if first <= last:  # it does not lie within one token
                yield from flushed()
                yield _Unit(_ANYTHING, range(first, last), _ANYTHING)
                continue
        pending.append(atom)
        if atom.end in boundaries:
            yield from flushed()
    yield from flushed()


class Respelled(NamedTuple):
    pattern: str  # '' if all that it showed is gone
    text: str  # what it matches now


class Respelling(NamedTuple):
    """All that a directive's new pattern depends on. Many directives of a test are alike in this."""

    pattern: str
    is_literal: bool
    shows_line_end: bool
    old: PrintedLine  # with no node, as is `new`
    new: PrintedLine
    shown: range  # the characters of the old line that it matches
    old_variables: tuple[tuple[str, str | Number], ...]
    new_variables: tuple[tuple[str, str | Number], ...]
    numbers: tuple[tuple[str, str], ...]  # what llc now calls the old line's registers and blocks
    registers: tuple[tuple[str, str], ...]  # a pattern for each virtual register of the new line

    def spell(self, token: str) -> str:
        """A pattern for a token that it did not show."""
        return token if self.is_literal else dict(self.registers).get(token) or escaped(token)


def _respell(task: Respelling) -> Respelled | None:
    change = _LineChange(task.old, task.new, dict(task.numbers))
    pieces, matched = (
        pieces_of(task.pattern, task.is_literal),
        task.old.text[task.shown.start : task.shown.stop],
    )
    atoms = _atoms(pieces, matched, task.shown.start, dict(task.old_variables))
    if not (units := list(_units(atoms, change.offsets))):
        return None
    old, new, known = change.old, change.new, dict(task.new_variables)
    window = change.shown(range(units[0].span.start, units[-1].span.stop), task.shows_line_end)
    places = _places(units, change, window)
    displaced = {old.at(unit.span) for unit, place in places if old.at(unit.span) != new.at(place)}
    spellings = _spellings(units, old, displaced, known)

    def spelled(span: range) -> str:
        return "".join(spellings.get((token,)) or task.spell(token) for token in new.at(span))

    pattern, done = "", window.start
    for unit, place in places:
        was, now = old.at(unit.span), new.at(place)
        is_in_reach = done <= place.start and place.stop <= window.stop
        has_own_spelling = now != was and now in displaced and now in spellings
        if not is_in_reach or has_own_spelling:
            continue
        unit_pieces = pieces_of(unit.loose)
        # A variable stays with its register, as directives that are tied to nothing may use it.
        names_old = _is_register(was) and any(each.defines for each in unit_pieces)
        is_new_named = _is_register(now) and task.spell(now[0]).startswith("[[")
        if now != was and (names_old or is_new_named):
            continue
        if found := fit(unit_pieces, "".join(now), known):
            known.update(found.variables)
            pattern += spelled(range(done, place.start)) + unit.pattern
            done = place.stop
    return Respelled(pattern + spelled(range(done, window.stop)) if window else "", "".join(new.at(window)))


respelled = Memo(_respell, capacity=1 << 12)


def _is_register(tokens: tuple[str, ...]) -> bool:
    return len(tokens) == 1 and is_virtual(tokens[0])


def is_virtual(token: str) -> bool:
    return token[:1] == "%" and token[1:].isdigit()


def _places(units: list[_Unit], change: _LineChange, window: range) -> list[tuple[_Unit, range]]:
    """The new tokens that each unit is to match."""
    places = [change.moved(unit.span) for unit in units]
    for index, edge in ((0, window.start), (-1, window.stop)):
        if not units[index].span:  # an anchor stays at its edge
            places[index] = range(edge, edge)
    for index, unit in enumerate(units):
        if unit.pattern == _ANYTHING:  # it takes in what is added beside it
            start = places[index - 1].stop if index else window.start
            stop = places[index + 1].start if index + 1 < len(units) else window.stop
            places[index] = range(start, max(start, stop))
    return list(zip(units, places, strict=True))


def _spellings(
    units: list[_Unit], old: _Tokens, displaced: set[tuple[str, ...]], variables: Variables
) -> dict[tuple[str, ...], str]:
    """How the directive spells each token that has moved, and each register."""
    found: dict[tuple[str, ...], str] = {}
    for unit in units:
        was = old.at(unit.span)
        if len(was) == 1 and unit.loose == unit.pattern and (was in displaced or is_virtual(was[0])):
            pieces = pieces_of(unit.pattern)
            if len(pieces) == 1:
                found.setdefault(was, escaped(was[0]))  # with its new number
            elif fit(pieces, was[0], variables):
                found.setdefault(was, unit.pattern)
    return found
