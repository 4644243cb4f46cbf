"""Lark compiles `grammar/mir.lark` into plain tables, which are kept between runs."""

import marshal
import os
import re
import zlib
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from mirparse.files import cache_folder, write_atomically

# Parts of a line that come up again and again, and so are read by themselves and remembered.
REPEATED_RULES = (
    *("definition", "operand", "attribute", "successor", "livein", "virtual_register"),
    *("memory_operand", "size", "address", "memory_option", "type"),
)
START_RULES = (
    *("line", *REPEATED_RULES, "instruction", "mark", "register", "physical_register", "numbered_register"),
    *("register_fragment", "block_ref", "stack_ref", "metadata_run", "metadata_definition", "reference"),
    *("setting", "anchor", "label", "pattern", "rewrite", "frame_line"),
)
END = "$END"
_FORMAT = 2  # of the tables on disk


class Terminal(NamedTuple):
    name: str
    pattern: str
    priority: int
    words: tuple[str, ...]  # all that it matches, if the grammar only lists them
    declared: bool  # by name, as opposed to quoted inside a rule


class Tables(NamedTuple):
    terminals: list[Terminal]  # in the grammar's order
    rules: list[tuple[str, tuple[str, ...]]]  # each alternative: its rule, and the symbols that it takes
    # For each state and symbol, the next state; or `~n`, to reduce by alternative n.
    actions: list[dict[str, int]]
    starts: dict[str, tuple[int, int]]  # the first and the last state of each start rule


@cache
def tables() -> Tables:
    grammar = _read_grammar()
    stamp = _FORMAT, zlib.crc32(grammar.encode()), START_RULES
    folder, stored = cache_folder(), None
    path = folder and os.path.join(folder, "lalr")
    with suppress(OSError, ValueError, EOFError, TypeError), open(path or "", "rb") as stream:
        checksum, data = stream.read(4), stream.read()
        if zlib.crc32(data).to_bytes(4) == checksum and (found := marshal.loads(data))[0] == stamp:
            stored = found[1]
    if stored is None:
        stored = _compile(grammar)
        data = marshal.dumps((stamp, stored))
        with suppress(OSError):  # a cache that cannot be written costs only time
            if path:
                write_atomically(path, zlib.crc32(data).to_bytes(4) + data)
    return Tables(list(map(Terminal._make, stored[0])), *stored[1:])


def _read_grammar() -> str:
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    # A wheel has the grammar inside the package, and a checkout has it beside it.
    root = package if os.path.isdir(os.path.join(package, "grammar")) else os.path.dirname(package)
    with open(os.path.join(root, "grammar", "mir.lark"), encoding="utf-8") as grammar:
        return grammar.read()


def _compile(grammar: str) -> tuple[Any, ...]:
    """The only use of Lark. `parse_table` is not its public API, so pyproject.toml bounds its version."""
    import lark
    from lark.parsers.lalr_analysis import Shift

    parser = lark.Lark(grammar, parser="lalr", lexer="basic", start=list(START_RULES))
    table: Any = parser.parse_interactive("", start="line").parser_state.parse_conf.parse_table
    declared = {name: n for n, name in enumerate(re.findall(r"\n([A-Z_]+)[.:]", grammar))}
    names: dict[str, str] = {}  # one object for each, so that it is stored once

    def plain(name: str) -> str:
        return names.setdefault(name, "".join(name))

    terminals = [
        (plain(t.name), t.pattern.to_regexp(), t.priority, _words(t.pattern), t.name in declared)
        for t in sorted(parser.terminals, key=lambda t: declared.get(t.name, -1))
    ]
    numbers = {rule: n for n, rule in enumerate(parser.rules)}
    rules = [(plain(r.origin.name), tuple(plain(symbol.name) for symbol in r.expansion)) for r in numbers]
    actions = [
        {plain(symbol): to if action is Shift else ~numbers[to] for symbol, (action, to) in row.items()}
        for _, row in sorted(table.states.items())
    ]
    starts = {rule: (table.start_states[rule], table.end_states[rule]) for rule in START_RULES}
    return terminals, rules, actions, starts


def _words(pattern: Any) -> tuple[str, ...]:
    """Lark has turned `"a" | "b-c"` into `(?:a|b\\-c)`."""
    if pattern.type == "str":
        return (pattern.value,)
    listed = re.fullmatch(r"\(\?:((?:\w|\\-|\|)+)\)", pattern.value)
    return tuple(listed[1].replace("\\", "").split("|")) if listed else ()
