"""Inline assembly, whose integers name classes by numbers that change between releases."""

from functools import partial

from mirparse.checks import forms
from mirparse.checks.release import ReleaseRules
from mirparse.checks.rules import Report, replacing
from mirparse.core import MachineInstr
from mirparse.diagnostics import Fix
from mirparse.targets import Target
from mirparse.values.asm import GroupFlag, as_integers, group_flags
from mirparse.values.operands import AsmExtraInfo, AsmOperandKind, Immediate
from mirparse.values.statements import INLINE_ASM


class AsmRules(ReleaseRules):
    def __init__(self, report: Report, release: int, target: Target) -> None:
        super().__init__(report, release)
        self.target = target

    def may_fault_instructions(self) -> bool:
        return not self.inventory.opcodes.isdisjoint(INLINE_ASM)

    def check_instruction(self, instr: MachineInstr) -> None:
        if instr.opcode not in INLINE_ASM:
            return
        operands = instr.content.operands
        for position, operand in enumerate(operands):
            if isinstance(operand, AsmExtraInfo | AsmOperandKind):
                integers = as_integers(operands, self.target.class_number)
                fix = (
                    Fix("write the integers", partial(setattr, instr, "operands", integers))
                    if integers
                    else None
                )
                self.found(
                    forms.ASM_WORDS, "inline assembly with words in place of integers", instr, position, fix
                )
                return
        for position, flag in group_flags(operands):
            self._check_note(instr, position, flag)

    def _check_note(self, instr: MachineInstr, position: int, flag: GroupFlag) -> None:
        old = instr.content.operands[position]
        assert isinstance(old, Immediate)
        noted = (old.comment or "").partition(" ")[0].partition(":")[2]
        if flag.class_number is None or not noted:
            return
        meant = self.target.class_spelling(flag.class_number)
        if (meant or "").lower() == noted.lower():
            return
        fix = None
        if (number := self.target.class_number(noted)) is not None:
            fix = replacing(instr, old, Immediate(flag.with_class(number)).with_comment(old.comment or ""))
        message = (
            f"llc {self.release} reads this number as the class {meant or 'that it lacks'}, not as {noted}"
        )
        self.report("asm-class-number", instr, position, message, fix, "warning")
