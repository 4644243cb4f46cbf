"""What really changed between two modules."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest
from typing import Literal, NamedTuple

from mirparse import alignment
from mirparse.comparing.naming import pair_names
from mirparse.comparing.rows import HOLE, BodyRows, Row, key_rows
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


def _function_changes(
    old: MachineFunction | None, new: MachineFunction | None, options: _Options
) -> Iterator[Change]:
    sides = [function for function in (old, new) if function]
    name = sides[-1].name
    properties = [key for key in _COMPUTED_KEYS if any(key in function for function in sides)]
    old_keys, new_keys = (key_rows(each, properties, options.ignore) if each else [] for each in (old, new))
    old_body, new_body = (BodyRows(each, options.ignore).rows() if each else [] for each in (old, new))
    if not (old and new):
        yield Change("+" if new else "-", name, None, f"name: {name}")
    in_new = {each for row in (*new_keys, *new_body) for each in row.names}
    new_texts, after = list(map(_fill, new_body)), Counter(map(_fill, new_keys))

    def compared(rename: Callable[[str], str]) -> _Comparison:
        old_texts = [_fill(row, rename) for row in old_body]
        before = Counter(_fill(row, rename) for row in old_keys)
        pairs = alignment.matches(old_texts, new_texts)
        keys = (before - after).total() + (after - before).total()
        rewritten = (Counter(old_texts) - Counter(new_texts)).total()
        return _Comparison(
            (len(old_texts) + len(new_texts) - 2 * len(pairs) + keys, rewritten), old_texts, before, pairs
        )

    # The files' own numbering stands unless another gives a smaller diff.
    best = compared(str)
    if best.size[0]:
        fixed = _inputs(old, old_body) | _inputs(new, new_body)
        new_name = pair_names(old_body, new_body, old_keys, new_keys, fixed).new_name
        paired = compared(lambda each: new_name.get(each) or each + "'" * (each in in_new))
        best = paired if paired.size < best.size else best
    yield from _body_changes(name, (old_body, best.texts), (new_body, new_texts), best.pairs, options)
    keys = [Change("-", name, None, text) for text in (best.keys - after).elements()]
    keys += [Change("+", name, None, text) for text in (after - best.keys).elements()]
    yield from sorted(keys, key=lambda change: change.text.partition(":")[0])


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


class _Comparison(NamedTuple):
    size: tuple[int, int]  # the lines of the diff, and those of them that are no mere moves
    texts: list[str]
    keys: Counter[str]
    pairs: list[alignment.Pair]


_Side = tuple[list[Row], list[str]]


def _body_changes(
    name: str, old: _Side, new: _Side, pairs: list[alignment.Pair], options: _Options
) -> Iterator[Change]:
    (old_rows, old_texts), (new_rows, new_texts) = old, new
    gaps = [gap for gap in alignment.gaps(pairs, len(old_texts), len(new_texts)) if gap[0] or gap[1]]
    if not gaps:
        return
    old_blocks, new_blocks = _blocks(*old), _blocks(*new)
    gone = Counter(old_texts[x] for removed, _ in gaps for x in removed)
    come = Counter(new_texts[y] for _, added in gaps for y in added)
    left, arrived = (gone & come if options.moves else Counter[str]() for _ in range(2))

    def line(sign: Sign, y: int) -> Change:
        return _change(sign, name, new_blocks[y], new_texts[y], new_rows[y])

    shown = 0
    for position, (removed, added) in enumerate(gaps):
        yield from (line(" ", y) for y in range(max(shown, added.start - options.context), added.start))
        for x in removed:
            left[old_texts[x]] -= 1
            yield _change(
                "<" if left[old_texts[x]] >= 0 else "-", name, old_blocks[x], old_texts[x], old_rows[x]
            )
        for y in added:
            arrived[new_texts[y]] -= 1
            yield line(">" if arrived[new_texts[y]] >= 0 else "+", y)
        following = gaps[position + 1][1].start if position + 1 < len(gaps) else len(new_texts)
        shown = min(added.stop + options.context, following)
        yield from (line(" ", y) for y in range(added.stop, shown))


def _fill(row: Row, rename: Callable[[str], str] = str) -> str:
    if not row.names:
        return row.template
    return row.template.replace("%", "%%").replace(HOLE, "%s") % tuple(map(rename, row.names))


def _blocks(rows: list[Row], texts: list[str]) -> list[str]:
    """The block that each row is in."""
    found, current = [], ""
    for row, text in zip(rows, texts, strict=True):
        if row.head == "label" and not isinstance(row.node, MachineInstr):
            current = text[1:].removesuffix(":").partition(" (")[0]
        found.append(current)
    return found


def _change(sign: Sign, function: str, block: str, text: str, row: Row) -> Change:
    location = row.node.location if row.node else None
    return Change(sign, function, block, text.removeprefix("%"), location.line if location else None)
