"""Puts statements together into blocks and bundles. It knows no YAML, so the reader of logs uses it too."""

from collections.abc import Callable, Iterator, Mapping

from mirparse import limits
from mirparse.diagnostics import LINE, Fault, Source
from mirparse.model.block import MachineBasicBlock
from mirparse.model.instruction import MachineInstr
from mirparse.model.written import HeaderLine, WrittenBlock, WrittenLine
from mirparse.reading.problems import Phase, Problems
from mirparse.syntax.line import Line
from mirparse.syntax.lines import SeveralStatements
from mirparse.values.statements import Label, LiveIn, joined_successors

_allocate, _tuple = object.__new__, tuple.__new__


class BodyBuilder:
    """Offsets are those of `source`. Where there is none, `place` says where a fault is to be shown."""

    def __init__(
        self, source: Source | None, problems: Problems, place: Callable[[Fault], Fault] | None = None
    ) -> None:
        self.source = source
        self.problems = problems
        self.place = place
        self.blocks: list[MachineBasicBlock] = []
        self.has_code = False  # of the last block
        self.liveins: list[LiveIn] = []  # likewise
        self.pending = ""  # trivia that has no owner yet
        self.bundle: object = None  # the open one
        self.bundle_start = 0
        self.successor_lines = 0

    def add_all(
        self, entries: Iterator[tuple[str, str]], offset: int, lines: Mapping[str, Line]
    ) -> tuple[str, int, int, Exception] | None:
        """Takes each line's trivia and text. Stops at an awkward one, and says where and why."""
        code: list[Line] | None = None  # of the last block, while that has only plain instructions
        for trivia, text in entries:
            if trivia:
                offset += len(trivia)
            try:
                line = lines[text]
            except (Fault, SeveralStatements) as trouble:
                return trivia, offset, offset + len(text), trouble
            if line.instruction is None or line.opens_bundle:
                if text or trivia:
                    self.add(line, trivia, offset)
                code = None
            elif code is not None:  # nearly all lines come this way
                if trivia:
                    code.append(Line(trivia))
                code.append(line)
            elif self.has_code or self.pending or self.bundle is not None or not self.blocks:
                self.add(line, trivia, offset)
            else:
                written = self.blocks[-1]._written
                written.code = code = [line]
                written.lead, written.code_offset, self.has_code = trivia, offset, True
            offset += len(text)
        return None

    def add(self, line: Line, trivia: str, offset: int) -> None:
        """A line at `offset`, with the blank lines and comments above it."""
        if self.pending:
            trivia, self.pending = self.pending + trivia, ""
        written = _tuple(WrittenLine, (line, self.source, offset))
        if line.label is not None:
            if self.blocks:
                tail, trivia = _parted(trivia) if ";" in trivia else (trivia, "")
                self._finish_block(tail)
            header = WrittenBlock([HeaderLine(written, trivia, line.comment)])
            self.blocks.append(_allocate(MachineBasicBlock)._start(line.label, header))
            return
        is_list = line.successors is not None or line.liveins is not None
        if not (is_list or line.instruction or line.closes_bundle):
            self.pending = trivia + line.text
            return
        if not self.blocks:
            self._complain(Phase.TOKENS, "expected a block label, such as 'bb.0:', before this", written)
            self.add(Line("bb.", label=Label(-1)), "", offset)
        if is_list:
            self._add_list(written, trivia)
        elif line.instruction:
            self._add_instruction(written, trivia)
        else:
            self._close_bundle(written, trivia)

    def finish(self) -> list[MachineBasicBlock]:
        if self.blocks:
            self._finish_block(self.pending)
        return self.blocks

    def report(self, phase: Phase, fault: Fault) -> None:
        self.problems.add(phase, self.place(fault) if self.place else fault)

    def _add_instruction(self, written: WrittenLine, trivia: str) -> None:
        line, instrs = written.line, self.blocks[-1].instructions
        assert line.instruction
        instr = _allocate(MachineInstr)._start(line.instruction, line.comment, written)
        if instrs._items:
            instr._above = trivia
        else:
            self.blocks[-1]._written.lead = trivia
        instr._joined = self.bundle is not None and bool(instrs._items)
        if line.opens_bundle:
            if self.bundle is not None:
                self._complain(Phase.INSTRUCTIONS, "bundles cannot be nested", written)
                self.problems.spoiled_lines.append(line.text)
            self.bundle, self.bundle_start = object(), written.offset + len(written.margin)
        instr._owner, instr._bundle = instrs, self.bundle
        instrs._items.append(instr)
        self.has_code = True

    def _close_bundle(self, written: WrittenLine, trivia: str) -> None:
        if self.bundle is None and not any("{" in text for text in self.problems.spoiled_lines):
            self._complain(Phase.TOKENS, "this '}' closes no bundle", written)
        elif (instrs := self.blocks[-1].instructions) and not instrs[-1].bundled:
            self.blocks[-1]._written.empty_bundles |= {instrs[-1]}
        self.bundle, self.pending = None, trivia + written.line.text

    def _add_list(self, written: WrittenLine, trivia: str) -> None:
        """Repeated lists add up."""
        block, line = self.blocks[-1], written.line
        self.successor_lines += bool(line.successors)
        if self.has_code:
            keyword = "liveins" if line.successors is None else "successors"
            self._complain(
                Phase.INSTRUCTIONS, f"'{keyword}:' must come before the block's instructions", written
            )
        elif line.successors and self.successor_lines > limits.SUCCESSOR_LINES:
            message = f"the block has more 'successors:' lines than the limit of {limits.SUCCESSOR_LINES}"
            self._complain(Phase.INSTRUCTIONS, message, written)
        else:
            block._written.header.append(HeaderLine(written, trivia, line.comment))
            if line.liveins:
                self.liveins += line.liveins
            elif line.successors is not None:
                earlier = block._successors
                block._successors = (
                    joined_successors(earlier, line.successors) if earlier else line.successors
                )

    def _finish_block(self, tail: str) -> None:
        if self.bundle is not None:
            self.report(Phase.TOKENS, Fault("this bundle is never closed by '}'", self.bundle_start))
        block = self.blocks[-1]
        if self.liveins:
            block._liveins, self.liveins = tuple(self.liveins), []
        block._written.tail = tail
        if tail and not tail.isspace():
            block._written.tail_offset = _end_of(block)
        self.has_code, self.bundle, self.successor_lines = False, None, 0

    def _complain(self, phase: Phase, message: str, written: WrittenLine) -> None:
        end = written.offset + len(written.line.text.rstrip())
        self.report(phase, Fault(message, written.offset + len(written.margin), end))


def _end_of(block: MachineBasicBlock) -> int:
    written = block._written
    if block._instructions and (last := block._instructions[-1]._written):
        return last.end
    if written.code:
        return written.code_offset + sum([len(line.text) for line in written.code])
    return written.header[-1].written.end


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
