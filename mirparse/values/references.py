"""The one table of what a value can refer to within its function."""

from typing import NamedTuple, TypeVar

from mirparse.values.base import Value
from mirparse.values.operands import BlockRef, ConstantRef, FixedStackRef, JumpTableRef, StackRef
from mirparse.values.registers import PhysicalRegister, VirtualRegister

R = TypeVar("R", bound=Value)


class ReferenceKind(NamedTuple):
    noun: str
    prefix: str
    field: str  # the one that says which it is
    table: tuple[str, ...] = ()  # the keys that lead to the list that declares them
    must_exist: bool = True


REFERENCE_KINDS: dict[type[Value], ReferenceKind] = {
    PhysicalRegister: ReferenceKind("physical register", "$", "name", must_exist=False),
    VirtualRegister: ReferenceKind("virtual register", "%", "name", ("registers",), must_exist=False),
    BlockRef: ReferenceKind("block", "%bb.", "number"),
    StackRef: ReferenceKind("stack object", "%stack.", "id", ("stack",)),
    FixedStackRef: ReferenceKind("fixed stack object", "%fixed-stack.", "id", ("fixedStack",)),
    ConstantRef: ReferenceKind("constant", "%const.", "id", ("constants",)),
    JumpTableRef: ReferenceKind("jump table", "%jump-table.", "id", ("jumpTable", "entries")),
}


def referent(value: Value) -> str | None:
    """What a value names, such as '%stack.2', whatever its offset and flags. None if it is no reference."""
    kind = REFERENCE_KINDS.get(type(value))
    return kind and f"{kind.prefix}{getattr(value, kind.field)}"


def retargeted(ref: R, which: int | str) -> R:
    """The same reference, to another of its kind."""
    return ref.replace(**{REFERENCE_KINDS[type(ref)].field: which})
