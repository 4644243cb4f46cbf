"""--diff of tests: two files, two folders, or a git revision and a checkout."""

import os
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from mirparse import reviewing
from mirparse.cli.changes import change_lines, heads
from mirparse.cli.job import FileError, Job, Outcome, failure_message, name_of
from mirparse.cli.versions import Versions
from mirparse.core import Module
from mirparse.diagnostics import MirError
from mirparse.views import page
from mirparse.views.json import json_line


class Reviewed(NamedTuple):
    name: str
    differences: "list[reviewing.Difference]"
    entries: "list[page.Entry | None]"  # for a page, one for each
    error: str = ""


def review_all(job: Job, path: str, pairs: list[Versions]) -> Outcome:
    size = sum(os.path.getsize(each.new) for each in pairs if each.new and os.path.isfile(each.new))
    return outcome_of(job, path, list(job.shared(pairs, partial(_of_versions, job), size)))


def _of_versions(job: Job, versions: Versions) -> Reviewed:
    where = versions.old or ""
    try:
        old_text = versions.old_text(job)
        new_text = job.read(where := versions.new) if versions.new else ""
        if old_text == new_text:
            return Reviewed(versions.name, [], [])
        old, new = (
            job.parse(where := path, text) if path else Module()
            for path, text in ((versions.old, old_text), (versions.new, new_text))
        )
        return reviewed(job, versions.name, old, new)
    except (MirError, OSError, FileError) as error:
        return Reviewed(versions.name, [], [], failure_message(job, where, error).messages)


def reviewed(job: Job, name: str, old: Module, new: Module) -> Reviewed:
    options = job.options
    found = reviewing.review(old, new, context=options.context or 0, ignore=options.ignore)
    found = [each for each in found if not options.functions or job.is_chosen(each.function or "")]
    entries = page.review_entries(name, old, new, found, options.ignore) if options.writes_page else []
    return Reviewed(name, found, entries)


def outcome_of(job: Job, path: str, results: list[Reviewed]) -> Outcome:
    options, errors = job.options, "".join(each.error for each in results)
    summary = reviewing.Summary((file.name, each) for file in results for each in file.differences)
    differs = any(each.changes for _, each in summary.differences)
    outcome = Outcome(path, "failed" if errors else "changed" if differs else "passed", messages=errors)
    if options.writes_page:
        pairs = (pair for file in results for pair in zip(file.differences, file.entries, strict=True))
        unread = [each.name for each in results if each.error]
        shown = page.review_page((name_of(path), name_of(options.diff)), summary, pairs, unread)
        return outcome._replace(output=[page.to_html(shown, options.context)], counts=(("logs read", 1),))
    if options.json:
        return outcome._replace(output=[_json(*each) for each in summary.differences if each[1].changes])
    if not differs:
        note = "only names and numbers differ" if summary.differences else ""
        if options.functions and not note:
            note = f"no function named '{options.functions[0]}' has changed"
        return outcome._replace(messages=errors + job.err.remark(name_of(path), "note", note) * bool(note))
    return outcome._replace(output=_lines(job, path, summary))


def _lines(job: Job, path: str, summary: "reviewing.Summary") -> Iterator[str]:
    yield from heads(job, path)
    counts = [f"{count:>7}  {words}" for words, count in summary.counts()]
    for number, (heading, lines) in enumerate([(summary.headline(), counts), *summary.sections()]):
        yield "\n" * bool(number) + job.out.paint("heading", f"{heading}:") + "\n"
        yield from (job.out.paint("plain", line) + "\n" for line in lines)
    for file, difference in summary.differences:
        if changes := summary.own_changes(difference):
            yield "\n" + job.out.paint("heading", reviewing.title(file, difference)) + "\n"
            yield from change_lines(job.out, changes, names_function=False)


def _json(file: str, difference: "reviewing.Difference") -> str:
    facts = {
        name: getattr(difference, name)
        for name in ("function", "prefix", "former_prefix", "kind", "gained", "lost")
    }
    return json_line(file=file, **facts, changes=[each._asdict() for each in difference.changes])
