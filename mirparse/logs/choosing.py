"""Chooses among a log's snapshots, as they stream by."""

from collections.abc import Iterable, Iterator

from mirparse.logs.pipeline import PassRun, Pipeline
from mirparse.logs.snapshot import Snapshot
from mirparse.logs.timeline import maker_of


class _Latest(dict[Pipeline, Snapshot]):
    """Each function's latest snapshot. Only one of them is in memory."""

    newest: Snapshot | None = None

    def add(self, snapshot: Snapshot) -> None:
        if self.newest and self.newest.pipeline is not snapshot.pipeline:
            self[self.newest.pipeline] = self.newest.spooled()
        self[snapshot.pipeline] = self.newest = snapshot


def after_pass(snapshots: Iterable[Snapshot], name: str, run: int | None = None) -> Iterator[Snapshot]:
    """The snapshots after the pass with this id or title: after all its runs, or after the nth.

    Where -print-changed says that the pass changed nothing, the dump before stands for it.
    With -print-before-all, the next dump does.
    """

    def unchanged(snapshot: Snapshot, stop: int) -> Iterator[Snapshot]:
        for position in range(snapshot.position + 1, stop):
            if snapshot.pipeline.passes[position].is_named(name, run):
                yield snapshot.unparsed(position)

    latest = _Latest()
    stand_ins: dict[Pipeline, list[Snapshot]] = {}  # held until it is clear that no pass ran unseen
    for snapshot in snapshots:
        pipeline = snapshot.pipeline
        if earlier := latest.get(pipeline):
            yield from unchanged(earlier, snapshot.position)
        if snapshot.point.is_named(name, run):
            yield snapshot
        elif (maker := maker_of(pipeline, snapshot.position)).is_named(name, run):
            stand_in = snapshot.spooled()
            stand_in.point = maker
            stand_ins.setdefault(pipeline, []).append(stand_in)
        if pipeline in stand_ins and (pipeline.dumps_before_all or snapshot.position in pipeline.unseen):
            yield from stand_ins.pop(pipeline)
        latest.add(snapshot)
    for pipeline, snapshot in latest.items():
        yield from unchanged(snapshot, len(pipeline.passes))


def points_shown(pipeline: Pipeline) -> set[PassRun]:
    """The points at which `after_pass` has a snapshot of this function."""
    positions = range(len(pipeline.passes)) if pipeline.dumps_before_all else pipeline.unseen
    return {*pipeline.passes, *(maker_of(pipeline, position) for position in positions)}


def last_of_each(snapshots: Iterable[Snapshot]) -> list[Snapshot]:
    """The last dump of each function, and every excerpt."""
    latest, excerpts = _Latest(), []
    for snapshot in snapshots:
        if snapshot.pipeline.is_excerpt:
            excerpts.append(snapshot)
        else:
            latest.add(snapshot)
    return [*latest.values(), *excerpts]
