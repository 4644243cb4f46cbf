"""The progress bar, for anything that takes long on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

R = TypeVar("R")

_SECONDS_UNSHOWN = 1
_SECONDS_BETWEEN = 0.1


def with_progress(results: Iterator[R], total: int, is_printed: Callable[[R], object]) -> Iterator[R]:
    """The bar makes way for each result that is printed to the terminal."""
    shown_at, done = time.monotonic() + _SECONDS_UNSHOWN, 0
    while done < total and (time.monotonic() < shown_at or not sys.stderr.isatty()):
        yield from islice(results, 1)
        done += 1
    if done == total:
        return
    from rich.console import Console  # slow to import, and needed only here
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    # No refresh thread, as worker processes are forked while this runs.
    settings = {"transient": True, "auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False}
    with Progress(*columns, console=Console(stderr=True), **settings) as progress:  # type: ignore[arg-type]
        task = progress.add_task("", total=total, completed=done)
        for result in results:
            if is_due := time.monotonic() > shown_at:
                shown_at = time.monotonic() + _SECONDS_BETWEEN
            progress.update(task, advance=1, refresh=is_due)
            if is_printed(result):
                progress.stop()
            yield result
            progress.start()
