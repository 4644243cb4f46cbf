"""The IR module, which is kept as text."""

from functools import cached_property

from mirparse.container import scalars
from mirparse.container.nodes import BlockScalar
from mirparse.core import comments
from mirparse.core.comments import Trivia
from mirparse.diagnostics import Span


class IRText:
    """It is most of a compiler's output and most work never looks at it, so it is cut out on first use."""

    def __init__(self, given: str | BlockScalar, span: Span | None = None) -> None:
        self.given = given
        self.span = span  # of the block scalar
        self._split: dict[None, Trivia] = {}  # `setdefault` gives threads that race the same comments

    @property
    def is_as_read(self) -> bool:
        return isinstance(self.given, BlockScalar) and not self._split

    def text(self) -> str:
        return comments.spelled(self._split[None]) if self._split else self._original

    @cached_property
    def _original(self) -> str:
        if isinstance(self.given, str):
            return self.given
        assert self.span
        return scalars.block_value(self.span.source.text, self.span.start, self.given)

    def trivia(self) -> Trivia:
        if not self._split:
            trivia = comments.split(self.text(), comments.IN_IR, None, 0)
            if self.span:
                source, offset, end = self.span
                for comment in comments.comments_in(trivia, None):
                    if (found := source.text.find(comment.text, offset, end)) >= 0:
                        comment._source, comment._offset = source, found - len(comment._margin)
                        offset = found + len(comment.text)
            self._split.setdefault(None, trivia)
        return self._split[None]
