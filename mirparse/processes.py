"""Runs other programs, so that none outlives its time limit or the work that started it."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, Self, TypeVar

T = TypeVar("T")

_NAP = 0.1  # seconds


def result_of(future: Future[T]) -> T:
    """A signal that reaches another thread is handled only once the main one wakes, so it wakes often."""
    while not future.done():
        wait([future], _NAP)
    return future.result()


class Processes:
    """Runs commands from any thread, each in a process group. Leaving the `with` block ends them all."""

    def __init__(self, timeout: float | None = None) -> None:
        self.timeout = timeout
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_stopped = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """End every run, and start no more."""
        with self._lock:
            self._is_stopped = True
            for process in self._running:
                _kill(process)
                process.wait()

    def run(self, command: Sequence[str | os.PathLike[str]], **options: Any) -> int | None:
        """The exit status: negative for a signal, None past the time limit. OSError if it cannot start.

        `options` are Popen's. Give it files: a pipe would stay open for as long as any child of the command.
        """
        # In the main thread, Ctrl-C could come after a process has started and before it is noted.
        thread = ThreadPoolExecutor(1)
        status = thread.submit(self._run, command, {"stdin": subprocess.DEVNULL, **options})
        thread.shutdown(wait=False)
        return result_of(status)

    def _run(self, command: Sequence[str | os.PathLike[str]], options: dict[str, Any]) -> int | None:
        with self._lock:
            if self._is_stopped:
                raise InterruptedError
            self._running.add(process := subprocess.Popen(command, start_new_session=True, **options))
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill(process)

        # `wait(timeout)` polls, which would slow every run.
        timer = threading.Timer(self.timeout or threading.TIMEOUT_MAX, expire)
        try:
            timer.start()
            status = process.wait()
            return None if expired.is_set() else status
        finally:
            timer.cancel()
            _kill(process)
            with self._lock:
                self._running.remove(process)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
        return
    with suppress(ProcessLookupError, PermissionError):  # the group has ended
        os.killpg(process.pid, signal.SIGKILL)
