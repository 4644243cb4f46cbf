"""Runs llc as a RUN line would, but with no shell."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from mirparse.lit.errors import UpdateError
from mirparse.lit.splitting import File, Files
from mirparse.run_lines import Command, RunLine

_REDIRECTS_OUTPUT = (">", "1>", "&>")


class Run(NamedTuple):
    """A call of FileCheck. It has an `llc` if it reads straight from that llc the MIR made of `input`."""

    filecheck: Command
    checks: File  # that has its directives
    llc: Command | None = None
    input: File | None = None

    @property
    def prefixes(self) -> list[str]:
        return self.filecheck.prefixes


class Output(NamedTuple):
    mir: str
    messages: str  # its standard error, where the RUN line gives that to FileCheck too

    @property
    def text(self) -> str:
        return self.messages + self.mir  # llc prints the MIR last


def runs_of(run_lines: list[RunLine], files: Files) -> Iterator[Run]:
    for line in run_lines:
        for filecheck in (each for each in line.commands if each.is_filecheck):
            checks = _file_among(filecheck.arguments, files)
            llc = line.commands[0]
            given = _file_among(llc.arguments, files)
            is_piped = line.is_pipeline and line.commands[1:] == (filecheck,) and not _reads_a_file(filecheck)
            if checks and given and is_piped and _pipes_mir(llc):
                yield Run(filecheck, checks, llc, given)
            else:
                yield Run(filecheck, checks or files.whole)


def _file_among(words: tuple[str, ...], files: Files) -> File | None:
    return next(filter(None, (files.named(word) for word in words if not word.startswith("-"))), None)


def _reads_a_file(filecheck: Command) -> bool:
    return filecheck.has("input-file") or _reads_standard_input(filecheck)


def _reads_standard_input(command: Command) -> bool:
    return any(word.startswith("<") for word in command.arguments)


def _pipes_mir(llc: Command) -> bool:
    # With no -o, llc writes to its standard output only if it read its standard input.
    written = llc.option("o")[-1:] or (["-"] if _reads_standard_input(llc) else [])
    return (
        llc.name == "llc"
        and llc.prints_mir
        and not llc.must_fail
        and written == ["-"]
        and llc.option("filetype") != ["null"]
        and not any(word.startswith(_REDIRECTS_OUTPUT) for word in llc.arguments)
    )


def run_llc(program: str, run: Run, files: Files, language: str, folder: str, timeout: float) -> Output:
    """What llc prints for the run. The test is a file in `folder`; llc runs in a scratch folder."""
    assert run.llc
    assert run.input
    with tempfile.TemporaryDirectory() as scratch:
        places = {"%t": os.path.join(scratch, "t"), "%S": folder, "%p": folder}
        arguments = []
        for argument in _arguments(run.llc):
            if argument.startswith("-") or files.named(argument) != run.input:
                for name, place in places.items():
                    argument = argument.replace(name, place)
                arguments.append(argument)
        try:
            done = subprocess.run(
                [program, *arguments, "-x", language, "-o", "-"],
                input=run.input.text.encode(),
                capture_output=True,
                cwd=scratch,
                timeout=timeout,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise UpdateError(f"llc ran past the limit of {timeout:g} seconds") from None
    mir, messages = (
        each.decode(errors="replace").replace("\r\n", "\n") for each in (done.stdout, done.stderr)
    )
    if done.returncode:
        raise UpdateError(f"llc failed with status {done.returncode}: {_cause(messages)}")
    return Output(mir, messages if "2>&1" in run.llc.arguments else "")


def _cause(messages: str) -> str:
    said = messages.strip().splitlines()
    errors = [line for line in said if "error" in line.lower() or "***" in line]
    in_crash = [line.partition("\t")[2] for line in reversed(said) if "\tRunning pass " in line]
    cause = next(iter(errors or in_crash or said), "")
    return cause.replace("'<stdin>': ", "").replace("<stdin>:", "line ")


def _arguments(command: Command) -> Iterator[str]:
    """Without the output and redirections. None may load other code or name a file elsewhere."""
    words = iter(command.arguments)
    for word in words:
        name, _, value = word.lstrip("-").partition("=")
        if word in ("-o", "--o", "-x", "--x") or word.lstrip("12&") in ("<", ">", ">>"):
            next(words, None)
        elif word.startswith("@") or (word.startswith("-") and name in ("load", "load-pass-plugin")):
            raise UpdateError(f"the RUN line's '{word}' would make llc load other code or options")
        elif any(
            os.path.isabs(each) or ".." in each.split("/") for each in (word, value) if each != os.devnull
        ):
            raise UpdateError(f"the RUN line's '{word}' names a file outside the test")
        elif not word.lstrip("12&").startswith(("<", ">")) and not (word[:1] == "-" and name in ("o", "x")):
            yield word
