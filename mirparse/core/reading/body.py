"""Cuts the text of a body into lines for the builder."""

import re
from collections.abc import Iterator

from mirparse import limits
from mirparse.core.block import MachineBasicBlock
from mirparse.core.reading.builder import BodyBuilder
from mirparse.core.reading.errors import Phase
from mirparse.diagnostics import MirError, invalid
from mirparse.syntax.lines import SeveralStatements, Unfinished, lines_of
from mirparse.syntax.messages import LexicalError
from mirparse.syntax.parser import MIR, Parser
from mirparse.values.statements import Label

# The blank and comment lines above a line, and the line.
_ENTRY = re.compile(r"((?>(?:[ \t]*+(?:;[^\r\n]*+)?(?:\r?\n|\r))*))([^\r\n]*+(?:\r?\n|\r)?)")
_ENTRY_WITHOUT_CR = re.compile(r"((?= *+[^\s;])|(?>(?:[ \t]*+(?:;.*+|)\n)*))(.*+\n?)")
_CLOSERS = {"*/": r"\*/[^\r\n]*(?:\r?\n|\r)?", ")": r"(?>(?:[^;)]++|;[^\r\n]*+)*)\)[^\r\n]*(?:\r?\n|\r)?"}


class BodyReader:
    def __init__(self, builder: BodyBuilder, parser: Parser = MIR) -> None:
        self.builder = builder
        self.parser = parser
        self.lines = lines_of(parser)

    def read(self, text: str, start: int, end: int) -> list[MachineBasicBlock]:
        entry = _ENTRY if text.find("\r", start, end) >= 0 else _ENTRY_WITHOUT_CR
        entries: Iterator[tuple[str, str]] = iter(entry.findall(text, start, end))
        while awkward := self.builder.add_all(entries, start, self.lines):
            trivia, at, start, trouble = awkward
            stop = self._read_awkward(text, at, start, end, trivia, trouble)
            while start < stop:  # it took further lines
                start += sum(map(len, next(entries)))
            if start > stop:  # and ended among what looked like trivia
                start, entries = stop, ((each[1], each[2]) for each in entry.finditer(text, stop, end))
        return self.builder.finish()

    def _read_awkward(
        self, text: str, start: int, stop: int, end: int, trivia: str, trouble: Exception
    ) -> int:
        """Read a line that goes on, holds several statements or is faulty. Returns where to go on."""
        joins = 0
        while isinstance(trouble, Unfinished):
            if (joins := joins + 1) > limits.JOINS:
                # Only reading on would tell where it ends, so the rest of the body stays unread.
                what = "comments and expressions that span lines"
                message = f"the instruction has more {what} than the limit of {limits.JOINS}"
                margin = len(text[start:stop]) - len(text[start:stop].lstrip())
                trouble, stop = invalid(message, margin, code="limit"), end
                break
            closer = re.compile(_CLOSERS[trouble.closer])
            rest = (closer.search if trouble.closer == "*/" else closer.match)(text, stop, end)
            if not rest:
                stop = end if trouble.closer == "*/" else stop
                break
            try:
                self.builder.add(self.lines[text[start : rest.end()]], trivia, start)
                return rest.end()
            except (MirError, SeveralStatements) as further:
                if trouble.closer == ")" and type(further) in (MirError, LexicalError):
                    break  # that parenthesis was not ours
                trouble, stop = further, rest.end()

        if isinstance(trouble, SeveralStatements):
            for piece in trouble.pieces:
                self.builder.add(self.lines[piece], trivia, start)
                trivia, start = "", start + len(piece)
        else:
            assert isinstance(trouble, MirError)
            self._recover(text[start:stop], trivia, start, trouble)
        return stop

    def _recover(self, written: str, trivia: str, offset: int, error: MirError) -> None:
        """Report a faulty line, and keep what later lines depend on so that it causes no second error."""
        builder = self.builder
        starts_block = re.match(r"\s*bb\.(\d{1,9}(?!\d))?", written)
        is_early = starts_block or isinstance(error, LexicalError)
        builder.report(Phase.TOKENS if is_early else Phase.INSTRUCTIONS, error.diagnostic, offset)
        label = starts_block and Label(int(starts_block[1] or -len(builder.blocks) - 1))
        builder.keep_unread(written, trivia, offset, label)
        for token in self.parser.lexer.tokens(written):
            if token in "{}":
                builder.bundle, builder.bundle_start = object() if token == "{" else None, offset
