"""The one way in which an edit of a test's bodies reaches its directives."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import zip_longest

from mirparse.core import Directive, MachineInstr, Module, parse_partial
from mirparse.diagnostics import Diagnostic
from mirparse.directives.assumptions import Assumptions
from mirparse.directives.baseline import Baseline, Section
from mirparse.directives.counting import OperandCounts
from mirparse.directives.doubts import Doubts
from mirparse.directives.following import Follower, Progress
from mirparse.directives.mentions import mention
from mirparse.directives.numbering import renumber_untied
from mirparse.directives.positions import follow_positions, has_position
from mirparse.directives.printed import tokens_of
from mirparse.directives.respelling import is_virtual
from mirparse.directives.ties import Stated, identity, verdict
from mirparse.directives.variables import FreshNames, define_before_use, history_of
from mirparse.run_lines import check_runs


class Uncertain(Exception):
    """The edit may not be right for this directive, so it is taken back."""


class EditedTest:
    """Make one, edit the bodies, edit those of `directives` that are not tied, and then `finish`."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._before = Baseline(module)
        self._doubts = Doubts(module)
        self.doubt = self._doubts.of_directive
        self.owners: dict[MachineInstr, MachineInstr] = {}  # for each new one, the one that it was made for
        self.names = FreshNames(each.pattern for each in self._before.stated)

    @property
    def has_changed(self) -> bool:
        """Whether the bodies have."""
        return self._before.has_changed

    @cached_property
    def _current(self) -> dict[Hashable, Directive]:
        """The directives once the bodies are edited."""
        listed = self.module.directives() if self.has_changed else self._before.directives
        return {identity(each): each for each in listed}

    @cached_property
    def directives(self) -> list[Directive]:
        """Those that may spell MIR, as opposed to assembly or IR."""
        prefixes = {prefix for run in self._before.runs for prefix in run.prefixes}
        return [each for each in self._current.values() if each.prefix in prefixes]

    @cached_property
    def counts(self) -> OperandCounts:
        contents = [content for each in self._before.functions.values() for content in each.contents.values()]
        return OperandCounts(self.module, contents, [each.pattern for each in self._before.stated])

    def is_tied(self, directive: Directive) -> bool:
        """Whether it matched a line of the bodies. It then follows that line by itself."""
        return bool(self._before.ties_of(identity(directive)))

    def tied_instruction(self, directive: Directive) -> MachineInstr | None:
        nodes = (tie.line.node for tie in self._before.ties_of(identity(directive)))
        return next((node for node in nodes if isinstance(node, MachineInstr)), None)

    def _unedited(self) -> Iterator[Directive]:
        for stated in self._before.stated:
            directive = self._current.get(stated.identity)
            if directive and directive.comment.text and directive.pattern == stated.pattern:
                yield directive

    # Directives that are tied to nothing

    @contextmanager
    def tentatively(self, directive: Directive) -> Iterator[None]:
        """An edit that raises Uncertain or ValueError is taken back, with a warning."""
        pattern = directive.pattern
        try:
            yield
        except (Uncertain, ValueError) as doubt:
            if directive.comment.text and directive.pattern != pattern:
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
            self.doubt_mentions(
                set(self._current.values()).difference(self.directives), glob, "but checks no MIR"
            )
        self._doubts.of_options(glob)
        self._doubts.of_unread_text(glob)

    def doubt_cut_opcode(self, old: str, new: str) -> None:
        """Warn where a directive ends in the start of an opcode that goes, as in `CHECK-NOT: = INC32`."""
        for each in self.directives if not old.islower() else ():
            word = each.pattern.rpartition(" ")[2]
            if len(word) > 2 and word != old and old.startswith(word) and not new.startswith(word):
                target = (each.function or self.module).target
                if each.kind == "NOT" or not (self.is_tied(each) or (target and target.opcode(word))):
                    self.doubt(each, f"{word} is the start of {old}")

    def doubt_changed_lines(self, of_instructions: bool) -> None:
        """Warn of untied directives that may describe what a pass makes of a changed line."""
        if not self.has_changed:
            return
        unedited: dict[object, list[Directive]] = {}
        for directive in self._unedited():
            unedited.setdefault(directive.function, []).append(directive)
        for function, old in self._before.functions.items():
            if old.has_changed and (change := self._before.change_of(function)):
                untied = [
                    each
                    for key in (function, None)
                    for each in unedited.get(key, ())
                    if not self.is_tied(each)
                ]
                for word, is_opcode in dict.fromkeys(change.words()) if untied else ():
                    if of_instructions or not is_opcode:
                        self.doubt_mentions(untied, word, f"where '{old.name}' was edited")
        for run in check_runs(self.module.run_lines):
            prefixes = run.filecheck.prefixes
            if run.output == "other" and any(each.prefix in prefixes for each in self._before.stated):
                why = f"{', '.join(prefixes)} checks no MIR, so it cannot follow the edit"
                self._doubts.of_run(prefixes[0], why)

    def doubt_assumptions(self) -> None:
        """Warn where the edit may not hold after a pass, or llc may print a new opcode otherwise."""
        assumptions = Assumptions(self._before, self._current, self.owners)
        self._doubts.extend([*assumptions.of_the_pass(), *assumptions.of_unknown_opcodes()])

    # The rest

    def finish(self) -> list[Diagnostic]:
        """Make tied directives follow, match again, and give the warnings."""
        unedited = set(map(identity, self._unedited()))
        edited = {each.identity for each in self._before.stated} - unedited
        if not (self.has_changed or edited):
            return self._doubts.warnings()
        sections = [
            section
            for section in dict.fromkeys(self._before.sections.values())
            if section.ir.before or any(each.has_changed for each in section.functions)
        ]
        progress = Progress(self.names, self.owners, edited)
        for section in sections:
            self._follow_ties(section, progress)
        self._renumber_untied()
        self._follow_positions()
        final = {identity(each): self._current.get(identity(each), each) for each in self.module.directives()}
        self._define_variables(final)
        self._match_again(final, {*sections, *filter(None, map(self._before.sections.get, edited))}, progress)
        self._doubts.of_unused_prefixes(
            {each.prefix for each in self._before.stated}, {each.prefix for each in final.values()}
        )
        self._doubt_lost_notes(final)
        return self._doubts.warnings()

    def _follow_ties(self, section: Section, progress: Progress) -> None:
        for run, (ties, _, _) in section.verdicts.items():
            followers: dict[object, Follower] = {}  # by node
            for old in section.functions:
                if change := old.printed(run.is_simplified).change:
                    followers |= dict.fromkeys(old.nodes, Follower(run, change, progress))
            own = [each for each in section.stated if each.prefix in run.prefixes and each.kind != "NOT"]
            for stated, below in zip_longest(own, own[1:]) if followers else ():
                tied, directive = ties.get(stated.identity), self._current.get(stated.identity)
                follower = tied and followers.get(tied[0].line.node)
                if tied and follower and directive and directive.comment.text:
                    follower.follow(directive, stated, tied, below)

    def _renumber_untied(self) -> None:
        changes = filter(None, map(self._before.change_of, self._before.functions))
        if not any(each.shifts_numbers for each in changes):
            return
        for directive in self.directives:
            if not (directive.function or self.is_tied(directive)) and any(
                map(is_virtual, tokens_of(directive.pattern))
            ):
                self.doubt(
                    directive, "registers are numbered anew, and no label says which function it checks"
                )
            change = self._before.change_of(directive.function)
            is_untied = (
                change and change.shifts_numbers and directive.comment.text and not self.is_tied(directive)
            )
            if change and is_untied and (gone := renumber_untied(directive, change)):
                self.doubt(directive, f"it mentions {gone}, which is gone")

    def _follow_positions(self) -> None:
        if not (self._before.text and self.has_changed):
            return
        olds = zip(self._before.stated, parse_partial(self._before.text)[0].directives(), strict=False)
        pointing = [
            (self._current.get(stated.identity), old.line or 0) for stated, old in olds if has_position(old)
        ]
        alive = [(each, line) for each, line in pointing if each and each.comment.text]
        for directive in follow_positions(self._before.text, str(self.module), alive) if alive else ():
            self.doubt(directive, "what it points at has changed")

    def _define_variables(self, final: dict[Hashable, Directive]) -> None:
        for prefixes in dict.fromkeys(run.prefixes for run in self._before.runs):
            history = history_of(self._before.stated, final, prefixes)
            for directive, name in define_before_use(history, self.names.given):
                self.doubt(directive, f"the definition of {name} is gone")

    def _match_again(
        self, final: dict[Hashable, Directive], sections: set[Section], progress: Progress
    ) -> None:
        members: dict[Section, list[Stated]] = {section: [] for section in sections}
        homes: dict[object, Section] = {
            key: each for each in sections for key in (None, *(old.function for old in each.functions))
        }
        for key, directive in final.items():  # a new directive belongs with the others of its function
            section = self._before.sections.get(key) or homes.get(directive.function)
            if section in members:
                members[section].append(Stated.of(directive))
        for section, run in ((each, run) for each in sections for run in each.runs):
            before, after = (
                section.verdicts[run],
                verdict(run, members[section], section.lines(run, after=True)),
            )
            for key in final.keys() & before.passed - after.passed:
                self.doubt(
                    final[key], f"it {'now' if final[key].kind == 'NOT' else 'no longer'} matches the body"
                )
            for each in members[section]:
                if (
                    each.identity in progress.added
                    and each.prefix in run.prefixes
                    and each.identity not in after.passed
                ):
                    self.doubt(
                        progress.added[each.identity],
                        "the one that was put beside it does not match the body",
                    )
            for pattern in after.broken_options - before.broken_options:
                self._doubts.of_run(pattern, f"'{pattern}' is no longer absent from the body")

    def _doubt_lost_notes(self, final: dict[Hashable, Directive]) -> None:
        """llc prints `14 /* CC::al */`, and what it would print for another number is not known."""
        for stated in self._before.stated:
            if "/*" in (was := stated.pattern) and (directive := final.get(stated.identity)):
                now = directive.pattern
                if now.count("/*") < was.count("/*") and now.count(",") >= was.count(","):
                    self.doubt(directive, "llc prints a comment after the operand that changed")
