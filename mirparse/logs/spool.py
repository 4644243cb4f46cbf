"""Keeps text out of memory, so that a log of any length can be worked on."""

import mmap
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from threading import Lock

_BATCH = 64


class Spool:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, text: str) -> Callable[[], str]:
        """Gives a function that reads the text back."""
        with self._lock:
            start = self._file.seek(0, 2)
            try:
                size = self._file.write(text.encode(errors="surrogatepass"))
                self._file.flush()
            except OSError as error:
                raise OSError(
                    error.errno, f"{error.strerror}, in a temporary file that holds a part of it"
                ) from None
            return partial(self._read, start, size)

    def replayed(self, pieces: Iterable[str]) -> Iterator[str]:
        """Takes all the pieces now, and gives their text back later."""
        rest = iter(pieces)
        batches = [self.keep("".join(batch)) for batch in iter(lambda: list(islice(rest, _BATCH)), [])]
        return (read() for read in batches)

    def _read(self, start: int, size: int) -> str:
        # Mapped and not read, as forked workers share the file's position.
        skipped = start % mmap.ALLOCATIONGRANULARITY
        if not size:
            return ""
        with mmap.mmap(
            self._file.fileno(), skipped + size, access=mmap.ACCESS_READ, offset=start - skipped
        ) as mapped:
            return mapped[skipped:].decode(errors="surrogatepass")
