"""The target-independent rules of llc's verifier, which it runs on every file that it loads.

Where only the target's C++ could know, these stay silent.
"""

from mirparse.checks.inventory import Inventory
from mirparse.checks.rules import Report, Rules
from mirparse.checks.verifier.context import Context
from mirparse.checks.verifier.convergence import check_convergence
from mirparse.checks.verifier.flow import check_flow
from mirparse.checks.verifier.frame import check_frame
from mirparse.checks.verifier.lifetimes import check_lifetimes
from mirparse.checks.verifier.operands import Operands
from mirparse.core import MachineFunction, Module
from mirparse.ir.index import IRIndex
from mirparse.targets import Target


class Verifier(Rules):
    def __init__(self, report: Report, module: Module, target: Target, ir: IRIndex) -> None:
        super().__init__(report)
        self.context = Context(module, target, ir, self.report)
        self.operands = Operands(self.context)

    def run(self, function: MachineFunction, inventory: Inventory) -> None:
        if function.failed_isel or not function.blocks:
            return
        self.function = function
        self.context.enter(function, inventory)
        self.operands.check()
        check_frame(self.context)
        check_flow(self.context)
        check_convergence(self.context)
        if function.tracks_reg_liveness:
            check_lifetimes(self.context)
