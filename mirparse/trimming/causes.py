"""Why a test would not pass without its IR."""

import re
from collections.abc import Iterator
from textwrap import dedent

from mirparse.core import Directive, Module
from mirparse.diagnostics import Span
from mirparse.directives.pieces import pieces_of, squeezed
from mirparse.directives.searching import Searcher
from mirparse.ir.entities import without_comments
from mirparse.run_lines import check_runs
from mirparse.trimming.readers import commands, starts_from_ir
from mirparse.values.memory import IRValue
from mirparse.values.metadata import MetadataRef
from mirparse.values.operands import GlobalAddress, IRBlock
from mirparse.values.registers import VirtualRegister

Cause = tuple[str, Span | None]

_SHELL_WORD = re.compile(r"[\w.,+-]+")  # lit hands a RUN line to a shell
_PASS_THE_TEXT_ON = ("llc", "split-file", "cat", "cp")
_READS_DEBUG_INFORMATION = re.compile(r"dwarfdump|codeview|pdbutil|debug[-_](?:info|line|loc)")
_SHOWS_DEBUG_INFORMATION = re.compile(r"DW_\w+|DBG_\w+|DEBUG_\w+|debug-\w+|\.loc\b|\.Ltmp|\.cv_\w+|!DI\w+")
_WORD = re.compile(r"[%@!$]?[\w.$-]*\w")
_IR_WORD = re.compile(r"[@!]|%\D|(?:define|declare)$")
_NAMED_VALUES = (MetadataRef, GlobalAddress, IRValue, IRBlock, VirtualRegister)
_BLOCK_NUMBER = re.compile(r"^%?bb\.\d+")  # a pass may change it, but not the name that follows
_SOME_BLOCK_NAME = re.compile(r"(?:bb\.\d+|bb\.\{\{[^}]*\}\}|\[\[\w+\]\])\.(?=\{\{|$)")  # but not which
_NUMBERED_IN_IR = re.compile(r"%ir(?:-block)?\.\d+")
_NUMBERED_NODE = re.compile(r"!\d+")
_USE_OF_NODE = re.compile(r"!\d++(?!\s*=)")


def causes_in_run_lines(module: Module) -> Iterator[Cause]:
    if module.triple and not _SHELL_WORD.fullmatch(module.triple):
        yield "the target triple", None
    for command in commands(module):
        if command.name == "llc" and starts_from_ir(command):
            yield f"the RUN line's '{command.program}', which starts from the IR,", None
        elif command.must_fail:
            yield f"the RUN line's 'not {command.program}', which may be about an error in it,", None
        elif command.name not in _PASS_THE_TEXT_ON and "%s" in command.files():
            yield f"the RUN line's '{command.program}', which reads the test,", None
    for line in module.run_lines if _has_debug_information(module) else ():
        if reader := _READS_DEBUG_INFORMATION.search(line.text):
            yield f"the RUN line's '{reader[0]}'", None


def causes_in_directives(
    before: Module, after: Module, directives: list[Directive], renumbers: bool
) -> Iterator[Cause]:
    """`renumbers` tells whether some value or block without a name has another number in `after`."""
    gone = _words(before) - _words(after)
    shown = [_SOME_BLOCK_NAME] * any(word.startswith("bb.") for word in gone)
    shown += [_SHOWS_DEBUG_INFORMATION] * _has_debug_information(before)
    shown += [_NUMBERED_IN_IR] * renumbers
    shown += [_NUMBERED_NODE] * (_nodes(before) != _nodes(after))
    for directive in directives:
        named = [word for word in _WORD.findall(directive.pattern) if _BLOCK_NUMBER.sub("bb", word) in gone]
        named += [word for regex in shown for word in regex.findall(directive.pattern)]
        if named and directive.kind != "NOT":
            yield f"'{named[0]}' in this directive", directive.comment.span()
    for directive in _changing_their_match(before, after, directives):
        yield "this directive", directive.comment.span()


def _has_debug_information(module: Module) -> bool:
    return "!DICompileUnit" in (module.ir or "")


def _nodes(module: Module) -> list[str]:
    """In the order of first use. llc numbers them anew when it prints, so all can move if one does."""
    return list(dict.fromkeys(_USE_OF_NODE.findall(without_comments(module.ir or ""))))


def _words(module: Module) -> set[str]:
    """What a directive could name: whatever stands in the IR or in the functions' values."""
    words = {word for word in _WORD.findall(without_comments(module.ir or "")) if _IR_WORD.match(word)}
    for function in module.functions:
        words |= {each.text for each in function.walk() if isinstance(each, _NAMED_VALUES)}
        words |= {word for slot in function.stack for word in (slot.name, slot.ref.text)}
        for instr in function.instructions():
            words |= {instr.opcode, *(keyword for keyword, _ in instr.attributes.present())}
        names = [name for block in function.blocks if (name := block.label.ir_name)]
        words |= {prefix + name for name in names for prefix in ("bb.", "%")}  # the second in assembly
        words |= {name for name in names if "." in name}  # as in a report; `end` alone could be anything
    return words


def _changing_their_match(before: Module, after: Module, directives: list[Directive]) -> Iterator[Directive]:
    """The directives that match only text that goes, and NOTs that match only text that comes."""
    runs = (run for run in check_runs(before.run_lines) if run.output == "mir")
    prefixes = {prefix for run in runs for prefix in run.filecheck.prefixes}
    old, new = _lines(before), _lines(after)
    going, coming, kept, had = (
        Searcher("\n".join(lines), squeeze=True, ignore_case=False)
        for lines in (old - new, new - old, new, old)
    )
    for directive in directives:
        only_in, not_in = (coming, had) if directive.kind == "NOT" else (going, kept)
        if (
            directive.prefix in prefixes
            and only_in.may_find(pieces := pieces_of(directive.pattern, directive.is_literal))
            and not not_in.may_find(pieces)
        ):
            yield directive


def _lines(module: Module) -> set[str]:
    """The lines of llc's output that the IR bears on."""
    lines = without_comments(dedent(module.ir or "")).split("\n")
    for function in module.functions:
        lines += [block.label.text for block in function.blocks]
        lines += map(str, function.instructions())
    return {squeezed(f" {line}") for line in lines}
