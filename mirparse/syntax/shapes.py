"""Reads a line from its numbers alone, once enough lines with its shape have been through the grammar.

No terminal tells one digit from another in a number that stands apart from letters. So lines that
differ only in such numbers have the same kinds of token, and the same derivation. That is compiled
into one flat function of the numbers, in which the builders still see every token that differs.
"""

import re
from collections.abc import Callable
from itertools import accumulate, count
from typing import Any

from mirparse.memo import Memo
from mirparse.syntax.derivation import Part
from mirparse.syntax.lexer import Tokens
from mirparse.syntax.parser import Parser
from mirparse.syntax.plans import builders, expression_of

_NUMBER = re.compile(r"(\d(?<!\w\d)\d{0,8})\b", re.ASCII)
_COMMON = 12  # lines of one shape, which is when compiling it starts to pay
_LONGEST = 600  # characters
_REMEMBERED = 1 << 12  # values for each shape of operand


class Shapes:
    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self._counts: dict[str, int] = {}
        self._lines = Memo[str, Callable[..., Any] | None](self._compile_line, capacity=1 << 12)
        self._parts = Memo(self._compile_part, capacity=1 << 12)

    def line(self, text: str) -> Any:
        """What `parser.parse("line", text)` gives, but a Fault says nothing of where it is."""
        pieces = _NUMBER.split(text)
        shape = "0".join(pieces[::2])
        if compiled := self._lines.get(shape):
            return compiled(*pieces[1::2])
        found = self.parser.evaluate("line", self.parser.lexer.tokens(text))
        if len(self._counts) > 1 << 15:
            self._counts.clear()
        if len(shape) < _LONGEST:
            self._counts[shape] = seen = self._counts.get(shape, 0) + 1
            if seen % _COMMON == 0:
                self._lines[shape]
        return found

    def _compile_line(self, shape: str) -> Callable[..., Any] | None:
        tokens = self.parser.lexer.tokens(shape)
        if sum(map(_count, tokens)) != _count(shape):  # as in `%1a`, where tokens touch
            return None
        parameters, body, names = self._source("line", tokens)
        return eval(f"lambda {parameters}: {body}", names)  # type: ignore[no-any-return]

    def _compile_part(self, key: Tokens) -> tuple[dict[object, Any], Callable[..., Any]]:
        """The values of one shape of operand by their numbers, and what makes and notes a new one."""
        parameters, body, names = self._source(key[0], key[1:])
        source = f"""def make({parameters}):
            if len(known) >= {_REMEMBERED}: known.clear()
            known[{parameters}] = value = {body}
            return value"""
        exec(source, names := {**names, "known": {}})
        return names["known"], names["make"]

    def _source(self, rule: str, tokens: Tokens) -> tuple[str, str, dict[str, Any]]:
        """`tokens` have a zero for each number. Their text never goes into the source."""
        firsts = [0, *accumulate(map(_count, tokens))]  # for each token, how many numbers stand before it
        names, serial = dict(builders()), count()

        def held(value: object) -> str:
            names[name := f"k{next(serial)}"] = value
            return name

        def atom(part: Part) -> str | None:
            own = tokens[part.start : part.stop]
            numbers = ",".join(f"n{n}" for n in range(firsts[part.start], firsts[part.stop]))
            if part.parts is None:
                if not numbers or own[0] == "0":
                    return numbers or held(own[0])
                return f"{held(_NUMBER.sub('%s', own[0].replace('%', '%%')))}%({numbers},)"
            if part is derivation or part.name not in self.parser.readers:
                return None
            if not numbers:
                return held(self.parser.readers[part.name](own))
            known, make = self._parts[(part.name, *own)]
            return f"({held(known.get)}(({numbers})) or {held(make)}({numbers}))"

        derivation = self.parser.derivation(rule, tokens)
        assert isinstance(derivation, Part)
        return ",".join(f"n{n}" for n in range(firsts[-1])), expression_of(derivation, atom), names


def _count(text: str) -> int:
    return len(_NUMBER.findall(text))
