"""Ties each directive to the line that it matches, in the bodies as llc would print them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from mirparse.core import Comment, Directive
from mirparse.directives import filecheck
from mirparse.directives.pieces import Variables
from mirparse.directives.printed import PrintedLine
from mirparse.run_lines import CheckRun, RunLine, check_runs

_WITHIN_WORD = re.compile(r"(?<=\w)\w")


class Stated(NamedTuple):
    """What a directive says at one moment."""

    comment: Comment
    prefix: str
    kind: str
    pattern: str
    is_literal: bool
    line: int | None  # only if the pattern has `@LINE`

    @classmethod
    def of(cls, directive: Directive) -> "Stated":
        pattern = directive.pattern
        line = directive.line if "@LINE" in pattern else None
        return cls(directive.comment, directive.prefix, directive.kind, pattern, directive.is_literal, line)


class TiedRun(NamedTuple):
    """What matters to ties of one call of FileCheck."""

    prefixes: frozenset[str]
    options: filecheck.Options
    is_simplified: bool
    prints_input: bool  # no pass runs, so the output is known

    @classmethod
    def of(cls, run: CheckRun) -> "TiedRun":
        passes = [name for source in run.sources for name in source.option("run-pass")]
        return cls(
            frozenset(run.filecheck.prefixes),
            filecheck.Options.of(run.filecheck)._replace(strict_whitespace=False),
            any(source.has("simplify-mir") for source in run.sources),
            set(passes) == {"none"} and len(run.sources) == 1,
        )


def runs_with_mir(run_lines: list[RunLine]) -> list[TiedRun]:
    """The runs whose output is MIR, or may quote some."""
    return list(dict.fromkeys(TiedRun.of(run) for run in check_runs(run_lines) if run.output != "other"))


class Tie(NamedTuple):
    """A directive's match: the part of a line that it shows."""

    line: PrintedLine
    start: int
    end: int
    variables: Variables

    @property
    def cuts_a_word(self) -> bool:
        return any(_WITHIN_WORD.match(self.line.text, edge) for edge in (self.start, self.end))


class Ties(NamedTuple):
    """How one run's directives fare against the printed lines."""

    ties: dict[Comment, list[Tie]]  # by their comments; several for a COUNT
    passed: set[Comment]  # also each NOT that holds
    broken_options: set[str]  # the patterns of --implicit-check-not that occur


def verdict(run: TiedRun, directives: Iterable[Stated], lines: list[PrintedLine]) -> Ties:
    checks = [each for each in directives if each.prefix in run.prefixes]
    outcome = filecheck.check(checks, "".join([f"{line.text}\n" for line in lines]), run.options)
    starts = [0, *accumulate(len(line.text) + 1 for line in lines)]
    failed = set(outcome.failures)
    found = Ties({}, set(), {each.pattern for each in run.options.implicit_nots if each in failed})
    for each in checks:
        if each in failed:
            continue
        found.passed.add(each.comment)
        for start, end, variables in outcome.matches[each]:
            index = bisect_right(starts, start) - 1
            if index < len(lines) and end < starts[index + 1]:
                tie = Tie(lines[index], start - starts[index], end - starts[index], variables)
                # `ADD` in a test of a pass may as well mean what the pass makes of `ADD_PSEUDO`.
                if run.prints_input or not tie.cuts_a_word:
                    found.ties.setdefault(each.comment, []).append(tie)
    return found
