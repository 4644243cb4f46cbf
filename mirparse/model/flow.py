"""Control-flow edges: as stated, or as llc infers them where `successors:` is absent."""

from typing import TYPE_CHECKING, NamedTuple

from mirparse.model.operands import BlockRef
from mirparse.model.statements import CERTAINTY, scaled_weights

if TYPE_CHECKING:
    from mirparse.model.block import MachineBasicBlock
    from mirparse.model.function import MachineFunction

PHIS = ("PHI", "G_PHI")
_NOT_CODE = ("DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL", "PSEUDO_PROBE")


class Edge(NamedTuple):
    source: "MachineBasicBlock"
    target: "MachineBasicBlock"
    probability: float
    inferred: bool = False
    certain: bool = True  # False for a fall-through past an opcode that may be a barrier


def out_edges(block: "MachineBasicBlock") -> list[Edge]:
    if block.stated_successors is None:
        return inferred_edges(block)
    function = _function_of(block)
    weights = scaled_weights(block.stated_successors)
    return [
        Edge(block, function.block(successor.block.number), weight / CERTAINTY)
        for successor, weight in zip(block.stated_successors, weights, strict=True)
    ]


def inferred_edges(block: "MachineBasicBlock") -> list[Edge]:
    """The edges that llc gives a block with no `successors:` line."""
    function = _function_of(block)
    certainty = {
        function.block(operand.number): True
        for instr in sorted(function.usage.branches_in(block), key=block.instructions.index)
        if instr.opcode not in PHIS and not instr.joined
        for operand in instr.statement.operands
        if isinstance(operand, BlockRef)
    }
    following = function.blocks.index(block) + 1
    if following < len(function.blocks):
        code = (i for i in reversed(block.instructions.items) if not i.joined and i.opcode not in _NOT_CODE)
        last = next(code, None)
        barrier = last.is_barrier if last else False
        if not barrier:
            certainty.setdefault(function.blocks[following], barrier is not None)
    return [Edge(block, target, 1 / len(certainty), True, certain) for target, certain in certainty.items()]


def in_edges(block: "MachineBasicBlock") -> list[Edge]:
    function = _function_of(block)
    candidates = function.usage.blocks_naming(block.number)
    if position := function.blocks.index(block):
        candidates.add(function.blocks[position - 1])
    edges: list[Edge] = []
    for source in sorted(candidates, key=function.blocks.index):
        if source.stated_successors is None:
            edges += [edge for edge in inferred_edges(source) if edge.target is block]
        else:
            edges += [
                Edge(source, block, share) for share in function.usage.shares(source).get(block.number, ())
            ]
    return edges


def _function_of(block: "MachineBasicBlock") -> "MachineFunction":
    if block.function is None:
        raise ValueError("this block is in no function")
    return block.function
