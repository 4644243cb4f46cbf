"""`UTC_ARGS:`, the options that a test gives to the script that updates it. Each holds from its line on."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from mirparse.core import Module
from mirparse.lit.errors import UpdateError

_KEY = "UTC_ARGS:"
_WITH_A_VALUE = ("--version", "--filter", "--filter-out", "--filter-out-after")
# LLVM's script takes these, and writes the same assertions for MIR.
_WITHOUT_EFFECT = ("--version", "--include-generated-funcs", "--update-only", "--force-update", "--verbose")


class Settings(NamedTuple):
    is_enabled: bool = True
    prints_fixed_stack: bool = False
    fills_unused_prefixes: bool = True
    filters: tuple[tuple[str, re.Pattern[str]], ...] = ()  # each with its option

    def shown(self, lines: list[str]) -> list[bool]:
        """Which lines get a directive. For each, the first filter that matches it decides."""
        deciding = [(option, regex) for option, regex in self.filters if option != "--filter-out-after"]
        ending = [regex for option, regex in self.filters if option == "--filter-out-after"]
        otherwise = all(option != "--filter" for option, _ in deciding)
        shown, is_past_end = [], False
        for line in lines:
            verdicts = (option == "--filter" for option, regex in deciding if regex.search(line))
            shown.append(not is_past_end and next(verdicts, otherwise))
            is_past_end |= any(regex.search(line) for regex in ending)
        return shown

    def given(self, option: str, value: str) -> "Settings":
        match option:
            case "--enable" | "--disable":
                return self._replace(is_enabled=option == "--enable")
            case "--print-fixed-stack":
                return self._replace(prints_fixed_stack=True)
            case "--no-generate-body-for-unused-prefixes":
                return self._replace(fills_unused_prefixes=False)
            case "--filter" | "--filter-out" | "--filter-out-after":
                return self._replace(filters=(*self.filters, (option, re.compile(value))))
        if option not in _WITHOUT_EFFECT:
            raise UpdateError(f"its UTC_ARGS has '{option}', which mirparse does not know")
        return self


class SettingsByLine:
    def __init__(self, module: Module) -> None:
        self._changes = [(0, Settings())]
        for comment in module.comments():
            if _KEY in comment.text and comment.location:
                given = comment.text.rpartition(_KEY)[2]
                self._changes.append((comment.location.line, _read(given, self.last)))

    @property
    def last(self) -> Settings:
        return self._changes[-1][1]

    def over(self, lines: range) -> Settings:
        """The settings at the start of these lines; disabled if any part of them is."""
        [*_, first] = (settings for line, settings in self._changes if line < lines.start)
        later = (settings for line, settings in self._changes if line in lines)
        return first._replace(is_enabled=first.is_enabled and all(each.is_enabled for each in later))


def _read(given: str, settings: Settings) -> Settings:
    try:
        for option, value in _options(given):
            settings = settings.given(option, value)
    except (ValueError, re.error) as error:
        raise UpdateError(f"its '{_KEY}{given}' cannot be read: {error}") from None
    return settings


def _options(given: str) -> Iterator[tuple[str, str]]:
    words = iter(shlex.split(given))
    for word in words:
        option, equals, value = word.partition("=")
        if option in _WITH_A_VALUE and not equals and not (value := next(words, "")):
            raise ValueError(f"{option} needs a value")
        yield option, value
