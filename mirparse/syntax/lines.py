"""Reads one line of a body. Equal lines share one result."""

from collections import Counter
from itertools import pairwise

from mirparse.diagnostics import Fault
from mirparse.memo import Memo
from mirparse.model.operands import Immediate
from mirparse.model.statements import Instruction, Line
from mirparse.model.value import Value
from mirparse.syntax import parser
from mirparse.syntax.lexer import lexer

_STATEMENTS = ("label", "successor_list", "livein_list", "instruction", "bundle_end")


class Unfinished(Fault):
    """The line ends inside `/* */` or `!DIExpression( )`, the two things that may span lines."""

    def __init__(self, closer: str, start: int) -> None:
        super().__init__(f"this is never closed by '{closer}'", start, start + 2)
        self.closer = closer


class SeveralStatements(Exception):
    """The line holds more than one statement. Each of `pieces` reads as a line of its own."""

    def __init__(self, pieces: list[str]) -> None:
        self.pieces = pieces


def _read(text: str) -> Line:
    notes = _notes(text) if "/*" in text else None
    try:
        label, successors, liveins, instructions, starts, ends, comment = parser.parse("line", text)
    except Fault:
        _require_closed_expression(text)
        raise
    has_list = successors is not None or liveins is not None
    if len(instructions) + len(ends) + (label is not None) + has_list > 1:
        statements = parser.outline("line", text).all(*_STATEMENTS)
        cuts = [0, *(statement.start for statement in statements[1:]), len(text)]
        raise SeveralStatements([text[start:end] for start, end in pairwise(cuts)])

    instruction = instructions[0] if instructions else None
    references: list[Value] = []
    if instruction:
        references = [operand for operand in instruction.operands if operand.needs_function]
        for access in instruction.memory_operands:
            if access.pointer and access.pointer.needs_function:
                references.append(access.pointer)
    elif successors:
        references = [successor.block for successor in successors]
    if notes:
        comment = _with_stray_notes(notes, instruction, comment)
    said = label, successors, liveins, instruction, bool(starts), bool(ends)
    return Line(text, *said, comment.rstrip(), tuple(references))


def _notes(text: str) -> list[str]:
    notes = [token for token in lexer().tokens(text) if token.startswith("/*")]
    if notes and not notes[-1].endswith("*/"):
        raise Unfinished("*/", lexer().spans(text)[-1][0])
    return notes


def _with_stray_notes(notes: list[str], instruction: Instruction | None, comment: str) -> str:
    """A `/* */` comment that belongs to no immediate is kept by joining the line's `;` comment."""
    operands = instruction.operands if instruction else ()
    kept = Counter(op.comment for op in operands if isinstance(op, Immediate) and op.comment is not None)
    if kept.total() == len(notes):
        return comment
    strays = Counter(" ".join(note[2:-2].split()) for note in notes) - kept
    return " ".join([";", *(f"/* {note} */" for note in strays.elements()), comment])


def _require_closed_expression(text: str) -> None:
    tokens = lexer().tokens(text)
    opened = [
        n for n, token in enumerate(tokens) if token == "!DIExpression" and tokens[n + 1 : n + 2] == ("(",)
    ]
    if opened and ")" not in tokens[opened[-1] :]:
        raise Unfinished(")", lexer().spans(text)[opened[-1]][0])


lines = Memo(_read, capacity=1 << 15, longest_key=4000)
