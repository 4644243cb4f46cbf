"""Lines up two sequences, in about linear time even when they are long and repetitive."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterator, Sequence
from itertools import chain, compress, count

from mirparse.diagnostics import LINE, LineEdit

# Cells in the table of an exact alignment: where Python is quick enough, and where memory is.
_SMALL, _EXACT_UP_TO = 40_000, 1 << 26

Pair = tuple[int, int]


def matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Pairs of indices of equal items, rising on both sides."""
    found: list[Pair] = []
    work = [(0, len(old), 0, len(new))]
    while work:
        a, a_end, b, b_end = work.pop()
        while a < a_end and b < b_end and old[a] == new[b]:
            found.append((a, b))
            a, b = a + 1, b + 1
        while a < a_end and b < b_end and old[a_end - 1] == new[b_end - 1]:
            a_end, b_end = a_end - 1, b_end - 1
            found.append((a_end, b_end))
        if a == a_end or b == b_end:
            continue
        exact = (a_end - a) * (b_end - b) <= _EXACT_UP_TO
        anchors = (_longest_common if exact else _anchors)(old[a:a_end], new[b:b_end])
        anchors = [(a + x, b + y) for x, y in anchors] if a or b else anchors
        found += anchors
        if anchors and not exact:
            for x, y in [*anchors, (a_end, b_end)]:
                work.append((a, x, b, y))
                a, b = x + 1, y + 1
    return sorted(found)


def gaps(pairs: list[Pair], old_length: int, new_length: int) -> Iterator[tuple[range, range]]:
    """The stretches before each pair, and after the last, that are not matched."""
    a = b = 0
    for x, y in [*pairs, (old_length, new_length)]:
        yield range(a, x), range(b, y)
        a, b = x + 1, y + 1


def differences(pairs: list[Pair], old_length: int, new_length: int) -> list[tuple[range, range]]:
    """The `gaps` that are not empty on both sides."""
    found = []
    a = b = 0
    for x, y in [*pairs, (old_length, new_length)]:
        if x > a or y > b:
            found.append((range(a, x), range(b, y)))
        a, b = x + 1, y + 1
    return found


def counterparts(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[int | None]:
    """For each new item, the index of the old one that it equals or takes the place of, if any."""
    pairs = matches(old, new)
    found: list[int | None] = [None] * len(new)
    for removed, added in gaps(pairs, len(old), len(new)):
        for x, y in zip(removed, added, strict=False):
            found[y] = x
    for x, y in pairs:
        found[y] = x
    return found


def _longest_common(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    if len(old) * len(new) <= _SMALL:
        places = _places(new, set(old))
        return _longest_rising([(x, y) for x, item in enumerate(old) for y in reversed(places.get(item, ()))])
    from rapidfuzz.distance import LCSseq  # slow to load, and most runs need only the small case

    numbers = {item: number for number, item in enumerate(old)}
    edits = LCSseq.editops([*map(numbers.__getitem__, old)], [numbers.get(item, len(old)) for item in new])
    pairs: list[Pair] = []
    for x, y, size in edits.as_matching_blocks():
        pairs += zip(range(x, x + size), range(y, y + size), strict=True)
    return pairs


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Pair]:
    """Match the rarest items, the nth occurrence on one side with the nth on the other."""
    in_old, in_new = Counter(old), Counter(new)
    rarity = {item: (times != in_new[item], times) for item, times in in_old.items() if item in in_new}
    rarest = min(rarity.values(), default=None)
    chosen = {item for item, its in rarity.items() if its == rarest}
    old_places, new_places = _places(old, chosen), _places(new, chosen)
    pairs = (zip(xs, new_places[item], strict=False) for item, xs in old_places.items())
    return _longest_rising(sorted(chain.from_iterable(pairs)))


def _places(items: Sequence[Hashable], wanted: Container[Hashable]) -> dict[Hashable, list[int]]:
    places = defaultdict(list)
    for position in compress(count(), map(wanted.__contains__, items)):
        places[items[position]].append(position)
    return places


def _longest_rising(pairs: list[Pair]) -> list[Pair]:
    """The longest run of these pairs whose second members rise (patience sorting)."""
    tops: list[int] = []
    top_indices: list[int] = []
    previous: list[int] = []
    for index, (_, y) in enumerate(pairs):
        pile = bisect_left(tops, y)
        previous.append(top_indices[pile - 1] if pile else -1)
        if pile == len(tops):
            tops.append(y)
            top_indices.append(index)
        else:
            tops[pile], top_indices[pile] = y, index
    run, index = [], top_indices[-1] if pairs else -1
    while index >= 0:
        run.append(pairs[index])
        index = previous[index]
    return run[::-1]


def line_edits(before: str, after: str) -> list[LineEdit]:
    """Edits that turn one text into the other. Lines that are replaced one for one get an edit each."""
    old, new = LINE.findall(before), LINE.findall(after)
    edits = []
    for removed, added in gaps(matches(old, new), len(old), len(new)):
        if len(removed) == len(added):
            edits += [LineEdit(x + 1, x + 2, new[y]) for x, y in zip(removed, added, strict=True)]
        else:
            edits.append(
                LineEdit(removed.start + 1, removed.stop + 1, "".join(new[added.start : added.stop]))
            )
    return edits
