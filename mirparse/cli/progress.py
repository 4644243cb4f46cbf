"""The progress bar of the modes that take long."""

from collections.abc import Iterable, Iterator

from mirparse.cli.job import Outcome


def with_progress(outcomes: Iterable[Outcome], total: int) -> Iterator[Outcome]:
    from rich.console import Console  # slow to import, and needed only on a terminal
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    # No refresh thread, as worker processes are forked while this runs.
    progress = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = progress.add_task("", total=total)
    with progress:
        for done, outcome in enumerate(outcomes, 1):
            progress.update(task, completed=done, refresh=done % 16 == 0)
            if outcome.messages or any(outcome.output):
                progress.stop()  # something is about to be printed
            yield outcome
            progress.start()
