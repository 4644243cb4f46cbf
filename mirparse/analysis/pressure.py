"""Where in each block the most virtual registers are live: by class, and by register file."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

from mirparse.analysis.dataflow import PHYSICAL, Key, PartsByKey
from mirparse.analysis.liveness import liveness
from mirparse.analysis.reserved import Reserved, reserved_registers
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.memo import Memo
from mirparse.targets.parts import ALL_LANES
from mirparse.values.registers import VirtualRegister, virtual_register

# What a value counts towards and by how much, given its name and its live parts.
Measure = Callable[[Key, int], tuple[str, int]]


class Peak(NamedTuple):
    """The highest pressure of one class or bank in one block."""

    class_or_bank: str
    pressure: int
    instr: MachineInstr | None  # after which it is first reached; None for the block's start
    live: tuple[VirtualRegister, ...]  # there, the one that has been live longest first
    registers: int | None  # in the class, but for those that are always reserved; None if unknown
    never_reserved: int | None  # of those, how many every function of every subtarget may allocate


class Level(NamedTuple):
    """The pressure on one file, class or bank at one point."""

    group: str
    pressure: int
    instr: MachineInstr | None  # None for a block's start
    live: tuple[VirtualRegister, ...]  # the one that has been live longest first
    values: int  # how many in all, where `live` is cut short


class CallLevel(NamedTuple):
    """What is live across a call, and how many of the file's registers the call preserves."""

    level: Level
    preserved: int
    is_exact: bool  # or else some of those may be reserved


class _Sweep:
    """Goes through a function's changes of liveness in order, and keeps the pressure of each group."""

    def __init__(self, measure: Measure, most_named: int | None = None) -> None:
        self.measure, self.most_named = measure, most_named
        self.live = defaultdict[str, dict[Key, int]](dict)
        self.now = defaultdict[str, int](int)

    def apply(self, changes: PartsByKey) -> None:
        for key, parts in changes.items():
            group, amount = self.measure(key, parts)
            live = self.live[group]
            if parts:
                self.now[group] += amount - live.get(key, 0)
                live[key] = amount
            else:
                self.now[group] -= live.pop(key)

    def level(self, group: str, instr: MachineInstr | None) -> Level:
        named = tuple(map(virtual_register, islice(self.live[group], self.most_named)))
        return Level(group, self.now[group], instr, named, len(self.live[group]))


def _highest(
    function: MachineFunction, measure: Measure, most_named: int | None
) -> dict[MachineBasicBlock, list[Level]]:
    """For each block, the highest first. An excerpt has none, as it does not show what is live through it."""
    if function.is_excerpt:
        return {block: [] for block in function.blocks}
    sweep, found = _Sweep(measure, most_named), {}
    for block, changes in liveness(function).changes().items():
        highest: dict[str, Level] = {}
        for instr, parts in changes:
            sweep.apply(parts)
            for group, pressure in sweep.now.items():
                if pressure > (highest[group].pressure if group in highest else 0):
                    highest[group] = sweep.level(group, instr)
        found[block] = sorted(highest.values(), key=lambda level: (-level.pressure, level.group))
    return found


def peaks(function: MachineFunction, *, most_named: int | None = None) -> dict[MachineBasicBlock, list[Peak]]:
    """For each block, each class's highest count of live values. `most_named` cuts each `live` short."""
    class_of, size_of = liveness(function).class_of, Memo(partial(_class_size, function))
    found = _highest(function, lambda key, _: (class_of(key), 1), most_named)
    return {
        block: [Peak(*each[:4], *size_of[each.group]) for each in levels] for block, levels in found.items()
    }


def _class_size(function: MachineFunction, name: str) -> tuple[int | None, int | None]:
    target, triple = function.target, function.module and function.module.triple
    its_class = target.register_file.register_class(name) if target and name in target.classes else None
    if not (target and its_class):
        return None, None
    usable = its_class.members - target.register_file.always_reserved
    return len(usable), len(usable - target.register_file.may_be_reserved(triple or ""))


class FilePressure:
    """Pressure by register file, in its registers. Each value counts by the width that is live.

    A bank, or a class that the tables lack, is a file of its own, in which each value counts as one.
    """

    def __init__(self, function: MachineFunction) -> None:
        self._function, self._liveness, target = function, liveness(function), function.target
        self._shares = (
            target.register_files.shares if target and target.conventions.allocates_registers else {}
        )
        self._classes = defaultdict[str, dict[str, None]](dict)  # of each file, those that are ever live
        self._measures = Memo(self._measure)

    def _measure(self, value: tuple[Key, int]) -> tuple[str, int]:
        key, parts = value
        name = self._liveness.class_of(key)
        file, registers = self._shares.get(name, (name, 1))
        self._classes[file][name] = None
        if registers == 1:
            return file, 1
        lanes = self._liveness.segments.effects.parts_of(key) & ALL_LANES
        return file, max(1, -(-registers * (parts & lanes).bit_count() // lanes.bit_count()))

    def _of(self, key: Key, parts: int) -> tuple[str, int]:
        return self._measures[key, parts]

    def highest(self, most_named: int | None = None) -> dict[MachineBasicBlock, list[Level]]:
        return _highest(self._function, self._of, most_named)

    def after_each(self) -> dict[MachineInstr, dict[str, int]]:
        """The pressure on each file after each instruction. A bundle's is at its head."""
        sweep, found = _Sweep(self._of), {}
        for block, changes in self._liveness.changes().items():
            at = dict(changes)
            for instr in (None, *block.instructions):
                sweep.apply(at.get(instr, {}))
                if instr and not (instr.bundled or instr.is_debug):
                    found[instr] = dict(sweep.now)
        return found

    def across_calls(self, most_named: int | None = None) -> list[CallLevel]:
        """For each file, the call across which the most is live beyond what it preserves."""
        target, segments = self._function.target, self._liveness.segments
        if not target or self._function.is_excerpt:
            return []
        sweep, worst = _Sweep(self._of, most_named), dict[str, CallLevel]()
        for block, changes in self._liveness.changes().items():
            at = dict(changes)
            sweep.apply(at[None])
            for instr, effect in (each for segment in segments.of(block) for each in segment.bundles):
                parts = at.get(instr, {})
                if effect.clobbers:  # its arguments end before it, and its results begin after it
                    sweep.apply({key: 0 for key, left in parts.items() if not left})
                    parts = {key: left for key, left in parts.items() if left}
                    for file in (each for each, now in sweep.now.items() if now and each in self._shares):
                        least, most = self._room(
                            map(self._liveness.class_of, sweep.live[file]), effect.writes[PHYSICAL]
                        )
                        known = worst.get(file)
                        if not known or sweep.now[file] - most > known.level.pressure - known.preserved:
                            worst[file] = CallLevel(sweep.level(file, instr), most, least == most)
                sweep.apply(parts)
        return list(worst.values())

    def classes(self, file: str) -> list[str]:
        """The function's classes that draw on a file, once its pressure has been asked for."""
        return list(self._classes[file])

    def budget(self, file: str) -> int | None:
        """How many of a file's registers the allocator has for the function's classes; None if unknown."""
        least, most = self._room(self._classes[file]) if file in self._shares else (0, 1)
        return most if least == most > 0 else None  # none seem free where one that spans them is reserved

    def _room(self, classes: Iterable[str], written: int = 0) -> tuple[int, int]:
        """The least and the most registers that values of these classes have."""
        target = self._function.target
        assert target
        room, (certainly, possibly) = partial(target.register_files.room, frozenset(classes)), self._reserved
        return 0 if possibly is None else room(possibly, written), room(certainly, written)

    @cached_property
    def _reserved(self) -> Reserved:
        return reserved_registers(self._function)
