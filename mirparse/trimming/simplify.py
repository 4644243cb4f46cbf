"""Drops what llc would work out anyway."""

from typing import Any

from mirparse.model import flow
from mirparse.model.block import MachineBasicBlock
from mirparse.model.defaults import without_defaults
from mirparse.model.function import MachineFunction
from mirparse.model.keys import Record, RecordList
from mirparse.model.module import Module
from mirparse.model.registers import RegisterOperand
from mirparse.model.statements import scaled_weights


def simplify(module: Module) -> None:
    """Drop what llc would work out anyway: default keys, restated registers and inferable successors."""
    for function in module.functions:
        for key, computed in function.computed_properties().items():
            if function[key] == computed:
                del function[key]
        _drop_defaults(function, without_defaults(function))
        _drop_restated_registers(function)
        for block in function.blocks:
            if _successors_are_inferable(block):
                block.successors = None
                if not block.liveins and block.lead.isspace():
                    block.lead = ""


def _drop_defaults(record: Record, kept: Any) -> None:
    for name, held in list(record.stated().items()):
        if name not in kept:
            del record[name]
        elif isinstance(held, Record):
            _drop_defaults(held, kept[name])
        elif isinstance(held, RecordList):
            for item, its_keys in zip(held, kept[name], strict=True):
                _drop_defaults(item, its_keys)
        elif isinstance(held, dict):
            record[name] = kept[name]


def _drop_restated_registers(function: MachineFunction) -> None:
    operands = (operand for instr in function.instructions() for operand in instr.statement.operands)
    restated = {op.register.name for op in operands if isinstance(op, RegisterOperand) and op.class_or_bank}
    needed = [
        entry
        for entry in function.registers
        if entry.id not in restated or entry.values.keys() > {"id", "class"}
    ]
    if needed:
        function.registers[:] = needed
    else:
        del function.registers


def _successors_are_inferable(block: MachineBasicBlock) -> bool:
    stated = block.stated_successors
    if stated is None or len(set(scaled_weights(stated))) > 1:
        return False
    inferred = flow.inferred_edges(block)
    same = [edge.target.number for edge in inferred] == [successor.block.number for successor in stated]
    return same and all(edge.certain for edge in inferred)
