"""Matches a test's directives against what llc printed, before and after an update."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from mirparse.core import Directive, Module
from mirparse.diagnostics import LINE, Diagnostic
from mirparse.directives.check_file import unused_prefixes
from mirparse.directives.filecheck import Check, Options, Outcome, check
from mirparse.lit.errors import UpdateError
from mirparse.lit.piping import Output, PipedRun, runs_of
from mirparse.lit.splitting import Files

_LINE_DISTANCE = re.compile(r"@LINE *([-+] *\d{1,9})")


class GeneratedTest:
    """A module as it is read from its text, so that everything in it has its line."""

    def __init__(self, module: Module) -> None:
        self.module = module
        commands = (command for line in module.run_lines for command in line.commands)
        self.files = Files(str(module), any(command.name == "split-file" for command in commands))
        self.runs = list(runs_of(module.run_lines, self.files))
        self.directives = list(module.directives())

    def directives_of(self, run: PipedRun) -> list[Directive]:
        prefixes = run.prefixes
        return [each for each in self.directives if each.prefix in prefixes and each.line in run.checks.lines]

    def unused_prefixes(self, run: PipedRun) -> list[str]:
        return unused_prefixes(run.filecheck, {each.prefix for each in self.directives_of(run)})

    def outcome(self, run: PipedRun, output: Output) -> Outcome:
        return check(self.directives_of(run), output.text, Options.of(run.filecheck))


@dataclass
class Observed:
    """A run of the test that was made."""

    test: GeneratedTest
    index: int  # among the test's runs
    output: Output

    @property
    def run(self) -> PipedRun:
        return self.test.runs[self.index]

    @cached_property
    def outcome(self) -> Outcome:
        """What FileCheck makes of the directives from before the update."""
        return self.test.outcome(self.run, self.output)


def judge(before: GeneratedTest, after: GeneratedTest, observed: Iterable[Observed]) -> list[Diagnostic]:
    """UpdateError if the update would break something. Gives a warning for what it leaves broken."""
    _require_same_lines_named(before, after)
    warnings: dict[str, Diagnostic] = {}
    for made in observed:
        old_run, run = made.run, after.runs[made.index]
        if lost := [*{*after.unused_prefixes(run)} - {*before.unused_prefixes(old_run)}]:
            raise UpdateError(f"the prefix {min(lost)} would have no directive left, which FileCheck refuses")
        if before.directives_of(old_run) and not after.directives_of(run):
            raise UpdateError(f"no directive would be left for {', '.join(run.prefixes)}")
        failures = (made.outcome if after is before else after.outcome(run, made.output)).failures
        had_failed = {_spelled(each): each for each in made.outcome.failures} if failures else {}
        for failure in failures:
            if (old := had_failed.get(text := _spelled(failure))) is None:
                raise UpdateError(f"with the new assertions, '{text}' would fail")
            place = old.comment.span() if isinstance(old, Directive) else before.module.span()
            message = f"'{text}' is left as it is, and does not hold for llc's output"
            warnings[text] = Diagnostic("stale-directive", message, place, "warning")
    return list(warnings.values())


def _spelled(failure: Check) -> str:
    if isinstance(failure, Directive):
        return failure.comment.text.lstrip(";#/ \t")
    return f"--implicit-check-not={failure.pattern}"


def _require_same_lines_named(before: GeneratedTest, after: GeneratedTest) -> None:
    """A run that is not made may check the line of a message, as in `[[@LINE+2]]`."""
    for (text, old), (_, new) in zip(_lines_named(before), _lines_named(after), strict=False):
        if old != new:
            raise UpdateError(f"the new assertions would move the line that '{text}' names")


def _lines_named(test: GeneratedTest) -> Iterator[tuple[str, list[str]]]:
    if "@LINE" not in test.files.whole.text:
        return
    lines = LINE.findall(test.files.whole.text)
    for directive in test.directives:
        for distance in _LINE_DISTANCE.findall(directive.pattern):
            row = (directive.line or 0) - 1 + int(distance.replace(" ", ""))
            yield _spelled(directive), lines[row : row + 1]
