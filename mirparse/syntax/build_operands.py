"""Builders for the grammar's rules on operands other than registers, floats, metadata and CFI."""

from collections.abc import Sequence
from typing import Any

from mirparse.diagnostics import invalid
from mirparse.suggestions import did_you_mean
from mirparse.syntax import numbers
from mirparse.syntax.binding import builds
from mirparse.syntax.build_registers import tie
from mirparse.values import operands as op
from mirparse.values.base import Value, maker
from mirparse.values.holes import OperandHole
from mirparse.values.names import PLAIN_NAME, IRName, unquote

_PREDICATES = {
    "intpred": ("eq", "ne", "sgt", "sge", "slt", "sle", "ugt", "uge", "ult", "ule"),
    "floatpred": (
        *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
        *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
    ),
}
_WIDEST_INTEGER = 1 << 23

_immediate = maker(op.Immediate)


def ir_name(spelling: str) -> IRName:
    return numbers.unsigned(spelling, 32, "a slot number") if spelling.isdigit() else unquote(spelling)


def _numbered(token: str, prefix: str) -> tuple[int, str]:
    """The number and the name in a token such as `%bb.3.exit`."""
    number, _, name = token.removeprefix(prefix).partition(".")
    return numbers.unsigned(number, 32, f"the number after '{prefix}'"), name


# Constants


@builds("INTEGER", "NOTE?")
def immediate(integer: str, note: str | None) -> op.Immediate:
    if note is None and len(integer) < numbers.SHORT:
        return _immediate(int(integer))
    number = numbers.unbounded(integer)
    if not -(1 << 63) <= number < 1 << 64:
        raise invalid("the integer is too large to be an immediate operand; they have 64 bits")
    if note and not note.endswith("*/"):
        raise invalid("this comment is never closed")
    return _immediate(
        number - (1 << 64) if number >= 1 << 63 else number, note and " ".join(note[2:-2].split())
    )


@builds("INTEGER_TYPE", "INTEGER?", "BOOLEAN?")
def typed_immediate(
    integer_type: str, integer: str | None = None, boolean: str | None = None
) -> op.TypedImmediate:
    bits = numbers.unbounded(integer_type[1:])
    if not 0 < bits <= _WIDEST_INTEGER:
        raise invalid(f"an integer type has from 1 to {_WIDEST_INTEGER} bits")
    if integer is None and bits != 1:
        raise invalid(f"'{boolean}' has type i1, not {integer_type}")
    return op.TypedImmediate(bits, int(boolean == "true") if integer is None else numbers.unbounded(integer))


@builds("SUBREGISTER|DIGIT_MNEMONIC")
def mnemonic(part: str) -> op.Mnemonic:
    return op.Mnemonic(part[1:].lstrip())


@builds("SIGN", "INTEGER")
def offset(sign: str, integer: str) -> int:
    amount = numbers.unbounded(integer) * (-1 if sign == "-" else 1)
    return numbers.signed(str(amount), 64, "an offset")


@builds("target_flag*", "plain_operand|operand_hole")
def flagged_operand(flags: tuple[str, ...], operand: op.Operand) -> op.Operand:
    if isinstance(operand, op.Immediate):
        return op.FlaggedImmediate(operand.value, target_flags=flags)
    if isinstance(operand, OperandHole):
        return OperandHole(f"target-flags({', '.join(flags)}) {operand}")
    return operand.replace(target_flags=flags)


# References


@builds("BLOCK_REF")
def block_ref(block_ref: str) -> op.BlockRef:
    number, name = _numbered(block_ref, "%bb.")
    return op.BlockRef(number, unquote(name))


@builds("STACK_REF")
def stack_ref(stack_ref: str) -> op.StackRef:
    number, name = _numbered(stack_ref, "%stack.")
    return maker(op.StackRef)(id=number, name=name, raw_name="" if PLAIN_NAME.fullmatch(name) else name)


@builds("FIXED_STACK_REF")
def fixed_stack_ref(fixed_stack_ref: str) -> op.FixedStackRef:
    return op.FixedStackRef(_numbered(fixed_stack_ref, "%fixed-stack.")[0])


@builds("stack_slot", "offset?")
def stack_operand(
    stack_slot: op.StackRef | op.FixedStackRef, offset: int | None = None
) -> op.StackRef | op.FixedStackRef:
    return stack_slot.replace(offset=offset) if offset else stack_slot


@builds("CONSTANT_REF", "offset?")
def constant_ref(constant_ref: str, offset: int | None = None) -> op.ConstantRef:
    return op.ConstantRef(_numbered(constant_ref, "%const.")[0], offset or 0)


@builds("JUMP_TABLE_REF")
def jump_table_ref(jump_table_ref: str) -> op.JumpTableRef:
    return op.JumpTableRef(_numbered(jump_table_ref, "%jump-table.")[0])


@builds("GLOBAL", "offset?")
def global_address(part: str, offset: int | None = None) -> op.GlobalAddress:
    return op.GlobalAddress(ir_name(part[1:]), offset or 0)


@builds("EXTERNAL_SYMBOL", "offset?")
def external_symbol(external_symbol: str, offset: int | None = None) -> op.ExternalSymbol:
    return op.ExternalSymbol(unquote(external_symbol[1:]), offset or 0)


@builds("MC_SYMBOL", "offset?")
def mc_symbol(mc_symbol: str, offset: int | None = None) -> op.MCSymbol:
    spelling = mc_symbol.removeprefix("<mcsymbol ")[:-1]
    quoted = len(spelling) > 1 and spelling[0] == spelling[-1] == '"' and '"' not in spelling[1:-1]
    return maker(op.MCSymbol)(
        name=unquote(spelling) if quoted else spelling, offset=offset or 0, raw=not quoted
    )


@builds("IR_BLOCK")
def ir_block(ir_block: str) -> op.IRBlock:
    name = ir_block.removeprefix("%ir-block.")
    return op.IRBlock(op.Placeholder(name) if name.startswith("<") else ir_name(name))


@builds("GLOBAL", "ir_block", "offset?")
def block_address(part: str, ir_block: op.IRBlock, offset: int | None = None) -> op.BlockAddress:
    return op.BlockAddress(ir_name(part[1:]), ir_block, offset or 0)


@builds("word|PLACEHOLDER", "offset?")
def target_index(part: str, offset: int | None = None) -> op.TargetIndex:
    return op.TargetIndex(part, offset or 0)


@builds("SUBREGISTER_INDEX")
def subregister_index(subregister_index: str) -> op.SubregisterIndex:
    return op.SubregisterIndex(unquote(subregister_index.removeprefix("%subreg.")))


# GlobalISel and debug info


@builds("GLOBAL|PATTERN_GLOBAL")
def intrinsic(part: str) -> op.Intrinsic:
    if part[1:].isdigit():
        raise invalid("expected an intrinsic's name, such as @llvm.trap")
    return op.Intrinsic(unquote(part[1:]))


@builds("PREDICATE_KIND", "word")
def predicate(predicate_kind: str, word: str) -> op.Predicate:
    is_float, known = predicate_kind == "floatpred", _PREDICATES[predicate_kind]
    if word not in known:
        kind = "floating-point" if is_float else "integer"
        raise invalid(f"invalid {kind} predicate '{word}'{did_you_mean(word, known)}")
    return op.Predicate(word, is_float)


@builds("INTEGER?", "REGISTER_FLAG?")
def lane(integer: str | None = None, register_flag: str | None = None) -> int | None:
    if register_flag not in (None, "undef"):
        raise invalid(f"expected an integer or 'undef', found '{register_flag}'")
    number = -1 if integer is None else numbers.signed(integer, 64, "a lane")
    return None if number == -1 else number


@builds("lane*")
def shuffle_mask(lanes: tuple[int | None, ...]) -> op.ShuffleMask:
    return op.ShuffleMask(lanes)


@builds("INTEGER*")
def instruction_ref(integers: tuple[str, str]) -> op.InstructionRef:
    number, index = integers
    return op.InstructionRef(numbers.unsigned(number, 32, "an instruction's number"), tie(index))


@builds("number")
def lane_mask(number: str) -> op.LaneMask:
    return op.LaneMask(numbers.unsigned(number, 64, "a lane mask"))


# Inline assembly


@builds("ASM_EXTRA|LOWER_WORD|HYPHENATED_WORD*")
def asm_extra_info(asm_extras: tuple[str, ...]) -> op.AsmExtraInfo:
    return op.AsmExtraInfo(asm_extras)


@builds("ASM_KIND|LOWER_WORD|HYPHENATED_WORD", "word?", "asm_tie*", "asm_word*")
def asm_operand_kind(kind: str, constraint: str | None, groups: Sequence[int], words: tuple[str, ...]) -> Any:
    if len(groups) > 1:
        raise invalid("'tiedto' is given twice")
    return op.AsmOperandKind(kind, constraint, groups[0] if groups else None, words)


@builds("PHYSICAL_REGISTER", ignoring="TIED_TO")
def asm_tie(group: str) -> int:
    if not group[1:].isdigit():
        raise invalid("expected the number of an operand group, as in 'tiedto:$0'")
    return numbers.unsigned(group[1:], 15, "a group's number")


# Words that we do not know


@builds("LOWER_WORD|HYPHENATED_WORD", "argument|phrase_word*", "opening?")
def phrase(word: str, arguments: tuple[Value | int | str, ...], opening: str | None) -> op.Phrase:
    return op.Phrase(word, arguments, opening is not None)


@builds("INTEGER|HEX|HEX_LIST")
def bare_number(token: str) -> int | str:
    """A hex number stays as it is spelled, since we cannot know that decimal would do."""
    return (
        ", ".join(map(str.strip, token.split(","))) if token[1:2] in ("x", "X") else numbers.unbounded(token)
    )


@builds("GLOBAL|EXTERNAL_SYMBOL|MC_SYMBOL")
def symbol(token: str) -> Value:
    return {"@": global_address, "&": external_symbol, "<": mc_symbol}[token[0]](token)
