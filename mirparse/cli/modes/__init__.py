"""What each mode does with one file. Only the mode in use is imported."""

from importlib import import_module

from mirparse.cli.job import FileError, Job, Outcome, cannot_read, name_of
from mirparse.diagnostics import MirError

# The module that has each mode's function, `<mode>_file`.
_MODULES = {
    "print": "printing",
    "dump": "views",
    "json": "views",
    "cfg": "views",
    "check": "checking",
    "roundtrip": "checking",
    "apply": "applying",
    "diff": "comparing",
}


def run_mode(job: Job, path: str) -> Outcome:
    mode = job.options.mode
    try:
        outcome: Outcome = getattr(import_module(f"{__name__}.{_MODULES[mode]}"), f"{mode}_file")(job, path)
    except MirError as error:
        return Outcome(path, "unreadable", messages=job.err.diagnostic(error.diagnostic))
    except OSError as error:
        return Outcome(
            path, "unreadable", messages=job.err.error(error.filename or name_of(path), cannot_read(error))
        )
    except FileError as error:
        return Outcome(path, "failed", messages=job.err.error(name_of(path), str(error)))
    return outcome
