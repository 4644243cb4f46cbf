"""Finds the files, runs the mode on each, and delivers the results."""

import gc
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NoReturn, TextIO

from mirparse.cli.arguments import Options, draws_picture, parse_arguments
from mirparse.cli.job import Job, Outcome, reason
from mirparse.cli.terminal import Terminal
from mirparse.cli.workers import outcomes
from mirparse.files import write_atomically

SUCCESS, FAULT, USAGE = 0, 1, 2
_INTERRUPTED, _CLOSED_PIPE = 130, 141  # as a shell reports those signals


class Stop(Exception):
    def __init__(self, status: int, where: str, message: str) -> None:
        self.status, self.where, self.message = status, where, message


def run() -> NoReturn:
    gc.disable()  # models are freed between files, and need not be at the end
    status = main()
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse_arguments(arguments)
    err = Terminal.of(sys.stderr)
    try:
        return _Run(options, err).status()
    except Stop as stop:
        _write(sys.stderr, [err.error(stop.where, stop.message)])
        return USAGE if options.mode == "diff" else stop.status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        # Or Python tries to flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _CLOSED_PIPE
        _write(sys.stderr, [err.error(error.filename or "mirparse", reason(error))])
        return FAULT


def _write(stream: TextIO, pieces: Iterable[str]) -> None:
    for piece in pieces:
        stream.buffer.write(piece.encode(errors="surrogateescape"))
    stream.flush()


def _files(paths: list[str]) -> Iterator[str]:
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        unreadable: list[OSError] = []
        walk = os.walk(path, onerror=unreadable.append)
        found = [
            os.path.join(folder, name) for folder, _, names in walk for name in names if name.endswith(".mir")
        ]
        found += [error.filename for error in unreadable]  # each is reported when it is read
        if not found:
            raise Stop(FAULT, path, "there is no .mir file in this folder")
        yield from sorted(found)


class _Run:
    def __init__(self, options: Options, err: Terminal) -> None:
        self.options = options
        self.paths = list(_files(options.paths))
        if options.in_place or options.apply:  # one file under two names must not be edited twice
            self.paths = list({os.path.realpath(path): path for path in reversed(self.paths)}.values())[::-1]
        out = Terminal() if options.output else Terminal.of(sys.stdout)
        self.job = Job(options, out, err, alone=len(self.paths) == 1)
        self.counts = Counter[str]()
        self.kept: list[str] = []  # the output for -o
        self.set_apart: list[str] = []

    @property
    def faults(self) -> int:
        return self.counts["failed"] + self.counts["unreadable"]

    def status(self) -> int:
        options, counts = self.options, self.counts
        self._refuse_early()
        if options.mode == "roundtrip" and sys.stderr.isatty():
            from mirparse.cli.progress import with_progress

            results = with_progress(outcomes(self.job, self.paths), len(self.paths))
        else:
            results = outcomes(self.job, self.paths)
        for outcome in results:
            self._deliver(outcome)
        if counts["skipped"] == len(self.paths):
            raise Stop(FAULT, "mirparse", f"no file has a function named '{options.functions[0]}'")
        self._summarise()

        faults = self.faults
        if options.output and (options.mode in ("check", "roundtrip") or len(self.paths) > faults):
            data = "".join(self.kept).encode(errors="surrogateescape")
            write_atomically(options.output, _draw(data, options.output) if draws_picture(options) else data)
        if options.mode == "diff":
            return USAGE if faults else int(counts["changed"] > 0)
        return FAULT if faults else SUCCESS

    def _refuse_early(self) -> None:
        options = self.options
        if (
            options.output
            and os.path.exists(options.output)
            and (options.mode != "print" or options.functions)
        ):
            inputs = filter(None, [*self.paths, options.diff, options.apply])
            if any(os.path.exists(path) and os.path.samefile(path, options.output) for path in inputs):
                raise Stop(USAGE, options.output, "-o would overwrite this input with something else")
        if options.apply:
            from mirparse.cli.script import ScriptError, load_script

            try:
                load_script(options.apply)
            except ScriptError as error:
                raise Stop(USAGE, "mirparse", str(error)) from None

    def _deliver(self, outcome: Outcome) -> None:
        if outcome.rewritten is not None:
            try:
                write_atomically(outcome.path, outcome.rewritten.encode())
            except OSError as error:
                message = self.job.err.error(outcome.path, f"cannot write it: {reason(error)}")
                outcome = Outcome(outcome.path, "failed", messages=message)
        self.counts[outcome.status] += 1
        self._emit(outcome.output)
        if self.options.mode == "roundtrip" and outcome.status == "unreadable":
            self.set_apart.append(outcome.messages.partition("\n")[0])
        elif outcome.messages:
            _write(sys.stderr, [outcome.messages])

    def _emit(self, pieces: Iterable[str]) -> None:
        if self.options.output:
            self.kept += pieces
        else:
            _write(sys.stdout, pieces)

    def _summarise(self) -> None:
        counts, total = self.counts, len(self.paths)
        files = f"{total} file{'s' * (total != 1)}"
        faults = self.faults
        if self.options.mode == "roundtrip":
            heading = ["Files that do not parse:\n"] * bool(self.set_apart)
            summary = f"{files}: {counts['passed']} passed, {counts['failed']} failed, "
            summary += f"{counts['unreadable']} did not parse\n"
            self._emit([*heading, *(f"  {line}\n" for line in self.set_apart), summary])
        elif self.options.mode == "check" and not self.options.json and (total > 1 or sys.stderr.isatty()):
            _write(sys.stderr, [f"{files} checked, {faults} with errors\n"])
        elif self.options.apply or (self.options.in_place and total > 1):
            verb = "changed" if self.options.in_place else "would change"
            _write(sys.stderr, [f"{files}: {counts['changed']} {verb}, {faults} failed\n"])


def _draw(dot: bytes, output: str) -> bytes:
    import subprocess

    try:
        done = subprocess.run(
            ["dot", f"-T{output[-3:].lower()}"], input=dot, capture_output=True, check=False
        )
    except FileNotFoundError:
        advice = "drawing needs Graphviz: 'apt-get install graphviz' or 'brew install graphviz'"
        raise Stop(FAULT, output, advice) from None
    if done.returncode:
        raise Stop(FAULT, output, f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
