"""Whether a pattern that cannot be judged may concern an edit."""

import re

from mirparse.memo import memoized


@memoized(256)
def glob_regex(glob: str) -> re.Pattern[str]:
    """With a group for each `*`."""
    return re.compile("(.*)".join(map(re.escape, re.split(r"\*+", glob))))


@memoized(256)
def hint_regex(*globs: str) -> re.Pattern[str]:
    """A quick test that spares most text the full one."""
    return re.compile("|".join(re.escape(hint) for glob in globs for hint in _hints(glob)))


def _hints(glob: str) -> list[str]:
    """The text before any `*`, and each start of it that a regex goes on from."""
    if glob.startswith("*"):
        return [max(glob.split("*"), key=len)]
    literal = glob.partition("*")[0]
    return [literal, *(f"{literal[:count]}{{{{" for count in range(3, len(literal)))]


def mention(pattern: str, glob: str) -> str | None:
    """The word of the pattern that the glob matches, if any. FileCheck's variables do not count."""
    if not hint_regex(glob).search(pattern):
        return None
    text = re.sub(r"\[\[\w+(?=[:\]])", "", pattern)
    words = re.findall(r"[\w.-]*\w" if "." in glob else r"[\w-]+", text)
    return next(filter(glob_regex(glob).fullmatch, words), None) or _by_regex(text, glob.partition("*")[0])


def _by_regex(text: str, literal: str) -> str | None:
    """A word that is in part a regex, such as `LOAD_{{.*}}`, may stand for the one that is asked about."""
    for head, rest in re.findall(r"([A-Za-z_]\w{2,})(\{\{.*?\}\}\w*)", text) if "{{" in text else ():
        if literal.startswith(head) and literal != head:
            return str(head + rest)
    return None
