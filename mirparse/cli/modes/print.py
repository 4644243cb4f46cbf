"""No mode, --canonical, --simplify and --drop-ir."""

from collections.abc import Iterable
from itertools import chain

import mirparse
from mirparse.cli import edits
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.inputs import has_run_lines, text_or_log
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, is_same_file, name_of
from mirparse.cli.log_input import LogInput
from mirparse.container.shares import Share
from mirparse.core import Module, checked_text, pieces, unparse

failure = edits.failure


def prepare(options: Options) -> None:
    if options.output and not options.json and options.has_several_paths:
        raise UsageError("this output holds one file, so give only one; -i rewrites several")
    edits.prepare_llc(options)


def replaces_input(options: Options) -> bool:
    return not (options.functions or options.pass_name or options.json)


def run(job: Job, path: str) -> Outcome:
    options, given = job.options, text_or_log(job, path)
    if isinstance(given, LogInput):
        return _print_log(job, path, given)
    original, is_edit = given, options.in_place or options.json
    is_judged = is_edit or options.simplify or options.drop_ir or options.update_checks
    if options.functions:
        if not (chosen := job.chosen(module := job.parse(path, given))):
            return Outcome(path, "skipped")
        mirparse.extract(module, [function.name for function in chosen])
        # Some functions alone are a new test, which need not pass where the whole one did.
        original, shares = str(module), [_printed(job, path, module, Share(given), is_judged)]
    else:
        shares = job.in_shares(
            given,
            lambda share: _printed(job, path, job.parse(path, share.text), share, is_judged),
            may_cut=not (options.drop_ir or (is_judged and has_run_lines(given))),
        )
    if not is_judged:
        return Outcome(path, output=chain.from_iterable(shares))
    edit = edits.settled(job, path, original, "".join(chain.from_iterable(shares)), [], False)
    if is_edit:
        return edits.delivered(job, path, given, edit)
    outcome = edits.delivered(job, path, edit.text, edit)
    return outcome._replace(output=[edit.text] * (edit.result != "left whole"))


def _printed(job: Job, path: str, module: Module, share: Share, is_judged: bool) -> Iterable[str]:
    options = job.options
    if options.drop_ir:
        llc = options.llc and options.llc.program
        mirparse.drop_ir(module, llc, update_checks=options.update_checks, timeout=options.timeout)
    if options.simplify or options.drop_ir:
        mirparse.simplify(module)
    text = checked_text(module, name_of(path)) if is_judged or not options.canonical else ""
    if not options.canonical:
        return [share.own(text)]
    return (
        (unparse(each, canonical=True) for each in module.functions) if share.start else pieces(module, True)
    )


def _print_log(job: Job, path: str, log: LogInput) -> Outcome:
    options = job.options
    overwrites = options.output and is_same_file(path, options.output)
    if options.in_place or options.simplify or options.drop_ir or options.json or overwrites:
        raise FileError(
            "this is a debug log, which is never rewritten; '--pass NAME --canonical' makes a .mir file"
        )
    if options.canonical:
        readable = [snapshot for snapshot, _ in log.functions(log.last_of_each())]
        if not readable:
            return log.outcome(Outcome(path))
        if any(each.function and each.function.target and not each.is_triple_known for each in readable):
            raise FileError(
                "the log names no target triple, and its code fits several; give it with --triple"
            )
        module, lacks = mirparse.to_module(readable)
        notes = "".join(job.err.remark(name_of(path), "note", f"the dump lacks {what}") for what in lacks)
        return log.outcome(Outcome(path, output=pieces(module, canonical=True), messages=notes))
    if options.functions or options.pass_name:
        return Outcome(path, output=[f"{each.text}\n" for each in log.chosen()])
    return Outcome(path, output=log.chunks)


def finish(job: Job, tally: Tally) -> Summary:
    options = job.options
    if options.json or not (options.in_place or options.llc):
        return Summary()
    total = f"{tally.files}: {tally.counts['changed']} changed, {tally.faults} failed\n"
    return Summary(message=total * (options.in_place and not job.alone) + edits.closing_lines(job, tally))
