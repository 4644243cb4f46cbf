"""Works out which registers, blocks and stack objects of two functions are the same ones.

Any one-to-one pairing is safe: rows count as equal only if they are equal under it, so a poor
pairing can show too much but never hide a change. A good one comes from lining the rows up.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from mirparse import alignment
from mirparse.comparing.rows import Row

RowPair = tuple[Row, Row]


class Pairing:
    """From old names to new ones."""

    def __init__(self) -> None:
        self.new_name: dict[str, str] = {}
        self.taken: set[str] = set()

    def add(self, old: Iterable[str], new: Iterable[str]) -> None:
        for first, second in zip(old, new, strict=False):
            if first not in self.new_name and second not in self.taken and _kind(first) == _kind(second):
                self.new_name[first] = second
                self.taken.add(second)


def _kind(name: str) -> str:
    return name.rpartition(".")[0]


def pair_names(
    old_body: list[Row], new_body: list[Row], old_keys: list[Row], new_keys: list[Row], fixed: set[str]
) -> Pairing:
    """A name that is `fixed` is paired with itself."""
    pairing = Pairing()
    pairing.add(fixed, fixed)
    pairs = list(_similar_rows(old_body, new_body))
    for old, new in pairs:  # a definition tells more than a use
        pairing.add(old.names[: old.defined], new.names[: new.defined])
    for old, new in pairs:
        pairing.add(old.names, new.names)

    # What the body does not mention is paired by its keys: equal rows first, then changed ones.
    for exact in (True, False):
        waiting: defaultdict[Hashable, list[Row]] = defaultdict(list)
        for new in reversed(new_keys):
            if not pairing.taken.issuperset(new.names):
                known = tuple(name if name in pairing.taken else None for name in new.names)
                waiting[(new.template, known) if exact else new.head].append(new)
        for old in old_keys:
            known = tuple(map(pairing.new_name.get, old.names))
            if None in known and (candidates := waiting[(old.template, known) if exact else old.head]):
                pairing.add(old.names, candidates.pop().names)
    return pairing


def _similar_rows(old: list[Row], new: list[Row]) -> Iterator[RowPair]:
    """Rows that take each other's place, the surest first."""
    if [row.template for row in old] == [row.template for row in new]:
        yield from zip(old, new, strict=True)
        return
    stretches = [(range(len(old)), range(len(new)))]
    for old_keys, new_keys in zip(_likenesses(old), _likenesses(new), strict=True):
        unmatched = []
        for xs, ys in stretches:
            pairs = alignment.matches(old_keys[xs.start : xs.stop], new_keys[ys.start : ys.stop])
            yield from ((old[xs[x]], new[ys[y]]) for x, y in pairs)
            gaps = alignment.gaps(pairs, len(xs), len(ys))
            unmatched += [(xs[a.start : a.stop], ys[b.start : b.stop]) for a, b in gaps if a and b]
        stretches = unmatched
        if not stretches:
            return
    for xs, ys in stretches:
        if len(xs) == len(ys):
            yield from ((old[x], new[y]) for x, y in zip(xs, ys, strict=True))


def _likenesses(rows: list[Row]) -> Iterator[list[Hashable]]:
    """Ever looser ways to say what each row is like, none of which depends on numbering."""
    definition: dict[str, str] = {}
    mentions: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)
    for row in rows:
        for position, name in enumerate(row.names):
            mentions[name].append((row.template, position))
            if position < row.defined:
                definition.setdefault(name, row.template)
    surroundings = {name: hash(tuple(places)) for name, places in mentions.items()}
    yield [(row.template, *map(surroundings.get, row.names)) for row in rows]
    yield [(row.template, *map(surroundings.get, row.names[: row.defined])) for row in rows]
    yield [(row.template, *map(definition.get, row.names)) for row in rows]
    yield [row.template for row in rows]
    yield [row.head for row in rows]
