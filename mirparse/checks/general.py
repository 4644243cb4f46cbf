"""What llc writes or tolerates in some releases but is probably a mistake: warnings, or errors if strict."""

from mirparse.checks.rules import Report, Rules
from mirparse.core import MachineInstr, Record, RegisterEntry
from mirparse.diagnostics import Fix
from mirparse.syntax.parser import MIR
from mirparse.syntax.scraps import scraps
from mirparse.targets.releases import SHIPPED
from mirparse.values.registers import RegisterOperand, VirtualRegister

# The value of each computed property that the body can contradict, and how it does.
_PROMISES = {
    "noPhis": (True, "has a PHI"),
    "isSSA": (True, "defines a register more than once, or only in part"),
    "noVRegs": (True, "has virtual registers"),
    "hasFakeUses": (False, "has a FAKE_USE"),
}


class GeneralRules(Rules):
    DEPENDS_ON_FUNCTION = True

    def __init__(self, report: Report, strict: bool) -> None:
        super().__init__(report, "error" if strict else "warning")
        self.strict = strict

    def check_function(self) -> None:
        self.target = self.function.target
        # No report for a register that has a class, or may have one on a line with an error.
        unread = (line for block in self.function.blocks for line in block.unread_lines)
        spoiled = (scrap.value for line in unread for scrap in scraps(MIR, line, ["virtual_register"]))
        self.judged: set[int | str] = {register.name for register in spoiled}
        entries = [entry.content for entry in self.function.registers]
        self.stated_classes = {each.get("id"): str(each.get("class", "_")) for each in entries}
        self.classified = set(self.stated_classes)
        if not self.function.is_partial:
            self._check_properties()

    def check_record(self, record: Record) -> None:
        if type(record) is RegisterEntry and not record.content.get("preferred-register"):
            return
        for path, value in record.fragments():
            if isinstance(value, VirtualRegister) and (problem := self._lacks_class(value)):
                self.report("missing-class", record, path, problem)

    def may_fault_instructions(self) -> bool:
        """Not if 'registers' gives each register a class, and the opcodes are known."""
        if not self.strict and self.target and not self.inventory.opcodes <= self.target.opcodes:
            return True
        classes = self.stated_classes
        if any(map(self._is_bank, set(classes.values()))):
            return True
        return not all(each.register.name in classes for each in self.inventory.virtual_operands)

    def check_instruction(self, instr: MachineInstr) -> None:
        for position, operand in enumerate(instr.content.operands):
            if not (type(operand) is RegisterOperand and type(operand.register) is VirtualRegister):
                continue
            name = operand.register.name
            if operand.class_or_bank:
                self.classified.add(name)
            elif name not in self.classified and (problem := self._lacks_class(operand.register)):
                self.report("missing-class", instr, position, problem)
                continue
            if operand.is_def and not operand.type and name in self.classified and self._is_generic(operand):
                message = f"this def of generic register %{name} must state its type"
                self.report("missing-type", instr, position, message, self._typing(instr, position))
        if not self.strict:
            self._check_opcode(instr)

    def _check_opcode(self, instr: MachineInstr) -> None:
        """Trunk and forks have opcodes of their own, so only a slip of one letter is worth a word."""
        target, opcode = self.target, instr.opcode
        if target and opcode not in target.opcodes:
            close = self.log.suggester.closest(opcode, target.opcodes, "slip", most=1)
            # One that differs in a digit, or by a suffix, is more likely a sibling from another release.
            is_sibling = close and (
                close.startswith(opcode) or opcode.startswith(close) or _digits(close) != _digits(opcode)
            )
            if close and not is_sibling:
                self.report(
                    "unknown-opcode",
                    instr,
                    "opcode",
                    f"LLVM {SHIPPED}'s {target.name} has no opcode '{opcode}'; did you mean '{close}'?",
                )

    def _typing(self, instr: MachineInstr, position: int) -> Fix | None:
        """llc prints a type once for each of the opcode's type variables, so another operand may have it."""
        operand, description = instr.content.operands[position], instr.description
        assert isinstance(operand, RegisterOperand)
        type = self.function.register_info(operand).type
        if not type and description:
            variable = description.operand(position).type_variable
            twins = (
                self.function.register_info(other).type
                for index, other in enumerate(instr.content.operands)
                if isinstance(other, RegisterOperand) and description.operand(index).type_variable == variable
            )
            type = next(filter(None, twins), None) if variable is not None else None

        def state() -> None:
            instr.operands[position] = instr.operands[position].replace(type=type)

        return Fix(f"state the type {type}", state) if type else None

    def _lacks_class(self, register: VirtualRegister) -> str | None:
        if register.name in self.judged or "registers" in self.function.unread_keys:
            return None
        self.judged.add(register.name)
        if self.function.register_info(register).class_or_bank:
            return None
        return f"{register} has no class or bank; give one as in '{register}:CLASS', or in 'registers'"

    def _is_generic(self, operand: RegisterOperand) -> bool:
        return self._is_bank(
            operand.class_or_bank or self.function.register_info(operand).class_or_bank or ""
        )

    def _is_bank(self, name: str) -> bool:
        return name == "_" or bool(self.strict and self.target and self.target.is_bank(name))

    def _check_properties(self) -> None:
        function = self.function
        promises = [key for key, (promise, _) in _PROMISES.items() if function[key] is promise]
        computed = function.computed_properties() if promises else {}
        for key in promises:
            if computed[key] != function[key]:
                self.report(
                    "false-property",
                    function,
                    (key,),
                    f"'{key}' does not hold: the function {_PROMISES[key][1]}",
                )


def _digits(name: str) -> list[str]:
    return sorted(filter(str.isdigit, name))
