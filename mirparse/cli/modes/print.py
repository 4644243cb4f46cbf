"""No mode, --canonical, --simplify and --drop-ir."""

import mirparse
from mirparse.cli import edits
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.inputs import open_input
from mirparse.cli.job import FileError, Job, Outcome, Summary, Tally, is_same_file, name_of
from mirparse.cli.log_input import LogInput
from mirparse.core import checked_text, pieces, unparse

failure = edits.failure


def prepare(options: Options) -> None:
    if options.output and not options.json and options.has_several_paths:
        raise UsageError("this output holds one file, so give only one; -i rewrites several")
    edits.prepare_llc(options)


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
    is_trimmed, is_edit = options.simplify or options.drop_ir, options.in_place or options.json
    if not (is_trimmed or is_edit or options.update_checks):
        return Outcome(path, output=pieces(module, options.canonical))
    # Some functions alone are a new test, which need not pass where the whole one did.
    original = str(module) if options.functions else module.original_text or ""
    if options.drop_ir:
        mirparse.drop_ir(module, options.llc and options.llc.program, timeout=options.timeout)
    if is_trimmed:
        mirparse.simplify(module)
    text = checked_text(module, name_of(path))
    edit = edits.settled(
        job, path, original, unparse(module, canonical=True) if options.canonical else text, [], False
    )
    if is_edit:
        return edits.delivered(job, path, module.original_text or "", edit)
    outcome = edits.delivered(job, path, edit.text, edit)
    return outcome._replace(output=[edit.text] * (edit.result != "left whole"))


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
