"""What a mode is given, and what it gives back."""

import errno
import os
import stat
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any, BinaryIO, Literal, NamedTuple, TypeVar

from mirparse.cli import workers
from mirparse.cli.arguments import Options
from mirparse.cli.progress import with_progress
from mirparse.cli.terminal import Terminal
from mirparse.container.shares import Cut, Share
from mirparse.core import MachineFunction, Module, parse_partial
from mirparse.demangling import is_named, spellings
from mirparse.diagnostics import NO_SOURCE, Diagnostic, MirError, Source, Span, counted
from mirparse.files import read_stream
from mirparse.suggestions import did_you_mean
from mirparse.targets.llvm import BuildError

T = TypeVar("T")
R = TypeVar("R")

_BYTES_FOR_A_WORKER = 1 << 19  # less is done sooner than a worker starts

# 'passed' is the plain case, and 'changed' the other answer of a mode that has two.
Status = Literal["passed", "changed", "failed", "unreadable", "skipped"]


class Job(NamedTuple):
    options: Options
    out: Terminal
    err: Terminal
    alone: bool  # there is only one file
    folder: str  # where the command started, as a script may leave it

    def shared(self, items: Sequence[T], work: Callable[[T], R], size: int) -> Iterator[R]:
        """The work on the parts of one input of so many bytes, on all cores if it is large and alone."""

        def attempt(item: T) -> R | Exception:
            try:
                return work(item)
            except Exception as error:
                return _explained(error)

        with closing(workers.shared(items, attempt, self._workers_for(size), lambda _: DIED)) as results:
            for result in (
                with_progress(results, len(items), lambda _: sys.stdout.isatty()) if self.alone else results
            ):
                if isinstance(result, Exception):
                    raise result
                yield result

    def in_shares(
        self,
        text: str,
        work: Callable[[Share], R],
        may_cut: bool = True,
        has_messages: Callable[[R], object] = lambda _: False,
    ) -> list[R]:
        """The work on a `.mir` file, whose functions are shared out if it is large and alone.

        Faults are ordered and limited by file, so where several shares have any, it is done as one.
        """
        cut = Cut(text, self._workers_for(len(text)) if may_cut and not self.options.functions else 1)

        def sendable(run: range) -> Any:
            result = work(cut.share(run))
            return list(result) if isinstance(result, Iterator) else result

        if cut.runs[1:]:
            with suppress(MirError, FileError):
                results = list(self.shared(cut.runs, sendable, len(text)))
                if sum(bool(has_messages(each)) for each in results) <= 1:
                    return results
        return [work(Share(text))]

    def _workers_for(self, size: int) -> int:
        return min(self.workers, 1 + size // _BYTES_FOR_A_WORKER) if self.alone else 1

    @property
    def workers(self) -> int:
        return self.options.jobs or workers.core_count()

    def real(self, path: str) -> str:
        return os.path.join(self.folder, path)

    def open(self, path: str) -> BinaryIO:
        """A pipe or a device is read only where the user names it, as reading may never end."""
        if path == "-":
            return sys.stdin.buffer
        options = self.options
        may_be_pipe = not options.in_place and (path in options.paths or path == options.diff)
        try:
            kind = os.stat(self.real(path)).st_mode
            if not (may_be_pipe or stat.S_ISREG(kind) or stat.S_ISDIR(kind)):
                raise OSError(errno.EINVAL, "it is not a regular file")
            return open(self.real(path), "rb")
        except OSError as error:
            error.filename = path
            raise

    def read(self, path: str) -> str:
        with self.open(path) as stream:
            return read_stream(stream, name_of(path))

    def parse(self, path: str, text: str | None = None, *, only_chosen: bool = False) -> Module:
        text = self.read(path) if text is None else text
        only = self.is_chosen if only_chosen and self.options.functions else None
        module, errors = parse_partial(text, name_of(path), llvm=self.options.llvm, only=only)
        if errors and not (self.options.reads_tests and _is_test_as_meant(module)):
            raise MirError(errors[0])
        if self.options.triple:
            module.triple = self.options.triple
        return module

    def chosen(self, *modules: Module) -> list[MachineFunction]:
        """The functions that --function names. Among several files, each need not have them all."""
        functions = [function for module in modules for function in module.functions]
        skipped = [name for module in modules for name in module.skipped_functions]
        self.require_functions({*skipped, *(function.name for function in functions)})
        return [function for function in functions if self.is_chosen(function.name)]

    def is_chosen(self, symbol: str) -> bool:
        names = self.options.functions
        return not names or any(is_named(symbol, name) for name in names)

    def require_functions(self, known: set[str]) -> None:
        for name in (self.options.functions or ()) if self.alone else ():
            if name not in known and not any(is_named(symbol, name) for symbol in known):
                spelled = {each for symbol in known for each in spellings(symbol)}
                raise FileError(f"no function named '{name}'{did_you_mean(name, spelled)}")


def _is_test_as_meant(module: Module) -> bool:
    """Whether it is no fault that the file is not valid MIR."""
    return module.is_ir_test or any(each.must_fail for line in module.run_lines for each in line.commands)


class Outcome(NamedTuple):
    path: str
    status: Status = "passed"
    output: Iterable[str] = ()
    messages: str = ""
    rewritten: str | None = None  # the file's new text, for -i
    counts: tuple[tuple[str, int], ...] = ()  # for the mode's summary
    remark: str = ""  # likewise


class Tally:
    def __init__(self, files: int) -> None:
        self.files = counted(files, "file")
        self.counts = Counter[str]()
        self.remarks: list[str] = []

    @property
    def faults(self) -> int:
        return self.counts["failed"] + self.counts["unreadable"]


class Summary(NamedTuple):
    status: int = 0  # where no file had a fault
    output: str = ""
    message: str = ""


class FileError(Exception):
    """Something is wrong with a file, but at no place in it."""


DIED = FileError("the process that worked on it died")


def run_mode(job: Job, path: str) -> Outcome:
    try:
        outcome: Outcome = job.options.mode.load().run(job, path)
    except Exception as error:
        return mode_failure(job, path, error)
    return outcome


def mode_failure(job: Job, path: str, error: Exception) -> Outcome:
    """Even a fault of our own concerns only its file."""
    if isinstance(error, MirError) and error.diagnostic.span.source is NO_SOURCE:
        error = error.within(Source("", name_of(path)))
    outcome: Outcome = getattr(job.options.mode.load(), "failure", failure_message)(
        job, path, _explained(error)
    )
    return outcome


def _explained(error: Exception) -> Exception:
    if isinstance(error, MemoryError):
        return FileError("there is not enough memory for it")
    if isinstance(error, MirError | OSError | FileError | BuildError):
        return error
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    return FileError(
        f"a fault in mirparse ({frame.f_globals['__name__']}, line {line}): {type(error).__name__}: {error}"
    )


def as_diagnostic(path: str, error: Exception) -> Diagnostic:
    """For --json. A fault that is at no place in the file stands at its start."""
    if isinstance(error, MirError):
        return error.diagnostic
    start = Span(Source("", name_of(path)))
    if isinstance(error, OSError):
        return Diagnostic("unreadable-file", cannot_read(error), start)
    return Diagnostic("not-written", str(error), start)


def failure_message(job: Job, path: str, error: Exception) -> Outcome:
    if isinstance(error, MirError):
        return Outcome(path, "unreadable", messages=job.err.diagnostic(error.diagnostic))
    if isinstance(error, OSError):
        return Outcome(
            path, "unreadable", messages=job.err.error(error.filename or name_of(path), cannot_read(error))
        )
    return Outcome(path, "failed", messages=job.err.error(name_of(path), str(error)))


def is_same_file(path: str, other: str) -> bool:
    """`-` is whatever standard input was opened on."""
    try:
        return os.path.samestat(os.stat(sys.stdin.fileno() if path == "-" else path), os.stat(other))
    except (OSError, ValueError):
        return False


def name_of(path: str) -> str:
    return "<stdin>" if path == "-" else path


def reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def cannot_read(error: OSError) -> str:
    return f"cannot read it: {reason(error)}"
