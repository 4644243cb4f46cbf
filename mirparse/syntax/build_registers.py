"""Builders for the grammar's rules on registers, their types, and sets of them."""

from collections.abc import Sequence
from sys import intern
from typing import Any

from mirparse.diagnostics import invalid
from mirparse.memo import memoized
from mirparse.syntax import numbers
from mirparse.syntax.binding import builds
from mirparse.values.base import maker
from mirparse.values.holes import OperandHole, RegisterHole, spells_register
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

_ROLE_FLAGS = frozenset({"def", "implicit", "implicit-def"})
_NO_FLAGS = frozenset[str]()

_register_operand, _virtual_register = maker(RegisterOperand), maker(VirtualRegister)


@builds("PHYSICAL_REGISTER")
def physical_register(physical_register: str) -> PhysicalRegister:
    return PhysicalRegister(physical_register[1:]) if physical_register != "$" else NO_REGISTER


@builds("VIRTUAL_REGISTER")
def virtual_register(token: str) -> VirtualRegister:
    name = token[1:]
    if not name.isdigit():
        return _virtual_register(name)
    return _virtual_register(
        int(name) if len(name) < numbers.SHORT else numbers.unsigned(name, 32, "a register's number")
    )


@builds()
def no_register() -> PhysicalRegister:
    return NO_REGISTER


@builds("virtual_register")
def numbered_register(virtual_register: VirtualRegister) -> VirtualRegister:
    if isinstance(virtual_register.name, str):
        raise invalid("a key can only name a numbered virtual register")
    return virtual_register


@builds("INTEGER")
def tie(integer: str) -> int:
    return numbers.unsigned(integer, 32, "an operand's index")


@builds()
def nameless_bank() -> str:
    return ""


_REGISTER_PARTS = (
    "register|CHECK_RUN",
    "REGISTER_FLAG*",
    "SUBREGISTER?",
    "class_or_bank|nameless_bank?",
    "tie?",
    "type?",
)


@builds(*_REGISTER_PARTS)
def register_operand(
    register: Register | str,
    words: Sequence[str],
    subregister: str | None,
    class_or_bank: str | None,
    tie: int | None,
    its_type: LowLevelType | None,
    is_def: bool = False,
) -> RegisterOperand | OperandHole:
    is_implicit, flags = False, _NO_FLAGS
    if isinstance(register, str):  # a wildcard that ends in a register, as in `{{.*}}.sub0`
        register = RegisterHole(register)
    if words:
        is_def, is_implicit, flags = _register_flags(tuple(words), is_def)
    if type(register) is PhysicalRegister:
        if subregister or class_or_bank:
            what = "a subregister index" if subregister else "a class or bank"
            raise invalid(f"physical register {register} cannot carry {what}")
        if its_type and is_def:
            raise invalid(f"physical register {register} cannot carry a type")
    elif type(register) is RegisterHole and not (
        is_def or words or class_or_bank or its_type or tie is not None or spells_register(register.name)
    ):
        return OperandHole(register.name + (subregister or ""))
    if its_type and is_oversized(its_type):
        raise invalid(f"invalid size for a register's type '{its_type}'")
    if is_def and tie is not None:
        raise invalid("'tied-def' goes on the use, not on the def")
    index = subregister and subregister[1:].lstrip()
    stated = class_or_bank and intern(class_or_bank)
    return _register_operand(register, is_def, is_implicit, flags, index, stated, its_type, tie)


@memoized(256)
def _register_flags(words: tuple[str, ...], is_def: bool) -> tuple[bool, bool, frozenset[str]]:
    seen = {"def"} if is_def else set()
    for word in words:
        meaning = {"implicit", "def"} if word == "implicit-def" else {word}
        if meaning <= seen:
            raise invalid(f"duplicate '{word}' register flag")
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
            raise invalid("an address space must be below 2^24")
        return PointerType(size)
    if size >> 32 or (size == 0 and kind != "s") or (kind == "f" and size not in (16, 32, 64, 80, 128)):
        raise invalid(f"invalid size for the scalar type '{part}'")
    return ScalarType(size, kind)


@builds("INTEGER", "element_type|type_hole", "VSCALE?", ignoring="X")
def vector_type(
    integer: str, element_type: ScalarType | PointerType, vscale: str | None = None
) -> VectorType:
    count = numbers.unbounded(integer)
    if not 0 < count < 1 << 16:
        raise invalid("a vector has from 1 to 65535 elements")
    if element_type == ScalarType(0):
        raise invalid("a vector's elements cannot have size 0")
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
