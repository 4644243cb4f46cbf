"""What a target's tables say of an opcode and of its operands: LLVM's MCInstrDesc and MCOperandInfo."""

from collections.abc import Sequence
from typing import NamedTuple

from mirparse.values.holes import OperandHole, hides_operands
from mirparse.values.metadata import DIExpression, MetadataRef
from mirparse.values.operands import FixedStackRef, MCSymbol, Operand, Placeholder, StackRef
from mirparse.values.registers import (
    CustomRegisterMask,
    PhysicalRegister,
    RegisterMask,
    RegisterOperand,
    ShortenedRegisterMask,
)

# Any instruction may have these after the operands that its opcode takes.
_EXTRAS = frozenset(
    (
        RegisterMask,
        CustomRegisterMask,
        ShortenedRegisterMask,
        MetadataRef,
        DIExpression,
        Placeholder,
        MCSymbol,
    )
)


class OperandInfo(NamedTuple):
    """What an opcode wants in one place."""

    kind: str = "any"  # or 'register', 'immediate', 'label', 'generic', or 'target' for one of its own
    role: str = ""  # 'predicate', 'address' or 'optional def'
    classes: tuple[str, ...] = ()  # several where it depends on the subtarget
    type_variable: int | None = None  # operands of a generic opcode that share one have the same type
    # Only a build has these two. The parts of a compound operand share its type, and are named
    # as in 'addr.base', or by their number as in 'addr.0'.
    name: str = ""
    type: str = ""  # its record in the .td files, such as 'ccode'


_ANY_OPERAND = OperandInfo()


class Opcode(NamedTuple):
    """What the target's tables say of an opcode: its operands, implicit registers and properties."""

    name: str
    operand_count: int  # explicit operands, defs included; the least, if it is variadic
    def_count: int
    implicit_defs: tuple[str, ...]
    implicit_uses: tuple[str, ...]
    ties: tuple[tuple[int, int], ...]  # (use, def)
    properties: frozenset[str]
    operands: tuple[OperandInfo, ...] = ()

    def operand(self, position: int) -> OperandInfo:
        """What is known of the operand at a position, which may be nothing."""
        return self.operands[position] if position < len(self.operands) else _ANY_OPERAND

    def positions(self, name: str) -> list[int]:
        """Where the operand of this name stands: several places for a compound one, none if there is none."""
        return [
            position
            for position, info in enumerate(self.operands)
            if info.name and name in (info.name, info.name.partition(".")[0])
        ]

    def fits(self, operands: Sequence[Operand], *, may_be_cut_short: bool = False) -> bool:
        """Whether the operands have the number and the kinds that this opcode takes.

        A directive's `may_be_cut_short`, and are judged only up to the first hole.
        """
        if "shared" in self.properties:  # COPY, PHI and the like are the same in every release
            return True
        is_variadic, position = "variadic" in self.properties, 0
        for operand in operands:
            if may_be_cut_short and (type(operand) is OperandHole or hides_operands(operand)):
                return True
            if type(operand) is RegisterOperand and operand.is_implicit:
                continue
            if position < self.operand_count:
                is_first_of_list = is_variadic and position == self.operand_count - 1
                if not (is_first_of_list or self._takes(position, operand)):
                    return False
            elif not (is_variadic or type(operand) in _EXTRAS):
                return False
            position += 1
        return may_be_cut_short or position >= self.operand_count - is_variadic

    def missing_implicit_operands(self, operands: Sequence[Operand]) -> list[RegisterOperand]:
        """The implicit operands without which llc does not read an instruction."""
        if not (self.implicit_defs or self.implicit_uses) or self.properties & {"call", "variadic"}:
            return []
        written = {(each.register.name, each.is_def) for each in operands if type(each) is RegisterOperand}
        return [
            RegisterOperand(PhysicalRegister(name), is_def, is_implicit=True)
            for names, is_def in ((self.implicit_defs, True), (self.implicit_uses, False))
            for name in names
            if (name, is_def) not in written
        ]

    def _takes(self, position: int, operand: Operand) -> bool:
        info = self.operands[position]
        if type(operand) is not RegisterOperand:
            is_frame_index = isinstance(operand, StackRef | FixedStackRef)
            return position >= self.def_count and (info.kind != "register" or is_frame_index)
        if info.kind == "immediate":
            return False
        may_be_either = info.role == "optional def" or "variadic_defs" in self.properties
        return may_be_either or operand.is_def == (position < self.def_count)
