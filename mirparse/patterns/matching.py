"""Matches a pattern, which is MIR with holes, against an instruction."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from mirparse.core import MachineFunction, MachineInstr
from mirparse.values.base import Value
from mirparse.values.holes import OperandHole, Pattern, RegisterHole, TypeHole, hides_operands
from mirparse.values.operands import Operand
from mirparse.values.registers import Register, RegisterOperand, VirtualRegister
from mirparse.values.statements import Instruction
from mirparse.values.types import VectorType

REST = OperandHole("...")

# By a hole's name. The nth `...` is under n, and what the opcode's stars took is under '*'.
Bindings = dict[str | int, Any]


class Surroundings(NamedTuple):
    """What is known of the registers around an instruction."""

    definition: Callable[[Register], MachineInstr | None]
    function: MachineFunction | None = None


class Parts(NamedTuple):
    defs: tuple[Operand, ...]  # those left of `=`
    explicit: tuple[Operand, ...]
    implicit: tuple[Operand, ...]


def parts_of(content: Instruction) -> Parts:
    count = content.leading_defs()
    rest = content.operands[count:]
    # Inline assembly has its clobbers in the middle, where they count as any other operand.
    stop = len(rest)
    while stop and is_implicit(rest[stop - 1]):
        stop -= 1
    if content.opcode.startswith("INLINEASM"):
        return Parts(content.operands[:count], rest[:stop], rest[stop:])
    explicit = tuple(each for each in rest if not is_implicit(each))
    return Parts(content.operands[:count], explicit, tuple(filter(is_implicit, rest)))


def is_implicit(operand: Operand) -> bool:
    return isinstance(operand, RegisterOperand) and operand.is_implicit


def hole_name(operand: Operand) -> str | None:
    register = operand.register if isinstance(operand, RegisterOperand) else None
    return register.name if isinstance(register, RegisterHole) else None


@lru_cache(256)
def opcode_regex(glob: str) -> re.Pattern[str]:
    return re.compile("(.*)".join(map(re.escape, re.split(r"\*+", glob))))


def match(pattern: Instruction, content: Instruction, around: Surroundings) -> Bindings | None:
    if "*" not in pattern.opcode and pattern.opcode != content.opcode:
        return None
    return next(_instruction(pattern, content, around, {}), None)


def _instruction(
    pattern: Instruction, content: Instruction, around: Surroundings, known: Bindings
) -> Iterator[Bindings]:
    opcode = opcode_regex(pattern.opcode).fullmatch(content.opcode)
    if not (opcode and pattern.flags <= content.flags):
        return
    if not {*pattern.attributes.present()} <= {*content.attributes.present()}:
        return
    if not {*pattern.memory_operands} <= {*content.memory_operands}:
        return
    wanted, given = parts_of(pattern), parts_of(content)
    known = {**known, "*": (*known.get("*", ()), *opcode.groups())}
    for with_defs in _sequence(wanted.defs, given.defs, around, known) if wanted.defs else [known]:
        for with_operands in _sequence(wanted.explicit, given.explicit, around, with_defs):
            yield from _subset(wanted.implicit, given.implicit, around, with_operands)


def _sequence(
    wanted: Sequence[Operand], given: Sequence[Operand], around: Surroundings, known: Bindings
) -> Iterator[Bindings]:
    if not wanted:
        yield from [known] * (not given)
    elif wanted[0] == REST:
        number = sum(isinstance(key, int) for key in known)
        for count in range(len(given) + 1) if wanted[1:] else [len(given)]:
            yield from _sequence(wanted[1:], given[count:], around, {**known, number: tuple(given[:count])})
    elif given:
        for found in operand_matches(wanted[0], given[0], around, known):
            yield from _sequence(wanted[1:], given[1:], around, found)


def _subset(
    wanted: Sequence[Operand], given: Sequence[Operand], around: Surroundings, known: Bindings
) -> Iterator[Bindings]:
    if not wanted:
        yield known
    for position, candidate in enumerate(given if wanted else ()):
        for found in operand_matches(wanted[0], candidate, around, known):
            found = {**found, "implicit": (*found.get("implicit", ()), candidate)}
            yield from _subset(wanted[1:], [*given[:position], *given[position + 1 :]], around, found)


def operand_matches(
    wanted: Operand, given: Operand, around: Surroundings, known: Bindings
) -> Iterator[Bindings]:
    if hides_operands(given):
        return
    if isinstance(wanted, Pattern):
        is_whole = (
            isinstance(given, RegisterOperand)
            and not given.subregister
            and isinstance(given.register, VirtualRegister)
        )
        if is_whole and (definition := around.definition(given.register)):  # type: ignore[attr-defined]
            outer = known.get("implicit", ())
            for found in _instruction(wanted.instruction, definition.content, around, known):
                yield {**found, "implicit": outer, "definitions": (*found.get("definitions", ()), definition)}
    elif isinstance(wanted, RegisterOperand):
        bound = dict(known)
        if _register(wanted, given, around, bound):
            yield bound
    elif wanted == given:
        yield known


def _register(wanted: RegisterOperand, given: Operand, around: Surroundings, known: Bindings) -> bool:
    name = hole_name(wanted)
    if name and not _bind(name, given, known):
        return False
    if not isinstance(given, RegisterOperand):
        return bool(name) and wanted == RegisterOperand(wanted.register)
    if not name and (wanted.register, wanted.subregister) != (given.register, given.subregister):
        return False
    if (wanted.is_def or wanted.is_implicit) and (wanted.is_def, wanted.is_implicit) != (
        given.is_def,
        given.is_implicit,
    ):
        return False
    if not wanted.flags <= given.flags or wanted.subregister not in (None, given.subregister):
        return False
    if wanted.tied_to not in (None, given.tied_to):
        return False
    if not (wanted.class_or_bank or wanted.type):
        return True
    stated, type = given.class_or_bank, given.type
    if around.function:
        stated, type, _ = around.function.register_info(given)
    elif definition := around.definition(given.register):
        twin = next(
            (each for each in definition.defs if identity(each.register) == identity(given.register)), given
        )
        stated, type = stated or twin.class_or_bank, type or twin.type
    if (name := wanted.class_or_bank) and not (
        stated and (_bind(name, stated, known) if name[0] == "?" else name == stated)
    ):
        return False
    return not wanted.type or _type(wanted.type, type, known)


def _type(wanted: Value, given: Value | None, known: Bindings) -> bool:
    if isinstance(wanted, TypeHole):
        return given is not None and _bind(wanted.spelling, given, known)
    if isinstance(wanted, VectorType) and isinstance(given, VectorType):
        return (wanted.count, wanted.scalable) == (given.count, given.scalable) and _type(
            wanted.element, given.element, known
        )
    return wanted == given


def _bind(name: str, given: object, known: Bindings) -> bool:
    return name == "?_" or _sameness(known.setdefault(name, given)) == _sameness(given)


def _sameness(value: object) -> object:
    return (identity(value.register), value.subregister) if isinstance(value, RegisterOperand) else value


def identity(register: Register) -> object:
    """In directives, `[[X:%[0-9]+]]` and `[[X]]` are one register, and `%{{.*}}` is like no other."""
    if not isinstance(register, RegisterHole):
        return register
    return register.name.partition(":")[0].rstrip("]") if "[[" in register.name else id(register)
