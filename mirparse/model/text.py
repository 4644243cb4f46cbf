"""The model's way to the parser and the printer, which it may not import.

It lets an edit be given as MIR text, and lets a module write itself. `mirparse/__init__.py`
plugs the three functions in.
"""

from collections.abc import Callable
from typing import Any

from mirparse.files import StrPath

_connected: dict[str, Callable[..., Any]] = {}


def connect(**functions: Callable[..., Any]) -> None:
    _connected.update(functions)


def read(what: str, text: str) -> Any:
    """`what` is 'function', 'block', 'instruction', or a start rule of the grammar."""
    return _connected["read"](what, text)


def show(node: object) -> str:
    return str(_connected["show"](node))


def write(module: object, path: StrPath) -> None:
    _connected["write"](module, path)


def coerce(given: object, kind: type[Any], what: str) -> Any:
    """`given` if it is a `kind`, or what it spells if it is text."""
    if isinstance(given, str):
        return read(what, given)
    if not isinstance(given, kind):
        raise TypeError(f"expected {kind.__name__} or MIR text, not {type(given).__name__}")
    return given
