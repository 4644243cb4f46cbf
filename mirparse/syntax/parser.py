"""Turns text into values, in plain MIR or in one of its dialects."""

from collections.abc import Callable
from functools import cached_property, partial
from operator import call
from typing import Any, NamedTuple

from mirparse.diagnostics import MirError, invalid
from mirparse.memo import Memo, memoized
from mirparse.syntax import messages
from mirparse.syntax.derivation import Part, Refusal, derive
from mirparse.syntax.grammar import REPEATED_RULES
from mirparse.syntax.lexer import Lexer, Tokens
from mirparse.syntax.plans import interpret, plans


class Outline(NamedTuple):
    """A rule or a token, and the characters that it covers."""

    name: str
    start: int
    end: int
    parts: "list[Outline]"

    def all(self, *names: str) -> "list[Outline]":
        return [part for part in self.parts if part.name in names]

    def find(self, *names: str) -> "list[Outline]":
        """Like `all`, but at any depth."""
        return [self] if self.name in names else [found for part in self.parts for found in part.find(*names)]


class Parser:
    def __init__(self, dialect: str, whole: tuple[str, ...] = ()) -> None:
        self.dialect = dialect
        self.whole = whole
        # For each rule of an atom, what gives its value from its tokens.
        self.readers: dict[str, Callable[[Any], Any]] = {"": str}
        for rule in REPEATED_RULES:
            self.readers[rule] = Memo(partial(self.evaluate, rule), 1 << 14, longest_key=100).__getitem__

    def __reduce__(self) -> tuple[object, ...]:
        return parser_for, (self.dialect, self.whole)

    @cached_property
    def lexer(self) -> Lexer:
        return Lexer(self.dialect, self.whole)

    def parse(self, rule: str, text: str) -> Any:
        """The value of `text` as a `rule` of the grammar. An error's offsets are into `text`."""
        tokens = self.lexer.tokens(text)
        if rule != "line" and tokens and tokens[-1][0] == ";":  # a fragment may end in a comment too
            tokens = tokens[:-1]
        try:
            return self.evaluate(rule, tokens)
        except MirError:
            raise self._explain(rule, text, tokens) from None

    def evaluate(self, rule: str, tokens: Tokens) -> Any:
        assemble, rules, cut = plans[(rule, *map(self.lexer.kinds.__getitem__, tokens))]
        return assemble(*map(call, map(self.readers.__getitem__, rules), cut(tokens)))

    def derivation(self, rule: str, tokens: Tokens) -> Part | Refusal:
        return _derivations[(rule, *map(self.lexer.kinds.__getitem__, tokens))]

    def outline(self, rule: str, text: str) -> Outline:
        """Where each part of the text stands. Faulty text has no parts."""
        spans = self.lexer.spans(text)

        def measure(part: Part) -> Outline:
            parts = [measure(each) for each in part.parts or ()]
            last = part.stop - 1
            if part.name in _ENDING_IN_COMMAS and text[spans[last][0]] == ",":
                last -= 1
            return Outline(part.name, spans[part.start][0], spans[last][1], parts)

        derivation = self.derivation(rule, self.lexer.tokens(text))
        if isinstance(derivation, Refusal) or derivation.stop == derivation.start or not spans:
            return Outline(rule, 0, 0, [])
        return measure(derivation)

    def _explain(self, rule: str, text: str, tokens: Tokens) -> MirError:
        """Go through faulty text again, without short cuts, to find the exact place."""
        spans = self.lexer.spans(text)[: len(tokens)]
        derivation = self.derivation(rule, tokens)
        if isinstance(derivation, Refusal):
            kinds = [self.lexer.kinds[token] for token in tokens]
            return messages.refusal(derivation, rule, text, kinds, spans)
        try:
            interpret(derivation, tokens)
        except MirError as error:
            _, first, stop = error.diagnostic.span
            return invalid(error.message, spans[first][0], spans[stop - 1][1], error.diagnostic.code)
        raise AssertionError("a plan failed where its derivation does not")


# The grammar gives these the comma that parts them from what follows.
_ENDING_IN_COMMAS = ("open_cfi_with_comma", "attribute", "deactivation_symbol")
_derivations = Memo[Tokens, Part | Refusal](lambda key: derive(key[0], key[1:]), 1 << 12, 200)

_PLAIN = {dialect: Parser(dialect) for dialect in ("", "CHECK_", "PATTERN_", "DUMP_", "FRAME_", "FOREIGN_")}
MIR, CHECK, PATTERN, DUMP, FRAME, FOREIGN = _PLAIN.values()


@memoized(16)
def parser_for(dialect: str, whole: tuple[str, ...]) -> Parser:
    """A parser that takes each of `whole` as one token."""
    return Parser(dialect, whole) if whole else _PLAIN[dialect]
