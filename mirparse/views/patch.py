"""A unified diff that `git apply` and `patch -p1` take."""

import os
import re
from collections.abc import Iterator

from mirparse import alignment

_CONTEXT = 3
_LINE = re.compile(r".*\n|.+")


def unified_diff(old_text: str, new_text: str, path: str) -> Iterator[str]:
    """The lines of the diff. Those of the files keep their own line endings."""
    old, new = _LINE.findall(old_text), _LINE.findall(new_text)
    hunks: list[list[tuple[range, range]]] = []
    for removed, added in alignment.differences(alignment.matches(old, new), len(old), len(new)):
        if not hunks or removed.start - hunks[-1][-1][0].stop > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append((removed, added))
    if hunks:
        yield from (f"--- {_spelled('a/' + path)}\n", f"+++ {_spelled('b/' + path)}\n")
    for hunk in hunks:
        before, after = min(_CONTEXT, hunk[0][0].start), min(_CONTEXT, len(old) - hunk[-1][0].stop)
        old_range, new_range = (
            range(hunk[0][side].start - before, hunk[-1][side].stop + after) for side in (0, 1)
        )
        old_span, new_span = (f"{each.start + bool(each)},{len(each)}" for each in (old_range, new_range))
        yield f"@@ -{old_span} +{new_span} @@\n"
        done = old_range.start
        for removed, added in hunk:
            yield from _marked(" ", old[done : removed.start])
            yield from _marked("-", old[removed.start : removed.stop])
            yield from _marked("+", new[added.start : added.stop])
            done = removed.stop
        yield from _marked(" ", old[done : old_range.stop])


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n")


def _spelled(path: str) -> str:
    """As git writes a name: odd bytes in octal between quotes, and a tab after one with a space."""
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path)).decode()
    return (path if escaped == path else f'"{escaped}"') + "\t" * (" " in path)
