"""Traces a difference in what is stored, passed, tested or returned back to the use at which it starts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from mirparse.validating.evidence import Evidence, Read, execution_of, is_left_over, is_on, is_reserved
from mirparse.validating.symbols import NEW, OLD, Computation, Content, Execution, differing_lanes, symbols_in
from mirparse.validating.walking import Leg

_MOST_DEPTH = 120  # of computations that differ only in what they read
_MOST_ALIKE = 40  # stores or calls of one operation in a leg, that are tried against each other
_MOST_COMMUTED = 4  # inputs

Order = list[tuple[int, int]]  # each old input's position, with that of the new one that stands for it


class Misread(NamedTuple):
    """An instruction that stays, and that reads another value than it did."""

    before: Read
    now: Read
    is_certain: bool  # whatever the opcodes mean: the value is lost or overwritten


class Tracer:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._is_strict = evidence, False
        self._verdicts: dict[tuple[Computation, Computation, bool], list[Misread]] = {}
        self.matched: set[Computation] = set()  # new ones that were compared with an old one

    def misreads(self, leg: Leg) -> Iterator[Misread]:
        self._is_strict = self._evidence.only_moves and leg.is_exact
        groups = defaultdict[str | None, tuple[list[Execution], list[Execution]]](lambda: ([], []))
        for side, executions in enumerate((_without(leg.old, leg.new), _without(leg.new, leg.old))):
            for each in executions:
                may_be_inverted = self._is_strict and each.inputs and each.step.is_branch
                groups[None if may_be_inverted else each.step.operation][side].append(each)
        for olds, news in groups.values():
            if len(olds) == len(news):
                yield from self._among(olds, news)

    def _among(self, olds: list[Execution], news: list[Execution]) -> Iterator[Misread]:
        """They may have changed places, so only those that fit none of the others are accused."""
        suspects = [(old, new) for old, new in zip(olds, news, strict=True) if self._compare(old, new)]
        if len(suspects) > _MOST_ALIKE:
            return
        unmet = [old for old, _ in suspects if all(self._compare(old, each) for each in news)]
        for _, new in suspects if unmet else ():
            if all(self._compare(each, new) for each in olds):
                yield from min((self._compare(each, new) for each in unmet), key=len)

    def _compare(self, old: Execution, new: Execution, depth: int = 0) -> list[Misread]:
        key = old.computation, new.computation, self._is_strict
        if key not in self._verdicts:
            self.matched.add(new.computation)
            orders = _likeliest(list(_orders(old, new)), old, new) if depth < _MOST_DEPTH else []
            verdicts = (self._compare_inputs(old, new, each, depth) for each in orders)
            self._verdicts[key] = min(verdicts, key=len, default=[])
        return self._verdicts[key]

    def _compare_inputs(self, old: Execution, new: Execution, order: Order, depth: int) -> list[Misread]:
        by_input: list[list[Misread]] = []
        for was, now in order:
            width = len(old.step.reads[was].lanes or old.step.reads[was].cells)
            if lanes := list(differing_lanes(old.inputs[was].content, new.inputs[now].content, width)):
                found = (self._compare_lane(Read(old, was, a), Read(new, now, b), depth) for a, b in lanes)
                by_input.append(next(filter(None, found), []))
        misreads = list({each.now[:2]: each for found in by_input for each in found}.values())
        wants_rest_equal = self._evidence.reasons or any(each.now.execution is new for each in misreads)
        # Several inputs differ in a regrouped sum, and where an address has its base and its index swapped.
        if not self._is_strict and len(by_input if wants_rest_equal else misreads) > 1:
            self.matched.discard(new.computation)
            return [each for each in misreads if each.is_certain]
        return misreads if by_input else _crossing(old, new)

    def _compare_lane(self, before: Read, now: Read, depth: int) -> list[Misread]:
        was, symbol, is_strict = before.symbol, now.symbol, self._is_strict
        is_set_up_later = is_reserved(was) and not is_strict  # as by a prologue
        if (
            was.kind not in ("result", "entry")
            or symbol.kind == "unknown"
            or is_set_up_later
            or is_left_over(before, now)
        ):
            return []
        if symbol.kind == "garbage":
            return [Misread(before, now, True)] * self._evidence.is_lost(before, now)
        if symbol.kind == "undefined":
            return [Misread(before, now, False)] * (is_strict and not self._evidence.knows_dead_lanes)
        old, new, known = execution_of(was, OLD), execution_of(symbol, NEW), execution_of(symbol, OLD)
        if old and new and was is not symbol and (was.name, before.lane[1]) == (symbol.name, now.lane[1]):
            is_folded = is_strict and not known and new.step.is_folded and not old.step.is_folded
            if old.step.operation == new.step.operation or is_folded:
                deeper = self._compare(old, new, depth + 1)
                is_other_turn = is_on(was, NEW) and _contents(old) == _contents(new)  # of a call
                if not known or not (is_other_turn or (deeper and known.instr is not old.instr)):
                    return deeper
        if self._evidence.is_overwritten(before, now):
            return [Misread(before, now, True)]
        return [Misread(before, now, False)] * self._evidence.is_another_value(before, now, is_strict)


def _crossing(old: Execution, new: Execution) -> list[Misread]:
    """A load that now comes before or after another store to its bytes, though both stores stay."""
    loads = [each.step.memory and each.step.memory.loads for each in (old, new)]
    lanes = (
        differing_lanes(_contents(old)[-1], _contents(new)[-1])
        if loads[OLD] and loads[OLD] == loads[NEW]
        else ()
    )
    staying = (pair for pair in lanes if all(is_on(each, side) for each, _ in pair for side in (OLD, NEW)))
    return [Misread(Read(old, -1, was), Read(new, -1, now), True) for was, now in staying][:1]


def _contents(execution: Execution) -> list[Content]:
    return [each.content for each in execution.inputs]


def _without(executions: list[Execution], others: list[Execution]) -> list[Execution]:
    left, found = Counter(each.computation for each in others), []
    for each in executions:
        left[each.computation] -= 1
        if left[each.computation] < 0:
            found.append(each)
    return found


def _orders(old: Execution, new: Execution) -> Iterator[Order]:
    """The ways in which their inputs may correspond. Passes add and drop implicit ones."""
    olds, news = old.step.input_names, new.step.input_names
    count, may_commute = olds.count(""), old.step.is_commutable or new.step.is_folded != old.step.is_folded
    if count != news.count("") or (may_commute and count > _MOST_COMMUTED):
        return
    implicit = [(n, news.index(name)) for n, name in enumerate(olds) if name[:1] == "$" and name in news]
    if [each == "part" for each in olds] == [
        each == "part" for each in news
    ]:  # a virtual one keeps its place
        implicit += [(n, n) for n, name in enumerate(olds) if name[:1] == "%"]
    for order in permutations(range(count)) if may_commute else [range(count)]:
        yield [*enumerate(order), *implicit]


def _likeliest(orders: list[Order], old: Execution, new: Execution) -> list[Order]:
    """The orders in which the most inputs are the same, or at least come from the same operation."""
    if len(orders) < 2:
        return orders
    same = [sum(_likeness(old.inputs[a].content, new.inputs[b].content) for a, b in each) for each in orders]
    return [order for order, count in zip(orders, same, strict=True) if count == max(same)]


def _likeness(old: Content, new: Content) -> int:
    first, second = (execution_of(symbols_in(each)[0], side) for side, each in enumerate((old, new)))
    return 3 if old == new else bool(first and second and first.step.operation == second.step.operation)
