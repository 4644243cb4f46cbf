"""Chooses among a log's snapshots, as they stream by."""

from collections.abc import Iterable, Iterator

from mirparse.logs.pipeline import Pipeline
from mirparse.logs.snapshot import Snapshot


class _Latest(dict[Pipeline, Snapshot]):
    """Each function's latest snapshot. Only one of them is in memory."""

    newest: Snapshot | None = None

    def add(self, snapshot: Snapshot) -> None:
        if self.newest and self.newest.pipeline is not snapshot.pipeline:
            self[self.newest.pipeline] = self.newest.spooled()
        self[snapshot.pipeline] = self.newest = snapshot


def after_pass(snapshots: Iterable[Snapshot], name: str, run: int | None = None) -> Iterator[Snapshot]:
    """Those that a pass's id or title heads: of all its runs on each function, or of the nth.

    Where -print-changed says that the pass changed nothing, the dump before stands for it.
    """

    def unchanged(snapshot: Snapshot, stop: int) -> Iterator[Snapshot]:
        for position in range(snapshot.position + 1, stop):
            if snapshot.pipeline.passes[position].is_named(name, run):
                yield snapshot.unparsed(position)

    latest = _Latest()
    for snapshot in snapshots:
        if earlier := latest.get(snapshot.pipeline):
            yield from unchanged(earlier, snapshot.position)
        if snapshot.point.is_named(name, run):
            yield snapshot
        latest.add(snapshot)
    for pipeline, snapshot in latest.items():
        yield from unchanged(snapshot, len(pipeline.passes))


def last_of_each(snapshots: Iterable[Snapshot]) -> list[Snapshot]:
    """The last dump of each function, and every excerpt."""
    latest, excerpts = _Latest(), []
    for snapshot in snapshots:
        if snapshot.pipeline.is_excerpt:
            excerpts.append(snapshot)
        else:
            latest.add(snapshot)
    return [*latest.values(), *excerpts]
