"""One target's registers, classes, subregister indices and masks."""

import re
from functools import cached_property
from typing import Any, NamedTuple

from mirparse.memo import Memo
from mirparse.targets.conventions import Conventions

_UNKNOWN_BITS = 0xFFFF


class RegisterClass(NamedTuple):
    name: str
    number: int  # inline assembly names a class by it
    spelling: str  # as in LLVM's sources, such as 'GR32'
    sizes: tuple[int, ...]  # in bits; several where it depends on the subtarget
    lanes: int
    members: frozenset[str]
    subclasses: frozenset[str]  # itself included
    parts: dict[str, str | None]  # for each subregister index that all members have, that part's class
    weight: int  # of one register in LLVM's pressure sets
    pressure_sets: frozenset[int]


class SubregisterInfo(NamedTuple):
    name: str
    number: int
    lanes: int
    size: int | None  # in bits
    offset: int | None


def without_sigil(name: str) -> str:
    return name.removeprefix("$").removeprefix("%subreg.").removeprefix(".")


class RegisterFile:
    def __init__(self, data: dict[str, Any], indices: list[str], conventions: Conventions) -> None:
        self._narrow_triples = conventions.narrow_triples
        self._data = data
        self._names: list[str] = data["names"]
        self._numbers = {name: number for number, name in enumerate(self._names)}
        self._class_names = [each[0].lower() for each in data["classes"]]
        self._class_numbers = {name: number for number, name in enumerate(self._class_names)}
        self._classes: dict[int, RegisterClass] = {}
        self.admitted_by = Memo(self._admitted_by)
        self._closures: dict[str, frozenset[str]] = {}
        self._masks: dict[str, frozenset[str]] = {}
        self._indices = {
            name: SubregisterInfo(name, number, lanes, *(None if n >= _UNKNOWN_BITS else n for n in extent))
            for number, (name, (lanes, *extent)) in enumerate(zip(indices, data["indices"], strict=True), 1)
        }
        self._index_names = indices
        self.bank_sizes: dict[str, int] = data["bank_sizes"]  # the most bits that each holds
        reserved = set(data["always_reserved"])
        of_others = {
            each
            for number, parts in enumerate(data["subregisters"])
            if number not in reserved
            for each in parts
        }
        # LLVM reserves these, but they only stand for the upper bits of a register that is free.
        self.artificial = self._named(list(reserved & of_others))
        self.always_reserved = self._named(data["always_reserved"]) - self.artificial
        self.callee_saved = self._named(data["callee_saved"])  # in the default calling convention

    def _named(self, numbers: list[int]) -> frozenset[str]:
        return frozenset(map(self._names.__getitem__, numbers))

    def _admitted_by(self, classes: tuple[str, ...]) -> frozenset[str]:
        """What may stand where any of these classes is wanted: subclasses, and members with their sigil."""
        known = list(filter(None, map(self.register_class, classes)))
        members = (f"${name}" for each in known for name in each.members)
        return frozenset(members).union(*(each.subclasses for each in known))

    def register_class(self, which: str | int) -> RegisterClass | None:
        """By its name, in either case, or by its number."""
        number = self._class_numbers.get(which.lower(), -1) if isinstance(which, str) else which
        if number not in self._classes and 0 <= number < len(self._class_names):
            names = self._class_names
            spelling, sizes, lanes, members, subclasses, parts = self._data["classes"][number]
            weight, sets = self._data["pressure"][number]
            self._classes[number] = RegisterClass(
                *(names[number], number, spelling, tuple(sizes), lanes, self._named(members)),
                frozenset(names[each] for each in (number, *subclasses)),
                {self._index_names[int(n) - 1]: None if to is None else names[to] for n, to in parts.items()},
                *(weight, frozenset(sets)),
            )
        return self._classes.get(number)

    def index(self, name: str) -> SubregisterInfo | None:
        return self._indices.get(without_sigil(name))

    def subregisters(self, register: str) -> frozenset[str]:
        """At any depth, itself included."""
        if register not in self._closures:
            name = without_sigil(register)
            direct = self._data["subregisters"][self._numbers[name]] if name in self._numbers else ()
            self._closures[register] = frozenset([name]).union(
                *(self.subregisters(self._names[n]) for n in direct)
            )
        return self._closures[register]

    def unit_lanes(self, register: str) -> list[int]:
        """The lanes of each of a register's units, in the order of the units; 1 for a lone unit."""
        lanes: list[int] = self._data["unit_lanes"][self._numbers[register]]
        return lanes

    def preserved(self, mask: str) -> frozenset[str] | None:
        """The registers that a call with this mask leaves alone."""
        if mask not in self._masks and mask in self._data["masks"]:
            self._masks[mask] = self._named(self._data["masks"][mask])
        return self._masks.get(mask)

    def masks_listed_as(self, first: list[str], more: int) -> list[str]:
        """The masks that a dump shows as these registers and so many more."""
        return [
            name
            for name, members in self._data["masks"].items()
            if len(members) == len(first) + more and [self._names[n] for n in members[: len(first)]] == first
        ]

    def may_be_reserved(self, triple: str) -> frozenset[str]:
        """The registers that some function of some subtarget keeps from the allocator."""
        is_narrow = self._narrow_triples and re.match(self._narrow_triples, triple)
        return self._named(self._data["reserved"]["32" if is_narrow else ""]) - self.artificial

    def classes_holding(self, register: str) -> list[RegisterClass]:
        holders = self._holders.get(self._numbers.get(without_sigil(register), 0), [])
        return [each for each in map(self.register_class, holders) if each]

    def sizes(self, register: str) -> tuple[int, ...]:
        """The bits of a physical register, in each class that holds it."""
        return tuple({size for each in self.classes_holding(register) for size in each.sizes})

    @cached_property
    def _holders(self) -> dict[int, list[int]]:
        found: dict[int, list[int]] = {}
        for number, each in enumerate(self._data["classes"]):
            for member in each[3]:
                found.setdefault(member, []).append(number)
        return found
