"""llc numbers registers and blocks as it reads them, so an edit can shift those that a pass prints."""

from mirparse.core import Directive
from mirparse.directives.baseline import Baseline
from mirparse.directives.changes import FunctionChange
from mirparse.directives.doubts import Doubts
from mirparse.directives.pieces import pieces_of
from mirparse.directives.printed import tokens_of
from mirparse.directives.respelling import GONE, is_virtual


def renumber_untied(before: Baseline, directives: list[Directive], doubts: Doubts) -> None:
    changes = {function: before.change_of(function) for function in before.functions}
    shifted = {function: change for function, change in changes.items() if change and change.shifts_numbers}
    if not shifted:
        return
    for directive in directives:
        if directive.is_erased:
            continue
        if not directive.function:
            if not before.ties_of(directive) and any(map(is_virtual, tokens_of(directive.pattern))):
                why = "registers are numbered anew, and no label says which function it checks"
                doubts.of_directive(directive, why)
        elif directive.function in shifted and not before.ties_of(directive):
            _renumber(directive, shifted[directive.function], doubts)


def _renumber(directive: Directive, change: FunctionChange, doubts: Doubts) -> None:
    """Renumbers a directive, unless it names a register or a block that is gone."""
    pattern = ""
    for piece in pieces_of(directive.pattern, directive.is_literal):
        for token in tokens_of(piece.text) if piece.is_literal else [piece.text]:
            if (new := _renumbered(token, change)).endswith(GONE):
                doubts.of_directive(directive, f"it mentions {token}, which is gone")
                return
            pattern += new
    if pattern != directive.pattern:
        directive.pattern = pattern


def _renumbered(token: str, change: FunctionChange) -> str:
    is_made_by_pass = is_virtual(token) and token not in change.numbers
    if is_made_by_pass:
        return f"%{int(token[1:]) + change.added_registers}"
    return change.numbers.get(token, token)
