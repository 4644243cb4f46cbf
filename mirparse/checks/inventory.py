"""A function's distinct values, instructions and records, so that the rules judge each only once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from mirparse.core import MachineFunction, MachineInstr, Record
from mirparse.values.base import Value
from mirparse.values.registers import RegisterOperand, VirtualRegister

Kinds = tuple[type[Value], ...]


class Inventory:
    """Things that were read from equal text are one object, so each is known by its `id`.

    A holder is a record, or a value that stands directly in an instruction or a block.
    """

    def __init__(self) -> None:
        self._seen: set[int] = set()  # instructions and records
        self._held: dict[int, tuple[Value, ...]] = {}  # by holder, at any depth
        self._types: defaultdict[type, set[int]] = defaultdict(set)  # the holders of each

    def enter(self, function: MachineFunction) -> None:
        self.blocks = [block.content for block in function.blocks]
        self.records: dict[int, list[Record]] = defaultdict(list)
        self.instructions: dict[int, list[MachineInstr]] = defaultdict(list)
        for record in function.records():
            self.records[id(record.content)].append(record)
        for block, content in zip(function.blocks, self.blocks, strict=True):
            for instr, key in zip(block.instructions, map(id, content.instructions), strict=True):
                self.instructions[key].append(instr)
        self.contents = {id(each): each for block in self.blocks for each in block.instructions}
        self.opcodes = {each.opcode for each in self.contents.values()}
        self.operands = {id(operand): operand for each in self.contents.values() for operand in each.operands}
        self.virtual_operands = [
            each
            for each in self.operands.values()
            if type(each) is RegisterOperand and type(each.register) is VirtualRegister
        ]
        self.new = {*self.contents, *self.records} - self._seen  # in no function before this one
        self._seen |= self.new
        self._take_in_values()

    def _take_in_values(self) -> None:
        others: list[Value] = [each.attributes for each in self.contents.values()]
        others += [access for each in self.contents.values() for access in each.memory_operands]
        for block in self.blocks:
            others += block.label, *block.liveins, *(block.successors or ())
        holders = {**self.operands, **dict(zip(map(id, others), others, strict=True))}
        self._holders = {*holders, *self.records}
        self._new_values: defaultdict[type, list[Value]] = defaultdict(list)
        for key in self._holders.difference(self._held):
            if key in holders:
                held = tuple(holders[key].walk())
            else:
                held = tuple(each for _, whole in self.records[key][0].fragments() for each in whole.walk())
            self._held[key] = held
            for each in held:
                self._new_values[type(each)].append(each)
                self._types[type(each)].add(key)

    def values(self, kinds: Kinds) -> Iterable[Value]:
        """All that this function has of these kinds."""
        found: dict[int, Value] = {}
        for kind, holders in self._types.items():
            if issubclass(kind, kinds):
                held = map(self._held.__getitem__, holders & self._holders)
                found.update({id(each): each for values in held for each in values if type(each) is kind})
        return found.values()

    def new_values(self, kinds: Kinds) -> Iterator[Value]:
        """Those of them that no earlier function has, and perhaps some more."""
        for kind, values in self._new_values.items():
            if issubclass(kind, kinds):
                yield from values
