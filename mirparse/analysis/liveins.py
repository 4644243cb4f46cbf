"""Keeps the `liveins:` lists true."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mirparse.analysis.graph import graph_of
from mirparse.analysis.liveness import liveness
from mirparse.core import MachineBasicBlock, MachineFunction
from mirparse.targets import Target
from mirparse.values.registers import PhysicalRegister, Register
from mirparse.values.statements import LiveIn

ENTERED_FROM_OUTSIDE = frozenset({"landing-pad", "inlineasm-br-indirect-target"})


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
            covered = {
                part for each in listed for part in function.target.register_file.subregisters(each.name)
            }
            registers = [*listed, *(each for each in registers if each.name not in covered)]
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
    """Those of these registers that a block of this function lists if they are live into it."""
    assert function.target
    if not function.tracks_reg_liveness:
        return []
    reserved = function.derived(_reserved)
    return as_liveins((each for each in live if each.name not in reserved), function.target)


def _reserved(function: MachineFunction) -> set[str]:
    """Of the registers that may be reserved, those that are: some block reads them without listing them."""
    assert function.target and function.module
    graph, live, parts = graph_of(function), liveness(function), function.target.register_file.subregisters
    possible = function.target.register_file.may_be_reserved(function.module.triple or "")
    found: set[str] = set()
    for node, block in enumerate(graph.blocks):
        if node == 0 or graph.predecessors[node]:
            read = {
                part
                for instr in block.instructions
                for use in instr.uses
                for part in parts(use.register.text)
            }
            found |= possible.intersection(read, (each.name for each in live.live_in(block))) - _listed(block)
    return found


def _listed(block: MachineBasicBlock) -> set[str]:
    assert block.function and block.function.target
    file = block.function.target.register_file
    return {part for each in block.liveins for part in file.subregisters(each.register.name)}


def add_liveins(block: MachineBasicBlock, registers: Iterable[PhysicalRegister]) -> None:
    assert block.function and block.function.target
    listed = _listed(block)
    if missing := [each for each in as_liveins(registers, block.function.target) if each.name not in listed]:
        block.liveins.extend(missing)


def may_have_phis(function: MachineFunction) -> bool:
    return function.no_phis is False or not function.computed_properties()["noPhis"]


def require_liveins_allowed(
    function: MachineFunction, registers: Iterable[PhysicalRegister], block_flags: Iterable[str] = ()
) -> None:
    assert function.target
    if may_have_phis(function) and ENTERED_FROM_OUTSIDE.isdisjoint(block_flags):
        for register in as_liveins(registers, function.target):
            if register.name in function.target.allocatable:
                raise ValueError(f"{register} would be live-in, which it cannot be while there are PHIs")


@contextmanager
def dropping_unneeded_liveins(function: MachineFunction) -> Iterator[None]:
    """After the edit within, no block lists a register that only the old control flow needed."""
    before = _unread_liveins(function)
    yield
    # What is listed without being read may be read in secret, as a return reads the link register.
    unexplained = set[PhysicalRegister]().union(*before.values())
    for block, unread in _unread_liveins(function).items():
        if unneeded := unread - unexplained:
            block.liveins = [each for each in block.liveins if each.register not in unneeded]


def _unread_liveins(function: MachineFunction) -> dict[MachineBasicBlock, set[PhysicalRegister]]:
    assert function.target
    parts, found = function.target.register_file.subregisters, {}
    for block in function.blocks[1:] if function.tracks_reg_liveness else ():
        if block.liveins and "landing-pad" not in block.flags:
            live = {each.name for each in liveness(function).live_in(block)}
            listed = (each.register for each in block.liveins)
            found[block] = {each for each in listed if live.isdisjoint(parts(each.name))}
    return found
