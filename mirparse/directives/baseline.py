"""A test as it was before an edit.

Most edits leave most functions alone. So each is kept as text, and is read again, printed as llc would
and matched only if something asks.
"""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from mirparse.core import Comment, Directive, MachineFunction, MachineInstr, Module, parse_partial
from mirparse.directives.changes import FunctionChange
from mirparse.directives.pieces import squeezed
from mirparse.directives.printed import PrintedFunction, PrintedLine
from mirparse.directives.ties import Listing, Stated, Tie, TiedRun, TiedRuns, Ties, verdict


def _nodes(function: MachineFunction) -> Iterator[object]:
    yield function
    for block in function.blocks:
        yield block
        yield from block.instructions


class Printout(NamedTuple):
    """What llc would print, before the edit and after it."""

    before: list[PrintedLine]
    after: list[PrintedLine]
    change: FunctionChange | None = None  # if the two differ


_NO_IR = Printout([], [])


class FunctionBaseline:
    has_changed: bool  # once it is compared

    def __init__(self, function: MachineFunction, module: Module) -> None:
        self.function, self._module = function, module
        self.name, self._text = function.name, str(function)
        self.nodes = list(_nodes(function))
        self.contents = {each: each.content for each in self.nodes if isinstance(each, MachineInstr)}
        self._triple = (function.module or module).triple
        self._printed: dict[bool, Printout] = {}

    @property
    def is_erased(self) -> bool:
        return self.function not in self._module.functions

    def compare(self) -> None:
        self.has_changed = self.is_erased or str(self.function) != self._text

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
        twins = dict(zip(_nodes(self._copy), self.nodes, strict=False))
        was = PrintedFunction(self._copy, is_simplified, twins)
        now = (
            None if self.is_erased else PrintedFunction(self.function, is_simplified, earlier=was.assumptions)
        )
        after = now.lines if now else []
        is_same = [line.text for line in after] == [line.text for line in was.lines]
        return Printout(was.lines, after, None if is_same else FunctionChange(was, now))


class Section:
    """Directives that can be matched apart from the rest, and the functions that they check."""

    def __init__(
        self,
        functions: list[FunctionBaseline],
        stated: list[Stated],
        runs: TiedRuns,
        ir: Printout = _NO_IR,
    ) -> None:
        self.functions, self.stated = functions, stated
        self._ir = ir  # only if the edit changed it
        self.runs = runs.share_out(stated)
        self._listings: dict[tuple[bool, bool, bool], Listing] = {}

    @property
    def has_changed(self) -> bool:
        return self._ir is not _NO_IR or any(each.has_changed for each in self.functions)

    def listing(self, run: TiedRun, *, after: bool) -> Listing:
        if (key := (run.is_simplified, run.options.ignore_case, after)) not in self._listings:
            printouts = [self._ir, *(each.printed(run.is_simplified) for each in self.functions)]
            lines = [line for each in printouts for line in (each.after if after else each.before)]
            self._listings[key] = Listing(lines, run.options.ignore_case)
        return self._listings[key]

    @cached_property
    def verdicts(self) -> dict[TiedRun, Ties]:
        return {run: verdict(run, own, self.listing(run, after=False)) for run, own in self.runs.items()}

    @cached_property
    def ties(self) -> dict[Comment, list[Tie]]:
        """By a directive's comment, from the first run that ties it."""
        return {key: tied for each in reversed(self.verdicts.values()) for key, tied in each.ties.items()}

    @cached_property
    def tied_nodes(self) -> set[object]:
        """The instructions, blocks and functions to which any run ties a directive."""
        return {
            tie.line.node for each in self.verdicts.values() for ties in each.ties.values() for tie in ties
        }


class _OutsideFunctions(NamedTuple):
    ir: str | None
    header: str
    footer: str

    @classmethod
    def of(cls, module: Module) -> "_OutsideFunctions":
        return cls(module.ir, module.header, module.footer)


class Baseline:
    """A test before an edit. Of a file with no directives nothing is kept, as nothing has to follow."""

    # These exist once it is compared.
    has_changed: bool
    sections: list[Section]

    def __init__(self, module: Module) -> None:
        self.module = module
        self.directives = list(module.directives())
        self.stated = list(map(Stated.of, self.directives))
        self.runs = TiedRuns(module.run_lines)
        self.prefixes = {each.prefix for each in self.stated}
        self.mir_prefixes = self.runs.by_prefix.keys()
        functions = module.functions if self.stated else ()
        self.functions = {function: FunctionBaseline(function, module) for function in functions}
        self._outside = _OutsideFunctions.of(module) if self.stated else None
        is_of_errors = any(each.must_fail for line in module.run_lines for each in line.commands)
        self.text = str(module) if is_of_errors else None  # such a test gives places in itself

    def compare(self) -> None:
        """Notes what the edit changed. Directives are part of the text, so they are edited later."""
        for each in self.functions.values():
            each.compare()
        outside = _OutsideFunctions.of(self.module) if self.stated else None
        self.has_changed = bool(self.stated) and (
            any(each.has_changed for each in self.functions.values())
            or list(self.module.functions) != list(self.functions)
            or outside != self._outside
        )
        self.sections = self._sections(outside and outside.ir)

    def _sections(self, new_ir: str | None) -> list[Section]:
        """One for each function if each one's directives start with its name, or else one for the file."""
        if not (self.functions and self._outside):
            return []
        functions = list(self.functions.values())
        if (old_ir := self._outside.ir) != new_ir:
            ir = Printout(_ir_lines(old_ir), _ir_lines(new_ir))
            return [Section(functions, self.stated, self.runs, ir)]
        groups: dict[MachineFunction | None, list[Stated]] = {}
        for directive, stated in zip(self.directives, self.stated, strict=True):
            if stated.prefix in self.mir_prefixes:
                groups.setdefault(directive.function, []).append(stated)
        are_labelled = all(key and self.functions[key].name in own[0].pattern for key, own in groups.items())
        if are_labelled or len(functions) == 1:
            return [Section([self.functions[key]], own, self.runs) for key, own in groups.items() if key]
        return [Section(functions, self.stated, self.runs)]

    @cached_property
    def _sections_by_member(self) -> dict[Hashable, Section]:
        by_function: dict[Hashable, Section] = {
            each.function: section for section in self.sections for each in section.functions
        }
        return by_function | {each.comment: section for section in self.sections for each in section.stated}

    def section_of(self, member: Hashable) -> Section | None:
        """The section that has a function, or a directive's comment."""
        return self._sections_by_member.get(member)

    def ties_of(self, directive: Directive) -> list[Tie]:
        section = self.section_of(key := directive.comment)
        return section.ties.get(key, []) if section else []

    def change_of(self, function: MachineFunction | None) -> FunctionChange | None:
        old = self.functions.get(function) if function else None
        if not (old and old.has_changed and self.runs):
            return None
        return old.printed(self.runs[0].is_simplified).change


def _ir_lines(ir: str | None) -> list[PrintedLine]:
    lines = (squeezed(f" {line}") for line in (ir or "").split("\n"))
    return [PrintedLine(None, "ir", line) for line in lines if not line.startswith(" ;")]
