"""--check of a log, or of two files from before and after a pass."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from mirparse import logs, validating, views
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, name_of
from mirparse.cli.log_input import LogInput
from mirparse.diagnostics import Diagnostic

Checked = tuple[str, "validating.Validation"]  # by the pass with this name

_COMPARED, _UNKNOWN = "compared ", "unknown "  # each starts a key of the tally, before a pass
_NOTHING_COMPARED = 2  # the exit status


def check_stages(job: Job, path: str, given: str | LogInput) -> Outcome:
    options = job.options
    if options.fix or (options.diff and isinstance(given, LogInput)):
        raise FileError(
            f"this is a debug log, which --check takes without {'--fix' if options.fix else '--diff'}"
        )
    if isinstance(given, LogInput):
        results = [
            each for found in given.shared(given.histories(), partial(_of_history, given)) for each in found
        ]
        return _reported(job, path, results, given.messages.values())
    return _reported(job, path, list(_of_files(job, path, given)), ())


def _of_history(log: LogInput, history: "logs.History") -> list[Checked]:
    options, check, found = log.job.options, validating.HistoryCheck(), []
    for step in history.steps():
        if not options.pass_name or step.is_by(options.pass_name, options.pass_run):
            log.report_unread(step.previous, step.snapshot)
            found.append((step.pass_name or step.label, check.of(step)))
    return found


def _of_files(job: Job, path: str, text: str) -> Iterator[Checked]:
    old, new, name = job.parse(path, text), job.parse(job.options.diff), job.options.pass_name
    old.triple = new.triple = new.triple or old.triple
    if not new.target:
        raise FileError("neither file names a known target; give it with --triple")
    for function in job.chosen(new):
        if before := old.functions.get(function.name):
            found = validating.validate(before, function, name)
        else:
            message = f"{name_of(path)} has no function '{function.name}' to compare this with"
            warning = Diagnostic("not-compared", message, function.span(), "warning")
            found = validating.Validation(
                [warning], 0, sum(not each.is_debug for each in function.instructions())
            )
        yield name or "(the pass)", found


def _reported(job: Job, path: str, results: list[Checked], others: Iterable[Diagnostic]) -> Outcome:
    found = [*others, *(each for _, result in results for each in result.diagnostics)]
    diagnostics = sorted(
        (each for each in found if each.code not in job.options.codes), key=lambda each: each.line
    )
    counts = counts_of(results)
    status = "failed" if any(each.severity == "error" for each in diagnostics) else "passed"
    outcome = Outcome(path, status, counts=tuple(counts.items()))  # type: ignore[arg-type]
    if job.options.json:
        passes = [
            {"pass": name, "compared": compared, "unknown": unknown}
            for name, compared, unknown in _by_pass(counts)
        ]
        return outcome._replace(output=[views.diagnostics_json(name_of(path), diagnostics, passes=passes)])
    if job.options.output:
        return outcome._replace(output=list(map(job.out.diagnostic, diagnostics)))
    return outcome._replace(messages="".join(map(job.err.diagnostic, diagnostics)))


def counts_of(results: Iterable[Checked]) -> Counter[str]:
    """For the summary."""
    counts = Counter({"validated": 1})
    for name, (_, compared, unknown) in results:
        counts.update({_COMPARED + name: compared, _UNKNOWN + name: unknown} if compared or unknown else {})
    return counts


def _by_pass(counts: Counter[str]) -> list[tuple[str, int, int]]:
    names = (key.removeprefix(_COMPARED) for key in counts if key.startswith(_COMPARED))
    return [(name, counts[_COMPARED + name], counts[_UNKNOWN + name]) for name in names]


def summary_of_stages(job: Job, tally: Tally) -> Summary:
    rows = _by_pass(tally.counts)
    compared, unknown = sum(row[1] for row in rows), sum(row[2] for row in rows)
    if not compared:
        why = "there are no two stages of one function that differ"
        if unknown and not job.options.diff:
            why = "the target is unknown, or a dump is incomplete; --triple names the target"
        status = _NOTHING_COMPARED * bool(unknown or job.options.diff)
        note = job.err.remark("mirparse", "error" if status else "note", f"no values were compared, as {why}")
        return Summary(status, message=note * bool(status or not tally.faults))
    lines = [
        f"{'compared':>10}{'unknown':>10}  instructions, after the pass",
        *(f"{known:>10}{rest:>10}  {name}" for name, known, rest in rows),
    ]
    verdict = f"{tally.faults} with errors" if tally.faults else "nothing found, which is no proof"
    share = 100 * compared // (compared + unknown)
    lines.append(f"{tally.files} checked, {verdict}; {share}% of the instructions compared")
    if job.options.diff and not (tally.faults or validating.only_moves(job.options.pass_name)):
        lines.append(
            "More is found if --pass names one of LLVM's passes that only move values, such as greedy."
        )
    return Summary(
        message="" if job.options.json else "".join(job.err.paint("plain", line) + "\n" for line in lines)
    )
