"""Makes tied directives follow their lines: respelled, erased, or joined by new ones."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from mirparse.core import Comment, Directive
from mirparse.directives.baseline import Section
from mirparse.directives.changes import FunctionChange
from mirparse.directives.pieces import Number, Variables, check_pattern, escaped, fit, pieces_of
from mirparse.directives.printed import PrintedLine, tokens_of
from mirparse.directives.respelling import Respelled, Respelling, is_virtual, respelled
from mirparse.directives.ties import Stated, Tie, TiedRun
from mirparse.directives.variables import FreshNames


class Progress:
    """What the followers of all runs share."""

    def __init__(self, names: FreshNames, owners: Mapping[Any, object], edited: set[Comment]) -> None:
        self.names = names
        self.owners = owners  # for each new instruction, the one that it was made for, if that is known
        self.edited = edited  # the identities of directives that are not to be edited again
        self.checked = defaultdict[Hashable, set[str]](set)  # by a new line's key, the prefixes that check it
        self.added: dict[Comment, Directive] = {}  # by each new directive's comment, the one beside it


def follow_ties(section: Section, directives: Mapping[Comment, Directive], progress: Progress) -> None:
    homes = {node: old for old in section.functions for node in old.nodes}
    for run, verdict in section.verdicts.items():
        followers: dict[FunctionChange, _Follower] = {}
        own = [each for each in section.runs[run] if each.kind != "NOT"]
        for stated, below in zip_longest(own, own[1:]):
            ties, directive = verdict.ties.get(stated.comment), directives.get(stated.comment)
            if not (ties and directive) or directive.is_erased:
                continue
            old = homes.get(ties[0].line.node)
            if change := old and old.printed(run.is_simplified).change:
                if change not in followers:
                    followers[change] = _Follower(run, change, progress)
                followers[change].follow(directive, stated, ties, below)


class _Follower:
    """Goes through one run's directives for one function, in order."""

    def __init__(self, run: TiedRun, change: FunctionChange, progress: Progress) -> None:
        self.run, self.change, self.progress = run, change, progress
        self.scope: dict[str, str | Number] = {}  # the variables, as they are after the edit
        self._names: dict[str, str] = {}  # the last variable that was given each register

    def follow(self, directive: Directive, stated: Stated, ties: list[Tie], below: Stated | None) -> None:
        """`below` is the run's next directive."""
        places = [self.change.place(tie.line) for tie in ties]
        alive = [(tie, place) for tie, place in zip(ties, places, strict=True) if place is not None]
        may_edit = stated.comment not in self.progress.edited
        next_kind = below.kind if below else ""
        if may_edit and alive and directive.kind in ("", "NEXT", "DAG"):
            self._add(directive, stated, alive[0][1], -1, is_needed=directive.kind == "NEXT")
        # Even one that is not to be edited again defines variables.
        results = [self._respelled(directive, stated, tie, self.change.lines[place]) for tie, place in alive]
        patterns = {each.pattern if each else stated.pattern for each in results}
        if not may_edit:
            return
        self.progress.edited.add(stated.comment)
        if not any(patterns):  # all that it showed is gone
            if directive.kind != "LABEL" or not self.change.lines:
                directive.erase()
            return
        if len(patterns) == 1 and patterns != {stated.pattern}:
            directive.pattern = patterns.pop()
        if len(alive) < len(ties):
            directive.kind = f"COUNT-{len(alive)}"
        if next_kind != "SAME" and (directive.kind != "LABEL" or next_kind == "NEXT"):
            self._add(directive, stated, alive[-1][1], 1, is_needed=next_kind == "NEXT")

    def _add(self, directive: Directive, stated: Stated, place: int, step: int, is_needed: bool) -> None:
        """Directives for the new lines on one side of its own. `is_needed` tells that a NEXT spans them."""
        node, anchor = self.change.lines[place].node, directive
        is_adjacent = is_needed or directive.is_generated
        shows_operands = len(stated.pattern.split()) > 1
        for line in self.change.added_beside(place, step):
            # A pass may delete what was made for another instruction, so only that one's directive adds it.
            owner = self.progress.owners.get(line.node)
            is_own = owner is node and shows_operands
            is_wanted = is_own or (is_adjacent and (owner in (node, None) or self.run.prints_input))
            if not is_wanted or not self.run.prefixes.isdisjoint(self.progress.checked[line.key]):
                continue
            with suppress(ValueError):  # matching again will tell
                kind, is_whole = directive.kind, self.run.prints_input or directive.shows_line_end
                pattern = self._pattern_for(line, stated, is_whole)
                new = directive.insert_before(pattern) if step < 0 else anchor.insert_after(pattern)
                if not is_adjacent and kind in ("", "SAME"):  # a pass may put other lines between them
                    directive.kind, new.kind = kind, ""
                anchor = new
                self.progress.checked[line.key].add(directive.prefix)
                self.progress.added[new.comment] = directive

    def _respelled(
        self, directive: Directive, stated: Stated, tie: Tie, line: PrintedLine
    ) -> Respelled | None:
        own, numbers = check_pattern(stated.pattern, stated.is_literal).defines, self.change.numbers
        variables = {
            name: numbers.get(was, was) if isinstance(was, str) else was
            for name, was in tie.variables.items()
        }
        variables |= {name: self.scope[name] for name in variables if name in self.scope and name not in own}
        if line.text == tie.line.text and variables == tie.variables:
            self._define(variables)
            return None
        shows_line_end = (
            self.run.prints_input or self.run.options.match_full_lines or directive.shows_line_end
        )
        new = respelled[
            Respelling(
                stated.pattern,
                stated.is_literal,
                shows_line_end,
                old=tie.line._replace(node=None),
                new=line._replace(node=None),
                shown=range(tie.start, tie.end),
                old_variables=tuple(tie.variables.items()),
                new_variables=tuple(variables.items()),
                numbers=tuple((each, numbers[each]) for each in tokens_of(tie.line.text) if each in numbers),
                registers=tuple(
                    (each, self._spell(stated, each)) for each in tokens_of(line.text) if is_virtual(each)
                ),
            )
        ]
        for name in own:
            self.scope.pop(name, None)
        if new and not stated.is_literal:
            new_pieces = pieces_of(new.pattern)
            used = {name: self.scope[name] for each in new_pieces for name in each.uses if name in self.scope}
            if found := fit(new_pieces, new.text, used | variables):
                self._define(found.variables)
        return new

    def _spell(self, like: Stated, token: str) -> str:
        """A register by its variable if it has one, and by its number only where directives use those."""
        if not is_virtual(token):
            return escaped(token)
        if (name := self._names.get(token)) and self.scope.get(name) == token:
            return f"[[{name}]]"
        return token if self._uses_numbers(like) else "%{{[0-9]+}}"

    def _uses_numbers(self, like: Stated) -> bool:
        return not self._names and any(map(is_virtual, tokens_of(like.pattern)))

    def _define(self, variables: Variables) -> None:
        self.scope.update(variables)
        self._names |= {
            held: name for name, held in variables.items() if isinstance(held, str) and is_virtual(held)
        }

    def _pattern_for(self, line: PrintedLine, like: Stated, is_whole: bool) -> str:
        """Unless it `is_whole` it ends with the explicit operands, as a pass may change what follows."""
        text, parts = line.text, line.sections
        if parts and not is_whole and (rest := parts.tail or parts.memory):
            text = text[: text.index(f" {rest[0]}")].removesuffix(" ::").rstrip(",")
        return "".join(self._spelled_line(line._replace(text=text), like)) or "{{  $}}"

    def _spelled_line(self, line: PrintedLine, like: Stated) -> Iterator[str]:
        defs = {token for item in line.sections.defs for token in tokens_of(item)} if line.sections else set()
        for token in tokens_of(line.text.strip()):
            if line.sections and token in defs and self._spell(like, token) == "%{{[0-9]+}}":
                name = self.progress.names.take(line.sections.opcode[0])
                self._define({name: token})
                yield f"[[{name}:%[0-9]+]]"
            else:
                yield self._spell(like, token)
