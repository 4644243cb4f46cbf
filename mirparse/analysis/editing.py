"""Edits of the control flow. Branches, PHIs, weights, jump tables and live-ins follow, or it is refused."""

import re
from collections.abc import Iterator

from mirparse.analysis.liveins import as_liveins, recompute_liveins
from mirparse.analysis.liveness import liveness
from mirparse.core import JumpTableEntry, MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.base import Value, amended
from mirparse.values.operands import BlockRef, Immediate, JumpTableRef, Operand
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand
from mirparse.values.statements import CERTAINTY, PHIS, Successor, scaled_weights


def split_block(instr: MachineInstr) -> MachineBasicBlock:
    """Move `instr` and all that follows it to a new block, which the old one falls through to."""
    block, function = instr.block, instr.function
    if block is None or function is None:
        raise ValueError("this instruction is in no function")
    position = block.instructions.index(instr)
    head, tail = block.instructions[:position], block.instructions[position:]
    if instr.bundled or instr.opcode in PHIS or any(each.is_terminator for each in head):
        raise ValueError("a block cannot be split within its PHIs, its terminators or a bundle")
    edges = _successors(block)
    liveins = []
    if function.tracks_reg_liveness and function.target:
        liveins = as_liveins(liveness(function).live_before(instr), function.target)
        if (
            function.no_phis is False or not function.computed_properties()["noPhis"]
        ) and function.target.allocatable & {each.name for each in liveins}:
            raise ValueError(
                "an allocatable register is live here, which cannot be live-in while there are PHIs"
            )
    # An edge to a landing pad belongs with the call that throws.
    keeps_pads = any(each.is_call for each in head) and not any(each.is_call for each in tail)
    pads = [each for each in edges if keeps_pads and "landing-pad" in function.resolve(each.block).flags]
    new = function.new_block(after=block)
    del block.instructions[position:]
    new.instructions = tail
    new.liveins, new.successors = liveins, [each for each in edges if each not in pads]
    new.call_frame_size = _call_frame_size(block) or None
    new.section = block.section
    block.successors = [Successor(new.ref, CERTAINTY - sum(each.weight or 0 for each in pads)), *pads]
    for successor in new.successors or ():
        for phi, index in _phi_entries(function.resolve(successor.block), block):
            phi.operands[index + 1] = new.ref
    return new


def redirect_edge(source: MachineBasicBlock, old: MachineBasicBlock, new: MachineBasicBlock) -> None:
    """Make `source` go to `new` wherever it went to `old`.

    A PHI of `new` takes the value that it would have taken by way of `old`.
    """
    function, edges = _function_with_edge(source, old)
    if old is new:
        return
    is_joined = any(each.block == new.ref for each in edges)
    inputs = [] if is_joined else [(phi, _input_by_way_of(phi, source, old)) for phi in _phis(new)]
    jump = _jump(function, new) if _falls_through(source, old) else None
    tables = _tables_of(source, old)

    def moved(value: Value) -> Value:
        return amended(value, number=new.number, name="") if value == old.ref else value

    for branch in _branches(source):
        branch.rewrite(moved)
    for table in tables:
        table.rewrite(moved)
    source.instructions.extend([jump] if jump else [])
    weights: dict[BlockRef, int] = {}
    for each in edges:
        ref = new.ref if each.block == old.ref else each.block
        weights[ref] = weights.get(ref, 0) + (each.weight or 0)
    source.successors = [Successor(ref, min(weight, CERTAINTY)) for ref, weight in weights.items()]
    _forget_predecessor(old, source)
    for phi, value in inputs:
        phi.operands.extend([value, source.ref])
    _refresh_liveness(function)


def remove_edge(source: MachineBasicBlock, target: MachineBasicBlock) -> None:
    """Make `source` go one of its other ways wherever it went to `target`."""
    function, edges = _function_with_edge(source, target)
    rest = [each for each in edges if each.block != target.ref]
    branches = [each for each in _branches(source) if not each.is_indirect_branch]
    to_target = [each for each in branches if target.ref in each.operands]
    tables = _tables_of(source, target)
    if tables and rest:
        likeliest = max(rest, key=lambda each: each.weight or 0).block
        for table in tables:
            table.blocks = [likeliest if each == target.ref else each for each in table.blocks]
    elif _falls_through(source, target) or any(each.is_barrier for each in to_target):
        others = [each for each in branches if each not in to_target]
        if not others:
            raise ValueError(f"bb.{source.number} has no other way to go than to bb.{target.number}")
        other = next(each for each in others[-1].operands if isinstance(each, BlockRef))
        others[-1].insert_before(_jump(function, function.resolve(other)))
        to_target.append(others[-1])
    for branch in to_target:
        branch.erase()
    source.successors = list(map(Successor, (each.block for each in rest), scaled_weights(rest)))
    _forget_predecessor(target, source)
    _refresh_liveness(function)


def _function_with_edge(
    source: MachineBasicBlock, target: MachineBasicBlock
) -> tuple[MachineFunction, list[Successor]]:
    edges = _successors(source)
    if source.function is None or source.function.target is None:
        raise LookupError("control flow cannot be edited without a target")
    if target.function is not source.function or all(each.block != target.ref for each in edges):
        raise ValueError(f"there is no edge from bb.{source.number} to bb.{target.number}")
    return source.function, edges


def _successors(block: MachineBasicBlock) -> list[Successor]:
    if block.successor_blocks() is None:
        raise LookupError(f"where bb.{block.number} goes is unknown without a target that has its opcodes")
    return [Successor(edge.target.ref, round(edge.probability * CERTAINTY)) for edge in block.out_edges()]


def _branches(block: MachineBasicBlock) -> list[MachineInstr]:
    named = (instr for instr in block.instructions if instr.opcode not in PHIS)
    return [instr for instr in named if any(isinstance(each, BlockRef) for each in instr.operands)]


def _falls_through(source: MachineBasicBlock, target: MachineBasicBlock) -> bool:
    blocks = source.function.blocks if source.function else [source]
    code = [instr for instr in source.instructions if not (instr.is_debug or instr.bundled)]
    is_next = blocks.index(target) == blocks.index(source) + 1
    return is_next and "landing-pad" not in target.flags and not (code and code[-1].is_barrier)


def _jump(function: MachineFunction, target: MachineBasicBlock) -> MachineInstr:
    """One like the function's own, as that suits its stage and its instruction set."""
    for instr in function.instructions():
        is_jump = (
            instr.is_branch
            and instr.is_barrier
            and not instr.is_indirect_branch
            and instr.bundle() == [instr]
        )
        if (
            is_jump
            and sum(isinstance(each, BlockRef) for each in instr.operands) == 1
            and len(instr.explicit_operands) in (1, 3)
        ):
            return MachineInstr(
                instr.opcode, [target.ref if isinstance(each, BlockRef) else each for each in instr.operands]
            )
    opcodes = {instr.opcode for instr in function.instructions()}
    if not function.selected and any(opcode.startswith("G_") for opcode in opcodes):
        return MachineInstr("G_BR", [target.ref])
    for sign, jump in function.target.conventions.jumps if function.target else ():
        if not sign or any(re.match(sign, opcode) for opcode in opcodes):
            return MachineInstr.parse(jump.format(target.ref))
    raise LookupError("the function has no jump to copy, and the target's is unknown")


def _tables_of(source: MachineBasicBlock, target: MachineBasicBlock) -> list[JumpTableEntry]:
    """The jump tables by which `source` goes to `target`. Their address may be taken in another block."""
    function = source.function
    if function is None or not any(instr.is_indirect_branch for instr in source.instructions):
        return []
    named = {each.id for each in source.walk() if isinstance(each, JumpTableRef)}
    reached = {edge.target.ref for edge in source.out_edges()}
    tables = [
        each
        for each in function.jump_table.entries
        if each.id in named or (not named and {*each.blocks} <= reached)
    ]
    tables = [each for each in tables if target.ref in each.blocks]
    others = (edge.source for edge in target.in_edges() if edge.source is not source)
    for other in (block for block in others if any(instr.is_indirect_branch for instr in block.instructions)):
        its = {each.id for each in other.walk() if isinstance(each, JumpTableRef)}
        if not its or its & {each.id for each in tables}:
            raise ValueError(f"bb.{other.number} may use the same jump table")
    if not tables and not any(target.ref in each.operands for each in _branches(source)):
        raise ValueError(f"bb.{source.number} goes there by an address that cannot be followed")
    return tables


def _phis(block: MachineBasicBlock) -> list[MachineInstr]:
    return [instr for instr in block.instructions if instr.opcode in PHIS]


def _phi_entries(block: MachineBasicBlock, source: MachineBasicBlock) -> Iterator[tuple[MachineInstr, int]]:
    for phi in _phis(block):
        yield from (
            (phi, index)
            for index in reversed(range(1, len(phi.operands) - 1, 2))
            if phi.operands[index + 1] == source.ref
        )


def _forget_predecessor(block: MachineBasicBlock, source: MachineBasicBlock) -> None:
    for phi, index in _phi_entries(block, source):
        del phi.operands[index : index + 2]


def _input_by_way_of(phi: MachineInstr, source: MachineBasicBlock, old: MachineBasicBlock) -> Operand:
    assert phi.block and phi.function
    value = next((phi.operands[index] for each, index in _phi_entries(phi.block, old) if each is phi), None)
    definition = phi.function.unique_def(value) if isinstance(value, RegisterOperand) else None
    if definition and definition.block is old:
        value = next(
            (each.operands[index] for each, index in _phi_entries(old, source) if each is definition), None
        )
    if not isinstance(value, RegisterOperand):
        raise ValueError(f"there is no value to come from bb.{source.number} for: {phi}")
    return amended(value, flags=value.flags - {"killed"})


def _call_frame_size(block: MachineBasicBlock) -> int:
    """At its end."""
    size = block.call_frame_size or 0
    for instr in block.instructions:
        properties = instr.description.properties if instr.description else frozenset()
        if "frame_setup" in properties:
            size = sum(each.value for each in instr.operands[:2] if isinstance(each, Immediate))
        elif "frame_destroy" in properties:
            size = 0
    return size


def _refresh_liveness(function: MachineFunction) -> None:
    """A register may now be needed further on than it was."""
    if not function.tracks_reg_liveness:
        return
    live = liveness(function)
    stale = []
    for block in function.blocks:
        for instr in reversed(block.instructions):
            marked = [
                each
                for each in instr.content.operands
                if isinstance(each, RegisterOperand) and each.flags & {"killed", "dead"}
            ]
            after = (
                live.live_after(instr)
                if marked and instr.opcode not in PHIS and not instr.bundle()[1:]
                else {}
            )
            written = {each.register for each in instr.defs} if after else set()
            stale += [
                (instr, each)
                for each in marked
                if each.register in after and (each.is_def or not _is_rewritten(function, each, written))
            ]
    for instr, operand in stale:
        instr.operands[instr.operands.index(operand)] = amended(
            operand, flags=operand.flags - {"killed", "dead"}
        )
    if function.computed_properties()["noVRegs"] or any(block.liveins for block in function.blocks[1:]):
        recompute_liveins(function)


def _is_rewritten(function: MachineFunction, use: RegisterOperand, written: set[Register]) -> bool:
    if (
        isinstance(use.register, PhysicalRegister)
        and function.target
        and use.register.name in function.target.registers
    ):
        return any(PhysicalRegister(name) in written for name in function.target.overlaps(use.register.name))
    return use.register in written
