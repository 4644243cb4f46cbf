"""Prints the changes that `diff` finds."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from mirparse import alignment
from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.terminal import Terminal
from mirparse.comparing import IGNORABLE, Change, diff


def prepare_comparing(options: Options) -> None:
    options.ignore = [word for given in options.ignore or () for word in given.split(",")]
    for word in set(options.ignore).difference(IGNORABLE):
        raise UsageError(f"cannot ignore '{word}'; expected any of {', '.join(IGNORABLE)}")
    if (options.context or 0) < 0:
        raise UsageError("-U needs at least 0")


def compared(options: Options, old: Any, new: Any) -> list[Change]:
    return diff(old, new, context=options.context or 0, ignore=options.ignore, moves=True)


def change_lines(terminal: Terminal, changes: list[Change], margin: str = "") -> Iterator[str]:
    digits = len(str(max((change.line or 0 for change in changes), default=0)))
    for place, group in groupby(changes, lambda change: (change.function, change.block)):
        yield f"{margin}{terminal.paint('@', f'@@ {_heading(*place)} @@')}\n"
        members = list(group)
        counterparts = _counterparts(members) if terminal.colour else {}
        for position, change in enumerate(members):
            head = terminal.paint(change.sign, f"{change.sign} {change.line or '':>{digits}} ")
            yield f"{margin}{head}{_highlighted(terminal, change, counterparts.get(position))}\n"


def _heading(function: str | None, block: str | None) -> str:
    return ", ".join(filter(None, (function, block))) or "IR module"


def _counterparts(changes: list[Change]) -> dict[int, str]:
    """For each line of a run that is replaced by as many, the text on the other side."""
    found: dict[int, str] = {}
    runs = [
        (sign, [n for n, _ in run]) for sign, run in groupby(enumerate(changes), lambda pair: pair[1].sign)
    ]
    for (first, olds), (second, news) in zip(runs, runs[1:], strict=False):  # noqa: RUF007
        if (first, second) == ("-", "+") and len(olds) == len(news):
            for old, new in zip(olds, news, strict=True):
                found[old], found[new] = changes[new].text, changes[old].text
    return found


def _highlighted(terminal: Terminal, change: Change, other: str | None) -> str:
    if other is None:
        return terminal.paint(change.sign, change.text)
    words = change.text.split(" ")
    bare = [[word.rstrip(",") for word in text.split(" ")] for text in (change.text, other)]
    same = {x for x, _ in alignment.matches(*bare)}
    return " ".join(
        terminal.paint(change.sign + "changed" * (n not in same), word) for n, word in enumerate(words)
    )
