"""Which line of a diff took the place of which, and the words in which the two differ."""

from itertools import groupby, pairwise

from mirparse import alignment
from mirparse.comparing import Change
from mirparse.memo import memoized


def counterparts(changes: list[Change]) -> dict[int, int]:
    """For each line of a run that is replaced by as many, the index of the line on the other side."""
    found: dict[int, int] = {}
    runs = [
        (sign, [n for n, _ in run]) for sign, run in groupby(enumerate(changes), lambda pair: pair[1].sign)
    ]
    for (first, olds), (second, news) in pairwise(runs):
        if (first, second) == ("-", "+") and len(olds) == len(news):
            for old, new in zip(olds, news, strict=True):
                found[old], found[new] = new, old
    return found


@memoized()
def differing_words(old: str, new: str) -> tuple[list[int], list[int]]:
    """For each of two lines, the positions of the words that the other lacks."""
    olds, news = ([word.rstrip(",") for word in each.split(" ")] for each in (old, new))
    gaps = alignment.differences(alignment.matches(olds, news), len(olds), len(news))
    return [x for removed, _ in gaps for x in removed], [y for _, added in gaps for y in added]


def marked_words(text: str, other: str) -> list[tuple[str, bool]]:
    """The words of a line, each with whether its counterpart lacks it. Spaces join them again."""
    lacking = set(differing_words(text, other)[0])
    return [(word, position in lacking) for position, word in enumerate(text.split(" "))]
