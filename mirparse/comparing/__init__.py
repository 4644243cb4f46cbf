"""What really changed between two modules."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple

from mirparse import alignment
from mirparse.comparing.body import Body, BodyReader
from mirparse.comparing.keys import key_rows
from mirparse.comparing.meaning import Normaliser
from mirparse.comparing.naming import pair_names
from mirparse.comparing.row import Row
from mirparse.core import MachineFunction, MachineInstr, Module, equal
from mirparse.memo import collector_paused

Sign = Literal["-", "+", " ", "<", ">"]

IGNORABLE = ("debug", "liveness", "flags", "hints", "ir")
_COMPUTED_KEYS = ("noPhis", "isSSA", "noVRegs", "hasFakeUses")


class Change(NamedTuple):
    """A line that only the old (`-`) or only the new (`+`) side has, or context (` `).

    With `moves`, a line that only changed its place is `<` where it left and `>` where it arrived.
    Names are the new side's. One that only the old side has is followed by `'` if the new side
    uses it for something else.
    """

    sign: Sign
    function: str | None  # None for the IR module
    block: str | None  # None for a key
    text: str
    line: int | None = None  # in its own file, for an instruction or a block that was read from one


class _Options(NamedTuple):
    context: int
    ignore: frozenset[str]
    moves: bool


def diff(
    old: Module | MachineFunction,
    new: Module | MachineFunction,
    *,
    context: int = 0,
    ignore: Iterable[str] = (),
    moves: bool = False,
) -> list[Change]:
    """Compare two modules or two functions, ignoring comments, layout, defaults and numbering.

    `ignore` takes any of 'debug', 'liveness', 'flags', 'hints' and 'ir'.
    """
    options = _Options(context, frozenset(ignore), moves)
    if unknown := options.ignore.difference(IGNORABLE):
        raise ValueError(f"cannot ignore '{min(unknown)}'; expected any of {', '.join(IGNORABLE)}")
    with collector_paused():
        if isinstance(old, MachineFunction) and isinstance(new, MachineFunction):
            return list(_function_changes(old, new, options))
        if not (isinstance(old, Module) and isinstance(new, Module)):
            raise TypeError("expected two modules or two functions")
        old.require_whole()
        new.require_whole()
        changes: list[Change] = []
        for before, after in zip_longest(old.parts, new.parts, fillvalue=Module()):
            olds, news = _by_name(before), _by_name(after)
            read_alike = _are_read_alike(before, after)
            for key in olds | news:
                if not (read_alike and equal(olds.get(key), news.get(key))):
                    changes += _function_changes(olds.get(key), news.get(key), options)
            changes += _ir_changes(before.ir, after.ir) if "ir" not in options.ignore else ()
        return changes


def _are_read_alike(old: Module, new: Module) -> bool:
    """Whether equal functions mean the same in both. The IR lends a memory operand its address space."""
    lend_nothing = not any("addrspace" in (module.ir or "") for module in (old, new))
    return old.target is new.target and (old.ir == new.ir or lend_nothing)


def _by_name(module: Module) -> dict[tuple[str, int], MachineFunction]:
    seen = Counter[str]()  # every unnamed function is called ''
    found = {}
    for function in module.functions:
        seen[function.name] += 1
        found[function.name, seen[function.name]] = function
    return found


def _ir_changes(old_ir: str | None, new_ir: str | None) -> Iterator[Change]:
    old, new = ([], []) if old_ir == new_ir else (_ir_lines(old_ir), _ir_lines(new_ir))
    for removed, added in alignment.gaps(alignment.matches(old, new), len(old), len(new)):
        yield from (Change("-", None, None, old[x]) for x in removed)
        yield from (Change("+", None, None, new[y]) for y in added)


def _ir_lines(ir: str | None) -> list[str]:
    tidy = re.sub(r'("[^"]*")|;.*|([ \t]{2,}|\t)', lambda match: match[1] or " " * bool(match[2]), ir or "")
    return [
        line for line in map(str.strip, tidy.split("\n")) if line and not line.startswith("source_filename")
    ]


class _Side(NamedTuple):
    body: Body
    keys: list[Row]
    names: set[str]


def _side(function: MachineFunction | None, properties: list[str], ignore: frozenset[str]) -> _Side:
    if function is None:
        return _Side(Body([], [], [], set()), [], set())
    body = function.derived(BodyReader(Normaliser.of(function, ignore)))
    keys = key_rows(function, properties, ignore, body.names)
    return _Side(body, keys, body.names.union(*[row.names for row in keys]))


class _Comparison(NamedTuple):
    size: tuple[int, int]  # the lines of the diff, and those of them that are no mere moves
    texts: list[str]  # of the old body, in the new side's names
    keys: Counter[str]  # likewise
    gaps: list[tuple[range, range]]


def _compared(old: _Side, new: _Side, renamed: dict[str, str]) -> _Comparison:
    before, after = Counter(_texts(old.keys, renamed)), Counter(_texts(new.keys, {}))
    old_texts, new_texts = _texts(old.body.rows, renamed), _texts(new.body.rows, {})
    gaps = alignment.differences(alignment.matches(old_texts, new_texts), len(old_texts), len(new_texts))
    gone = Counter([old_texts[x] for removed, _ in gaps for x in removed])
    come = Counter([new_texts[y] for _, added in gaps for y in added])
    keys = (before - after).total() + (after - before).total()
    return _Comparison((gone.total() + come.total() + keys, (gone - come).total()), old_texts, before, gaps)


def _texts(rows: list[Row], renamed: dict[str, str]) -> list[str]:
    if not renamed:
        return [row.text for row in rows]
    is_unaffected = renamed.keys().isdisjoint
    return [
        row.text if is_unaffected(row.names) else row.filled(lambda name: renamed.get(name, name))
        for row in rows
    ]


def _function_changes(
    old_function: MachineFunction | None, new_function: MachineFunction | None, options: _Options
) -> Iterator[Change]:
    functions = [function for function in (old_function, new_function) if function]
    name = functions[-1].name
    properties = [key for key in _COMPUTED_KEYS if any(key in function for function in functions)]
    old, new = (_side(each, properties, options.ignore) for each in (old_function, new_function))
    if len(functions) < 2:
        yield Change("+" if new_function else "-", name, None, f"name: {name}")

    # The files' own numbering stands unless another gives a smaller diff.
    best = _compared(old, new, {})
    if _may_be_renumbered(old, new, best):
        fixed = _inputs(old_function, old.body.rows) | _inputs(new_function, new.body.rows)
        paired = pair_names(old.body.rows, new.body.rows, old.keys, new.keys, fixed).new_name
        renamed = {each: paired.get(each) or each + "'" * (each in new.names) for each in old.names}
        if renamed := {first: second for first, second in renamed.items() if first != second}:
            best = min(best, _compared(old, new, renamed), key=lambda comparison: comparison.size)
    yield from _body_changes(name, old.body, new.body, best, options)
    after = Counter(_texts(new.keys, {}))
    keys = [Change("-", name, None, text) for text in (best.keys - after).elements()]
    keys += [Change("+", name, None, text) for text in (after - best.keys).elements()]
    yield from sorted(keys, key=lambda change: change.text.partition(":")[0])


def _may_be_renumbered(old: _Side, new: _Side, found: _Comparison) -> bool:
    """Whether a row that went and one that came differ only in names. Pairing names is slow."""
    gone = {old.body.rows[x] for removed, _ in found.gaps for x in removed} | ({*old.keys} - {*new.keys})
    come = {new.body.rows[y] for _, added in found.gaps for y in added} | ({*new.keys} - {*old.keys})
    templates = {row.template for row in gone - come if row.names}
    if any(row.template in templates for row in come - gone):
        return True
    # Rows that only moved may still be the same under other names.
    return bool(found.gaps) and [row.template for row in old.body.rows] == [
        row.template for row in new.body.rows
    ]


def _inputs(function: MachineFunction | None, rows: list[Row]) -> set[str]:
    """What an excerpt names before it defines it. Only the name says which value or block that is."""
    if not (function and function.is_excerpt):
        return set()
    inputs: set[str] = set()
    defined = {row.names[0] for row in rows if row.head == "label"}
    for row in rows:
        inputs.update(name for name in row.names[row.defined :] if name not in defined)
        defined.update(row.names[: row.defined])
    return inputs


def _body_changes(name: str, old: Body, new: Body, found: _Comparison, options: _Options) -> Iterator[Change]:
    gaps, old_texts = found.gaps, found.texts
    if not gaps:
        return
    new_texts = _texts(new.rows, {})
    old_lines, new_lines = _Lines(name, old, old_texts), _Lines(name, new, new_texts)
    old_line, new_line = old_lines.change, new_lines.change
    gone = Counter(old_lines.identity(x) for removed, _ in gaps for x in removed)
    come = Counter(new_lines.identity(y) for _, added in gaps for y in added)
    left, arrived = (gone & come if options.moves else Counter[str]() for _ in range(2))
    shown = 0
    for position, (removed, added) in enumerate(gaps):
        for y in range(max(shown, added.start - options.context), added.start):
            yield new_line(" ", y)
        for x in removed:
            left[old_lines.identity(x)] -= 1
            yield old_line("<" if left[old_lines.identity(x)] >= 0 else "-", x)
        for y in added:
            arrived[new_lines.identity(y)] -= 1
            yield new_line(">" if arrived[new_lines.identity(y)] >= 0 else "+", y)
        following = gaps[position + 1][1].start if position + 1 < len(gaps) else len(new_texts)
        shown = min(added.stop + options.context, following)
        for y in range(added.stop, shown):
            yield new_line(" ", y)


class _Lines:
    def __init__(self, function: str, body: Body, texts: list[str]) -> None:
        self.function, self.body, self.texts = function, body, texts
        self.blocks = ["", *(texts[n][1:].removesuffix(":").partition(" (")[0] for n in body.labels)]

    def identity(self, index: int) -> str:
        """What a line keeps when it moves. Live-ins and successors move only with their block."""
        if self.body.rows[index].head in ("liveins", "successors"):
            return self.blocks[bisect_right(self.body.labels, index)] + self.texts[index]
        return self.texts[index]

    def change(self, sign: Sign, index: int) -> Change:
        node, block = self.body.nodes[index], self.blocks[bisect_right(self.body.labels, index)]
        if isinstance(node, MachineInstr):
            line = node.line
        else:
            line = location.line if (location := node and node.location) else None
        return Change(sign, self.function, block, self.texts[index].removeprefix("%"), line)
