"""A function's body as rows of text that say what it means, with its renamable names picked out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, compress
from operator import itemgetter
from typing import Any, NamedTuple

from mirparse.comparing.keys import inline
from mirparse.comparing.meaning import ONLY_FOR_DEBUGGERS, Normaliser
from mirparse.comparing.row import HOLE, Row, mark, row_of
from mirparse.core import (
    CALL_KEYS,
    BlockContent,
    CallRecord,
    Directive,
    MachineBasicBlock,
    MachineFunction,
    MachineInstr,
    without_defaults,
)
from mirparse.memo import IdentityMemo, memoized
from mirparse.values.base import Value
from mirparse.values.holes import RegisterHole
from mirparse.values.references import referent, retargeted
from mirparse.values.registers import PhysicalRegister, RegisterOperand, VirtualRegister
from mirparse.values.statements import (
    INLINE_ASM,
    Instruction,
    Label,
    LiveIn,
    Successor,
    scaled_weights,
)

Name = int | str

_ALL_LANES = (1 << 64) - 1


class Body(NamedTuple):
    rows: list[Row]
    nodes: list[MachineBasicBlock | MachineInstr | Directive | None]  # that each row is from
    labels: list[int]  # the indices of the rows that start blocks
    names: set[str]


@dataclass(frozen=True)
class BodyReader:
    """For `function.derived`, as a walk through a log compares each function with two others."""

    normaliser: Normaliser

    def __call__(self, function: MachineFunction) -> Body:
        return _BodyRows(function, self.normaliser).body()


class _SharedInstruction:
    """An instruction's content, which functions share, and the row that it last made."""

    __slots__ = ("defs", "facts_in", "made")

    def __init__(self, content: Instruction) -> None:
        self.defs: list[Name] = []
        names = []
        for operand in content.operands:
            if type(operand) is RegisterOperand and isinstance(operand.register, VirtualRegister):
                names.append(operand.register.name)
                if operand.is_def:
                    self.defs.append(operand.register.name)
        self.facts_in: Callable[[_Facts], object] = itemgetter(*names) if names else _no_facts
        self.made: tuple[object, Row] | None = None  # after the facts that it was made from


def _no_facts(facts: "_Facts") -> None:
    return None


class _Shared:
    """What is the same in every function. Most lines of one are also in the one that it is compared with."""

    def __init__(self, normaliser: Normaliser) -> None:
        self.normaliser = normaliser
        self.line = IdentityMemo[Instruction, _SharedInstruction](_SharedInstruction).of
        self.value = IdentityMemo[Value, Any](lambda value: normaliser.value(value).rewrite(_marked)).of
        self.label = IdentityMemo[Label, Row](self._label).of
        self.successors = IdentityMemo[tuple[Successor, ...], Row](_successors).of
        self.plain_register = memoized(1 << 16)(self._plain_register)

    def _label(self, label: Label) -> Row:
        rest = self.normaliser.label(label).text.removeprefix(f"bb.{label.number}")
        return row_of(mark(f"%bb.{label.number}") + rest, 1, "label")

    def _plain_register(
        self, operand: RegisterOperand, class_or_bank: str | None, type: Value | None, tie: int | None
    ) -> RegisterOperand:
        register = operand.register
        return operand.replace(
            register=RegisterHole(mark(register.text)) if isinstance(register, VirtualRegister) else register,
            flags=self.normaliser.register_flags(operand.flags),
            class_or_bank=class_or_bank,
            type=type,
            tied_to=tie,
        )


_shared_for = memoized(2)(_Shared)


class _Facts(dict[Name, tuple[Any, Any, bool]]):
    """Each virtual register's class and type, and whether the function defines it."""

    def __init__(self, function: MachineFunction, defined: set[Name]) -> None:
        self.function, self.defined = function, defined

    def __missing__(self, name: Name) -> tuple[Any, Any, bool]:
        stated, type, _ = self.function.register_info(VirtualRegister(name))
        facts = self[name] = stated, type, name in self.defined
        return facts


class _BodyRows:
    def __init__(self, function: MachineFunction, normaliser: Normaliser) -> None:
        self.function = function
        self.normaliser = normaliser
        self.ignore = normaliser.ignore
        self.shared = _shared_for(normaliser)
        self.contents = [block.content for block in function.blocks]
        self.lines = [list(map(self.shared.line, content.instructions)) for content in self.contents]
        self.facts = _Facts(function, {name for line in chain(*self.lines) for name in line.defs})
        self.calls: dict[MachineInstr | None, list[CallRecord]] = {}
        for key in CALL_KEYS if "debug" not in self.ignore else CALL_KEYS[1:]:
            for site in function[key]:
                self.calls.setdefault(site.instruction, []).append(site)

    def body(self) -> Body:
        rows, nodes, labels, names = body = Body([], [], [], set())
        facts, calls = self.facts, self.calls
        for block, content, lines in zip(self.function.blocks, self.contents, self.lines, strict=True):
            labels.append(len(rows))
            rows += self._header(block, content)
            nodes += [block] * (len(rows) - len(nodes))
            instrs = block.instructions[:]
            own = [
                made[1]
                if (made := line.made) and made[0] == line.facts_in(facts)
                else self._remade(line, instr)
                for line, instr in zip(lines, instrs, strict=True)
            ]
            for position in range(len(instrs)) if calls else content.bundled:
                own[position] = self._in_context(instrs[position], own[position])
            if "debug" in self.ignore:
                is_code = [row.head not in ONLY_FOR_DEBUGGERS for row in own]
                own, instrs = list(compress(own, is_code)), list(compress(instrs, is_code))
            rows += own
            nodes += instrs
        rows += [row_of(inline(without_defaults(site))) for site in calls.get(None, ())]
        nodes += [None] * (len(rows) - len(nodes))
        names.update(*[row.names for row in rows])
        return body

    def _remade(self, line: _SharedInstruction, instr: MachineInstr) -> Row:
        line.made = made = line.facts_in(self.facts), self._instruction(instr)
        return made[1]

    def _header(self, block: MachineBasicBlock, content: BlockContent) -> Iterator[Row]:
        yield self.shared.label(content.label)
        if content.successors:
            yield self.shared.successors(content.successors)
        elif content.successors is None and (following := block.successor_blocks()) is None:
            yield row_of("  successors: left to llc to infer", 0, "successors")
        elif content.successors is None and following:
            yield _successors(tuple(Successor(each.ref) for each in following))
        if content.liveins and "liveness" not in self.ignore:
            yield _liveins(content.liveins)
        for listing in block.other_lists:
            yield row_of(f"  {self.shared.value(listing)}", 0, listing.word)

    def _instruction(self, instr: MachineInstr) -> Row:
        content, normaliser = instr.content, self.normaliser
        explicit: list[Any] = []
        implicit: list[Any] = []
        in_order: list[Any] = []
        keeps_order = content.opcode in INLINE_ASM
        for position, operand in enumerate(instr.symbolic_operands()):
            if type(operand) is RegisterOperand:
                tie = operand.tied_to
                if tie is not None and (position, tie) in normaliser.implied_ties(content.opcode):
                    tie = None
                keeps_order |= tie is not None  # as it names a position
                plain = self._register(operand, tie)
                (implicit if operand.is_implicit else explicit).append(plain)
            else:
                explicit.append(plain := self.shared.value(operand))
            in_order.append(plain)
        whole = Instruction(
            content.opcode,
            tuple(in_order if keeps_order else explicit + implicit),
            normaliser.instruction_flags(content.flags),
            normaliser.attributes(content.attributes),
            tuple(map(self.shared.value, content.memory_operands)),
        )
        text = whole.text
        defined = text.count(HOLE, 0, text.find(" = ")) // 2 if whole.leading_defs() else 0
        return row_of(f"  {text}", defined, content.opcode)

    def _register(self, operand: RegisterOperand, tie: int | None) -> RegisterOperand:
        register, stated, its_type = operand.register, None, None
        if isinstance(register, VirtualRegister):
            stated, its_type, is_defined = self.facts[register.name]
            if is_defined and not operand.is_def:  # they show at the defs
                stated = its_type = None
        return self.shared.plain_register(operand, stated, its_type, tie)

    def _in_context(self, instr: MachineInstr, row: Row) -> Row:
        """With its place in a bundle, and the records of a call."""
        if not (instr.bundled or instr in self.calls):
            return row
        text = "  " * instr.bundled + row.filled(mark)
        for site in self.calls.get(instr, ()):
            keys = {key: held for key, held in without_defaults(site).items() if key not in ("bb", "offset")}
            text += f" ; {type(site).__name__} {inline(keys)}"
        return row_of(text, row.defined, row.head)


def _successors(successors: tuple[Successor, ...]) -> Row:
    weighted = zip(successors, scaled_weights(successors), strict=True)
    text = ", ".join(f"{mark(each.block)}(0x{weight:08x})" for each, weight in weighted)
    return row_of(f"  successors: {text}", 0, "successors")


def _liveins(liveins: tuple[LiveIn, ...]) -> Row:
    texts = {each.register.text if each.lane_mask == _ALL_LANES else each.text for each in liveins}
    return row_of(f"  liveins: {', '.join(sorted(texts))}", 0, "liveins")


def _marked(value: Value) -> Value:
    """A reference that prints with what it names between two HOLEs, after its own prefix."""
    if type(value) is VirtualRegister:
        return RegisterHole(mark(value))
    name = None if isinstance(value, PhysicalRegister) else referent(value)
    return retargeted(value, mark(name)) if name else value
