"""Where a function's assertions stand, in a `.mir` and in a `.ll` test."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate, compress
from typing import NamedTuple

from mirparse.core import MachineFunction, Module
from mirparse.diagnostics import LINE, LINE_BREAK, Span
from mirparse.ir.entities import NAME, without_comments
from mirparse.lit.assertions import margin
from mirparse.values.names import unquote

_DEFINE = re.compile(rf"\s*define\s[^@]*@({NAME})\s*\(")


class Site(NamedTuple):
    """A function of the test."""

    name: str
    lines: range  # from 1
    omits_label: bool  # it has one block, and the assertions stand inside that
    span: Span


class Replacement(NamedTuple):
    old: frozenset[str]  # the text of each comment that goes
    new: list[str]


def sites_of(module: Module) -> list[Site]:
    """For a module that is as it was read."""
    if not module.is_ir_test:
        return list(map(_site, module.functions))
    lines, source = LINE.findall(str(module)), module.span().source
    offsets = [0, *accumulate(map(len, lines))]
    return [
        Site(name, range(rows.start + 1, rows.stop + 1), False, Span(source, *[offsets[rows.start]] * 2))
        for name, rows in _definitions(lines)
    ]


def _site(function: MachineFunction) -> Site:
    places = [function.location]
    places += [each.location for block in function.blocks[-1:] for each in block.instructions[-1:]]
    in_body = [each for each in function.comments() if each.text.startswith(";")]
    places += [each.location for each in in_body[-1:]]
    lines = [place.line for place in places if place]
    return Site(function.name, range(lines[0], max(lines) + 1), _omits_label(function), function.span())


def _omits_label(function: MachineFunction) -> bool:
    return len(function.blocks) == 1 and bool(function.blocks[0].instructions)


def _definitions(lines: list[str]) -> Iterator[tuple[str, range]]:
    """Each IR function's name, and the indices of its lines."""
    name, start, depth = None, 0, 0
    for row, line in enumerate(lines):
        if defined := _DEFINE.match(line):
            name, start, depth = unquote(defined[1]), row, 0
        if name is not None and ("{" in line or "}" in line):
            code = re.sub(r'"[^"]*"', "", without_comments(line)).rstrip()
            depth += code.count("{") - code.count("}")
            if not depth and code.endswith("}"):
                yield name, range(start, row + 1)
                name = None


def replace(module: Module, replacements: Mapping[int, Replacement]) -> None:
    """Each is for the site with that index."""
    if not module.is_ir_test:
        for index, function in enumerate(module.functions):
            if index in replacements:
                _replace_in_body(function, replacements[index])
        return
    lines, ending = LINE.findall(str(module)), newline(module)
    for index, (_, rows) in reversed(list(enumerate(_definitions(lines)))):
        if index in replacements:
            place = slice(rows.start, rows.stop)
            lines[place] = _replaced_in_ir(lines[place], replacements[index], ending)
    module.ir = "".join(lines)


def _going(texts: list[str], old: frozenset[str]) -> list[bool]:
    """The old directives, and the lone `;` between two groups of them."""
    return [
        text in old or (text == ";" and above in old and below in old)
        for above, text, below in zip(["", *texts], texts, [*texts[1:], ""], strict=False)
    ]


def _replace_in_body(function: MachineFunction, replacement: Replacement) -> None:
    comments = list(function.comments())
    for comment in compress(comments, _going([each.text for each in comments], replacement.old)):
        comment.erase()
    if not (function.blocks and (lines := replacement.new)):
        return
    block, indent = function.blocks[0], margin(_omits_label(function))
    if _omits_label(function):
        for line in lines:
            block.instructions[0].add_comment(line, indent=indent)
        return
    comment = block.add_comment(lines[0], indent=indent, first=True)
    for line in lines[1:]:
        comment = comment.insert_after(line)


def _replaced_in_ir(lines: list[str], replacement: Replacement, ending: str) -> list[str]:
    """The new directives go below the `define` line, and below the comments and blank lines after it."""
    new = [f"{' ' * margin(omits_label=False)}{line}{ending}" for line in replacement.new]
    going = _going([line.strip() for line in lines], replacement.old)
    kept = [line for line, goes in zip(lines, going, strict=True) if not goes]
    if len(kept) == 1:  # they would stand outside the function, where the next update would not find them
        head, brace, tail = kept[0].rpartition("}")
        kept = [head.rstrip() + ending, brace + tail] if new else kept
    first = next((row for row, line in enumerate(kept) if row and line.strip()[:1] not in ("", ";")), 1)
    return [*kept[:first], *new, *kept[first:]]


def add_above(module: Module, line: str) -> None:
    """A comment at the top of the file."""
    text = (module.ir or "") if module.is_ir_test else module.header
    bom = "\ufeff" * text.startswith("\ufeff")
    text = f"{bom}{_mark(module)} {line}{newline(module)}{text.removeprefix(bom)}"
    if module.is_ir_test:
        module.ir = text
    else:
        module.header = text


def add_below(module: Module, lines: list[str]) -> None:
    """Comments at the end of the file."""
    ending = newline(module)
    text = ending * (not str(module).endswith(("\n", "\r")))
    text += "".join(f"{_mark(module)} {line}{ending}" for line in lines)
    if module.is_ir_test:
        module.ir = (module.ir or "") + text
    else:
        module.footer += text


def _mark(module: Module) -> str:
    return ";" if module.is_ir_test else "#"


def newline(module: Module) -> str:
    found = LINE_BREAK.search(module.original_text or "")
    return found[0] if found else "\n"
