"""--rewrite, --rename, --apply and --renumber, which are applied in that order."""

import os

from mirparse.cli import edits
from mirparse.cli.arguments import Options
from mirparse.cli.job import FileError, Job, Outcome
from mirparse.cli.script import load_script, run_script
from mirparse.diagnostics import MirError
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
        return edits.edited(job, path, module, warnings)
    except MirError:
        raise
    except ValueError as error:
        raise FileError(error) from None
    except (TypeError, AttributeError, KeyError) as error:
        if not options.apply:
            raise
        raise FileError(f"the script left a model that cannot be printed: {error}") from None
