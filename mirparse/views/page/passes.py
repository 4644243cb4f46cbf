"""The page of `--passes`: what each pass did to each function."""

from collections.abc import Collection, Iterable, Iterator

from mirparse.diagnostics import Diagnostic, counted
from mirparse.logs.census import Census
from mirparse.logs.heirs import heirs
from mirparse.logs.timeline import History, Step, maker_of
from mirparse.views.page.document import Page
from mirparse.views.page.entry import Entry, Packer, Pass, Screen

_COLUMNS = ("passes", "growth", *Census._fields)


def passes_page(filename: str, entries: Iterable[Entry | None], is_checked: bool = False) -> Page:
    """The page of a check opens on the first fault."""
    listed = list(filter(None, entries))
    summary = f"{counted(len(listed), 'function')}, and the passes that changed each"
    if is_checked and not any(each.faults for each in listed):
        summary += ". No miscompile is reported, which is no proof."
    return Page(
        "passes",
        filename,
        summary if listed else "No pass fits.",
        _COLUMNS,
        listed,
        opens_on_fault=is_checked,
    )


def passes_entry(
    history: History, steps: Iterable[tuple[Step, list[Diagnostic]]], ignore: Collection[str] = ()
) -> Entry | None:
    """Of those of its steps that are to be shown, each with its faults."""
    packer = Packer()
    screens = {}  # by the index of the step
    for step, faults in steps:
        screens[history.index_at(step.snapshot.position)] = len(packer.screens)
        screen = packer.add(_screen(packer, step, ignore))
        screen.accuse(faults)
        if history.spills_are_estimated:
            screen.remark += " · spills are estimated: no dump is from before register allocation"
    packer.passes += _passes(history, screens)
    figures = len(packer.screens), history.growth, *history.census
    return packer.entry(history.name, history.label, figures) if packer.screens else None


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
