"""A test as it was before an edit.

Most edits leave most functions alone. So each is kept as text, and is read again, printed as llc would
and matched only if something asks. Ask nothing until the bodies are edited, and ask `has_changed` before
any directive is.
"""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from mirparse.core import MachineFunction, MachineInstr, Module, parse_partial
from mirparse.directives.changes import FunctionChange
from mirparse.directives.pieces import squeezed
from mirparse.directives.printed import Line, PrintedFunction
from mirparse.directives.ties import Run, Stated, Tie, Verdict, runs_with_mir, verdict


def _nodes(function: MachineFunction) -> Iterator[object]:
    yield function
    for block in function.blocks:
        yield block
        yield from block.instructions


class Printout(NamedTuple):
    before: list[Line]
    after: list[Line]
    change: FunctionChange | None = None  # if the two differ


class FunctionBaseline:
    def __init__(self, function: MachineFunction, module: Module) -> None:
        self.function, self._module = function, module
        self.name, self._text, self.nodes = function.name, str(function), list(_nodes(function))
        self.contents = {each: each.content for each in self.nodes if isinstance(each, MachineInstr)}
        self._triple = (function.module or module).triple
        self._printed: dict[bool, Printout] = {}

    @cached_property
    def has_changed(self) -> bool:
        return self.function not in self._module.functions or str(self.function) != self._text

    @cached_property
    def _copy(self) -> MachineFunction:
        old = parse_partial(self._text, llvm=self._module.llvm)[0]
        old.triple = self._triple
        return old.functions[0]

    def printed(self, is_simplified: bool) -> Printout:
        if is_simplified not in self._printed:
            self._printed[is_simplified] = self._print(is_simplified)
        return self._printed[is_simplified]

    def _print(self, is_simplified: bool) -> Printout:
        if not self.has_changed:
            lines = PrintedFunction(self.function, is_simplified).lines
            return Printout(lines, lines)
        was = PrintedFunction(
            self._copy, is_simplified, dict(zip(_nodes(self._copy), self.nodes, strict=False))
        )
        is_there = self.function in self._module.functions
        now = PrintedFunction(self.function, is_simplified, earlier=was.habits) if is_there else None
        after = now.lines if now else []
        is_same = [line.text for line in after] == [line.text for line in was.lines]
        return Printout(was.lines, after, None if is_same else FunctionChange(was, now))


class Section:
    """Directives that can be matched apart from the rest, and the functions that they check."""

    def __init__(self, functions: list[FunctionBaseline], stated: list[Stated], runs: list[Run]) -> None:
        self.functions, self.stated = functions, stated
        prefixes = {each.prefix for each in stated}
        self.runs = [run for run in runs if not prefixes.isdisjoint(run.prefixes)]
        self.ir = Printout([], [])  # only if the edit changed it

    def lines(self, run: Run, *, after: bool) -> list[Line]:
        printouts = [self.ir, *(each.printed(run.is_simplified) for each in self.functions)]
        return [line for each in printouts for line in (each.after if after else each.before)]

    @cached_property
    def verdicts(self) -> dict[Run, Verdict]:
        return {run: verdict(run, self.stated, self.lines(run, after=False)) for run in self.runs}

    @cached_property
    def ties(self) -> dict[Hashable, list[Tie]]:
        """By a directive's identity, from the first run that ties it."""
        return {key: tied for each in reversed(self.verdicts.values()) for key, tied in each.ties.items()}

    @cached_property
    def tied_by_node(self) -> dict[object, list[Hashable]]:
        """The identities of the directives that any run ties to each instruction, block or function."""
        found: dict[object, list[Hashable]] = {}
        for each in self.verdicts.values():
            for key, ties in each.ties.items():
                for tie in ties:
                    found.setdefault(tie.line.node, []).append(key)
        return found

    @property
    def runs_a_pass(self) -> bool:
        return not all(run.prints_input for run in self.runs)

    @cached_property
    def describes_the_input(self) -> bool:
        """Whether the bodies passed as they stood, so that the passes left alone all that is checked."""
        return all(
            each.identity in self.verdicts[run].passed
            for run in self.runs
            for each in self.stated
            if each.prefix in run.prefixes
        )


class Baseline:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.directives = list(module.directives())
        self.stated = list(map(Stated.of, self.directives))
        self.runs = runs_with_mir(module.run_lines)
        functions = module.functions if self.stated else ()
        self.functions = {function: FunctionBaseline(function, module) for function in functions}
        self._around = self._text_around()
        self._ir_after: str | None = None
        is_of_errors = any(each.must_fail for line in module.run_lines for each in line.commands)
        self.text = str(module) if is_of_errors else None  # such a test gives places in itself

    def _text_around(self) -> tuple[str | None, str, str] | None:
        return (self.module.ir, self.module.header, self.module.footer) if self.stated else None

    @cached_property
    def has_changed(self) -> bool:
        changed = [each.has_changed for each in self.functions.values()]
        is_reordered = bool(self.stated) and list(self.module.functions) != list(self.functions)
        self._ir_after = self.module.ir if self.stated else None
        return any(changed) or is_reordered or self._text_around() != self._around

    @cached_property
    def sections(self) -> dict[Hashable, Section]:
        """By a directive's identity. Each function has one, if its directives start with its name."""
        if not (self.functions and self._around):
            return {}
        groups: dict[MachineFunction | None, list[Stated]] = {}
        prefixes = {prefix for run in self.runs for prefix in run.prefixes}
        for directive, stated in zip(self.directives, self.stated, strict=True):
            if stated.prefix in prefixes:
                groups.setdefault(directive.function, []).append(stated)
        are_labelled = all(key and self.functions[key].name in own[0].pattern for key, own in groups.items())
        if not (are_labelled or len(self.functions) == 1) or self._ir_after != self._around[0]:
            sections = [Section(list(self.functions.values()), self.stated, self.runs)]
            if self._ir_after != self._around[0]:
                sections[0].ir = Printout(_ir_lines(self._around[0]), _ir_lines(self._ir_after))
        else:
            sections = [Section([self.functions[key]], own, self.runs) for key, own in groups.items() if key]
        return {stated.identity: section for section in sections for stated in section.stated}

    @cached_property
    def _sections_by_function(self) -> dict[MachineFunction | None, Section]:
        sections = dict.fromkeys(self.sections.values())
        return {each.function: section for section in sections for each in section.functions}

    def section_of(self, function: MachineFunction | None) -> Section | None:
        return self._sections_by_function.get(function)

    def ties_of(self, key: Hashable) -> list[Tie]:
        """By a directive's identity."""
        section = self.sections.get(key)
        return section.ties.get(key, []) if section else []

    def change_of(self, function: MachineFunction | None) -> FunctionChange | None:
        old = self.functions.get(function) if function else None
        return (
            old.printed(self.runs[0].is_simplified).change if old and old.has_changed and self.runs else None
        )


def _ir_lines(ir: str | None) -> list[Line]:
    lines = (squeezed(f" {line}") for line in (ir or "").split("\n"))
    return [Line(None, "ir", line) for line in lines if not line.startswith(" ;")]
