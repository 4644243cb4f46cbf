"""Redirects and removes edges. Branches, PHIs, weights, jump tables and live-ins follow.

All that may raise comes first, so that a refusal changes nothing.
"""

from collections.abc import Iterable

from mirparse.analysis import branches
from mirparse.analysis.branches import ASM_GOTO, is_pad, named_blocks
from mirparse.analysis.call_frames import call_frame_faults, frame_instructions
from mirparse.analysis.edges import (
    ASM_TARGET,
    EdgeInCode,
    require_not_from,
    scaled,
)
from mirparse.analysis.extending import Extension
from mirparse.analysis.graph import graph_of
from mirparse.analysis.liveins import (
    add_liveins,
    editing_flow,
    require_liveins_allowed,
    to_list,
)
from mirparse.analysis.liveness import liveness
from mirparse.analysis.phis import entries_from, forget_predecessor, input_by_way_of, phis_of
from mirparse.core import MachineBasicBlock, MachineFunction
from mirparse.values.operands import BlockRef
from mirparse.values.registers import Register, RegisterOperand, VirtualRegister
from mirparse.values.statements import CERTAINTY, Successor


def redirect_edge(source: MachineBasicBlock, old: MachineBasicBlock, new: MachineBasicBlock) -> None:
    """Make `source` go to `new` wherever it went to `old`.

    A PHI of `new` takes the value that it would have taken by way of `old`.
    """
    edge = EdgeInCode(source, old)
    function = edge.function
    if new.function is not function:
        raise ValueError(f"{new.ref} is not in this function")
    if old is new:
        return
    if is_pad(old) != is_pad(new):
        raise ValueError("an edge to a landing pad can be redirected only to another, and no other edge can")
    inputs = [(phi, input_by_way_of(phi, source, old)) for phi in phis_of(new)]
    _require_same_call_frames(source, old, new)
    needed = _needed_by(new, [value for _, value in inputs])
    extension = Extension(source, needed - _available_on(source, old))
    is_fresh = new is not function.blocks[0] and not new.in_edges()
    liveins = to_list(function, needed) if is_fresh else []
    require_liveins_allowed(function, liveins, [*new.flags, *[ASM_TARGET] * edge.is_from_asm])
    require_not_from(edge.late_instructions(), source, [new], [value for _, value in inputs])
    jump = branches.new_jump(function, new) if edge.falls_through else None

    with editing_flow(function) as segments:
        extension.apply()
        add_liveins(new, liveins)
        edge.lead_to(new, jump)
        weights: dict[BlockRef, int] = {}
        for each in edge.successors:
            ref = new.ref if each.block == old.ref else each.block
            weights[ref] = weights.get(ref, 0) + (each.weight or 0)
        source.successors = [Successor(ref, min(weight, CERTAINTY)) for ref, weight in weights.items()]
        segments.relink(source)
        forget_predecessor(old, source)
        for phi, value in inputs:
            if not entries_from(phi, source):
                phi.operands.extend([value, source.ref])


def remove_edge(source: MachineBasicBlock, target: MachineBasicBlock) -> None:
    """Make `source` go one of its other ways wherever it went to `target`.

    A branch that this makes pointless is erased, unless it does more than branch.
    """
    edge = EdgeInCode(source, target)
    function = edge.function
    rest = [each for each in edge.successors if each.block != target.ref]
    erased = [
        each for each in edge.branches if branches.only_branches(each) and not branches.always_leaves(each)
    ]
    edge.branches = [each for each in edge.branches if each not in erased]
    other = jump = None
    if edge.branches or edge.tables or edge.falls_through:
        other = _other_way(edge, rest)
        require_not_from(edge.late_instructions(), source, [other])
        jump = branches.new_jump(function, other) if edge.falls_through else None

    with editing_flow(function) as segments:
        for branch in erased:
            branch.erase()
        if other:
            edge.lead_to(other, jump)
            _erase_branches_before_jump(source)
        source.successors = scaled(rest)
        segments.relink(source)
        forget_predecessor(target, source)


def _other_way(edge: EdgeInCode, rest: list[Successor]) -> MachineBasicBlock:
    """In a jump table the likeliest of the rest, and otherwise the last that the block would try."""
    source, resolve = edge.source, edge.function.resolve
    if edge.tables:
        ways = [each.block for each in sorted(rest, key=lambda each: each.weight or 0)]
    else:
        plain = [each for each in branches.exits(source) if each.opcode != ASM_GOTO]
        ways = [ref for each in plain for ref in named_blocks(each)]
        if following := branches.fall_through(source):
            ways.append(following.ref)
    remaining = {each.block for each in rest}
    if ways := [ref for ref in ways if ref in remaining and not is_pad(resolve(ref))]:
        return resolve(ways[-1])
    raise ValueError(f"{source.ref} has no other way to go than to {edge.target.ref}")


def _erase_branches_before_jump(block: MachineBasicBlock) -> None:
    """Erases the branches that go where the jump after them goes."""
    *earlier, last = branches.exits(block)
    if branches.always_leaves(last) and branches.only_branches(last):
        for branch in reversed(earlier):
            if named_blocks(branch) != named_blocks(last) or not branches.only_branches(branch):
                break
            branch.erase()


def _require_same_call_frames(
    source: MachineBasicBlock, old: MachineBasicBlock, new: MachineBasicBlock
) -> None:
    assert source.function
    graph = graph_of(source.function)
    node, changed = graph.position[source], list(graph.successors)
    changed[node] = [graph.position[new] if each == graph.position[old] else each for each in changed[node]]
    pseudos = list(frame_instructions(source.function, source.function.instructions()))
    if faults := list(call_frame_faults(graph.blocks, changed, pseudos)):
        known = set(call_frame_faults(graph.blocks, graph.successors, pseudos))
        if fault := next((each for each in faults if each not in known), None):
            raise ValueError(f"call frames would not match: {fault.message}")


def _needed_by(block: MachineBasicBlock, phi_inputs: Iterable[RegisterOperand]) -> set[Register]:
    """The registers that must hold a value on an edge into it."""
    function = block.function
    assert function
    live = liveness(function).live_in(block)
    virtual = [*live, *(each.register for each in phi_inputs if not each.is_undef)]
    needed: set[Register] = {each for each in virtual if isinstance(each, VirtualRegister)}
    physical = to_list(function, [*live, *(each.register for each in block.liveins)])
    if is_pad(block):  # the unwinder sets the others
        physical = [each for each in physical if each.name in _callee_saved(function)]
    return needed.union(physical)


def _callee_saved(function: MachineFunction) -> set[str]:
    assert function.target
    file = function.target.register_file
    return {part for name in file.callee_saved for part in file.subregisters(name)}


def _available_on(source: MachineBasicBlock, old: MachineBasicBlock) -> set[Register]:
    """What is live along this edge already."""
    assert source.function
    live = liveness(source.function)
    found: set[Register] = {*live.live_in(old), *(each.register for each in old.liveins)}
    return found | {each for each in live.live_out(source) if isinstance(each, VirtualRegister)}
