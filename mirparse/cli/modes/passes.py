"""--passes."""

from collections import Counter
from collections.abc import Iterator

from mirparse.cli.arguments import Options
from mirparse.cli.changes import change_lines, compared, prepare_comparing
from mirparse.cli.inputs import open_input
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, name_of
from mirparse.cli.log_input import LogInput
from mirparse.logs.snapshot import Snapshot
from mirparse.logs.timeline import Census, Step, timeline
from mirparse.patterns.finding import find
from mirparse.patterns.reading import read_pattern
from mirparse.views.json import json_line

_NAME_WIDTH = 26


def prepare(options: Options) -> None:
    prepare_comparing(options)
    if options.find:
        read_pattern(options.find)


def run(job: Job, path: str) -> Outcome:
    options, log = job.options, open_input(job, path)
    if not isinstance(log, LogInput):
        raise FileError("--passes needs a debug log, such as llc writes with -print-after-all")
    rows: dict[str, list[str]] = {}
    found: dict[str, list[str]] = {}  # the instructions that match in each function's latest snapshot
    for step in timeline(log.all()):
        name = step.snapshot.name
        before = found.get(name, [])
        now = found[name] = _matches(log, step.snapshot, options.find) if options.find else []
        is_chosen = options.pass_name in (None, step.pass_name) and options.pass_run in (None, step.run)
        if is_chosen and (not options.find or len(now) != len(before)):
            rows.setdefault(name, []).extend(
                _json(path, step, now) if options.json else _row(job, log, step, before, now)
            )
    log.require_pass()
    heading = f"  {'pass':<{_NAME_WIDTH}}{'line':>9}" + "".join(f"{each:>14}" for each in Census._fields)
    output = [
        text
        for name, lines in rows.items()
        for text in (
            lines
            if options.json
            else [job.out.paint("heading", name), "\n", job.out.paint("remark", heading), "\n", *lines, "\n"]
        )
    ]
    return log.outcome(Outcome(path, output=output, counts=(("rows", len(rows)),)))


def _matches(log: LogInput, snapshot: Snapshot, pattern: str) -> list[str]:
    if max(read_pattern(pattern).opcode.split("*"), key=len) not in snapshot.text:
        return []
    return [str(instr) for _, function in log.functions([snapshot]) for instr in find(function, pattern)]


def _json(path: str, step: Step, matches: list[str]) -> list[str]:
    place = {
        "file": name_of(path),
        "line": step.snapshot.line,
        "function": step.snapshot.name,
        "pass": step.pass_name,
    }
    return [
        json_line(
            **place,
            run=step.run,
            **step.census._asdict(),
            before=step.before and step.before._asdict(),
            matches=matches,
        )
    ]


def _row(job: Job, log: LogInput, step: Step, matched: list[str], matches: list[str]) -> Iterator[str]:
    paint = job.out.paint
    name = (step.pass_name or "(start)") + (f",{step.run}" if step.run > 1 and step.pass_name else "")
    cells = []
    for now, before in zip(step.census, step.before or step.census, strict=True):
        change = f" ({now - before:+})" * (now != before)
        cells.append(
            " " * (14 - len(f"{now}{change}")) + str(now) + paint("+" if now > before else "-", change)
        )
    line = f" {step.snapshot.line}".rjust(_NAME_WIDTH + 9 - len(name))
    yield f"  {paint('instruction', name)}{line}{''.join(cells)}\n"
    for complaint in step.snapshot.complaints:
        yield f"    {paint('error', 'bad machine code:')} {paint('plain', complaint.message)}\n"
    sign, more, fewer = ("+", matches, matched) if len(matches) > len(matched) else ("-", matched, matches)
    for text in (Counter(more) - Counter(fewer)).elements():
        yield f"    {paint(sign, f'{sign} {text}')}\n"
    if job.options.diffs and step.previous:
        functions = [function for _, function in log.functions([step.previous, step.snapshot])]
        yield from change_lines(job.out, compared(job.options, *functions), "    ") if functions[1:] else ()


def finish(job: Job, tally: Tally) -> Summary:
    return Summary(status=int(bool(job.options.find) and not tally.counts["rows"]))
