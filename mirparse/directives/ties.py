"""Ties each directive to the line that it matches, in the bodies as llc would print them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, Protocol, TypeVar

from mirparse.core import Comment, Directive
from mirparse.directives import filecheck
from mirparse.directives.pieces import Variables
from mirparse.directives.printed import PrintedLine
from mirparse.directives.searching import Searcher
from mirparse.run_lines import CheckRun, RunLine, check_runs

_WITHIN_WORD = re.compile(r"(?<=\w)\w")


@dataclass(eq=False, slots=True)
class Stated:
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


class Prefixed(Protocol):
    @property
    def prefix(self) -> str: ...


D = TypeVar("D", bound=Prefixed)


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


class TiedRuns(list[TiedRun]):
    """The runs whose output is MIR, or may quote some."""

    def __init__(self, run_lines: list[RunLine]) -> None:
        super().__init__(
            dict.fromkeys(TiedRun.of(run) for run in check_runs(run_lines) if run.output != "other")
        )
        self.by_prefix: dict[str, list[int]] = {}
        for index, run in enumerate(self):
            for prefix in run.prefixes:
                self.by_prefix.setdefault(prefix, []).append(index)

    def share_out(self, directives: Iterable[D]) -> dict[TiedRun, list[D]]:
        """Each run that reads some of the directives, with those."""
        shares = defaultdict[int, list[D]](list)
        for directive in directives:
            for index in self.by_prefix.get(directive.prefix, ()):
                shares[index].append(directive)
        return {self[index]: shares[index] for index in sorted(shares)}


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


class Listing:
    """Printed lines as the one text that FileCheck reads. All runs that read the same share it."""

    def __init__(self, lines: list[PrintedLine], ignore_case: bool) -> None:
        self.lines = lines
        text = "".join([f"{line.text}\n" for line in lines])
        self.searcher = Searcher(text, squeeze=True, ignore_case=ignore_case)
        self.starts = [0, *accumulate(len(line.text) + 1 for line in lines)]


def verdict(run: TiedRun, checks: list[Stated], listing: Listing) -> Ties:
    outcome = filecheck.Matcher(listing.searcher, run.options).run(checks)
    lines, starts, failed = listing.lines, listing.starts, outcome.failures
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
