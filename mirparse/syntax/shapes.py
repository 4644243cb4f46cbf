"""Reads a line from its numbers alone, once lines with its shape have been through the grammar.

No terminal tells one digit from another in a number that stands apart from letters. So lines that
differ only in such numbers have the same kinds of token, and the same plan. That is bound into one
function of the numbers, in which the builders still see every token that differs.
"""

import re
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from mirparse.memo import Memo
from mirparse.syntax.lexer import Tokens
from mirparse.syntax.parser import Parser

_NUMBER = re.compile(r"([0-9](?<!\w[0-9])[0-9]{0,8}+)\b", re.ASCII)
_COMMON = 3  # lines of one shape, after which binding it pays
_LONGEST = 600  # characters
_REMEMBERED = 1 << 12  # values for each shape of operand

Reader = Callable[..., Any]  # takes the text of each number

# The source of a reader, and of each kind of atom in it.
_LINE = """def bind(known, assemble, {held}):
    return lambda {numbers}: assemble({atoms})"""
_OPERAND = f"""def bind(known, assemble, {{held}}):
    def make({{numbers}}):
        if len(known) >= {_REMEMBERED}: known.clear()
        known[{{numbers}}] = value = assemble({{atoms}})
        return value
    return make"""
_FIXED, _TOKEN, _PART = "{0}", "{0} % ({numbers},)", "{0}(({numbers})) or {1}({numbers})"


class Shapes:
    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self._counts: dict[str, int] = {}
        self._lines = Memo(self._line_reader, capacity=1 << 13)
        self._parts = Memo(self._part_reader, capacity=1 << 13)

    def line(self, text: str) -> Any:
        """What `parser.parse("line", text)` gives, but a Fault says nothing of where it is."""
        pieces = _NUMBER.split(text)
        shape = "0".join(pieces[::2])
        if read := self._lines.get(shape):
            return read(*pieces[1::2])
        seen = self._counts.get(shape, 0)
        if seen >= _COMMON and (read := self._lines[shape]):
            return read(*pieces[1::2])
        found = self.parser.evaluate("line", self.parser.lexer.tokens(text))
        if len(self._counts) > 1 << 15:
            self._counts.clear()
        if len(shape) < _LONGEST:
            self._counts[shape] = seen + 1
        return found

    def _line_reader(self, shape: str) -> Reader | None:
        if self.parser.whole:  # these tokens do tell their digits from others
            return None
        tokens = self.parser.lexer.tokens(shape)
        if sum(map(_numbers_in.__getitem__, tokens)) != _count(shape):  # as in `%1a`, where tokens touch
            return None
        return self._reader("line", tokens, None)

    def _part_reader(self, key: Tokens) -> tuple[Reader, Reader]:
        """What looks up an operand of one shape by its numbers, and what makes and notes a new one."""
        known: dict[object, Any] = {}
        return known.get, self._reader(key[0], key[1:], known)

    def _reader(self, rule: str, tokens: Tokens, known: dict[object, Any] | None) -> Reader:
        """`tokens` have a zero for each number. Their text never goes into the source."""
        assemble, rules, cut = self.parser.plan(rule, tokens)
        # Atoms come in their builders' order and leave out skipped tokens, so numbers go by position.
        before = [0, *accumulate(map(_numbers_in.__getitem__, tokens))]
        held: list[object] = []
        forms: list[tuple[str, range]] = []
        for each, own, at in zip(rules, cut(tokens), cut(range(len(tokens))), strict=False):
            numbers = range(before[at.start], before[at.stop]) if each else range(before[at], before[at + 1])
            if not numbers:
                form = _FIXED
                held.append(self.parser.readers[each](own))
            elif each:
                form = _PART
                held += self._parts[(each, *own)]
            else:
                form = _TOKEN
                held.append(_NUMBER.sub("%s", own.replace("%", "%%")))
            forms.append((form, numbers))
        return _binders[_LINE if known is None else _OPERAND, before[-1], *forms](known, assemble, *held)


def _binder(key: tuple[Any, ...]) -> Callable[..., Reader]:
    """Many shapes differ only in what is held, and so share their code."""
    template, count, *forms = key
    held: list[str] = []
    atoms = []
    for position, (form, numbers) in enumerate(forms):
        names = [f"k{position}", f"make{position}"][: 1 + (form is _PART)]
        atoms.append(form.format(*names, numbers=_named(numbers)))
        held += names
    scope: dict[str, Callable[..., Reader]] = {}
    exec(template.format(held=",".join(held), numbers=_named(range(count)), atoms=",".join(atoms)), scope)
    return scope["bind"]


def _named(numbers: range) -> str:
    return ",".join([f"n{position}" for position in numbers])


def _count(text: str) -> int:
    return len(_NUMBER.findall(text))


_binders = Memo(_binder, capacity=1 << 12)
_numbers_in = Memo(_count, capacity=1 << 14)
