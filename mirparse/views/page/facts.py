"""What `--dump` says of each operand, worked out once for a line that outlives many passes."""

from collections.abc import Hashable

from mirparse.analysis.reaching import Sources, reaching_defs
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, without_defaults
from mirparse.values.base import Value
from mirparse.values.references import referent
from mirparse.values.registers import PhysicalRegister, RegisterOperand, VirtualRegister
from mirparse.values.statements import Instruction
from mirparse.views.branch import inline
from mirparse.views.explaining import Explainer, remark
from mirparse.views.page.tables import Numbering


class FactsTable:
    """For all listings of one function.

    An operand's notes follow from its instruction and from what that names: a register's class, a stack
    object's size. They are used again while those stay the same. Which defs reach it is always asked anew.
    """

    def __init__(self) -> None:
        self.notes = Numbering[tuple[str, ...]]()  # for each operand, and then each memory operand
        self.notes[()]  # 0 is for the lines that have no operands
        self.names: dict[str, dict[str, Value]] = {}  # what the instruction with this text names
        self.known: dict[Hashable, int] = {}


class Teller:
    """For one listing."""

    def __init__(self, function: MachineFunction, table: FactsTable) -> None:
        self._function, self._table = function, table
        self._explainer = Explainer(function)
        self._reaching = reaching_defs(function)
        self._meanings: dict[str, Hashable] = {}
        self._sources = Numbering[Sources]()

    def notes(self, instr: MachineInstr) -> int:
        """Their number in the table."""
        table, text = self._table, instr.content.text
        if (names := table.names.get(text)) is None:
            names = table.names[text] = _names_in(instr.content)
        for name in names:
            if name not in self._meanings:
                self._meanings[name] = self._meaning(names[name])
        key = (text, *map(self._meanings.__getitem__, names)) if names else text
        if (number := table.known.get(key)) is None:
            number = table.known[key] = table.notes[self._explain(instr)]
        return number

    def sources(self, instrs: list[MachineInstr]) -> list[dict[int, int] | None]:
        """For the position of each use of each, an index into `source_remarks`."""
        numbers = self._sources
        return [
            {position: numbers[each] for position, each in found.items()} if found else None
            for found in map(self._reaching.of, instrs)
        ]

    def source_remarks(self) -> list[str]:
        return [remark((), each) for each in self._sources]

    def _meaning(self, name: Value) -> Hashable:
        if isinstance(name, VirtualRegister):
            return self._function.register_info(name)
        named = self._function.lookup(name)
        if isinstance(named, MachineBasicBlock):
            return named.label.text
        return None if named is None else inline(without_defaults(named))

    def _explain(self, instr: MachineInstr) -> tuple[str, ...]:
        content = instr.content
        pointers = [str(access.pointer) for access in content.memory_operands]
        told = [""] * len(content.operands)
        of_pointer = {}
        for facts, _ in self._explainer.operands(instr):
            notes = ": ".join(filter(None, (facts.name, ", ".join(facts.notes))))
            if facts.position is None:
                of_pointer[facts.text] = notes
            else:
                told[facts.position] = notes
        return (*told, *(of_pointer.get(each, "") for each in pointers))


def _names_in(instruction: Instruction) -> dict[str, Value]:
    values: list[Value] = [
        each.register if isinstance(each, RegisterOperand) else each for each in instruction.operands
    ]
    values += [access.pointer for access in instruction.memory_operands if access.pointer]
    return {
        name: each for each in values if not isinstance(each, PhysicalRegister) and (name := referent(each))
    }
