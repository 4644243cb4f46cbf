"""--diff."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby

from mirparse import logs
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.changes import change_lines, compared, counted, prepare_comparing
from mirparse.cli.inputs import open_input
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, name_of
from mirparse.cli.log_input import LogInput
from mirparse.comparing import Change
from mirparse.core import Module
from mirparse.views import page
from mirparse.views.json import json_line


def prepare(options: Options) -> None:
    if options.has_several_paths:
        raise UsageError("--diff compares one file with one other")
    prepare_comparing(options)


def run(job: Job, path: str) -> Outcome:
    options = job.options
    old, new = (open_input(job, each, pass_needs_log=False) for each in (path, options.diff))
    log_inputs = [each for each in (old, new) if isinstance(each, LogInput)]
    if options.pass_name and not log_inputs:
        raise FileError("--pass needs a debug log, and neither file is one")
    if len(log_inputs) == 2 and not options.pass_name:
        outcome = _partings(job, path, *log_inputs)
    else:
        outcome = _differences(job, path, old, new)
    for log in log_inputs:
        outcome = log.outcome(outcome)
    return outcome


def _heads(job: Job, path: str) -> Iterator[str]:
    for text in (f"--- {name_of(path)}", f"+++ {name_of(job.options.diff)}"):
        yield job.out.paint("heading", text) + "\n"


def _lines(job: Job, path: str, changes: list[Change]) -> Iterator[str]:
    yield from _heads(job, path)
    yield from change_lines(job.out, changes)


def _json_by_function(path: str, changes: list[Change]) -> Iterator[str]:
    for name, group in groupby(changes, lambda change: change.function):
        yield json_line(file=name_of(path), function=name, changes=[each._asdict() for each in group])


def _differences(job: Job, path: str, first: Module | LogInput, second: Module | LogInput) -> Outcome:
    old, new = map(_as_module, (first, second))
    # Two stages of one compilation are for one target, even if only one of them names it.
    for one, other in ((old, new), (new, old)):
        if not one.triple:
            one.triple = other.triple
    if job.options.functions:
        chosen = job.chosen(old, new)
        for module in (old, new):
            module.functions = [function for function in chosen if function in module.functions]
    changes = compared(job.options, old, new)
    is_whole = not job.options.functions and first is old and second is new
    changes = [each for each in changes if is_whole or each.function is not None]
    if job.options.writes_page:
        shown = page.diff_page(
            (name_of(path), name_of(job.options.diff)), old, new, changes, job.options.ignore
        )
        return Outcome(path, "changed" if changes else "passed", [_html(job, shown, first, second)])
    lines = _json_by_function(path, changes) if job.options.json else _lines(job, path, changes)
    return Outcome(path, "changed", lines) if changes else Outcome(path)


def _html(job: Job, shown: "page.Page", *inputs: Module | LogInput) -> str:
    reports = [each for log in inputs if isinstance(log, LogInput) for each in log.messages.values()]
    return page.to_html(shown, job.options.context, reports)


def _as_module(given: Module | LogInput) -> Module:
    if isinstance(given, Module):
        return given
    functions = [function for _, function in given.functions(given.last_of_each())]
    triple = next((each.module.triple for each in functions if each.module), None)
    return Module(functions, triple=triple, llvm=given.job.options.llvm)


def _partings(job: Job, path: str, old: LogInput, new: LogInput) -> Outcome:
    """Functions that could not be compared are listed, and make the status 2 unless others differ."""
    found = list(logs.partings(old.all(), new.all(), partial(compared, job.options)))
    for parting in found:
        if parting.verdict == "not compared":
            old.report_unread(parting.old, parting.new)
    outcome = Outcome(path)
    if job.options.writes_page:
        shown = page.blame_page((name_of(path), name_of(job.options.diff)), found, job.options.ignore)
        outcome = Outcome(path, "changed" if found else "passed", [_html(job, shown, old, new)])
    elif found:
        lines = [_json(path, each) for each in found] if job.options.json else _blame_lines(job, path, found)
        outcome = Outcome(path, "changed", list(lines))
    if found and all(each.verdict == "not compared" for each in found):
        message = f"{counted(len(found), 'function')} could not be compared with {name_of(job.options.diff)}"
        messages = job.err.error(name_of(path), message) + "".join(_passes_dumped(job, path, found[0]))
        outcome = outcome._replace(status="failed", messages=messages)
    return outcome


def _passes_dumped(job: Job, path: str, parting: "logs.Parting") -> Iterator[str]:
    """Why two logs share no pass."""
    if not (parting.old and parting.old.function and parting.new and parting.new.function):
        return
    for where, snapshot in ((path, parting.old), (job.options.diff, parting.new)):
        first, *rest = snapshot.pipeline.passes
        point = f"{first.when} {first.name}" if first.name else "with no banner"
        more = f", and at {counted(len(rest), 'later point')}" * bool(rest)
        yield job.err.remark(name_of(where), "note", f"it dumps {snapshot.pipeline.label} {point}{more}")


def _blame_lines(job: Job, path: str, found: "list[logs.Parting]") -> Iterator[str]:
    paint = job.out.paint
    yield from _heads(job, path)
    for cause, group in logs.by_cause(found).items():
        yield f"{paint('number', counted(len(group), 'function').rjust(14))}  {paint('plain', cause)}\n"
    for parting in found:
        yield "\n" + paint("heading", f"{parting.pipeline.label}: {parting.cause}")
        if parting.old and parting.new:
            yield paint("remark", f"  (lines {parting.old.line} and {parting.new.line})")
        yield "\n"
        yield from change_lines(job.out, parting.changes, names_function=False)


def _json(path: str, parting: "logs.Parting") -> str:
    facts = {
        "file": name_of(path),
        "function": parting.pipeline.name,
        "compilation": parting.pipeline.compilation,
        "verdict": parting.verdict,
        "pass": parting.pass_name,
        "run": parting.run,
        "only_in": parting.only_in,
        "certain": parting.is_certain,
        "old_line": parting.old and parting.old.line,
        "new_line": parting.new and parting.new.line,
    }
    return json_line(**facts, changes=[each._asdict() for each in parting.changes])


def finish(job: Job, tally: Tally) -> Summary:
    return Summary(status=int(tally.counts["changed"] > 0))
