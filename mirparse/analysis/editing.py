"""Edits of the control flow. Branches, PHIs, weights, jump tables and live-ins follow, or it is refused.

Each edit first does all that may raise, and only then changes anything.
"""

from collections.abc import Iterable, Sequence

from mirparse.analysis import branches
from mirparse.analysis.branches import ASM_GOTO, is_pad, named_blocks
from mirparse.analysis.call_frames import CallFrame, call_frame_faults, frame_instructions
from mirparse.analysis.extending import Extension
from mirparse.analysis.graph import graph_of
from mirparse.analysis.liveins import (
    add_liveins,
    dropping_unneeded_liveins,
    require_liveins_allowed,
    to_list,
)
from mirparse.analysis.liveness import liveness
from mirparse.analysis.phis import entries_from, forget_predecessor, input_by_way_of, phis_of
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.base import Value, amended
from mirparse.values.operands import BlockRef
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand, VirtualRegister
from mirparse.values.statements import CERTAINTY, PHIS, Successor, scaled_weights

_ASM_TARGET = "inlineasm-br-indirect-target"


def split_block(instr: MachineInstr) -> MachineBasicBlock:
    """Move `instr` and all that follows it to a new block, which the old one falls through to."""
    if (block := instr.block) is None or block.function is None:
        raise ValueError("this instruction is in no function")
    function, edges = block.function, _successors(block)
    position = block.instructions.index(instr)
    head, tail = block.instructions[:position], block.instructions[position:]
    if instr.bundled or instr.opcode in PHIS or any(each.is_terminator for each in head):
        raise ValueError("a block cannot be split within its PHIs, its terminators or a bundle")
    if head and instr.is_terminator is not False:
        _require_known(head[-1:])
    kept, moved = _divided_edges(block, head, edges)
    _require_not_from(tail, block, [function.resolve(each.block) for each in kept])
    liveins = _liveins_of_tail(function, tail, [function.resolve(each.block) for each in moved], bool(kept))
    require_liveins_allowed(function, liveins)
    _require_defined_before(instr)
    frame = CallFrame(block.call_frame_size or 0)
    for each in frame_instructions(head):
        frame = CallFrame.after(each)
    if kept and any(frame_instructions(tail)):
        raise ValueError("a block cannot be split between a call that throws and the end of its call frame")

    new = function.new_block(after=block)
    del block.instructions[position:]
    new.instructions, new.liveins, new.successors = tail, liveins, _scaled(moved)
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


def redirect_edge(source: MachineBasicBlock, old: MachineBasicBlock, new: MachineBasicBlock) -> None:
    """Make `source` go to `new` wherever it went to `old`.

    A PHI of `new` takes the value that it would have taken by way of `old`.
    """
    edge = _Edge(source, old)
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
    extension = Extension(function)
    for register in needed - _available_on(source, old):
        extension.extend(register, source)
    is_fresh = new is not function.blocks[0] and not new.in_edges()
    liveins = to_list(function, needed) if is_fresh else []
    require_liveins_allowed(function, liveins, [*new.flags, *[_ASM_TARGET] * edge.is_from_asm])
    _require_not_from(edge.late_instructions(), source, [new], [value for _, value in inputs])
    jump = branches.new_jump(function, new) if edge.falls_through else None

    with dropping_unneeded_liveins(function):
        extension.apply()
        add_liveins(new, liveins)
        edge.lead_to(new, jump)
        weights: dict[BlockRef, int] = {}
        for each in edge.successors:
            ref = new.ref if each.block == old.ref else each.block
            weights[ref] = weights.get(ref, 0) + (each.weight or 0)
        source.successors = [Successor(ref, min(weight, CERTAINTY)) for ref, weight in weights.items()]
        forget_predecessor(old, source)
        for phi, value in inputs:
            if not entries_from(phi, source):
                phi.operands.extend([value, source.ref])


def remove_edge(source: MachineBasicBlock, target: MachineBasicBlock) -> None:
    """Make `source` go one of its other ways wherever it went to `target`.

    A branch that this makes pointless is erased, unless it does more than branch.
    """
    edge = _Edge(source, target)
    function = edge.function
    rest = [each for each in edge.successors if each.block != target.ref]
    erased = [
        each for each in edge.branches if branches.only_branches(each) and not branches.always_leaves(each)
    ]
    edge.branches = [each for each in edge.branches if each not in erased]
    other = jump = None
    if edge.branches or edge.tables or edge.falls_through:
        other = _other_way(edge, rest)
        _require_not_from(edge.late_instructions(), source, [other])
        jump = branches.new_jump(function, other) if edge.falls_through else None

    with dropping_unneeded_liveins(function):
        for branch in erased:
            branch.erase()
        if other:
            edge.lead_to(other, jump)
            _erase_branches_before_jump(source)
        source.successors = _scaled(rest)
        forget_predecessor(target, source)


class _Edge:
    """All the ways in which one block goes to another. ValueError if they are not all known."""

    def __init__(self, source: MachineBasicBlock, target: MachineBasicBlock) -> None:
        if source.function is None or source.function.target is None:
            raise LookupError("control flow cannot be edited without a target")
        self.function, self.source, self.target = source.function, source, target
        self.successors = _successors(source)
        if target.function is not self.function or all(each.block != target.ref for each in self.successors):
            raise ValueError(f"there is no edge from {source.ref} to {target.ref}")
        code = [each for each in source.instructions if not each.is_debug]
        _require_known([*code[-1:], *(each for each in code if target.ref in named_blocks(each))])
        self.branches = [each for each in branches.exits(source) if target.ref in named_blocks(each)]
        self.tables = [each for each in branches.jump_tables(source) if target.ref in each.blocks]
        self.falls_through = branches.fall_through(source) is target
        self.is_from_asm = any(each.opcode == ASM_GOTO for each in self.branches)
        if not is_pad(target):
            self._require_followed()
        self._require_own_tables()

    def _require_followed(self) -> None:
        source, target = self.source, self.target
        is_hidden = not (self.branches or self.tables or self.falls_through)
        for instr in branches.exits(source):
            if branches.is_dispatch(instr):
                is_hidden |= bool(target.ir_block_address_taken) or "address-taken" in target.flags
            elif instr.opcode == ASM_GOTO:  # until LLVM 15, it names the IR's blocks
                is_hidden |= _ASM_TARGET in target.flags and not named_blocks(instr)
            elif instr.is_branch and not (instr.is_return or instr.is_call):
                is_hidden |= not named_blocks(instr)
        if is_hidden:
            raise ValueError(f"{source.ref} goes to {target.ref} in a way that cannot be followed")
        is_special = any(each.has_side_effects or not branches.only_branches(each) for each in self.branches)
        if is_special and (taker := branches.address_taker(target)):
            raise ValueError(f"the branch to {target.ref} may go by the address that {taker.opcode} takes")

    def _require_own_tables(self) -> None:
        own = {each.id for each in self.tables}
        for edge in self.target.in_edges() if own else ():
            if edge.source is not self.source and any(
                each.id in own for each in branches.jump_tables(edge.source)
            ):
                raise ValueError(f"{edge.source.ref} may use the same jump table")

    def late_instructions(self) -> list[MachineInstr]:
        """Those that have not yet run when control first takes this edge."""
        leaving = branches.throwing_call(self.source) if is_pad(self.target) else None
        if (leaving := self.branches[0] if self.branches else leaving) is None:
            return []
        return self.source.instructions[self.source.instructions.index(leaving.bundle()[-1]) + 1 :]

    def lead_to(self, new: MachineBasicBlock, jump: MachineInstr | None) -> None:
        def moved(value: Value) -> Value:
            return amended(value, number=new.number, name="") if value == self.target.ref else value

        for node in (*self.branches, *self.tables):
            node.rewrite(moved)
        if self.is_from_asm:
            new.flags.add(_ASM_TARGET)
        if jump:
            self.source.instructions.append(jump)


def _other_way(edge: _Edge, rest: list[Successor]) -> MachineBasicBlock:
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
    """Those that go where the jump after them goes."""
    *earlier, last = branches.exits(block)
    if branches.always_leaves(last) and branches.only_branches(last):
        for branch in reversed(earlier):
            if named_blocks(branch) != named_blocks(last) or not branches.only_branches(branch):
                break
            branch.erase()


def _successors(block: MachineBasicBlock) -> list[Successor]:
    assert block.function
    if block.function.is_partial:
        raise ValueError(f"a part of '{block.function.name}' could not be read")
    if block.successor_blocks() is None:
        if block.function.target is None:
            raise LookupError(f"where {block.ref} goes is unknown without a target")
        raise ValueError(f"where {block.ref} goes is unknown, as its last opcode is")
    return [Successor(edge.target.ref, round(edge.probability * CERTAINTY)) for edge in block.out_edges()]


def _scaled(successors: Sequence[Successor]) -> list[Successor]:
    return list(map(Successor, (each.block for each in successors), scaled_weights(successors)))


def _require_known(instrs: Iterable[MachineInstr]) -> None:
    for instr in instrs:
        if instr.description is None and instr.function and instr.function.target:
            raise ValueError(f"{instr.opcode} is unknown to the target, and may be a branch")


def _require_same_call_frames(
    source: MachineBasicBlock, old: MachineBasicBlock, new: MachineBasicBlock
) -> None:
    assert source.function
    graph = graph_of(source.function)
    node, changed = graph.position[source], list(graph.successors)
    changed[node] = [graph.position[new] if each == graph.position[old] else each for each in changed[node]]
    pseudos = list(frame_instructions(source.function.instructions()))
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


def _require_not_from(
    late: list[MachineInstr],
    source: MachineBasicBlock,
    targets: list[MachineBasicBlock],
    phi_inputs: Iterable[RegisterOperand] = (),
) -> None:
    """Refuses if the targets read a virtual register that only the late instructions of `source` define."""
    function = source.function
    assert function
    defined = {each.register for instr in late for each in instr.defs}
    for target in targets if defined else ():
        values = [phi.operands[index] for phi in phis_of(target) for index in entries_from(phi, source)]
        read = {each.register for each in (*values, *phi_inputs) if isinstance(each, RegisterOperand)}
        for register in defined & read.union(liveness(function).live_in(target)):
            if isinstance(register, VirtualRegister) and function.unique_def(register):
                raise ValueError(
                    f"{target.ref} reads {register}, which is defined after control leaves for it"
                )
