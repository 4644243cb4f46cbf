"""Dominators and post-dominators, by the semi-NCA algorithm."""

from collections.abc import Sequence

from mirparse.analysis.graph import Graph, depth_first, graph_of
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr

Edges = Sequence[Sequence[int]]


class Dominators:
    """A tree of blocks. One that cannot be reached is not in it."""

    def __init__(self, graph: Graph, parents: dict[int, int], root: int, is_reversed: bool) -> None:
        self._graph, self._parents, self._is_reversed = graph, parents, is_reversed
        self._children: list[list[int]] = [[] for _ in range(len(graph.blocks) + 1)]
        for node, parent in parents.items():
            self._children[parent].append(node)
        order = [node for node, _ in depth_first(self._children, root, set())] if graph.blocks else []
        self._first = {node: number for number, node in enumerate(order)}
        self._size = dict.fromkeys(order, 1)
        for node in reversed(order[1:]):
            self._size[parents[node]] += self._size[node]

    def immediate(self, block: MachineBasicBlock) -> MachineBasicBlock | None:
        parent = self._parents.get(self._graph.position[block], len(self._graph.blocks))
        return self._graph.blocks[parent] if parent < len(self._graph.blocks) else None

    def children(self, block: MachineBasicBlock) -> list[MachineBasicBlock]:
        return [self._graph.blocks[each] for each in sorted(self._children[self._graph.position[block]])]

    def __contains__(self, block: MachineBasicBlock) -> bool:
        return self._graph.position[block] in self._first

    def dominates(
        self, first: MachineBasicBlock | MachineInstr, second: MachineBasicBlock | MachineInstr
    ) -> bool:
        """Each dominates itself. As in LLVM, all dominate what cannot be reached."""
        a, b = (each.block if isinstance(each, MachineInstr) else each for each in (first, second))
        if a is None or b is None:
            raise ValueError("this instruction is in no block")
        if a is b and isinstance(first, MachineInstr) and isinstance(second, MachineInstr):
            distance = a.instructions.index(second) - a.instructions.index(first)
            return distance <= 0 if self._is_reversed else distance >= 0
        x, y = self._graph.position[a], self._graph.position[b]
        return y not in self._first or (
            x in self._first and 0 <= self._first[y] - self._first[x] < self._size[x]
        )


def dominators(function: MachineFunction) -> Dominators:
    """The function's dominator tree, which is current after every edit."""
    return function.derived(_forward)


def post_dominators(function: MachineFunction) -> Dominators:
    """Every block without successors is an exit, and so is one block of each endless loop."""
    return function.derived(_backward)


def _forward(function: MachineFunction) -> Dominators:
    graph = graph_of(function)
    return Dominators(
        graph, _parents(graph.successors, graph.predecessors, 0) if graph.blocks else {}, 0, False
    )


def _backward(function: MachineFunction) -> Dominators:
    graph = graph_of(function)
    exits = [node for node, successors in enumerate(graph.successors) if not successors]
    reaching: set[int] = set()
    for node in exits:
        list(depth_first(graph.predecessors, node, reaching))
    last_first = [sorted(successors, reverse=True) for successors in graph.successors]
    endless = []
    for node in range(len(graph.blocks)):
        if node not in reaching:  # as LLVM does, take the block that is furthest from it
            *_, (furthest, _) = depth_first(last_first, node, set())
            endless.append(furthest)
            list(depth_first(graph.predecessors, furthest, reaching))
    roots = set(endless)
    for node in endless:
        if any(each in roots and each != node for each, _ in depth_first(graph.successors, node, set())):
            roots.remove(node)
    exits += sorted(roots)
    root, is_exit = len(graph.blocks), set(exits)
    onward = [[*successors, *[root] * (node in is_exit)] for node, successors in enumerate(graph.successors)]
    return Dominators(graph, _parents([*graph.predecessors, exits], [*onward, []], root), root, True)


def _parents(successors: Edges, predecessors: Edges, root: int) -> dict[int, int]:
    """Each node's immediate dominator. Within this, a node goes by its number in preorder."""
    visits = list(depth_first(successors, root, set()))
    number = {node: n for n, (node, _) in enumerate(visits)}
    parent = [number.get(source, 0) for _, source in visits]
    ancestor, semi, label = parent.copy(), list(range(len(visits))), list(range(len(visits)))
    for w in range(len(visits) - 1, 0, -1):
        semi[w] = parent[w]
        for v in (number[each] for each in predecessors[visits[w][0]] if each in number):
            path, top = [], v
            while ancestor[top] > w:
                path.append(top)
                top = ancestor[top]
            for node in reversed(path):  # compress it
                if semi[label[top]] < semi[label[node]]:
                    label[node] = label[top]
                ancestor[node], top = ancestor[top], node
            semi[w] = min(semi[w], semi[label[v]])
    for w in range(1, len(visits)):
        while parent[w] > semi[w]:
            parent[w] = parent[parent[w]]
    return {visits[w][0]: visits[parent[w]][0] for w in range(1, len(visits))}
