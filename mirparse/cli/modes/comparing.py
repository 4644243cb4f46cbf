"""--diff."""

import mirparse
from mirparse.cli.job import Job, Outcome


def diff_file(job: Job, path: str) -> Outcome:
    assert job.options.diff
    old, new = job.parse(path), job.parse(job.options.diff)
    # Two stages of one compilation are for one target, even if only one of them names it.
    old.triple, new.triple = old.triple or new.triple, new.triple or old.triple
    if job.options.functions:
        chosen = job.chosen(old, new)
        for module in (old, new):
            module.ir, module.functions = None, [function for function in chosen if function.module is module]
    changes = mirparse.diff(old, new)
    if not changes:
        return Outcome(path)
    paint = job.out.paint
    lines = [paint("heading", f"--- {old.filename}"), paint("heading", f"+++ {new.filename}")]
    digits, group = len(str(max(change.line or 0 for change in changes))), None
    for change in changes:
        if group != (change.function, change.block):
            group = change.function, change.block
            lines.append(paint("@", f"@@ {', '.join(filter(None, group)) or 'IR module'} @@"))
        lines.append(paint(change.sign, f"{change.sign} {change.line or '':>{digits}} {change.text}"))
    return Outcome(path, "changed", ["\n".join(lines) + "\n"])
