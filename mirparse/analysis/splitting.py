"""Splits a block. All that may raise comes first, so that a refusal changes nothing."""

from mirparse.analysis import branches
from mirparse.analysis.branches import is_pad, named_blocks
from mirparse.analysis.call_frames import CallFrame, frame_instructions
from mirparse.analysis.edges import (
    known_successors,
    require_known,
    require_not_from,
    scaled,
)
from mirparse.analysis.liveins import (
    require_liveins_allowed,
    to_list,
)
from mirparse.analysis.liveness import liveness
from mirparse.analysis.phis import entries_from, phis_of
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.operands import BlockRef
from mirparse.values.registers import PhysicalRegister, VirtualRegister
from mirparse.values.statements import CERTAINTY, PHIS, Successor


def split_block(instr: MachineInstr) -> MachineBasicBlock:
    """Move `instr` and all that follows it to a new block, which the old one falls through to."""
    if (block := instr.block) is None or block.function is None:
        raise ValueError("this instruction is in no function")
    function, edges = block.function, known_successors(block)
    position = block.instructions.index(instr)
    head, tail = block.instructions[:position], block.instructions[position:]
    if instr.bundled or instr.opcode in PHIS or any(each.is_terminator for each in head):
        raise ValueError("a block cannot be split within its PHIs, its terminators or a bundle")
    if head and instr.is_terminator is not False:
        require_known(head[-1:])
    if (last := branches.last_of(head)) and branches.always_leaves(last):
        raise ValueError(f"{last.opcode} is a barrier, so a block cannot fall through after it")
    kept, moved = _divided_edges(block, head, edges)
    require_not_from(tail, block, [function.resolve(each.block) for each in kept])
    liveins = _liveins_of_tail(function, tail, [function.resolve(each.block) for each in moved], bool(kept))
    require_liveins_allowed(function, liveins)
    _require_defined_before(instr)
    frame = CallFrame(block.call_frame_size or 0)
    for each in frame_instructions(head):
        frame = CallFrame.after(each)
    if kept and any(frame_instructions(tail)):
        raise ValueError("a block cannot be split between a call that throws and the end of its call frame")

    new = function.new_block(after=block)
    block.move_end(instr, new)
    new.liveins, new.successors = liveins, scaled(moved)
    new.call_frame_size, new.section = frame.size or None, block.section
    if block.bb_id is not None:
        new.bb_id = 1 + max(each.bb_id or 0 for each in function.blocks)
    onward = max(0, CERTAINTY - sum(each.weight or 0 for each in kept))
    block.successors = [Successor(new.ref, onward), *kept]
    for successor in moved:
        for phi in phis_of(function.resolve(successor.block)):
            for index in entries_from(phi, block):
                if successor in kept:
                    phi.operands.extend([phi.operands[index], new.ref])
                else:
                    phi.operands[index + 1] = new.ref
    _move_restore_point(function, block, new)
    return new


def _require_defined_before(instr: MachineInstr) -> None:
    """llc overlooks a read that comes before its def only within the entry block."""
    block, function = instr.block, instr.function
    if (
        block
        and function
        and function.target
        and function.tracks_reg_liveness
        and block is function.blocks[0]
    ):
        live = liveness(function)
        for register in live.live_in(block).keys() & live.live_before(instr).keys():
            if isinstance(register, VirtualRegister) and function.unique_def(register):
                raise ValueError(f"{register} is read before it is defined")


def _divided_edges(
    block: MachineBasicBlock, head: list[MachineInstr], edges: list[Successor]
) -> tuple[list[Successor], list[Successor]]:
    """The edges that leave from its head, and those that leave from its tail. One may be both."""
    assert block.function
    early = {ref for each in head if branches.is_exit(each) for ref in named_blocks(each)}
    if branches.throwing_call(block) in head:
        early.update(each.block for each in edges if is_pad(block.function.resolve(each.block)))
    late = {ref for each in branches.exits(block) if each not in head for ref in named_blocks(each)}
    late.update(ref for table in branches.jump_tables(block) for ref in table.blocks)
    if following := branches.fall_through(block):
        late.add(following.ref)
    kept = [each for each in edges if each.block in early]
    return kept, [each for each in edges if each.block in late or each.block not in early]


def _liveins_of_tail(
    function: MachineFunction, tail: list[MachineInstr], targets: list[MachineBasicBlock], loses_edges: bool
) -> list[PhysicalRegister]:
    if not (function.tracks_reg_liveness and (target := function.target)):
        return []
    live, parts = liveness(function), target.register_file.subregisters
    needed = {each for each in live.live_before(tail[0]) if isinstance(each, PhysicalRegister)}
    if loses_edges:
        read = {part for instr in tail for use in instr.uses for part in parts(str(use.register.name))}
        onward = {each for block in targets for each in live.live_in(block)}
        needed = {each for each in needed if each.name in read or each in onward}
    # A successor may list more than it reads.
    listed = {each.register for block in targets if not is_pad(block) for each in block.liveins}
    for instr in tail:
        written = {part for each in instr.defs for part in parts(str(each.register.name))}
        listed = {each for each in listed if written.isdisjoint(parts(each.name))}
        for kept in map(target.preserved_by, instr.content.operands):
            listed = {each for each in listed if kept is None or each.name in kept}
    return to_list(function, needed | listed)


def _move_restore_point(function: MachineFunction, old: MachineBasicBlock, new: MachineBasicBlock) -> None:
    """The epilogue goes at the end of its block."""
    points = function.frame_info.restore_point
    if points == old.ref:
        function.frame_info.restore_point = new.ref
    elif not isinstance(points, BlockRef):
        for point in points or ():
            if point.block == old.ref:
                point.block = new.ref
