"""--diff of two logs: what got worse, and the pass to blame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from mirparse import logs
from mirparse.cli.changes import change_lines, heads
from mirparse.cli.job import Job, Outcome, name_of
from mirparse.cli.log_input import LogInput
from mirparse.diagnostics import counted
from mirparse.views import page
from mirparse.views.json import json_line

_COLUMN = 18
_COLUMNS = ("instructions", "spills", "reloads", "spills in loops", "reloads in loops")
_NAME_WIDTH = 30


class _Told(NamedTuple):
    """A parting, as a worker sends it back."""

    cause: str
    is_compared: bool
    row: str  # of the table
    text: str
    entry: "page.Entry | None"


def blame(job: Job, path: str, old: LogInput, new: LogInput) -> Outcome:
    """Functions that could not be compared are listed, and make the status 2 unless others differ."""
    pairs = logs.paired(old.histories(), new.histories())
    found = list(filter(None, new.shared(pairs, partial(_told, new, path))))
    causes = Counter(each.cause for each in found).most_common()
    outcome = Outcome(path, "changed" if found else "passed")
    if job.options.writes_page:
        entries = [each.entry for each in found if each.entry]
        shown = page.blame_page(
            (name_of(path), name_of(job.options.diff)), entries, causes, len(pairs) - len(found)
        )
        reports = [*old.messages.values(), *new.messages.values()]
        outcome = outcome._replace(output=[page.to_html(shown, job.options.context, reports)])
    elif found:
        summary = () if job.options.json else _summary(job, path, found, causes, len(pairs) - len(found))
        outcome = outcome._replace(output=[*summary, *(each.text for each in found)])
    if found and not any(each.is_compared for each in found):
        message = f"{counted(len(found), 'function')} could not be compared with {name_of(job.options.diff)}"
        messages = job.err.error(name_of(path), message) + "".join(_passes_dumped(job, path, pairs[0]))
        outcome = outcome._replace(status="failed", messages=messages)
    return outcome


def _told(log: LogInput, path: str, pair: "logs.Pair") -> _Told | None:
    job, options = log.job, log.job.options
    if not (parting := logs.parting_of(pair, options.ignore, options.context or 0)):
        return None
    if parting.verdict == "not compared":
        log.report_unread(parting.old, parting.new)
    names = name_of(path), name_of(options.diff)
    entry = page.parting_entry(names, parting, options.ignore) if options.writes_page else None
    text = "" if entry else _json(path, parting) if options.json else "".join(_details(job, parting))
    return _Told(parting.cause, parting.verdict != "not compared", _row(job, parting), text, entry)


def _passes_dumped(job: Job, path: str, pair: "logs.Pair") -> Iterator[str]:
    """Why two logs share no pass."""
    for where, history in zip((path, job.options.diff), pair, strict=True):
        if history and all(each and each.snapshot(-1).function for each in pair):
            first, *rest = history.pipeline.passes
            point = f"{first.when} {first.name}" if first.name else "with no banner"
            more = f", and at {counted(len(rest), 'later point')}" * bool(rest)
            yield job.err.remark(name_of(where), "note", f"it dumps {history.label} {point}{more}")


def _summary(
    job: Job, path: str, found: list[_Told], causes: list[tuple[str, int]], same: int
) -> Iterator[str]:
    paint = job.out.paint
    yield from heads(job, path)
    if rows := [each.row for each in found if each.row]:
        yield paint("remark", "".join(f"{each:>{_COLUMN}}" for each in _COLUMNS) + "  function") + "\n"
        yield from (*rows, "\n")
    for cause, count in [*causes, *[("the same in the end", same)] * bool(same)]:
        yield f"{paint('number', counted(count, 'function').rjust(14))}  {paint('plain', cause)}\n"


def _cells(job: Job, olds: Sequence[int], news: Sequence[int]) -> str:
    return "".join(
        job.out.paint("-" if new > old else "+", f"{old} -> {new} ({new - old:+})".rjust(_COLUMN))
        if old != new
        else f"{new:>{_COLUMN}}"
        for old, new in zip(olds, news, strict=True)
    )


def _row(job: Job, parting: "logs.Parting") -> str:
    old, new = parting.endings
    if not (old and new and parting.verdict == "differs"):
        return ""
    since = job.out.paint("remark", f"  (the gap holds from {parting.gap_from})") * bool(parting.gap_from)
    cells = _cells(job, old[: len(_COLUMNS)], new[: len(_COLUMNS)])
    return f"{cells}  {job.out.paint('heading', parting.pipeline.label)}{since}\n"


def _details(job: Job, parting: "logs.Parting") -> Iterator[str]:
    paint = job.out.paint
    yield "\n" + paint("heading", f"{parting.pipeline.label}: {parting.cause}")
    if parting.old and parting.new:
        yield paint("remark", f"  (lines {parting.old.line} and {parting.new.line})")
    yield "\n"
    if not job.options.passes:
        yield from change_lines(job.out, parting.changes, names_function=False)
    elif parting.timeline:
        names = "".join(f"{each:>{_COLUMN}}" for each in _COLUMNS[:3])
        yield paint("remark", f"  {'pass':<{_NAME_WIDTH}}{names}  changed in") + "\n"
    for label, old, new, changed in parting.timeline if job.options.passes else ():
        cells = _cells(job, *((each.instructions, each.spills, each.reloads) for each in (old, new)))
        where = "both" if all(changed) else "old" if changed[0] else "new"
        yield f"  {paint('instruction', label.ljust(_NAME_WIDTH))}{cells}  {where}\n"


def _json(path: str, parting: "logs.Parting") -> str:
    old, new = (each and each._asdict() for each in parting.endings)
    facts = {
        "file": name_of(path),
        "function": parting.pipeline.name,
        "compilation": parting.pipeline.compilation,
        "verdict": parting.verdict,
        "pass": parting.pass_name,
        "run": parting.run,
        "only_in": parting.only_in,
        "certain": parting.is_certain,
        "moved": parting.has_moved,
        "in_ir": parting.is_in_ir,
        "old": old,
        "new": new,
        "gap_from": parting.gap_from,
        "old_line": parting.old and parting.old.line,
        "new_line": parting.new and parting.new.line,
        "timeline": [
            {"pass": each.label, "old": each.old._asdict(), "new": each.new._asdict()}
            for each in parting.timeline
        ],
    }
    return json_line(**facts, changes=[each._asdict() for each in parting.changes])
