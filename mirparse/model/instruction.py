"""Machine instructions, and the views through which their parts are edited."""

from collections.abc import Iterable, Iterator, MutableSet
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from mirparse.diagnostics import Location, Source
from mirparse.model import text, trivia
from mirparse.model.memory import MemoryOperand
from mirparse.model.metadata import DILocation, NodeRef
from mirparse.model.operands import AsmExtraInfo, GlobalAddress, Immediate, MCSymbol, Operand
from mirparse.model.registers import Register, RegisterOperand
from mirparse.model.sequences import Node, ObservedList
from mirparse.model.statements import INSTRUCTION_FLAGS, Attributes, Instruction, Line

if TYPE_CHECKING:
    from mirparse.model.block import MachineBasicBlock
    from mirparse.model.function import MachineFunction
    from mirparse.targets import Opcode

T = TypeVar("T")

INLINE_ASM = ("INLINEASM", "INLINEASM_BR")
_ASM_EXTRA_BITS = {"side_effects": ("sideeffect", 1), "load": ("mayload", 8), "store": ("maystore", 16)}


class _Attribute(Generic[T]):
    """One of the attributes that follow the operands. It takes MIR text too."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instr: "MachineInstr", owner: type) -> T | None:
        found: T | None = getattr(instr.statement.attributes, self.name)
        return found

    def __set__(self, instr: "MachineInstr", given: Any) -> None:
        if isinstance(given, str):
            is_mark = Attributes._fields.index(self.name) < Attributes._fields.index("cfi_type")
            _, given = text.read("mark" if is_mark else "attribute", f"{self.name.replace('_', '-')} {given}")
        instr.update(attributes=instr.statement.attributes._replace(**{self.name: given or None}))


class _OpcodeProperty:
    """True or False from the target's tables, and None where the target or the opcode is unknown."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instr: "MachineInstr", owner: type) -> bool | None:
        description = instr.description
        if description is None:
            return None
        if instr.opcode in INLINE_ASM and self.name in _ASM_EXTRA_BITS:
            word, bit = _ASM_EXTRA_BITS[self.name]
            match instr.statement.operands:
                case [_, Immediate(bits), *_] if bits & bit:
                    return True
                case [_, AsmExtraInfo(words), *_] if word in words:
                    return True
        if self.name in description.properties:
            return True
        # As in LLVM, the head of a bundle answers for all of it.
        answers = [] if instr.joined else [self.__get__(member, owner) for member in instr.bundle()[1:]]
        return True if True in answers else None if None in answers else False


class MachineInstr(Node):
    """One instruction. `MachineInstr("NOOP")` builds one; `MachineInstr.parse` reads one from text."""

    __slots__ = ("_comment", "joined", "offset", "origin", "source", "statement", "trivia")
    __match_args__ = ("opcode", "operands")

    statement: Instruction
    joined: bool  # what `bundled` reads; assigning to this is no edit
    origin: Line | None  # the line that it was read from, at `offset` in `source`
    source: Source | None
    offset: int
    trivia: str  # the blank lines, comments and closing braces above it, as written
    _comment: str

    def __init__(
        self,
        opcode: str,
        operands: Iterable[Operand | Register | str | int] = (),
        *,
        flags: Iterable[str] = (),
        memory_operands: Iterable[MemoryOperand | str] = (),
    ) -> None:
        self.owner = self.origin = self.source = None
        self.statement = Instruction(opcode)
        self.joined, self.offset, self.trivia, self._comment = False, 0, "", ""
        self.operands = operands
        self.flags = flags
        self.memory_operands = memory_operands

    @classmethod
    def parse(cls, mir: str) -> "MachineInstr":
        instr: MachineInstr = text.read("instruction", mir)
        return instr

    @classmethod
    def from_line(cls, line: Line, trivia: str, source: Source | None, offset: int, bundled: bool) -> Self:
        self = object.__new__(cls)
        self.statement = line.instruction  # type: ignore[assignment]
        self._comment = line.comment
        self.origin = line
        self.trivia = trivia
        self.source = source
        self.offset = offset
        self.joined = bundled
        return self

    def copy(self) -> Self:
        twin = type(self)(self.opcode)
        twin.statement, twin.origin, twin._comment = self.statement, self.origin, self._comment
        twin.source, twin.offset = self.source, self.offset
        return twin

    def update(self, **parts: Any) -> None:
        """Swap in a statement with these parts changed. Every edit passes through here."""
        function = self.function
        if function:
            function.usage.remove(self)
        self.statement = self.statement._replace(**parts)
        if function:
            function.usage.add(self)

    @property
    def opcode(self) -> str:
        return self.statement.opcode

    @opcode.setter
    def opcode(self, opcode: str) -> None:
        self.update(opcode=opcode)

    @property
    def operands(self) -> "OperandList":
        return OperandList(self)

    @operands.setter
    def operands(self, operands: Iterable[Any]) -> None:
        OperandList(self)[:] = operands

    @property
    def memory_operands(self) -> "MemoryOperandList":
        return MemoryOperandList(self)

    @memory_operands.setter
    def memory_operands(self, memory_operands: Iterable[MemoryOperand | str]) -> None:
        MemoryOperandList(self)[:] = memory_operands

    @property
    def flags(self) -> "FlagSet":
        return FlagSet(self, INSTRUCTION_FLAGS)

    @flags.setter
    def flags(self, flags: Iterable[str]) -> None:
        self.flags.assign(flags)

    pre_instr_symbol = _Attribute[MCSymbol]()
    post_instr_symbol = _Attribute[MCSymbol]()
    heap_alloc_marker = _Attribute[NodeRef]()
    pcsections = _Attribute[NodeRef]()
    mmra = _Attribute[NodeRef]()
    cfi_type = _Attribute[int]()
    deactivation_symbol = _Attribute[GlobalAddress]()
    debug_instr_number = _Attribute[int]()
    debug_location = _Attribute[NodeRef | DILocation]()

    @property
    def attributes(self) -> Attributes:
        return self.statement.attributes

    @property
    def comment(self) -> str:
        """The comment that ends the line, from its `;` on, or ''."""
        return self._comment

    @comment.setter
    def comment(self, comment: str) -> None:
        comment = " ".join(comment.splitlines()).strip()
        self._comment = comment if comment[:1] in ";" else f"; {comment}"
        self.update()

    @property
    def bundled(self) -> bool:
        """Whether it is in a bundle with the instruction before it."""
        return self.joined

    @bundled.setter
    def bundled(self, bundled: bool) -> None:
        self.joined = bundled
        self.update()

    @property
    def comments_above(self) -> list[str]:
        """The comment lines between this and the statement before it."""
        block = self.block
        return trivia.comments((block.lead if block and block.instructions[0] is self else "") + self.trivia)

    @property
    def block(self) -> "MachineBasicBlock | None":
        return None if self.owner is None else self.owner.parent

    @property
    def function(self) -> "MachineFunction | None":
        return None if self.owner is None else self.owner.parent.function

    @property
    def location(self) -> Location | None:
        """Where it stood in the file that was read; None for a new instruction."""
        if self.source is None or self.origin is None:
            return None
        written = self.origin.text
        return self.source.locate(
            self.offset + len(written) - len(written.lstrip()), self.offset + len(written)
        )

    def insert_before(self, instr: "MachineInstr | str") -> "MachineInstr":
        return self._insert(instr, 0)

    def insert_after(self, instr: "MachineInstr | str") -> "MachineInstr":
        return self._insert(instr, 1)

    def _insert(self, given: "MachineInstr | str", distance: int) -> "MachineInstr":
        if self.owner is None:
            raise ValueError("this instruction is in no block")
        instr: MachineInstr = self.owner.coerce(given)
        if instr is not self:
            if instr.owner is not None:
                instr.erase()
            self.owner.insert(self.owner.index(self) + distance, instr)
        return instr

    def bundle(self) -> list["MachineInstr"]:
        """The bundle that this is part of, head first; only itself if there is none."""
        if self.owner is None:
            return [self]
        items: list[MachineInstr] = self.owner.items
        start = self.owner.index(self)
        stop = start + 1
        while start and items[start].joined:
            start -= 1
        while stop < len(items) and items[stop].joined:
            stop += 1
        return items[start:stop]

    @property
    def defs(self) -> list[RegisterOperand]:
        return [op for op in self.statement.operands if isinstance(op, RegisterOperand) and op.is_def]

    @property
    def uses(self) -> list[RegisterOperand]:
        return [op for op in self.statement.operands if isinstance(op, RegisterOperand) and not op.is_def]

    @property
    def implicit_operands(self) -> list[RegisterOperand]:
        return [op for op in self.statement.operands if isinstance(op, RegisterOperand) and op.is_implicit]

    @property
    def explicit_operands(self) -> list[Operand]:
        return [
            op for op in self.statement.operands if not (isinstance(op, RegisterOperand) and op.is_implicit)
        ]

    @property
    def ties(self) -> dict[int, int]:
        """For each tied use, the index of its def: as written, and as the opcode implies if it is known."""
        operands = self.statement.operands
        uses = {n: op for n, op in enumerate(operands) if isinstance(op, RegisterOperand) and not op.is_def}
        description = self.description
        implied = {use: tied for use, tied in description.ties if use in uses} if description else {}
        return implied | {n: op.tied_to for n, op in uses.items() if op.tied_to is not None}

    @property
    def description(self) -> "Opcode | None":
        """What the target's tables say of the opcode; None where the target or the opcode is unknown."""
        function = self.function
        target = function.target if function else None
        return target.opcode(self.opcode) if target else None

    is_call = _OpcodeProperty("call")
    is_return = _OpcodeProperty("return")
    is_branch = _OpcodeProperty("branch")
    is_indirect_branch = _OpcodeProperty("indirect_branch")
    is_barrier = _OpcodeProperty("barrier")
    is_terminator = _OpcodeProperty("terminator")
    is_compare = _OpcodeProperty("compare")
    is_move_immediate = _OpcodeProperty("move_immediate")
    is_commutable = _OpcodeProperty("commutable")
    may_load = _OpcodeProperty("load")
    may_store = _OpcodeProperty("store")
    has_side_effects = _OpcodeProperty("side_effects")

    def __str__(self) -> str:
        return str(self.statement)

    def __repr__(self) -> str:
        return f"<MachineInstr {self}>"


class OperandList(ObservedList[Operand]):
    """An instruction's operands. It also takes MIR text, a register for a plain use, and an `int`."""

    __slots__ = ("instr",)

    def __init__(self, instr: MachineInstr) -> None:
        self.instr = instr

    def contents(self) -> tuple[Operand, ...]:
        return self.instr.statement.operands

    def coerce(self, item: object) -> Operand:
        if isinstance(item, int):
            return Immediate(item)
        if isinstance(item, Register):
            return RegisterOperand(item)
        operand: Operand = text.coerce(item, Operand, "operand")
        return operand

    def __setitem__(self, index: int | slice, item: Any) -> None:
        # Left of `=` a def needs no `def`, so text or a bare register put there is one.
        if isinstance(index, int) and isinstance(item, str | Register):
            item = self.coerce(item)
            defines = range(len(self))[index] < self.instr.statement.leading_defs()
            if defines and isinstance(item, RegisterOperand):
                item = replace(item, is_def=True)
        super().__setitem__(index, item)

    def splice(self, start: int, stop: int, items: list[Operand]) -> None:
        old = self.contents()
        new = [*old[:start], *items, *old[stop:]]
        if len(items) != 1 or stop - start != 1:
            _follow_ties(old, new, start, stop)
        for position, operand in enumerate(new):
            if isinstance(operand, RegisterOperand) and operand.tied_to in range(start, min(stop, len(new))):
                tied = new[operand.tied_to or 0]
                if not (isinstance(tied, RegisterOperand) and tied.is_def):
                    new[position] = replace(operand, tied_to=None)
        self.instr.update(operands=tuple(new))


def _follow_ties(old: tuple[Operand, ...], new: list[Operand], start: int, stop: int) -> None:
    """Make the ties of surviving operands name their defs' new places, or drop those whose def is gone."""
    growth = len(new) - len(old)
    moved = {n: n for n in range(start)} | {n: n + growth for n in range(stop, len(old))}
    free = list(range(start, stop + growth))
    for n in range(start, stop):
        place = next((m for m in free if new[m] is old[n]), None)
        if place is not None:
            moved[n] = place
            free.remove(place)
    for place in moved.values():
        operand = new[place]
        if isinstance(operand, RegisterOperand) and (tie := operand.tied_to) is not None:
            target = moved.get(tie, tie if growth == 0 and tie in free else None)
            if target != tie:
                new[place] = replace(operand, tied_to=target)


class MemoryOperandList(ObservedList[MemoryOperand]):
    __slots__ = ("instr",)

    def __init__(self, instr: MachineInstr) -> None:
        self.instr = instr

    def contents(self) -> tuple[MemoryOperand, ...]:
        return self.instr.statement.memory_operands

    def coerce(self, item: object) -> MemoryOperand:
        access: MemoryOperand = text.coerce(item, MemoryOperand, "memory_operand")
        return access

    def splice(self, start: int, stop: int, items: list[MemoryOperand]) -> None:
        old = self.contents()
        self.instr.update(memory_operands=(*old[:start], *items, *old[stop:]))


class FlagSet(MutableSet[str]):
    """The flags of an instruction or a block, as a set of their keywords in printed order."""

    def __init__(self, node: "MachineInstr | MachineBasicBlock", known: tuple[str, ...]) -> None:
        self.node = node
        self.known = known

    @classmethod
    def _from_iterable(cls, flags: Iterable[T]) -> set[T]:
        return set(flags)

    def assign(self, flags: Iterable[str]) -> None:
        flags = frozenset(flags)
        if unknown := flags.difference(self.known):
            raise ValueError(f"no such flag: {', '.join(sorted(unknown))}")
        self.node.update(flags=flags)

    def add(self, flag: str) -> None:
        self.assign({*self, flag})

    def discard(self, flag: str) -> None:
        self.assign({*self} - {flag})

    def __contains__(self, flag: object) -> bool:
        return flag in self.node.statement.flags

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.node.statement.flags, key=self.known.index))

    def __len__(self) -> int:
        return len(self.node.statement.flags)

    def __repr__(self) -> str:
        return repr(set(self))
