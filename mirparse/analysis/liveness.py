"""Which registers hold a value that is still to be read."""

from collections import Counter, UserDict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from mirparse.analysis.dataflow import PHYSICAL, Buckets, Key, PartsByKey, flattened, parts_in, transfer
from mirparse.analysis.effects import Effect, place_of
from mirparse.analysis.segments import Segment, Segments
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.targets.parts import ALL_LANES
from mirparse.values.registers import PhysicalRegister, Register, VirtualRegister, virtual_register


class LiveSet(UserDict[Register, int]):
    """Each live register with the mask of its live lanes. `in` also takes MIR text, such as '$eax'.

    It is filled in when it is first used as a whole, so asking for one register does not cost all.
    """

    _owner: "Liveness"
    _after: Buckets
    _effects: Sequence[Effect]

    @classmethod
    def before(cls, owner: "Liveness", effects: Sequence[Effect], after: Buckets) -> "LiveSet":
        unfilled = cls.__new__(cls)
        vars(unfilled).update(_owner=owner, _after=after, _effects=effects)
        return unfilled

    @cached_property
    def data(self) -> dict[Register, int]:  # type: ignore[override]
        live = flattened(self._after)
        for effect in reversed(self._effects):
            transfer(live, effect.writes, effect.reads)
        return dict(self._owner.registers_in(live))

    def parts(self, key: Key) -> int:
        """The live parts of one register, or of all physical ones."""
        live = parts_in(self._after, key)
        for effect in reversed(self._effects):
            live = live & ~effect.writes.get(key, 0) | effect.reads.get(key, 0)
        return live

    def __contains__(self, register: object) -> bool:
        if isinstance(register, str):
            register = _spelled(register)
        if "data" in vars(self) or not isinstance(register, VirtualRegister | PhysicalRegister):
            return register in self.data
        key = place_of(register, self._owner.segments.effects.target)[0]
        return (
            register in dict(self._owner.registers_in({key: parts})) if (parts := self.parts(key)) else False
        )

    def __copy__(self) -> "LiveSet":
        return LiveSet(self.data)


def _spelled(text: str) -> Register | None:
    sigil, name = text[:1], text[1:]
    if sigil == "%" and name:
        return VirtualRegister(int(name) if name.isdecimal() else name)
    return PhysicalRegister(name) if sigil == "$" else None


def _is_virtual(key: Key) -> bool:
    return type(key) is int or not str(key).startswith(PHYSICAL)


class LivenessChange(NamedTuple):
    """The virtual registers whose live parts change at an instruction, with those parts after it.

    With no instruction it is a block's start, compared with the end of the block laid out before.
    """

    instr: MachineInstr | None
    parts: PartsByKey


class LiveSegment(NamedTuple):
    """Where a virtual register is live without a break, in layout order."""

    register: VirtualRegister
    first: MachineBasicBlock
    start: MachineInstr | None  # its def, or None for the start of `first`
    last: MachineBasicBlock
    end: MachineInstr | None  # its last use, or None for the end of `last`


class Liveness:
    """Worked out from defs and uses, so `killed`, `dead` and `liveins:` play no part.

    A physical register's subregisters are live with it. Callee-saved registers that a return restores are
    live there. The members of a bundle act at once.
    """

    def __init__(self, function: MachineFunction, physical: bool = True) -> None:
        self.segments, self._has_physical = Segments(function), physical

    def update(self, edited: list[MachineInstr]) -> bool:
        """For `function.derived`."""
        return self.segments.update(edited)

    def live_in(self, block: MachineBasicBlock) -> LiveSet:
        """What is live at the block's start, without what its PHIs define or read."""
        return LiveSet.before(self, (), self.segments.first[block].outflow)

    def live_out(self, block: MachineBasicBlock) -> LiveSet:
        """What is live at the block's end, with what its successors' PHIs read from it."""
        return LiveSet.before(self, (), self.segments.exit[block].outflow)

    def live_before(self, instr: MachineInstr) -> LiveSet:
        """What is live before the instruction's bundle."""
        return self._at(instr, 0)

    def live_after(self, instr: MachineInstr) -> LiveSet:
        """What is live after the instruction's bundle."""
        return self._at(instr, 1)

    def _at(self, instr: MachineInstr, distance: int) -> LiveSet:
        segment = self.segments.home[instr]
        heads, effects = zip(*segment.bundles, strict=True)
        return LiveSet.before(self, effects[heads.index(instr.bundle()[0]) + distance :], segment.inflow)

    def registers_in(self, live: PartsByKey) -> Iterator[tuple[Register, int]]:
        """Each with its lanes. A physical register counts if it is all live, and part of one that is read."""
        effects = self.segments.effects
        for key, parts in live.items():
            if _is_virtual(key):
                whole = effects.parts_of(key)
                parts &= whole
                yield (
                    VirtualRegister(key),
                    ALL_LANES if whole == 1 else (whole if parts >> 64 else parts) & ALL_LANES,
                )
            elif not self._has_physical:
                continue
            elif key != PHYSICAL:
                yield PhysicalRegister(str(key)[1:]), ALL_LANES
            elif target := effects.target:
                read = dict.fromkeys(
                    part
                    for name in self.segments.physical_reads
                    for part in sorted(target.register_file.subregisters(name))
                )
                yield from (
                    (PhysicalRegister(name), ALL_LANES)
                    for name in read
                    if not target.parts.of_register[name] & ~parts
                )

    def changes(self) -> dict[MachineBasicBlock, list[LivenessChange]]:
        """For each block in layout order, its start and then each instruction that changes what is live."""
        return self.segments.function.derived(_changes)

    def class_of(self, name: Key) -> str:
        """The class or bank by which a virtual register is counted."""
        return self.segments.effects.registers[name].class_or_bank or "_"

    def pressure(self, instr: MachineInstr) -> Counter[str]:
        """How many virtual registers of each class or bank are live after the instruction."""
        live = self.live_after(instr)
        return Counter(self.class_of(each.name) for each in live if isinstance(each, VirtualRegister))

    def max_pressure(self, block: MachineBasicBlock | None = None) -> Counter[str]:
        """The most of each class or bank that are live at once, in a block or in the function."""
        changes = self.changes()
        live = (
            {key for key in flattened(self.segments.first[block].outflow) if _is_virtual(key)}
            if block
            else set()
        )
        now = Counter(map(self.class_of, live))
        most = now.copy()
        for _, parts in changes[block][1:] if block else (each for some in changes.values() for each in some):
            for key, left in parts.items():
                now[self.class_of(key)] += bool(left) - (key in live)
                (live.add if left else live.discard)(key)
            most |= now
        return most

    def stretches(self) -> Iterator[LiveSegment]:
        """Like `ranges`, but one that runs on into the next block is not cut there."""
        starts: dict[Key, tuple[MachineBasicBlock, MachineInstr | None]] = {}
        blocks = list(self.changes())
        for position, (block, changes) in enumerate(self.changes().items()):
            for instr, parts in changes:
                for key, left in parts.items():
                    if left:
                        starts.setdefault(key, (block, instr))
                    else:
                        last = block if instr else blocks[position - 1]
                        yield LiveSegment(virtual_register(key), *starts.pop(key), last, instr)
        for key, start in starts.items():
            yield LiveSegment(virtual_register(key), *start, blocks[-1], None)

    def ranges(
        self,
    ) -> Iterator[tuple[VirtualRegister, MachineBasicBlock, MachineInstr | None, MachineInstr | None]]:
        """Each stretch of a block in which a virtual register is live: from a def, or None for the block's
        start, to its last use, or None for the block's end."""
        blocks = self.segments.function.blocks
        for register, first, start, last, end in self.stretches():
            for block in blocks[blocks.index(first) : blocks.index(last) + 1]:
                yield register, block, start if block is first else None, end if block is last else None


def _changes(function: MachineFunction) -> dict[MachineBasicBlock, list[LivenessChange]]:
    segments, changes = liveness(function).segments, {}
    previous: Buckets = {}
    for block in function.blocks:
        changes[block] = [LivenessChange(None, _difference(previous, segments.first[block].outflow))]
        for segment in segments.of(block):
            changes[block] += _changes_in(segment)
        previous = segments.exit[block].outflow
    return changes


def _difference(old: Buckets, new: Buckets) -> PartsByKey:
    found: PartsByKey = {}
    for number in old.keys() | new.keys():
        if (was := old.get(number, {})) is not (now := new.get(number, {})) and was != now:
            found |= {key: 0 for key in was if key not in now} | {
                key: parts for key, parts in now.items() if was.get(key) != parts
            }
    return {key: parts for key, parts in found.items() if _is_virtual(key)}


def _changes_in(segment: Segment) -> list[LivenessChange]:
    live = {
        key: parts_in(segment.inflow, key) for key in (*segment.removed, *segment.added) if _is_virtual(key)
    }
    changes = []
    for instr, effect in reversed(segment.bundles):
        reads, writes, changed = effect.reads, effect.writes, {}
        for key in writes | reads:
            if key in live and (before := live[key] & ~writes.get(key, 0) | reads.get(key, 0)) != live[key]:
                changed[key], live[key] = live[key], before
        if changed:
            changes.append(LivenessChange(instr, changed))
    return changes[::-1]


_of_virtual_registers = partial(Liveness, physical=False)


def liveness(function: MachineFunction, *, physical: bool = True) -> Liveness:
    """Which registers are live where. Without `physical`, the sets hold only virtual ones."""
    return function.derived(Liveness if physical else _of_virtual_registers, Liveness.update)
