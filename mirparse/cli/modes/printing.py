"""No mode, --canonical, --simplify and --drop-ir."""

import mirparse
from mirparse.cli.job import Job, Outcome, name_of
from mirparse.printing.unparse import pieces


def print_file(job: Job, path: str) -> Outcome:
    options, module = job.options, job.parse(path)
    assert module.source
    original = module.source.text
    if options.functions:
        module.functions = job.chosen(module)
        if not module.functions:
            return Outcome(path, "skipped")
    if options.drop_ir:
        mirparse.drop_ir(module)
    if options.simplify or options.drop_ir:
        from mirparse.printing.saving import require_readable

        mirparse.simplify(module)
        require_readable(module, mirparse.unparse(module), name_of(path))
    output = pieces(module, options.canonical)
    if not options.in_place:
        return Outcome(path, output=output)
    text = "".join(output)
    return Outcome(path) if text == original else Outcome(path, "changed", rewritten=text)
