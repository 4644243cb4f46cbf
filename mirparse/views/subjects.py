"""What there is to say of an instruction's operands, worked out once for all functions that share it."""

from itertools import chain, repeat
from typing import Literal, NamedTuple

from mirparse.core import MachineInstr, RegisterInfo
from mirparse.memo import Memo, memoized
from mirparse.targets import Target
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate
from mirparse.values.operands import BlockRef, Immediate
from mirparse.values.references import REFERENCE_KINDS
from mirparse.values.registers import NO_REGISTER, RegisterOperand, VirtualRegister
from mirparse.views.by_content import ByContent

_ROLES = {"address": "part of an address", "predicate": "predicate", "optional def": "optional def"}

Notes = tuple[str, ...]
# What a function says of the thing that an operand names: a virtual register, or else a block or a record.
Context = RegisterInfo | Notes


class Facts(NamedTuple):
    """What is known of one operand, or of what a memory operand points to."""

    position: int | None  # among the instruction's operands; None for a memory operand
    kind: Literal["register", "block", "number", "symbol"]
    text: str  # the operand, without a register's flags
    name: str  # in a build's .td files
    notes: Notes  # its meaning, class, tie and the like, in words


class _Slot(NamedTuple):
    """What an opcode says of one position."""

    name: str = ""
    role: str = ""
    classes: tuple[str, ...] = ()
    tie: str = ""


_ANY_SLOT = _Slot()


class Subject(dict[Context, Facts]):
    """An operand in its slot, or a memory operand's pointer. It maps each context to the facts in it."""

    __slots__ = ("_meaning", "_position", "_slot", "_target", "_value", "index", "is_silent", "key", "named")

    def __init__(
        self,
        target: Target | None,
        value: Value,
        index: int,
        slot: _Slot,
        meaning: str | None,
        is_operand: bool = True,
    ) -> None:
        self._target, self._value, self._meaning = target, value, meaning
        self.index = index  # memory operands count on from the operands
        self._position = index if is_operand else None
        self._slot = _ANY_SLOT if type(value) is RegisterOperand and value.is_implicit else slot
        self.named = _named_by(value)
        self.key = self.named.text if self.named else ""
        is_use = type(value) is RegisterOperand and not value.is_def and value.register != NO_REGISTER
        self.is_silent = not (self.named or is_use or self[()].name or self[()].notes)  # in any function

    def __missing__(self, context: Context) -> Facts:
        value, position, name = self._value, self._position, self._slot.name
        if type(value) is RegisterOperand:
            facts = Facts(position, "register", value.register.text, name, self._of_register(value, context))
        else:
            assert not isinstance(context, RegisterInfo)
            notes = self._of_other() + context
            if position is None:
                facts = Facts(position, "symbol", value.text, name, notes)
            else:
                facts = Facts(
                    position, "block" if type(value) is BlockRef else "number", value.text, name, notes
                )
        self[context] = facts
        return facts

    def _of_register(self, operand: RegisterOperand, context: Context) -> Notes:
        slot, meaning, target = self._slot, self._meaning, self._target
        notes: Notes = (meaning,) if meaning else ()
        if operand.register == NO_REGISTER:
            return notes
        if slot.role and not meaning:
            notes += (slot.role,)
        if isinstance(context, RegisterInfo):
            own, its_type, _ = context
            unsaid = own if own and own != "_" and not operand.class_or_bank else ""
            if its_type and not operand.type:
                unsaid = f"{unsaid} {its_type}".lstrip()
            if unsaid:
                notes += (f"is {unsaid}",)
        else:
            own = operand.register.text
        if slot.classes and target and not _has_class(target, own or "", operand.subregister, slot.classes):
            notes += (f"takes {' or '.join(slot.classes)}",)
        index = operand.subregister and target and target.register_file.index(operand.subregister)
        if index and index.size and index.offset is not None:
            notes += (f"{index.name} is bits {index.offset} to {index.offset + index.size - 1}",)
        if slot.tie and operand.tied_to is None:
            notes += (slot.tie,)
        return notes

    def _of_other(self) -> Notes:
        value, meaning, role = self._value, self._meaning, self._slot.role
        notes: Notes = (meaning,) if meaning else (role,) if role else ()
        if type(value) is Immediate and not meaning:
            return (*notes, hex(value.value)) if abs(value.value) > 255 else notes
        return (*notes, repr(value.value)) if type(value) is FloatImmediate else notes


def _named_by(value: Value) -> Value | None:
    """The virtual register or the reference of which its function has something to say."""
    if type(value) is RegisterOperand:
        return value.register if type(value.register) is VirtualRegister else None
    kind = REFERENCE_KINDS.get(type(value))
    return value if kind and kind.must_exist else None


class Subjects:
    """For one target."""

    def __init__(self, target: Target | None) -> None:
        self._target = target
        self.of = ByContent(target, self._collect).of
        # The text is in the key since equal operands may be spelled apart, as '%stack.0.a' and '%stack.0.b'.
        self._of_operand = Memo[tuple[str, Value, int, _Slot, str | None], Subject](
            lambda key: Subject(target, *key[1:]), 1 << 16
        )

    def _collect(self, instr: MachineInstr) -> list[Subject]:
        """An instruction's subjects in order, without the silent ones."""
        content, meanings = instr.content, instr.senses()
        slots = chain(self._slots(instr, meanings), repeat(_ANY_SLOT))
        subjects = [
            self._of_operand[operand.text, operand, position, next(slots), meanings.get(position)]
            for position, operand in enumerate(content.operands)
        ]
        for index, access in enumerate(content.memory_operands, len(content.operands)):
            if access.pointer and _named_by(access.pointer):
                subjects.append(
                    Subject(self._target, access.pointer, index, _ANY_SLOT, None, is_operand=False)
                )
        return [each for each in subjects if not each.is_silent]

    def _slots(self, instr: MachineInstr, meanings: dict[int, str]) -> list[_Slot]:
        if not (self._target and (opcode := instr.description)):
            return []
        shows_address = bool(meanings) and any(opcode.operand(at).role == "address" for at in meanings)
        return _slots(self._target, opcode.name, shows_address)


subjects_for = memoized(4)(Subjects)


@memoized()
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


def _has_class(target: Target, own: str, subregister: str | None, classes: tuple[str, ...]) -> bool:
    """`own` is a virtual register's class, or a physical register with its sigil."""
    file = target.register_file
    whole = subregister and file.register_class(own)
    return (whole.parts.get(subregister) if whole and subregister else own) in file.admitted_by[classes]
