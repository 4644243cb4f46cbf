"""Opens a path that may be a `.mir` file or a debug log."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from mirparse import logs
from mirparse.cli.job import FileError, Job, Outcome, name_of
from mirparse.cli.log_input import LogInput
from mirparse.container.shares import Share
from mirparse.core import MachineFunction, Module
from mirparse.files import read_stream

_CHUNK = 1 << 20
_SURELY_NO_LOG = (b"--- |", b"---\n", b"name:", b"# RUN:", b"# NOTE:", b"; RUN:", b"; NOTE:")


def text_or_log(job: Job, path: str, pass_needs_log: bool = True) -> str | LogInput:
    stream = job.open(path)
    head = stream.read(max(map(len, _SURELY_NO_LOG)))
    if not (head.startswith(_SURELY_NO_LOG) or path.endswith(".ll")):
        head += stream.read(_CHUNK)
        if logs.is_log(head):
            return LogInput(job, path, stream, head)
    with stream:
        if job.options.pass_name and pass_needs_log:
            raise FileError("--pass needs a debug log, and this is none")
        return read_stream(stream, name_of(path), head)


def open_input(job: Job, path: str, pass_needs_log: bool = True) -> Module | LogInput:
    given = text_or_log(job, path, pass_needs_log)
    return given if isinstance(given, LogInput) else job.parse(path, given)


def has_run_lines(text: str) -> bool:
    """Then its directives may tie its functions together, and its test is run as a whole."""
    return "RUN:" in text


class View(NamedTuple):
    """What a mode that shows functions is to show."""

    module: Module
    functions: list[MachineFunction]
    snapshots: "dict[MachineFunction, logs.Snapshot]"
    log: LogInput | None = None
    share: Share = Share("")


def shown(
    job: Job,
    path: str,
    show: Callable[[View], Iterable[str]],
    may_cut: Callable[[str], bool],
    joined: Callable[[list[Iterable[str]]], Iterator[str]] = chain.from_iterable,
) -> Outcome:
    """Of the chosen functions. In a log, of the dumps that --pass names, or else each function's last."""
    given = text_or_log(job, path)
    if isinstance(given, LogInput):
        module, snapshots = given.shown()
        return given.outcome(
            Outcome(path, output=joined([show(View(module, [*snapshots], snapshots, given))]))
        )

    def of_share(share: Share) -> Iterable[str]:
        module = job.parse(path, share.text, only_chosen=not job.options.json)
        functions = job.chosen(module)
        return (
            show(View(module, functions, {}, None, share)) if functions or not job.options.functions else ()
        )

    outputs = job.in_shares(given, of_share, may_cut(given))
    return Outcome(path, output=joined(outputs)) if any(outputs) else Outcome(path, "skipped")
