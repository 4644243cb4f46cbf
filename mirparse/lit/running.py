"""Runs a test's RUN lines as lit would, but with no shell, and with our own FileCheck."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from mirparse.diagnostics import Diagnostic, MirError, Source, Span
from mirparse.directives.check_file import checks_in, unused_prefixes
from mirparse.directives.filecheck import Options, check
from mirparse.lit import causes
from mirparse.lit.llc import Llc
from mirparse.lit.scratch import NotRun, Scratch
from mirparse.lit.splitting import Files
from mirparse.run_lines import Command, RunLine, read_run_lines

# split-file, and what stands with it. They are done here, and only ever within the scratch folder.
_HOUSEKEEPING = ("split-file", "rm", "mkdir", "cd")
_REDIRECTIONS = ("<", ">", "1>", "2>", "&>", ">>", "1>>", "2>>", "2>&", "1>&", ">&")
_STARTS_OTHER_CODE = re.compile(
    r"@|--?(?:load|exec-on-[\w-]+|view-[\w-]+|[\w-]+-(?:plugin|diff-path|dot-path))(?:=|$)"
)
_NEEDS_A_SHELL = re.compile(r"`|\$[({]|\$\w+/")


class Call(NamedTuple):
    """One run of llc."""

    command: Command
    output: str  # what it gave to a pipe, a file or the terminal as its standard output
    messages: str  # its standard error, wherever that went; the same text after `2>&1`
    failure: Diagnostic | None

    @property
    def is_heard(self) -> bool:
        """Whether its messages would reach a person."""
        return not any(operator[0] in "2&" for operator, _ in self.command.redirections)


@dataclass
class LineRun:
    """What became of a RUN line."""

    line: RunLine
    span: Span
    calls: list[Call] = field(default_factory=list)
    failure: Diagnostic | None = None
    obstacle: str = ""  # why it was not run


def run_lines(source: Source, suffix: str, llc: Llc) -> Iterator[LineRun]:
    """Each is run when it is asked for. `suffix` is `.mir` or `.ll`, by which llc knows the language."""
    path = os.path.abspath(
        source.filename if source.filename.endswith(suffix) else f"{source.filename}{suffix}"
    )
    with tempfile.TemporaryDirectory(prefix="mirparse-") as root:
        scratch = Scratch(os.path.realpath(root), re.sub("[<>]", "", path), source.text)
        skipped: list[Command] = []
        for line in read_run_lines(source.text):
            run = LineRun(line, source.line_span(line.line))
            try:
                _require_runnable(line, skipped)
                _Shell(run, scratch, llc).run_line()
            except NotRun as obstacle:
                run = LineRun(line, run.span, obstacle=scratch.as_the_user_sees(str(obstacle)))
                skipped += line.commands
            yield run


def _require_runnable(line: RunLine, skipped: list[Command]) -> None:
    if _NEEDS_A_SHELL.search(re.sub("'[^']*'", "", line.text)):
        raise NotRun("it needs a shell")
    for command in line.commands:
        if not (command.program in ("llc", *_HOUSEKEEPING) or command.name in ("llc", "FileCheck")):
            raise NotRun(f"it runs {command.program}")
        if others := set(command.wrappers) - {"not", "--crash"}:
            raise NotRun(f"it has '{max(others)}'")
        if command.joint in ("&", "|&") or any(each not in _REDIRECTIONS for each, _ in command.redirections):
            raise NotRun("it needs a shell")
    if any(each.program in ("cd", "export") for each in skipped) or (
        _names_scratch_file(skipped) and _names_scratch_file(line.commands)
    ):
        raise NotRun("it may depend on an earlier RUN line that was not run")


def _names_scratch_file(commands: "list[Command] | tuple[Command, ...]") -> bool:
    return any("%t" in word for command in commands for word in command.words)


class _Shell:
    """A pipeline's commands run one after another, with a file for each pipe."""

    def __init__(self, run: LineRun, scratch: Scratch, llc: Llc) -> None:
        self.run, self.scratch, self.llc = run, scratch, llc

    def run_line(self) -> None:
        """As with `set -o pipefail`."""
        run, is_skipping, piped = self.run, False, None
        with ExitStack() as self.files:
            for command in run.line.commands:
                if command.joint != "|":
                    is_skipping, piped = command.joint == ("&&" if run.failure else "||"), None
                    run.failure = run.failure if is_skipping else None
                if not is_skipping:
                    failure, piped = self._command(command, piped)
                    run.failure = run.failure or failure

    def _command(self, command: Command, piped: IO[bytes] | None) -> tuple[Diagnostic | None, IO[bytes]]:
        """Why it failed, if it did, and what it gives to a pipe."""
        pipe = self._temporary_file()
        streams = {"0": piped or self._temporary_file(), "1": pipe, "2": self._temporary_file()}
        streams["0"].seek(0)
        try:
            for operator, word in command.redirections:
                streams |= self._redirected(operator, word, streams)
            if command.name == "llc":
                return self._llc(command, streams), pipe
            if not command.is_filecheck:
                self._keep_house(command)
            failure = self._filecheck(command, streams["0"]) if command.is_filecheck else None
        except OSError as error:
            failure = self._failure(f"{error.filename}: {error.strerror}")
        if command.must_fail:
            return None if failure else self._failure(f"{command.name} was meant to fail, and did not"), pipe
        return failure, pipe

    def _temporary_file(self) -> IO[bytes]:
        return self.files.enter_context(tempfile.TemporaryFile(dir=self.scratch.root, buffering=0))

    def _redirected(self, operator: str, word: str, streams: dict[str, IO[bytes]]) -> dict[str, IO[bytes]]:
        numbers = {"<": "0", "2": "2", "&": "12"}.get(operator[0], "1")
        if operator.endswith("&") and word not in streams:
            raise NotRun("it needs a shell")
        if operator.endswith("&") or word == "/dev/null":
            return dict.fromkeys(numbers, streams.get(word) or self._temporary_file())
        mode = "rb" if operator == "<" else "a+b" if operator.endswith(">>") else "w+b"
        return dict.fromkeys(
            numbers, self.files.enter_context(self.scratch.path(word).open(mode, buffering=0))
        )

    def _llc(self, command: Command, streams: dict[str, IO[bytes]]) -> Diagnostic | None:
        if word := next(filter(_STARTS_OTHER_CODE.match, command.arguments), None):
            raise NotRun(f"'{word}' would make llc load other code or options")
        arguments = [
            self.scratch.confined(each).replace("/dev/null", os.devnull) for each in command.arguments
        ]
        try:
            status = self.llc.run(
                arguments, str(self.scratch.cwd), stdin=streams["0"], stdout=streams["1"], stderr=streams["2"]
            )
        except OSError as error:
            raise NotRun(f"{self.llc.program} cannot be started: {error.strerror}") from None
        output, messages = (self.scratch.as_the_user_sees(_text_of(streams[each])) for each in "12")
        failure = causes.of_llc(command, status, messages, self.run.span, self.llc)
        self.run.calls.append(Call(command, output, messages, failure))
        return failure

    def _filecheck(self, command: Command, stream: IO[bytes]) -> Diagnostic | None:
        scratch, source = self.scratch, self.run.span.source
        if (files := Options.files_of(command)) is None or len(files) != 1:
            raise NotRun("it gives FileCheck an option that mirparse does not know")
        options = Options.of(command._replace(arguments=tuple(map(scratch.substituted, command.arguments))))
        given = command.option("input-file")
        text = _read(scratch.path(given[-1])) if given and given[-1] != "-" else _text_of(stream)
        if (path := scratch.path(files[0])) != scratch.test:
            source = Source(_read(path), scratch.as_the_user_sees(str(path)))
        try:
            checks = checks_in(source, command)
            if unused := unused_prefixes(command, {each.prefix for each in checks}):
                return self._failure(f"no directive has the prefix {unused[0]}, which FileCheck refuses")
            if len({*command.prefixes}) < len(command.prefixes):
                return self._failure("a prefix is given twice, which FileCheck refuses")
            if not (text or command.is_on("allow-empty")):
                return self._failure("FileCheck gets no input")
            outcome = check(checks, text, options)
        except MirError as error:
            if error.diagnostic.code == "limit":
                raise NotRun(error.message) from None
            return error.diagnostic
        return causes.of_filecheck(outcome, self.run.span, scratch.as_the_user_sees)

    def _keep_house(self, command: Command) -> None:
        names = [each for each in command.arguments if not each.startswith("-")]
        if not names or not names[-1].startswith("%t") or command.has("leading-lines"):
            raise NotRun(f"it runs {command.program}")
        paths = list(map(self.scratch.path, names))
        for path in paths if command.program == "rm" else ():
            is_tree = path.is_dir() and command.has(r"\w*[rR]\w*")
            shutil.rmtree(path) if is_tree else path.unlink(missing_ok=command.has(r"\w*f\w*"))
        for path in paths if command.program == "mkdir" else ():
            path.mkdir(parents=command.has("p"), exist_ok=command.has("p"))
        for part in Files(_read(paths[0]), is_split=True).parts if command.program == "split-file" else ():
            (path := self.scratch.path(f"{names[-1]}/{part.name}")).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(part.text.encode())
        if command.program == "cd":
            self.scratch.cwd = paths[0]

    def _failure(self, message: str) -> Diagnostic:
        return Diagnostic("test-fails", self.scratch.as_the_user_sees(message), self.run.span)


def _text_of(stream: IO[bytes]) -> str:
    stream.seek(0)
    return stream.read().decode(errors="replace").replace("\r\n", "\n")


def _read(path: Path) -> str:
    with path.open("rb") as stream:
        return _text_of(stream)
