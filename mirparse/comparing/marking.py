"""Which line of a diff took the place of which, and the words in which the two differ."""

from itertools import groupby, pairwise

from mirparse import alignment
from mirparse.comparing import Change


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


def marked_words(text: str, other: str) -> list[tuple[str, bool]]:
    """The words of a line, each with whether its counterpart lacks it. Spaces join them again."""
    bare = [[word.rstrip(",") for word in each.split(" ")] for each in (text, other)]
    same = {x for x, _ in alignment.matches(*bare)}
    return [(word, position not in same) for position, word in enumerate(text.split(" "))]
