"""Finds where one of FileCheck's patterns first matches."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from mirparse.directives.pieces import Piece, Variables, squeezed

MOST_BACK_REFERENCES = 9  # a pattern can use only its first nine definitions itself
_NOT_SIMPLE = frozenset(".^$|\\")  # a regex with one of these may depend on where it starts or ends


class Found(NamedTuple):
    start: int
    end: int
    defined: list[str]  # the text of each variable that the pattern defines


class Searcher:
    """KeyError, ValueError or re.error where FileCheck would refuse the pattern."""

    def __init__(self, text: str, *, squeeze: bool, ignore_case: bool) -> None:
        self._spaced: Callable[[str], str] = squeezed if squeeze else str
        self._margin = " *" * squeeze
        self._ignore_case = ignore_case
        self.text = self._spaced(text)

    def search(
        self, pieces: list[Piece], variables: Variables, start: int, end: int, is_whole_line: bool
    ) -> Found | None:
        # Compiling a regex for each directive would cost more than all else. Most end in a long literal,
        # so that is looked for, and only the short head before it needs a regex, which many share.
        count = _head_length(pieces)
        if count is not None and not (is_whole_line or self._ignore_case):
            texts = (each.text if each.is_literal else each.spelled(variables) for each in pieces[count:])
            if tail := self._spaced("".join(texts)):
                return self._by_tail(pieces[:count], tail, variables, start, end)
        longest = self._spaced(max((each.text for each in pieces[::2]), key=len))
        if not self._ignore_case and self.text.find(longest, start, end) < 0:
            return None
        regex = self._regex(pieces, variables)
        if is_whole_line:
            regex = f"^{self._margin}{regex}{self._margin}$"
        # To FileCheck, `^` also matches where the last match ended.
        offset, text = (start, self.text[start:end]) if "^" in regex else (0, self.text)
        match = _compiled(regex, self._ignore_case).search(text, start - offset, end - offset)
        return match and Found(match.start() + offset, match.end() + offset, _defined(pieces, match))

    def _by_tail(
        self, head: list[Piece], tail: str, variables: Variables, start: int, end: int
    ) -> Found | None:
        pattern, at = _compiled(rf"{self._regex(head, variables)}\Z", False), start - 1
        while (at := self.text.find(tail, at + 1, end)) >= 0:
            line_start = self.text.rfind("\n", 0, at) + 1
            if match := pattern.search(self.text, max(start, line_start), at):
                return Found(match.start(), at + len(tail), _defined(head, match))
        return None

    def _regex(self, pieces: Sequence[Piece], variables: Variables) -> str:
        """With a group for each piece that is not literal, and so for each odd index."""
        groups: dict[str, int] = {}
        parts = []
        for index, piece in enumerate(pieces):
            if piece.is_literal:
                parts.append(re.escape(self._spaced(piece.text)))
            elif piece.regex is not None:
                parts.append(f"({self._spaced(piece.regex)})")
            elif not piece.is_numeric and piece.uses[0] in groups:
                if piece.uses[0] in list(groups)[MOST_BACK_REFERENCES:]:
                    raise ValueError("too many back references")
                parts.append(rf"(\{groups[piece.uses[0]]})")
            else:
                parts.append(f"({re.escape(piece.spelled(variables))})")
            if piece.defines and not piece.is_numeric:
                groups[piece.defines] = index // 2 + 1
        return "".join(parts)


def _head_length(pieces: list[Piece]) -> int | None:
    """How many pieces come before those whose text is known; None if they cannot be matched apart."""
    unknown = (index for index, each in enumerate(pieces, 1) if each.regex is not None or each.defines)
    count = max(unknown, default=0)
    if not all(_NOT_SIMPLE.isdisjoint(each.regex or "") for each in pieces[:count]):
        return None
    own = {each.defines for each in pieces[:count]}
    return count if own.isdisjoint(name for each in pieces[count:] for name in each.uses) else None


@lru_cache(1 << 12)
def _compiled(regex: str, ignore_case: bool) -> re.Pattern[str]:
    return re.compile(regex, re.MULTILINE | re.IGNORECASE * ignore_case)


def _defined(pieces: list[Piece], match: re.Match[str]) -> list[str]:
    return [match[number] for number, piece in enumerate(pieces[1::2], 1) if piece.defines]
