"""--roundtrip."""

from mirparse.cli.job import Job, Outcome, Summary, Tally, failure, name_of
from mirparse.core import equal, parse, unparse
from mirparse.diagnostics import MirError
from mirparse.views.patch import unified_diff

SHOWS_PROGRESS = True


def run(job: Job, path: str) -> Outcome:
    def differs(why: str, wanted: str, got: str) -> Outcome:
        patch = map(job.out.patch_line, unified_diff(wanted, got, name_of(path)))
        return Outcome(path, "failed", [job.out.error(name_of(path), why), *patch])

    try:
        module = job.parse(path, text := job.read(path))
    except (MirError, OSError) as error:
        return Outcome(path, "unreadable", remark=failure(job, path, error).messages.partition("\n")[0])
    if (printed := unparse(module)) != text:
        return differs("the print differs from the file", text, printed)
    canonical = unparse(module, canonical=True)
    try:
        again = parse(canonical, f"{name_of(path)} (canonical)")
    except MirError as error:
        return Outcome(path, "failed", [job.out.diagnostic(error.diagnostic)])
    if not equal(module, again):
        return differs(
            "the canonical print parses to another model", canonical, unparse(again, canonical=True)
        )
    return Outcome(path)


def finish(job: Job, tally: Tally) -> Summary:
    counts = tally.counts
    unread = "Files that do not parse:\n" * bool(tally.remarks) + "".join(
        f"  {line}\n" for line in tally.remarks
    )
    total = f"{counts['passed']} passed, {counts['failed']} failed, {counts['unreadable']} did not parse"
    return Summary(output=f"{unread}{tally.files}: {total}\n")
