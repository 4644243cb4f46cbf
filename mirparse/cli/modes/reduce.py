"""--reduce."""

import gc
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.edits import text_to_edit
from mirparse.cli.job import FileError, Job, Outcome, name_of, reason
from mirparse.core import Module
from mirparse.diagnostics import counted
from mirparse.files import write_atomically
from mirparse.processes import Processes
from mirparse.reducing.command import CommandResult, Runner
from mirparse.reducing.reducer import NotInteresting, Progress, reduce
from mirparse.reducing.run_line import add_run_line, for_any_host, triple_in


def prepare(options: Options) -> None:
    if options.has_several_paths:
        raise UsageError("--reduce takes one file")
    if not options.output:
        raise UsageError("--reduce needs -o FILE, where it keeps the best result so far")
    try:
        options.command = shlex.split(options.reduce, posix=os.name == "posix")
    except ValueError as error:
        raise UsageError(f"--reduce: {str(error).lower()}") from None
    if not options.command:
        raise UsageError("--reduce needs a command")
    if shell_words := {"|", "||", "&&", ";", "<", ">", "2>", "2>&1"}.intersection(options.command):
        raise UsageError(
            f"--reduce runs no shell, so it cannot take '{min(shell_words)}'; use a script or --expect"
        )
    if options.expect is not None and not options.expect.strip():
        raise UsageError("--expect needs some text")


def other_inputs(options: Options) -> list[str]:
    """The files that the command may name: its script, and those in its arguments."""
    words = [part for word in options.command for part in (word, word.partition("=")[2])]
    return [*words, shutil.which(options.command[0]) or ""]


def run(job: Job, path: str) -> Outcome:
    module = job.parse(path, text_to_edit(job, path))
    module.triple = job.options.triple or triple_in(job.options.command) or module.triple
    gc.enable()  # each candidate leaves a model behind
    _prevent_core_files()
    reduction = _Reduction(job, path)
    try:
        result = reduction.result(module)
    except ValueError as error:
        raise FileError(
            f"{error}{reduction.explanation() if isinstance(error, NotInteresting) else ''}"
        ) from None
    except KeyboardInterrupt:
        if reduction.saved:
            sys.stderr.write(
                job.err.remark(job.options.output or "", "note", "this holds the best result so far")
            )
        raise
    finally:
        reduction.processes.stop()
    text = str(result)
    summary = f"{_size(module)} to {_size(result)}, in {reduction.runner.runs} runs"
    return Outcome(
        path, output=[text], messages=job.err.remark(name_of(path), "note", f"reduced from {summary}")
    )


class _Reduction:
    def __init__(self, job: Job, path: str) -> None:
        self.job, self.options = job, job.options
        stem = "input" if path == "-" else os.path.splitext(os.path.basename(path))[0]
        self.processes = Processes(self.options.timeout)
        self.runner = Runner(self.processes, self.options.expect, f"{stem}.mir")
        self.last_run: CommandResult | None = None
        self.saved = ""

    def result(self, module: Module) -> Module:
        with _status_line(self.job) as show:

            def on_progress(progress: Progress) -> None:
                self._save(progress.text)
                show(f"run {self.runner.runs}: {progress.instructions} instructions; {progress.reduction}")

            result = reduce(
                module,
                lambda text: self._run(self.options.command, text).is_interesting,
                jobs=self.job.workers,
                on_progress=on_progress,
            )
        self._save(str(result))
        return result if self.options.expect is None else self._as_test(result)

    def _as_test(self, module: Module) -> Module:
        """With the RUN line; unless that, or the comments that say it, would change the outcome."""
        assert self.last_run
        status = self.last_run.status or 0
        for command in (for_any_host(self.options.command, module), self.options.command):
            add_run_line(test := module.copy(), command, status, self.options.expect)
            if (again := self._run(command, str(test))).is_interesting and again.status == status:
                return test
        return module

    def _run(self, command: list[str], text: str) -> CommandResult:
        try:
            self.last_run = done = self.runner.run(command, text)
        except OSError as error:
            raise FileError(f"cannot run '{command[0]}': {reason(error)}{_hint(command[0], error)}") from None
        return done

    def _save(self, text: str) -> None:
        path = self.job.real(self.options.output or "")
        if text != self.saved and (os.path.isfile(path) or not os.path.exists(path)):
            try:
                write_atomically(path, text.encode())
            except OSError as error:
                raise FileError(f"cannot write '{self.options.output}': {reason(error)}") from None
            self.saved = text

    def explanation(self) -> str:
        """What the last run did."""
        assert self.last_run
        status, _, last_line = self.last_run
        if status is None:
            limit = f"{self.options.timeout:g} seconds"
            return f": the command ran past the limit of {limit}, which --timeout raises"
        ending = f"was ended by signal {-status}" if status < 0 else f"gave exit status {status}"
        if self.options.expect is not None:
            ending += f" and did not print '{self.options.expect}'"
        else:
            ending += ", and 0 means interesting; to keep an error or a crash, give its message with --expect"
        return f": the command {ending}" + f"; it said: {last_line}" * bool(last_line)


def _hint(program: str, error: OSError) -> str:
    if not os.path.isfile(program):
        return ""
    if isinstance(error, PermissionError):
        return "; make it executable"
    if not os.path.dirname(program):
        return f"; write './{program}'"
    return "; check its '#!' line"


def _size(module: Module) -> str:
    instructions = sum(len(block.instructions) for function in module.functions for block in function.blocks)
    lines = len(str(module).splitlines())
    return f"{counted(instructions, 'instruction')} in {lines} lines"


def _prevent_core_files() -> None:
    """The command may crash thousands of times."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@contextmanager
def _status_line(job: Job) -> Iterator[Callable[[str], None]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console  # slow to import, and needed only on a terminal

    with Console(stderr=True).status("trying the input") as status:
        yield status.update
