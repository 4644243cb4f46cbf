"""What LLVM knows of a target: from the tables of LLVM 22, which ship, or from a build's."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

from mirparse.targets.conventions import CONVENTIONS, SMALLEST, Conventions
from mirparse.targets.opcodes import Opcode, OperandInfo
from mirparse.targets.parts import Parts
from mirparse.targets.pressure import RegisterFiles
from mirparse.targets.registers import RegisterFile, without_sigil
from mirparse.targets.tables import load
from mirparse.values.base import Value
from mirparse.values.registers import MASKS, CustomRegisterMask, RegisterMask, ShortenedRegisterMask


class _Names(frozenset[str]):
    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or super().__contains__(without_sigil(str(name)))


class Target:
    """One target's tables. Names are spelled as in MIR; a lookup takes them with or without their sigil."""

    def __init__(
        self,
        name: str,
        tables: Callable[[str], Any],
        *,
        is_assumed: bool = False,
        is_from_build: bool = False,
    ) -> None:
        data = tables(name)
        self.name = name
        self._tables = tables
        # No release was named, so LLVM 22's tables count only where the text bears them out.
        self.is_assumed = is_assumed
        # Then it may have more target flags, machineFunctionInfo keys and the like, which are in its C++.
        self.is_from_build = is_from_build
        self.conventions = CONVENTIONS.get(name, Conventions())
        self._opcodes: dict[str, int] = data["opcodes"]
        self._descriptions: list[Any] = data["descriptions"]
        self._described: dict[str, Opcode] = {}
        self._units: dict[str, list[int]] = data["register_units"]
        self.opcodes = self._opcodes.keys()
        self.registers = _Names(self._units)
        self.data_layout: str = data["data_layout"]
        self.dwarf_registers = frozenset[str](data["dwarf_registers"])
        self.classes: dict[str, bool] = data["classes"]  # whether each is allocatable
        self.banks = frozenset[str](data["banks"])
        self._indices: list[str] = data["subregister_indices"]
        self.subregister_indices = _Names(self._indices)
        self.masks = frozenset[str](data["masks"])
        self.direct_flags = frozenset[str](data["direct_flags"])  # target flags that exclude one another
        self.bit_flags = frozenset[str](data["bit_flags"])
        self.memory_flags = frozenset[str](data["memory_flags"])
        self.register_flags = frozenset[str](data["register_flags"])
        self.indices = frozenset[str](data["indices"])
        self.stack_ids = frozenset[str](data["stack_ids"])
        self.function_info_keys = frozenset[str](data["function_info_keys"])
        self.function_info_choices: dict[str, list[str]] = data["function_info_choices"]
        self.function_info_defaults: dict[str, Any] = data["function_info_defaults"]

    def __repr__(self) -> str:
        return f"<Target {self.name}>"

    def opcode(self, name: str) -> Opcode | None:
        """What the tables say of an opcode; None if they lack it."""
        if name not in self._described and name in self._opcodes:
            operands, defs, implicit_defs, implicit_uses, ties, has = self._descriptions[self._opcodes[name]]
            pairs = tuple((use, tied) for use, tied in ties)
            infos = tuple(OperandInfo(kind, role, tuple(of), *rest) for kind, role, of, *rest in operands)
            self._described[name] = Opcode(
                name,
                len(infos),
                defs,
                tuple(implicit_defs),
                tuple(implicit_uses),
                pairs,
                frozenset(has),
                infos,
            )
        return self._described.get(name)

    def opcodes_with(self, property: str) -> frozenset[str]:
        """The opcodes that have one of `Opcode.properties`."""
        return frozenset(name for name, n in self._opcodes.items() if property in self._descriptions[n][-1])

    def subregister_index(self, number: int) -> str | None:
        """The name of the index that an instruction may also give as this number."""
        return self._indices[number - 1] if 0 < number <= len(self._indices) else None

    @cached_property
    def register_file(self) -> RegisterFile:
        """Classes' members, subregisters and masks. They are large, so they are loaded on first use."""
        return RegisterFile(self._tables(f"{self.name}.registers"), self._indices, self.conventions)

    @cached_property
    def parts(self) -> Parts:
        """Registers, subregister indices and classes as sets of bits."""
        return Parts(self)

    @cached_property
    def register_files(self) -> RegisterFiles:
        """Which classes compete for the same registers, and how many a value of each takes."""
        return RegisterFiles(self)

    def class_spelling(self, number: int) -> str | None:
        """The class that inline assembly names by this number, as its note spells it."""
        found = self.register_file.register_class(number)
        return found and found.spelling

    def class_number(self, name: str) -> int | None:
        """The number by which inline assembly names a register class."""
        found = self.register_file.register_class(name)
        return found and found.number

    @property
    def stack_address_space(self) -> int:
        """The address space of pointers to the stack."""
        return next((int(part[1:]) for part in self.data_layout.split("-") if part.startswith("A")), 0)

    def preserved_by(self, operand: Value) -> frozenset[str] | None:
        """The registers that are known to survive a mask; None for an unknown mask or another operand."""
        if isinstance(operand, RegisterMask):
            return self.register_file.preserved(operand.name)
        if isinstance(operand, CustomRegisterMask | ShortenedRegisterMask):
            return frozenset(register.name for register in operand.registers)
        return None

    def may_clobber(self, operand: Value, register: str) -> bool:
        """Whether the operand is a mask that is not known to preserve the register."""
        return type(operand) in MASKS and without_sigil(register) not in (self.preserved_by(operand) or ())

    @cached_property
    def allocatable(self) -> frozenset[str]:
        """The registers that are in a class that the allocator uses."""
        classes = (self.register_file.register_class(name) for name, is_so in self.classes.items() if is_so)
        return frozenset[str]().union(*(each.members for each in classes if each))

    def units(self, register: str) -> list[int]:
        """The smallest parts of a register. Two registers overlap if they share one."""
        return self._units[register.removeprefix("$")]

    def is_bank(self, name: str) -> bool | None:
        """False for a class, which wins where both have the name, and None for neither."""
        return False if name in self.classes else name in self.banks or None

    def overlaps(self, register: str) -> list[str]:
        """The registers that share any part with this one, itself included."""
        others = (self._registers_by_unit[unit] for unit in self.units(register))
        return sorted({register.removeprefix("$")}.union(*others))

    @cached_property
    def _registers_by_unit(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for register, units in self._units.items():
            for unit in units:
                found.setdefault(unit, []).append(register)
        return found


@cache
def shipped_target(name: str, *, is_assumed: bool) -> Target:
    return Target(name, load, is_assumed=is_assumed)


def target_name(triple: str) -> str | None:
    """Which of LLVM 22's targets a triple or a name that llc's -march takes is for."""
    architecture = triple.partition("-")[0]
    names = (name for name, each in CONVENTIONS.items() if re.fullmatch(each.architectures, architecture))
    return next(names, None)


def find_target(triple: str) -> Target | None:
    """The target of a triple or of a name that llc's -march takes; None if LLVM 22 has none."""
    name = target_name(triple)
    return shipped_target(name, is_assumed=True) if name else None


def guess_architecture(opcodes: set[str]) -> str | None:
    """The one target that has most of these opcodes, as a name for `find_target`."""
    smallest = shipped_target(SMALLEST, is_assumed=True)
    own = {
        name for name in opcodes if not ((known := smallest.opcode(name)) and "shared" in known.properties)
    }
    counts = Counter[str]()
    for name in CONVENTIONS if own else ():
        counts[name] = len(own & shipped_target(name, is_assumed=True).opcodes)
        if counts[name] > max(3, 0.8 * len(own)):  # targets share few names, and each takes time to load
            break
    (best, most), (_, second) = [*counts.most_common(2), ("", 0), ("", 0)][:2]
    return CONVENTIONS[best].usual if most > second and 2 * most > len(own) else None
