"""Turns compiler output into a small test."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mirparse.diagnostics import Diagnostic, Location, MirError
from mirparse.model import flow
from mirparse.model.block import MachineBasicBlock
from mirparse.model.defaults import without_defaults
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record, RecordList
from mirparse.model.memory import MEMORY_METADATA, CallEntry, IRConstant, IRValue, MemoryOperand, PseudoSource
from mirparse.model.metadata import MetadataRef
from mirparse.model.module import Module
from mirparse.model.operands import BlockAddress, BlockRef, GlobalAddress, StackRef
from mirparse.model.records import DEBUG_KEYS
from mirparse.model.registers import RegisterOperand
from mirparse.model.rewriting import map_keys
from mirparse.model.statements import scaled_weights
from mirparse.printing.written import newline_of
from mirparse.reading import places
from mirparse.targets import find_triple

_NAMES_IR = re.compile(r"[@%]")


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


def drop_ir(module: Module) -> None:
    """Remove the IR module and the references to it. MirError, and no change, if something needs it."""
    if module.ir is None:
        return
    stand_ins: set[object] = set()  # llc makes one for each function, as it reads them
    for function in module.functions:
        stand_ins.add(function.name)
        for what, location in _needs_of_ir(function, stand_ins):
            place = location or Location(module.filename or "<module>", 1, 1, 2, "")
            raise MirError(Diagnostic("error", f"{what} still needs the IR module", place))

    text = module.source.text if module.source else ""
    if module.triple and not find_triple(
        module.header + text, None
    ):  # or the file would no longer name its target
        bom = "\ufeff" * module.header.startswith("\ufeff")
        run = f"# RUN: llc -mtriple={module.triple} -run-pass=none -o - %s{newline_of(text)}"
        if re.fullmatch(r"[\w.-]+", module.triple):  # lit hands this line to a shell
            module.header = bom + run + module.header.removeprefix(bom)
    module.ir = None
    for function in module.functions:
        _drop_references(function)


def _needs_of_ir(function: MachineFunction, stand_ins: set[object]) -> Iterator[tuple[str, Location | None]]:
    for constant in function.constants:
        if _NAMES_IR.search(constant.value):
            yield f"the constant '{constant.value}'", function.location
    for called in function.called_globals:
        if called.callee not in stand_ins:
            yield f"the callee '{called.callee}' in calledGlobals", function.location
    for instr in function.instructions():
        for value in instr.statement.values():
            names_global = isinstance(value, GlobalAddress) and value.name not in stand_ins
            is_node = isinstance(value, MetadataRef) and value is not instr.debug_location
            if names_global or is_node or isinstance(value, BlockAddress):
                yield f"the operand '{value}' of {instr.opcode}", _locate(function, instr, value)


def _locate(function: MachineFunction, instr: MachineInstr, value: Any) -> Location | None:
    as_read = instr.source and instr.origin and instr.statement is instr.origin.instruction
    return (
        instr.source.locate(*places.of_value(function, instr, value))
        if as_read and instr.source
        else instr.location
    )


def _drop_references(function: MachineFunction) -> None:
    del function.entry_values, function.machine_metadata_nodes
    for slot in (*function.stack, *function.fixed_stack):
        for key in {"name", *DEBUG_KEYS} & slot.values.keys():
            del slot[key]
    for held in (function.frame_info, function.jump_table, function.machine_function_info):
        map_keys(held, _unnamed)
    for block in function.blocks:
        if block.ir_block_address_taken:
            block.flags.add("machine-block-address-taken")
        block.update(name="", ir_block=None, ir_block_address_taken=None)
        for instr in block.instructions:
            instr.debug_location = None
            instr.memory_operands = map(_without_ir, instr.memory_operands)


def _unnamed(held: Any) -> Any:
    if isinstance(held, str):  # machineFunctionInfo holds its references as text
        return re.sub(r"^(%stack\.\d+)\..*", r"\1", held)
    return replace(held, name="") if isinstance(held, BlockRef | StackRef) else held


def _without_ir(access: MemoryOperand) -> MemoryOperand:
    pointer = access.pointer.callee if isinstance(access.pointer, CallEntry) else access.pointer
    if isinstance(pointer, IRValue | GlobalAddress) or (
        isinstance(pointer, IRConstant) and _NAMES_IR.search(pointer.ir)
    ):
        access = replace(access, pointer=PseudoSource("unknown-address") if access.offset else None)
    no_metadata: dict[str, Any] = dict.fromkeys(MEMORY_METADATA.values())
    return replace(access, **no_metadata)
