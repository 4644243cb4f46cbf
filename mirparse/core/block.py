"""Basic blocks."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Generic, NamedTuple, Self, TypeVar, cast

from mirparse import core
from mirparse.core import comments
from mirparse.core.comments import Comment
from mirparse.core.instruction import MachineInstr
from mirparse.core.instruction_list import InstructionList
from mirparse.core.parts import FlagSet
from mirparse.core.sequences import KeyedList, Node, ValueList, as_node
from mirparse.core.written import HeaderLine, WrittenBlock, newline_at, span_in
from mirparse.diagnostics import Location, Span
from mirparse.syntax import fragments
from mirparse.syntax.line import Line, Part
from mirparse.values.base import Change, Value, rewritten_items
from mirparse.values.names import quote
from mirparse.values.operands import BlockRef, IRBlock
from mirparse.values.registers import PhysicalRegister
from mirparse.values.statements import BLOCK_FLAGS, BlockListing, Instruction, Label, LiveIn, Successor

if TYPE_CHECKING:
    from mirparse.core.function import MachineFunction

T = TypeVar("T")


class BlockContent(NamedTuple):
    label: Label
    successors: tuple[Successor, ...] | None
    liveins: tuple[LiveIn, ...]
    instructions: tuple[Instruction, ...]
    bundled: tuple[int, ...]  # the positions of those that are in a bundle with the one before


class _LabelPart(Generic[T]):
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, block: "MachineBasicBlock", owner: type) -> T:
        return cast(T, self if block is None else getattr(block._label, self.name))

    def __set__(self, block: "MachineBasicBlock", given: T) -> None:
        block.label = block._label.replace(**{self.name: given})


class MachineBasicBlock(Node):
    """One block. References name it by `number`; its place in the layout is its index in `blocks`."""

    __slots__ = ("_instructions", "_label", "_liveins", "_other_lists", "_shares", "_successors", "_written")

    _owner: "BlockList | None"
    _label: Label
    _instructions: InstructionList
    _successors: tuple[Successor, ...] | None
    _liveins: tuple[LiveIn, ...]
    _other_lists: tuple[BlockListing, ...]
    _shares: dict[int, list[float]] | None  # the stated probabilities by target, as a switch has thousands
    _written: WrittenBlock

    def __init__(self, number: int, name: str = "", instructions: Iterable[MachineInstr | str] = ()) -> None:
        self._start(_valid(Label(number, name)), WrittenBlock([]))
        self.instructions = instructions

    def _start(self, label: Label, written: WrittenBlock) -> Self:
        self._label, self._written, self._liveins, self._other_lists = label, written, (), ()
        self._owner = self._successors = self._shares = None
        self._instructions = InstructionList(self)
        return self

    @classmethod
    def parse(cls, mir: str) -> "MachineBasicBlock":
        """Read a block from MIR text, from its label on."""
        return core.parse_block(mir)

    @property
    def content(self) -> BlockContent:
        """All that it says, as one frozen value."""
        instrs = self._instructions._items
        bundled = tuple([position for position, instr in enumerate(instrs) if instr._joined])
        contents = tuple([instr._content for instr in instrs])
        return BlockContent(self._label, self._successors, self._liveins, contents, bundled)

    @property
    def unread_lines(self) -> tuple[str, ...]:
        """The lines that `parse_partial` could not read. They print back as they were."""
        return self._written.unread_lines

    def _unread_texts(self) -> Iterable[str]:
        return self._written.unread_lines

    # The label

    @property
    def label(self) -> Label:
        """All that its first line says, as one frozen value. References follow its number and name."""
        return self._label

    @label.setter
    def label(self, label: Label) -> None:
        if label is self._label:
            return
        _valid(label)
        function, name = self.function, self._label.ir_name
        if function and label.ir_name != name:
            core.rewriting.require_readable(function, [self.ref])
        if function and label.number != self.number:
            function.renumber_blocks({self.number: label.number})
        with self._changing():
            self._label = label
        if function and label.ir_name != name:
            function._refresh_names(self.ref)

    number = _LabelPart[int]()
    name = _LabelPart[str]()
    ir_block = _LabelPart[IRBlock | None]()
    ir_block_address_taken = _LabelPart[IRBlock | None]()
    alignment = _LabelPart[int | None]()
    section = _LabelPart[int | str | None]()
    bb_id = _LabelPart[int | None]()
    clone_id = _LabelPart[int | None]()
    call_frame_size = _LabelPart[int | None]()

    @property
    def flags(self) -> FlagSet:
        """The label's attributes that take no value, such as `landing-pad`, as a set to edit."""
        return FlagSet(lambda: self._label.flags, partial(setattr, self, "flags"), BLOCK_FLAGS)

    @flags.setter
    def flags(self, flags: Iterable[str]) -> None:
        if isinstance(flags, str):
            raise TypeError("expected a set of flags, not one string")
        self.label = self._label.replace(flags=frozenset(flags))

    # The lists

    @property
    def instructions(self) -> InstructionList:
        """The instructions, bundle members included, as a list to edit."""
        return self._instructions

    @instructions.setter
    def instructions(self, instructions: Iterable[MachineInstr | str]) -> None:
        self.instructions[:] = instructions

    @property
    def liveins(self) -> ValueList[LiveIn, PhysicalRegister | str]:
        """The `liveins:` list, to read or to edit."""
        return ValueList(lambda: self._liveins, self._state_liveins, _as_livein)

    @liveins.setter
    def liveins(self, liveins: Iterable[LiveIn | PhysicalRegister | str]) -> None:
        self.liveins[:] = liveins

    @property
    def successors(self) -> "ValueList[Successor, MachineBasicBlock | BlockRef | str] | None":
        """The `successors:` list as stated. None, for no such line, leaves them to be inferred."""
        return None if self._successors is None else self._successor_list()

    @successors.setter
    def successors(
        self, successors: "Iterable[Successor | MachineBasicBlock | BlockRef | str] | None"
    ) -> None:
        if successors is None:
            self._state_successors(None)
        else:
            self._successor_list()[:] = successors

    @property
    def other_lists(self) -> tuple[BlockListing, ...]:
        """The lines like `liveins:` whose word we do not know. References in them follow edits."""
        return self._other_lists

    def _successor_list(self) -> "ValueList[Successor, MachineBasicBlock | BlockRef | str]":
        return ValueList(lambda: self._successors or (), self._state_successors, _as_successor)

    def _state_liveins(self, liveins: tuple[LiveIn, ...]) -> None:
        with self._changing():
            self._liveins = liveins

    def _state_successors(self, successors: tuple[Successor, ...] | None) -> None:
        if successors and (function := self.function):
            successors = tuple(map(function._with_current_names, successors))
        with self._changing():
            self._successors, self._shares = successors, None
            lead = self._written.lead
            if successors is None and not self._liveins and isinstance(lead, str) and lead.isspace():
                self._written.lead = lead * (len(self._written.header) < 2)  # it only set the lists apart

    def _nodes(self) -> Iterable[Node]:
        return self, *self.instructions._items

    def _values(self) -> Iterable[Value]:
        return self._label, *(self._successors or ()), *self._liveins, *self._other_lists

    def _rewrite(self, change: Change) -> None:
        self.label = self._label.rewrite(change)
        if (successors := rewritten_items(self._successors or (), change)) is not None:
            self._state_successors(successors)
        if (liveins := rewritten_items(self._liveins, change)) is not None:
            self._state_liveins(liveins)
        if (others := rewritten_items(self._other_lists, change)) is not None:
            with self._changing():
                self._other_lists = others

    def move_end(self, first: MachineInstr, to: "MachineBasicBlock") -> None:
        """Move `first` and all below it to the end of another block, with the comments among them."""
        start = self._instructions.index(first)
        function, tail = self.function, self._exchange_tail("")
        if function and function is to.function and not (to._instructions or first.bundled):
            self._instructions._hand_over(start, to._instructions)  # they stay in the function
            function._usage.move_branches(self, to)
        else:
            aboves = {instr: instr._exchange_above("") for instr in self._instructions[start:]}
            del self._instructions[start:]
            to._instructions.extend(aboves)
            for instr, above in aboves.items():
                instr._exchange_above(above)
        to._exchange_tail(comments.joined(to._written.tail, tail))

    def _exchange_tail(self, trivia: comments.Trivia) -> comments.Trivia:
        """Puts other lines below its last instruction, and gives those that stood there."""
        old, self._written.tail = self._written.tail, trivia
        return old

    def branches(self) -> list[MachineInstr]:
        """The instructions that name a block, but for PHIs, in order."""
        return core.flow.branches(self)

    # Control flow

    def out_edges(self, *, inferred: bool = False) -> "list[core.Edge]":
        """The stated edges. Where none are stated, or with `inferred`, those that llc would infer."""
        is_inferred = inferred or self._successors is None
        return core.flow.inferred_edges(self) if is_inferred else core.flow.stated_edges(self)

    def in_edges(self) -> "list[core.Edge]":
        """The edges that lead to this block, stated or inferred."""
        return core.flow.in_edges(self)

    def successor_blocks(self) -> list["MachineBasicBlock"] | None:
        """None if the answer hangs on an unknown opcode; `out_edges` then tells what is certain."""
        edges = self.out_edges()
        return [edge.target for edge in edges] if all(edge.certain for edge in edges) else None

    def predecessor_blocks(self) -> list["MachineBasicBlock"] | None:
        """The blocks that lead here. None if the answer hangs on an unknown opcode."""
        edges = self.in_edges()
        return [edge.source for edge in edges] if all(edge.certain for edge in edges) else None

    # Comments

    def comments(self) -> Iterator[Comment]:
        """The comments above the label and on all the block's lines, in order."""
        written, holder = self._written, self.function
        for header in written.header:
            yield from comments.comments_in(header.above, holder)
            if header.comment:
                yield self._line_end(header)
        yield from comments.comments_in(written.lead, holder)
        for instr in self._instructions:
            if instr._above or instr._comment:
                yield from instr._comments(holder)
        yield from comments.comments_in(written.tail, holder)

    def add_comment(self, text: str, *, indent: int | None = None, first: bool = False) -> Comment:
        """A new comment line directly above the label; or, if `first`, above all that stands there."""
        with self._changing():
            if not self._written.header:
                built = Line(f"  {self._label}\n", label=self._label)
                self._written.header.append(HeaderLine(built, None, 0, "", ""))
            label = self._written.header[0]
            margin = label.line.margin if indent is None else " " * indent
            comment = comments.new(text, ";", margin, newline_at(label.line, self.function), self.function)
            line, above = (comment._passage,), label.above
            label.above = comments.joined(line, above) if first else comments.joined(above, line)
        return comment

    def _line_end(self, header: HeaderLine) -> Comment:
        def store(text: str) -> None:
            with self._changing():
                header.comment = text

        return comments.LineEnd(header, store, header.comment_place)

    # Its place

    @property
    def ref(self) -> BlockRef:
        """An operand that names this block."""
        return BlockRef(self.number)

    @property
    def function(self) -> "MachineFunction | None":
        """The function that the block is in, if any."""
        return None if self._owner is None else self._owner._parent

    @property
    def location(self) -> Location | None:
        """Where the label stood in the file; None for a new block."""
        return self._written.header[0].location if self._written.header else None

    @property
    def line(self) -> int | None:
        """The line of `location`, which is quicker to ask for."""
        return self._written.header[0].line_number if self._written.header else None

    def span(self, part: Part | None = None) -> Span:
        """Where its label stood, or a part of its label or lists."""
        found = span_in(self._written.header, part)
        return found or (self.function.span("body") if self.function else Span())

    def __str__(self) -> str:
        return core.unparse(self)

    def __repr__(self) -> str:
        return f"<MachineBasicBlock {self._label.spelled_id()}>"


def _valid(label: Label) -> Label:
    if not isinstance(label, Label) or not isinstance(label.name, str):
        raise TypeError(f"expected a Label whose name is a string, not {label!r}")
    plain = label.replace(odd_name=quote(label.name))
    if fragments.read("line", plain.text)[0] != (
        label if label.bb_id is not None else label.replace(clone_id=None)
    ):
        raise ValueError(f"'{label}' would be read back as another label")
    return label


def _as_livein(given: object) -> LiveIn:
    return fragments.value_of(
        LiveIn(given) if isinstance(given, PhysicalRegister) else given, LiveIn, "livein"
    )


def _as_successor(given: object) -> Successor:
    if isinstance(given, MachineBasicBlock | BlockRef):
        return Successor(BlockRef(given.number))
    return fragments.value_of(given, Successor, "successor")


class BlockList(KeyedList[MachineBasicBlock, str]):
    """A function's blocks in layout order. `get(number)` finds one by its number."""

    __slots__ = ("_next_number",)
    _parent: "MachineFunction"

    def __init__(self, parent: "MachineFunction") -> None:
        super().__init__(parent)
        self._next_number = 0

    def _coerce(self, item: object) -> MachineBasicBlock:
        return as_node(item, MachineBasicBlock, MachineBasicBlock.parse)

    def _key_of(self, item: MachineBasicBlock) -> int:
        return item._label.number

    def _splice(self, start: int, stop: int, items: list[MachineBasicBlock]) -> None:
        arriving = [block for block in items if block._owner is not self]
        super()._splice(start, stop, items)
        for block in arriving:
            self._parent._refresh_names(block.ref)
            block.rewrite(self._parent._current_name)

    def _fresh_number(self) -> int:
        self._next_number = self._unused_number(
            self._next_number or max(map(self._key_of, self._items), default=-1) + 1
        )
        return self._next_number
