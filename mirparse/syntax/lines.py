"""Reads one line of a body. Equal lines share one result."""

from collections import Counter
from itertools import pairwise
from typing import Any

from mirparse.diagnostics import MirError, invalid
from mirparse.memo import Memo, memoized
from mirparse.syntax.line import Line, claims_in
from mirparse.syntax.parser import Parser
from mirparse.syntax.pieces import Pieces
from mirparse.syntax.shapes import Shapes
from mirparse.values.operands import Immediate
from mirparse.values.statements import Instruction

_STATEMENTS = ("label", "successor_list", "livein_list", "new_block_list", "instruction", "bundle_end")


class Unfinished(MirError):
    """The line ends inside `/* */` or `!DIExpression( )`, the two things that may span lines."""

    def __init__(self, closer: str, start: int) -> None:
        super().__init__(invalid(f"this is never closed by '{closer}'", start, start + 2).diagnostic)
        self.closer = closer


class SeveralStatements(Exception):
    """The line holds more than one statement. Each of `pieces` reads as a line of its own."""

    def __init__(self, pieces: list[str]) -> None:
        self.pieces = pieces


class _Lines(Memo[str, Line]):
    def __init__(self, parser: Parser) -> None:
        super().__init__(self.__missing__, capacity=1 << 15, longest_key=4000)
        self.parser = parser
        self.shapes = Shapes(parser, "line", parser.lexer.tokens)
        self.pieces = Pieces(parser)
        self.novel_lines = 0  # how many in a row had several new pieces

    def __missing__(self, text: str) -> Line:
        # Where even the pieces of lines are new, their shapes may still repeat.
        if self.novel_lines > 2 and (parts := self.shapes.read(text)):
            line = self._line(text, parts)
        else:
            line = self.pieces.line(text) or self._line(text, self.shapes.read(text) or self._parse(text))
            self.novel_lines = self.novel_lines + 1 if self.pieces.new > 1 else 0
        if len(text) <= self.longest_key:
            if len(self) >= self.capacity:
                self.clear()
            self[text] = line
        return line

    def _parse(self, text: str) -> Any:
        try:
            return self.parser.evaluate("line", self.parser.lexer.tokens(text))
        except MirError:
            _require_closed(self.parser, text)
            return self.parser.parse("line", text)

    def _line(self, text: str, parts: tuple[Any, ...]) -> Line:
        parser = self.parser
        label, successors, liveins, listing, instructions, starts, ends, comment = parts
        instruction = instructions[0] if instructions else None
        if "/*" in text:
            comment = _with_stray_notes(parser, text, instructions, comment)
        has_list = successors is not None or liveins is not None or listing is not None
        if len(instructions) + len(ends) + (label is not None) + has_list > 1:
            statements = parser.outline("line", text).all(*_STATEMENTS)
            cuts = [0, *(statement.start for statement in statements[1:]), len(text)]
            raise SeveralStatements([text[start:end] for start, end in pairwise(cuts)])
        comment = comment.rstrip() if comment else ""
        claims = claims_in(instruction) if instruction else ()
        return Line(
            text,
            parser,
            instruction,
            comment,
            claims,
            label,
            successors,
            liveins,
            starts != (),
            ends != (),
            listing,
        )


@memoized(16)
def lines_of(parser: Parser) -> Memo[str, Line]:
    """`lines_of(parser)[text]` is the Line."""
    return _Lines(parser)


def _with_stray_notes(
    parser: Parser, text: str, instructions: tuple[Instruction, ...], comment: str | None
) -> str | None:
    """A `/* */` comment that belongs to no immediate is kept by joining the line's `;` comment."""
    operands = (operand for instruction in instructions for operand in instruction.operands)
    kept = [op.comment for op in operands if type(op) is Immediate and op.comment is not None]
    if len(kept) == text.count("/*"):
        return comment
    notes = _notes(parser, text)
    strays = Counter(" ".join(note[2:-2].split()) for note in notes) - Counter(kept)
    return (
        " ".join([";", *(f"/* {note} */" for note in strays.elements()), comment or ""])
        if strays
        else comment
    )


def _notes(parser: Parser, text: str) -> list[str]:
    notes = [token for token in parser.lexer.tokens(text) if token.startswith("/*")]
    if notes and not notes[-1].endswith("*/"):
        raise Unfinished("*/", parser.lexer.spans(text)[-1][0])
    return notes


def _require_closed(parser: Parser, text: str) -> None:
    _notes(parser, text)
    tokens = parser.lexer.tokens(text)
    opened = [n for n, pair in enumerate(pairwise(tokens)) if pair == ("!DIExpression", "(")]
    if opened and ")" not in tokens[opened[-1] :]:
        raise Unfinished(")", parser.lexer.spans(text)[opened[-1]][0])
