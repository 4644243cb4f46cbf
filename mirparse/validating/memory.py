"""What an instruction does to memory, as far as its memory operands make that certain."""

from typing import NamedTuple

from mirparse.analysis.slots import SpillSlots
from mirparse.core import MachineInstr
from mirparse.validating.places import Place
from mirparse.values.memory import IRValue, MemoryOperand
from mirparse.values.operands import FixedStackRef, GlobalAddress, StackRef
from mirparse.values.statements import Instruction

_POINTERS = (IRValue, GlobalAddress, StackRef, FixedStackRef)


def slot_places(slots: SpillSlots, instr: MachineInstr) -> tuple[list[Place], list[Place]]:
    """The parts of slots that an instruction loads from, and those that it stores to."""
    places = {
        each: Place(
            name := f"{each.slot} + {each.offset}" if each.offset else each.slot,
            name,
            is_opaque=each.offset is None,
        )
        for each in slots.accesses(instr)
    }
    loaded, stored = (
        dict.fromkeys(place for each, place in places.items() if getattr(each, way))
        for way in ("loads", "stores")
    )
    return [*loaded], [*stored]


class Extent(NamedTuple):
    pointer: str
    bytes: range
    is_absolute: bool  # so that it is the same memory on every turn of a loop


class MemoryUse(NamedTuple):
    loads: Extent | None  # for a plain load
    stores: tuple[Extent, ...]
    ordered: tuple[str, ...]  # each volatile or atomic access, in a few words
    is_observable: bool


def memory_use(content: Instruction, slots: SpillSlots) -> MemoryUse | None:
    accesses = [each for each in dict.fromkeys(content.memory_operands) if not slots.name_of(each.pointer)]
    if not accesses:
        return None
    [first, *others], ordered = accesses, list(filter(_is_ordered, accesses))
    is_plain_load = not (others or first.is_store or "invariant" in first.flags)
    return MemoryUse(
        _extent(first) if is_plain_load else None,
        tuple(filter(None, (_extent(each) for each in accesses if each.is_store))),
        tuple(word for each in ordered for word in _described(each)),
        bool(ordered) or any(each.is_store for each in accesses),
    )


def _is_ordered(access: MemoryOperand) -> bool:
    return "volatile" in access.flags or access.ordering not in (None, "unordered")


def _described(access: MemoryOperand) -> list[str]:
    kind = "volatile" if "volatile" in access.flags else "atomic"
    where = f"{access.pointer or 'an unknown address'}{f' + {access.offset}' * bool(access.offset)}"
    return [f"{kind} load from {where}"] * access.is_load + [f"{kind} store to {where}"] * access.is_store


def _extent(access: MemoryOperand) -> Extent | None:
    if type(access.pointer) not in _POINTERS or not (size := access.byte_size):
        return None
    return Extent(
        str(access.pointer), range(access.offset, access.offset + size), type(access.pointer) is not IRValue
    )
