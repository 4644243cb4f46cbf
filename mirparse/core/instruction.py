"""Machine instructions."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Self, cast

from mirparse import core
from mirparse.core import body_trivia, comments
from mirparse.core.comments import Comment, Trivia
from mirparse.core.instruction_fields import Attribute, OpcodeProperty
from mirparse.core.parts import FlagSet, OperandLike, OperandList, as_operand
from mirparse.core.sequences import Node, ValueList
from mirparse.core.written import InDump, WrittenLine, newline_at, span_in
from mirparse.diagnostics import Location, MirError, Source, Span
from mirparse.syntax import fragments
from mirparse.syntax.lexer import Token
from mirparse.syntax.line import Line, Part
from mirparse.syntax.parser import MIR, Parser
from mirparse.values.base import Change, Value
from mirparse.values.memory import MemoryOperand
from mirparse.values.metadata import DILocation, NodeRef
from mirparse.values.operands import GlobalAddress, MCSymbol, Operand
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import (
    DEBUG_OPCODES,
    INSTRUCTION_FLAGS,
    NO_ATTRIBUTES,
    Attributes,
    Instruction,
    is_implicit,
)

if TYPE_CHECKING:
    from mirparse.core.block import MachineBasicBlock
    from mirparse.core.directives import DirectiveLine
    from mirparse.core.function import MachineFunction
    from mirparse.core.instruction_list import InstructionList
    from mirparse.targets import Opcode, Target


class MachineInstr(Node):
    """One instruction. `MachineInstr("NOOP")` builds one; `MachineInstr.parse` reads one from text."""

    __slots__ = (
        "_above",
        "_bundle",
        "_comment",
        "_content",
        "_dump",
        "_joined",
        "_line",
        "_offset",
        "_origin",
        "_source",
    )
    __match_args__ = ("opcode", "operands")

    _owner: "InstructionList | DirectiveLine | None"
    _origin: "MachineFunction | None"  # that it was taken or copied from, until it is in a function again
    _content: Instruction
    _comment: str
    _above: Trivia
    _bundle: object  # shared by a bundle's members, and kept when they move; None outside one
    _joined: bool  # whether the one before it has the same `_bundle`
    _line: Line | None  # that it was read from, which stands at `_offset` in `_source`
    _source: Source | None
    _offset: int
    _dump: InDump | None

    def __init__(
        self,
        opcode: str,
        operands: Iterable[OperandLike] = (),
        *,
        flags: Iterable[str] = (),
        memory_operands: Iterable[MemoryOperand | str] = (),
    ) -> None:
        self._start(Instruction(""))
        self.opcode, self.operands = opcode, operands
        self.flags, self.memory_operands = flags, memory_operands

    def _start(self, content: Instruction, comment: str = "") -> Self:
        self._content, self._comment = content, comment
        self._owner = self._bundle = self._line = self._source = self._dump = self._origin = None
        self._above, self._joined, self._offset = "", False, 0
        return self

    @classmethod
    def parse(cls, mir: str) -> Self:
        """Read one instruction from MIR text."""
        line = fragments.read_instruction(mir)
        assert line.instruction
        return object.__new__(cls)._start(line.instruction, line.comment)

    def copy(self) -> Self:
        copy = object.__new__(type(self))._start(self._content, self._comment)
        copy._line, copy._source, copy._offset = self._line, self._source, self._offset
        copy._dump, copy._origin = self._dump, self.function if self.block else self._origin
        return copy

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        return None, super().__getstate__()[1] | {"_origin": None}

    # What its list and its function do to it. They set no field of it but through these.

    def _exchange_origin(self, function: "MachineFunction | None") -> "MachineFunction | None":
        old, self._origin = self._origin, function
        return old

    def _exchange_above(self, trivia: Trivia) -> Trivia:
        """Puts other lines above it, and gives those that stood there."""
        old, self._above = self._above, trivia
        return old

    def _enter_bundle(self, bundle: object, is_joined: bool) -> None:
        self._bundle, self._joined = bundle, is_joined

    def _bundle_to_join(self) -> object:
        """The instruction's bundle, which is a new one if it is in none."""
        self._bundle = self._bundle or object()
        return self._bundle

    def _take_content(self, content: Instruction) -> None:
        """Unlike assigning `content`, this tells no one."""
        self._content = content

    @property
    def _written(self) -> WrittenLine | None:
        return WrittenLine(self._line, self._source, self._offset) if self._line else None

    @property
    def content(self) -> Instruction:
        """All that it says, as one frozen value. Every edit comes down to assigning another."""
        return self._content

    @content.setter
    def content(self, content: Instruction) -> None:
        if not isinstance(content, Instruction):
            raise TypeError(f"expected an Instruction, not {type(content).__name__}")
        if content is not self._content:
            function = self.block and self.function
            with self._changing():
                self._content = function._with_current_names(content) if function else content

    def respell(self) -> None:
        """From now on, print it as llc would and not as it was written."""
        if old := self._line:
            with self._changing():
                self._line = Line(f"{old.margin}{self._content}{old.ending}", instruction=self._content)

    def _amend(self, **parts: object) -> None:
        self.content = self._content.replace(**parts)

    def _values(self) -> Iterable[Value]:
        content = self._content
        if content.attributes is NO_ATTRIBUTES and not content.memory_operands:
            return content.operands
        return *content.operands, content.attributes, *content.memory_operands

    def _rewrite(self, change: Change) -> None:
        self.content = self._content.rewrite(change)

    def walk(self, *, deep: bool = True) -> Iterator[Value]:
        return self._content.walk()

    @property
    def _parser(self) -> Parser:
        """The parser for text that is assigned to it, which in a directive may have FileCheck's holes."""
        return getattr(self._owner, "_parser", MIR)

    @property
    def opcode(self) -> str:
        """The opcode's name. Assigning another keeps the operands."""
        return self._content.opcode

    @opcode.setter
    def opcode(self, opcode: str) -> None:
        if _read_bare(opcode) != Instruction(opcode):
            raise ValueError(f"{opcode!r} is no valid opcode")
        self._amend(opcode=opcode)

    @property
    def operands(self) -> OperandList:
        """All operands, defs first, as a list to edit. It takes MIR text too."""
        return OperandList(
            lambda: self._content.operands,
            lambda operands: self._amend(operands=operands),
            self._as_operand,
        )

    @operands.setter
    def operands(self, operands: Iterable[OperandLike]) -> None:
        self.operands[:] = operands

    def _as_operand(self, given: object) -> Operand:
        own = next((each for each in self._content.operands if each is given), None)
        return own or as_operand(given, self._parser)

    @property
    def memory_operands(self) -> ValueList[MemoryOperand, str]:
        """What stands after `::`, as a list to edit."""
        return ValueList(
            lambda: self._content.memory_operands,
            lambda accesses: self._amend(memory_operands=accesses),
            lambda given: fragments.value_of(given, MemoryOperand, "memory_operand", self._parser),
        )

    @memory_operands.setter
    def memory_operands(self, memory_operands: Iterable[MemoryOperand | str]) -> None:
        self.memory_operands[:] = memory_operands

    @property
    def flags(self) -> FlagSet:
        """The words before the opcode, such as `nsw`, as a set to edit."""
        return FlagSet(lambda: self._content.flags, partial(setattr, self, "flags"), INSTRUCTION_FLAGS)

    @flags.setter
    def flags(self, flags: Iterable[str]) -> None:
        if isinstance(flags, str):
            raise TypeError("expected a set of flags, not one string")
        flags = frozenset(flags)
        for flag in flags - self._content.flags:
            if _read_bare(f"{flag} NOOP") != Instruction("NOOP", flags=frozenset([flag])):
                raise ValueError(f"{flag!r} is no valid flag")
        self._amend(flags=flags)

    pre_instr_symbol = Attribute[MCSymbol]()
    post_instr_symbol = Attribute[MCSymbol]()
    heap_alloc_marker = Attribute[NodeRef]()
    pcsections = Attribute[NodeRef]()
    mmra = Attribute[NodeRef]()
    cfi_type = Attribute[int]()
    deactivation_symbol = Attribute[GlobalAddress]()
    debug_instr_number = Attribute[int]()
    debug_location = Attribute[NodeRef | DILocation]()

    @property
    def attributes(self) -> Attributes:
        """What follows the operands, such as `debug-location`, as one value."""
        return self._content.attributes

    # Comments

    @property
    def comment(self) -> str:
        """The comment that ends the line, from its `;` on, or ''."""
        return self._comment

    @comment.setter
    def comment(self, comment: str) -> None:
        with self._changing():
            self._comment = comments.marked(comment, ";")

    @property
    def comments_above(self) -> list[str]:
        """The text of the comment lines between this and the statement before it."""
        block, text = self.block, comments.spelled(self._above) if self._above else ""
        if block is not None and block._instructions._items[0] is self:
            text = comments.spelled(block._written.lead) + text
        return body_trivia.comment_texts(text) if text.strip() else []

    def add_comment(self, text: str, *, indent: int | None = None) -> Comment:
        """A new comment line directly above."""
        margin = " " * indent if indent is not None else self._line.margin if self._line else "    "
        comment = comments.new(text, ";", margin, newline_at(self._line, self.function), self.function)
        with self._changing():
            self._above = comments.joined(self._above, (comment._passage,))
        return comment

    def _comments(self, holder: comments.Holder | None) -> Iterator[Comment]:
        yield from comments.comments_in(self._above, holder)
        if self._comment:
            place = written.comment_place if (written := self._written) else None
            yield comments.LineEnd(self, partial(setattr, self, "comment"), place)

    # Its place

    @property
    def block(self) -> "MachineBasicBlock | None":
        """The block that the instruction is in, if any."""
        return None if self._owner is None else self._owner._parent

    @property
    def function(self) -> "MachineFunction | None":
        """In a directive, which is in no block, it is the function that the directive checks."""
        if (owner := self._owner) is None:
            return None
        if (block := owner._parent) is None:
            return cast("DirectiveLine", owner).directive.function
        return None if block._owner is None else block._owner._parent

    @property
    def location(self) -> Location | None:
        """Where it stood in the file that was read; None for a new instruction."""
        return written.location if (written := self._written) else None

    def span(self, part: Part | None = None) -> Span:
        """Where it stood, or a part of it: an operand's index, a value in it, a flag, or 'opcode'."""
        return span_in([self._written], part) or (self.function.span("body") if self.function else Span())

    def tokens(self) -> list[Token]:
        """The tokens of the line that it was read from, for rules on how something is spelled."""
        return self._line.parser.lexer.scan(self._line.text) if self._line else []

    @property
    def line(self) -> int | None:
        """The line of `location`, which is quicker to ask for."""
        return self._source and self._source.line_number(self._offset)

    @property
    def slot_index(self) -> int | None:
        """The number at the start of its line in a debug log, as in `128B`."""
        return self._dump.slot_index if self._dump else None

    @property
    def source_position(self) -> str | None:
        """Where a debug log says that it comes from, such as 'a.c:1:2'."""
        if not (self._dump and self._line):
            return None
        return self._line.comment.lstrip("; ").partition("line no:")[0].strip() or None

    @property
    def complaints(self) -> tuple[str, ...]:
        """What the verifier says of it in a debug log."""
        return self._dump.complaints if self._dump else ()

    def insert_before(self, instr: "MachineInstr | str") -> "MachineInstr":
        """Put an instruction directly above, and return it. One that stands elsewhere moves."""
        return self._insert(instr, 0)

    def insert_after(self, instr: "MachineInstr | str") -> "MachineInstr":
        """Put an instruction directly below, and return it. One that stands elsewhere moves."""
        return self._insert(instr, 1)

    def _insert(self, given: "MachineInstr | str", distance: int) -> "MachineInstr":
        if self._owner is None:
            raise ValueError("this instruction is in no block")
        instr: MachineInstr = self._owner._coerce(given)
        if instr is not self:
            if instr._owner is not None:
                instr.erase()
            self._owner.insert(self._owner.index(self) + distance, instr)
        return instr

    @property
    def bundled(self) -> bool:
        """Whether it is in a bundle with the instruction before it."""
        return self._joined

    @bundled.setter
    def bundled(self, bundled: bool) -> None:
        if (block := self.block) is None:
            self._joined = bundled  # it joins whatever it is put after
        elif bundled != self._joined and (position := block.instructions.index(self)):
            members = self.bundle()
            bundle = block.instructions[position - 1]._bundle_to_join() if bundled else object()
            with self._changing():
                for member in members[members.index(self) :]:
                    member._enter_bundle(bundle, bundled or member is not self)

    def bundle(self) -> list["MachineInstr"]:
        """The bundle that this is part of, head first; only itself if there is none."""
        if self._owner is None or self._bundle is None:
            return [self]
        items: list[MachineInstr] = self._owner._items
        start = self._owner.index(self)
        stop = start + 1
        while start and items[start]._joined:
            start -= 1
        while stop < len(items) and items[stop]._joined:
            stop += 1
        return items[start:stop]

    # Questions

    @property
    def defs(self) -> list[RegisterOperand]:
        """The register operands that are written, implicit ones too."""
        return [op for op in self._content.operands if isinstance(op, RegisterOperand) and op.is_def]

    @property
    def uses(self) -> list[RegisterOperand]:
        """The register operands that are read, implicit ones too."""
        return [op for op in self._content.operands if isinstance(op, RegisterOperand) and not op.is_def]

    @property
    def implicit_operands(self) -> list[RegisterOperand]:
        """The operands marked `implicit` or `implicit-def`."""
        return [op for op in self._content.operands if isinstance(op, RegisterOperand) and op.is_implicit]

    @property
    def explicit_operands(self) -> list[Operand]:
        """All operands but the implicit ones."""
        return [op for op in self._content.operands if not is_implicit(op)]

    @property
    def ties(self) -> dict[int, int]:
        """For each tied use, the index of its def: as written, and as the opcode implies if it is known."""
        operands = self._content.operands
        uses = {n: op for n, op in enumerate(operands) if isinstance(op, RegisterOperand) and not op.is_def}
        description = self.description
        implied = {use: tied for use, tied in description.ties if use in uses} if description else {}
        return implied | {n: op.tied_to for n, op in uses.items() if op.tied_to is not None}

    @property
    def description(self) -> "Opcode | None":
        """What the target's tables say of the opcode; None where the target or the opcode is unknown.

        Where the release is only assumed, also None if the operands do not fit, as in another release.
        """
        target, content = self._target, self._content
        description = target.opcode(content.opcode) if target else None
        if description and target and target.is_assumed:
            is_directive = self._parser is not MIR
            return description if description.fits(content.operands, may_be_cut_short=is_directive) else None
        return description

    @property
    def _target(self) -> "Target | None":
        return None if self._owner is None else self._owner._target

    def symbolic_operands(self) -> list[Operand]:
        """With names for the numbers of subregister indices and of inline assembly, where those are known."""
        return core.magic_numbers.symbolic_operands(self, self._target)

    def meanings(self) -> dict[int, str]:
        """What its magic numbers mean, by their positions."""
        return {at: text for at, (_, text) in core.magic_numbers.meanings(self, self._target).items()}

    def senses(self) -> dict[int, str]:
        """Each magic number's role, spelling and sense, such as 'condition lt: signed less', by position."""
        found = core.magic_numbers.meanings(self, self._target)
        return {at: role.explained(text) for at, (role, text) in found.items()}

    def meaning(self, position: int) -> str | None:
        """A magic number as the assembly spells it, such as 'lt'. None if it is none, or that is unknown."""
        return self.meanings().get(range(len(self._content.operands))[position])

    def operand_index(self, name: str) -> int:
        """The position of the operand that a build's .td files name so; of a compound one, its first part."""
        description = self.description
        if not (description and any(info.name for info in description.operands)):
            raise LookupError(f"the operands of {self.opcode} have no names without a build that has it")
        if not (positions := description.positions(name)):
            names = ", ".join(info.name for info in description.operands)
            raise LookupError(f"{self.opcode} has no operand '{name}', only {names}")
        return positions[0]

    @property
    def is_debug(self) -> bool:
        """Whether it is a DBG_VALUE or the like, which makes no code."""
        return self._content.opcode in DEBUG_OPCODES

    is_call = OpcodeProperty("call")
    is_return = OpcodeProperty("return")
    is_branch = OpcodeProperty("branch")
    is_indirect_branch = OpcodeProperty("indirect_branch")
    is_barrier = OpcodeProperty("barrier")
    is_terminator = OpcodeProperty("terminator")
    is_compare = OpcodeProperty("compare")
    is_move_immediate = OpcodeProperty("move_immediate")
    is_commutable = OpcodeProperty("commutable")
    may_load = OpcodeProperty("load")
    may_store = OpcodeProperty("store")
    has_side_effects = OpcodeProperty("side_effects")

    def __str__(self) -> str:
        return str(self._content)

    def __repr__(self) -> str:
        return f"<MachineInstr {self}>"


def _read_bare(text: str) -> Instruction | None:
    try:
        return fragments.read_instruction(text).instruction
    except MirError:
        return None
