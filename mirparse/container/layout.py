"""Lays out a tree of keys as llc does."""

import re

from mirparse.container import scalars
from mirparse.container.nodes import FlowList, FlowMap, Tree
from mirparse.memo import Memo

BODY_HEADER = "body:             |"

_KEY_WIDTH = 16
_WRAP_COLUMN = 70

_spellings = Memo[str, str](lambda text: scalars.spell(text, in_flow=True), capacity=1 << 14)
_keys = Memo[str, str](
    lambda key: key if re.fullmatch(r"\w[\w.-]*", key) else scalars.spell(key, True), 1 << 10
)


def is_block(tree: Tree) -> bool:
    """Whether it takes lines of its own below its key."""
    return type(tree) in (dict, list) and bool(tree)


def padded(key: str) -> str:
    return f"{_keys[key]}:".ljust(_KEY_WIDTH) + " "


def entry(key: str, tree: Tree, indent: int) -> str:
    """A key at column `indent` and its value, with no indentation before the key and no final newline."""
    if is_block(tree):
        return f"{_keys[key]}:\n{' ' * (indent + 2)}{block(tree, indent + 2)}"
    head = padded(key)
    return (head + inline(tree, indent + len(head), indent)).rstrip(" ")


def item(tree: Tree, indent: int) -> str:
    """A dash at column `indent` and its value."""
    return f"- {block(tree, indent + 2) if is_block(tree) else inline(tree, indent + 2, indent)}".rstrip(" ")


def block(tree: Tree, indent: int) -> str:
    if isinstance(tree, dict):
        parts = [entry(key, value, indent) for key, value in tree.items()]
    else:
        assert isinstance(tree, list)
        parts = [item(value, indent) for value in tree]
    return f"\n{' ' * indent}".join(parts)


def inline(tree: Tree, column: int, indent: int, in_flow: bool = False) -> str:
    """A value that starts at `column`, in a collection at `indent`. Long flow collections wrap."""
    if isinstance(tree, str):
        return _spellings[tree] if in_flow or "," not in tree else scalars.spell(tree, in_flow=False)
    if isinstance(tree, dict):
        return (
            _flow("{}", [(f"{_keys[key]}: ", value) for key, value in tree.items()], column, indent)
            if tree
            else "{}"
        )
    if isinstance(tree, list | tuple):
        if not tree:
            return "[  ]" if isinstance(tree, FlowList) else "[]"
        return _flow("[]", [("", value) for value in tree], column, indent)
    return scalars.spell(tree, in_flow)


def _flow(brackets: str, parts: list[tuple[str, Tree]], start: int, indent: int) -> str:
    pieces, column = [brackets[0]], start + 2
    after_lines = False
    for head, value in parts:
        separator = " "
        if len(pieces) > 1:
            separator, column = ", ", column + 2
        if column > _WRAP_COLUMN:
            separator, column = f"{separator.rstrip()}\n{' ' * (start + 2)}", start + 2
        if type(value) is str:
            text = head + _spellings[value]
        elif type(value) is int:
            text = f"{head}{value}"
        elif type(value) is list and head and value and all(isinstance(each, FlowMap) for each in value):
            # No YAML, but how llc writes `fwdArgRegs`.
            text = head.rstrip() + "".join(
                f"\n{' ' * (indent + 4)}{item(each, indent + 4)}" for each in value
            )
        elif after_lines and isinstance(value, FlowList):
            text = f"{head.rstrip()}\n{' ' * (indent + 4)}{inline(value, indent + 4, indent, in_flow=True)}"
        else:
            text = head + inline(value, column + len(head), indent, in_flow=True)
        after_lines = type(value) is list
        pieces.append(separator + text)
        column = len(text) - text.rfind("\n") - 1 if "\n" in text else column + len(text)
    return f"{''.join(pieces)} {brackets[1]}"
