"""Reads patterns and rules. A bad one is refused with a caret."""

from typing import NamedTuple

from mirparse.arithmetic import expression
from mirparse.core import Module
from mirparse.diagnostics import MirError, Source, invalid
from mirparse.directives.mentions import glob_regex
from mirparse.memo import memoized
from mirparse.patterns.matching import named_operands
from mirparse.suggestions import did_you_mean
from mirparse.syntax.parser import PATTERN, Outline
from mirparse.targets import Target
from mirparse.targets.llvm import LLVM
from mirparse.values.statements import Instruction

_MOST_RUNS = 4  # of `...` in a pattern, as each multiplies the ways to match


class Rule(NamedTuple):
    old: Instruction
    new: tuple[Instruction, ...]  # none deletes


def refused(error: MirError, text: str) -> MirError:
    return error.within(Source(text, "<pattern>"))


@memoized(64)
def read_pattern(text: str) -> Instruction:
    try:
        pattern: Instruction = PATTERN.parse("pattern", text).instruction
        _require_matchable(PATTERN.outline("pattern", text))
    except MirError as error:
        raise refused(error, text) from None
    return pattern


@memoized(64)
def read_rule(text: str) -> Rule:
    try:
        old, *new = PATTERN.parse("rewrite", text)
        old_part, *new_parts = PATTERN.outline("rewrite", text).all("pattern")
        _require_matchable(old_part)
        _require_bound(text, old_part, new_parts)
        _require_ranks(text, old_part, new_parts)
        _require_names_alone(text, [old_part, *new_parts])
    except MirError as error:
        raise refused(error, text) from None
    return Rule(old.instruction, tuple(each.instruction for each in new))


def require_build(llvm: LLVM | None, *patterns: Instruction) -> None:
    """MirError if a pattern names an operand, which only a build's tables can place."""
    if llvm and llvm.folder:
        return
    for named in (each for pattern in patterns for each in named_operands(pattern)):
        message = f"only a build of LLVM knows which operand '{named.name}' is; name one with --llvm BUILD"
        raise refused(invalid(message, 0, len(named.name)), named.text)


def require_names(module: Module | None, *patterns: Instruction) -> None:
    """Refuses a pattern that names an operand which none of its opcodes has, as it could never match."""
    require_build(module.llvm if module else None, *patterns)
    if module and module.llvm and module.llvm.folder and module.target:
        for pattern in patterns:
            _require_known_names(module.target, pattern)


@memoized(256)
def _require_known_names(target: Target, pattern: Instruction) -> None:
    for named in named_operands(pattern):
        opcodes = map(target.opcode, filter(glob_regex(pattern.opcode).fullmatch, target.opcodes))
        known = {info.name for each in opcodes if each for info in each.operands}
        if known and named.name not in known:
            advice = did_you_mean(named.name, known) or f"; there are {', '.join(sorted(known))}"
            message = f"{pattern.opcode} has no operand '{named.name}'{advice}"
            raise refused(invalid(message, 0, len(named.name)), named.text)


def formula_text(spelling: str) -> str:
    """A formula as `expression` reads it, with each hole's `?` made part of a name."""
    return spelling[1:].replace("?", "_")


def _require_matchable(pattern: Outline) -> None:
    for extra in pattern.find("PATTERN_REST")[_MOST_RUNS:]:
        raise invalid(f"a pattern can have '...' at most {_MOST_RUNS} times", extra.start, extra.end)
    for formula in pattern.find("formula"):
        raise invalid("a formula can stand only right of '=>'", formula.start, formula.end)


def _require_bound(text: str, old: Outline, news: list[Outline]) -> None:
    def names(part: Outline, *rules: str) -> set[str]:
        return {text[each.start : each.end] for rule in rules for each in part.find(rule)} - {"?_"}

    values = names(old, "register_hole", "field_hole")
    bound = {
        "class_or_bank": (names(old, "class_or_bank"), "a class"),
        "type_hole": (names(old, "type_hole", "field_hole"), "a type"),
        "register_hole": (values, "an operand"),
        "field_hole": (values | names(old, "type_hole"), "a value"),
        "access_hole": (names(old, "access_hole"), "a memory operand"),
    }
    for new in news:
        for nested in (each for operand in new.all("pattern_operand") for each in operand.all("pattern")):
            raise invalid(
                "a replacement cannot hold a pattern; put ';' between instructions", nested.start, nested.end
            )
        for formula in new.find("formula"):
            _require_formula(text, formula, values)
        # A def that states a class or a type makes a fresh register, for the instructions that follow.
        stated = (each for each in new.all("definition") if each.all("class_or_bank", "type"))
        fresh = {name for each in stated for name in names(each, "register_hole")}
        for rule, (known, what) in bound.items():
            for hole in new.find(rule):
                name = text[hole.start : hole.end]
                if name[0] == "?" and name[1] != "(" and name not in known | fresh:
                    hint = "; a fresh register states its class where it is defined" * (len(news) > 1)
                    raise invalid(f"'{name}' is not bound to {what} left of '=>'{hint}", hole.start, hole.end)
        values |= fresh


def _require_formula(text: str, formula: Outline, bound: set[str]) -> None:
    try:
        names = expression(formula_text(text[formula.start : formula.end])).names
    except ValueError as error:
        raise invalid(str(error), formula.start, formula.end) from None
    for name in names:
        if not (name[0] == "_" and f"?{name[1:]}" in bound):
            spelled = f"?{name[1:]}" if name[0] == "_" else name
            raise invalid(f"'{spelled}' is not bound to an operand left of '=>'", formula.start, formula.end)


def _require_ranks(text: str, old: Outline, news: list[Outline]) -> None:
    """The nth `...` of a replacement stands for the nth of the pattern, and so does the nth `*`."""
    for terminal, mark in (("PATTERN_REST", "..."), ("PATTERN_GLOB", "*"), ("PATTERN_GLOBAL", "*")):
        left = sum(text[each.start : each.end].count(mark) for each in old.find(terminal))
        for each in (each for new in news for each in new.find(terminal)):
            if (left := left - text[each.start : each.end].count(mark)) < 0:
                raise invalid(f"this '{mark}' has none left of '=>' to stand for", each.start, each.end)


def _require_names_alone(text: str, sides: list[Outline]) -> None:
    """A name gives a position in the build's tables, which holds only while the other operands stay."""
    if not (named := [each for side in sides for each in side.find("named_operand")]):
        return
    if len(sides) > 2 or any(_unnamed_explicit(text, side) != ["..."] for side in sides):
        message = "a rule with named operands has one instruction on each side, with '...' for the others"
        raise invalid(message, named[0].start, named[0].end)


def _unnamed_explicit(text: str, side: Outline) -> list[str]:
    unnamed = (each for each in side.all("pattern_operand") if not each.all("named_operand"))
    spellings = (text[each.start : each.end] for each in unnamed)
    return [each for each in spellings if not each.startswith("implicit")]
