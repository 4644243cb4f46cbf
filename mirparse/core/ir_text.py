"""The IR module, which is kept as text."""

from collections.abc import Iterator
from functools import cached_property

from mirparse.container import scalars
from mirparse.container.nodes import BlockScalar
from mirparse.core.comments import IN_IR, Comment, Holder, Passage
from mirparse.diagnostics import Span


class IRText(Passage):
    """The IR module's text, cut out on first use, as it is large and most work never looks at it."""

    kind, source, offset, starts_line = IN_IR, None, 0, True

    def __init__(self, given: str | BlockScalar, span: Span | None = None) -> None:
        self.edits = {}
        self.given = given
        self.span = span  # of the block scalar

    @property
    def is_as_read(self) -> bool:
        return isinstance(self.given, BlockScalar) and not self.edits

    @cached_property
    def text(self) -> str:  # type: ignore[override]
        if isinstance(self.given, str):
            return self.given
        assert self.span
        return scalars.block_value(self.span.source.text, self.span.start, self.given)

    def _as_read(self, holder: Holder | None) -> Iterator[Comment]:
        """The file indents the text, so each comment's place is searched for."""
        source, offset, end = self.span or Span()
        for comment in super()._as_read(holder):
            written = comment._line.strip()
            if (found := source.text.find(written, offset, end)) >= 0:
                comment._source, comment._offset = source, found - len(comment._margin)
                offset = found + len(written)
            yield comment
