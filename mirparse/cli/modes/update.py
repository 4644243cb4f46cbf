"""--update-checks."""

import shutil

from mirparse import limits
from mirparse.cli import edits
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.job import FileError, Job, Outcome, name_of
from mirparse.core import checked_text
from mirparse.lit.errors import UpdateError
from mirparse.lit.updating import update_checks

finish, failure = edits.summary, edits.failure


def prepare(options: Options) -> None:
    options.llc = options.llc or (options.llvm and options.llvm.llc) or "llc"
    if not shutil.which(options.llc):
        raise UsageError(f"cannot find the program '{options.llc}'; name it with --llc")


def run(job: Job, path: str) -> Outcome:
    module = edits.module_to_edit(job, path)
    try:
        warnings = update_checks(module, job.options.llc, timeout=job.options.timeout or limits.LLC_SECONDS)
    except UpdateError as error:
        raise FileError(error) from None
    return edits.delivered(
        job, path, module.original_text or "", checked_text(module, name_of(path)), warnings
    )
