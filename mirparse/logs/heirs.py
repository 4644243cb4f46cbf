"""Where one pass put each value."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from mirparse.core import MachineFunction, MachineInstr
from mirparse.logs.lineage import COPIES, code_in, counterparts
from mirparse.values.operands import StackRef
from mirparse.values.references import referent
from mirparse.values.registers import NO_REGISTER, RegisterOperand

# The new names of a value. One that other values share has the value's own operands, as 'line:position'.
Homes = dict[str, list[str] | None]


def heirs(old: MachineFunction, new: MachineFunction) -> dict[str, Homes]:
    """For each virtual register that is gone, and each stack slot that was renumbered or merged."""
    (earlier, old_slots), (present, new_slots) = old.derived(names_in), new.derived(names_in)
    if earlier <= present and (old_slots == new_slots or not new_slots):
        return {}
    pairs = counterparts(old, new)
    lineage = _RegisterLineage(old, new, pairs, earlier, present)
    found = {name: lineage.homes(name) for name in sorted(earlier - present)}
    return found | _slot_heirs(_renumbered_accesses(old, new) or pairs, old_slots)


def names_in(function: MachineFunction) -> tuple[set[str], list[int]]:
    """Its virtual registers, and the ids of its stack slots as it mentions them."""
    operands = [each for instr in code_in(function) for each in instr.content.operands]
    registers = {each.register.text for each in operands if type(each) is RegisterOperand}
    slots = [each.id for each in operands if type(each) is StackRef]
    return {each for each in registers if each[0] == "%"}, slots


def _registers(instr: MachineInstr) -> list[str]:
    operands = (each for each in instr.content.operands if type(each) is RegisterOperand)
    return [each.register.text for each in operands if each.register != NO_REGISTER]


def _virtual(instr: MachineInstr) -> list[str]:
    return [each for each in _registers(instr) if each[0] == "%"]


def _slots(instr: MachineInstr) -> list[str]:
    return [f"%stack.{each.id}" for each in instr.content.operands if type(each) is StackRef]


def _renumbered_accesses(old: MachineFunction, new: MachineFunction) -> dict[MachineInstr, MachineInstr]:
    """Paired in order, if they differ only in their slots. By likeness, swapped slots would seem to stay."""
    olds, news = (list(filter(_slots, code_in(side))) for side in (old, new))
    outlines = [[(each.opcode, _registers(each)) for each in side] for side in (olds, news)]
    pairs = dict(zip(olds, news, strict=True)) if outlines[0] == outlines[1] else {}
    moves = {move for x, y in pairs.items() for move in zip(_slots(x), _slots(y), strict=False)}
    return pairs if len(moves) == len(dict(moves)) else {}


def _slot_heirs(pairs: dict[MachineInstr, MachineInstr], old_slots: list[int]) -> dict[str, Homes]:
    moves = defaultdict[str, dict[str, list[str]]](dict)
    for before, after in pairs.items():
        for slot, heir in zip(_slots(before), _slots(after), strict=False):
            named = (*after.content.operands, *(each.pointer for each in after.content.memory_operands))
            places = (
                f"{after.line}:{at}" for at, each in enumerate(named) if each and referent(each) == heir
            )
            moves[slot].setdefault(heir, []).extend(places)
    # A slot that keeps some of its accesses was not renumbered; the others were paired by chance.
    moves.update({slot: {slot: homes[slot]} for slot, homes in moves.items() if slot in homes})
    tenants = Counter(heir for homes in moves.values() for heir in homes)
    found: dict[str, Homes] = {
        slot: {heir: places if tenants[heir] > 1 else None for heir, places in moves[slot].items()}
        for slot in (f"%stack.{each}" for each in dict.fromkeys(old_slots))
        if slot in moves or slot in tenants
    }
    return {slot: homes for slot, homes in found.items() if homes != {slot: None}}


class _Copies(defaultdict[str, set[str]]):
    """For each virtual register, those that some instructions copy it to or from."""

    def __init__(self, instrs: Iterable[MachineInstr]) -> None:
        super().__init__(set)
        for ends in (_virtual(instr) for instr in instrs if instr.opcode == "COPY"):
            for end in ends:
                self[end].update(ends)

    def rings(self, start: Iterable[str], without: set[str]) -> Iterator[set[str]]:
        """The start, then what is one copy away, then two."""
        seen, ring = set(start), set(start)
        while ring:
            yield ring
            ring = {other for each in ring for other in self[each] if other not in seen} - without
            seen |= ring


class _RegisterLineage:
    def __init__(
        self,
        old: MachineFunction,
        new: MachineFunction,
        pairs: dict[MachineInstr, MachineInstr],
        earlier: set[str],
        present: set[str],
    ) -> None:
        self.earlier, self.present = earlier, present
        kept = set(pairs.values())
        erased = [instr for instr in code_in(old) if instr not in pairs]
        self.joins, self.splits = _Copies(erased), _Copies(each for each in code_in(new) if each not in kept)
        # Where an instruction was rewritten, a load may have been folded into it.
        self.rewritten = {
            (name, instr.block and instr.block.number)
            for instr in erased
            if instr.opcode not in COPIES
            for name in _virtual(instr)
        }
        self.wholes = defaultdict[str, dict[str, None]](dict)  # the registers that stand in each one's place
        self.parts = defaultdict[str, dict[str, None]](dict)  # likewise, in that of its subregisters
        self.places = defaultdict[str, list[str]](list)
        self.defined: dict[tuple[MachineInstr, str], str] = {}  # the old name of each new def
        for before, after in pairs.items():
            self._add_replacements(before, after)
        self.spills = defaultdict[str, list[tuple[str, MachineInstr]]](list)  # the slot and its access
        for block in new.blocks:
            self._add_spills(old, block.instructions, kept)

    def _add_replacements(self, before: MachineInstr, after: MachineInstr) -> None:
        others = self.present.intersection(_registers(before))  # which commuting may have put there
        for at, (was, now) in enumerate(zip(before.content.operands, after.content.operands, strict=False)):
            if type(was) is RegisterOperand and type(now) is RegisterOperand and now.register != NO_REGISTER:
                name, heir = was.register.text, now.register.text
                if name[0] == "%" and name not in self.present and heir not in others:
                    (self.parts if was.subregister and heir[0] == "$" else self.wholes)[name][heir] = None
                    self.places[name].append(f"{after.line}:{at}")
                    if was.is_def:
                        self.defined[after, heir] = name

    def _add_spills(
        self, old: MachineFunction, instrs: Iterable[MachineInstr], kept: set[MachineInstr]
    ) -> None:
        """A physical register's store is the spill of the value that was last written to it."""
        writers: dict[str, MachineInstr] = {}
        for instr in instrs:
            accesses, slots = (
                instr.content.memory_operands,
                [e for e in instr.operands if type(e) is StackRef],
            )
            is_new = instr not in kept and slots and not any(map(old.lookup, slots))
            if is_new and len(accesses) == 1 and len(registers := _registers(instr)) == 1:
                [name] = registers
                if name[0] == "$":
                    name = self.defined.get((writers.get(name, instr), name), "") * _is_store(instr)
                self.spills[name] += [(slot, instr) for slot in _slots(instr)]
            writers |= {each.register.text: instr for each in instr.defs}

    def homes(self, name: str) -> Homes:
        found: Homes = {}
        for ring in self.joins.rings([name], set()):  # further than itself if only copies mentioned it
            places = [place for each in sorted(ring) for place in self.places[each]]
            for each in sorted(ring):
                for heir in [each] if each in self.present else self.wholes[each] or self.parts[each]:
                    found[heir] = places if heir[0] == "$" else None
            if found:
                break
        virtual = sorted(set[str]().union(*self.splits.rings(found, self.earlier)) - set(found))
        found |= dict.fromkeys(virtual)
        for slot, access in [spill for each in (name, *found) for spill in self.spills[each]]:
            is_reload = access.defs and (name, access.block and access.block.number) not in self.rewritten
            if _is_store(access) or is_reload:
                found[slot] = None
        return found


def _is_store(instr: MachineInstr) -> bool:
    [access] = instr.content.memory_operands
    return access.is_store and not access.is_load
