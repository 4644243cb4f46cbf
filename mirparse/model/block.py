"""Basic blocks."""

from collections.abc import Iterable
from itertools import pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from mirparse.diagnostics import Location, Source
from mirparse.model import flow, text
from mirparse.model.instruction import FlagSet, MachineInstr
from mirparse.model.operands import BlockRef, IRBlock
from mirparse.model.registers import PhysicalRegister
from mirparse.model.sequences import Node, NodeList, ObservedList
from mirparse.model.statements import BLOCK_FLAGS, Label, Line, LiveIn, Successor, joined_successors

if TYPE_CHECKING:
    from mirparse.model.function import MachineFunction

T = TypeVar("T")

_NONE = frozenset[MachineInstr]()
_is_bundled = attrgetter("joined")


class HeaderLine(NamedTuple):
    """A block's label or one of its lists, as read, with the trivia above it."""

    trivia: str
    line: Line
    offset: int


class _LabelPart(Generic[T]):
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, block: "MachineBasicBlock", owner: type) -> T:
        found: T = getattr(block.statement, self.name)
        return found

    def __set__(self, block: "MachineBasicBlock", given: T) -> None:
        block.update(**{self.name: given})


class MachineBasicBlock(Node):
    """One block. References name it by `number`; its place in the layout is its index in `blocks`."""

    __slots__ = (
        *("_instructions", "empty_bundles", "header", "lead", "source"),
        *("stated_liveins", "stated_successors", "statement", "tail"),
    )

    statement: Label
    stated_successors: tuple[Successor, ...] | None
    stated_liveins: tuple[LiveIn, ...]
    source: Source | None
    header: list[HeaderLine]
    lead: str  # the trivia between the header and the first instruction
    tail: str  # the trivia after the last instruction
    empty_bundles: frozenset[MachineInstr]  # instructions that were read with `{ }`

    def __init__(self, number: int, name: str = "", instructions: Iterable[MachineInstr | str] = ()) -> None:
        self._start(Label(number, name), [], None)
        self.instructions = instructions

    def _start(self, label: Label, header: list[HeaderLine], source: Source | None) -> None:
        self.statement = label
        self.header = header
        self.source = source
        self.owner = self.stated_successors = None
        self.stated_liveins, self.empty_bundles = (), _NONE
        self.lead = self.tail = ""
        self._instructions = InstructionList(self)

    @classmethod
    def parse(cls, mir: str) -> "MachineBasicBlock":
        block: MachineBasicBlock = text.read("block", mir)
        return block

    @classmethod
    def from_line(cls, label: Label, first: HeaderLine, source: Source | None) -> Self:
        self = object.__new__(cls)
        self._start(label, [first], source)
        return self

    def take_lists(self) -> None:
        """Set the successors and live-ins to those of the header's lines. Repeated lists add up."""
        liveins: list[LiveIn] = []
        for _, line, _ in self.header:
            if line.successors is not None:
                earlier = self.stated_successors
                self.stated_successors = (
                    joined_successors(earlier, line.successors) if earlier else line.successors
                )
            elif line.liveins:
                liveins += line.liveins
        self.stated_liveins = tuple(liveins)

    def bundle_heads(self) -> frozenset[MachineInstr]:
        """The instructions that are followed by `{`."""
        instrs = self._instructions.items
        if not any(map(_is_bundled, instrs)):
            return self.empty_bundles
        heads = (instr for instr, following in pairwise(instrs) if following.joined)
        return self.empty_bundles.union(instr for instr in heads if instr is instrs[0] or not instr.joined)

    def update(self, **parts: Any) -> None:
        self.statement = self.statement._replace(**parts)
        if function := self.function:
            function.usage.edited = True

    @property
    def number(self) -> int:
        """Assigning to it also changes every reference to the block."""
        return self.statement.number

    @number.setter
    def number(self, number: int) -> None:
        if function := self.function:
            function.renumber_blocks({self.number: number})
        else:
            self.update(number=number)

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
        return FlagSet(self, BLOCK_FLAGS)

    @flags.setter
    def flags(self, flags: Iterable[str]) -> None:
        self.flags.assign(flags)

    @property
    def instructions(self) -> "InstructionList":
        return self._instructions

    @instructions.setter
    def instructions(self, instructions: Iterable[MachineInstr | str]) -> None:
        self._instructions[:] = instructions

    @property
    def liveins(self) -> "LiveInList":
        return LiveInList(self)

    @liveins.setter
    def liveins(self, liveins: Iterable[Any]) -> None:
        LiveInList(self)[:] = liveins

    @property
    def successors(self) -> "SuccessorList | None":
        """The `successors:` list as stated. None, for no such line, leaves them to be inferred."""
        return None if self.stated_successors is None else SuccessorList(self)

    @successors.setter
    def successors(self, successors: Iterable[Any] | None) -> None:
        if successors is None:
            self.state_successors(None)
        else:
            SuccessorList(self)[:] = successors

    def state_successors(self, successors: tuple[Successor, ...] | None) -> None:
        function = self.function
        if function:
            function.usage.remove_successors(self)
        self.stated_successors = successors
        if function:
            function.usage.add_successors(self)

    def out_edges(self) -> list[flow.Edge]:
        """The stated edges, or those that llc would infer."""
        return flow.out_edges(self)

    def in_edges(self) -> list[flow.Edge]:
        return flow.in_edges(self)

    def successor_blocks(self) -> list["MachineBasicBlock"] | None:
        """None if the answer hangs on an unknown opcode; `out_edges` then tells what is certain."""
        edges = self.out_edges()
        return [edge.target for edge in edges] if all(edge.certain for edge in edges) else None

    def predecessor_blocks(self) -> list["MachineBasicBlock"] | None:
        edges = self.in_edges()
        return [edge.source for edge in edges] if all(edge.certain for edge in edges) else None

    @property
    def ref(self) -> BlockRef:
        """An operand that names this block."""
        return BlockRef(self.number)

    @property
    def function(self) -> "MachineFunction | None":
        return None if self.owner is None else self.owner.parent

    @property
    def location(self) -> Location | None:
        if self.source is None:
            return None
        _, line, offset = self.header[0]
        return self.source.locate(offset + line.text.index("bb."), offset + len(line.text))

    def __str__(self) -> str:
        return text.show(self)

    def __repr__(self) -> str:
        return f"<MachineBasicBlock {self.statement.spelled_id()}>"


class InstructionList(NodeList[MachineInstr, MachineBasicBlock]):
    """A block's instructions, bundle members included."""

    __slots__ = ()

    def coerce(self, item: object) -> MachineInstr:
        instr: MachineInstr = text.coerce(item, MachineInstr, "instruction")
        return instr

    def prepare(self, start: int, stop: int, items: list[MachineInstr]) -> None:
        old = self.items[start:stop]
        following = self.items[stop] if stop < len(self.items) else None
        if len(old) == len(items):
            # Comments and bundles belong to the place, and stay there.
            places = [(instr.trivia, instr.joined) for instr in old]
            for instr in old:
                instr.trivia, instr.joined = "", False
            for instr, place in zip(items, places, strict=True):
                instr.trivia, instr.joined = place
        else:
            self._mend_bundles(old, items, following)
            self._pass_on_trivia(old, items, following)

    @staticmethod
    def _mend_bundles(
        old: list[MachineInstr], new: list[MachineInstr], following: MachineInstr | None
    ) -> None:
        """What lands inside a bundle joins it, and a bundle that loses its head takes the next one."""
        staying = set(new).intersection(old)
        neighbours = [*old, following] if following else old
        inside = bool(neighbours) and neighbours[0].joined
        headless = False
        for instr in neighbours:
            gone = instr is not following and instr not in staying
            if not instr.joined:
                headless = gone
            elif headless and not gone:
                instr.joined = headless = False
            if gone:
                instr.joined = False
        for instr in reversed(new):
            if instr not in staying:
                instr.joined |= following.joined if staying and following else inside and not staying
            following = instr

    def _pass_on_trivia(
        self, old: list[MachineInstr], new: list[MachineInstr], following: MachineInstr | None
    ) -> None:
        """A comment on a line of its own outlives the instruction below it."""
        staying = set(new).intersection(old)
        orphans: list[str] = []
        for instr in old:
            orphans.append(instr.trivia)
            instr.trivia = ""
            if instr in staying:
                instr.trivia, orphans = "".join(orphans), []
        heir = new[0] if new and not staying else following
        if heir:
            heir.trivia = "".join(orphans) + heir.trivia
        else:
            self.parent.tail = "".join(orphans) + self.parent.tail

    def splice(self, start: int, stop: int, items: list[MachineInstr]) -> None:
        super().splice(start, stop, items)
        if self.items:
            self.items[0].joined = False

    def attach(self, item: MachineInstr) -> None:
        if function := self.parent.function:
            function.usage.add(item)

    def detach(self, item: MachineInstr) -> None:
        if function := self.parent.function:
            function.usage.remove(item)


class LiveInList(ObservedList[LiveIn]):
    __slots__ = ("block",)

    def __init__(self, block: MachineBasicBlock) -> None:
        self.block = block

    def contents(self) -> tuple[LiveIn, ...]:
        return self.block.stated_liveins

    def coerce(self, item: object) -> LiveIn:
        livein: LiveIn = (
            LiveIn(item) if isinstance(item, PhysicalRegister) else text.coerce(item, LiveIn, "livein")
        )
        return livein

    def splice(self, start: int, stop: int, items: list[LiveIn]) -> None:
        old = self.contents()
        self.block.stated_liveins = (*old[:start], *items, *old[stop:])
        self.block.update()


class SuccessorList(ObservedList[Successor]):
    __slots__ = ("block",)

    def __init__(self, block: MachineBasicBlock) -> None:
        self.block = block

    def contents(self) -> tuple[Successor, ...]:
        return self.block.stated_successors or ()

    def coerce(self, item: object) -> Successor:
        if isinstance(item, MachineBasicBlock | BlockRef):
            return Successor(BlockRef(item.number))
        successor: Successor = text.coerce(item, Successor, "successor")
        return successor

    def splice(self, start: int, stop: int, items: list[Successor]) -> None:
        old = self.contents()
        self.block.state_successors((*old[:start], *items, *old[stop:]))
