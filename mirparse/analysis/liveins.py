"""Recomputes the `liveins:` lists."""

from collections.abc import Iterable

from mirparse.analysis.liveness import LiveSet, liveness
from mirparse.core import MachineBasicBlock, MachineFunction
from mirparse.targets import Target
from mirparse.values.registers import PhysicalRegister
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
            covered = {
                part for each in listed for part in function.target.register_file.subregisters(each.name)
            }
            registers = [*listed, *(each for each in registers if each.name not in covered)]
        if set(registers) != set(listed):
            block.liveins = [
                *(each for each in block.liveins if each.register in registers),
                *(LiveIn(each) for each in registers if each not in listed),
            ]


def as_liveins(live: LiveSet, target: Target) -> list[PhysicalRegister]:
    """As LLVM lists them: none that is reserved, and no part of another."""
    file = target.register_file
    names = {each.name for each in live if isinstance(each, PhysicalRegister)} - file.always_reserved
    parts = {part for name in names for part in file.subregisters(name) if part != name}
    return [PhysicalRegister(name) for name in sorted(names - parts)]
