"""The control-flow graph by blocks' positions, as the analyses use it."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from mirparse.core import MachineBasicBlock, MachineFunction


class Graph:
    """An edge that is uncertain, as the target is unknown, counts."""

    def __init__(self, function: MachineFunction) -> None:
        self.blocks = list(function.blocks)
        self.position = {block: position for position, block in enumerate(self.blocks)}
        by_number = {block.label.number: position for block, position in self.position.items()}
        self.successors = [
            [by_number[number] for number in _successor_numbers(block) if number in by_number]
            for block in self.blocks
        ]
        self.predecessors: list[list[int]] = [[] for _ in self.blocks]
        for source, targets in enumerate(self.successors):
            for target in targets:
                self.predecessors[target].append(source)

    @cached_property
    def post_order(self) -> list[int]:
        return post_order(self.successors)

    def in_cycles(self) -> set[MachineBasicBlock]:
        """The blocks from which control can come back to themselves."""
        return {
            self.blocks[node]
            for cycle in cycles(self.predecessors, self.post_order[::-1], set())
            for node in cycle
        }


def cycles(
    predecessors: Sequence[Sequence[int]], reverse_post_order: Iterable[int], avoided: set[int]
) -> Iterator[list[int]]:
    """The widest cycles. By Kosaraju's algorithm, each search against the edges finds one component."""
    for root in reverse_post_order:
        component = [each for each, _ in depth_first(predecessors, root, avoided)]
        if len(component) > 1 or (component and root in predecessors[root]):
            yield component


def _successor_numbers(block: MachineBasicBlock) -> list[int]:
    """Stated ones are taken as they stand, which spares working out their probabilities."""
    if (stated := block.successors) is None:
        return [edge.target.number for edge in block.out_edges()]
    return [each.block.number for each in stated]


def graph_of(function: MachineFunction) -> Graph:
    return function.derived(Graph)


def depth_first(successors: Sequence[Sequence[int]], root: int, seen: set[int]) -> Iterator[tuple[int, int]]:
    """In preorder, each node that is not yet `seen`, with the one from which it was reached."""
    pending = [(root, -1)]
    while pending:
        node, parent = pending.pop()
        if node not in seen:
            seen.add(node)
            yield node, parent
            pending += [(each, node) for each in reversed(successors[node]) if each not in seen]


def post_order(successors: Sequence[Sequence[int]]) -> list[int]:
    """Every node, reachable or not, after its successors wherever no cycle forbids that."""
    order: list[int] = []
    seen: set[int] = set()
    path = [(-1, iter(range(len(successors))))]
    while path:
        for following in path[-1][1]:
            if following not in seen:
                seen.add(following)
                path.append((following, iter(successors[following])))
                break
        else:
            order.append(path.pop()[0])
    return order[:-1]
