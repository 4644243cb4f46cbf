"""Removes the IR module."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from mirparse.diagnostics import Diagnostic, Location, MirError
from mirparse.ir_index import IRFunction, IRIndex
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import map_keys
from mirparse.model.memory import MEMORY_METADATA, CallEntry, IRConstant, IRValue, MemoryOperand, PseudoSource
from mirparse.model.metadata import MetadataRef
from mirparse.model.module import Module
from mirparse.model.operands import BlockAddress, BlockRef, GlobalAddress, StackRef
from mirparse.model.records import DEBUG_KEYS
from mirparse.printing.written import newline_of
from mirparse.reading import places
from mirparse.targets import find_triple

_NAMES_IR = re.compile(r"[@%]")
_OPTIONS = {"target-cpu": "-mcpu", "target-features": "-mattr"}
_SHELL_WORD = re.compile(r"[\w.,+-]+")  # lit hands a RUN line to a shell


def drop_ir(module: Module) -> None:
    """Remove the IR module and the references to it. MirError, and no change, if something needs it."""
    if module.ir is None:
        return
    ir = IRIndex(module.ir)
    stand_ins: set[object] = set()  # llc makes one for each function, as it reads them
    for function in module.functions:
        stand_ins.add(function.name)
        for what, location in _needs_of_ir(function, stand_ins):
            raise _still_needed(module, what, location)
    run_line = _run_line(module, ir)

    bom = "\ufeff" * module.header.startswith("\ufeff")
    module.header = bom + run_line + module.header.removeprefix(bom)
    module.ir = None
    for function in module.functions:
        _drop_references(function, ir)


def _still_needed(module: Module, what: str, location: Location | None) -> MirError:
    place = location or Location(module.filename or "<module>", 1, 1, 2, "")
    return MirError(Diagnostic("error", f"{what} still needs the IR module", place))


def _run_line(module: Module, ir: IRIndex) -> str:
    """A RUN line for the triple, CPU and features, where only the IR module names them."""
    text = module.header + (module.source.text if module.source else "")
    commands = re.findall(r"RUN:.*", text)
    subtargets = {function: ir.subtarget(function.name) for function in module.functions}
    shared = next(iter(subtargets.values()), {})
    for function, subtarget in subtargets.items():
        for attribute, option in _OPTIONS.items():
            setting = subtarget.get(attribute)
            if commands:
                can_stay = setting is None or f"{option}={setting}" in " ".join(commands).split()
            else:
                can_stay = (
                    setting == shared.get(attribute) and _SHELL_WORD.fullmatch(setting or "-") is not None
                )
            if not can_stay:
                raise _still_needed(
                    module, f"the '{attribute}' of function '{function.name}'", function.location
                )
    if not module.triple or find_triple(text, None):
        return ""
    if not _SHELL_WORD.fullmatch(module.triple):
        raise _still_needed(module, "the target triple", None)
    options = "".join(f" {_OPTIONS[attribute]}={setting}" for attribute, setting in shared.items())
    return f"# RUN: llc -mtriple={module.triple}{options} -run-pass=none -o - %s{newline_of(text)}"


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


def _drop_references(function: MachineFunction, ir: IRIndex) -> None:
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
            instr.memory_operands = [
                _without_ir(access, ir, ir.function(function.name)) for access in instr.memory_operands
            ]


def _unnamed(held: Any) -> Any:
    if isinstance(held, str):  # machineFunctionInfo holds its references as text
        return re.sub(r"^(%stack\.\d+)\..*", r"\1", held)
    return replace(held, name="") if isinstance(held, BlockRef | StackRef) else held


def _without_ir(access: MemoryOperand, ir: IRIndex, function: IRFunction | None) -> MemoryOperand:
    space: int | None = None  # llc takes it from the pointer's type where the operand does not state it
    match access.pointer:
        case IRValue(str(name) | int(name)) if function:
            space = function.address_spaces.get(name, 0)
        case GlobalAddress(name):
            space = ir.address_spaces.get(name, 0)
        case IRConstant(constant) if _NAMES_IR.search(constant):
            stated = re.match(r"[^(]*addrspace\((\d{1,8})", constant)
            space = int(stated[1]) if stated else 0
        case IRValue() | CallEntry(GlobalAddress()):
            space = 0
    if space is not None:
        pointer = PseudoSource("unknown-address") if access.offset else None
        access = replace(access, pointer=pointer, address_space=access.address_space or space)
    no_metadata: dict[str, Any] = dict.fromkeys(MEMORY_METADATA.values())
    return replace(access, **no_metadata)
