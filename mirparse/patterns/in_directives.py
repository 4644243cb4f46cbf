"""Matches and edits a directive that is tied to nothing, and may hide a part of its instruction."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from mirparse.core import Directive, MachineInstr, Module
from mirparse.directives.editing import Uncertain
from mirparse.directives.printed import untyped_positions
from mirparse.patterns.bindings import identity
from mirparse.patterns.matching import REST, Surroundings, class_and_type, hole_name, parts_of
from mirparse.values.base import Value, amended
from mirparse.values.holes import (
    OperandHole,
    Pattern,
    RegisterHole,
    TypeHole,
    hides_operands,
    spells_register,
)
from mirparse.values.operands import Intrinsic, Operand
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand
from mirparse.values.statements import Instruction

_WORD = re.compile(r"\w+")


class Definitions:
    """Where directives define registers. A register's is the nearest above, since the last LABEL."""

    def __init__(self, module: Module, directives: Sequence[Directive]) -> None:
        self._module, self._directives = module, directives

    @cached_property
    def _places(self) -> dict[tuple[str, str], list[int]]:
        """By prefix and by each word left of an `=`, which spares most directives a parse; '' for a LABEL."""
        places: dict[tuple[str, str], list[int]] = {}
        for position, each in enumerate(self._directives):
            defs, equals, _ = each.pattern.partition("=")
            for word in [""] if each.kind == "LABEL" else _WORD.findall(defs) if equals else ():
                places.setdefault((each.prefix, word), []).append(position)
        return places

    def around(self, position: int) -> Surroundings:
        own = self._directives[position]

        def above(word: str) -> Iterator[int]:
            places = self._places.get((own.prefix, word), [])
            return (places[index] for index in reversed(range(bisect_left(places, position))))

        def definition(register: Register) -> MachineInstr | None:
            label, word = next(above(""), -1), _WORD.search(register.text)
            if isinstance(identity(register), int):  # a regex, which names no one register
                return None
            for place in takewhile(label.__lt__, above(word[0])) if word else ():
                instr = self._directives[place].instruction
                if instr and any(identity(each.register) == identity(register) for each in instr.defs):
                    return instr
            return None

        return Surroundings(definition, lambda: (own.function or self._module).target)


def may_match(pattern: Instruction, directive: Directive, is_whole: bool, around: Surroundings) -> bool:
    """Whether an instruction may match though its directive does not. `is_whole`: it shows every operand."""
    assert directive.instruction
    content = directive.instruction.content
    wanted, given = parts_of(pattern), parts_of(content)
    pairs = _facing(wanted.explicit, given.explicit)
    if is_whole:
        is_open = REST in wanted.explicit
        fixed = sum(each != REST for each in wanted.explicit)
        if len(given.explicit) < fixed or (len(given.explicit) > fixed and not is_open):
            return False
        pairs += _facing(wanted.explicit[::-1], given.explicit[::-1]) if is_open else []
    pairs += zip(wanted.defs, given.defs, strict=False)
    unknown = [_is_unknown(a, b, directive, around) for a, b in pairs]
    if any(not is_so and _differs(a, b) for (a, b), is_so in zip(pairs, unknown, strict=True)):
        return False
    if not is_whole or any(unknown):
        return True
    if directive.is_generated and directive.ends_with_instruction:
        return False
    asks_for_more = (
        wanted.implicit or pattern.memory_operands or pattern.attributes.present() or pattern.flags
    )
    return bool(asks_for_more) or any(map(_has_holes, given.explicit))


def _facing(wanted: Sequence[Operand], given: Sequence[Operand]) -> list[tuple[Operand, Operand]]:
    """Those whose places are certain, from the start on."""
    pairs = zip(wanted, given, strict=False)
    return list(takewhile(lambda pair: not any(map(hides_operands, pair)), pairs))


def _has_holes(operand: Operand) -> bool:
    return any(isinstance(each, OperandHole | RegisterHole | TypeHole) for each in operand.walk())


def _is_unknown(wanted: Operand, given: Operand, directive: Directive, around: Surroundings) -> bool:
    """Whether the pattern asks for something that the directive leaves to FileCheck."""
    if not isinstance(given, RegisterOperand):
        return _has_holes(given) and wanted != RegisterOperand(RegisterHole(hole_name(wanted) or ""))
    if isinstance(wanted, Pattern):
        return not isinstance(given.register, PhysicalRegister) and not around.definition(given.register)
    name = hole_name(given)
    if not isinstance(wanted, RegisterOperand):
        # Only the script's variables are known to hold registers.
        return bool(name) and not (
            directive.is_generated or (spells_register(name or "") and "%" in (name or ""))
        )
    if not hole_name(wanted):
        return bool(name) and not (directive.is_generated and isinstance(wanted.register, PhysicalRegister))
    stated, type = class_and_type(given, around)
    return not isinstance(given.register, PhysicalRegister) and bool(
        (wanted.class_or_bank and not stated) or (wanted.type and not type)
    )


def _differs(wanted: Operand, given: Operand) -> bool:
    if isinstance(wanted, RegisterOperand):
        return not hole_name(wanted) and wanted.register != getattr(given, "register", None)
    return not isinstance(wanted, Pattern | Intrinsic) and wanted != given


def _types_shown(content: Instruction, around: Surroundings) -> Iterator[tuple[object, Value]]:
    """Each register's type: as stated, or that of an operand which must have the same."""
    description = around.described(content.opcode)
    by_variable: dict[int | None, Value] = {}
    for position, each in enumerate(content.operands):
        if isinstance(each, RegisterOperand) and not isinstance(each.register, PhysicalRegister):
            variable = description.operand(position).type_variable if description else None
            if type := each.type or (by_variable.get(variable) if variable is not None else None):
                by_variable[variable] = type
                yield identity(each.register), type


def restate(instr: MachineInstr, stated: list[Instruction], around: Surroundings) -> None:
    """After an edit, put classes and types where llc prints them.

    `stated` has what the directive said before, and then any instructions that the edit put above it.
    Uncertain if the edit gives a register another class, which its def would have to show.
    """
    content, was = instr.content, around.described(stated[0].opcode)
    registers = [each for each in stated[0].operands if isinstance(each, RegisterOperand)]
    known = dict(pair for each in stated for pair in _types_shown(each, around))

    def type_of(operand: Operand) -> Value | None:
        if not isinstance(operand, RegisterOperand) or isinstance(operand.register, PhysicalRegister):
            return None
        return operand.type or known.get(identity(operand.register)) or class_and_type(operand, around)[1]

    # A def that the directive hides, or whose type is a regex, is taken to have one.
    count, operands = content.leading_defs(), list(content.operands)
    types = [type_of(each) or (n < count and bool(hole_name(each))) for n, each in enumerate(operands)]
    description = around.described(content.opcode) or was
    untyped = untyped_positions(description, types) if description else None
    for position, operand in enumerate(operands):
        if not isinstance(operand, RegisterOperand) or isinstance(operand.register, PhysicalRegister):
            continue
        name = operand.class_or_bank
        type: Value | None = operand.type
        if position < count:
            name = name or ("_" if type else None)
        elif name and not any(each.class_or_bank == name and not each.is_def for each in registers):
            if class_and_type(amended(operand, class_or_bank=None), around)[0] not in (name, None):
                raise Uncertain(f"the def of {operand.register} would have to show the class {name}")
            name = None
        if untyped is not None and (position >= count or type):
            type = None if position in untyped else type_of(operand)
        if (name, type) != (operand.class_or_bank, operand.type):
            operands[position] = amended(operand, class_or_bank=name, type=type)
    if operands != list(content.operands):
        instr.content = amended(content, operands=tuple(operands))
