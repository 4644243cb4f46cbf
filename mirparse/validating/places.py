"""Where values are kept: virtual registers, physical ones, and spill slots, each as a row of lanes."""

import re
from functools import cached_property
from typing import NamedTuple

from mirparse.analysis.call_frames import frame_opcodes
from mirparse.analysis.dataflow import Key
from mirparse.memo import Memo, memoized
from mirparse.targets import Target
from mirparse.targets.parts import set_bits, union


class Place(NamedTuple):
    """What an operand names. A physical register is kept in cells, one for each of its parts."""

    text: str
    key: Key  # of a virtual register or a slot; a physical register's first cell
    cells: tuple[int, ...] = ()  # a physical register's, in the order of its lanes
    blurred: tuple[int, ...] = ()  # the cells that hold who knows what, once it is written
    lanes: tuple[int, ...] = ()  # of a virtual register, if it names only some
    width: int = 0  # of that register, in lanes
    is_opaque: bool = False  # it names some lanes, but the tables do not tell which
    forgets_rest: bool = False  # as an `undef` def does

    @property
    def is_slot(self) -> bool:
        return self.text.startswith("%stack.")


def cell_of(part: int) -> int:
    """Cells are negative, so that they can share one mapping with virtual registers."""
    return ~part


def cells_of(parts: int) -> list[int]:
    return list(map(cell_of, set_bits(parts)))


def lanes_within(whole: tuple[int, ...], part: tuple[int, ...]) -> list[int]:
    """Which lanes of one register another is, given their cells."""
    return [whole.index(cell) + number - part.index(cell) for number, cell in enumerate(part)]


class Layouts:
    """How a target's registers and classes are cut into lanes."""

    def __init__(self, target: Target) -> None:
        self.target, self._file, self._parts = target, target.register_file, target.parts.of_register
        self.physical = Memo(self._physical)
        self.lanes = Memo(self._lanes)

    @cached_property
    def constant(self) -> int:
        """The parts that are taken never to change. Calls and their frames write the stack pointer as a
        matter of course, and passes move code across that."""
        target, conventions = self.target, self.target.conventions
        frames = filter(None, map(target.opcode, frame_opcodes(target)))
        names = {name for each in frames for name in each.implicit_defs} & self._file.always_reserved
        names.update(conventions.stack_pointers, conventions.zero_registers, conventions.toc_pointer)
        return union(map(self._parts.__getitem__, names))

    @cached_property
    def bases(self) -> int:
        """The parts of the registers from which slots are reached."""
        conventions, parts = self.target.conventions, self.target.parts
        named = frozenset((*conventions.frame_pointers, *conventions.frame_bases))
        reserved = self._file.always_reserved.difference(conventions.zero_registers)
        return parts.of_registers[named] | parts.of_reserved[reserved]

    def have_unlike_lanes(self, source: Place, place: Place) -> bool:
        """Whether a copy goes from a register to a part that is not its first, or to a pair of halves."""
        if place.cells and set(place.cells).issubset(source.cells[1:]):
            return True
        if not 0 < len(source.cells) < len(place.cells) or self.target.units(source.text)[1:]:
            return False
        bits, its_bits = (max(self._file.sizes(each.text), default=0) for each in (source, place))
        return bits == its_bits and bool(self.target.units(place.text)[1:])

    def _cells(self, name: str) -> tuple[int, ...]:
        """The units by their lanes, and then the rests, the narrowest first."""
        units = self.target.units(name)
        lanes = self._file.unit_lanes(name) if units[1:] else [self._lanes_in_wider(name)]
        # A unit may have several lanes, as ARM's `$d16` has, where `$d0` has a unit for each.
        parts = [
            unit
            for mask, unit in sorted(zip(lanes, units, strict=False))
            for _ in range(mask.bit_count() or 1)
        ]
        if self._parts[name].bit_count() > len(units):
            within = self._file.subregisters(name)
            order = {each: min(map(parts.index, self.target.units(each))) for each in within}
            for each in sorted(within, key=lambda each: (self._parts[each].bit_count(), order[each], each)):
                parts += (part for part in set_bits(self._parts[each]) if part not in parts)
        low = self._low_cells(name, parts[0])
        return (*low, *(cell for cell in map(cell_of, parts) if cell not in low))

    def _low_cells(self, name: str, first: int) -> tuple[int, ...]:
        """Where subregisters nest, as those of `$q0` do, the widest comes first whatever its masks."""
        inner = self._file.subregisters(name).intersection(self.target.allocatable)
        nested = sorted((self._parts[each], each) for each in inner if self._parts[each] != self._parts[name])
        is_chain = nested and all(parts >> first & 1 for parts, _ in nested)
        return self.physical[nested[-1][1]].cells if is_chain else ()

    def _lanes_in_wider(self, name: str) -> int:
        [unit], units_of = self.target.units(name), self.target.units
        wider = min(
            (each for each in self.target.overlaps(name) if units_of(each)[1:]),
            key=lambda each: len(units_of(each)),
            default=None,
        )
        return self._file.unit_lanes(wider)[units_of(wider).index(unit)] if wider else 1

    def _physical(self, name: str) -> Place:
        if not (own := self._parts[name]):  # a fork's, which overlaps only itself
            return Place(f"${name}", f"${name}")
        # What is left of `$x0` after a def of `$w0` is the target's secret.
        wider = (each for each in self.target.overlaps(name) if name in self._file.subregisters(each))
        blurred = union(self._parts[each] for each in wider if not self._has_other_register(each, own))
        cells = self._cells(name)
        return Place(f"${name}", cells[0], cells, tuple(cells_of(blurred & ~own)))

    def _has_other_register(self, whole: str, parts: int) -> bool:
        within = self._file.subregisters(whole)
        return any(each in self.target.allocatable and not self._parts[each] & parts for each in within)

    def _lanes(self, class_and_index: tuple[str | None, str]) -> tuple[tuple[int, ...], int] | None:
        """The lanes that an index names, and how many the class has. Its widest member stands for it."""
        name, file = class_and_index[0], self._file
        whole, index = file.register_class(name or ""), file.index(class_and_index[1])
        moved = self.target.conventions.moved_indices
        if self.target.is_assumed and re.fullmatch(moved, f"{name}.{class_and_index[1]}"):
            return None
        if not (
            whole and whole.members and index and index.name in whole.parts and name in self.target.classes
        ):
            return None
        member = max(sorted(whole.members), key=lambda each: self._parts[each].bit_count())
        lanes = zip(self.target.units(member), file.unit_lanes(member), strict=True)
        own = self.target.units(member)
        units = own if len(own) == 1 else [unit for unit, lane in lanes if index.lanes & lane]
        alike = sorted(
            each for each in file.subregisters(member) - {member} if self.target.units(each) == units
        )
        if len(alike) > 1:  # as `$xmm0` and `$ymm0` are
            part = file.register_class(whole.parts[index.name] or "")
            alike = [
                each for each in alike if (each in part.members if part else index.size in file.sizes(each))
            ]
        cells = self._cells(member)
        return (tuple(lanes_within(cells, self._cells(alike[0]))), len(cells)) if alike else None


layouts_of = memoized(8)(Layouts)
