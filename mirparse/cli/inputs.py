"""Opens a path that may be a `.mir` file or a debug log."""

from collections.abc import Iterable
from typing import NamedTuple

from mirparse import logs
from mirparse.cli.job import FileError, Job, Outcome, name_of
from mirparse.cli.log_input import LogInput
from mirparse.core import MachineFunction, Module
from mirparse.files import read_stream

_CHUNK = 1 << 20
_SURELY_NO_LOG = (b"--- |", b"---\n", b"name:", b"# RUN:", b"# NOTE:", b"; RUN:", b"; NOTE:")


def text_or_log(job: Job, path: str) -> str | LogInput:
    stream = job.open(path)
    head = stream.read(max(map(len, _SURELY_NO_LOG)))
    if not (head.startswith(_SURELY_NO_LOG) or path.endswith(".ll")):
        head += stream.read(_CHUNK)
        if logs.is_log(head):
            return LogInput(job, path, stream, head)
    with stream:
        return read_stream(stream, name_of(path), head)


def open_input(
    job: Job, path: str, pass_needs_log: bool = True, *, only_chosen: bool = False
) -> Module | LogInput:
    if isinstance(given := text_or_log(job, path), LogInput):
        return given
    if job.options.pass_name and pass_needs_log:
        raise FileError("--pass needs a debug log, and this is none")
    return job.parse(path, given, only_chosen=only_chosen)


class View(NamedTuple):
    """What a mode that shows functions is to show."""

    module: Module
    functions: list[MachineFunction]
    snapshots: "dict[MachineFunction, logs.Snapshot]"
    log: LogInput | None = None

    def outcome(self, path: str, output: Iterable[str]) -> Outcome:
        return self.log.outcome(Outcome(path, output=output)) if self.log else Outcome(path, output=output)


def view_of(job: Job, given: Module | LogInput) -> View:
    """The functions to show. In a log, the dumps that --pass names, or else each function's last."""
    if isinstance(given, Module):
        return View(given, job.chosen(given), {})
    module, snapshots = given.shown()
    return View(module, list(snapshots), snapshots, given)
