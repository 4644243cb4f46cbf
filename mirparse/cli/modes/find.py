"""--find."""

from collections.abc import Iterator
from typing import Any

from mirparse.cli.arguments import Options
from mirparse.cli.inputs import open_input
from mirparse.cli.job import Job, Outcome, Summary, Tally, name_of
from mirparse.cli.log_input import LogInput
from mirparse.core import MachineInstr, Module, unparse
from mirparse.patterns.finding import find, find_directives
from mirparse.patterns.reading import read_pattern, require_build
from mirparse.views.json import instruction_json, json_line

Match = tuple[int, str, MachineInstr, dict[str, Any]]  # its line and text, and facts for --json


def prepare(options: Options) -> None:
    require_build(options.llvm, read_pattern(options.find))


def run(job: Job, path: str) -> Outcome:
    given = open_input(job, path)
    matches, doubts = (
        (list(_in_log(job, given)), []) if isinstance(given, LogInput) else _in_module(job, given)
    )
    outcome = Outcome(
        path,
        output=list(_lines(job, name_of(path), matches)),
        messages="".join(job.err.remark(name_of(path), "warning", each) for each in doubts),
        counts=(("matches", len(matches)),),
    )
    return given.outcome(outcome) if isinstance(given, LogInput) else outcome


def _in_module(job: Job, module: Module) -> tuple[list[Match], list[str]]:
    """The matches, and why there may be more."""
    options, found, doubts = job.options, list[Match](), []
    for node in job.chosen(module) if options.functions else [module]:
        try:
            for instr, holes in find(node, options.find, holes=True):
                facts: dict[str, Any] = {
                    "function": instr.function and instr.function.name,
                    "holes": _spelled(holes),
                }
                found.append((instr.line or 0, unparse(instr), instr, facts))
        except LookupError as doubt:
            doubts.append(str(doubt))
    for directive, holes in find_directives(module, options.find, holes=True) if options.directives else ():
        name = directive.function and directive.function.name
        if directive.location and directive.instruction and job.is_chosen(name or ""):
            facts = {"function": name, "prefix": directive.prefix, "holes": _spelled(holes)}
            found.append((directive.location.line, directive.comment.text, directive.instruction, facts))
    return sorted(found, key=lambda match: match[0]), doubts


def _in_log(job: Job, log: LogInput) -> Iterator[Match]:
    word = max(read_pattern(job.options.find).opcode.split("*"), key=len)
    for snapshot, function in log.functions(each for each in log.chosen() if word in each.text):
        for instr, holes in find(function, job.options.find, holes=True):
            yield (
                instr.line or 0,
                unparse(instr),
                instr.copy(),
                {"function": function.name, "pass": snapshot.pass_name, "holes": _spelled(holes)},
            )


def _spelled(bound: object) -> object:
    """What the holes bound, as MIR text."""
    if isinstance(bound, dict):
        return {name: _spelled(each) for name, each in bound.items()}
    return list(map(_spelled, bound)) if isinstance(bound, list | tuple) else str(bound).removeprefix("def ")


def _lines(job: Job, name: str, matches: list[Match]) -> Iterator[str]:
    paint = job.out.paint
    if job.options.json:
        if job.options.count:
            yield json_line(file=name, count=len(matches))
        for line, text, instr, facts in () if job.options.count else matches:
            yield instruction_json(instr, file=name, line=line, text=text, **facts)
    elif job.options.count:
        yield f"{len(matches)}\n" if job.alone else f"{paint('path', name)}:{len(matches)}\n"
    else:
        for line, text, instr, _ in matches:
            before, opcode, after = text.replace("\t", " ").partition(instr.opcode)
            shown = paint("plain", before) + paint("match", opcode) + paint("plain", after)
            yield f"{paint('path', name)}:{paint('number', str(line))}: {shown}\n"


def finish(job: Job, tally: Tally) -> Summary:
    return Summary(status=int(not tally.counts["matches"]))
