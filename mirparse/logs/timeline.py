"""Which pass did what to each function."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from mirparse.analysis.loops import loops
from mirparse.comparing import Change, diff
from mirparse.logs.census import Census, CensusTaker, code_of, codeless_in
from mirparse.logs.pipeline import BEFORE, WHOLE_PIPELINE, PassRun, Pipeline, starts_a_pipeline
from mirparse.logs.snapshot import Snapshot


class Step(NamedTuple):
    """A function's first snapshot, or one that differs from the one before it."""

    snapshot: Snapshot
    previous: Snapshot | None
    pass_name: str | None  # of the pass that made the difference; its title if it has no id
    run: int  # which of that pass's runs on this function, from 1
    census: Census
    before: Census | None

    @property
    def label(self) -> str:
        """The pass as --pass takes it, such as 'greedy,2'."""
        point = self.snapshot.point
        if self.pass_name:
            return pass_label(self.pass_name, self.run)
        if self.previous is None:
            return "(start)"
        return f"(before {pass_label(point.name, point.run)})" if point.name else "(no banner)"

    @property
    def is_alone(self) -> bool:
        """Whether the log shows that no other pass ran between the two dumps."""
        pipeline, point = self.snapshot.pipeline, self.snapshot.point
        earlier = pipeline.passes[self.snapshot.position - 1]
        if (earlier.when, earlier.name, point.when) == ("before", point.name, "after"):
            return True
        if pipeline.dumps_only_changes:
            return not pipeline.is_filtered
        return len(pipeline.passes) >= WHOLE_PIPELINE or starts_a_pipeline(pipeline.passes[0])

    def changes(self, *, context: int = 0, ignore: Iterable[str] = ()) -> list[Change] | None:
        """What the pass did, with moves. None for a first step, and where a dump cannot be read."""
        old, new = self.previous and self.previous.function, self.snapshot.function
        if not (old and new):
            return None
        return diff(old, new, context=context, ignore=ignore, moves=True, keeps_numbers=True)

    def is_by(self, name: str, run: int | None = None) -> bool:
        """Whether the pass with this id or title made it."""
        if name.startswith(BEFORE):
            return self.snapshot.point.is_named(name, run)
        return maker_of(self.snapshot.pipeline, self.snapshot.position).is_named(name, run)


def pass_label(name: str | None, run: int) -> str:
    return f"{name},{run}" if name and run > 1 else name or ""


def maker_of(pipeline: Pipeline, position: int) -> PassRun:
    """The pass whose work shows at a point. With -print-before, the dump before announced it."""
    point = pipeline.unseen.get(position, pipeline.passes[position])
    if point.when == "after":
        return point
    if position and pipeline.passes[position - 1].when == "before":
        return pipeline.passes[position - 1]._replace(when="after")
    return PassRun()


class History:
    """All that a log shows of one function. The dumps stay in a temporary file until they are asked for."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.censuses: list[Census] = []  # one for each step
        self._snapshots: list[Snapshot] = []  # likewise; none is ever parsed, so that no model is kept
        self._codeless: list[int] = []  # likewise
        self._taker = CensusTaker(pipeline.spill_slots)
        self._code = 0  # the hash of the last step's

    @property
    def name(self) -> str:
        """The function's name."""
        return self.pipeline.name

    @property
    def label(self) -> str:
        """The name to show: demangled, and numbered if the log compiles it twice."""
        return self.pipeline.label

    @property
    def census(self) -> Census:
        """At the end of the log."""
        return self.censuses[self._last_whole]

    @property
    def _last_whole(self) -> int:
        return -2 if self._snapshots[-1].is_cut_off and self._snapshots[1:] else -1

    def census_in_loops(self) -> Census:
        """The part of `census` that is in loops."""
        snapshot = self.snapshot(self._last_whole)
        found = loops(snapshot.function) if snapshot.function else ()
        blocks = {block.number for loop in found for block in loop.blocks}
        return self._taker.take(code_of(snapshot.text), snapshot.properties, blocks)

    def emitted(self, index: int | None = None) -> Census:
        """A step's census, or else `census`, without the instructions that give no code."""
        index = self._last_whole if index is None else index
        census = self.censuses[index]
        return census._replace(instructions=census.instructions - self._codeless[index])

    @property
    def growth(self) -> int:
        """How many instructions it gained from its first snapshot with any."""
        return self.census.instructions - next(
            (each.instructions for each in self.censuses if each.blocks), 0
        )

    @property
    def spills_are_estimated(self) -> bool:
        """True if no dump from before register allocation tells spill slots from other stack objects."""
        return self._taker.is_estimated

    def steps(self) -> Iterator[Step]:
        """Each step's `previous` is the snapshot of the step before, so a walk parses each dump once."""
        previous = None
        for index, snapshot in enumerate(self._snapshots):
            step = self.step(index, snapshot.unparsed(), previous)
            yield step
            previous = step.snapshot

    def step(self, index: int, snapshot: Snapshot, previous: Snapshot | None) -> Step:
        maker = maker_of(self.pipeline, snapshot.position)
        before = self.censuses[index - 1] if index else None
        return Step(snapshot, previous, maker.name, maker.run, self.censuses[index], before)

    def index_at(self, position: int) -> int:
        """The index of the step in force at a position in the pipeline; -1 before the first."""
        return bisect_right(self._snapshots, position, key=lambda snapshot: snapshot.position) - 1

    def snapshot(self, index: int) -> Snapshot:
        return self._snapshots[index].unparsed()

    def add(self, snapshot: Snapshot) -> bool:
        """True if it is a step."""
        code = code_of(snapshot.text)
        if self.censuses and hash(code) == self._code and not snapshot.complaints:
            return False
        self._code = hash(code)
        self.censuses.append(self._taker.take(code, snapshot.properties))
        self._codeless.append(codeless_in(code))
        self._snapshots.append(snapshot.spooled())
        return True


def _record(snapshots: Iterable[Snapshot], found: dict[Pipeline, History]) -> Iterator[Step]:
    last: Snapshot | None = None
    for snapshot in snapshots:
        pipeline = snapshot.pipeline
        history = found.get(pipeline) or found.setdefault(pipeline, History(pipeline))
        previous, last = last if last and last.pipeline is pipeline else None, snapshot
        if previous and previous.text == snapshot.text and not snapshot.complaints:
            continue  # most dumps end here
        if history.add(snapshot):
            index = len(history.censuses) - 1
            yield history.step(index, snapshot, previous or (history.snapshot(index - 1) if index else None))


def timeline(snapshots: Iterable[Snapshot]) -> Iterator[Step]:
    """In the log's order, as it is read."""
    return _record(snapshots, {})


def histories(snapshots: Iterable[Snapshot]) -> list[History]:
    """One for each function, in the order of their first dumps."""
    found: dict[Pipeline, History] = {}
    for _ in _record(snapshots, found):
        pass
    return list(found.values())


RANKINGS: dict[str, Callable[[History], tuple[int, ...]]] = {
    "size": lambda history: (history.census.instructions,),
    "growth": lambda history: (history.growth,),
    "spills": lambda history: (history.census.spills + history.census.reloads, history.census.instructions),
}


def ranking(functions: Iterable[History], by: str = "size") -> list[History]:
    """The largest first: by 'size', 'growth', or 'spills' with reloads."""
    if by not in RANKINGS:
        raise ValueError(f"cannot rank by '{by}'; expected any of {', '.join(RANKINGS)}")
    return sorted(functions, key=RANKINGS[by], reverse=True)
