"""What really changed between two modules."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from mirparse import alignment
from mirparse.comparing.body import BodyReader
from mirparse.comparing.changes import NO_SIDE, Change, Side, Sign, changes_between
from mirparse.comparing.keys import key_rows
from mirparse.comparing.meaning import Normaliser
from mirparse.comparing.row import Row
from mirparse.core import MachineFunction, Module, equal
from mirparse.memo import collector_paused

__all__ = ["IGNORABLE", "Change", "Sign", "diff"]

IGNORABLE = ("debug", "liveness", "flags", "hints", "ir", "masks", "directives")
_COMPUTED_KEYS = ("noPhis", "isSSA", "noVRegs", "hasFakeUses")


class _Options(NamedTuple):
    context: int
    ignore: frozenset[str]
    moves: bool
    keeps_numbers: bool


def diff(
    old: Module | MachineFunction,
    new: Module | MachineFunction,
    *,
    context: int = 0,
    ignore: Iterable[str] = (),
    moves: bool = False,
    keeps_numbers: bool = False,
) -> list[Change]:
    """Compare two modules or two functions, ignoring comments, layout, defaults and numbering.

    `ignore` takes any of 'debug', 'liveness', 'flags', 'hints', 'ir' and 'masks'. `keeps_numbers` is for
    two stages of one compilation, between which only blocks are renumbered.
    """
    options = _Options(context, frozenset(ignore), moves, keeps_numbers)
    if unknown := options.ignore.difference(IGNORABLE):
        raise ValueError(f"cannot ignore '{min(unknown)}'; expected any of {', '.join(IGNORABLE)}")
    with collector_paused():
        if isinstance(old, MachineFunction) and isinstance(new, MachineFunction):
            return _function_changes(old, new, options)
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


def _side(function: MachineFunction | None, properties: list[str], ignore: frozenset[str]) -> Side:
    if function is None:
        return NO_SIDE
    body = function.derived(BodyReader(Normaliser.of(function, ignore)))
    return Side(body, key_rows(function, properties, ignore, body.names))


def _function_changes(
    old_function: MachineFunction | None, new_function: MachineFunction | None, options: _Options
) -> list[Change]:
    functions = [function for function in (old_function, new_function) if function]
    name = functions[-1].name
    properties = [key for key in _COMPUTED_KEYS if any(key in function for function in functions)]
    old, new = (_side(each, properties, options.ignore) for each in (old_function, new_function))
    inputs = _inputs(old_function, old.body.rows) | _inputs(new_function, new.body.rows)

    def is_fixed(name: str) -> bool:
        return name in inputs or (options.keeps_numbers and not name.startswith("%bb."))

    lone = [Change("+" if new_function else "-", name, None, f"name: {name}")] * (len(functions) < 2)
    return lone + changes_between(name, old, new, is_fixed, options.context, options.moves)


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
