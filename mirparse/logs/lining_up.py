"""Which pass of one log is which of another, and the moments at which a function is known in both."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from mirparse import alignment
from mirparse.logs.pass_names import common_name
from mirparse.logs.pipeline import WHOLE_PIPELINE, PassRun, starts_a_pipeline
from mirparse.logs.timeline import History

Side = Literal["old", "new"]

SIDES: tuple[Side, Side] = "old", "new"
# Analyses that edit the function. Whether a log dumps after them hangs on its style and its release.
_ANALYSES = frozenset({"liveintervals", "livedebugvars", "livevars", "slotindexes"})


class Point(NamedTuple):
    """A moment at which both functions are known, by its position in each pipeline."""

    old: int
    new: int
    only_in: Side | None = None  # the only log that runs its pass there
    is_certain: bool = True


class Lineup:
    """One function in both logs."""

    def __init__(self, old: History, new: History) -> None:
        self.histories, self.passes = (old, new), (_whole_passes(old), _whole_passes(new))
        self.shared = shared_passes(*self.passes)
        points = list(self._points()) if self.shared else []
        # What an analysis did shows at the next pass, which both logs have run it for.
        self.points = [each for each in points if not self._is_analysis(each)] or points

    def pass_at(self, point: Point) -> PassRun:
        return self.passes[0][point.old] if point.only_in == "old" else self.passes[1][point.new]

    def unseen_at(self, point: Point) -> list[PassRun | None]:
        """In each log, the pass with no dump of its own whose work shows there."""
        return [each.pipeline.unseen.get(n) for each, n in zip(self.histories, point[:2], strict=True)]

    def steps_at(self, point: Point) -> tuple[int, int]:
        return self.histories[0].index_at(point.old), self.histories[1].index_at(point.new)

    def runs_elsewhere(self, point: Point) -> bool:
        """Whether the log that lacks a pass at this point has it at one that this log lacks."""
        other = int(point.only_in == "old")
        unshared = set(range(len(self.passes[other]))).difference(pair[other] for pair in self.shared)
        return any(self.passes[other][each].name == self.pass_at(point).name for each in unshared)

    def side_that_goes_on(self) -> Side | None:
        """The log, if any, that still changes the function after the last point."""
        for side, last in enumerate((self.points[-1].old, self.points[-1].new)):
            later = range(last + 1, len(self.passes[side]))
            if any(self._changes_it(side, n) and not self._may_run_unseen(side, n) for n in later):
                return SIDES[side]
        return None

    def _is_analysis(self, point: Point) -> bool:
        return common_name(self.pass_at(point).name or "") in _ANALYSES

    def _points(self) -> Iterator[Point]:
        """The shared passes, and those that change the function and that only one log runs."""
        at = list(self.shared[0])
        first = self.passes[1][at[1]]
        yield Point(at[0], at[1], is_certain=first.name is None or starts_a_pipeline(first))
        for following in [*self.shared[1:], None]:
            for side, name in enumerate(SIDES):
                stop = following[side] if following else len(self.passes[side])
                for position in range(at[side] + 1, stop):
                    if self._changes_it(side, position) and self._is_one_sided(side, position, following):
                        at[side] = position
                        yield Point(at[0], at[1], name)
            if following:
                at = list(following)
                yield Point(at[0], at[1], is_certain=self._is_complete(0) and self._is_complete(1))

    def _changes_it(self, side: int, position: int) -> bool:
        history = self.histories[side]
        return history.index_at(position) != history.index_at(position - 1)

    def _is_one_sided(self, side: int, position: int, following: alignment.Pair | None) -> bool:
        """Whether the other log's silence shows that this pass did nothing there."""
        other = 1 - side
        pipeline = self.histories[other].pipeline
        if following is None:  # only -print-changed=quiet ends without naming its last passes
            return pipeline.dumps_only_changes and not (pipeline.names_every_pass or pipeline.is_filtered)
        if not self._changes_it(other, following[other]):
            return True
        return self._is_complete(other, beside=side) and not self._may_run_unseen(side, position)

    def _is_complete(self, side: int, beside: int | None = None) -> bool:
        """Whether a log dumps every pass, and not only some that -print-after names."""
        pipeline = self.histories[side].pipeline
        if pipeline.dumps_only_changes:
            return not pipeline.is_filtered
        has_most = beside is not None and 2 * len(self.shared) >= len(self.passes[beside])
        return has_most or len(self.passes[side]) >= WHOLE_PIPELINE

    def _may_run_unseen(self, side: int, position: int) -> bool:
        """Whether this is a pass that the other log may have run without a dump."""
        point = self.passes[side][position]
        styles = [self.histories[each].pipeline.dumps_only_changes for each in (side, 1 - side)]
        has_ids = any(each.id for each in self.passes[side])
        return point.id in _ANALYSES or (styles == [True, False] and has_ids and point.id is None)


def _whole_passes(history: History) -> list[PassRun]:
    """A dump that was cut off would differ from anything, so it is left out unless it is the only one."""
    last = history.snapshot(-1)
    passes = history.pipeline.passes[: last.position if last.is_cut_off and last.position else None]
    if len(passes) >= WHOLE_PIPELINE and all(each.when == "before" for each in passes):
        # In -print-before-all, each dump is also the one after the pass before.
        return [PassRun(), *(each._replace(when="after") for each in passes[:-1])]
    return passes


def _common_keys(passes: list[PassRun]) -> list[tuple[str, str]]:
    return [(each.when, common_name(each.name or "")) for each in passes]


def shared_passes(old: list[PassRun], new: list[PassRun]) -> list[alignment.Pair]:
    if len(old) == len(new) == 1 and None in (old[0].name, new[0].name):
        return [(0, 0)]  # a lone dump with no banner may be from any pass
    if any(each.id for each in old) != any(each.id for each in new):  # one is from the new pass manager
        return alignment.matches(_common_keys(old), _common_keys(new))
    # Releases have renamed both ids and titles, but seldom both at once.
    ids = {each.title: each.name for each in new}
    names = set(ids.values())
    old_keys = [
        (each.when, each.name if each.name in names else ids.get(each.title, each.name)) for each in old
    ]
    return alignment.matches(old_keys, [(each.when, each.name) for each in new])
