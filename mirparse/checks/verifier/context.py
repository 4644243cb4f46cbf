"""What the verifier's rules share."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from mirparse.analysis.register_infos import register_infos
from mirparse.analysis.reserved import Settings
from mirparse.checks.inventory import Inventory
from mirparse.checks.verifier.pointers import Pointers
from mirparse.checks.verifier.releases import RULES
from mirparse.core import MachineFunction, Module, RegisterInfo
from mirparse.ir.index import IRIndex, block_addresses
from mirparse.memo import Memo
from mirparse.syntax.line import Part
from mirparse.targets import Target
from mirparse.targets.registers import RegisterClass
from mirparse.values.operands import BlockAddress, BlockRef, Operand
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import Instruction
from mirparse.values.types import LowLevelType, PointerType, ScalarType

Complaint = tuple[Part, str]  # the part of an instruction that is wrong, and how


class Facts(NamedTuple):
    """What the tables and the function say of a virtual register."""

    its_class: RegisterClass | None
    bank: str | None
    type: LowLevelType | None


class Branch(NamedTuple):
    """A branch that the target's analyzeBranch understands."""

    target: BlockRef
    falls_through: bool


_NO_FACTS = Facts(None, None, None)


class Context:
    function: MachineFunction

    def __init__(self, module: Module, target: Target, ir: IRIndex, report: Callable[..., None]) -> None:
        self.module, self.target, self.ir, self.report = module, target, ir, report
        assert module.llvm
        self.llvm, self.file = module.llvm, target.register_file
        self.settings = Settings.of(module)
        self.pointers = Pointers(target, self.settings)
        self._facts = Memo(self._facts_from)
        self._analysed_branches = re.compile(target.conventions.analysed_branches)

    def has(self, rule: str) -> bool:
        """Whether this release's verifier has the rule."""
        return self.llvm.release in RULES[rule]

    @cached_property
    def taken_blocks(self) -> set[tuple[object, object]]:
        """The IR function and block of each `blockaddress`, in the IR or in any machine function."""
        taken: set[tuple[object, object]] = set(block_addresses(self.module.ir or ""))
        for function in self.module.functions:
            for constant in function.constants:
                taken |= block_addresses(constant.value)
            operands = (each for each in function.walk() if isinstance(each, BlockAddress))
            taken.update((each.function, each.block.name) for each in operands)
        return taken

    def enter(self, function: MachineFunction, inventory: Inventory) -> None:
        self.function, self.inventory = function, inventory
        known = [each for each in map(self.target.opcode, inventory.opcodes) if each]
        self.terminators = {each.name for each in known if "terminator" in each.properties}
        barriers = {each.name for each in known if "barrier" in each.properties}
        # Those that do not stop a block from falling through.
        self.odd_barriers = barriers - self.terminators.difference(
            self.target.conventions.conditional_barriers
        )
        self._registers = register_infos(function)

    def _facts_from(self, info: RegisterInfo) -> Facts:
        name, its_type, is_bank = info
        its_class = self.file.register_class(name) if name and not is_bank else None
        return Facts(its_class, name if is_bank else None, its_type)

    def facts(self, operand: Operand) -> Facts:
        if type(operand) is RegisterOperand and type(operand.register) is VirtualRegister:
            return self._facts[self._registers[operand.register.name]]
        return _NO_FACTS

    def branch(self, content: Instruction) -> Branch | None:
        conventions, opcode = self.target.conventions, self.target.opcode(content.opcode)
        if not (opcode and self._analysed_branches.fullmatch(opcode.name)):
            return None
        blocks = [each for each in content.operands if type(each) is BlockRef]
        if len(blocks) != 1 or any(
            type(each) is RegisterOperand and each.is_undef for each in content.operands
        ):
            return None
        is_conditional = "barrier" not in opcode.properties or opcode.name in conventions.conditional_barriers
        return Branch(blocks[0], is_conditional)

    def bits(self, type: LowLevelType) -> int | None:
        """The least, for a scalable vector. None for a pointer whose size is in doubt."""
        if isinstance(type, ScalarType):
            return type.bits
        if isinstance(type, PointerType):
            return self.pointers.bits(type)
        element = self.bits(type.element)
        return element and element * type.count
