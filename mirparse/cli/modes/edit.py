"""--rewrite, --rename, --apply and --renumber, which are applied in that order."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import mirparse
from mirparse.cli import edits
from mirparse.cli.arguments import Options
from mirparse.cli.job import FileError, Job, Outcome, name_of
from mirparse.cli.script import load_script, run_script
from mirparse.core import checked_text
from mirparse.diagnostics import Diagnostic, MirError
from mirparse.patterns.reading import read_rule, require_build
from mirparse.patterns.renaming import read_renaming, rename, renumber
from mirparse.patterns.rewriting import rewrite

finish, failure = edits.summary, edits.failure


def prepare(options: Options) -> None:
    for rule in map(read_rule, options.rules or ()):
        require_build(options.llvm, rule.old, *rule.new)
    options.names = dict(map(read_renaming, options.renamings or ()))
    if options.apply:
        options.script = os.path.abspath(options.apply)
        load_script(options.script, options.apply)


def run(job: Job, path: str) -> Outcome:
    options, module = job.options, edits.module_to_edit(job, path)
    try:
        warnings = rewrite(module, *options.rules) if options.rules else []
        warnings += rename(module, options.names) if options.names else []
        if options.apply:
            warnings += run_script(options.script, options.apply, module)
        if options.renumber:
            renumber(module)
        original, text = module.original_text or "", checked_text(module, name_of(path))
        if options.llvm and text != original and not module.is_ir_test:
            warnings += _new_errors(job, name_of(path), original, text)
        return edits.delivered(job, path, original, text, warnings)
    except MirError:
        raise
    except ValueError as error:
        raise FileError(error) from None
    except (TypeError, AttributeError, KeyError) as error:
        if not options.apply:
            raise
        raise FileError(f"the script left a model that cannot be printed: {error}") from None


def _new_errors(job: Job, name: str, original: str, text: str) -> Iterator[Diagnostic]:
    """A warning for the first error of each kind that the edit has added, on a line of the result."""
    llvm, triple = job.options.llvm, job.options.triple
    errors = [each for each in mirparse.check(text, name, llvm, triple) if each.severity == "error"]
    known = mirparse.check(original, name, llvm, triple) if errors else []
    messages = {each.message for each in known}
    for code in Counter(each.code for each in errors) - Counter(each.code for each in known):
        error = min((each for each in errors if each.code == code), key=lambda each: each.message in messages)
        yield replace(
            error, severity="warning", message=f"{llvm} refuses the result: {error.message}", fix=None
        )
