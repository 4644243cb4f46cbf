"""Puts classes and types where llc prints them, in an untied directive that was edited."""

from collections.abc import Iterator

from mirparse.core import MachineInstr
from mirparse.directives.editing import Uncertain
from mirparse.directives.printed import untyped_positions
from mirparse.patterns.bindings import identity
from mirparse.patterns.matching import Surroundings, class_and_type, hole_name
from mirparse.values.base import Value
from mirparse.values.registers import PhysicalRegister, RegisterOperand
from mirparse.values.statements import Instruction


def restate(instr: MachineInstr, stated: list[Instruction], around: Surroundings) -> None:
    """`stated` has what the directive said before, and then any instructions that the edit put above it.

    Uncertain if the edit gives a register another class, which its def would have to show.
    """
    content = instr.content
    def_count, operands = content.leading_defs(), list(content.operands)
    types = _printed_types(content, stated, around)
    for position, operand in _virtual_operands(content):
        if position < def_count:
            name = operand.class_or_bank or ("_" if operand.type else None)
        else:
            name = _class_on_use(operand, stated[0], around)
        is_bare_def = position < def_count and not operand.type
        type = operand.type if is_bare_def else types.get(position, operand.type)
        if (name, type) != (operand.class_or_bank, operand.type):
            operands[position] = operand.replace(class_or_bank=name, type=type)
    if operands != list(content.operands):
        instr.content = content.replace(operands=tuple(operands))


def _virtual_operands(content: Instruction) -> Iterator[tuple[int, RegisterOperand]]:
    """With their positions. Holes count as virtual."""
    for position, each in enumerate(content.operands):
        if isinstance(each, RegisterOperand) and not isinstance(each.register, PhysicalRegister):
            yield position, each


def _class_on_use(use: RegisterOperand, old: Instruction, around: Surroundings) -> str | None:
    """llc prints a class on the def, so a use keeps only one that the directive had on a use before."""
    name = use.class_or_bank
    old_uses = (each for each in old.operands if isinstance(each, RegisterOperand) and not each.is_def)
    if not name or any(each.class_or_bank == name for each in old_uses):
        return name
    on_def, _ = class_and_type(use.replace(class_or_bank=None), around)
    if on_def not in (name, None):
        raise Uncertain(f"the def of {use.register} would have to show the class {name}")
    return None


def _printed_types(
    content: Instruction, stated: list[Instruction], around: Surroundings
) -> dict[int, Value | None]:
    """By position. Empty if the tables have neither its opcode nor the one that it replaces."""
    if not (description := around.described(content.opcode) or around.described(stated[0].opcode)):
        return {}
    known = dict(pair for each in stated for pair in _types_shown(each, around))
    def_count, has_type = content.leading_defs(), [False] * len(content.operands)
    types = {}
    for position, each in _virtual_operands(content):
        types[position] = each.type or known.get(identity(each.register)) or class_and_type(each, around)[1]
        # A def that the directive hides, or whose type is a regex, is taken to have one.
        has_type[position] = bool(types[position] or (position < def_count and hole_name(each)))
    return types | dict.fromkeys(untyped_positions(description, has_type))


def _types_shown(content: Instruction, around: Surroundings) -> Iterator[tuple[object, Value]]:
    """Each register's type: as stated, or that of an operand which must have the same."""
    description = around.described(content.opcode)
    by_variable: dict[int | None, Value] = {}
    for position, each in _virtual_operands(content):
        variable = description.operand(position).type_variable if description else None
        if type := each.type or by_variable.get(variable):
            if variable is not None:
                by_variable[variable] = type
            yield identity(each.register), type
