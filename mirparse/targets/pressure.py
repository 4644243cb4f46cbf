"""Register files, from LLVM's pressure sets and weights."""

import re
from typing import TYPE_CHECKING, NamedTuple

from mirparse.memo import Memo
from mirparse.targets.registers import RegisterClass

if TYPE_CHECKING:
    from mirparse.targets.target import Target


class Share(NamedTuple):
    """What a value of some class takes."""

    file: str  # one of the file's classes, which stands for it
    registers: int


class RegisterFiles:
    """Classes draw on one file if one of them counts in every pressure set that the other does."""

    def __init__(self, target: "Target") -> None:
        self._target, self._rooms = target, Memo(self._room_for)
        usable = (
            target.register_file.register_class(name) for name, is_so in target.classes.items() if is_so
        )
        files: list[tuple[set[frozenset[int]], list[RegisterClass]]] = []
        for each in sorted((each for each in usable if each and each.members), key=lambda each: each.number):
            # A class that spans two files would join them, so it counts apart.
            sets = (
                frozenset()
                if re.fullmatch(target.conventions.mixed_classes, each.name)
                else each.pressure_sets
            )
            near = [file for file in files if any(_are_nested(sets, other) for other in file[0])]
            files = [file for file in files if file not in near]
            files.append(
                (
                    {sets}.union(*(its for its, _ in near)),
                    [*(c for _, classes in near for c in classes), each],
                )
            )
        self._classes = {classes[0].name: classes for _, classes in files}
        self.shares: dict[str, Share] = {}
        for its_sets, classes in files:
            # With no pressure set, LLVM's weight is not meant to be used.
            weights = [each.weight if any(its_sets) else each.sizes[0] for each in classes]
            whole = (
                w
                for w, each in zip(weights, classes, strict=True)
                if each.sizes[0] >= target.conventions.least_register_bits
            )
            unit = min(whole, default=1) or 1
            self.shares |= {
                each.name: Share(classes[0].name, -(-weight // unit))
                for each, weight in zip(classes, weights, strict=True)
            }

    def room(self, classes: frozenset[str], reserved: frozenset[str], written: int = 0) -> int:
        """How many of a file's registers values of these classes can take, if a call writes some parts."""
        return self._rooms[classes, written | self._target.parts.of_reserved[reserved]]

    def _room_for(self, question: tuple[frozenset[str], int]) -> int:
        classes, excluded = question
        file, bits = (
            self._classes[self.shares[min(classes)].file],
            self._target.conventions.least_register_bits,
        )
        most = max(self._room(each, excluded) for each in file if each.name in classes)
        # A narrower value takes a whole register too, however many names its class has.
        whole = (self._room(each, excluded) for each in file if each.sizes[0] >= bits)
        return min(most, max(whole, default=most)) if bits else most

    def _room(self, its_class: RegisterClass, excluded: int) -> int:
        """Tuples overlap, so it counts their units."""
        usable = (each for each in its_class.members if not self._target.parts.of_register[each] & excluded)
        units = list(map(self._target.units, usable))
        count = len(set().union(*units)) // min(map(len, units), default=1)
        return min(count, len(units)) * self.shares[its_class.name].registers


def _are_nested(first: frozenset[int], second: frozenset[int]) -> bool:
    return first == second or (bool(first and second) and (first <= second or second <= first))
