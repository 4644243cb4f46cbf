"""Finds the pass from which two compilations of the same code differ for good."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from mirparse import alignment
from mirparse.comparing import Change, diff
from mirparse.core import MachineFunction
from mirparse.logs.pass_names import common_name
from mirparse.logs.pipeline import WHOLE_PIPELINE, PassRun, Pipeline, starts_a_pipeline
from mirparse.logs.snapshot import Snapshot
from mirparse.logs.timeline import History, histories, pass_label

Compare = Callable[[MachineFunction, MachineFunction], list[Change]]
Side = Literal["old", "new"]
Verdict = Literal["differs", "ends early", "missing", "not compared"]

_SIDES: tuple[Side, Side] = "old", "new"
# Analyses that edit the function. -print-changed shows that, but -print-after-all dumps after no analysis.
_ANALYSES = frozenset({"liveintervals", "livedebugvars", "livevars", "slotindexes"})


class Parting(NamedTuple):
    """Why a function is not the same in two logs.

    | verdict      | meaning                                                                      |
    | differs      | from `old` and `new` on, which `changes` compares                            |
    | ends early   | they agree until one log ends; the other, which `only_in` names, goes on     |
    | missing      | only the log that `only_in` names has it, and the other's snapshot is None   |
    | not compared | the logs share no pass for it, or `old` or `new` cannot be read              |
    """

    old: Snapshot | None
    new: Snapshot | None
    changes: list[Change]
    verdict: Verdict = "differs"
    pass_name: str | None = None  # to blame; None if the logs do not tell
    run: int = 1
    only_in: Side | None = None  # where the verdict is 'differs', the only log that runs the pass
    is_certain: bool = True  # False if passes that are not dumped ran just before, and may be the cause

    @property
    def pipeline(self) -> Pipeline:
        """The function and its passes, in the new log if that has it."""
        snapshot = self.new or self.old
        assert snapshot
        return snapshot.pipeline

    @property
    def cause(self) -> str:
        """A few words, which are the same for all functions with this cause."""
        other = "new" if self.only_in == "old" else "old"
        match self.verdict:
            case "missing":
                return f"only in the {self.only_in} log"
            case "ends early":
                last = getattr(self, other).point
                return f"the same until the {other} log ends, {last.when} {pass_label(last.name, last.run)}"
            case "not compared":
                is_unread = any(each and each.error for each in (self.old, self.new))
                return (
                    f"not compared, as {'a dump cannot be read' if is_unread else 'the logs share no pass'}"
                )
        if self.pass_name is None:
            point = self.new and self.new.point
            return f"differs {point.when} {point.name}" if point and point.name else "differs"
        name = pass_label(self.pass_name, self.run)
        if self.only_in:
            return f"differs from {name} on, which only the {self.only_in} log has"
        return f"differs from {name} on" + ", or from an earlier pass that is not dumped" * (
            not self.is_certain
        )


def partings(old: Iterable[Snapshot], new: Iterable[Snapshot], compare: Compare = diff) -> Iterator[Parting]:
    """One for each function that is not the same at the end, or that could not be compared."""
    olds, news = (
        {(each.name, each.pipeline.compilation, each.pipeline.is_excerpt): each for each in histories(log)}
        for log in (old, new)
    )
    if len(olds) == len(news) == 1 and any(name == "snippet" for name, *_ in olds | news):
        olds = dict(zip(news, olds.values(), strict=True))
    for key in news | olds:
        if key not in olds:
            yield Parting(None, news[key].snapshot(0), [], "missing", only_in="new")
        elif key not in news:
            yield Parting(olds[key].snapshot(0), None, [], "missing", only_in="old")
        elif parting := _Pair(olds[key], news[key], compare).parting():
            yield parting


def by_cause(found: Iterable[Parting]) -> dict[str, list[Parting]]:
    """The summary by pass: the partings of each cause, the commonest first."""
    groups: dict[str, list[Parting]] = {}
    for parting in found:
        groups.setdefault(parting.cause, []).append(parting)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


class _Point(NamedTuple):
    """A moment at which both functions are known, by its position in each pipeline."""

    old: int
    new: int
    only_in: Side | None = None
    is_certain: bool = True


class _Pair:
    """One function in both logs. Their pipelines are lined up, and compared from the end backwards."""

    def __init__(self, old: History, new: History, compare: Compare) -> None:
        self.old, self.new, self.compare = old, new, compare
        self.passes = _whole_passes(old), _whole_passes(new)
        self.shared = _shared_passes(*self.passes)

    def parting(self) -> Parting | None:
        old, new = self.old, self.new
        if not self.shared:
            return Parting(old.snapshot(-1), new.snapshot(-1), [], "not compared")
        points = list(self._points())
        blamed, compared = None, None
        for point in reversed(points):
            if (steps := self._steps(point)) != compared and self._are_same(*steps):
                break
            blamed, compared = point, steps
        return self._blame(blamed) if blamed else self._early_end(points[-1])

    def _steps(self, point: _Point) -> tuple[int, int]:
        return self.old.index_at(point.old), self.new.index_at(point.new)

    def _are_same(self, old_index: int, new_index: int) -> bool:
        if self.old.censuses[old_index][:2] != self.new.censuses[new_index][:2]:
            return False
        old, new = self.old.snapshot(old_index), self.new.snapshot(new_index)
        return old.text == new.text or self._changes(old, new) == []

    def _changes(self, old: Snapshot, new: Snapshot) -> list[Change] | None:
        return self.compare(old.function, new.function) if old.function and new.function else None

    def _snapshots(self, point: _Point) -> tuple[Snapshot, Snapshot]:
        old_index, new_index = self._steps(point)
        return self.old.snapshot(old_index).unparsed(point.old), self.new.snapshot(new_index).unparsed(
            point.new
        )

    def _blame(self, point: _Point) -> Parting:
        changes = self._changes(*self._snapshots(point))
        old, new = self._snapshots(point)  # without their models, so that partings can be kept
        if changes is None:
            return Parting(old, new, [], "not compared")
        maker = self.passes[0][point.old] if point.only_in == "old" else self.passes[1][point.new]
        if maker.when == "before":  # which passes ran since the dump before is unknown
            return Parting(old, new, changes, is_certain=False)
        return Parting(old, new, changes, "differs", maker.name, maker.run, point.only_in, point.is_certain)

    def _early_end(self, last: _Point) -> Parting | None:
        """The logs agree as far as both go. One of them may go on to change the function."""
        for side, name in enumerate(_SIDES):
            later = range(last[side] + 1, len(self.passes[side]))  # type: ignore[operator]
            if any(self._changes_it(side, n) and not self._may_run_unseen(side, n) for n in later):
                return Parting(*self._snapshots(last), [], "ends early", only_in=name)
        return None

    def _points(self) -> Iterator[_Point]:
        """The shared passes, and those that change the function and that only one log runs."""
        at = list(self.shared[0])
        first = self.passes[1][at[1]]
        yield _Point(at[0], at[1], is_certain=first.name is None or starts_a_pipeline(first))
        for following in [*self.shared[1:], None]:
            for side, name in enumerate(_SIDES):
                stop = following[side] if following else len(self.passes[side])
                for position in range(at[side] + 1, stop):
                    if self._changes_it(side, position) and self._is_one_sided(side, position, following):
                        at[side] = position
                        yield _Point(at[0], at[1], name)
            if following:
                at = list(following)
                yield _Point(at[0], at[1], is_certain=self._is_complete(0) and self._is_complete(1))

    def _history(self, side: int) -> History:
        return self.new if side else self.old

    def _changes_it(self, side: int, position: int) -> bool:
        history = self._history(side)
        return history.index_at(position) != history.index_at(position - 1)

    def _is_one_sided(self, side: int, position: int, following: alignment.Pair | None) -> bool:
        """Whether the other log's silence shows that this pass did nothing there."""
        other = 1 - side
        pipeline = self._history(other).pipeline
        if following is None:  # only -print-changed=quiet ends without naming its last passes
            return pipeline.dumps_only_changes and not (pipeline.names_every_pass or pipeline.is_filtered)
        if not self._changes_it(other, following[other]):
            return True
        return self._is_complete(other, beside=side) and not self._may_run_unseen(side, position)

    def _is_complete(self, side: int, beside: int | None = None) -> bool:
        """Whether a log dumps every pass, and not only some that -print-after names."""
        pipeline = self._history(side).pipeline
        if pipeline.dumps_only_changes:
            return not pipeline.is_filtered
        has_most = beside is not None and 2 * len(self.shared) >= len(self.passes[beside])
        return has_most or len(self.passes[side]) >= WHOLE_PIPELINE

    def _may_run_unseen(self, side: int, position: int) -> bool:
        """Whether this is a pass that -print-changed shows and the other log's -print-after-all would not."""
        point = self.passes[side][position]
        styles = [self._history(each).pipeline.dumps_only_changes for each in (side, 1 - side)]
        has_ids = any(each.id for each in self.passes[side])
        return styles == [True, False] and has_ids and (point.id is None or point.id in _ANALYSES)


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


def _shared_passes(old: list[PassRun], new: list[PassRun]) -> list[alignment.Pair]:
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
