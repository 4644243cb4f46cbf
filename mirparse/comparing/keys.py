"""A function's keys as rows."""

from collections.abc import Iterator
from typing import Any

from mirparse.comparing.row import Row, mark, row_of
from mirparse.container.nodes import Tree
from mirparse.core import CALL_KEYS, DEBUG_KEYS, MachineFunction, without_defaults
from mirparse.memo import IdentityMemo, memoized
from mirparse.syntax.parser import MIR
from mirparse.syntax.scraps import scraps
from mirparse.values.names import quote
from mirparse.values.references import REFERENCE_KINDS, referent

_ID_PREFIXES = {kind.table[-1]: kind.prefix for kind in REFERENCE_KINDS.values() if kind.table}
_STACK_KEYS = ("fixedStack", "stack")
_DEBUG_ONLY = ("debugValueSubstitutions", "entry_values", "debugInstrRef", "tracksDebugUserValues")


def key_rows(
    function: MachineFunction, properties: list[str], ignore: frozenset[str], mentioned: set[str]
) -> list[Row]:
    """`properties` are the computed ones to compare, as stated or else as computed.

    `mentioned` are the names in the body.
    """
    tree = without_defaults(function, (*_STACK_KEYS, *_DEBUG_ONLY * ("debug" in ignore)))
    computed = function.computed_properties() if any(key not in function for key in properties) else {}
    tree |= {key: function[key] if key in function else computed.get(key) for key in properties}
    entries: Any = tree.get("registers", [])
    if "hints" in ignore:
        entries = [
            {key: held for key, held in entry.items() if key != "preferred-register"} for entry in entries
        ]
    # A register's class shows at its defs, and a call's record beside the call.
    tree["registers"] = [entry for entry in entries if len(entry) > 2]
    rows = [
        row for key, held in tree.items() if key not in ("name", *CALL_KEYS) for row in _flatten(key, held)
    ]
    rows += _stack_rows(function, ignore)
    for register in filter(None, (live.virtual_register for live in function.liveins)):
        if register.text not in mentioned:
            rows.append(
                row_of(f"unused live-in {mark(register)}:{function.register_info(register).class_or_bank}")
            )
    return rows


def _flatten(path: str, tree: Tree) -> Iterator[Row]:
    prefix = _ID_PREFIXES.get(path.rpartition(".")[2])
    if isinstance(tree, dict) and tree:
        for key, held in tree.items():
            yield from _flatten(f"{path}.{key}", held)
    elif (
        isinstance(tree, list)
        and path != "calleeSavedRegisters"
        and (prefix or (tree and isinstance(tree[0], dict)))
    ):
        for item in tree:
            if prefix and isinstance(item, dict) and "id" in item:
                yield _entry(prefix, item)
            else:
                yield row_of(f"{inline(path)}: {inline(item)}", head=path)
    else:
        yield row_of(f"{inline(path)}: {inline(tree)}", head=path)


def _entry(prefix: str, keys: dict[str, Tree]) -> Row:
    rest = {key: held for key, held in keys.items() if key != "id"}
    return row_of(f"{mark(prefix + str(keys['id']))}: {inline(rest)}", 1, prefix)


def _stack_rows(function: MachineFunction, ignore: frozenset[str]) -> Iterator[Row]:
    hidden = DEBUG_KEYS if "debug" in ignore else ()
    for table in _STACK_KEYS:
        rows = _slot_rows(table, hidden)
        # An unknown key may hold a dict that is edited in place, so such a content does not stand for it.
        yield from (
            rows.of(object() if slot.unknown_keys() else slot.content, slot) for slot in function[table]
        )


@memoized()
def _slot_rows(table: str, hidden: tuple[str, ...]) -> IdentityMemo[object, Row]:
    """By a stack object's content. Each dump of a function repeats its objects, which may be thousands."""
    return IdentityMemo(lambda _, slot: _entry(_ID_PREFIXES[table], without_defaults(slot, hidden)), 1 << 13)


def inline(tree: Tree) -> str:
    if isinstance(tree, dict):
        return "{ " + ", ".join(f"{inline(key)}: {inline(held)}" for key, held in sorted(tree.items())) + " }"
    if isinstance(tree, list):
        return f"[ {', '.join(map(inline, tree))} ]"
    if not isinstance(tree, str):
        return str(tree).lower()
    if (
        tree.startswith("%")
        and (found := next(scraps(MIR, tree, ["reference"]), None))
        and found.end == len(tree)
    ):
        return mark(referent(found.value))
    return (
        tree if tree.strip("$!").replace(".", "").replace("-", "").replace("_", "").isalnum() else quote(tree)
    )
