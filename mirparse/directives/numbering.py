"""llc numbers registers and blocks as it reads them, so an edit can shift those that a pass prints."""

from mirparse.core import Directive
from mirparse.directives.changes import FunctionChange
from mirparse.directives.pieces import pieces_of
from mirparse.directives.printed import tokens_of
from mirparse.directives.respelling import GONE, is_virtual


def renumber_untied(directive: Directive, change: FunctionChange) -> str | None:
    """Gives a register or a block that it names and that is gone, if there is one. It is then left alone."""
    pattern = ""
    for piece in pieces_of(directive.pattern, directive.is_literal):
        for token in tokens_of(piece.text) if piece.is_literal else [piece.text]:
            is_made_by_pass = is_virtual(token) and token not in change.numbers
            new = (
                f"%{int(token[1:]) + change.added_registers}"
                if is_made_by_pass
                else change.numbers.get(token, token)
            )
            if new.endswith(GONE):
                return token
            pattern += new
    if pattern != directive.pattern:
        directive.pattern = pattern
    return None
