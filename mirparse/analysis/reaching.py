"""Which defs reach each use of a register, virtual or physical."""

from collections import defaultdict
from typing import Literal, NamedTuple

from mirparse.analysis.accesses import Accesses, Part, Parts, set_bits
from mirparse.analysis.graph import graph_of
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.operands import BlockRef
from mirparse.values.statements import PHIS


class Source(NamedTuple):
    """Where a register's value may come from.

    A 'clobber' is a call whose mask does not preserve it, and 'outside' is what an excerpt does not show.
    """

    kind: Literal["def", "clobber", "caller", "unwinder", "outside"]
    instr: MachineInstr | None = None


_CALLER, _UNWINDER, _OUTSIDE = Source("caller"), Source("unwinder"), Source("outside")

Sources = tuple[Source, ...]
_Writes = dict[Part, Source]
# A use of which some parts come from outside: its instruction, position and block, those parts, and the
# sources of the others.
_OpenRead = tuple[MachineInstr, int, int, Parts, set[Source | None]]


class ReachingDefs:
    """The classic analysis, with a bit for each def that is the last of its part in a block.

    The members of a bundle act at once, but for their `internal` uses. An unknown mask stops no def.
    Nothing is said of an implicit use of the stack pointer, which every call has.
    """

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._graph = graph_of(function)
        self._found = defaultdict[MachineInstr, dict[int, Sources]](dict)
        self._open: list[_OpenRead] = []
        self._accesses = Accesses(function)
        self._phi_reads: list[tuple[MachineInstr, int, int, Parts]] = []
        last_writes = [self._scan(node, block) for node, block in enumerate(self._graph.blocks)]
        for instr, position, node, parts in self._phi_reads:
            self._read(instr, position, node, parts, last_writes[node])
        self._close_reads(last_writes)

    def of(self, instr: MachineInstr) -> dict[int, Sources]:
        """By the position of each use for which it is known. Defs are in layout order."""
        return self._found.get(instr, {})

    def _scan(self, node: int, block: MachineBasicBlock) -> _Writes:
        """Answers what can be answered within a block, and gives the last write of each part."""
        last: _Writes = {}
        if "landing-pad" in block.label.flags:
            last = dict.fromkeys(self._from_unwinder(node), _UNWINDER)
        in_bundle: _Writes = {}
        accesses = self._accesses.by_block[node]
        for instr, (content, reads, writes, preserved) in zip(block.instructions, accesses, strict=True):
            if in_bundle and not instr.bundled:
                last |= in_bundle
                in_bundle = {}
            for position, parts, is_internal in reads:
                if content.opcode in PHIS:
                    self._note_phi_read(instr, position, parts)
                else:
                    self._read(instr, position, node, parts, last | in_bundle if is_internal else last)
            if preserved is not None:
                in_bundle |= dict.fromkeys(self._accesses.units - preserved, Source("clobber", instr))
            if writes:
                source = Source("def", instr)
                for part in writes:
                    in_bundle[part] = source
        return last | in_bundle

    def _note_phi_read(self, instr: MachineInstr, position: int, parts: Parts) -> None:
        """A PHI reads at the end of the predecessor."""
        for ref in instr.content.operands[position + 1 : position + 2]:
            if isinstance(ref, BlockRef) and (block := self._function.blocks.get(ref.number)):
                self._phi_reads.append((instr, position, self._graph.position[block], parts))

    def _from_unwinder(self, node: int) -> set[int]:
        """A landing pad's live-ins that the call which threw does not preserve."""
        target, accesses = self._function.target, self._accesses
        before = (
            each for source in self._graph.predecessors[node][:1] for each in accesses.by_block[source][::-1]
        )
        preserved = next((each.preserved for each in before if each.preserved is not None), None)
        if preserved is None or not target:
            return set()
        names = (str(live.register.name) for live in self._graph.blocks[node].liveins)
        units = {unit for name in names if name in target.registers for unit in target.units(name)}
        return (units & accesses.units) - preserved

    def _read(self, instr: MachineInstr, position: int, node: int, parts: Parts, last: _Writes) -> None:
        if len(parts) == 1 and parts[0] in last:
            self._found[instr][position] = (last[parts[0]],)
        elif None in (inside := set(map(last.get, parts))):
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
        bits_of: dict[Part, int] = dict.fromkeys(wanted, 0)
        bits_of.update({part: 1 << bit for bit, part in enumerate(inputs)})
        at_entry = (1 << len(inputs)) - 1
        generated, leaving = [], [wanted.intersection(last) for last in last_writes]
        for last, written in zip(last_writes, leaving, strict=True):
            first = len(sources)
            for part in written:
                bits_of[part] |= 1 << len(sources)
                sources.append(last[part])
            generated.append((1 << len(sources)) - (1 << first))
        killed = [sum(map(bits_of.__getitem__, written)) for written in leaving]
        reaching = self._solve(at_entry, generated, killed)
        for instr, position, node, parts, inside in self._open:
            bits = reaching[node] & sum(map(bits_of.__getitem__, parts))
            inside.update(map(sources.__getitem__, set_bits(bits)))
            if any(inside) or isinstance(parts[0], str):
                self._answer(instr, position, inside)

    def _order(self, source: Source) -> tuple[tuple[int, int], str]:
        return self._function.position(source.instr) if source.instr else (-1, -1), source.kind

    def _solve(self, at_entry: int, generated: list[int], killed: list[int]) -> list[int]:
        """The defs that reach the start of each block."""
        successors = self._graph.successors
        reaching = [at_entry, *[0] * len(successors)]
        order = self._graph.post_order[::-1]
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


def reaching_defs(function: MachineFunction) -> ReachingDefs:
    return function.derived(ReachingDefs)
