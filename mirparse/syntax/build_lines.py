"""Builders for the grammar's rules on lines, blocks and instructions."""

from collections.abc import Sequence
from sys import intern
from typing import Any

from mirparse.diagnostics import invalid
from mirparse.syntax import build_cfi, build_operands, numbers
from mirparse.syntax.binding import builds
from mirparse.values.base import Value, maker
from mirparse.values.memory import MemoryOperand
from mirparse.values.metadata import DebugName
from mirparse.values.names import PLAIN_NAME, unquote
from mirparse.values.operands import (
    AsmExtraInfo,
    AsmOperandKind,
    BlockRef,
    CFIDirective,
    IRBlock,
    Operand,
    Phrase,
    Placeholder,
)
from mirparse.values.registers import PhysicalRegister, RegisterMask, RegisterOperand
from mirparse.values.statements import (
    ATTRIBUTE_KEYWORDS,
    INLINE_ASM,
    NO_ATTRIBUTES,
    Attributes,
    BlockListing,
    Instruction,
    Label,
    LiveIn,
    Successor,
)

Attribute = tuple[Any, ...]  # a keyword and its value
LabelFields = dict[str, Any]

OPERAND_RULES = (
    "definition",
    "operand",
    "first_operand",
    "dump_asm_words",
    "open_cfi_with_comma",
    "pattern_operand",
)
WORD_RULES = ("flag", "LOWER_WORD", "WORD", "opcode")  # an instruction's flags, and last its opcode

_NO_FLAGS = frozenset[str]()
READ_BY_OPCODE = frozenset({*INLINE_ASM, "CFI_INSTRUCTION"})
_NEED_THEIR_OPCODE = frozenset({AsmExtraInfo, AsmOperandKind, CFIDirective})
_instruction, _label = maker(Instruction), maker(Label)


@builds(
    "label?",
    "successor_list?",
    "livein_list?",
    "new_block_list?",
    "instruction*",
    "bundle_start*",
    "bundle_end*",
    "COMMENT?",
)
def line(*parts: Any) -> tuple[Any, ...]:
    return parts


# Blocks


@builds("BLOCK_LABEL", "block_attribute*")
def label(token: str, attributes: Sequence[LabelFields]) -> Label:
    number, _, spelling = token.removeprefix("bb.").partition(".")
    fields: LabelFields = {"odd_name": spelling} if spelling and not PLAIN_NAME.fullmatch(spelling) else {}
    for attribute in attributes:
        if "flags" in attribute:
            fields["flags"] = fields.get("flags", _NO_FLAGS) | attribute["flags"]
        elif "other_attributes" in attribute:
            fields["other_attributes"] = fields.get("other_attributes", ()) + attribute["other_attributes"]
        elif "clone_id" in attribute and "bb_id" not in attribute | fields:
            raise invalid("a number here must follow 'bb_id N'")
        else:
            fields |= attribute
    return _label(numbers.unsigned(number, 32, "a block's number"), unquote(spelling), **fields)


@builds("LOWER_WORD|HYPHENATED_WORD", "operand*")
def new_block_list(word: str, operands: Sequence[Operand]) -> BlockListing:
    return BlockListing(word, tuple(operands))


@builds("BLOCK_FLAG")
def block_flag(word: str) -> LabelFields:
    return {"flags": frozenset([word])}


@builds("phrase")
def new_block_attribute(phrase: Phrase) -> LabelFields:
    return {"other_attributes": (phrase,)} if phrase.arguments else block_flag(phrase.word)


@builds("ir_block|placeholder")
def block_origin(origin: IRBlock | Placeholder) -> LabelFields:
    return {"ir_block": origin if isinstance(origin, IRBlock) else IRBlock(Placeholder("<badref>"))}


@builds("ir_block")
def block_address_taken(block: IRBlock) -> LabelFields:
    return {"ir_block_address_taken": block}


@builds("INTEGER")
def block_alignment(integer: str) -> LabelFields:
    return {"alignment": numbers.alignment(integer)}


@builds("INTEGER?", "word?")
def block_section(integer: str | None, word: str | None) -> LabelFields:
    if word not in (None, "Cold", "Exception"):
        raise invalid(f"expected a number, 'Cold' or 'Exception', found '{word}'")
    return {"section": word if integer is None else numbers.unsigned(integer, 32, "a section's number")}


@builds("INTEGER*", "DECIMAL_FLOAT?")
def block_id(integers: Sequence[str], dotted: str | None) -> LabelFields:
    parts = dotted.split(".") if dotted else integers
    if not all(part.lstrip("-").isdigit() for part in parts):
        raise invalid("expected a base id and perhaps a clone id")
    base, *clone = (numbers.unsigned(part, 32, "a block's id") for part in parts)
    return {"bb_id": base, "clone_id": clone[0] if clone else None, "clone_separator": "." if dotted else " "}


@builds("INTEGER")
def clone_id(integer: str) -> LabelFields:
    return {"clone_id": numbers.unsigned(integer, 32, "a clone id"), "clone_separator": ", "}


@builds("INTEGER")
def call_frame_size(integer: str) -> LabelFields:
    return {"call_frame_size": numbers.unsigned(integer, 32, "a call frame's size")}


@builds("successor*")
def successor_list(successors: tuple[Successor, ...]) -> tuple[Successor, ...]:
    return successors


@builds("block_ref", "number?")
def successor(block: BlockRef, weight: str | None) -> Successor:
    return Successor(block, None if weight is None else numbers.unsigned(weight, 32, "a weight"))


@builds("livein*")
def livein_list(liveins: tuple[LiveIn, ...]) -> tuple[LiveIn, ...]:
    return liveins


@builds("physical_register", "number?")
def livein(register: PhysicalRegister, mask: str | None) -> LiveIn:
    return LiveIn(register, None if mask is None else numbers.unsigned(mask, 64, "a lane mask"))


# Instructions


@builds(
    "|".join(WORD_RULES) + "*",
    "|".join(OPERAND_RULES[:-1]) + "*",
    "mark|attribute*",
    "memory_operand*",
    "dump_label?",
)
def instruction(
    words: tuple[str, ...],
    operands: tuple[Operand, ...],
    attributes: tuple[Attribute, ...],
    accesses: tuple[MemoryOperand, ...],
    label: DebugName | None = None,
) -> Instruction:
    if label:
        words, operands = (*words, "DBG_LABEL"), (*operands, label)
    opcode = words[-1]
    if opcode in READ_BY_OPCODE or needs_context(operands):
        operands = _in_context(opcode, operands)
    flags = frozenset(words[:-1]) if len(words) > 1 else _NO_FLAGS
    return _instruction(
        intern(opcode), operands, flags, _in_order(attributes) if attributes else NO_ATTRIBUTES, accesses
    )


def needs_context(operands: tuple[Any, ...]) -> bool:
    """True if an operand is a bare word or is tied, and so must be checked against its instruction."""
    for operand in operands:
        if (
            operand.tied_to is not None
            if type(operand) is RegisterOperand
            else type(operand) in _NEED_THEIR_OPCODE
        ):
            return True
    return False


def _in_context(opcode: str, operands: tuple[Operand, ...]) -> tuple[Operand, ...]:
    """Says what bare words are, and checks ties. An error gives the operand's index in place of an offset."""
    read, tied = list(operands), set()
    for position, operand in enumerate(operands):
        match operand:
            case RegisterMask(word) if opcode == "CFI_INSTRUCTION":
                read[position] = CFIDirective(word)
            case RegisterMask(word) if opcode in INLINE_ASM and position and "_" not in word:
                read[position] = AsmExtraInfo((word,)) if position == 1 else AsmOperandKind(word)
            case AsmExtraInfo([kind, *words]) if opcode in INLINE_ASM and position > 1:
                read[position] = AsmOperandKind(kind, words=tuple(words))
            case AsmExtraInfo([word]) | AsmOperandKind(word, None, None, ()) if opcode not in INLINE_ASM:
                read[position] = RegisterMask(word, target_flags=operand.target_flags)
            case AsmExtraInfo() | AsmOperandKind() if opcode not in INLINE_ASM:
                raise invalid(f"'{operand}' is an operand only in inline assembly", position)
            case CFIDirective(name) if opcode != "CFI_INSTRUCTION" and name not in build_cfi.CFI_NAMES:
                raise invalid(f"expected ',' after '{name}', which is no register flag", position)
            case RegisterOperand(tied_to=int(index)):
                if index >= len(operands):
                    have = f"the instruction has only {len(operands)} operands"
                    raise invalid(f"tied to operand {index}, but {have}", position)
                target = operands[index]
                if not (isinstance(target, RegisterOperand) and target.is_def):
                    raise invalid(f"tied to operand {index}, which does not define a register", position)
                if index in tied:
                    raise invalid(f"operand {index} is already tied to another use", position)
                tied.add(index)
    return tuple(read)


def _in_order(attributes: Sequence[Attribute]) -> Attributes:
    values: list[Any] = [None] * len(ATTRIBUTE_KEYWORDS)
    previous, omits_comma = -1, False
    for keyword, given, *comma in attributes:
        place = ATTRIBUTE_KEYWORDS.index(keyword)
        if place <= previous:
            raise invalid(f"'{keyword}' cannot follow '{ATTRIBUTE_KEYWORDS[previous]}'")
        values[place], previous = given or None, place
        omits_comma |= comma == [None]
    return maker(Attributes)(*values, omits_comma)


@builds("SYMBOL_ATTRIBUTE", "MC_SYMBOL")
def symbol_attribute(keyword: str, symbol: str) -> Attribute:
    return keyword, build_operands.mc_symbol(symbol)


@builds("METADATA_ATTRIBUTE", "metadata_ref|operand_hole")
def metadata_attribute(keyword: str, node: Value) -> Attribute:
    return keyword, node


@builds("NUMBER_ATTRIBUTE", "INTEGER")
def number_attribute(keyword: str, integer: str) -> Attribute:
    return keyword, numbers.unsigned(integer, 32, f"'{keyword}'")


@builds("GLOBAL", "comma?")
def deactivation_symbol(symbol: str, comma: str | None) -> Attribute:
    return "deactivation-symbol", build_operands.global_address(symbol), comma


@builds("metadata_ref|di_location|operand_hole")
def debug_location(node: Value) -> Attribute:
    return "debug-location", node
