"""--check, and --fix."""

import sys

from mirparse.checks import check
from mirparse.checks.fixing import fix
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.edits import delivered, where_to_apply
from mirparse.cli.job import Job, Outcome, Summary, Tally, cannot_read, name_of
from mirparse.diagnostics import Diagnostic, MirError, Source, Span
from mirparse.run_lines import commands_reading, read_run_lines
from mirparse.views.json import diagnostics_json


def prepare(options: Options) -> None:
    if options.fix and not options.llvm:
        raise UsageError("--fix needs --llvm 22, the release to mend the files for")
    if options.in_place and not options.fix:
        raise UsageError("-i cannot be combined with --check, unless with --fix")
    if options.fix and options.json and not options.in_place:
        raise UsageError("--fix prints a patch, so with --json it needs -i; --json alone gives the edits")


def run(job: Job, path: str) -> Outcome:
    options, name, outcome = job.options, name_of(path), Outcome(path)
    try:
        text = job.read(path)
        is_in_folder = options.as_folder or path not in options.paths
        if is_in_folder and _is_meant_to_fail(text):
            return Outcome(path, "skipped", counts=(("meant to fail", 1),))
        outcome, diagnostics = (
            _fixed(job, path, text)
            if options.fix
            else (outcome, check(text, name, options.llvm, options.triple))
        )
        if is_in_folder and any(each.code == "no-target" for each in diagnostics):
            diagnostics = [each for each in diagnostics if each.code != "no-target"]
            outcome = outcome._replace(counts=(*outcome.counts, ("name no target", 1)))
    except MirError as error:
        diagnostics = [error.diagnostic]
    except OSError as error:
        if not options.json:
            raise
        diagnostics = [Diagnostic("unreadable-file", cannot_read(error), Span(Source("", name)))]
    outcome = outcome._replace(
        status="failed" if any(each.severity == "error" for each in diagnostics) else "passed"
    )
    if options.json:
        return outcome._replace(output=[diagnostics_json(name, diagnostics)])
    if options.output and not options.fix:
        return outcome._replace(output=list(map(job.out.diagnostic, diagnostics)))
    return outcome._replace(messages=outcome.messages + "".join(map(job.err.diagnostic, diagnostics)))


def _is_meant_to_fail(text: str) -> bool:
    """Whether every command that reads it follows `not`."""
    commands = commands_reading(read_run_lines(text), None) if " not " in text else []
    return any(each.must_fail for each in commands) and all(
        each.must_fail for each in commands if "llc" in each.program
    )


def _fixed(job: Job, path: str, text: str) -> tuple[Outcome, list[Diagnostic]]:
    fixed = fix(text, name_of(path), job.options.llvm, job.options.triple)
    notes = "".join(
        job.err.remark(name_of(path), "note", f"dropped {what}") for what in dict.fromkeys(fixed.dropped)
    )
    counts = ("fixed", fixed.mended), ("changed", int(fixed.text != text))
    return delivered(job, path, text, fixed.text)._replace(messages=notes, counts=counts), fixed.remaining


def finish(job: Job, tally: Tally) -> Summary:
    options, counts = job.options, tally.counts
    if options.json or (job.alone and not options.fix and not sys.stderr.isatty() and not counts["skipped"]):
        return Summary()
    message = f"{tally.files} checked, {tally.faults} with errors"
    if apart := [f"{counts[why]} {why}" for why in ("meant to fail", "name no target") if counts[why]]:
        message += f" (and {', '.join(apart)})"
    if options.fix:
        message += f"; faults {'fixed' if options.in_place else 'to fix'}: {counts['fixed']}"
        return Summary(message=f"{message}\n{where_to_apply(job, tally)}")
    return Summary(message=f"{message}\n")
