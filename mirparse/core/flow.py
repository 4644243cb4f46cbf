"""Control-flow edges: as stated, or as llc infers them where `successors:` is absent."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from mirparse.core.instruction import MachineInstr
from mirparse.values.operands import BlockRef
from mirparse.values.statements import CERTAINTY, DEBUG_OPCODES, PHIS, scaled_weights

if TYPE_CHECKING:
    from mirparse.core.block import MachineBasicBlock
    from mirparse.core.function import MachineFunction

_SHORT = 100  # instructions
_NOT_CODE = DEBUG_OPCODES | {"PSEUDO_PROBE"}


class Edge(NamedTuple):
    source: "MachineBasicBlock"
    target: "MachineBasicBlock"
    probability: float
    inferred: bool = False
    certain: bool = True  # False for a fall-through past an opcode that may be a barrier


def stated_edges(block: "MachineBasicBlock") -> list[Edge]:
    function, successors = _function_of(block), block._successors or ()
    weights = scaled_weights(successors)
    return [
        Edge(block, target, weight / CERTAINTY)
        for successor, weight in zip(successors, weights, strict=True)
        if (target := function.blocks.get(successor.block.number))  # a pasted piece may lack it
    ]


def inferred_edges(block: "MachineBasicBlock") -> list[Edge]:
    """The edges that llc gives a block with no `successors:` line."""
    function = _function_of(block)
    certainty = {
        target: True
        for instr in branches(block)
        if not instr._joined
        for operand in instr._content.operands
        if type(operand) is BlockRef and (target := function.blocks.get(operand.number))
    }
    following = function.blocks.index(block) + 1
    if following < len(function.blocks):
        code = (i for i in reversed(block.instructions._items) if not i._joined and i.opcode not in _NOT_CODE)
        last = next(code, None)
        barrier = last.is_barrier if last else False
        if not barrier:
            certainty.setdefault(function.blocks[following], barrier is not None)
    if block.unread_lines:  # any of which may be a branch, or a `successors:` line
        certainty = dict.fromkeys(function.blocks, False)
    return [Edge(block, target, 1 / len(certainty), True, certain) for target, certain in certainty.items()]


def branches(block: "MachineBasicBlock") -> "list[MachineInstr]":
    """Only a long block is worth using the index for."""
    instrs = block.instructions._items
    if len(instrs) > _SHORT:
        instrs = sorted(_function_of(block)._usage.nodes("branch", block), key=block.instructions.index)
    return [
        each for each in instrs if BlockRef in map(type, each._content.operands) and each.opcode not in PHIS
    ]


def in_edges(block: "MachineBasicBlock") -> list[Edge]:
    function = _function_of(block)
    candidates = set(naming_blocks(function, block.number))
    if function._written.has_unread_lines:
        candidates.update(each for each in function.blocks if each.unread_lines)
    if position := function.blocks.index(block):
        candidates.add(function.blocks[position - 1])
    edges: list[Edge] = []
    for source in sorted(candidates, key=function.blocks.index):
        if source._successors is None:
            edges += [edge for edge in inferred_edges(source) if edge.target is block]
        else:
            edges += [Edge(source, block, share) for share in _shares(source).get(block.number, ())]
    return edges


def naming_blocks(function: "MachineFunction", number: int) -> "Iterator[MachineBasicBlock]":
    """The blocks that name a block, in an operand or as a successor."""
    for node in function._usage.nodes("named", f"%bb.{number}"):
        if (block := node.block if isinstance(node, MachineInstr) else node) in function.blocks and block:
            yield block


def _shares(block: "MachineBasicBlock") -> dict[int, list[float]]:
    if block._shares is None:
        successors = block._successors or ()
        found: dict[int, list[float]] = {}
        for successor, weight in zip(successors, scaled_weights(successors), strict=True):
            found.setdefault(successor.block.number, []).append(weight / CERTAINTY)
        block._shares = found
    return block._shares


def _function_of(block: "MachineBasicBlock") -> "MachineFunction":
    if block.function is None:
        raise ValueError("this block is in no function")
    return block.function
