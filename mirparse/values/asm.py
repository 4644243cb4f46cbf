"""The integers of inline assembly, and the words that trunk and dumps have in their place."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mirparse.values.metadata import MetadataRef
from mirparse.values.operands import AsmExtraInfo, AsmOperandKind, Immediate, Operand, Placeholder
from mirparse.values.registers import RegisterOperand

KINDS = ("", "reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "func")
_EXTRA_BITS = {
    **{"sideeffect": 1, "mayload": 8, "maystore": 16, "isconvergent": 32, "alignstack": 2, "unwind": 64},
    "inteldialect": 4,
}
EXTRA_WORDS = (*_EXTRA_BITS, "attdialect")
_MEMORY_CODES = ("", *"es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p ZQ ZR ZS ZT".split())  # noqa: SIM905
_TIED, _FOLDABLE = 1 << 31, 1 << 30


class GroupFlag(NamedTuple):
    """The integer that heads a group of operands."""

    bits: int

    @property
    def kind(self) -> str:
        return KINDS[self.bits & 7]

    @property
    def size(self) -> int:
        return self.bits >> 3 & 0x1FFF

    @property
    def tied_to_group(self) -> int | None:
        return self.bits >> 16 & 0x7FFF if self.bits & _TIED else None

    @property
    def class_number(self) -> int | None:
        has_class = self.kind in KINDS[1:5] and not self.bits & _TIED
        return (self.bits >> 16 & 0x3FFF) - 1 if has_class and self.bits >> 16 & 0x3FFF else None

    def with_class(self, number: int) -> int:
        return self.bits & ~(0x3FFF << 16) | number + 1 << 16


def group_flags(operands: Sequence[Operand]) -> Iterator[tuple[int, GroupFlag]]:
    """Each group's head, with its position."""
    position = 2
    while position < len(operands) and isinstance(head := operands[position], Immediate):
        yield position, (flag := GroupFlag(head.value & 0xFFFFFFFF))
        position += 1 + flag.size


def as_words(operands: Sequence[Operand], class_spelling: Callable[[int], str | None]) -> list[Operand]:
    """The same operands with words for the integers."""
    found = list(operands)
    if len(found) > 1 and isinstance(extra := found[1], Immediate):
        words = [word for word, bit in _EXTRA_BITS.items() if extra.value & bit]
        found[1] = AsmExtraInfo((*words, *["attdialect"] * (not extra.value & 4)))
    for position, flag in group_flags(operands):
        constraint, code = None, flag.bits >> 16 & 0x7FFF
        if flag.class_number is not None:
            constraint = class_spelling(flag.class_number) or f"RC{flag.class_number}"
        elif flag.kind == "mem" and flag.tied_to_group is None:
            constraint = _MEMORY_CODES[code] if code < len(_MEMORY_CODES) else f"C{code}"
        is_foldable = flag.class_number is not None and bool(flag.bits & _FOLDABLE)
        found[position] = AsmOperandKind(
            flag.kind, constraint, flag.tied_to_group, ("foldable",) * is_foldable
        )
    return found


def as_integers(
    operands: Sequence[Operand], class_number: Callable[[str], int | None]
) -> list[Operand] | None:
    """The same operands with integers for the words; None if a word has no number."""
    found = list(operands)
    heads = [n for n, each in enumerate(operands) if isinstance(each, AsmOperandKind)]
    end = len(operands)
    while heads and end > heads[-1] + 2 and _follows_the_groups(operands[end - 1]):
        end -= 1
    if len(found) > 1 and isinstance(extra := found[1], AsmExtraInfo):
        if not {*extra.words} <= {*EXTRA_WORDS}:
            return None
        found[1] = Immediate(sum(_EXTRA_BITS.get(word, 0) for word in {*extra.words})).with_comment(
            extra.text
        )
    for position, following in zip(heads, [*heads[1:], end], strict=False):
        head = operands[position]
        assert isinstance(head, AsmOperandKind)
        if head.kind not in KINDS or not {*head.words} <= {"foldable"}:
            return None
        bits = KINDS.index(head.kind) | following - position - 1 << 3 | _FOLDABLE * bool(head.words)
        if head.tied_to_group is not None:
            bits |= _TIED | head.tied_to_group << 16
        elif head.constraint and head.kind in ("mem", "func"):
            if head.constraint not in _MEMORY_CODES:
                return None
            bits |= _MEMORY_CODES.index(head.constraint) << 16
        elif head.constraint:
            if (number := class_number(head.constraint)) is None:
                return None
            bits = GroupFlag(bits).with_class(number)
        found[position] = Immediate(bits).with_comment(head.text)
    return found


def _follows_the_groups(operand: Operand) -> bool:
    return isinstance(operand, MetadataRef | Placeholder) or (
        isinstance(operand, RegisterOperand) and operand.is_implicit
    )
