"""Cuts text into tokens by the grammar's terminals."""

import re
from functools import cache

from mirparse.memo import Memo
from mirparse.syntax import engine

STRAY = "STRAY"  # the kind of a character that starts no token


class Lexer:
    def __init__(self) -> None:
        terminals = engine.terminals()
        shapes = sorted((t for t in terminals if t.priority), key=lambda terminal: -terminal.priority)
        keywords = [t for t in terminals if not t.priority]
        self.literals = {t.literal: t.name for t in keywords if t.literal}
        self.punctuation = {t.name for t in terminals if not t.declared}
        # No shape starts with one of the four commonest tokens, so trying those first only saves time.
        self._scanner = _compile(rf"[ \t\r\n]*+([,=()]|{'|'.join(t.pattern for t in shapes)}|[^ \t\r\n])")
        self._shape = _compile("|".join(f"(?P<{t.name}>{t.pattern})" for t in shapes))
        self._keyword = _compile("|".join(f"(?P<{t.name}>{t.pattern})" for t in keywords if not t.literal))
        self.kinds = Memo(self._kind, capacity=1 << 14)

    def _kind(self, token: str) -> str:
        if token in self.literals:
            return self.literals[token]
        match = (token[0] not in "%0123456789" and self._keyword.fullmatch(token)) or self._shape.match(token)
        return (match and match.lastgroup) or STRAY

    def tokens(self, text: str) -> tuple[str, ...]:
        return tuple(self._scanner.findall(text.rstrip(" \t\r\n")))

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [match.span(1) for match in self._scanner.finditer(text.rstrip(" \t\r\n"))]


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


@cache
def lexer() -> Lexer:
    return Lexer()
