"""Keeps registers live up to the end of a block that gets a new edge."""

from mirparse.analysis.graph import graph_of
from mirparse.analysis.liveins import add_liveins, require_liveins_allowed
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.base import amended
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand

Units = frozenset[int]
_WHOLE: Units = frozenset({0})  # a virtual register counts as one unit
_ENDS = frozenset({"killed", "dead"})


class Extension:
    """A plan: the `killed` and `dead` flags that must go, and the live-ins that must be added."""

    def __init__(self, function: MachineFunction) -> None:
        assert function.target
        self._function, self._target, self._graph = function, function.target, graph_of(function)
        self._flagged: set[tuple[MachineInstr, int]] = set()
        self._liveins: dict[MachineBasicBlock, set[PhysicalRegister]] = {}

    def extend(self, register: Register, block: MachineBasicBlock) -> None:
        """Plan for `register` to be live out of `block`. ValueError if some path leaves it undefined."""
        graph, whole = self._graph, self._units(register, register)
        pending, seen = [(graph.position[block], whole)], set()
        while pending:
            if (step := pending.pop()) in seen:
                continue
            seen.add(step)
            node, units = step
            units, is_lost = self._back_through(graph.blocks[node], register, units)
            if not is_lost and isinstance(register, PhysicalRegister):
                units = self._into(graph.blocks[node], register, units)
            if units == whole and (is_lost or node == 0):
                raise ValueError(f"{register} is not defined on every path through {block.ref}")
            if units and not is_lost:
                pending += [(source, units) for source in graph.predecessors[node]]

    def apply(self) -> None:
        for instr, position in self._flagged:
            operand = instr.operands[position]
            assert isinstance(operand, RegisterOperand)
            instr.operands[position] = amended(operand, flags=operand.flags - _ENDS)
        for block, registers in self._liveins.items():
            add_liveins(block, registers)

    def _back_through(self, block: MachineBasicBlock, register: Register, units: Units) -> tuple[Units, bool]:
        """The units that must come into the block, and whether a call clobbers them on the way."""
        written: set[int] = set()
        killing: list[tuple[MachineInstr, int, Units]] = []
        is_clobbered = False
        for instr in reversed(block.instructions):
            for position, operand in enumerate(() if instr.is_debug else instr.content.operands):
                if not isinstance(operand, RegisterOperand):
                    kept = self._target.preserved_by(operand) if type(register) is PhysicalRegister else None
                    is_clobbered |= kept is not None and register.name not in kept
                elif touched := units & self._units(operand.register, register):
                    if operand.is_def:
                        written |= touched
                    if operand.is_dead:
                        self._flagged.add((instr, position))
                    elif operand.is_killed:
                        killing.append((instr, position, touched))
            if instr.bundled:  # a bundle's members act at once
                continue
            self._flagged.update((each, position) for each, position, of in killing if of - written)
            killing.clear()
            if not (units := units - written) or is_clobbered:
                break
        return units, is_clobbered

    def _into(self, block: MachineBasicBlock, register: PhysicalRegister, units: Units) -> Units:
        """List as live-ins the units that the block does not list yet, and give those."""
        units = units.difference(*(self._units(each.register, register) for each in block.liveins))
        parts = map(PhysicalRegister, self._target.register_file.subregisters(register.name))
        missing = {each for each in parts if units and self._units(each, register) <= units}
        if missing and block is not self._graph.blocks[0]:
            require_liveins_allowed(self._function, missing, block.label.flags)
            self._liveins.setdefault(block, set()).update(missing)
        return units

    def _units(self, register: Register, wanted: Register) -> Units:
        known = self._target.registers
        if all(isinstance(each, PhysicalRegister) and each.name in known for each in (register, wanted)):
            return frozenset(self._target.units(str(register.name)))
        return _WHOLE if register == wanted else frozenset()
