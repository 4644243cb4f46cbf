"""Finds where one of FileCheck's patterns first matches."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from mirparse import limits
from mirparse.directives.pieces import Piece, Variables, compiled, squeezed
from mirparse.directives.text_index import TextIndex
from mirparse.memo import IdentityMemo

MOST_BACK_REFERENCES = 9  # a pattern can use only its first nine definitions itself
_NOT_SIMPLE = frozenset(".^$|\\")  # a regex with one of these may depend on where it starts or ends
_MATCHES_LINE_BREAK = re.compile(r"\\[s0]")  # in a regex, from `[[:space:]]` or `[[:cntrl:]]`
_UNKNOWN = "\0"  # stands for what a regex matches
_SCANS_BEFORE_INDEX, _SHORT_TEXT = 8, 1 << 15  # so that a text is indexed only where that pays


class Found(NamedTuple):
    start: int
    end: int
    defined: list[str]  # the text of each variable that the pattern defines


class Searcher:
    """KeyError, ValueError or regex.error where FileCheck would refuse the pattern; or TimeoutError."""

    def __init__(self, text: str, *, squeeze: bool, ignore_case: bool) -> None:
        self._spaced: Callable[[str], str] = squeezed if squeeze else str
        self._margin = " *" * squeeze
        self._ignore_case = ignore_case
        self.text = self._spaced(text)
        self._passed_over = 0  # characters, in all searches
        self._misses: dict[Hashable, int] = {}  # from where each search is known to find nothing

    def search(
        self, pieces: Sequence[Piece], variables: Variables, start: int, end: int, is_whole_line: bool
    ) -> Found | None:
        if self._passed_over <= _SCANS_BEFORE_INDEX * max(len(self.text), _SHORT_TEXT):
            found = self._search_in(pieces, variables, start, end, is_whole_line)
            self._passed_over += (found.start if found else end) - start
            return found
        # A miss reads all the rest of the text, so many of them would take quadratic time.
        pattern = self.expression(pieces, variables)
        key = pattern, end, is_whole_line, start if is_whole_line or "^" in pattern else None
        if key in self._misses and self._misses[key] <= start:
            return None
        for first, last in self._stretches(pieces, variables, start, end):
            if found := self._search_in(pieces, variables, first, last, is_whole_line):
                return found
        self._misses[key] = start
        return None

    def _stretches(
        self, pieces: Sequence[Piece], variables: Variables, start: int, end: int
    ) -> Iterable[tuple[int, int]]:
        known = self._spaced("".join(_known_texts(pieces, variables)))
        if self._ignore_case or "\n" in known:
            return [(start, end)]
        return self._index.stretches_with(known.split(_UNKNOWN), start, end)

    @cached_property
    def _index(self) -> TextIndex:
        return TextIndex(self.text)

    def _search_in(
        self, pieces: Sequence[Piece], variables: Variables, start: int, end: int, is_whole_line: bool
    ) -> Found | None:
        # Compiling a regex for each directive would cost more than all else. Most end in a long literal,
        # so that is looked for, and only the short head before it needs a regex, which many share.
        count = _head_lengths.of(pieces)
        if count is not None and not (is_whole_line or self._ignore_case):
            texts = (each.text if each.is_literal else each.spelled(variables) for each in pieces[count:])
            if tail := self._spaced("".join(texts)):
                found = self._by_tail(pieces[:count], tail, variables, start, end)
                if not (found and count and self._may_go_on(found, tail, end)):
                    return found
        longest = self._spaced(max((each.text for each in pieces[::2]), key=len))
        if not self._ignore_case and self.text.find(longest, start, end) < 0:
            return None
        pattern = self.expression(pieces, variables)
        if is_whole_line:
            pattern = f"^{self._margin}{pattern}{self._margin}$"
        # To FileCheck, `^` also matches where the last match ended.
        offset, text = (start, self.text[start:end]) if "^" in pattern else (0, self.text)
        search = compiled["(?i)" * self._ignore_case + pattern].search
        match = search(text, start - offset, end - offset, timeout=limits.REGEX_SECONDS)
        return Found(match.start() + offset, match.end() + offset, _defined(pieces, match)) if match else None

    def may_find(self, pieces: Sequence[Piece]) -> bool:
        """Whether a pattern matches anywhere, for some values of its variables."""
        loose = [each if each.is_literal else Piece(each.text, each.regex or ".*") for each in pieces]
        try:
            return bool(self.search(loose, {}, 0, len(self.text), is_whole_line=False))
        except (regex.error, TimeoutError):
            return False

    def _by_tail(
        self, head: Sequence[Piece], tail: str, variables: Variables, start: int, end: int
    ) -> Found | None:
        if not head:
            at = self.text.find(tail, start, end)
            return Found(at, at + len(tail), []) if at >= 0 else None
        pattern, at = compiled[rf"{self.expression(head, variables)}\Z"], start - 1
        while (at := self.text.find(tail, at + 1, end)) >= 0:
            line_start = self.text.rfind("\n", 0, at) + 1
            if match := pattern.search(self.text, max(start, line_start), at, timeout=limits.REGEX_SECONDS):
                return Found(match.start(), at + len(tail), _defined(head, match))
        return None

    def _may_go_on(self, found: Found, tail: str, end: int) -> bool:
        """Whether a longer match may end at a later copy of the tail in the same line."""
        line_end = self.text.find("\n", found.end, end)
        return self.text.find(tail, found.end - len(tail) + 1, end if line_end < 0 else line_end) >= 0

    def expression(self, pieces: Sequence[Piece], variables: Variables) -> str:
        """A regex with a group for each piece that is not literal, and so for each odd index."""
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


def _known_texts(pieces: Sequence[Piece], variables: Variables) -> Iterator[str]:
    """What each piece matches, as far as that is known. A regex that can span lines gives a line break."""
    own = {each.defines for each in pieces}
    for piece in pieces:
        if piece.regex is not None:
            yield "\n" if _MATCHES_LINE_BREAK.search(piece.regex) else _UNKNOWN
        elif piece.is_literal:
            yield piece.text
        else:
            yield piece.spelled(variables) if own.isdisjoint(piece.uses) else _UNKNOWN


def _head_length(pieces: Sequence[Piece]) -> int | None:
    """How many pieces come before those whose text is known; None if they cannot be matched apart."""
    unknown = (index for index, each in enumerate(pieces, 1) if each.regex is not None or each.defines)
    count = max(unknown, default=0)
    if not all(_NOT_SIMPLE.isdisjoint(each.regex or "") for each in pieces[:count]):
        return None
    own = {each.defines for each in pieces[:count]}
    return count if own.isdisjoint(name for each in pieces[count:] for name in each.uses) else None


_head_lengths = IdentityMemo[Sequence[Piece], int | None](_head_length)


def _defined(pieces: Sequence[Piece], match: regex.Match[str]) -> list[str]:
    return [match[number] for number, piece in enumerate(pieces[1::2], 1) if piece.defines]
