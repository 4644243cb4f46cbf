"""Whether a test passes."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from mirparse import limits
from mirparse.core import Module
from mirparse.diagnostics import Diagnostic, Source, Span
from mirparse.files import StrPath
from mirparse.lit.llc import Llc
from mirparse.lit.running import LineRun, run_lines

_CONDITION = re.compile(r"(REQUIRES|UNSUPPORTED|XFAIL):([^\r\n]*)")


class Verdict(NamedTuple):
    """What lit would say of a test. It fails if a RUN line does, and passes only if all were run."""

    result: Literal["passes", "fails", "not run"]
    cause: Diagnostic | None = None  # unless it passes


def run_test(module: Module, llc: StrPath, *, timeout: float = limits.LLC_SECONDS) -> Verdict:
    """Run the module's RUN lines with the program `llc`, on a copy. FileNotFoundError if there is none."""
    return Test.of(module, Llc(llc, timeout)).verdict()


class Test(NamedTuple):
    """A test's text, and the llc to run it with."""

    source: Source
    is_ir: bool
    llc: Llc

    @classmethod
    def of(cls, module: Module, llc: Llc) -> "Test":
        return cls(Source(str(module), module.filename or "<string>"), module.is_ir_test, llc)

    def with_text(self, text: str) -> "Test":
        return self._replace(source=Source(text, self.source.filename))

    def runs(self) -> Iterator[LineRun]:
        return run_lines(self.source, ".ll" if self.is_ir else ".mir", self.llc)

    def verdict(self, runs: Iterable[LineRun] | None = None) -> Verdict:
        """From these `runs` of its RUN lines, or else from new ones."""
        if unmet := next(self._unmet_conditions(), None):
            return unmet
        verdict, is_empty = Verdict("passes"), True
        for run in self.runs() if runs is None else runs:
            is_empty = False
            obstacle = (
                "only lit's configuration decides its '%if'" if run.line.is_conditional else run.obstacle
            )
            if obstacle and not verdict.cause:
                verdict = _not_run(f"this RUN line is not run, as {obstacle}", run.span)
            elif run.failure and not obstacle:
                return Verdict("fails", run.failure)
        return _not_run("it has no RUN line", Span(self.source)) if is_empty else verdict

    def _unmet_conditions(self) -> Iterator[Verdict]:
        for match in _CONDITION.finditer(self.source.text):
            keyword, wanted = match[1], match[1] == "REQUIRES"
            for term in filter(None, map(str.strip, re.split(",|&&" if wanted else r",|\|\|", match[2]))):
                has_it = True if term == "*" else self.llc.has_feature(term.removeprefix("!"))
                if has_it is None or (has_it != term.startswith("!")) != wanted:
                    doubt = ", and only lit's configuration knows if that holds" * (has_it is None)
                    yield _not_run(f"it says '{keyword}: {term}'{doubt}", Span(self.source, *match.span()))


def _not_run(message: str, span: Span) -> Verdict:
    return Verdict("not run", Diagnostic("not-run", message, span, "warning"))
