"""A function's distinct values, instructions and records, so that the rules judge each only once."""

from mirparse.core import MachineFunction, MachineInstr, Record
from mirparse.values.base import Value


class Inventory:
    """Things that were read from equal text are one object, so each is known by its `id`."""

    def __init__(self) -> None:
        self.value: dict[int, Value] = {}  # of all functions so far
        self.of_type: dict[type, set[int]] = {}  # likewise
        self._seen: set[int] = set()
        self._within: dict[int, tuple[int, ...]] = {}

    def enter(self, function: MachineFunction) -> None:
        self.records: dict[int, list[Record]] = {}
        self.instructions: dict[int, list[MachineInstr]] = {}
        self.present: set[int] = set()  # those, and the values within them
        for record in function.records():
            self.records.setdefault(id(record.content), []).append(record)
        for key, (record, *_) in self.records.items():
            if key not in self._within:
                self._within[key] = tuple(n for _, each in record.fragments() for n in self.ids_within(each))
            self.present.update(self._within[key])
        for block in function.blocks:
            for value in block.walk(deep=False):
                self._note(value)
                self.present.add(id(value))
            for instr in block.instructions:
                self.instructions.setdefault(id(instr.content), []).append(instr)
        for key, (instr, *_) in self.instructions.items():
            if key not in self._within:
                content = instr.content
                parts = (*content.operands, content.attributes, *content.memory_operands)
                self._within[key] = tuple(
                    [n for each in parts for n in self._within.get(id(each)) or self.ids_within(each)]
                )
            self.present.update(self._within[key])
        self.present.update(self.records, self.instructions)
        self.new = self.present - self._seen  # in no function before this one
        self._seen |= self.new

    def ids_within(self, whole: Value) -> tuple[int, ...]:
        if id(whole) not in self._within:
            self._within[id(whole)] = tuple(map(self._note, whole.walk()))
        return self._within[id(whole)]

    def _note(self, value: Value) -> int:
        self.value[key := id(value)] = value
        self.of_type.setdefault(type(value), set()).add(key)
        return key
