"""Says which parts of a rule go to which parameters of its builder."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from mirparse.syntax.derivation import Part

F = TypeVar("F", bound=Callable[..., Any])


class Binding(NamedTuple):
    build: Callable[..., Any]
    parameters: dict[str, int]  # for the name of each part, the parameter that takes it
    counts: tuple[str, ...]  # for each parameter: '' for one part, '?' for one or None, '*' for a tuple
    ignored: tuple[str, ...]

    def sort(self, parts: list[Part]) -> list[list[Part]]:
        """The parts that each parameter takes."""
        groups: list[list[Part]] = [[] for _ in self.counts]
        for part in parts:
            if (parameter := self.parameters.get(part.name)) is not None:
                groups[parameter].append(part)
        return groups


BINDINGS: dict[str, Binding] = {}


def builds(*parameters: str, ignoring: str = "", also: str = "") -> Callable[[F], F]:
    """The function makes the value of the rule that it is named after, and of each rule in `also`.

    Each argument gives a parameter its parts, as in the grammar: 'INTEGER', 'type?', 'mark|attribute*'.
    What a rule spells in quotes is dropped, as are the terminals that it is `ignoring`.
    """

    def bind(build: F) -> F:
        names = {name: n for n, each in enumerate(parameters) for name in each.rstrip("?*").split("|")}
        counts = tuple(each[len(each.rstrip("?*")) :] for each in parameters)
        for rule in (build.__name__, *also.split()):
            BINDINGS[rule] = Binding(build, names, counts, tuple(ignoring.split()))
        return build

    return bind


def only_part(part: Part) -> Part:
    """What a rule without a builder stands for: its one rule, or else its one token."""
    assert part.parts
    return (
        part.parts[0] if len(part.parts) == 1 else next(each for each in part.parts if each.parts is not None)
    )
