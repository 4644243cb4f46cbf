"""What `--dump` says of each operand, worked out once for a line that outlives many passes."""

from collections import defaultdict
from collections.abc import Hashable

from mirparse.analysis.reaching import Sources, reaching_defs
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, without_defaults
from mirparse.values.base import Value
from mirparse.values.references import referent
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import Instruction
from mirparse.views.branch import inline
from mirparse.views.explaining import Explainer, remark
from mirparse.views.page.tables import Tables
from mirparse.views.page.tokens import Numbering


class FactsTable:
    """For all listings of one function.

    An operand's notes follow from its instruction and from what that names: a register's class, a stack
    object's size. They are used again while those stay the same.
    """

    def __init__(self, tables: Tables) -> None:
        self.notes = Numbering[tuple[str, ...]]()  # for each operand, and then each memory operand
        self.notes[()]  # 0 is for the lines that have no operands
        self._tables = tables
        self._names: list[tuple[str, ...]] = []  # what each line of the tables names
        self._values: dict[str, Value] = {}  # by the name
        self._meanings: dict[str, Hashable] = {}  # likewise, when it was last seen
        self._users = defaultdict[str, list[int]](list)  # likewise, the lines that name it
        self._known: dict[int, int] = {}  # the number of a line's notes

    def of(self, function: MachineFunction, lines: list[int], instrs: dict[int, MachineInstr]) -> list[int]:
        """For each line, the number of its notes."""
        self._add_new_lines()
        self._forget_outdated(function, lines)
        known = self._known
        if missing := set(lines).difference(known):
            explainer, indexes = Explainer(function), {line: index for index, line in enumerate(lines)}
            for line in sorted(missing):
                known[line] = self.notes[_explain(explainer, instrs[indexes[line]])]
        return list(map(known.__getitem__, lines))

    def _add_new_lines(self) -> None:
        start = len(self._names)
        for line, content in enumerate(self._tables.contents[start:], start):
            if content is None:
                self._known[line] = 0
            names = _names_in(content) if content else {}
            self._names.append(tuple(names))
            self._values |= names
            for name in names:
                self._users[name].append(line)

    def _forget_outdated(self, function: MachineFunction, lines: list[int]) -> None:
        for name in set().union(*map(self._names.__getitem__, lines)):
            meaning = _meaning(function, self._values[name])
            if self._meanings.setdefault(name, meaning) != meaning:
                self._meanings[name] = meaning
                for line in self._users[name]:
                    self._known.pop(line, None)


def sources(
    function: MachineFunction, numbers: list[int], instrs: dict[int, MachineInstr]
) -> list[int | str]:
    """Three items for each use: its line's index, its position, and its one def's line or else a remark."""
    reaching = reaching_defs(function).of
    number_of = dict(zip(instrs.values(), map(numbers.__getitem__, instrs), strict=True))
    found: list[int | str] = []
    for index, instr in instrs.items():
        for position, each in reaching(instr).items():
            number = len(each) == 1 and each[0].kind == "def" and each[0].instr and number_of[each[0].instr]
            found += index, position, number or _all_of(each)
    return found


def _all_of(sources: Sources) -> str:
    """The terminal's remark, but never cut short."""
    origins = [remark((), (each,)).removeprefix("from ") for each in sources]
    return f"from {' or '.join(origins)}" if origins else remark((), sources)


def _meaning(function: MachineFunction, name: Value) -> Hashable:
    if isinstance(name, VirtualRegister):
        return function.register_info(name)
    named = function.lookup(name)
    if isinstance(named, MachineBasicBlock):
        return named.label.text
    return None if named is None else inline(without_defaults(named))


def _explain(explainer: Explainer, instr: MachineInstr) -> tuple[str, ...]:
    content = instr.content
    told = [""] * len(content.operands)
    of_pointer = {}
    for (position, _, text, name, notes), _ in explainer.operands(instr):
        said = f"{name}: {', '.join(notes)}" if name and notes else name or ", ".join(notes)
        if position is None:
            of_pointer[text] = said
        else:
            told[position] = said
    return (*told, *[of_pointer.get(str(access.pointer), "") for access in content.memory_operands])


def _names_in(instruction: Instruction) -> dict[str, Value]:
    names: dict[str, Value] = {}
    for value in (*instruction.operands, *[access.pointer for access in instruction.memory_operands]):
        if type(value) is RegisterOperand:
            if type(register := value.register) is VirtualRegister:
                names[register.text] = register
        elif value and (name := referent(value)):
            names[name] = value
    return names
