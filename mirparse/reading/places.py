"""Finds where in the file a part of a freshly read function stands."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from mirparse.container.nodes import Mapping, Node, Sequence
from mirparse.model.block import HeaderLine
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record, RecordList
from mirparse.model.statements import Line
from mirparse.model.value import Value
from mirparse.syntax import parser

Path = tuple[str | int, ...]  # keys and list indices, from the function down


class Place(NamedTuple):
    start: int
    end: int


def of_key(function: MachineFunction, path: Path, key_itself: bool = False) -> Place:
    """The value at `path`, or as far down as the file goes."""
    assert function.document
    start = function.document.node_start
    node: Node = function.document.node
    key = Place(start, start)
    for step in path:
        if isinstance(node, Mapping) and isinstance(step, str):
            child = node.find(step)
        else:
            child = node.children[step] if isinstance(node, Sequence) and isinstance(step, int) else None
        if child is None:
            break
        offset, entry = child
        key = Place(start + offset, start + offset + len(entry.key))
        start, node = start + offset + entry.value_offset, entry.value
    return key if key_itself else Place(start, start + node.width)


def key_values(held: Any, path: Path = ()) -> Iterator[tuple[Path, Value]]:
    """Every fragment of MIR in a record's keys, at any depth."""
    if isinstance(held, Value):
        yield path, held
    elif isinstance(held, Record):
        for name, value in held.values.items():
            if value and not isinstance(value, str | int):
                yield from key_values(value, (*path, name))
    elif isinstance(held, RecordList | list | tuple):
        for index, item in enumerate(held):
            yield from key_values(item, (*path, index))


def in_line(
    function: MachineFunction, holder: MachineInstr | HeaderLine, rules: tuple[str, ...], index: int = 0
) -> Place:
    """The `index`th of the parts of a line that one of `rules` derives, however deep."""
    if not function.has_literal_body:
        return of_key(function, ("body",))
    line = holder.line if isinstance(holder, HeaderLine) else holder.origin
    assert line
    found = list(_spans(line, rules))
    start, end = (
        found[index] if index < len(found) else (len(line.text) - len(line.text.lstrip()), len(line.text))
    )
    return Place(holder.offset + start, holder.offset + end)


def of_value(function: MachineFunction, holder: MachineInstr | HeaderLine, value: Value) -> Place:
    """An operand, attribute, memory operand, pointer or list item of a line."""
    if isinstance(holder, HeaderLine):
        line = holder.line
        items: list[object] = [
            *(s.block for s in line.successors or ()),
            *(i.register for i in line.liveins or ()),
        ]
        return in_line(function, holder, ("block_ref", "physical_register"), items.index(value))
    _, operands, _, attributes, accesses = holder.statement
    for rules, values in (
        (("definition", "operand"), operands),
        (("mark", "attribute"), [given for given in attributes if given]),
        (("memory_operand",), accesses),
        (("pointer",), [access.pointer for access in accesses if access.pointer]),
    ):
        for index, candidate in enumerate(values):
            if candidate is value:
                return in_line(function, holder, rules, index)
    return in_line(function, holder, ("instruction",))


def _spans(line: Line, rules: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    stack = [parser.outline("line", line.text)]
    while stack:
        span = stack.pop()
        if span.name in rules:
            yield span.start, span.end
        else:
            stack += reversed(span.parts)
