"""What keeps an edited function true.

Repairs are worked out when a function is printed, not when it is edited. So a line that is taken
out and put back leaves no trace.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import map_keys
from mirparse.model.memory import MemoryOperand
from mirparse.model.operands import BlockRef, StackRef
from mirparse.model.records import RegisterEntry
from mirparse.model.registers import RegisterOperand, VirtualRegister
from mirparse.model.statements import Instruction

if TYPE_CHECKING:
    from mirparse.model.function import MachineFunction


def keys_after_edits(function: "MachineFunction", stated: dict[str, Any]) -> dict[str, Any]:
    """The keys without the records of calls that are gone, and with the classes that only they can state."""
    stated = dict(stated)
    for name in {"frameInfo", "jumpTable"} & stated.keys():
        map_keys(stated[name], lambda held: current_name(function, held))
    for name in {"callSites", "calledGlobals"} & stated.keys():
        alive = [
            site for site in stated[name] if site.instruction is None or site.instruction.function is function
        ]
        if len(alive) < len(stated[name]):
            stated[name] = alive
    usage = function.usage
    unstated = [
        RegisterEntry(id=register.name, class_or_bank=usage.classes[register.name])
        for register in dict.fromkeys(live.virtual_register for live in stated.get("liveins", ()))
        if register and register.name in usage.classes and not function.registers.get(register.name)
        if not (usage.instructions("def", register) or usage.instructions("use", register))
    ]
    if unstated:
        stated["registers"] = [*stated.get("registers", ()), *unstated]
    return stated


def current_name(function: "MachineFunction | None", ref: Any) -> Any:
    """A reference that repeats its block's or stack object's name, with the name that it has now."""
    if (
        function
        and isinstance(ref, MemoryOperand)
        and (pointer := current_name(function, ref.pointer)) is not ref.pointer
    ):
        return replace(ref, pointer=pointer)
    if function and isinstance(ref, BlockRef | StackRef) and ref.name:
        named: Any = function.lookup(ref)
        if (
            named
            and (name := named.statement.ir_name if isinstance(ref, BlockRef) else named.name) != ref.name
        ):
            return replace(ref, name=name)
    return ref


def repaired_statements(function: "MachineFunction") -> dict[MachineInstr, Instruction]:
    """What to print for the instructions that must state a class or a type, or repeat a changed name."""
    if not function.usage.edited:
        return {}
    repaired: dict[MachineInstr, Instruction] = {}
    for instr, position, changes in _missing_statements(function):
        statement = repaired.get(instr, instr.statement)
        operands: list[Any] = list(statement.operands)
        operands[position] = replace(operands[position], **changes)
        repaired[instr] = statement._replace(operands=tuple(operands))
    for instr in function.instructions():
        statement = repaired.get(instr, instr.statement)
        if any(current_name(function, value) is not value for value in statement.values()):
            repaired[instr] = statement._replace(
                operands=tuple(current_name(function, operand) for operand in statement.operands),
                memory_operands=tuple(current_name(function, access) for access in statement.memory_operands),
            )
    return repaired


def _missing_statements(function: "MachineFunction") -> Iterator[tuple[MachineInstr, int, dict[str, Any]]]:
    classes, types = function.usage.classes, function.usage.types
    has_class: set[int | str] = {entry.id for entry in function.registers}
    has_type: set[int | str] = set()
    first_def: dict[int | str, tuple[MachineInstr, int]] = {}
    first_use: dict[int | str, tuple[MachineInstr, int]] = {}
    for instr in function.instructions():
        as_read = instr.origin.instruction if instr.origin else None
        for position, operand in enumerate(instr.statement.operands):
            if not (isinstance(operand, RegisterOperand) and isinstance(operand.register, VirtualRegister)):
                continue
            name = operand.register.name
            (first_def if operand.is_def else first_use).setdefault(name, (instr, position))
            if operand.class_or_bank:
                has_class.add(name)
            if operand.type:
                has_type.add(name)
            elif operand.is_def and name in types and not (as_read and operand in as_read.operands):
                has_type.add(name)  # llc wants a generic register's type on each of its defs
                yield instr, position, {"type": types[name]}
    for name, (instr, position) in (first_use | first_def).items():
        if name in classes and name not in has_class:
            yield instr, position, {"class_or_bank": classes[name]}
        if name in types and name not in has_type:
            yield instr, position, {"type": types[name]}
