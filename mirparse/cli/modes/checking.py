"""--check and --roundtrip."""

import mirparse
from mirparse.cli.job import Job, Outcome, Status, cannot_read, name_of, read
from mirparse.diagnostics import Diagnostic, Location, MirError
from mirparse.views.json import diagnostics_json
from mirparse.views.patch import unified_diff


def check_file(job: Job, path: str) -> Outcome:
    options, name = job.options, name_of(path)
    try:
        diagnostics = mirparse.check(read(path), name, options.llvm, options.triple)
    except MirError as error:
        diagnostics = [error.diagnostic]
    except OSError as error:
        if not options.json:
            raise
        diagnostics = [Diagnostic("error", cannot_read(error), Location(name, 1, 1, 2, ""))]
    status: Status = "failed" if any(each.severity == "error" for each in diagnostics) else "passed"
    if options.json:
        return Outcome(path, status, [diagnostics_json(name, diagnostics)])
    if options.output:
        return Outcome(path, status, list(map(job.out.diagnostic, diagnostics)))
    return Outcome(path, status, messages="".join(map(job.err.diagnostic, diagnostics)))


def roundtrip_file(job: Job, path: str) -> Outcome:
    def failure(why: str, wanted: str, got: str) -> Outcome:
        patch = map(job.out.patch_line, unified_diff(wanted, got, name_of(path)))
        return Outcome(path, "failed", [job.out.error(name_of(path), why), *patch])

    module = job.parse(path)
    assert module.source
    if (printed := mirparse.unparse(module)) != module.source.text:
        return failure("the print differs from the file", module.source.text, printed)
    canonical = mirparse.unparse(module, canonical=True)
    try:
        again = mirparse.parse(canonical, f"{name_of(path)} (canonical)")
    except MirError as error:
        return Outcome(path, "failed", [job.out.diagnostic(error.diagnostic)])
    if not mirparse.equal(module, again):
        return failure(
            "the canonical print parses to another model", canonical, mirparse.unparse(again, canonical=True)
        )
    return Outcome(path)
