"""Reads the verifier's reports, and the errors that stop llc."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirparse.logs.excerpts import is_surely_mir
from mirparse.logs.snapshot import Complaint

_VERIFIER = r"\*\*\* Bad machine code: (?P<fault>.*) \*\*\*[ \t]*\n?(?P<details>(?:[ \t]*- .*\n?)*)"
_FATAL = r"(?:LLVM ERROR|(?:\S+: )?fatal error: error in backend): (?P<error>.*)"
_FALLBACK = r"(?:\S+: )?remark: (?:\S+: )?(?P<remark>(?:unable to|cannot select).*)"
_REPORT = re.compile(rf"(?m)^[ \t]*(?:{_VERIFIER}|{_FATAL}|{_FALLBACK})")
_WORDS = ("Bad machine code", "LLVM ERROR", "error in backend", "remark: ")
_FUNCTION = re.compile(r" \(in function: (.*)\)| in function '(.*)'")
# SelectionDAG prints the node's operands, and then the function.
_FUNCTION_BELOW = re.compile(r"(?:\n[ \t].*)*\n[ \t]*In function: (.*)")


class Report(NamedTuple):
    complaint: Complaint
    function: str | None
    excerpt: str  # its block's label and its instruction, on the lines and columns where they stand
    start: int
    end: int


def reports_in(text: str) -> Iterator[Report]:
    for found in _REPORT.finditer(text) if any(word in text for word in _WORDS) else ():
        if found["fault"] is not None:
            yield _verifiers(found)
        elif not re.match(
            r"Found \d+ machine code errors", found["error"] or ""
        ):  # the verifier's last words
            yield _fatal(found)


def _verifiers(found: re.Match[str]) -> Report:
    function = block = instruction = operand = None
    excerpt = ["\n"]
    for line in found["details"].splitlines():
        key, _, detail = line.partition(":")
        key, detail, shown = key.strip("- \t"), detail.strip(), ""
        if key == "function":
            function = detail
        elif key == "basic block" and (number := re.match(r"%bb\.(\d{1,9})", detail)):
            block = int(number[1])
            shown = f"bb.{block}:"
        elif key == "instruction":
            instruction, shown = detail, detail.rjust(len(line.rstrip()))
        elif number := re.fullmatch(r"operand (\d{1,9})", key):
            operand = int(number[1])
        excerpt.append(f"{shown}\n")
    complaint = Complaint(found["fault"], block, instruction, operand)
    return Report(complaint, function, "".join(excerpt), *found.span())


def _fatal(found: re.Match[str]) -> Report:
    group = "error" if found["error"] is not None else "remark"
    message, function = re.sub(r" \[-R[\w=-]+\]$", "", found[group].rstrip()), None
    if named := _FUNCTION.search(message):
        message, function = message[: named.start()], named[1] or named[2]
    elif below := _FUNCTION_BELOW.match(found.string, found.end()):
        function = below[1].strip()
    tails = (message[colon.end() :] for colon in re.finditer(": ", message[:200]))
    instruction = next(filter(is_surely_mir, tails), None)
    excerpt = (instruction or "").rjust(found.start(group) - found.start() + len(message))
    return Report(Complaint(message, None, instruction, kind="error"), function, excerpt, *found.span())
