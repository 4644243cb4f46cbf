"""Solves liveness at the ends of short runs of instructions, and keeps the solution through edits."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from zlib import crc32

from mirparse.analysis.effects import NO_EFFECT, Effect, Effects, Key, Lanes, in_sequence, merged, step_back
from mirparse.analysis.graph import graph_of
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr

# The live registers, in buckets that are never changed. Neighbouring sets share most of theirs, so
# thousands of registers that are live across thousands of blocks cost little time and memory.
Live = dict[int, Lanes]

PHYSICAL = -1  # the bucket of all physical registers
_LENGTH = 16  # instructions in a segment; it is split when it has twice as many


def bucket_of(key: Key) -> int:
    if isinstance(key, int):
        return key >> 7
    return PHYSICAL if key[0] == "$" else -2 - crc32(key.encode(errors="replace")) % 64


class Segment:
    """Whole bundles that follow one another in a block.

    Each block ends in a segment with none, its exit, which reads what PHIs and a return need there.
    """

    __slots__ = ("after", "before", "block", "bundles", "effect", "instrs", "predecessors", "successors")

    def __init__(self, block: MachineBasicBlock, instrs: list[MachineInstr]) -> None:
        self.block = block
        self.instrs = instrs
        self.bundles: list[tuple[MachineInstr, Effect]] = []
        self.effect = NO_EFFECT  # of them all
        self.successors: list[Segment] = []
        self.predecessors: list[Segment] = []
        self.before: Live = {}
        self.after: Live = {}

    def link(self, following: "Segment") -> None:
        self.successors.append(following)
        following.predecessors.append(self)

    def cut(self, position: int) -> "Segment":
        """Moves the instructions from a position on into a new segment."""
        tail, [following] = Segment(self.block, self.instrs[position:]), self.successors
        del self.instrs[position:]
        self.successors, following.predecessors = [], []
        self.link(tail)
        tail.link(following)
        return tail

    def touched_after(self) -> Lanes:
        """What is live after it, in the buckets of the registers that it reads or writes."""
        effect, after = self.effect, self.after
        numbers = {*map(bucket_of, effect.writes), *map(bucket_of, effect.reads)}
        if effect.survivors:
            numbers.add(PHYSICAL)
        live: Lanes = {}
        for number in numbers:
            if number in after:
                live |= after[number]
        return live

    def solve(self) -> bool:
        """Works out what is live before it from what is live after it. True if that changed."""
        self.after = after = _union(self.successors)
        effect, old = self.effect, self.before
        if effect is NO_EFFECT:
            self.before = after
            return after != old
        live = self.touched_after()
        was = step_back(live, effect)
        self.before = _amended(after, {key: now for key in was if (now := live.get(key, 0)) != was[key]})
        return self.before != old


def _amended(live: Live, changes: Lanes) -> Live:
    """A set with other lanes for some registers, where 0 is dead."""
    copies: Live = {}
    for key, lanes in changes.items():
        if (number := bucket_of(key)) not in copies:
            copies[number] = dict(live.get(number, {}))
        if lanes:
            copies[number][key] = lanes
        else:
            del copies[number][key]
    amended = live | copies if copies else live
    for number, bucket in copies.items():
        if not bucket:
            del amended[number]
    return amended


def _union(segments: list[Segment]) -> Live:
    """What is live before any of them."""
    if len(segments) == 1:
        return segments[0].before
    union: Live = {}
    for segment in segments:
        for number, bucket in segment.before.items():
            if (known := union.setdefault(number, bucket)) is not bucket and known != bucket:
                union[number] = merged(known, bucket)
    return union


class Segments:
    def __init__(self, function: MachineFunction, physical: bool) -> None:
        self.function = function
        self.graph = graph = graph_of(function)
        self.effects = Effects(function, physical)
        self.first = {block: Segment(block, list(block.instructions)) for block in graph.blocks}
        self.exit = {block: Segment(block, []) for block in graph.blocks}
        self.home: dict[MachineInstr, Segment] = {}
        # For each block, the segments with PHIs that read at its end. A set would order them by chance.
        self._phis = defaultdict[MachineBasicBlock, dict[Segment, None]](dict)
        order: list[Segment] = []
        for node in graph.post_order:
            block = graph.blocks[node]
            self.first[block].link(self.exit[block])
            for target in graph.successors[node]:
                self.exit[block].link(self.first[graph.blocks[target]])
            order += [self.exit[block], *self._split(self.first[block])]
        for segment in order:
            if segment.instrs:
                self._read(segment)
        for block in graph.blocks:
            self.exit[block].effect = self._exit_effect(block)
        _solve(order)

    def of(self, block: MachineBasicBlock) -> Iterator[Segment]:
        """In order, without its exit."""
        segment, end = self.first[block], self.exit[block]
        while segment is not end:
            yield segment
            [segment] = segment.successors

    def _split(self, segment: Segment) -> list[Segment]:
        """Its pieces, the last first."""
        if len(segment.instrs) < 2 * _LENGTH:
            return [segment]
        starts = range(_LENGTH, len(segment.instrs) - _LENGTH + 1, _LENGTH)
        pieces = []
        for start in reversed(starts):
            while start and segment.instrs[start : start + 1] and segment.instrs[start].bundled:
                start -= 1
            if 0 < start < len(segment.instrs):
                pieces.append(segment.cut(start))
        return [*pieces, segment]

    def _read(self, segment: Segment) -> None:
        self.home |= dict.fromkeys(segment.instrs, segment)
        segment.bundles = self.effects.bundles(segment.instrs)
        segment.effect = in_sequence([effect for _, effect in segment.bundles])
        for source in self._phi_sources(segment.effect):
            self._phis[source][segment] = None

    def _phi_sources(self, effect: Effect) -> Iterable[MachineBasicBlock]:
        if not effect.phi_inputs:
            return ()
        return filter(None, map(self.function.blocks.get, {number for number, _, _ in effect.phi_inputs}))

    def _exit_effect(self, block: MachineBasicBlock) -> Effect:
        returns = (
            self.effects.restored and block.instructions and block.instructions[-1].bundle()[0].is_return
        )
        reads = dict(self.effects.restored) if returns else {}
        for segment in self._phis.get(block, ()):
            for number, key, lanes in segment.effect.phi_inputs:
                if number == block.label.number:
                    reads[key] = reads.get(key, 0) | lanes
        return Effect({}, reads) if reads else NO_EFFECT

    # After edits

    def update(self, edited: list[MachineInstr]) -> bool:
        """False if the edits reach further than their own segments, so that all must be solved anew."""
        changed = self._place(edited)
        blocks = {segment.block for segment in changed}
        if not (
            all(map(self._has_same_edges, blocks))
            and all(map(_has_whole_bundles, changed))
            and self.effects.has_same_classes(edited)
        ):
            return False
        pending: list[Segment] = []
        for segment in changed:
            old = segment.effect
            self._read(segment)
            blocks.update(self._phi_sources(old), self._phi_sources(segment.effect))
            pending += [segment, *_retract(segment, old, segment.effect)]
        for block in blocks:
            end = self.exit[block]
            old, end.effect = end.effect, self._exit_effect(block)
            pending += [end, *_retract(end, old, end.effect)] if end.effect != old else ()
        for segment in changed:
            if len(pieces := self._split(segment)) > 1:
                for piece in pieces:
                    self._read(piece)
                for piece in pieces[:-1]:  # from here on the sets must only grow, or loops never settle
                    piece.solve()
                pending += pieces
        _solve(pending)
        for segment in changed:
            if not segment.instrs and segment is not self.first[segment.block]:
                [previous], [following] = segment.predecessors, segment.successors
                previous.successors, following.predecessors = [following], [previous]
        return True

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
            block = self.graph.blocks[node]
            previous = block.instructions[index - 1] if index else None
            segment = self.home[instr] = self.home[previous] if previous else self.first[block]
            is_last = not segment.instrs or segment.instrs[-1] is previous
            position = (
                len(segment.instrs) if is_last else segment.instrs.index(previous) + 1 if previous else 0
            )
            segment.instrs.insert(position, instr)
            changed[segment] = None
        return list(changed)

    def _has_same_edges(self, block: MachineBasicBlock) -> bool:
        targets = [segment.block for segment in self.exit[block].successors]
        return block.successors is not None or targets == [edge.target for edge in block.out_edges()]


def _has_whole_bundles(segment: Segment) -> bool:
    return not any(instr.bundled for each in (segment, *segment.successors) for instr in each.instrs[:1])


def _retract(start: Segment, old: Effect, new: Effect) -> list[Segment]:
    """Forgets, all the way back, the registers that a segment now treats differently.

    Solving again would not do, as a register that is live round a loop keeps itself live.
    Gives the segments to solve again.
    """
    keys = {
        key for key, _ in (old.reads.items() - new.reads.items()) | (new.writes.items() - old.writes.items())
    }
    if old.survivors != new.survivors:
        keys.update(start.before.get(PHYSICAL, ()))
    stale: list[Segment] = []
    for key in keys:
        number, pending = bucket_of(key), [start]
        while pending:
            segment = pending.pop()
            stale.append(segment)
            if key in segment.before.get(number, ()):
                segment.before = _amended(segment.before, {key: 0})
                pending += segment.predecessors
    return stale


def _solve(segments: list[Segment]) -> None:
    queue, waiting = deque(dict.fromkeys(segments)), set(segments)
    while queue:
        segment = queue.popleft()
        waiting.remove(segment)
        if segment.solve():
            for source in segment.predecessors:
                if source not in waiting:
                    waiting.add(source)
                    queue.append(source)
