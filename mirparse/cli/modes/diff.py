"""--diff."""

from collections.abc import Iterator

from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.changes import change_lines, compared, prepare_comparing
from mirparse.cli.inputs import open_input
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, name_of
from mirparse.cli.log_input import LogInput
from mirparse.core import Module
from mirparse.logs.parting import partings


def prepare(options: Options) -> None:
    if options.has_several_paths:
        raise UsageError("--diff compares one file with one other")
    prepare_comparing(options)


def run(job: Job, path: str) -> Outcome:
    options = job.options
    old, new = (open_input(job, each, pass_needs_log=False) for each in (path, options.diff))
    logs = [each for each in (old, new) if isinstance(each, LogInput)]
    if options.pass_name and not logs:
        raise FileError("--pass needs a debug log, and neither file is one")
    lines = list(
        _partings(job, *logs) if len(logs) == 2 and not options.pass_name else _differences(job, old, new)
    )
    heads = [
        job.out.paint("heading", text) + "\n"
        for text in (f"--- {name_of(path)}", f"+++ {name_of(options.diff)}")
    ]
    outcome = Outcome(path, "changed", [*heads, *lines]) if lines else Outcome(path)
    for log in logs:
        outcome = log.outcome(outcome)
    return outcome


def _differences(job: Job, first: Module | LogInput, second: Module | LogInput) -> Iterator[str]:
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
    yield from change_lines(job.out, [each for each in changes if is_whole or each.function is not None])


def _as_module(given: Module | LogInput) -> Module:
    if isinstance(given, Module):
        return given
    functions = [function for _, function in given.functions(given.last_of_each())]
    triple = next((each.module.triple for each in functions if each.module), None)
    return Module(functions, triple=triple, llvm=given.job.options.llvm)


def _partings(job: Job, old: LogInput, new: LogInput) -> Iterator[str]:
    for parting in partings(old.all(), new.all(), lambda a, b: compared(job.options, a, b)):
        snapshots = list(filter(None, (parting.old, parting.new)))
        list(old.functions(snapshots))  # to report one that cannot be read
        if len(snapshots) == 1:
            what = f"only in the {'old' if parting.old else 'new'} log"
        else:
            name = snapshots[1].pass_name or snapshots[1].title
            what = f"first differs {snapshots[1].when} {name}" if name else "differs"
        yield job.out.paint("heading", f"{snapshots[0].name}: {what}") + "\n"
        yield from change_lines(job.out, parting.changes)


def finish(job: Job, tally: Tally) -> Summary:
    return Summary(status=int(tally.counts["changed"] > 0))
