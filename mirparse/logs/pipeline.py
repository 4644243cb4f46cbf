"""The passes that a log shows for each function, and which dumps are of the same function."""

import re
from collections import Counter
from typing import Literal, NamedTuple

from mirparse.demangling import demangled
from mirparse.logs.clues import Stated
from mirparse.logs.pass_names import common_name
from mirparse.logs.spill_slots import SpillSlotRange
from mirparse.memo import memoized

When = Literal["after", "before"]

BEFORE = "before:"  # in --pass, chooses the dump before a pass
WHOLE_PIPELINE = 20  # passes; nobody names as many in -print-after or -print-before

_BANNER = re.compile(r"\*\*\* IR Dump (After|Before) (?:\d+-)?(.*) \*\*\*")
_TITLE_AND_ID = re.compile(r"(.*) \(([\w<>;=.-]*)\)")
_NO_DUMP = re.compile(r"\*\*\* IR Dump After (.*) on (.*) (omitted because no change|filtered out) \*\*\*")
# The ids and new-pass-manager titles of passes that no pipeline runs twice on a function.
_RUNS_ONCE = re.compile(r"(?i)finalize-?isel|irtranslator|prologepilog")
_SELECTOR = re.compile(r"(?i)isel(?:pass)?$")


class PassRun(NamedTuple):
    """One point in a function's pipeline, as a banner names it. A dump with no banner has no names."""

    when: When = "after"
    id: str | None = None  # such as 'greedy'; the new pass manager prints none
    title: str | None = None  # such as 'Greedy Register Allocator'
    run: int = 1

    @property
    def name(self) -> str | None:
        return self.id or self.title

    def is_named(self, name: str, run: int | None = None) -> bool:
        """Whether --pass means this point: 'greedy' is after that pass, 'before:greedy' before."""
        if name.startswith(BEFORE) != (self.when == "before") or run not in (None, self.run):
            return False
        name = name.removeprefix(BEFORE)
        if self.title and not self.id:
            return common_name(name) == common_name(self.title)
        return name in (self.id, self.title)


# It works on the whole module, so its dump holds only IR.
_OUTLINER = PassRun("after", "machine-outliner", "Machine Function Outliner")


def starts_a_pipeline(point: PassRun) -> bool:
    """Whether it is the first pass on machine code, which people seldom name in -print-after."""
    name = (point.name or "").lower()
    return "irtranslator" in name or ("isel" in name and "finalize" not in name)


_shared = memoized()(PassRun)  # all functions of a log have much the same passes


class Pipeline:
    """One function of one compilation, or one excerpt. Its snapshots share it, and add to it."""

    def __init__(self, name: str, compilation: int = 1, is_excerpt: bool = False) -> None:
        self.name = name
        self.compilation = compilation  # which of the log's functions of this name it is, from 1
        self.is_excerpt = is_excerpt
        self.stated = Stated()
        self.passes: list[PassRun] = []  # those that -print-changed only names are here too
        self.unseen: dict[int, PassRun] = {}  # by position, the pass without a dump that did what shows there
        self.dumps_only_changes = False
        self.names_every_pass = False
        self.is_filtered = False  # by -filter-passes
        self.spill_slots = SpillSlotRange()

    @property
    def dumps_before_all(self) -> bool:
        """If so, the dump before a pass is also the one after the pass that ran before it."""
        return sum(each.when == "before" for each in self.passes) >= WHOLE_PIPELINE

    @property
    def label(self) -> str:
        """The name to show, such as 'app::twice(int)', or 'helper #2' for a second function of that name."""
        return demangled(self.name) + f" #{self.compilation}" * (self.compilation > 1)


@memoized()
def named_pass(when: str, words: str) -> PassRun:
    found = _TITLE_AND_ID.fullmatch(words)
    title, id = found.groups() if found else (words, None)
    return PassRun("after" if when == "After" else "before", id or None, title)


class _Progress:
    """How far one function has come."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.runs = Counter[PassRun]()
        self.has_left_ssa = self.is_outlined = False
        self.selected: int | None = None  # the hash of its dump after instruction selection

    def add(self, point: PassRun) -> None:
        self.runs[point] += 1
        self.pipeline.passes.append(_shared(*point[:-1], self.runs[point]))


class Pipelines:
    """Follows a log's banners. A log of several compilations may have several functions of one name."""

    def __init__(self) -> None:
        self._progress: dict[str, _Progress] = {}
        self._latest = ""  # the name in the last dump

    def read_omissions(self, text: str) -> None:
        """Notes the passes that -print-changed names without a dump."""
        for words, name, reason in _NO_DUMP.findall(text):
            if progress := self._progress.get(name):
                if reason == "filtered out":
                    progress.pipeline.is_filtered = True
                else:
                    progress.pipeline.names_every_pass = progress.pipeline.dumps_only_changes = True
                    progress.add(named_pass("After", words))

    def add_dump(self, name: str, properties: list[str], text: str, above: str) -> Pipeline:
        """The pipeline that a dump belongs to, with its pass added. `above` is the output before the dump."""
        point, is_change = _pass_above(above, name)
        progress = self._progress.get(name)
        is_selection = bool(point.when == "after" and _SELECTOR.search(point.name or ""))
        if progress is None or self._starts_anew(progress, point, properties, text if is_selection else None):
            compilation = progress.pipeline.compilation + 1 if progress else 1
            progress = self._progress[name] = _Progress(Pipeline(name, compilation))
        progress.add(point)
        progress.pipeline.dumps_only_changes |= is_change
        if "NoVRegs" in properties and not progress.is_outlined and "OUTLINED_FUNCTION_" in text:
            progress.is_outlined = True
            if (position := len(progress.pipeline.passes) - 1) or name.startswith("OUTLINED_FUNCTION_"):
                progress.pipeline.unseen[position] = _OUTLINER
        progress.pipeline.spill_slots.add_dump(text, properties, point.name)
        progress.has_left_ssa |= "NoPHIs" in properties and "IsSSA" not in properties
        if is_selection and "bb." in text:
            progress.selected = hash(text)
        self._latest = name
        return progress.pipeline

    def _starts_anew(
        self, progress: _Progress, point: PassRun, properties: list[str], selected: str | None
    ) -> bool:
        if progress.has_left_ssa and "IsSSA" in properties and "NoPHIs" not in properties:
            return True
        if point.name is None or point not in progress.runs:
            return False
        if _RUNS_ONCE.match(point.name):
            return True
        # Some targets run one selector for each instruction set, and only one of those does anything.
        if selected is not None and progress.selected not in (None, hash(selected)):
            return True
        return point == progress.pipeline.passes[0] and self._latest != progress.pipeline.name


def _pass_above(text: str, function: str) -> tuple[PassRun, bool]:
    """The pass that the text ends by announcing, and whether it does so in the style of -print-changed."""
    last = text.rstrip().rpartition("\n")[2]
    if "MACHINEINSTRS" in last:  # the verifier prints live intervals between its banner and the dump
        last = text.rpartition("********** INTERVALS")[0].rstrip().rpartition("\n")[2]
    if (banner := _BANNER.search(last)) and not _NO_DUMP.search(last):
        words = banner[2].removesuffix(f" on {function}")
        is_change = words != banner[2] and not last[: banner.start()].endswith("; ")
        return named_pass(banner[1], words), is_change
    if last.lstrip().startswith("# After "):  # the verifier's own
        return PassRun(title=last.strip().removeprefix("# After ")), False
    return PassRun(), False
