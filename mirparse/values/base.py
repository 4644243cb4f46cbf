"""The base of all frozen values, with the one way to visit and rewrite what they hold."""

from collections.abc import Callable, Iterator
from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter, is_not
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, dataclass_transform

V = TypeVar("V", bound="Value")

# Gives the value itself, or another that can stand in its place.
Change = Callable[["Value"], "Value"]


class Value:
    """Frozen and hashable, equal by its fields, and printed as MIR by `str`."""

    __slots__ = ("_text",)

    _text: str | None
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _compared: ClassVar[Callable[[Any], object]]
    _holders: ClassVar[tuple[str, ...]]  # the fields that can hold other values

    @property
    def text(self) -> str:
        """As llc prints it. It is spelled once, since a value is shared by all that mention it."""
        if (text := self._text) is None:
            _keep_text(self, text := self._spell())
        return text

    @property
    def as_written(self) -> str:
        """Like `text`, but with what a file may spell in its own way, such as a block's name."""
        return self.text

    def _spell(self) -> str:
        raise NotImplementedError

    def replace(self, **changes: object) -> Self:
        """A copy with other values in these fields. Unlike `dataclasses.replace` it keeps the spelling."""
        names = self.__dataclass_fields__
        if not changes.keys() <= names.keys():
            raise TypeError(f"a {type(self).__name__} has no field '{min(changes.keys() - names)}'")
        return maker(type(self))(
            *[changes[name] if name in changes else getattr(self, name) for name in names]
        )

    def walk(self) -> Iterator["Value"]:
        """This value, and then each one within it."""
        yield self
        for name in self._holders:
            if held := getattr(self, name):
                for each in held if type(held) is tuple else (held,):
                    if isinstance(each, Value):
                        if each._holders:
                            yield from each.walk()
                        else:
                            yield each

    def rewrite(self, change: Change) -> Self:
        """Pass each value within this one through `change`, and then this one. What stays is not copied."""
        changed: dict[str, object] = {}
        for name in self._holders:
            held = getattr(self, name)
            if isinstance(held, Value):
                if (new := held.rewrite(change)) is not held:
                    changed[name] = new
            elif held and type(held) is tuple:
                items = [each.rewrite(change) if isinstance(each, Value) else each for each in held]
                if any(map(is_not, items, held)):
                    changed[name] = tuple(items)
        return change(self.replace(**changed) if changed else self)  # type: ignore[return-value]

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        given = (f.name for f in fields(self) if f.compare and getattr(self, f.name) != f.default)
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"

    def __eq__(self, other: object) -> bool:
        return type(other) is (cls := type(self)) and cls._compared(self) == cls._compared(other)

    def __hash__(self) -> int:
        return hash(type(self)._compared(self))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[object, ...]:
        return _restore, (type(self), *(getattr(self, name) for name in self.__dataclass_fields__))

    if not TYPE_CHECKING:  # a type checker would take these to allow any attribute

        def __setattr__(self, name, given=None):
            raise FrozenInstanceError(f"a {type(self).__name__} is frozen; its `replace` makes a changed one")

        __delattr__ = __setattr__


_keep_text = vars(Value)["_text"].__set__


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value(cls: type[V]) -> type[V]:
    """Declares the fields of a `Value`: a dataclass whose constructor is compiled on first use.

    `dataclass(frozen=True)` compiles six methods for each class on import, and builds three times slower.
    """
    documented = cls.__doc__
    cls.__doc__ = cls.__name__  # or `dataclass` makes one up, slowly
    cls = dataclass(init=False, repr=False, eq=False, slots=True)(cls)
    cls.__doc__ = documented
    cls._compared = attrgetter(*(f.name for f in fields(cls) if f.compare))
    cls._holders = tuple(f.name for f in fields(cls) if _can_hold_values(f.type))
    cls.__new__ = _LazyConstructor(cls)  # type: ignore[method-assign, assignment]
    return cls


def _can_hold_values(annotation: Any) -> bool:
    if isinstance(annotation, type):
        return issubclass(annotation, Value)
    return isinstance(annotation, str) or any(map(_can_hold_values, getattr(annotation, "__args__", ())))


class _LazyConstructor:
    def __init__(self, cls: type[Value]) -> None:
        self.cls = cls

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Value]:
        given = [f for f in fields(self.cls) if f.init]
        spelled = {f.name: f.name if f.default is MISSING else f"{f.name}={f.name}" for f in given}
        keywords = [spelled.pop(f.name) for f in given if f.kw_only]
        parameters = ["cls", *spelled.values(), *["*"] * bool(keywords), *keywords]
        new = _compile(self.cls, parameters)
        new.__annotations__ = {f.name: f.type for f in given}
        self.cls.__new__ = staticmethod(new)  # type: ignore[method-assign, assignment]
        return new


def maker(cls: type[V]) -> Callable[..., V]:
    """A quicker constructor. It takes every field in order, even those that only say how it was spelled."""
    return _makers.get(cls) or _makers.setdefault(
        cls, _compile(cls, [f"{f.name}={f.name}" for f in fields(cls)])
    )


_makers: dict[type, Callable[..., Any]] = {}


def _compile(cls: type[V], parameters: list[str]) -> Callable[..., V]:
    # The fields are filled in as an instance of a twin class that is not frozen, by plain assignment.
    thawed = {"__slots__": (), "__setattr__": object.__setattr__, "__delattr__": object.__delattr__}
    defaults = {"_text": None} | {f.name: f.default for f in fields(cls)}
    lines = [
        f"def __new__({', '.join(parameters)}):",
        "    self = _allocate(_thawed)",
        *(f"    self.{name} = {name}" for name in defaults),  # one that is no parameter gets its default
        "    self._normalise()" * hasattr(cls, "_normalise"),
        "    self.__class__ = _frozen",
        "    return self",
    ]
    twin = type(cls.__name__, (cls,), thawed)
    namespace: dict[str, Any] = {**defaults, "_allocate": object.__new__, "_thawed": twin, "_frozen": cls}
    exec("\n".join(lines), namespace)
    new: Callable[..., V] = namespace["__new__"]
    new.__qualname__ = cls.__name__
    return new


def rewritten_items(values: tuple[V, ...], change: Change) -> tuple[V, ...] | None:
    """Each value rewritten; None if that changes none."""
    new = tuple([each.rewrite(change) for each in values])
    return new if any(map(is_not, new, values)) else None


def _restore(cls: type[V], *held: object) -> V:
    return maker(cls)(*held)
