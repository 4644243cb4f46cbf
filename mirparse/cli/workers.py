"""Runs a mode over many files, on all cores, and gives the outcomes in the files' order."""

import gc
import os
from collections import deque
from collections.abc import Iterator

from mirparse.cli.job import Job, Outcome
from mirparse.cli.modes import run_mode
from mirparse.syntax.lexer import lexer

_LARGEST_BATCH = 32


def outcomes(job: Job, paths: list[str]) -> Iterator[Outcome]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(job.options.jobs or cores, len(paths))
    if len(paths) == 1:
        yield run_mode(job, paths[0])
    elif workers == 1 or "-" in paths:
        for path in paths:
            yield from _run_batch(job, [path])
    else:
        yield from _in_parallel(job, paths, workers)


def _run_batch(job: Job, paths: list[str]) -> list[Outcome]:
    gc.disable()
    done = []
    for path in paths:
        outcome = run_mode(job, path)
        done.append(outcome._replace(output=["".join(outcome.output)]))
        gc.collect(0)  # frees this file's model, and walks nothing older
    return done


def _in_parallel(job: Job, paths: list[str], workers: int) -> Iterator[Outcome]:
    import multiprocessing
    import signal
    from concurrent.futures import Future, ProcessPoolExecutor

    lexer()  # load the tables once, before the workers are forked
    size = max(1, min(_LARGEST_BATCH, len(paths) // (8 * workers)))
    pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    waiting: deque[Future[list[Outcome]]] = deque()
    try:
        for start in range(0, len(paths), size):
            waiting.append(pool.submit(_run_batch, job, paths[start : start + size]))
            if len(waiting) > 4 * workers:  # so that a slow reader does not make results pile up
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    except BaseException:
        for worker in multiprocessing.active_children():
            worker.terminate()  # safe at any moment, as only this process writes files
        raise
    finally:
        pool.shutdown()
