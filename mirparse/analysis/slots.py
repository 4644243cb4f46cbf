"""Spill slots: the stack objects that only the instructions which name them can reach."""

from typing import NamedTuple

from mirparse.core import MachineFunction, MachineInstr
from mirparse.targets.parts import ALL_PARTS
from mirparse.values.operands import FixedStackRef, StackRef

_MOST_BYTES = 1 << 12  # that are told apart in one slot


class SlotAccess(NamedTuple):
    position: int  # of an operand; memory operands count on from those
    slot: str
    offset: int | None  # None if no memory operand tells
    bytes: int  # a bit for each; all if that is unknown
    loads: bool
    stores: bool


class SpillSlots(frozenset[str]):
    """By their names, such as '%stack.1'."""

    def name_of(self, value: object) -> str | None:
        return (
            name if isinstance(value, StackRef | FixedStackRef) and (name := _name(value)) in self else None
        )

    def accesses(self, instr: MachineInstr) -> list[SlotAccess]:
        content = instr.content
        found: list[SlotAccess] = []
        if not self or "stack." not in content.text or instr.is_debug:
            return found
        # Where a spill and a reload are folded into one instruction, LLVM states only the store.
        loads_too = bool(instr.may_load and instr.may_store) and not any(
            each.is_load for each in content.memory_operands
        )
        for position, access in enumerate(content.memory_operands, len(content.operands)):
            if slot := self.name_of(access.pointer):
                size, offset = access.byte_size or 0, access.offset
                bits = (1 << size) - 1 << offset if size and 0 <= offset <= _MOST_BYTES - size else ALL_PARTS
                found.append(
                    SlotAccess(position, slot, offset, bits, access.is_load or loads_too, access.is_store)
                )
        for position, slot in enumerate(map(self.name_of, content.operands)):
            if slot and not any(each.slot == slot for each in found):
                only_loads = bool(instr.may_load) and not instr.may_store
                found.append(SlotAccess(position, slot, None, ALL_PARTS, only_loads, not only_loads))
        return found


def known_spill_slots(function: MachineFunction) -> SpillSlots:
    return SpillSlots(_name(each.ref) for each in function.spill_slots() if isinstance(each.ref, StackRef))


def stack_objects(function: MachineFunction) -> SpillSlots:
    return SpillSlots(_name(each.ref) for each in function.stack)


def spill_slots(function: MachineFunction) -> SpillSlots:
    """Also any other object whose every mention is a load or a store that says so."""
    accessed, others = set[str](), set[str]()
    for content in (each.content for each in function.instructions() if function.stack and not each.is_debug):
        if "%stack." in content.text:
            named = {_name(each) for each in content.operands if type(each) is StackRef}
            pointed_at = {
                _name(each.pointer) for each in content.memory_operands if type(each.pointer) is StackRef
            }
            accessed |= pointed_at
            others |= named ^ pointed_at
    return SpillSlots(accessed - others | known_spill_slots(function) | _save_slots(function))


def _save_slots(function: MachineFunction) -> set[str]:
    """The fixed slots of callee-saved registers, where the store says so. A push does not."""
    fixed = {_name(each.ref) for each in function.spill_slots() if isinstance(each.ref, FixedStackRef)}
    accesses = (each for instr in function.instructions() for each in instr.content.memory_operands)
    stored = (
        _name(each.pointer) for each in accesses if each.is_store and type(each.pointer) is FixedStackRef
    )
    return fixed and fixed.intersection(stored)


def _name(ref: StackRef | FixedStackRef) -> str:
    return f"%{'fixed-' * (type(ref) is FixedStackRef)}stack.{ref.id}"
