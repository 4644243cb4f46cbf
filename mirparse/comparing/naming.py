"""Works out which registers, blocks and stack objects of two functions are the same ones.

Any one-to-one pairing is safe: rows count as equal only if they are equal under it, so a poor
pairing can show too much but never hide a change. A good one comes from lining the rows up.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from mirparse import alignment
from mirparse.comparing.row import Row

RowPair = tuple[Row, Row]


class Pairing:
    """From old names to new ones."""

    def __init__(self) -> None:
        self.new_name: dict[str, str] = {}
        self.taken: set[str] = set()

    def add(self, old: Iterable[str], new: Iterable[str]) -> None:
        for first, second in zip(old, new, strict=False):
            if first in self.new_name or second in self.taken:
                continue
            if first == second or _kind(first) == _kind(second):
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
        if old.defined:
            pairing.add(old.names[: old.defined], new.names[: new.defined])
    for old, new in pairs:
        if not pairing.taken.issuperset(new.names):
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


def _similar_rows(old: list[Row], new: list[Row]) -> list[RowPair]:
    """Rows that take each other's place, the surest first."""
    if [row.template for row in old] == [row.template for row in new]:
        return list(zip(old, new, strict=True))
    found: list[RowPair] = []
    stretches = [(old, new)]
    for old_likeness, new_likeness in zip(_likenesses(old), _likenesses(new), strict=True):
        unmatched: list[tuple[list[Row], list[Row]]] = []
        for olds, news in stretches:
            pairs = alignment.matches(old_likeness(olds), new_likeness(news))
            found += [(olds[x], news[y]) for x, y in pairs]
            for xs, ys in alignment.differences(pairs, len(olds), len(news)):
                unmatched += [(olds[xs.start : xs.stop], news[ys.start : ys.stop])] if xs and ys else ()
        stretches = unmatched
        if not stretches:
            break
    for olds, news in stretches:
        found += zip(olds, news, strict=True) if len(olds) == len(news) else ()
    return found


def _likenesses(rows: list[Row]) -> Iterator[Callable[[list[Row]], list[Hashable]]]:
    """Ever looser ways to say what some of these rows are like, none of which depends on numbering."""
    surroundings: dict[str, int] = {}  # a hash of the templates that mention a name, and where
    for _, template, names, _, _ in rows:
        for position, name in enumerate(names):
            surroundings[name] = hash((surroundings.get(name, 0), template, position))
    around = surroundings.get
    yield lambda some: [(row.template, *map(around, row.names)) for row in some]
    yield lambda some: [(row.template, *map(around, row.names[: row.defined])) for row in some]
    definition = {name: row.template for row in reversed(rows) for name in row.names[: row.defined]}
    yield lambda some: [(row.template, *map(definition.get, row.names)) for row in some]
    yield lambda some: [row.template for row in some]
    yield lambda some: [row.head for row in some]
