"""--check, and --fix."""

import sys

from mirparse.checks.examining import examine, known_codes
from mirparse.checks.fixing import fix, with_edits
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.edits import delivered, where_to_apply
from mirparse.cli.job import Job, Outcome, Status, Summary, Tally, as_diagnostic, failure_message, name_of
from mirparse.diagnostics import Diagnostic, MirError
from mirparse.run_lines import commands_reading, read_run_lines
from mirparse.views.json import diagnostics_json


def prepare(options: Options) -> None:
    if options.fix and not options.llvm:
        raise UsageError("--fix needs --llvm 22, the release to mend the files for")
    if options.in_place and not options.fix:
        raise UsageError("-i cannot be combined with --check, unless with --fix")
    try:
        options.codes = known_codes(options.ignore)
    except ValueError as error:
        raise UsageError(error) from None


def run(job: Job, path: str) -> Outcome:
    options, name, text = job.options, name_of(path), job.read(path)
    is_in_folder = options.as_folder or path not in options.paths
    if is_in_folder and _is_meant_to_fail(text):
        return Outcome(path, "skipped", counts=(("meant to fail", 1),))
    fixed = None
    if options.fix:
        fixed = fix(text, name, options.llvm, options.triple, ignore=options.codes)
        diagnostics = fixed.remaining
    else:
        examination = examine(text, name, options.llvm, options.triple, options.codes)
        diagnostics = with_edits(examination) if options.json else examination.report.diagnostics()
    counts = []
    if is_in_folder and any(each.code == "no-target" for each in diagnostics):
        diagnostics = [each for each in diagnostics if each.code != "no-target"]
        counts.append(("name no target", 1))
    if fixed:
        outcome = delivered(job, path, text, fixed.text, diagnostics)
        notes = (job.err.remark(name, "note", f"dropped {what}") for what in dict.fromkeys(fixed.dropped))
        outcome = outcome._replace(messages="".join(notes) + outcome.messages)
        counts += ("fixed", fixed.mended), ("changed", int(fixed.text != text))
    else:
        outcome = _reported(job, path, diagnostics)
    return outcome._replace(status=_status(diagnostics), counts=tuple(counts))


def failure(job: Job, path: str, error: Exception) -> Outcome:
    options, diagnostic = job.options, as_diagnostic(path, error)
    if diagnostic.code in options.codes:
        return _reported(job, path, [])
    if not (options.json or isinstance(error, MirError)):
        return failure_message(job, path, error)
    outcome = (
        delivered(job, path, "", "", [diagnostic]) if options.fix else _reported(job, path, [diagnostic])
    )
    return outcome._replace(status="failed")


def _reported(job: Job, path: str, diagnostics: list[Diagnostic]) -> Outcome:
    if job.options.json:
        return Outcome(path, output=[diagnostics_json(name_of(path), diagnostics)])
    if job.options.output:
        return Outcome(path, output=list(map(job.out.diagnostic, diagnostics)))
    return Outcome(path, messages="".join(map(job.err.diagnostic, diagnostics)))


def _status(diagnostics: list[Diagnostic]) -> Status:
    return "failed" if any(each.severity == "error" for each in diagnostics) else "passed"


def _is_meant_to_fail(text: str) -> bool:
    """Whether every command that reads it follows `not`."""
    commands = commands_reading(read_run_lines(text), None) if " not " in text else []
    return any(each.must_fail for each in commands) and all(
        each.must_fail for each in commands if "llc" in each.program
    )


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
