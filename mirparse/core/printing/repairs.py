"""States the classes and types that edits have left unstated.

This is worked out when a function is printed, not when it is edited. So a line that is taken out
and put back leaves no trace.
"""

from collections.abc import Iterator

from mirparse.core.block import MachineBasicBlock
from mirparse.core.function import MachineFunction
from mirparse.core.instruction import MachineInstr
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import Instruction

Repairs = dict[MachineInstr, Instruction]


def repairs_of(function: MachineFunction | None) -> Repairs:
    """The instructions to print with a class or a type added, as an edit removed its last statement."""
    is_edited = function and function._usage.revision and not function.is_partial
    return function.derived(_repairs) if function and is_edited else {}


def repairs_in(block: MachineBasicBlock) -> Repairs:
    """Enough of them to print one block. That costs only the block, if its registers are fully stated."""
    function = block.function
    if function is None or not function._usage.revision or function.is_partial:
        return {}
    registers = {each for each in block.walk() if type(each) is VirtualRegister}
    return {} if all(_is_stated(function, each) for each in registers) else repairs_of(function)


def _is_stated(function: MachineFunction, register: VirtualRegister) -> bool:
    """By its defs or its entry in `registers`."""
    usage, defs = function._usage, [mention.operand for mention in function.defs(register)]
    has_class = function.registers.get(register.name) is not None or any(each.class_or_bank for each in defs)
    has_type = bool(defs) and all(each.type for each in defs)
    return (has_class or register.name not in usage.classes) and (
        has_type or register.name not in usage.types
    )


def _repairs(function: MachineFunction) -> Repairs:
    repaired: Repairs = {}
    for instr, position, changes in _missing_statements(function):
        content = repaired.get(instr, instr.content)
        operands = list(content.operands)
        operands[position] = operands[position].replace(**changes)
        repaired[instr] = content.replace(operands=tuple(operands))
    return repaired


def _missing_statements(function: MachineFunction) -> Iterator[tuple[MachineInstr, int, dict[str, object]]]:
    classes, types = function._usage.classes, function._usage.types
    has_class: set[int | str] = {entry.id for entry in function.registers}
    listed = (each for block in function.blocks for listing in block.other_lists for each in listing.operands)
    stated = [each for each in listed if isinstance(each, RegisterOperand)]
    has_class |= {each.register.name for each in stated if each.class_or_bank}
    has_type = {each.register.name for each in stated if each.type}
    first_def: dict[int | str, tuple[MachineInstr, int]] = {}
    first_use: dict[int | str, tuple[MachineInstr, int]] = {}
    for instr in function.instructions():
        as_read = instr._line.instruction if instr._line else None
        for position, operand in enumerate(instr._content.operands):
            if not (isinstance(operand, RegisterOperand) and isinstance(operand.register, VirtualRegister)):
                continue
            name = operand.register.name
            (first_def if operand.is_def else first_use).setdefault(name, (instr, position))
            if operand.class_or_bank:
                has_class.add(name)
            if operand.type:
                has_type.add(name)
            elif operand.is_def and name in types and not _was_untyped(as_read, operand, position):
                has_type.add(name)  # llc wants a generic register's type on each of its defs
                yield instr, position, {"type": function.register_info(operand).type}
    for name, (instr, position) in (first_use | first_def).items():
        if name in classes and name not in has_class:
            yield instr, position, {"class_or_bank": classes[name]}
        if name in types and name not in has_type:
            yield instr, position, {"type": types[name]}


def _was_untyped(as_read: Instruction | None, operand: RegisterOperand, position: int) -> bool:
    """Whether the file left this def without its type, even if the register had another name then."""
    old = as_read.operands if as_read else ()
    same_place = [each for each in old[position : position + 1] if isinstance(each, RegisterOperand)]
    return operand in old or any(each.is_def and each.class_or_bank and not each.type for each in same_place)
