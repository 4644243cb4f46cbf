"""What a mode is given, and what it gives back."""

import sys
from collections.abc import Iterable
from typing import Literal, NamedTuple

import mirparse
from mirparse.cli.arguments import Options
from mirparse.cli.terminal import Terminal
from mirparse.diagnostics import did_you_mean
from mirparse.files import read_stream, read_text
from mirparse.model.function import MachineFunction
from mirparse.model.module import Module

Status = Literal["passed", "failed", "unreadable", "changed", "skipped"]


class Job(NamedTuple):
    options: Options
    out: Terminal
    err: Terminal
    alone: bool  # there is only one file

    def parse(self, path: str) -> Module:
        module = mirparse.parse(read(path), name_of(path))
        if self.options.triple:
            module.triple = self.options.triple
        return module

    def chosen(self, *modules: Module) -> list[MachineFunction]:
        """The functions that --function names. Among several files, each need not have them all."""
        functions, names = (
            [function for module in modules for function in module.functions],
            self.options.functions,
        )
        for name in names if self.alone else ():
            if not any(module.functions.get(name) for module in modules):
                raise FileError(
                    f"no function named '{name}'{did_you_mean(name, (each.name for each in functions))}"
                )
        return [function for function in functions if function.name in names or not names]


class Outcome(NamedTuple):
    path: str
    status: Status = "passed"
    output: Iterable[str] = ()
    messages: str = ""
    rewritten: str | None = None  # the file's new text, for -i


class FileError(Exception):
    """Something is wrong with a file, but at no place in it."""


def name_of(path: str) -> str:
    return "<stdin>" if path == "-" else path


def reason(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def cannot_read(error: OSError) -> str:
    return f"cannot read it: {reason(error)}"


def read(path: str) -> str:
    return read_stream(sys.stdin.buffer, name_of(path)) if path == "-" else read_text(path)
