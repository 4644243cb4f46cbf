"""--roundtrip."""

from collections.abc import Iterable

from mirparse.cli.job import Job, Outcome, Status, Summary, Tally, as_diagnostic, failure_message, name_of
from mirparse.core import equal, parse, unparse
from mirparse.diagnostics import Diagnostic, MirError
from mirparse.views.json import diagnostics_json
from mirparse.views.patch import unified_diff


def run(job: Job, path: str) -> Outcome:
    module = job.parse(path, text := job.read(path))
    if (printed := unparse(module)) != text:
        return _differs(job, path, "the print differs from the file", text, printed)
    canonical = unparse(module, canonical=True)
    try:
        again = parse(canonical, f"{name_of(path)} (canonical)")
    except MirError as error:
        row = _row(path, "failed", f"the canonical print does not parse: {error}")
        return Outcome(path, "failed", [row if job.options.json else job.out.diagnostic(error.diagnostic)])
    if not equal(module, again):
        why = "the canonical print parses to another model"
        return _differs(job, path, why, canonical, unparse(again, canonical=True))
    return Outcome(path, output=[_row(path, "passed")] * job.options.json)


def failure(job: Job, path: str, error: Exception) -> Outcome:
    if job.options.json:
        return Outcome(path, "unreadable", [_row(path, "unreadable", errors=[as_diagnostic(path, error)])])
    return Outcome(path, "unreadable", remark=failure_message(job, path, error).messages.partition("\n")[0])


def _differs(job: Job, path: str, why: str, wanted: str, got: str) -> Outcome:
    patch = unified_diff(wanted, got, name_of(path))
    if job.options.json:
        return Outcome(path, "failed", [_row(path, "failed", f"{why}\n{''.join(patch)}")])
    return Outcome(path, "failed", [job.out.error(name_of(path), why), *map(job.out.patch_line, patch)])


def _row(path: str, result: Status, reason: str | None = None, errors: Iterable[Diagnostic] = ()) -> str:
    return diagnostics_json(name_of(path), errors, result=result, reason=reason)


def finish(job: Job, tally: Tally) -> Summary:
    if job.options.json:
        return Summary()
    counts = tally.counts
    unread = "Files that do not parse:\n" * bool(tally.remarks) + "".join(
        f"  {line}\n" for line in tally.remarks
    )
    total = f"{counts['passed']} passed, {counts['failed']} failed, {counts['unreadable']} did not parse"
    return Summary(output=f"{unread}{tally.files}: {total}\n")
