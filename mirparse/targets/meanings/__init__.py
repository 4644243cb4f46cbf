"""What an instruction's magic numbers mean, as the assembly spells them and in words. Each target has a file.

A file lists its `FAMILIES`. With a build, an operand's type in the .td files gives its family. The tables
that ship call every such operand an immediate, so there the opcode's name and shape decide.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from mirparse.memo import memoized
from mirparse.targets import Opcode, OperandInfo, Target
from mirparse.values.operands import Immediate, Operand
from mirparse.values.registers import RegisterOperand


class Site(NamedTuple):
    """An operand to decode, in its instruction."""

    value: int
    opcode: Opcode
    operands: Sequence[Operand]
    position: int
    cpu: str = ""  # only for a family that `needs_cpu`, and '' where none is stated

    def bits(self, low: int, count: int) -> int:
        return self.value >> low & (1 << count) - 1

    def _neighbour(self, distance: int) -> Operand | None:
        """A fork may use a type in another place than LLVM does, so there may be none."""
        position = self.position + distance
        return self.operands[position] if 0 <= position < len(self.operands) else None

    def number(self, distance: int) -> int | None:
        """The value of a neighbour, if that is an immediate."""
        operand = self._neighbour(distance)
        return operand.value if type(operand) is Immediate else None

    def spelled(self, distance: int) -> str:
        """A neighbour's text, without a register's flags, class and type."""
        operand = self._neighbour(distance)
        if type(operand) is not RegisterOperand:
            return operand.text if operand else ""
        return f"{operand.register}.{operand.subregister}" if operand.subregister else operand.register.text

    def is_in(self, opcodes: str) -> bool:
        return re.fullmatch(opcodes, self.opcode.name) is not None


Decoder = Callable[[Site], str | None]


class Role(NamedTuple):
    """What a family's operands are for, and what the words of their spellings say.

    `glossary` has entries such as 'eq=equal; l(\\d)=level \\1': a regex for a word, and its sense.
    A spelling that is just the value, such as '#1.0', needs none.
    """

    name: str
    glossary: str = ""

    def sense(self, spelling: str) -> str:
        entries = (each.split("=") for each in self.glossary.split("; ") if each)
        found = ((re.search(rf"(?<![\w$%])(?:{word})(?!\w)", spelling), sense) for word, sense in entries)
        return ", ".join(match.expand(sense) for match, sense in found if match)

    @memoized()
    def explained(self, spelling: str) -> str:
        """Such as 'condition a: unsigned above'."""
        sense = self.sense(spelling)
        return f"{self.name} {spelling}: {sense}" if sense else f"{self.name} {spelling}"


class Family(NamedTuple):
    """The operands that share an encoding.

    `types` is a regex for 'type:name' in the .td files; with none, `places` holds for builds too. `places`
    maps a regex for opcodes to a position, or to a regex for their `shape` whose groups are the operands.
    """

    role: Role
    decode: Decoder
    types: str
    places: Mapping[str, int | str]
    needs_cpu: bool = False
    is_number: bool = True  # False for an address, which is decoded at its first operand

    def positions(self, opcode: Opcode) -> Iterator[int]:
        if self.types and any(info.type for info in opcode.operands):
            named = (f"{info.type}:{info.name}" for info in opcode.operands)
            yield from (position for position, each in enumerate(named) if re.fullmatch(self.types, each))
            return
        for opcodes, place in self.places.items():
            if not re.fullmatch(opcodes, opcode.name):
                continue
            if isinstance(place, int):
                yield from [place % opcode.operand_count] if opcode.operand_count > max(place, ~place) else ()
            elif match := re.fullmatch(place, shape(opcode)):
                yield from (start for start, _ in match.regs[1:] if start >= 0)


def shape(opcode: Opcode) -> str:
    """A letter for each operand.

    d: a def; r: a register; s: a register or an immediate; m: a part of an address; p: a predicate's
    number; l: a label; i: anything else, which is mostly an immediate.
    """
    return "d" * opcode.def_count + "".join(map(_letter, opcode.operands[opcode.def_count :]))


def _letter(info: OperandInfo) -> str:
    if info.role == "address":
        return "m"
    if info.classes or info.kind in ("register", "generic"):
        return "s" if info.kind == "target" else "r"
    return "p" if info.role == "predicate" else "l" if info.kind == "label" else "i"


def one_of(words: str, form: str = "{}", first: int = 0) -> Decoder:
    """The numbers from `first` on have these meanings. '_' stands for one that has none."""
    meanings = {number: form.format(word) for number, word in enumerate(words.split(), first) if word != "_"}
    return lambda site: meanings.get(site.value)


atomic_ordering = one_of("_ unordered monotonic _ acquire release acq_rel seq_cst")
ORDERING = Role(
    "atomic ordering",
    "unordered=only indivisible; monotonic=relaxed; acquire|acq_rel=later accesses stay after it;"
    " release|acq_rel=earlier accesses stay before it; seq_cst=sequentially consistent",
)


class Meanings:
    """One target's decoders."""

    def __init__(self, target: str) -> None:
        file = f"{__name__}.{target.lower()}"
        is_known = target.isidentifier() and find_spec(file)
        self.all: Sequence[Family] = import_module(file).FAMILIES if is_known else ()
        self._by_opcode: dict[str, dict[int, Family]] = {}

    def families(self, opcode: Opcode) -> dict[int, Family]:
        """By position. Where several families claim an operand, the first has it."""
        if opcode.name not in self._by_opcode:
            own = () if "shared" in opcode.properties else self.all
            claims = {position: family for family in reversed(own) for position in family.positions(opcode)}
            self._by_opcode[opcode.name] = dict(sorted(claims.items()))
        return self._by_opcode[opcode.name]

    def of(
        self, opcode: Opcode, operands: Sequence[Operand], cpus: Callable[[], Sequence[str]]
    ) -> dict[int, tuple[Role, str]]:
        """The operands must fit the opcode. A spelling counts only if it is the same on each of the CPUs."""
        found = {}
        for position, family in self.families(opcode).items():
            operand = operands[position]
            if type(operand) is Immediate or not family.is_number:
                site = Site(getattr(operand, "value", 0), opcode, operands, position)
                if family.needs_cpu:
                    meanings = {family.decode(site._replace(cpu=cpu)) for cpu in cpus()}
                    meaning = meanings.pop() if len(meanings) == 1 else None
                else:
                    meaning = family.decode(site)
                if meaning:
                    found[position] = family.role, meaning
        return found


@memoized(32)
def meanings_of(target: Target) -> Meanings:
    return Meanings(target.name)
