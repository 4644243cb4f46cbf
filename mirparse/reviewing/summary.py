"""What a reviewer reads first: the counts, the worst functions, and the changes that recur."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, get_args

from mirparse import alignment
from mirparse.comparing import Change
from mirparse.demangling import demangled
from mirparse.diagnostics import counted
from mirparse.memo import memoized
from mirparse.reviewing.differences import Difference, Kind

Filed = tuple[str, Difference]  # with the name of its file

KINDS: dict[Kind, str] = {
    "unasserted": "lost all directives of a prefix",
    "runs": "changed in how they are run",
    "opcodes": "gained or lost opcodes",
    "operands": "changed in operands",
    "order": "changed only in order",
    "names": "changed only in names",
    "new": "got a new prefix, or are new",
    "gone": "are gone, and had no directives",
}
# A variable, a regex and a vector type are one word each, and a directive's kind is apart from its prefix.
_WORD = re.compile(r"\[\[.*?\]\]+|\{\{.*?\}\}+|<[\w ]+>|%[\w.-]+|(?:[\w$-](?<!-(?=[A-Z])))+|-[A-Z]+|\S")
_RECURS = 3  # times
_MOST_LISTED = 20
_MOST_OPCODES = 6


class _Edit(NamedTuple):
    removed: str
    added: str
    opcode: str  # only for a number, which means something else in each

    def __str__(self) -> str:
        if self.removed and self.added:
            return f"'{self.removed}' becomes '{self.added}'"
        return f"'{self.added}' is added" if self.added else f"'{self.removed}' is removed"


class Section(NamedTuple):
    heading: str
    lines: list[str]


class Summary:
    def __init__(self, differences: Iterable[Filed]) -> None:
        self.differences = sorted(differences, key=lambda each: gravity(each[1]))
        self._examples = defaultdict[_Edit, list[tuple[Change, Change, str]]](list)
        for _, difference in self.differences:
            for old, new, opcode in _replaced(difference):
                for edit in filter(None, _edits(old.text, new.text, opcode)):
                    self._examples[edit].append((old, new, opcode))
        self._recurring = {edit for edit, examples in self._examples.items() if len(examples) >= _RECURS}

    def own_changes(self, difference: Difference) -> list[Change]:
        """Without the lines that only a recurring change made."""
        explained = {
            line
            for old, new, opcode in _replaced(difference)
            if (edits := _edits(old.text, new.text, opcode)) and edits <= self._recurring
            for line in (old, new)
        }
        rest = [each for each in difference.changes if each not in explained]
        return rest if any(each.sign != " " for each in rest) else []

    def headline(self) -> str:
        functions = {(file, each.function) for file, each in self.differences if each.function is not None}
        files = {file for file, _ in self.differences}
        return f"{counted(len(functions), 'function')} changed in {counted(len(files), 'file')}"

    def counts(self) -> list[tuple[str, int]]:
        """Each function is counted once, for its gravest change."""
        gravest = {(file, each.function): each.kind for file, each in reversed(self.differences)}
        kinds = Counter(kind for (_, function), kind in gravest.items() if function is not None)
        whole = Counter(_subject(each) for _, each in self.differences if each.function is None)
        return [
            *((words, kinds[kind]) for kind, words in KINDS.items() if kinds[kind]),
            *((f"{'files' if n > 1 else 'file'} changed in the {what}", n) for what, n in whole.items()),
        ]

    def sections(self, is_for_page: bool = False) -> list[Section]:
        """A page goes on to list every function with all its changes."""
        more = ", in the list below" * is_for_page
        recurring = "Changes that recur" + ", and are not shown again" * (not is_for_page)
        found = [
            Section("No longer asserted", _first(list(self._unasserted()), more)),
            Section("Opcodes, worst first", list(self._opcode_lines(more))),
            Section(recurring, list(self._recurring_lines())),
        ]
        return [each for each in found if each.lines]

    def _recurring_lines(self) -> Iterator[str]:
        for edit in sorted(self._recurring, key=lambda edit: (-len(self._examples[edit]), edit)):
            examples = self._examples[edit]
            old, new, opcode = min(
                examples, key=lambda each: len(_edits(each[0].text, each[1].text, each[2]))
            )
            place = f" in {opcode}" * bool(opcode and all(each[2] == opcode for each in examples))
            yield f"{len(examples):>7}  {edit}{place}"
            yield from (f"         {each.sign} {each.text.strip()}" for each in (old, new))

    def _unasserted(self) -> Iterator[str]:
        gone = {(file, each.function) for file, each in self.differences if each.kind == "gone"}
        for file, each in self.differences:
            if each.kind == "unasserted":
                yield f"         {title(file, each)}" + " (it is gone)" * ((file, each.function) in gone)

    def _opcode_lines(self, more: str) -> Iterator[str]:
        rows, gained, lost = [], Counter[str](), Counter[str]()
        changed = [(file, each) for file, each in self.differences if each.kind == "opcodes"]
        asserted = {(file, each.function) for file, each in changed if each.prefix}
        for file, each in changed:
            rows.append(f"{each.growth:>+7}  {title(file, each)}: {opcodes(each.gained, each.lost)}")
            if each.prefix or (file, each.function) not in asserted:  # or else its directives show it again
                gained.update(each.gained)
                lost.update(each.lost)
        yield from _first(rows, more)
        if rows[1:] and (net := opcodes(gained - lost, lost - gained)):
            yield f"{gained.total() - lost.total():>+7}  in all: {net}"


def gravity(difference: Difference) -> tuple[int, int, int]:
    """Sorts the worst first."""
    return get_args(Kind).index(difference.kind), -difference.growth, -sum(difference.gained.values())


def title(file: str, difference: Difference) -> str:
    was = f" (was {difference.former_prefix})" * bool(difference.former_prefix)
    return ", ".join(filter(None, (file, _subject(difference), difference.prefix))) + was


def _subject(difference: Difference) -> str:
    if difference.function is None:
        return "RUN lines" if difference.kind == "runs" else "IR module"
    return demangled(difference.function)


def opcodes(gained: dict[str, int], lost: dict[str, int]) -> str:
    counts = sorted(
        [*gained.items(), *((name, -count) for name, count in lost.items())], key=lambda each: -abs(each[1])
    )
    return ", ".join(
        [
            *(f"{count:+} {name}" for name, count in counts[:_MOST_OPCODES]),
            *["..."] * (len(counts) > _MOST_OPCODES),
        ]
    )


def _first(rows: list[str], more: str) -> list[str]:
    unlisted = len(rows) - _MOST_LISTED
    return [*rows[:_MOST_LISTED], f"         and {unlisted} more{more}"] if unlisted > 0 else rows


def _replaced(difference: Difference) -> Iterator[tuple[Change, Change, str]]:
    return (
        (difference.changes[old], difference.changes[new], opcode)
        for old, new, opcode in difference.replacements
    )


@memoized()
def _edits(old: str, new: str, opcode: str) -> frozenset[_Edit | None]:
    """None for one of a register or a variable, which is the function's own affair."""
    olds, news = (list(_WORD.finditer(each)) for each in (old, new))
    pairs = alignment.matches(*([word[0] for word in each] for each in (olds, news)))
    found = set[_Edit | None]()
    for removed, added in alignment.differences(pairs, len(olds), len(news)):
        gone, come = (
            words[0].string[words[span[0]].start() : words[span[-1]].end()] if span else ""
            for words, span in ((olds, removed), (news, added))
        )
        is_number = gone.lstrip("-").isdigit() or come.lstrip("-").isdigit()
        found.add(
            None if "%" in gone + come or "[[" in gone + come else _Edit(gone, come, opcode * is_number)
        )
    return frozenset(found)
