"""Builders for the grammar's rules on memory operands."""

from collections.abc import Sequence
from typing import Any

from mirparse.diagnostics import Fault, did_you_mean
from mirparse.model import memory
from mirparse.model.metadata import NodeRef
from mirparse.model.operands import GlobalAddress, Placeholder
from mirparse.model.types import LowLevelType
from mirparse.model.value import unquote
from mirparse.syntax import build_operands, numbers

Option = tuple[str, Any]  # a field of MemoryOperand, and its value
Address = tuple[str, memory.Pointer, int]


def memory_operand(
    access: tuple[bool, bool],
    size: LowLevelType | int | None,
    memory_flags: Sequence[str] = (),
    sync_scope: str | None = None,
    orderings: Sequence[str] = (),
    address: Address | None = None,
    memory_options: Sequence[Option] = (),
) -> memory.MemoryOperand:
    fields: dict[str, Any] = dict(zip(("ordering", "failure_ordering"), orderings, strict=False))
    if memory_flags:
        flags = [unquote(flag) for flag in memory_flags if flag[0] == '"']
        fields |= {"flags": frozenset(f for f in memory_flags if f[0] != '"'), "target_flags": tuple(flags)}
        if len(fields["flags"]) + len(set(flags)) < len(memory_flags):
            raise Fault("a memory operand flag is given twice")
    for name, given in memory_options:
        fields[name] = given
        if name == "align":  # both keywords set one value, and the last wins
            fields.pop("base_align", None)
    preposition, pointer, offset = address or (None, None, 0)
    found = memory.MemoryOperand(*access, size, pointer, offset, sync_scope=sync_scope, **fields)
    if preposition and preposition != found.preposition:
        raise Fault(f"expected '{found.preposition}' for this kind of access, found '{preposition}'")
    return found


def access(load: str | None = None, store: str | None = None) -> tuple[bool, bool]:
    return load is not None, store is not None


def sync_scope(string: str) -> str:
    return unquote(string)


def size(integer: str | None = None, type: LowLevelType | None = None) -> LowLevelType | int | None:
    return type if integer is None else numbers.unsigned(integer, 64, "a size")


def address(preposition: str, pointer: memory.Pointer, offset: int = 0) -> Address:
    return preposition, pointer, offset


def ir_value(ir_value: str) -> memory.IRValue:
    name = ir_value.removeprefix("%ir.")
    return memory.IRValue(Placeholder(name) if name.startswith("<") else build_operands.ir_name(name))


def ir_constant(ir_constant: str) -> memory.IRConstant:
    return memory.IRConstant(ir_constant[1:-1])


def global_pointer(part: str) -> GlobalAddress:
    return build_operands.global_address(part)


def pseudo_source(pseudo_source: str) -> memory.PseudoSource:
    return memory.PseudoSource(pseudo_source)


def call_entry(part: str) -> memory.CallEntry:
    is_global = part.startswith("@")
    return memory.CallEntry(
        build_operands.global_address(part) if is_global else build_operands.external_symbol(part)
    )


def custom_source(string: str) -> memory.CustomSource:
    return memory.CustomSource(unquote(string))


def memory_alignment(integer: str) -> Option:
    return "align", numbers.alignment(integer)


def base_alignment(integer: str) -> Option:
    return "base_align", numbers.alignment(integer)


def address_space(integer: str) -> Option:
    return "address_space", numbers.unsigned(integer, 32, "an address space")


def memory_metadata(metadata_word: str, metadata_ref: NodeRef) -> Option:
    if metadata_word not in memory.MEMORY_METADATA:
        raise Fault(
            f"unknown metadata keyword '{metadata_word}'{did_you_mean(metadata_word, memory.MEMORY_METADATA)}"
        )
    return memory.MEMORY_METADATA[metadata_word], metadata_ref
