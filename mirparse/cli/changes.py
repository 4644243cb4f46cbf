"""Prints the changes that `diff` finds."""

from collections.abc import Iterator
from itertools import groupby

from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.job import Job, name_of
from mirparse.cli.terminal import Terminal
from mirparse.comparing import IGNORABLE, Change
from mirparse.comparing.marking import counterparts, marked_words
from mirparse.demangling import demangled


def prepare_comparing(options: Options) -> None:
    for word in set(options.ignore).difference(IGNORABLE):
        raise UsageError(f"cannot ignore '{word}'; expected any of {', '.join(IGNORABLE)}")
    if (options.context or 0) < 0:
        raise UsageError("-U needs at least 0")


def heads(job: Job, path: str) -> Iterator[str]:
    for text in (f"--- {name_of(path)}", f"+++ {name_of(job.options.diff)}"):
        yield job.out.paint("heading", text) + "\n"


def change_lines(
    terminal: Terminal, changes: list[Change], margin: str = "", *, names_function: bool = True
) -> Iterator[str]:
    digits = len(str(max((change.line or 0 for change in changes), default=0)))
    for (function, block), group in groupby(changes, lambda change: (change.function, change.block)):
        heading = (
            _heading(function, block) if names_function else function and "keys" if block is None else block
        )
        yield from [f"{margin}{terminal.paint('@', f'@@ {heading} @@')}\n"] * bool(heading)
        members = list(group)
        others = counterparts(members) if terminal.colour else {}
        for position, change in enumerate(members):
            head = f"{change.sign} {change.line or '':>{digits}} "
            if position in others:
                words = marked_words(change.text, members[others[position]].text)
                painted = (terminal.paint(change.sign + "changed" * differs, word) for word, differs in words)
                yield f"{margin}{terminal.paint(change.sign, head)}{' '.join(painted)}\n"
            else:
                yield f"{margin}{terminal.paint(change.sign, head + change.text)}\n"


def _heading(function: str | None, block: str | None) -> str:
    return ", ".join(filter(None, (function and demangled(function), block))) or "IR module"
