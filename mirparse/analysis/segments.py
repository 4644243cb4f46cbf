"""Solves liveness at the ends of short runs of instructions, and keeps the solution through edits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import cast

from mirparse.analysis.dataflow import (
    PHYSICAL,
    PartsByKey,
    Step,
    flattened,
    merged,
    parts_in,
    retract,
    solve,
    transfer,
    without,
)
from mirparse.analysis.effects import Access, Effect, Effects, place_of
from mirparse.analysis.graph import graph_of
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.registers import PhysicalRegister, RegisterOperand

_LENGTH = 16  # instructions in a segment; it is split when it has twice as many


class Segment(Step):
    """Whole bundles that follow one another in a block. What is live after them flows in.

    Each block ends in a segment with none, its exit, which reads what PHIs and a return need there.
    """

    __slots__ = ("block", "bundles", "instrs", "phi_inputs")

    def __init__(self, block: MachineBasicBlock, instrs: list[MachineInstr]) -> None:
        super().__init__({}, {})
        self.block, self.instrs = block, instrs
        self.bundles: list[tuple[MachineInstr, Effect]] = []
        self.phi_inputs: list[tuple[int, Access]] = []

    @property
    def following(self) -> "Segment":
        return cast(Segment, self.inputs[0])

    def cut(self, position: int) -> "Segment":
        """Moves the instructions from a position on into a new segment."""
        tail, following = Segment(self.block, self.instrs[position:]), self.following
        del self.instrs[position:]
        self.inputs, following.outputs = [], []
        following.feed(tail)
        tail.feed(self)
        return tail


class Segments:
    def __init__(self, function: MachineFunction) -> None:
        self.function, graph = function, graph_of(function)
        self.effects = Effects(function)
        self.first = {block: Segment(block, list(block.instructions)) for block in graph.blocks}
        self.exit = {block: Segment(block, []) for block in graph.blocks}
        self.home: dict[MachineInstr, Segment] = {}
        self.physical_reads: dict[str, None] = {}  # the names of the registers that anything has read
        self.shrunk: set[MachineBasicBlock] = set()  # into which edits may have left less live
        self._outside_cycles = set(graph.blocks) - graph.in_cycles()  # as far as that is known
        # For each block, the segments with PHIs that read at its end. A set would order them by chance.
        self._phis = defaultdict[int, dict[Segment, None]](dict)
        slots = (*function.fixed_stack, *function.stack)
        restored = [slot["callee-saved-register"] for slot in slots if slot["callee-saved-restored"]]
        self._restored: list[PhysicalRegister] = list(filter(None, restored))  # live at a return
        self.physical_reads |= dict.fromkeys(each.name for each in self._restored)
        order: list[Segment] = []
        for node in graph.post_order:
            block = graph.blocks[node]
            self.exit[block].feed(self.first[block])
            for target in graph.successors[node]:
                self.first[graph.blocks[target]].feed(self.exit[block])
            order += [self.exit[block], *self._split(self.first[block])]
        for segment in order:
            self._read(segment)
        for block in graph.blocks:
            self.exit[block].added = self._read_at_exit(block)
        solve(order)

    def of(self, block: MachineBasicBlock) -> Iterator[Segment]:
        """In order, without its exit."""
        segment, end = self.first[block], self.exit[block]
        while segment is not end:
            yield segment
            segment = segment.following

    def _split(self, segment: Segment) -> list[Segment]:
        """The pieces of a segment, the last first."""
        pieces = []
        for start in reversed(range(_LENGTH, len(segment.instrs) - _LENGTH + 1, _LENGTH)):
            while start and segment.instrs[start : start + 1] and segment.instrs[start].bundled:
                start -= 1
            if 0 < start < len(segment.instrs):
                pieces.append(segment.cut(start))
        return [*pieces, segment]

    def _read(self, segment: Segment) -> None:
        self.home |= dict.fromkeys(segment.instrs, segment)
        segment.bundles = self.effects.bundles(segment.instrs)
        segment.removed, segment.added, segment.phi_inputs = {}, {}, []
        writes, reads, phi_inputs = segment.removed, segment.added, segment.phi_inputs
        for _, effect in reversed(segment.bundles):
            transfer(reads, effect.writes, effect.reads)
            for key, parts in effect.writes.items():
                writes[key] = writes.get(key, 0) | parts
            if PHYSICAL in effect.reads:
                self.physical_reads.update(
                    (str(each.operand.register.name), None) for each in effect.uses if each.key == PHYSICAL
                )
            phi_inputs += effect.phi_inputs
        for number, _ in phi_inputs:
            self._phis[number][segment] = None

    def _read_at_exit(self, block: MachineBasicBlock) -> PartsByKey:
        reads: PartsByKey = {}
        if self._restored and block.instructions and block.instructions[-1].bundle()[0].is_return:
            for key, parts in (place_of(each, self.effects.target) for each in self._restored):
                reads[key] = reads.get(key, 0) | parts
        for segment in self._phis.get(number := block.label.number, ()):
            for source, (_, _, key, parts) in segment.phi_inputs:
                if source == number:
                    reads[key] = reads.get(key, 0) | parts
        return reads

    # After edits

    def update(self, edited: list[MachineInstr]) -> bool:
        """False if the edits reach further than their own segments, so that all must be solved anew."""
        changed = self._place(edited)
        blocks = {segment.block for segment in changed}
        if not (
            all(
                self._targets(block) == self.exit[block].inputs
                for block in blocks
                if block.successors is None
            )
            and all(map(_has_whole_bundles, changed))
            and self._has_same_classes(edited)
        ):
            return False
        pending: list[Step] = []
        for segment in changed:
            removed, added, sources = segment.removed, segment.added, segment.phi_inputs
            self._read(segment)
            numbers = {number for number, _ in (*sources, *segment.phi_inputs)}
            blocks.update(filter(None, map(self.function.blocks.get, numbers)))
            pending += self._retract(
                segment, merged(without(added, segment.added), without(segment.removed, removed))
            )
        for end in map(self.exit.__getitem__, blocks):
            added, end.added = end.added, self._read_at_exit(end.block)
            pending += self._retract(end, without(added, end.added))
        for segment in changed:
            if len(pieces := self._split(segment)) > 1:
                for piece in pieces:
                    self._read(piece)
                for piece in pieces[:-1]:  # from here on the sets must only grow, or loops never settle
                    piece.solve()
                pending += pieces
        solve(pending)
        for segment in changed:
            if not segment.instrs and segment is not self.first[segment.block]:
                segment.outputs[0].inputs, segment.following.outputs = segment.inputs, segment.outputs
        return True

    def divide(self, block: MachineBasicBlock, new: MachineBasicBlock) -> None:
        """After the end of a block has moved to a new one, which it falls through to."""
        head = self.home[new.instructions[0]]
        tail = head.cut(head.instrs.index(new.instructions[0]))
        end = head.cut(len(head.instrs))
        self.first[new], self.exit[new], self.exit[block] = tail, self.exit[block], end
        self._outside_cycles.update([new] * (block in self._outside_cycles))
        for segment in (*self.of(new), self.exit[new]):
            segment.block = new
        for segment in (tail, end, head):
            self._read(segment)
            segment.solve()

    def relink(self, block: MachineBasicBlock) -> None:
        """After its successors have changed."""
        end, targets = self.exit[block], self._targets(block)
        if not set(targets).issubset(end.inputs):
            self._outside_cycles.clear()
        for old in end.inputs:
            old.outputs.remove(end)
        end.inputs, had = [], flattened(end.inflow)
        for target in targets:
            target.feed(end)
        solve(self._retract(end, had))

    def _targets(self, block: MachineBasicBlock) -> list[Segment]:
        return [self.first[edge.target] for edge in block.out_edges()]

    def _retract(self, start: Segment, doubted: PartsByKey) -> list[Step]:
        """Forgets what an edit has put in doubt. Outside cycles, what is still read below is beyond doubt."""
        for below in start.inputs if start.block in self._outside_cycles else ():
            still = {key: parts_in(below.outflow, key) for key in doubted}
            doubted = without(doubted, without(still, start.removed))
        stale = [start, *retract(start, doubted)]
        self.shrunk.update(cast(Segment, each).block for each in stale)
        return stale

    def _place(self, edited: list[MachineInstr]) -> list[Segment]:
        """Puts each instruction in the segment of the one before it. Gives the segments that changed."""
        changed: dict[Segment, None] = {}
        for instr in edited:
            if segment := self.home.pop(instr, None):
                segment.instrs.remove(instr)
                changed[segment] = None
        function = self.function
        placed = {function.position(instr): instr for instr in edited if instr.function is function}
        for (node, index), instr in sorted(placed.items()):
            block = function.blocks[node]
            previous = block.instructions[index - 1] if index else None
            segment = self.home[instr] = self.home[previous] if previous else self.first[block]
            segment.instrs.insert(segment.instrs.index(previous) + 1 if previous else 0, instr)
            changed[segment] = None
        return list(changed)

    def _has_same_classes(self, edited: Iterable[MachineInstr]) -> bool:
        """Whether the edits have left their registers' classes, and so their parts, as they were."""
        operands = (
            each for instr in edited for each in instr.content.operands if type(each) is RegisterOperand
        )
        virtual = (each.register for each in operands if type(each.register) is not PhysicalRegister)
        return all(self.function.register_info(each) == self.effects.registers[each.name] for each in virtual)


def _has_whole_bundles(segment: Segment) -> bool:
    return not any(instr.bundled for each in (segment, segment.following) for instr in each.instrs[:1])
