"""What there is to say of an operand beyond its own text, as plain data for any view."""

from collections.abc import Callable
from functools import lru_cache
from itertools import chain, repeat
from typing import Literal, NamedTuple

from mirparse.analysis.reaching import Source, reaching_defs
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, without_defaults
from mirparse.targets import Target
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate
from mirparse.values.operands import BlockRef, Immediate, Operand
from mirparse.values.references import REFERENCE_KINDS
from mirparse.values.registers import NO_REGISTER, RegisterOperand, VirtualRegister
from mirparse.views.branch import inline

_ROLES = {"address": "part of an address", "predicate": "predicate", "optional def": "optional def"}
_SHOWN_KEYS = ("name", "type", "size", "offset", "alignment", "value", "blocks")
_MOST_SOURCES = 4

Notes = tuple[str, ...]


def place_of(instr: MachineInstr) -> str:
    if line := instr.line:
        return f"line {line}"
    assert instr.block
    return f"bb.{instr.block.number}[{instr.block.instructions.index(instr)}]"


class Facts(NamedTuple):
    """What is known of one operand, or of what a memory operand points to."""

    position: int | None  # among the instruction's operands; None for a memory operand
    kind: Literal["register", "block", "number", "symbol"]
    text: str  # the operand, without a register's flags
    name: str = ""  # in a build's .td files
    notes: Notes = ()  # its meaning, class, tie and the like, in words
    sources: tuple[Source, ...] | None = None  # of a use's value; None where that is unknown

    def remark(self, place_of: Callable[[MachineInstr], str] = place_of) -> str:
        """The notes and the sources, in one line."""
        notes, sources = self.notes, self.sources
        if sources is None:
            return ", ".join(notes)
        if len(sources) == 1:
            return ", ".join((*notes, f"from {_origin(sources[0], place_of)}"))
        origins = [_origin(source, place_of) for source in sources[:_MOST_SOURCES]]
        origins += [f"{len(sources) - _MOST_SOURCES} more"] * (len(sources) > _MOST_SOURCES)
        return ", ".join((*notes, f"from {' or '.join(origins)}" if origins else "no def reaches it"))


def _origin(source: Source, place_of: Callable[[MachineInstr], str]) -> str:
    kind, instr = source
    if instr is None:
        return "outside the excerpt" if kind == "outside" else f"the {kind}"
    return place_of(instr) if kind == "def" else f"a clobber at {place_of(instr)}"


class _Slot(NamedTuple):
    """What an opcode says of one position."""

    name: str = ""
    role: str = ""
    classes: tuple[str, ...] = ()
    tie: str = ""


_ANY_SLOT = _Slot()


@lru_cache(1 << 12)
def _slots(target: Target, name: str, shows_address: bool) -> list[_Slot]:
    """Where the instruction's address is shown whole, its parts need no word."""
    opcode = target.opcode(name)
    assert opcode
    ties = {use: f"tied to operand {tied}" for use, tied in opcode.ties}
    roles = _ROLES | {"address": ""} if shows_address else _ROLES
    return [
        _Slot(info.name, roles.get(info.role, ""), info.classes, ties.get(position, ""))
        for position, info in enumerate(opcode.operands)
    ]


@lru_cache(1 << 12)
def _has_class(target: Target, own: str, subregister: str | None, classes: tuple[str, ...]) -> bool:
    """`own` is a virtual register's class, or a physical register with its sigil."""
    file = target.register_file
    wanted = list(filter(None, map(file.register_class, classes)))
    if own.startswith("$"):
        return any(own[1:] in each.members for each in wanted)
    whole = file.register_class(own)
    part = whole.parts.get(subregister) if whole and subregister else own
    return any(part in each.subclasses for each in wanted)


class Explainer:
    """For one function, until it is edited."""

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._target = function.target
        self._reaching = reaching_defs(function)
        self._references: dict[str, Notes] = {}
        self._register_info = lru_cache(None)(lambda name: function.register_info(VirtualRegister(name)))

    def operands(self, instr: MachineInstr) -> list[Facts]:
        """Only those of which there is something to say, in order."""
        content, sources, meanings = instr.content, self._reaching.of(instr), instr.meanings()
        slots = chain(self._slots(instr, meanings), repeat(_ANY_SLOT))
        found = []
        for position, (operand, slot) in enumerate(zip(content.operands, slots, strict=False)):
            meaning = meanings.get(position)
            if type(operand) is RegisterOperand:
                slot = _ANY_SLOT if operand.is_implicit else slot
                notes, reaching = self._of_register(operand, slot, meaning), sources.get(position)
                if notes or slot.name or reaching is not None:
                    found.append(
                        Facts(position, "register", operand.register.text, slot.name, notes, reaching)
                    )
            elif (notes := self._of_other(operand, slot, meaning)) or slot.name:
                kind: Literal["block", "number"] = "block" if type(operand) is BlockRef else "number"
                found.append(Facts(position, kind, operand.text, slot.name, notes))
        for access in content.memory_operands:
            if access.pointer and (notes := self._resolved(access.pointer)):
                found.append(Facts(None, "symbol", access.pointer.text, "", notes))
        return found

    def _slots(self, instr: MachineInstr, meanings: dict[int, str]) -> list[_Slot]:
        if not (self._target and (opcode := instr.description)):
            return []
        shows_address = bool(meanings) and any(opcode.operand(at).role == "address" for at in meanings)
        return _slots(self._target, opcode.name, shows_address)

    def _of_register(self, operand: RegisterOperand, slot: _Slot, meaning: str | None) -> Notes:
        register, target = operand.register, self._target
        notes: Notes = (meaning,) if meaning else ()
        if register.name == NO_REGISTER.name and register == NO_REGISTER:
            return notes
        if slot.role and not meaning:
            notes += (slot.role,)
        if type(register) is VirtualRegister:
            own, its_type, _ = self._register_info(register.name)
            unsaid = own if own and own != "_" and not operand.class_or_bank else ""
            if its_type and not operand.type:
                unsaid = f"{unsaid} {its_type}".lstrip()
            if unsaid:
                notes += (f"is {unsaid}",)
        else:
            own = register.text
        if slot.classes and target and not _has_class(target, own or "", operand.subregister, slot.classes):
            notes += (f"takes {' or '.join(slot.classes)}",)
        index = operand.subregister and target and target.register_file.index(operand.subregister)
        if index and index.size and index.offset is not None:
            notes += (f"{index.name} is bits {index.offset} to {index.offset + index.size - 1}",)
        if slot.tie and operand.tied_to is None:
            notes += (slot.tie,)
        return notes

    def _of_other(self, operand: Operand, slot: _Slot, meaning: str | None) -> Notes:
        notes: Notes = (meaning,) if meaning else (slot.role,) if slot.role else ()
        if type(operand) is Immediate:
            if meaning:
                return () if meaning in (operand.comment or "") else notes
            return (*notes, hex(operand.value)) if abs(operand.value) > 255 else notes
        if type(operand) is FloatImmediate:
            return *notes, repr(operand.value)
        return notes + self._resolved(operand)

    def _resolved(self, value: Value) -> Notes:
        """What a reference names."""
        if type(value) not in REFERENCE_KINDS:
            return ()
        if (notes := self._references.get(value.text)) is None:
            notes = self._references[value.text] = tuple(filter(None, [self._described(value)]))
        return notes

    def _described(self, reference: Value) -> str:
        named = self._function.lookup(reference)
        if isinstance(named, MachineBasicBlock):
            return named.label.spelled_id() if named.name else ""
        keys = without_defaults(named) if named else {}
        if getattr(reference, "name", ""):
            keys.pop("name", None)
        return inline({key: held for key, held in keys.items() if key in _SHOWN_KEYS})
