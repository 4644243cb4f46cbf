"""Finds where two compilations of the same code part."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from mirparse.comparing import Change, diff
from mirparse.core import MachineFunction
from mirparse.logs.snapshot import Snapshot

Compare = Callable[[MachineFunction, MachineFunction], list[Change]]


class Parting(NamedTuple):
    """The first two snapshots of a function that differ. One is None if its log lacks the function."""

    old: Snapshot | None
    new: Snapshot | None
    changes: list[Change]


def partings(old: Iterable[Snapshot], new: Iterable[Snapshot], compare: Compare = diff) -> Iterator[Parting]:
    """Snapshots are paired by their pass and its run, so a pass that only one log has is passed over."""
    earlier: dict[str, dict[object, tuple[Snapshot, bytes]]] = {}
    text, packed = "", b""
    for key, snapshot in _keyed(old):
        if snapshot.text != text:  # the old log is held in memory, compressed, and each text once
            text, packed = snapshot.text, zlib.compress(snapshot.text.encode(errors="surrogateescape"), 1)
        earlier.setdefault(snapshot.name, {})[key] = snapshot.with_text(""), packed
    settled: set[str] = set()
    seen: dict[str, tuple[bytes, str]] = {}
    for key, snapshot in _keyed(new):
        name = snapshot.name
        if name not in earlier and name not in settled:
            settled.add(name)
            yield Parting(None, snapshot, [])
        seen.setdefault(name, (b"", ""))
        if name in settled or key not in earlier[name]:
            continue
        shell, packed = earlier[name][key]
        if seen[name] != (packed, snapshot.text):
            seen[name] = packed, snapshot.text
            twin = shell.with_text(zlib.decompress(packed).decode(errors="surrogateescape"))
            if twin.text == snapshot.text:
                continue
            changes = (
                compare(twin.function, snapshot.function) if twin.function and snapshot.function else None
            )
            if changes != []:
                settled.add(name)
                yield Parting(twin, snapshot, changes or [])
    for name in earlier.keys() - seen.keys():
        shell, packed = next(iter(earlier[name].values()))
        yield Parting(shell.with_text(zlib.decompress(packed).decode(errors="surrogateescape")), None, [])


def _keyed(snapshots: Iterable[Snapshot]) -> Iterator[tuple[object, Snapshot]]:
    runs = Counter[object]()
    for snapshot in snapshots:
        which = snapshot.name, snapshot.when, snapshot.pass_name or snapshot.title
        runs[which] += 1
        yield (which, runs[which]), snapshot
