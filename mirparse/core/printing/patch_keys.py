"""Changes the keys of a function as little as an edit allows."""

import re
from typing import Any

from mirparse import alignment
from mirparse.container import layout
from mirparse.container.nodes import Collection, Entry, Mapping, Scalar, Sequence, Tree
from mirparse.syntax.patching import Edit

_REST_OF_LINE = re.compile(r"[^\r\n]*(?:\r?\n|\r)?")


class KeyPatcher:
    """Compares the tree that was read with the tree there is now, and collects edits to the file's text."""

    def __init__(self, text: str, newline: str) -> None:
        self.text = text
        self.newline = newline
        self.edits: list[Edit] = []

    def replace(self, start: int, end: int, replacement: str) -> None:
        self.edits.append((start, end, replacement.replace("\n", self.newline)))

    def collection(self, node: Collection, start: int, old: Any, new: Any, in_flow: bool = False) -> None:
        """`old` is the tree that `node` was read as. `new` is of the same shape, and not empty."""
        children = [(start + offset, entry) for offset, entry in node.children]
        if isinstance(node, Mapping):
            latest = {entry.key: index for index, (_, entry) in enumerate(children)}
            kept = {
                index: entry.key
                for index, (_, entry) in enumerate(children)
                if entry.key in new or entry.key not in old
            }
            added, after = [], -1
            for key in new:
                if key in latest:
                    after = max(after, latest[key])
                    self._entry(*children[latest[key]], old.get(key), new[key], node.flow or in_flow)
                else:
                    added.append((after, key, new[key]))
        else:
            kept, added, after = {}, [], -1
            for item, index in zip(
                new, alignment.counterparts(_identities(old), _identities(new)), strict=True
            ):
                if index is None:
                    added.append((after, None, item))
                else:
                    kept[index], after = "", index
                    self._entry(*children[index], old[index], item, node.flow or in_flow, is_item=True)
        if not kept and (node.flow or in_flow or self._shares_its_line(start)):
            column = self._column(start)
            text = layout.inline(new, column, column, True) if node.flow else layout.block(new, column)
            self._overwrite(start, start + node.width, text)
        elif node.flow or in_flow or self._shares_its_line(start):
            self._within_lines(children, set(kept), added, node.flow)
        else:
            self._whole_lines(children, set(kept), added)

    def _entry(
        self, start: int, entry: Entry, old: Tree, new: Tree, in_flow: bool, is_item: bool = False
    ) -> None:
        if old == new:
            return
        node, value_start = entry.value, start + entry.value_offset
        end, column = value_start + node.width, self._column(start)
        if isinstance(node, Collection) and node.children and new and _same_shape(node, new):
            self.collection(node, value_start, old, new, in_flow)
        elif in_flow or not (layout.is_block(new) or (isinstance(node, Collection) and not node.flow)):
            text = layout.inline(new, self._column(value_start), column, in_flow)
            if isinstance(node, Scalar) and node.quoted and isinstance(new, str) and text == new:
                text = self.text[value_start] + text + self.text[value_start]
            self._overwrite(value_start, end, " " * (node.width == 0) + text)
        else:
            self._overwrite(
                start, end, layout.item(new, column) if is_item else layout.entry(entry.key, new, column)
            )

    def _overwrite(self, start: int, end: int, replacement: str) -> None:
        """Comments in what is overwritten move above it."""
        if comments := self._comments(start, end):
            line_start = start - self._column(start)
            self.replace(line_start, line_start, comments)
        self.replace(start, end, replacement + "\n" * self.text.endswith(("\r", "\n"), start, end))

    def _whole_lines(
        self, children: list[tuple[int, Entry]], kept: set[int], added: list[tuple[int, Any, Tree]]
    ) -> None:
        column = self._column(children[0][0])
        for after, key, tree in added:
            text = " " * column + (
                layout.item(tree, column) if key is None else layout.entry(key, tree, column)
            )
            at = (
                children[0][0] - column
                if after < 0
                else self.line_end(children[after][0] + children[after][1].width)
            )
            self.replace(
                at,
                at,
                f"{text}\n" if at < len(self.text) or self.text.endswith(("\r", "\n")) else f"\n{text}",
            )
        for index, (start, entry) in enumerate(children):
            if index not in kept:
                end = self.line_end(start + entry.width)
                self.replace(start - column, end, self._comments(start, end))

    def _within_lines(
        self,
        children: list[tuple[int, Entry]],
        kept: set[int],
        added: list[tuple[int, Any, Tree]],
        flow: bool,
    ) -> None:
        """For `{ a, b }`, and for lines whose first starts after a dash."""
        column = self._column(children[0][0])
        separator = ", " if flow else "\n" + " " * column
        first_kept = min(kept)
        for after, key, tree in added:
            if flow:
                text = ("" if key is None else f"{key}: ") + layout.inline(tree, column, column - 4, True)
            else:
                text = layout.item(tree, column) if key is None else layout.entry(key, tree, column)
            if after < 0:
                self.replace(children[first_kept][0], children[first_kept][0], text + separator)
            else:
                end = children[after][0] + children[after][1].width
                self.replace(end, end, separator + text)
        for index, (start, entry) in enumerate(children):
            if index < first_kept:
                self._overwrite(start, children[index + 1][0], "")
            elif index not in kept:
                self._overwrite(
                    children[index - 1][0] + children[index - 1][1].width, start + entry.width, ""
                )

    def line_end(self, pos: int) -> int:
        rest = _REST_OF_LINE.match(self.text, pos)
        return pos if self.text[pos - 1] in "\r\n" or not rest else rest.end()

    def _column(self, pos: int) -> int:
        line_start = self.text.rfind("\n" if "\n" in self.newline else "\r", 0, pos) + 1
        return pos - (line_start or self.text.startswith("\ufeff"))

    def _shares_its_line(self, pos: int) -> bool:
        return bool(self.text[pos - self._column(pos) : pos].strip())

    def _comments(self, start: int, end: int) -> str:
        if self.text.find("#", start, end) < 0:
            return ""
        pieces = re.findall(r"""'[^']*'|"(?:[^"\\]|\\.)*"|(?<!\S)(#[^\r\n]*)""", self.text[start:end])
        return "".join(f"{comment}\n" for comment in pieces if comment)


def _same_shape(node: Collection, tree: Tree) -> bool:
    return isinstance(tree, list if isinstance(node, Sequence) else dict)


def _identities(items: list[Tree]) -> list[str]:
    """What makes an item of a list the same one after an edit: its id, if it has one."""
    return [repr(item.get("id", item) if isinstance(item, dict) else item) for item in items]
