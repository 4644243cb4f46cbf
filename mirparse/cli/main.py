"""Finds the files, runs the mode on each, and delivers the results."""

import gc
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NoReturn, TextIO

from mirparse.cli.arguments import Options, parse_arguments
from mirparse.cli.folders import files_below
from mirparse.cli.job import (
    DIED,
    FileError,
    Job,
    Outcome,
    Summary,
    Tally,
    failure_message,
    is_same_file,
    mode_failure,
    reason,
    run_mode,
)
from mirparse.cli.progress import with_progress
from mirparse.cli.signals import Signalled, unwind_on_signals
from mirparse.cli.terminal import Terminal
from mirparse.cli.workers import shared
from mirparse.diagnostics import MirError
from mirparse.files import write_atomically
from mirparse.memo import ALL_MEMOS

FAULT, USAGE = 1, 2
_INTERRUPTED, _CLOSED_PIPE = 130, 141  # as a shell reports those signals


class Stop(Exception):
    def __init__(self, status: int, where: str, message: str) -> None:
        self.status, self.where, self.message = status, where, message


def _replace_closed_streams() -> None:
    """Python has None for each. With these, reading and printing fail as they do in other programs."""
    for name, mode, access in (
        ("stdin", "r", os.O_WRONLY),
        ("stdout", "w", os.O_RDONLY),
        ("stderr", "w", os.O_WRONLY),
    ):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def run() -> NoReturn:
    _replace_closed_streams()
    unwind_on_signals()
    try:
        status = main()
    except KeyboardInterrupt as interruption:
        status = interruption.status if isinstance(interruption, Signalled) else _INTERRUPTED
    kept: list[object] = [*ALL_MEMOS.values()]
    kept.append(kept)  # a frozen cycle, so that Python does not take the time to free these
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    err, folder = Terminal.of(sys.stderr), os.getcwd()
    try:
        options = parse_arguments(arguments)
    except MirError as error:  # in a pattern
        _write(sys.stderr, [err.diagnostic(error.diagnostic)])
        return USAGE
    except FileError as error:  # of a script
        _write(sys.stderr, [err.error("mirparse", str(error))])
        return USAGE
    fault = USAGE if options.mode.faults_are_trouble else FAULT
    try:
        return _Invocation(options, err, folder).status(fault)
    except Stop as stop:
        _write(sys.stderr, [err.error(stop.where, stop.message)])
        return max(stop.status, fault)
    except OSError as error:
        # Or Python tries to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _CLOSED_PIPE
        _write(sys.stderr, [err.error(error.filename or "mirparse", reason(error))])
        return fault


def _write(stream: TextIO, pieces: Iterable[str]) -> None:
    for piece in pieces:
        data = piece.encode(errors="surrogateescape")
        while data:  # with PYTHONUNBUFFERED, a full disk takes a part and raises nothing
            data = data[stream.buffer.write(data) :]
    stream.flush()


def _files(paths: list[str], with_ir_tests: bool) -> Iterator[str]:
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        found = files_below(path, with_ir_tests)
        if not found:
            raise Stop(FAULT, path, "there is no .mir file in this folder")
        yield from found


def _finished(job: Job, path: str) -> Outcome:
    """For one file of several, with all its output made."""
    gc.disable()
    outcome = run_mode(job, path)
    try:
        outcome = outcome._replace(output=["".join(outcome.output)])
    except Exception as error:
        outcome = mode_failure(job, path, error)
    gc.collect(0)  # frees this file's model, and walks nothing older
    return outcome


class _Invocation:
    def __init__(self, options: Options, err: Terminal, folder: str) -> None:
        os.chdir(folder)  # loading a script may have left it
        self.options = options
        self.mode = options.mode.load()
        self.paths = options.paths if options.diff else list(_files(options.paths, options.reads_tests))
        # One file under two names must not be edited twice.
        if options.in_place or options.mode.group == "edit":
            self.paths = list({os.path.realpath(path): path for path in reversed(self.paths)}.values())[::-1]
        out = Terminal() if options.output else Terminal.of(sys.stdout)
        self.job = Job(options, out, err, len(self.paths) == 1, folder)
        self.tally = Tally(len(self.paths))
        self.kept: list[str] = []  # the output for -o

    def status(self, fault: int) -> int:
        options, job, tally = self.options, self.job, self.tally
        self._protect_inputs()
        work = partial(run_mode if job.alone else _finished, job)
        count = 1 if "-" in self.paths else job.workers
        with closing(shared(self.paths, work, count, partial(failure_message, job, error=DIED))) as results:
            for outcome in with_progress(
                results,
                len(self.paths),
                lambda each: each.messages or (any(each.output) and sys.stdout.isatty()),
            ):
                self._deliver(outcome)
        if options.functions and tally.counts["skipped"] == len(self.paths):
            raise Stop(FAULT, "mirparse", f"no file has a function named '{options.functions[0]}'")
        summary: Summary = self.mode.finish(job, tally) if hasattr(self.mode, "finish") else Summary()
        self._emit([summary.output])
        _write(sys.stderr, [summary.message])
        reports_faults = options.mode.group == "test" or (options.json and options.mode.group == "edit")
        reports_faults &= not options.writes_page  # a refusal leaves the old page
        # So does a log's output, beside the dumps that could be read.
        reports_faults |= bool(tally.counts["logs read"]) and any(self.kept)
        if options.output and (reports_faults or len(self.paths) > tally.faults):
            data = "".join(self.kept).encode(errors="surrogateescape")
            try:
                data = self.mode.encode(job, data) if hasattr(self.mode, "encode") else data
                write_atomically(job.real(options.output), data)
            except (FileError, OSError) as error:
                raise Stop(
                    FAULT, options.output, reason(error) if isinstance(error, OSError) else str(error)
                ) from None
        return fault if tally.faults else summary.status

    def _protect_inputs(self) -> None:
        options, output = self.options, self.options.output
        if not (output and os.path.isfile(output)):
            return
        inputs = [options.diff, options.apply, options.llc and options.llc.program]
        inputs += getattr(self.mode, "other_inputs", lambda _: [])(options)
        inputs += [] if getattr(self.mode, "replaces_input", lambda _: False)(options) else self.paths
        if any(is_same_file(path, output) for path in inputs if path):
            raise Stop(USAGE, output, "-o would overwrite this input with something else")

    def _deliver(self, outcome: Outcome) -> None:
        if outcome.rewritten is not None:
            try:
                write_atomically(self.job.real(outcome.path), outcome.rewritten.encode())
            except OSError as error:
                outcome = mode_failure(self.job, outcome.path, FileError(f"cannot write it: {reason(error)}"))
        self.tally.counts.update(dict(outcome.counts) | {outcome.status: 1})
        self.tally.remarks += filter(None, [outcome.remark])
        try:
            self._emit(outcome.output)
        except OSError:
            raise
        except Exception as error:  # the output of a lone file is made as it is written
            self._deliver(mode_failure(self.job, outcome.path, error))
        if outcome.messages:
            _write(sys.stderr, [outcome.messages])

    def _emit(self, pieces: Iterable[str]) -> None:
        if self.options.output:
            self.kept += pieces
        else:
            _write(sys.stdout, pieces)
