"""What llc writes or tolerates in some releases but is probably a mistake: warnings, or errors if strict."""

import re

from mirparse.checks.findings import Findings, Rules
from mirparse.diagnostics import Severity
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record
from mirparse.model.registers import RegisterOperand, VirtualRegister
from mirparse.reading import places
from mirparse.reading.places import Path

# The value of each computed property that the body can contradict, and how it does.
_PROMISES = {
    "noPhis": (True, "has a PHI"),
    "isSSA": (True, "defines a register more than once, or only in part"),
    "noVRegs": (True, "has virtual registers"),
    "hasFakeUses": (False, "has a FAKE_USE"),
}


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
        # No report for a register that has a class, or may have one on a line with an error.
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
                self.at_value(
                    instr, operand, f"this def of generic register %{name} must state its type", self.severity
                )

    def _lacks_class(self, register: VirtualRegister) -> str | None:
        if register.name in self.excused or "registers" in self.damage.keys:
            return None
        self.excused.add(register.name)
        return f"{register} has no class or bank; give one as in '{register}:CLASS', or in 'registers'"

    def _is_generic(self, name: int | str) -> bool:
        stated = self.function.usage.classes.get(name) or ""
        target = self.function.target if self.strict else None
        return stated == "_" or bool(target and target.is_bank(stated))

    def _check_properties(self) -> None:
        stated = self.function.values
        promises = [key for key, (promise, _) in _PROMISES.items() if stated.get(key) is promise]
        computed = self.function.computed_properties() if promises else {}
        for key in promises:
            if computed[key] != stated[key]:
                self.at_key((key,), f"'{key}' does not hold: the function {_PROMISES[key][1]}", self.severity)
