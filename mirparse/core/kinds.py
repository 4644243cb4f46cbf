"""What a key can hold: how a value is checked when assigned, rewritten, and turned into a plain tree."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, TypeVar, cast

from mirparse.container.nodes import FlowList, Tree
from mirparse.core.sequences import Node
from mirparse.suggestions import did_you_mean
from mirparse.syntax import fragments
from mirparse.syntax.parser import FOREIGN, MIR
from mirparse.syntax.scraps import Scrap, rewrite_scraps, scraps
from mirparse.values.base import Change, Value, rewritten_items

T = TypeVar("T")


def _required(given: object, expected: type[T], noun: str) -> T:
    if not isinstance(given, expected) or (expected is int and isinstance(given, bool)):
        raise TypeError(f"expected {noun}, not {given!r}")
    return given


class Kind(Generic[T]):
    """The type of a key that holds a T."""

    def adopt(self, given: object, holder: Node) -> T:
        """What to store when `given` is assigned. TypeError or ValueError if the key cannot hold it."""
        raise NotImplementedError

    def encode(self, held: T) -> Tree:
        return cast(Tree, held)

    def values(self, held: T) -> Iterable[Value]:
        return ()

    def rewritten(self, held: T, change: Change) -> T:
        return held


AnyKind = Kind[Any]


class Boolean(Kind[bool]):
    def adopt(self, given: object, holder: Node) -> bool:
        return _required(given, bool, "True or False")


class Text(Kind[str]):
    def adopt(self, given: object, holder: Node) -> str:
        return _required(given, str, "a string")


class Integer(Kind[int]):
    def __init__(self, bits: int, signed: bool = False) -> None:
        self.range = range(-(1 << bits - 1), 1 << bits - 1) if signed else range(1 << bits)

    def adopt(self, given: object, holder: Node) -> int:
        if (number := int(_required(given, int, "an integer"))) not in self.range:
            raise ValueError(f"the number must be from {self.range[0]} to {self.range[-1]}")
        return number


class Alignment(Kind[int]):
    def adopt(self, given: object, holder: Node) -> int:
        if (number := U64.adopt(given, holder)).bit_count() > 1:
            raise ValueError("an alignment must be 0 or a power of two")
        return number


class Choice(Kind[str]):
    """One of `words`. If targets add their own it `is_open`, and only `check` reports an unknown one."""

    def __init__(self, *words: str, is_open: bool = False) -> None:
        self.words = words
        self.is_open = is_open

    def complaint(self, word: str) -> str:
        advice = did_you_mean(word, self.words) or f"; expected one of {', '.join(self.words)}"
        return f"unknown value '{word}'{advice}"

    def adopt(self, given: object, holder: Node) -> str:
        if (word := _required(given, str, "a string")) not in self.words and not self.is_open:
            raise ValueError(self.complaint(word))
        return word


Fragments = Value | tuple[Value, ...] | None


class Fragment(Kind[Fragments]):
    """A string of MIR that a rule of the grammar reads. If it is `optional`, None stands for ''."""

    def __init__(self, rule: str, optional: bool = False) -> None:
        self.rule = rule
        self.optional = optional
        self.parser = FOREIGN if rule == "metadata_definition" else MIR

    def adopt(self, given: object, holder: Node) -> Fragments:
        if self.optional and given in (None, "", ()):
            return None
        parts = given if isinstance(given, tuple) else () if given is None else (given,)
        text = (
            given
            if isinstance(given, str)
            else self.encode(tuple(_required(each, Value, "MIR text or a value") for each in parts))
        )
        read: Fragments = fragments.read(self.rule, text, self.parser)
        return cast(Fragments, given) if read == given else read

    def encode(self, held: Fragments) -> str:
        return "".join([each.as_written for each in self.values(held)])

    def values(self, held: Fragments) -> Iterable[Value]:
        return () if held is None else held if isinstance(held, tuple) else (held,)

    def rewritten(self, held: Fragments, change: Change) -> Fragments:
        if isinstance(held, tuple):
            return rewritten_items(held, change) or held
        return held and held.rewrite(change)


class ListOf(Kind[tuple[T, ...]]):
    """A list of scalars, held as a tuple."""

    def __init__(self, item: Kind[T], flow: bool = True) -> None:
        self.item = item
        self.flow = flow

    def adopt(self, given: object, holder: Node) -> tuple[T, ...]:
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise TypeError(f"expected a list of items, not {given!r}")
        return tuple(self.item.adopt(item, holder) for item in given)

    def encode(self, held: tuple[T, ...]) -> Tree:
        return (FlowList if self.flow else list)(map(self.item.encode, held))

    def values(self, held: tuple[T, ...]) -> Iterable[Value]:
        return [value for item in held for value in self.item.values(item)]

    def rewritten(self, held: tuple[T, ...], change: Change) -> tuple[T, ...]:
        new = tuple(self.item.rewritten(item, change) for item in held)
        return held if all(a is b for a, b in zip(new, held, strict=True)) else new


class OpenTree(Kind[object]):
    """Plain dicts, lists and scalars, for a key whose type is not known. A string may hold references."""

    def adopt(self, given: object, holder: Node) -> object:
        if isinstance(given, Value):
            return given.as_written
        if not isinstance(given, dict | list | str | int | None):
            raise TypeError(f"expected a dict, a list, a string or a number, not {given!r}")
        return _mapped_in_place(given, lambda each: self.adopt(each, holder))

    def values(self, held: object) -> Iterator[Value]:
        if isinstance(held, dict | list):
            for each in held.values() if isinstance(held, dict) else held:
                yield from self.values(each)
        elif isinstance(held, Value):
            yield held
        elif isinstance(held, str):
            yield from (scrap.value for scrap in _references(held))

    def rewritten(self, held: object, change: Change) -> object:
        if isinstance(held, str):
            return rewrite_scraps(MIR, held, _references(held), change)
        return _mapped_in_place(held, lambda each: self.rewritten(each, change))


def _mapped_in_place(tree: T, change: Callable[[object], object]) -> T:
    """A container stays the same object, as its owner may hold on to it."""
    if isinstance(tree, dict):
        tree.update({name: change(each) for name, each in tree.items()})
    elif isinstance(tree, list):
        tree[:] = map(change, tree)
    return tree


def _references(text: str) -> Iterable[Scrap]:
    return scraps(MIR, text, ["reference"]) if "%" in text or "$" in text else ()


TREE, BOOLEAN, TEXT, ALIGNMENT = OpenTree(), Boolean(), Text(), Alignment()
U16, U32, U64, I32, I64 = Integer(16), Integer(32), Integer(64), Integer(32, True), Integer(64, True)
