"""Whether two models say the same, whatever their layout and comments."""

from operator import attrgetter
from typing import Any

from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record
from mirparse.model.module import Module
from mirparse.printing.repairs import Repairs, repairs_of

_content, _is_bundled = attrgetter("content"), attrgetter("bundled")


def equal(first: object, second: object) -> bool:
    """Compare modules, functions, blocks or instructions by content; `==` compares their identity."""
    if isinstance(first, Module) and isinstance(second, Module):
        irs, others = ([part.ir for part in module.parts] for module in (first, second))
        same_ir = irs == others or list(map(_ir_lines, irs)) == list(map(_ir_lines, others))
        same_count = len(first.functions) == len(second.functions)
        return same_ir and same_count and all(map(equal, first.functions, second.functions))
    if isinstance(first, MachineFunction) and isinstance(second, MachineFunction):
        return Record.__eq__(first, second) and _body(first) == _body(second)
    if isinstance(first, MachineBasicBlock) and isinstance(second, MachineBasicBlock):
        return bool(_block(first, {}) == _block(second, {}))
    if isinstance(first, MachineInstr) and isinstance(second, MachineInstr):
        return first.content == second.content
    return first == second


def _ir_lines(ir: str | None) -> list[str] | None:
    return None if ir is None else list(map(str.rstrip, ir.strip().split("\n")))


def _body(function: MachineFunction) -> list[Any]:
    repairs = repairs_of(function)
    return [_block(block, repairs) for block in function.blocks]


def _block(block: MachineBasicBlock, repairs: Repairs) -> Any:
    instrs = list(block.instructions)
    contents = (
        [repairs.get(instr, instr.content) for instr in instrs] if repairs else list(map(_content, instrs))
    )
    successors = block.successors
    return (
        block.label,
        successors and [*successors],
        [*block.liveins],
        contents,
        list(map(_is_bundled, instrs)),
    )
