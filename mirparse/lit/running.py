"""Runs llc as a RUN line would, but with no shell."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from mirparse.run_lines import Command, RunLine


class UpdateError(Exception):
    """The test's CHECK lines cannot be written."""


class Run(NamedTuple):
    llc: Command
    prefixes: list[str]


def runs_of(run_lines: list[RunLine]) -> Iterator[Run]:
    """Those of the form `llc ... | FileCheck ...`."""
    for line in run_lines:
        if line.is_pipeline and len(line.commands) == 2 and line.prefixes:
            llc = line.commands[0]
            if os.path.basename(llc.program) in ("llc", "%llc") and not llc.must_fail:
                yield Run(llc, line.prefixes)


def run_llc(program: str, command: Command, test: str, folder: str, timeout: float) -> str:
    """What llc prints for `test`, which is a file in `folder`. It runs in a scratch folder."""
    with tempfile.TemporaryDirectory() as scratch:
        places = {"%t": os.path.join(scratch, "t"), "%S": folder, "%p": folder}
        arguments = []
        for argument in _arguments(command):
            for name, place in places.items():
                argument = argument.replace(name, place)
            arguments.append(argument)
        try:
            done = subprocess.run(
                [program, *arguments, "-x", "mir", "-o", "-"],
                input=test.encode(),
                capture_output=True,
                cwd=scratch,
                timeout=timeout,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise UpdateError(f"llc ran past the limit of {timeout:g} seconds") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().splitlines()
        cause = next(
            (line for line in said if "error" in line.lower() or "***" in line), said[0] if said else ""
        )
        cause = cause.replace("'<stdin>': ", "").replace("<stdin>:", "line ")
        raise UpdateError(f"llc failed with status {done.returncode}: {cause}")
    return done.stdout.decode(errors="replace")


def _arguments(command: Command) -> Iterator[str]:
    """Without input, output and redirections. None may load other code or name a file elsewhere."""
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
        elif (
            word != "%s"
            and not word.lstrip("12&").startswith(("<", ">"))
            and not (word[:1] == "-" and name in ("o", "x"))
        ):
            yield word
