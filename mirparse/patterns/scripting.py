"""Runs a script's edits, and says which directives they may have left stale."""

import re
from collections.abc import Callable
from itertools import pairwise

from mirparse.core import Directive, MachineFunction, MachineInstr, Module
from mirparse.diagnostics import Diagnostic
from mirparse.patterns.matching import parts_of
from mirparse.patterns.sites import Sites, Uncertain, mentions, stale_warnings, tentatively, variables_defined
from mirparse.values.holes import hides_operands


def apply(
    module: Module,
    edit: Callable[[Module], object] | None = None,
    edit_instruction: Callable[[MachineInstr], object] | None = None,
) -> list[Diagnostic]:
    """Call `edit(module)`, and then `edit_instruction` on each instruction in bodies and in directives.

    Gives a warning for each directive that mentions what was edited, and was left alone.
    """
    sites = Sites(module, module.directives())
    before = [_Before(function) for function in module.functions] if sites.directives else []
    patterns = {directive: directive.pattern for directive in sites.directives}
    if edit:
        edit(module)
    by_edit = _changed_words(before) if edit else {}
    doubts: dict[Directive, str] = {}
    settled: set[Directive] = set()
    if edit_instruction:
        for function in module.functions:
            for instr in function.instructions():
                edit_instruction(instr)
        for position, directive in enumerate(sites.directives):
            if directive.comment.text and directive.instruction:
                with tentatively(directive, doubts):
                    if _edit_directive(sites, position, edit_instruction):
                        settled.add(directive)
    changed = _changed_words(before)
    for directive, pattern in patterns.items():
        if directive.comment.text and directive.pattern == pattern:
            for word, function, only_next in _relevant(
                directive, by_edit if directive in settled else changed
            ):
                if not (only_next and directive.kind != "NEXT") and mentions(
                    directive, re.compile(re.escape(word))
                ):
                    doubts.setdefault(directive, f"it mentions {word}, where '{function.name}' was edited")
    return stale_warnings(module, doubts)


def _edit_directive(sites: Sites, position: int, edit: Callable[[MachineInstr], object]) -> bool:
    """Whether the script saw all that it would see in a body."""
    directive = sites.directives[position]
    instr, is_whole = directive.instruction, sites.shows_all_operands(directive)
    assert instr
    old, variables = instr.content, variables_defined(directive.pattern)
    try:
        edit(instr)
    except Exception as error:  # a script is written for bodies, and a directive has holes and no function
        raise Uncertain(f"the script raised {type(error).__name__} on it: {error}") from None
    new = instr.content
    if directive.comment.text and not is_whole and new.operands != old.operands:
        is_shifted = len(parts_of(new).explicit) != len(parts_of(old).explicit)
        if is_shifted or any(map(hides_operands, old.operands)):
            raise Uncertain(f"it may not show all the operands of {old.opcode}")
    for name in set(variables).difference(
        variables_defined(directive.pattern) if directive.comment.text else ()
    ):
        if directive.comment.text and sites.is_used_later(position, name):
            raise Uncertain(f"it defines [[{name}]], which a later one uses")
    return is_whole


Changes = dict[MachineFunction, dict[str, bool]]  # each word, and whether it matters only to a NEXT


def _changed_words(before: "list[_Before]") -> Changes:
    return {each.function: words for each in before if (words := each.changed_words())}


def _relevant(directive: Directive, changes: Changes) -> list[tuple[str, MachineFunction, bool]]:
    functions = [directive.function] if directive.function else list(changes)
    text = directive.pattern
    return [
        (word, function, only_next)
        for function in functions
        for word, only_next in changes.get(function, {}).items()
        if word[:3] in text
    ]


class _Before:
    """A function as it was, to tell afterwards what changed."""

    def __init__(self, function: MachineFunction) -> None:
        self.function = function
        self.name = function.name
        self.keys = _flat(function.to_tree())
        self.headers = {
            block: (block.label, list(block.liveins), block.successors and list(block.successors))
            for block in function.blocks
        }
        self.contents = {instr: instr.content for instr in function.instructions()}
        self.previous = {second: first for first, second in pairwise(self.contents)}

    def changed_words(self) -> dict[str, bool]:
        function = self.function
        if function.module is None or function.name != self.name:
            return {self.name: False}
        instrs = list(function.instructions())
        words = {
            b.opcode: True
            for a, b in pairwise([None, *instrs])
            if b in self.contents and self.previous.get(b) is not a
        }
        for instr, content in self.contents.items():
            if instr.function is not function or instr.content != content:
                words[content.opcode] = False
        for block, (label, liveins, successors) in self.headers.items():
            if block.function is not function or block.label != label:
                words["bb"] = False
            words |= {"liveins": False} if block.liveins != liveins else {}
            words |= {"successors": False} if block.successors != successors else {}
        keys = _flat(function.to_tree())
        return words | dict.fromkeys((path[-1] for path, _ in keys ^ self.keys), False)


def _flat(tree: object, path: tuple[str, ...] = ()) -> set[tuple[tuple[str, ...], str]]:
    if isinstance(tree, dict):
        owner = (str(tree.get("id", "")),)
        return {pair for key, held in tree.items() for pair in _flat(held, (*path, *owner, key))}
    if isinstance(tree, list) and tree and isinstance(tree[0], dict):
        return {pair for each in tree for pair in _flat(each, path)}
    return {(path, repr(tree))}
