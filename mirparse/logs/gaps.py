"""How much worse a function ends in one log than in another, and from which pass."""

from typing import NamedTuple

from mirparse.logs.census import Census
from mirparse.logs.lining_up import Lineup
from mirparse.logs.timeline import History, pass_label


class Ending(NamedTuple):
    """What a function has at the end of a log."""

    emitted: int  # instructions, without those that give no code, such as CFI and KILL
    spills: int
    reloads: int
    spills_in_loops: int
    reloads_in_loops: int
    instructions: int

    @classmethod
    def of(cls, history: History) -> "Ending":
        census = history.census
        looping = history.census_in_loops() if census.spills or census.reloads else Census()
        traffic = census.spills, census.reloads, looping.spills, looping.reloads
        return cls(history.emitted().instructions, *traffic, census.instructions)


class Moment(NamedTuple):
    """What both sides would emit after a pass that changed the function in either log."""

    label: str
    old: Census
    new: Census
    changed: tuple[bool, bool]


def worsening(old: Census, new: Census) -> int:
    """A spill or a reload counts as two instructions."""
    return sum(new) - new.blocks - (sum(old) - old.blocks)


def moments(lineup: Lineup) -> list[Moment]:
    found, before = [], (-1, -1)
    for point in lineup.points:
        if (steps := lineup.steps_at(point)) != before:
            censuses = (history.emitted(step) for history, step in zip(lineup.histories, steps, strict=True))
            point_pass = next(filter(None, lineup.unseen_at(point)), lineup.pass_at(point))
            changed = steps[0] != before[0], steps[1] != before[1]
            found.append(
                Moment(pass_label(point_pass.name, point_pass.run), next(censuses), next(censuses), changed)
            )
        before = steps
    return found


def start_of_gap(timeline: list[Moment]) -> str | None:
    """The pass from which the gap stays above half of what it is in the end."""
    final, start = worsening(timeline[-1].old, timeline[-1].new), None
    for moment in reversed(timeline) if final else ():
        if worsening(moment.old, moment.new) / final <= 0.5:
            break
        start = moment.label
    return start or None
