"""Writes a page out as HTML."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from importlib.resources import files
from math import inf
from typing import Literal, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mirparse.diagnostics import Diagnostic, printable
from mirparse.views.page.entry import Entry, unique, unreadable
from mirparse.views.page.listing import Note

_PACKAGE = "mirparse.views.page"
_SCRIPTS = (
    "basics",
    "address",
    "overview",
    "sidebar",
    "side",
    "sheet",
    "preface",
    "carrying",
    "marking",
    "copying",
    "main",
)
_CONTEXT = 3


class Page(NamedTuple):
    kind: Literal["passes", "dump", "diff"]
    title: str
    summary: str
    columns: Sequence[str]
    entries: Sequence[Entry]
    notes: Sequence[Note] = ()
    signed: Sequence[str] = ()  # the columns that say how much worse a function got
    causes: Sequence[tuple[str, int]] = ()  # each with the number of its functions
    sections: Sequence[Sequence[str]] = ()  # of a review's summary: each a heading, and then its lines
    opens_on_fault: bool = False


def to_html(page: Page, context: int | None = None, reports: Iterable[Diagnostic] = ()) -> str:
    """`context` is how many lines stay unfolded around each change, and `reports` are from reading a log."""
    keys = unique(entry.symbol for entry in page.entries)
    faults = [
        (key, entry, *each) for key, entry in zip(keys, page.entries, strict=True) for each in entry.faults
    ]
    told = {part for *_, note in faults for part in note.parts}
    reports = [each for each in reports if not each.function]  # a pass's faults are in its entry
    listed = {entry.cause for entry in page.entries}
    static = files(_PACKAGE) / "static"
    script = "\n".join((static / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda shown: printable(shown) if type(shown) is str else shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        page=page,
        reports=[each for each in reports if unreadable(each) not in told],
        keys=keys,
        faults=sorted(faults, key=lambda each: each[-1].line or inf),  # in the log's order
        causes=[(printable(cause), count, cause in listed) for cause, count in page.causes],
        context=_CONTEXT if context is None else context,
        style=Markup((static / "page.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),  # so that no other script may run
    )
