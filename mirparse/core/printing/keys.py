"""Prints a function's keys. Most records and settings have been printed before, and are remembered."""

from mirparse.container import layout
from mirparse.container.nodes import Tree
from mirparse.core.function import MachineFunction
from mirparse.core.function_keys import FunctionKeys
from mirparse.core.keys import Nested, Record, RecordList, Records, SharedKeys
from mirparse.core.kinds import TREE, AnyKind
from mirparse.core.records import RegisterEntry
from mirparse.memo import Memo


def key_texts(function: MachineFunction) -> dict[str, str]:
    """The lines of each stated key, in llc's order."""
    stated, texts = function._stated(), {}
    for name, kind in _in_order[(*stated,)]:
        held = stated[name]
        if type(held) in _SCALARS and kind is not TREE:
            texts[name] = _setting[name, held]
        elif isinstance(kind, Records) and kind.record._FLOW:
            texts[name] = f"{name}:\n{_flow_items(held)}" if held else f"{layout.padded(name)}[]\n"
        elif isinstance(kind, Nested) and held:
            texts[name] = f"{name}:\n{_nested(held)}"
        else:
            texts[name] = _entry((name, kind.encode(held)))
    return texts


def _ordered(names: tuple[str, ...]) -> list[tuple[str, AnyKind]]:
    record = FunctionKeys._holding(dict.fromkeys(names))
    return [(name, record._kind_of(name)) for name in record.keys()]  # noqa: SIM118


def _entry(setting: tuple[str, Tree]) -> str:
    return f"{layout.entry(*setting, 0)}\n"


def _nested(record: Record) -> str:
    printed: str = getattr(record._stated(), "printed", "")
    return printed or _kept(record, f"  {layout.block(record.to_tree(), 2)}\n")


def _flow_items(records: RecordList[Record] | list[Record]) -> str:
    return "".join([getattr(each._stated(), "printed", "") or _flow_item(each) for each in records])


def _flow_item(record: Record) -> str:
    if type(record) is RegisterEntry and type(keys := record._keys) is SharedKeys:
        # Thousands differ only in their id, and those with as many digits are laid out alike.
        number = str(keys["id"])
        stand_in = "1" * len(number)
        like = _register_entries[(*{**keys, "id": int(stand_in)}.items(),)]
        return _kept(record, like.replace(stand_in, number, 1))
    return _kept(record, _item(record))


def _item(record: Record) -> str:
    return f"  - {layout.inline(record.to_tree(), 4, 2)}\n"


def _kept(record: Record, text: str) -> str:
    if type(keys := record._stated()) is SharedKeys:
        keys.printed = text
    return text


_SCALARS = (bool, int, str)
_register_entries = Memo[tuple[tuple[str, object], ...], str](
    lambda keys: _item(RegisterEntry._holding(dict(keys))), 1 << 10
)
_in_order = Memo(_ordered, capacity=1 << 10, longest_key=100)
_setting = Memo(_entry, capacity=1 << 12)
