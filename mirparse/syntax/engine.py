"""The one module that imports Lark. It gives the grammar's verdict on a sequence of token kinds."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

import lark

from mirparse import limits

# Parts of a line that come up again and again, and so are read by themselves and remembered.
REPEATED_RULES = (
    *("definition", "operand", "attribute", "successor", "livein"),
    *("memory_operand", "size", "address", "memory_option", "type"),
)
START_RULES = (
    *("line", *REPEATED_RULES, "mark", "register", "physical_register", "numbered_register"),
    *("register_fragment", "block_ref", "stack_ref", "metadata_run", "metadata_definition"),
)
END = "$END"


class Terminal(NamedTuple):
    name: str
    pattern: str
    priority: int
    literal: str | None
    declared: bool  # by name, as opposed to quoted inside a rule


class Part:
    """A rule with its parts. Lark builds these in place of its own trees."""

    __slots__ = ("children", "name")

    def __init__(self, name: str, children: list[Any]) -> None:
        self.name = name
        self.children = children

    @property
    def parts(self) -> "list[Part | Leaf]":
        return [Leaf(c.type, c.value, c.value + 1) if isinstance(c, lark.Token) else c for c in self.children]

    @property
    def start(self) -> int:
        """The position of its first token."""
        return self._edge(0)

    @property
    def stop(self) -> int:
        return self._edge(-1) + 1

    def _edge(self, side: int) -> int:
        part: Any = self
        while isinstance(part, Part):
            part = part.children[side]
        position: int = part.value
        return position


class Leaf(NamedTuple):
    """A token, by its kind and position."""

    name: str
    start: int
    stop: int
    parts: None = None


class Refusal(NamedTuple):
    """The token at `position` cannot stand there."""

    position: int
    expected: frozenset[str] = frozenset()
    reason: str = ""


@cache
def _grammar() -> str:
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    # A wheel has the grammar inside the package, and a checkout has it beside it.
    root = package if os.path.isdir(os.path.join(package, "grammar")) else os.path.dirname(package)
    with open(os.path.join(root, "grammar", "mir.lark"), encoding="utf-8") as grammar:
        return grammar.read()


def _table_cache() -> str | bool:
    """Where Lark keeps its tables. It checks them against the grammar, and rebuilds stale or broken ones."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.path.join(home, "mirparse")
    with suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.stat(folder)
        # The tables are a pickle, so nobody else may be able to plant one.
        if os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022):
            return os.path.join(folder, "tables")
    return False


@cache
def _parser() -> lark.Lark:
    return lark.Lark(
        _grammar(),
        parser="lalr",
        lexer="basic",
        start=list(START_RULES),
        keep_all_tokens=True,
        maybe_placeholders=False,
        tree_class=Part,
        cache=_table_cache(),
    )


def terminals() -> list[Terminal]:
    declared = set(re.findall(r"\n([A-Z_]+)[.:]", _grammar()))
    return [
        Terminal(
            t.name,
            t.pattern.to_regexp(),
            t.priority,
            t.pattern.value if t.pattern.type == "str" else None,
            t.name in declared,
        )
        for t in _parser().terminals
    ]


def rule_names() -> set[str]:
    """The rules that can appear in a derivation."""
    return {name for rule in _parser().rules if not (name := str(rule.origin.name)).startswith("_")}


_token = lru_cache(1 << 12)(lark.Token)


def derive(rule: str, kinds: Sequence[str], explain: bool) -> Part | Refusal:
    """How `rule` derives these kinds of token, or where it cannot; to `explain`, with what could."""
    parser: Any = _parser().parse_interactive("", start=rule)
    feed = parser.parser_state.feed_token
    depth = 0
    for position, kind in enumerate(kinds):
        if kind == "NOTE":
            if tuple(kinds[position + 1 : position + 2]) in (("NOTE",), ("COMMENT",)):
                return Refusal(position + 1, reason="no other comment can directly follow a '/* */' comment")
            if kind not in parser.choices():
                continue
        depth += (kind == "LPAR") - (kind == "RPAR")
        if depth > limits.NESTING:
            return Refusal(position, reason=f"nesting is deeper than the limit of {limits.NESTING} levels")
        try:
            feed(_token(kind, position))
        except lark.UnexpectedToken:
            return Refusal(position, _expected_after(rule, kinds[:position]) if explain else frozenset())
    try:
        derivation: Part = feed(_token(END, 0), True)
    except lark.UnexpectedToken:
        return Refusal(len(kinds), _expected_after(rule, kinds) if explain else frozenset())
    return derivation


def _expected_after(rule: str, kinds: Sequence[str]) -> frozenset[str]:
    # Start afresh: before it refuses a token, an LALR parser may already have reduced on it.
    parser: Any = _parser().parse_interactive("", start=rule)
    for kind in kinds:
        if kind != "NOTE":
            parser.feed_token(lark.Token(kind, ""))
    return frozenset(parser.accepts())
