"""What a kind of reduction is."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from mirparse.core import MachineFunction, Module

S = TypeVar("S")

Cut = Callable[[], object]  # a site that removes itself


@dataclass(frozen=True)
class Reduction(Generic[S]):
    """`sites` lists what could go, in the same order for the same text. `remove` takes some of them away.

    Where it cannot, it raises ValueError or LookupError, and the module is not used again.
    A site `is_done` if removing it would change nothing.
    """

    name: str
    sites: Callable[[Module], Iterable[S]]
    remove: Callable[[Module, list[S]], None]
    is_done: Callable[[S], bool] = lambda _: False


def in_functions(
    name: str,
    sites: Callable[[MachineFunction], Iterable[S]],
    remove: Callable[[MachineFunction, list[S]], None],
    is_done: Callable[[S], bool] = lambda _: False,
) -> Reduction[tuple[MachineFunction, S]]:
    def all_sites(module: Module) -> Iterator[tuple[MachineFunction, S]]:
        return ((function, site) for function in module.functions for site in sites(function))

    def remove_from_each(module: Module, chosen: list[tuple[MachineFunction, S]]) -> None:
        by_function: dict[MachineFunction, list[S]] = {}
        for function, site in chosen:
            by_function.setdefault(function, []).append(site)
        for function, its_sites in by_function.items():
            remove(function, its_sites)

    return Reduction(name, all_sites, remove_from_each, lambda site: is_done(site[1]))


def make_cuts(_: object, cuts: list[Cut]) -> None:
    """From the last to the first, so that a position still means what it did."""
    for cut in reversed(cuts):
        cut()
