"""What the verifier's rules share."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from mirparse.analysis.call_frames import is_frame_opcode
from mirparse.checks.inventory import Inventory
from mirparse.checks.verifier.pointers import Pointers
from mirparse.core import MachineFunction, Module
from mirparse.ir.index import IRIndex, block_addresses
from mirparse.syntax.line import Part
from mirparse.targets import Target
from mirparse.targets.registers import RegisterClass
from mirparse.values.operands import BlockAddress, BlockRef, Operand
from mirparse.values.registers import Register, RegisterOperand, VirtualRegister
from mirparse.values.statements import Instruction
from mirparse.values.types import LowLevelType, PointerType, ScalarType

Complaint = tuple[Part, str]  # the part of an instruction that is wrong, and how


class Facts(NamedTuple):
    """Of a virtual register."""

    its_class: RegisterClass | None
    bank: str | None
    type: LowLevelType | None


class Branch(NamedTuple):
    """One that the target's analyzeBranch understands."""

    target: BlockRef
    falls_through: bool


# Each starts with a literal, which is far quicker to search for than a choice.
_RESERVING = (
    *(r"reserve(?<!\wreserve)(?<!no-reserve)", "fixed-", "-num-[sv]gpr", "waves-per-eu", "work-group-size"),
    "stress-(?:regalloc|[sv]gpr)",
)
_FRAME_REQUESTS = ('frame-pointer(?!"?="?none)', "fp-elim", "stack-?(re)?align", "alignstack", "intrcc")
_NO_FACTS = Facts(None, None, None)


class Context:
    function: MachineFunction

    def __init__(self, module: Module, target: Target, ir: IRIndex, report: Callable[..., None]) -> None:
        self.module, self.target, self.ir, self.report = module, target, ir, report
        assert module.llvm
        self.llvm, self.file = module.llvm, target.register_file
        self._shared_facts: dict[object, Facts] = {}  # so that equal facts are one object
        self._branches: dict[int, Branch | None] = {}  # by the id of the instruction
        self._mentioned: dict[str, bool] = {}
        self.triple = module.triple or ""
        # Whatever may choose the subtarget.
        self.settings = " ".join(
            [
                *(line.text for line in module.run_lines),
                *re.findall(r"\n *(?:attributes|define|target ).*", "\n" + (module.ir or "")),
            ]
        )
        reserves_more = any(map(self.mentions, _RESERVING))
        self.may_be_reserved = None if reserves_more else self.file.may_be_reserved(self.triple)
        self.pointers = Pointers(target, self.triple, self.settings)

    def mentions(self, pattern: str) -> bool:
        if pattern not in self._mentioned:
            self._mentioned[pattern] = bool(
                re.search(pattern, self.settings) or re.search(pattern, self.triple)
            )
        return self._mentioned[pattern]

    @cached_property
    def may_ask_for_frames(self) -> bool:
        """Whether an option, an attribute or a module flag may give a function a frame pointer."""
        return any(map(self.mentions, _FRAME_REQUESTS)) or "override-stack-align" in (self.module.ir or "")

    @cached_property
    def target_has_call_frames(self) -> bool:
        known = map(self.target.opcode, self.target.opcodes)
        return any(map(is_frame_opcode, known))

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
        self.frame_opcodes = {each.name for each in known if is_frame_opcode(each)}
        registers = {each.register.name: each.register for each in inventory.virtual_operands}
        self.virtual_registers = {name: self._facts_of(each) for name, each in registers.items()}

    def _facts_of(self, register: Register) -> Facts:
        info = self.function.register_info(register)
        if (found := self._shared_facts.get(info)) is None:
            name, its_type, is_bank = info
            its_class = self.file.register_class(name) if name and not is_bank else None
            found = self._shared_facts[info] = Facts(its_class, name if is_bank else None, its_type)
        return found

    def facts(self, operand: Operand) -> Facts:
        if type(operand) is RegisterOperand and type(operand.register) is VirtualRegister:
            return self.virtual_registers[operand.register.name]
        return _NO_FACTS

    def branch(self, content: Instruction) -> Branch | None:
        if (key := id(content)) not in self._branches:
            self._branches[key] = _as_branch(content, self.target)
        return self._branches[key]

    def bits(self, type: LowLevelType) -> int | None:
        """The least, for a scalable vector. None for a pointer whose size is in doubt."""
        if isinstance(type, ScalarType):
            return type.bits
        if isinstance(type, PointerType):
            return self.pointers.bits(type)
        element = self.bits(type.element)
        return element and element * type.count


def _as_branch(content: Instruction, target: Target) -> Branch | None:
    conventions, opcode = target.conventions, target.opcode(content.opcode)
    if not (opcode and re.fullmatch(conventions.analysed_branches, opcode.name)):
        return None
    blocks = [each for each in content.operands if type(each) is BlockRef]
    if len(blocks) != 1 or any(type(each) is RegisterOperand and each.is_undef for each in content.operands):
        return None
    is_conditional = "barrier" not in opcode.properties or opcode.name in conventions.conditional_barriers
    return Branch(blocks[0], is_conditional)
