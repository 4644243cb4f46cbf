"""Lines up the rows of two bodies, under the names that give the smallest diff."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from mirparse import alignment
from mirparse.comparing.body import Body
from mirparse.comparing.naming import pair_names
from mirparse.comparing.row import Row
from mirparse.core import MachineInstr

Sign = Literal["-", "+", " ", "<", ">"]


class Change(NamedTuple):
    """A line that only the old (`-`) or only the new (`+`) side has, or context (` `).

    With `moves`, a line that only changed its place is `<` where it left and `>` where it arrived.
    Names are the new side's. One that only the old side has is followed by `'` if the new side
    uses it for something else.
    """

    sign: Sign
    function: str | None  # None for the IR module
    block: str | None  # None for a key
    text: str
    line: int | None = None  # in its own file, for an instruction or a block that was read from one


class Side(NamedTuple):
    body: Body
    keys: list[Row]

    @property
    def names(self) -> set[str]:
        return self.body.names.union(*[row.names for row in self.keys])


NO_SIDE = Side(Body([], [], [], set()), [])


def changes_between(
    function: str, old: Side, new: Side, is_fixed: Callable[[str], bool], context: int, moves: bool
) -> list[Change]:
    """The sides' own names stand unless others give a smaller diff. One that `is_fixed` always stands."""
    after = _Lines(new, {})
    best = _Comparison(_Lines(old, {}), after)
    if best.may_be_renumbered(is_fixed):
        olds, news = old.names, new.names
        fixed = set(filter(is_fixed, olds | news))
        paired = pair_names(old.body.rows, new.body.rows, old.keys, new.keys, fixed).new_name
        renamed = {each: paired.get(each) or each + "'" * (each in news) for each in olds}
        if renamed := {first: second for first, second in renamed.items() if first != second}:
            best = min(best, _Comparison(_Lines(old, renamed), after), key=_Comparison.size)
    keys = [Change("-", function, None, text) for text in (best.old.keys - after.keys).elements()]
    keys += [Change("+", function, None, text) for text in (after.keys - best.old.keys).elements()]
    keys.sort(key=lambda change: change.text.partition(":")[0])
    return best.body_changes(function, context, moves) + keys


def _texts(rows: list[Row], renamed: dict[str, str]) -> list[str]:
    if not renamed:
        return [row.text for row in rows]
    is_unaffected = renamed.keys().isdisjoint
    return [
        row.text if is_unaffected(row.names) else row.filled(lambda name: renamed.get(name, name))
        for row in rows
    ]


class _Lines:
    """A side, spelled with the new side's names."""

    def __init__(self, side: Side, renamed: dict[str, str]) -> None:
        self.side, body = side, side.body
        self.texts, self.keys = _texts(body.rows, renamed), Counter(_texts(side.keys, renamed))
        self.blocks = [""] * [*body.labels, len(body.rows)][0]  # the name of each line's
        self.titles = {"": ""}  # by the name, in the order of the blocks
        for start, end in pairwise([*body.labels, len(body.rows)]):
            name = renamed.get(own := body.rows[start].names[0], own)
            self.blocks += [name] * (end - start)
            self.titles[name] = self.texts[start][1:].removesuffix(":").partition(" (")[0]

    def identity(self, index: int) -> str:
        """What a line keeps when it moves. Live-ins and successors move only with their block."""
        is_of_block = self.side.body.rows[index].head in ("liveins", "successors")
        return self.blocks[index] * is_of_block + self.texts[index]

    def line(self, index: int) -> int | None:
        if isinstance(node := self.side.body.nodes[index], MachineInstr):
            return node.line
        return location.line if (location := node and node.location) else None


class _Comparison:
    """A line is unchanged only within its block."""

    def __init__(self, old: _Lines, new: _Lines) -> None:
        self.old, self.new = old, new
        placed = (list(zip(each.blocks, each.texts, strict=True)) for each in (old, new))
        self.gaps = alignment.differences(alignment.matches(*placed), len(old.texts), len(new.texts))
        self.removed = [x for removed, _ in self.gaps for x in removed]
        self.added = [y for _, added in self.gaps for y in added]

    def size(self) -> tuple[int, int]:
        """The lines of the diff, and those of them that are no mere moves."""
        old, new = self.old, self.new
        gone, come = (
            Counter([old.texts[x] for x in self.removed]),
            Counter([new.texts[y] for y in self.added]),
        )
        keys = (old.keys - new.keys).total() + (new.keys - old.keys).total()
        return gone.total() + come.total() + keys, (gone - come).total()

    def may_be_renumbered(self, is_fixed: Callable[[str], bool]) -> bool:
        """Whether a row that went and one that came differ only in names. Pairing names is slow."""
        old, new = self.old.side, self.new.side
        gone = {old.body.rows[x] for x in self.removed} | ({*old.keys} - {*new.keys})
        come = {new.body.rows[y] for y in self.added} | ({*new.keys} - {*old.keys})
        templates = {row.template for row in gone - come if not all(map(is_fixed, row.names))}
        if any(row.template in templates for row in come - gone):
            return True
        # Rows that only moved may still be the same under other names.
        olds, news = ([row.template for row in each.body.rows] for each in (old, new))
        return olds == news and not all(is_fixed(name) for row in gone for name in row.names)

    def body_changes(self, function: str, context: int, moves: bool) -> list[Change]:
        """Block by block, in the new order. One that is gone stays behind the block that it followed."""
        if not self.gaps:
            return []
        places = {name: (position, 0) for position, name in enumerate(self.new.titles)}
        for earlier, name in pairwise(self.old.titles):
            places.setdefault(name, (places[earlier][0], places[earlier][1] + 1))
        titles = self.old.titles | self.new.titles
        lines = sorted(self._signed(context, moves), key=lambda line: places[line[1].blocks[line[2]]])
        return [
            Change(sign, function, titles[side.blocks[n]], side.texts[n].removeprefix("%"), side.line(n))
            for sign, side, n in lines
        ]

    def _signed(self, context: int, moves: bool) -> Iterator[tuple[Sign, _Lines, int]]:
        old, new = self.old, self.new
        left = Counter(map(old.identity, self.removed)) & Counter(map(new.identity, self.added * moves))
        arrived, shown = left.copy(), 0
        ends = [*(added.start for _, added in self.gaps[1:]), len(new.texts)]
        for (removed, added), following in zip(self.gaps, ends, strict=True):
            yield from ((" ", new, y) for y in range(max(shown, added.start - context), added.start))
            for x in removed:
                left[old.identity(x)] -= 1
                yield "<" if left[old.identity(x)] >= 0 else "-", old, x
            for y in added:
                arrived[new.identity(y)] -= 1
                yield ">" if arrived[new.identity(y)] >= 0 else "+", new, y
            shown = min(added.stop + context, following)
            yield from ((" ", new, y) for y in range(added.stop, shown))
