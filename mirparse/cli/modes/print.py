"""No mode, --canonical, --simplify and --drop-ir."""

import os

import mirparse
from mirparse.cli import edits
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.inputs import open_input
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, name_of
from mirparse.cli.log_input import LogInput
from mirparse.core import checked_text, pieces

failure = edits.failure


def prepare(options: Options) -> None:
    if options.output and not options.json and options.has_several_paths:
        raise UsageError("this output holds one file, so give only one; -i rewrites several")


def replaces_input(options: Options) -> bool:
    return not (options.functions or options.pass_name or options.json)


def run(job: Job, path: str) -> Outcome:
    options, module = job.options, open_input(job, path)
    if isinstance(module, LogInput):
        return _print_log(job, path, module)
    if options.functions:
        if not (chosen := job.chosen(module)):
            return Outcome(path, "skipped")
        mirparse.extract(module, [function.name for function in chosen])
    if options.drop_ir:
        mirparse.drop_ir(module)
    written = None
    if options.simplify or options.drop_ir:
        mirparse.simplify(module)
        written = checked_text(module, name_of(path))
    output = [written] if written and not options.canonical else pieces(module, options.canonical)
    if options.in_place or options.json:
        return edits.delivered(job, path, module.original_text or "", "".join(output))
    return Outcome(path, output=output)


def _print_log(job: Job, path: str, log: LogInput) -> Outcome:
    options = job.options
    overwrites = (
        options.output
        and path != "-"
        and os.path.exists(options.output)
        and os.path.samefile(path, options.output)
    )
    if options.in_place or options.simplify or options.drop_ir or options.json or overwrites:
        raise FileError(
            "this is a debug log, which is never rewritten; '--pass NAME --canonical' makes a .mir file"
        )
    if options.canonical:
        readable = [snapshot for snapshot, _ in log.functions(log.last_of_each())]
        if not readable:
            return log.outcome(Outcome(path))
        module, lacks = mirparse.to_module(readable)
        notes = "".join(job.err.remark(name_of(path), "note", f"the dump lacks {what}") for what in lacks)
        return log.outcome(Outcome(path, output=pieces(module, canonical=True), messages=notes))
    if options.functions or options.pass_name:
        return Outcome(path, output=[f"{each.text}\n" for each in log.chosen()])
    return Outcome(path, output=log.chunks)


def finish(job: Job, tally: Tally) -> Summary:
    is_due = job.options.in_place and not (job.alone or job.options.json)
    return Summary(
        message=f"{tally.files}: {tally.counts['changed']} changed, {tally.faults} failed\n" * is_due
    )
