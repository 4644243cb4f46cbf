"""Prints a body as it was written, with its edits in place."""

import re
from collections.abc import Sequence
from functools import reduce

from mirparse import alignment
from mirparse.core.block import MachineBasicBlock
from mirparse.core.body_trivia import with_braces
from mirparse.core.comments import spelled
from mirparse.core.function import MachineFunction
from mirparse.core.instruction import MachineInstr
from mirparse.core.printing import canonical
from mirparse.core.printing.repairs import Repairs
from mirparse.core.written import HeaderLine
from mirparse.diagnostics import LINE
from mirparse.syntax.line import Line
from mirparse.syntax.patching import (
    patch_comment,
    patch_instruction,
    patch_label,
    patch_list,
    respelled,
    spelling,
    with_comment,
)
from mirparse.values.base import Value
from mirparse.values.statements import joined_successors


def margin_of(text: str) -> str:
    return text.removesuffix(text.lstrip(" \t"))


class BodyPrinter:
    """New lines take their indentation from their neighbours, and `newline` from the file."""

    def __init__(self, function: MachineFunction | None, repairs: Repairs, indent: int, newline: str) -> None:
        self.function = function
        self.repairs = repairs
        self.source = function._written.source if function else None
        self.label_margin = " " * indent
        self.code_margin = " " * (indent + 2)
        self.indent = indent
        self.newline = newline
        self.pieces: list[str] = []

    def body(self, indent_is_stated: bool) -> str:
        function = self.function
        assert function
        if not function._usage.revision:
            return (spelled(function._written.empty_body or "")) + "".join(
                map(_as_read, function._blocks._items)
            )
        self._add(spelled(function._written.empty_body or ""))
        previous = None
        for block in function._blocks._items:
            is_new = previous and not (previous._written.source is block._written.source is self.source)
            if is_new and not re.search(r"[\r\n][ \t]*[\r\n]+\Z", "".join(self.pieces[-3:])):
                self._add(self.newline)
            self.block(block)
            previous = block
        return self._fitted("".join(self.pieces), first=not indent_is_stated)

    def block(self, block: MachineBasicBlock) -> None:
        written = block._written
        is_dump = written.header and written.header[0].line.parser.dialect
        if written.source is None or is_dump or (self.function and written.source is not self.source):
            # Its spacing is not this file's.
            lines = canonical.block_text(block, self.repairs).split("\n")[:-1]
            self._add("".join((line and self.label_margin + line[2:]) + self.newline for line in lines))
            return
        self.code_margin = _first_margin(block) or self.code_margin
        self._header(block)
        self._add(spelled(written.lead))
        margin = self.code_margin
        in_bundle = False
        heads = canonical.bundle_heads(block)
        for instr in block.instructions:
            above = spelled(instr._above) if instr._above else ""
            if written.unread_lines:  # its braces may not balance, so they stay as they are
                opens = bool(instr._line and instr._line.opens_bundle)
                self._add(above)
                self._add(self.instruction(instr, opens, margin))
                continue
            if in_bundle or "}" in above:
                above = with_braces(above, in_bundle and not instr._joined, f"{margin}}}{self.newline}")
                in_bundle &= instr._joined
            opens = instr in heads and not in_bundle
            text = self.instruction(instr, opens, margin + "  " * in_bundle)
            if above:
                self._add(above)
            self._add(text)
            if not in_bundle:
                margin = margin_of(text) or margin
            in_bundle |= opens
        tail = spelled(written.tail)
        self._add(tail if written.unread_lines else with_braces(tail, in_bundle, f"{margin}}}{self.newline}"))

    def instruction(self, instr: MachineInstr, opens: bool, margin: str) -> str:
        line = instr._line
        statement = self.repairs.get(instr, instr._content) if self.repairs else instr._content
        if line is None or line.parser.dialect:
            return margin + with_comment(str(statement) + " {" * opens, instr.comment) + self.newline
        text = line.text
        if statement is not line.instruction or opens != line.opens_bundle or instr._comment != line.comment:
            text = patch_instruction(line, statement, opens, instr.comment)
        if instr._source is not self.source and self.function:
            text = margin + text.strip() + self.newline
        return text

    def _add(self, text: str) -> None:
        """Statements that shared a line go on sharing it; the second has no indentation."""
        if not text:
            return
        if self.pieces and self.pieces[-1][-1] not in "\r\n":
            last = self.pieces[-1].rpartition("\n")[2].rstrip()
            if text[0] in " \t\r\n" or ";" in last or not last.endswith((":", "{", "}")):
                self.pieces[-1] = self.pieces[-1].rstrip(" \t") + self.newline
        self.pieces.append(text)

    def _header(self, block: MachineBasicBlock) -> None:
        first, *lists = block._written.header
        label = first.line
        self.label_margin = label.margin
        text = label.text if block.label is label.label else patch_label(label, block.label)
        self._add(spelled(first.above) + _with_its_comment(first, text))
        successors = block._successors
        if not lists and successors is None and not block._liveins:
            return
        of_successors = [each for each in lists if each.line.successors is not None]
        of_liveins = [each for each in lists if each.line.liveins is not None]
        liveins = block._liveins or (None if any(each.line.liveins for each in lists) else ())
        changed = _patched_lists(of_successors, successors) | _patched_lists(of_liveins, liveins)
        for header, listing in zip(
            (each for each in lists if each.line.listing), block._other_lists, strict=True
        ):
            if (was := header.line.listing) and listing is not was:
                line = header.line
                span = line.outline().find("new_block_list")[0]
                new = respelled(line.parser, "line", line.text[span.start : span.end], was, listing)
                changed[header.offset] = line.text[: span.start] + new + line.text[span.end :]

        margin = self.code_margin
        if successors is not None and not of_successors:
            self._new_list(margin, "successors", successors)
        for header in lists:
            self._add(spelled(header.above))
            self._add(_with_its_comment(header, changed.get(header.offset, header.line.text)))
        if liveins and not of_liveins:
            self._new_list(margin, "liveins", liveins)

    def _new_list(self, margin: str, keyword: str, items: Sequence[Value]) -> None:
        self._add(f"{margin}{keyword}: {', '.join(map(spelling, items))}".rstrip() + self.newline)

    def _fitted(self, text: str, first: bool) -> str:
        """Indents each line as YAML requires. With `first`, the first line sets the indentation."""
        margin = " " * self.indent
        starts_well = not first or re.match(rf"{margin}\S", text)
        if starts_well and "\r" not in text and not re.search(rf"\n(?!{margin}|\n|\Z)", text):
            return text
        lines = LINE.findall(text)
        for position, line in enumerate(lines):
            if not line.strip():
                lines[position] = line.lstrip(" \t") if first and len(margin_of(line)) > self.indent else line
                continue
            if not line.startswith(margin) or (first and line[self.indent] == " "):
                lines[position] = margin + line.lstrip(" \t")
            first = False
        return "".join(lines)


def _as_read(block: MachineBasicBlock) -> str:
    written = block._written
    pieces: list[str] = []
    for header in written.header:
        pieces += spelled(header.above), header.line.text
    pieces.append(spelled(written.lead))
    for instr in block._instructions._items:
        if instr._above:
            pieces.append(spelled(instr._above))
        if instr._line:
            pieces.append(instr._line.text)
    return "".join(pieces) + spelled(written.tail)


def _first_margin(block: MachineBasicBlock) -> str:
    for instr in block.instructions._items:
        if instr._line and instr._source is block._written.source:
            return instr._line.margin
    return block._written.header[-1].line.margin if len(block._written.header) > 1 else ""


def _with_its_comment(header: HeaderLine, text: str) -> str:
    line = header.line
    return (
        patch_comment(line, text, header.comment) if text.strip() and header.comment != line.comment else text
    )


def _patched_lists(headers: list[HeaderLine], items: Sequence[Value] | None) -> dict[int, str]:
    """The new text, by offset, of those of a block's `successors:` or `liveins:` lines that change."""
    if not headers:
        return {}
    if items is None:
        return {header.offset: _only_comment(header.line) for header in headers}
    olds = [header.line.successors or header.line.liveins or () for header in headers]
    if olds[0] is items and len(headers) == 1:
        return {}
    is_successors = headers[0].line.successors is not None
    old = reduce(joined_successors, olds) if is_successors else [item for each in olds for item in each]  # type: ignore[arg-type]
    old_texts, new_texts = list(map(spelling, old)), list(map(spelling, items))
    if old_texts == new_texts:
        return {}
    if len(headers) == 1 and items:
        return {headers[0].offset: patch_list(headers[0].line, items)}
    # Weights on separate lines mean something else, so changed successors all go on the first.
    owners = [0 if is_successors else number for number, each in enumerate(olds) for _ in each]
    shares: list[list[Value]] = [[] for _ in headers]
    owner = 0
    for item, index in zip(items, alignment.counterparts(old_texts, new_texts), strict=True):
        owner = owner if index is None else owners[index]
        shares[owner].append(item)
    return {
        header.offset: patch_list(header.line, share)
        if share or not items or not was
        else _only_comment(header.line)
        for header, was, share in zip(headers, olds, shares, strict=True)
    }


def _only_comment(line: Line) -> str:
    """The comment of a list that is removed, on a line of its own."""
    if line.comment:
        return line.margin + line.comment + line.ending
    return "" if line.margin else line.ending
