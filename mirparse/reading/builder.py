"""Puts statements together into blocks and bundles. It knows no YAML, so the reader of logs uses it too."""

from collections.abc import Callable, Iterator, Mapping

from mirparse import limits
from mirparse.diagnostics import LINE, Fault, Source
from mirparse.model.block import MachineBasicBlock
from mirparse.model.instruction import MachineInstr
from mirparse.model.written import HeaderLine, WrittenBlock, WrittenLine
from mirparse.reading.problems import Phase, Problems
from mirparse.syntax.lines import Line, SeveralStatements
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
        self.instrs: list[MachineInstr] = []  # of the last block
        self.liveins: list[LiveIn] = []  # likewise
        self.pending = ""  # trivia that has no owner yet
        self.bundle: object = None  # the open one
        self.bundle_start = 0
        self.successor_lines = 0

    def add_all(
        self, entries: Iterator[tuple[str, str]], offset: int, lines: Mapping[str, Line]
    ) -> tuple[str, int, int, Exception] | None:
        """Takes each line's trivia and text. Stops at an awkward one, and says where and why."""
        source, instrs, is_plain = self.source, self.instrs, False
        for trivia, text in entries:
            if trivia:
                offset += len(trivia)
            try:
                line = lines[text]
            except (Fault, SeveralStatements) as trouble:
                return trivia, offset, offset + len(text), trouble
            if is_plain and (content := line.instruction) and not line.opens_bundle:
                # Nearly all lines come this way, so the instruction is filled in without a further call.
                instr = _allocate(MachineInstr)
                instr._content = content
                instr._comment = line.comment
                instr._written = _tuple(WrittenLine, (line, source, offset))
                instr._bundle = None
                instr._joined = False
                if instrs:
                    instr._above = trivia
                else:
                    instr._above, self.blocks[-1]._written.lead = "", trivia
                instrs.append(instr)
            elif text or trivia:
                self.add(line, trivia, offset)
                instrs = self.instrs
                is_plain = self.bundle is None and not self.pending and self.blocks != []
            offset += len(text)
        return None

    def add(self, line: Line, trivia: str, offset: int) -> None:
        """A line at `offset`, with the blank lines and comments above it."""
        trivia, self.pending = self.pending + trivia, ""
        written = _tuple(WrittenLine, (line, self.source, offset))
        if line.label:
            above = 0 if not self.blocks else _after_last_blank_line(trivia) if ";" in trivia else len(trivia)
            self._finish_block(trivia[:above])
            header = WrittenBlock([HeaderLine(written, trivia[above:], line.comment)])
            self.blocks.append(_allocate(MachineBasicBlock)._start(line.label, header))
            return
        if not (
            line.instruction or line.successors is not None or line.liveins is not None or line.closes_bundle
        ):
            self.pending = trivia + line.text
            return
        if not self.blocks:
            self._complain(Phase.TOKENS, "expected a block label, such as 'bb.0:', before this", written)
            self.add(Line("bb.", Label(-1)), "", offset)
        if line.instruction:
            self._add_instruction(written, trivia)
        elif line.closes_bundle:
            self._close_bundle(written, trivia)
        else:
            self._add_list(written, trivia)

    def finish(self) -> list[MachineBasicBlock]:
        self._finish_block(self.pending)
        return self.blocks

    def report(self, phase: Phase, fault: Fault) -> None:
        self.problems.add(phase, self.place(fault) if self.place else fault)

    def _add_instruction(self, written: WrittenLine, trivia: str) -> None:
        line = written.line
        assert line.instruction
        instr = _allocate(MachineInstr)._start(line.instruction, line.comment, written)
        if self.instrs:
            instr._above = trivia
        else:
            self.blocks[-1]._written.lead = trivia
        instr._joined = self.bundle is not None and bool(self.instrs)
        if line.opens_bundle:
            if self.bundle is not None:
                self._complain(Phase.INSTRUCTIONS, "bundles cannot be nested", written)
                self.problems.spoiled_lines.append(line.text)
            self.bundle, self.bundle_start = object(), written.offset + len(written.margin)
        instr._bundle = self.bundle
        self.instrs.append(instr)

    def _close_bundle(self, written: WrittenLine, trivia: str) -> None:
        if self.bundle is None and not any("{" in text for text in self.problems.spoiled_lines):
            self._complain(Phase.TOKENS, "this '}' closes no bundle", written)
        elif self.instrs and not self.instrs[-1].bundled:
            self.blocks[-1]._written.empty_bundles |= {self.instrs[-1]}
        self.bundle, self.pending = None, trivia + written.line.text

    def _add_list(self, written: WrittenLine, trivia: str) -> None:
        """Repeated lists add up."""
        block, line = self.blocks[-1], written.line
        self.successor_lines += bool(line.successors)
        if self.instrs:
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
        if not self.blocks:
            return
        if self.bundle is not None:
            self.report(Phase.TOKENS, Fault("this bundle is never closed by '}'", self.bundle_start))
        block = self.blocks[-1]
        written = block._written
        if self.liveins:
            block._liveins, self.liveins = tuple(self.liveins), []
        block._instructions._load(self.instrs)
        if tail:
            last = self.instrs[-1]._written if self.instrs else written.header[-1].written
            written.tail, written.tail_offset = tail, last.end if last else 0
        self.instrs, self.bundle, self.successor_lines = [], None, 0

    def _complain(self, phase: Phase, message: str, written: WrittenLine) -> None:
        end = written.offset + len(written.line.text.rstrip())
        self.report(phase, Fault(message, written.offset + len(written.margin), end))


def _after_last_blank_line(trivia: str) -> int:
    """Between two blocks, the comments after the last blank line belong to the second."""
    if "/*" in trivia:
        return len(trivia)
    position = len(trivia)
    for line in reversed(LINE.findall(trivia)):
        if not line.lstrip().startswith(";"):
            return len(trivia) if line.strip() else position
        position -= len(line)
    return len(trivia)
