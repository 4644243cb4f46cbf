"""Comments, and the text between statements that holds them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from mirparse import alignment
from mirparse.core.sequences import slot_values
from mirparse.diagnostics import Location, Source, Span, newline_of

_REST = r"[^\r\n]*+(?:\r?\n|\r)?"  # of a line
# For each kind of text, what a comment is there. The group has its margin and what ends its line too.
IN_BODY = rf"([ \t]*+(?:;{_REST}|/\*[\s\S]*?\*/(?:[ \t]*+(?:\r?\n|\r))?))"
IN_YAML = rf"([ \t]*+#{_REST})"
# Code is matched in long runs, as a search would stop at each of its spaces.
IN_IR = rf'[^";]*[^"; \t]|"[^"\n]*+"|([ \t]*+;{_REST})'
BETWEEN_PARTS = rf"(?m)^([ \t]*+(?:[#;]|//)(?!--- ){_REST})"
_ALONE = r"(?s)(.+)"

_BLANKS = " \t\r\n"


class Holder(Protocol):
    def _comment_changed(self, texts: str) -> None: ...


class Statement(Protocol):
    @property
    def comment(self) -> str: ...


class Passage:
    """Text that may hold comments of one `kind`, as it was read. Edits to them are kept beside it."""

    def __init__(
        self, text: str, kind: str, source: Source | None = None, offset: int = 0, starts_line: bool = True
    ) -> None:
        self.text, self.kind = text, kind
        self.source, self.offset, self.starts_line = source, offset, starts_line
        self.edits: dict[int, _Edit] = {}  # by where the comment's line starts in `text`

    def spelled(self) -> str:
        if not self.edits:
            return self.text
        pieces: list[str] = []
        done = 0
        for start, edit in sorted(self.edits.items()):
            if edit.changes_text:
                pieces += self.text[done:start], Comment(self, start, edit.line, None)._spelled()
                done = start + len(edit.line)
        return "".join(pieces) + self.text[done:]

    def comments(self, holder: Holder | None, with_erased: bool) -> Iterator["Comment"]:
        for comment in self._as_read(holder):
            if comment._start in self.edits:
                yield from (each for each in comment._with_siblings() if with_erased or each.text)
            else:
                yield comment

    def _as_read(self, holder: Holder | None) -> Iterator["Comment"]:
        for match in _finder(self.kind, "\r" in self.text).finditer(self.text):
            if line := match[1]:
                yield Comment(self, match.start(1), line, holder)


@dataclass(slots=True, eq=False, repr=False)
class _Edit:
    """What has become of one comment."""

    origin: "Comment"  # its first view, which stands for it when it passes to another passage
    line: str  # as its passage has it, with its margin and its ending
    text: str  # '' once it is erased
    # The comments that were put beside it, each alone in its passage.
    above: tuple[Passage, ...] = ()
    below: tuple[Passage, ...] = ()
    is_gone: bool = False  # with the text that held it, so that a further edit would be lost

    @property
    def changes_text(self) -> bool:
        return bool(self.above or self.below) or self.text != self.line.strip(_BLANKS)


class Comment:
    """A comment anywhere in a file. `Module.comments()` lists them.

    It is a view, as an instruction's `operands` are: all views of one comment are equal, and see its edits.
    """

    __slots__ = ("_holder", "_identity", "_line", "_offset", "_passage", "_source", "_start")

    def __init__(self, passage: Passage, start: int, line: str, holder: Holder | None) -> None:
        self._passage, self._start, self._line = passage, start, line
        self._source, self._offset = passage.source, passage.offset + start  # of `_line`
        self._holder = holder  # the function or module that is told of edits
        edit = passage.edits.get(start)
        self._identity: object = edit.origin._identity if edit else (passage, start)

    @property
    def text(self) -> str:
        """From its `;` or `#` on; '' once it is erased. What is assigned gets that mark if it has none."""
        edit = self._passage.edits.get(self._start)
        return edit.text if edit else self._line.strip(_BLANKS)

    @text.setter
    def text(self, text: str) -> None:
        self._store(marked(text, self._mark))

    @property
    def location(self) -> Location | None:
        """Where it stood in the file that was read; None for a new comment."""
        return self._place and self.span().location

    def span(self) -> Span:
        """Where the comment stood in the file."""
        return Span(*place, place[1] + len(self.text)) if (place := self._place) else Span()

    @property
    def has_own_line(self) -> bool:
        """False for a comment that ends a line of code."""
        passage = self._passage
        return passage.text[self._start - 1] in "\r\n\ufeff" if self._start else passage.starts_line

    def erase(self) -> None:
        """Take the comment out, with its line if it has its own."""
        self._store("")

    def insert_before(self, text: str) -> "Comment":
        """A new comment on the line above."""
        new = self._sibling(text)
        self._edit().above += (new._passage,)
        return new

    def insert_after(self, text: str) -> "Comment":
        """A new comment line directly below."""
        new, edit = self._sibling(text), self._edit()
        edit.below = new._passage, *edit.below
        return new

    @property
    def _margin(self) -> str:
        return self._line.removesuffix(self._line.lstrip(_BLANKS))

    @property
    def _ending(self) -> str:
        return self._line.removeprefix(self._line.rstrip(_BLANKS))

    @property
    def _place(self) -> tuple[Source, int] | None:
        origin = self._origin
        return origin._source and (origin._source, origin._offset + len(origin._margin))

    @property
    def _origin(self) -> "Comment":
        edit = self._passage.edits.get(self._start)
        return edit.origin if edit else self

    @property
    def _newline(self) -> str:
        return self._ending.lstrip(" \t") or newline_of((self._source or self._passage).text)

    @property
    def _mark(self) -> str:
        written = self._line.lstrip(_BLANKS)
        return "#" if written.startswith("#") else "//" if written.startswith("//") else ";"

    def _edit(self) -> _Edit:
        edit = self._passage.edits.setdefault(self._start, _Edit(self, self._line, self._line.strip(_BLANKS)))
        if edit.is_gone:
            raise ValueError("this comment is gone, as the text that held it was replaced")
        return edit

    def _store(self, text: str) -> None:
        edit = self._edit()
        old, edit.text = edit.text, text
        if self._holder is not None:
            self._holder._comment_changed(old + text)

    def _sibling(self, text: str) -> "Comment":
        if not self.has_own_line:
            raise ValueError("this comment ends a line of code, so none can stand beside it")
        return new(text, self._mark, self._margin, self._newline, self._holder)

    def _spelled(self) -> str:
        spelled = ""
        for each in self._with_siblings():
            if line := each._own_spelling():
                spelled += line if spelled[-1:] in "\r\n" else self._newline + line
        return spelled

    def _own_spelling(self) -> str:
        if text := self.text:
            return self._margin + text + self._ending
        return "" if self.has_own_line else self._ending

    def _with_siblings(self) -> Iterator["Comment"]:
        """In order, and without recursion, as each of thousands may have been put below the last."""
        pending: list[tuple[Comment, bool]] = [(self, False)]
        while pending:
            comment, is_next = pending.pop()
            edit = comment._passage.edits[comment._start]
            if is_next or not (edit.above or edit.below):
                yield comment
                continue
            above, below = (
                [(Comment(each, 0, each.text, self._holder), False) for each in reversed(side)]
                for side in (edit.above, edit.below)
            )
            pending += *below, (comment, True), *above

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Comment) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        return None, slot_values(self) | {"_holder": None}

    def __repr__(self) -> str:
        return f"<Comment {self.text}>"


class LineEnd(Comment):
    """The comment that ends a statement's line. The statement holds its text, and `store` changes that."""

    __slots__ = ("_set", "_statement")

    def __init__(
        self, statement: Statement, store: Callable[[str], None], place: tuple[Source, int] | None
    ) -> None:
        source, offset = place or (None, 0)
        super().__init__(Passage("", _ALONE, source, offset, starts_line=False), 0, "", None)
        self._identity = self._statement = statement
        self._set = store

    @property
    def text(self) -> str:
        return self._statement.comment

    @text.setter
    def text(self, text: str) -> None:
        self._store(marked(text, ";"))

    def _store(self, text: str) -> None:
        self._set(text)


# Blank lines, comments and closing braces, as written. Blank lines alone are one string.
Trivia = str | tuple[str | Passage, ...]


def marked(text: str, mark: str) -> str:
    text = " ".join(text.splitlines()).strip()
    return text if text.startswith(mark) or not text else f"{mark} {text}"


def spelled(trivia: Trivia) -> str:
    if isinstance(trivia, str):
        return trivia
    return "".join([piece if isinstance(piece, str) else piece.spelled() for piece in trivia])


@cache
def _finder(kind: str, has_returns: bool) -> re.Pattern[str]:
    """Passing over all but one character is several times quicker than over all but two."""
    return re.compile(kind if has_returns else kind.replace(r"[^\r\n]", r"[^\n]"))


def read(
    text: str, kind: str, source: Source | None = None, offset: int = 0, starts_line: bool = True
) -> Trivia:
    """Text that stands at `offset` in `source`, and whose comments are of that `kind`."""
    return text if not text or text.isspace() else (Passage(text, kind, source, offset, starts_line),)


def joined(*runs: Trivia) -> Trivia:
    if all(isinstance(run, str) for run in runs):
        return "".join(map(spelled, runs))
    return sum(((run,) if isinstance(run, str) else run for run in runs if run), ())


def new(text: str, mark: str, margin: str, newline: str, holder: Holder | None) -> Comment:
    line = margin + mark + newline
    comment = Comment(Passage(line, _ALONE), 0, line, holder)
    comment.text = text
    return comment


def hand_over(old: Trivia, new: Trivia) -> None:
    """For text that replaces other text. A comment that both have stays the same one, and the rest go."""
    before = [each._edit() for each in comments_in(old, None, with_erased=True)]
    after = list(comments_in(new, None))
    kept = dict(alignment.matches([each.text for each in before], [each.text for each in after]))
    for position, edit in enumerate(before):
        if position in kept:
            heir = after[kept[position]]
            edit.line, edit.above, edit.below = heir._line, (), ()
            heir._passage.edits[heir._start] = edit
        else:
            edit.text, edit.is_gone = "", True


def comments_in(trivia: Trivia, holder: Holder | None, with_erased: bool = False) -> Iterator[Comment]:
    for piece in () if isinstance(trivia, str) else trivia:
        if isinstance(piece, Passage):
            yield from piece.comments(holder, with_erased)
