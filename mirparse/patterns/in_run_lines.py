"""Renames what RUN lines name of llc: its passes, its options and a target's features."""

import re
from collections.abc import Callable

from mirparse.core import Module

_OPTION = re.compile(r"""(?<![^\s:])(--?)([A-Za-z][\w.-]*)(?:(=|\s+(?=['"]?[\w+]))(['"]?[^\s'"|]+))?""")
_TAKES_PASSES = re.compile(r"run-pass|passes|(?:start|stop|print)-(?:before|after)|debug-only")
_NAME = re.compile(r"[A-Za-z][\w.-]*")


def rename_in_run_lines(module: Module, renamed: Callable[[str, str], str]) -> None:
    """`renamed` takes a name and its sigil: `-` for an option, `+` for a feature, and none for a pass."""
    of_llc = {
        word.lstrip("-").partition("=")[0]
        for line in module.run_lines
        for command in line.commands
        if "llc" in command.name
        for word in command.arguments
    }

    def edited(match: re.Match[str]) -> str:
        dashes, option, gap, value = match.groups("")
        if option not in of_llc:
            return match[0]
        if option == "mattr" or _TAKES_PASSES.fullmatch(option):
            value = _NAME.sub(lambda name: renamed(name[0], "+" * (option == "mattr")), value)
        return dashes + renamed(option, "-") + gap + value

    for comment in module.comments() if of_llc else ():
        is_for_lit = "RUN:" in comment.text or "DEFINE:" in comment.text
        if is_for_lit and (text := _OPTION.sub(edited, comment.text)) != comment.text:
            comment.text = text
