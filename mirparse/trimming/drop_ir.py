"""Removes the IR module, but for a stub with what code generation reads."""

import re
from collections.abc import Iterator
from typing import Any

from mirparse.core import DEBUG_KEYS, Directive, MachineFunction, Module
from mirparse.diagnostics import LINE_BREAK, Diagnostic, MirError, Note, Span
from mirparse.ir.index import IRFunction, IRIndex
from mirparse.run_lines import commands_reading
from mirparse.trimming.stub import Stub, taken_addresses
from mirparse.values.base import amended
from mirparse.values.memory import MEMORY_METADATA, IRConstant, IRValue, MemoryOperand, PseudoSource
from mirparse.values.metadata import MetadataRef
from mirparse.values.operands import GlobalAddress, IRBlock, Placeholder
from mirparse.values.registers import VirtualRegister
from mirparse.values.statements import INLINE_ASM

_NAMES_IR = re.compile(r"[@%]")
_SHELL_WORD = re.compile(r"[\w.,+-]+")  # lit hands a RUN line to a shell
_IR_WORD = re.compile(r"[@!]|%\D|(?:define|declare)$")
_BLOCK_NUMBER = re.compile(r"^%?bb\.\d+")  # a pass may change it, but not the name that follows
_SOME_BLOCK_NAME = re.compile(r"(?:bb\.\d+|bb\.\{\{[^}]*\}\}|\[\[\w+\]\])\.(?=\{\{|$)")  # but not which
_NAMED_VALUES = (MetadataRef, GlobalAddress, IRValue, VirtualRegister)
_READS_DEBUG_INFORMATION = re.compile(r"dwarfdump|codeview|pdbutil|debug[-_](?:info|line|loc)")
_WORD = re.compile(r"[%@!$]?[\w.$-]*\w")

Cause = tuple[str, Span | None]


def drop_ir(module: Module) -> None:
    """Remove the IR and the debug information, and the references to them.

    MirError, and no change, if the test's directives name what would go or something cannot be
    stubbed. Its notes give the further causes.
    """
    parts = [part for part in module.parts if part.ir is not None]
    directives = list(module.directives())
    causes = [cause for part in parts for cause in _causes(part, directives)]
    if causes:
        first, *rest = (
            Note(f"{what} still needs the IR module", place or module.span()) for what, place in causes
        )
        raise MirError(Diagnostic("needs-ir", *first, notes=tuple(rest)))
    for part in parts:
        _drop(part, has_directives=bool(directives))


def _drop(module: Module, has_directives: bool) -> None:
    stub = _stripped(module, has_directives)
    if stub.is_needed():
        module.ir = stub.text()
        return
    lines = [f"#{comment.lstrip(';')}" for comment in stub.comments()]
    if module.triple and not module.run_lines:
        lines.insert(0, f"# RUN: llc -mtriple={module.triple} -run-pass=none -o - %s")
    newline = LINE_BREAK.search(str(module))
    module.ir = None
    module.header += "".join(line + (newline[0] if newline else "\n") for line in lines)


def _stripped(module: Module, has_directives: bool) -> Stub:
    ir, taken = IRIndex(module.ir), taken_addresses(module)
    for function in module.functions:
        drop_references(
            function, ir, has_directives, {each.block for each in taken if each.function == function.name}
        )
    return Stub(module, module.ir or "", taken)


def _causes(module: Module, directives: list[Directive]) -> Iterator[Cause]:
    """Found on a copy, so that the module stays whole if there are any."""
    trial = module.copy()
    stub = _stripped(trial, bool(directives))
    yield from ((what, None) for what in stub.unstubbed())
    if module.triple and not _SHELL_WORD.fullmatch(module.triple):
        yield "the target triple", None
    for command in commands_reading(module.run_lines, None):
        if _runs_on_ir(command.option("start-before", "start-after", "run-pass", "passes"), command.program):
            yield f"the RUN line's '{command.program}', which starts from the IR,", None
    if not directives:
        return
    has_debug_information = "!DICompileUnit" in (module.ir or "")
    for line in module.run_lines if has_debug_information else ():
        if reader := _READS_DEBUG_INFORMATION.search(line.text):
            yield f"the RUN line's '{reader[0]}'", None
    trial.ir = stub.text()
    gone = _words(module) - _words(trial)
    loses_block_names = any(word.startswith("bb.") for word in gone)
    for directive in directives:
        named = [
            word
            for word in _WORD.findall(directive.pattern)
            if _BLOCK_NUMBER.sub("bb", word) in gone or word.startswith(("%ir.", "%ir-"))
        ]
        if loses_block_names:
            named += _SOME_BLOCK_NAME.findall(directive.pattern)
        if has_debug_information:
            named += re.findall(
                r"DW_\w+|DBG_\w+|DEBUG_\w+|debug-\w+|\.loc\b|\.Ltmp|\.cv_\w+|!DI\w+", directive.pattern
            )
        if named and directive.kind != "NOT":
            yield f"'{named[0]}' in this directive", directive.comment.span()


def _runs_on_ir(starts: list[str], program: str) -> bool:
    return program.endswith("llc") and (
        not starts
        or any(re.search(r"^(?!finalize-).*isel|irtranslator|codegenprepare", each) for each in starts)
    )


def _words(module: Module) -> set[str]:
    """What a directive could name: whatever stands in the IR or in the functions' values."""
    comments = {comment.text for comment in module.comments()}
    code = (line for line in (module.ir or "").split("\n") if line.strip() not in comments)
    words = {word for line in code for word in _WORD.findall(line) if _IR_WORD.match(word)}
    for function in module.functions:
        words |= {each.text for each in function.walk() if isinstance(each, _NAMED_VALUES)}
        words |= {word for slot in function.stack for word in (slot.name, slot.ref.text)}
        for instr in function.instructions():
            words |= {instr.opcode, *(keyword for keyword, _ in instr.attributes.present())}
        names = [name for block in function.blocks if (name := block.label.ir_name)]
        words |= {prefix + name for name in names for prefix in ("bb.", "%")}  # the second in assembly
        words |= {name for name in names if "." in name}  # as in a report; `end` alone could be anything
    return words


def drop_references(
    function: MachineFunction, ir: IRIndex, has_directives: bool, taken: set[IRBlock]
) -> None:
    """Take out all that names an IR value, debug information, or an IR block whose address is not `taken`.

    Where there are directives, what they could show stays: llc's numbering, and globals in memory operands.
    """
    del function.entry_values, function.debug_value_substitutions, function.debug_instr_ref
    # Stack colouring needs the allocas of these, so the stub has them.
    markers = (instr for instr in function.instructions() if instr.opcode == "LIFETIME_START" and ir.has_ir)
    coloured = {each for instr in markers for each in instr.operands}
    for slot in (*function.stack, *function.fixed_stack):
        for key in {"name", *DEBUG_KEYS}.intersection(slot.keys()):
            if slot[key] and not (key == "name" and slot.ref in coloured):  # type: ignore[attr-defined]
                del slot[key]
    for block in function.blocks:
        if block.ir_block_address_taken and block.ir_block_address_taken not in taken:
            block.flags.add("machine-block-address-taken")
            block.ir_block_address_taken = None
        if IRBlock(block.label.ir_name) not in taken and (block.name or block.ir_block):
            block.label = amended(block.label, name="", ir_block=None)
    for instr in function.instructions():
        if instr.is_debug:
            instr.erase()
            continue
        if instr.attributes.present():
            instr.debug_location = instr.debug_instr_number = instr.heap_alloc_marker = None
        if instr.opcode in INLINE_ASM:  # a node there only says where in the source it stood
            instr.operands = [
                each for each in instr.operands if not isinstance(each, MetadataRef | Placeholder)
            ]
        if instr.memory_operands:
            local = ir.function(function.name)
            instr.memory_operands = [
                _without_ir(each, ir, local, has_directives) for each in instr.memory_operands
            ]
    del function.machine_metadata_nodes
    if not has_directives:
        mentioned = set(function.walk())
        if any(entry.ref not in mentioned for entry in function.registers):
            function.registers = [entry for entry in function.registers if entry.ref in mentioned]


def _without_ir(
    access: MemoryOperand, ir: IRIndex, function: IRFunction | None, keeps_globals: bool
) -> MemoryOperand:
    space: int | None = None  # llc takes it from the pointer's type where the operand does not state it
    match access.pointer:
        case IRValue(str(name) | int(name)) if function:
            space = function.address_spaces.get(name, 0)
        case GlobalAddress(name) if not keeps_globals:
            space = ir.address_spaces.get(name, 0)
        case IRConstant(constant) if _NAMES_IR.search(constant):
            stated = re.match(r"[^(]*addrspace\((\d{1,8})", constant)
            space = int(stated[1]) if stated else 0
        case IRValue():
            space = 0
    if space is not None:
        pointer = PseudoSource("unknown-address") if access.offset else None
        access = amended(access, pointer=pointer, address_space=access.address_space or space)
    no_metadata: dict[str, Any] = dict.fromkeys(MEMORY_METADATA.values())
    return amended(access, **no_metadata)
