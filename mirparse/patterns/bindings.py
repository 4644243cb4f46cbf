"""What the holes of a pattern bound."""

from typing import Any, NamedTuple

from mirparse.core import MachineInstr
from mirparse.values.holes import RegisterHole
from mirparse.values.memory import MemoryOperand
from mirparse.values.operands import Operand
from mirparse.values.registers import Register, RegisterOperand


class Bindings(NamedTuple):
    holes: dict[str, Any] = {}  # noqa: RUF012 - never changed in place
    runs: tuple[tuple[Operand, ...], ...] = ()  # of each `...`
    opcode_stars: tuple[str, ...] = ()
    intrinsic_stars: tuple[str, ...] = ()
    # What the outermost pattern's implicit operands and memory operands matched, in its order.
    implicit: tuple[Operand, ...] = ()
    accesses: tuple[MemoryOperand, ...] = ()
    definitions: tuple[MachineInstr, ...] = ()  # that nested patterns matched

    def with_hole(self, name: str, given: object) -> "Bindings | None":
        """None if the hole has bound something else."""
        if name in self.holes:
            return self if _sameness(self.holes[name]) == _sameness(given) else None
        return self if name == "?_" else self._replace(holes={**self.holes, name: given})

    def by_name(self) -> dict[str, Any]:
        """For users: each hole without its `?`, a list of runs under '...', and of texts under '*'."""
        ranked = {"...": list(self.runs), "*": [*self.opcode_stars, *self.intrinsic_stars]}
        named = {name[1:]: held for name, held in self.holes.items()}
        return named | {mark: held for mark, held in ranked.items() if held}


def _sameness(value: object) -> object:
    return (identity(value.register), value.subregister) if isinstance(value, RegisterOperand) else value


def is_regex(register: Register) -> bool:
    """Such as `%{{.*}}`, which names no one register."""
    return isinstance(register, RegisterHole) and "[[" not in register.name


def identity(register: Register) -> object:
    """In directives, `[[X:%[0-9]+]]` and `[[X]]` are one register, and a regex is like no other."""
    if not isinstance(register, RegisterHole):
        return register
    return id(register) if is_regex(register) else register.name.partition(":")[0].rstrip("]")
