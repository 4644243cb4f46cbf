"""Builders for the grammar's rules on holes, patterns and debug dumps."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from mirparse.diagnostics import invalid
from mirparse.syntax import build_lines, numbers
from mirparse.syntax.binding import builds
from mirparse.values.holes import Formula, NamedOperand, OperandHole, Pattern, RegisterHole, Setting, TypeHole
from mirparse.values.metadata import DebugName
from mirparse.values.operands import AsmExtraInfo, AsmOperandKind, BlockRef, JumpTableRef, Operand
from mirparse.values.registers import PhysicalRegister, ShortenedRegisterMask, VirtualRegister

# Holes and patterns


@builds("CHECK_HOLE|PATTERN_HOLE")
def register_hole(spelling: str) -> RegisterHole:
    return RegisterHole(spelling)


@builds("CHECK_HOLE|CHECK_RUN|PATTERN_REST|PATTERN_HOLE", also="operand_run access_hole")
def operand_hole(spelling: str) -> OperandHole:
    return OperandHole(spelling)


@builds("CHECK_HOLE|CHECK_RUN|PATTERN_HOLE")
def type_hole(spelling: str) -> TypeHole:
    return TypeHole(spelling)


@builds("word*")
def setting(words: Sequence[str]) -> Setting:
    return Setting(*words)


@builds(
    "flag|opcode|LOWER_WORD|PATTERN_GLOB*",
    "definition|pattern_operand*",
    "mark|attribute*",
    "memory_operand|access_hole*",
)
def pattern(words: Any, operands: Any, attributes: Any, accesses: Any) -> Pattern:
    return Pattern(build_lines.instruction(words, operands, attributes, accesses))


@builds("pattern*", ignoring="PATTERN_ARROW PATTERN_THEN")
def rewrite(patterns: Sequence[Pattern]) -> Sequence[Pattern]:
    return patterns


@builds("PATTERN_FORMULA")
def formula(spelling: str) -> Formula:
    return Formula(spelling)


@builds("PATTERN_NAME", "operand|formula")
def named_operand(name: str, operand: Operand) -> NamedOperand:
    return NamedOperand(name.removesuffix(":="), operand)


@builds("PATTERN_HOLE?", "formula?")
def field_hole(spelling: str | None, formula: Formula | None = None) -> Operand:
    return formula or OperandHole(spelling or "")


@builds("SIGN", "field_hole")
def offset_hole(sign: str, hole: Operand) -> Operand:
    if sign != "+":
        raise invalid("a hole for an offset follows '+', and takes the offset's sign with it")
    return hole


# Debug dumps


@builds("DUMP_MASK")
def dump_mask(token: str) -> ShortenedRegisterMask:
    words = token[:-1].split()
    more = numbers.unbounded(words[-2]) if words[-1] == "more..." and words[-2].isdigit() else 0
    return ShortenedRegisterMask(tuple(PhysicalRegister(word[1:]) for word in words if word[0] == "$"), more)


@builds("DUMP_NAME|DUMP_LABEL", also="dump_label")
def dump_name(token: str) -> DebugName:
    return DebugName(token.partition('"')[2][:-1])


@builds("DUMP_ASM_WORDS")
def dump_asm_words(token: str) -> AsmExtraInfo:
    return AsmExtraInfo(tuple(token[1:-1].split("] [")))


@builds("DUMP_ASM_KIND")
def dump_asm_kind(token: str) -> AsmOperandKind:
    head, *words = token.partition("[")[2][:-1].split() or [""]
    kind, _, constraint = head.partition(":")
    ties = [word for word in words if re.fullmatch(r"tiedto:\$[0-9]{1,5}", word)]
    group = int(ties[0].partition("$")[2]) if ties else None
    return AsmOperandKind(kind, constraint or None, group, tuple(word for word in words if word not in ties))


class FrameObject(NamedTuple):
    number: int  # negative for a fixed object
    facts: dict[str, int]  # such as 'size' and 'align'; a word without a number holds 0


class FrameConstant(NamedTuple):
    number: int
    value: str
    alignment: int


class FrameJumpTable(NamedTuple):
    number: int
    blocks: tuple[BlockRef, ...]


class FrameLiveIns(NamedTuple):
    registers: tuple[tuple[PhysicalRegister, VirtualRegister | None], ...]


@builds("FRAME_INDEX", "FRAME_FACT*")
def frame_object(index: str, facts: Sequence[str]) -> FrameObject:
    pairs = (fact.rstrip("]").replace(" [SP", "=").partition("=") for fact in facts)
    found = {word: numbers.signed(number or "0", 65, f"'{word}'") for word, _, number in pairs}
    return FrameObject(numbers.signed(index[3:-1], 32, "a frame index"), found)


@builds("FRAME_CONSTANT")
def frame_constant(token: str) -> FrameConstant:
    number, _, rest = token[3:].partition(": ")
    value, _, alignment = rest.rpartition(", align=")
    return FrameConstant(numbers.unsigned(number, 32, "an id"), value.strip(), numbers.alignment(alignment))


@builds("jump_table_ref", "block_ref*")
def frame_jump_table(table: JumpTableRef, blocks: tuple[BlockRef, ...]) -> FrameJumpTable:
    return FrameJumpTable(table.id, blocks)


@builds("frame_livein*", ignoring="FRAME_LIVEINS")
def frame_liveins(registers: Any) -> FrameLiveIns:
    return FrameLiveIns(registers)


@builds("physical_register", "virtual_register?", ignoring="FRAME_IN")
def frame_livein(physical: PhysicalRegister, virtual: VirtualRegister | None) -> Any:
    return physical, virtual
