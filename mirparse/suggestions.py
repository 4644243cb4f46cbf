"""Finds the known name that a misspelled one is closest to."""

from collections.abc import Iterable

_MOST_SUGGESTIONS = 50


def did_you_mean(name: str, known: Iterable[str], sigil: str = "") -> str:
    """The end of a message that suggests the closest known name, or '' if no single one is close."""
    return Suggester().suggest(name, known, sigil)


class Suggester:
    """Remembers its answers and gives up after a file's first few, as comparing names is slow."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, object], str | None] = {}

    def suggest(self, name: str, known: Iterable[str], sigil: str = "", among: object = None) -> str:
        close = self.closest(name, known, among)
        return f"; did you mean '{sigil}{close}'?" if close else ""

    def closest(self, name: str, known: Iterable[str], among: object = None, most: int = 4) -> str | None:
        """Within `most` edits. `among` is a hashable name for `known`, under which the answer is cached."""
        if (name, among) not in self._found and len(self._found) < _MOST_SUGGESTIONS:
            self._found[name, among] = _closest(name, known, most)
        return self._found.get((name, among))


def _closest(name: str, known: Iterable[str], most: int) -> str | None:
    """None where several are equally close. Case counts only between those that are otherwise equal."""
    from rapidfuzz import distance, process  # slow to import, and needed only for a faulty file

    edits, most = distance.OSA.distance, min(most, max(1, (len(name) + 1) // 3))
    close = process.extract(
        name, set(known), scorer=edits, processor=str.lower, score_cutoff=most, limit=None
    )
    ranked = sorted((count, edits(name, other), other) for other, count, _ in close)
    return ranked[0][2] if ranked and not (ranked[1:] and ranked[1][:2] == ranked[0][:2]) else None
