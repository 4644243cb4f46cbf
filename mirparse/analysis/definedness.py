"""Reads of registers that are undefined, killed, or not defined on every path, as llc's verifier sees them.

Unlike liveness, it trusts `killed`, `dead` and `liveins:`, and a def of any part defines a virtual register.
"""

from collections import deque
from collections.abc import Iterator
from itertools import starmap
from typing import Literal, NamedTuple

from mirparse.analysis.dataflow import PHYSICAL, Key, Step, flattened, parts_in, solve_graph
from mirparse.analysis.effects import Access, Effect, Effects, place_of
from mirparse.analysis.graph import graph_of
from mirparse.analysis.reserved import pristine_registers, reserved_registers
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, Mention
from mirparse.values.registers import PhysicalRegister, VirtualRegister
from mirparse.values.statements import PHIS, LiveIn

ENTERED_FROM_OUTSIDE = frozenset({"landing-pad", "inlineasm-br-indirect-target"})


class UndefinedRead(NamedTuple):
    cause: Literal["not live", "no def", "killed above", "killed in a block before", "not on every path"]
    read: Mention
    kill: Mention | None = None


class UndefinedLiveIn(NamedTuple):
    block: MachineBasicBlock
    livein: LiveIn
    source: MachineBasicBlock  # the predecessor at whose end no part of it is live
    kill: Mention | None  # in that block


class _Block:
    """What one block does to registers."""

    def __init__(self) -> None:
        self.defined: dict[Key, int] = {}  # at its end, by its own defs
        self.killed: dict[Key, Mention] = {}
        self.wanted: dict[Key, list[tuple[MachineInstr, Access]]] = {}  # from its predecessors
        self.wanted_at_end: dict[Key, list[Mention]] = {}  # by its successors' PHIs
        self.physical = 0  # the parts that are live at its end
        self.physical_kills: list[tuple[Access, MachineInstr]] = []


def _mention(instr: MachineInstr, access: Access) -> Mention:
    return Mention(instr, access.position, access.operand)


def _partial_defs(effect: Effect) -> tuple[Access, ...]:
    """Each reads the rest of its register."""
    return tuple(each for each in effect.defs if each.operand.subregister and not each.operand.is_undef)


class Definedness:
    """A physical register is followed only with the target and `tracksRegLiveness`, and if not reserved."""

    def __init__(self, function: MachineFunction) -> None:
        self._function, self._graph, self._effects = function, graph_of(function), Effects(function)
        target = self._target = function.target
        self.reserved = (
            reserved_registers(function).possibly if target and function.tracks_reg_liveness else None
        )
        self._pristine = target.parts.of_registers[pristine_registers(function)] if target else 0
        self._has_def = {each.register.name for each in function.virtual_operands() if each.is_def}
        self._blocks = [_Block() for _ in self._graph.blocks]
        self.reads = [
            read
            for block, state in zip(self._graph.blocks, self._blocks, strict=True)
            for read in self._walk(block, state)
        ]
        self.reads += self._across_blocks()

    def _walk(self, block: MachineBasicBlock, state: _Block) -> Iterator[UndefinedRead]:
        state.physical = self._pristine
        for key, parts in (place_of(each.register, self._target) for each in block.liveins):
            state.physical |= parts * (key == PHYSICAL)
        bundle: list[tuple[MachineInstr, Effect]] = []
        for instr in block.instructions:
            if bundle and not instr.bundled:
                self._finish(state, bundle)
            bundle.append((instr, effect := self._effects.of(instr)))
            for access in effect.uses + _partial_defs(effect) if effect.defines_part else effect.uses:
                is_defined = (
                    state.physical & access.parts if access.key == PHYSICAL else access.key in state.defined
                )
                if not (is_defined or "internal" in access.operand.flags) and (
                    fault := self._read(state, instr, access)
                ):
                    yield fault
            for number, access in effect.phi_inputs:
                if (source := self._function.blocks.get(number)) and access.key in self._has_def:
                    self._blocks[self._graph.position[source]].wanted_at_end.setdefault(
                        access.key, []
                    ).append(_mention(instr, access))
        self._finish(state, bundle)

    def _finish(self, state: _Block, bundle: list[tuple[MachineInstr, Effect]]) -> None:
        """After a bundle's reads comes what ends, and then what begins. Empties the list."""
        for instr, effect in bundle:
            if effect.clobbers:
                state.physical &= ~effect.clobbers
            for access in effect.ends:
                if access.key == PHYSICAL:
                    state.physical &= ~access.parts
                    state.physical_kills.append((access, instr))
                else:
                    state.defined.pop(access.key, None)
                    if not access.operand.is_def:
                        state.killed[access.key] = _mention(instr, access)
        for _, effect in bundle:
            for _, operand, key, parts in effect.defs:
                if "dead" in operand.flags:
                    continue
                if key == PHYSICAL:
                    state.physical |= parts
                else:
                    state.defined[key] = 1
        bundle.clear()

    def _read(self, state: _Block, instr: MachineInstr, access: Access) -> UndefinedRead | None:
        """The fault, if any, in reading a register that the block has not defined."""
        key, register = access.key, access.operand.register
        if type(register) is not VirtualRegister:
            is_excused = (
                key != PHYSICAL
                or self._may_be_reserved(str(register.name))
                or self._is_covered(instr, access)
            )
            return None if is_excused else UndefinedRead("not live", _mention(instr, access))
        if key not in self._has_def:
            return UndefinedRead("no def", _mention(instr, access))
        if key in state.killed:
            return UndefinedRead("killed above", _mention(instr, access), state.killed[key])
        if instr.opcode not in PHIS:
            state.wanted.setdefault(key, []).append((instr, access))
        return None

    def _may_be_reserved(self, name: str) -> bool:
        if self.reserved is None or name in self.reserved or not (target := self._target):
            return True
        return target.conventions.reserves_tuples_with_parts and not self.reserved.isdisjoint(
            target.register_file.subregisters(name)
        )

    def _is_covered(self, instr: MachineInstr, access: Access) -> bool:
        """llc is content with another implicit operand that has all the register's units."""
        target, register = self._target, access.operand.register
        others = {
            each.register for each in instr.implicit_operands if isinstance(each.register, PhysicalRegister)
        } - {register}
        return bool(target) and any(
            not access.parts & ~target.parts.written_with[str(each.name)] for each in others if target
        )

    def _across_blocks(self) -> Iterator[UndefinedRead]:
        """What is needed at the end of a block that killed it, or of an entry block that lacks it."""
        needs = [
            [*each.wanted, *(key for key in each.wanted_at_end if key not in each.defined)]
            for each in self._blocks
        ]
        # What the entry block defines and no block kills is defined everywhere.
        safe = {key for entry in self._blocks[:1] for key in entry.defined}
        safe.difference_update(*(each.killed for each in self._blocks))
        if not (doubtful := set[Key]().union(*needs) - safe):
            return
        steps = [
            Step(dict.fromkeys(each.defined.keys() & doubtful, 1), {key: 1 for key in own if key in doubtful})
            for each, own in zip(self._blocks, needs, strict=True)
        ]
        solve_graph(self._graph.predecessors, steps)
        for node, (state, step) in enumerate(zip(self._blocks, steps, strict=True)):
            candidates = state.killed if node else [*flattened(step.inflow), *state.wanted_at_end]
            for key in dict.fromkeys(candidates):
                if key not in state.defined and (key in state.wanted_at_end or parts_in(step.inflow, key)):
                    kill = state.killed.get(key)
                    for read in self._reads_after(node, key):
                        yield UndefinedRead(
                            "killed in a block before" if kill else "not on every path", read, kill
                        )

    def _reads_after(self, start: int, key: Key) -> Iterator[Mention]:
        """The reads that no def separates from the end of a block, the nearest first."""
        pending, seen = deque([start]), set[int]()
        while pending:
            yield from self._blocks[node := pending.popleft()].wanted_at_end.get(key, ())
            for successor in (each for each in self._graph.successors[node] if each not in seen):
                seen.add(successor)
                yield from starmap(_mention, self._blocks[successor].wanted.get(key, ()))
                if key not in self._blocks[successor].defined:
                    pending.append(successor)

    def early_reads(self) -> list[Mention]:
        """Reads in the entry block that come before any def. The verifier overlooks them; passes do not."""
        wanted = (each for state in self._blocks[:1] for reads in state.wanted.values() for each in reads)
        return list(starmap(_mention, wanted))

    def liveins(self) -> Iterator[UndefinedLiveIn]:
        """Each live-in with each predecessor that kills or lacks it."""
        graph = self._graph
        for node, block in enumerate(graph.blocks):
            for livein in block.liveins if node else ():
                key, parts = place_of(livein.register, self._target)
                if key != PHYSICAL or self._may_be_reserved(livein.register.name):
                    continue
                for source in (
                    each for each in graph.predecessors[node] if not self._blocks[each].physical & parts
                ):
                    kills = (
                        _mention(instr, each)
                        for each, instr in reversed(self._blocks[source].physical_kills)
                        if each.parts & parts
                    )
                    yield UndefinedLiveIn(block, livein, graph.blocks[source], next(kills, None))
