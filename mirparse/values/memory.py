"""Memory operands: what follows `::`."""

from dataclasses import field
from itertools import compress
from operator import attrgetter

from mirparse.memo import memoized
from mirparse.values.base import Value, value
from mirparse.values.metadata import NodeRef
from mirparse.values.names import IRName, in_order, quote, spell_name, spell_offset
from mirparse.values.operands import (
    ExternalSymbol,
    FixedStackRef,
    GlobalAddress,
    Phrase,
    Placeholder,
    StackRef,
)
from mirparse.values.types import LowLevelType, ScalarType, VectorType

MEMORY_FLAGS = ("volatile", "non-temporal", "dereferenceable", "invariant")

# Each keyword with its field, in the order that llc prints them.
MEMORY_METADATA = {
    "!tbaa": "tbaa",
    "!alias.scope": "alias_scope",
    "!noalias": "noalias",
    "!noalias.addrspace": "noalias_addrspace",
    "!range": "range",
    "!mem.cache_hint": "cache_hint",
}


@value
class IRValue(Value):
    """`%ir.p`: an argument or an instruction of the IR function."""

    name: IRName | Placeholder

    def _spell(self) -> str:
        return f"%ir.{self.name if isinstance(self.name, Placeholder) else spell_name(self.name)}"


@value
class IRConstant(Value):
    """Typed IR between backquotes, such as `ptr null`."""

    ir: str

    def _spell(self) -> str:
        return f"`{self.ir}`"


@value
class PseudoSource(Value):
    """`stack`, `got`, `jump-table`, `constant-pool` or `unknown-address`."""

    name: str
    # LLVM 12 prints only the offset of an unknown address, as in `(load 4 + 4)`.
    is_omitted: bool = field(default=False, init=False, compare=False, repr=False)

    def _spell(self) -> str:
        return self.name


@value
class CallEntry(Value):
    """The stub or table entry through which a function is called: `call-entry @f`."""

    callee: GlobalAddress | ExternalSymbol

    def _spell(self) -> str:
        return f"call-entry {self.callee}"


@value
class CustomSource(Value):
    """Memory that only the target knows: `custom "name"`."""

    name: str

    def _spell(self) -> str:
        return f"custom {quote(self.name)}"


Pointer = (
    IRValue
    | IRConstant
    | GlobalAddress
    | StackRef
    | FixedStackRef
    | PseudoSource
    | CallEntry
    | CustomSource
    | Phrase
)


@value
class MemoryOperand(Value):
    """One access. `size` is a type, a number of bytes (LLVM 12's form), or None for `unknown-size`.

    `align` and `base_align` hold what the text states; `alignment` is what follows from it.
    """

    is_load: bool = False
    is_store: bool = False
    size: LowLevelType | int | None = None
    pointer: Pointer | None = None
    offset: int = 0
    flags: frozenset[str] = frozenset()  # of MEMORY_FLAGS, and any that we do not know
    target_flags: tuple[str, ...] = ()
    sync_scope: str | None = None
    ordering: str | None = None
    failure_ordering: str | None = None
    align: int | None = None
    base_align: int | None = None
    tbaa: NodeRef | None = None
    alias_scope: NodeRef | None = None
    noalias: NodeRef | None = None
    noalias_addrspace: NodeRef | None = None
    range: NodeRef | None = None
    cache_hint: NodeRef | None = None
    address_space: int = 0
    other_options: tuple[Phrase, ...] = ()  # those that we do not know
    # `addrspace 0` overrides the address space that the pointer would give.
    states_zero_space: bool = field(default=False, repr=False)

    def _normalise(self) -> None:
        if self.states_zero_space and (self.address_space or not self.pointer):
            object.__setattr__(self, "states_zero_space", False)

    @property
    def preposition(self) -> str:
        """The word before the pointer: `from`, `into` or `on`."""
        return "on" if self.is_load and self.is_store else "from" if self.is_load else "into"

    @property
    def byte_size(self) -> int | None:
        """None where the text does not tell: unknown sizes, pointers and scalable vectors."""
        match self.size:
            case int(count):
                return count
            case ScalarType(bits):
                return (bits + 7) // 8
            case VectorType(count, ScalarType(bits), scalable=False):
                return (count * bits + 7) // 8
        return None

    @property
    def alignment(self) -> int | None:
        """The alignment of the access in bytes, or None where it depends on an unknown size."""
        base = self.base_align or self.align
        if base is None:
            size = 1 if self.size is None else self.byte_size
            if size is None:
                return None
            base = 1 << max(size - 1, 0).bit_length()
        return min(base, self.offset & -self.offset or base)

    def _spell(self) -> str:
        text = ("load store" if self.is_store else "load") if self.is_load else "store" * self.is_store
        if self.flags or self.target_flags:
            text = f"{_spelled_flags(self.flags, self.target_flags)} {text}"
        if self.sync_scope is not None:
            text += f" syncscope({quote(self.sync_scope)})"
        if self.ordering or self.failure_ordering:
            text = " ".join(filter(None, (text, self.ordering, self.failure_ordering)))
        size = self.size
        text += (
            " unknown-size" if size is None else f" {size}" if isinstance(size, int) else f" ({size.text})"
        )
        if type(self.pointer) is PseudoSource and self.pointer.is_omitted:
            text += spell_offset(self.offset)
        elif self.pointer or self.offset:
            pointer = self.pointer.text if self.pointer else "unknown-address"
            text += f" {self.preposition} {pointer}{spell_offset(self.offset)}"
        if self.align:
            text += f", align {self.align}"
        if self.base_align:
            text += f", basealign {self.base_align}"
        for keyword in compress(MEMORY_METADATA, _metadata_of(self)):
            text += f", {keyword} {getattr(self, MEMORY_METADATA[keyword]).text}"
        for option in self.other_options:
            text += f", {option}"
        is_stated = self.address_space or self.states_zero_space
        return f"({text}, addrspace {self.address_space})" if is_stated else f"({text})"


_metadata_of = attrgetter(*MEMORY_METADATA.values())


@memoized(256)
def _spelled_flags(flags: frozenset[str], target_flags: tuple[str, ...]) -> str:
    return " ".join([*in_order(flags, MEMORY_FLAGS), *map(quote, target_flags)])
