"""The parts that the tree of --dump is made of."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mirparse.container.nodes import Tree


class Branch(NamedTuple):
    """`role` says what `text` is, for whoever picks its colour. `remark` explains it."""

    role: str
    text: str
    remark: str = ""
    children: Sequence["Branch"] = ()


def inline(tree: Tree, nested: bool = False) -> str:
    parts: Iterable[str]
    if isinstance(tree, dict):
        parts = (key if held is True else f"{key} {inline(held, True)}" for key, held in tree.items())
    elif isinstance(tree, list):
        parts = (inline(held, True) for held in tree)
    else:
        return "false" if tree is False else str(tree)
    return f"({', '.join(parts)})" if nested or (not tree and isinstance(tree, list)) else ", ".join(parts)
