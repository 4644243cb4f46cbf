"""Which pass did what to each function."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mirparse.core import DUMP_START
from mirparse.diagnostics import MirError
from mirparse.logs.snapshot import Snapshot
from mirparse.memo import Memo
from mirparse.syntax.lines import SeveralStatements, lines_of
from mirparse.syntax.parser import DUMP
from mirparse.values.operands import StackRef

# Slot indexes come and go with an analysis, and say nothing of the code.
_MARGIN = re.compile(r"\n(?:[ \t]*+\d++[Berd])?[ \t]++")
_FIRST_LABEL = re.compile(r"(?m)^bb\.")
_NO_INSTRUCTION = ("\nbb.", "\n;", "\nsuccessors:", "\nliveins:", "\n}", "\n# End")
_FRAME_OBJECT = re.compile(r"\nfi#\d+:")


class Census(NamedTuple):
    """Spills and reloads access the stack slots that were made after the function left SSA form."""

    instructions: int = 0
    blocks: int = 0
    spills: int = 0
    reloads: int = 0


class Step(NamedTuple):
    """A function's first snapshot, or one that differs from the one before it."""

    snapshot: Snapshot
    previous: Snapshot | None
    pass_name: str | None  # of the pass that made the difference; its title if it has no name
    run: int  # which of that pass's runs on this function, from 1
    census: Census
    before: Census | None


class _History:
    def __init__(self) -> None:
        self.last: Snapshot | None = None
        self.body = self.code = ""
        self.census: Census | None = None
        self.runs = Counter[str | None]()
        self.own_objects: int | None = None  # how many stack objects it had while it was in SSA form


def timeline(snapshots: Iterable[Snapshot]) -> Iterator[Step]:
    """In the log's order. It keeps one snapshot for each function, and parses only the lines that it must."""
    histories: dict[str, _History] = {}
    for snapshot in snapshots:
        history = histories.get(snapshot.name) or histories.setdefault(snapshot.name, _History())
        last, history.last = history.last, snapshot
        # With -print-before, a difference is the work of the pass that the dump before announced.
        maker = snapshot if snapshot.when == "after" else last if last and last.when == "before" else None
        name = maker and (maker.pass_name or maker.title)
        history.runs[name] += 1
        body = (
            snapshot.text[snapshot.text.find("\n") :]
            if snapshot.text.startswith(DUMP_START)
            else f"\n{snapshot.text}"
        )
        if body == history.body and not snapshot.complaints:
            continue
        history.body = body
        code = _MARGIN.sub("\n", body)
        if code == history.code and not snapshot.complaints:
            continue
        if "IsSSA" in snapshot.properties:
            history.own_objects = len(_FRAME_OBJECT.findall(code))
        before, history.code, history.census = history.census, code, _census(code, history.own_objects)
        yield Step(snapshot, last, name, history.runs[name], history.census, before)


def _census(code: str, own_objects: int | None) -> Census:
    label = _FIRST_LABEL.search(code)
    body = code[label.start() - 1 if label else 0 :].rstrip()
    while "\n\n" in body:
        body = body.replace("\n\n", "\n")
    spills = reloads = 0
    for line in _lines_with(body, " %stack."):
        for slot, is_named, is_store in _stack_accesses[line] if "::" in line else ():
            if slot >= own_objects if own_objects is not None else not is_named:
                spills, reloads = spills + is_store, reloads + (not is_store)
    others = sum(map(body.count, _NO_INSTRUCTION))
    return Census(body.count("\n") - others, body.count("\nbb.") or 1, spills, reloads)


def _lines_with(text: str, word: str) -> Iterator[str]:
    end = 0
    while (found := text.find(word, end)) >= 0:
        end = text.find("\n", found) % (len(text) + 1)
        yield text[text.rfind("\n", 0, found) + 1 : end]


def _accesses(line: str) -> list[tuple[int, bool, bool]]:
    try:
        content = lines_of(DUMP)[line].instruction
    except (MirError, SeveralStatements):
        return []
    accesses = content.memory_operands if content and content.opcode != "BUNDLE" else ()
    return [
        (each.pointer.id, bool(each.pointer.name), each.is_store)
        for each in accesses
        if isinstance(each.pointer, StackRef)
    ]


_stack_accesses = Memo(_accesses, capacity=1 << 15)


def after_pass(snapshots: Iterable[Snapshot], name: str, run: int | None = None) -> Iterator[Snapshot]:
    """Those that a pass's name or title heads: of all its runs on each function, or of the nth."""
    runs = Counter[tuple[str, str]]()
    for snapshot in snapshots:
        if name in (snapshot.pass_name, snapshot.title):
            runs[snapshot.name, snapshot.when] += 1
            if run in (None, runs[snapshot.name, snapshot.when]):
                yield snapshot
