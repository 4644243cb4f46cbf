"""Compares two versions of a test, function by function and prefix by prefix."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from mirparse import alignment
from mirparse.comparing import Change, diff
from mirparse.comparing.changes import changes_between
from mirparse.core import Directive, MachineInstr, Module
from mirparse.memo import collector_paused
from mirparse.reviewing.assertions import by_function_and_prefix, side_of

# The gravest first.
Kind = Literal["unasserted", "opcodes", "operands", "order", "names", "new", "gone"]


class Difference(NamedTuple):
    """What changed in a function's directives of one prefix, or with no prefix in its body."""

    function: str | None  # None for the IR module
    prefix: str | None
    kind: Kind
    gained: dict[str, int]  # by opcode
    lost: dict[str, int]
    changes: list[Change]
    replacements: list[tuple[int, int, str]]  # indices of a `-` and of the `+` in its place, and their opcode

    @property
    def growth(self) -> int:
        """How many more instructions it has."""
        return sum(self.gained.values()) - sum(self.lost.values())


def review(old: Module, new: Module, *, context: int = 0, ignore: Iterable[str] = ()) -> list[Difference]:
    """Like `diff`, but of the directives too, and blind to their variables' names. Bodies come last."""
    ignore = frozenset(ignore)
    with collector_paused():
        found = [] if "directives" in ignore else list(_of_directives(old, new, context))
        return found + list(_of_bodies(old, new, context, ignore))


def _of_directives(old: Module, new: Module, context: int) -> Iterator[Difference]:
    olds, news = map(by_function_and_prefix, (old, new))
    for function, prefix in news | olds:
        before, after = (each.get((function, prefix), []) for each in (olds, news))
        if _spelled(before) == _spelled(after):
            continue
        changes = changes_between(function, side_of(before), side_of(after), lambda _: False, context, True)
        opcodes = (
            {each.line: each.instruction for each in side if each.kind != "NOT"} for side in (before, after)
        )
        found = _difference(function, prefix, changes, *opcodes)
        if _asserts(before) and not _asserts(after):
            found = found._replace(kind="unasserted")
        yield found if before else found._replace(kind="new")


def _spelled(directives: list[Directive]) -> list[tuple[str, list[str]]]:
    return [(each.kind, each.pattern.split()) for each in directives]


def _asserts(directives: list[Directive]) -> bool:
    return any(each.kind != "LABEL" for each in directives)


def _of_bodies(old: Module, new: Module, context: int, ignore: frozenset[str]) -> Iterator[Difference]:
    changes = diff(old, new, context=context, ignore=ignore, moves=True)
    instrs = [
        {
            instr.line: instr
            for part in each.parts
            for function in part.functions
            for instr in function.instructions()
        }
        for each in (old, new)
        if changes
    ]
    for function, group in groupby(changes, lambda change: change.function):
        own = list(group)
        found = _difference(function, None, own, *instrs)
        if own[0][1:] == (function, None, f"name: {function}", None):
            found = found._replace(kind="new" if own[0].sign == "+" else "gone")
        yield found


def _difference(
    function: str | None,
    prefix: str | None,
    changes: list[Change],
    *instrs: dict[int | None, MachineInstr | None] | dict[int | None, MachineInstr],
) -> Difference:
    """`instrs` are each side's, by line."""
    removed, added = (
        {
            n: instr.opcode if (instr := side.get(each.line)) else ""
            for n, each in enumerate(changes)
            if each.sign == sign
        }
        for sign, side in zip("-+", instrs, strict=True)
    )
    had, has = (Counter(filter(None, each.values())) for each in (removed, added))
    olds, news = ([*each] for each in (removed, added))
    pairs = alignment.matches(
        *([(changes[n].block, opcode) for n, opcode in each.items()] for each in (removed, added))
    )
    kind: Kind = (
        "opcodes" if had != has else "operands" if removed or added else "order" if changes else "names"
    )
    replacements = [(olds[x], news[y], added[news[y]]) for x, y in pairs]
    return Difference(
        function,
        prefix,
        kind,
        dict((has - had).most_common()),
        dict((had - has).most_common()),
        changes,
        replacements,
    )
