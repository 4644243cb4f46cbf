"""A function's def-use index: which nodes mention what, kept up to date through every edit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal

from mirparse.core.instruction import MachineInstr
from mirparse.core.keys import Record
from mirparse.core.sequences import Node
from mirparse.syntax.parser import MIR
from mirparse.syntax.scraps import scraps
from mirparse.values.base import Value
from mirparse.values.operands import BlockRef
from mirparse.values.references import referent
from mirparse.values.registers import (
    CustomRegisterMask,
    RegisterMask,
    RegisterOperand,
    ShortenedRegisterMask,
    VirtualRegister,
)
from mirparse.values.types import LowLevelType

# 'named' is any mention but a register operand. 'branch' goes with a block, the rest with a referent.
Role = Literal["def", "use", "kill", "named", "branch", "mask", "opaque", "unread"]
Key = tuple[Role, object]


class Usage:
    """A function's `Watcher`. Classes and types are always known; the index is built on first use."""

    def __init__(self, function: Node) -> None:
        self.function = function
        self.revision = 0  # rises with each edit
        self.may_differ = False  # a plain dict was handed out, and edits to that cannot be seen
        # By the register's name. An entry outlives the text that stated it, so it can be stated again.
        self.classes: dict[int | str, str] = {}
        self.types: dict[int | str, LowLevelType] = {}
        self.contested: set[int | str] = set()  # those that edits have stated in two ways
        self.next_register = 0
        self.derived: dict[object, object] = {}  # the results of analyses, until the next edit
        # Results that can be updated, each with the instructions that were edited since.
        self.updatable: dict[object, tuple[object, dict[MachineInstr, None]]] = {}
        self._index: defaultdict[Key, set[Node]] | None = None
        self._keys_of: dict[int, tuple[Value, tuple[Key, ...]]] = {}  # by the id of a shared value

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_index": None, "_keys_of": {}, "derived": {}, "updatable": {}}

    def nodes(self, role: Role, what: object) -> set[Any]:
        """LookupError if a line or a key that could not be read mentions it."""
        if (index := self._index) is None:
            index = defaultdict(set)
            for node in self.function._nodes():
                for key in self._keys(node):
                    index[key].add(node)
            self._index = index
        if index.get(("unread", what)):
            raise LookupError(f"{what} stands in text that could not be read")
        return index.get((role, what), set())

    def _reordered(self) -> None:
        self.revision += 1
        self.forget_analyses()

    def forget_analyses(self) -> None:
        self.derived.clear()
        self.updatable.clear()

    def _edited(self, node: Node) -> None:
        if type(node) is not MachineInstr:
            self._reordered()
            return
        self.revision += 1
        self.derived.clear()
        for _, edited in self.updatable.values():
            edited[node] = None

    def _leaving(self, node: Node) -> None:
        self._edited(node)
        if self.contested:
            self._note_statements(node)
        if self._index is not None:
            for key in self._keys(node):
                self._index[key].discard(node)

    def _arrived(self, node: Node) -> None:
        self._edited(node)
        self._note_statements(node)
        if self._index is not None:
            for key in self._keys(node):
                self._index[key].add(node)

    def _note_statements(self, node: Node) -> None:
        for operand in node._content.operands if type(node) is MachineInstr else ():
            if type(operand) is RegisterOperand and isinstance(operand.register, VirtualRegister):
                name, stated, its_type = operand.register.name, operand.class_or_bank, operand.type
                if stated and self.classes.setdefault(name, stated) != stated:
                    self.classes[name] = stated
                    self.contested.add(name)
                if its_type and self.types.setdefault(name, its_type) != its_type:
                    self.types[name] = its_type
                    self.contested.add(name)

    def _keys(self, node: Node) -> Iterator[Key]:
        if isinstance(node, Record) and node._holds_trees:
            yield "opaque", None
        for text in node._unread_texts():
            for scrap in scraps(MIR, text, ["reference"]):
                self._note_number(scrap.value)
                yield "unread", referent(scrap.value)
        for value in node._values(with_trees=False) if isinstance(node, Record) else node._values():
            if (known := self._keys_of.get(id(value))) is None:
                if len(self._keys_of) > 1 << 16:
                    self._keys_of.clear()
                known = self._keys_of[id(value)] = value, tuple(self._keys_in(value))
            yield from known[1]
            if type(value) is BlockRef and isinstance(node, MachineInstr):
                yield "branch", node.block

    def _keys_in(self, value: Value) -> Iterator[Key]:
        if isinstance(value, RegisterOperand):
            yield "def" if value.is_def else "use", value.register.text
            if value.is_killed:
                yield "kill", value.register.text
            value = value.register
        else:
            if isinstance(value, RegisterMask | CustomRegisterMask | ShortenedRegisterMask):
                yield "mask", None
            yield from (("named", name) for each in value.walk() if (name := referent(each)))
        self._note_number(value)

    def _note_number(self, value: Value) -> None:
        if type(value) is VirtualRegister and isinstance(value.name, int):
            self.next_register = max(self.next_register, value.name + 1)
