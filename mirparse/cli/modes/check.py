"""--check, and --fix."""

import sys
from collections.abc import Callable
from functools import partial

from mirparse import cli, views
from mirparse.checks.examining import Examination, examine, known_codes
from mirparse.checks.fixing import fix_examined, with_edits
from mirparse.cli import edits
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.inputs import text_or_log
from mirparse.cli.job import (
    FileError,
    Job,
    Outcome,
    Status,
    Summary,
    Tally,
    as_diagnostic,
    failure_message,
    name_of,
)
from mirparse.cli.stages import check_stages, summary_of_stages
from mirparse.container.shares import Share
from mirparse.diagnostics import Diagnostic, MirError
from mirparse.run_lines import is_meant_to_fail

Filter = Callable[[list[Diagnostic]], list[Diagnostic]]


def prepare(options: Options) -> None:
    if options.fix and not options.llvm:
        raise UsageError("--fix needs --llvm 22, the release to mend the files for")
    if options.fix:
        edits.refuse_patch_as_test(options)
    if options.diff and (options.has_several_paths or options.fix or options.llc):
        raise UsageError("--check --diff compares one file with one other, and neither mends nor runs them")
    for flag, is_given in (("-i", options.in_place), ("--update-checks", options.update_checks)):
        if is_given and not options.fix:
            raise UsageError(f"{flag} cannot be combined with --check, unless with --fix")
    try:
        options.codes, options.ignore = known_codes(options.ignore), []
    except ValueError as error:
        raise UsageError(error) from None
    options.reads_tests = bool(options.fix or options.llc)
    if options.reads_tests:
        edits.prepare_llc(options)


def run(job: Job, path: str) -> Outcome:
    options, text = job.options, text_or_log(job, path, pass_needs_log=False)
    if options.writes_page:
        if isinstance(text, str) or options.fix or options.diff:
            raise FileError(
                "--check writes a page only of a debug log; the page of --dump shows a file's problems"
            )
        return cli.page_of(text, text.histories())
    if not isinstance(text, str) or options.diff:
        return check_stages(job, path, text)
    if options.functions or options.pass_name:
        raise FileError("with --check, --function and --pass need a debug log or --diff")
    is_in_folder = options.as_folder or path not in options.paths
    # Its faults are what it tests.
    is_excused = (is_in_folder or bool(options.llc)) and is_meant_to_fail(text)
    if is_excused and not options.reads_tests:
        return Outcome(path, "skipped", counts=(("meant to fail", 1),))
    work = partial(_of_share, job, path, is_in_folder, is_excused)
    outcomes = job.in_shares(text, work, not (options.reads_tests or options.json), _says_anything)
    return max(outcomes, key=_says_anything)


def _says_anything(outcome: Outcome) -> bool:
    return bool(outcome.messages or outcome.output)


def _of_share(job: Job, path: str, is_in_folder: bool, is_excused: bool, share: Share) -> Outcome:
    options, name = job.options, name_of(path)
    examination = examine(share.text, name, options.llvm, options.triple, options.codes, bool(options.llc))
    is_ir = examination.module.is_ir_test and options.reads_tests and bool(examination.module.run_lines)
    is_targetless = is_in_folder and any(
        each.code == "no-target" for each in examination.report.diagnostics()
    )
    unsaid = {*["no-target"] * is_targetless, *["not-mir"] * is_ir}

    def shown(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        return [each for each in diagnostics if not (is_excused or each.code in unsaid)]

    outcome = (_fixed if options.fix else _checked)(job, path, examination, shown)
    counts = ("meant to fail", int(is_excused)), ("name no target", int(is_targetless and not is_excused))
    return outcome._replace(counts=outcome.counts + counts)


def _checked(job: Job, path: str, examination: Examination, shown: Filter) -> Outcome:
    options, module = job.options, examination.module
    diagnostics = shown(with_edits(examination) if options.json else examination.report.diagnostics())
    if not options.llc:
        return _reported(job, path, diagnostics)
    result, cause = edits.lit_test(job, path, module.original_text or "", module.is_ir_test).verdict()
    if cause and cause.code not in options.codes:
        diagnostics.append(cause)
    return _reported(job, path, diagnostics, test=result)._replace(counts=((result, 1),))


def _fixed(job: Job, path: str, examination: Examination, shown: Filter) -> Outcome:
    text, is_ir, fixed = (
        examination.module.original_text or "",
        examination.module.is_ir_test,
        fix_examined(examination),
    )
    stale = [each for each in fixed.remaining if each.code == "stale-directive"]
    edit = edits.settled(job, path, text, fixed.text, stale, is_ir)
    if edit.result == "left whole":
        return edits.delivered(job, path, text, edit)
    remaining = shown([each for each in fixed.remaining if each.code != "stale-directive"])
    outcome = edits.delivered(job, path, text, edit, remaining)
    notes = (
        job.err.remark(name_of(path), "note", f"dropped {what}") for what in dict.fromkeys(fixed.dropped)
    )
    counts = ("fixed", fixed.mended), ("changed", int(edit.text != text))
    return outcome._replace(
        status="failed" if edit.result == "still fails" else _status(remaining),
        messages="".join(notes) + outcome.messages,
        counts=outcome.counts + counts,
    )


def failure(job: Job, path: str, error: Exception) -> Outcome:
    options, diagnostic = job.options, as_diagnostic(path, error)
    if diagnostic.code in options.codes:
        return _reported(job, path, [])
    if options.fix:
        return edits.failure(job, path, error)
    if not (options.json or isinstance(error, MirError)):
        return failure_message(job, path, error)
    return _reported(job, path, [diagnostic], **{"test": "not run"} if options.llc else {})


def _reported(job: Job, path: str, diagnostics: list[Diagnostic], **facts: object) -> Outcome:
    outcome = Outcome(path, _status(diagnostics))
    if job.options.json:
        return outcome._replace(output=[views.diagnostics_json(name_of(path), diagnostics, **facts)])
    if job.options.output:
        return outcome._replace(output=list(map(job.out.diagnostic, diagnostics)))
    return outcome._replace(messages="".join(map(job.err.diagnostic, diagnostics)))


def _status(diagnostics: list[Diagnostic]) -> Status:
    return "failed" if any(each.severity == "error" for each in diagnostics) else "passed"


def finish(job: Job, tally: Tally) -> Summary:
    options, counts = job.options, tally.counts
    if counts["validated"]:
        return summary_of_stages(job, tally)
    if (
        options.json
        or options.writes_page
        or (job.alone and not (options.reads_tests or sys.stderr.isatty() or counts["skipped"]))
    ):
        return Summary()
    message = f"{tally.files} checked, {tally.faults} with errors"
    if apart := [f"{counts[why]} {why}" for why in ("meant to fail", "name no target") if counts[why]]:
        message += f" (and {', '.join(apart)})"
    if options.fix:
        message += f"; faults {'fixed' if options.in_place else 'to fix'}: {counts['fixed']}"
        return Summary(message=f"{message}\n{edits.closing_lines(job, tally)}")
    if options.llc:
        message += f"\ntests: {counts['passes']} pass, {counts['fails']} fail, {counts['not run']} not run"
    return Summary(message=f"{message}\n")
