"""Builders for the grammar's rules on registers, types and other operands."""

from collections.abc import Sequence
from functools import lru_cache
from sys import intern
from typing import Any

from mirparse.diagnostics import Fault, did_you_mean
from mirparse.syntax import numbers
from mirparse.syntax.binding import builds
from mirparse.values import operands as op
from mirparse.values.base import Value, amended, maker
from mirparse.values.holes import OperandHole, RegisterHole, spells_register
from mirparse.values.names import PLAIN_NAME, IRName, unquote
from mirparse.values.registers import (
    NO_REGISTER,
    CustomRegisterMask,
    LiveOut,
    PhysicalRegister,
    Register,
    RegisterMask,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.values.types import LowLevelType, PointerType, ScalarType, VectorType, is_oversized

_PREDICATES = {
    "intpred": ("eq", "ne", "sgt", "sge", "slt", "sle", "ugt", "uge", "ult", "ule"),
    "floatpred": (
        *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
        *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
    ),
}
_ROLE_FLAGS = frozenset({"def", "implicit", "implicit-def"})
_NO_FLAGS = frozenset[str]()
_WIDEST_INTEGER = 1 << 23
_SHORT = 10  # a number with fewer digits fits in 32 bits

# The directives that LLVM 22 has, and those of trunk.
OLD_CFI_NAMES = frozenset(
    {
        *("remember_state", "restore_state", "window_save", "negate_ra_sign_state", "same_value", "restore"),
        *("negate_ra_sign_state_with_pc", "def_cfa_register", "undefined", "def_cfa_offset", "offset"),
        *("adjust_cfa_offset", "rel_offset", "def_cfa", "register", "llvm_def_aspace_cfa", "escape"),
    }
)
CFI_NAMES = OLD_CFI_NAMES | {
    *("llvm_register_pair", "llvm_vector_register_mask", "llvm_vector_offset", "llvm_vector_registers"),
    "llvm_set_ra_state",
}

_register_operand, _virtual_register = maker(RegisterOperand), maker(VirtualRegister)
_immediate = maker(op.Immediate)


def ir_name(spelling: str) -> IRName:
    return numbers.unsigned(spelling, 32, "a slot number") if spelling.isdigit() else unquote(spelling)


def _numbered(token: str, prefix: str) -> tuple[int, str]:
    """The number and the name in a token such as `%bb.3.exit`."""
    number, _, name = token.removeprefix(prefix).partition(".")
    return numbers.unsigned(number, 32, f"the number after '{prefix}'"), name


# Registers


@builds("PHYSICAL_REGISTER")
def physical_register(physical_register: str) -> PhysicalRegister:
    return PhysicalRegister(physical_register[1:]) if physical_register != "$" else NO_REGISTER


@builds("VIRTUAL_REGISTER")
def virtual_register(token: str) -> VirtualRegister:
    name = token[1:]
    if not name.isdigit():
        return _virtual_register(name)
    return _virtual_register(
        int(name) if len(name) < _SHORT else numbers.unsigned(name, 32, "a register's number")
    )


@builds()
def no_register() -> PhysicalRegister:
    return NO_REGISTER


@builds("virtual_register")
def numbered_register(virtual_register: VirtualRegister) -> VirtualRegister:
    if isinstance(virtual_register.name, str):
        raise Fault("a key can only name a numbered virtual register")
    return virtual_register


@builds("INTEGER")
def tie(integer: str) -> int:
    return numbers.unsigned(integer, 32, "an operand's index")


@builds()
def nameless_bank() -> str:
    return ""


_REGISTER_PARTS = (
    "register",
    "REGISTER_FLAG*",
    "SUBREGISTER?",
    "class_or_bank|nameless_bank?",
    "tie?",
    "type?",
)


@builds(*_REGISTER_PARTS)
def register_operand(
    register: Register,
    words: Sequence[str],
    subregister: str | None,
    class_or_bank: str | None,
    tie: int | None,
    its_type: LowLevelType | None,
    is_def: bool = False,
) -> RegisterOperand | OperandHole:
    is_implicit, flags = False, _NO_FLAGS
    if words:
        is_def, is_implicit, flags = _register_flags(tuple(words), is_def)
    if type(register) is PhysicalRegister:
        if subregister or class_or_bank:
            what = "a subregister index" if subregister else "a class or bank"
            raise Fault(f"physical register {register} cannot carry {what}")
        if its_type and is_def:
            raise Fault(f"physical register {register} cannot carry a type")
    elif type(register) is RegisterHole and not (
        is_def or words or class_or_bank or its_type or tie is not None or spells_register(register.name)
    ):
        return OperandHole(register.name + (subregister or ""))
    if its_type and is_oversized(its_type):
        raise Fault(f"invalid size for a register's type '{its_type}'")
    if is_def and tie is not None:
        raise Fault("'tied-def' goes on the use, not on the def")
    index = subregister and subregister[1:].lstrip()
    stated = class_or_bank and intern(class_or_bank)
    return _register_operand(register, is_def, is_implicit, flags, index, stated, its_type, tie)


@lru_cache(256)
def _register_flags(words: tuple[str, ...], is_def: bool) -> tuple[bool, bool, frozenset[str]]:
    seen = {"def"} if is_def else set()
    for word in words:
        meaning = {"implicit", "def"} if word == "implicit-def" else {word}
        if meaning <= seen:
            raise Fault(f"duplicate '{word}' register flag")
        seen |= meaning
    return "def" in seen, "implicit" in seen, frozenset(seen - _ROLE_FLAGS)


@builds(*_REGISTER_PARTS)
def definition(
    register: Any, words: Any, subregister: Any, class_or_bank: Any, tie: Any, its_type: Any
) -> Any:
    if type(register) is VirtualRegister and not (words or subregister or its_type) and tie is None:
        return _register_operand(register, True, False, _NO_FLAGS, None, class_or_bank)  # as most are
    return register_operand(register, words, subregister, class_or_bank, tie, its_type, True)


@builds("SIZED_TYPE|INTEGER_TYPE")
def element_type(part: str) -> ScalarType | PointerType:
    kind = part.rstrip("0123456789")
    size = numbers.unbounded(part[len(kind) :])
    if kind == "p":
        if size >> 24:
            raise Fault("an address space must be below 2^24")
        return PointerType(size)
    if size >> 32 or (size == 0 and kind != "s") or (kind == "f" and size not in (16, 32, 64, 80, 128)):
        raise Fault(f"invalid size for the scalar type '{part}'")
    return ScalarType(size, kind)


@builds("INTEGER", "element_type|type_hole", "VSCALE?", ignoring="X")
def vector_type(
    integer: str, element_type: ScalarType | PointerType, vscale: str | None = None
) -> VectorType:
    count = numbers.unbounded(integer)
    if not 0 < count < 1 << 16:
        raise Fault("a vector has from 1 to 65535 elements")
    if element_type == ScalarType(0):
        raise Fault("a vector's elements cannot have size 0")
    return VectorType(count, element_type, vscale is not None)


@builds("LOWER_WORD|HYPHENATED_WORD")
def register_mask(word: str) -> RegisterMask:
    return RegisterMask(word)


@builds("physical_register*", ignoring="CUSTOM_MASK")
def custom_register_mask(physical_registers: tuple[PhysicalRegister, ...] = ()) -> CustomRegisterMask:
    return CustomRegisterMask(physical_registers)


@builds("physical_register*")
def live_out(physical_registers: tuple[PhysicalRegister, ...]) -> LiveOut:
    return LiveOut(physical_registers)


# Constants


@builds("INTEGER", "NOTE?")
def immediate(integer: str, note: str | None) -> op.Immediate:
    if note is None and len(integer) < _SHORT:
        return _immediate(int(integer))
    number = numbers.unbounded(integer)
    if not -(1 << 63) <= number < 1 << 64:
        raise Fault("the integer is too large to be an immediate operand; they have 64 bits")
    if note and not note.endswith("*/"):
        raise Fault("this comment is never closed")
    return _immediate(
        number - (1 << 64) if number >= 1 << 63 else number, note and " ".join(note[2:-2].split())
    )


@builds("INTEGER_TYPE", "INTEGER?", "BOOLEAN?")
def typed_immediate(
    integer_type: str, integer: str | None = None, boolean: str | None = None
) -> op.TypedImmediate:
    bits = numbers.unbounded(integer_type[1:])
    if not 0 < bits <= _WIDEST_INTEGER:
        raise Fault(f"an integer type has from 1 to {_WIDEST_INTEGER} bits")
    if integer is None and bits != 1:
        raise Fault(f"'{boolean}' has type i1, not {integer_type}")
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
    return amended(operand, target_flags=flags)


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
    return amended(stack_slot, offset=offset) if offset else stack_slot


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


@builds("GLOBAL")
def intrinsic(part: str) -> op.Intrinsic:
    if part[1:].isdigit():
        raise Fault("expected an intrinsic's name, such as @llvm.trap")
    return op.Intrinsic(unquote(part[1:]))


@builds("PREDICATE_KIND", "word")
def predicate(predicate_kind: str, word: str) -> op.Predicate:
    is_float, known = predicate_kind == "floatpred", _PREDICATES[predicate_kind]
    if word not in known:
        kind = "floating-point" if is_float else "integer"
        raise Fault(f"invalid {kind} predicate '{word}'{did_you_mean(word, known)}")
    return op.Predicate(word, is_float)


@builds("INTEGER?", "REGISTER_FLAG?")
def lane(integer: str | None = None, register_flag: str | None = None) -> int | None:
    if register_flag not in (None, "undef"):
        raise Fault(f"expected an integer or 'undef', found '{register_flag}'")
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


# Inline assembly and CFI


@builds("ASM_EXTRA|LOWER_WORD|HYPHENATED_WORD*")
def asm_extra_info(asm_extras: tuple[str, ...]) -> op.AsmExtraInfo:
    return op.AsmExtraInfo(asm_extras)


@builds("ASM_KIND|LOWER_WORD|HYPHENATED_WORD", "word?", "asm_tie*", "asm_word*")
def asm_operand_kind(kind: str, constraint: str | None, groups: Sequence[int], words: tuple[str, ...]) -> Any:
    if len(groups) > 1:
        raise Fault("'tiedto' is given twice")
    return op.AsmOperandKind(kind, constraint, groups[0] if groups else None, words)


@builds("PHYSICAL_REGISTER", ignoring="TIED_TO")
def asm_tie(group: str) -> int:
    if not group[1:].isdigit():
        raise Fault("expected the number of an operand group, as in 'tiedto:$0'")
    return numbers.unsigned(group[1:], 15, "a group's number")


_CFI_KINDS = "|".join(
    [f"CFI_DIRECTIVE{suffix}" for suffix in ("", "_R", "_O", "_RO", "_RR")]
    + ["CFI_ASPACE", "CFI_ESCAPE", "CFI_PAIR", "CFI_VECTOR_OFFSET"]
)


@builds(_CFI_KINDS, "cfi_label?", "cfi_register|cfi_offset|cfi_count*", "cfi_bytes?")
def cfi_directive(
    name: str, label: op.MCSymbol | None, arguments: tuple[Any, ...], escaped: tuple[int, ...] | None
) -> op.CFIDirective:
    return op.CFIDirective(name, escaped or arguments, label)


@builds(
    "CFI_OPEN|LOWER_WORD|HYPHENATED_WORD", "cfi_label?", "argument|phrase_word*", also="open_cfi_with_comma"
)
def open_cfi(name: str, label: op.MCSymbol | None, arguments: tuple[Any, ...]) -> op.CFIDirective:
    return op.CFIDirective(name, arguments, label)


@builds("MC_SYMBOL")
def cfi_label(part: str) -> op.MCSymbol:
    return mc_symbol(part)


@builds("INTEGER")
def cfi_offset(integer: str) -> int:
    return numbers.signed(integer, 32, "a CFI offset")


@builds("INTEGER")
def cfi_count(integer: str) -> int:
    return numbers.unsigned(integer, 32, "this CFI argument")


@builds("HEX|HEX_LIST")
def cfi_bytes(part: str) -> tuple[int, ...]:
    return tuple(numbers.unsigned(byte.strip(), 8, "an escaped byte") for byte in part.split(","))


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
