"""Traces a difference in what is stored, passed, tested or returned back to the use at which it starts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

from mirparse.validating.machine import UNTOUCHED
from mirparse.validating.places import Place
from mirparse.validating.program import Program
from mirparse.validating.symbols import (
    NEW,
    OLD,
    Computation,
    Content,
    Execution,
    Lane,
    Symbol,
    Write,
    differing_lanes,
    symbols_in,
)
from mirparse.validating.walking import Leg

_MOST_DEPTH = 120  # of computations that differ only in what they read
_MOST_ALIKE = 12  # stores or calls of one operation in a leg, that are tried against each other
_KINSHIP = 3  # computations between a value and one that a pass may know to be equal


class Read(NamedTuple):
    """One side of a witness."""

    execution: Execution
    position: int  # among its inputs
    lane: Lane

    @property
    def write(self) -> Write:
        return self.execution.inputs[self.position]

    @property
    def symbol(self) -> Symbol:
        return self.lane[0]


class Misread(NamedTuple):
    """An instruction that stays, and that reads another value than it did."""

    before: Read
    now: Read
    is_certain: bool  # whatever the opcodes mean: the value is lost or overwritten


class Judge:
    """A pass that `only_moves` computes nothing anew. Any other may know two values to be equal by what they
    mean, so it is accused only where a value that is still computed has given way to an unrelated one."""

    def __init__(self, old: Program, new: Program, only_moves: bool, reasons: bool) -> None:
        self._reasons = reasons
        self._may_know_kin = reasons or old.opcodes != new.opcodes
        self._opcodes, self._only_moves = (old.opcodes, new.opcodes), only_moves
        self._gained, self._lost = new.operations - old.operations, old.operations - new.operations
        self._is_strict = only_moves
        self._verdicts: dict[tuple[Computation, Computation, bool], list[Misread]] = {}
        self.matched: set[Computation] = set()  # new ones that were compared with an old one

    def misreads(self, leg: Leg) -> Iterator[Misread]:
        self._is_strict = self._only_moves and leg.is_exact
        olds, news = _without(leg.old, leg.new), _without(leg.new, leg.old)
        groups = defaultdict[str | None, tuple[list[Execution], list[Execution]]](lambda: ([], []))
        for side, executions in enumerate((olds, news)):
            for each in executions:  # a branch may be inverted
                groups[
                    None if self._is_strict and each.instr.is_branch and each.inputs else each.step.operation
                ][side].append(each)
        for olds, news in groups.values():
            if len(olds) == len(news):
                yield from self._among(olds, news)

    def _among(self, olds: list[Execution], news: list[Execution]) -> Iterator[Misread]:
        """They may have changed places, so only those that fit none of the others are accused."""
        if not any(map(self._compare, olds, news)) or len(olds) > _MOST_ALIKE:
            return
        unmet = [old for old in olds if all(self._compare(old, new) for new in news)]
        for new in (each for each in news if unmet and all(self._compare(old, each) for old in olds)):
            yield from min((self._compare(old, new) for old in unmet), key=len)

    def _compare(self, old: Execution, new: Execution, depth: int = 0) -> list[Misread]:
        key = old.computation, new.computation, self._is_strict
        if (found := self._verdicts.get(key)) is None:
            self.matched.add(new.computation)
            orders = _likeliest(list(_orders(old, new)), old, new) if depth < _MOST_DEPTH else []
            found = self._verdicts[key] = min(
                (self._compare_inputs(old, new, each, depth) for each in orders), key=len, default=[]
            )
        return found

    def _compare_inputs(
        self, old: Execution, new: Execution, pairs: list[tuple[int, int]], depth: int
    ) -> list[Misread]:
        by_input: list[list[Misread]] = []
        for was, now in pairs:
            if lanes := list(differing_lanes(old.inputs[was].content, new.inputs[now].content)):
                found = (self._compare_lane(Read(old, was, a), Read(new, now, b), depth) for a, b in lanes)
                by_input.append(next(filter(None, found), []))
        misreads = list({each.now[:2]: each for found in by_input for each in found}.values())
        is_here = any(each.now.execution is new for each in misreads)
        if not self._is_strict and len(by_input if is_here else misreads) > 1:  # as in a sum in another order
            return [each for each in misreads if each.is_certain]
        return misreads or self._crossing(old, new, pairs)

    def _crossing(self, old: Execution, new: Execution, pairs: list[tuple[int, int]]) -> list[Misread]:
        """A load that now comes before or after another store to its bytes, though both stores stay."""
        loads = [each.step.memory and each.step.memory.loads for each in (old, new)]
        if (
            not loads[OLD]
            or loads[OLD] != loads[NEW]
            or any(old.inputs[a].content != new.inputs[b].content for a, b in pairs)
        ):
            return []
        for was, now in differing_lanes(old.inputs[-1].content, new.inputs[-1].content):
            if all(_is_on(each, side) for each, _ in (was, now) for side in (OLD, NEW)):
                return [Misread(Read(old, -1, was), Read(new, -1, now), True)]
        return []

    def _compare_lane(self, before: Read, now: Read, depth: int) -> list[Misread]:
        was, symbol = before.symbol, now.symbol
        if was.kind not in ("result", "entry") or symbol.kind == "unknown":
            return []
        if not self._is_strict and was.kind == "entry" and _is_constant(was):  # a prologue may set it up
            return []
        if symbol.kind in ("garbage", "undefined"):
            is_certain = symbol.kind == "garbage"
            return [Misread(before, now, is_certain)] if is_certain or self._is_strict else []
        old, new = _execution(was, OLD), _execution(symbol, NEW)
        is_known = _is_on(symbol, OLD)
        if (
            old
            and new
            and was is not symbol
            and self._are_alike(old, new, is_known)
            and (was.name, before.lane[1]) == (symbol.name, now.lane[1])
        ):
            deeper = self._compare(old, new, depth + 1)
            is_other_turn = (
                is_known
                and _is_on(was, NEW)
                and [each.content for each in old.inputs] == [each.content for each in new.inputs]
            )
            if not (is_known and deeper) and not is_other_turn:
                return deeper
        if self._is_overwritten(before, now):
            return [Misread(before, now, True)]
        is_old = is_known or (self._is_strict and self._both_stay(old, new))
        return [Misread(before, now, False)] if is_old and not self._may_be_equal(was, now) else []

    def _both_stay(self, old: Execution | None, new: Execution | None) -> bool:
        """Whether neither instruction is the pass's own work. Commuting may turn one into the other."""
        if not new or (old and old.step.is_commutable and new.step.is_commutable):
            return False
        return new.step.operation not in self._gained and not (old and old.step.operation in self._lost)

    def _are_alike(self, old: Execution, new: Execution, is_known: bool) -> bool:
        is_folded = self._is_strict and not is_known and new.step.is_folded and not old.step.is_folded
        return old.step.operation == new.step.operation or is_folded

    def _stays(self, symbol: Symbol) -> bool:
        """Whether the new function still computes it, and has lost no instruction that may have."""
        old = _execution(symbol, OLD)
        return _is_on(symbol, NEW) and not (old and self._growth(old) < 0)

    def _growth(self, execution: Execution) -> int:
        opcode = execution.instr.opcode
        return self._opcodes[NEW][opcode] - self._opcodes[OLD][opcode]

    def _is_overwritten(self, before: Read, now: Read) -> bool:
        """Whether code that the pass added has put something unrelated where the value still waited."""
        was, symbol = before.symbol, now.symbol
        if _is_on(symbol, OLD) or not self._stays(was) or _are_related(was, symbol) or _is_constant(was):
            return False
        if self._reasons or _is_reloaded(before):  # the new code may stand for the reload
            return False
        *_, write = now.write.trail(symbol)
        waiting = next((each for each in before.write.trail(was) if _overlap(each.place, write.place)), None)
        while write.overwritten and not any(_is_on(each, OLD) for each in symbols_in(write.content)):
            write = write.overwritten
        # Unless the same instruction put it there, the new code may stand for one that brought it back.
        writers = [each and each.instr and each.instr.opcode for each in (waiting, write)]
        return bool(waiting) and was in symbols_in(write.content) and writers[OLD] == writers[NEW]

    def _may_be_equal(self, was: Symbol, now: Read) -> bool:
        """Whether a pass may have known, by what opcodes mean, that one old value can stand for another."""
        symbol = now.symbol
        if was is symbol:  # other lanes of it
            return not self._is_strict and not self._stays(was)
        old, new = _execution(was, OLD), _execution(symbol, NEW)
        if self._is_strict:
            is_replaced = bool(old and self._growth(old) < 0 and new and self._growth(new) > 0)
            # A load that extends may have been taken for a plain reload.
            return is_replaced or (
                _is_reloaded(now)
                and bool(old and old.step.operation in self._lost)
                and symbol in _inputs(was)
            )
        differ_in_numbers = (
            old and new and old.instr.opcode == new.instr.opcode and _inputs(was) == _inputs(symbol)
        )
        return (
            not self._stays(was)
            or (self._may_know_kin and (_are_related(was, symbol) or bool(differ_in_numbers)))
            or (_is_constant(was) and _is_constant(symbol))
        )


def _without(executions: list[Execution], others: list[Execution]) -> list[Execution]:
    left = Counter(each.computation for each in others)
    found = []
    for each in executions:
        left[each.computation] -= 1
        if left[each.computation] < 0:
            found.append(each)
    return found


def _orders(old: Execution, new: Execution) -> Iterator[list[tuple[int, int]]]:
    """The ways in which their inputs may correspond. Passes add and drop implicit ones."""
    names = old.step.input_names, new.step.input_names
    (count, new_count) = (each.count("") for each in names)
    if count != new_count:
        return
    implicit = [
        (n, names[NEW].index(name))
        for n, name in enumerate(names[OLD])
        if name[:1] == "$" and name in names[NEW]
    ]
    if len(names[OLD]) == len(names[NEW]):  # a virtual one keeps its place
        implicit += [(n, n) for n, name in enumerate(names[OLD]) if name[:1] == "%"]
    may_commute = (old.step.is_commutable or new.step.is_folded != old.step.is_folded) and count <= 3
    for order in permutations(range(count)) if may_commute else [range(count)]:
        yield [*enumerate(order), *implicit]


def _likeliest(
    orders: list[list[tuple[int, int]]], old: Execution, new: Execution
) -> list[list[tuple[int, int]]]:
    """The orders in which the most inputs are the same, or at least come from the same operation."""
    if len(orders) < 2:
        return orders
    same = [sum(_likeness(old.inputs[a].content, new.inputs[b].content) for a, b in each) for each in orders]
    return [order for order, count in zip(orders, same, strict=True) if count == max(same)]


def _likeness(old: Content, new: Content) -> int:
    first, second = (_execution(symbols_in(each)[0], side) for side, each in enumerate((old, new)))
    return 3 if old == new else bool(first and second and first.step.operation == second.step.operation)


def _is_reloaded(read: Read) -> bool:
    return any(each.place and each.place.is_slot for each in read.write.trail(read.symbol))


def _overlap(first: Place | None, second: Place | None) -> bool:
    return bool(
        first and second and (first.key == second.key or not set(first.cells).isdisjoint(second.cells))
    )


def _execution(symbol: Symbol, side: int) -> Execution | None:
    return symbol.computation.executions[side] if symbol.computation else None


def _is_on(symbol: Symbol, side: int) -> bool:
    return symbol.kind == "entry" or _execution(symbol, side) is not None


def _inputs(symbol: Symbol) -> set[Symbol]:
    execution = _execution(symbol, OLD) or _execution(symbol, NEW)
    found = {each for write in execution.inputs for each in symbols_in(write.content)} if execution else set()
    return {each for each in found if each.kind in ("result", "entry") and each is not UNTOUCHED}


def _is_constant(symbol: Symbol) -> bool:
    """Whether it hangs on nothing but numbers and reserved registers."""
    if symbol.kind == "entry":
        return isinstance(symbol.name, int)
    return all(each.kind == "entry" and _is_constant(each) for each in _inputs(symbol))


def _ancestors(symbol: Symbol) -> set[object]:
    found, generation = set[object](), {symbol}
    for _ in range(_KINSHIP):
        generation = {each for child in generation for each in _inputs(child)}
        found.update(generation)
    return found


def _are_related(first: Symbol, second: Symbol) -> bool:
    """Whether one is made from the other, or both from the same."""
    shared = (each for each in _inputs(first) & _inputs(second) if not _is_constant(each))
    return first in _ancestors(second) or second in _ancestors(first) or any(shared)
