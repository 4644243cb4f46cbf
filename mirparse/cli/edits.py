"""The one path from a file's new text to the user: its test is run, and it becomes a patch, JSON or -i."""

import os
from collections.abc import Iterable

from mirparse import lit, views
from mirparse.alignment import line_edits
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.inputs import text_or_log
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, as_diagnostic, failure_message, name_of
from mirparse.cli.log_input import LogInput
from mirparse.diagnostics import Diagnostic, Source
from mirparse.targets.llvm import BuildError
from mirparse.views.patch import unified_diff

_RESULTS = {
    **{"mended": "mended", "still passes": "still pass", "still fails": "still fail"},
    **{"left whole": "left whole", "not run": "not run"},
}
_UNASSERTED = "unasserted "  # starts a key of the tally, before an opcode


def prepare_llc(options: Options) -> None:
    """Turns `options.llc` into the llc that runs the tests, or None."""
    if options.no_run and (options.llc or options.update_checks):
        raise UsageError(f"--no-run cannot be combined with {'--llc' if options.llc else '--update-checks'}")
    try:
        program = options.llc or (options.llvm and not options.no_run and options.llvm.llc)
    except BuildError:  # the build has none
        if options.update_checks:
            raise
        program = None
    program = program or "llc" * options.update_checks
    try:
        options.llc = lit.Llc(program, options.timeout) if program else None
    except FileNotFoundError as error:
        raise UsageError(f"{error}; name it with --llc") from None


def refuse_patch_as_test(options: Options) -> None:
    if (options.output or "").endswith((".mir", ".ll")):
        raise UsageError(
            "the output is a patch, so -o cannot name a test; to get the result, use -i on a copy"
        )


def text_to_edit(job: Job, path: str) -> str:
    given = text_or_log(job, path)
    if isinstance(given, LogInput):
        raise FileError(
            "this is a debug log, which is never rewritten; '--pass NAME --canonical' makes a .mir file"
        )
    return given


def lit_test(job: Job, path: str, text: str, is_ir: bool) -> "lit.Test":
    return lit.Test(Source(text, name_of(path)), is_ir, job.options.llc)


def settled(
    job: Job, path: str, original: str, text: str, warnings: list[Diagnostic], is_ir: bool
) -> "lit.Settled":
    """What running the test makes of an edit. With no llc, the edit stands."""
    options = job.options
    if not options.llc:
        return lit.Settled.unchecked(original, text, warnings)
    test = lit_test(job, path, original, is_ir)
    try:
        return lit.settle_text(
            test, text, warnings, options.llvm, options.update_checks, always_runs=options.fix
        )
    except lit.UpdateError as error:
        raise FileError(error) from None


def delivered(
    job: Job, path: str, original: str, edit: "lit.Settled", others: Iterable[Diagnostic] = ()
) -> Outcome:
    """`others` are diagnostics that do not come of the edit."""
    options, text, diagnostics = job.options, edit.text, [*others, *edit.diagnostics]
    is_whole = edit.result == "left whole"
    counts = [("warned", int(bool(diagnostics) and not is_whole)), (str(edit.result), 1)]
    counts.append(("not generated", int(bool(edit.passed_over))))
    outcome = Outcome(
        path,
        "failed" if is_whole else "passed",
        counts=(*counts, *((_UNASSERTED + each, 1) for each in edit.unasserted)),
    )
    if text != original:
        outcome = outcome._replace(status="changed", rewritten=text if options.in_place else None)
    if options.json:
        edits = [each._asdict() for each in line_edits(original, text)]
        facts: dict[str, object] = {"edits": edits, "test": edit.result}
        facts |= {"unasserted": edit.unasserted} if options.update_checks else {}
        return outcome._replace(output=[views.diagnostics_json(name_of(path), diagnostics, **facts)])
    if text != original and not options.in_place:
        patch = unified_diff(original, text, _patch_name(job, path))
        outcome = outcome._replace(output=["".join(map(job.out.patch_line, patch))])
    messages = "".join(map(job.err.diagnostic, diagnostics))
    if edit.passed_over and path in options.paths:
        messages += job.err.remark(name_of(path), "note", f"not regenerated, as {edit.passed_over}")
    if edit.unasserted and not job.alone:
        messages += job.err.remark(name_of(path), "note", f"no longer asserts {', '.join(edit.unasserted)}")
    return outcome._replace(messages=messages)


def failure(job: Job, path: str, error: Exception) -> Outcome:
    """With --json, a file that is left whole has its row too."""
    if not job.options.json:
        return failure_message(job, path, error)
    return delivered(job, path, "", lit.Settled("", None, [as_diagnostic(path, error)]))._replace(
        status="failed"
    )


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
    counts, verb = tally.counts, "changed" if job.options.in_place else "would change"
    total = f"{tally.files}: {counts['changed']} {verb}, {tally.faults} failed"
    if warned := counts["warned"]:
        total += f", {warned} need{'s' * (warned == 1)} a look"
    if counts["not generated"]:
        total += f" (and {counts['not generated']} with no generated assertions of MIR)"
    return Summary(message=f"{total}\n{closing_lines(job, tally)}")


def closing_lines(job: Job, tally: Tally) -> str:
    """What became of the changed tests, and where the patch applies."""
    options, counts, lines = job.options, tally.counts, []
    if options.llc and (
        results := [f"{counts[key]} {words}" for key, words in _RESULTS.items() if counts[key]]
    ):
        lines.append(f"tests: {', '.join(results)}")
    elif count := counts["not run"]:
        advice = "" if options.no_run else "; to have llc judge each edit, give --llc PATH"
        lines.append(f"{count} changed test{' was' if count == 1 else 's were'} not run{advice}")
    if lost := [
        (key.removeprefix(_UNASSERTED), n) for key, n in counts.most_common() if key.startswith(_UNASSERTED)
    ]:
        listed = (name + f" ({count} tests)" * (count > 1) for name, count in lost)
        lines.append(f"no longer asserted: {', '.join(listed)}")
    if counts["changed"] and not options.in_place and _patch_root(job) != os.path.realpath(job.folder):
        lines.append(f"apply the patch in {_patch_root(job)}")
    return "".join(job.err.paint("plain", line) + "\n" for line in lines)
