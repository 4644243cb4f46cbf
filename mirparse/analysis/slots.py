"""Spill slots: the stack objects that only the instructions whose memory operands name them can reach."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from mirparse.core import MachineFunction, MachineInstr
from mirparse.targets.parts import ALL_PARTS
from mirparse.values.memory import MemoryOperand
from mirparse.values.operands import FixedStackRef, StackRef

_MOST_BYTES = 1 << 12  # that are told apart in one slot


class SlotAccess(NamedTuple):
    position: int  # counting on from the instruction's operands
    access: MemoryOperand
    key: str
    bytes: int  # a bit for each; all if the size is unknown


class SpillSlots:
    def __init__(self, function: MachineFunction) -> None:
        self._function = function

    @cached_property
    def keys(self) -> set[str]:
        """Also of any other object whose every mention is a load or a store that says so."""
        accessed, others = set[str](), set[str]()
        for instr in (each for each in self._function.instructions() if not each.is_debug):
            content = instr.content
            named = {_key(each) for each in content.operands if type(each) is StackRef}
            pointed_at = {
                _key(each.pointer) for each in content.memory_operands if type(each.pointer) is StackRef
            }
            accessed |= pointed_at
            others |= named ^ pointed_at
        return accessed - others | {_key(each.ref) for each in self._function.spill_slots()}

    def accesses(self, instr: MachineInstr) -> Iterator[SlotAccess]:
        content = instr.content
        for position, access in enumerate(content.memory_operands, len(content.operands)):
            if (
                isinstance(access.pointer, StackRef | FixedStackRef)
                and (key := _key(access.pointer)) in self.keys
            ):
                size, offset = access.byte_size, access.offset
                is_known = size and offset >= 0 and offset + size <= _MOST_BYTES
                yield SlotAccess(
                    position, access, key, (1 << (size or 0)) - 1 << offset if is_known else ALL_PARTS
                )


def _key(ref: StackRef | FixedStackRef) -> str:
    return type(ref)(ref.id).text
