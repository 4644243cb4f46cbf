"""Walks both functions along the same paths, until every edge is taken and nothing new arrives anywhere."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mirparse.analysis.dataflow import Key
from mirparse.validating.machine import Machine, World
from mirparse.validating.pairing import Pairing
from mirparse.validating.program import Block, Program
from mirparse.validating.symbols import NEW, OLD, Content, Execution, Symbol, symbols_in

_MOST_VISITS = 8  # of one pair of decisions
_MOST_WORK = 40  # times the size of the functions

Link = tuple[Key, Key | None]  # an old place, and a new one with the same value; None while it has no value


class Leg(NamedTuple):
    """What could be observed on each side between one decision and the next."""

    old: list[Execution]
    new: list[Execution]
    is_exact: bool  # both took the same decisions, and came to the same end


class _Fork(NamedTuple):
    """An edge that is yet to be taken. The old side waits at a decision that only the new one has."""

    machines: tuple[Machine, Machine]
    blocks: tuple[Block, Block]
    successors: tuple[Block | None, Block]
    is_exact: bool
    is_last: bool  # to use these machines


class Walk:
    def __init__(self, old: Program, new: Program) -> None:
        self.world, self._programs, self._pairing = World(old, new), (old, new), Pairing(old, new)
        self.legs: list[Leg] = []
        self.reached: set[Block] = set()
        self._links: dict[tuple[Block, Block], list[Link]] = {}
        self._visits = Counter[tuple[Block, Block]]()
        self._work = _MOST_WORK * sum(len(block.steps) + 4 for side in (old, new) for block in side.blocks)
        self._walk_from(old.blocks[0], new.blocks[0], is_at_entry=True)
        if not self.reached.issuperset(new.blocks):
            for blocks in (each for each in self._pairing.starts() if self.reached.isdisjoint(each)):
                self._walk_from(*blocks, is_at_entry=False)

    def _walk_from(self, old: Block, new: Block, is_at_entry: bool) -> None:
        first, second = (
            Machine(self.world, self._programs[side], side, is_at_entry=is_at_entry) for side in (OLD, NEW)
        )
        pending = self._decide((first, second), (self._run(first, old), self._run(second, new)), is_at_entry)
        while pending and self._work > 0:
            (first, second), (old, new), (old_way, new_way), is_exact, is_last = pending.pop()
            if not is_last:
                first, second = first.copy(), second.copy()
            ends = (
                self._run(first, old_way, old) if old_way else old,
                self._run(second, new_way, new),
            )
            pending += self._decide((first, second), ends, is_exact)

    def _run(self, machine: Machine, start: Block, source: Block | None = None) -> Block:
        """Up to the next decision, which it gives, or to the end."""
        for block in start.straight_on():
            if source:
                machine.enter(source, block)
            machine.run(source := block)
            self.reached.add(block)
            self._work -= len(block.steps) + 4
        assert source
        return source

    def _decide(
        self, machines: tuple[Machine, Machine], blocks: tuple[Block, Block], is_exact: bool
    ) -> list[_Fork]:
        """The edges to take from here, the first last."""
        (old, new), observed = blocks, [each.observed for each in machines]
        self._visits[blocks] += 1
        ways: list[tuple[Block | None, Block]] = []
        if (
            paired := self._pairing.ways(
                old, new, _branch_inputs(observed[OLD]) == _branch_inputs(observed[NEW]) != []
            )
        ) is not None and len(old.successors) != 1:
            self.legs.append(Leg(observed[OLD], observed[NEW], is_exact))
            for each in machines:
                each.observed = []
            ways += paired if self._brings_news(machines, blocks) else ()
        elif self._visits[blocks] <= 2:
            is_exact = False
            # Where only the old one decides, the new one may be predicated, which cannot be followed.
            lone = [
                len(each.successors) > 1 and (self._pairing.is_one_sided(each) or not other.successors)
                for each, other in (blocks, blocks[::-1])
            ]
            if lone == [False, True] and not new.is_dispatch:  # which goes on by a number that it is given
                ways += ((None, each) for each in new.successors)
            else:  # they are at different branches
                before, now = ([each for each in side if not each.step.is_branch] for side in observed)
                self.legs.append(Leg(before, now, is_exact))
        return [
            _Fork(machines, blocks, way, is_exact, not number) for number, way in enumerate(reversed(ways))
        ]

    def _brings_news(self, machines: tuple[Machine, Machine], blocks: tuple[Block, Block]) -> bool:
        """Whether two places differ that held the same whenever the walk was here before.

        If none do, then all that follows has been compared already.
        """
        old, new = machines
        if not blocks[OLD].successors or self._visits[blocks] > _MOST_VISITS:
            return False
        if (known := self._links.get(blocks)) is None:
            self._links[blocks] = list(_links(machines, blocks))
            return True
        broken = [link for link in known if not _holds(link, old, new)]
        if broken:
            olds, news = ({link[side] for link in broken} for side in (OLD, NEW))
            mended = (link for link in _links(machines, blocks) if link[OLD] in olds or link[NEW] in news)
            self._links[blocks] = list(
                dict.fromkeys([*(link for link in known if _holds(link, old, new)), *mended])
            )
        return bool(broken)


def _branch_inputs(observed: list[Execution]) -> list[Content]:
    last = next((each for each in reversed(observed) if each.inputs), None)
    return [each.content for each in last.inputs] if last and last.step.is_branch else []


def _values(machine: Machine, key: Key | None) -> list[Symbol]:
    write = machine.held.get(key) if key is not None else None
    return [each for each in symbols_in(write.content) if each.kind in ("result", "entry")] if write else []


def _holds(link: Link, old: Machine, new: Machine) -> bool:
    before, now = old.held.get(link[0]), new.held.get(link[1]) if link[1] is not None else None
    if before and now and before.content == now.content:
        return True
    values, others = _values(old, link[0]), _values(new, link[1])
    return not values or (bool(others) and (set(values) <= set(others) or set(others) <= set(values)))


def _links(machines: tuple[Machine, Machine], blocks: tuple[Block, Block]) -> Iterator[Link]:
    holders: list[dict[Symbol, list[Key]]] = [{}, {}]
    for side, machine in enumerate(machines):
        seen: set[object] = set()  # the cells of a register share one write
        for key in machine.program.live_after[blocks[side]]:
            if (write := machine.held.get(key)) not in seen or write is None:
                seen.add(write)
                values = _values(machine, key)
                for symbol in values:
                    holders[side].setdefault(symbol, []).append(key)
                if side == OLD and not values:
                    yield key, None
    for symbol, olds in holders[OLD].items():
        if news := holders[NEW].get(symbol):
            yield from ((each, each if each in news else news[0]) for each in olds)
            yield from ((olds[0], each) for each in news if each not in olds)
