"""A function's distinct values, instructions and records, so that the rules judge each only once."""

from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cached_property
from itertools import chain
from typing import Any, Generic, TypeVar

from mirparse.core import MachineFunction, MachineInstr, Record
from mirparse.values.base import Value
from mirparse.values.registers import RegisterOperand, VirtualRegister

N = TypeVar("N")
C = TypeVar("C")
V = TypeVar("V", bound=Value)


class Groups(Generic[N, C]):
    """A function's nodes by the id of their content, in the order of the file."""

    def __init__(self, nodes: list[N], contents: list[C], seen: Container[int]) -> None:
        self.nodes, self._keys = nodes, list(map(id, contents))
        self.contents = dict(zip(self._keys, contents, strict=True))
        self.first = dict(zip(reversed(self._keys), reversed(nodes), strict=True))
        self.new = [key for key in self.contents if key not in seen]  # in no function before this one

    @cached_property
    def members(self) -> dict[int, list[N]]:
        members = defaultdict(list)
        for key, node in zip(self._keys, self.nodes, strict=True):
            members[key].append(node)
        return members


class Inventory:
    """Things that were read from equal text are one object, so each is known by its `id`.

    Each is taken apart once for the whole file, and its values get numbers, which hash better than ids.
    What a function has is then a union of sets.
    """

    def __init__(self) -> None:
        self._values: list[Any] = []  # by number
        self._numbers: dict[int, int] = {}  # by id
        self._within: dict[int, list[int]] = {}  # by the id of a content or a value, at any depth
        self._of_kind: defaultdict[type, set[int]] = defaultdict(set)

    def enter(self, function: MachineFunction) -> None:
        self.blocks = [block.content for block in function.blocks]
        records: list[Record] = list(function.records())
        self.records = Groups(records, [each.content for each in records], self._within)
        instrs: list[MachineInstr] = list(
            chain.from_iterable([block.instructions for block in function.blocks])
        )
        contents = [each for block in self.blocks for each in block.instructions]
        self.instructions = Groups(instrs, contents, self._within)
        self.opcodes = {each.opcode for each in contents}
        self.flags = {flag for each in contents if each.flags for flag in each.flags}
        self._take_in_values()
        self.virtual_operands = [
            each for each in self.values(RegisterOperand) if type(each.register) is VirtualRegister
        ]

    def _take_in_values(self) -> None:
        self._new: defaultdict[type, list[Value]] = defaultdict(list)
        for key in self.records.new:
            self._within[key] = self._numbers_in([value for _, value in self.records.first[key].fragments()])
        for key in self.instructions.new:
            content = self.instructions.contents[key]
            held = *content.operands, content.attributes, *content.memory_operands
            self._within[key] = self._numbers_in(held)
        headers: list[Value] = []
        for block in self.blocks:
            headers += block.label, *block.liveins, *(block.successors or ())
        keys = chain(self.records.contents, self.instructions.contents)
        self._present = set(self._numbers_in(headers)).union(*map(self._within.__getitem__, keys))

    def _numbers_in(self, values: Iterable[Value]) -> list[int]:
        numbers: list[int] = []
        for value in values:
            numbers += self._within.get(id(value)) or self._take_apart(value)
        return numbers

    def _take_apart(self, value: Value) -> list[int]:
        numbers = self._within[id(value)] = []
        for each in value.walk():
            numbers.append(number := self._numbers.setdefault(id(each), len(self._values)))
            if number == len(self._values):
                self._values.append(each)
                self._of_kind[type(each)].add(number)
                self._new[type(each)].append(each)
        return numbers

    def values(self, *kinds: type[V]) -> list[V]:
        """All that this function has of these kinds."""
        wanted = [numbers for kind, numbers in self._of_kind.items() if issubclass(kind, kinds)]
        return [self._values[number] for numbers in wanted for number in numbers & self._present]

    def new_values(self, *kinds: type[Value]) -> list[Value]:
        """The values of these kinds that are first seen in this function."""
        return [each for kind, values in self._new.items() if issubclass(kind, kinds) for each in values]
