"""Follows a virtual register through the passes, to a physical register or a stack slot."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mirparse.comparing import Change, Sign
from mirparse.core import MachineFunction, MachineInstr
from mirparse.logs.lineage import COPIES, code_in, counterparts
from mirparse.logs.timeline import History, Step
from mirparse.values.operands import StackRef
from mirparse.values.registers import (
    NO_REGISTER,
    PhysicalRegister,
    Register,
    RegisterOperand,
    VirtualRegister,
)

Home = Register | StackRef


class Stage(NamedTuple):
    """A pass that made a value, changed its defs or uses, or gave it another place."""

    step: Step
    changes: list[Change]
    homes: list[Home]  # where it is afterwards; none if it is gone, or if the dumps do not show where


def follow(history: History, register: VirtualRegister | str) -> Iterator[Stage]:
    """Nothing if no dump has the register. A dump that cannot be read gives a last, empty stage."""
    register = virtual_register(register) if isinstance(register, str) else register
    trail: _Trail | None = None
    for step in history.steps():
        if trail is None and register.text not in step.snapshot.text:
            continue
        if step.snapshot.is_cut_off and trail:
            return
        if (function := step.snapshot.function) is None:
            yield Stage(step, [], [])
            return
        if trail is None:
            if instrs := _mentioning(function, {register}):
                trail = _Trail(function, register)
                yield Stage(step, [_change("+", each) for each in instrs], trail.homes())
        elif changes := trail.advance(function):
            yield Stage(step, changes, trail.homes())
        if trail and not (trail.virtual or trail.accesses):
            return


def virtual_register(text: str) -> VirtualRegister:
    name = text.removeprefix("%")
    if not name.replace("_", "a").isalnum() or not name.isascii():
        raise ValueError(f"expected a virtual register, such as %5, not '{text}'")
    return VirtualRegister(int(name) if name.isdecimal() else name)


def _registers(instr: MachineInstr) -> list[Register]:
    operands = (each for each in instr.content.operands if isinstance(each, RegisterOperand))
    return [each.register for each in operands if each.register != NO_REGISTER]


def _mentioning(function: MachineFunction, registers: set[Register]) -> list[MachineInstr]:
    return [instr for instr in code_in(function) if not registers.isdisjoint(_registers(instr))]


def _slots(instr: MachineInstr) -> list[StackRef]:
    return [StackRef(each.id) for each in instr.content.operands if isinstance(each, StackRef)]


def _change(sign: Sign, instr: MachineInstr) -> Change:
    assert instr.function and instr.block
    return Change(sign, instr.function.name, f"bb.{instr.block.number}", str(instr), instr.line)


class _Trail:
    """Where a value is in one function. A physical register is reused, so the trail ends there."""

    def __init__(self, function: MachineFunction, register: VirtualRegister) -> None:
        self.function = function
        self.virtual: set[Register] = {register}
        self.physical: set[Register] = set()
        self.accesses: list[MachineInstr] = []  # of its spill slots, which other values may come to share

    def homes(self) -> list[Home]:
        slots = {slot for instr in self.accesses for slot in _slots(instr)}
        groups: list[Iterable[Home]] = [self.virtual, self.physical, slots]
        return [
            home for group in groups for home in sorted(group, key=lambda each: (len(each.text), each.text))
        ]

    def advance(self, new: MachineFunction) -> list[Change]:
        """Moves on to the next dump. Gives the instructions that changed."""
        old, self.function = self.function, new
        olds = _mentioning(old, self.virtual)
        news = _mentioning(new, self.virtual)
        if not self.accesses and list(map(_placed, olds)) == list(map(_placed, news)):
            return []
        passing = _Passing(old, new)
        heirs = passing.heirs(self.virtual)
        spills = passing.spills(self.virtual, heirs)
        self.virtual = {each for each in self.virtual | heirs if each in passing.present}
        self.physical |= {each for each in heirs if isinstance(each, PhysicalRegister)}
        kept = {each: passing.pairs[each] for each in self.accesses if each in passing.pairs}
        recoloured = {old: new for old, new in kept.items() if _slots(new) and _slots(old) != _slots(new)}
        self.accesses = [*filter(_slots, kept.values()), *spills]

        renamed = [passing.pairs[each] for each in olds if each in passing.pairs]
        olds, news = [*olds, *recoloured], [*_mentioning(new, self.virtual), *renamed, *spills]
        news += recoloured.values()
        same = set(map(_placed, olds)).intersection(map(_placed, news))
        sides: list[tuple[Sign, MachineFunction, list[MachineInstr]]] = [("-", old, olds), ("+", new, news)]
        changes = [
            _change(sign, instr)
            for sign, function, instrs in sides
            for instr in sorted(set(instrs), key=function.position)
            if _placed(instr) not in same
        ]
        layout = {f"bb.{block.number}": position for position, block in enumerate(new.blocks)}
        return sorted(changes, key=lambda change: layout.get(change.block or "", len(layout)))


def _placed(instr: MachineInstr) -> tuple[int | None, str]:
    return instr.block.number if instr.block else None, str(instr)


class _Passing:
    """What one pass did to registers."""

    def __init__(self, old: MachineFunction, new: MachineFunction) -> None:
        self.old, self.new = old, new
        self.pairs = counterparts(old, new)
        self.earlier, self.present = (
            {
                each
                for instr in code_in(side)
                for each in _registers(instr)
                if isinstance(each, VirtualRegister)
            }
            for side in (old, new)
        )
        taken = set(self.pairs.values())
        self.erased = [instr for instr in code_in(old) if instr not in self.pairs]
        self.added = [instr for instr in code_in(new) if instr not in taken]

    def heirs(self, registers: set[Register]) -> set[Register]:
        """The registers that took the place of those that are gone."""
        gone, heirs = registers - self.present, set[Register]()
        while gone and not (heirs := self._replacements(gone) | (gone & self.present)):
            # All that mentioned it were copies, which the pass joined.
            if not (joined := _copied(self.erased, gone) - gone):
                break
            gone |= joined
        while split := _copied(self.added, heirs) - heirs - self.earlier:
            heirs |= split
        return heirs

    def _replacements(self, gone: set[Register]) -> set[Register]:
        whole: set[Register] = set()
        parts: set[Register] = set()
        for instr in filter(self.pairs.__contains__, _mentioning(self.old, gone)):
            others = self.present.intersection(_registers(instr))  # which commuting may have put there
            for before, after in zip(
                instr.content.operands, self.pairs[instr].content.operands, strict=False
            ):
                if not (isinstance(before, RegisterOperand) and isinstance(after, RegisterOperand)):
                    continue
                if before.register in gone and after.register not in others:
                    is_part = before.subregister and isinstance(after.register, PhysicalRegister)
                    (parts if is_part else whole).add(after.register)
        return (whole or parts) - {NO_REGISTER}

    def spills(self, followed: set[Register], heirs: set[Register]) -> list[MachineInstr]:
        """The added instructions that do nothing but store or load an heir, in a new stack object."""
        mentions = _mentioning(self.old, followed)
        changed_defs = {
            instr.block.number
            for instr in mentions
            if instr.block and instr not in self.pairs and instr.opcode not in COPIES
        }
        definitions = {
            (self.pairs[instr], after.register)
            for instr in filter(self.pairs.__contains__, mentions)
            for before, after in zip(instr.defs, self.pairs[instr].defs, strict=False)
            if before.register in followed
        }
        found = []
        for instr in self.added if heirs else ():
            accesses, registers = instr.content.memory_operands, _registers(instr)
            if len(accesses) != 1 or len(registers) != 1 or registers[0] not in heirs:
                continue
            if not _slots(instr) or any(map(self.old.lookup, _slots(instr))):
                continue
            assert instr.block
            is_store = accesses[0].is_store and not accesses[0].is_load
            if isinstance(registers[0], PhysicalRegister):  # then only its place shows which value it is
                above = instr.block.instructions[: instr.block.instructions.index(instr)]
                writers = (
                    each for each in reversed(above) if registers[0] in (d.register for d in each.defs)
                )
                found += [instr] * (is_store and (next(writers, None), registers[0]) in definitions)
            elif is_store or (instr.defs and instr.block.number not in changed_defs):  # else it may be folded
                found.append(instr)
        return found


def _copied(instrs: list[MachineInstr], registers: set[Register]) -> set[Register]:
    """The virtual registers that these instructions copy to or from any of `registers`."""
    copies = (_registers(instr) for instr in instrs if instr.opcode == "COPY")
    joined = (each for ends in copies if not registers.isdisjoint(ends) for each in ends)
    return {each for each in joined if isinstance(each, VirtualRegister)}
