"""Prints a function's keys. Most records and settings have been printed before, and are remembered."""

from typing import Any

from mirparse.container import layout
from mirparse.memo import Memo
from mirparse.model.function import MachineFunction
from mirparse.model.keys import Nested, Record, Records
from mirparse.model.kinds import TREE
from mirparse.model.records import CallRecord, FrameInfo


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
    """Records that were read from the same text share their keys, and so are laid out once."""
    keys = record._keys
    if (known := _flow_items.get(id(keys))) and known[0] is keys and not record._implied:
        return known[1]
    text = f"  {layout.item(record.to_tree(), 2)}\n"
    if not (record._NESTS or record._holds_trees or record._implied or isinstance(record, CallRecord)):
        if len(_flow_items) >= _MOST_REMEMBERED:
            _flow_items.clear()
        _flow_items[id(keys)] = keys, text
    return text


_MOST_REMEMBERED = 1 << 14
_setting = Memo(_entry, capacity=1 << 12)
_flow_items: dict[int, tuple[object, str]] = {}
