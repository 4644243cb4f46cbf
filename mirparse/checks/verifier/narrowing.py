"""Mends a virtual register whose class is wider than an operand takes, as `constrainRegClass` does."""

from dataclasses import dataclass

from mirparse.core import MachineInstr
from mirparse.diagnostics import Fix
from mirparse.targets import Target
from mirparse.values.base import Value
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import Instruction


def narrowing(instr: MachineInstr, position: int, target: Target) -> Fix | None:
    """None unless the register's class and the operand's have a subclass in common."""
    function, operand, description = instr.function, instr.content.operands[position], instr.description
    if not (function and description and isinstance(operand, RegisterOperand)) or operand.subregister:
        return None
    wanted = description.operand(position).classes

    def narrowed() -> str | None:
        stated = function.register_info(operand).class_or_bank
        # The operand's class may depend on the subtarget. That is no doubt if only one fits the register.
        found = {_common_subclass(target, stated or "", each) for each in wanted} - {None}
        return found.pop() if len(found) == 1 else None

    def narrow() -> None:
        if name := narrowed():  # another operand's fix may have narrowed it already
            function.set_class(operand, name)

    old, new = function.register_info(operand).class_or_bank, narrowed()
    if not (old and new) or old == new:
        return None
    change = _Narrowing(instr.opcode, position, old, new)
    return Fix(f"narrow {operand.register} to {new}", narrow, "", change, function.span())


def _common_subclass(target: Target, *names: str) -> str | None:
    """LLVM numbers classes so that the first is the largest."""
    classes = [target.register_file.register_class(name) for name in names]
    common = frozenset.intersection(*(each.subclasses if each else frozenset() for each in classes))
    return min(
        (name for name in common if target.classes[name]),
        key=lambda name: target.class_number(name) or 0,
        default=None,
    )


@dataclass(frozen=True)
class _Narrowing:
    """For a directive that states the class on the same operand."""

    opcode: str
    position: int
    old: str
    new: str

    def __call__(self, value: Value) -> Value:
        if not (isinstance(value, Instruction) and value.opcode == self.opcode):
            return value
        operands = list(value.operands)
        for operand in operands[self.position : self.position + 1]:
            if isinstance(operand, RegisterOperand) and operand.class_or_bank == self.old:
                operands[self.position] = operand.replace(class_or_bank=self.new)
                return value.replace(operands=tuple(operands))
        return value
