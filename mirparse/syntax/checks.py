"""Reads the pattern of a FileCheck directive."""

from collections.abc import Iterator
from typing import NamedTuple

from mirparse.diagnostics import MirError
from mirparse.memo import memoized
from mirparse.syntax.line import Line
from mirparse.syntax.lines import SeveralStatements, lines_of
from mirparse.syntax.parser import CHECK
from mirparse.syntax.patching import patch_instruction
from mirparse.syntax.scraps import Scrap, rewrite_scraps, scraps
from mirparse.values.base import Change, Value
from mirparse.values.holes import Setting, hides_operands
from mirparse.values.registers import RegisterMask
from mirparse.values.statements import NO_ATTRIBUTES, Instruction, is_implicit

# Of scraps that are equally long, the first counts.
_SCRAPS = ("label", "setting", "type", "reference", "livein", "operand", "memory_operand", "instruction")
_AFTER_OPERANDS = frozenset({"::", "implicit", "implicit-def", "debug-location"})
_MOST_SKIPPED = 12  # tokens before the `=` of a def that is cut short


class SpelledInstruction(NamedTuple):
    """A pattern that is one instruction, between `before` and `after`."""

    before: str
    line: Line
    after: str
    is_complete: bool

    @property
    def instruction(self) -> Instruction:
        assert self.line.instruction
        return self.line.instruction

    def patched(self, new: Instruction) -> str:
        line = self.line
        return self.before + patch_instruction(line, new, line.opens_bundle, line.comment) + self.after


@memoized(1 << 14)
def spelled_instruction(pattern: str) -> SpelledInstruction | None:
    """FileCheck matches part of a line, so the instruction may lack its start or its end."""
    spans = CHECK.lexer.spans(pattern)
    tokens = tuple([pattern[start:end] for start, end in spans])
    kinds = [CHECK.lexer.kinds[token] for token in tokens]
    start, stop = 0, len(tokens)
    while start < stop and kinds[start] == "CHECK_ANCHOR":
        start += 1
    while start < stop and (kinds[stop - 1] == "CHECK_ANCHOR" or tokens[stop - 1] == "::"):
        stop -= 1
    ends_line = any("$" in token or token == "::" for token in tokens[stop:])
    starts = [start]
    if "=" in tokens[start : start + _MOST_SKIPPED]:
        starts.append(tokens.index("=") + 1)
    elif kinds[start : start + 1] in (["CHECK_RUN"], ["CHECK_HOLE"]):
        starts.append(start + 1)
    stops = [stop]
    if "::" in tokens[start:stop]:  # what follows may be cut short, or full of holes
        stops.append(tokens.index("::"))
    if "debug-location" in tokens[start:stop]:
        stops.append(tokens.index("debug-location") - (tokens[tokens.index("debug-location") - 1] == ","))
    if kinds[stop - 1 : stop] == ["CHECK_RUN"] or tokens[stop - 1 : stop] in (
        ("implicit",),
        ("implicit-def",),
    ):
        stops.append(stop - 1)
    for first in starts:
        for last in stops:
            if first < last and (line := _instruction(pattern[spans[first][0] : spans[last - 1][1]])):
                instruction = line.instruction
                assert instruction
                if first == start and not _is_more_than_a_word(instruction):
                    return None
                is_closed = ends_line or not _AFTER_OPERANDS.isdisjoint(tokens[last : last + 2])
                is_cut = last < stop and kinds[last] == "CHECK_RUN"
                return SpelledInstruction(
                    pattern[: spans[first][0]],
                    line,
                    pattern[spans[last - 1][1] :],
                    (_shows_its_end(instruction) or ((is_closed or line.opens_bundle) and not is_cut))
                    and not any(map(hides_operands, instruction.operands)),
                )
    return None


def _instruction(text: str) -> Line | None:
    try:
        line = lines_of(CHECK)[text]
    except (MirError, SeveralStatements):
        return None
    return line if line.instruction and not line.label else None


def _is_more_than_a_word(instruction: Instruction) -> bool:
    """Prose and assembly can read as an opcode in lower case, which only NVPTX has, and always with a def."""
    return not instruction.opcode.islower() or bool(instruction.leading_defs())


def _shows_its_end(instruction: Instruction) -> bool:
    has_implicit = any(map(is_implicit, instruction.operands))
    return has_implicit or bool(instruction.memory_operands) or instruction.attributes is not NO_ATTRIBUTES


def _scraps(text: str) -> Iterator[Scrap]:
    """The text may as well be IR or assembly, so a bare type or word counts only where MIR would have it."""
    for scrap in scraps(CHECK, text, _SCRAPS):
        before, after = text[: scrap.start], text[scrap.end :]
        if scrap.rule == "type":
            is_mir = before.endswith("(") and after[:1] in ")" and "@" not in before.rpartition(" ")[2]
        elif isinstance(scrap.value, Setting) and after.lstrip().startswith(("=", "(")):
            word = scrap.value.word  # the class of a def whose name is cut off
            scrap, is_mir = Scrap("operand", scrap.end - len(word), scrap.end, RegisterMask(word)), True
        else:  # a class whose register is cut off reads as a mask
            is_mir = (
                not isinstance(scrap.value, RegisterMask) or "_" in scrap.value.name or before.endswith(":")
            )
        if is_mir:
            yield scrap


def values_in(pattern: str) -> list[Value]:
    spelled = spelled_instruction(pattern)
    rest = (spelled.before, spelled.after) if spelled else (pattern,)
    found = [scrap.value for text in rest if text for scrap in _scraps(text)]
    return [spelled.instruction, *found] if spelled else found


def with_values_rewritten(pattern: str, change: Change) -> str:
    if not (spelled := spelled_instruction(pattern)):
        return rewrite_scraps(CHECK, pattern, _scraps(pattern), change)
    before, after = (
        text and rewrite_scraps(CHECK, text, _scraps(text), change)
        for text in (spelled.before, spelled.after)
    )
    new = spelled.instruction.rewrite(change)
    middle = (
        spelled._replace(before="", after="").patched(new)
        if new is not spelled.instruction
        else spelled.line.text
    )
    return before + middle + after
