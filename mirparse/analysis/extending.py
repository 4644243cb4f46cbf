"""Keeps registers live up to the end of a block that gets a new edge."""

from collections.abc import Iterable

from mirparse.analysis.dataflow import (
    PHYSICAL,
    PartsByKey,
    Step,
    flattened,
    merged,
    solve_graph,
    transfer,
)
from mirparse.analysis.effects import Effects, place_of
from mirparse.analysis.graph import graph_of
from mirparse.analysis.liveins import add_liveins, listed_parts, require_liveins_allowed
from mirparse.core import MachineBasicBlock, MachineInstr
from mirparse.targets.parts import ALL_PARTS
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand


class Extension:
    """A plan: the `killed` and `dead` flags that must go, and the live-ins that must be added.

    ValueError if some path to the end of `source` leaves one of the registers undefined.
    """

    def __init__(self, source: MachineBasicBlock, registers: Iterable[Register]) -> None:
        function = source.function
        assert function and function.target
        self._source, self._target, self._effects, graph = (
            source,
            function.target,
            Effects(function),
            graph_of(function),
        )
        self._places = {register: place_of(register, self._target) for register in registers}
        self._flagged: set[tuple[MachineInstr, int]] = set()
        self._liveins: dict[MachineBasicBlock, set[PhysicalRegister]] = {}
        needed: PartsByKey = {}
        for key, parts in self._places.values():
            needed = merged(needed, {key: parts})
        steps = [Step(self._provided_by(block), {}) for block in graph.blocks] if needed else []
        if needed:
            (start := Step({}, needed)).feed(steps[graph.position[source]])
            start.solve()
            solve_graph(graph.predecessors, steps)
        for block, step in zip(graph.blocks, steps, strict=False):
            self._plan(block, flattened(step.inflow))
            if block is graph.blocks[0]:
                self._require_none_of(flattened(step.outflow))
            elif missing := self._physical_within(flattened(step.outflow).get(PHYSICAL, 0)):
                require_liveins_allowed(function, missing, block.label.flags)
                self._liveins[block] = missing

    def _writes(self, instr: MachineInstr) -> PartsByKey:
        """A def of any part defines a virtual register."""
        return {
            key: parts if key == PHYSICAL else ALL_PARTS
            for key, parts in self._effects.of(instr).writes.items()
        }

    def _provided_by(self, block: MachineBasicBlock) -> PartsByKey:
        found: PartsByKey = {PHYSICAL: listed_parts(block)}
        for instr in block.instructions:
            transfer(found, {}, self._writes(instr))
        return found

    def _plan(self, block: MachineBasicBlock, needed: PartsByKey) -> None:
        """Goes back from the block's end for as long as anything is needed."""
        for head, effect in reversed(self._effects.bundles(block.instructions) if needed else []):
            after, defined = dict(needed), {PHYSICAL: 0}
            for instr in head.bundle():
                transfer(needed, self._writes(instr), {})
            for each in effect.defs:
                defined[PHYSICAL] |= each.parts * (each.key == PHYSICAL)
            self._require_none_of({PHYSICAL: after.get(PHYSICAL, 0) & effect.clobbers & ~defined[PHYSICAL]})
            for instr in head.bundle():
                for position, operand, key, parts in self._effects.of(instr).ends:
                    if (after if operand.is_def else needed).get(key, 0) & parts:
                        self._flagged.add((instr, position))

    def _require_none_of(self, undefined: PartsByKey) -> None:
        for register, (key, parts) in self._places.items():
            if not parts & ~undefined.get(key, 0):
                raise ValueError(f"{register} is not defined on every path through {self._source.ref}")

    def _physical_within(self, parts: int) -> set[PhysicalRegister]:
        wholes = (each for each, (key, its) in self._places.items() if key == PHYSICAL and its & parts)
        names = {name for each in wholes for name in self._target.register_file.subregisters(str(each.name))}
        return {PhysicalRegister(name) for name in names if not self._target.parts.of_register[name] & ~parts}

    def apply(self) -> None:
        for instr, position in self._flagged:
            operand = instr.operands[position]
            assert isinstance(operand, RegisterOperand)
            instr.operands[position] = operand.replace(flags=operand.flags - {"killed", "dead"})
        for block, registers in self._liveins.items():
            add_liveins(block, registers)
