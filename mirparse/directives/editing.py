"""The one way in which an edit of a test's bodies reaches its directives."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import zip_longest

from mirparse.core import Directive, MachineInstr, Module, parse_partial
from mirparse.diagnostics import Diagnostic, Span
from mirparse.directives.changes import FunctionChange
from mirparse.directives.counting import OperandCounts
from mirparse.directives.following import Follower
from mirparse.directives.mentions import mention
from mirparse.directives.numbering import renumber_untied
from mirparse.directives.positions import follow_positions, has_position
from mirparse.directives.printout import Printout, nodes_of
from mirparse.directives.ties import Run, Stated, Verdict, identity, runs_with_mir, verdict
from mirparse.directives.variables import FreshNames, define_before_use
from mirparse.run_lines import check_runs


class Uncertain(Exception):
    """The edit may not be right for this directive, so it is taken back."""


class EditedTest:
    """Make one before the bodies are edited. Then edit those of `directives` that are not tied, and `finish`.

    Most edits leave most files alone, so the old state is kept as text and only read again if it is needed.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        self._stated = list(map(Stated.of, module.directives()))
        self._text = str(module) if self._stated else ""
        self._nodes = list(nodes_of(module)) if self._stated else []
        self._runs = runs_with_mir(module.run_lines)
        self._warnings: dict[Hashable, Diagnostic] = {}
        self._doubted: dict[Hashable, Directive] = {}
        self.names = FreshNames(each.pattern for each in self._stated)

    # What is known once the bodies are edited

    @cached_property
    def has_changed(self) -> bool:
        return bool(self._stated) and str(self.module) != self._text

    @cached_property
    def _current(self) -> dict[Hashable, Directive]:
        self.has_changed  # noqa: B018 - it must be known before a directive is edited
        return {identity(each): each for each in self.module.directives()} if self._stated else {}

    @cached_property
    def directives(self) -> list[Directive]:
        """Those that may spell MIR, as opposed to assembly or IR."""
        prefixes = {prefix for run in self._runs for prefix in run.prefixes}
        return [each for each in self._current.values() if each.prefix in prefixes]

    @cached_property
    def _old(self) -> Module:
        if not self.has_changed:
            return self.module
        old = parse_partial(self._text, llvm=self.module.llvm)[0]
        for part, edited in zip(old.parts, self.module.parts, strict=False):
            part.triple = edited.triple
        return old

    @cached_property
    def _printouts(self) -> dict[bool, Printout]:
        twins = dict(zip(nodes_of(self._old), self._nodes, strict=False))
        styles = {run.is_simplified for run in self._runs} if self._nodes else ()
        return {style: Printout(self._old, self.module, twins, style) for style in sorted(styles)}

    @cached_property
    def _changes(self) -> dict[object, FunctionChange]:
        return next((each.changes for each in self._printouts.values()), {})

    @cached_property
    def _verdicts(self) -> dict[Run, Verdict]:
        runs = self._runs if self._nodes else ()
        return {run: verdict(run, self._stated, self._printouts[run.is_simplified].before) for run in runs}

    def is_tied(self, directive: Directive) -> bool:
        """Whether it matched a line of the bodies. It then follows that line by itself."""
        return any(identity(directive) in each.ties for each in self._verdicts.values())

    def tied_instruction(self, directive: Directive) -> MachineInstr | None:
        nodes = (
            tie.line.node
            for each in self._verdicts.values()
            for tie in each.ties.get(identity(directive), ())
        )
        return next((node for node in nodes if isinstance(node, MachineInstr)), None)

    @cached_property
    def counts(self) -> OperandCounts:
        return OperandCounts(self._old, [each.pattern for each in self._stated])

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

    def doubt(self, directive: Directive, why: str) -> None:
        self._doubted[identity(directive)] = directive
        self._warn(identity(directive), f"this directive may now be stale: {why}", directive.comment.span())

    def _warn(self, key: Hashable, message: str, span: Span) -> None:
        self._warnings.setdefault(key, Diagnostic("stale-directive", message, span, "warning"))

    def doubt_what_is_not_read(self, glob: str) -> None:
        """Warn where a word of the edit stands on a RUN line, in assembly, or in what could not be parsed."""
        if self.has_changed or not glob.islower():  # assembly is full of words such as `s32`
            for each in set(self._current.values()).difference(self.directives):
                if word := mention(each.pattern, glob):
                    self.doubt(each, f"it mentions {word}, but checks no MIR")
        for run in check_runs(self.module.run_lines):
            given = (each for each in run.filecheck.arguments if "check-prefix" not in each)
            if word := next(filter(None, (mention(each.removeprefix("-D"), glob) for each in given)), None):
                self._doubt_run(word, f"it gives FileCheck a pattern with {word}")
        for span in _unread_lines(self.module):
            if word := mention(span.source.text[span.start : span.end], glob):
                self._warn(span, f"{word} is left as it is here, as this could not be read", span)

    def doubt_mentions(self, directives: Iterable[Directive], glob: str, why: str) -> None:
        for each in directives:
            if (word := mention(each.pattern, glob)) and not self.is_tied(each):
                self.doubt(each, f"it mentions {word}, {why}")

    def doubt_changed_lines(self, of_instructions: bool) -> None:
        """Warn of untied directives that may describe what a pass makes of a changed line."""
        if not self.has_changed:
            return
        unedited: dict[object, list[Directive]] = {}
        for stated in filter(self._is_as_stated, self._stated):
            directive = self._current[stated.identity]
            unedited.setdefault(directive.function, []).append(directive)
        for function, change in self._changes.items():
            for word, is_opcode in dict.fromkeys(change.words()):
                if of_instructions or not is_opcode:
                    own = (*unedited.get(function, ()), *unedited.get(None, ()))
                    self.doubt_mentions(own, word, f"where '{change.old.function.name}' was edited")
        for run in check_runs(self.module.run_lines):
            prefixes = run.filecheck.prefixes
            if run.output == "other" and any(each.prefix in prefixes for each in self._stated):
                self._doubt_run(
                    prefixes[0], f"{', '.join(prefixes)} checks no MIR, so it cannot follow the edit"
                )

    def _doubt_run(self, word: str, why: str) -> None:
        lines = [each for each in self.module.comments() if "RUN:" in each.text or "DEFINE:" in each.text]
        comment = next((each for each in lines if word in each.text), None)
        comment = comment or next((each for each in lines if "FileCheck" in each.text), None)
        self._warn(why, f"this run may now fail: {why}", comment.span() if comment else self.module.span())

    # The rest

    def finish(self) -> list[Diagnostic]:
        """Make tied directives follow, match again, and give the warnings."""
        is_edited = any(
            each.identity in self._current and not self._is_as_stated(each) for each in self._stated
        )
        if self.has_changed or is_edited:
            self._follow_ties()
            self._define_variables()
            self._follow_positions()
            self._match_again()
            self._doubt_lost_notes()
        erased = {key for key, directive in self._doubted.items() if not directive.comment.text}
        warnings = (warning for key, warning in self._warnings.items() if key not in erased)
        return sorted(warnings, key=lambda each: each.line)

    def _is_as_stated(self, stated: Stated) -> bool:
        directive = self._current.get(stated.identity)
        return bool(directive and directive.comment.text and directive.pattern == stated.pattern)

    def _follow_ties(self) -> None:
        done = {each.identity for each in self._stated if not self._is_as_stated(each)}
        for run, (ties, _, _) in self._verdicts.items():
            printout = self._printouts[run.is_simplified]
            followers = {key: Follower(run, each, self.names, done) for key, each in printout.changes.items()}
            own = [each for each in self._stated if each.prefix in run.prefixes and each.kind != "NOT"]
            for stated, below in zip_longest(own, own[1:]) if followers else ():
                tied, directive = ties.get(stated.identity), self._current.get(stated.identity)
                follower = tied and followers.get(printout.homes.get(tied[0].line.node))
                if tied and follower and directive and directive.comment.text:
                    is_next_untied = bool(below and below.kind == "NEXT" and below.identity not in ties)
                    follower.follow(directive, stated, tied, is_next_untied)
        for directive in self.directives:
            change = self._changes.get(directive.function)
            is_loose = change and directive.comment.text and not self.is_tied(directive)
            if change and is_loose and (gone := renumber_untied(directive, change)):
                self.doubt(directive, f"it mentions {gone}, which is gone")

    def _define_variables(self) -> None:
        places = {each.identity: index for index, each in enumerate(self._stated)}
        for prefixes in dict.fromkeys(run.prefixes for run in self._runs):
            history: list[tuple[str, Directive | None]] = []
            done = 0
            for key, directive in self._final.items():
                place = places.get(key)
                if place is not None and place >= done:
                    erased = (each for each in self._stated[done:place] if each.identity not in self._final)
                    history += [(each.pattern, None) for each in erased if each.prefix in prefixes]
                    done = place + 1
                if directive.prefix in prefixes:
                    history.append(("" if place is None else self._stated[place].pattern, directive))
            for directive, name in define_before_use(history, self.names.given):
                self.doubt(directive, f"the definition of {name} is gone")

    @cached_property
    def _final(self) -> dict[Hashable, Directive]:
        """The directives once none is added or erased any more."""
        return {identity(each): self._current.get(identity(each), each) for each in self.module.directives()}

    def _follow_positions(self) -> None:
        is_of_errors = any(each.must_fail for line in self.module.run_lines for each in line.commands)
        if not (is_of_errors and self.has_changed and any(map(has_position, self.directives))):
            return
        lines = {
            stated.identity: old.line
            for stated, old in zip(self._stated, self._old.directives(), strict=False)
        }
        pointing = [
            (each, line)
            for each in self.directives
            if has_position(each) and (line := lines.get(identity(each)))
        ]
        for directive in follow_positions(self._text, str(self.module), pointing):
            self.doubt(directive, "what it points at has changed")

    def _doubt_lost_notes(self) -> None:
        """llc prints `14 /* CC::al */`, and what it would print for another number is not known."""
        for stated in (each for each in self._stated if "/*" in each.pattern):
            directive = self._current.get(stated.identity)
            now = directive.pattern if directive and directive.comment.text else stated.pattern
            if (
                directive
                and now.count("/*") < stated.pattern.count("/*")
                and now.count(",") >= stated.pattern.count(",")
            ):
                self.doubt(directive, "llc prints a comment after the operand that changed")

    def _match_again(self) -> None:
        directives = self._final
        stated = list(map(Stated.of, directives.values())) if self._verdicts else []
        for run, before in self._verdicts.items():
            after = verdict(run, stated, self._printouts[run.is_simplified].after)
            for key in directives.keys() & before.passed - after.passed:
                is_not = directives[key].kind == "NOT"
                self.doubt(directives[key], f"it {'now' if is_not else 'no longer'} matches the body")
            for pattern in after.broken_options - before.broken_options:
                self._doubt_run(pattern, f"'{pattern}' is no longer absent from the body")


def _unread_lines(module: Module) -> Iterable[Span]:
    source = module.span().source
    lines = (
        line.strip()
        for function in module.functions
        for block in function.blocks
        for line in block.unread_lines
    )
    spans = [Span(source, at, at + len(line)) for line in lines if (at := source.text.find(line)) >= 0]
    for start in module.unread_documents:
        end = source.text.find("\n---", start.start)
        spans.append(Span(source, start.start, len(source.text) if end < 0 else end))
    return spans
