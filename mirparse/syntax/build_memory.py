"""Builders for the grammar's rules on memory operands."""

from collections.abc import Sequence
from typing import Any

from mirparse.diagnostics import invalid
from mirparse.memo import memoized
from mirparse.syntax import build_operands, numbers
from mirparse.syntax.binding import builds
from mirparse.values import memory
from mirparse.values.base import Value, maker
from mirparse.values.metadata import NodeRef
from mirparse.values.names import unquote
from mirparse.values.operands import GlobalAddress, Phrase, Placeholder
from mirparse.values.types import LowLevelType

Option = tuple[str, Any]  # a field of MemoryOperand, and its value
Address = tuple[str, memory.Pointer, int]

_memory_operand = maker(memory.MemoryOperand)


@builds(
    "access", "size", "memory_flag*", "sync_scope?", "ORDERING*", "address|bare_offset?", "memory_option*"
)
def memory_operand(
    access: tuple[bool, bool],
    size: LowLevelType | int | None,
    memory_flags: tuple[str, ...] = (),
    sync_scope: str | None = None,
    orderings: Sequence[str] = (),
    address: Address | None = None,
    memory_options: Sequence[Option] = (),
) -> memory.MemoryOperand:
    fields: dict[str, Any] = {}
    if orderings:
        fields.update(zip(("ordering", "failure_ordering"), orderings, strict=False))
    for name, given in memory_options:
        fields[name] = (*fields.get(name, ()), given) if name == "other_options" else given
        if name == "align":  # both keywords set one value, and the last wins
            fields.pop("base_align", None)
    if fields.get("address_space") == 0:
        fields["states_zero_space"] = True
    preposition, pointer, offset = address or (None, None, 0)
    found = _memory_operand(*access, size, pointer, offset, *_flags(memory_flags), sync_scope, **fields)
    if preposition and preposition != found.preposition:
        raise invalid(f"expected '{found.preposition}' for this kind of access, found '{preposition}'")
    return found


@memoized(256)
def _flags(words: tuple[str, ...]) -> tuple[frozenset[str], tuple[str, ...]]:
    """Splits a memory operand's flags into LLVM's own and the target's, which are quoted."""
    own = frozenset(word for word in words if word[0] != '"')
    targets = tuple(unquote(word) for word in words if word[0] == '"')
    if len(own) + len(set(targets)) < len(words):
        raise invalid("a memory operand flag is given twice")
    return own, targets


@builds("LOAD?", "STORE?")
def access(load: str | None = None, store: str | None = None) -> tuple[bool, bool]:
    return load is not None, store is not None


@builds("STRING", ignoring="SYNC_SCOPE")
def sync_scope(string: str) -> str:
    return unquote(string)


@builds("INTEGER?", "type|field_hole?")
def size(integer: str | None = None, type: LowLevelType | None = None) -> LowLevelType | int | None:
    return type if integer is None else numbers.unsigned(integer, 64, "a size")


@builds("PREPOSITION", "pointer", "offset|offset_hole?")
def address(preposition: str, pointer: memory.Pointer, offset: int | None) -> Address:
    return preposition, pointer, offset or 0


@builds("offset")
def bare_offset(offset: int) -> Address:
    return "", memory.PseudoSource("unknown-address").replace(is_omitted=True), offset


@builds("IR_VALUE")
def ir_value(ir_value: str) -> memory.IRValue:
    name = ir_value.removeprefix("%ir.")
    return memory.IRValue(Placeholder(name) if name.startswith("<") else build_operands.ir_name(name))


@builds("IR_CONSTANT")
def ir_constant(ir_constant: str) -> memory.IRConstant:
    return memory.IRConstant(ir_constant[1:-1])


@builds("GLOBAL")
def global_pointer(part: str) -> GlobalAddress:
    return build_operands.global_address(part)


@builds("PSEUDO_SOURCE")
def pseudo_source(pseudo_source: str) -> memory.PseudoSource:
    return memory.PseudoSource(pseudo_source)


@builds("GLOBAL|EXTERNAL_SYMBOL")
def call_entry(part: str) -> memory.CallEntry:
    is_global = part.startswith("@")
    return memory.CallEntry(
        build_operands.global_address(part) if is_global else build_operands.external_symbol(part)
    )


@builds("STRING")
def custom_source(string: str) -> memory.CustomSource:
    return memory.CustomSource(unquote(string))


@builds("INTEGER?", "field_hole?")
def memory_alignment(integer: str | None, hole: Value | None = None) -> Option:
    return "align", numbers.alignment(integer) if integer else hole


@builds("INTEGER?", "field_hole?")
def base_alignment(integer: str | None, hole: Value | None = None) -> Option:
    return "base_align", numbers.alignment(integer) if integer else hole


@builds("INTEGER?", "field_hole?")
def address_space(integer: str | None, hole: Value | None = None) -> Option:
    return "address_space", numbers.unsigned(integer, 32, "an address space") if integer else hole


@builds("METADATA_WORD", "metadata_ref|operand_hole")
def memory_metadata(metadata_word: str, metadata_ref: NodeRef) -> Option:
    if metadata_word not in memory.MEMORY_METADATA:
        return new_memory_option(Phrase(metadata_word, (metadata_ref,)))
    return memory.MEMORY_METADATA[metadata_word], metadata_ref


@builds("phrase")
def new_memory_option(phrase: Phrase) -> Option:
    return "other_options", phrase
