"""Reads text from its numbers alone, once its shape has come up often.

No terminal tells one digit from another in a number that stands apart from letters. So texts that
differ only in such numbers have the same kinds of token, and the same derivation. That is bound into
one function of the numbers, in which the builders still see every token that differs.
"""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from mirparse.diagnostics import MirError
from mirparse.memo import Memo
from mirparse.syntax.derivation import Part
from mirparse.syntax.lexer import Tokens
from mirparse.syntax.parser import Parser
from mirparse.syntax.plans import expression_of, functions, interpret

_NUMBER = re.compile(r"([0-9](?<!\w[0-9])[0-9]{0,8}+)\b", re.ASCII)
_COMMON = 20  # texts of one shape, after which binding it pays
_LONGEST = 600  # characters


class Shapes:
    """Caches a reader for each text with its numbers taken out. `tokens_of` must not depend on those."""

    def __init__(self, parser: Parser, rule: str, tokens_of: Callable[[str], Tokens]) -> None:
        self.parser = parser
        self.rule = rule
        self.tokens_of = tokens_of
        self._counts: dict[str, int] = {}
        self._readers = Memo(self._reader, capacity=1 << 12)

    def read(self, text: str) -> Any:
        """The value of `text`, or None if it is faulty or its shape is rare."""
        pieces = _NUMBER.split(text)
        shape = "0".join(pieces[::2])
        read = self._readers.get(shape)
        if read or ((seen := self._counts.get(shape, 0)) >= _COMMON and (read := self._readers[shape])):
            try:
                return read(*pieces[1::2])
            except MirError:
                return None
        if len(self._counts) > 1 << 15:
            self._counts.clear()
        if len(shape) < _LONGEST:
            self._counts[shape] = seen + 1
        return None

    def _reader(self, shape: str) -> Callable[..., Any] | None:
        try:
            return self._bind(shape)
        except MirError:
            return None

    def _bind(self, shape: str) -> Callable[..., Any] | None:
        """Compiles the reader of a shape, which has a zero for each number. No input text is compiled."""
        tokens = self.tokens_of(shape)
        before = [0, *accumulate(map(_count, tokens))]
        derivation = self.parser.derivation(self.rule, tokens)
        # A `whole` token does tell its digits from others, and in `%1a` tokens touch.
        if self.parser.whole or before[-1] != _count(shape) or not isinstance(derivation, Part):
            return None
        held: list[object] = []

        def atom(part: Part) -> str | None:
            numbers = _names("n", range(before[part.start], before[part.stop]))
            if not numbers:
                held.append(interpret(part, tokens))
                return f"k{len(held) - 1}"
            if part.parts is not None:
                return None
            if tokens[part.start] == "0":
                return numbers
            held.append(_NUMBER.sub("%s", tokens[part.start].replace("%", "%%")))
            return f"k{len(held) - 1} % ({numbers})"

        body = expression_of(derivation, atom)
        constants, numbers = _names("k", range(len(held))), _names("n", range(before[-1]))
        read: Callable[..., Any] = functions[f"lambda {constants}: lambda {numbers}: {body}"](*held)
        return read


def _names(letter: str, positions: range) -> str:
    return ",".join([f"{letter}{position}" for position in positions])


def _count(text: str) -> int:
    return len(_NUMBER.findall(text))
