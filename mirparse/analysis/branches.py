"""How a block leaves: by branches, jump tables, a throwing call, or falling through."""

import re
from collections.abc import Iterable, Sequence

from mirparse.core import JumpTableEntry, MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.memo import memoized
from mirparse.targets import Target
from mirparse.values.operands import BlockRef, Immediate, JumpTableRef
from mirparse.values.registers import NO_REGISTER, RegisterOperand, VirtualRegister
from mirparse.values.statements import PHIS

ASM_GOTO = "INLINEASM_BR"


def is_pad(block: MachineBasicBlock) -> bool:
    return "landing-pad" in block.label.flags


def named_blocks(instr: MachineInstr) -> list[BlockRef]:
    return [each for each in instr.content.operands if isinstance(each, BlockRef)]


def is_exit(instr: MachineInstr) -> bool:
    """Whether control can leave the block here. Other instructions name a block only for its address."""
    properties = instr.description.properties if instr.description else ()
    return "terminator" in properties or "branch" in properties or instr.opcode == ASM_GOTO


def exits(block: MachineBasicBlock) -> list[MachineInstr]:
    return list(filter(is_exit, block.instructions))


def always_leaves(instr: MachineInstr) -> bool:
    """A barrier that is not predicated, as a conditional return is."""
    description = instr.description
    return description is not None and "barrier" in description.properties and not is_predicated(instr)


def is_predicated(instr: MachineInstr) -> bool:
    """Whether a register in its predicate may turn it off."""
    description = instr.description
    return description is not None and any(
        isinstance(operand, RegisterOperand) and operand.register != NO_REGISTER and info.role == "predicate"
        for operand, info in zip(instr.explicit_operands, description.operands, strict=False)
    )


def last_of(instrs: Sequence[MachineInstr]) -> MachineInstr | None:
    """Debug instructions do not count."""
    return next((each for each in reversed(instrs) if not each.is_debug), None)


def fall_through(block: MachineBasicBlock) -> MachineBasicBlock | None:
    """The successor that it reaches by running off its end."""
    assert block.function
    blocks = block.function.blocks
    position = blocks.index(block) + 1
    if position == len(blocks) or is_pad(following := blocks[position]):
        return None
    last = last_of(block.instructions)
    if last and any(map(always_leaves, last.bundle())):
        return None
    return following if any(edge.target is following for edge in block.out_edges()) else None


def throwing_call(block: MachineBasicBlock) -> MachineInstr | None:
    """The call to which its edges to landing pads belong: the last that EH_LABELs enclose."""
    call = enclosed = None
    for instr in block.instructions:
        if instr.is_call:
            call = instr
        elif instr.opcode == "EH_LABEL":
            enclosed = call
    unwinds_itself = any(each.is_return for each in block.instructions)  # as the end of a funclet does
    return enclosed or (None if unwinds_itself else call)


def is_dispatch(instr: MachineInstr) -> bool:
    """Whether it goes to an address that is computed, as from a jump table."""
    if not is_exit(instr) or instr.is_return or named_blocks(instr):
        return False
    return bool(instr.is_indirect_branch or _named_tables([instr]))


def jump_tables(block: MachineBasicBlock) -> list[JumpTableEntry]:
    """The jump tables by which a block may leave. Their address may be taken in another block."""
    assert block.function
    dispatches = list(filter(is_dispatch, block.instructions))
    if not dispatches:
        return []
    entries = block.function.jump_table.entries
    if named := _named_tables(dispatches):
        return [each for each in entries if each.id in named]
    reached = {edge.target.ref for edge in block.out_edges()}
    fitting = [each for each in entries if {*each.blocks} <= reached]
    named = _named_tables(block.instructions)
    return [each for each in fitting if each.id in named] or fitting


def _named_tables(instrs: Iterable[MachineInstr]) -> set[int]:
    return {each.id for instr in instrs for each in instr.content.operands if isinstance(each, JumpTableRef)}


def only_branches(instr: MachineInstr) -> bool:
    """Whether choosing the next block is all that it does, so that it can be erased."""
    assert instr.function and instr.function.target
    function, target = instr.function, instr.function.target
    if not instr.is_branch or instr.is_call or instr.may_load or instr.may_store or instr.bundle()[1:]:
        return False
    if len(named_blocks(instr)) != 1:
        return False
    of_any_jump = {
        each.register
        for _, jump in target.conventions.jumps
        for each in MachineInstr.parse(jump.format(BlockRef(0))).defs
    }
    return all(
        not function.has_uses(each.register)
        if isinstance(each.register, VirtualRegister)
        else each.register in of_any_jump or (each.is_dead and not instr.has_side_effects)
        for each in instr.defs
    )


def address_taker(block: MachineBasicBlock) -> MachineInstr | None:
    """An instruction that names it without going there, such as one that sets up a hardware loop."""
    assert block.function
    ref = block.ref
    naming = (each for each in block.function.instructions() if ref in each.content.operands)
    return next((each for each in naming if each.opcode not in PHIS and not is_exit(each)), None)


def new_jump(function: MachineFunction, target: MachineBasicBlock) -> MachineInstr:
    """One like the function's own, as that suits its stage and its instruction set."""
    opcodes = set()
    own = None
    has_delay_slots = function.target is not None and _has_delay_slots(function.target)
    for instr in (each for block in function.blocks for each in block.instructions):
        opcodes.add(instr.opcode)
        if instr.bundle()[1:] and instr.description and "delay_slot" in instr.description.properties:
            raise ValueError("a jump is needed, and its delay slot cannot be filled")
        if (own := own or (instr if _is_jump(instr) else None)) and not has_delay_slots:
            break
    if own:
        operands = [target.ref if isinstance(each, BlockRef) else each for each in own.operands]
        return MachineInstr(own.opcode, operands)
    if not function.selected and any(opcode.startswith("G_") for opcode in opcodes):
        return MachineInstr("G_BR", [target.ref])
    for sign, jump in function.target.conventions.jumps if function.target else ():
        if not sign or any(re.match(sign, opcode) for opcode in opcodes):
            return MachineInstr.parse(jump.format(target.ref))
    raise ValueError("a jump is needed, but the function has none to copy, and the target's is unknown")


@memoized(16)
def _has_delay_slots(target: Target) -> bool:
    return bool(target.opcodes_with("delay_slot"))


def _is_jump(instr: MachineInstr) -> bool:
    if not (named_blocks(instr) and always_leaves(instr) and only_branches(instr)):
        return False
    return all(
        each.register == NO_REGISTER or (each.is_def and each.is_implicit)
        if isinstance(each, RegisterOperand)
        else isinstance(each, BlockRef | Immediate)
        for each in instr.content.operands
    )
