"""A line to compare, with the names that may be renumbered picked out."""

from collections.abc import Callable
from typing import NamedTuple

HOLE = "\0"


class Row(NamedTuple):
    text: str
    template: str  # with a HOLE for each name
    names: tuple[str, ...]
    defined: int  # how many of the names, from the first, this row defines
    head: str  # what stays when the row is changed rather than replaced, such as its opcode

    def filled(self, rename: Callable[[str], str]) -> str:
        return self.template.replace("%", "%%").replace(HOLE, "%s") % tuple(map(rename, self.names))


def mark(name: object) -> str:
    return f"{HOLE}{name}{HOLE}"


def row_of(marked: str, defined: int = 0, head: str = "") -> Row:
    """From text with its names marked. A reference may repeat its prefix, such as `%bb.`, before the mark."""
    if HOLE not in marked:
        return Row(marked, marked, (), defined, head)
    parts = marked.split(HOLE)
    if f".{HOLE}" in marked:
        for position in range(1, len(parts), 2):
            if "." in (name := parts[position]):
                parts[position - 1] = parts[position - 1].removesuffix(name.rstrip("0123456789"))
    return Row("".join(parts), HOLE.join(parts[::2]), tuple(parts[1::2]), defined, head)
