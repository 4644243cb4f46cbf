"""Register pressure, as branches of the tree of --dump."""

from mirparse.analysis.pressure import CallLevel, FilePressure, Level
from mirparse.core import MachineBasicBlock, MachineFunction
from mirparse.views.branch import Branch

_MOST_NAMED = 48
_MOST_CLASSES = 3


class PressureBranches:
    def __init__(self, function: MachineFunction, is_for_page: bool = False) -> None:
        self.pressure = FilePressure(function)
        self.highest = self.pressure.highest(_MOST_NAMED * (10 if is_for_page else 1))
        self.budgets = {
            file: self.pressure.budget(file)
            for file in {level.group for each in self.highest.values() for level in each}
        }
        calls = self.pressure.across_calls(_MOST_NAMED) if self.budgets else ()
        self.calls = {each.level.group: each for each in calls}  # the worst for each file

    def name_of(self, file: str) -> str:
        """A file goes by the classes that the function takes from it."""
        names = ["generic" if each == "_" else each for each in self.pressure.classes(file)]
        return "/".join(names[:_MOST_CLASSES]) + "/..." * (len(names) > _MOST_CLASSES)

    def of_function(self) -> list[Branch]:
        """Each file's highest pressure with the first block that has it, and its worst call."""
        highest: dict[str, tuple[Level, MachineBasicBlock]] = {}
        for block, levels in self.highest.items():
            for level in levels:
                if level.group not in highest or level.pressure > highest[level.group][0].pressure:
                    highest[level.group] = level, block
        rows = []
        for level, block in sorted(highest.values(), key=lambda pair: -pair[0].pressure):
            budget = self.budgets[level.group]
            remark = f"in bb.{block.number}" + ", more than the allocator has" * (
                budget is not None and level.pressure > budget
            )
            if call := self.calls.get(level.group):
                remark += f"; {across(call)}"
            rows.append(Branch("register", self._amount(level), remark))
        return [Branch("section", "highest pressure", "", rows)] if rows else []

    def of_block(self, block: MachineBasicBlock) -> list[Branch]:
        rows = [
            Branch("register", self._amount(each), f"{_place(each)}: {_values(each)}")
            for each in self.highest[block]
        ]
        return [Branch("section", "pressure", "", rows)] if rows else []

    def _amount(self, level: Level) -> str:
        budget = self.budgets[level.group]
        return f"{self.name_of(level.group)} {level.pressure}" + f" of {budget}" * (budget is not None)


def across(call: CallLevel) -> str:
    preserved = f"{'at most ' * (not call.is_exact)}{call.preserved}"
    return f"{call.level.pressure} live across the call{_line(call.level)}, which preserves {preserved}"


def _line(level: Level) -> str:
    return f" on line {level.instr.line}" if level.instr and level.instr.line else ""


def _place(level: Level) -> str:
    return f"after {level.instr.opcode}{_line(level)}" if level.instr else "at the start"


def _values(level: Level) -> str:
    more = level.values - len(level.live)
    return ", ".join([each.text for each in level.live]) + f" and {more} more" * bool(more)
