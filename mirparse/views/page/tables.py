"""What the listings of one function share. Most lines outlive many passes, so each is stored once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from mirparse.diagnostics import printable
from mirparse.targets import Target
from mirparse.values.base import Value
from mirparse.values.metadata import DebugName
from mirparse.values.registers import CustomRegisterMask, ShortenedRegisterMask
from mirparse.values.statements import Instruction, Label
from mirparse.views.page.tokens import Cutter, Token, label_tokens, list_tokens

# The heads of the lines that are no instructions. No opcode is spelled like one.
LABEL, SUCCESSORS, LIVEINS, BUNDLE_END = "label:", "successors:", "liveins:", "}"


class Tables:
    """A line is known by its number, which is its index in the first four lists."""

    def __init__(self) -> None:
        self.lines: list[list[int]] = []  # the numbers of each one's tokens
        self.texts: list[str] = []
        self.heads: list[str] = []  # the opcode, or what else the line is
        self.contents: list[Instruction | None] = []
        self.copies: dict[int, str] = {}  # what is copied in place of a line that only a dump can say
        self.target: Target | None = None
        self._cutter = Cutter()
        self._numbers: dict[str, int] = {}  # by the text

    def instructions(self, instructions: Sequence[Instruction]) -> list[int]:
        return list(map(self.instruction, instructions))

    def instruction(self, instruction: Instruction, margin: str = "  ", end: str = "") -> int:
        text = f"{margin}{instruction.text}{end}"
        if text not in self._numbers:
            tokens = self._cutter.instruction(instruction, margin, end)
            number = self._add(instruction.opcode, text, tokens, instruction)
            if copy := _as_mir(instruction, end):
                self.copies[number] = margin + copy
        return self._numbers[text]

    def label(self, label: Label) -> int:
        return self._numbers.get(label.text) or self._line(LABEL, label.text, label_tokens(label))

    def header_list(self, head: str, items: Sequence[Value]) -> int:
        text = f"  {head} {', '.join([each.text for each in items])}".rstrip()
        return self._numbers.get(text) or self._line(head, text, list_tokens(head, items))

    def plain(self, head: str, text: str) -> int:
        """Only the opcode stands out. A FileCheck variable may be named after it."""
        parts = re.split(rf"(?<= )({re.escape(head)})\b", printable(text), maxsplit=1)
        tokens = [Token("opcode" if n == 1 else "plain", part) for n, part in enumerate(parts)]
        return self._line(head, text, [each for each in tokens if each.text])

    def bundle_end(self) -> int:
        return self._line(BUNDLE_END, "  }", [Token("aside", "  }")])

    def _line(self, head: str, text: str, tokens: Iterable[Token]) -> int:
        if text not in self._numbers:
            self._add(head, text, list(map(self._cutter.tokens.__getitem__, tokens)))
        return self._numbers[text]

    def _add(self, head: str, text: str, tokens: list[int], content: Instruction | None = None) -> int:
        number = self._numbers[text] = len(self.lines)
        self.lines.append(tokens)
        self.texts.append(text)
        self.heads.append(head)
        self.contents.append(content)
        return number

    def data(self) -> dict[str, object]:
        return {
            "token_fields": Token._fields,
            "tokens": list(self._cutter.tokens),
            "lines": self.lines,
            "copies": self.copies,
            "overlaps": self._overlaps(),
        }

    def _overlaps(self) -> dict[str, list[str]]:
        """For each physical register that is mentioned, the others that share a part with it."""
        if not (target := self.target):
            return {}
        names = {each.text for each in self._cutter.tokens if each.kind == "register" and each.text[0] == "$"}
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
            return f"{instruction.replace(operands=tuple(operands))}{end} ; {lack}"
    return None
