"""Which defs reach each use of a register, virtual or physical."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, NamedTuple

from mirparse.analysis.graph import graph_of, post_order
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.operands import BlockRef, Operand
from mirparse.values.registers import (
    CustomRegisterMask,
    PhysicalRegister,
    RegisterMask,
    RegisterOperand,
)
from mirparse.values.statements import PHIS


class Source(NamedTuple):
    """Where a register's value may come from.

    A 'clobber' is a call whose mask does not preserve it, and 'outside' is what an excerpt does not show.
    """

    kind: Literal["def", "clobber", "caller", "unwinder", "outside"]
    instr: MachineInstr | None = None


_CALLER, _UNWINDER, _OUTSIDE = Source("caller"), Source("unwinder"), Source("outside")

# What is written at once: a physical register's unit, or a virtual register or one of its lanes, as text.
_Part = int | str
_Parts = tuple[_Part, ...]
_Writes = dict[_Part, Source]
# A use of which some parts come from outside: its instruction, position and block, those parts, and the
# sources of the others.
_OpenRead = tuple[MachineInstr, int, int, _Parts, set[Source | None]]


class _Accesses:
    """The parts that each operand of a function reads or writes, by the operand's id.

    An operand is left out where the tables cannot tell what it overlaps, so nothing is said of it.
    """

    def __init__(self, function: MachineFunction, operands: Iterable[Operand]) -> None:
        self.function, self.target = function, function.target
        self.reads: dict[int, _Parts] = {}
        self.writes: dict[int, _Parts] = {}
        self.clobbers: dict[int, _Parts] = {}
        self.reserved: set[_Part] = set()
        virtual: list[RegisterOperand] = []
        physical: list[RegisterOperand] = []
        masks: list[Operand] = []
        for operand in operands:
            if type(operand) is RegisterOperand:
                (physical if type(operand.register) is PhysicalRegister else virtual).append(operand)
            elif type(operand) is RegisterMask or type(operand) is CustomRegisterMask:
                masks.append(operand)
        self._add_virtual(virtual)
        self._add_physical(physical, masks)

    def _add(self, operand: RegisterOperand, parts: _Parts) -> None:
        if operand.is_def:
            self.writes[id(operand)] = parts
        elif parts and "undef" not in operand.flags:
            self.reads[id(operand)] = parts

    def _add_virtual(self, operands: list[RegisterOperand]) -> None:
        split: dict[str, int] = {}  # the lanes of those that are written in pieces; -1 if one is unknown
        for operand in operands:
            if operand.subregister and operand.is_def:
                name = operand.register.text
                split[name] = split.get(name, 0) | self._lanes(operand)
        for operand in operands:
            name = operand.register.text
            if name not in split:
                self._add(operand, (name,))
            elif split[name] >= 0:
                self._add(operand, self._pieces(operand, split[name]))

    def _lanes(self, operand: RegisterOperand) -> int:
        index = self.target and self.target.register_file.index(operand.subregister or "")
        return index.lanes if index else -1

    def _pieces(self, operand: RegisterOperand, split: int) -> _Parts:
        """Each of its lanes that is in `split`, and the register's name for all its others."""
        name = operand.register.text
        lanes = -1 if operand.is_def and operand.is_undef else self._lanes(operand)
        own = [f"{name}:{lane}" for lane in _set_bits(lanes & split)]
        return (*own, name) if lanes & ~split & self._all_lanes(operand) else tuple(own)

    def _all_lanes(self, operand: RegisterOperand) -> int:
        assert self.target
        name = self.function.register_info(operand).class_or_bank
        its_class = self.target.register_file.register_class(name or "")
        return its_class.lanes if its_class else -1

    def _add_physical(self, operands: list[RegisterOperand], masks: list[Operand]) -> None:
        target, names = self.target, {str(each.register.name) for each in operands} - {"noreg"}
        if not (target and names and names <= target.registers):
            return
        names.difference_update(target.conventions.zero_registers)
        units = {name: tuple(target.units(name)) for name in names}
        stack_pointers = target.conventions.stack_pointers
        for operand in operands:
            name = str(operand.register.name)
            if operand.is_def or not (operand.is_implicit and name in stack_pointers):
                self._add(operand, units.get(name, ()))
        self.reserved.update(*map(units.__getitem__, names & target.register_file.always_reserved))
        used = set(chain(*units.values())) - self.reserved
        for mask in masks:
            if (kept := target.preserved_units(mask)) is not None:
                self.clobbers[id(mask)] = tuple(used - kept)


class ReachingDefs:
    """The classic analysis, with a bit for each def that is the last of its part in a block.

    The members of a bundle act at once, but for their `internal` uses. An unknown mask stops no def.
    Nothing is said of an implicit use of the stack pointer, which every call has.
    """

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._graph = graph_of(function)
        self._found = defaultdict[MachineInstr, dict[int, tuple[Source, ...]]](dict)
        self._open: list[_OpenRead] = []
        contents = (instr.content for block in self._graph.blocks for instr in block.instructions)
        operands = list(chain.from_iterable(content.operands for content in contents))
        self._accesses = _Accesses(function, dict(zip(map(id, operands), operands, strict=True)).values())
        self._phi_reads: list[tuple[MachineInstr, int, int, _Parts]] = []
        last_writes = [self._scan(node, block) for node, block in enumerate(self._graph.blocks)]
        for instr, position, node, parts in self._phi_reads:
            self._read(instr, position, node, parts, last_writes[node])
        self._close_reads(last_writes)

    def of(self, instr: MachineInstr) -> dict[int, tuple[Source, ...]]:
        """By the position of each use for which it is known. Defs are in layout order."""
        return self._found.get(instr, {})

    def _scan(self, node: int, block: MachineBasicBlock) -> _Writes:
        """Answers what can be answered within a block, and gives the last write of each part."""
        reads, writes, clobbers = self._accesses.reads, self._accesses.writes, self._accesses.clobbers
        last: _Writes = dict.fromkeys(self._from_unwinder(node), _UNWINDER)
        in_bundle: _Writes = {}
        for instr in block.instructions:
            if in_bundle and not instr.bundled:
                last.update(in_bundle)
                in_bundle.clear()
            content = instr.content
            written: _Parts = ()
            clobbered: _Parts = ()
            for position, operand in enumerate(content.operands):
                if (key := id(operand)) in writes:
                    written += writes[key]
                elif key not in reads:
                    clobbered = clobbers.get(key, clobbered)
                elif content.opcode in PHIS:
                    self._note_phi_read(instr, position, reads[key])
                else:
                    is_internal = in_bundle and "internal" in getattr(operand, "flags", ())
                    self._read(instr, position, node, reads[key], last | in_bundle if is_internal else last)
            if clobbered:
                in_bundle.update(dict.fromkeys(clobbered, Source("clobber", instr)))
            if written:
                source = Source("def", instr)
                for part in written:
                    in_bundle[part] = source
        return last | in_bundle

    def _note_phi_read(self, instr: MachineInstr, position: int, parts: _Parts) -> None:
        """A PHI reads at the end of the predecessor."""
        for ref in instr.content.operands[position + 1 : position + 2]:
            if isinstance(ref, BlockRef) and (block := self._function.blocks.get(ref.number)):
                self._phi_reads.append((instr, position, self._graph.position[block], parts))

    def _from_unwinder(self, node: int) -> Iterator[_Part]:
        """A landing pad's live-ins that the call which threw does not preserve."""
        blocks, target = self._graph.blocks, self._accesses.target
        if "landing-pad" not in blocks[node].label.flags or not target:
            return
        names = (str(live.register.name) for live in blocks[node].liveins)
        units = {unit for name in names if name in target.registers for unit in target.units(name)}
        for source in self._graph.predecessors[node][:1]:
            operands = (
                each for instr in reversed(blocks[source].instructions) for each in instr.content.operands
            )
            clobbered = next(filter(None, map(self._accesses.clobbers.get, map(id, operands))), ())
            yield from units.intersection(clobbered)

    def _read(self, instr: MachineInstr, position: int, node: int, parts: _Parts, last: _Writes) -> None:
        inside = set(map(last.get, parts))
        if None in inside:
            outside = parts if len(inside) == 1 else tuple([part for part in parts if part not in last])
            self._open.append((instr, position, node, outside, inside))
        else:
            self._answer(instr, position, inside)

    def _answer(self, instr: MachineInstr, position: int, found: set[Source | None]) -> None:
        sources = tuple(filter(None, found))
        self._found[instr][position] = (
            sources if len(sources) < 2 else tuple(sorted(sources, key=self._order))
        )

    def _close_reads(self, last_writes: list[_Writes]) -> None:
        wanted = {part for _, _, _, parts, _ in self._open for part in parts}
        is_excerpt = self._function.is_excerpt
        inputs = [part for part in wanted - self._accesses.reserved if is_excerpt or isinstance(part, int)]
        sources = [_OUTSIDE if is_excerpt else _CALLER] * len(inputs)  # by their bits
        bits_of: dict[_Part, int] = dict.fromkeys(wanted, 0)
        bits_of.update({part: 1 << bit for bit, part in enumerate(inputs)})
        at_entry = (1 << len(inputs)) - 1
        generated = []
        for last in last_writes:
            first = len(sources)
            for part in wanted.intersection(last):
                bits_of[part] |= 1 << len(sources)
                sources.append(last[part])
            generated.append((1 << len(sources)) - (1 << first))
        killed = [sum(map(bits_of.__getitem__, wanted.intersection(last))) for last in last_writes]
        reaching = self._solve(at_entry, generated, killed)
        for instr, position, node, parts, inside in self._open:
            bits = reaching[node] & sum(map(bits_of.__getitem__, parts))
            inside.update(map(sources.__getitem__, _set_bits(bits)))
            if any(inside) or isinstance(parts[0], str):
                self._answer(instr, position, inside)

    def _order(self, source: Source) -> tuple[tuple[int, int], str]:
        return self._function.position(source.instr) if source.instr else (-1, -1), source.kind

    def _solve(self, at_entry: int, generated: list[int], killed: list[int]) -> list[int]:
        """The defs that reach the start of each block."""
        successors = self._graph.successors
        reaching = [at_entry, *[0] * len(successors)]
        order = post_order(successors)[::-1]
        is_pending = [True] * len(successors)
        while any(is_pending):
            for node in order:
                if is_pending[node]:
                    is_pending[node] = False
                    leaving = reaching[node] & ~killed[node] | generated[node]
                    for successor in successors[node]:
                        if leaving & ~reaching[successor]:
                            reaching[successor] |= leaving
                            is_pending[successor] = True
        return reaching


def _set_bits(bits: int) -> Iterator[int]:
    while bits:
        yield (bit := bits.bit_length() - 1)
        bits ^= 1 << bit


def reaching_defs(function: MachineFunction) -> ReachingDefs:
    return function.derived(ReachingDefs)
