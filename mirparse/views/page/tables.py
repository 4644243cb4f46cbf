"""What the listings of one function share. Most lines outlive many passes, so each is stored once."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

from mirparse.targets import Target
from mirparse.values.base import amended
from mirparse.values.metadata import DebugName
from mirparse.values.registers import CustomRegisterMask, ShortenedRegisterMask
from mirparse.values.statements import Instruction
from mirparse.views.page.tokens import Token, instruction_tokens

K = TypeVar("K", bound=Hashable)


class Numbering(dict[K, int]):
    """Gives each key the next number when it is first looked up."""

    def __missing__(self, key: K) -> int:
        number = self[key] = len(self)
        return number


class Tables:
    def __init__(self) -> None:
        self.tokens = Numbering[Token]()
        self.lines: list[list[int]] = []  # the numbers of each one's tokens
        self.texts: list[str] = []  # likewise
        self.copies: dict[int, str] = {}  # what is copied in place of a line that only a dump can say
        self.target: Target | None = None
        self._numbers: dict[str, int] = {}

    def instructions(self, instructions: list[Instruction], margin: str, end: str) -> list[int]:
        """The number of each one's line."""
        numbers = self._numbers
        return [
            numbers[text]
            if (text := f"{margin}{each.text}{end}") in numbers
            else self._add_instruction(each, margin, end)
            for each in instructions
        ]

    def _add_instruction(self, instruction: Instruction, margin: str, end: str) -> int:
        number = self.line(f"{margin}{instruction.text}{end}", instruction_tokens(instruction, margin, end))
        if copy := _as_mir(instruction, end):
            self.copies[number] = margin + copy
        return number

    def line(self, text: str, tokens: Iterable[Token]) -> int:
        """The number of a line. The tokens spell its text, and are read only if that is new."""
        if text not in self._numbers:
            self._numbers[text] = len(self.lines)
            self.lines.append(list(map(self.tokens.__getitem__, tokens)))
            self.texts.append(text)
        return self._numbers[text]

    def data(self) -> dict[str, object]:
        return {
            "tokens": [token._asdict() for token in self.tokens],
            "lines": self.lines,
            "copies": self.copies,
            "overlaps": self._overlaps(),
        }

    def _overlaps(self) -> dict[str, list[str]]:
        """For each physical register that is mentioned, the others that share a part with it."""
        if not (target := self.target):
            return {}
        names = {token.text for token in self.tokens if token.kind == "register" and token.text[0] == "$"}
        units = {name: target.units(name) for name in sorted(names) if name[1:] in target.registers}
        sharing = defaultdict[int, set[str]](set)
        for name in units:
            for unit in units[name]:
                sharing[unit].add(name)
        return {name: sorted(set().union(*(sharing[unit] for unit in units[name]))) for name in units}


def _as_mir(instruction: Instruction, end: str) -> str | None:
    """None if it is MIR already."""
    for position, operand in enumerate(instruction.operands):
        if type(operand) is DebugName:
            return f"; {instruction}"
        if type(operand) is ShortenedRegisterMask:
            operands = list(instruction.operands)
            operands[position] = CustomRegisterMask(operand.registers)
            lack = f"the dump left {operand.more} registers out of this mask"
            return f"{amended(instruction, operands=tuple(operands))}{end} ; {lack}"
    return None
