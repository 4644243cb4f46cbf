"""Finds the pass from which two compilations of the same code differ for good."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from mirparse import alignment
from mirparse.comparing import Change, diff
from mirparse.logs.gaps import Ending, Moment, moments, start_of_gap, worsening
from mirparse.logs.ir_stages import IRStage
from mirparse.logs.lining_up import SIDES, Lineup, Point, Side, shared_passes
from mirparse.logs.pipeline import PassRun, Pipeline, starts_a_pipeline
from mirparse.logs.snapshot import Snapshot
from mirparse.logs.spill_slots import is_allocator
from mirparse.logs.timeline import History, histories, pass_label

Verdict = Literal["differs", "ends early", "missing", "not compared"]
Pair = tuple[History | None, History | None]

NO_GROUNDS = ("liveness", "ir", "masks")  # which each release spells in its own way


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
    has_moved: bool = False  # both logs run the pass, but at different places
    is_in_ir: bool = False  # the IR differs before any machine pass runs
    endings: tuple[Ending | None, Ending | None] = None, None
    timeline: Sequence[Moment] = ()
    gap_from: str | None = None  # the pass from which one side stays the larger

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
        point = self.new.point if self.new else PassRun()
        if self.pass_name is None and self.is_in_ir:
            return "differs already in the first IR that the logs show"
        if self.pass_name is None:
            return f"differs {point.when} {point.name}" if point.name else "differs"
        start = f"differs from {'the IR pass ' * self.is_in_ir}{pass_label(self.pass_name, self.run)} on"
        if self.has_moved or self.only_in:
            return f"{start}, which {'has moved' if self.has_moved else f'only the {self.only_in} log has'}"
        if starts_a_pipeline(point) and not self.is_certain:
            return f"{start}, or already in the IR, which the logs do not show"
        return start + ", or from an earlier pass that is not dumped" * (not self.is_certain)


def partings(
    old: Iterable[Snapshot], new: Iterable[Snapshot], ignore: Iterable[str] = ()
) -> Iterator[Parting]:
    """One for each function that is not the same at the end, or that could not be compared. Worst first."""
    ignore = list(ignore)
    return filter(None, (parting_of(each, ignore) for each in paired(histories(old), histories(new))))


def paired(old: list[History], new: list[History]) -> list[Pair]:
    """Each function in both logs, the one that got worst first."""
    olds, news = (
        {(each.name, each.pipeline.compilation, each.pipeline.is_excerpt): each for each in log}
        for log in (old, new)
    )
    if len(olds) == len(news) == 1 and any(name == "snippet" for name, *_ in olds | news):
        olds = dict(zip(news, olds.values(), strict=True))
    pairs = [(olds.get(key), news.get(key)) for key in news | olds]
    return sorted(
        pairs,
        key=lambda pair: (
            (0, -worsening(pair[0].emitted(), pair[1].emitted())) if pair[0] and pair[1] else (1, 0)
        ),
    )


def parting_of(pair: Pair, ignore: Iterable[str] = (), context: int = 0) -> Parting | None:
    old, new = pair
    if old and new:
        found = _Search(Lineup(old, new), [*NO_GROUNDS, *ignore], context).parting()
    else:
        first, second = (each.snapshot(0) if each else None for each in pair)
        found = Parting(first, second, [], "missing", only_in="old" if old else "new")
    return found and found._replace(
        endings=(Ending.of(old) if old else None, Ending.of(new) if new else None)
    )


class _Search:
    """Compares from the end backwards."""

    def __init__(self, lineup: Lineup, ignore: list[str], context: int) -> None:
        self.lineup, self.ignore, self.context = lineup, ignore, context
        self.old, self.new = lineup.histories

    def parting(self) -> Parting | None:
        lineup = self.lineup
        if not lineup.points:
            return Parting(self.old.snapshot(-1), self.new.snapshot(-1), [], "not compared")
        blamed, compared = None, None
        for point in reversed(lineup.points):
            if (steps := lineup.steps_at(point)) != compared and self._are_same(*steps):
                break
            blamed, compared = point, steps
        if blamed:
            timeline = moments(lineup)
            return self._blame(blamed)._replace(timeline=timeline, gap_from=start_of_gap(timeline))
        side = lineup.side_that_goes_on()
        return side and Parting(*self._snapshots(lineup.points[-1]), [], "ends early", only_in=side)

    def _are_same(self, old_index: int, new_index: int) -> bool:
        if self.old.emitted(old_index)[:2] != self.new.emitted(new_index)[:2]:
            return False
        old, new = self.old.snapshot(old_index), self.new.snapshot(new_index)
        return old.text == new.text or self._changes(old, new) == []

    def _changes(self, old: Snapshot, new: Snapshot) -> list[Change] | None:
        if not (old.function and new.function):
            return None
        return diff(old.function, new.function, context=self.context, ignore=self.ignore, moves=True)

    def _snapshots(self, point: Point) -> tuple[Snapshot, Snapshot]:
        old, new = self.lineup.steps_at(point)
        return self.old.snapshot(old).unparsed(point.old), self.new.snapshot(new).unparsed(point.new)

    def _blame(self, point: Point) -> Parting:
        lineup, changes = self.lineup, self._changes(*self._snapshots(point))
        old, new = self._snapshots(point)  # without their models, so that partings can be kept
        if changes is None:
            return Parting(old, new, [], "not compared")
        found, maker = Parting(old, new, changes, is_certain=point.is_certain), lineup.pass_at(point)
        unseen = lineup.unseen_at(point)
        if made := unseen[0] or unseen[1]:
            return found._replace(pass_name=made.name, only_in=None if all(unseen) else SIDES[not unseen[0]])
        if maker.when == "before":  # which passes ran since the dump before is unknown
            return found._replace(is_certain=False)
        if point.only_in and lineup.runs_elsewhere(point):
            return found._replace(pass_name=maker.name, run=maker.run, has_moved=True)
        if (
            "rewrit" in (maker.name or "").lower() and not point.only_in
        ):  # which only spells out the assignment
            earlier = reversed(lineup.passes[1][: point.new])
            maker = next((each for each in earlier if is_allocator(each.name)), maker)
        found = found._replace(pass_name=maker.name, run=maker.run, only_in=point.only_in)
        firsts = [each[0] for each in lineup.passes]
        if point == lineup.points[0] and not starts_a_pipeline(maker) and all(map(starts_a_pipeline, firsts)):
            return found._replace(pass_name=firsts[1].name, run=1, only_in="new", is_certain=True)
        if all(
            map(starts_a_pipeline, lineup.passes[1][: point.new + 1])
        ):  # a target may have several selectors
            return _with_ir(found, old.ir_stages, new.ir_stages)
        return found


def _with_ir(found: Parting, old: list[IRStage], new: list[IRStage]) -> Parting:
    """For functions that differ as soon as they are machine code."""
    if not (old and new):
        return found._replace(is_certain=False)
    if old[-1].shape == new[-1].shape:
        return found
    shared = shared_passes([each.point for each in old], [each.point for each in new])
    found = found._replace(pass_name=None, run=1, is_in_ir=True)
    agreeing = [number for number, (x, y) in enumerate(shared) if old[x].shape == new[y].shape]
    if not agreeing:
        return found
    same = old[shared[agreeing[-1]][0]].shape
    olds, news = list(alignment.gaps(shared, len(old), len(new)))[agreeing[-1] + 1]
    for side, stages, lone in zip(SIDES, (old, new), (olds, news), strict=True):
        for stage in (stages[each] for each in lone if stages[each].shape != same):
            return found._replace(pass_name=stage.point.name, run=stage.point.run, only_in=side)
    return found._replace(pass_name=new[news.stop].point.name, run=new[news.stop].point.run)
