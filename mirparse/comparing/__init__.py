"""What really changed between two modules."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from mirparse import alignment
from mirparse.comparing.naming import pair_names
from mirparse.comparing.rows import HOLE, BodyRows, Row, key_rows
from mirparse.memo import collector_paused
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.module import Module

Sign = Literal["-", "+"]

_COMPUTED_KEYS = ("noPhis", "isSSA", "noVRegs", "hasFakeUses")


class Change(NamedTuple):
    """A line that only the old (`-`) or only the new (`+`) side has.

    Names are the new side's. One that only the old side has is followed by `'` if the new side
    uses it for something else.
    """

    sign: Sign
    function: str | None  # None for the IR module
    block: str | None  # None for a key
    text: str
    line: int | None = None  # in its own file, for an instruction or a block that was read from one


def diff(old: Module | MachineFunction, new: Module | MachineFunction) -> list[Change]:
    """Compare two modules or two functions, ignoring comments, layout, defaults and numbering."""
    with collector_paused():
        if isinstance(old, MachineFunction) and isinstance(new, MachineFunction):
            return list(_function_changes(old, new))
        if not (isinstance(old, Module) and isinstance(new, Module)):
            raise TypeError("expected two modules or two functions")
        changes = list(_ir_changes(old.ir, new.ir))
        for name in dict.fromkeys(function.name for function in (*old.functions, *new.functions)):
            changes += _function_changes(old.functions.get(name), new.functions.get(name))
        return changes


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


def _function_changes(old: MachineFunction | None, new: MachineFunction | None) -> Iterator[Change]:
    sides = [function for function in (old, new) if function]
    name = sides[-1].name
    properties = [key for key in _COMPUTED_KEYS if any(key in function for function in sides)]
    old_keys, new_keys = (key_rows(function, properties) if function else [] for function in (old, new))
    old_body, new_body = (BodyRows(function).rows() if function else [] for function in (old, new))
    if not (old and new):
        yield Change("+" if new else "-", name, None, f"name: {name}")

    new_name = pair_names(old_body, new_body, old_keys, new_keys).new_name
    in_new = {each for row in (*new_keys, *new_body) for each in row.names}

    def renamed(row: Row) -> str:
        return _fill(row, lambda each: new_name.get(each) or each + "'" * (each in in_new))

    before, after = Counter(map(renamed, old_keys)), Counter(map(_fill, new_keys))
    keys = [Change("-", name, None, text) for text in (before - after).elements()]
    keys += [Change("+", name, None, text) for text in (after - before).elements()]
    yield from sorted(keys, key=lambda change: change.text.partition(":")[0])

    old_texts, new_texts = list(map(renamed, old_body)), list(map(_fill, new_body))
    old_blocks, new_blocks = _blocks(old_body, old_texts), _blocks(new_body, new_texts)
    for removed, added in alignment.gaps(
        alignment.matches(old_texts, new_texts), len(old_texts), len(new_texts)
    ):
        yield from (_change("-", name, old_blocks[x], old_texts[x], old_body[x]) for x in removed)
        yield from (_change("+", name, new_blocks[y], new_texts[y], new_body[y]) for y in added)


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
