"""What there is to say of an operand beyond its own text, as plain data for any view."""

from typing import Literal, NamedTuple

from mirparse.analysis.reaching import Source, reaching_defs
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, without_defaults
from mirparse.targets import Opcode, OperandInfo
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate
from mirparse.values.operands import BlockRef, Immediate, Operand
from mirparse.values.registers import NO_REGISTER, RegisterOperand, VirtualRegister
from mirparse.views.branch import inline

_ROLES = {"address": "part of an address", "predicate": "predicate", "optional def": "optional def"}
_SHOWN_KEYS = ("name", "type", "size", "offset", "alignment", "value", "blocks")
_MOST_SOURCES = 4
_NO_OPCODE = Opcode("", 0, 0, (), (), (), frozenset())


class Facts(NamedTuple):
    """What is known of one operand, or of what a memory operand points to."""

    position: int | None  # among the instruction's operands; None for a memory operand
    kind: Literal["register", "block", "number", "symbol"]
    text: str  # the operand, without a register's flags
    name: str = ""  # in a build's .td files
    notes: tuple[str, ...] = ()  # its meaning, class, tie and the like, in words
    sources: tuple[Source, ...] | None = None  # of a use's value; None where that is unknown

    def remark(self) -> str:
        """The notes and the sources, in one line."""
        return ", ".join(self.notes if self.sources is None else (*self.notes, _spelled(self.sources)))


def place_of(instr: MachineInstr) -> str:
    if line := instr.line:
        return f"line {line}"
    assert instr.block
    return f"bb.{instr.block.number}[{instr.block.instructions.index(instr)}]"


def _spelled(sources: tuple[Source, ...]) -> str:
    places = [
        f"the {kind}"
        if instr is None
        else f"a clobber at {place_of(instr)}"
        if kind == "clobber"
        else place_of(instr)
        for kind, instr in sources[:_MOST_SOURCES]
    ]
    more = [f"{len(sources) - _MOST_SOURCES} more"] * (len(sources) > _MOST_SOURCES)
    return f"from {' or '.join(places + more)}" if sources else "no def reaches it"


class Explainer:
    """For one function, until it is edited."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._target = function.target
        self._reaching = reaching_defs(function)

    def operands(self, instr: MachineInstr) -> list[Facts]:
        """Only those of which there is something to say, in order."""
        content, description = instr.content, instr.description or _NO_OPCODE
        sources, ties, found = self._reaching.of(instr), dict(description.ties), []
        meanings = instr.meanings()
        shows_address = any(description.operand(position).role == "address" for position in meanings)
        for position, operand in enumerate(content.operands):
            info = OperandInfo() if getattr(operand, "is_implicit", False) else description.operand(position)
            meaning = meanings.get(position)
            is_told = (
                meaning
                or getattr(operand, "register", None) == NO_REGISTER
                or (shows_address and info.role == "address")
            )
            notes = [_ROLES[info.role]] if info.role and not is_told else []
            if meaning and meaning not in (getattr(operand, "comment", None) or ""):
                notes.append(meaning)
            if isinstance(operand, RegisterOperand):
                notes += self._register(operand, info)
                if position in ties and operand.tied_to is None:
                    notes.append(f"tied to operand {ties[position]}")
            elif not (is_told and isinstance(operand, Immediate)):
                notes += self._resolved(operand)
            if notes or info.name or position in sources:
                found.append(
                    Facts(position, *_shown(operand), info.name, tuple(notes), sources.get(position))
                )
        for access in content.memory_operands:
            if notes := self._resolved(access.pointer):
                found.append(Facts(None, "symbol", str(access.pointer), "", tuple(notes)))
        return found

    def _register(self, operand: RegisterOperand, info: OperandInfo) -> list[str]:
        notes, name = [], None
        if isinstance(operand.register, VirtualRegister):
            name, type, _ = self._function.register_info(operand.register)
            unsaid = [
                name if name != "_" and not operand.class_or_bank else None,
                None if operand.type else type,
            ]
            notes += [f"is {' '.join(str(each) for each in unsaid if each)}"] * any(unsaid)
        if not self._target:
            return notes
        if info.classes and not self._has_class(operand, name, info.classes):
            notes.append(f"takes {' or '.join(info.classes)}")
        index = operand.subregister and self._target.register_file.index(operand.subregister)
        if index and index.size and index.offset is not None:
            notes.append(f"{index.name} is bits {index.offset} to {index.offset + index.size - 1}")
        return notes

    def _has_class(self, operand: RegisterOperand, own: str | None, classes: tuple[str, ...]) -> bool:
        assert self._target
        file, register = self._target.register_file, operand.register
        wanted = list(filter(None, map(file.register_class, classes)))
        if not isinstance(register, VirtualRegister):
            return register == NO_REGISTER or any(register.name in each.members for each in wanted)
        if operand.subregister and (whole := file.register_class(own or "")):
            own = whole.parts.get(operand.subregister)
        return any(own in each.subclasses for each in wanted)

    def _resolved(self, value: Value | None) -> list[str]:
        if isinstance(value, FloatImmediate):
            return [repr(value.value)]
        if isinstance(value, Immediate) and abs(value.value) > 255:
            return [hex(value.value)]
        named = self._function.lookup(value) if value else None
        if isinstance(named, MachineBasicBlock):
            return [named.label.spelled_id()] * bool(named.name)
        keys = without_defaults(named) if named else {}
        if getattr(value, "name", ""):
            keys.pop("name", None)
        return list(filter(None, [inline({key: held for key, held in keys.items() if key in _SHOWN_KEYS})]))


def _shown(operand: Operand) -> tuple[Literal["register", "block", "number"], str]:
    if isinstance(operand, RegisterOperand):
        return "register", operand.register.text
    return "block" if isinstance(operand, BlockRef) else "number", operand.text
