"""Cuts text into tokens by the grammar's terminals."""

import re
from functools import cached_property
from typing import NamedTuple

from mirparse.memo import Memo
from mirparse.syntax.grammar import Terminal, tables

STRAY = "STRAY"  # the kind of a character that starts no token
DIALECTS = ("CHECK_", "PATTERN_", "DUMP_", "FRAME_", "FOREIGN_")

Tokens = tuple[str, ...]


class Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


class Lexer:
    """Has the terminals of plain MIR and of one dialect. Each of `whole` is one token wherever it stands."""

    def __init__(self, dialect: str, whole: tuple[str, ...]) -> None:
        terminals = [t for t in tables().terminals if belongs_to(dialect, t.name)]
        shapes = sorted((t for t in terminals if t.priority), key=lambda terminal: -terminal.priority)
        # A word of the frame dialect is no keyword there, as `dead` would be.
        own = [t for t in shapes if t.name.startswith("FRAME_")]
        self._keywords = {
            word: t.name
            for t in reversed(terminals)
            for word in t.words
            if not (t.priority or any(re.fullmatch(each.pattern, word) for each in own))
        }
        self._whole = own + [t for t in terminals if not (t.priority or t.words)]
        self._shapes = [t for t in shapes if t not in own]
        # No shape starts with one of the four commonest tokens, so trying those first only saves time.
        patterns = [r"[,()]|=(?!>)", *map(re.escape, whole), *(t.pattern for t in shapes), r"[^ \t\r\n]"]
        self._scanner = re.compile(rf"[ \t\r\n]*+({'|'.join(patterns)})", re.ASCII)
        self.kinds = Memo(self._kind, capacity=1 << 14)

    @cached_property
    def _classifier(self) -> re.Pattern[str]:
        named = [_named(t, r"\Z") for t in self._whole] + [_named(t, "") for t in self._shapes]
        return re.compile("|".join(named), re.ASCII)

    def _kind(self, token: str) -> str:
        if token in self._keywords:
            return self._keywords[token]
        match = self._classifier.match(token)
        return (match and match.lastgroup) or STRAY

    def tokens(self, text: str) -> Tokens:
        return tuple(self._scanner.findall(text.rstrip(" \t\r\n")))

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [match.span(1) for match in self._scanner.finditer(text.rstrip(" \t\r\n"))]

    def scan(self, text: str) -> list[Token]:
        return [Token(self.kinds[text[a:b]], text[a:b], a, b) for a, b in self.spans(text)]


def belongs_to(dialect: str, kind: str) -> bool:
    return not kind.startswith(DIALECTS) or (bool(dialect) and kind.startswith(dialect))


def _named(terminal: Terminal, end: str) -> str:
    return f"(?P<{terminal.name}>(?:{terminal.pattern}){end})"
