"""A test's directives as rows to compare, with variables and numbering picked out."""

from collections import defaultdict

from mirparse.comparing.body import Body
from mirparse.comparing.changes import Side
from mirparse.comparing.row import Row, mark, row_of
from mirparse.core import Directive, Module
from mirparse.directives.pieces import Piece, pieces_of, squeezed
from mirparse.memo import memoized
from mirparse.syntax.parser import CHECK
from mirparse.syntax.scraps import scraps
from mirparse.values.references import referent
from mirparse.values.registers import PhysicalRegister
from mirparse.values.statements import Label

_BLANK_LINES = ("{{ $}}", "{{$}}", "{{^$}}")  # which the update script writes between blocks


Key = tuple[str, str]  # a function's name and a prefix


def by_function_and_prefix(module: Module) -> dict[Key, list[Directive]]:
    """Directives that are in no function go by the LABEL above them, or else by ''."""
    groups, labels = defaultdict[Key, list[Directive]](list), dict[str, str]()
    for directive in module.directives():
        if directive.kind == "LABEL":
            labels[directive.prefix] = directive.pattern.removeprefix("name:").strip().removesuffix(":")
        name = directive.function.name if directive.function else labels.get(directive.prefix, "")
        if squeezed(directive.pattern) not in _BLANK_LINES:
            groups[name, directive.prefix].append(directive)
    return groups


def side_of(directives: list[Directive], prefix: str) -> Side:
    rows = [row_for(each, prefix) for each in directives]
    # The script leaves out the label of a lone block, so the first starts none.
    labels = [index for index, row in enumerate(rows) if row.head == "label"][1:]
    return Side(Body(rows, [*directives], labels, {name for row in rows for name in row.names}), [])


def row_for(directive: Directive, prefix: str = "") -> Row:
    head = f"{prefix or directive.prefix}{directive.kind and '-'}{directive.kind}"
    instr = directive.instruction
    return _row(
        head, squeezed(directive.pattern).rstrip(), directive.is_literal, instr.opcode if instr else ""
    )


@memoized()
def _row(head: str, pattern: str, is_literal: bool, opcode: str) -> Row:
    scrap = next(scraps(CHECK, pattern, ["label"]), None) if pattern.startswith("bb.") else None
    if scrap and isinstance(scrap.value, Label) and not head.endswith("-NOT"):
        name = f"bb.{scrap.value.number}"
        return row_of(mark(f"%{name}") + pattern.removeprefix(name), 1, "label")
    pieces = pieces_of(pattern, is_literal)
    marked = "".join(map(_marked, pieces))
    return row_of(f"  {head}: {marked}", sum(bool(each.defines) for each in pieces), opcode)


def _marked(piece: Piece) -> str:
    text = piece.text
    for name in filter(None, (piece.defines, *piece.uses)):
        text = text.replace(name, mark(name), 1)
    for scrap in (
        reversed(list(scraps(CHECK, text, ["reference"]))) if piece.is_literal and "%" in text else ()
    ):
        if not isinstance(scrap.value, PhysicalRegister) and text.startswith(
            name := referent(scrap.value) or "?", scrap.start
        ):
            text = text[: scrap.start] + mark(name) + text[scrap.start + len(name) :]
    return text
