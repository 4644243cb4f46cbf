"""Delivers a file's new text: as a patch, as JSON, or for -i."""

import os
from collections.abc import Iterable

from mirparse import views
from mirparse.alignment import line_edits
from mirparse.cli.inputs import open_input
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, as_diagnostic, failure_message, name_of
from mirparse.cli.log_input import LogInput
from mirparse.core import Module
from mirparse.diagnostics import Diagnostic
from mirparse.views.patch import unified_diff


def module_to_edit(job: Job, path: str) -> Module:
    given = open_input(job, path)
    if isinstance(given, LogInput):
        raise FileError(
            "this is a debug log, which is never rewritten; '--pass NAME --canonical' makes a .mir file"
        )
    return given


def delivered(
    job: Job, path: str, original: str, text: str, diagnostics: Iterable[Diagnostic] = ()
) -> Outcome:
    options, diagnostics = job.options, list(diagnostics)
    outcome = Outcome(path, counts=(("warned", int(bool(diagnostics))),))
    if text != original:
        outcome = outcome._replace(status="changed", rewritten=text if options.in_place else None)
    if options.json:
        edits = [each._asdict() for each in line_edits(original, text)]
        return outcome._replace(output=[views.diagnostics_json(name_of(path), diagnostics, edits=edits)])
    if text != original and not options.in_place:
        patch = unified_diff(original, text, _patch_name(job, path))
        outcome = outcome._replace(output=["".join(map(job.out.patch_line, patch))])
    return outcome._replace(messages="".join(map(job.err.diagnostic, diagnostics)))


def failure(job: Job, path: str, error: Exception) -> Outcome:
    """With --json, a file that is left whole has its row too."""
    if not job.options.json:
        return failure_message(job, path, error)
    return delivered(job, path, "", "", [as_diagnostic(path, error)])._replace(status="failed")


def _patch_name(job: Job, path: str) -> str:
    """No tool applies a patch to `../x`, so names start from the nearest folder that holds every path."""
    if path == "-":
        return name_of(path)
    return os.path.relpath(os.path.realpath(job.real(path)), _patch_root(job)).replace(os.sep, "/")


def _patch_root(job: Job) -> str:
    paths = [os.path.realpath(job.real(each)) for each in job.options.paths if each != "-"]
    folders = [each if os.path.isdir(each) else os.path.dirname(each) for each in paths]
    try:
        return os.path.commonpath([os.path.realpath(job.folder), *folders])
    except ValueError:  # on another drive
        return os.path.commonpath(folders)


def summary(job: Job, tally: Tally) -> Summary:
    if job.options.json:
        return Summary()
    verb = "changed" if job.options.in_place else "would change"
    total = f"{tally.files}: {tally.counts['changed']} {verb}, {tally.faults} failed"
    if warned := tally.counts["warned"]:
        total += f", {warned} need{'s' * (warned == 1)} a look"
    return Summary(message=f"{total}\n" + where_to_apply(job, tally))


def where_to_apply(job: Job, tally: Tally) -> str:
    is_elsewhere = not job.options.in_place and _patch_root(job) != os.path.realpath(job.folder)
    return (
        f"apply the patch in {job.err.paint('plain', _patch_root(job))}\n"
        if is_elsewhere and tally.counts["changed"]
        else ""
    )
