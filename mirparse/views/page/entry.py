"""One function of a page: its row in the list, and the screens that it opens."""

import json
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from mirparse.comparing import Change
from mirparse.core import MachineFunction
from mirparse.demangling import demangled, spellings
from mirparse.diagnostics import Diagnostic, printable
from mirparse.logs.census import Census
from mirparse.logs.heirs import Homes
from mirparse.logs.pipeline import PassRun
from mirparse.logs.snapshot import Snapshot
from mirparse.views.branch import Branch
from mirparse.views.page.facts import FactsTable
from mirparse.views.page.listing import Listing, Note
from mirparse.views.page.sides import Run, SideBySide
from mirparse.views.page.tables import Tables
from mirparse.views.page.tokens import Numbering, Token

_COMPRESSION = 1  # higher levels take much longer and gain little


@dataclass
class Screen:
    """One listing, or two side by side. The keyboard steps through a function's screens."""

    label: str = ""
    key: str = ""  # names it in the address
    remark: str = ""
    old: Listing | None = None
    new: Listing | None = None
    captions: tuple[str, str] = ("", "")
    runs: list[Run] = field(default_factory=list)
    elsewhere: list[Change] = field(default_factory=list)  # the changes that are on no line
    notes: list[Note] = field(default_factory=list)
    faults: list[Note] = field(default_factory=list)  # of its dumps; the list of functions has these too
    witnesses: list[Note] = field(default_factory=list)  # not in a listing, which the next pass shares
    sections: Sequence[Branch] = ()
    census: Census | None = None
    before: Census | None = None
    graph: object = None
    heirs: dict[str, Homes] | None = None  # only where a pass made the new side from the old

    def show(self, listing: Listing) -> None:
        self.new, self.runs = listing, [Run("plain", None, 0, len(listing.lines))]

    def compare(self, old: Listing, new: Listing, changes: list[Change], ignore: Collection[str]) -> None:
        sides = SideBySide(old, new, changes, ignore)
        self.old, self.new, self.runs, self.elsewhere = old, new, list(sides.runs()), sides.elsewhere
        if not changes:
            self.notes.append(Note("remark", ["Only numbering differs, or what the comparison leaves out."]))

    def accuse(self, faults: Iterable[Diagnostic]) -> None:
        """Each is named above the code, and stands on its line with its witness."""
        for fault in (each for each in faults if each.code != "llc-says"):
            self.faults.append(
                Note("error", [f"line {fault.line}: {fault.message} [{fault.code}]"], fault.line)
            )
            parts: list[str | Token] = [fault.message]
            for note in fault.notes:
                place = f" (line {note.location.line})" * (" line " not in note.message)
                parts += Token("plain", "\n"), note.message + place
            self.witnesses.append(Note("error", parts, fault.line))

    def tell_faults(self, snapshot: Snapshot) -> None:
        if error := snapshot.error:
            self.faults.append(Note("error", [unreadable(error)]))
        if snapshot.is_cut_off:
            self.faults.append(Note("warning", [f"the dump at line {snapshot.line} is cut off"]))
        self.faults += [Note("error", [f"{each.kind}: {each.message}"]) for each in snapshot.complaints]


def unreadable(error: Diagnostic) -> str:
    return f"cannot read the dump: {error.location}: {error.message}"


class Pass(NamedTuple):
    """One run of a pass on the function, so that an address can name it even if it has no screen."""

    point: PassRun
    screen: int | None  # the one that shows the code after it, if the page has that
    is_change: bool = True

    def data(self) -> dict[str, object]:
        point, screen, is_change = self
        return {"names": (point.id, point.title), "run": point.run, "screen": screen, "is_change": is_change}


class Entry(NamedTuple):
    symbol: str
    label: str  # as the source spells it
    figures: Sequence[int | None]  # for the page's columns; None if unknown
    data: str  # JSON, deflated, in base64: nothing in it can be taken for markup
    faults: Sequence[tuple[str, Note]]  # each with the key of its screen
    cause: str
    remark: str = ""  # shown in place of the cause
    file: str = ""  # on a page of several

    @property
    def subtitle(self) -> str:
        return ", ".join(filter(None, (self.file, self.label * (self.label != self.short_name))))

    @property
    def names(self) -> list[str]:
        """What --function takes for it, without spaces."""
        return sorted({printable(each).replace(" ", "") for each in spellings(self.symbol)})

    @property
    def short_name(self) -> str:
        """Without template arguments and parameters, which in C++ fill lines."""
        full = demangled(self.symbol)
        if full == self.symbol or not self.label.startswith(full):
            return self.label or "(unnamed)"
        return min(sorted(spellings(self.symbol) - {self.symbol}), key=len) + self.label.removeprefix(full)


def unique(keys: Iterable[str]) -> list[str]:
    """A key that comes again gets its count, as in 'helper #2'."""
    seen = Counter[str]()
    found = []
    for key in map(printable, keys):
        seen[key] += 1
        found.append(key if seen[key] == 1 else f"{key} #{seen[key]}")
    return found


class Packer:
    """Gathers the screens of one function."""

    def __init__(self) -> None:
        self.screens: list[Screen] = []
        self.passes: list[Pass] = []
        self.timelines: list[dict[str, object]] = []  # of two logs, a moment for each pass
        self._tables = Tables()
        self._facts = FactsTable(self._tables)
        self._latest: dict[MachineFunction, Listing] = {}

    def listing(self, function: MachineFunction) -> Listing:
        """A pass's new side is the next one's old side, so the last two are remembered."""
        listing = self._latest.pop(function, None) or Listing(function, self._tables, self._facts)
        self._latest = dict([*self._latest.items(), (function, listing)][-2:])
        return listing

    def empty_listing(self) -> Listing:
        return Listing(MachineFunction(""), self._tables, self._facts)

    def add(self, screen: Screen) -> Screen:
        self.screens.append(screen)
        return screen

    def entry(self, symbol: str, label: str, figures: Sequence[int | None], cause: str = "") -> Entry:
        screens = list(zip(unique(screen.key for screen in self.screens), self.screens, strict=True))
        listings = Numbering[Listing]()
        data = {"screens": [_screen_data(screen, key, listings) for key, screen in screens]}
        data["listings"] = [each.data() for each in listings]
        data["passes"] = [each.data() for each in self.passes]
        data["timelines"] = self.timelines
        text = json.dumps(
            {**data, "facts": list(self._facts.notes), **self._tables.data()},
            separators=(",", ":"),
            check_circular=False,
        )
        packed = b64encode(zlib.compress(text.encode(), _COMPRESSION)).decode()
        faults = [(key, fault) for key, screen in screens for fault in screen.faults]
        return Entry(symbol, label, figures, packed, faults, cause)


def _screen_data(screen: Screen, key: str, listings: Numbering[Listing]) -> dict[str, object]:
    return {
        "key": key,
        "label": printable(screen.label),
        "remark": printable(screen.remark),
        "old": screen.old and listings[screen.old],
        "new": screen.new and listings[screen.new],
        "captions": dict(zip(("old", "new"), map(printable, screen.captions), strict=True)),
        "runs": screen.runs,
        "elsewhere": [(change.sign, _with_block(change)) for change in screen.elsewhere],
        "notes": [note.data() for note in (*screen.faults, *screen.notes)],
        "witnesses": [note.data() for note in screen.witnesses],
        "sections": screen.sections,
        "census": screen.census and screen.census._asdict(),
        "before": screen.before and screen.before._asdict(),
        "graph": screen.graph,
        "heirs": screen.heirs,
    }


def _with_block(change: Change) -> str:
    return printable(f"{change.block}: {change.text.strip()}" if change.block else change.text)
