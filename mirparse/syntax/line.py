"""A line of a body, as it was read."""

from dataclasses import dataclass
from typing import Any

from mirparse.syntax.parser import MIR, Parser, Span
from mirparse.values.statements import Instruction, Label, LiveIn, Successor


def claims_in(instruction: Instruction) -> tuple[Any, ...]:
    accesses = instruction.memory_operands
    return (*instruction.operands, *[each.pointer for each in accesses]) if accesses else instruction.operands


@dataclass(slots=True, eq=False, repr=False)
class Line:
    """Its text, from indentation to line ending, and what it says. Equal lines share one, so none changes."""

    text: str
    parser: Parser = MIR
    instruction: Instruction | None = None
    comment: str = ""  # from its `;` on
    # For the resolver: its operands and pointers, less some that neither state a class or type nor refer.
    claims: tuple[Any, ...] = ()
    label: Label | None = None
    successors: tuple[Successor, ...] | None = None
    liveins: tuple[LiveIn, ...] | None = None
    opens_bundle: bool = False
    closes_bundle: bool = False

    def outline(self) -> Span:
        return self.parser.outline("line", self.text)

    def __deepcopy__(self, memo: object) -> "Line":
        return self
