"""Whether two models say the same, whatever their layout and comments."""

from typing import Any

from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.module import Module
from mirparse.model.rewriting import repaired_statements
from mirparse.model.statements import Instruction


def equal(first: object, second: object) -> bool:
    """Compare modules, functions, blocks or instructions by content; `==` compares their identity."""
    return bool(type(first) is type(second) and _content(first) == _content(second))


def _content(node: object) -> Any:
    match node:
        case Module():
            ir = None if node.ir is None else [line.rstrip() for line in node.ir.strip().split("\n")]
            return ir, [_content(function) for function in node.functions.items]
        case MachineFunction():
            repaired = repaired_statements(node)
            return node.encode(), [_block_content(block, repaired) for block in node.blocks.items]
        case MachineBasicBlock():
            return _block_content(node, {})
        case MachineInstr():
            return node.statement
    return node


def _block_content(block: MachineBasicBlock, repaired: dict[MachineInstr, Instruction]) -> Any:
    instrs = block.instructions.items
    return (
        block.statement[:-1],  # all but how the name was spelled
        block.stated_successors,
        block.stated_liveins,
        [repaired.get(instr, instr.statement) for instr in instrs],
        [instr.bundled for instr in instrs[1:]],
    )
