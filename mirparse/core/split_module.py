"""A test that `split-file` cuts into several modules."""

from collections.abc import Iterator

from mirparse.core import comments
from mirparse.core.comments import Comment, Trivia
from mirparse.core.function import MachineFunction
from mirparse.core.module import FunctionList, Module
from mirparse.run_lines import commands_reading


class SplitModule(Module):
    """A file for split-file, with the functions of all its parts. Header and footer hold what is no MIR."""

    __slots__ = ("_gaps", "_parts")

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[Module] = []
        self._gaps: list[Trivia] = []  # what follows each part
        self._functions = _AllFunctions(self)

    @property
    def parts(self) -> list[Module]:
        return list(self._parts)

    @property
    def triple(self) -> str | None:
        return self._given_triple or next((part.triple for part in self._parts if part.triple), None)

    @triple.setter
    def triple(self, triple: str | None) -> None:
        self._given_triple = triple
        for part in self._parts:
            part.triple = triple

    def _labelled(self, name: str, prefix: str) -> MachineFunction | None:
        """Parts may use the same name, so one that a run with the prefix reads comes first."""
        lines = [line for line in self.run_lines if prefix in line.prefixes]
        read = (part for part in self._parts if part._part and commands_reading(lines, part._part[1]))
        return next(filter(None, (part.functions.get(name) for part in read)), self.functions.get(name))

    def _comments(self) -> Iterator[tuple[Comment, MachineFunction | None]]:
        yield from ((comment, None) for comment in comments.comments_in(self._header, self))
        for part, gap in zip(self._parts, self._gaps, strict=True):
            yield from part._comments()
            yield from ((comment, None) for comment in comments.comments_in(gap, self))


class _AllFunctions(FunctionList):
    """A view: each function stays in its own part's list."""

    __slots__ = ()
    _parent: SplitModule

    def __getstate__(self) -> tuple[object, list[MachineFunction]]:
        return self._parent, []

    def _contents(self) -> list[MachineFunction]:
        return [function for part in self._parent._parts for function in part.functions]

    def __contains__(self, item: object) -> bool:
        return any(item in part.functions for part in self._parent._parts)

    def get(self, key: object) -> MachineFunction | None:
        return next(filter(None, (part.functions.get(key) for part in self._parent._parts)), None)

    def index(self, item: MachineFunction, start: int = 0, stop: int | None = None) -> int:
        return self._contents().index(item, start, len(self) if stop is None else stop)

    def _splice(self, start: int, stop: int, items: list[MachineFunction]) -> None:
        old, parts = self._contents(), self._parent._parts
        shares: dict[int, list[MachineFunction]] = {id(part): [] for part in parts}
        home = old[min(start, len(old) - 1)].module if old else parts[0]
        for function in (*old[:start], *items, *old[stop:]):
            home = function.module if id(function.module) in shares else home
            shares[id(home)].append(function)
        for part in parts:
            part.functions = shares[id(part)]
