"""--diff."""

import os
from collections.abc import Iterator
from itertools import chain, groupby

from mirparse.cli import review, versions
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.blame import blame
from mirparse.cli.changes import change_lines, heads, prepare_comparing
from mirparse.cli.inputs import open_input
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, name_of
from mirparse.cli.log_input import LogInput
from mirparse.comparing import Change, diff
from mirparse.core import Module
from mirparse.views import page
from mirparse.views.json import json_line


def prepare(options: Options) -> None:
    if options.paths[1:]:
        raise UsageError("--diff compares one file, folder or git revision with one other")
    prepare_comparing(options)


def run(job: Job, path: str) -> Outcome:
    options, is_of_git = job.options, versions.is_revision(path, job.options.diff)
    if os.path.isdir(options.diff) and not (is_of_git or os.path.lexists(path)):
        raise FileError("there is no such folder or git revision")
    if not os.path.lexists(options.diff) and versions.is_revision(path, "."):
        raise FileError(
            f"a git revision is compared with a file or a folder, and there is no '{options.diff}'"
        )
    if is_of_git or os.path.isdir(path) or os.path.isdir(options.diff):
        _require_logs(job, 0)
        return review.review_all(
            job, path, (versions.in_git if is_of_git else versions.in_folders)(path, options.diff)
        )
    old, new = (open_input(job, each, pass_needs_log=False) for each in (path, options.diff))
    log_inputs = [each for each in (old, new) if isinstance(each, LogInput)]
    _require_logs(job, len(log_inputs))
    if len(log_inputs) == 2 and not options.pass_name:
        outcome = blame(job, path, *log_inputs)
    else:
        outcome = _differences(job, path, old, new)
    for log in log_inputs:
        outcome = log.outcome(outcome)
    return outcome


def _require_logs(job: Job, count: int) -> None:
    if job.options.pass_name and not count:
        raise FileError("--pass needs a debug log, and neither file is one")
    if job.options.passes and (count < 2 or job.options.pass_name):
        raise FileError("--diff --passes needs two debug logs, and takes no --pass")


def _json_by_function(path: str, changes: list[Change]) -> Iterator[str]:
    for name, group in groupby(changes, lambda change: change.function):
        yield json_line(file=name_of(path), function=name, changes=[each._asdict() for each in group])


def _differences(job: Job, path: str, first: Module | LogInput, second: Module | LogInput) -> Outcome:
    options, (old, new) = job.options, map(_as_module, (first, second))
    # Two stages of one compilation are for one target, even if only one of them names it.
    for one, other in ((old, new), (new, old)):
        if not one.triple:
            one.triple = other.triple
    if (
        old.is_ir_test
        or new.is_ir_test
        or (old.run_lines and new.run_lines and "directives" not in options.ignore)
    ):
        found = review.reviewed(job, name_of(path), old, new)
        if (
            old.is_ir_test
            or new.is_ir_test
            or any(each.prefix or each.kind == "runs" for each in found.differences)
        ):
            return review.outcome_of(job, path, [found])
    if options.functions:
        chosen = job.chosen(old, new)
        for module in (old, new):
            module.functions = [function for function in chosen if function in module.functions]
    changes = diff(old, new, context=options.context or 0, ignore=options.ignore, moves=True)
    is_whole = not options.functions and first is old and second is new
    changes = [each for each in changes if is_whole or each.function is not None]
    if options.writes_page:
        shown = page.diff_page((name_of(path), name_of(options.diff)), old, new, changes, options.ignore)
        reports = [
            each for log in (first, second) if isinstance(log, LogInput) for each in log.messages.values()
        ]
        return Outcome(
            path, "changed" if changes else "passed", [page.to_html(shown, options.context, reports)]
        )
    lines = (
        _json_by_function(path, changes)
        if options.json
        else chain(heads(job, path), change_lines(job.out, changes))
    )
    return Outcome(path, "changed", lines) if changes else Outcome(path)


def _as_module(given: Module | LogInput) -> Module:
    if isinstance(given, Module):
        return given
    functions = [function for _, function in given.functions(given.last_of_each())]
    triple = next((each.module.triple for each in functions if each.module), None)
    return Module(functions, triple=triple, llvm=given.job.options.llvm)


def finish(job: Job, tally: Tally) -> Summary:
    return Summary(status=int(tally.counts["changed"] > 0))
