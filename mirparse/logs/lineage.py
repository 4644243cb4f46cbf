"""Which instruction of one dump became which of the next, where the two dumps show that."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

from mirparse.core import MachineFunction, MachineInstr
from mirparse.values.operands import StackRef
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import is_implicit

Likeness = Callable[[MachineInstr], Hashable]

COPIES = frozenset({"COPY", "SUBREG_TO_REG", "INSERT_SUBREG"})


def code_in(function: MachineFunction) -> list[MachineInstr]:
    return [instr for instr in function.instructions() if not instr.is_debug]


def counterparts(old: MachineFunction, new: MachineFunction) -> dict[MachineInstr, MachineInstr]:
    """Instructions are paired, in order, only if as many of one likeness are left in both blocks."""
    olds, news = code_in(old), code_in(new)
    found: dict[MachineInstr, MachineInstr] = {}
    shared = set(old.virtual_registers()).intersection(new.virtual_registers())
    for likeness in _likenesses(shared, _have_same_slots(olds, news)):
        groups = defaultdict[Hashable, tuple[list[MachineInstr], list[MachineInstr]]](lambda: ([], []))
        for side, instrs in enumerate((olds, news)):
            for instr in instrs:
                groups[instr.block and instr.block.number, instr.opcode, likeness(instr)][side].append(instr)
        for before, after in groups.values():
            found |= zip(before, after, strict=True) if len(before) == len(after) else ()
        taken = set(found.values())
        olds, news = (
            [each for each in olds if each not in found],
            [each for each in news if each not in taken],
        )
    return found


def _have_same_slots(olds: list[MachineInstr], news: list[MachineInstr]) -> bool:
    """Whether slot indexes name the same instructions in both. A pass that inserts many renumbers them."""
    opcodes = {instr.slot_index: instr.opcode for instr in olds if instr.slot_index}
    pairs = [(opcodes.get(instr.slot_index), instr.opcode) for instr in news if instr.slot_index]
    return bool(pairs) and all(before == after or before in COPIES for before, after in pairs)


def _likenesses(shared: set[VirtualRegister], has_slots: bool) -> Iterator[Likeness]:
    """The surest first."""

    def outline(shows: Callable[[RegisterOperand], bool]) -> Likeness:
        return lambda instr: tuple(
            (each.register if shows(each) else None) if isinstance(each, RegisterOperand) else each
            for each in instr.content.operands
            if not is_implicit(each) and type(each) is not StackRef
        )

    if has_slots:
        yield lambda instr: instr.slot_index
    yield lambda instr: tuple(getattr(each, "register", each) for each in instr.content.operands)
    yield outline(
        lambda operand: operand.register in shared or not isinstance(operand.register, VirtualRegister)
    )
    yield outline(lambda operand: operand.is_def)
    yield outline(lambda operand: False)
