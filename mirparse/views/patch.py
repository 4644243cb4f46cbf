"""A unified diff that `git apply` and `patch -p1` take."""

import os
import re
from collections.abc import Iterator

from mirparse import alignment

_CONTEXT = 3


def unified_diff(old_text: str, new_text: str, path: str) -> Iterator[str]:
    """The lines of the diff. Those of the files keep their own line endings."""
    old, new = _lines(old_text), _lines(new_text)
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
            yield from [f" {line}\n" for line in old[done : removed.start]]
            yield from [f"-{line}\n" for line in old[removed.start : removed.stop]]
            yield from [f"+{line}\n" for line in new[added.start : added.stop]]
            done = removed.stop
        yield from [f" {line}\n" for line in old[done : old_range.stop]]


def _lines(text: str) -> list[str]:
    *lines, unended = text.split("\n")
    return [*lines, f"{unended}\n\\ No newline at end of file"] if unended else lines


def _spelled(path: str) -> str:
    """As git writes a name: odd bytes in octal between quotes, and a tab after one with a space."""
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path)).decode()
    return (path if escaped == path else f'"{escaped}"') + "\t" * (" " in path)
