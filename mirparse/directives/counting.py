"""Whether a directive that is tied to nothing shows every operand of its instruction."""

from functools import cached_property

from mirparse.core import Directive, MachineInstr, Module
from mirparse.values.holes import hides_operands


def _count(instr: MachineInstr) -> int:
    return len(instr.explicit_operands) - instr.content.leading_defs()


class OperandCounts:
    """How many operands each opcode is known to take: by the bodies, or by the tables of a named LLVM."""

    def __init__(self, module: Module) -> None:
        self._module = module

    @cached_property
    def _in_bodies(self) -> dict[str, int]:
        most: dict[str, int] = {}
        for function in self._module.functions:
            for instr in function.instructions():
                most[instr.opcode] = max(most.get(instr.opcode, 0), _count(instr))
        return most

    def _of(self, opcode: str) -> int | None:
        if opcode in self._in_bodies:
            return self._in_bodies[opcode]
        target = self._module.target if self._module.llvm else None
        description = target.opcode(opcode) if target else None
        is_fixed = description and "variadic" not in description.properties
        return description.operand_count - description.def_count if description and is_fixed else None

    def are_shown_by(self, directive: Directive) -> bool:
        instr = directive.instruction
        if instr is None or any(map(hides_operands, instr.content.operands)):
            return False
        if directive.is_complete or directive.is_generated:
            return True
        count = self._of(instr.opcode)
        return count is not None and directive.ends_with_instruction and _count(instr) >= count
