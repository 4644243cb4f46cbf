"""Natural loops."""

from collections.abc import Iterator

from mirparse.analysis.dominators import dominators
from mirparse.analysis.graph import depth_first, graph_of
from mirparse.core import MachineBasicBlock, MachineFunction


class Loop:
    """A natural loop, as LLVM's MachineLoopInfo finds it."""

    def __init__(self, header: MachineBasicBlock, latches: list[MachineBasicBlock]) -> None:
        self.header = header
        self.latches = latches  # the blocks that jump back to the header
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        self.depth = 1
        self._own: list[MachineBasicBlock] = []

    @property
    def blocks(self) -> list[MachineBasicBlock]:
        """The loop's own blocks in layout order, and then those of the loops within it."""
        loops = [self]
        for loop in loops:
            loops += loop.children
        return [block for loop in loops for block in loop._own]

    def __repr__(self) -> str:
        return f"<Loop at bb.{self.header.number}, depth {self.depth}>"


class Loops:
    """Iterates over all loops, each before those within it."""

    def __init__(self, function: MachineFunction) -> None:
        graph = graph_of(function)
        blocks = graph.blocks
        self._innermost: dict[MachineBasicBlock, Loop] = {}
        self._all: list[Loop] = []
        outermost: dict[Loop, Loop] = {}  # so far; a short cut up the chain of parents
        finished = {node: number for number, node in enumerate(graph.post_order)}
        heads = {
            target
            for source, targets in enumerate(graph.successors)
            for target in targets
            if finished[target] >= finished[source]
        }  # only an edge that retreats can close a loop
        if not heads:
            return
        tree = dominators(function)
        for header, _ in reversed(list(depth_first(graph.successors, 0, set()))):
            if header not in heads:
                continue
            pending = [
                n
                for n in graph.predecessors[header]
                if blocks[n] in tree and tree.dominates(blocks[header], blocks[n])
            ]
            if not pending:
                continue
            self._all.append(loop := Loop(blocks[header], [blocks[each] for each in pending]))
            while pending:
                node = pending.pop()
                if (inner := self._innermost.get(blocks[node])) is None:
                    if blocks[node] in tree:
                        self._innermost[blocks[node]] = loop
                        pending += graph.predecessors[node] if node != header else ()
                elif (inner := _top(inner, outermost)) is not loop:
                    inner.parent = outermost[inner] = loop
                    pending += graph.predecessors[graph.position[inner.header]]
        self._all.reverse()
        for loop in self._all:
            if loop.parent:
                loop.depth = loop.parent.depth + 1
                loop.parent.children.append(loop)
        for block in blocks:
            if block in self._innermost:
                self._innermost[block]._own.append(block)

    def of(self, block: MachineBasicBlock) -> Loop | None:
        """The innermost loop that holds it."""
        return self._innermost.get(block)

    def depth(self, block: MachineBasicBlock) -> int:
        return self._innermost[block].depth if block in self._innermost else 0

    def __iter__(self) -> Iterator[Loop]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)


def _top(loop: Loop, outermost: dict[Loop, Loop]) -> Loop:
    path = []
    while loop in outermost:
        path.append(loop)
        loop = outermost[loop]
    outermost.update(dict.fromkeys(path, loop))
    return loop


def loops(function: MachineFunction) -> Loops:
    """The function's natural loops, which are current after every edit."""
    return function.derived(Loops)
