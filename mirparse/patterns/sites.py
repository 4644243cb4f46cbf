"""The instructions that a test's directives spell, and how far each can be trusted."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property

from mirparse.core import Directive, MachineInstr, Module
from mirparse.diagnostics import Diagnostic
from mirparse.patterns.matching import Surroundings, identity, parts_of
from mirparse.values.holes import RegisterHole, hides_operands
from mirparse.values.registers import Register

_DEFINED_VARIABLE = re.compile(r"\[\[(\w+):")
_USED_VARIABLE = re.compile(r"\[\[(\w+)\]\]")


class Uncertain(Exception):
    """The edit may not be right for this directive, so it is taken back."""


class Sites:
    """Made before the bodies are edited, as they tell how many operands an opcode had."""

    def __init__(self, module: Module, directives: Iterable[Directive]) -> None:
        self.module = module
        self.directives = list(directives)
        self.is_generated = "utogenerated" in module.header
        blocks = (
            (block for function in module.functions for block in function.blocks) if self.directives else ()
        )
        self._contents = [content for block in blocks for content in block.content.instructions]
        self._most: dict[str, int] = {}

    def _most_operands(self, opcode: str) -> int:
        if opcode not in self._most:
            counts = (len(parts_of(each).explicit) for each in self._contents if each.opcode == opcode)
            self._most[opcode] = max(counts, default=0)
        return self._most[opcode]

    def shows_all_operands(self, directive: Directive) -> bool:
        instr = directive.instruction
        if instr is None or any(map(hides_operands, instr.content.operands)):
            return False
        if directive.is_complete or self.is_generated:
            return True
        return directive.ends_with_instruction and len(
            parts_of(instr.content).explicit
        ) >= self._most_operands(instr.opcode)

    def surroundings(self, position: int) -> Surroundings:
        def definition(register: Register) -> MachineInstr | None:
            own = self.directives[position]
            for index in range(position - 1, -1, -1):
                earlier = self.directives[index]
                if earlier.prefix == own.prefix and earlier.kind == "LABEL":
                    break
                name = identity(register) if isinstance(register, RegisterHole) else register.text
                if (
                    earlier.prefix == own.prefix
                    and str(name) in earlier.pattern
                    and (instr := earlier.instruction)
                    and any(identity(each.register) == identity(register) for each in instr.defs)
                ):
                    return instr
            return None

        return Surroundings(definition)

    @cached_property
    def _used_variables(self) -> set[str]:
        return {name for each in self.directives for name in _USED_VARIABLE.findall(each.pattern)}

    def is_used_later(self, position: int, name: str) -> bool:
        """Whether a directive reads the variable before one defines it again."""
        prefix = self.directives[position].prefix
        for index in range(position + 1, len(self.directives)) if name in self._used_variables else ():
            later = self.directives[index]
            if later.comment.text and f"[[{name}]]" in later.pattern:
                return True
            if later.prefix == prefix and f"[[{name}:" in later.pattern:
                break
        return False


def variables_defined(pattern: str) -> list[str]:
    return _DEFINED_VARIABLE.findall(pattern)


@contextmanager
def tentatively(directive: Directive, doubts: dict[Directive, str]) -> Iterator[None]:
    """An edit that raises Uncertain or ValueError is taken back, and noted in `doubts`."""
    pattern = directive.pattern
    try:
        yield
    except (Uncertain, ValueError) as doubt:
        if directive.comment.text and directive.pattern != pattern:
            directive.pattern = pattern
        doubts[directive] = str(doubt).partition("\n")[0]


def stale_warnings(module: Module, doubts: dict[Directive, str]) -> list[Diagnostic]:
    found = [
        Diagnostic(
            "stale-directive", f"this directive may now be stale: {why}", directive.comment.span(), "warning"
        )
        for directive, why in doubts.items()
        if directive.comment.text
    ]
    return sorted(found, key=lambda each: each.line)


def mentions(directive: Directive, word: re.Pattern[str]) -> str | None:
    """The word of the directive that `word` matches, if any. FileCheck's variables do not count."""
    if word.pattern[:3].isalnum() and word.pattern[:3] not in directive.comment.text:
        return None
    text = re.sub(r"\[\[\w+(?=[:\]])", "", directive.pattern)
    return next(filter(word.fullmatch, re.findall(r"[\w-]+", text)), None) or _by_regex(text, word)


def _by_regex(text: str, word: re.Pattern[str]) -> str | None:
    """A word that is in part a regex, such as `LOAD_{{.*}}`, may stand for the one that is asked about."""
    literal = word.pattern.replace("\\", "").partition("(")[0]
    for head, rest in (
        re.findall(r"([A-Za-z_]\w{2,})(\{\{.*?\}\}\w*)", text) if "{{" in text and literal else ()
    ):
        if literal.startswith(head) and literal != head:
            return str(head + rest)
    return None
