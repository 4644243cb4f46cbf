"""Follows the reads of virtual registers back through the blocks, many registers at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from heapq import heappop, heappush

from mirparse.analysis.graph import Graph, depth_first
from mirparse.core import MachineInstr

Name = int | str
Read = tuple[MachineInstr, int]  # with the operand's position
Masks = defaultdict[int, int]  # by block, a bit for each register of a batch

_BATCH = 4096  # registers. Narrow masks keep the cost that of the live ranges, in a function of any size.


class Summary:
    """What one block does to registers."""

    def __init__(self) -> None:
        self.live: set[Name] = set()  # at its end, by its own defs
        self.killed: dict[Name, Read] = {}
        self.wanted: dict[Name, Read] = {}  # from its predecessors
        self.wanted_at_end: dict[Name, Read] = {}  # by its successors' PHIs
        self.physical: set[str] = set()  # live at its end


def unmet_needs(graph: Graph, summaries: list[Summary]) -> Iterator[tuple[int, Name]]:
    """Each block at whose end a register is needed, although the block killed it or is the entry."""
    names = list(dict.fromkeys(name for each in summaries for name in (*each.wanted, *each.wanted_at_end)))
    places = {name: divmod(number, _BATCH) for number, name in enumerate(names)}

    def masks(by_block: Iterable[Iterable[Name]]) -> defaultdict[int, Masks]:
        batches: defaultdict[int, Masks] = defaultdict(lambda: defaultdict(int))
        for node, its_names in enumerate(by_block):
            for name in its_names:
                if place := places.get(name):
                    batch, bit = place
                    batches[batch][node] |= 1 << bit
        return batches

    live, killed = masks(each.live for each in summaries), masks(each.killed for each in summaries)
    at_start, at_end = (
        masks(each.wanted for each in summaries),
        masks(each.wanted_at_end for each in summaries),
    )
    ranks, seen = [0] * len(summaries), set[int]()
    order = (node for root in range(len(ranks)) for node, _ in depth_first(graph.successors, root, seen))
    for rank, node in enumerate(order):
        ranks[node] = rank
    for batch, first in enumerate(range(0, len(names), _BATCH)):
        for node, mask in at_start[batch].items():
            for source in graph.predecessors[node]:
                at_end[batch][source] |= mask
        for node, mask in _needed_from_outside(graph, ranks, at_end[batch], live[batch]).items():
            unmet = mask & killed[batch][node] if node else mask
            while unmet:
                bit = unmet.bit_length() - 1
                unmet ^= 1 << bit
                yield node, names[first + bit]


def _needed_from_outside(graph: Graph, ranks: list[int], arriving: Masks, live: Masks) -> Masks:
    """What each block must pass on without defining it.

    It sweeps up and down the ranks in turn, so that a chain of edges costs one sweep whichever way it runs.
    """
    needed: Masks = defaultdict(int)
    direction = -1
    while arriving:
        sweep = sorted((direction * ranks[node], node) for node in arriving)
        while sweep:
            place, node = heappop(sweep)
            if new := arriving.pop(node) & ~live[node] & ~needed[node]:
                needed[node] |= new
                for source in graph.predecessors[node]:
                    if source not in arriving and direction * ranks[source] > place:
                        heappush(sweep, (direction * ranks[source], source))
                    arriving[source] |= new
        direction = -direction
    return needed
