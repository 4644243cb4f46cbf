"""Loads the compressed tables that tools/generate_targets.py makes."""

import json
import lzma
import os
from typing import Any

DATA = os.path.join(os.path.dirname(__file__), "data")


def load(name: str) -> Any:
    with lzma.open(os.path.join(DATA, f"{name}.json.xz")) as stream:
        return json.load(stream)
