"""The one way to share work among cores: files, the functions of a file, or those of a log.

Workers are forked, so they have all that was read before. They get numbers, and send back text.
"""

import os
import pickle
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar

from mirparse.cli.signals import hold_signals, leave_signals_to_parent
from mirparse.syntax.parser import MIR

T = TypeVar("T")
R = TypeVar("R")

_LARGEST_BATCH = 32
_MOST_AHEAD = 512  # items for each worker, so that a slow reader does not make results pile up
_SECONDS_TO_CLEAN_UP = 5


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shared(
    items: Sequence[T], work: Callable[[T], R], workers: int, if_dead: Callable[[T], R]
) -> Generator[R, None, None]:
    """The results in the order of the items. `if_dead` stands in for one whose worker was killed."""
    count = min(workers, len(items)) if hasattr(os, "fork") else 1
    if count <= 1:
        yield from map(work, items)
        return
    from multiprocessing.connection import wait

    MIR.lexer.kinds["x"]  # load the tables once, before the workers are forked
    size = max(1, min(_LARGEST_BATCH, len(items) // (16 * count)))
    batches = deque(range(len(items))[start : start + size] for start in range(0, len(items), size))
    crew: list[_Worker[R]] = []
    done: dict[int, R] = {}
    try:
        for position in range(len(items)):
            while position not in done:
                crew += (_Worker(lambda number: work(items[number])) for _ in range(count - len(crew)))
                for worker in crew:
                    if not worker.batch and batches and batches[0].start < position + count * _MOST_AHEAD:
                        worker.start(batches.popleft())
                ready = wait([worker.pipe for worker in crew if worker.batch])
                for worker in [each for each in crew if each.pipe in ready]:
                    batch, worker.batch = worker.batch, range(0)
                    try:
                        done.update(zip(batch, worker.results(), strict=True))
                    except (EOFError, ConnectionError, pickle.UnpicklingError):
                        _stop([worker])
                        crew.remove(worker)
                        if len(batch) > 1:  # one by one, to find the item that killed it
                            batches.extendleft(range(each, each + 1) for each in reversed(batch))
                        else:
                            done[batch.start] = if_dead(items[batch.start])
            yield done.pop(position)
    finally:
        _stop(crew)


def _stop(crew: "list[_Worker[R]]") -> None:
    """Safe at any moment, as only the main process writes files."""
    for worker in crew:
        worker.process.terminate()
    for worker in crew:
        worker.process.join(_SECONDS_TO_CLEAN_UP)
        worker.process.kill()
        worker.pipe.close()


class _Worker(Generic[R]):
    def __init__(self, work: Callable[[int], R]) -> None:
        import multiprocessing

        forking = multiprocessing.get_context("fork")
        self.pipe, its_end = forking.Pipe()
        self.process = forking.Process(target=self._serve, args=(work, its_end), daemon=True)
        hold_signals(True)
        try:
            self.process.start()
        finally:
            hold_signals(False)
        its_end.close()
        self.batch = range(0)

    def _serve(self, work: Callable[[int], R], pipe: Any) -> None:
        self.pipe.close()
        with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
            leave_signals_to_parent()
            while True:
                results = list(map(work, pipe.recv()))
                # As a stream: `send` and `recv` would each copy all of it several times.
                with open(pipe.fileno(), "wb", closefd=False) as stream:
                    pickle.dump(results, stream)

    def start(self, batch: range) -> None:
        self.batch = batch
        with suppress(BrokenPipeError):  # its death is noticed when its answer is due
            self.pipe.send(batch)

    def results(self) -> list[R]:
        with open(self.pipe.fileno(), "rb", closefd=False) as stream:
            return list(pickle.load(stream))
