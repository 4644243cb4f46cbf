"""The base of all frozen values, and how LLVM spells names."""

import re
from dataclasses import dataclass, field
from typing import Self, TypeVar, dataclass_transform

T = TypeVar("T")

_BARE_NAME = re.compile(r"[A-Za-z._-][\w.-]*", re.ASCII)
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')
_ESCAPE = re.compile(rb"\\(\\|[0-9a-fA-F]{2})")

# A name in the IR module, or the slot number of something unnamed.
IRName = str | int


class _Spelling:
    """Spells a value on first use. Values are shared, so most of printing is this lookup."""

    def __get__(self, instance: "Value", owner: type) -> str:
        text = instance.__dict__["text"] = instance.spell()
        return text


class Value:
    """Frozen and hashable, equal by its fields, and printed as MIR by `str`."""

    text = _Spelling()

    # These two let reading skip the values that have nothing to check beyond their own text.
    depends_on_instruction = False  # a tie, or a word of inline assembly
    needs_function = False  # a reference, or a statement of a register's class or type

    def spell(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.text

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        fields = self.__dataclass_fields__.values()  # type: ignore[attr-defined]
        given = ((f.name, value) for f in fields if (value := getattr(self, f.name)) != f.default)
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in given)})"


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value(cls: type[T]) -> type[T]:
    """Declares the fields of a `Value`."""
    return dataclass(frozen=True, repr=False)(cls)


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
