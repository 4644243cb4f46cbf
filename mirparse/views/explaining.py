"""What there is to say of an operand beyond its own text."""

from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, without_defaults
from mirparse.targets import OperandInfo
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate
from mirparse.values.memory import MemoryOperand
from mirparse.values.operands import BlockRef, Immediate, Operand
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.views.branch import Branch, inline

_ROLES = {"address": "part of an address", "predicate": "predicate", "optional def": "optional def"}
_SHOWN_KEYS = ("name", "type", "size", "offset", "alignment", "value", "blocks")


class Explainer:
    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.target = function.target
        self.explained: dict[int, list[Branch]] = {}  # by the id of a shared instruction

    def operands(self, instr: MachineInstr) -> list[Branch]:
        content = instr.content
        if id(content) not in self.explained:
            self.explained[id(content)] = self._explain(instr)
        return self.explained[id(content)]

    def _explain(self, instr: MachineInstr) -> list[Branch]:
        content, description = instr.content, instr.description
        ties = dict(description.ties) if description else {}
        meant = instr.symbolic_operands()
        branches = []
        for position, (operand, meaning) in enumerate(zip(content.operands, meant, strict=True)):
            is_register = isinstance(operand, RegisterOperand)
            facts = (
                _role(description.operand(position), operand)
                if description and not getattr(operand, "is_implicit", False)
                else []
            )
            if position in ties and is_register:
                facts.append(f"tied to operand {ties[position]}")
            if meaning is not operand:
                facts += [meaning.text] * (getattr(operand, "comment", None) != meaning.text)
            else:
                facts += (
                    self._register(operand)
                    if isinstance(operand, RegisterOperand)
                    else self._meaning(operand)
                )
            facts = [each for each in facts if not each.startswith("is ") or f"takes {each[3:]}" not in facts]
            if facts:
                role = "register" if is_register else "block" if isinstance(operand, BlockRef) else "number"
                shown = operand.register if isinstance(operand, RegisterOperand) else operand
                branches.append(Branch(role, f"{position}: {shown}", ", ".join(facts)))
        for access in content.memory_operands:
            if facts := self._access(access):
                branches.append(Branch("symbol", str(access.pointer), ", ".join(facts)))
        return branches

    def _register(self, operand: RegisterOperand) -> list[str]:
        if not isinstance(operand.register, VirtualRegister):
            return []
        name, type, _ = self.function.register_info(operand.register)
        unsaid = [name if name != "_" and not operand.class_or_bank else None, None if operand.type else type]
        facts = [f"is {' '.join(str(each) for each in unsaid if each)}"] * any(unsaid)
        index = (
            self.target.register_file.index(operand.subregister)
            if self.target and operand.subregister
            else None
        )
        if index and index.size and index.offset is not None:
            facts.append(f"{index.name} is bits {index.offset} to {index.offset + index.size - 1}")
        return facts

    def _meaning(self, value: Value | None) -> list[str]:
        if isinstance(value, FloatImmediate):
            return [repr(value.value)]
        if isinstance(value, Immediate) and abs(value.value) > 255:
            return [hex(value.value)]
        named = self.function.lookup(value) if value else None
        if isinstance(named, MachineBasicBlock):
            return [named.label.spelled_id()] * bool(named.name)
        return (
            [inline({key: held for key, held in without_defaults(named).items() if key in _SHOWN_KEYS})]
            if named
            else []
        )

    def _access(self, access: MemoryOperand) -> list[str]:
        return list(filter(None, self._meaning(access.pointer)))


def _role(info: OperandInfo, operand: Operand) -> list[str]:
    facts = [_ROLES[info.role]] if info.role else []
    if info.classes and getattr(operand, "class_or_bank", None) not in info.classes:
        facts.append(f"takes {' or '.join(info.classes)}")
    return facts
