"""Follows a value through the passes, from a virtual register to a physical one or a stack slot."""

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from mirparse.comparing import Change, Sign
from mirparse.core import MachineFunction, MachineInstr
from mirparse.diagnostics import MirError
from mirparse.logs.heirs import heirs, names_in
from mirparse.logs.lineage import code_in
from mirparse.logs.timeline import History, Step
from mirparse.syntax import fragments
from mirparse.values.base import Value
from mirparse.values.operands import BlockRef, StackRef
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand, VirtualRegister

Home = Register | StackRef


class Stage(NamedTuple):
    """A pass that made a value, changed its defs or uses, or gave it another place."""

    step: Step
    changes: list[Change]
    homes: list[Home]  # where it is afterwards; none if it is gone, or if the dumps do not show where


def home_named(text: str) -> Home:
    """ValueError unless it is a register or a stack slot."""
    try:
        found = fragments.read("operand", text if text.startswith(("%", "$")) else f"%{text}")
    except MirError:
        found = None
    if isinstance(found, StackRef):
        return StackRef(found.id)
    if not isinstance(found, RegisterOperand):
        raise ValueError(f"expected a register or a stack slot, such as %5, $eax or %stack.2, not '{text}'")
    return found.register


def origins(history: History, home: Home | str) -> list[VirtualRegister]:
    """The virtual registers that end in a physical register or a slot, as they were before allocation."""
    home = home_named(home) if isinstance(home, str) else home
    if isinstance(home, VirtualRegister):
        return [home]
    passes, wanted = [], {home.text}
    for step in history.steps():
        if step.previous and (old := step.previous.function) and (new := step.snapshot.function):
            passes.append((heirs(old, new), old.derived(names_in)[0]))
            if isinstance(home, PhysicalRegister) and new.target and home.name in new.target.registers:
                wanted = {f"${each}" for each in new.target.overlaps(home.name)}
    for moves, earlier in reversed(passes):
        made = wanted - earlier  # by this pass, or by one before it
        sources = {name for name, homes in moves.items() if not made.isdisjoint(homes)}
        replaced = {each for homes in moves.values() for each in homes if _is_virtual(each) or each in moves}
        wanted = wanted - (made & (replaced | moves.keys())) | sources
    homes = map(home_named, sorted(wanted, key=_in_order))
    return [each for each in homes if isinstance(each, VirtualRegister)]


def follow(history: History, register: VirtualRegister | str) -> Iterator[Stage]:
    """Nothing if no dump has the register. A dump that cannot be read gives a last, empty stage.

    A pass that changed only flags or the numbers of blocks gives none.
    """
    start = (home_named(register) if isinstance(register, str) else register).text
    homes: set[str] = set()
    for step in history.steps():
        if not homes and start not in step.snapshot.text:
            continue
        if step.snapshot.is_cut_off and homes:
            return
        if (new := step.snapshot.function) is None:
            yield Stage(step, [], [])
            return
        old = step.previous.function if step.previous and homes else None
        changes, homes = (
            _advance(old, new, homes)
            if old
            else ([_change("+", each) for each in _mentioning(new, {start})], {start})
        )
        if changes:
            yield Stage(step, changes, list(map(home_named, sorted(homes, key=_in_order))))
        elif not old:
            homes = set()
        if old and not (any(map(_is_virtual, homes)) or new.derived(names_in)[1]):
            return  # a physical register is used again, so the trail ends there


def _advance(old: MachineFunction, new: MachineFunction, homes: set[str]) -> tuple[list[Change], set[str]]:
    moves = heirs(old, new)
    moved = {name: places for each in sorted(homes & moves.keys()) for name, places in moves[each].items()}
    virtual = set(filter(_is_virtual, homes))
    olds = _mentioning(old, virtual | (homes & moves.keys()))
    lines = {int(place.partition(":")[0]) for places in moved.values() for place in places or ()}
    whole = virtual - moves.keys() | {name for name, places in moved.items() if places is None}
    news = [instr for instr in code_in(new) if instr.line in lines or not whole.isdisjoint(_names(instr))]
    before, after = (Counter(map(_essence, each)) for each in (olds, news))
    lost, gained = before - after, after - before
    changes = [_change("-", each) for each in olds if _essence(each) in lost]
    changes += (_change("+", each) for each in news if _essence(each) in gained)
    layout = {f"bb.{block.number}": position for position, block in enumerate(new.blocks)}
    changes.sort(key=lambda change: layout.get(change.block or "", len(layout)))
    return changes, homes - moves.keys() | moved.keys()


def _is_virtual(name: str) -> bool:
    return name[0] == "%" and not name.startswith("%stack.")


def _in_order(name: str) -> tuple[bool, bool, int, str]:
    return not _is_virtual(name), name[0] == "%", len(name), name


def _names(instr: MachineInstr) -> Iterator[str]:
    for each in instr.content.operands:
        if isinstance(each, RegisterOperand | StackRef):
            yield each.register.text if isinstance(each, RegisterOperand) else StackRef(each.id).text


def _mentioning(function: MachineFunction, names: set[str]) -> list[MachineInstr]:
    return [instr for instr in code_in(function) if not names.isdisjoint(_names(instr))]


def _essence(instr: MachineInstr) -> Hashable:
    """An instruction and its block, without flags, and with blocks by their IR names where they have them."""

    def plain(value: Value) -> Value:
        if isinstance(value, RegisterOperand):
            return value.replace(flags=frozenset(), tied_to=None)
        return BlockRef(0) if isinstance(value, BlockRef) else value

    label = instr.block.label if instr.block else None
    place = label and (label.name or label.ir_block or label.number)
    return place, instr.content.replace(flags=frozenset()).rewrite(plain)


def _change(sign: Sign, instr: MachineInstr) -> Change:
    assert instr.function and instr.block
    return Change(sign, instr.function.name, f"bb.{instr.block.number}", str(instr), instr.line)
