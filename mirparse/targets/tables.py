"""Loads the compressed tables that tools/generate_targets.py makes."""

import os
from functools import cache
from typing import Any

DATA = os.path.join(os.path.dirname(__file__), "data")


@cache
def load(name: str) -> Any:
    import json  # printing a file needs no tables, and should not wait for these
    import lzma

    with lzma.open(os.path.join(DATA, f"{name}.json.xz")) as stream:
        return json.load(stream)


def with_shared_descriptions(opcodes: dict[str, Any]) -> dict[str, Any]:
    """Thousands of opcodes have equal descriptions, so each opcode gets the number of one."""
    import json

    numbers: dict[str, int] = {}
    numbered = {
        name: numbers.setdefault(json.dumps(each), len(numbers)) for name, each in sorted(opcodes.items())
    }
    return {"opcodes": numbered, "descriptions": list(map(json.loads, numbers))}
