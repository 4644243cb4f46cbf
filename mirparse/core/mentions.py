"""Where a function mentions a register, and what is true of it."""

from typing import TYPE_CHECKING, NamedTuple

from mirparse.core.instruction import MachineInstr
from mirparse.core.parts import OperandLike, as_operand
from mirparse.syntax import fragments
from mirparse.values.base import Value
from mirparse.values.operands import Operand
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand, VirtualRegister
from mirparse.values.types import LowLevelType

if TYPE_CHECKING:
    from mirparse.core.function import MachineFunction
    from mirparse.core.usage import Role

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
            new = new.replace(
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
        return new.replace(is_def=old.is_def, is_implicit=old.is_implicit)


def as_register(given: RegisterLike) -> Register:
    if isinstance(given, RegisterOperand):
        return given.register
    if isinstance(given, Register):
        return given
    register: Register = fragments.value_of(given, Value, "register")  # type: ignore[assignment]
    return register


def register_info(function: "MachineFunction", register: Register) -> RegisterInfo:
    if not isinstance(register, VirtualRegister):
        return RegisterInfo(None, None, None)
    usage, target = function._usage, function.target
    name, type = usage.classes.get(register.name), usage.types.get(register.name)
    if register.name in usage.contested:
        stated = [mention.operand for mention in function.defs(register) + function.uses(register)]
        name = next((each.class_or_bank for each in stated if each.class_or_bank), name)
        type = next((each.type for each in stated if each.type), type)
    if (entry := function.registers.get(register.name)) is not None:
        name = entry.class_or_bank
    is_bank = False if name == "_" else target.is_bank(name) if target and name else None
    return RegisterInfo(name, type, is_bank)


def find(
    function: "MachineFunction", role: "Role", register: Register, overlapping: bool = False
) -> list[Mention]:
    """The operands that define, use or kill the register, in layout order."""
    registers = _overlapping(function, register) if overlapping else [register]
    instrs = set[MachineInstr]().union(*(function._usage.nodes(role, each.text) for each in registers))
    return [
        Mention(instr, position, operand)
        for instr in (sorted(instrs, key=function.position) if len(instrs) > 1 else instrs)
        for position, operand in enumerate(instr._content.operands)
        if isinstance(operand, RegisterOperand)
        and operand.register in registers
        and (operand.is_killed if role == "kill" else operand.is_def == (role == "def"))
    ]


def defs(function: "MachineFunction", register: Register, overlapping: bool) -> list[Mention]:
    found = find(function, "def", register, overlapping)
    if not (overlapping and isinstance(register, PhysicalRegister) and (target := function.target)):
        return found
    clobber = RegisterOperand(register, is_def=True, is_implicit=True, flags=frozenset({"dead"}))
    found += [
        Mention(instr, position, clobber)
        for instr in function._usage.nodes("mask", None)
        for position, operand in enumerate(instr.content.operands)
        if target.may_clobber(operand, register.name)
    ]
    return sorted(found, key=lambda mention: (function.position(mention.instr), mention.position))


def _overlapping(function: "MachineFunction", register: Register) -> list[Register]:
    if isinstance(register, VirtualRegister):
        return [register]
    if function.target is None or register.name not in function.target.registers:
        raise LookupError(f"what overlaps {register} is unknown without a target that has it")
    return [PhysicalRegister(name) for name in function.target.overlaps(register.name)]
