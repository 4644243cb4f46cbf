"""Puts statements together into blocks and bundles. It knows no YAML, so the reader of logs uses it too."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from mirparse import limits
from mirparse.core import comments
from mirparse.core.block import MachineBasicBlock
from mirparse.core.comments import Trivia
from mirparse.core.instruction import MachineInstr
from mirparse.core.instruction_list import InstructionList
from mirparse.core.reading.errors import Errors, Phase
from mirparse.core.written import HeaderLine, WrittenBlock
from mirparse.diagnostics import LINE, Code, Diagnostic, MirError, Source, Span, invalid
from mirparse.syntax.line import Line
from mirparse.syntax.lines import SeveralStatements
from mirparse.values.statements import Label, LiveIn, joined_successors

_allocate = object.__new__


class BodyBuilder:
    """Offsets are those of `source`. A quoted or folded body has others, so its errors go to `whole_body`."""

    def __init__(self, source: Source, errors: Errors, whole_body: Span | None = None) -> None:
        self.source = None if whole_body else source
        self.errors = errors
        self.whole_body = whole_body
        self.blocks: list[MachineBasicBlock] = []
        self.instrs: list[MachineInstr] = []  # of the last block
        self.owner: InstructionList | None = None  # likewise
        self.liveins: list[LiveIn] = []  # likewise
        self.pending: Trivia = ""  # trivia that has no owner yet
        self.bundle: object = None  # the open one
        self.bundle_start = 0
        self.successor_lines = 0
        self.unread_lines: list[str] = []

    def add_all(
        self, entries: Iterator[tuple[str, str]], offset: int, lines: Mapping[str, Line]
    ) -> tuple[str, int, int, Exception] | None:
        """Takes each line's trivia and text. Stops at one that is not one statement: where, and why."""
        for trivia, text in entries:
            if trivia:
                offset += len(trivia)
            try:
                line = lines[text]
            except (MirError, SeveralStatements) as trouble:
                return trivia, offset, offset + len(text), trouble
            if line.instruction:
                self.add_instruction(line, trivia, offset)
            elif text or trivia:
                self.add(line, trivia, offset)
            offset += len(text)
        return None

    def add(self, line: Line, above: str, offset: int) -> None:
        """A line at `offset`, with the blank lines and comments above it."""
        if line.label is not None:
            self._start_block(line, line.label, above, offset)
        elif line.successors is not None or line.liveins is not None or line.listing:
            self._add_list(line, above, offset)
        elif line.instruction:
            self.add_instruction(line, above, offset)
        elif line.closes_bundle:
            self._close_bundle(line, above, offset)
        else:
            self.pending = self._trivia(above + line.text, offset + len(line.text))

    def add_instruction(self, line: Line, above: str, offset: int) -> MachineInstr:
        # Nearly all lines come this way, so it fills in the node itself.
        instr = _allocate(MachineInstr)
        instr._content, instr._comment = line.instruction, line.comment  # type: ignore[assignment]
        instr._line, instr._source, instr._offset = line, self.source, offset
        instr._above, instr._joined, instr._dump, instr._origin = "", False, None, None
        if above or self.pending or self.bundle or line.opens_bundle or not self.blocks:
            self._place(instr, line, above, offset)
        instr._owner, instr._bundle = self.owner, self.bundle
        self.instrs.append(instr)
        return instr

    def keep_unread(self, text: str, above: str, offset: int, label: Label | None = None) -> None:
        """A line that cannot be read is kept as text. One that starts like a label starts a block."""
        if label or not self.blocks:
            self.add(Line(text, label=label or Label(-1)), above, offset)
        else:
            self.pending = comments.joined(self._trivia(above, offset), self._split(text, offset, False))
        self._note_unread(text)

    def finish(self) -> list[MachineBasicBlock]:
        if self.blocks:
            self._finish_block(self.pending)
        return self.blocks

    def report(self, phase: Phase, error: Diagnostic, offset: int = 0) -> None:
        placed = (
            error.within(self.source, offset)
            if self.source
            else replace(error, span=self.whole_body or Span())
        )
        self.errors.add(phase, placed)

    def _note_unread(self, text: str) -> None:
        self.unread_lines.append(text)
        self.blocks[-1]._written.unread_lines += (text,)

    def _split(self, text: str, start: int, starts_line: bool = True) -> Trivia:
        return comments.read(text, comments.IN_BODY, self.source, start, starts_line)

    def _trivia(self, text: str, end: int) -> Trivia:
        """What is pending, and then `text`."""
        trivia = text and (text if text.isspace() else self._split(text, end - len(text)))
        if self.pending:
            trivia, self.pending = comments.joined(self.pending, trivia), ""
        return trivia

    def _block_for(self, line: Line, offset: int) -> MachineBasicBlock:
        if not self.blocks:
            self._complain(Phase.TOKENS, "expected a block label, such as 'bb.0:', before this", line, offset)
            self.add(Line("", label=Label(-1)), "", offset)
            self._note_unread("")
        return self.blocks[-1]

    def _start_block(self, line: Line, label: Label, above: str, offset: int) -> None:
        if self.blocks:
            tail, above = _parted(above) if ";" in above else (above, "")
            self._finish_block(self._trivia(tail, offset - len(above)))
        header = HeaderLine(line, self.source, offset, self._trivia(above, offset), line.comment)
        self.blocks.append(block := _allocate(MachineBasicBlock)._start(label, WrittenBlock([header])))
        self.owner, self.instrs = block._instructions, block._instructions._items

    def _place(self, instr: MachineInstr, line: Line, above: str, offset: int) -> None:
        """Gives a new instruction the trivia above it, and its place in a bundle."""
        block, trivia = self._block_for(line, offset), self._trivia(above, offset)
        if self.instrs:
            instr._above, instr._joined = trivia, self.bundle is not None
        else:
            block._written.lead = trivia
        if line.opens_bundle:
            if self.bundle is not None:
                self._complain(Phase.INSTRUCTIONS, "bundles cannot be nested", line, offset)
                self._note_unread(line.text)
            self.bundle, self.bundle_start = object(), offset + len(line.margin)

    def _close_bundle(self, line: Line, above: str, offset: int) -> None:
        block = self._block_for(line, offset)
        if self.bundle is None and not any("{" in text for text in self.unread_lines):
            self._complain(Phase.TOKENS, "this '}' closes no bundle", line, offset)
            self._note_unread(line.text)
        elif self.instrs and not self.instrs[-1].bundled:
            block._written.empty_bundles |= {self.instrs[-1]}
        self.bundle, self.pending = None, self._trivia(above + line.text, offset + len(line.text))

    def _add_list(self, line: Line, above: str, offset: int) -> None:
        """Repeated lists add up."""
        block = self._block_for(line, offset)
        self.successor_lines += bool(line.successors)
        if self.instrs:
            keyword = line.text.partition(":")[0].strip()
            message = f"'{keyword}:' must come before the block's instructions"
            self._complain(Phase.INSTRUCTIONS, message, line, offset)
            self.keep_unread(line.text, above, offset)
        elif line.successors and self.successor_lines > limits.SUCCESSOR_LINES:
            message = f"the block has more 'successors:' lines than the limit of {limits.SUCCESSOR_LINES}"
            self._complain(Phase.INSTRUCTIONS, message, line, offset, "limit")
            self.keep_unread(line.text, above, offset)
        else:
            header = HeaderLine(line, self.source, offset, self._trivia(above, offset), line.comment)
            block._written.header.append(header)
            if line.liveins:
                self.liveins += line.liveins
            elif line.listing:
                block._other_lists += (line.listing,)
            elif line.successors is not None:
                earlier = block._successors
                block._successors = (
                    joined_successors(earlier, line.successors) if earlier else line.successors
                )

    def _finish_block(self, tail: Trivia) -> None:
        if self.bundle is not None:
            self.report(
                Phase.TOKENS, invalid("this bundle is never closed by '}'", self.bundle_start).diagnostic
            )
            self._note_unread("")
        block = self.blocks[-1]
        if self.liveins:
            block._liveins, self.liveins = tuple(self.liveins), []
        block._written.tail = tail
        self.bundle, self.successor_lines = None, 0

    def _complain(self, phase: Phase, message: str, line: Line, offset: int, code: Code = "syntax") -> None:
        error = invalid(message, len(line.margin), len(line.text.rstrip()), code)
        self.report(phase, error.diagnostic, offset)


def _parted(trivia: str) -> tuple[str, str]:
    """Between two blocks, the comments after the last blank line belong to the second."""
    position = len(trivia)
    for line in () if "/*" in trivia else reversed(LINE.findall(trivia)):
        if not line.strip():
            return trivia[:position], trivia[position:]
        if not line.lstrip().startswith(";"):
            break
        position -= len(line)
    return trivia, ""
