"""Compares two versions of a test, function by function and prefix by prefix."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Literal, NamedTuple

from mirparse import alignment
from mirparse.comparing import Change, diff
from mirparse.comparing.changes import changes_between
from mirparse.core import Comment, Directive, MachineInstr, Module
from mirparse.memo import collector_paused
from mirparse.reviewing.assertions import Key, by_function_and_prefix, side_of
from mirparse.run_lines import is_for_lit

# The gravest first.
Kind = Literal["unasserted", "runs", "opcodes", "operands", "order", "names", "new", "gone"]


class Difference(NamedTuple):
    """What changed in a function's directives of one prefix, or with no prefix in its body."""

    function: str | None  # None for the IR module, and for the lines that lit reads
    prefix: str | None
    kind: Kind
    gained: dict[str, int]  # by opcode
    lost: dict[str, int]
    changes: list[Change]
    replacements: list[tuple[int, int, str]]  # indices of a `-` and of the `+` in its place, and their opcode
    former_prefix: str | None = None  # if the same runs were checked under another

    @property
    def growth(self) -> int:
        """How many more instructions it has."""
        return sum(self.gained.values()) - sum(self.lost.values())


def review(old: Module, new: Module, *, context: int = 0, ignore: Iterable[str] = ()) -> list[Difference]:
    """Like `diff`, but of the directives too, and blind to their variables' names. Bodies come last."""
    ignore = frozenset(ignore)
    with collector_paused():
        found = [] if "directives" in ignore else [*_of_runs(old, new), *_of_directives(old, new, context)]
        return found + list(_of_bodies(old, new, context, ignore))


def _of_runs(old: Module, new: Module) -> Iterator[Difference]:
    """A changed RUN line or a new XFAIL can switch a test off."""
    olds, news = ([each for each in module.comments() if is_for_lit(each.text)] for module in (old, new))
    pairs = alignment.matches(*([" ".join(each.text.split()) for each in side] for side in (olds, news)))
    changes: list[Change] = []
    for removed, added in alignment.differences(pairs, len(olds), len(news)):
        changes += (*(_change("-", olds[n]) for n in removed), *(_change("+", news[n]) for n in added))
    if changes and old.original_text and new.original_text:  # or else the whole file came or went
        yield Difference(None, None, "runs", {}, {}, changes, [])


def _change(sign: Literal["-", "+"], comment: Comment) -> Change:
    return Change(sign, None, "", comment.text, comment.location.line if comment.location else None)


def _of_directives(old: Module, new: Module, context: int) -> Iterator[Difference]:
    olds, news = map(by_function_and_prefix, (old, new))
    heirs = _heirs(old, new, olds.keys() - news.keys(), news.keys() - olds.keys())
    inherited = {(function, prefix) for (function, _), prefixes in heirs.items() for prefix in prefixes}
    for function, former in news | olds:
        for prefix in heirs.get((function, former), [former] * ((function, former) not in inherited)):
            before, after = olds.get((function, former), []), news.get((function, prefix), [])
            if _spelled(before) != _spelled(after):
                found = _of_prefix(function, prefix, before, after, context)
                yield found._replace(former_prefix=former) if former != prefix else found


def _heirs(old: Module, new: Module, gone: set[Key], come: set[Key]) -> dict[Key, list[str]]:
    """The prefixes that a function has got in place of one, if there is such a one for each of its runs.

    The update script merges prefixes whose output has become the same, and splits those that now differ.
    """
    now, runs = defaultdict[object, list[str]](list), defaultdict[str, list[list[str]]](list)
    for line in (each for each in new.run_lines if each.commands):
        now[line.commands[0].words] += line.prefixes
    for line in old.run_lines:
        for prefix in line.prefixes:
            runs[prefix].append(now[line.commands[0].words])
    heirs = {}
    for function, former in gone:
        by_run = [[each for each in run if (function, each) in come] for run in runs[former]]
        if by_run and all(by_run):
            heirs[function, former] = list(dict.fromkeys(chain.from_iterable(by_run)))
    return heirs


def _of_prefix(
    function: str, prefix: str, before: list[Directive], after: list[Directive], context: int
) -> Difference:
    sides = side_of(before, prefix), side_of(after, prefix)
    changes = changes_between(function, *sides, lambda _: False, context, True)
    opcodes = (
        {each.line: each.instruction for each in side if each.kind != "NOT"} for side in (before, after)
    )
    found = _difference(function, prefix, changes, *opcodes)
    if _asserts(before) and not _asserts(after):
        return found._replace(kind="unasserted")
    return found if before else found._replace(kind="new")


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
