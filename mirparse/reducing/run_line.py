"""Makes a lit test of a reduced module: a RUN line for the command, and CHECK lines for the text."""

import os
import re
import shlex

from mirparse.core import Module
from mirparse.run_lines import Command, triple_of

# What FileCheck or lit would act on: a regex, a variable, or the colon of a directive.
_ACTIVE = re.compile(r"\{(?=\{)|\[(?=\[)|(?<=[A-Z]{3}):|(?<=END)\.")
_LIT_KEYWORDS = ("RUN:", "DEFINE:", "XFAIL:")


def triple_in(command: list[str]) -> str | None:
    return triple_of([Command(command[0], tuple(command[1:]))])


def for_any_host(command: list[str], module: Module) -> list[str]:
    """llc with `-mtriple`, where neither the command nor the IR names the target."""
    lacks_target = _is_llc(command) and not triple_in(command) and module.ir is None
    return (
        [command[0], f"-mtriple={module.triple}", *command[1:]] if lacks_target and module.triple else command
    )


def add_run_line(module: Module, command: list[str], status: int, expected: str) -> None:
    """In place of the RUN lines that it has. `status` is that of the command."""
    for comment in list(module.comments()):
        if any(keyword in comment.text for keyword in _LIT_KEYWORDS):
            comment.erase()
    program, *arguments = command
    if _is_llc(command):  # lit finds the build's own
        program = os.path.basename(program)
        if not Command(program, tuple(arguments)).option("o"):
            arguments += ["-o", "/dev/null"]  # or it would write beside the test
    elif os.path.dirname(program):
        program = os.path.abspath(program)
    failure = "not --crash " if status < 0 else "not " if status else ""
    words = shlex.join([program, *arguments]).replace("%", "%%")
    lines = [f"RUN: {failure}{words} %s 2>&1 | FileCheck %s"]
    lines += [f"CHECK: {_literal(line.strip())}" for line in expected.splitlines() if line.strip()]
    module.header = "".join(f"# {line}\n" for line in lines) + module.header


def _is_llc(command: list[str]) -> bool:
    return bool(re.fullmatch(r"llc(-\d+)?(\.exe)?", os.path.basename(command[0])))


def _literal(text: str) -> str:
    return _ACTIVE.sub(lambda match: "{{\\" + match[0] + "}}", text)
