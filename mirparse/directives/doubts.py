"""The warnings for what an edit may have left stale."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property

from mirparse.core import Comment, Directive, Module
from mirparse.diagnostics import Diagnostic, Span
from mirparse.directives.filecheck import Options
from mirparse.directives.mentions import mention
from mirparse.directives.pieces import check_pattern
from mirparse.directives.ties import Stated
from mirparse.run_lines import Command, check_runs


class Doubts:
    """One warning for each directive or RUN line."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._found: dict[Hashable, tuple[Diagnostic, Directive | None]] = {}

    def _add(self, key: Hashable, warning: Diagnostic, directive: Directive | None = None) -> None:
        self._found.setdefault(key, (warning, directive))

    def extend(self, warnings: Iterable[Diagnostic]) -> None:
        self._found |= {each: (each, None) for each in warnings}

    def of_directive(self, directive: Directive, why: str) -> None:
        """A NOT that is stale goes on passing, so no run would show it."""
        if directive.kind == "NOT":
            message = f"this directive may no longer be able to fail: {why}"
            self._add(
                directive.comment,
                Diagnostic("cannot-fail", message, directive.comment.span(), "warning"),
                directive,
            )
        else:
            self.of_match(directive, why)

    def of_match(self, directive: Directive, why: str) -> None:
        """Where the directive may now fail."""
        message = f"this directive may now be stale: {why}"
        self._add(directive.comment, _stale(message, directive.comment.span()), directive)

    def of_run(self, word: str, why: str) -> None:
        self._add(why, _stale(f"this run may now fail: {why}", self._run_line_with(word)))

    @cached_property
    def _for_lit(self) -> list[Comment]:
        return [each for each in self._module.comments() if "RUN:" in each.text or "DEFINE:" in each.text]

    def _run_line_with(self, word: str) -> Span:
        found = (
            each.span() for wanted in (word, "FileCheck") for each in self._for_lit if wanted in each.text
        )
        return next(found, self._module.span())

    def of_options(self, glob: str) -> None:
        """Where a RUN line gives the word to FileCheck, grep or the like."""
        commands = (each for line in self._module.run_lines for each in line.commands)
        for command in (each for each in commands if "llc" not in each.name):
            for variable, pattern in _patterns_of(command):
                if (word := mention(pattern, glob)) and pattern in command.option("implicit-check-not"):
                    message = f"--implicit-check-not may no longer be able to fail: it mentions {word}"
                    self._add(
                        message, Diagnostic("cannot-fail", message, self._run_line_with(word), "warning")
                    )
                elif word:
                    self.of_run(word, f"it gives {command.name} a pattern with {word}")
                if word and variable:
                    self._of_nots_using(variable, command.prefixes, f"-D{variable} is still {word}")

    def _of_nots_using(self, name: str, prefixes: Iterable[str], why: str) -> None:
        for each in self._module.directives():
            is_concerned = each.kind == "NOT" and each.prefix in prefixes
            if is_concerned and name in check_pattern(each.pattern, each.is_literal).uses:
                self.of_directive(each, why)

    def of_unused_prefixes(self, before: set[str], after: set[str]) -> None:
        for run in check_runs(self._module.run_lines):
            prefixes = run.filecheck.prefixes
            if after.isdisjoint(prefixes) or not run.filecheck.has("allow-unused-prefixes"):
                for prefix in (each for each in prefixes if each in before and each not in after):
                    self.of_run(prefix, f"no directive with the prefix {prefix} is left")

    def of_runs_without_mir(self, used_prefixes: set[str]) -> None:
        for run in check_runs(self._module.run_lines):
            prefixes = run.filecheck.prefixes
            if run.output == "other" and used_prefixes.intersection(prefixes):
                self.of_run(prefixes[0], f"{', '.join(prefixes)} checks no MIR, so it cannot follow the edit")

    def of_lost_comments(self, before: list[Stated], after: Mapping[Comment, Directive]) -> None:
        """llc prints `14 /* CC::al */`, and what it would print for another number is not known."""
        for stated in before:
            if "/*" in stated.pattern and (directive := after.get(stated.comment)):
                was, now = stated.pattern, directive.pattern
                keeps_operands = now.count(",") >= was.count(",")
                if keeps_operands and now.count("/*") < was.count("/*"):
                    self.of_directive(directive, "llc prints a comment after the operand that changed")

    def of_unread_text(self, glob: str) -> None:
        for span in self._module.unread_spans():
            if word := mention(span.source.text[span.start : span.end], glob):
                self._add(span, _stale(f"{word} is left as it is here, as this could not be read", span))

    def warnings(self) -> list[Diagnostic]:
        alive = (each for each, directive in self._found.values() if not (directive and directive.is_erased))
        return sorted(alive, key=lambda each: each.line)


def _stale(message: str, span: Span) -> Diagnostic:
    return Diagnostic("stale-directive", message, span, "warning")


def _patterns_of(command: Command) -> list[tuple[str, str]]:
    """The arguments that may be matched against llc's output, each after the variable that it defines."""
    if not command.is_filecheck:
        return [("", each) for each in command.arguments if not each.startswith("%")]
    options = Options.of(command)
    values = [(name, held) for name, _, held in (each.partition("=") for each in options.definitions)]
    return values + [("", each.pattern) for each in options.implicit_nots]
