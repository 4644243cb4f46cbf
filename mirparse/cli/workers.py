"""Runs a mode over many files, on all cores, and gives the outcomes in the files' order."""

import gc
import os
import sys
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Any

from mirparse.cli.job import Job, Outcome, mode_failure, run_mode
from mirparse.cli.signals import hold_signals, leave_signals_to_parent
from mirparse.syntax.parser import MIR

_LARGEST_BATCH = 32
_MOST_AHEAD = 512  # files for each worker, so that a slow reader does not make results pile up
_MOST_ON_WINDOWS = 61
_SECONDS_TO_CLEAN_UP = 5


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def outcomes(job: Job, paths: list[str]) -> Generator[Outcome, None, None]:
    cores = core_count()
    count = min(
        job.options.jobs or cores, len(paths), _MOST_ON_WINDOWS if sys.platform == "win32" else len(paths)
    )
    if len(paths) == 1:
        yield run_mode(job, paths[0])
    elif count == 1 or "-" in paths:
        yield from (_finished(job, path) for path in paths)
    else:
        yield from _in_parallel(job, paths, count)


def _finished(job: Job, path: str) -> Outcome:
    gc.disable()
    outcome = run_mode(job, path)
    try:
        outcome = outcome._replace(output=["".join(outcome.output)])
    except Exception as error:
        outcome = mode_failure(job, path, error)
    gc.collect(0)  # frees this file's model, and walks nothing older
    return outcome


def _serve(job: Job, pipe: Any, parents_end: Any) -> None:
    parents_end.close()
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        leave_signals_to_parent()
        while True:
            pipe.send([_finished(job, path) for path in pipe.recv()])


class _Worker:
    def __init__(self, job: Job) -> None:
        import multiprocessing

        self.pipe, its_end = multiprocessing.Pipe()
        self.process = multiprocessing.Process(target=_serve, args=(job, its_end, self.pipe), daemon=True)
        hold_signals(True)
        try:
            self.process.start()
        finally:
            hold_signals(False)
        its_end.close()
        self.batch = range(0)

    def stop(self) -> None:
        """Safe at any moment, as only the main process writes files."""
        self.process.terminate()
        self.process.join(_SECONDS_TO_CLEAN_UP)
        self.process.kill()
        self.pipe.close()


def _in_parallel(job: Job, paths: list[str], count: int) -> Iterator[Outcome]:
    from multiprocessing.connection import wait

    MIR.lexer.kinds["x"]  # load the tables once, before the workers are forked
    size = max(1, min(_LARGEST_BATCH, len(paths) // (8 * count)))
    batches = deque(range(len(paths))[start : start + size] for start in range(0, len(paths), size))
    workers: list[_Worker] = []
    done: dict[int, Outcome] = {}
    try:
        for position in range(len(paths)):
            while position not in done:
                workers += [_Worker(job) for _ in range(count - len(workers))]
                for worker in workers:
                    if not worker.batch and batches and batches[0].start < position + count * _MOST_AHEAD:
                        worker.batch = batches.popleft()
                        with suppress(BrokenPipeError):  # its death is noticed below
                            worker.pipe.send([paths[each] for each in worker.batch])
                ready = wait([worker.pipe for worker in workers if worker.batch])
                for worker in [each for each in workers if each.pipe in ready]:
                    batch, worker.batch = worker.batch, range(0)
                    try:
                        done.update(zip(batch, worker.pipe.recv(), strict=True))
                    except (EOFError, ConnectionError):
                        worker.stop()
                        workers.remove(worker)
                        if len(batch) > 1:  # one by one, to find the file that killed it
                            batches.extendleft(range(each, each + 1) for each in reversed(batch))
                        else:
                            message = job.err.error(paths[batch.start], "the process that worked on it died")
                            done[batch.start] = Outcome(paths[batch.start], "failed", messages=message)
            yield done.pop(position)
    finally:
        for worker in workers:
            worker.stop()
