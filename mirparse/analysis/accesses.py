"""The parts of registers that each instruction reads and writes, for reaching defs."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from mirparse.core import MachineFunction
from mirparse.targets import Target
from mirparse.values.registers import CustomRegisterMask, RegisterMask, RegisterOperand, VirtualRegister
from mirparse.values.statements import Instruction

_MOST_KEPT = 1 << 16

# What is written at once: a physical register's unit, or a virtual register or one of its lanes, as text.
Part = int | str
Parts = tuple[Part, ...]


class Access(NamedTuple):
    """An operand is left out where the tables cannot tell what it overlaps, so nothing is said of it."""

    content: Instruction
    reads: list[tuple[int, Parts, bool]]  # a use's position, its parts, and whether it is `internal`
    writes: Parts
    preserved: frozenset[int] | None  # the units that its mask keeps; None if it has no known mask


class _Split(NamedTuple):
    """A virtual register that is written in pieces."""

    written: int  # the lanes of those pieces; -1 if one is unknown
    whole: int  # the lanes of its class


class _Reader:
    """Serves all functions that split the same registers, which for most is none."""

    def __init__(
        self, target: Target | None, knows_units: bool, splits: frozenset[tuple[str, _Split]]
    ) -> None:
        self._target, self._knows_units, self._splits = target, knows_units, dict(splits)
        self._known: dict[int, Access] = {}  # by the id of a shared instruction
        self._units: dict[str, Parts] = {"noreg": ()}

    def accesses(self, contents: Iterable[Instruction]) -> list[Access]:
        known = self._known
        if len(known) > _MOST_KEPT:
            known.clear()
        return [known.get(id(each)) or known.setdefault(id(each), self._access(each)) for each in contents]

    def _access(self, content: Instruction) -> Access:
        reads = []
        writes: Parts = ()
        preserved = None
        for position, operand in enumerate(content.operands):
            if type(operand) is RegisterOperand:
                if operand.is_def:
                    writes += self._parts(operand)
                elif "undef" not in operand.flags and (parts := self._parts(operand)):
                    reads.append((position, parts, "internal" in operand.flags))
            elif self._target and type(operand) in (RegisterMask, CustomRegisterMask):
                kept = self._target.preserved_units(operand)
                preserved = preserved if kept is None else kept
        return Access(content, reads, writes, preserved)

    def _parts(self, operand: RegisterOperand) -> Parts:
        register, target = operand.register, self._target
        if isinstance(register, VirtualRegister):
            name = register.text
            return self._pieces(operand, self._splits[name]) if name in self._splits else (name,)
        if not (target and self._knows_units):
            return ()
        name, conventions = register.name, target.conventions
        if operand.is_implicit and not operand.is_def and name in conventions.stack_pointers:
            return ()
        if name not in self._units:
            self._units[name] = () if name in conventions.zero_registers else tuple(target.units(name))
        return self._units[name]

    def _pieces(self, operand: RegisterOperand, split: _Split) -> Parts:
        """Each of its lanes that is written apart, and the register's name for all its others."""
        if split.written < 0:
            return ()
        name = operand.register.text
        lanes = -1 if operand.is_def and operand.is_undef else _lanes(self._target, operand)
        own = [f"{name}:{lane}" for lane in set_bits(lanes & split.written)]
        return (*own, name) if lanes & ~split.written & split.whole else tuple(own)


_reader = lru_cache(8)(_Reader)


class Accesses:
    """Those of a function's instructions, by the positions of the block and the instruction."""

    def __init__(self, function: MachineFunction) -> None:
        target = function.target
        blocks = [[instr.content for instr in block.instructions] for block in function.blocks]
        operands = list(chain.from_iterable([each.operands for each in chain.from_iterable(blocks)]))
        distinct = dict(zip(map(id, operands), operands, strict=True)).values()
        registers = [each for each in distinct if type(each) is RegisterOperand]
        names = {each.register.name for each in registers if not isinstance(each.register, VirtualRegister)}
        names.discard("noreg")
        self.units: set[int] = set()  # of the registers that it names and a call can clobber
        self.reserved: set[int] = set()
        knows_units = target is not None and names <= target.registers
        if target and knows_units:
            names.difference_update(target.conventions.zero_registers)
            self.reserved.update(*map(target.units, names & target.register_file.always_reserved))
            self.units = set(chain(*map(target.units, names))) - self.reserved
        reader = _reader(target, knows_units, frozenset(_splits(function, registers).items()))
        self.by_block = list(map(reader.accesses, blocks))


def _splits(function: MachineFunction, operands: list[RegisterOperand]) -> dict[str, _Split]:
    target, found = function.target, dict[str, _Split]()
    for operand in operands:
        if operand.subregister and operand.is_def and type(operand.register) is VirtualRegister:
            name = operand.register.text
            written, whole = found.get(name) or (0, _class_lanes(function, operand))
            found[name] = _Split(written | _lanes(target, operand), whole)
    return found


def _lanes(target: Target | None, operand: RegisterOperand) -> int:
    index = target and target.register_file.index(operand.subregister or "")
    return index.lanes if index else -1


def _class_lanes(function: MachineFunction, operand: RegisterOperand) -> int:
    name = function.register_info(operand).class_or_bank
    its_class = function.target and function.target.register_file.register_class(name or "")
    return its_class.lanes if its_class else -1


def set_bits(bits: int) -> list[int]:
    """The highest first."""
    found = []
    while bits:
        found.append(bit := bits.bit_length() - 1)
        bits ^= 1 << bit
    return found
