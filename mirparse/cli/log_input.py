"""A debug log as the modes read it: the snapshots that the options choose, and their faults."""

import gc
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import BinaryIO, TypeVar

from mirparse import logs
from mirparse.cli.job import FileError, Job, Outcome, name_of
from mirparse.core import MachineFunction, Module
from mirparse.diagnostics import Diagnostic
from mirparse.suggestions import did_you_mean

T = TypeVar("T")
R = TypeVar("R")

_OBJECTS_PER_COLLECTION = 1_000_000
_REPEATS = 4  # most dumps are the same as the one before, and cost nothing


class LogInput:
    """A log that is read once, as a stream. `messages` gathers the faults of its snapshots."""

    def __init__(self, job: Job, path: str, stream: BinaryIO, head: bytes) -> None:
        """`head` is what has been read of the stream already."""
        self.job, self.path = job, path
        # The command runs without the collector, but a log's models must go once they have been used.
        gc.set_threshold(_OBJECTS_PER_COLLECTION, 2, 2)
        gc.enable()
        self.chunks = logs.text_chunks(stream, head, name_of(path))
        self.messages: dict[str, Diagnostic] = {}  # each once, in order
        self.size = 0  # of the dumps that were read
        self.pipelines: set[logs.Pipeline] = set()  # of the functions that --function names

    def report(self, diagnostic: Diagnostic) -> None:
        self.messages[self.job.err.diagnostic(diagnostic)] = diagnostic

    def histories(self) -> "list[logs.History]":
        """One for each function that --function names."""
        found = logs.histories(self.all())
        self.require_pass()
        return found

    def shared(self, items: Sequence[T], work: Callable[[T], R]) -> Iterator[R]:
        """`job.shared` on the log's functions. What the workers report comes back too."""

        def reporting(item: T) -> tuple[R, list[Diagnostic]]:
            known = len(self.messages)
            return work(item), list(self.messages.values())[known:]

        for result, reports in self.job.shared(items, reporting, self.size):
            for each in reports:
                self.report(each)
            yield result

    def all(self) -> "Iterator[logs.Snapshot]":
        """The snapshots of the functions that --function names."""
        options, names = self.job.options, dict[str, bool]()  # whether each is wanted
        for snapshot in logs.snapshots_in(
            self.chunks, name_of(self.path), options.triple, options.llvm, self.report
        ):
            if snapshot.name not in names:
                names[snapshot.name] = self.job.is_chosen(snapshot.name)
            if names[snapshot.name]:
                self.pipelines.add(snapshot.pipeline)
                self.size += len(snapshot.text) // _REPEATS
                yield snapshot
        if not names:
            raise FileError(
                "this log has no dump of a machine function; llc writes them with -print-after-all"
            )
        self.job.require_functions(set(names))

    def chosen(self) -> "Iterator[logs.Snapshot]":
        """The snapshots that both --function and --pass name."""
        name, run, is_found = self.job.options.pass_name, self.job.options.pass_run, False
        for snapshot in logs.after_pass(self.all(), name, run) if name else self.all():
            is_found = True
            yield snapshot
        if name and not is_found:
            self.require_pass()

    def require_pass(self) -> None:
        name, run = self.job.options.pass_name, self.job.options.pass_run
        passes = {point for pipeline in self.pipelines for point in logs.points_shown(pipeline)}
        if not (name and passes) or any(point.is_named(name, run) for point in passes):
            return
        if any(point.is_named(logs.BEFORE + name, run) for point in passes):
            before = shlex.quote(logs.BEFORE + logs.pass_label(name, run or 1))
            raise FileError(
                f"this log has no dump after the pass '{name}', only one before it: --pass {before}"
            )
        if name.startswith(logs.BEFORE) and not any(point.when == "before" for point in passes):
            raise FileError("this log has no dump before a pass; llc writes them with -print-before")
        if any(point.is_named(name) for point in passes):
            raise FileError(f"the pass '{name}' has no run {run}")
        known = {point.name for point in passes if point.name}
        raise FileError(f"this log has no dump for the pass '{name}'{did_you_mean(name, known)}")

    def last_of_each(self) -> "list[logs.Snapshot]":
        return logs.last_of_each(self.chosen())

    def functions(
        self, snapshots: "Iterable[logs.Snapshot]"
    ) -> "Iterator[tuple[logs.Snapshot, MachineFunction]]":
        for snapshot in snapshots:
            if snapshot.function:
                yield snapshot, snapshot.function
            elif snapshot.error:
                self.report(snapshot.error)

    def report_unread(self, *snapshots: "logs.Snapshot | None") -> None:
        for snapshot in snapshots:
            if snapshot and snapshot.error:
                self.report(snapshot.error)

    def shown(self) -> "tuple[Module, dict[MachineFunction, logs.Snapshot]]":
        """The snapshots that --pass names, or else the last of each function, as one module."""
        chosen = self.chosen() if self.job.options.pass_name else self.last_of_each()
        snapshots = {function: snapshot for snapshot, function in self.functions(chosen)}
        triple = next((each.module.triple for each in snapshots if each.module and each.module.triple), None)
        module = Module(triple=triple, llvm=self.job.options.llvm)
        for function in snapshots:
            if function.target in (None, module.target):
                function.erase()
                module.functions.append(function)
            else:  # it stays in its own module, which has its target
                module.functions.append(function.copy())
        return module, snapshots

    def outcome(self, outcome: Outcome) -> Outcome:
        # Making the output parses the snapshots, and so finds their faults.
        output = logs.Spool().replayed(outcome.output)
        status = (
            "failed" if any(each.severity == "error" for each in self.messages.values()) else outcome.status
        )
        messages = "".join(self.messages) + outcome.messages
        counts = (*outcome.counts, ("logs read", 1))
        return outcome._replace(status=status, output=output, messages=messages, counts=counts)
