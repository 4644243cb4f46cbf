"""Reductions of a function's keys."""

from collections.abc import Iterator
from functools import partial

from mirparse.core import Constant, MachineFunction, Record, RecordList
from mirparse.reducing.reduction import Cut
from mirparse.values.references import referent


def _kept(function: MachineFunction) -> list[str]:
    """Without these llc verifies less, and a test could rest on MIR that no pass would be given."""
    is_generic = any(instr.opcode.startswith("G_") for instr in function.instructions())
    return ["tracksRegLiveness", *["legalized", "regBankSelected"] * is_generic]


def unused_records(function: MachineFunction) -> Iterator[Cut]:
    """Stack objects, constants, jump tables and the items of the other lists, unless something names them."""
    named = {referent(value) for value in function.walk()}
    for record in function.records():
        for items in (held for held in record.content.values() if isinstance(held, RecordList)):
            for item in items:
                if not hasattr(item, "ref") or referent(item.ref) not in named or items is function.registers:
                    yield item.erase


def keys(function: MachineFunction) -> Iterator[Cut]:
    """At any depth. A list that has items is left to `unused_records`."""
    kept = _kept(function)
    for record in function.records():
        for name in record.keys():  # noqa: SIM118
            held, key = record[name], record.KEYS.get(name)
            if name in kept or (key and key.required) or _has_items(held):
                continue
            if key is Constant.value:  # llc reads an absent one as empty IR, and refuses that
                continue
            yield partial(record.__delitem__, name)
            if isinstance(held, dict):
                yield from (partial(held.pop, inner) for inner in held)


def _has_items(held: object) -> bool:
    if isinstance(held, Record):
        return any(map(_has_items, held.content.values()))
    return isinstance(held, RecordList) and len(held) > 0
