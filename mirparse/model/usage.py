"""Who mentions what in one function, kept up to date through every edit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from mirparse.model.instruction import MachineInstr
from mirparse.model.operands import BlockRef, Operand
from mirparse.model.registers import Register, RegisterOperand, VirtualRegister
from mirparse.model.statements import CERTAINTY, scaled_weights
from mirparse.model.types import LowLevelType

if TYPE_CHECKING:
    from mirparse.model.block import MachineBasicBlock
    from mirparse.model.function import MachineFunction

Role = Literal["def", "use", "kill"]


class Mention(NamedTuple):
    """A register operand and its place, as they were when the question was asked."""

    instr: MachineInstr
    position: int
    operand: RegisterOperand

    def replace(self, operand: Operand | Register | str | int) -> None:
        self.instr.operands[self.position] = operand


class Usage:
    """Classes and types are always known. The index of mentions is built by the first question."""

    def __init__(self, function: "MachineFunction") -> None:
        self.function = function
        self.edited = False
        # By the register's name. An entry outlives the text that stated it, so it can be stated again.
        self.classes: dict[int | str, str] = {}
        self.types: dict[int | str, LowLevelType] = {}
        self._next_register = 0
        self._shares: dict[MachineBasicBlock, dict[int, list[float]]] = {}
        self._index: defaultdict[tuple[str, object], set[Any]] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_index": None, "_shares": {}}

    @property
    def index(self) -> defaultdict[tuple[str, object], set[Any]]:
        if self._index is None:
            index = defaultdict[tuple[str, object], set[Any]](set)
            for block in self.function.blocks.items:
                for successor in block.stated_successors or ():
                    index["listed by", successor.block.number].add(block)
                for instr in block.instructions.items:
                    for key in self._keys(instr):
                        index[key].add(instr)
            self._index = index
        return self._index

    def _keys(self, instr: MachineInstr) -> Iterator[tuple[str, object]]:
        for operand in instr.statement.operands:
            if isinstance(operand, RegisterOperand):
                register = operand.register
                yield "def" if operand.is_def else "use", register.text
                if operand.is_killed:
                    yield "kill", register.text
                if isinstance(register.name, int) and register.name >= self._next_register:
                    self._next_register = register.name + 1
            elif isinstance(operand, BlockRef):
                yield "named by", operand.number
                yield "branches", instr.block

    def add(self, instr: MachineInstr) -> None:
        self.edited = True
        for operand in instr.statement.operands:
            if isinstance(operand, RegisterOperand) and isinstance(operand.register, VirtualRegister):
                if operand.class_or_bank:
                    self.classes[operand.register.name] = operand.class_or_bank
                if operand.type:
                    self.types[operand.register.name] = operand.type
        if self._index is not None:
            for key in self._keys(instr):
                self._index[key].add(instr)

    def remove(self, instr: MachineInstr) -> None:
        self.edited = True
        if self._index is not None:
            for key in self._keys(instr):
                self._index[key].discard(instr)

    def add_successors(self, block: "MachineBasicBlock") -> None:
        self.edited = True
        if self._index is not None:
            for successor in block.stated_successors or ():
                self._index["listed by", successor.block.number].add(block)

    def shares(self, block: "MachineBasicBlock") -> dict[int, list[float]]:
        """The probabilities of a block's stated edges, by target. A switch can have thousands."""
        if block not in self._shares:
            successors, found = block.stated_successors or (), dict[int, list[float]]()
            for successor, weight in zip(successors, scaled_weights(successors), strict=True):
                found.setdefault(successor.block.number, []).append(weight / CERTAINTY)
            self._shares[block] = found
        return self._shares[block]

    def remove_successors(self, block: "MachineBasicBlock") -> None:
        self._shares.pop(block, None)
        self.edited = True
        if self._index is not None:
            for successor in block.stated_successors or ():
                self._index["listed by", successor.block.number].discard(block)

    def instructions(self, role: Role, register: Register) -> set[MachineInstr]:
        return self.index.get((role, register.text), set())

    def mentions(self, role: Role, registers: list[Register]) -> list[Mention]:
        """In layout order."""
        instrs = set[MachineInstr]().union(*(self.instructions(role, register) for register in registers))
        return [
            Mention(instr, position, operand)
            for instr in sorted(instrs, key=self.function.position)
            for position, operand in enumerate(instr.statement.operands)
            if isinstance(operand, RegisterOperand)
            and operand.register in registers
            and (operand.is_killed if role == "kill" else operand.is_def == (role == "def"))
        ]

    def branches_in(self, block: "MachineBasicBlock") -> set[MachineInstr]:
        """The block's instructions that have a block operand."""
        return self.index.get(("branches", block), set())

    def instructions_naming(self, number: int) -> set[MachineInstr]:
        return self.index.get(("named by", number), set())

    def blocks_naming(self, number: int) -> set["MachineBasicBlock"]:
        """The blocks that name a block, in an operand or as a successor."""
        naming: set[Any] = {instr.block for instr in self.instructions_naming(number)}
        return naming | self.index.get(("listed by", number), set())

    def fresh_number(self) -> int:
        _ = self.index  # building it finds the highest number in the body
        function = self.function
        number = self._next_register
        taken = {livein.virtual_register for livein in function.liveins}
        while number in self.classes or function.registers.get(number) or VirtualRegister(number) in taken:
            number += 1
        self._next_register = number + 1
        return number
