"""A test as it was before an edit, with each directive's ties."""

from collections.abc import Hashable
from functools import cached_property

from mirparse.core import Module, parse_partial
from mirparse.directives.changes import FunctionChange
from mirparse.directives.printout import Printout, nodes_of
from mirparse.directives.ties import Run, Stated, Tie, Verdict, runs_with_mir, verdict


class Baseline:
    """Most edits leave most files alone, so it keeps only the text, and reads that again if it is needed.

    Ask it nothing until the bodies are edited, and ask `has_changed` before any directive is.
    """

    def __init__(self, module: Module) -> None:
        self._edited = module
        self.stated = list(map(Stated.of, module.directives()))
        self.text = str(module) if self.stated else ""
        self.runs = runs_with_mir(module.run_lines)
        self._nodes = list(nodes_of(module)) if self.stated else []

    @cached_property
    def has_changed(self) -> bool:
        return bool(self.stated) and str(self._edited) != self.text

    @cached_property
    def module(self) -> Module:
        if not self.has_changed:
            return self._edited
        old = parse_partial(self.text, llvm=self._edited.llvm)[0]
        for part, edited in zip(old.parts, self._edited.parts, strict=False):
            part.triple = edited.triple
        return old

    @cached_property
    def printouts(self) -> dict[Run, Printout]:
        """Empty for a test with no bodies."""
        runs = self.runs if self._nodes else []
        twins = dict(zip(nodes_of(self.module), self._nodes, strict=False))
        styles = {run.is_simplified for run in runs}
        by_style = {style: Printout(self.module, self._edited, twins, style) for style in styles}
        return {run: by_style[run.is_simplified] for run in runs}

    @cached_property
    def changes(self) -> dict[object, FunctionChange]:
        """By function."""
        return next((each.changes for each in self.printouts.values()), {})

    @cached_property
    def verdicts(self) -> dict[Run, Verdict]:
        return {run: verdict(run, self.stated, each.before) for run, each in self.printouts.items()}

    @cached_property
    def ties(self) -> dict[Hashable, list[Tie]]:
        """By a directive's identity, from the first run that ties it."""
        return {key: tied for each in reversed(self.verdicts.values()) for key, tied in each.ties.items()}
