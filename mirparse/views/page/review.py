"""The page for reviewing a patch to tests: the summary, and then each function's changes."""

from collections.abc import Collection, Iterable

from mirparse.core import Directive, Module
from mirparse.reviewing.assertions import by_function_and_prefix, row_for
from mirparse.reviewing.differences import Difference
from mirparse.reviewing.summary import KINDS, Summary, gravity, opcodes, title
from mirparse.views.page.diff import COLUMNS, Names, figures_of, function_entry, tally
from mirparse.views.page.document import Page
from mirparse.views.page.entry import Entry, Packer, Screen
from mirparse.views.page.listing import Listing, Note


def review_entries(
    file: str, old: Module, new: Module, differences: list[Difference], ignore: Collection[str]
) -> list[Entry | None]:
    """One for each difference; None where only names differ."""
    groups = [by_function_and_prefix(each) for each in (old, new)]
    entries: list[Entry | None] = []
    for difference in differences:
        name, prefix, changes = difference.function, difference.prefix, difference.changes
        if not changes:
            entries.append(None)
            continue
        remark = opcodes(difference.gained, difference.lost)
        functions = [
            next(filter(None, (part.functions.get(name or "") for part in each.parts)), None)
            for each in (old, new)
        ]
        if prefix is None and any(functions):
            entry = function_entry(("old", "new"), functions[0], functions[1], changes, ignore)
        else:
            packer = Packer()
            screen = packer.add(Screen(tally(changes), remark=remark, captions=("old", "new")))
            before, after = (
                _listing(packer, each.get((name or "", own or ""), []))
                for each, own in zip(groups, (difference.former_prefix or prefix, prefix), strict=True)
            )
            screen.compare(before, after, changes, ())
            entry = packer.entry(name or "", "", figures_of(changes))
        # Directives that came or went as a whole do not tell how the code grew.
        growth = difference.growth if difference.kind == "opcodes" or not difference.growth else None
        entries.append(
            entry._replace(
                label=title("", difference),
                figures=(growth, *entry.figures),
                cause=KINDS[difference.kind],
                remark=remark * (difference.kind == "opcodes"),
                file=file,
            )
        )
    return entries


def _listing(packer: Packer, directives: list[Directive]) -> Listing:
    listing = packer.empty_listing()
    for directive, row in zip(directives, map(row_for, directives), strict=True):
        listing.add_text(row.head, row.text.removeprefix("%"), directive.line)
    return listing


def review_page(
    names: Names, summary: Summary, pairs: Iterable[tuple[Difference, Entry | None]], unread: list[str]
) -> Page:
    entries = [entry for _, entry in sorted(pairs, key=lambda pair: gravity(pair[0])) if entry]
    no_differences = "No differences" + " in what could be read" * bool(unread)
    return Page(
        "diff",
        " → ".join(names),
        summary.headline() if summary.differences else no_differences,
        ["growth", *COLUMNS],
        entries,
        [Note("error", [f"{name} cannot be read, and is not compared"]) for name in unread],
        signed=["growth"],
        causes=summary.counts(),
        sections=[[heading, *lines] for heading, lines in summary.sections(is_for_page=True)],
    )
