"""The pages of `--diff`: two files side by side, and the pass to blame between two logs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import zip_longest

from mirparse.comparing import Change, diff
from mirparse.core import MachineFunction, Module
from mirparse.demangling import demangled
from mirparse.diagnostics import counted, printable
from mirparse.logs.gaps import Ending, start_of_gap
from mirparse.logs.parting import NO_GROUNDS, Parting
from mirparse.logs.timeline import pass_label
from mirparse.views.page.document import Page
from mirparse.views.page.entry import Entry, Packer, Screen
from mirparse.views.page.listing import Note
from mirparse.views.page.sides import Run

Names = tuple[str, str]  # of the old file and the new

COLUMNS = {"removed": "-", "added": "+", "moved": ">"}
_GAPS = ("instructions", "spills", "reloads", "in loops")
_IR = "IR module"


def diff_page(
    names: Names, old: Module, new: Module, changes: list[Change], ignore: Collection[str] = ()
) -> Page:
    by_function = defaultdict[str | None, list[Change]](list)
    for change in changes:
        by_function[change.function].append(change)
    entries, count = [], 0
    for name, pairs in _counterparts(old, new):
        count += len(pairs)
        for before, after in pairs if name in by_function else ():
            # A change names its function, which does not tell two of one name apart.
            is_ambiguous = before and after and len(pairs) > 1
            own = (
                diff(before, after, ignore=ignore, moves=True)
                if before and after and is_ambiguous
                else by_function[name]
            )
            if own:
                entries.append(function_entry(names, before, after, own, ignore))
    summary = _differing(entries, count)
    if ir := by_function.get(None):
        packer = Packer()
        packer.add(Screen(_IR, elsewhere=ir))
        entries.append(packer.entry(_IR, _IR, figures_of(ir)))
        summary += ", and the IR module does"
    summary = summary if entries else f"No differences in {counted(count, 'function')}"
    return Page("diff", " → ".join(names), summary, list(COLUMNS), entries)


def _differing(entries: list[Entry], count: int) -> str:
    return f"{len(entries):,} of {counted(count, 'function')} differ{'s' * (len(entries) == 1)}"


_Pairs = list[tuple[MachineFunction | None, MachineFunction | None]]


def _counterparts(old: Module, new: Module) -> Iterator[tuple[str, _Pairs]]:
    """For each name, the functions that have it: the nth on one side with the nth on the other."""
    sides = defaultdict[str, tuple[list[MachineFunction], list[MachineFunction]]](lambda: ([], []))
    for side, module in enumerate((old, new)):
        for function in module.functions:
            sides[function.name][side].append(function)
    return ((name, list(zip_longest(*both))) for name, both in sides.items())


def function_entry(
    names: Names,
    old: MachineFunction | None,
    new: MachineFunction | None,
    changes: list[Change],
    ignore: Collection[str],
) -> Entry:
    function, packer = new or old, Packer()
    assert function
    cause = "" if old and new else f"only in the {'new' if new else 'old'} file"
    screen = packer.add(Screen(cause or tally(changes), captions=names))
    if old and new:
        screen.compare(packer.listing(old), packer.listing(new), changes, ignore)
    else:
        _show_one_side(screen, packer, function, is_new=new is not None)
    return packer.entry(function.name, demangled(function.name), figures_of(changes), cause)


def _show_one_side(screen: Screen, packer: Packer, function: MachineFunction, is_new: bool) -> None:
    listing = packer.listing(function)
    screen.old, screen.new = (None, listing) if is_new else (listing, None)
    screen.runs = [Run("changed", None if is_new else 0, 0 if is_new else None, len(listing.lines))]


def figures_of(changes: list[Change]) -> list[int]:
    signs = Counter[str](change.sign for change in changes)
    return [signs[sign] for sign in COLUMNS.values()]


def tally(changes: list[Change]) -> str:
    return ", ".join(
        f"{count:,} {what}" for what, count in zip(COLUMNS, figures_of(changes), strict=True) if count
    )


def blame_page(names: Names, entries: list[Entry], causes: list[tuple[str, int]], same: int) -> Page:
    summary = (
        f"{_differing(entries, len(entries) + same)}. This is what each gained in the end, the worst first."
    )
    summary = summary if entries else "No differences: every function ends the same in both logs"
    return Page("diff", " → ".join(names), summary, _GAPS, entries, causes=causes, signed=_GAPS)


def parting_entry(names: Names, parting: Parting, ignore: Collection[str]) -> Entry:
    # Twins, so that the partings of a large log do not keep all their models.
    snapshots = [each and each.unparsed() for each in (parting.old, parting.new)]
    old, new = (each and each.function for each in snapshots)
    packer = Packer()
    old_caption, new_caption = (
        f"{name}, {each.when} {pass_label(each.point.name, each.point.run)}"
        if each and each.point.name
        else name
        for name, each in zip(names, snapshots, strict=True)
    )
    screen = packer.add(
        Screen(parting.cause, remark=tally(parting.changes), captions=(old_caption, new_caption))
    )
    # By position, since a pass that has moved is there twice.
    start = parting.gap_from and start_of_gap(
        [each._replace(label=str(n)) for n, each in enumerate(parting.timeline)]
    )
    packer.timelines = [
        {"label": printable(label), "old": was._asdict(), "new": now._asdict(), "is_gap": str(n) == start}
        for n, (label, was, now, _) in enumerate(parting.timeline)
    ]
    for snapshot in filter(None, snapshots):
        screen.tell_faults(snapshot)
    if old and new and parting.verdict == "differs":
        screen.compare(packer.listing(old), packer.listing(new), parting.changes, [*ignore, *NO_GROUNDS])
    elif parting.verdict == "missing" and (function := new or old):
        _show_one_side(screen, packer, function, is_new=new is not None)
    elif new and parting.verdict == "ends early":
        screen.show(packer.listing(new))
    else:
        screen.notes.append(Note("remark", ["There is nothing to show side by side."]))
    pipeline, (before, after) = parting.pipeline, parting.endings
    gaps: list[int | None] = [None] * len(_GAPS)
    if before and after:
        gap = Ending(*(now - was for was, now in zip(before, after, strict=True)))
        gaps = [gap.emitted, gap.spills, gap.reloads, gap.spills_in_loops + gap.reloads_in_loops]
    return packer.entry(pipeline.name, pipeline.label, gaps, parting.cause)
