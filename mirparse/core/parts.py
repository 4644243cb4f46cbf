"""The views through which an instruction's operands, and any node's flags, are edited."""

from collections.abc import Callable, Iterable, Iterator, MutableSet
from typing import Any, TypeVar

from mirparse.core.sequences import ValueList
from mirparse.syntax import fragments
from mirparse.syntax.parser import MIR, Parser
from mirparse.values.names import in_order
from mirparse.values.operands import Immediate, Operand
from mirparse.values.registers import Register, RegisterOperand
from mirparse.values.statements import Instruction

T = TypeVar("T")
OperandLike = Operand | Register | str | int


def as_operand(given: object, parser: Parser = MIR) -> Operand:
    if isinstance(given, int):
        given = Immediate(given)
    elif isinstance(given, Register):
        given = RegisterOperand(given)
    return fragments.value_of(given, Operand, "operand", parser)


class OperandList(ValueList[Operand, OperandLike]):
    """An instruction's operands. It also takes MIR text, a register for a plain use, and an `int`."""

    __slots__ = ()

    def __setitem__(self, index: int | slice, item: Any) -> None:
        # Left of `=` a def needs no `def`, so text or a bare register put there is one.
        if isinstance(index, int) and isinstance(item, str | Register):
            item = self._coerce(item)
            defines = range(len(self))[index] < Instruction("", tuple(self)).leading_defs()
            if defines and isinstance(item, RegisterOperand):
                item = item.replace(is_def=True)
        super().__setitem__(index, item)

    def _splice(self, start: int, stop: int, items: list[Operand]) -> None:
        old = tuple(self._contents())
        new = [*old[:start], *items, *old[stop:]]
        if len(items) != 1 or stop - start != 1:
            _follow_ties(old, new, start, stop)
        for position, operand in enumerate(new):
            if isinstance(operand, RegisterOperand) and operand.tied_to in range(start, min(stop, len(new))):
                tied = new[operand.tied_to or 0]
                if not (isinstance(tied, RegisterOperand) and tied.is_def):
                    new[position] = operand.replace(tied_to=None)
        self._store(tuple(new))


def _follow_ties(old: tuple[Operand, ...], new: list[Operand], start: int, stop: int) -> None:
    """Make the ties of surviving operands name their defs' new places, or drop those whose def is gone."""
    growth = len(new) - len(old)
    moved = {n: n for n in range(start)} | {n: n + growth for n in range(stop, len(old))}
    free = list(range(start, stop + growth))
    for n in range(start, stop):
        place = next((m for m in free if new[m] is old[n]), None)
        if place is not None:
            moved[n] = place
            free.remove(place)
    for place in moved.values():
        operand = new[place]
        if isinstance(operand, RegisterOperand) and (tie := operand.tied_to) is not None:
            target = moved.get(tie, tie if growth == 0 and tie in free else None)
            if target != tie:
                new[place] = operand.replace(tied_to=target)


class FlagSet(MutableSet[str]):
    """The flags of an instruction or a block, as a set of their keywords in printed order."""

    def __init__(
        self,
        contents: Callable[[], frozenset[str]],
        store: Callable[[Iterable[str]], None],
        known: tuple[str, ...],
    ) -> None:
        self._contents, self._store, self._known = contents, store, known

    @classmethod
    def _from_iterable(cls, flags: Iterable[T]) -> set[T]:
        return set(flags)

    def add(self, flag: str) -> None:
        self._store({*self, flag})

    def discard(self, flag: str) -> None:
        self._store({*self} - {flag})

    def __contains__(self, flag: object) -> bool:
        return flag in self._contents()

    def __iter__(self) -> Iterator[str]:
        return iter(in_order(self._contents(), self._known))

    def __len__(self) -> int:
        return len(self._contents())

    def __repr__(self) -> str:
        return repr(set(self))
