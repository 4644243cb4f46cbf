"""--find."""

import re
from collections.abc import Iterator
from typing import Any, Literal, overload

from mirparse.core import Directive, MachineFunction, MachineInstr, Module
from mirparse.directives.mentions import glob_regex, mention
from mirparse.patterns.bindings import Bindings
from mirparse.patterns.in_directives import Definitions
from mirparse.patterns.matching import Surroundings, match
from mirparse.patterns.reading import read_pattern, require_names
from mirparse.values.statements import Instruction

Holes = dict[str, Any]


@overload
def find(node: Module | MachineFunction, pattern: str) -> Iterator[MachineInstr]: ...
@overload
def find(
    node: Module | MachineFunction, pattern: str, *, holes: Literal[True]
) -> Iterator[tuple[MachineInstr, Holes]]: ...
def find(node: Module | MachineFunction, pattern: str, *, holes: bool = False) -> Iterator[Any]:
    """The instructions in bodies that match, in order; with `holes`, each with what its holes bound.

    After the last it raises LookupError if a line that could not be read may be another.
    """
    wanted = read_pattern(pattern)
    require_names(node if isinstance(node, Module) else node.module, wanted)
    return ((instr, bindings.by_name()) if holes else instr for instr, bindings in _matches(node, wanted))


def _matches(node: Module | MachineFunction, pattern: Instruction) -> Iterator[tuple[MachineInstr, Bindings]]:
    for function in node.functions if isinstance(node, Module) else [node]:
        around = Surroundings.in_body(function)
        for instr in with_opcode(function, pattern.opcode):
            if bindings := match(pattern, instr.content, around):
                yield instr, bindings
    for text in _unread_texts(node):
        if word := mention(text, pattern.opcode):
            raise LookupError(f"{word} also stands in text that could not be read")


def _unread_texts(node: Module | MachineFunction) -> list[str]:
    if isinstance(node, Module):
        return [source.text[start:end] for source, start, end in node.unread_spans()]
    return [line for block in node.blocks for line in block.unread_lines] if node.is_partial else []


@overload
def find_directives(module: Module, pattern: str) -> Iterator[Directive]: ...
@overload
def find_directives(
    module: Module, pattern: str, *, holes: Literal[True]
) -> Iterator[tuple[Directive, Holes]]: ...
def find_directives(module: Module, pattern: str, *, holes: bool = False) -> Iterator[Any]:
    """The directives that spell a matching instruction."""
    wanted, directives = read_pattern(pattern), list(module.directives())
    require_names(module, wanted)
    definitions = Definitions(module, directives)
    word = max(wanted.opcode.split("*"), key=len)  # looking for it spares most directives a parse
    for position, directive in enumerate(directives):
        instr = directive.instruction if word in directive.comment.text else None
        if instr and (bindings := match(wanted, instr.content, definitions.around(position))):
            yield (directive, bindings.by_name()) if holes else directive


def with_opcode(function: MachineFunction, *globs: str) -> Iterator[MachineInstr]:
    is_wanted = re.compile("|".join(glob_regex(each).pattern for each in globs)).fullmatch
    for block in function.blocks:
        yield from (instr for instr in block.instructions if is_wanted(instr.opcode))
