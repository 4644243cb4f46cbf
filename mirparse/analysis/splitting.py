"""Splits a block. All that may raise comes first, so that a refusal changes nothing."""

from mirparse.analysis import branches
from mirparse.analysis.branches import is_pad, named_blocks
from mirparse.analysis.call_frames import CallFrame, frame_instructions, states_frame_size
from mirparse.analysis.dataflow import PHYSICAL
from mirparse.analysis.edges import (
    known_successors,
    require_known,
    require_not_from,
    scaled,
)
from mirparse.analysis.liveins import (
    editing_flow,
    require_liveins_allowed,
    to_list,
)
from mirparse.analysis.liveness import liveness
from mirparse.analysis.phis import entries_from, phis_of
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.targets.parts import union
from mirparse.values.operands import BlockRef
from mirparse.values.registers import PhysicalRegister, VirtualRegister
from mirparse.values.statements import CERTAINTY, PHIS, Successor


def split_block(instr: MachineInstr) -> MachineBasicBlock:
    """Move `instr` and all that follows it to a new block, which the old one falls through to."""
    if (block := instr.block) is None or block.function is None:
        raise ValueError("this instruction is in no function")
    if (function := block.function).target is None:
        raise LookupError("control flow cannot be edited without a target")
    edges = known_successors(block)
    position = block.instructions.index(instr)
    head, tail = block.instructions[:position], block.instructions[position:]
    last = branches.last_of(head)
    if instr.bundled or instr.opcode in PHIS or (last and any(each.is_terminator for each in last.bundle())):
        raise ValueError("a block cannot be split within its PHIs, its terminators or a bundle")
    if head and instr.is_terminator is not False:
        require_known(head[-1:])
    if last and branches.always_leaves(last):
        raise ValueError(f"{last.opcode} is a barrier, so a block cannot fall through after it")
    kept, moved = _divided_edges(block, position, edges)
    if kept:
        require_not_from(tail, block, [function.resolve(each.block) for each in kept])
    liveins = _liveins_of_tail(function, tail, [function.resolve(each.block) for each in moved], bool(kept))
    require_liveins_allowed(function, liveins)
    _require_defined_before(instr)
    latest = next(frame_instructions(function, reversed(head)), None)
    frame = CallFrame.after(latest) if latest else CallFrame(block.call_frame_size or 0)
    if kept and any(frame_instructions(function, tail)):
        raise ValueError("a block cannot be split between a call that throws and the end of its call frame")

    with editing_flow(function) as segments:
        new = function.new_block(after=block)
        block.move_end(instr, new)
        new.liveins, new.successors = liveins, scaled(moved)
        new.section = block.section
        if frame.size and states_frame_size(block):
            new.call_frame_size = frame.size
        if block.bb_id is not None:
            new.bb_id = 1 + max(each.bb_id or 0 for each in function.blocks)
        onward = max(0, CERTAINTY - sum(each.weight or 0 for each in kept))
        block.successors = [Successor(new.ref, onward), *kept]
        segments.divide(block, new)
        for each in (new, block) if kept else ():
            segments.relink(each)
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
    if block and function and function.tracks_reg_liveness and block is function.blocks[0]:
        live = liveness(function)
        for register in (each for each in live.live_in(block) if isinstance(each, VirtualRegister)):
            if register in live.live_before(instr) and function.unique_def(register):
                raise ValueError(f"{register} is read before it is defined")


def _divided_edges(
    block: MachineBasicBlock, position: int, edges: list[Successor]
) -> tuple[list[Successor], list[Successor]]:
    """The edges that leave from above a position, and those that leave from the rest. One may be both."""
    assert block.function
    early, late = set[BlockRef](), set[BlockRef]()
    for each in filter(branches.is_exit, block.branches()):
        (early if block.instructions.index(each) < position else late).update(named_blocks(each))
    pads = [each.block for each in edges if is_pad(block.function.resolve(each.block))]
    if pads and (call := branches.throwing_call(block)) and block.instructions.index(call) < position:
        early.update(pads)
    if not early:
        return [], edges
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
    live, parts = liveness(function), target.parts.of_register
    needed = live.live_before(tail[0]).parts(PHYSICAL)
    # A successor may list more than it reads.
    unread = {
        each.register
        for block in targets
        if not is_pad(block)
        for each in block.liveins
        if parts[each.register.name] & ~live.live_in(block).parts(PHYSICAL)
    }
    effects = [effect for _, effect in live.segments.effects.bundles(tail)] if unread or loses_edges else []
    if loses_edges:
        read = union(each.reads.get(PHYSICAL, 0) for each in effects)
        needed &= read | union(live.live_in(block).parts(PHYSICAL) for block in targets)
    written = union(each.writes.get(PHYSICAL, 0) for each in effects)
    return to_list(
        function,
        [
            *dict(live.registers_in({PHYSICAL: needed})),
            *(each for each in unread if not parts[each.name] & written),
        ],
    )


def _move_restore_point(function: MachineFunction, old: MachineBasicBlock, new: MachineBasicBlock) -> None:
    """The epilogue goes at the end of its block."""
    points = function.frame_info.restore_point
    if points == old.ref:
        function.frame_info.restore_point = new.ref
    elif not isinstance(points, BlockRef):
        for point in points or ():
            if point.block == old.ref:
                point.block = new.ref
