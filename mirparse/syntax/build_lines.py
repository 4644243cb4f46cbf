"""Builders for the grammar's rules on lines, blocks and instructions."""

from collections.abc import Sequence
from sys import intern
from typing import Any

from mirparse.diagnostics import Fault
from mirparse.model.instruction import INLINE_ASM
from mirparse.model.memory import MemoryOperand
from mirparse.model.metadata import DILocation, NodeRef
from mirparse.model.operands import (
    PLAIN_NAME,
    AsmExtraInfo,
    AsmOperandKind,
    BlockRef,
    IRBlock,
    Operand,
    Placeholder,
)
from mirparse.model.registers import PhysicalRegister, RegisterMask, RegisterOperand
from mirparse.model.statements import (
    ATTRIBUTE_KEYWORDS,
    NO_ATTRIBUTES,
    Attributes,
    Instruction,
    Label,
    LiveIn,
    Successor,
)
from mirparse.model.value import unquote
from mirparse.syntax import build_operands, numbers

Attribute = tuple[str, Any]  # a keyword and its value
LabelFields = dict[str, Any]

_NO_FLAGS = frozenset[str]()


def line(
    label: Label | None = None,
    successor_list: tuple[Successor, ...] | None = None,
    livein_list: tuple[LiveIn, ...] | None = None,
    instructions: Sequence[Instruction] = (),
    bundle_starts: Sequence[str] = (),
    bundle_ends: Sequence[str] = (),
    comment: str = "",
) -> tuple[Any, ...]:
    return label, successor_list, livein_list, instructions, bundle_starts, bundle_ends, comment


# Blocks


def label(block_label: str, block_attributes: Sequence[LabelFields] = ()) -> Label:
    number, _, spelling = block_label.removeprefix("bb.").partition(".")
    fields: LabelFields = {}
    if not PLAIN_NAME.fullmatch(spelling) and not spelling.startswith('"'):
        fields["raw_name"] = spelling
    for attribute in block_attributes:
        if "flags" in attribute:
            fields["flags"] = fields.get("flags", _NO_FLAGS) | attribute["flags"]
        elif attribute.keys() == {"clone_id"} and "bb_id" not in fields:
            raise Fault("a number here must follow 'bb_id N'")
        else:
            fields |= attribute
    return Label(numbers.unsigned(number, 32, "a block's number"), unquote(spelling), **fields)


def block_flag(block_flag: str) -> LabelFields:
    return {"flags": frozenset([block_flag])}


def block_origin(part: IRBlock | Placeholder) -> LabelFields:
    return {"ir_block": part if isinstance(part, IRBlock) else IRBlock(Placeholder("<badref>"))}


def block_address_taken(ir_block: IRBlock) -> LabelFields:
    return {"ir_block_address_taken": ir_block}


def block_alignment(integer: str) -> LabelFields:
    return {"alignment": numbers.alignment(integer)}


def block_section(integer: str | None = None, word: str | None = None) -> LabelFields:
    if word not in (None, "Cold", "Exception"):
        raise Fault(f"expected a number, 'Cold' or 'Exception', found '{word}'")
    return {"section": word if integer is None else numbers.unsigned(integer, 32, "a section's number")}


def block_id(integers: Sequence[str] = (), decimal_float: str = "") -> LabelFields:
    parts = integers or decimal_float.split(".")
    if not all(part.lstrip("-").isdigit() for part in parts):
        raise Fault("expected a base id and perhaps a clone id")
    base, *clone = (numbers.unsigned(part, 32, "a block's id") for part in parts)
    return {"bb_id": base, "clone_id": clone[0] if clone else None}


def clone_id(integer: str) -> LabelFields:
    return {"clone_id": numbers.unsigned(integer, 32, "a clone id")}


def call_frame_size(integer: str) -> LabelFields:
    return {"call_frame_size": numbers.unsigned(integer, 32, "a call frame's size")}


def successor_list(successors: tuple[Successor, ...] = ()) -> tuple[Successor, ...]:
    return successors


def successor(block_ref: BlockRef, number: str | None = None) -> Successor:
    return Successor(block_ref, None if number is None else numbers.unsigned(number, 32, "a weight"))


def livein_list(liveins: tuple[LiveIn, ...] = ()) -> tuple[LiveIn, ...]:
    return liveins


def livein(physical_register: PhysicalRegister, number: str | None = None) -> LiveIn:
    return LiveIn(physical_register, None if number is None else numbers.unsigned(number, 64, "a lane mask"))


# Instructions


def instruction(
    opcode: str,
    definitions: tuple[Operand, ...] = (),
    instruction_flags: Sequence[str] = (),
    operands: tuple[Operand, ...] = (),
    marks: tuple[Attribute, ...] = (),
    attributes: tuple[Attribute, ...] = (),
    memory_operands: tuple[MemoryOperand, ...] = (),
) -> Instruction:
    operands = definitions + operands
    for operand in operands:
        if operand.depends_on_instruction:
            operands = _checked_operands(opcode, operands)
            break
    return Instruction(
        intern(opcode),
        operands,
        frozenset(instruction_flags) if instruction_flags else _NO_FLAGS,
        _in_order(marks + attributes) if marks or attributes else NO_ATTRIBUTES,
        memory_operands,
    )


def _checked_operands(opcode: str, operands: tuple[Operand, ...]) -> tuple[Operand, ...]:
    """A Fault raised here gives the operand's index in place of an offset."""
    checked, tied = list(operands), set()
    for position, operand in enumerate(operands):
        if isinstance(operand, AsmExtraInfo | AsmOperandKind) and opcode not in INLINE_ASM:
            words = operand.spell_unflagged()
            if not PLAIN_NAME.fullmatch(words):
                raise Fault(f"'{words}' is an operand only in inline assembly", position)
            checked[position] = RegisterMask(words, target_flags=operand.target_flags)
        elif isinstance(operand, RegisterOperand) and (index := operand.tied_to) is not None:
            if index >= len(operands):
                raise Fault(
                    f"tied to operand {index}, but the instruction has only {len(operands)} operands",
                    position,
                )
            target = operands[index]
            if not (isinstance(target, RegisterOperand) and target.is_def):
                raise Fault(f"tied to operand {index}, which does not define a register", position)
            if index in tied:
                raise Fault(f"operand {index} is already tied to another use", position)
            tied.add(index)
    return tuple(checked)


def _in_order(attributes: Sequence[Attribute]) -> Attributes:
    values: list[Any] = [None] * len(ATTRIBUTE_KEYWORDS)
    previous = -1
    for keyword, given in attributes:
        place = ATTRIBUTE_KEYWORDS.index(keyword)
        if place <= previous:
            raise Fault(f"'{keyword}' cannot follow '{ATTRIBUTE_KEYWORDS[previous]}'")
        values[place], previous = given or None, place
    return Attributes._make(values)


def symbol_attribute(symbol_attribute: str, mc_symbol: str) -> Attribute:
    return symbol_attribute, build_operands.mc_symbol(mc_symbol)


def metadata_attribute(metadata_attribute: str, metadata_ref: NodeRef) -> Attribute:
    return metadata_attribute, metadata_ref


def number_attribute(number_attribute: str, integer: str) -> Attribute:
    return number_attribute, numbers.unsigned(integer, 32, f"'{number_attribute}'")


def deactivation_symbol(part: str) -> Attribute:
    return "deactivation-symbol", build_operands.global_address(part)


def debug_location(part: NodeRef | DILocation) -> Attribute:
    return "debug-location", part
