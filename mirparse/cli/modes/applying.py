"""--apply."""

import os

import mirparse
from mirparse.cli.job import FileError, Job, Outcome, name_of
from mirparse.cli.script import ScriptError, run_script
from mirparse.printing.saving import require_readable
from mirparse.views.patch import unified_diff


def apply_file(job: Job, path: str) -> Outcome:
    module = job.parse(path)
    assert module.source and job.options.apply
    original = module.source.text
    try:
        run_script(job.options.apply, module)
        if (text := mirparse.unparse(module)) == original:
            return Outcome(path)
        require_readable(module, text, name_of(path))
    except ScriptError as error:
        raise FileError(error) from None
    except (TypeError, AttributeError, KeyError) as error:
        raise FileError(f"the script left a model that cannot be printed: {error}") from None
    if job.options.in_place:
        return Outcome(path, "changed", rewritten=text)
    name = name_of(path) if path == "-" else os.path.relpath(os.path.realpath(path))
    return Outcome(path, "changed", list(map(job.out.patch_line, unified_diff(original, text, name))))
