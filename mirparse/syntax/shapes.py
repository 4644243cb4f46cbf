"""Reads a line from its numbers alone, once another line with its shape has been through the grammar.

No terminal tells one digit from another in a number that stands apart from letters. So lines that
differ only in such numbers have the same kinds of token, and the same derivation. The builders
still see every token that differs.
"""

import re
from collections.abc import Callable
from typing import Any

from mirparse.memo import Memo
from mirparse.syntax.lexer import Tokens
from mirparse.syntax.parser import Parser

_NUMBER = re.compile(r"(\d(?<!\w\d)\d{0,8})\b", re.ASCII)

Numbers = tuple[str, ...]
Filler = Callable[[Numbers], Any]


class Shapes:
    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        # None for a shape that has been seen only once, as most never come again.
        self._lines = Memo[str, list[Filler | None]](lambda _: [], capacity=1 << 15)
        self._parts = Memo(self._remembering_filler, capacity=1 << 12)

    def line(self, text: str) -> Any:
        """What `parser.parse("line", text)` gives, but a Fault says nothing of where it is."""
        pieces = _NUMBER.split(text)
        shape = "0".join(pieces[::2])
        seen = self._lines[shape]
        if not seen:
            seen.append(None)
            return self.parser.evaluate("line", self.parser.lexer.tokens(text))
        if (fill := seen[0]) is None:
            tokens = self.parser.lexer.tokens(shape)
            if sum(map(_count, tokens)) != len(pieces) // 2:  # as in `%1a`, where tokens touch
                return self.parser.parse("line", text)
            fill = seen[0] = self._filler("line", tokens)
        return fill(tuple(pieces[1::2]))

    def _filler(self, rule: str, tokens: Tokens) -> Filler:
        """`tokens` have a zero for each number."""
        assemble, rules, places = self.parser.plan(rule, tokens)
        firsts = [0]  # for each token, how many numbers stand before it
        for token in tokens:
            firsts.append(firsts[-1] + _count(token))
        constant: list[Any] = []
        variable: list[tuple[int, Filler, slice]] = []
        for its_rule, place in zip(rules, places, strict=True):
            start, stop = (place.start, place.stop) if its_rule else (place, place + 1)
            if firsts[start] == firsts[stop]:
                constant.append(self.parser.readers[its_rule](tokens[place]))
            else:
                fill = self._parts[(its_rule, *tokens[place])] if its_rule else _respeller(tokens[place])
                variable.append((len(constant), fill, slice(firsts[start], firsts[stop])))
                constant.append(None)

        def filled(numbers: Numbers) -> Any:
            atoms = constant.copy()
            for position, fill, its_numbers in variable:
                atoms[position] = fill(numbers[its_numbers])
            return assemble(*atoms)

        return filled

    def _remembering_filler(self, key: Tokens) -> Filler:
        return Memo(self._filler(key[0], key[1:]), capacity=1 << 12).__getitem__


def _count(token: str) -> int:
    return len(_NUMBER.findall(token))


def _respeller(token: str) -> Filler:
    return _NUMBER.sub("%s", token.replace("%", "%%")).__mod__
