"""What generic opcodes want of single operands, beyond their type variables."""

from collections.abc import Callable
from typing import NamedTuple

from mirparse.checks.verifier.typed import has_pointers, is_scalable
from mirparse.values.floats import FloatImmediate
from mirparse.values.operands import (
    BlockRef,
    ConstantRef,
    Immediate,
    JumpTableRef,
    Operand,
    ShuffleMask,
    TypedImmediate,
)
from mirparse.values.types import LowLevelType, PointerType, ScalarType, VectorType


class Want(NamedTuple):
    what: str
    is_met: Callable[[Operand, LowLevelType | None], bool]


def _typed(what: str, test: Callable[[LowLevelType], bool]) -> Want:
    return Want(what, lambda _, type: type is not None and test(type))


def _kind(what: str, kind: type[Operand]) -> Want:
    return Want(what, lambda operand, _: isinstance(operand, kind))


def _between(least: int, most: int) -> Want:
    what = f"an immediate from {least} to {most}"
    return Want(what, lambda operand, _: isinstance(operand, Immediate) and least <= operand.value <= most)


_ANY = Want("", lambda *_: True)
_SCALAR = _typed("a scalar", lambda type: isinstance(type, ScalarType))
_POINTER = _typed("a pointer", lambda type: isinstance(type, PointerType))
_VECTOR = _typed("a vector", lambda type: isinstance(type, VectorType))
_SCALABLE = _typed("a scalable vector", is_scalable)
_ELEMENT = _typed("a scalar or a pointer", lambda type: not isinstance(type, VectorType))
_NO_POINTER = _typed("a scalar or a vector", lambda type: not isinstance(type, PointerType))
_POINTERS = _typed("a pointer or a vector of pointers", has_pointers)
_SCALARS = _typed("a scalar or a vector of scalars", lambda type: not has_pointers(type))
_IMMEDIATE = _kind("an immediate", Immediate)
_CONSTANT = _kind("a constant such as 'i32 1'", TypedImmediate)
_BLOCK = _kind("a block", BlockRef)
_TABLE = _kind("a jump table", JumpTableRef)
_FLAG = _between(0, 1)

_REDUCTIONS = "FADD FMUL FMAX FMIN FMAXIMUM FMINIMUM ADD MUL AND OR XOR SMAX SMIN UMAX UMIN"
_SIGNATURES = {
    "CONSTANT": (_ELEMENT, _CONSTANT),
    "FCONSTANT": (_ELEMENT, _kind("a constant such as 'float 1.0'", FloatImmediate)),
    "CONSTANT_POOL": (_POINTER, _kind("a constant of the pool", ConstantRef)),
    "PTRAUTH_GLOBAL_VALUE": (_ANY, _POINTER),
    # Scalars
    "SEXT ZEXT ANYEXT FPEXT TRUNC FPTRUNC TRUNC_SSAT_S TRUNC_SSAT_U TRUNC_USAT_U": (_SCALARS, _SCALARS),
    "SCMP UCMP SMIN SMAX UMIN UMAX": (_SCALARS, _SCALARS),
    "LROUND LLROUND": (_NO_POINTER, _NO_POINTER),
    "IS_FPCLASS": (_SCALARS, _SCALARS, _between(0, 0x3FF)),
    "SBFX UBFX": (_ELEMENT,),
    "SEXT_INREG ASSERT_SEXT ASSERT_ZEXT EXTRACT": (_ANY, _ANY, _IMMEDIATE),
    "INSERT": (_ANY, _ANY, _ANY, _IMMEDIATE),
    "MERGE_VALUES": (_ELEMENT, _ELEMENT),
    # Pointers and memory
    "INTTOPTR": (_POINTERS, _SCALARS),
    "PTRTOINT": (_SCALARS, _POINTERS),
    "ADDRSPACE_CAST": (_POINTERS, _POINTERS),
    "PTR_ADD PTRMASK": (_POINTERS, _POINTERS, _SCALARS),
    "LOAD STORE ZEXTLOAD SEXTLOAD": (_ANY, _POINTER),
    "MEMCPY MEMMOVE": (_POINTER, _POINTER, _ANY, _FLAG),
    "MEMCPY_INLINE": (_POINTER, _POINTER),
    "MEMSET": (_POINTER, _ANY, _ANY, _FLAG),
    "BZERO": (_POINTER, _ANY, _FLAG),
    "DYN_STACKALLOC": (_POINTER, _SCALAR, _IMMEDIATE),
    "PREFETCH": (_POINTER, _FLAG, _between(0, 3), _FLAG),
    "ASSERT_ALIGN": (_ANY, _ANY, _between(1, (1 << 63) - 1)),
    # Control flow
    "BR": (_BLOCK,),
    "BRCOND": (_ANY, _BLOCK),
    "JUMP_TABLE": (_POINTER, _TABLE),
    "BRJT": (_POINTER, _TABLE, _NO_POINTER),
    "UBSANTRAP": (_between(-128, 127),),
    # Vectors
    "BUILD_VECTOR BUILD_VECTOR_TRUNC": (_VECTOR, _ELEMENT),
    "CONCAT_VECTORS": (_VECTOR, _VECTOR),
    "SPLAT_VECTOR": (_SCALABLE, _ELEMENT),
    "STEP_VECTOR": (_SCALABLE, _CONSTANT),
    "VSCALE": (_ANY, _CONSTANT),
    "EXTRACT_VECTOR_ELT": (_ELEMENT, _VECTOR),
    "INSERT_VECTOR_ELT": (_VECTOR, _VECTOR, _ELEMENT),
    "EXTRACT_SUBVECTOR": (_VECTOR, _VECTOR, _IMMEDIATE),
    "INSERT_SUBVECTOR": (_VECTOR, _VECTOR, _VECTOR, _IMMEDIATE),
    "SHUFFLE_VECTOR": (_VECTOR, _VECTOR, _VECTOR, _kind("a shufflemask", ShuffleMask)),
    "VECREDUCE_SEQ_FADD VECREDUCE_SEQ_FMUL": (_SCALAR, _SCALAR, _VECTOR),
    " ".join(f"VECREDUCE_{each}" for each in _REDUCTIONS.split()): (_SCALAR,),
}
SIGNATURES = {f"G_{name}": wants for names, wants in _SIGNATURES.items() for name in names.split()}
