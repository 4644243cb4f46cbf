"""What an instruction or a bundle reads, writes, kills and clobbers. All that follows registers asks here."""

from collections.abc import Iterable
from typing import NamedTuple

from mirparse.analysis.dataflow import PHYSICAL, Key, PartsByKey, merged
from mirparse.analysis.register_infos import register_infos
from mirparse.core import MachineFunction, MachineInstr
from mirparse.memo import IdentityMemo, memoized
from mirparse.targets import Target
from mirparse.targets.parts import ALL_PARTS
from mirparse.values.operands import BlockRef
from mirparse.values.registers import (
    MASKS,
    NO_REGISTER,
    PhysicalRegister,
    Register,
    RegisterOperand,
    ShortenedRegisterMask,
)
from mirparse.values.statements import DEBUG_OPCODES, PHIS, Instruction


class Access(NamedTuple):
    """A register operand, and the parts that it names."""

    position: int
    operand: RegisterOperand
    key: Key
    parts: int


class Effect(NamedTuple):
    """A def of a subregister leaves the other parts as they were, unless it is `undef`."""

    reads: PartsByKey  # from before it, so not by an `internal` use or a PHI
    writes: PartsByKey  # by its defs and its masks
    uses: tuple[Access, ...] = ()  # all but those that are `undef`
    defs: tuple[Access, ...] = ()
    ends: tuple[Access, ...] = ()  # those that are said to be `killed` or `dead`
    clobbers: int = 0  # the physical parts that a mask does not preserve
    may_clobber: int = 0  # likewise, for a mask that the tables lack or that a dump cuts short
    phi_inputs: tuple[tuple[int, Access], ...] = ()  # a predecessor's number, and what is read at its end
    defines_part: bool = False  # of a virtual register


NO_EFFECT = Effect({}, {})


def place_of(register: Register, target: Target | None) -> tuple[Key, int]:
    """The key and the parts of a whole register. A physical one that the tables lack overlaps only itself."""
    if type(register) is not PhysicalRegister:
        return register.name, ALL_PARTS
    parts = target.parts.of_register[register.name] if target else 0
    return (PHYSICAL, parts) if parts else (register.text, ALL_PARTS)


def _not_preserved(target: Target, kept: frozenset[str]) -> int:
    return ~(target.parts.of_registers[kept] | target.parts.of_reserved[target.register_file.always_reserved])


def _effect(content: Instruction, target: Target | None) -> Effect:
    if content.opcode in DEBUG_OPCODES:
        return NO_EFFECT
    reads: PartsByKey = {}
    writes: PartsByKey = {}
    uses, defs, ends = [], [], []
    phi_inputs: list[tuple[int, Access]] = []
    clobbers = may_clobber = 0
    is_phi, defines_part = content.opcode in PHIS, False
    for position, operand in enumerate(content.operands):
        if type(operand) is not RegisterOperand:
            if type(operand) in MASKS:
                kept = target.preserved_by(operand) if target else None
                lost = _not_preserved(target, kept or frozenset()) if target else ALL_PARTS
                if kept is None or type(operand) is ShortenedRegisterMask:
                    may_clobber |= lost
                else:
                    clobbers |= lost
            continue
        register, flags = operand.register, operand.flags
        if register.name == NO_REGISTER.name and type(register) is PhysicalRegister:
            continue
        key, parts = place_of(register, target)
        index = target.parts.of_index[operand.subregister] if operand.subregister and target else 0
        access = Access(position, operand, key, index or parts)
        if operand.is_def:
            defs.append(access)
            if key == PHYSICAL and target:
                parts = target.parts.written_with[str(register.name)]
            elif operand.subregister and "undef" not in flags:
                parts, defines_part = index, True
            writes[key] = writes.get(key, 0) | parts
        elif "undef" in flags:
            continue
        else:
            uses.append(access)
            if is_phi:
                sources = (
                    each for each in content.operands[position + 1 : position + 2] if type(each) is BlockRef
                )
                phi_inputs += ((source.number, access) for source in sources)
            elif "internal" not in flags:
                reads[key] = reads.get(key, 0) | access.parts
        if flags and ("dead" in flags or ("killed" in flags and not is_phi and "internal" not in flags)):
            ends.append(access)
    if clobbers:
        writes[PHYSICAL] = writes.get(PHYSICAL, 0) | clobbers
    return Effect(
        reads, writes, (*uses,), (*defs,), (*ends,), clobbers, may_clobber, (*phi_inputs,), defines_part
    )


@memoized(16)
def _effects_for(target: Target | None) -> IdentityMemo[Instruction, Effect]:
    return IdentityMemo(lambda content: _effect(content, target))


class Effects:
    """The effects of a function's instructions. Without the target, masks and partial defs write nothing."""

    def __init__(self, function: MachineFunction) -> None:
        self.function, self.target = function, function.target
        self.registers = register_infos(function)  # as they were when first asked for
        self._shared = _effects_for(self.target).of

    def of(self, instr: MachineInstr) -> Effect:
        effect = self._shared(instr.content)
        if not effect.defines_part:
            return effect
        # A whole register is read as all parts, so the defs of its pieces must add up to that.
        unused = {each.key: ~self.parts_of(each.key) for each in effect.defs if each.operand.subregister}
        return effect._replace(writes=merged(effect.writes, unused))

    def parts_of(self, key: Key) -> int:
        """All that a virtual register has; all bits if its class is unknown."""
        name = self.registers[key].class_or_bank
        return (self.target.parts.of_class[name] if self.target and name else 0) or ALL_PARTS

    def bundles(self, instrs: Iterable[MachineInstr]) -> list[tuple[MachineInstr, Effect]]:
        """Each head with its bundle's effect. The members act at once: all reads come before all writes."""
        found: list[tuple[MachineInstr, Effect]] = []
        for instr in instrs:
            effect = self.of(instr)
            if instr.bundled:
                instr, first = found.pop()
                effect = Effect(
                    merged(first.reads, effect.reads),
                    merged(first.writes, effect.writes),
                    *(first.uses + effect.uses, first.defs + effect.defs, first.ends + effect.ends),
                    *(first.clobbers | effect.clobbers, first.may_clobber | effect.may_clobber),
                )
            found.append((instr, effect))
        return found
