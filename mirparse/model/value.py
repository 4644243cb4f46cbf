"""The base of all frozen values, and how LLVM spells names."""

import re
from collections.abc import Callable
from dataclasses import MISSING, Field, FrozenInstanceError, dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, dataclass_transform

V = TypeVar("V", bound="Value")

_BARE_NAME = re.compile(r"[A-Za-z._-][\w.-]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')
_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")

# A name in the IR module, or the slot number of something unnamed.
IRName = str | int


class Value:
    """Frozen and hashable, equal by its fields, and printed as MIR by `str`."""

    __slots__ = ("_text",)

    _text: str | None
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    _compared: ClassVar[Callable[[Any], object]]

    # These two let reading skip the values that have nothing to check beyond their own text.
    depends_on_instruction = False  # a tie, or a word of inline assembly
    needs_function = False  # a reference, or a statement of a register's class or type

    @property
    def text(self) -> str:
        """As MIR. It is spelled once, since a value is shared by all that mention it."""
        if (text := self._text) is None:
            object.__setattr__(self, "_text", text := self.spell())
        return text

    def spell(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        given = (f.name for f in fields(self) if f.compare and getattr(self, f.name) != f.default)
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in given)})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and type(self)._compared(self) == type(self)._compared(other)

    def __hash__(self) -> int:
        return hash(type(self)._compared(self))

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        for name, held in state[1].items():
            object.__setattr__(self, name, held)

    if not TYPE_CHECKING:  # a type checker would take these to allow any attribute

        def __setattr__(self, name, given=None):
            raise FrozenInstanceError(f"a {type(self).__name__} is frozen; use dataclasses.replace")

        __delattr__ = __setattr__


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value(cls: type[V]) -> type[V]:
    """Declares the fields of a `Value`: a dataclass whose `__init__` is compiled on first use.

    `dataclass(frozen=True)` compiles six methods for each class on import: a sixth more start-up.
    """

    def first_init(self: V, *arguments: object, **keywords: object) -> None:
        cls.__init__ = _compile_init(cls)  # type: ignore[method-assign]
        cls.__init__(self, *arguments, **keywords)

    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` makes one up, slowly
    cls = dataclass(init=False, repr=False, eq=False, slots=True)(cls)
    cls._compared = attrgetter(*(f.name for f in fields(cls) if f.compare))
    cls.__init__ = first_init  # type: ignore[method-assign, assignment]
    return cls


def _compile_init(cls: type[Value]) -> Any:
    defaults = {"_text": None} | {f.name: f.default for f in fields(cls)}
    given = [f for f in fields(cls) if f.init]
    parameters = {f.name: f.name if f.default is MISSING else f"{f.name}={f.name}" for f in given}
    keyword_only = [parameters.pop(f.name) for f in given if f.kw_only]
    signature = ", ".join(["self", *parameters.values(), *["*"] * bool(keyword_only), *keyword_only])
    lines = [
        f"def __init__({signature}):",
        *(f"    set_{name}(self, {name})" for name in defaults),  # one that is no parameter gets its default
        "    self.__post_init__()" * hasattr(cls, "__post_init__"),
    ]
    namespace: dict[str, Any] = defaults | {f"set_{name}": getattr(cls, name).__set__ for name in defaults}
    exec("\n".join(lines), namespace)
    namespace["__init__"].__qualname__ = f"{cls.__name__}.__init__"
    return namespace["__init__"]


def quote(text: str) -> str:
    def escape(match: re.Match[bytes]) -> bytes:
        return b"\\\\" if match[0] == b"\\" else b"\\%02X" % match[0][0]

    return f'"{_NEEDS_ESCAPE.sub(escape, text.encode(errors="surrogateescape")).decode()}"'


def unquote(spelling: str) -> str:
    """The name that a bare or quoted spelling stands for."""
    if not spelling.startswith('"'):
        return spelling
    if "\\" not in spelling:
        return spelling[1:-1]
    data = _ESCAPE.sub(lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), spelling[1:-1].encode())
    return data.decode(errors="surrogateescape")


def spell_name(name: IRName) -> str:
    return str(name) if isinstance(name, int) or _BARE_NAME.fullmatch(name) else quote(name)


def spell_offset(offset: int) -> str:
    return "" if offset == 0 else f" + {offset}" if offset > 0 else f" - {-offset}"
