"""What an instruction, or a bundle, does to the registers that are live."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from mirparse.analysis.register_infos import register_infos
from mirparse.core import MachineFunction, MachineInstr
from mirparse.values.operands import BlockRef, Immediate
from mirparse.values.registers import (
    NO_REGISTER,
    PhysicalRegister,
    Register,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.values.statements import DEBUG_OPCODES, PHIS, Instruction

ALL_LANES = (1 << 64) - 1

# A virtual register by its name, or a physical one as '$eax'.
Key = int | str
Lanes = dict[Key, int]


class Effect(NamedTuple):
    writes: Lanes
    reads: Lanes
    survivors: frozenset[frozenset[str]] = frozenset()  # of each of its masks
    phi_inputs: tuple[tuple[int, Key, int], ...] = ()  # a predecessor's number, and what is read at its end


NO_EFFECT = Effect({}, {})
_READS_NOTHING = frozenset({"undef", "internal"})


def key_of(register: Register) -> Key:
    return register.text if type(register) is PhysicalRegister else register.name


def is_physical(key: Key) -> bool:
    return type(key) is str and key[0] == "$"


class Effects:
    """Without the target, a register overlaps only itself, and masks and partial defs write nothing."""

    def __init__(self, function: MachineFunction, physical: bool) -> None:
        self.function = function
        self.physical = physical  # whether those registers count
        self.target = function.target
        self._single: dict[int, tuple[Instruction, Effect]] = {}  # by the id of a shared instruction
        self.registers = register_infos(function)  # as they were when first asked for
        self._class_lanes: dict[str | None, int] = {"_": ALL_LANES}
        self._parts: dict[str, Lanes] = {}
        self._aliases: dict[str, Lanes] = {}

    def bundles(self, instrs: Iterable[MachineInstr]) -> list[tuple[MachineInstr, Effect]]:
        """Each head with its bundle's effect."""
        found: list[tuple[MachineInstr, Effect]] = []
        for instr in instrs:
            content = instr.content
            _, effect = self._single.get(id(content)) or self._single.setdefault(
                id(content), (content, self._of(content))
            )
            if instr.bundled:
                instr, so_far = found.pop()
                effect = Effect(
                    merged(so_far.writes, effect.writes),
                    merged(so_far.reads, effect.reads),
                    so_far.survivors | effect.survivors,
                    so_far.phi_inputs + effect.phi_inputs,
                )
            found.append((instr, effect))
        return found

    @cached_property
    def restored(self) -> Lanes:
        """The callee-saved registers that are live at a return."""
        slots = [*self.function.fixed_stack, *self.function.stack] if self.physical else []
        saved = (slot["callee-saved-register"] for slot in slots if slot["callee-saved-restored"])
        return {key: ALL_LANES for register in saved if register for key in self.parts(register.name)}

    def class_of(self, name: Key) -> str | None:
        return self.registers[name].class_or_bank

    def has_same_classes(self, edited: Iterable[MachineInstr]) -> bool:
        """Whether the edits have left their registers' classes, and so their lanes, as they were."""
        return all(
            self.function.register_info(operand).class_or_bank == self.class_of(operand.register.name)
            for instr in edited
            for operand in instr.content.operands
            if isinstance(operand, RegisterOperand) and isinstance(operand.register, VirtualRegister)
        )

    def _phi_inputs(self, phi: Instruction) -> Iterator[tuple[int, Key, int]]:
        for value, source in zip(phi.operands[1::2], phi.operands[2::2], strict=False):
            if isinstance(value, RegisterOperand) and isinstance(source, BlockRef) and not value.is_undef:
                yield source.number, key_of(value.register), self.lanes(value)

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

    def _of(self, content: Instruction) -> Effect:
        if content.opcode in DEBUG_OPCODES:
            return NO_EFFECT
        is_phi = content.opcode in PHIS
        writes: Lanes = {}
        reads: Lanes = {}
        survivors = NO_EFFECT.survivors
        for operand in content.operands:
            if type(operand) is not RegisterOperand:
                if self.physical and type(operand) is not Immediate and self.target:
                    kept = self.target.preserved_by(operand)
                    survivors = survivors if kept is None else survivors | {kept}
            elif type(register := operand.register) is VirtualRegister:
                name = register.name
                if operand.is_def:
                    is_whole = not operand.subregister or operand.is_undef
                    lanes = ALL_LANES if is_whole else self.lanes(operand) % ALL_LANES
                    writes[name] = writes[name] | lanes if name in writes else lanes
                elif not is_phi and operand.flags.isdisjoint(_READS_NOTHING):
                    lanes = self._all_lanes(name)
                    if operand.subregister:
                        lanes &= self.lanes(operand)
                    reads[name] = reads[name] | lanes if name in reads else lanes
            elif self.physical and register.name != NO_REGISTER.name:
                if operand.is_def:
                    writes |= self._overlaps(str(register.name))
                elif not is_phi and operand.flags.isdisjoint(_READS_NOTHING):
                    reads |= self.parts(str(register.name))
        if not (writes or reads or survivors or is_phi):
            return NO_EFFECT
        return Effect(writes, reads, survivors, tuple(self._phi_inputs(content)) if is_phi else ())

    def _all_lanes(self, register: Key) -> int:
        if (name := self.registers[register].class_or_bank) not in self._class_lanes:
            its_class = self.target.register_file.register_class(name) if self.target and name else None
            self._class_lanes[name] = its_class.lanes if its_class and its_class.parts else ALL_LANES
        return self._class_lanes[name]


def merged(first: Lanes, second: Lanes) -> Lanes:
    return first | {key: first.get(key, 0) | lanes for key, lanes in second.items()}


def in_sequence(effects: list[Effect]) -> Effect:
    """The one effect of several that follow one another."""
    effects = [effect for effect in effects if effect is not NO_EFFECT]
    if len(effects) < 2:
        return effects[0] if effects else NO_EFFECT
    writes: Lanes = {}
    reads: Lanes = {}
    survivors, phi_inputs = NO_EFFECT.survivors, list[tuple[int, Key, int]]()
    for effect in reversed(effects):
        step_back(reads, effect)
        for key, lanes in effect.writes.items():
            writes[key] = writes[key] | lanes if key in writes else lanes
        if effect.survivors:
            survivors |= effect.survivors
        if effect.phi_inputs:
            phi_inputs[:0] = effect.phi_inputs
    return Effect(writes, reads, survivors, tuple(phi_inputs))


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
