"""A program as the judge of what is interesting."""

import mmap
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from mirparse.reducing.waiting import result_of

_TAIL = 4096  # bytes of output that are kept for a message


class Run(NamedTuple):
    status: int  # negative for a signal
    has_timed_out: bool
    is_interesting: bool
    last_line: str  # of its output; the last that names an error, if one does


class Runner:
    """Runs a command on texts, from any thread. Each run has a process group, which ends with it."""

    def __init__(self, expected: str | None, timeout: float, filename: str) -> None:
        self.expected, self.timeout, self.filename = expected, timeout, filename
        self.runs = 0
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_stopped = False

    def run(self, command: list[str], text: str) -> Run:
        """OSError if it cannot start."""
        # In the main thread, Ctrl-C could come after a process has started and before it is noted.
        thread = ThreadPoolExecutor(1)
        run = thread.submit(self._run, command, text)
        thread.shutdown(wait=False)
        return result_of(run)

    def _run(self, command: list[str], text: str) -> Run:
        # The output goes to a file, as a pipe would stay open for as long as any child of the command.
        with tempfile.TemporaryDirectory(prefix="mirparse-") as folder, tempfile.TemporaryFile() as output:
            path = os.path.join(folder, self.filename)
            with open(path, "wb") as file:
                file.write(text.encode())
            status, has_timed_out = self._wait([*command, path], output)
            is_interesting = status == 0 if self.expected is None else _holds(output, self.expected)
            return Run(status, has_timed_out, is_interesting and not has_timed_out, _last_line(output))

    def stop(self) -> None:
        """End every run, and start no more."""
        with self._lock:
            self._is_stopped = True
            for process in self._running:
                _kill(process)

    def _wait(self, command: list[str], output: BinaryIO) -> tuple[int, bool]:
        with self._lock:
            if self._is_stopped:
                raise InterruptedError
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
            )
            self._running.add(process)
            self.runs += 1
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            _kill(process)

        timer = threading.Timer(self.timeout, expire)  # `wait(timeout)` polls, which would slow every run
        try:
            timer.start()
            return process.wait(), expired.is_set()
        finally:
            timer.cancel()
            _kill(process)
            process.wait()
            with self._lock:
                self._running.remove(process)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
        return
    with suppress(ProcessLookupError, PermissionError):  # the group has ended
        os.killpg(process.pid, signal.SIGKILL)


def _holds(output: BinaryIO, text: str) -> bool:
    if not output.seek(0, os.SEEK_END):
        return False
    with mmap.mmap(output.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        return contents.find(os.fsencode(text), 0) >= 0


def _last_line(output: BinaryIO) -> str:
    output.seek(max(output.seek(0, os.SEEK_END) - _TAIL, 0))
    lines = output.read().decode(errors="replace").strip().split("\n")
    return next((line for line in reversed(lines) if "error" in line.lower()), lines[-1])
