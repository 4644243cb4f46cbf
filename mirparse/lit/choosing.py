"""Decides which directives go, and under which prefix each run's assertions are written."""

from bisect import bisect_left
from collections import Counter
from functools import cached_property
from itertools import chain

from mirparse.core import Directive, MachineFunction, parse
from mirparse.diagnostics import Diagnostic, MirError
from mirparse.directives.filecheck import Check
from mirparse.directives.pieces import squeezed
from mirparse.lit.assertions import Assertions
from mirparse.lit.errors import NotGenerated, UpdateError
from mirparse.lit.judging import GeneratedTest, Observed
from mirparse.lit.piping import PipedRun
from mirparse.lit.placing import Replacement, Site, sites_of
from mirparse.lit.settings import Settings, SettingsByLine


class _Writer:
    """A run whose assertions are ours to write, under one of its `prefixes`."""

    def __init__(self, test: GeneratedTest, observed: Observed, prefixes: list[str]) -> None:
        self._observed, self.run, self.prefixes = observed, observed.run, prefixes
        self.labels: dict[str, list[Directive]] = {}
        for each in test.directives_of(self.run):
            if each.kind == "LABEL" and each.function:
                self.labels.setdefault(each.function.name, []).append(each)
        self._lines = observed.output.mir.split("\n")
        self._functions = {function.name: function for function in _functions(observed.output.mir)}

    @cached_property
    def failures(self) -> set[Check]:
        return set(self._observed.outcome.failures)

    def covers(self, site: Site) -> bool:
        files = (self.run.input, self.run.checks)
        return site.name in self._functions and all(each and site.lines.start in each.lines for each in files)

    def assertions(self, site: Site, made: list[str], settings: Settings) -> list[Assertions]:
        """The assertions of the site's function, and of the `made` ones that this run prints."""
        functions = filter(None, map(self._functions.get, [site.name, *made]))
        return [Assertions.of(function, self._lines, settings) for function in functions]


class Choice:
    def __init__(self, test: GeneratedTest, settings: SettingsByLine, observed: list[Observed]) -> None:
        self._test = test
        self._lines = [each.line or 0 for each in test.directives]
        sites = sites_of(test.module)
        self._names = {site.name for site in sites}
        ours = [each for each in observed if not self._checks_messages(each, sites)]
        made = {each.index for each in ours}
        others = [run for index, run in enumerate(test.runs) if index not in made]
        shares = Counter(prefix for each in ours for prefix in each.run.prefixes)
        self._writers = [
            _Writer(test, each, sorted(prefixes, key=lambda prefix: -shares[prefix]))
            for each in ours
            if (prefixes := _not_shared(each.run, others))
        ]
        if not self._writers:
            raise NotGenerated(
                "each of its prefixes also checks something other than the MIR that llc prints"
            )
        self.warnings: dict[tuple[int, str], Diagnostic] = {}  # each once, though several runs give it
        self.replacements = {
            index: replacement
            for index, site in enumerate(sites)
            if (replacement := self._replacement(site, settings.over(site.lines)))
        }

    def _directives_in(self, site: Site) -> list[Directive]:
        start, stop = (bisect_left(self._lines, line) for line in (site.lines.start, site.lines.stop))
        is_ir = self._test.module.is_ir_test
        within = self._test.directives[start:stop]
        return [
            each for each in within if (each.comment.has_own_line if is_ir else each.comment.text[0] == ";")
        ]

    def _checks_messages(self, observed: Observed, sites: list[Site]) -> bool:
        """Whether a directive that would be replaced matches in standard error."""
        if not observed.output.messages:
            return False
        end, matches = len(squeezed(observed.output.messages)), observed.outcome.matches
        within = (each for site in sites for each in self._directives_in(site))
        return any(match.start < end for each in within for match in matches.get(each, ()))

    def _replacement(self, site: Site, settings: Settings) -> Replacement | None:
        """None if the function is left as it is."""
        writers = [each for each in self._writers if each.covers(site)]
        if not (settings.is_enabled and writers):
            return None
        prefixes = {prefix for each in writers for prefix in each.prefixes}
        old = {each for each in self._directives_in(site) if each.prefix in prefixes}
        # A function that the pass makes, as the outliner does, is checked after the one that it follows.
        labelled = (
            each.pattern.split()[-1]
            for each in self._directives_in(site)
            if each in old and each.kind == "LABEL" and each.pattern
        )
        made = [name for name in dict.fromkeys(labelled) if name not in self._names]
        printed = {each: each.assertions(site, made, settings) for each in writers}
        # Where a label stays, its run checks the function already, and would not find a second label.
        keeping = {each for each in writers if not old.issuperset(each.labels.get(site.name, ()))}
        for writer in _chosen(printed, keeping)[1]:
            its = {each for each in old if each.prefix in writer.prefixes}
            holds = bool(its) and all(its.isdisjoint(each.failures) for each in writers)
            keeping |= {writer} if holds else set()
            which = "the checks stay as they are" if holds else "no checks"
            message = f"{which} for {', '.join(writer.prefixes)}, as the runs that share them disagree here"
            self.warnings[site.span.start, message] = Diagnostic("no-checks", message, site.span, "warning")
        while kept := {each.prefix for each in old} & {name for each in keeping for name in each.prefixes}:
            old = {each for each in old if each.prefix not in kept}
            keeping |= {each for each in writers if not kept.isdisjoint(each.prefixes)}
        chosen = _chosen(printed, keeping)[0]
        groups = (
            [";", *each.comments(prefix, site.omits_label and each.name == site.name)]
            for prefix, functions in chosen.items()
            for each in functions
        )
        return Replacement(frozenset(each.comment.text for each in old), [*chain(*groups)][1:])


def _not_shared(run: PipedRun, others: list[PipedRun]) -> list[str]:
    taken = {prefix for other in others if other.checks.overlaps(run.checks) for prefix in other.prefixes}
    return [prefix for prefix in run.prefixes if prefix not in taken]


def _chosen(
    printed: dict[_Writer, list[Assertions]], keeping: set[_Writer]
) -> tuple[dict[str, list[Assertions]], list[_Writer]]:
    """The assertions by prefix, and the runs that get none. Those in `keeping` have theirs already.

    A run takes the first of its prefixes whose runs all print the same and have no assertions yet.
    """
    chosen: dict[str, list[Assertions]] = {}
    served, left = set(keeping), []
    for writer, assertions in printed.items():
        for prefix in writer.prefixes if writer not in served else ():
            sharing = {each for each in printed if prefix in each.prefixes}
            if served.isdisjoint(sharing) and all(printed[each] == assertions for each in sharing):
                chosen[prefix] = assertions
                served |= sharing
                break
        left += [writer] * (writer not in served)
    return chosen, left


def _functions(output: str) -> list[MachineFunction]:
    try:
        functions = list(parse(output, "<llc's output>").functions)
    except MirError as error:
        raise UpdateError(f"llc's output is not MIR: line {error.line}: {error.message}") from None
    if not functions:
        raise UpdateError("llc printed no machine function")
    return functions
