"""Keeps the `liveins:` lists true."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mirparse.analysis.dataflow import PHYSICAL
from mirparse.analysis.definedness import ENTERED_FROM_OUTSIDE
from mirparse.analysis.liveness import Liveness, liveness
from mirparse.analysis.segments import Segments
from mirparse.core import MachineBasicBlock, MachineFunction
from mirparse.targets import Target
from mirparse.targets.parts import union
from mirparse.values.registers import PhysicalRegister, Register
from mirparse.values.statements import LiveIn


def recompute_liveins(function: MachineFunction, blocks: Iterable[MachineBasicBlock] | None = None) -> None:
    """State the physical registers that are live into these blocks, or into all. It needs the target.

    The entry block and landing pads keep what they list too, as that comes from outside.
    """
    if function.target is None:
        raise LookupError("live-ins cannot be worked out without a target")
    live = liveness(function)
    needed = {
        block: as_liveins(live.live_in(block), function.target)
        for block in (function.blocks if blocks is None else blocks)
    }
    for block, registers in needed.items():
        listed = [each.register for each in block.liveins]
        if block is function.blocks[0] or "landing-pad" in block.flags:
            registers = [*listed, *(each for each in registers if not _is_listed(each, block))]
        if set(registers) != set(listed):
            block.liveins = [
                *(each for each in block.liveins if each.register in registers),
                *(LiveIn(each) for each in registers if each not in listed),
            ]


def as_liveins(live: Iterable[Register], target: Target) -> list[PhysicalRegister]:
    """As LLVM lists them: none that is reserved, and no part of another."""
    file = target.register_file
    names = {each.name for each in live if isinstance(each, PhysicalRegister)} - file.always_reserved
    parts = {part for name in names for part in file.subregisters(name) if part != name}
    return [PhysicalRegister(name) for name in sorted(names - parts)]


def to_list(function: MachineFunction, live: Iterable[Register]) -> list[PhysicalRegister]:
    """The registers, of these, that a block of this function lists if they are live into it."""
    assert function.target
    if not function.tracks_reg_liveness:
        return []
    reserved = function.derived(_Listing).reserved
    return as_liveins((each for each in live if each.name not in reserved), function.target)


class _Listing:
    """How a function lists its live-ins. No edit of the control flow changes that."""

    def __init__(self, function: MachineFunction) -> None:
        assert function.target and function.module
        live, parts = liveness(function), function.target.parts.of_register
        unlisted = 0  # read by a block that does not list it
        # What is listed without being read may be read in secret, as a return reads the link register.
        self.unexplained: set[PhysicalRegister] = set()
        for block in function.blocks:
            if block is function.blocks[0] or live.segments.first[block].outputs:
                reads = union(each.added.get(PHYSICAL, 0) for each in live.segments.of(block))
                unlisted |= reads & live.live_in(block).parts(PHYSICAL) & ~listed_parts(block)
            self.unexplained.update(_unread(block, live))
        possible = function.target.register_file.may_be_reserved(function.module.triple or "")
        self.reserved = {name for name in possible if not parts[name] & ~unlisted} if unlisted else set()
        self.may_have_phis = function.no_phis is False or not function.computed_properties()["noPhis"]


def listed_parts(block: MachineBasicBlock) -> int:
    assert block.function and block.function.target
    return union(block.function.target.parts.written_with[each.register.name] for each in block.liveins)


def masked_out(block: MachineBasicBlock) -> int:
    """The parts of its live-ins that their lane masks leave out."""
    assert block.function and block.function.target
    target, named, listed = block.function.target, 0, 0
    for each in (each for each in block.liveins if each.register.name in target.registers):
        name = each.register.name
        for unit, lanes in zip(target.units(name), target.register_file.unit_lanes(name), strict=False):
            named |= 1 << unit
            listed |= (each.lane_mask is None or bool(each.lane_mask & lanes)) << unit
    return named & ~listed


def _is_listed(register: PhysicalRegister, block: MachineBasicBlock) -> bool:
    assert block.function and block.function.target
    parts = block.function.target.parts.of_register[register.name]
    return not parts & ~listed_parts(block) if parts else LiveIn(register) in block.liveins


def _unread(block: MachineBasicBlock, live: Liveness) -> list[PhysicalRegister]:
    """A block's live-ins of which no part is live."""
    function = block.function
    assert function and function.target
    if block is function.blocks[0] or "landing-pad" in block.flags or not function.tracks_reg_liveness:
        return []
    parts, needed = function.target.parts.of_register, live.live_in(block).parts(PHYSICAL)
    return [each.register for each in block.liveins if not parts[each.register.name] & needed]


def add_liveins(block: MachineBasicBlock, registers: Iterable[PhysicalRegister]) -> None:
    assert block.function and block.function.target
    if missing := [
        each for each in as_liveins(registers, block.function.target) if not _is_listed(each, block)
    ]:
        block.liveins.extend(missing)


def require_liveins_allowed(
    function: MachineFunction, registers: Iterable[PhysicalRegister], block_flags: Iterable[str] = ()
) -> None:
    assert function.target
    if function.derived(_Listing).may_have_phis and ENTERED_FROM_OUTSIDE.isdisjoint(block_flags):
        for register in as_liveins(registers, function.target):
            if register.name in function.target.allocatable:
                raise ValueError(f"{register} would be live-in, which it cannot be while there are PHIs")


@contextmanager
def editing_flow(function: MachineFunction) -> Iterator[Segments]:
    """For an edit of the control flow, which tells the segments of liveness what it did to blocks and edges.

    Afterwards no block lists a register that only the old control flow needed.
    """
    segments, unexplained = liveness(function).segments, function.derived(_Listing).unexplained
    segments.shrunk.clear()
    with function.preserving(Liveness, _Listing):
        yield segments
        live = liveness(function)
        for block in segments.shrunk if live.segments is segments else function.blocks:
            if unneeded := set(_unread(block, live)) - unexplained:
                block.liveins = [each for each in block.liveins if each.register not in unneeded]
