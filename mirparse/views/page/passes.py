"""The page of `--passes`: what each pass did to each function."""

from collections.abc import Collection, Iterable, Iterator

from mirparse.logs.census import Census
from mirparse.logs.heirs import heirs
from mirparse.logs.timeline import History, Step, maker_of
from mirparse.views.page.document import Page, counted
from mirparse.views.page.entry import Packer, Pass, Screen

_COLUMNS = ("passes", "growth", *Census._fields)


def passes_page(
    filename: str, functions: Iterable[tuple[History, Iterable[Step]]], ignore: Collection[str] = ()
) -> Page:
    """Each function comes with those of its steps that are to be shown."""
    entries = []
    for history, steps in functions:
        packer = Packer()
        screens = {}  # by the index of the step
        for step in steps:
            screens[history.index_at(step.snapshot.position)] = len(packer.screens)
            screen = packer.add(_screen(packer, step, ignore))
            if history.spills_are_estimated:
                screen.remark += " · spills are estimated: no dump is from before register allocation"
        if packer.screens:
            packer.passes += _passes(history, screens)
            figures = len(packer.screens), history.growth, *history.census
            entries.append(packer.entry(history.name, history.label, figures))
    summary = f"{counted(len(entries), 'function')}, and the passes that changed each"
    return Page("passes", filename, summary if entries else "No pass fits.", _COLUMNS, entries)


def _passes(history: History, screens: dict[int, int]) -> Iterator[Pass]:
    before = -1
    for position in range(len(history.pipeline.passes)):
        step = history.index_at(position)
        yield Pass(maker_of(history.pipeline, position), screens.get(step), step != before)
        before = step


def _screen(packer: Packer, step: Step, ignore: Collection[str]) -> Screen:
    screen = Screen(step.label, step.label, _remark(step), census=step.census, before=step.before)
    screen.tell_faults(step.snapshot)
    old, new = step.previous and step.previous.function, step.snapshot.function
    if old and new:
        screen.compare(packer.listing(old), packer.listing(new), step.changes(ignore=ignore) or [], ignore)
        screen.captions = "before", "after"
        screen.heirs = heirs(old, new)
    elif new:
        screen.show(packer.listing(new))
    return screen


def _remark(step: Step) -> str:
    point = step.snapshot.point
    parts = [point.title] if point.title and point.id and point.id == step.pass_name else []
    for name, now, before in zip(Census._fields, step.census, step.before or step.census, strict=True):
        if now or before:
            parts.append(counted(now, name.removesuffix("s")) + f" ({now - before:+})" * (now != before))
    return " · ".join(parts)
