"""Finds the reads that an edit has left without a def, and mends them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.base import amended
from mirparse.values.operands import BlockRef
from mirparse.values.registers import (
    NO_REGISTER,
    PhysicalRegister,
    Register,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.values.statements import PHIS

_ENTERED_FROM_OUTSIDE = ("landing-pad", "inlineasm-br-indirect-target")


class Read(NamedTuple):
    node: MachineInstr | MachineBasicBlock  # a block reads its live-ins
    register: Register
    source: BlockRef | None = None  # the predecessor from which a PHI takes it


@contextmanager
def reads_mended(function: MachineFunction, *, prefers_undef: bool = False) -> Iterator[None]:
    """For an edit that may cut reads off from their defs. Such a read becomes `undef`, or in SSA form,
    where passes expect a def, reads an IMPLICIT_DEF.

    What was undefined before stays so, as that may be the very fault that is being reduced.
    """
    known = set(_Definitions(function).undefined_reads())
    wants_defs = (
        function.computed_properties()["isSSA"] and function.is_ssa is not False and not prefers_undef
    )
    yield
    stand_ins: dict[Register, VirtualRegister] = {}
    for read in list(_Definitions(function).undefined_reads()):
        node, register, _ = read
        if read in known:
            continue
        if isinstance(node, MachineBasicBlock):
            node.liveins = [each for each in node.liveins if each.register != register]
        elif isinstance(register, VirtualRegister) and (wants_defs or _is_generic(function, register)):
            if register not in stand_ins:
                stand_ins[register] = _stand_in(function, register)
            for position, operand in _operands(node, read):
                node.operands[position] = amended(
                    operand, register=stand_ins[register], flags=operand.flags - {"killed"}
                )
        else:
            for position, operand in _operands(node, read):
                node.operands[position] = amended(operand, flags=operand.flags - {"killed"} | {"undef"})


def implicit_def(function: MachineFunction, defined: RegisterOperand) -> MachineInstr:
    opcode = "G_IMPLICIT_DEF" if _is_generic(function, defined.register) else "IMPLICIT_DEF"
    flags = defined.flags & {"undef", "renamable"}
    return MachineInstr(opcode, [amended(defined, is_implicit=False, flags=flags, tied_to=None)])


def _is_generic(function: MachineFunction, register: Register) -> bool:
    """llc allows no `undef` read of such a register."""
    info = function.register_info(register)
    return info.type is not None and (info.class_or_bank in (None, "_") or info.is_bank is not False)


def _stand_in(function: MachineFunction, register: VirtualRegister) -> VirtualRegister:
    info = function.register_info(register)
    new = function.new_register(info.class_or_bank or "_", info.type)
    function.blocks[0].instructions.insert(0, implicit_def(function, RegisterOperand(new, is_def=True)))
    return new


def _operands(instr: MachineInstr, read: Read) -> list[tuple[int, RegisterOperand]]:
    return [(position, operand) for position, operand, each in _reads(instr) if each == read]


def _reads(instr: MachineInstr) -> Iterator[tuple[int, RegisterOperand, Read]]:
    """A def of a subregister reads the rest of its register."""
    operands = instr.content.operands
    for position, operand in enumerate(() if instr.is_debug else operands):
        if not isinstance(operand, RegisterOperand) or operand.flags & {"undef", "internal"}:
            continue
        if operand.subregister or not operand.is_def:
            following = operands[position + 1 : position + 2] if instr.opcode in PHIS else ()
            source = next((each for each in following if isinstance(each, BlockRef)), None)
            yield position, operand, Read(instr, operand.register, source)


class _Definitions:
    """Which registers hold a value on every path, by the verifier's rules. A set of them is an int's bits."""

    def __init__(self, function: MachineFunction) -> None:
        self.function, self.target = function, function.target
        self.bit_of_part: dict[str, int] = {}
        self.bits_of_register: dict[Register, int] = {}
        self.physical = 0
        self.sources = {block: [edge.source for edge in block.in_edges()] for block in function.blocks}
        written = [each.register for instr in function.instructions() for each in instr.defs]
        self.written = self._union(written)
        for register in {each.register for block in function.blocks for each in block.liveins}:
            self.bits(register)
        self.at_end = dict.fromkeys(function.blocks, -1)
        self._solve()

    def _solve(self) -> None:
        effects = {block: self._effect(list(block.instructions)) for block in self.at_end}
        has_changed = True
        while has_changed:
            has_changed = False
            for block, (ended, begun) in effects.items():
                at_end = self._at_start(block) & ~ended | begun
                has_changed |= at_end != self.at_end[block]
                self.at_end[block] = at_end

    def undefined_reads(self) -> Iterator[Read]:
        for block in self.at_end:
            defined = self._at_start(block)
            reads = (Read(block, each.register) for each in block.liveins)
            yield from (read for read in reads if self._lacks(defined, read.register))
            for bundle in (instr.bundle() for instr in block.instructions if not instr.bundled):
                for read in (read for instr in bundle for _, _, read in _reads(instr)):
                    source = read.source and self.function.blocks.get(read.source.number)
                    if self._lacks(self.at_end[source] if source else defined, read.register):
                        yield read
                ended, begun = self._effect(bundle)
                defined = defined & ~ended | begun

    def _lacks(self, defined: int, register: Register) -> bool:
        if isinstance(register, PhysicalRegister):
            is_reserved = self.target and register.name in self.target.register_file.always_reserved
            if is_reserved or register == NO_REGISTER or not self.function.tracks_reg_liveness:
                return False
        return not defined & self.bits(register)

    def _at_start(self, block: MachineBasicBlock) -> int:
        listed = self._union([each.register for each in block.liveins])
        if block is self.function.blocks[0]:
            return listed
        defined = self.written & ~self.physical | listed
        for source in self.sources[block]:
            defined &= self.at_end[source]
        return defined if block.label.flags.isdisjoint(_ENTERED_FROM_OUTSIDE) else defined | listed

    def _effect(self, instrs: list[MachineInstr]) -> tuple[int, int]:
        """The registers whose values end in these instructions, and those that they leave defined."""
        ended = begun = 0
        for instr in instrs:
            ends = begins = 0
            for operand in instr.content.operands:
                if not isinstance(operand, RegisterOperand):
                    if self.target and (kept := self.target.preserved_by(operand)) is not None:
                        ends |= self.physical & ~sum(self.bit_of_part.get(f"${name}", 0) for name in kept)
                elif operand.is_dead or (operand.is_killed and instr.opcode not in PHIS):
                    ends |= self.bits(operand.register)
                elif operand.is_def:
                    begins |= self.bits(operand.register)
            ended |= ends
            begun = (begun if instr.bundled else begun & ~ends) | begins
        return ended, begun

    def _union(self, registers: list[Register]) -> int:
        found = 0
        for register in registers:
            found |= self.bits(register)
        return found

    def bits(self, register: Register) -> int:
        """One for a virtual register, and one for each subregister of a physical one."""
        if register not in self.bits_of_register:
            parts = [register.text]
            if isinstance(register, PhysicalRegister) and self.target:
                parts = [f"${name}" for name in self.target.register_file.subregisters(register.name)]
            bits = sum(self.bit_of_part.setdefault(part, 1 << len(self.bit_of_part)) for part in parts)
            self.bits_of_register[register] = bits
            self.physical |= bits * isinstance(register, PhysicalRegister)
        return self.bits_of_register[register]
