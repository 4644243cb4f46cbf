"""Puts the lines of a body together into blocks and bundles."""

import re
from collections.abc import Callable
from itertools import count

from mirparse import limits
from mirparse.diagnostics import Fault, LexicalFault, Source
from mirparse.model.block import HeaderLine, MachineBasicBlock
from mirparse.model.instruction import MachineInstr
from mirparse.model.statements import Label, Line
from mirparse.reading.problems import Phase, Problems
from mirparse.syntax.lexer import lexer
from mirparse.syntax.lines import SeveralStatements, Unfinished, lines

# The blank and comment lines above a line, and the line.
_ENTRY = re.compile(r"((?:[ \t]*+(?:;[^\r\n]*+)?+(?:\r?\n|\r))*+)([^\r\n]*+(?:\r?\n|\r)?)")
_ENTRY_WITHOUT_CR = re.compile(r"((?:[ \t]*+(?:;.*+)?+\n)*+)(.*+\n?)")
_CLOSERS = {"*/": r"\*/[^\r\n]*(?:\r?\n|\r)?", ")": r"(?:[^;)]++|;[^\r\n]*+)*+\)[^\r\n]*(?:\r?\n|\r)?"}
_MOST_JOINS = 100


class BodyReader:
    """Reads `text[start:end]`. Offsets are those of `source`, unless the body was not a plain `|` block."""

    def __init__(
        self, source: Source | None, problems: Problems, place: Callable[[Fault], Fault] | None = None
    ) -> None:
        self.source = source
        self.problems = problems
        self.place = place
        self.blocks: list[MachineBasicBlock] = []
        self.instrs: list[MachineInstr] = []  # of the last block
        self.pending = ""  # trivia that has no owner yet
        self.bundle_start: int | None = None
        self.successor_lines = count(1)

    def read(self, text: str, start: int, end: int) -> list[MachineBasicBlock]:
        entry = _ENTRY if text.find("\r", start, end) >= 0 else _ENTRY_WITHOUT_CR
        source, new_instr = self.source, MachineInstr.from_line
        while start < end:
            for match in entry.finditer(text, start, end):
                trivia, written = match.groups()
                try:
                    line = lines[written]
                except (Fault, SeveralStatements) as trouble:
                    start = self._read_awkward(text, match.start(2), match.end(), end, trivia, trouble)
                    break
                if line.instruction and self.instrs and not (self.pending or line.opens_bundle):
                    self.instrs.append(
                        new_instr(line, trivia, source, match.start(2), self.bundle_start is not None)
                    )
                else:
                    self._add(line, trivia, match.start(2))
            else:
                break
        self._finish_block(self.pending)
        return self.blocks

    def _read_awkward(
        self, text: str, start: int, stop: int, end: int, trivia: str, trouble: Exception
    ) -> int:
        """Read a line that goes on, holds several statements or is faulty. Returns where to go on."""
        for _ in range(_MOST_JOINS):
            if not isinstance(trouble, Unfinished):
                break
            closer = re.compile(_CLOSERS[trouble.closer])
            rest = (closer.search if trouble.closer == "*/" else closer.match)(text, stop, end)
            if not rest:
                stop = end if trouble.closer == "*/" else stop
                break
            try:
                self._add(lines[text[start : rest.end()]], trivia, start)
                return rest.end()
            except (Fault, SeveralStatements) as further:
                if trouble.closer == ")" and type(further) in (Fault, LexicalFault):
                    break  # that parenthesis was not ours
                trouble, stop = further, rest.end()

        if isinstance(trouble, SeveralStatements):
            for piece in trouble.pieces:
                self._add(lines[piece], trivia, start)
                trivia, start = "", start + len(piece)
        else:
            assert isinstance(trouble, Fault)
            self._recover(text[start:stop], start, trouble)
        return stop

    def _recover(self, written: str, offset: int, fault: Fault) -> None:
        """Report a faulty line, and keep what later lines depend on so that it causes no second error."""
        label = re.match(r"\s*bb\.(\d{1,9}(?!\d))?(?:\.([\w.$-]*))?", written)
        early = label is not None or isinstance(fault, LexicalFault)
        self._report(Phase.TOKENS if early else Phase.INSTRUCTIONS, fault.shifted(offset))
        self.problems.spoiled_lines.append(written)
        if label or not self.blocks:
            number = int(label[1]) if label and label[1] else -len(self.blocks) - 1
            self._add(Line(written, Label(number, (label and label[2]) or "")), "", offset)
        for token in lexer().tokens(written):
            if token in "{}":
                self.bundle_start = offset if token == "{" else None

    def _add(self, line: Line, trivia: str, offset: int) -> None:
        trivia, self.pending = self.pending + trivia, ""
        if line.label:
            above = _after_last_blank_line(trivia) if self.blocks else 0
            self._finish_block(trivia[:above])
            self.blocks.append(
                MachineBasicBlock.from_line(line.label, HeaderLine(trivia[above:], line, offset), self.source)
            )
            return
        is_list = line.successors is not None or line.liveins is not None
        if not (line.instruction or is_list or line.closes_bundle):
            self.pending = trivia + line.text
            return
        if not self.blocks:
            self._complain(Phase.TOKENS, "expected a block label, such as 'bb.0:', before this", line, offset)
            self._add(Line("bb.", Label(-1)), "", offset)
        block = self.blocks[-1]
        if line.instruction:
            if not self.instrs:
                block.lead, trivia = trivia, ""
            in_bundle = self.bundle_start is not None
            self.instrs.append(MachineInstr.from_line(line, trivia, self.source, offset, in_bundle))
            if line.opens_bundle:
                if in_bundle:
                    self._complain(Phase.INSTRUCTIONS, "bundles cannot be nested", line, offset)
                    self.problems.spoiled_lines.append(line.text)
                self.bundle_start = offset + len(line.text) - len(line.text.lstrip())
        elif line.closes_bundle:
            if self.bundle_start is None and not any("{" in text for text in self.problems.spoiled_lines):
                self._complain(Phase.TOKENS, "this '}' closes no bundle", line, offset)
            elif self.instrs and not self.instrs[-1].bundled:
                block.empty_bundles |= {self.instrs[-1]}
            self.bundle_start, self.pending = None, trivia + line.text
        elif self.instrs:
            keyword = "liveins" if line.successors is None else "successors"
            self._complain(
                Phase.INSTRUCTIONS, f"'{keyword}:' must come before the block's instructions", line, offset
            )
        elif line.successors and next(self.successor_lines) > limits.SUCCESSOR_LINES:
            message = f"the block has more 'successors:' lines than the limit of {limits.SUCCESSOR_LINES}"
            self._complain(Phase.INSTRUCTIONS, message, line, offset)
        else:
            block.header.append(HeaderLine(trivia, line, offset))

    def _finish_block(self, tail: str) -> None:
        if not self.blocks:
            return
        if self.bundle_start is not None:
            self._report(Phase.TOKENS, Fault("this bundle is never closed by '}'", self.bundle_start))
        block = self.blocks[-1]
        block.take_lists()
        block.instructions.load(self.instrs)
        block.tail = tail
        self.instrs, self.bundle_start, self.successor_lines = [], None, count(1)

    def _complain(self, phase: Phase, message: str, line: Line, offset: int) -> None:
        indent = len(line.text) - len(line.text.lstrip())
        self._report(phase, Fault(message, offset + indent, offset + len(line.text.rstrip())))

    def _report(self, phase: Phase, fault: Fault) -> None:
        self.problems.add(phase, self.place(fault) if self.place else fault)


def _after_last_blank_line(trivia: str) -> int:
    """Between two blocks, the comments after the last blank line belong to the second."""
    if ";" not in trivia or "/*" in trivia:
        return len(trivia)
    position = len(trivia)
    for line in reversed(re.findall(r"[^\r\n]*(?:\r?\n|\r)", trivia)):
        if not line.lstrip().startswith(";"):
            return len(trivia) if line.strip() else position
        position -= len(line)
    return len(trivia)
