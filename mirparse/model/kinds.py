"""What a key can hold: how a value is checked when assigned, rewritten, and turned into a plain tree."""

from collections.abc import Iterable, Iterator
from typing import Any

from mirparse.container.nodes import FlowList, Tree
from mirparse.diagnostics import did_you_mean
from mirparse.syntax import fragments
from mirparse.syntax.parser import FOREIGN, MIR
from mirparse.syntax.scraps import rewrite_scraps, scraps
from mirparse.values.base import Change, Value

TRUNK = 23  # stands for any release after 22


def _require(given: object, expected: type, noun: str) -> None:
    if not isinstance(given, expected) or (expected is int and isinstance(given, bool)):
        raise TypeError(f"expected {noun}, not {given!r}")


class Kind:
    def adopt(self, given: Any, holder: Any) -> Any:
        """What to store when `given` is assigned. TypeError or ValueError if the key cannot hold it."""
        raise NotImplementedError

    def encode(self, held: Any) -> Tree:
        tree: Tree = held
        return tree

    def values(self, held: Any) -> Iterable[Value]:
        return ()

    def rewritten(self, held: Any, change: Change) -> Any:
        return held


class Boolean(Kind):
    def adopt(self, given: Any, holder: Any) -> Any:
        _require(given, bool, "True or False")
        return given


class Text(Kind):
    def adopt(self, given: Any, holder: Any) -> Any:
        _require(given, str, "a string")
        return given


class Integer(Kind):
    def __init__(self, bits: int, signed: bool = False) -> None:
        self.range = range(-(1 << bits - 1), 1 << bits - 1) if signed else range(1 << bits)

    def adopt(self, given: Any, holder: Any) -> Any:
        _require(given, int, "an integer")
        if int(given) not in self.range:
            raise ValueError(f"the number must be from {self.range[0]} to {self.range[-1]}")
        return int(given)


class Alignment(Kind):
    def adopt(self, given: Any, holder: Any) -> Any:
        if U64.adopt(given, holder).bit_count() > 1:
            raise ValueError("an alignment must be 0 or a power of two")
        return int(given)


class Choice(Kind):
    """One of `words`. Where targets add their own, it `is_open`, and `check` reports a stranger."""

    def __init__(self, *words: str, is_open: bool = False) -> None:
        self.words = words
        self.is_open = is_open

    def complaint(self, word: str) -> str:
        advice = did_you_mean(word, self.words) or f"; expected one of {', '.join(self.words)}"
        return f"unknown value '{word}'{advice}"

    def adopt(self, given: Any, holder: Any) -> Any:
        _require(given, str, "a string")
        if given not in self.words and not self.is_open:
            raise ValueError(self.complaint(given))
        return given


class Fragment(Kind):
    """A string of MIR that a rule of the grammar reads. If it is `optional`, None stands for ''."""

    def __init__(self, rule: str, optional: bool = False) -> None:
        self.rule = rule
        self.optional = optional
        self.parser = FOREIGN if rule == "metadata_definition" else MIR

    def adopt(self, given: Any, holder: Any) -> Any:
        if self.optional and given in (None, "", ()):
            return None
        if isinstance(given, str):
            return fragments.read(self.rule, given, self.parser)
        for each in self.values(given):
            _require(each, Value, "MIR text or a value")
        read = fragments.read(self.rule, str(self.encode(given)), self.parser)
        return given if read == given else read

    def encode(self, held: Any) -> Tree:
        return "" if held is None else "".join([each.as_written for each in self.values(held)])

    def values(self, held: Any) -> Iterable[Value]:
        return () if held is None else held if isinstance(held, tuple) else (held,)

    def rewritten(self, held: Any, change: Change) -> Any:
        return (
            _each_rewritten(self, held, change) if isinstance(held, tuple) else held and held.rewrite(change)
        )


class ListOf(Kind):
    """A list of scalars, held as a tuple."""

    def __init__(self, item: Kind, flow: bool = True) -> None:
        self.item = item
        self.flow = flow

    def adopt(self, given: Any, holder: Any) -> Any:
        if isinstance(given, str):
            raise TypeError("expected a list of items, not one string")
        return tuple(self.item.adopt(item, holder) for item in given)

    def encode(self, held: Any) -> Tree:
        return (FlowList if self.flow else list)(map(self.item.encode, held))

    def values(self, held: Any) -> Iterable[Value]:
        return held if isinstance(self.item, Fragment) else ()

    def rewritten(self, held: Any, change: Change) -> Any:
        return _each_rewritten(self.item, held, change)


def _each_rewritten(kind: Kind, held: tuple[Any, ...], change: Change) -> tuple[Any, ...]:
    new = tuple(kind.rewritten(item, change) for item in held)
    return held if all(a is b for a, b in zip(new, held, strict=True)) else new


class OpenTree(Kind):
    """Plain dicts, lists and scalars, for a key whose type is not known. A string may hold references."""

    def adopt(self, given: Any, holder: Any) -> Any:
        if isinstance(given, Value):
            return given.as_written
        if isinstance(given, dict | list):
            for name, held in list(given.items() if isinstance(given, dict) else enumerate(given)):
                given[name] = self.adopt(held, holder)
        elif not isinstance(given, str | int | None):
            raise TypeError(f"expected a dict, a list, a string or a number, not {given!r}")
        return given

    def values(self, held: Any) -> Iterator[Value]:
        if isinstance(held, dict | list):
            for each in held.values() if isinstance(held, dict) else held:
                yield from self.values(each)
        elif isinstance(held, Value):
            yield held
        elif _may_refer(held):
            yield from (scrap.value for scrap in scraps(MIR, held, ("reference",)))

    def rewritten(self, held: Any, change: Change) -> Any:
        """Containers are changed in place, as their owner may hold on to them."""
        if isinstance(held, dict | list):
            for name, each in list(held.items() if isinstance(held, dict) else enumerate(held)):
                held[name] = self.rewritten(each, change)
        elif _may_refer(held):
            return rewrite_scraps(MIR, held, scraps(MIR, held, ("reference",)), change)
        return held


def _may_refer(held: object) -> bool:
    return isinstance(held, str) and ("%" in held or "$" in held)


TREE, BOOLEAN, TEXT, ALIGNMENT = OpenTree(), Boolean(), Text(), Alignment()
U16, U32, U64, I32, I64 = Integer(16), Integer(32), Integer(64), Integer(32, True), Integer(64, True)
