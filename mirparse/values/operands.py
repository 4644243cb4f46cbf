"""Operands other than registers, floats and metadata, which have files of their own."""

import re
from dataclasses import field
from typing import Self

from mirparse.values.base import Value, value
from mirparse.values.names import IRName, quote_if_odd, spell_name, spell_offset

# Names that can be read back when printed raw, as llc prints them.
_RAW_STACK_NAME = r"(?a)(?:[\w.$-]| (?=\w)|[^\0-\xa0\ud800-\udfff])+"


class Operand(Value):
    """Anything that can stand in `MachineInstr.operands`."""

    __slots__ = ()

    target_flags: tuple[str, ...] = ()


@value
class FlaggableOperand(Operand):
    """An operand that can carry `target-flags(...)`: any but a register or a plain integer."""

    target_flags: tuple[str, ...] = field(default=(), kw_only=True)

    def _spell(self) -> str:
        flags = f"target-flags({', '.join(self.target_flags)}) " if self.target_flags else ""
        return flags + self._spell_unflagged()

    def _spell_unflagged(self) -> str:
        raise NotImplementedError


@value
class Immediate(Operand):
    """A plain integer, kept as signed 64 bits."""

    value: int
    # llc's `/* */` remark on this value. Not an argument, so `dataclasses.replace` leaves it behind.
    comment: str | None = field(default=None, init=False, compare=False)

    def with_comment(self, comment: str) -> Self:
        """The same number with a `/* note */` after it."""
        return self.replace(comment=comment)

    def _spell(self) -> str:
        text = str(int(self.value))  # it may be a bool or an enum
        return text if self.comment is None else f"{text} /* {self.comment} */"


@value
class FlaggedImmediate(FlaggableOperand):
    """`target-flags(hexagon-ext) 8`. Not an `Immediate`, so code for those cannot lose its flags."""

    value: int

    def _spell_unflagged(self) -> str:
        return f"{self.value:d}"


@value
class TypedImmediate(FlaggableOperand):
    """`i32 -1`. The value is truncated to the width and signed, except that `i1` is 0 or 1."""

    bits: int
    value: int

    def _normalise(self) -> None:
        if self.value.bit_length() >= self.bits:
            half = 1 << self.bits - 1
            wrapped = self.value & 1 if self.bits == 1 else (self.value + half) % (2 * half) - half
            object.__setattr__(self, "value", wrapped)

    def _spell_unflagged(self) -> str:
        return f"i{self.bits} {('false', 'true')[self.value] if self.bits == 1 else self.value}"


@value
class Mnemonic(FlaggableOperand):
    """An immediate in the target's own spelling, such as `.id0_VALU_DEP_1`."""

    name: str

    def _spell_unflagged(self) -> str:
        return f".{self.name}"


@value
class BlockRef(FlaggableOperand):
    """`%bb.3`. A name only repeats the block's own, so it plays no part in equality."""

    number: int
    name: str = field(default="", compare=False)

    def _spell_unflagged(self) -> str:
        return f"%bb.{self.number}"

    @property
    def as_written(self) -> str:
        return f"{self.text}.{quote_if_odd(self.name)}" if self.name else self.text


@value
class StackRef(FlaggableOperand):
    """`%stack.0`. As an operand, only the MOS fork gives it an offset."""

    id: int
    name: str = field(default="", compare=False)
    offset: int = 0
    # llc prints any name raw, but only one that was read so is known to read back.
    raw_name: str = field(default="", init=False, compare=False, repr=False)

    def _spell_unflagged(self) -> str:
        shown = self.name and (self.name == self.raw_name or re.fullmatch(_RAW_STACK_NAME, self.name))
        return f"%stack.{self.id}{f'.{self.name}' if shown else ''}{spell_offset(self.offset)}"


@value
class FixedStackRef(FlaggableOperand):
    """A fixed stack object: `%fixed-stack.0`."""

    id: int
    offset: int = 0

    def _spell_unflagged(self) -> str:
        return f"%fixed-stack.{self.id}{spell_offset(self.offset)}"


@value
class ConstantRef(FlaggableOperand):
    """An entry of the constant pool: `%const.0`."""

    id: int
    offset: int = 0

    def _spell_unflagged(self) -> str:
        return f"%const.{self.id}{spell_offset(self.offset)}"


@value
class JumpTableRef(FlaggableOperand):
    """A jump table: `%jump-table.0`."""

    id: int

    def _spell_unflagged(self) -> str:
        return f"%jump-table.{self.id}"


@value
class GlobalAddress(FlaggableOperand):
    """The address of a global, with an offset: `@table + 4`."""

    name: IRName
    offset: int = 0

    def _spell_unflagged(self) -> str:
        return f"@{spell_name(self.name)}{spell_offset(self.offset)}"


@value
class ExternalSymbol(FlaggableOperand):
    """`&memcpy`, and also the text of inline assembly."""

    name: str
    offset: int = 0

    def _spell_unflagged(self) -> str:
        return f"&{spell_name(self.name)}{spell_offset(self.offset)}"


@value
class MCSymbol(FlaggableOperand):
    """An assembler's symbol: `<mcsymbol .Ltmp0>`."""

    name: str
    offset: int = 0
    # llc prints any name raw but reads an odd one only in quotes, so the file's choice is kept.
    raw: bool = field(default=False, init=False, compare=False, repr=False)

    def _spell_unflagged(self) -> str:
        name = self.name if self.raw else quote_if_odd(self.name)
        return f"<mcsymbol {name}>{spell_offset(self.offset)}"


@value
class Placeholder(FlaggableOperand):
    """What llc prints for something that has no spelling, such as `<badreg>` or `<0x55d0c0ffee00>`."""

    spelling: str

    def _spell_unflagged(self) -> str:
        return self.spelling


@value
class IRBlock(Value):
    """`%ir-block.entry`: a block of the IR function."""

    name: IRName | Placeholder

    def _spell(self) -> str:
        return f"%ir-block.{self.name if isinstance(self.name, Placeholder) else spell_name(self.name)}"


@value
class BlockAddress(FlaggableOperand):
    """The address of an IR block: `blockaddress(@f, %ir-block.a)`."""

    function: IRName
    block: IRBlock
    offset: int = 0

    def _spell_unflagged(self) -> str:
        return f"blockaddress(@{spell_name(self.function)}, {self.block}){spell_offset(self.offset)}"


@value
class TargetIndex(FlaggableOperand):
    """An index that only the target knows: `target-index(name)`."""

    name: str
    offset: int = 0

    def _spell_unflagged(self) -> str:
        return f"target-index({self.name}){spell_offset(self.offset)}"


@value
class SubregisterIndex(FlaggableOperand):
    """A subregister index as an operand: `%subreg.sub_32bit`."""

    name: str

    def _spell_unflagged(self) -> str:
        return f"%subreg.{quote_if_odd(self.name)}"


@value
class Intrinsic(FlaggableOperand):
    """An intrinsic as an operand: `intrinsic(@llvm.trap)`."""

    name: str

    def _spell_unflagged(self) -> str:
        return f"intrinsic(@{spell_name(self.name)})"


@value
class Predicate(FlaggableOperand):
    """`intpred(eq)` or `floatpred(olt)`."""

    name: str
    is_float: bool = False

    def _spell_unflagged(self) -> str:
        return f"{'floatpred' if self.is_float else 'intpred'}({self.name})"


@value
class ShuffleMask(FlaggableOperand):
    """An undefined lane is None."""

    lanes: tuple[int | None, ...]

    def _spell_unflagged(self) -> str:
        return f"shufflemask({', '.join('undef' if lane is None else str(lane) for lane in self.lanes)})"


@value
class InstructionRef(FlaggableOperand):
    """`dbg-instr-ref(1, 0)`: an operand of the instruction that has this `debug-instr-number`."""

    instruction: int
    operand: int

    def _spell_unflagged(self) -> str:
        return f"dbg-instr-ref({self.instruction}, {self.operand})"


@value
class LaneMask(FlaggableOperand):
    """A set of subregister lanes as an operand: `lanemask(0x3)`."""

    mask: int

    def _spell_unflagged(self) -> str:
        return f"lanemask(0x{self.mask:016X})"


@value
class AsmExtraInfo(FlaggableOperand):
    """Trunk's words for the second operand of inline assembly, such as `sideeffect attdialect`."""

    words: tuple[str, ...]

    def _spell_unflagged(self) -> str:
        return " ".join(self.words)


@value
class AsmOperandKind(FlaggableOperand):
    """Trunk's words for the head of a group of inline assembly operands, such as `regdef:GR32`."""

    kind: str
    constraint: str | None = None
    tied_to_group: int | None = None
    words: tuple[str, ...] = ()  # such as 'foldable'

    def _spell_unflagged(self) -> str:
        constraint = f":{self.constraint}" if self.constraint else ""
        tie = "" if self.tied_to_group is None else f" tiedto:${self.tied_to_group}"
        return " ".join([self.kind + constraint + tie, *self.words])


@value
class CFIDirective(FlaggableOperand):
    """The operand of `CFI_INSTRUCTION`, such as `offset $rbx, -16`."""

    name: str
    arguments: tuple[Value | int | str, ...] = ()
    label: MCSymbol | None = None

    def _spell_unflagged(self) -> str:
        style = "#04x" if self.name == "escape" else ""
        arguments = ", ".join(format(each, style) for each in self.arguments)
        return f"{self.name} {self.label or ''}{arguments}".rstrip()


@value
class Phrase(Value):
    """A word that we do not know, with what follows it: a block attribute, or part of a memory operand."""

    word: str
    arguments: tuple[Value | int | str, ...] = ()
    parenthesised: bool = False

    def _spell(self) -> str:
        if self.parenthesised:
            return f"{self.word}({', '.join(map(str, self.arguments))})"
        return " ".join([self.word, *map(str, self.arguments)])
