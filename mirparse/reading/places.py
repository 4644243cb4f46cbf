"""Finds where in the file a part of a function stands, as it was read."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from mirparse.container.nodes import Mapping, Node, Sequence
from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record, RecordList
from mirparse.model.written import WrittenLine
from mirparse.syntax.build_lines import OPERAND_RULES, WORD_RULES
from mirparse.syntax.parser import Span
from mirparse.values.base import Value

Path = tuple[str | int, ...]  # keys and list indices, from the function down
# Of a line: a value in it, an operand's index, a flag, or a rule of the grammar such as 'opcode'.
Part = Value | int | str


class Place(NamedTuple):
    start: int
    end: int


def path_of(record: Record) -> Path:
    if isinstance(record, MachineFunction):
        return ()
    owner = record._owner
    holder, held = (owner._parent, owner) if isinstance(owner, RecordList) else (owner, record)
    name = next((name for name, each in holder._keys.items() if each is held), "")
    return (*path_of(holder), name, *([held.index(record)] if isinstance(held, RecordList) else []))


def _descend(function: MachineFunction, path: Path) -> tuple[Place, int, Node | None]:
    """The key at `path`, and the start and the node of its value; or as far down as the file goes."""
    start, document = function._written.start, function._written.document
    node, key = document and document.node, Place(start, start)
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
    return key, start, node


def of_key(function: MachineFunction, path: Path, key_itself: bool = False) -> Place:
    key, start, node = _descend(function, path)
    return key if key_itself or node is None else Place(start, start + node.width)


def repeated_keys(function: MachineFunction, seen: set[int]) -> Iterator[tuple[Path, Place, int]]:
    """Each key that is given again in one mapping: its path, its place, and where it first stood.

    Equal text shares one node, so those that are fine are noted in `seen` and passed over from then on.
    """
    _, start, root = _descend(function, ())
    pending: list[tuple[Path, int, Node | None]] = [((), start, root)]
    while pending:
        path, start, node = pending.pop()
        firsts: dict[str, int] = {}
        for index, (offset, entry) in enumerate(
            node.children if isinstance(node, Mapping | Sequence) else ()
        ):
            here = (*path, entry.key if isinstance(node, Mapping) else index)
            if entry.key and (earlier := firsts.setdefault(entry.key, offset)) != offset:
                yield here, Place(start + offset, start + offset + len(entry.key)), start + earlier
            if isinstance(entry.value, Mapping | Sequence) and id(entry.value) not in seen:
                pending.append((here, start + offset + entry.value_offset, entry.value))
        if isinstance(node, Mapping) and node.decoded and len(firsts) == len(node.children):
            seen.add(id(node))


def key_values(record: Record) -> Iterator[tuple[Path, Value]]:
    """Every fragment of MIR in the record's own known keys, with its path from the record."""
    for name, held in record._keys.items():
        if isinstance(held, Value):
            yield (name,), held
        elif type(held) is tuple:
            yield from (((name, n), each) for n, each in enumerate(held) if isinstance(each, Value))


def in_body(function: MachineFunction, node: MachineInstr | MachineBasicBlock, part: Part) -> Place:
    lines = (
        [node._written] if isinstance(node, MachineInstr) else [each.written for each in node._written.header]
    )
    if not (lines and lines[0] and lines[0].source):
        return of_key(function, ("body",))
    for written in filter(None, lines):
        if span := _span_of(written, part):
            return Place(written.offset + span.start, written.offset + span.end)
    return Place(lines[0].offset + len(lines[0].margin), lines[0].offset + len(lines[0].line.text.rstrip()))


def _span_of(written: WrittenLine, part: Part) -> Span | None:
    line = written.line
    whole = line.outline()
    found: list[Span] = []
    if isinstance(part, str):
        words = [word for each in whole.all("instruction") for word in each.all(*WORD_RULES)]
        spelled = [
            each for each in words or whole.find("block_attribute") if line.text.startswith(part, each.start)
        ]
        found = words[-1:] if part == "opcode" else whole.find(part) or spelled
    elif instruction := line.instruction:
        operands = whole.find(*OPERAND_RULES)
        if isinstance(part, int):
            return operands[part] if part < len(operands) else None
        accesses = instruction.memory_operands
        for spans, values in (
            (operands, instruction.operands),
            (whole.find("mark", "attribute"), [given for _, given in instruction.attributes.present()]),
            (whole.find("pointer"), [access.pointer for access in accesses if access.pointer]),
            (whole.find("memory_operand"), accesses),
        ):
            found += [span for span, value in zip(spans, values, strict=False) if _holds(value, part)]
    else:
        items = [
            *(each.block for each in line.successors or ()),
            *(each.register for each in line.liveins or ()),
        ]
        spans = whole.find("block_ref", "physical_register")
        found = [span for span, value in zip(spans, items, strict=False) if value is part]
    return found[0] if found else None


def _holds(value: object, part: Value) -> bool:
    return isinstance(value, Value) and any(each is part for each in value.walk())


def written_tokens(node: MachineInstr) -> list[tuple[str, str]]:
    """The kind and the text of each token of its line, for rules on how something is spelled."""
    if not node._written:
        return []
    lexer = node._written.line.parser.lexer
    return [(lexer.kinds[token], token) for token in lexer.tokens(node._written.line.text)]


def gap_after(node: MachineInstr, token: str) -> int:
    """The most characters that stand between such a token of its line and the next one."""
    if not node._written:
        return 0
    line = node._written.line
    spans = pairwise(line.parser.lexer.spans(line.text))
    gaps = (following - end for (start, end), (following, _) in spans if line.text[start:end] == token)
    return max(gaps, default=0)


def content_id(record: Record) -> int:
    """The same for records that were read from the same text, and hold nothing that can change."""
    return id(record._keys)
