"""The one way in which an edit of a test's bodies reaches its directives."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Self

from mirparse.core import Directive, MachineFunction, MachineInstr, Module, as_edited
from mirparse.diagnostics import Diagnostic
from mirparse.directives.assumptions import Assumptions
from mirparse.directives.baseline import Baseline
from mirparse.directives.counting import OperandCounts
from mirparse.directives.doubts import Doubts
from mirparse.directives.following import Progress, follow_ties
from mirparse.directives.mentions import mention
from mirparse.directives.numbering import renumber_untied
from mirparse.directives.positions import follow_positions
from mirparse.directives.rematching import match_again
from mirparse.directives.ties import Stated
from mirparse.directives.variables import FreshNames, define_before_use, history_of


class Uncertain(Exception):
    """The edit may not be right for this directive, so it is taken back."""


class EditedTest:
    """Edit the bodies within `with`. Then edit those of `directives` that are not tied, and `finish`."""

    # These exist once the bodies are edited.
    has_changed: bool
    directives: list[Directive]  # those that may spell MIR, as opposed to assembly or IR

    def __init__(self, module: Module, *, keeps_comments: bool = False) -> None:
        """An edit `keeps_comments` if it adds, moves and takes away nothing, and renames no function."""
        self.module, self._keeps_comments = module, keeps_comments
        self._before = Baseline(module)
        self._doubts = Doubts(module)
        self.doubt = self._doubts.of_directive
        self.owners: dict[MachineInstr, MachineInstr] = {}  # for each new one, the one that it was made for
        self.names = FreshNames(each.pattern for each in self._before.stated)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error:
            return
        before = self._before
        before.compare()
        self.has_changed = before.has_changed
        listed = (
            self.module.directives() if self.has_changed and not self._keeps_comments else before.directives
        )
        self._current = {each.comment: each for each in listed}
        self.directives = [each for each in self._current.values() if each.prefix in before.mir_prefixes]

    @cached_property
    def counts(self) -> OperandCounts:
        contents = [content for each in self._before.functions.values() for content in each.contents.values()]
        return OperandCounts(self.module, contents, [each.pattern for each in self._before.stated])

    def is_tied(self, directive: Directive) -> bool:
        """Whether it matched a line of the bodies. It then follows that line by itself."""
        return bool(self._before.ties_of(directive))

    def tied_instruction(self, directive: Directive) -> MachineInstr | None:
        nodes = (tie.line.node for tie in self._before.ties_of(directive))
        return next((node for node in nodes if isinstance(node, MachineInstr)), None)

    def _is_unedited(self, stated: Stated) -> bool:
        directive = self._current.get(stated.comment)
        return directive is not None and directive.pattern == stated.pattern and not directive.is_erased

    # Directives that are tied to nothing

    @contextmanager
    def tentatively(self, directive: Directive) -> Iterator[None]:
        """An edit that raises Uncertain or ValueError is taken back, with a warning."""
        pattern = directive.pattern
        try:
            yield
        except (Uncertain, ValueError) as doubt:
            if not directive.is_erased and directive.pattern != pattern:
                directive.pattern = pattern
            if not self.is_tied(directive):
                self.doubt(directive, str(doubt).partition("\n")[0])

    def doubt_mentions(self, directives: Iterable[Directive], glob: str, why: str) -> None:
        for each in directives:
            if (word := mention(each.pattern, glob)) and not self.is_tied(each):
                self.doubt(each, f"it mentions {word}, {why}")

    def doubt_what_is_not_read(self, glob: str) -> None:
        """Warn where a word of the edit stands on a RUN line, in assembly, or in what could not be parsed."""
        if self.has_changed or not glob.islower():  # assembly is full of words such as `s32`
            others = (each for each in self._current.values() if each.prefix not in self._before.mir_prefixes)
            self.doubt_mentions(others, glob, "but checks no MIR")
        self._doubts.of_options(glob)
        self._doubts.of_unread_text(glob)

    def doubt_cut_opcode(self, old: str, new: str) -> None:
        """Warn where a directive ends in the start of an opcode that goes, as in `CHECK-NOT: = INC32`."""
        if old.islower():  # so it is no opcode
            return
        for each in self.directives:
            word = each.pattern.rpartition(" ")[2]
            if len(word) > 2 and word != old and old.startswith(word) and not new.startswith(word):
                target = (each.function or self.module).target
                if each.kind == "NOT" or not (self.is_tied(each) or (target and target.opcode(word))):
                    self.doubt(each, f"{word} is the start of {old}")

    def doubt_changed_lines(self, of_instructions: bool) -> None:
        """Warn of untied directives that may describe what a pass makes of a changed line."""
        if not self.has_changed:
            return
        unedited: dict[MachineFunction | None, list[Directive]] = {}
        for stated in filter(self._is_unedited, self._before.stated):
            directive = self._current[stated.comment]
            unedited.setdefault(directive.function, []).append(directive)
        seen: set[str] = set()  # a directive of no function is asked once about each word
        for function, old in self._before.functions.items():
            change, own = self._before.change_of(function), unedited.get(function, [])
            if not change or (None not in unedited and all(map(self.is_tied, own))):
                continue
            for word, is_opcode in dict.fromkeys(change.words()):
                if of_instructions or not is_opcode:
                    homeless = [] if word in seen else unedited.get(None, [])
                    self.doubt_mentions(own + homeless, word, f"where '{old.name}' was edited")
                    seen.add(word)
        self._doubts.of_runs_without_mir(self._before.prefixes)

    def doubt_unknown_opcodes(self) -> None:
        """Warn where llc may print an opcode that the tables lack otherwise than the one that it replaces."""
        self._doubts.extend(Assumptions(self._before, self._current, self.owners).warnings())

    def finish(self) -> list[Diagnostic]:
        """Make tied directives follow, match again, and give the warnings."""
        before = self._before
        edited = {each.comment for each in before.stated if not self._is_unedited(each)}
        if not (self.has_changed or edited):
            return self._doubts.warnings()
        progress = Progress(self.names, self.owners, edited)
        for section in before.sections:
            if section.has_changed:
                follow_ties(section, self._current, progress)
        renumber_untied(before, self.directives, self._doubts)
        follow_positions(before, self._current, self._doubts)
        final = {each.comment: each for each in as_edited(next(iter(self._current.values()), None))}
        histories = before.runs.share_out(history_of(before.stated, final))
        for history in {run.prefixes: each for run, each in histories.items()}.values():
            for directive, name in define_before_use(history, self.names.given):
                self.doubt(directive, f"the definition of {name} is gone")
        match_again(before, final, progress, self._doubts)
        self._doubts.of_unused_prefixes(before.prefixes, {each.prefix for each in final.values()})
        self._doubts.of_lost_comments(before.stated, final)
        return self._doubts.warnings()
