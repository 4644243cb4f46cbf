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
        if type(held) in _SCALARS and kind is not TREE:
            texts[name] = _setting[name, held, 0]
        elif isinstance(kind, Records) and kind.record._FLOW and held:
            texts[name] = f"{name}:\n{_flow_items(list(held))}"
        elif isinstance(kind, Nested) and held:
            texts[name] = f"{name}:\n{_nested(held)}"
        else:
            texts[name] = _entry((name, kind.encode(held), 0))
    return texts


def _entry(setting: tuple[str, Any, int]) -> str:
    return f"{' ' * setting[2]}{layout.entry(*setting)}\n"


def _nested(record: Record) -> str:
    return "".join(
        [
            _setting[key, tree, 2]
            if key in FrameInfo.KEYS and type(tree) in _SCALARS
            else _entry((key, tree, 2))
            for key, tree in record.to_tree().items()
        ]
    )


def _flow_items(records: list[Record]) -> str:
    """Records that were read from the same text share their keys, and so are laid out once."""
    known = _laid_out.get
    return "".join(
        [(not each._implied and known(id(each._keys), _UNKNOWN)[1]) or _flow_item(each) for each in records]
    )


def _flow_item(record: Record) -> str:
    text = f"  {layout.item(record.to_tree(), 2)}\n"
    if not (record._NESTS or record._holds_trees or record._implied or isinstance(record, CallRecord)):
        if len(_laid_out) >= _MOST_REMEMBERED:
            _laid_out.clear()
        _laid_out[id(record._keys)] = record._keys, text  # holding them keeps the id theirs
    return text


_SCALARS = (bool, int, str)
_MOST_REMEMBERED = 1 << 14
_UNKNOWN = None, ""
_setting = Memo(_entry, capacity=1 << 12)
_laid_out: dict[int, tuple[object, str]] = {}
