"""Builders for the grammar's rules on CFI directives."""

from mirparse import limits
from mirparse.syntax import numbers
from mirparse.syntax.binding import builds
from mirparse.syntax.build_operands import mc_symbol
from mirparse.values import operands as op
from mirparse.values.base import Value

CFI_NAMES = (
    *("remember_state", "restore_state", "window_save", "negate_ra_sign_state", "same_value", "restore"),
    *("negate_ra_sign_state_with_pc", "def_cfa_register", "undefined", "def_cfa_offset", "offset"),
    *("adjust_cfa_offset", "rel_offset", "def_cfa", "register", "llvm_def_aspace_cfa", "escape"),
    *("llvm_register_pair", "llvm_vector_register_mask", "llvm_vector_offset", "llvm_vector_registers"),
    "llvm_set_ra_state",
)

_CFI_KINDS = "|".join(
    [f"CFI_DIRECTIVE{suffix}" for suffix in ("", "_R", "_O", "_RO", "_RR")]
    + ["CFI_ASPACE", "CFI_ESCAPE", "CFI_PAIR", "CFI_VECTOR_OFFSET"]
)


@builds(_CFI_KINDS, "cfi_label?", "cfi_register|cfi_offset|cfi_count*", "cfi_bytes?")
def cfi_directive(
    name: str,
    label: op.MCSymbol | None,
    arguments: tuple[Value | int | str, ...],
    escaped: tuple[int, ...] | None,
) -> op.CFIDirective:
    return op.CFIDirective(name, escaped or arguments, label)


@builds(
    "CFI_OPEN|LOWER_WORD|HYPHENATED_WORD", "cfi_label?", "argument|phrase_word*", also="open_cfi_with_comma"
)
def open_cfi(
    name: str, label: op.MCSymbol | None, arguments: tuple[Value | int | str, ...]
) -> op.CFIDirective:
    return op.CFIDirective(name, arguments, label)


@builds("MC_SYMBOL")
def cfi_label(part: str) -> op.MCSymbol:
    return mc_symbol(part)


@builds("INTEGER")
def cfi_offset(integer: str) -> int:
    return numbers.signed(integer, limits.CFI_OFFSET_BITS, "a CFI offset")


@builds("INTEGER")
def cfi_count(integer: str) -> int:
    return numbers.unsigned(integer, 32, "this CFI argument")


@builds("HEX|HEX_LIST")
def cfi_bytes(part: str) -> tuple[int, ...]:
    return tuple(numbers.unsigned(byte.strip(), 8, "an escaped byte") for byte in part.split(","))
