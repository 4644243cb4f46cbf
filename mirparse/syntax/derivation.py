"""Runs Lark's tables over a sequence of token kinds, and gives the grammar's verdict as plain data."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mirparse import limits
from mirparse.diagnostics import Code
from mirparse.syntax.grammar import END, tables


class Part(NamedTuple):
    """A rule with its parts, or a token by its kind. It covers the tokens from `start` up to `stop`."""

    name: str
    start: int
    stop: int
    parts: "list[Part] | None" = None


class Refusal(NamedTuple):
    """The token at `position` cannot stand there."""

    position: int
    reason: str = ""
    code: Code = "syntax"


def derive(rule: str, kinds: Sequence[str]) -> Part | Refusal:
    _, rules, actions, starts = tables()
    first, last = starts[rule]
    states: list[int] = [first]
    marks: list[int] = [0]  # for each state, how many parts there were when it was entered
    parts: list[Part] = []
    depth, new = 0, tuple.__new__
    for position, kind in enumerate((*kinds, END)):
        if kind == "NOTE":
            if tuple(kinds[position + 1 : position + 2]) in (("NOTE",), ("COMMENT",)):
                return Refusal(position + 1, "no other comment can directly follow a '/* */' comment")
            if actions[states[-1]].get(kind, -1) < 0:
                continue
        elif kind == "RPAR":
            depth -= 1
        elif kind == "LPAR" and (depth := depth + 1) > limits.NESTING:
            return Refusal(position, f"nesting is deeper than the limit of {limits.NESTING} levels", "limit")
        while (action := actions[states[-1]].get(kind)) is not None and action < 0:
            name, symbols = rules[~action]
            if count := len(symbols):
                del states[-count:], marks[-count:]
            if name[0] != "_":  # the parts of the others are left to the rule around them
                own = parts[(first_part := marks[-1]) :]
                del parts[first_part:]
                parts.append(
                    new(Part, (name, own[0][1], own[-1][2], own) if own else (name, position, position, own))
                )
            states.append(actions[states[-1]][name])
            marks.append(len(parts))
            if kind == END and states[-1] == last:
                return parts[0]
        if action is None:
            return Refusal(position)
        parts.append(new(Part, (kind, position, position + 1, None)))
        states.append(action)
        marks.append(len(parts))
    raise AssertionError("the end is never shifted")


def expected_after(rule: str, kinds: Sequence[str]) -> Iterator[str]:
    """The kinds of token that could come next, including END if the text may stop here."""
    _, rules, actions, starts = tables()
    first, last = starts[rule]

    def after(states: list[int], kind: str) -> list[int] | None:
        states = states.copy()
        while (action := actions[states[-1]].get(kind)) is not None and action < 0:
            name, symbols = rules[~action]
            del states[len(states) - len(symbols) :]
            states.append(actions[states[-1]][name])
            if kind == END and states[-1] == last:
                return states
        return None if action is None else [*states, action]

    states = [first]
    for kind in kinds:
        states = (kind != "NOTE" and after(states, kind)) or states
    return (kind for kind in actions[states[-1]] if kind.isupper() and after(states, kind))
