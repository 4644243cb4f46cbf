"""Mends the reads that an edit has left without a def."""

from collections.abc import Iterator
from contextlib import contextmanager

from mirparse.analysis.definedness import ENTERED_FROM_OUTSIDE, Definedness
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, Mention
from mirparse.values.registers import Register, RegisterOperand, VirtualRegister
from mirparse.values.statements import LiveIn


@contextmanager
def reads_mended(function: MachineFunction, *, prefers_undef: bool = False) -> Iterator[None]:
    """For an edit that may cut reads off from their defs. Such a read becomes `undef`, or in SSA form,
    where passes expect a def, reads an IMPLICIT_DEF.

    What the verifier refused before stays so, as that may be the very fault that is being reduced.
    """
    before = Definedness(function)
    faults = {(each.instr, each.operand.register) for each in _unmet_reads(before)}
    unmet = _unmet_liveins(before)
    wants_defs = (
        function.computed_properties()["isSSA"] and function.is_ssa is not False and not prefers_undef
    )
    yield
    after = Definedness(function)
    while lost := _unmet_liveins(after) - unmet:
        for block, livein in lost:
            block.liveins.remove(livein)
        after = Definedness(function)
    stand_ins: dict[Register, VirtualRegister] = {}
    for instr, position, operand in _unmet_reads(after):
        register, flags = operand.register, operand.flags - {"killed"}
        if (instr, register) in faults:
            continue
        if isinstance(register, VirtualRegister) and (wants_defs or _is_generic(function, register)):
            if register not in stand_ins:
                stand_ins[register] = _stand_in(function, register)
            instr.operands[position] = operand.replace(register=stand_ins[register], flags=flags)
        else:
            instr.operands[position] = operand.replace(flags=flags | {"undef"})


def _unmet_reads(found: Definedness) -> list[Mention]:
    return list(dict.fromkeys([*(each.read for each in found.reads), *found.early_reads()]))


def _unmet_liveins(found: Definedness) -> set[tuple[MachineBasicBlock, LiveIn]]:
    return {
        (each.block, each.livein)
        for each in found.liveins()
        if not each.block.label.flags & ENTERED_FROM_OUTSIDE
    }


def implicit_def(function: MachineFunction, defined: RegisterOperand) -> MachineInstr:
    opcode = "G_IMPLICIT_DEF" if _is_generic(function, defined.register) else "IMPLICIT_DEF"
    flags = defined.flags & {"undef", "renamable"}
    return MachineInstr(opcode, [defined.replace(is_implicit=False, flags=flags, tied_to=None)])


def _is_generic(function: MachineFunction, register: Register) -> bool:
    """llc allows no `undef` read of such a register."""
    info = function.register_info(register)
    return info.type is not None and (info.class_or_bank in (None, "_") or info.is_bank is not False)


def _stand_in(function: MachineFunction, register: VirtualRegister) -> VirtualRegister:
    info = function.register_info(register)
    new = function.new_register(info.class_or_bank or "_", info.type)
    function.blocks[0].instructions.insert(0, implicit_def(function, RegisterOperand(new, is_def=True)))
    return new
