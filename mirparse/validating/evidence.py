"""Whether another value is a fault, or may be the same value computed in a new way."""

import re
from functools import cached_property
from typing import NamedTuple

from mirparse.analysis.liveins import listed_parts, masked_out
from mirparse.core import MachineBasicBlock, MachineInstr
from mirparse.logs.pass_names import common_name
from mirparse.validating.machine import UNTOUCHED, World
from mirparse.validating.places import Place
from mirparse.validating.program import Program
from mirparse.validating.symbols import NEW, OLD, Execution, Lane, Symbol, Write, symbols_in

# The passes that move, copy, merge and assign. They know two values to be equal only by copies.
_MOVING = """machine-cse early-machinelicm machinelicm machine-sink postra-machine-sink dead-mi-elimination
    phi-node-elimination twoaddressinstruction register-coalescer rename-independent-subregs
    machine-scheduler postmisched post-RA-sched greedy regallocbasic regallocfast virtregrewriter
    stack-slot-coloring machine-cp branch-folder block-placement tailduplication early-tailduplication"""
# These put one value for a related one, even where they add and remove no computation.
_REASONING = re.compile("peephole|combine|simplify|legaliz|copies|fold(?!er)")
_KINSHIP = 3  # computations between a value and one that a pass may know to be equal


def only_moves(pass_name: str | None) -> bool:
    return common_name(pass_name or "") in map(common_name, _MOVING.split())


class Read(NamedTuple):
    """One side of a witness."""

    execution: Execution
    position: int  # among its inputs; -1 for the memory that it loads
    lane: Lane

    @property
    def write(self) -> Write:
        return self.execution.inputs[self.position]

    @property
    def symbol(self) -> Symbol:
        return self.lane[0]

    def trail(self) -> list[Write]:
        return list(self.write.trail(self.lane))


class Evidence:
    """What is known of a pass, by its name and by the instructions that it added and removed."""

    def __init__(self, old: Program, new: Program, world: World, pass_name: str | None) -> None:
        assert new.function.target
        name, conventions = common_name(pass_name or ""), new.function.target.conventions
        self.only_moves = only_moves(pass_name)
        self._is_opaque = name in map(common_name, conventions.opaque_passes)
        self.reasons = bool(_REASONING.search(name))
        self.knows_dead_lanes = name == common_name("rename-independent-subregs")
        self._knows_kin = self.reasons or old.opcodes != new.opcodes
        self._programs, self._world = (old, new), world
        self._gained, self._lost = new.operations - old.operations, old.operations - new.operations

    def is_lost(self, before: Read, now: Read) -> bool:
        """For a read of what nothing wrote: whether the pass cannot have put the value there unseen."""
        moves = [each.instr for each in now.trail() if each.instr and each.sources]
        if self._stores_unseen and any(each.may_load for each in moves):
            return False
        old = execution_of(before.symbol, OLD)
        is_gone = old and old.step.operation in self._lost
        is_copied_instead = is_gone and any(each.opcode != "COPY" for each in moves)
        return self.only_moves or not is_copied_instead  # as an address may be from a base pointer

    @cached_property
    def _stores_unseen(self) -> bool:
        """Whether the pass made stores with no memory operand, as it may of a spill."""
        had, has = (
            sum(bool(each.may_store) and "frame-setup" not in each.flags for each in side.unannounced)
            for side in self._programs
        )
        return has > had

    def is_overwritten(self, before: Read, now: Read) -> bool:
        """Whether code that the pass added has put something unrelated where the value still waited."""
        was, symbol, trail = before.symbol, now.symbol, before.trail()
        if self._is_opaque or is_on(symbol, OLD) or not self._stays(was) or _is_constant(was):
            return False
        if _are_related(was, symbol) or any(each.place and each.place.is_slot for each in trail):
            return False
        write = now.trail()[-1]
        if write.instr and _may_keep_what_was_there(write.instr):
            return False
        waiting = next((each for each in trail if _overlap(each.place, write.place)), None)
        while write.overwritten and not any(is_on(each, OLD) for each in symbols_in(write.content)):
            write = write.overwritten
        # Unless the same instruction put it there, the new code may stand for one that brought it back.
        writers = [each and each.instr and each.instr.opcode for each in (waiting, write)]
        is_lost = waiting and was in symbols_in(write.content) and writers[OLD] == writers[NEW]
        return bool(is_lost) and not self._is_saved(was, write.place)

    def _is_saved(self, symbol: Symbol, place: Place | None) -> bool:
        """Whether the pass's own code reads it, perhaps to bring it back."""
        if place and place.text[1:] in self._world.target.conventions.ignorable_uses:  # which it reads unseen
            return True
        added = (
            each.executions[NEW] for each in self._world.computations.values() if not each.executions[OLD]
        )
        reads = (
            write for each in added if each and each.step.operation in self._gained for write in each.inputs
        )
        return any(symbol in symbols_in(each.content) for each in reads)

    def is_another_value(self, before: Read, now: Read, is_strict: bool) -> bool:
        """A pass that only moves is held to every value. Any other may know two to be equal by what they
        mean, so it is accused only where a value that is still computed gives way to an unrelated one."""
        was, symbol = before.symbol, now.symbol
        old, new = execution_of(was, OLD), execution_of(symbol, NEW)
        if was is not symbol and old and new and self._are_counted_anew(old, new):
            return False
        is_alike = old and new and old.instr.opcode == new.instr.opcode and _inputs(was) == _inputs(symbol)
        if is_strict:
            has_other_numbers = old and new and old.step.operation != new.step.operation
            if is_alike and has_other_numbers and now.execution.step.is_branch:
                return False  # a target may invert a branch in the instruction that makes its condition
            if self._is_made_anew(old, new) and _is_constant(was) and _is_constant(symbol):
                return False
            is_old = is_on(symbol, OLD) or self._both_stay(old, new)
            return is_old and not self._is_replaced(before, now) and not _may_be_dead_lane(before, now)
        if self._is_opaque or not (is_on(symbol, OLD) and self._stays(was)):
            return False
        if was is symbol:  # other lanes of it
            return not self.reasons
        are_kin = self._knows_kin and (_are_related(was, symbol) or is_alike or _is_constant(was))
        return not (are_kin or (_is_constant(was) and _is_constant(symbol)))

    def _are_counted_anew(self, old: Execution, new: Execution) -> bool:
        """Volatile loads are told apart by their turns, which shift where one is folded or unfolded."""
        operation, memory = old.step.operation, old.step.memory
        has_other_count = operation in self._gained or operation in self._lost
        return bool(memory and memory.ordered) and operation == new.step.operation and has_other_count

    def _is_made_anew(self, old: Execution | None, new: Execution | None) -> bool:
        """As where rematerialising must spare the flags, and so takes another opcode."""
        return bool(
            old and new and old.instr.opcode != new.instr.opcode and new.step.operation in self._gained
        )

    def _both_stay(self, old: Execution | None, new: Execution | None) -> bool:
        """Whether neither instruction is the pass's own work. Commuting may turn one into the other."""
        if not new or (old and old.step.is_commutable and new.step.is_commutable):
            return False
        return new.step.operation not in self._gained and not (old and old.step.operation in self._lost)

    def _is_replaced(self, before: Read, now: Read) -> bool:
        """Whether an instruction has gone for another, or for what was only taken for a plain move."""
        old, new = execution_of(before.symbol, OLD), execution_of(now.symbol, NEW)
        if not old or before.symbol is now.symbol or old.step.operation not in self._lost:
            return False
        if new and old.step.is_commutable and _inputs(before.symbol) == _inputs(now.symbol):
            return True
        if is_reserved(now.symbol) or (new and self._growth(new) > 0):
            return True
        user = now.execution.instr.opcode
        has_folded = any(each and each.partition(" ")[0] == user for each in self._gained)  # as an offset
        is_by_guess = any(each.instr and each.sources and each.instr.opcode != "COPY" for each in now.trail())
        return (has_folded or is_by_guess or self._may_fold_reloads) and now.symbol in _inputs(before.symbol)

    @cached_property
    def _may_fold_reloads(self) -> bool:
        """With its only input folded, an instruction looks like a plain reload."""
        had, has = (each.reloads for each in self._programs)
        return bool(has - had)

    def _stays(self, symbol: Symbol) -> bool:
        """Whether the new function still computes it, and has lost no instruction that may have."""
        old = execution_of(symbol, OLD)
        return is_on(symbol, NEW) and not (old and self._growth(old) < 0)

    def _growth(self, execution: Execution) -> int:
        had, has = (each.opcodes[execution.instr.opcode] for each in self._programs)
        return has - had


def execution_of(symbol: Symbol, side: int) -> Execution | None:
    return symbol.computation.executions[side] if symbol.computation else None


def is_on(symbol: Symbol, side: int) -> bool:
    """Whether a function has the value, on any path."""
    return symbol.kind == "entry" or execution_of(symbol, side) is not None


def is_reserved(symbol: Symbol) -> bool:
    """Whether it is what a reserved register holds on entry."""
    return symbol.kind == "entry" and isinstance(symbol.name, int)


def is_left_over(before: Read, now: Read) -> bool:
    """Whether it is a part of a physical register that reads as undefined: one that the old block does not
    list, or that the allocator has left out of the new block's lane mask."""
    was, part = _inherited_part(before), _inherited_part(now)
    return bool((was and not listed_parts(was[0]) & was[1]) or (part and masked_out(part[0]) & part[1]))


def _inherited_part(read: Read) -> tuple[MachineBasicBlock, int] | None:
    """The block of a read, and the parts of a smaller register that was written before that block."""
    block, (whole, *parts) = read.execution.instr.block, read.trail()
    function = block and block.function
    if not (whole.sources[1:] and parts and block and function and function.target):
        return None
    place, instr = parts[0].place, parts[0].instr
    is_inherited = instr and instr.block is not block and function.tracks_reg_liveness
    return (block, function.target.parts.of_register[place.text[1:]]) if place and is_inherited else None


def _may_be_dead_lane(before: Read, now: Read) -> bool:
    """The coalescer knows that some lanes of a register were undefined, and the allocator uses them for
    other values. A dump shows only that the whole was written, and then a part."""
    virtual = [each.place for each in before.trail() if each.place and not each.place.cells]
    writes = [each for each in virtual if each.key == virtual[0].key]
    is_assigned = now.execution.step.reads[now.position].cells
    return bool(is_assigned and writes and writes[0].lanes and not writes[-1].lanes and now.write.sources[1:])


def _may_keep_what_was_there(instr: MachineInstr) -> bool:
    """Some of it, by a tie; or all of it, where a predicated def is also an implicit use."""
    results = {each.register for each in instr.defs if not each.is_implicit}
    return bool(instr.ties) or any(each.is_implicit and each.register in results for each in instr.uses)


def _overlap(first: Place | None, second: Place | None) -> bool:
    return bool(first and second and (first.key == second.key or set(first.cells) & set(second.cells)))


def _inputs(symbol: Symbol) -> set[Symbol]:
    execution = execution_of(symbol, OLD) or execution_of(symbol, NEW)
    found = {each for write in execution.inputs for each in symbols_in(write.content)} if execution else set()
    return {each for each in found if each.kind in ("result", "entry") and each is not UNTOUCHED}


def _is_constant(symbol: Symbol) -> bool:
    """Whether it hangs on nothing but numbers and reserved registers."""
    return is_reserved(symbol) if symbol.kind == "entry" else all(map(is_reserved, _inputs(symbol)))


def _ancestors(symbol: Symbol) -> set[Symbol]:
    found, generation = set[Symbol](), {symbol}
    for _ in range(_KINSHIP):
        found |= (generation := {each for child in generation for each in _inputs(child)})
    return found


def _are_related(first: Symbol, second: Symbol) -> bool:
    """Whether one is made from the other, or both from the same."""
    shared = (each for each in _inputs(first) & _inputs(second) if not _is_constant(each))
    return first in _ancestors(second) or second in _ancestors(first) or any(shared)
