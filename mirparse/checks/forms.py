"""The words and forms that mirparse reads but not every llc does, and the releases that read each."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from mirparse.targets.releases import NEVER, TRUNK, since, until
from mirparse.values.base import Value
from mirparse.values.memory import MEMORY_METADATA, IRValue, MemoryOperand, PseudoSource
from mirparse.values.metadata import MetadataDefinition, MetadataRef, MetadataTuple
from mirparse.values.names import PLAIN_NAME
from mirparse.values.operands import (
    BlockRef,
    CFIDirective,
    FixedStackRef,
    FlaggableOperand,
    IRBlock,
    MCSymbol,
    Placeholder,
    ShuffleMask,
    StackRef,
)
from mirparse.values.registers import RegisterOperand, ShortenedRegisterMask
from mirparse.values.statements import ATTRIBUTE_FIELDS, Attributes, Label
from mirparse.values.types import ScalarType, is_oversized

V = TypeVar("V", bound=Value)


class Word(NamedTuple):
    """An instruction flag, a block attribute or a CFI directive."""

    read_by: range
    instead: str | None = None  # the word to write where it is not read; '' for none


WORDS = {
    "nomerge": Word(NEVER, ""),
    "address-taken": Word(until(15), "machine-block-address-taken"),
    "inlineasm-br-indirect-target": Word(since(14)),
    "machine-block-address-taken": Word(since(16)),
    "unpredictable": Word(since(17)),
    "noconvergent": Word(since(18)),
    **dict.fromkeys(("nneg", "disjoint"), Word(since(19))),
    "samesign": Word(since(20)),
    "nusw": Word(since(21)),
    **dict.fromkeys(("inbounds", "ehscope-entry"), Word(since(22))),
    **dict.fromkeys(
        (
            *("lr-split", "nonnull", "cleanup-funclet-entry", "ehcont-target", "label-must-be-emitted"),
            *("llvm_register_pair", "llvm_vector_register_mask", "llvm_vector_offset"),
            *("llvm_vector_registers", "llvm_set_ra_state"),
        ),
        Word(since(TRUNK)),
    ),
}

# Forms that no single value shows. `release.py` finds them.
REPEATED_KEY = until(16)
SUBSTITUTION_WITHOUT_SUBREG = until(12)
EMPTY_FEATURE = until(21)
CRASH_ON_FAILED_SELECTION = until(20)  # with these messages; later ones only exit
FAILED_SELECTION = tuple(
    f"LLVM ERROR: {words}"
    for words in ("unable to legalize instruction", "unable to map instruction", "cannot select")
)
ASM_WORDS = FLOAT_SPELLINGS = since(TRUNK)


class Respelling(NamedTuple):
    """A line of llc's other output, in which a name has gained a sigil."""

    printed_by: range
    start: str  # before the name
    sigil: str


RESPELLINGS = (Respelling(since(21), "MachineUniformityInfo for function:", "@"),)


class Form(NamedTuple, Generic[V]):
    kind: type[V]
    read_by: range
    what: str  # `{}` is the value
    is_in: Callable[[V], object]
    mended: Callable[[V], V | None] = lambda value: None  # where that is certain
    drops: str = ""  # what mending loses


def has_placeholder(value: object) -> bool:
    return isinstance(value, Value) and Placeholder in map(type, value.walk())


def _is_odd(name: str) -> bool:
    return not PLAIN_NAME.fullmatch(name)


def _has_long_offset(cfi: CFIDirective) -> bool:
    offsets = (
        each for each in cfi.arguments if isinstance(each, int) and cfi.name.endswith(("offset", "cfa"))
    )
    return any(not -(1 << 31) <= each < 1 << 31 for each in offsets)


def _with_killed_and_dead_swapped(operand: RegisterOperand) -> RegisterOperand:
    return operand.replace(
        flags=operand.flags - {"killed", "dead"} | {"dead" if operand.is_def else "killed"}
    )


def _without_name(ref: V) -> V:
    return ref.replace(name="")


def _naming_its_ir_block(label: Label) -> Label:
    return label.replace(name="", odd_name="", ir_block=IRBlock(label.name))


def _is_plain_tuple(node: object) -> bool:
    plain = MetadataRef | Placeholder | str
    return isinstance(node, MetadataTuple) and all(isinstance(each, plain) for each in node.elements)


def _unnumbered(kind: type[V], field: str, name: str) -> Form[V]:
    """llc prints a node's address where the module gives it no number."""
    return Form(
        kind, NEVER, f"a {name} without a number", lambda value: has_placeholder(getattr(value, field)),
        lambda value: value.replace(**{field: None}), f"a {name}",
    )  # fmt: skip


# Of those that a value has, the first is reported.
FORMS: tuple[Form[Any], ...] = (
    Form(FlaggableOperand, NEVER,
         "a target flag that it printed without a name; the flag's value is lost, and MIR cannot spell it",
         lambda operand: any(flag.startswith("<") for flag in operand.target_flags)),
    Form(RegisterOperand, until(14), "a 'killed' def", lambda r: r.is_def and r.is_killed,
         _with_killed_and_dead_swapped),
    Form(RegisterOperand, until(14), "a 'dead' use", lambda r: r.is_dead and not r.is_def,
         _with_killed_and_dead_swapped),
    Form(RegisterOperand, NEVER, "a ':' with no class or bank after it", lambda r: r.class_or_bank == ""),
    Form(RegisterOperand, NEVER, "both a tie and a type", lambda r: r.type and r.tied_to is not None,
         lambda r: r.replace(type=None)),
    Form(ScalarType, since(TRUNK), "the type '{}'", lambda type: type.kind != "s"),
    Form(Placeholder, NEVER, "'{}'", bool),
    Form(ShortenedRegisterMask, NEVER, "'{}'", bool),
    Form(StackRef, NEVER, "an offset on a stack operand", lambda ref: ref.offset),
    Form(FixedStackRef, NEVER, "an offset on a stack operand", lambda ref: ref.offset),
    Form(StackRef, NEVER, "the name '{.name}' here", lambda ref: _is_odd(ref.name), _without_name),
    Form(BlockRef, NEVER, "the name '{.name}' here", lambda ref: _is_odd(ref.name), _without_name),
    Form(MCSymbol, NEVER, "this symbol's name without quotes", lambda s: s.raw and _is_odd(s.name),
         lambda s: s.replace(raw=False)),
    Form(ShuffleMask, until(21), "a shuffle mask of one element", lambda mask: len(mask.lanes) == 1),
    Form(CFIDirective, NEVER, "a CFI offset beyond 32 bits", _has_long_offset),
    Form(CFIDirective, NEVER, "a label in a CFI directive", lambda cfi: cfi.label,
         lambda cfi: cfi.replace(label=None), "the label {.label}"),
    Form(MetadataDefinition, since(TRUNK), "this kind of machine metadata",
         lambda definition: not _is_plain_tuple(definition.node)),

    Form(MemoryOperand, until(14), "'align {0.align}' at offset {0.offset}; use 'basealign'",
         lambda m: m.align and m.offset % m.align, lambda m: m.replace(align=None, base_align=m.align)),
    Form(MemoryOperand, NEVER, "an offset with no address",
         lambda m: isinstance(m.pointer, PseudoSource) and m.pointer.is_omitted,
         lambda m: m.replace(pointer=PseudoSource("unknown-address"))),
    Form(MemoryOperand, NEVER, "a type as wide as '{.size}'", lambda m: is_oversized(m.size),
         lambda m: m.replace(size=m.byte_size) if isinstance(m.size, ScalarType) else None),
    Form(MemoryOperand, since(TRUNK), "'!mem.cache_hint'", lambda m: m.cache_hint),
    *(_unnumbered(MemoryOperand, field, f"memory operand's {word}")
      for word, field in MEMORY_METADATA.items()),
    Form(MemoryOperand, NEVER, "'{.pointer}'",
         lambda m: isinstance(m.pointer, IRValue) and has_placeholder(m.pointer),
         lambda m: m.replace(pointer=PseudoSource("unknown-address") if m.offset else None),
         "a memory operand's lost IR value"),

    Form(Attributes, NEVER, "'mmra'", lambda a: a.mmra, lambda a: a.replace(mmra=None), "a mmra"),
    *(_unnumbered(Attributes, field, field.replace("_", "-")) for field in ATTRIBUTE_FIELDS),

    Form(Label, since(TRUNK), "a quoted block name", lambda label: label.has_quoted_name,
         _naming_its_ir_block),
    Form(Label, NEVER, "such a block name", lambda label: _is_odd(label.name), _naming_its_ir_block),
    Form(Label, NEVER, "such a block name", lambda label: label.odd_name,
         lambda label: label.replace(odd_name="")),
    Form(Label, NEVER, "'{.ir_block}'", lambda label: has_placeholder(label.ir_block),
         lambda label: label.replace(ir_block=None), "a lost IR block"),
    Form(Label, since(TRUNK), "this spelling of a clone id",
         lambda label: label.clone_id is not None and label.clone_separator != " "),
)  # fmt: skip
