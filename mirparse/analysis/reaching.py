"""Which defs reach each use of a register, and which stores each load from a spill slot."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

from mirparse.analysis.branches import is_predicated
from mirparse.analysis.dataflow import PHYSICAL, Key, PartsByKey, Step, parts_in, solve_graph
from mirparse.analysis.effects import Access, Effect, Effects, place_of
from mirparse.analysis.graph import graph_of
from mirparse.analysis.slots import spill_slots
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.targets.parts import ALL_PARTS, set_bits, union
from mirparse.values.registers import PhysicalRegister


class Source(NamedTuple):
    """Where a value may come from.

    A 'clobber' is a call whose mask does not preserve it, and 'outside' is what an excerpt does not show.
    """

    kind: Literal["def", "clobber", "caller", "unwinder", "outside"]
    instr: MachineInstr | None = None


Sources = tuple[Source, ...]
# For each key, the writes that are not wholly overwritten, each with the parts that are left of it.
_Writes = dict[Key, list[tuple[int, Source]]]


class _OpenRead(NamedTuple):
    """A read of which some parts come from before the block."""

    answer: list[Source]  # so far, the sources of the others
    node: int
    key: Key
    parts: int


def _write(writes: _Writes, key: Key, parts: int, source: Source) -> None:
    earlier = writes.get(key) if parts != ALL_PARTS else None
    writes[key] = [(left, each) for had, each in earlier if (left := had & ~parts)] if earlier else []
    writes[key].append((parts, source))


class ReachingDefs:
    """The members of a bundle act at once, but for their `internal` uses. An unknown mask stops no def.

    Nothing is said of an implicit use of the stack pointer, which every call has.
    """

    def __init__(self, function: MachineFunction) -> None:
        self._function, self._graph, self._effects = function, graph_of(function), Effects(function)
        self._slots = spill_slots(function)
        self._pads = {
            node for node, block in enumerate(self._graph.blocks) if "landing-pad" in block.label.flags
        }
        self._found = defaultdict[MachineInstr, dict[int, list[Source]]](dict)
        self._open: list[_OpenRead] = []
        self._may_keep: dict[MachineInstr | None, list[list[Source]]] = {}  # what each predicated store finds
        self._at_throw: dict[int, _Writes] = {}  # after the last call of each block that has a landing pad
        self._phi_reads: list[tuple[MachineInstr, int, Access]] = []
        self._has_unknown_register = False  # which may overlap any other
        target = function.target
        self._stack_pointers = target.conventions.stack_pointers if target else ()
        self._zero = target.parts.of_registers[frozenset(target.conventions.zero_registers)] if target else 0
        ends = [self._scan(node, block) for node, block in enumerate(self._graph.blocks)]
        for instr, number, (position, _, key, parts) in self._phi_reads:  # at the end of the predecessor
            if source := function.blocks.get(number):
                node = self._graph.position[source]
                self._found[instr][position] = self._read(node, key, parts, ends[node])
        if self._open:
            self._close_reads(ends)

    def of(self, instr: MachineInstr) -> dict[int, Sources]:
        """By the position of each use for which it is known; a memory operand's comes after the operands'."""
        found, operands = {}, instr.content.operands
        for position, sources in self._found.get(instr, {}).items():
            register = getattr(operands[position], "register", None) if position < len(operands) else None
            if self._may_keep and not register:
                sources = self._with_kept(sources)
            if type(register) is not PhysicalRegister or (sources and not self._has_unknown_register):
                found[position] = tuple(sorted(set(sources), key=self._order) if sources[1:] else sources)
        return found

    def _with_kept(self, stores: list[Source]) -> list[Source]:
        found, pending = set[Source](), [*stores]
        while pending:
            if (store := pending.pop()) not in found:
                found.add(store)
                pending += chain.from_iterable(self._may_keep.get(store.instr, ()))
        return list(found)

    def _order(self, source: Source) -> tuple[tuple[int, int], str]:
        return self._function.position(source.instr) if source.instr else (-1, -1), source.kind

    def _scan(self, node: int, block: MachineBasicBlock) -> _Writes:
        """Answers what can be answered within a block, and gives the writes that reach its end."""
        writes: _Writes = {}
        if node in self._pads:
            _write(writes, PHYSICAL, self._from_unwinder(node), Source("unwinder"))
        before = writes  # the bundle at hand
        instrs, may_throw = list(block.instructions), not self._pads.isdisjoint(self._graph.successors[node])
        for instr, following in zip(instrs, [*instrs[1:], None], strict=True) if instrs else ():
            effect = self._effects.of(instr)
            if not instr.bundled:
                before = dict(writes) if following and following.bundled else writes
            for number, access in effect.phi_inputs:
                self._phi_reads.append((instr, number, access))
            for position, operand, key, parts in () if effect.phi_inputs else effect.uses:
                if key == PHYSICAL and (
                    parts & self._zero
                    or (operand.is_implicit and operand.register.name in self._stack_pointers)
                ):
                    continue
                self._has_unknown_register |= key != PHYSICAL and type(operand.register) is PhysicalRegister
                visible = writes if "internal" in operand.flags else before
                self._found[instr][position] = self._read(node, key, parts, visible)
            self._note_writes(instr, effect, node, writes)
            if may_throw and instr.is_call:
                self._at_throw[node] = dict(writes)
        return writes

    def _note_writes(self, instr: MachineInstr, effect: Effect, node: int, writes: _Writes) -> None:
        if effect.clobbers:
            _write(writes, PHYSICAL, effect.clobbers, Source("clobber", instr))
        for _, operand, key, _ in effect.defs:
            self._has_unknown_register |= key != PHYSICAL and type(operand.register) is PhysicalRegister
            target = self._effects.target if key == PHYSICAL else None
            parts = target.parts.written_with[str(operand.register.name)] if target else effect.writes[key]
            _write(writes, key, parts, Source("def", instr))
        if accesses := self._slots and self._slots.accesses(instr):
            for access in (each for each in accesses if each.loads):
                self._found[instr][access.position] = self._read(node, access.slot, access.bytes, writes)
            for access in (each for each in accesses if each.stores):
                if is_predicated(instr):
                    kept = self._read(node, access.slot, access.bytes, writes)
                    self._may_keep.setdefault(instr, []).append(kept)
                _write(writes, access.slot, access.bytes, Source("def", instr))

    def _from_unwinder(self, node: int) -> int:
        """A landing pad's live-ins that the call which threw does not preserve."""
        before = (
            each
            for source in self._graph.predecessors[node][:1]
            for each in reversed(self._graph.blocks[source].instructions)
        )
        return next(filter(None, (self._effects.of(each).clobbers for each in before)), 0) & self._listed(
            node
        )

    def _listed(self, node: int) -> int:
        places = (place_of(each.register, self._effects.target) for each in self._graph.blocks[node].liveins)
        return union(parts for key, parts in places if key == PHYSICAL)

    def _read(self, node: int, key: Key, parts: int, writes: _Writes) -> list[Source]:
        """The sources in its block. Those from before it are added to this list later."""
        answer = []
        for left, source in writes.get(key, ()):
            if left & parts:
                answer.append(source)
                parts &= ~left
        if parts:
            self._open.append(_OpenRead(answer, node, key, parts))
        return answer

    def _close_reads(self, ends: list[_Writes]) -> None:
        """What flows for each key is a bit for each write of each of its pieces."""
        wanted: PartsByKey = {}
        for read in self._open:
            wanted[read.key] = wanted.get(read.key, 0) | read.parts
        writes = defaultdict[Key, list[tuple[int, int, Source]]](list)
        successors = self._with_throws()
        ends = [*ends, *self._at_throw.values(), dict(self._at_entry(wanted))]
        for node, end in enumerate(ends):
            for key in end.keys() & wanted.keys():
                writes[key] += ((node, parts & wanted[key], source) for parts, source in end[key])
        steps = [Step({}, {}) for _ in ends]
        meanings: dict[Key, list[tuple[int, Source]]] = {}  # by bit
        for key, its_writes in writes.items():
            meaning = meanings.setdefault(key, [])
            for piece in _pieces(wanted[key], {parts for _, parts, _ in its_writes}):
                writers = [(steps[node], source) for node, parts, source in its_writes if parts & piece]
                all_bits = (1 << len(writers)) - 1 << len(meaning)
                for step, source in writers:
                    step.removed[key] = step.removed.get(key, 0) | all_bits
                    step.added[key] = step.added.get(key, 0) | 1 << len(meaning)
                    meaning.append((piece, source))
        solve_graph(successors, steps)
        for answer, node, key, parts in self._open:
            reaching = (meanings[key][bit] for bit in set_bits(parts_in(steps[node].inflow, key)))
            answer += (source for piece, source in reaching if piece & parts)

    def _with_throws(self) -> list[list[int]]:
        """The successors of the blocks, of each block's part up to a call that throws, and of the caller."""
        graph = self._graph
        twins = {node: twin for twin, node in enumerate(self._at_throw, len(graph.blocks))}
        onward = [
            [each for each in its if each not in self._pads] if node in twins else its
            for node, its in enumerate(graph.successors)
        ]
        onward += ([each for each in graph.successors[node] if each in self._pads] for node in twins)
        return [[*its, *(twins[each] for each in its if each in twins)] for its in (*onward, [0])]

    def _at_entry(self, wanted: PartsByKey) -> Iterator[tuple[Key, list[tuple[int, Source]]]]:
        if self._function.is_excerpt:
            yield from ((key, [(ALL_PARTS, Source("outside"))]) for key in wanted)
        else:
            yield PHYSICAL, [(self._listed(0), Source("caller"))]


def _pieces(whole: int, written: set[int]) -> list[int]:
    """Cuts a set of parts so that each piece is written whole or not at all."""
    pieces = [whole]
    for parts in written:
        pieces = [half for piece in pieces for half in (piece & parts, piece & ~parts) if half]
    return pieces


def reaching_defs(function: MachineFunction) -> ReachingDefs:
    return function.derived(ReachingDefs)
