"""A function as blocks of steps."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from mirparse.analysis.branches import is_pad, named_blocks
from mirparse.analysis.dataflow import PHYSICAL, Key, flattened
from mirparse.analysis.graph import graph_of
from mirparse.analysis.liveness import liveness
from mirparse.analysis.slots import SpillSlots
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.memo import Memo
from mirparse.validating.places import Place, cells_of, layouts_of
from mirparse.validating.steps import Step, Translator
from mirparse.values.operands import BlockRef
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import PHIS

_OUTLINE_LENGTH = 6


class Block:
    """A block, or the part of one up to where control may leave it."""

    def __init__(self, source: MachineBasicBlock) -> None:
        label = source.label
        self.source, self.number, self.ir_name = source, label.number, label.name or label.ir_block
        self.steps: list[Step] = []
        self.instrs: list[MachineInstr] = []  # one for each step
        self.phis: dict[int, list[tuple[Place, Place, MachineInstr]]] = {}  # by the predecessor's number
        self.successors: list[Block] = []
        self.unwound: list[Place] = []  # a landing pad's live-ins

    @property
    def is_conditional_return(self) -> bool:
        return bool(self.steps and self.successors) and self.steps[-1].is_return

    @property
    def is_dispatch(self) -> bool:
        return bool(self.instrs and self.instrs[-1].is_indirect_branch)

    @cached_property
    def decides_nothing(self) -> bool:
        """Whether all ways from here do the same until they meet, so that a pass may drop the branch."""
        ways = [list(each.straight_on()) for each in self.successors]
        if len({frozenset(way[-1].successors) for way in ways}) != 1:
            return False
        shared = set(ways[0]).intersection(*ways)
        meeting = next((block for block in ways[0] if block in shared), None)
        apart = [[block for block in way if block not in shared] for way in ways]
        deeds = [[step for block in way for step in block.steps if step.reads] for way in apart]
        return all(each == deeds[0] for each in deeds) and not (meeting and meeting.phis)

    def straight_on(self) -> Iterator["Block"]:
        """This block, and those that follow while there is only one way."""
        seen, block = set[Block](), self
        while block not in seen:
            yield block
            seen.add(block)
            block = block.successors[0] if len(block.successors) == 1 else block

    @cached_property
    def outline(self) -> tuple[str, ...]:
        """The first operations from here on, but for branches. Rearranging blocks leaves them as they are."""
        found: list[str] = []
        for block in self.straight_on():
            found += (step.operation for step in block.steps if step.operation and not step.is_branch)
            if len(found) >= _OUTLINE_LENGTH:
                break
        return tuple(found[:_OUTLINE_LENGTH])

    @cached_property
    def condition(self) -> tuple[str | None, int | None]:
        """The operation of its first branch, and the number of the block that this names."""
        for step, instr in zip(self.steps, self.instrs, strict=True):
            if (targets := named_blocks(instr)) and instr.is_branch is not False:
                return step.operation, targets[0].number
        return None, None


def _has_delay_slot(instr: MachineInstr) -> bool:
    return instr.description is not None and "delay_slot" in instr.description.properties


@dataclass(frozen=True)
class ProgramReader:
    """For `function.derived`, as each dump of a log is compared with two others."""

    slots: SpillSlots

    def __call__(self, function: MachineFunction) -> "Program":
        return Program(function, self.slots)


class Program:
    """The function must have a target."""

    def __init__(self, function: MachineFunction, slots: SpillSlots) -> None:
        assert function.target
        self.function, self._slots, self._layouts = function, slots, layouts_of(function.target)
        self._translator, graph = Translator(function, function.target, slots), graph_of(function)
        self.blocks = [Block(each) for each in graph.blocks]
        for block, successors in zip(self.blocks[:], graph.successors, strict=True):
            block.successors = [self.blocks[each] for each in dict.fromkeys(successors)]
            self._read(block)
            while end := self._split_off_end(block):
                self.blocks.append(block := end)
        self.clobbered = Memo(self._clobbered)
        self.live_after = Memo(self._live_after)

    def _read(self, block: Block) -> None:
        translator, bundle_start = self._translator, 0
        if is_pad(block.source):
            block.unwound = [self._layouts.physical[each.register.name] for each in block.source.liveins]
        for instr in block.source.instructions:
            if not instr.bundled:
                bundle_start = len(block.steps)
            if instr.opcode in PHIS:
                self._read_phi(block, instr)
            elif step := translator.step(instr):
                is_member = len(block.steps) > bundle_start
                is_delayed = is_member and _has_delay_slot(block.instrs[-1])
                if is_member and not (is_delayed or step.is_call or step.is_return):  # those come last
                    step = self._reading_early(block, bundle_start, step, instr)
                block.instrs.insert(len(block.steps) - is_delayed, instr)  # it runs before the call
                block.steps.insert(len(block.steps) - is_delayed, step)

    def _read_phi(self, block: Block, phi: MachineInstr) -> None:
        defined, *rest = phi.content.operands or (None,)
        for value, source in zip(rest[::2], rest[1::2], strict=False):
            if isinstance(defined, RegisterOperand) and isinstance(source, BlockRef):
                move = self._translator.read(value), self._translator.place(defined), phi
                block.phis.setdefault(source.number, []).append(move)

    def _reading_early(self, block: Block, start: int, step: Step, instr: MachineInstr) -> Step:
        """A bundle's members act at once, so what an earlier member writes is set aside before them all."""
        written = {
            key for each in block.steps[start:] for place in each.writes for key in place.cells or [place.key]
        }
        internal = {each.register.text for each in instr.uses if "internal" in each.flags}
        early = {
            place: Place(place.text, f"<{len(block.steps)} {place.text}>")
            for place in step.reads
            if not written.isdisjoint(place.cells or [place.key])
            and place.text.partition(".")[0] not in internal
            and place.text not in self._slots
        }
        if early:
            block.steps.insert(start, Step(None, (*early,), (*early.values(),)))
            block.instrs.insert(start, instr)
        return step._replace(reads=tuple(early.get(each, each) for each in step.reads))

    def _split_off_end(self, block: Block) -> Block | None:
        """Control may leave within a block: at a conditional return, or for a pad at the last call."""
        exits = [each for each in block.successors if is_pad(each.source)]
        if exits:  # a funclet returns to a pad as by a branch
            named = {target.number for instr in block.instrs[-2:] for target in named_blocks(instr)}
            exits = [each for each in exits if each.number not in named]
        cuts = [n for n, step in enumerate(block.steps) if step.is_call][-1:] if exits else []
        if not cuts:
            returns = (n for n, step in enumerate(block.steps) if step.is_return)
            cuts = [
                n
                for n in returns
                if block.successors or any(each.is_observable for each in block.steps[n + 1 :])
            ]
            exits = [Block(block.source)] if cuts else []
        if not cuts:
            return None
        end, cut = Block(block.source), cuts[0] + 1
        end.steps, end.instrs = block.steps[cut:], block.instrs[cut:]
        end.successors = [each for each in block.successors if each not in exits]
        block.steps, block.instrs, block.successors = block.steps[:cut], block.instrs[:cut], [end, *exits]
        return end

    @cached_property
    def shape(self) -> list[tuple[int, object, list[int]]]:
        return [
            (each.number, each.ir_name, [other.number for other in each.successors]) for each in self.blocks
        ]

    def has_same_steps(self, other: "Program") -> bool:
        def said(block: Block) -> object:
            return block.steps, {number: [move[:2] for move in moves] for number, moves in block.phis.items()}

        return self.shape == other.shape and all(
            said(a) == said(b) for a, b in zip(self.blocks, other.blocks, strict=True)
        )

    @cached_property
    def opcodes(self) -> Counter[str]:
        """How often each computes something."""
        return Counter(
            instr.opcode
            for each in self.blocks
            for step, instr in zip(each.steps, each.instrs, strict=True)
            if step.operation
        )

    @cached_property
    def reloads(self) -> set[str]:
        """The opcodes that are taken for plain reloads."""
        return {
            instr.opcode
            for each in self.blocks
            for step, instr in zip(each.steps, each.instrs, strict=True)
            if not step.operation and instr.may_load
        }

    @cached_property
    def operations(self) -> Counter[str | None]:
        return Counter(step.operation for block in self.blocks for step in block.steps)

    @cached_property
    def unannounced(self) -> list[MachineInstr]:
        """The loads and stores that have no memory operand."""
        instrs = (instr for block in self.blocks for instr in block.instrs)
        return [
            each for each in instrs if not each.content.memory_operands and (each.may_load or each.may_store)
        ]

    @cached_property
    def _cells(self) -> set[int]:
        steps = {id(step): step for block in self.blocks for step in block.steps}.values()
        return {cell for step in steps for place in (*step.reads, *step.writes) for cell in place.cells}

    def _clobbered(self, parts: int) -> list[int]:
        """The cells, of those that the function names, that a mask does not preserve."""
        return [cell for cell in self._cells if (parts & ~self._translator.constant) >> ~cell & 1]

    def _live_after(self, block: Block) -> list[Key]:
        """The keys of what may still be read. Any slot may be."""
        segments = liveness(self.function).segments
        live = flattened(segments.exit[block.source].outflow)
        if block.successors and block.successors[0].source is block.source:  # it may have been cut at a call
            live |= {place.key: 1 for step in block.successors[0].steps for place in step.reads}
        cells = self._cells.intersection(cells_of(live.pop(PHYSICAL, 0)))
        return [*live, *sorted(cells), *sorted(self._slots)]
