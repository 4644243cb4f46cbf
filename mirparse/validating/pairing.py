"""Which way through the new function is which way through the old one."""

from collections import Counter
from collections.abc import Iterator

from mirparse.validating.program import Block, Program


class Pairing:
    """A decision is a block with several successors. Passes split, merge, copy and renumber blocks, and
    invert conditions, but most leave the decisions as they were."""

    def __init__(self, old: Program, new: Program) -> None:
        self._old, self._new = old, new
        self._is_same = old.shape == new.shape
        names = [{each.number: each.ir_name for each in side.blocks} for side in (old, new)]
        self._shared = names[0].keys() & names[1].keys()
        if any(names[0][number] != names[1][number] for number in self._shared):  # they were renumbered
            self._shared = set()

    def ways(self, old: Block, new: Block, reads_the_same: bool) -> list[tuple[Block, Block]] | None:
        """The successors in pairs; None unless this is one decision, and the pairs are beyond doubt."""
        olds, news = old.successors, new.successors
        if self._is_same and old.number == new.number and old.condition == new.condition:
            return list(zip(olds, news, strict=True)) if len(olds) == len(news) else None
        if len(olds) != len(news) or (not self._is_same and old.decides_nothing > new.decides_nothing):
            return None
        if len(olds) == 2:
            straight, crossed = (
                sum(self._likeness(old, new, a, b) for a, b in zip(olds, order, strict=True))
                for order in (news, news[::-1])
            )
            if abs(straight - crossed) < 2:
                return None
            news = news if straight > crossed else news[::-1]
        pairs = list(zip(olds, news, strict=True))
        # A block that was split keeps its number, but its branch moves to the new last part.
        # One that has absorbed its successors keeps its number too, and takes over a later branch.
        is_in_place = old.number == new.number in self._shared and all(
            any(each.number in self._shared for each in side) for side in (olds, news)
        )
        is_whole = is_in_place and not any(self._takes_over(old, each) for each in news)
        if reads_the_same or is_whole:  # so it is the same decision
            return pairs if len(pairs) == 2 or all(self._lead_alike(*pair) for pair in pairs) else None
        tell_apart = len({each.outline for each in olds}) != 1  # at an end there are no ways
        return pairs if tell_apart and all(way.outline == other.outline for way, other in pairs) else None

    def _takes_over(self, old: Block, way: Block) -> bool:
        """Whether it is a new block that decides between the old ways, as where `a || b` is split."""
        ends, its_ends = ({each.number for each in block.successors} for block in (old, way))
        return way.number not in self._shared and ends == its_ends

    def _lead_alike(self, old: Block, new: Block) -> bool:
        numbers = self._shared.intersection(each.number for each in old.straight_on())
        return old.outline == new.outline or any(each.number in numbers for each in new.straight_on())

    def _likeness(self, old: Block, new: Block, way: Block, other: Block) -> int:
        (operation, target), (new_operation, new_target) = old.condition, new.condition
        if old.is_conditional_return != new.is_conditional_return:
            return 2 * (way.outline == other.outline)
        is_same_edge = (way.number == target) == (other.number == new_target)
        return (
            2 * (way.outline == other.outline)
            + (way.number == other.number in self._shared)
            + (old.successors.index(way) == new.successors.index(other))  # which LLVM's edits keep
            + (bool(operation and new_operation) and is_same_edge == (operation == new_operation))
        )

    def is_one_sided(self, decision: Block) -> bool:
        """Whether only one function has a decision, as it or a successor is a block that the other lacks."""
        return bool(self._shared) and any(
            each.number not in self._shared for each in (decision, *decision.successors)
        )

    def starts(self) -> Iterator[tuple[Block, Block]]:
        """The blocks that are certainly the same in both, from which a walk can start again."""
        if self._is_same:
            yield from zip(self._old.blocks, self._new.blocks, strict=True)
            return
        olds, news = (
            {(each.ir_name, *(step.operation for step in each.steps)): each for each in side.blocks}
            for side in (self._old, self._new)
        )
        counts = Counter(
            (each.ir_name, *(step.operation for step in each.steps))
            for side in (self._old, self._new)
            for each in side.blocks
        )
        yield from (
            (block, news[key]) for key, block in olds.items() if key[0] and key in news and counts[key] == 2
        )
