"""Registers as sets of parts, each a bit of an integer. Two registers overlap if they share one.

A physical register's parts are its units, and a virtual one's are its lanes. LLVM gives the bits that no
subregister covers neither, so `$xmm6` and `$ymm6` look alike. Here such a rest is a part of its own.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, reduce
from itertools import pairwise
from operator import or_
from typing import TYPE_CHECKING

from mirparse.memo import Memo

if TYPE_CHECKING:
    from mirparse.targets.target import Target

ALL_PARTS = -1
ALL_LANES = (1 << 64) - 1
_REST_OF_CLASS = 1 << 64  # of a virtual register, beyond its widest subregister


def union(sets: Iterable[int]) -> int:
    return reduce(or_, sets, 0)


def set_bits(bits: int) -> list[int]:
    """Their positions, the highest first."""
    found = []
    while bits:
        found.append(bit := bits.bit_length() - 1)
        bits ^= 1 << bit
    return found


class Parts:
    """Each table is by name, and has 0 for a name that the target lacks."""

    def __init__(self, target: "Target") -> None:
        self._target, self._file = target, target.register_file
        self.of_register = Memo(self._of_register)
        self.written_with = Memo(self._written_with)  # by a def of the register
        self.of_index = Memo(self._of_index)
        self.of_class = Memo(self._of_class)
        self.of_registers = Memo(self._of_registers, longest_key=1 << 20)
        self.of_reserved = Memo(self._of_reserved, longest_key=1 << 20)

    @cached_property
    def _rests(self) -> dict[tuple[int, ...], dict[str, int]]:
        """For the units that several registers have, the rest of each that holds another."""
        alike = defaultdict(list)
        for name in self._target.registers:
            alike[tuple(self._target.units(name))].append(name)
        bit, rests = 1 << 1 + max(unit for units in alike for unit in units), {}
        for units, names in sorted(alike.items()):
            wider = sorted(name for name in names if names[1:] and self._is_wider(name, names))
            rests[units] = {name: bit << number for number, name in enumerate(wider)}
            bit <<= len(wider)
        return rests

    def _is_wider(self, register: str, others: list[str]) -> bool:
        """Than those of the others that it holds. One of the same size is only another name for it."""
        if not (held := self._file.subregisters(register).intersection(others) - {register}):
            return False
        own = max(self._file.sizes(register), default=0)  # 0 where no class tells
        return not own or all(size < own for each in held for size in self._file.sizes(each))

    def _within(self, register: str) -> list[tuple[str, tuple[int, ...]]]:
        names = self._file.subregisters(register) & self._target.registers
        return [(name, tuple(self._target.units(name))) for name in names]

    def _of_register(self, register: str) -> int:
        within = self._within(register)
        units = union(1 << unit for name, its in within if name == register for unit in its)
        return units | union(self._rests[its].get(name, 0) for name, its in within)

    def _written_with(self, register: str) -> int:
        """As in LLVM, nothing is left of `$rax` after a def of `$eax`."""
        rests = (rest for _, units in self._within(register) for rest in self._rests[units].values())
        written = self.of_register[register] | union(rests)
        if artificial := self.of_registers[self._file.artificial]:
            wider = map(self.of_register.__getitem__, self._target.overlaps(register) if written else ())
            written |= union(each for each in wider if not each & ~written & ~artificial)
        return written

    def _of_registers(self, registers: frozenset[str]) -> int:
        return union(map(self.of_register.__getitem__, registers))

    def _of_reserved(self, reserved: frozenset[str]) -> int:
        """LLVM reserves a tuple with any one of its members, as `$r12_sp` with `$sp`. The rest stay free."""
        free = self._target.allocatable - reserved
        return union(
            self.of_register[each] for each in reserved if free.isdisjoint(self._file.subregisters(each))
        )

    @cached_property
    def _index_rests(self) -> list[tuple[int, int, int]]:
        """The lanes, the size and the part of each index that has the lanes of a smaller one."""
        infos = filter(None, map(self._file.index, self._target.subregister_indices))
        extents = sorted({(each.lanes, each.size) for each in infos if each.size})
        wider = (extent for smaller, extent in pairwise(extents) if smaller[0] == extent[0])
        return [(lanes, size, _REST_OF_CLASS << number) for number, (lanes, size) in enumerate(wider, 1)]

    def _of_index(self, name: str) -> int:
        if not (index := self._file.index(name)):
            return 0
        return index.lanes | union(
            part
            for lanes, size, part in self._index_rests
            if not lanes & ~index.lanes and (lanes != index.lanes or size <= (index.size or size))
        )

    def _of_class(self, name: str) -> int:
        if not (its_class := self._file.register_class(name)) or name not in self._target.classes:
            return 0
        indices = list(filter(None, map(self._file.index, its_class.parts)))
        has_rest = any(
            each.lanes == its_class.lanes and (each.size or 0) < max(its_class.sizes) for each in indices
        )
        return (
            its_class.lanes | union(self.of_index[each.name] for each in indices) | _REST_OF_CLASS * has_rest
        )
