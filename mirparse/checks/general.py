"""What llc writes or tolerates in some releases but is probably a mistake: warnings, or errors if strict."""

import re
from collections import Counter

from mirparse.checks.findings import Findings, Rules
from mirparse.diagnostics import Severity
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record
from mirparse.model.registers import RegisterOperand, VirtualRegister
from mirparse.reading import places
from mirparse.reading.places import Path


class GeneralRules(Rules):
    def __init__(self, findings: Findings, strict: bool) -> None:
        super().__init__(findings)
        self.strict = strict
        self.severity: Severity = "error" if strict else "warning"

    def check_record(self, record: Record, path: Path) -> None:
        for name in record.unknown_keys():
            if name in record.KEYS:
                advice = f"; an object of type '{record['type']}' cannot have it"
            else:
                advice = self.findings.suggest("key", name, [*record.KEYS, *["body"] * (not path)])
            self.at_key((*path, name), f"unknown key '{name}'{advice}", self.severity, key_itself=True)

    def check_function(self) -> None:
        function = self.function
        # Registers that need no report: those with a class, and those whose class may be on a line with an error.
        self.excused = set(function.usage.classes)
        for name in re.findall(r"%([\w$-]{1,100})", "".join(self.damage.lines)):
            self.excused.add(int(name) if name.isdecimal() else name)
        self.classified: set[int | str] = {entry.id for entry in function.registers.items}
        for path, value in places.key_values(function):
            if isinstance(value, VirtualRegister) and (problem := self._lacks_class(value)):
                self.at_key(path, problem, self.severity)
        if not self.damage.lines:
            self._check_properties()

    def check_instruction(self, instr: MachineInstr) -> None:
        for operand in instr.statement.operands:
            if not (isinstance(operand, RegisterOperand) and isinstance(operand.register, VirtualRegister)):
                continue
            name = operand.register.name
            if operand.class_or_bank:
                self.classified.add(name)
            if problem := self._lacks_class(operand.register):
                self.at_value(instr, operand, problem, self.severity)
            elif operand.is_def and not operand.type and name in self.classified and self._is_generic(name):
                self.at_value(instr, operand, f"this def of generic register %{name} must state its type", self.severity)

    def _lacks_class(self, register: VirtualRegister) -> str | None:
        if register.name in self.excused or "registers" in self.damage.keys:
            return None
        self.excused.add(register.name)
        return f"virtual register {register} has no class or bank; give one as in '{register}:CLASS', or in 'registers'"

    def _is_generic(self, name: int | str) -> bool:
        stated = self.function.usage.classes.get(name) or ""
        target = self.function.target if self.strict else None
        return stated == "_" or bool(target and target.is_bank(stated))

    def _check_properties(self) -> None:
        function = self.function
        if not (function.no_phis or function.is_ssa or function.no_vregs or function.has_fake_uses is False):
            return
        instrs = list(function.instructions())
        opcodes = {instr.opcode for instr in instrs}
        defs = [op for instr in instrs for op in instr.defs if isinstance(op.register, VirtualRegister)]
        not_ssa = [op.register for op in defs if op.subregister]
        not_ssa += [register for register, count in Counter(op.register for op in defs).items() if count > 1]
        for key, is_broken, reason in (
            ("noPhis", function.no_phis and opcodes & {"PHI", "G_PHI"}, "has a PHI"),
            ("isSSA", function.is_ssa and not_ssa, f"defines {not_ssa and not_ssa[0]} more than once or in part"),
            ("noVRegs", function.no_vregs and function.virtual_registers(), "has virtual registers"),
            ("hasFakeUses", function.has_fake_uses is False and "FAKE_USE" in opcodes, "has a FAKE_USE"),
        ):
            if is_broken:
                self.at_key((key,), f"'{key}' does not hold: the function {reason}", self.severity)
