"""Builders for the grammar's rules on registers, types and other operands."""

from collections.abc import Sequence
from dataclasses import replace
from sys import intern
from typing import Any

from mirparse.diagnostics import Fault, did_you_mean
from mirparse.memo import Memo
from mirparse.model import operands as op
from mirparse.model.floats import FLOAT_FORMATS, FloatImmediate, swap_halves
from mirparse.model.registers import (
    NO_REGISTER,
    CustomRegisterMask,
    LiveOut,
    PhysicalRegister,
    Register,
    RegisterMask,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.model.types import LowLevelType, PointerType, ScalarType, VectorType
from mirparse.model.value import IRName, unquote
from mirparse.syntax import numbers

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


def ir_name(spelling: str) -> IRName:
    return numbers.unsigned(spelling, 32, "a slot number") if spelling.isdigit() else unquote(spelling)


def _numbered(token: str, prefix: str) -> tuple[int, str]:
    """The number and the name in a token such as `%bb.3.exit`."""
    number, _, name = token.removeprefix(prefix).partition(".")
    return numbers.unsigned(number, 32, f"the number after '{prefix}'"), name


# Registers


def physical_register(physical_register: str) -> PhysicalRegister:
    return PhysicalRegister(physical_register[1:]) if physical_register != "$" else NO_REGISTER


def virtual_register(virtual_register: str) -> VirtualRegister:
    return _virtual_registers[virtual_register]


def _virtual_register(token: str) -> VirtualRegister:
    name = token[1:]
    return VirtualRegister(numbers.unsigned(name, 32, "a register's number") if name.isdigit() else name)


_virtual_registers = Memo(_virtual_register, capacity=1 << 12)  # so that a def and its uses share one


def no_register() -> PhysicalRegister:
    return NO_REGISTER


def numbered_register(virtual_register: VirtualRegister) -> VirtualRegister:
    if isinstance(virtual_register.name, str):
        raise Fault("a key can only name a numbered virtual register")
    return virtual_register


def tie(integer: str) -> int:
    return numbers.unsigned(integer, 32, "an operand's index")


def register_operand(
    register: Register,
    register_flags: Sequence[str] = (),
    subregister: str | None = None,
    class_or_bank: str | None = None,
    tie: int | None = None,
    type: LowLevelType | None = None,
    is_def: bool = False,
) -> RegisterOperand:
    is_implicit, flags = False, _NO_FLAGS
    if register_flags:
        seen = {"def"} if is_def else set()
        for flag in register_flags:
            meaning = {"implicit", "def"} if flag == "implicit-def" else {flag}
            if meaning <= seen:
                raise Fault(f"duplicate '{flag}' register flag")
            seen |= meaning
        is_def, is_implicit, flags = "def" in seen, "implicit" in seen, frozenset(seen - _ROLE_FLAGS)
    if isinstance(register, PhysicalRegister):
        if subregister or class_or_bank:
            what = "a subregister index" if subregister else "a class or bank"
            raise Fault(f"physical register {register} cannot carry {what}")
        if type and is_def:
            raise Fault(f"physical register {register} cannot carry a type")
    if is_def and tie is not None:
        raise Fault("'tied-def' goes on the use, not on the def")
    index = subregister and subregister[1:].lstrip()
    stated = class_or_bank and intern(class_or_bank)
    return RegisterOperand(register, is_def, is_implicit, flags, index, stated, type, tie)


def definition(
    register: Register,
    register_flags: Sequence[str] = (),
    subregister: str | None = None,
    class_or_bank: str | None = None,
    tie: int | None = None,
    type: LowLevelType | None = None,
) -> RegisterOperand:
    return register_operand(register, register_flags, subregister, class_or_bank, tie, type, is_def=True)


def element_type(part: str) -> ScalarType | PointerType:
    kind = part.rstrip("0123456789")
    size = numbers.unbounded(part[len(kind) :])
    if kind == "p":
        if size >> 24:
            raise Fault("an address space must be below 2^24")
        return PointerType(size)
    if size >> 16 or (size == 0 and kind != "s") or (kind == "f" and size not in (16, 32, 64, 80, 128)):
        raise Fault(f"invalid size for the scalar type '{part}'")
    return ScalarType(size, kind)


def vector_type(
    integer: str, element_type: ScalarType | PointerType, vscale: str | None = None
) -> VectorType:
    count = numbers.unbounded(integer)
    if not 0 < count < 1 << 16:
        raise Fault("a vector has from 1 to 65535 elements")
    if element_type == ScalarType(0):
        raise Fault("a vector's elements cannot have size 0")
    return VectorType(count, element_type, vscale is not None)


def register_mask(word: str) -> RegisterMask:
    return RegisterMask(word)


def custom_register_mask(physical_registers: tuple[PhysicalRegister, ...] = ()) -> CustomRegisterMask:
    return CustomRegisterMask(physical_registers)


def live_out(physical_registers: tuple[PhysicalRegister, ...]) -> LiveOut:
    return LiveOut(physical_registers)


# Constants


def immediate(integer: str, note: str | None = None) -> op.Immediate:
    number = numbers.unbounded(integer)
    if not -(1 << 63) <= number < 1 << 64:
        raise Fault("the integer is too large to be an immediate operand; they have 64 bits")
    found = op.Immediate(number - (1 << 64) if number >= 1 << 63 else number)
    return found if note is None else found.with_comment(" ".join(note[2:-2].split()))


def typed_immediate(
    integer_type: str, integer: str | None = None, boolean: str | None = None
) -> op.TypedImmediate:
    bits = numbers.unbounded(integer_type[1:])
    if not 0 < bits <= _WIDEST_INTEGER:
        raise Fault(f"an integer type has from 1 to {_WIDEST_INTEGER} bits")
    if integer is None and bits != 1:
        raise Fault(f"'{boolean}' has type i1, not {integer_type}")
    return op.TypedImmediate(bits, int(boolean == "true") if integer is None else numbers.unbounded(integer))


def float_immediate(float_type: str, float_literal: str) -> FloatImmediate:
    format = FLOAT_FORMATS[float_type]
    letter = float_literal[2:3] if float_literal[1:2] in ("x", "X") else ""
    if float_literal.startswith("f0x"):
        return FloatImmediate(
            float_type, numbers.unsigned(float_literal[1:], format.width, f"a {float_type}")
        )
    if letter and letter == format.hex_letter:
        digits = float_literal[3:]
        # LLVM fills the leading group of digits first, so a short literal is not simply a small number.
        group = {80: 4, 128: 16 * (len(digits) >= 16)}.get(format.width, 0)
        digits = digits[:group] + digits[group:].zfill(16) if group else digits
        bits = numbers.unsigned(f"0x{digits}", format.width, f"a {float_type}")
        return FloatImmediate(float_type, swap_halves(bits) if format.width == 128 else bits)
    is_infinity = float_literal.endswith("inf")
    if (letter and letter in "HRKLM") or (format.width > 64 and not is_infinity):
        raise Fault(f"this floating-point constant does not have type '{float_type}'")
    try:
        if letter:
            return FloatImmediate.from_double_bits(
                float_type, numbers.unsigned(float_literal, 64, "a double")
            )
        return FloatImmediate.of(float_type, float(float_literal))
    except ValueError:
        raise Fault(f"'{float_type}' cannot hold this constant exactly") from None


def mnemonic(part: str) -> op.Mnemonic:
    return op.Mnemonic(part[1:].lstrip())


def offset(sign: str, integer: str) -> int:
    amount = numbers.unbounded(integer) * (-1 if sign == "-" else 1)
    return numbers.signed(str(amount), 64, "an offset")


def flagged_operand(target_flags: tuple[str, ...], plain_operand: Any) -> op.FlaggableOperand:
    if isinstance(plain_operand, op.Immediate):
        return op.FlaggedImmediate(plain_operand.value, target_flags=target_flags)
    flagged: op.FlaggableOperand = replace(plain_operand, target_flags=target_flags)
    if isinstance(plain_operand, op.MCSymbol):
        object.__setattr__(flagged, "raw", plain_operand.raw)
    return flagged


# References


def block_ref(block_ref: str) -> op.BlockRef:
    number, name = _numbered(block_ref, "%bb.")
    return op.BlockRef(number, unquote(name))


def stack_ref(stack_ref: str) -> op.StackRef:
    return op.StackRef(*_numbered(stack_ref, "%stack."))


def fixed_stack_ref(fixed_stack_ref: str) -> op.FixedStackRef:
    return op.FixedStackRef(_numbered(fixed_stack_ref, "%fixed-stack.")[0])


def stack_operand(
    stack_slot: op.StackRef | op.FixedStackRef, offset: int = 0
) -> op.StackRef | op.FixedStackRef:
    return replace(stack_slot, offset=offset) if offset else stack_slot


def constant_ref(constant_ref: str, offset: int = 0) -> op.ConstantRef:
    return op.ConstantRef(_numbered(constant_ref, "%const.")[0], offset)


def jump_table_ref(jump_table_ref: str) -> op.JumpTableRef:
    return op.JumpTableRef(_numbered(jump_table_ref, "%jump-table.")[0])


def global_address(part: str, offset: int = 0) -> op.GlobalAddress:
    return op.GlobalAddress(ir_name(part[1:]), offset)


def external_symbol(external_symbol: str, offset: int = 0) -> op.ExternalSymbol:
    return op.ExternalSymbol(unquote(external_symbol[1:]), offset)


def mc_symbol(mc_symbol: str, offset: int = 0) -> op.MCSymbol:
    spelling = mc_symbol.removeprefix("<mcsymbol ")[:-1]
    quoted = len(spelling) > 1 and spelling[0] == spelling[-1] == '"' and '"' not in spelling[1:-1]
    symbol = op.MCSymbol(unquote(spelling) if quoted else spelling, offset)
    object.__setattr__(symbol, "raw", not quoted)
    return symbol


def ir_block(ir_block: str) -> op.IRBlock:
    name = ir_block.removeprefix("%ir-block.")
    return op.IRBlock(op.Placeholder(name) if name.startswith("<") else ir_name(name))


def block_address(part: str, ir_block: op.IRBlock, offset: int = 0) -> op.BlockAddress:
    return op.BlockAddress(ir_name(part[1:]), ir_block, offset)


def target_index(part: str, offset: int = 0) -> op.TargetIndex:
    return op.TargetIndex(part, offset)


def subregister_index(subregister_index: str) -> op.SubregisterIndex:
    return op.SubregisterIndex(unquote(subregister_index.removeprefix("%subreg.")))


# GlobalISel and debug info


def intrinsic(part: str) -> op.Intrinsic:
    if part[1:].isdigit():
        raise Fault("expected an intrinsic's name, such as @llvm.trap")
    return op.Intrinsic(unquote(part[1:]))


def predicate(predicate_kind: str, word: str) -> op.Predicate:
    is_float, known = predicate_kind == "floatpred", _PREDICATES[predicate_kind]
    if word not in known:
        kind = "floating-point" if is_float else "integer"
        raise Fault(f"invalid {kind} predicate '{word}'{did_you_mean(word, known)}")
    return op.Predicate(word, is_float)


def lane(integer: str | None = None, register_flag: str = "undef") -> int | None:
    if register_flag != "undef":
        raise Fault(f"expected an integer or 'undef', found '{register_flag}'")
    number = -1 if integer is None else numbers.signed(integer, 64, "a lane")
    return None if number == -1 else number


def shuffle_mask(lanes: tuple[int | None, ...]) -> op.ShuffleMask:
    return op.ShuffleMask(lanes)


def instruction_ref(integers: tuple[str, str]) -> op.InstructionRef:
    number, index = integers
    return op.InstructionRef(numbers.unsigned(number, 32, "an instruction's number"), tie(index))


def lane_mask(number: str) -> op.LaneMask:
    return op.LaneMask(numbers.unsigned(number, 64, "a lane mask"))


# Inline assembly and CFI


def asm_extra_info(asm_extras: tuple[str, ...]) -> op.AsmExtraInfo:
    return op.AsmExtraInfo(asm_extras)


def asm_operand_kind(
    asm_kind: str, word: str | None = None, physical_register: str | None = None
) -> op.AsmOperandKind:
    if physical_register is None:
        return op.AsmOperandKind(asm_kind, word)
    if not physical_register[1:].isdigit():
        raise Fault("expected the number of an operand group, as in 'tiedto:$0'")
    return op.AsmOperandKind(asm_kind, word, numbers.unsigned(physical_register[1:], 15, "a group's number"))


def cfi_directive(
    parts: tuple[Any, ...], cfi_label: op.MCSymbol | None = None, cfi_bytes: tuple[int, ...] = ()
) -> op.CFIDirective:
    return op.CFIDirective(parts[0], parts[1:] + cfi_bytes, cfi_label)


def cfi_label(part: str) -> op.MCSymbol:
    return mc_symbol(part)


def cfi_offset(integer: str) -> int:
    return numbers.signed(integer, 32, "a CFI offset")


def cfi_count(integer: str) -> int:
    return numbers.unsigned(integer, 32, "this CFI argument")


def cfi_bytes(part: str) -> tuple[int, ...]:
    return tuple(numbers.unsigned(byte.strip(), 8, "an escaped byte") for byte in part.split(","))
