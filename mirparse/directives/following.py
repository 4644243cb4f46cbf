"""Makes tied directives follow their lines: respelled, erased, or joined by new ones."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from functools import partial

from mirparse.core import Directive
from mirparse.directives.changes import FunctionChange
from mirparse.directives.pieces import Number, escaped, fit, pieces_of
from mirparse.directives.printed import Line, tokens_of
from mirparse.directives.respelling import LineChange, Respelled, is_virtual, respelled
from mirparse.directives.ties import Run, Stated, Tie
from mirparse.directives.variables import FreshNames


class Follower:
    """Goes through one run's directives for one function, in order. `done` is shared by all runs."""

    def __init__(self, run: Run, change: FunctionChange, names: FreshNames, done: set[Hashable]) -> None:
        self.run, self.change, self.names, self.done = run, change, names, done
        self.scope: dict[str, str | Number] = {}  # the variables, as they are after the edit

    def follow(self, directive: Directive, stated: Stated, ties: list[Tie], is_next_untied: bool) -> None:
        """`is_next_untied` tells that a NEXT follows it which is tied to nothing."""
        places = [self.change.place(tie.line) for tie in ties]
        alive = [(tie, place) for tie, place in zip(ties, places, strict=True) if place is not None]
        may_edit = stated.identity not in self.done
        if may_edit and alive and (directive.kind == "NEXT" or directive.is_generated):
            with suppress(ValueError):  # matching again will tell
                for line in self.change.take_added(alive[0][1], -1):
                    directive.insert_before(self._pattern_for(line, stated))
        results = [self._respelled(directive, stated, tie, self.change.lines[place]) for tie, place in alive]
        patterns = {each.pattern if each else stated.pattern for each in results}
        if not may_edit:
            return
        self.done.add(stated.identity)
        if patterns <= {""}:
            if directive.kind != "LABEL" or self.change.lines == []:
                directive.erase()
            return
        if len(patterns) == 1 and patterns != {stated.pattern}:
            directive.pattern = patterns.pop()
        if len(alive) < len(ties):
            directive.kind = f"COUNT-{len(alive)}"
        if is_next_untied or (directive.is_generated and not directive.kind.endswith("LABEL")):
            with suppress(ValueError):
                for line in self.change.take_added(alive[-1][1], 1):
                    directive = directive.insert_after(self._pattern_for(line, stated))

    def _respelled(self, directive: Directive, stated: Stated, tie: Tie, line: Line) -> Respelled | None:
        pieces, numbers = pieces_of(stated.pattern, stated.is_literal), self.change.numbers
        own = {piece.defines for piece in pieces}
        variables = {
            name: numbers.get(was, was) if isinstance(was, str) else was
            for name, was in tie.variables.items()
        }
        variables |= {name: self.scope[name] for name in variables if name in self.scope and name not in own}
        if line.text == tie.line.text and variables == tie.variables:
            self.scope.update(variables)
            return None
        shows_line_end = (
            self.run.prints_input or self.run.options.match_full_lines or directive.shows_line_end
        )
        spell = str if stated.is_literal else partial(self._spell, stated)
        new = respelled(pieces, tie, LineChange(tie.line, line, numbers), variables, spell, shows_line_end)
        for name in own:
            self.scope.pop(name, None)
        if new and (
            found := fit(pieces_of(new.pattern, stated.is_literal), new.text, self.scope | variables)
        ):
            self.scope.update(found.variables)
        return new

    def _spell(self, like: Stated, token: str) -> str:
        """A register by its variable if it has one, and by its number only where directives use those."""
        if not is_virtual(token):
            return escaped(token)
        if name := next((name for name, held in reversed(self.scope.items()) if held == token), None):
            return f"[[{name}]]"
        return token if self._uses_numbers(like) else "%{{[0-9]+}}"

    def _uses_numbers(self, like: Stated) -> bool:
        return any(map(is_virtual, tokens_of(like.pattern))) and not any(
            map(_is_register, self.scope.values())
        )

    def _pattern_for(self, line: Line, like: Stated) -> str:
        return "".join(self._spelled_line(line, like)) or "{{  $}}"

    def _spelled_line(self, line: Line, like: Stated) -> Iterator[str]:
        defs = {token for item in line.sections.defs for token in tokens_of(item)} if line.sections else set()
        for token in tokens_of(line.text.strip()):
            if line.sections and token in defs and self._spell(like, token) == "%{{[0-9]+}}":
                name = self.names.take(line.sections.opcode[0])
                self.scope[name] = token
                yield f"[[{name}:%[0-9]+]]"
            else:
                yield self._spell(like, token)


def _is_register(held: str | Number) -> bool:
    return isinstance(held, str) and is_virtual(held or " ")
