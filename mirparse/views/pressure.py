"""Register pressure, as branches of the tree of --dump."""

from mirparse.analysis.pressure import Peak, peaks
from mirparse.core import MachineBasicBlock, MachineFunction
from mirparse.views.branch import Branch

_MOST_NAMED = 48


class PressureBranches:
    def __init__(self, function: MachineFunction, has_virtual_registers: bool) -> None:
        self.peaks = peaks(function, most_named=_MOST_NAMED) if has_virtual_registers else {}

    def of_function(self) -> list[Branch]:
        """Each class's highest pressure, with the first block that has it."""
        highest: dict[str, tuple[Peak, MachineBasicBlock]] = {}
        for block, found in self.peaks.items():
            for peak in found:
                known = highest.get(peak.class_or_bank)
                if known is None or peak.pressure > known[0].pressure:
                    highest[peak.class_or_bank] = peak, block
        rows = [
            Branch("register", _level(peak), f"in bb.{block.number}{_size(peak)}")
            for peak, block in sorted(highest.values(), key=lambda pair: -pair[0].pressure)
        ]
        return [Branch("section", "highest pressure", "", rows)] if rows else []

    def of_block(self, block: MachineBasicBlock) -> list[Branch]:
        rows = [
            Branch("register", _level(peak), f"{_place(peak)}: {_values(peak)}")
            for peak in self.peaks.get(block, ())
        ]
        return [Branch("section", "pressure", "", rows)] if rows else []


def _level(peak: Peak) -> str:
    name = "generic" if peak.class_or_bank == "_" else peak.class_or_bank
    if peak.registers is None:
        return f"{name} {peak.pressure}"
    fewest = f"{peak.never_reserved} to " * (peak.never_reserved != peak.registers)
    return f"{name} {peak.pressure} of {fewest}{peak.registers}"


def _size(peak: Peak) -> str:
    if peak.registers is None or peak.never_reserved is None or peak.pressure <= peak.never_reserved:
        return ""
    if peak.pressure > peak.registers:
        return ", more than the class has"
    return f", more than the {peak.never_reserved} that are never reserved"


def _place(peak: Peak) -> str:
    if peak.instr is None:
        return "at the start"
    line = peak.instr.line
    return f"after {peak.instr.opcode}" + (f" on line {line}" if line else "")


def _values(peak: Peak) -> str:
    more = peak.pressure - len(peak.live)
    return ", ".join([each.text for each in peak.live]) + f" and {more} more" * bool(more)
