"""Comments, and the text between statements that holds them."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from operator import itemgetter
from typing import Protocol

from mirparse.diagnostics import LINE_BREAK, Location, Source, Span

_REST = r"[^\r\n]*+(?:\r?\n|\r)?"  # of a line
# For each kind of text, what a comment is there. The group has its margin and what ends its line too.
IN_BODY = rf"([ \t]*+(?:;{_REST}|/\*[\s\S]*?\*/(?:[ \t]*+(?:\r?\n|\r))?))"
IN_YAML = rf"([ \t]*+#{_REST})"
# Code is matched in long runs, as a search would stop at each of its spaces.
IN_IR = rf'[^";]*[^"; \t]|"[^"\n]*+"|([ \t]*+;{_REST})'
BETWEEN_PARTS = rf"(?m)^([ \t]*+(?:[#;]|//)(?!--- ){_REST})"

_allocate = object.__new__
_BLANKS = " \t\r\n"
_PIECE = re.compile(r"(?s);[^\r\n]*|/\*.*?\*/|\}(?:[ \t]*;[^\r\n]*)?")


class Holder(Protocol):
    def _comment_changed(self, texts: str) -> None: ...


class Comment:
    """A comment anywhere in a file. `Module.comments()` lists them."""

    # A test has as many comments as instructions, so each stores only what differs from these.
    _source: Source | None = None
    _offset = 0  # of `_line`, as it was read
    _own_line, _is_erased = True, False
    _above: "tuple[Comment, ...]" = ()
    _below: "tuple[Comment, ...]" = ()
    _holder: Holder | None = None  # the function or module that is told of edits

    def __init__(self, line: str) -> None:
        self._line = line  # with its margin and its ending

    @property
    def text(self) -> str:
        """From its `;` or `#` on; '' once it is erased. What is assigned gets that mark if it has none."""
        return "" if self._is_erased else self._line.strip(_BLANKS)

    @text.setter
    def text(self, text: str) -> None:
        self._store(marked(text, self._mark))

    @property
    def _margin(self) -> str:
        return self._line.removesuffix(self._line.lstrip(_BLANKS))

    @property
    def _ending(self) -> str:
        return self._line.removeprefix(self._line.rstrip(_BLANKS))

    @property
    def _place(self) -> tuple[Source, int] | None:
        return self._source and (self._source, self._offset + len(self._margin))

    @property
    def location(self) -> Location | None:
        """Where it stood in the file that was read; None for a new comment."""
        return self._place and self.span().location

    def span(self) -> Span:
        return Span(*self._place, self._place[1] + len(self.text)) if self._place else Span()

    @property
    def has_own_line(self) -> bool:
        return self._own_line

    def erase(self) -> None:
        self._store("")

    def insert_before(self, text: str) -> "Comment":
        """A new comment on the line above."""
        self._above += (new := self._sibling(text),)
        return new

    def insert_after(self, text: str) -> "Comment":
        self._below = (new := self._sibling(text), *self._below)
        return new

    @property
    def _mark(self) -> str:
        return "#" if self.text.startswith("#") else "//" if self.text.startswith("//") else ";"

    def _store(self, text: str) -> None:
        old, self._is_erased = self.text, not text
        if text:
            self._line = self._margin + text + self._ending
        if self._holder is not None:
            self._holder._comment_changed(old + text)

    def _sibling(self, text: str) -> "Comment":
        if not self._own_line:
            raise ValueError("this comment ends a line of code, so none can stand beside it")
        ending = LINE_BREAK.search(self._ending)
        newline = ending[0] if ending else "\n"
        new = Comment(f"{self._margin}{self._mark}{newline}")
        new._holder = self._holder
        new._store(marked(text, self._mark))
        return new

    def _spelled(self) -> str:
        if not (self._above or self._below or self._is_erased):
            return self._line
        lines = [line for each in self._with_siblings() if (line := each._own_spelling())]
        return "".join(
            [line if line.endswith(("\r", "\n")) else f"{line}\n" for line in lines[:-1]] + lines[-1:]
        )

    def _own_spelling(self) -> str:
        return self._ending * (not self._own_line) if self._is_erased else self._line

    def _with_siblings(self) -> Iterator["Comment"]:
        pending: list[tuple[Comment, bool]] = [(self, False)]
        while pending:
            comment, is_next = pending.pop()
            if is_next:
                yield comment
            else:
                pending += [(each, False) for each in reversed(comment._below)]
                pending += [(comment, True), *((each, False) for each in reversed(comment._above))]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_holder": None}

    def __repr__(self) -> str:
        return f"<Comment {self.text}>"


class LineEnd(Comment):
    """The comment that ends a statement's line. The statement holds its text."""

    def __init__(
        self, get: Callable[[], str], set: Callable[[str], None], place: tuple[Source, int] | None
    ) -> None:
        super().__init__("")
        self._get, self._set, self._own_line = get, set, False
        self._source, self._offset = place or (None, 0)

    @property
    def text(self) -> str:
        return self._get()

    @text.setter
    def text(self, text: str) -> None:
        self._store(marked(text, ";"))

    def _store(self, text: str) -> None:
        self._set(text)


# Blank lines, comments and closing braces, as written. Text with no comment is one string.
Trivia = str | tuple[str | Comment, ...]


def marked(text: str, mark: str) -> str:
    text = " ".join(text.splitlines()).strip()
    return text if text.startswith(mark) or not text else f"{mark} {text}"


def spelled(trivia: Trivia) -> str:
    if isinstance(trivia, str):
        return trivia
    return "".join([piece._spelled() if isinstance(piece, Comment) else piece for piece in trivia])


@cache
def _finder(kind: str, has_returns: bool) -> re.Pattern[str]:
    """Passing over all but one character is several times quicker than over all but two."""
    return re.compile(kind if has_returns else kind.replace(r"[^\r\n]", r"[^\n]"))


def split(trivia: str, kind: str, source: Source | None, offset: int, starts_line: bool = True) -> Trivia:
    """The same text with a Comment for each comment. It stands at `offset` in `source`."""
    if not trivia or trivia.isspace():
        return trivia
    pieces: list[str | Comment] = []
    done = 0
    for match in _finder(kind, "\r" in trivia).finditer(trivia):
        start, end = match.span(1)
        if start < 0:
            continue
        if start > done:
            pieces.append(trivia[done:start])
        pieces.append(comment := _allocate(Comment))
        comment._line, comment._source, comment._offset = trivia[start:end], source, offset + start
        if not (trivia[start - 1] in "\r\n\ufeff" if start else starts_line):
            comment._own_line = False
        done = end
    return (*pieces, trivia[done:]) if pieces else trivia


def joined(*runs: Trivia) -> Trivia:
    if all(isinstance(run, str) for run in runs):
        return "".join(map(spelled, runs))
    return sum(((run,) if isinstance(run, str) else run for run in runs if run), ())


def appended(trivia: Trivia, text: str, margin: str, newline: str) -> tuple[Trivia, Comment]:
    comment = Comment(margin + text + newline)
    comment._is_erased = not text
    return joined(trivia, (comment,)), comment


def comments_in(trivia: Trivia, holder: Holder | None) -> Iterator[Comment]:
    for piece in () if isinstance(trivia, str) else trivia:
        if isinstance(piece, Comment):
            for comment in piece._with_siblings() if piece._above or piece._below else (piece,):
                if not comment._is_erased:
                    comment._holder = holder
                    yield comment


def pieces(text: str) -> list[str]:
    """A body's comments and braces, one for each line of canonical text."""
    found = map(str.rstrip, _PIECE.findall(text))
    return [f"; {' '.join(piece.split())}" if piece.startswith("/*") else piece for piece in found]


def comment_texts(text: str) -> list[str]:
    lines = list(filter(None, map(str.strip, text.replace("\r", "\n").split("\n"))))
    if {*map(itemgetter(0), lines)} <= {";"}:
        return lines
    return [comment for piece in pieces(text) if (comment := piece.lstrip("} \t"))]


def with_braces(text: str, wanted: bool, brace_line: str) -> str:
    """`text` with one closing brace if `wanted`, and else with none. All comments stay."""
    braces = [match.start() for match in _PIECE.finditer(text) if match[0][0] == "}"] if "}" in text else []
    if wanted and not braces:
        return brace_line + text
    for position in reversed(braces[wanted:]):
        before, after = text[:position], text[position + 1 :].lstrip(" \t")
        if not after.startswith((";", "/*")):
            before, after = before.rstrip(" \t"), re.sub(r"\A(?:\r?\n|\r)", "", after)
        text = before + after
    return text
