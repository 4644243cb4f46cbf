"""Who mentions what in one function, kept up to date through every edit."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeVar

from mirparse.model.sequences import Node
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
from mirparse.values.statements import Instruction
from mirparse.values.types import LowLevelType

T = TypeVar("T")

# 'named' is any mention but a register operand. 'branch' goes with a block, the rest with a referent.
Role = Literal["def", "use", "kill", "named", "branch", "mask", "opaque"]
Key = tuple[Role, object]


class Usage:
    """A function's `Watcher`. Classes and types are always known; the index is built on first use."""

    def __init__(self, function: Node) -> None:
        self.function = function
        self.revision = 0  # rises with each edit
        self.may_differ = False  # in what it cannot watch, such as a plain dict that was handed out
        # By the register's name. An entry outlives the text that stated it, so it can be stated again.
        self.classes: dict[int | str, str] = {}
        self.types: dict[int | str, LowLevelType] = {}
        self.contested: set[int | str] = set()  # those that edits have stated in two ways
        self.next_register = 0
        self._index: defaultdict[Key, set[Any]] | None = None
        self._keys_of: dict[int, tuple[Value, tuple[Key, ...]]] = {}  # by the id of a shared value
        self._derived: dict[object, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_index": None, "_keys_of": {}, "_derived": {}}

    def nodes(self, role: Role, what: object) -> set[Any]:
        if self._index is None:
            index = defaultdict[Key, set[Any]](set)
            for node in self.function._nodes():
                for key in self._keys(node):
                    index[key].add(node)
            self._index = index
        return self._index.get((role, what), set())

    def derived(self, key: object, compute: Callable[[], T]) -> T:
        """What `compute` gives, kept until the next edit."""
        if key not in self._derived:
            self._derived[key] = compute()
        found: T = self._derived[key]
        return found

    def _reordered(self) -> None:
        self.revision += 1
        self._derived.clear()

    def _leaving(self, node: Any) -> None:
        self._reordered()
        if self.contested:
            self._note_statements(node)
        if self._index is not None:
            for key in self._keys(node):
                self._index[key].discard(node)

    def _arrived(self, node: Any) -> None:
        self._reordered()
        self._note_statements(node)
        if self._index is not None:
            for key in self._keys(node):
                self._index[key].add(node)

    def _note_statements(self, node: Any) -> None:
        content = getattr(node, "_content", None)
        for operand in content.operands if type(content) is Instruction else ():
            if isinstance(operand, RegisterOperand) and isinstance(operand.register, VirtualRegister):
                name = operand.register.name
                facts: Any
                for facts, stated in ((self.classes, operand.class_or_bank), (self.types, operand.type)):
                    if stated and facts.setdefault(name, stated) != stated:
                        facts[name] = stated
                        self.contested.add(name)

    def _keys(self, node: Any) -> Iterator[Key]:
        is_instruction = type(getattr(node, "_content", None)) is Instruction
        if getattr(node, "_holds_trees", False):
            yield "opaque", None
        for value in node._values(with_trees=False) if hasattr(node, "_holds_trees") else node._values():
            if (known := self._keys_of.get(id(value))) is None:
                if len(self._keys_of) > 1 << 16:
                    self._keys_of.clear()
                known = self._keys_of[id(value)] = value, tuple(self._keys_in(value))
            yield from known[1]
            if is_instruction and type(value) is BlockRef:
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
        if type(value) is VirtualRegister and isinstance(value.name, int):
            self.next_register = max(self.next_register, value.name + 1)
