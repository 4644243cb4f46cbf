"""A program as the judge of what is interesting."""

import mmap
import os
import tempfile
from itertools import count
from typing import BinaryIO, NamedTuple

from mirparse.processes import Processes

_TAIL = 4096  # bytes of output that are kept for a message


class CommandResult(NamedTuple):
    status: int | None  # negative for a signal, and None past the time limit
    is_interesting: bool
    last_line: str  # of its output; the last that names an error, if one does


class Runner:
    """Runs a command on texts, from any thread."""

    def __init__(self, processes: Processes, expected: str | None, filename: str) -> None:
        self.processes, self.expected, self.filename = processes, expected, filename
        self.runs, self._counter = 0, count(1)

    def run(self, command: list[str], text: str) -> CommandResult:
        """OSError if it cannot start."""
        self.runs = next(self._counter)
        with tempfile.TemporaryDirectory(prefix="mirparse-") as folder, tempfile.TemporaryFile() as output:
            path = os.path.join(folder, self.filename)
            with open(path, "wb") as file:
                file.write(text.encode())
            # What a command that is killed leaves in its temporary folder goes with ours.
            environment = os.environ | {"TMPDIR": folder}
            status = self.processes.run([*command, path], stdout=output, stderr=output, env=environment)
            is_interesting = status == 0 if self.expected is None else _holds(output, self.expected)
            return CommandResult(status, is_interesting and status is not None, _last_line(output))


def _holds(output: BinaryIO, text: str) -> bool:
    if not output.seek(0, os.SEEK_END):
        return False
    with mmap.mmap(output.fileno(), 0, access=mmap.ACCESS_READ) as contents:
        return contents.find(os.fsencode(text), 0) >= 0


def _last_line(output: BinaryIO) -> str:
    output.seek(max(output.seek(0, os.SEEK_END) - _TAIL, 0))
    lines = output.read().decode(errors="replace").strip().split("\n")
    return next((line for line in reversed(lines) if "error" in line.lower()), lines[-1])
