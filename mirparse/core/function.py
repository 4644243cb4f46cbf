"""Machine functions: their blocks, and the questions that passes ask of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast, overload

from mirparse import core
from mirparse.core import comments, mentions
from mirparse.core.block import BlockList, MachineBasicBlock
from mirparse.core.comments import Comment
from mirparse.core.function_keys import CALL_KEYS, FunctionKeys
from mirparse.core.instruction import MachineInstr
from mirparse.core.keys import Record, RecordList
from mirparse.core.mentions import Mention, RegisterInfo, RegisterLike, as_register
from mirparse.core.parts import OperandLike
from mirparse.core.records import Constant, FixedStackObject, JumpTableEntry, RegisterEntry, StackObject
from mirparse.core.sequences import Node
from mirparse.core.usage import Usage
from mirparse.core.written import HashComments, Path, WrittenDocument
from mirparse.diagnostics import Location, Span
from mirparse.ir.index import IRIndex
from mirparse.syntax import fragments
from mirparse.targets.conventions import ISLAND_ENTRY
from mirparse.values.base import Value
from mirparse.values.operands import BlockRef, ConstantRef, FixedStackRef, Immediate, JumpTableRef, StackRef
from mirparse.values.references import REFERENCE_KINDS, referent
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import PHIS
from mirparse.values.types import LowLevelType

if TYPE_CHECKING:
    from mirparse.core.module import FunctionList, Module
    from mirparse.targets import Target

T = TypeVar("T")
V = TypeVar("V", bound=Value)
R = TypeVar("R", bound=RegisterLike)


class MachineFunction(FunctionKeys):
    """One function. Keyword arguments set its keys: `MachineFunction("f", tracks_reg_liveness=True)`."""

    __slots__ = ("_blocks", "_calls_by_number", "_usage", "_written")
    _owner: "FunctionList | None"

    def __init__(self, name: str, blocks: Iterable[MachineBasicBlock | str] = (), **keys: object) -> None:
        self._start(WrittenDocument())
        self._owner = None
        Record.__init__(self, name=name, **keys)
        self.blocks = blocks

    def _start(self, written: WrittenDocument) -> Self:
        self._written = written
        self._usage = Usage(self)
        self._blocks = BlockList(self)
        self._calls_by_number = False
        return self

    @classmethod
    def parse(cls, mir: str) -> "MachineFunction":
        """Read a function from its YAML document."""
        return core.parse_function(mir)

    def __bool__(self) -> bool:
        return True

    def __str__(self) -> str:
        return core.unparse(self)

    def __repr__(self) -> str:
        return f"<MachineFunction {self.name}>"

    @property
    def module(self) -> "Module | None":
        """The module that the function is in, if any."""
        return None if self._owner is None else self._owner._parent

    @property
    def target(self) -> "Target | None":
        """The target's tables; None if the target is unknown."""
        return None if self._owner is None else self._owner._parent.target

    @property
    def location(self) -> Location | None:
        """Where the function's document started; None for a new function."""
        return self._written.source and self._written.source.locate(self._written.start)

    @property
    def unread_keys(self) -> frozenset[str]:
        """The top-level keys of which `parse_partial` could not read everything."""
        return self._written.unread_keys

    @property
    def is_partial(self) -> bool:
        """Whether it has a key or a line that could not be read."""
        has_lines = self._written.has_unread_lines and any(block.unread_lines for block in self._blocks)
        return has_lines or bool(self.unread_keys)

    @property
    def cpu(self) -> str | None:
        """The CPU that its IR or its log states."""
        return self._written.cpu or IRIndex.of(self.module.ir if self.module else None).cpu(self.name)

    @property
    def is_dump(self) -> bool:
        """Whether it was read from a log, which shows few of its keys and none of its IR."""
        return self._written.is_dump

    @property
    def is_excerpt(self) -> bool:
        """Whether it was read from a snippet or a cut-off dump, and so may lack defs, uses and blocks."""
        return self._written.is_excerpt

    @property
    def repeated_keys(self) -> tuple[tuple[Span, Span], ...]:
        """Where the file gives a key again in one mapping, and where it first gave it."""
        return self._written.repeated_keys

    def _require_whole(self) -> None:
        if self.is_partial:
            raise LookupError(f"a part of '{self.name}' could not be read, so this is unknown")

    def _unread_texts(self) -> Iterable[str]:
        return [source.text[start:end] for source, start, end in map(self.span, self.unread_keys)]

    def _require_read(self, held: object) -> None:
        for name in self.unread_keys:
            if held is self._keys.get(name, (self._implied or {}).get(name)):
                raise LookupError(f"not all of '{name}' could be read, so it cannot be edited")

    def _span(self, path: Path, with_key: bool) -> Span:
        return self._written.span(path, with_key)

    @property
    def calls_by_block_number(self) -> bool:
        """Whether `callSites` name blocks by number, as llc writes them, or by position, as it reads them."""
        return self._calls_by_number

    @calls_by_block_number.setter
    def calls_by_block_number(self, by_number: bool) -> None:
        with self._changing():
            self._calls_by_number = by_number

    def derived(
        self,
        compute: "Callable[[MachineFunction], T]",
        update: "Callable[[T, list[MachineInstr]], bool] | None" = None,
    ) -> T:
        """`compute(self)`, kept until the next edit. This is how an analysis stays current.

        Where only instructions were changed, added or erased, `update` first gets the old result and
        those instructions, and says whether it could bring the result up to date.
        """
        derived, updatable = self._usage.derived, self._usage.updatable
        if update and (kept := updatable.get(compute)) and (kept[1] or compute not in derived):
            del updatable[compute]
            derived.pop(compute, None)
            result, edited = kept
            if update(cast(T, result), list(edited)):
                derived[compute] = result
        if compute not in derived:
            self._require_whole()
            derived[compute] = compute(self)
        if update and compute not in updatable:
            updatable[compute] = derived[compute], {}
        return cast(T, derived[compute])

    @contextmanager
    def preserving(self, *computes: "Callable[[MachineFunction], object]") -> Iterator[None]:
        """The results of these analyses outlive the edits within, for which the caller mends them.

        One that was derived with an `update` still gets the instructions that were edited.
        """
        self._usage.preserved = computes
        try:
            yield
        finally:
            self._usage.preserved = ()

    def spill_slots(self) -> list[StackObject | FixedStackObject]:
        """The stack objects that are known to be the register allocator's: by their type, or by a log."""
        slots: list[StackObject | FixedStackObject] = [*self.stack, *self.fixed_stack]
        known = self._written.spill_slot_ids
        return [
            each
            for each in slots
            if each.type == "spill-slot" or (type(each) is StackObject and each.id in known)
        ]

    def computed_properties(self) -> dict[str, bool]:
        """What llc works out from the body for the four keys that have no fixed default."""
        return dict(self.derived(MachineFunction._compute_properties))

    def _compute_properties(self) -> dict[str, bool]:
        opcodes = {
            instr._content.opcode for block in self._blocks._items for instr in block._instructions._items
        }
        virtual = self.virtual_operands()
        defs = [operand for operand in virtual if operand.is_def]
        return {
            "noPhis": opcodes.isdisjoint(PHIS),
            "isSSA": len({op.register.name for op in defs if not op.subregister}) == len(defs),
            "noVRegs": not (virtual or self.registers or any(live.virtual_register for live in self.liveins)),
            "hasFakeUses": "FAKE_USE" in opcodes,
        }

    def _watcher(self) -> Usage:
        return self._usage

    def _nodes(self) -> Iterator[Node]:
        yield from self.records()
        for block in self._blocks._items:
            yield from block._nodes()

    @property
    def _holds_trees(self) -> bool:
        return True

    def _is_mentioned(self, live_in: VirtualRegister) -> bool:
        """Most are copied at the very start, and finding that saves indexing all of the function."""
        first = (instr for block in self._blocks._items[:1] for instr in block._instructions._items[:16])
        if any(each.register == live_in for instr in first for each in instr.defs):
            return True
        return bool(self._usage.nodes("def", live_in.text)) or self.has_uses(live_in)

    def _stated(self) -> dict[str, Any]:
        """Leaves out the records of erased calls, and adds a `registers` entry for each unused live-in."""
        stated = super()._stated()
        if not self._usage.revision:
            return stated
        stated, classes = dict(stated), self._usage.classes
        for name in stated.keys() & CALL_KEYS:
            alive = [
                each for each in stated[name] if not each.instruction or each.instruction.function is self
            ]
            if len(alive) < len(stated[name]):
                stated[name] = alive
        unstated = [
            RegisterEntry._holding({"id": register.name, "class": classes[register.name]})
            for register in dict.fromkeys(live.virtual_register for live in stated.get("liveins", ()))
            if register and register.name in classes and not self.registers.get(register.name)
            if not self._is_mentioned(register)
        ]
        if unstated:
            stated["registers"] = [*stated.get("registers", ()), *unstated]
        return stated

    # Comments

    def comments(self) -> Iterator[Comment]:
        """The `#` comments above and among its keys, and those in its body, in order."""
        written = self._written
        for run in written.comments:
            if run.key != "...":
                yield from comments.comments_in(run.trivia, self)
        yield from comments.comments_in(written.empty_body or "", self)
        for block in self._blocks:
            yield from block.comments()
        for run in written.comments:
            if run.key == "...":
                yield from comments.comments_in(run.trivia, self)

    def add_comment(self, text: str) -> Comment:
        """A new `#` line directly above the function."""
        runs, at = self._written.comments, self._written.document.opening if self._written.document else 0
        comment = comments.new(text, "#", "", "\n", self)
        with self._changing():
            runs.insert(
                sum(run.key == "---" for run in runs), HashComments("---", at, at, (comment._passage,))
            )
        return comment

    def _comment_changed(self, texts: str) -> None:
        self._usage._reordered()

    # Blocks and instructions

    @property
    def blocks(self) -> BlockList:
        """The blocks in layout order, as a list to edit."""
        return self._blocks

    @blocks.setter
    def blocks(self, blocks: Iterable[MachineBasicBlock | str]) -> None:
        self._blocks[:] = blocks

    def block(self, number: int) -> MachineBasicBlock:
        """The block `bb.<number>`."""
        return _found(self._blocks.get(number), f"%bb.{number}")

    def new_block(self, name: str = "", *, after: MachineBasicBlock | None = None) -> MachineBasicBlock:
        """Add an empty block with an unused number, at the end unless `after` is given."""
        block = MachineBasicBlock(self._blocks._fresh_number(), name)
        self._blocks.insert(self._blocks.index(after) + 1 if after else len(self._blocks), block)
        return block

    def renumber_blocks(self, numbers: Mapping[int, int] | None = None) -> None:
        """Change blocks' numbers, from old to new, and all references. By default, count in layout order."""
        if numbers is None:
            numbers = {block.number: position for position, block in enumerate(self._blocks)}
        core.rewriting.renumber_blocks(self, numbers)

    def instructions(self) -> Iterator[MachineInstr]:
        """In layout order. The loop may edit: what it erases is not visited later."""
        for block in self._blocks:
            yield from (instr for instr in block.instructions if instr.function is self)

    def position(self, instr: MachineInstr) -> tuple[int, int]:
        """The index of the instruction's block, and its index within that."""
        block = instr.block
        if block is None:
            raise ValueError("this instruction is in no block")
        return self._blocks.index(block), block.instructions.index(instr)

    # What an operand names

    @overload
    def resolve(self, ref: BlockRef) -> MachineBasicBlock: ...
    @overload
    def resolve(self, ref: StackRef) -> StackObject: ...
    @overload
    def resolve(self, ref: FixedStackRef) -> FixedStackObject: ...
    @overload
    def resolve(self, ref: ConstantRef) -> Constant: ...
    @overload
    def resolve(self, ref: JumpTableRef) -> JumpTableEntry: ...
    def resolve(self, ref: Value) -> object:
        """The object that a reference names, in constant time. KeyError if there is none."""
        return _found(self.lookup(ref), str(ref))

    def lookup(self, ref: Value) -> MachineBasicBlock | Record | None:
        """Like `resolve`, but None where there is no such thing, or the value is no reference."""
        if isinstance(ref, BlockRef):
            return self._blocks.get(ref.number)
        kind = REFERENCE_KINDS.get(type(ref))
        if kind is None or not kind.must_exist:
            return None
        table: RecordList[Record] = (self.jump_table if kind.table[1:] else self)[kind.table[-1]]
        return table.get(getattr(ref, kind.field))

    def island_constants(self) -> set[ConstantRef]:
        """The constants that stand among its code. Copies get numbers that `constants` lacks."""
        entries = (instr for instr in self.instructions() if instr.opcode == ISLAND_ENTRY)
        labels = (label for instr in entries for label in instr.content.operands[:1])
        return {ConstantRef(label.value) for label in labels if isinstance(label, Immediate)}

    def _current_name(self, value: Value) -> Value:
        """A reference that repeats a block's or a stack object's name, with the name that it has now."""
        if (
            isinstance(value, BlockRef | StackRef)
            and value.name
            and (named := self.lookup(value)) is not None
        ):
            name = named.label.ir_name if isinstance(named, MachineBasicBlock) else named["name"]
            return value if name == value.name else value.replace(name=name)
        return value

    def _with_current_names(self, value: V) -> V:
        return value.rewrite(self._current_name) if "%bb." in value.text or "%stack." in value.text else value

    def _refresh_names(self, ref: Value) -> None:
        core.rewriting.rewrite_mentions(self, [str(referent(ref))], self._current_name)

    def _relabel(self, record: Record, key: str, held: object) -> None:
        core.rewriting.relabel(self, record, key, held)

    # Registers

    def register_info(self, register: RegisterLike) -> RegisterInfo:
        """A virtual register's class or bank and its type, wherever they are stated."""
        return mentions.register_info(self, as_register(register))

    def virtual_operands(self) -> list[RegisterOperand]:
        """The operands in its body that are virtual registers, in layout order."""
        return [
            operand
            for block in self._blocks._items
            for instr in block._instructions._items
            for operand in instr._content.operands
            if type(operand) is RegisterOperand and type(operand.register) is VirtualRegister
        ]

    def virtual_registers(self) -> list[VirtualRegister]:
        """In the order that llc numbers them: those in `registers`, in `liveins`, and then in the body."""
        found: dict[int | str, VirtualRegister] = {
            entry.id: entry.ref for entry in self.registers if "id" in entry
        }
        for live in self.liveins:
            if live.virtual_register:
                found.setdefault(live.virtual_register.name, live.virtual_register)
        found |= {operand.register.name: operand.register for operand in self.virtual_operands()}  # type: ignore[misc]
        return list(found.values())

    def defs(self, register: RegisterLike, *, overlapping: bool = False) -> list[Mention]:
        """In layout order. With `overlapping`, which needs the target, a def of `$ax` counts for `$eax`.

        So does a mask that may clobber it, which shows as a dead implicit def at the mask's position.
        """
        return mentions.defs(self, as_register(register), overlapping)

    def uses(self, register: RegisterLike, *, overlapping: bool = False, debug: bool = True) -> list[Mention]:
        """In layout order. Without `debug`, those in debug instructions are left out."""
        uses = mentions.find(self, "use", as_register(register), overlapping)
        return uses if debug else [use for use in uses if not use.instr.is_debug]

    def has_uses(self, register: RegisterLike, *, debug: bool = True) -> bool:
        """Whether any instruction reads the register."""
        users = self._usage.nodes("use", as_register(register).text)
        return any(debug or not instr.is_debug for instr in users)

    def unique_def(self, register: RegisterLike) -> MachineInstr | None:
        """The one instruction that defines the register; None if none or several do."""
        instrs = self._usage.nodes("def", as_register(register).text)
        return next(iter(instrs)) if len(instrs) == 1 else None

    def new_register(
        self, class_or_bank: str = "_", type: LowLevelType | str | None = None
    ) -> VirtualRegister:
        """An unused virtual register. Its class and type are printed where it is first defined."""
        self._require_read(self.registers)
        usage = self._usage
        usage.nodes("def", None)  # building the index finds the highest number in use
        number = usage.next_register
        while number in usage.classes or self.registers.get(number):
            number += 1
        register = VirtualRegister(number)
        core.rewriting.restate_register(
            self, register, _as_class(class_or_bank), _as_type(type) if type else None
        )
        usage.next_register = number + 1
        return register

    def set_class(self, register: RegisterLike, class_or_bank: str) -> None:
        """Change a virtual register's class or bank wherever it is stated."""
        core.rewriting.restate_register(self, as_register(register), _as_class(class_or_bank), None)

    def set_type(self, register: RegisterLike, type: LowLevelType | str) -> None:
        """Give a virtual register another type, wherever one is stated."""
        core.rewriting.restate_register(self, as_register(register), None, _as_type(type))

    def replace_uses(self, register: RegisterLike, replacement: OperandLike) -> None:
        """Make every use read another register, or any other operand. Stale `killed` and `dead` flags go."""
        core.rewriting.replace_uses(self, as_register(register), replacement)

    def rename_register(self, old: RegisterLike, new: RegisterLike) -> None:
        """Rename a register everywhere: in operands, live-ins and keys."""
        self.rename_registers({old: new})

    def rename_registers(self, names: Mapping[R, RegisterLike]) -> None:
        """Rename several at once, so that they may trade names."""
        core.rewriting.rename_registers(
            self, {as_register(old): as_register(new) for old, new in names.items()}
        )

    def new_stack_object(self, size: int, **keys: object) -> StackObject:
        """Add a stack object with an unused id."""
        number = self.stack._unused_number(len(self.stack))
        self.stack.append(StackObject(id=number, size=size, **keys))  # type: ignore[arg-type]
        return self.stack[-1]


def _as_class(name: str) -> str:
    if fragments.read("operand", f"%0:{name}") != RegisterOperand(VirtualRegister(0), class_or_bank=name):
        raise ValueError(f"{name!r} is no valid class or bank")
    return name


def _as_type(given: LowLevelType | str) -> LowLevelType:
    return fragments.value_of(given, Value, "type")  # type: ignore[return-value]


def _found(found: T | None, name: str) -> T:
    if found is None:
        raise KeyError(f"the function has no {name}")
    return found
