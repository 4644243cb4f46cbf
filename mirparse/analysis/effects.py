"""What an instruction, or a bundle, does to the registers that are live."""

from collections.abc import Iterator
from typing import NamedTuple

from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.operands import BlockRef
from mirparse.values.registers import NO_REGISTER, PhysicalRegister, RegisterOperand
from mirparse.values.statements import PHIS

ALL_LANES = (1 << 64) - 1

# A virtual register by its name, or a physical one as '$eax'.
Key = int | str
Lanes = dict[Key, int]


class Effect(NamedTuple):
    writes: Lanes
    reads: Lanes
    survivors: tuple[frozenset[str], ...] = ()  # of each of its masks


def key_of(operand: RegisterOperand) -> Key:
    register = operand.register
    return register.text if type(register) is PhysicalRegister else register.name


def is_physical(key: Key) -> bool:
    return type(key) is str and key[0] == "$"


class Effects:
    """Without the target, a register overlaps only itself, and masks and partial defs write nothing."""

    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.target = function.target
        self._single: dict[int, Effect] = {}  # by the id of a shared instruction
        self._parts: dict[str, Lanes] = {}
        self._aliases: dict[str, Lanes] = {}

    def bundles(self, block: MachineBasicBlock) -> list[tuple[MachineInstr, Effect]]:
        """Each head with its bundle's effect."""
        found: list[tuple[MachineInstr, Effect]] = []
        for instr in block.instructions:
            effect = self._single.get(id(instr.content)) or self._single.setdefault(
                id(instr.content), self._of(instr)
            )
            if instr.bundled:
                head, so_far = found.pop()
                writes, reads = (_merged(a, b) for a, b in zip(so_far[:2], effect[:2], strict=True))
                instr, effect = head, Effect(writes, reads, so_far.survivors + effect.survivors)
            found.append((instr, effect))
        return found

    def phi_inputs(self, block: MachineBasicBlock) -> Iterator[tuple[int, Key, int]]:
        """The number of each predecessor, with what is read at its end."""
        for instr in block.instructions:
            if instr.opcode not in PHIS:
                break
            operands = instr.content.operands
            for value, source in zip(operands[1::2], operands[2::2], strict=False):
                if isinstance(value, RegisterOperand) and isinstance(source, BlockRef) and not value.is_undef:
                    yield source.number, key_of(value), self.lanes(value)

    def lanes(self, operand: RegisterOperand) -> int:
        index = operand.subregister and self.target and self.target.register_file.index(operand.subregister)
        return index.lanes if index else ALL_LANES

    def parts(self, name: str) -> Lanes:
        if name not in self._parts:
            names = self.target.register_file.subregisters(name) if self.target else [name]
            self._parts[name] = dict.fromkeys((f"${each}" for each in names), ALL_LANES)
        return self._parts[name]

    def _overlaps(self, name: str) -> Lanes:
        if name not in self._aliases:
            names = self.target.overlaps(name) if self.target and name in self.target.registers else [name]
            self._aliases[name] = dict.fromkeys((f"${each}" for each in names), ALL_LANES)
        return self._aliases[name]

    def _of(self, instr: MachineInstr) -> Effect:
        writes: Lanes = {}
        reads: Lanes = {}
        survivors = []
        for operand in () if instr.is_debug else instr.content.operands:
            if not isinstance(operand, RegisterOperand):
                if self.target and (kept := self.target.preserved_by(operand)) is not None:
                    survivors.append(kept)
            elif operand.register == NO_REGISTER:
                continue
            elif operand.is_def and isinstance(operand.register, PhysicalRegister):
                writes |= self._overlaps(operand.register.name)
            elif operand.is_def:
                lanes = (
                    ALL_LANES
                    if operand.is_undef or not operand.subregister
                    else self.lanes(operand) % ALL_LANES
                )
                writes[key_of(operand)] = writes.get(key_of(operand), 0) | lanes
            elif operand.flags & {"undef", "internal"} or instr.opcode in PHIS:
                continue
            elif isinstance(operand.register, PhysicalRegister):
                reads |= self.parts(operand.register.name)
            else:
                reads[key_of(operand)] = reads.get(key_of(operand), 0) | (
                    self.lanes(operand) & self._all_lanes(operand)
                )
        return Effect(writes, reads, tuple(survivors))

    def _all_lanes(self, operand: RegisterOperand) -> int:
        name = self.function.register_info(operand).class_or_bank
        its_class = (
            self.target.register_file.register_class(name) if self.target and name and name != "_" else None
        )
        return its_class.lanes if its_class and its_class.parts else ALL_LANES


def _merged(first: Lanes, second: Lanes) -> Lanes:
    return first | {key: first.get(key, 0) | lanes for key, lanes in second.items()}


def step_back(live: Lanes, effect: Effect) -> Lanes:
    """From after an instruction to before it. Gives what the changed entries were, with 0 for dead."""
    was: Lanes = {}
    for key in live.keys() & effect.writes.keys():
        was[key] = live[key]
        if left := live[key] & ~effect.writes[key]:
            live[key] = left
        else:
            del live[key]
    for kept in effect.survivors:
        for key in [each for each in live if is_physical(each) and each[1:] not in kept]:  # type: ignore[index]
            was.setdefault(key, live.pop(key))
    for key, lanes in effect.reads.items():
        was.setdefault(key, old := live.get(key, 0))
        live[key] = old | lanes
    return was
