"""The target-independent rules of llc's verifier, which it runs on every file that it loads.

Where only the target's C++ could know, these stay silent.
"""

from itertools import takewhile

from mirparse.checks.findings import Findings, Rules
from mirparse.checks.inventory import Inventory
from mirparse.checks.verifier.context import Context
from mirparse.checks.verifier.flow import check_flow
from mirparse.checks.verifier.lifetimes import check_lifetimes
from mirparse.checks.verifier.operands import Operands
from mirparse.ir.index import IRIndex
from mirparse.model.function import MachineFunction
from mirparse.model.module import Module
from mirparse.reading.module import Damage
from mirparse.targets import Target


class Verifier(Rules):
    def __init__(self, findings: Findings, module: Module, target: Target, ir: IRIndex) -> None:
        super().__init__(findings)
        self.context = Context(module, target, ir, self.report)
        self.operands = Operands(self.context)

    def run(self, function: MachineFunction, damage: Damage | None, inventory: Inventory) -> None:
        """Only a function that llc could parse is verified, as what is missing would cause false alarms."""
        own = takewhile(lambda each: each.function is function, reversed(self.findings.found))
        is_unread = damage or any(each.severity == "error" and not each.fix for each in own)
        if is_unread or function.failed_isel or function.fails_verification or not function.blocks:
            return
        self.function = function
        self.context.enter(function, {instrs[0].opcode for instrs in inventory.instructions.values()})
        self.operands.check(inventory)
        check_flow(self.context)
        if function.tracks_reg_liveness:
            check_lifetimes(self.context)
