"""Whether two models say the same, whatever their layout and comments."""

from typing import Any

from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.module import Module
from mirparse.model.repairs import repaired_statements
from mirparse.model.statements import Instruction


def equal(first: object, second: object) -> bool:
    """Compare modules, functions, blocks or instructions by content; `==` compares their identity."""
    if isinstance(first, Module) and isinstance(second, Module):
        same_ir = first.ir == second.ir or _ir_lines(first.ir) == _ir_lines(second.ir)
        same_count = len(first.functions) == len(second.functions)
        return same_ir and same_count and all(map(equal, first.functions.items, second.functions.items))
    if isinstance(first, MachineFunction) and isinstance(second, MachineFunction):
        # A key may hold text where the other holds what that text spells.
        same_keys = first.stated() == second.stated() or first.encode() == second.encode()
        return same_keys and _body(first) == _body(second)
    if isinstance(first, MachineBasicBlock) and isinstance(second, MachineBasicBlock):
        return bool(_block(first, {}) == _block(second, {}))
    if isinstance(first, MachineInstr) and isinstance(second, MachineInstr):
        return first.statement == second.statement
    return first == second


def _ir_lines(ir: str | None) -> list[str] | None:
    return None if ir is None else list(map(str.rstrip, ir.strip().split("\n")))


def _body(function: MachineFunction) -> list[Any]:
    repaired = repaired_statements(function)
    return [_block(block, repaired) for block in function.blocks.items]


def _block(block: MachineBasicBlock, repaired: dict[MachineInstr, Instruction]) -> Any:
    instrs = block.instructions.items
    return (
        block.statement[:-1],  # all but how the name was spelled
        block.stated_successors,
        block.stated_liveins,
        [repaired.get(instr, instr.statement) for instr in instrs],
        [instr.joined for instr in instrs[1:]],
    )
