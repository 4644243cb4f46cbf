"""Prints a function's keys. Most records and settings have been printed before, and are remembered."""

from typing import Any

from mirparse.memo import Memo
from mirparse.model.function import MachineFunction
from mirparse.model.keys import TREE, Nested, Record, Records
from mirparse.printing import layout


def key_texts(function: MachineFunction) -> dict[str, str]:
    """The lines of each stated key, in llc's order."""
    stated, keys = function.stated(), function.KEYS
    texts = {}
    for name in [*filter(stated.__contains__, keys), *(name for name in stated if name not in keys)]:
        held, kind = stated[name], keys[name].kind if name in keys else TREE
        if not kind.mutable:
            texts[name] = _settings[name, held]
        elif isinstance(kind, Records) and held:
            texts[name] = f"{name}:\n" + "".join([_record(record, "- ") for record in held])
        elif isinstance(kind, Nested) and held:
            texts[name] = f"{name}:\n{_record(held, '')}"
        else:
            texts[name] = layout.entry(name, kind.encode(held), 0) + "\n"
    return texts


def _record(record: Record, dash: str) -> str:
    stated = record.stated()
    content = (dash, type(record), *stated, *stated.values())
    try:
        return _records[content]
    except TypeError:  # it holds a list
        return _lay_out(content)


def _lay_out(content: tuple[Any, ...]) -> str:
    dash, cls, *rest = content
    names, values = rest[: len(rest) // 2], rest[len(rest) // 2 :]
    tree = cls.from_values(dict(zip(names, values, strict=True)), None).encode()
    return f"  {layout.item(tree, 2) if dash else layout.block(tree, 2)}\n"


_records = Memo(_lay_out, capacity=1 << 14)
_settings = Memo[tuple[str, Any], str](lambda setting: layout.entry(*setting, 0) + "\n", capacity=1 << 10)
