"""A debug log as the modes read it: the snapshots that the options choose, and their faults."""

import codecs
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

from mirparse import logs
from mirparse.cli.job import FileError, Job, Outcome, name_of
from mirparse.core import MachineFunction, Module
from mirparse.suggestions import did_you_mean

_CHUNK = 1 << 20


class LogInput:
    """A log that is read once, as a stream. `messages` gathers the faults of its snapshots."""

    def __init__(self, job: Job, path: str, stream: BinaryIO, head: bytes) -> None:
        """`head` is what has been read of the stream already."""
        self.job, self.path = job, path
        chunks = chain([head], iter(partial(stream.read, _CHUNK), b""))
        self.chunks = codecs.iterdecode(chunks, "utf-8", "surrogateescape")
        self.messages: list[str] = []
        self.faults = 0

    def all(self) -> "Iterator[logs.Snapshot]":
        """Those of the functions that --function names."""
        options, names, self.passes = self.job.options, set(), set[str]()
        for snapshot in logs.snapshots_in(self.chunks, name_of(self.path), options.triple, options.llvm):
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

    def shown(self) -> "tuple[Module, dict[MachineFunction, logs.Snapshot]]":
        """The snapshots that --pass names, or else the last of each function, as one module."""
        chosen = self.chosen() if self.job.options.pass_name else self.last_of_each()
        snapshots = {function: snapshot for snapshot, function in self.functions(chosen)}
        triple = next((each.module.triple for each in snapshots if each.module and each.module.triple), None)
        for function in snapshots:
            function.erase()
        return Module(snapshots, triple=triple, llvm=self.job.options.llvm), snapshots

    def outcome(self, outcome: Outcome) -> Outcome:
        output = list(outcome.output)  # which is when the snapshots are parsed
        status = "failed" if self.faults else outcome.status
        return outcome._replace(
            status=status, output=output, messages="".join(self.messages) + outcome.messages
        )
