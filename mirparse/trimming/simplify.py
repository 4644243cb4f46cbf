"""Drops what llc would work out anyway."""

from collections.abc import Mapping
from typing import Any

from mirparse.core import (
    MachineBasicBlock,
    MachineFunction,
    Module,
    Record,
    RecordList,
    RegisterEntry,
    without_defaults,
)
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import scaled_weights

_OPTIONAL = [name for name, key in RegisterEntry.KEYS.items() if not key.required]


def simplify(module: Module) -> None:
    """Drop what llc would work out anyway: default keys, restated registers and inferable successors."""
    # llc numbers registers as it meets them, and directives may hold those numbers.
    has_directives = any(module.directives())
    for function in module.functions:
        for key, computed in function.computed_properties().items():
            if function[key] == computed:
                del function[key]
        _drop_restated_registers(function, has_directives)
        _drop_defaults(function, without_defaults(function))
        for block in function.blocks:
            if _successors_are_inferable(block, has_directives):
                block.successors = None


def _drop_defaults(record: Record, kept: Any) -> None:
    for name in record.keys():  # noqa: SIM118
        if name not in kept:
            del record[name]
        elif isinstance(held := record[name], Record):
            _drop_defaults(held, kept[name])
        elif type(held) is RecordList:
            for item, its_keys in zip(held, kept[name], strict=True):
                _drop_defaults(item, its_keys)
        elif isinstance(held, dict):
            record[name] = kept[name]


def _drop_restated_registers(function: MachineFunction, has_directives: bool) -> None:
    restated = {
        operand.register.name
        for block in function.blocks
        for instr in block.instructions
        for operand in instr.content.operands
        if type(operand) is RegisterOperand and operand.class_or_bank
    }
    entries = list(function.registers)
    needed = [entry for entry in entries if _says_more(entry.content, restated)]
    if len(needed) < len(entries):
        order = function.virtual_registers() if has_directives else None
        function.registers = needed
        if has_directives and function.virtual_registers() != order:
            function.registers = entries


def _says_more(entry: Mapping[str, object], restated: set[int | str]) -> bool:
    """Than the body does. Each of an entry's optional keys is empty by default."""
    is_known = entry.keys() <= RegisterEntry.KEYS.keys()
    return entry["id"] not in restated or not is_known or any(map(entry.get, _OPTIONAL))


def _successors_are_inferable(block: MachineBasicBlock, has_directives: bool) -> bool:
    if (listed := block.successors) is None:
        return False
    stated = listed[:]
    if len(stated) > 1 and len(set(scaled_weights(stated))) > 1:
        return False
    # llc rounds an inferred third down, and a stated one up.
    if has_directives and len(stated).bit_count() > 1:
        return False
    inferred = block.out_edges(inferred=True)
    same = [edge.target.number for edge in inferred] == [successor.block.number for successor in stated]
    return same and all(edge.certain for edge in inferred)
