"""Whether two models say the same, whatever their layout and comments."""

from mirparse.core.block import BlockContent, MachineBasicBlock
from mirparse.core.function import MachineFunction
from mirparse.core.instruction import MachineInstr
from mirparse.core.keys import Record, RecordList
from mirparse.core.module import Module
from mirparse.core.printing.repairs import repairs_of


def equal(first: object, second: object) -> bool:
    """Compare modules or any other nodes by content; `==` compares their identity."""
    if isinstance(first, Module) and isinstance(second, Module):
        first.require_whole()
        second.require_whole()
        irs, others = ([part.ir for part in module.parts] for module in (first, second))
        same_ir = irs == others or list(map(_ir_lines, irs)) == list(map(_ir_lines, others))
        same_count = len(first.functions) == len(second.functions)
        return same_ir and same_count and all(map(equal, first.functions, second.functions))
    if isinstance(first, MachineFunction) and isinstance(second, MachineFunction):
        return _same_keys(first, second) and _body(first) == _body(second)
    if isinstance(first, MachineBasicBlock) and isinstance(second, MachineBasicBlock):
        return (first.content, first.other_lists) == (second.content, second.other_lists)
    if isinstance(first, MachineInstr) and isinstance(second, MachineInstr):
        return first.content == second.content
    return _same_keys(first, second)


def _same_keys(first: object, second: object) -> bool:
    if isinstance(first, Record) and isinstance(second, type(first)):
        ours, theirs = first._stated(), second._stated()
        if ours == theirs:
            return True
        return ours.keys() == theirs.keys() and all(_same_keys(ours[name], theirs[name]) for name in ours)
    if isinstance(first, RecordList | list) and isinstance(second, RecordList | list):
        return len(first) == len(second) and all(map(_same_keys, first, second))
    return first == second


def _ir_lines(ir: str | None) -> list[str] | None:
    return None if ir is None else list(map(str.rstrip, ir.strip().split("\n")))


def _body(function: MachineFunction) -> object:
    return _contents(function), [block.other_lists for block in function.blocks]


def _contents(function: MachineFunction) -> list[BlockContent]:
    function._require_whole()
    if not (repairs := repairs_of(function)):
        return [block.content for block in function.blocks]
    return [
        block.content._replace(instructions=tuple(repairs.get(i, i.content) for i in block.instructions))
        for block in function.blocks
    ]
