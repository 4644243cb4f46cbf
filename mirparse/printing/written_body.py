"""Prints a body as it was written, with its edits in place."""

import re
from collections.abc import Sequence
from functools import reduce
from typing import Any

from mirparse import alignment
from mirparse.model import trivia
from mirparse.model.block import HeaderLine, MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.repairs import current_name, repaired_statements
from mirparse.model.statements import Line, Successor, joined_successors
from mirparse.printing import canonical
from mirparse.printing.patch_line import patch_instruction, patch_label, patch_list, spelling

_LINE = re.compile(r"[^\r\n]*(?:\r?\n|\r)|[^\r\n]+")


def margin_of(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]


class BodyPrinter:
    """New lines take their indentation from their neighbours, and `newline` from the file."""

    def __init__(self, function: MachineFunction | None, indent: int, newline: str) -> None:
        self.function = function
        self.repairs = repaired_statements(function) if function else {}
        self.label_margin = " " * indent
        self.code_margin = " " * (indent + 2)
        self.indent = indent
        self.newline = newline
        self.pieces: list[str] = []

    def body(self, indent_is_stated: bool) -> str:
        function = self.function
        assert function
        if not function.usage.edited:
            return (function.body_trivia or "") + "".join(map(_as_read, function.blocks.items))
        self._add(function.body_trivia or "")
        previous = None
        for block in function.blocks.items:
            is_new = previous and not (previous.source is block.source is function.source)
            if is_new and not re.search(r"[\r\n][ \t]*[\r\n]+\Z", "".join(self.pieces[-3:])):
                self._add(self.newline)
            self.block(block)
            previous = block
        return self._fitted("".join(self.pieces), first=not indent_is_stated)

    def block(self, block: MachineBasicBlock) -> None:
        if block.source is None or (self.function and block.source is not self.function.source):
            # Its spacing is not this file's.
            lines = canonical.block_text(block, self.repairs).split("\n")[:-1]
            self._add("".join((line and self.label_margin + line[2:]) + self.newline for line in lines))
            return
        instrs = block.instructions.items
        self._header(block)
        self._add(block.lead)
        margin = self.code_margin = _first_margin(block) or self.code_margin
        in_bundle = False
        heads = block.bundle_heads()
        for instr in instrs:
            above = instr.trivia
            if in_bundle or "}" in above:
                above = trivia.with_braces(above, in_bundle and not instr.joined, f"{margin}}}{self.newline}")
                in_bundle &= instr.joined
            opens = instr in heads and not in_bundle
            text = self.instruction(instr, opens, margin + "  " * in_bundle)
            self._add(above)
            self._add(text)
            margin = margin if in_bundle else margin_of(text) or margin
            in_bundle |= opens
        self._add(trivia.with_braces(block.tail, in_bundle, f"{margin}}}{self.newline}"))

    def instruction(self, instr: MachineInstr, opens: bool, margin: str) -> str:
        line, statement = instr.origin, self.repairs.get(instr, instr.statement)
        if line is None:
            return (
                margin + canonical.with_comment(str(statement) + " {" * opens, instr.comment) + self.newline
            )
        text = line.text
        if statement is not line.instruction or opens != line.opens_bundle or instr.comment != line.comment:
            text = patch_instruction(line, statement, opens, instr.comment)
        if self.function and instr.source is not self.function.source:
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
        above, label, _ = block.header[0]
        self.label_margin = margin_of(label.text)
        self._add(
            above + (label.text if block.statement is label.label else patch_label(label, block.statement))
        )
        successors = block.stated_successors
        if successors:
            successors = tuple(Successor(current_name(self.function, s.block), s.weight) for s in successors)
        lists = block.header[1:]
        changed = _patched_lists([h for h in lists if h.line.successors is not None], successors)
        had_liveins = any(header.line.liveins for header in lists)
        liveins = block.stated_liveins or (None if had_liveins else ())
        changed |= _patched_lists([h for h in lists if h.line.liveins is not None], liveins)

        margin = _first_margin(block) or self.code_margin
        if successors is not None and all(header.line.successors is None for header in lists):
            self._new_list(margin, "successors", successors)
        for header in lists:
            self._add(header.trivia)
            self._add(changed.get(header.offset, header.line.text))
        if liveins and all(header.line.liveins is None for header in lists):
            self._new_list(margin, "liveins", liveins)

    def _new_list(self, margin: str, keyword: str, items: Sequence[Any]) -> None:
        self._add(margin + canonical.list_text(keyword, tuple(map(spelling, items))) + self.newline)

    def _fitted(self, text: str, first: bool) -> str:
        """No line may have less than the indentation that the `first` line sets, unless `|2` does."""
        margin, lines = " " * self.indent, _LINE.findall(text)
        for position, line in enumerate(lines):
            if not line.strip():
                lines[position] = line.lstrip(" \t") if first and len(margin_of(line)) > self.indent else line
                continue
            if not line.startswith(margin) or (first and line[self.indent] == " "):
                lines[position] = margin + line.lstrip(" \t")
            first = False
        return "".join(lines)


def _as_read(block: MachineBasicBlock) -> str:
    header = [each.trivia + each.line.text for each in block.header]
    code = [instr.trivia + instr.origin.text for instr in block.instructions.items if instr.origin]
    return "".join([*header, block.lead, *code, block.tail])


def _first_margin(block: MachineBasicBlock) -> str:
    for instr in block.instructions.items:
        if instr.origin and instr.source is block.source:
            return margin_of(instr.origin.text)
    return margin_of(block.header[-1].line.text) if len(block.header) > 1 else ""


def _patched_lists(headers: list[HeaderLine], items: Sequence[Any] | None) -> dict[int, str]:
    """The new text, by offset, of those of a block's `successors:` or `liveins:` lines that change."""
    if items is None:
        return {header.offset: _only_comment(header.line) for header in headers}
    olds = [header.line.successors or header.line.liveins or () for header in headers]
    if not headers:
        return {}
    is_successors = headers[0].line.successors is not None
    old = reduce(joined_successors, olds) if is_successors else [item for each in olds for item in each]  # type: ignore[arg-type]
    old_texts, new_texts = list(map(spelling, old)), list(map(spelling, items))
    if old_texts == new_texts:
        return {}
    # Weights on separate lines mean something else, so changed successors all go on the first.
    owners = [0 if is_successors else number for number, each in enumerate(olds) for _ in each]
    shares: list[list[Any]] = [[] for _ in headers]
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
    """What is left of a line that goes."""
    ending = line.text[len(line.text.rstrip("\r\n")) :]
    return (
        margin_of(line.text) + line.comment + ending
        if line.comment
        else ""
        if margin_of(line.text)
        else ending
    )
