"""The files that split-file cuts a test into."""

import re
from typing import NamedTuple

from mirparse.diagnostics import LINE

_MARKER = re.compile(r"\ufeff?(?:[;#]|//)--- +(.*\S)")


class File(NamedTuple):
    name: str  # `%s` for the test itself
    lines: range  # of the test, from 1
    text: str

    def overlaps(self, other: "File") -> bool:
        return self.lines.start in other.lines or other.lines.start in self.lines


class Files:
    def __init__(self, text: str, is_split: bool) -> None:
        lines = LINE.findall(text)
        self.whole = File("%s", range(1, len(lines) + 1), text)
        markers = [
            (number, marker[1])
            for number, line in enumerate(lines if is_split else (), 1)
            if (marker := _MARKER.match(line))
        ]
        ends = [*(number for number, _ in markers[1:]), len(lines) + 1]
        self.parts = [
            File(name, range(number + 1, end), "".join(lines[number : end - 1]))
            for (number, name), end in zip(markers, ends, strict=False)
        ]

    def named(self, word: str) -> File | None:
        """The one that a word of a RUN line stands for."""
        if word == "%s":
            return self.whole
        named = (part for part in self.parts if word == part.name or word.endswith(f"/{part.name}"))
        return max(named, key=lambda part: len(part.name), default=None)
