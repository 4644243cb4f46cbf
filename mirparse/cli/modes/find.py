"""--find."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from mirparse.cli.arguments import Options
from mirparse.cli.inputs import has_run_lines, text_or_log
from mirparse.cli.job import Job, Outcome, Summary, Tally, name_of
from mirparse.cli.log_input import LogInput
from mirparse.container.shares import Share
from mirparse.core import MachineInstr, unparse
from mirparse.patterns.finding import find, find_directives
from mirparse.patterns.reading import read_pattern, require_build
from mirparse.views.json import instruction_json, json_line

Match = tuple[int, str, MachineInstr, dict[str, Any]]  # its line and text, and facts for --json


def prepare(options: Options) -> None:
    require_build(options.llvm, read_pattern(options.find))


def run(job: Job, path: str) -> Outcome:
    name, given = name_of(path), text_or_log(job, path)
    if isinstance(given, LogInput):
        return given.outcome(_outcome(job, path, list(_lines(job, name, _in_log(job, given))), []))
    may_cut = not (job.options.directives and has_run_lines(given))
    shares = job.in_shares(given, partial(_in_share, job, path), may_cut, has_messages=lambda each: each[1])
    lines, doubts = (list(chain.from_iterable(each)) for each in zip(*shares, strict=True))
    return _outcome(job, path, lines, doubts)


def _outcome(job: Job, path: str, lines: list[str], doubts: list[str]) -> Outcome:
    name, count = name_of(path), len(lines)
    if job.options.count and job.options.json:
        lines = [json_line(file=name, count=count)]
    elif job.options.count:
        lines = [f"{count}\n" if job.alone else f"{job.out.paint('path', name)}:{count}\n"]
    messages = "".join(job.err.remark(name, "warning", each) for each in doubts)
    return Outcome(path, output=lines, messages=messages, counts=(("matches", count),))


def _in_share(job: Job, path: str, share: Share) -> tuple[list[str], list[str]]:
    """A line for each match, and why there may be more."""
    options, module, found, doubts = job.options, job.parse(path, share.text), list[Match](), []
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
    return list(_lines(job, name_of(path), sorted(found, key=lambda match: match[0]))), doubts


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


def _lines(job: Job, name: str, matches: Iterable[Match]) -> Iterator[str]:
    paint = job.out.paint
    for line, text, instr, facts in matches:
        if job.options.json:
            yield instruction_json(instr, file=name, line=line, text=text, **facts)
        else:
            before, opcode, after = text.replace("\t", " ").partition(instr.opcode)
            shown = paint("plain", before) + paint("match", opcode) + paint("plain", after)
            yield f"{paint('path', name)}:{paint('number', str(line))}: {shown}\n"


def finish(job: Job, tally: Tally) -> Summary:
    return Summary(status=int(not tally.counts["matches"]))
