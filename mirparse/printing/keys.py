"""Prints a function's keys. Most records and settings have been printed before, and are remembered."""

from typing import Any

from mirparse.container import layout
from mirparse.memo import Memo
from mirparse.model.function import MachineFunction
from mirparse.model.keys import Nested, Record, Records
from mirparse.model.kinds import TREE
from mirparse.model.records import FrameInfo


def key_texts(function: MachineFunction) -> dict[str, str]:
    """The lines of each stated key, in llc's order."""
    stated, keys = function._stated(), function.KEYS
    texts = {}
    for name in [*filter(stated.__contains__, keys), *(name for name in stated if name not in keys)]:
        held, kind = stated[name], keys[name].kind if name in keys else TREE
        if type(held) in (bool, int, str) and kind is not TREE:
            texts[name] = _setting[name, held, 0]
        elif isinstance(kind, Records) and kind.record._FLOW and held:
            texts[name] = f"{name}:\n" + "".join(map(_flow_item, held))
        elif isinstance(kind, Nested) and held:
            texts[name] = f"{name}:\n" + "".join([_nested(*pair) for pair in held.to_tree().items()])
        else:
            texts[name] = _entry((name, kind.encode(held), 0))
    return texts


def _entry(setting: tuple[str, Any, int]) -> str:
    return f"{' ' * setting[2]}{layout.entry(*setting)}\n"


def _nested(key: str, tree: Any) -> str:
    is_known_scalar = key in FrameInfo.KEYS and not isinstance(tree, list | dict)
    return _setting[key, tree, 2] if is_known_scalar else _entry((key, tree, 2))


def _flow_item(record: Record) -> str:
    stated = record._stated()
    content = (type(record), *stated, *stated.values())
    try:
        # 1 equals True, and only a key's type tells them apart.
        return _flow_items[content] if stated.keys() <= record.KEYS.keys() else _lay_out(content)
    except TypeError:  # it holds a list
        return _lay_out(content)


def _lay_out(content: tuple[Any, ...]) -> str:
    cls, *rest = content
    names, values = rest[: len(rest) // 2], rest[len(rest) // 2 :]
    return f"  {layout.item(cls._holding(dict(zip(names, values, strict=True))).to_tree(), 2)}\n"


_setting = Memo(_entry, capacity=1 << 12)
_flow_items = Memo(_lay_out, capacity=1 << 14)
