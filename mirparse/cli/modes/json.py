"""--json."""

from mirparse.cli.inputs import open_input, view_of
from mirparse.cli.job import Job, Outcome, name_of
from mirparse.views.json import json_pieces


def run(job: Job, path: str) -> Outcome:
    view = view_of(job, open_input(job, path))
    if job.options.functions and not view.functions and not view.log:
        return Outcome(path, "skipped")
    return view.outcome(path, json_pieces(view.module, view.functions, name_of(path), view.snapshots))
