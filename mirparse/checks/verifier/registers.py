"""A register operand against the classes that its opcode wants, and against its function's properties."""

from mirparse.checks.verifier.context import Context
from mirparse.core import MachineInstr
from mirparse.values.registers import NO_REGISTER, PhysicalRegister, RegisterOperand
from mirparse.values.types import LowLevelType, VectorType

Classes = tuple[str, ...]


def wrong_register(
    context: Context, operand: RegisterOperand, classes: Classes, is_debug: bool
) -> str | None:
    """What is wrong with it in any function."""
    register, flags = operand.register, operand.flags
    if (
        "debug-use" in flags
        and (operand.is_def or not is_debug)
        and context.has("debug-use is for debug instructions")
    ):
        return "cannot be 'debug-use', which is for what debug instructions read"
    if type(register) is not PhysicalRegister or register.name == NO_REGISTER.name:
        return None
    if (admitted := context.file.admitted_by[classes]) and register.text not in admitted:
        return f"{_must_be_in(classes)}, which {register} is not"
    if "renamable" in flags and not is_debug and register.name in context.file.always_reserved:
        return "is reserved, so it cannot be 'renamable'"
    return None


def wrong_virtual(
    context: Context, instr: MachineInstr, operand: RegisterOperand, classes: Classes, is_generic: bool
) -> str | None:
    file = context.file
    (its_class, bank, type), admitted = context.facts(operand), file.admitted_by[classes]
    if (
        operand.is_def
        and operand.is_undef
        and not operand.subregister
        and context.has("no whole def is undef")
    ):
        return "defines a whole virtual register, so it cannot be 'undef'"
    if its_class is None:
        if operand.is_undef:
            return "is generic, so it cannot be 'undef'"
        function = context.function
        if instr.is_debug and not (function.tracks_debug_user_values or function.defs(operand)):
            return None
        problem = _wrong_generic(context, operand, bank, type)
        return problem or (f"{_must_be_in(classes)}, but is generic" if admitted and not is_generic else None)
    if operand.subregister:
        if operand.subregister not in its_class.parts:
            return f"is in class {its_class.name}, whose registers do not all have a {operand.subregister}"
        part = file.register_class(its_class.parts[operand.subregister] or "")
        if part and admitted and not any(f"${each}" in admitted for each in part.members):
            return f"{_must_be_in(classes)}, but that subregister is in {part.name}"
    elif admitted and its_class.name not in admitted:
        return f"{_must_be_in(classes)}, not {its_class.name}"
    return None


def _wrong_generic(
    context: Context, operand: RegisterOperand, bank: str | None, type: LowLevelType | None
) -> str | None:
    function = context.function
    if function.selected:
        return "needs a register class, as the function is 'selected'"
    if type is None:
        return "needs a type or a register class"
    if function.reg_bank_selected and not bank:
        return "needs a bank, as the function is 'regBankSelected'"
    is_scalable = isinstance(type, VectorType) and type.scalable
    if (
        bank
        and not is_scalable
        and context.target.conventions.banks_have_fixed_sizes
        and (context.bits(type) or 0) > context.file.bank_sizes[bank]
    ):
        return f"has type {type}, which is too large for the bank {bank}"
    return "is generic, so it cannot have a subregister index" if operand.subregister else None


def _must_be_in(classes: Classes) -> str:
    return f"must be in class {' or '.join(classes)}"
