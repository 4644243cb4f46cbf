"""Whether a directive that is tied to nothing shows every operand of its instruction."""

from functools import cached_property

from mirparse.core import Directive, Module
from mirparse.syntax.checks import spelled_instruction
from mirparse.values.holes import hides_operands
from mirparse.values.statements import Instruction


def _count(content: Instruction) -> int:
    return len(content.operand_groups().explicit)


class OperandCounts:
    """How many operands each opcode is known to take.

    The bodies' `contents` tell, as do the `patterns` that show their end, and a named LLVM's tables.
    """

    def __init__(self, module: Module, contents: list[Instruction], patterns: list[str]) -> None:
        self._module, self._contents, self._patterns = module, contents, patterns
        self._known: dict[str, int | None] = {}

    @cached_property
    def _in_bodies(self) -> dict[str, int]:
        most: dict[str, int] = {}
        for content in self._contents:
            most[content.opcode] = max(most.get(content.opcode, 0), _count(content))
        return most

    def _of(self, opcode: str) -> int | None:
        if opcode in self._in_bodies:
            return self._in_bodies[opcode]
        spelled = (spelled_instruction(each) for each in self._patterns if opcode in each)
        whole = (each.instruction for each in spelled if each and each.is_complete)
        if counts := [_count(each) for each in whole if each.opcode == opcode]:
            return max(counts)
        target = self._module.target if self._module.llvm else None
        description = target.opcode(opcode) if target else None
        if not description or "variadic" in description.properties:
            return None
        return description.operand_count - description.def_count

    def are_shown_by(self, directive: Directive) -> bool:
        instr = directive.instruction
        if instr is None or any(map(hides_operands, instr.content.operands)):
            return False
        if directive.is_complete or directive.is_generated:
            return True
        if instr.opcode not in self._known:
            self._known[instr.opcode] = self._of(instr.opcode)
        count = self._known[instr.opcode]
        return count is not None and directive.ends_with_instruction and _count(instr.content) >= count
