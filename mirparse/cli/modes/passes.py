"""--passes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from mirparse import validating
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.changes import change_lines, prepare_comparing
from mirparse.cli.inputs import open_input
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, name_of
from mirparse.cli.log_input import LogInput
from mirparse.cli.stages import Checked, counts_of
from mirparse.comparing import Change
from mirparse.diagnostics import Diagnostic, counted
from mirparse.logs.census import Census
from mirparse.logs.snapshot import Snapshot
from mirparse.logs.timeline import RANKINGS, History, Step, ranking
from mirparse.patterns.finding import find
from mirparse.patterns.reading import read_pattern
from mirparse.views import page
from mirparse.views.json import json_line

_NAME_WIDTH = 26
_COLUMN = 14
_RANKED_FIRST = 10  # functions; a log with more starts with that many of the largest


def prepare(options: Options) -> None:
    prepare_comparing(options)
    if options.find:
        read_pattern(options.find)
    if options.rank is not None and options.rank not in RANKINGS:
        raise UsageError(f"cannot rank by '{options.rank}'; expected any of {', '.join(RANKINGS)}")
    if options.rank and (options.find or options.diffs or options.pass_name or options.check):
        raise UsageError("--rank lists functions, so it takes no --find, --diffs, --check or --pass")


def run(job: Job, path: str) -> Outcome:
    options, log = job.options, open_input(job, path)
    if not isinstance(log, LogInput):
        raise FileError("--passes needs a debug log, such as llc writes with -print-after-all")
    functions = log.histories()
    if options.writes_page:
        return page_of(log, functions)
    if options.rank:
        ranked = ranking(functions, options.rank)
        output = [_rank_json(path, each) for each in ranked] if options.json else _rank_table(job, ranked)
        return log.outcome(Outcome(path, output=output))
    tables = filter(None, log.shared(functions, lambda history: "".join(_table(log, history))))
    first = list(islice(tables, 1))
    is_narrowed = options.find or options.pass_name or options.json
    overview = _overview(job, functions) if len(functions) > _RANKED_FIRST and not is_narrowed else ()
    return log.outcome(Outcome(path, output=chain(overview, first, tables), counts=(("rows", len(first)),)))


def page_of(log: LogInput, functions: list[History]) -> Outcome:
    options = log.job.options
    made = list(log.shared(ranking(functions, options.rank or "size"), partial(_for_page, log)))
    shown = page.passes_page(name_of(log.path), (entry for entry, _ in made), options.check)
    html = page.to_html(shown, options.context, log.messages.values())
    counts = counts_of(each for _, checked in made for each in checked) | Counter(rows=len(shown.entries))
    return log.outcome(Outcome(log.path, output=[html], counts=tuple(counts.items())))


def _for_page(log: LogInput, history: History) -> "tuple[page.Entry | None, list[Checked]]":
    checked: list[Checked] = []

    def steps() -> Iterator[tuple[Step, list[Diagnostic]]]:
        for step, faults, _, _ in _chosen_steps(log, history, checked):
            log.report_unread(step.previous, step.snapshot)
            yield step, faults

    return page.passes_entry(history, steps(), log.job.options.ignore), checked


def _overview(job: Job, functions: list[History]) -> Iterator[str]:
    yield job.out.paint("heading", f"The largest of {counted(len(functions), 'function')}")
    yield job.out.paint("remark", f"  (--rank {'|'.join(RANKINGS)} lists them all)") + "\n"
    yield from _rank_table(job, ranking(functions)[:_RANKED_FIRST])
    yield "\n"


def _cells(texts: Iterable[object]) -> str:
    return "".join(f"{each:>{_COLUMN}}" for each in texts)


def _rank_table(job: Job, ranked: list[History]) -> Iterator[str]:
    yield job.out.paint("remark", f"{_cells([*Census._fields, 'growth'])}  function") + "\n"
    for history in ranked:
        name = job.out.paint("heading", history.label) + _caveat(job, history)
        yield f"{_cells([*history.census, f'{history.growth:+}'])}  {name}\n"


def _rank_json(path: str, history: History) -> str:
    return json_line(**_identity(path, history), **history.census._asdict(), growth=history.growth)


def _identity(path: str, history: History) -> dict[str, object]:
    return {
        "file": name_of(path),
        "function": history.name,
        "compilation": history.pipeline.compilation,
        "spills_estimated": history.spills_are_estimated,
    }


def _caveat(job: Job, history: History) -> str:
    remark = "  (spills are estimated: no dump is from before register allocation)"
    return job.out.paint("remark", remark) * history.spills_are_estimated


def _chosen_steps(
    log: LogInput, history: History, checked: list[Checked]
) -> Iterator[tuple[Step, list[Diagnostic], list[str], list[str]]]:
    """Each with its faults, and the instructions that match --find before it and after it.

    What --check makes of each is added to `checked`.
    """
    options = log.job.options
    check = validating.HistoryCheck() if options.check else None
    matches: list[str] = []
    for step in history.steps():
        earlier, matches = matches, _matches(log, step.snapshot, options.find) if options.find else []
        if options.pass_name and not step.is_by(options.pass_name, options.pass_run):
            continue
        if options.find and len(matches) == len(earlier):
            continue
        faults = []
        if check:
            checked.append((step.pass_name or step.label, found := check.of(step)))
            faults = [each for each in found.diagnostics if each.code not in options.codes]
        for fault in faults:
            log.report(fault)
        yield step, faults, earlier, matches


def _table(log: LogInput, history: History) -> Iterator[str]:
    job, options = log.job, log.job.options
    rows: list[str] = []
    for step, faults, earlier, matches in _chosen_steps(log, history, []):
        if options.json:
            rows.append(_step_json(log, history, step, matches, faults))
        else:
            rows += _row(job, step)
            rows += (
                f"    {job.out.paint('error', f'{each.code}:')} line {each.line}\n"
                for each in faults
                if each.code != "llc-says"
            )
            rows += _matches_gained_or_lost(job, earlier, matches)
            rows += change_lines(job.out, _changes(log, step), "    ")
    if options.json or not rows:
        yield from rows
        return
    yield job.out.paint("heading", history.label) + _caveat(job, history) + "\n"
    yield job.out.paint("remark", f"  {'pass':<{_NAME_WIDTH}}{'line':>9}{_cells(Census._fields)}") + "\n"
    yield from (*rows, "\n")


def _matches(log: LogInput, snapshot: Snapshot, pattern: str) -> list[str]:
    if max(read_pattern(pattern).opcode.split("*"), key=len) not in snapshot.text:
        return []
    return [str(instr) for _, function in log.functions([snapshot]) for instr in find(function, pattern)]


def _changes(log: LogInput, step: Step) -> list[Change]:
    options = log.job.options
    if not options.diffs:
        return []
    log.report_unread(step.previous, step.snapshot)
    return step.changes(context=options.context or 0, ignore=options.ignore) or []


def _step_json(
    log: LogInput, history: History, step: Step, matches: list[str], faults: list[Diagnostic]
) -> str:
    facts = {
        "line": step.snapshot.line,
        "pass": step.pass_name,
        "run": step.run,
        **step.census._asdict(),
        "before": step.before and step.before._asdict(),
        "matches": matches,
    }
    if log.job.options.check:
        facts["faults"] = [{"code": each.code, "line": each.line} for each in faults]
    if log.job.options.diffs:
        facts["changes"] = [each._asdict() for each in _changes(log, step)]
    return json_line(**_identity(log.path, history), **facts)


def _row(job: Job, step: Step) -> Iterator[str]:
    paint = job.out.paint
    cells = []
    for now, before in zip(step.census, step.before or step.census, strict=True):
        change = f" ({now - before:+})" * (now != before)
        cells.append(f"{now:>{max(_COLUMN - len(change), 0)}}" + paint("+" if now > before else "-", change))
    line = f" {step.snapshot.line}".rjust(_NAME_WIDTH + 9 - len(step.label))
    cut = paint("remark", "  cut off") * step.snapshot.is_cut_off
    yield f"  {paint('instruction', step.label)}{line}{''.join(cells)}{cut}\n"
    for complaint in step.snapshot.complaints:
        yield f"    {paint('error', f'{complaint.kind}:')} {paint('plain', complaint.message)}\n"


def _matches_gained_or_lost(job: Job, old: list[str], new: list[str]) -> Iterator[str]:
    sign, more, fewer = ("+", new, old) if len(new) > len(old) else ("-", old, new)
    for text in (Counter(more) - Counter(fewer)).elements():
        yield f"    {job.out.paint(sign, f'{sign} {text}')}\n"


def finish(job: Job, tally: Tally) -> Summary:
    return Summary(status=int(bool(job.options.find) and not tally.counts["rows"]))
