"""What LLVM's tables say of its intrinsics."""

from collections.abc import Mapping, Sequence

_MOST_DOTS = 20  # more than any intrinsic's name has


class Intrinsics:
    """An intrinsic's properties are those of 'overloaded', 'memory' and 'convergent' that it has."""

    def __init__(self, table: Mapping[str, Sequence[str]]) -> None:
        self._table = table
        self.names = table.keys()

    def properties(self, name: str) -> Sequence[str] | None:
        """None if there is no such intrinsic. An overloaded one may carry its types as a suffix."""
        if name in self._table:
            return self._table[name]
        parts = name.split(".", _MOST_DOTS)
        stems = (self._table.get(".".join(parts[:count]), ()) for count in range(len(parts) - 1, 1, -1))
        return next((each for each in stems if "overloaded" in each), None)
