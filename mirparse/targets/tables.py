"""Loads the compressed tables that tools/generate_targets.py makes."""

import json
import lzma
import os
from functools import cache
from typing import Any

DATA = os.path.join(os.path.dirname(__file__), "data")


@cache
def load(name: str) -> Any:
    with lzma.open(os.path.join(DATA, f"{name}.json.xz")) as stream:
        return json.load(stream)


def with_shared_descriptions(opcodes: dict[str, Any]) -> dict[str, Any]:
    """Thousands of opcodes have equal descriptions, so each opcode gets the number of one."""
    numbers: dict[str, int] = {}
    numbered = {
        name: numbers.setdefault(json.dumps(each), len(numbers)) for name, each in sorted(opcodes.items())
    }
    return {"opcodes": numbered, "descriptions": list(map(json.loads, numbers))}
