"""Opens a path that may be a `.mir` file or a debug log."""

import codecs
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from mirparse import logs
from mirparse.cli.job import FileError, Job, Outcome, name_of
from mirparse.core import MachineFunction, Module
from mirparse.files import read_stream
from mirparse.suggestions import did_you_mean

_CHUNK = 1 << 20
_SURELY_MIR = (b"--- |", b"---\n", b"name:", b"# RUN:", b"# NOTE:")


class LogInput:
    """A log that is read once, as a stream. `messages` gathers the faults of its snapshots."""

    def __init__(self, job: Job, path: str, chunks: Iterator[bytes]) -> None:
        self.job, self.path = job, path
        self.chunks = codecs.iterdecode(chunks, "utf-8", "surrogateescape")
        self.messages: list[str] = []
        self.faults = 0

    def all(self) -> "Iterator[logs.Snapshot]":
        """Those of the functions that --function names."""
        options, names, self.passes = self.job.options, set(), set[str]()
        for snapshot in logs.snapshots_in(self.chunks, name_of(self.path), options.triple):
            names.add(snapshot.name)
            if not options.functions or snapshot.name in options.functions:
                self.passes.add(snapshot.pass_name or "")
                yield snapshot
        if not names:
            raise FileError(
                "this log has no dump of a machine function; llc writes them with -print-after-all"
            )
        self.job.require_functions(names)

    def chosen(self) -> "Iterator[logs.Snapshot]":
        """Likewise, and of the pass that --pass names."""
        name, run, is_found = self.job.options.pass_name, self.job.options.pass_run, False
        for snapshot in logs.after_pass(self.all(), name, run) if name else self.all():
            is_found = True
            yield snapshot
        if name and not is_found:
            self.require_pass()
            raise FileError(f"the pass '{name}' has no run {run}")

    def require_pass(self) -> None:
        if (name := self.job.options.pass_name) and name not in self.passes:
            raise FileError(f"this log has no dump for the pass '{name}'{did_you_mean(name, self.passes)}")

    def last_of_each(self) -> "list[logs.Snapshot]":
        return list({snapshot.name: snapshot for snapshot in self.chosen()}.values())

    def functions(
        self, snapshots: "Iterable[logs.Snapshot]"
    ) -> "Iterator[tuple[logs.Snapshot, MachineFunction]]":
        for snapshot in snapshots:
            if snapshot.function:
                yield snapshot, snapshot.function
            elif snapshot.error:
                self.faults += 1
                self.messages.append(self.job.err.diagnostic(snapshot.error))

    def outcome(self, outcome: Outcome) -> Outcome:
        output = list(outcome.output)  # which is when the snapshots are parsed
        status = "failed" if self.faults else outcome.status
        return outcome._replace(
            status=status, output=output, messages="".join(self.messages) + outcome.messages
        )


def open_input(job: Job, path: str, pass_needs_log: bool = True) -> Module | LogInput:
    try:
        stream = sys.stdin.buffer if path == "-" else open(job.real(path), "rb")  # noqa: SIM115
    except OSError as error:
        error.filename = path
        raise
    head = stream.read(max(map(len, _SURELY_MIR)))
    if not head.startswith(_SURELY_MIR):
        head += stream.read(_CHUNK)
        if logs.is_log(head.decode(errors="replace")):
            return LogInput(job, path, chain([head], iter(partial(stream.read, _CHUNK), b"")))
    with stream:
        text = read_stream(stream, name_of(path), head)
    if job.options.pass_name and pass_needs_log:
        raise FileError("--pass needs a debug log, and this is none")
    return job.parse(path, text)


class View(NamedTuple):
    """What a mode that shows functions is to show."""

    module: Module
    functions: list[MachineFunction]
    snapshots: "dict[MachineFunction, logs.Snapshot]"
    log: LogInput | None = None

    def outcome(self, path: str, output: Iterable[str]) -> Outcome:
        return self.log.outcome(Outcome(path, output=output)) if self.log else Outcome(path, output=output)


def view_of(job: Job, given: Module | LogInput) -> View:
    """Of a log, the snapshots that --pass names, or else the last of each function."""
    if isinstance(given, Module):
        return View(given, job.chosen(given), {})
    chosen = given.chosen() if job.options.pass_name else given.last_of_each()
    snapshots = {function: snapshot for snapshot, function in given.functions(chosen)}
    triple = next((each.module.triple for each in snapshots if each.module and each.module.triple), None)
    for function in snapshots:
        function.erase()
    return View(Module(snapshots, triple=triple), list(snapshots), snapshots, given)
