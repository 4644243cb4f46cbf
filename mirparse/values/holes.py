"""What stands in place of MIR in a pattern or a CHECK line."""

import re

from mirparse.values.base import Value, value
from mirparse.values.operands import Operand
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import Instruction


@value
class RegisterHole(VirtualRegister):
    """`[[X]]` or `%{{[0-9]+}}` in a directive, or `?x` in a pattern. The name is the whole spelling."""

    name: str

    def _spell(self) -> str:
        return self.name


@value
class OperandHole(Operand):
    """An operand that a directive leaves open, such as `{{[0-9]+}}`. `...` in a pattern is one too."""

    spelling: str

    def _spell(self) -> str:
        return self.spelling


@value
class TypeHole(Value):
    """A type that a directive or a pattern leaves open, such as `s{{[0-9]+}}` or `?t`."""

    spelling: str

    def _spell(self) -> str:
        return self.spelling


@value
class Setting(Value):
    """A key and a word that a directive expects, such as `class: gr32`."""

    key: str
    word: str

    def _spell(self) -> str:
        return f"{self.key}: {self.word}"


@value
class Pattern(Operand):
    """An instruction with holes. As an operand, it stands for a register whose one def matches."""

    instruction: Instruction

    def _spell(self) -> str:
        return f"({self.instruction})"


@value
class Formula(Operand):
    """`?(?offset * 4)` in a replacement: an integer that is computed from those that holes bound."""

    spelling: str

    def _spell(self) -> str:
        return self.spelling


@value
class NamedOperand(Operand):
    """`cpol:=?x` in a pattern: the operand that a build's .td files name so, wherever it stands."""

    name: str
    operand: Operand

    def _spell(self) -> str:
        return f"{self.name}:={self.operand}"


def spells_register(hole: str) -> bool:
    """Whether FileCheck's piece, or the text that it is part of, stands for a register."""
    other = r"bb|stack|fixed-stack|const|jump-table|subreg|ir|ir-block"
    return bool(
        re.match(rf"\?|\[\[\w+\]\]|(?:\[\[\w+:|\{{\{{)?\(?(?:%(?!(?:{other})\\?\.)|\\?\$|\[[%$])", hole)
    )


def hides_operands(operand: Operand) -> bool:
    """Whether it may stand for several operands, as `...` and `{{.*}}` do."""
    if isinstance(operand, RegisterOperand):
        if not isinstance(operand.register, RegisterHole) or operand.is_def:
            return False
    elif not isinstance(operand, OperandHole):
        return False
    return (
        operand.text == "..." or re.search(r"(?<!\\)\.[*+]|\[\^[^,\]]*\]|(?<!\^),", operand.text) is not None
    )
