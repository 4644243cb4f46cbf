"""Matches directives against a text, by FileCheck's rules."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, Protocol

from mirparse.directives.pieces import Format as NumberFormat
from mirparse.directives.pieces import Number, Piece, Variables, pieces_of
from mirparse.directives.searching import Searcher
from mirparse.run_lines import Command

_start = attrgetter("start")
_NEEDS_A_LINE_ABOVE = ("NEXT", "SAME", "EMPTY")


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
    """Those of FileCheck's options that bear on matching."""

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
        flags = ("match-full-lines", "strict-whitespace", "ignore-case", "enable-var-scope")
        return cls(
            (*joined, *filecheck.option("D")),
            tuple(map(ImplicitNot, filecheck.option("implicit-check-not"))),
            *map(filecheck.has, (*flags, "allow-deprecated-dag-overlap")),
        )


class Match(NamedTuple):
    start: int
    end: int
    variables: Variables  # those that the pattern uses or defines


class Outcome(NamedTuple):
    matches: dict[Check, list[Match]]  # several for a COUNT, and none for a NOT that holds
    failures: list[Check]


def check(checks: Sequence[Check], text: str, options: Options) -> Outcome:
    """FileCheck stops at a directive that fails. This goes on from the last match, and takes a NEXT or a
    SAME after a failure as a plain directive. Offsets are into the squeezed text."""
    return _Matcher(text, options).run(checks)


class _Matcher:
    def __init__(self, text: str, options: Options) -> None:
        self.searcher = Searcher(text, squeeze=not options.strict_whitespace, ignore_case=options.ignore_case)
        self.text, self.options = self.searcher.text, options
        self.outcome = Outcome({}, [])
        self.variables: dict[str, str | Number] = {}
        for definition in options.definitions:
            name, _, value = definition.partition("=")
            if not name.startswith("#"):
                self.variables[name] = value
            elif (piece := pieces_of(f"[[{name}:{value}]]")[1]).uses or value:
                self.variables[piece.defines] = piece.value(piece.spelled(self.variables), self.variables)

    def run(self, checks: Sequence[Check]) -> Outcome:
        """Labels are found first, and cut the text into regions that are checked one by one."""
        start, section, is_lost = 0, list[Check](), False
        for each in checks:
            if each.kind != "LABEL":
                section.append(each)
                continue
            label = self._search(each, start, len(self.text))
            self._region(section, start, label.start if label else len(self.text), is_lost)
            self._note(each, [label] if label else None)
            start, section, is_lost = label.end if label else start, [], not label
            if self.options.enable_var_scope:
                self.variables = {name: value for name, value in self.variables.items() if name[0] == "$"}
        self._region(section, start, len(self.text), is_lost)
        return self.outcome

    def _note(self, check: Check, matches: list[Match] | None) -> None:
        if matches is not None:
            self.outcome.matches[check] = matches
            return
        self.outcome.failures.append(check)
        if ":" in check.pattern:  # so it may define variables, whose values are now unknown
            for piece in pieces_of(check.pattern, check.is_literal):
                self.variables.pop(piece.defines, None)

    def _region(self, checks: list[Check], position: int, end: int, is_lost: bool) -> None:
        if is_lost:  # its label was not found, so whatever they matched would be another function's
            for each in checks:
                self._note(each, None)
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
        kind, found = check.kind, list[Match]()
        for _ in range(int(kind.removeprefix("COUNT-")) if kind.startswith("COUNT-") else 1):
            if not (match := self._search(check, found[-1].end if found else position, end)):
                found = []
                break
            found.append(match)
            self.variables.update(match.variables)
        is_bound = found and kind in _NEEDS_A_LINE_ABOVE and not is_plain
        if is_bound and self.text.count("\n", position, found[0].start) != (kind != "SAME"):
            found = []
        self._note(check, found or None)
        return found

    def _dag(self, checks: list[Check], position: int, end: int) -> list[Match]:
        """They match in any order, but none may overlap another."""
        taken: list[Match] = []
        for each in checks:
            match = self._search(each, position, end)
            for other in () if self.options.allow_dag_overlap else sorted(taken, key=_start):
                if match and other.start < match.end and match.start < other.end:
                    match = self._search(each, other.end, end)
            self._note(each, [match] if match else None)
            if match:
                taken.append(match)
                self.variables.update(match.variables)
        return [min(taken, key=_start), max(taken, key=lambda one: one.end)] if taken else []

    def _absent(self, nots: list[Check], start: int, end: int) -> None:
        for each in nots:
            uses = (name for piece in pieces_of(each.pattern, each.is_literal) for name in piece.uses)
            is_undefined = any(
                name not in self.variables and f"[[{name}:" not in each.pattern for name in uses
            )
            self._note(each, None if is_undefined or self._search(each, start, end) else [])

    def _search(self, check: Check, start: int, end: int) -> Match | None:
        if check.kind == "EMPTY":
            at = self.text.find("\n\n", start, end + 1) + 1
            if not at and end == len(self.text) and self.text.endswith("\n", start):
                at = end
            return Match(at, at, {}) if at else None
        pieces = pieces_of(check.pattern, check.is_literal)
        if "@LINE" in check.pattern:
            self.variables["@LINE"] = Number(check.line or 0, NumberFormat())
        try:
            found = {name: self.variables[name] for name in _free_variables(pieces)}
            is_whole_line = self.options.match_full_lines and check.kind != "NOT"
            if located := self.searcher.search(pieces, found, start, end, is_whole_line):
                definitions = (each for each in pieces if each.defines)
                for piece, text in zip(definitions, located.defined, strict=True):
                    found[piece.defines] = piece.value(text, found)
        except (KeyError, ValueError, re.error):  # FileCheck fails on an undefined variable or a bad regex
            return None
        return Match(located.start, located.end, found) if located else None


def _steps(checks: list[Check]) -> Iterator[list[Check]]:
    """Each by itself, but a run of DAGs together."""
    for is_dag, group in groupby(checks, lambda each: each.kind == "DAG"):
        if is_dag:
            yield list(group)
        else:
            yield from ([each] for each in group)


def _free_variables(pieces: list[Piece]) -> Iterator[str]:
    """Those that it uses without defining them first."""
    own = set[str]()
    for piece in pieces[1::2]:
        yield from (name for name in piece.uses if name not in own)
        own.add(piece.defines)
