"""A line of a body, as it was read."""

from dataclasses import dataclass

from mirparse.syntax.parser import MIR, Parser, Span
from mirparse.values.statements import Instruction, Label, LiveIn, Successor


@dataclass(slots=True, eq=False, repr=False)
class Line:
    """Its text, from indentation to line ending, and what it says. Equal lines share one, so none changes."""

    text: str
    parser: Parser = MIR
    instruction: Instruction | None = None
    comment: str = ""  # from its `;` on
    label: Label | None = None
    successors: tuple[Successor, ...] | None = None
    liveins: tuple[LiveIn, ...] | None = None
    opens_bundle: bool = False
    closes_bundle: bool = False

    def outline(self) -> Span:
        return self.parser.outline("line", self.text)

    def __deepcopy__(self, memo: object) -> "Line":
        return self
