"""Finds the pieces of MIR in text that is not all MIR, such as a CHECK line or a key that we do not know."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mirparse.diagnostics import MirError
from mirparse.syntax.derivation import Refusal
from mirparse.syntax.grammar import tables
from mirparse.syntax.lexer import Tokens
from mirparse.syntax.parser import Parser
from mirparse.syntax.patching import apply, respelled
from mirparse.values.base import Change, Value

_LONGEST = 2000  # tokens in one scrap
_MOST_GIVEN_BACK = 60  # from the token at which the grammar stops


class Scrap(NamedTuple):
    rule: str
    start: int
    end: int
    value: Any


def scraps(parser: Parser, text: str, rules: Sequence[str]) -> Iterator[Scrap]:
    """From left to right, the longest text that one of the rules reads; of equal ones, the first rule's."""
    tokens, spans = parser.lexer.tokens(text), parser.lexer.spans(text)
    _, _, actions, starts = tables()
    position = 0
    while position < len(tokens):
        kind, rest = parser.lexer.kinds[tokens[position]], tokens[position : position + _LONGEST]
        best: tuple[int, str, Any] = 0, "", None
        for rule in rules:
            if kind in actions[starts[rule][0]] and best[0] < len(rest):
                count, value = _longest(parser, rule, rest)
                best = (count, rule, value) if count > best[0] else best
        if best[0]:
            yield Scrap(best[1], spans[position][0], spans[position + best[0] - 1][1], best[2])
        position += best[0] or 1


def _longest(parser: Parser, rule: str, tokens: Tokens) -> tuple[int, Any]:
    verdict = parser.derivation(rule, tokens)
    most = verdict.position if isinstance(verdict, Refusal) else len(tokens)
    for count in range(most, max(0, most - _MOST_GIVEN_BACK), -1):
        if tokens[count - 1] not in (",", "::"):  # a stray one is allowed, but here more was to come
            try:
                return count, parser.evaluate(rule, tokens[:count])
            except MirError:
                continue
    return 0, None


def rewrite_scraps(parser: Parser, text: str, found: Iterable[Scrap], change: Change) -> str:
    """`text` with the values in its scraps passed through `change`, and the least of it respelled."""
    edits = [
        (
            scrap.start,
            scrap.end,
            respelled(parser, scrap.rule, text[scrap.start : scrap.end], scrap.value, new),
        )
        for scrap in found
        if isinstance(scrap.value, Value) and (new := scrap.value.rewrite(change)) is not scrap.value
    ]
    return apply(text, edits) if edits else text
