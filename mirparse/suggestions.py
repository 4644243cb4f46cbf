"""Finds the known name that a misspelled one is closest to."""

from collections.abc import Iterable, Sequence

_MOST_SUGGESTIONS = 100


def did_you_mean(name: str, known: Iterable[str], sigil: str = "") -> str:
    """The end of a message that suggests the closest known name, or '' if no single one is close."""
    return Suggester().suggest(name, known, sigil)


def most_alike(text: str, others: Sequence[str], least_percent: int = 0) -> str | None:
    """The first of the others that have the most in common with the text."""
    from rapidfuzz import fuzz, process

    found = process.extractOne(text, others, scorer=fuzz.ratio, score_cutoff=least_percent)
    return found and found[0]


class Suggester:
    """Remembers its answers and gives up after a file's first few, as comparing names is slow."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, object], dict[str, tuple[int, int]]] = {}

    def suggest(self, name: str, known: Iterable[str], sigil: str = "", among: object = None) -> str:
        close = self.closest(name, known, among)
        return f"; did you mean '{sigil}{close}'?" if close else ""

    def closest(self, name: str, known: Iterable[str], among: object = None, most: int = 4) -> str | None:
        """None where several are equally close."""
        near = self.near(name, known, among, most)
        first, second = [*near, None, None][:2]
        return first if first and not (second and near[first] == near[second]) else None

    def near(
        self, name: str, known: Iterable[str], among: object, most: int = 4
    ) -> dict[str, tuple[int, int]]:
        """The names within `most` edits, closest first, with their distances without case and with it.

        `among` is a hashable name for `known`, under which the answer is cached.
        """
        if (name, among) not in self._found and len(self._found) < _MOST_SUGGESTIONS:
            self._found[name, among] = _near(name, known, most)
        return self._found.get((name, among), {})


def _near(name: str, known: Iterable[str], most: int) -> dict[str, tuple[int, int]]:
    from rapidfuzz import distance, process  # slow to import, and needed only for a faulty file

    edits, most = distance.OSA.distance, min(most, max(1, (len(name) + 1) // 3))
    close = process.extract(
        name, set(known), scorer=edits, processor=str.lower, score_cutoff=most, limit=None
    )
    ranked = sorted((int(count), edits(name, other), other) for other, count, _ in close)
    return {other: (count, with_case) for count, with_case, other in ranked}
