"""Which of a function's keys say nothing that their absence would not."""

from collections.abc import Container
from typing import Any

from mirparse.container.nodes import FlowMap, Tree
from mirparse.core.function import MachineFunction
from mirparse.core.keys import Record, RecordList
from mirparse.core.records import DebugValueSubstitution


def without_defaults(record: Record, leaving_out: Container[str] = ()) -> dict[str, Tree]:
    """Like `record.to_tree()`, with the keys at their defaults left out at every depth."""
    tree: dict[str, Tree] = {}
    stated = record._stated()
    for name in [*filter(stated.__contains__, record.KEYS), *sorted(stated.keys() - record.KEYS.keys())]:
        if name in leaving_out:
            continue
        held, key = stated[name], record.KEYS.get(name)
        encoded: Tree
        if key is None:
            tree[name] = held
            continue
        if name == "machineFunctionInfo" and isinstance(record, MachineFunction):
            held = _beyond(held, record.target.function_info_defaults if held and record.target else {})
        if isinstance(held, Record):
            held = encoded = without_defaults(held)
        elif type(held) in (RecordList, list) and held and isinstance(held[0], Record):
            encoded = list(map(without_defaults, held))
        else:
            encoded = key.kind.encode(held)
        # LLVM 12 has no `subreg` key, and later releases require it.
        if key.required or isinstance(record, DebugValueSubstitution) or not key.is_default(held):
            tree[name] = encoded
    return tree


def _beyond(tree: Any, defaults: dict[str, Any]) -> Any:
    if not isinstance(tree, dict):
        return tree
    nested = {
        key: _beyond(held, defaults[key]) if isinstance(defaults.get(key), dict) else held
        for key, held in tree.items()
    }
    kept = {
        key: held for key, held in nested.items() if key not in defaults or held not in (defaults[key], {})
    }
    return FlowMap(kept) if isinstance(tree, FlowMap) else kept
