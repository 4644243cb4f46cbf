"""Takes off what terminals, test runners, CI servers and mail add to llc's output."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO, cast

from mirparse import limits
from mirparse.core import DUMP_START
from mirparse.diagnostics import LINE_BREAK, Source, invalid

GZIP = b"\x1f\x8b"
CHUNK = 1 << 20

_ESCAPES = re.compile(r"\x1b\[[0-9;]*[mK]|\x1b_[^\a\n]*\a")
_TIME = r"(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[-+]\d\d:?\d\d)?"
# lit's `# | `, a mail quote or a timestamp, and any run of them.
_KNOWN_MARGIN = re.compile(rf"\n(?=[#>\[\d])(?:(?:# \||>|\[{_TIME}\]|{_TIME}) ?)+")
_LONGEST_MARGIN = 200


class _Rejoined:
    """A stream whose first bytes have been read already."""

    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self.head, self.rest = head, rest

    def read(self, size: int) -> bytes:
        piece, self.head = self.head[:size], self.head[size:]
        return piece or self.rest.read(size)


def text_chunks(stream: BinaryIO, head: bytes, filename: str) -> Iterator[str]:
    """The text of a plain or gzipped log. `head` is what has been read of the stream, at least two bytes."""
    whole = _Rejoined(head, stream)
    chunks = _unzipped(whole, filename) if head.startswith(GZIP) else iter(partial(whole.read, CHUNK), b"")
    return codecs.iterdecode(chunks, "utf-8", "surrogateescape")


def _unzipped(stream: _Rejoined, filename: str) -> Iterator[bytes]:
    try:
        yield from iter(partial(gzip.open(cast(BinaryIO, stream)).read1, CHUNK), b"")  # noqa: SIM115
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        message = f"the gzip file is damaged: {str(error).lower()}"
        raise invalid(message, 0, code="encoding").within(Source("", filename)) from None


def cleaned(chunks: Iterable[str], filename: str = "") -> Iterator[str]:
    """The same lines as llc wrote them, in chunks that end where a line does."""
    own_margin = None
    for chunk in _whole_lines(chunks, filename):
        text = _ESCAPES.sub("", chunk) if "\x1b" in chunk else chunk
        text = LINE_BREAK.sub("\n", text) if "\r" in text else text
        text = "\n" + text.replace("\xa0", " ")
        text = _KNOWN_MARGIN.sub("\n", text)
        own_margin = _margin_before_dump(text) or own_margin
        yield (own_margin.sub("\n", text) if own_margin else text)[1:]


def _margin_before_dump(text: str) -> re.Pattern[str] | None:
    """Any other tool's margin shows before a dump's first line. Only its digits may vary."""
    if (start := text.find(DUMP_START)) < 0:
        return None
    margin = text[text.rfind("\n", 0, start) + 1 : start].rstrip(" \t+-")
    if not margin or len(margin) > _LONGEST_MARGIN:
        return None
    return re.compile("\n" + r"\d+".join(map(re.escape, re.split(r"\d+", margin))) + " ?")


def _whole_lines(chunks: Iterable[str], filename: str) -> Iterator[str]:
    unfinished: list[str] = []
    for number, chunk in enumerate(chunks):
        lines, newline, tail = (chunk if number else chunk.removeprefix("\ufeff")).rpartition("\n")
        if newline:
            yield "".join([*unfinished, lines, newline])
            unfinished.clear()
        unfinished.append(tail)
        if not newline and sum(map(len, unfinished)) > limits.LOG_LINE:
            message = f"a line is longer than the limit of {limits.LOG_LINE >> 20} MiB"
            raise invalid(message, 0, code="limit").within(Source("", filename))
    yield "".join(unfinished)


def without_diff_marks(dump: str) -> str:
    """The new side of a dump of -print-changed=diff. A removed line is left empty, to keep line numbers."""
    kept = re.sub(r"\n[ \t]*-.*", "\n", dump)
    return re.sub(r"\n([ \t]*)\+", r"\n\1 ", kept)
