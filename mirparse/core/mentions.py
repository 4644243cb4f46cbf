"""A register operand in its place, and what is true of a register."""

from typing import NamedTuple

from mirparse.core.instruction import MachineInstr
from mirparse.core.parts import OperandLike, as_operand
from mirparse.syntax import fragments
from mirparse.values.base import Value, amended
from mirparse.values.operands import Operand
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand
from mirparse.values.types import LowLevelType

RegisterLike = Register | RegisterOperand | str


class RegisterInfo(NamedTuple):
    """What is true of a virtual register, wherever it was stated. `_` is a generic one with no bank."""

    class_or_bank: str | None
    type: LowLevelType | None
    is_bank: bool | None  # they look alike, so None without the target's tables


class Mention(NamedTuple):
    """A register operand and its place, as they were when the question was asked."""

    instr: MachineInstr
    position: int
    operand: RegisterOperand

    def replace(self, operand: OperandLike) -> None:
        """Put another operand here. A def stays a def, and a bare register takes over the subregister too."""
        if not isinstance(self.instr.operands[self.position], RegisterOperand) and self.operand.is_dead:
            raise ValueError(f"{self.operand.register} is only clobbered by a mask in: {self.instr}")
        self.instr.operands[self.position] = self._replacement(operand)

    def _replacement(self, given: OperandLike) -> Operand:
        old, new = self.operand, as_operand(given)
        if not isinstance(new, RegisterOperand):
            if old.subregister:
                raise ValueError(f"{new} cannot stand for a subregister of {old.register} in: {self.instr}")
            if old.is_def or old.is_implicit or old.tied_to is not None:
                raise ValueError(f"only a register can stand for {old.register} in: {self.instr}")
            return new
        if not isinstance(given, RegisterOperand):
            is_physical = isinstance(new.register, PhysicalRegister)
            if old.subregister and (is_physical or new.subregister not in (None, old.subregister)):
                raise ValueError(f"{new} cannot stand for a subregister of {old.register} in: {self.instr}")
            function = self.instr.function
            info = function.register_info(new.register) if function else RegisterInfo(None, None, None)
            new = amended(
                new,
                flags=new.flags or old.flags - {"killed"} - ({"renamable"} if not is_physical else set()),
                subregister=new.subregister or old.subregister,
                class_or_bank=new.class_or_bank or (old.class_or_bank and info.class_or_bank),
                type=new.type or (old.type and info.type),
                tied_to=old.tied_to if new.tied_to is None else new.tied_to,
            )
        if (
            new.is_def
            or new.is_implicit
            or (isinstance(given, RegisterOperand) and new.register == old.register)
        ):
            return new
        return amended(new, is_def=old.is_def, is_implicit=old.is_implicit)


def as_register(given: RegisterLike) -> Register:
    if isinstance(given, RegisterOperand):
        return given.register
    if isinstance(given, Register):
        return given
    register: Register = fragments.value_of(given, Value, "register")  # type: ignore[assignment]
    return register
