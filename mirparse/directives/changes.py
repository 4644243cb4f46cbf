"""What an edit did to the lines that llc would print."""

from collections.abc import Hashable, Iterator

from mirparse import alignment
from mirparse.core import MachineFunction
from mirparse.directives.printed import PrintedFunction, PrintedLine, tokens_of
from mirparse.directives.respelling import GONE


def _key(field: str) -> str:
    return field.lstrip(" -{").partition(":")[0]


def _kind(line: PrintedLine) -> Hashable:
    """A line that went and one that came in its place count as one if they are of a kind."""
    return line.role if isinstance(line.role, str) else _key(line.text)


class FunctionChange:
    """`old` has the lines of a function before the edit, and `new` those after; None if it was erased."""

    def __init__(self, old: PrintedFunction, new: PrintedFunction | None) -> None:
        self.old, self.lines = old, new.lines if new else []
        numbers = new.numbers if new else {}
        # What llc printed for each register, block and stack object, and what it prints now.
        self.numbers = {printed: numbers.get(name, printed + GONE) for name, printed in old.numbers.items()}
        self.added_registers = new.register_count - old.register_count if new else 0
        self.shifts_numbers = bool(self.added_registers) or any(a != b for a, b in self.numbers.items())
        old_keys, new_keys = [line.key for line in old.lines], [line.key for line in self.lines]
        self._places = {key: index for index, key in enumerate(new_keys)}
        self._added = set(range(len(new_keys))).difference(map(self._places.get, old_keys))
        in_order = alignment.matches(old_keys, new_keys)
        for removed, added in alignment.gaps(in_order, len(old_keys), len(new_keys)):
            gone = [old.lines[x] for x in removed if old_keys[x] not in self._places]
            came = [y for y in added if y in self._added]
            for x, y in alignment.matches(list(map(_kind, gone)), [_kind(self.lines[y]) for y in came]):
                self._places[gone[x].key] = came[y]
                self._added.remove(came[y])

    def place(self, line: PrintedLine) -> int | None:
        """The index of what an old line became; None if it is gone."""
        return self._places.get(line.key)

    def added_beside(self, index: int, step: int) -> list[PrintedLine]:
        """The new lines directly above or below this one, from the top."""
        found = []
        while (index := index + step) in self._added:
            found.append(self.lines[index])
        return found[::step]

    def words(self) -> Iterator[tuple[str, bool]]:
        """The opcode or the key of each line that changed, and whether it is an opcode."""
        for line in self.old.lines:
            place = self.place(line)
            now = None if place is None else tokens_of(self.lines[place].text)
            was = tuple(self.numbers.get(token, token) for token in tokens_of(line.text))
            has_new_line_above = line.role == "instruction" and place and place - 1 in self._added
            if was != now or has_new_line_above:
                yield from _words(line, "".join(was), "".join(now or ()))
        for line in (self.lines[index] for index in self._added):
            if line.role != "instruction":
                yield from _words(line, line.text, "")


def _words(line: PrintedLine, text: str, other: str) -> Iterator[tuple[str, bool]]:
    """A line's words. For keys, only those whose values in `text` are not in `other`."""
    if line.sections:
        yield line.sections.opcode[0], line.role == "instruction"
    elif line.role == "label":
        yield "bb", False
    elif isinstance(line.node, MachineFunction):
        for field in text.split(","):
            if field not in other.split(",") and _key(field).isidentifier():
                yield _key(field), False
