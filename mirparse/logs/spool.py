"""Keeps text out of memory, so that a log of any length can be worked on."""

import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from threading import Lock

_IN_MEMORY = 1 << 22  # bytes, above which it moves to a temporary file
_BATCH = 64


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._lock = Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, text: str) -> Callable[[], str]:
        """Gives a function that reads the text back."""
        with self._lock:
            start = self._file.seek(0, 2)
            return partial(self._read, start, self._file.write(text.encode(errors="surrogatepass")))

    def replayed(self, pieces: Iterable[str]) -> Iterator[str]:
        """Takes all the pieces now, and gives their text back later."""
        rest = iter(pieces)
        batches = [self.keep("".join(batch)) for batch in iter(lambda: list(islice(rest, _BATCH)), [])]
        return (read() for read in batches)

    def _read(self, start: int, size: int) -> str:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size).decode(errors="surrogatepass")
