"""--json."""

from collections.abc import Iterator

from mirparse.cli.inputs import View, has_run_lines, shown
from mirparse.cli.job import Job, Outcome, name_of
from mirparse.views.json import joined, json_pieces


def run(job: Job, path: str) -> Outcome:
    def pieces(view: View) -> Iterator[str]:
        return json_pieces(view.module, view.functions, name_of(path), view.snapshots, not view.share.start)

    return shown(job, path, pieces, lambda text: not has_run_lines(text), joined)
