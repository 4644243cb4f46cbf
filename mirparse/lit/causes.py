"""Why a RUN line failed: what llc said, or the directive beside the nearest line of output."""

import os
import re
from collections.abc import Callable, Iterator

from mirparse.diagnostics import Diagnostic, Note, Source, Span
from mirparse.directives.check_file import WrittenCheck
from mirparse.directives.filecheck import Check, Miss, Outcome
from mirparse.directives.pieces import pieces_of
from mirparse.lit.llc import Llc
from mirparse.run_lines import Command, triple_of
from mirparse.suggestions import most_alike

_PLACE = re.compile(r"(?:error: )?(?P<file>.*?):(?P<line>\d+):(?P<column>\d+): (?:error: )?(?P<message>.*)")
_UNKNOWN_PASS = re.compile(
    r"""(?:run-pass |")([\w.-]+)(?:" pass)? is not registered|unknown .*pass '([\w.-]+)'"""
)
_UNKNOWN_OPTION = re.compile(r"Unknown command line argument '--?([\w.-]+).*\n.*Did you mean '--?([\w.-]+)")
_MOST_LINES_COMPARED = 5000
_LEAST_LIKENESS = 62  # in percent, for a name to be suggested


def of_llc(command: Command, status: int | None, messages: str, run: Span, llc: Llc) -> Diagnostic | None:
    """None if the status is the one that the RUN line wants."""
    if status is None:
        return Diagnostic("test-fails", f"llc ran past the limit of {llc.timeout:g} seconds", run)
    has_crashed = not 0 <= status < 256
    if "--crash" in command.wrappers and not has_crashed:
        return Diagnostic("test-fails", "llc was meant to crash, and did not", run)
    if command.must_fail and not status:
        return Diagnostic("test-fails", "llc was meant to fail, and did not", run)
    if not status or (command.must_fail and has_crashed == ("--crash" in command.wrappers)):
        return None
    said, notes = (
        _complaint(messages),
        tuple(Note(each, run) for each in _nearest_names(command, messages, llc)),
    )
    if (place := _PLACE.fullmatch(said)) and _is_the_test(place["file"], run.source):
        line = run.source.line_span(int(place["line"]))
        span = Span(run.source, line.start + int(place["column"]) - 1)
        return Diagnostic("test-fails", f"llc says: {place['message']}", span)
    ending = "llc crashed" if has_crashed else f"llc failed with status {status}"
    return Diagnostic("test-fails", f"{ending}: {said}" if said else ending, run, notes=notes)


def _is_the_test(name: str, source: Source) -> bool:
    return name == "<stdin>" or os.path.basename(source.filename) == os.path.basename(name)


def _complaint(messages: str) -> str:
    """The line that tells most."""
    if bad := re.search(r"\*\*\* (Bad machine code: .*?) \*\*\*\n((?:- .*\n)*)", messages):
        facts = dict(re.findall(r"- (function|instruction): +(?:\d+B\t)?(.*)", bad[2]))
        return ", in ".join([bad[1], *reversed(facts.values())])
    said = messages.strip().splitlines()
    errors = [
        line for line in said if re.search(r"(?i)\berror\b|Assertion|UNREACHABLE|Unknown command", line)
    ]
    if errors and errors[0].endswith("cannot be verified") and said[0] != errors[0]:  # the reason comes first
        errors[0] += f": {said[0]}"
    in_crash = [line.partition("\t")[2] for line in reversed(said) if "\tRunning pass " in line]
    return re.sub(r"^\S*llc[\w.-]*: ", "", next(iter(errors or in_crash or said), ""))


def _nearest_names(command: Command, messages: str, llc: Llc) -> Iterator[str]:
    """For a pass or an option that llc does not have."""
    for old, new in _UNKNOWN_OPTION.findall(messages):
        if most_alike(old, [new], _LEAST_LIKENESS):
            yield f"it may be gone, or have a new name; if that is '-{new}', use --rename=-{old}=-{new}"
    for old in map("".join, _UNKNOWN_PASS.findall(messages)):
        if near := most_alike(old, sorted(llc.passes(triple_of([command])) - {old}), _LEAST_LIKENESS):
            yield f"it may be gone, or have a new name; if that is '{near}', use --rename {old}={near}"


def of_filecheck(outcome: Outcome, run: Span, shown: Callable[[str], str]) -> Diagnostic | None:
    """For the first directive that fails."""
    if not outcome.failures:
        return None
    check, miss = next(iter(outcome.failures.items()))
    output = Source(outcome.text, "<output>")
    notes = []
    if outcome.text[miss.start : miss.end].strip():
        place = output.line_span(output.line_number(_nearest(check, miss, outcome.text)))
        text = shown(outcome.text[place.start : place.end]).strip()
        line = Span(Source(text, output.filename, place.location.line - 1), 0, len(text))
        notes.append(Note("it matches here" if check.kind == "NOT" else "the nearest line is this", line))
    if not isinstance(check, WrittenCheck):
        message = f"'{check.pattern}' of --implicit-check-not is in the output"
        return Diagnostic("test-fails", message, run, notes=tuple(notes))
    return Diagnostic("test-fails", f"this directive {miss.reason}", check.span, notes=tuple(notes))


def _nearest(check: Check, miss: Miss, text: str) -> int:
    """The offset of the line to show."""
    if check.kind in ("NOT", "SAME"):
        return miss.start
    if check.kind in ("NEXT", "EMPTY"):
        return min(text.find("\n", miss.start) + 1, len(text) - 1)
    lines = text[miss.start : miss.end].split("\n", _MOST_LINES_COMPARED)[:_MOST_LINES_COMPARED]
    wanted = "".join(piece.text for piece in pieces_of(check.pattern, check.is_literal)[::2])
    index = lines.index(most_alike(wanted, lines) or lines[0])
    return miss.start + sum(len(line) + 1 for line in lines[:index])
