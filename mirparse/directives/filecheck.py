"""Matches directives against a text, by FileCheck's rules."""

import re
from bisect import bisect_right, insort
from collections.abc import Sequence
from contextlib import suppress
from itertools import filterfalse
from operator import attrgetter
from typing import NamedTuple, Protocol

import regex

from mirparse.directives.pieces import Format as NumberFormat
from mirparse.directives.pieces import Number, Variables, check_pattern, pieces_of, too_slow
from mirparse.directives.searching import Searcher
from mirparse.run_lines import Command

_end, _extent = attrgetter("end"), attrgetter("start", "end")
_NEEDS_A_LINE_ABOVE = ("NEXT", "SAME", "EMPTY")
_SWITCHES = (
    *("match-full-lines", "strict-whitespace", "ignore-case", "enable-var-scope"),
    "allow-deprecated-dag-overlap",
)
_OTHER_SWITCHES = ("allow-empty", "allow-unused-prefixes", "color", "v", "vv", "dump-input-on-failure")
_WITH_A_VALUE = (
    *("check-prefix", "check-prefixes", "comment-prefixes", "implicit-check-not", "input-file"),
    *("dump-input", "dump-input-context", "dump-input-filter"),
)


class Check(Protocol):
    """What FileCheck reads of a directive."""

    @property
    def kind(self) -> str: ...
    @property
    def pattern(self) -> str: ...
    @property
    def is_literal(self) -> bool: ...
    @property
    def line(self) -> int | None: ...


class ImplicitNot(NamedTuple):
    pattern: str
    kind: str = "NOT"
    is_literal: bool = False
    line: int | None = None


class Options(NamedTuple):
    """FileCheck's options that bear on matching."""

    definitions: tuple[str, ...] = ()  # of -D
    implicit_nots: tuple[ImplicitNot, ...] = ()
    match_full_lines: bool = False
    strict_whitespace: bool = False
    ignore_case: bool = False
    enable_var_scope: bool = False
    allow_dag_overlap: bool = False

    @classmethod
    def of(cls, filecheck: Command) -> "Options":
        joined = (each.lstrip("-")[1:] for each in filecheck.arguments if re.match(r"--?D.", each))
        return cls(
            tuple(joined),
            tuple(map(ImplicitNot, filecheck.option("implicit-check-not"))),
            *map(filecheck.is_on, _SWITCHES),
        )

    @staticmethod
    def files_of(filecheck: Command) -> list[str] | None:
        """The arguments that are no options. None if an option is unknown."""
        files, words = [], iter(filecheck.arguments)
        for word in words:
            name, equals, _ = word.lstrip("-").partition("=")
            if not word.startswith("-"):
                files.append(word)
            elif name in _WITH_A_VALUE and not equals:
                next(words, None)
            elif name not in (*_WITH_A_VALUE, *_SWITCHES, *_OTHER_SWITCHES) and not re.match("D.", name):
                return None
        return files


class Match(NamedTuple):
    start: int
    end: int
    variables: Variables  # those that the pattern uses or defines


class Miss(NamedTuple):
    """Why a directive fails, and where it was looked for; for a NOT, where it matches."""

    reason: str
    start: int
    end: int


class Outcome(NamedTuple):
    text: str  # with its spaces squeezed
    matches: dict[Check, list[Match]]  # several for a COUNT, and none for a NOT that holds
    failures: dict[Check, Miss]


def check(checks: Sequence[Check], text: str, options: Options) -> Outcome:
    searcher = Searcher(text, squeeze=not options.strict_whitespace, ignore_case=options.ignore_case)
    return Matcher(searcher, options).run(checks)


class Matcher:
    """FileCheck stops at a directive that fails. This goes on from the last match, and takes a NEXT or a
    SAME after a failure as a plain directive. MirError if a regex takes too long."""

    def __init__(self, searcher: Searcher, options: Options) -> None:
        self.searcher, self.text, self.options = searcher, searcher.text, options
        self.outcome = Outcome(self.text, {}, {})
        self.variables: dict[str, str | Number] = {}
        for definition in options.definitions:
            with suppress(KeyError, IndexError, ValueError):  # its uses will fail
                self._define(*definition.split("=", 1))

    def _define(self, name: str, value: str = "") -> None:
        if name.startswith("#"):
            piece = pieces_of(f"[[{name}:{value}]]")[1]
            self.variables[piece.defines] = piece.value(piece.spelled(self.variables), self.variables)
        elif name:
            self.variables.setdefault(name, value)  # FileCheck keeps the first

    def run(self, checks: Sequence[Check]) -> Outcome:
        """Labels are found first, and cut the text into regions that are checked one by one."""
        start, section, is_lost = 0, list[Check](), False
        for each in checks:
            if each.kind != "LABEL":
                section.append(each)
                continue
            label = self._search(each, start, len(self.text))
            self._region(section, start, label.start if label else len(self.text), is_lost)
            self._note(each, [label] if label else self._not_found(each, start, len(self.text)))
            start, section, is_lost = label.end if label else start, [], not label
            if self.options.enable_var_scope:
                self.variables = {name: value for name, value in self.variables.items() if name[0] == "$"}
        self._region(section, start, len(self.text), is_lost)
        return self.outcome

    def _undefined(self, check: Check) -> str | None:
        """The first variable that the directive lacks."""
        uses = check_pattern(check.pattern, check.is_literal).uses
        return next(filterfalse(self.variables.__contains__, uses), None)

    def _not_found(self, check: Check, start: int, end: int) -> Miss:
        undefined = self._undefined(check)
        return Miss(f"uses {undefined}, which is not defined" if undefined else "does not match", start, end)

    def _note(self, check: Check, matches: list[Match] | Miss) -> None:
        if not isinstance(matches, Miss):
            self.outcome.matches[check] = matches
            return
        self.outcome.failures.setdefault(check, matches)
        for name in check_pattern(check.pattern, check.is_literal).defines:  # their values are now unknown
            self.variables.pop(name, None)

    def _region(self, checks: list[Check], position: int, end: int, is_lost: bool) -> None:
        if is_lost:  # its label was not found, so whatever they matched would be another function's
            for each in checks:
                self._note(each, Miss("follows a label that does not match", position, position))
            return
        nots: list[Check] = [*self.options.implicit_nots]
        is_after_miss = False
        for step in _steps(checks):
            if step[0].kind == "NOT":
                nots += step
                continue
            is_dag = step[0].kind == "DAG"
            if is_dag:
                found = self._dag(step, position, end)
            else:
                found = self._one(step[0], position, end, is_plain=is_after_miss)
            is_after_miss = not found
            if found:
                self._absent(nots, position, found[0].start)
                position, nots = found[-1].end, [] if is_dag else [*self.options.implicit_nots]
        self._absent(nots, position, end)

    def _one(self, check: Check, position: int, end: int, is_plain: bool) -> list[Match]:
        kind = check.kind
        found: list[Match] = []
        for _ in range(int(kind.removeprefix("COUNT-")) if kind.startswith("COUNT-") else 1):
            if not (match := self._search(check, found[-1].end if found else position, end)):
                self._note(check, self._not_found(check, found[-1].end if found else position, end))
                return []
            found.append(match)
            self.variables.update(match.variables)
        is_bound = found and kind in _NEEDS_A_LINE_ABOVE and not is_plain
        if is_bound and self.text.count("\n", position, found[0].start) != (kind != "SAME"):
            self._note(check, Miss("matches only on another line", position, end))
            return []
        self._note(check, found)
        return found

    def _dag(self, checks: list[Check], position: int, end: int) -> list[Match]:
        """A group of DAGs matches in any order, but no match may overlap another."""
        taken: list[Match] = []  # in the text's order
        resumed: dict[str, int] = {}  # for each regex, up to where all its matches are taken
        with_gaps: set[str] = set()  # the regexes with a match that is taken only from its middle on
        for each in checks:
            match = self._search(each, position, end)
            key = (
                self.searcher.expression(pieces_of(each.pattern, each.is_literal), self.variables)
                if match
                else ""
            )
            if match and key in resumed:
                match = self._search(each, resumed[key], end)
            while match and not self.options.allow_dag_overlap and (other := _overlapped(taken, match)):
                resumed[key] = other.end
                if match.start < other.start:
                    with_gaps.add(key)
                match = self._search(each, other.end, end)
            self._note(each, [match] if match else self._not_found(each, position, end))
            if match:
                insort(taken, match, key=_extent)
                for outdated in [each for each in with_gaps if match.start < resumed[each]]:
                    with_gaps.remove(outdated)  # this match may fill such a gap, and so change the way on
                    del resumed[outdated]
                self.variables.update(match.variables)
        return [taken[0], max(taken, key=_end)] if taken else []

    def _absent(self, nots: list[Check], start: int, end: int) -> None:
        for each in nots:
            if match := self._search(each, start, end):
                self._note(each, Miss("matches, and must not", match.start, match.end))
            elif self._undefined(each) is None:
                self._note(each, [])
            else:
                self._note(each, self._not_found(each, start, start))

    def _search(self, check: Check, start: int, end: int) -> Match | None:
        if check.kind == "EMPTY":
            at = self.text.find("\n\n", start, end + 1) + 1
            if not at and end == len(self.text) and self.text.endswith("\n", start):
                at = end
            return Match(at, at, {}) if at else None
        pieces, uses, _ = check_pattern(check.pattern, check.is_literal)
        if "@LINE" in check.pattern:
            self.variables["@LINE"] = Number(check.line or 0, NumberFormat())
        if not all(map(self.variables.__contains__, uses)):
            return None
        try:
            found = {name: self.variables[name] for name in uses}
            is_whole_line = self.options.match_full_lines and check.kind != "NOT"
            if located := self.searcher.search(pieces, found, start, end, is_whole_line):
                definitions = (each for each in pieces if each.defines)
                for piece, text in zip(definitions, located.defined, strict=True):
                    found[piece.defines] = piece.value(text, found)
        except TimeoutError:
            raise too_slow(check.pattern) from None
        except (KeyError, ValueError, regex.error):  # FileCheck fails on a bad expression or regex
            return None
        return Match(located.start, located.end, found) if located else None


def _steps(checks: list[Check]) -> list[list[Check]]:
    """Each by itself, but a run of DAGs together."""
    steps: list[list[Check]] = []
    for each in checks:
        if each.kind == "DAG" and steps and steps[-1][0].kind == "DAG":
            steps[-1].append(each)
        else:
            steps.append([each])
    return steps


def _overlapped(taken: list[Match], match: Match) -> Match | None:
    """The first of some disjoint matches, in order, that overlaps this one."""
    index = bisect_right(taken, match.start, key=_end)
    return taken[index] if index < len(taken) and taken[index].start < match.end else None
