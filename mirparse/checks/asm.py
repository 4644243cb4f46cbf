"""Inline assembly, whose integers name classes by numbers that change between releases."""

from mirparse.checks.findings import Findings, Fix, Rules
from mirparse.model.instruction import MachineInstr
from mirparse.targets import LLVM_RELEASE, Target
from mirparse.values.asm import GroupFlag, as_integers, group_flags
from mirparse.values.base import Value
from mirparse.values.operands import AsmExtraInfo, AsmOperandKind, Immediate
from mirparse.values.statements import INLINE_ASM


class AsmRules(Rules):
    def __init__(self, findings: Findings, target: Target) -> None:
        super().__init__(findings)
        self.target = target

    def check_instruction(self, instr: MachineInstr) -> None:
        if instr.opcode not in INLINE_ASM:
            return
        operands = instr.content.operands
        for position, operand in enumerate(operands):
            if isinstance(operand, AsmExtraInfo | AsmOperandKind):
                integers = as_integers(operands, self.target.class_number)
                fix = Fix("write the integers", lambda new=integers: setattr(instr, "operands", new))  # type: ignore[misc]
                message = f"inline assembly with words in place of integers is newer than llc {LLVM_RELEASE}"
                self.report(instr, position, message, fix=fix if integers else None)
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
        fix, number = None, self.target.class_number(noted)
        if number is not None:
            new = Immediate(flag.with_class(number)).with_comment(old.comment or "")

            def renumbered(value: Value) -> Value:
                return new if isinstance(value, Immediate) and value.text == old.text else value

            fix = Fix(f"write {new.value}", lambda: instr.rewrite(renumbered), "", renumbered, old.text)
        message = (
            f"llc {LLVM_RELEASE} reads this number as the class {meant or 'that it lacks'}, not as {noted}"
        )
        self.report(instr, position, message, "warning", fix=fix)
