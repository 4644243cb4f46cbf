"""Comments, and the text between statements that holds them."""

import re
from collections.abc import Callable, Iterator
from operator import itemgetter
from typing import Protocol

from mirparse.diagnostics import LINE_BREAK, Location, Source, Span

_LINE_END = r"([ \t]*+(?:\r?\n|\r))?"
# For each kind of text, what a comment is there: its margin, itself, and what ends its line.
IN_BODY = re.compile(rf"([ \t]*+)(;[^\r\n]*(?<![ \t])|/\*[\s\S]*?\*/){_LINE_END}")
IN_YAML = re.compile(rf"([ \t]*+)(#[^\r\n]*(?<![ \t])){_LINE_END}")
# Code is matched in long runs, as a search would stop at each of its spaces.
IN_IR = re.compile(rf'[^";]*[^"; \t]|"[^"\n]*+"|([ \t]*+)(;[^\r\n]*(?<![ \t])){_LINE_END}')
BETWEEN_PARTS = re.compile(rf"(?m)^([ \t]*+)((?:[#;]|//)(?!--- )[^\r\n]*(?<![ \t])){_LINE_END}")

_PIECE = re.compile(r"(?s);[^\r\n]*|/\*.*?\*/|\}(?:[ \t]*;[^\r\n]*)?")


class Holder(Protocol):
    def _comment_changed(self, texts: str) -> None: ...


class Comment:
    """A comment anywhere in a file. `Module.comments()` lists them."""

    __slots__ = ("_above", "_below", "_ending", "_holder", "_margin", "_own_line", "_place", "_text")

    def __init__(self, text: str) -> None:
        self._text = text  # '' once it is erased
        self._margin, self._ending, self._own_line = "", "\n", True
        self._above: tuple[Comment, ...] = ()
        self._below: tuple[Comment, ...] = ()
        self._place: tuple[Source, int] | None = None
        self._holder: Holder | None = None  # the function or module that is told of edits

    @property
    def text(self) -> str:
        """From its `;` or `#` on. What is assigned gets that mark if it has none."""
        return self._text

    @text.setter
    def text(self, text: str) -> None:
        self._store(marked(text, self._mark))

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
        old, self._text = self._text, text
        if self._holder is not None:
            self._holder._comment_changed(old + text)

    def _sibling(self, text: str) -> "Comment":
        if not self._own_line:
            raise ValueError("this comment ends a line of code, so none can stand beside it")
        new = Comment("")
        ending = LINE_BREAK.search(self._ending)
        new._margin, new._ending, new._holder = self._margin, ending[0] if ending else "\n", self._holder
        new._store(marked(text, self._mark))
        return new

    def _spelled(self) -> str:
        if not (self._above or self._below):
            return self._own_spelling()
        lines = [line for each in self._with_siblings() if (line := each._own_spelling())]
        return "".join(
            [line if line.endswith(("\r", "\n")) else f"{line}\n" for line in lines[:-1]] + lines[-1:]
        )

    def _own_spelling(self) -> str:
        return self._margin + self._text + self._ending if self._text else self._ending * (not self._own_line)

    def _with_siblings(self) -> Iterator["Comment"]:
        pending: list[tuple[Comment, bool]] = [(self, False)]
        while pending:
            comment, is_next = pending.pop()
            if is_next:
                yield comment
            else:
                pending += [(each, False) for each in reversed(comment._below)]
                pending += [(comment, True), *((each, False) for each in reversed(comment._above))]

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        return None, {name: getattr(self, name) for name in Comment.__slots__} | {"_holder": None}

    def __repr__(self) -> str:
        return f"<Comment {self.text}>"


class LineEnd(Comment):
    """The comment that ends a statement's line. The statement holds its text."""

    __slots__ = ("_get", "_set")

    def __init__(
        self, get: Callable[[], str], set: Callable[[str], None], place: tuple[Source, int] | None
    ) -> None:
        super().__init__("")
        self._get, self._set, self._place, self._own_line = get, set, place, False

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
    return "".join([piece if isinstance(piece, str) else piece._spelled() for piece in trivia])


def split(
    trivia: str, kind: re.Pattern[str], source: Source | None, offset: int, starts_line: bool = True
) -> Trivia:
    """The same text with a Comment for each comment. It stands at `offset` in `source`."""
    if not trivia or trivia.isspace():
        return trivia
    pieces: list[str | Comment] = []
    done = 0
    for match in kind.finditer(trivia):
        margin, text, ending = match.groups("")
        if text:
            (start, end), comment = match.span(), Comment(text)
            comment._margin, comment._ending = margin, ending
            comment._own_line = trivia[start - 1] in "\r\n\ufeff" if start else starts_line
            comment._place = source and (source, offset + start + len(margin))
            if start > done:
                pieces.append(trivia[done:start])
            pieces.append(comment)
            done = end
    return (*pieces, trivia[done:]) if pieces else trivia


def joined(*runs: Trivia) -> Trivia:
    if all(isinstance(run, str) for run in runs):
        return "".join(map(spelled, runs))
    return sum(((run,) if isinstance(run, str) else run for run in runs if run), ())


def appended(trivia: Trivia, text: str, margin: str, newline: str) -> tuple[Trivia, Comment]:
    comment = Comment(text)
    comment._margin, comment._ending = margin, newline
    return joined(trivia, (comment,)), comment


def comments_in(trivia: Trivia, holder: Holder | None) -> Iterator[Comment]:
    for piece in () if isinstance(trivia, str) else trivia:
        if isinstance(piece, Comment):
            for comment in piece._with_siblings() if piece._above or piece._below else (piece,):
                if comment._text:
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
