"""Reads patterns and rules. A bad one is refused with a caret."""

from functools import lru_cache
from typing import NamedTuple

from mirparse.diagnostics import MirError, Source, invalid
from mirparse.syntax.parser import PATTERN
from mirparse.values.statements import Instruction

_MOST_RUNS = 4  # of `...` in a pattern, as each multiplies the ways to match


class Rule(NamedTuple):
    old: Instruction
    new: Instruction | None  # None deletes


def refused(error: MirError, text: str) -> MirError:
    return error.within(Source(text, "<pattern>"))


@lru_cache(64)
def read_pattern(text: str) -> Instruction:
    try:
        pattern: Instruction = PATTERN.parse("pattern", text).instruction
        _require_few_runs(text)
    except MirError as error:
        raise refused(error, text) from None
    return pattern


@lru_cache(64)
def read_rule(text: str) -> Rule:
    try:
        _require_no_comment(text)
        old, new = PATTERN.parse("rewrite", text)
        _require_few_runs(text[: text.index("=>")])
        _require_bound(text)
    except MirError as error:
        raise refused(error, text) from None
    return Rule(old.instruction, new and new.instruction)


def _require_no_comment(text: str) -> None:
    """Whoever writes `A => B; C` wants more than B."""
    for start, end in PATTERN.lexer.spans(text):
        if text[start] == ";":
            raise invalid("a rule has one instruction on each side, and no comment", start, end)


def _require_few_runs(text: str) -> None:
    runs = [span for span in PATTERN.lexer.spans(text) if text[span[0] : span[1]] == "..."]
    if len(runs) > _MOST_RUNS:
        raise invalid(f"a pattern can have '...' at most {_MOST_RUNS} times", *runs[_MOST_RUNS])


def _require_bound(text: str) -> None:
    old, *rest = PATTERN.outline("rewrite", text).all("pattern")
    for new in rest:
        for nested in (each for operand in new.all("pattern_operand") for each in operand.all("pattern")):
            raise invalid(
                "a replacement is one instruction, so it cannot hold a pattern", nested.start, nested.end
            )
        for rule, what in (
            ("class_or_bank", "a class"),
            ("type_hole", "a type"),
            ("register_hole", "an operand"),
        ):
            bound = {text[each.start : each.end] for each in old.find(rule)} - {"?_"}
            for hole in new.find(rule):
                if (name := text[hole.start : hole.end])[0] == "?" and name not in bound:
                    raise invalid(f"'{name}' is not bound to {what} left of '=>'", hole.start, hole.end)
        for extra in new.find("PATTERN_REST")[len(old.find("PATTERN_REST")) :]:
            raise invalid("this '...' has none left of '=>' to stand for", extra.start, extra.end)
        stars = sum(text[each.start : each.end].count("*") for each in old.find("PATTERN_GLOB"))
        for glob in new.find("PATTERN_GLOB"):
            if text[glob.start : glob.end].count("*") > stars:
                raise invalid("this '*' has none left of '=>' to stand for", glob.start, glob.end)
