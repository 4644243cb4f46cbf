"""A line of a body, as it was read."""

from collections.abc import Sequence
from dataclasses import dataclass

from mirparse.syntax.build_lines import OPERAND_RULES, WORD_RULES
from mirparse.syntax.parser import MIR, Outline, Parser
from mirparse.values.base import Value
from mirparse.values.statements import BlockListing, Instruction, Label, LiveIn, Successor

# Of a line: a value in it, an operand's index, a flag, or a rule of the grammar such as 'opcode'.
Part = Value | int | str


def claims_in(instruction: Instruction) -> tuple[Value | None, ...]:
    accesses = instruction.memory_operands
    return (*instruction.operands, *[each.pointer for each in accesses]) if accesses else instruction.operands


@dataclass(slots=True, eq=False, repr=False)
class Line:
    """A line's text, from indentation to ending, and what it says. Equal lines share one, so none changes."""

    text: str
    parser: Parser = MIR
    instruction: Instruction | None = None
    comment: str = ""  # from its `;` on
    # The operands and pointers that may state a class or type, or be references. The resolver checks them.
    claims: tuple[Value | None, ...] = ()
    label: Label | None = None
    successors: tuple[Successor, ...] | None = None
    liveins: tuple[LiveIn, ...] | None = None
    opens_bundle: bool = False
    closes_bundle: bool = False
    listing: BlockListing | None = None

    @property
    def margin(self) -> str:
        return self.text.removesuffix(self.text.lstrip(" \t"))

    @property
    def ending(self) -> str:
        """'' at the end of a file that has no final newline, and before a statement on the same line."""
        return self.text.removeprefix(self.text.rstrip("\r\n"))

    def outline(self) -> Outline:
        return self.parser.outline("line", self.text)

    def find(self, part: Part) -> Outline | None:
        whole, instruction = self.outline(), self.instruction
        if isinstance(part, str):
            words = [word for each in whole.all("instruction") for word in each.all(*WORD_RULES)]
            flags = words or whole.find("block_attribute")
            spelled = [each for each in flags if self.text.startswith(part, each.start)]
            return next(iter(words[-1:] if part == "opcode" else whole.find(part) or spelled), None)
        if isinstance(part, int):
            return next(iter(whole.find(*OPERAND_RULES)[part:]), None)
        if instruction:
            accesses = instruction.memory_operands
            candidates: list[tuple[list[Outline], Sequence[object]]] = [
                (whole.find(*OPERAND_RULES), instruction.operands),
                (whole.find("mark", "attribute"), [given for _, given in instruction.attributes.present()]),
                (whole.find("pointer"), [access.pointer for access in accesses if access.pointer]),
                (whole.find("memory_operand"), accesses),
            ]
        elif self.listing:
            candidates = [
                (whole.find("operand"), self.listing.operands),
                (whole.find("new_block_list"), [self.listing]),
            ]
        else:
            candidates = [
                (whole.find("block_ref", "physical_register"), self.successors or self.liveins or ())
            ]
        for outlines, values in candidates:
            for outline, value in zip(outlines, values, strict=False):
                if isinstance(value, Value) and any(each is part for each in value.walk()):
                    return outline
        return None

    def __deepcopy__(self, memo: object) -> "Line":
        return self
