"""Prints a function's keys. Most records and settings have been printed before, and are remembered."""

from typing import Any

from mirparse.memo import Memo
from mirparse.model.function import MachineFunction
from mirparse.model.keys import TREE, Nested, Record, Records
from mirparse.model.records import FrameInfo
from mirparse.printing import layout


def key_texts(function: MachineFunction) -> dict[str, str]:
    """The lines of each stated key, in llc's order."""
    stated, keys = function.stated(), function.KEYS
    texts = {}
    for name in [*filter(stated.__contains__, keys), *(name for name in stated if name not in keys)]:
        held, kind = stated[name], keys[name].kind if name in keys else TREE
        if not kind.mutable:
            texts[name] = _setting[name, held, 0]
        elif isinstance(kind, Records) and kind.record.FLOW and held:
            texts[name] = f"{name}:\n" + "".join(map(_flow_item, held))
        elif isinstance(kind, Nested) and held:
            texts[name] = f"{name}:\n" + "".join([_nested(*pair) for pair in held.encode().items()])
        else:
            texts[name] = _entry((name, kind.encode(held), 0))
    return texts


def _entry(setting: tuple[str, Any, int]) -> str:
    return f"{' ' * setting[2]}{layout.entry(*setting)}\n"


def _nested(key: str, tree: Any) -> str:
    is_known_scalar = key in FrameInfo.KEYS and not isinstance(tree, list | dict)
    return _setting[key, tree, 2] if is_known_scalar else _entry((key, tree, 2))


def _flow_item(record: Record) -> str:
    stated = record.stated()
    content = (type(record), *stated, *stated.values())
    try:
        # 1 equals True, and only a key's type tells them apart.
        return _flow_items[content] if stated.keys() <= record.KEYS.keys() else _lay_out(content)
    except TypeError:  # it holds a list
        return _lay_out(content)


def _lay_out(content: tuple[Any, ...]) -> str:
    cls, *rest = content
    names, values = rest[: len(rest) // 2], rest[len(rest) // 2 :]
    return f"  {layout.item(cls.from_values(dict(zip(names, values, strict=True)), None).encode(), 2)}\n"


_setting = Memo(_entry, capacity=1 << 12)
_flow_items = Memo(_lay_out, capacity=1 << 14)
