"""Which calls of FileCheck read MIR straight from llc, so that their assertions can be generated."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirparse.lit.splitting import File, Files
from mirparse.run_lines import Command, RunLine

_DOCUMENTS = re.compile(r"(?ms)^---(?: \|)?$.*^\.\.\.$\n?")


class PipedRun(NamedTuple):
    """A call of FileCheck. It has an `llc` if it reads straight from that llc the MIR made of `input`."""

    line: RunLine
    filecheck: Command
    checks: File  # that has its directives
    llc: Command | None = None
    input: File | None = None

    @property
    def prefixes(self) -> list[str]:
        return self.filecheck.prefixes


class Output(NamedTuple):
    """What FileCheck is given: the MIR, and with `2>&1` also llc's messages."""

    text: str
    mir: str
    messages: str  # those before the MIR

    @classmethod
    def of(cls, text: str) -> "Output":
        found = _DOCUMENTS.search(text)
        return cls(text, found[0], text[: found.start()]) if found else cls(text, "", text)


def runs_of(run_lines: list[RunLine], files: Files) -> Iterator[PipedRun]:
    for line in run_lines:
        for filecheck in (each for each in line.commands if each.is_filecheck):
            checks = _file_among(filecheck.arguments, files)
            llc = line.commands[0]
            given = _file_among(llc.words, files)
            is_piped = line.commands[1:] == (filecheck,) and filecheck.joint == "|"
            if checks and given and is_piped and not _reads_a_file(filecheck) and _pipes_mir(llc):
                yield PipedRun(line, filecheck, checks, llc, given)
            else:
                yield PipedRun(line, filecheck, checks or files.whole)


def _file_among(words: tuple[str, ...], files: Files) -> File | None:
    return next(filter(None, (files.named(word) for word in words if not word.startswith("-"))), None)


def _reads_a_file(filecheck: Command) -> bool:
    return filecheck.has("input-file") or _reads_standard_input(filecheck)


def _reads_standard_input(command: Command) -> bool:
    return any(operator == "<" for operator, _ in command.redirections)


def _pipes_mir(llc: Command) -> bool:
    # With no -o, llc writes to its standard output only if it read its standard input.
    written = llc.option("o")[-1:] or (["-"] if _reads_standard_input(llc) else [])
    return (
        llc.name == "llc"
        and llc.prints_mir
        and not llc.must_fail
        and written == ["-"]
        and llc.option("filetype") != ["null"]
        and all(operator[0] in "<2" for operator, _ in llc.redirections)
    )
