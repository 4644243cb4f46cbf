"""A function's def-use index: which nodes mention what, kept up to date through every edit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from mirparse.core.instruction import MachineInstr
from mirparse.core.keys import Record
from mirparse.core.sequences import Node
from mirparse.memo import IdentityMemo
from mirparse.syntax.parser import MIR
from mirparse.syntax.scraps import scraps
from mirparse.values.base import Value
from mirparse.values.operands import BlockRef
from mirparse.values.references import referent
from mirparse.values.registers import (
    MASKS,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.values.types import LowLevelType

if TYPE_CHECKING:
    from mirparse.core.function import MachineFunction

# 'named' is any mention but a register operand. 'branch' goes with a block, the rest with a referent.
Role = Literal["def", "use", "kill", "named", "branch", "mask", "opaque", "unread"]
Key = tuple[Role, object]


class Usage:
    """A function's `Watcher`. Classes and types are always known; the index is built on first use."""

    def __init__(self, function: "MachineFunction") -> None:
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
        self.preserved: tuple[object, ...] = ()  # the analyses that the edit at hand keeps up to date
        self._index: defaultdict[Key, set[Node]] | None = None

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_index": None, "derived": {}, "updatable": {}}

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
        self._forget(self.derived)
        self._forget(self.updatable)

    def _forget(self, results: dict[object, Any]) -> None:
        kept = {each: results[each] for each in self.preserved if each in results} if self.preserved else None
        results.clear()
        if kept:
            results |= kept

    def move_branches(self, old: Node, new: Node) -> None:
        """After instructions have gone from one block to another unannounced."""
        self._reordered()
        if self._index is not None:
            self._index["branch", new] |= (
                moved := {
                    each
                    for each in self._index["branch", old]
                    if isinstance(each, MachineInstr) and each.block is new
                }
            )
            self._index["branch", old] -= moved

    def _edited(self, node: Node) -> None:
        if type(node) is not MachineInstr:
            self._reordered()
            return
        self.revision += 1
        self._forget(self.derived)
        for _, edited in self.updatable.values():
            edited[node] = None

    def _leaving(self, node: Node) -> None:
        self._edited(node)
        if type(node) is MachineInstr:
            node._exchange_origin(self.function)
        if self.contested:
            self._note_statements(node)
        if self._index is not None:
            for key in self._keys(node):
                self._index[key].discard(node)

    def _arrived(self, node: Node) -> None:
        self._edited(node)
        self._note_statements(node)
        if (
            type(node) is MachineInstr
            and (origin := node._exchange_origin(None))
            and origin is not self.function
        ):
            self._bring_classes(node, origin)
        if self._index is not None:
            for key in self._keys(node):
                self._index[key].add(node)

    def _bring_classes(self, instr: MachineInstr, origin: "MachineFunction") -> None:
        """A register that is new to this function keeps the class and the type that it had in the other."""
        for register in (each for each in instr.walk() if type(each) is VirtualRegister):
            its_class, its_type, _ = origin.register_info(register)
            if not any(self.function.register_info(register)):
                self.classes |= {register.name: its_class} if its_class else {}
            if its_type and self.function.register_info(register).class_or_bank == its_class:
                self.types.setdefault(register.name, its_type)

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
                self.next_register = max(self.next_register, _number(scrap.value) + 1)
                yield "unread", referent(scrap.value)
        for value in node._values(with_trees=False) if isinstance(node, Record) else node._values():
            keys, highest = _mentions.of(value)
            self.next_register = max(self.next_register, highest + 1)
            yield from keys
            if type(value) is BlockRef and isinstance(node, MachineInstr):
                yield "branch", node.block


def _keys_in(value: Value) -> tuple[tuple[Key, ...], int]:
    """With the number of the virtual register that it is, or -1."""
    if isinstance(value, RegisterOperand):
        name = value.register.text
        kill: tuple[Key, ...] = (("kill", name),) * value.is_killed
        return (("def" if value.is_def else "use", name), *kill), _number(value.register)
    named: list[Key] = [("named", each) for each in map(referent, value.walk()) if each]
    return (*named, ("mask", None)) if type(value) in MASKS else tuple(named), _number(value)


_mentions = IdentityMemo[Value, tuple[tuple[Key, ...], int]](_keys_in)


def _number(value: Value) -> int:
    return value.name if type(value) is VirtualRegister and isinstance(value.name, int) else -1
