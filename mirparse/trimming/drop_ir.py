"""Removes the IR module, but for a stub with what code generation reads."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from mirparse import limits
from mirparse.core import DEBUG_KEYS, Directive, MachineFunction, Module
from mirparse.diagnostics import LINE_BREAK, Diagnostic, MirError, Note
from mirparse.files import StrPath
from mirparse.ir.entities import entities, key
from mirparse.ir.index import IRFunction, IRIndex
from mirparse.lit.llc import Llc
from mirparse.lit.verdicts import Test
from mirparse.trimming.causes import Cause, causes_in_directives, causes_in_run_lines
from mirparse.trimming.extract import comments_of_the_test
from mirparse.trimming.readers import Readers, commands
from mirparse.trimming.shedding import Outputs, shed, shed_keys
from mirparse.trimming.simplify import simplify
from mirparse.trimming.slices import Slice
from mirparse.trimming.stub import Stub, slices_of, taken_addresses
from mirparse.values.base import Value
from mirparse.values.memory import MEMORY_METADATA, IRConstant, IRValue, MemoryOperand, PseudoSource
from mirparse.values.metadata import MetadataRef
from mirparse.values.operands import GlobalAddress, IRBlock, Placeholder
from mirparse.values.statements import INLINE_ASM

_NAMES_IR = re.compile(r"[@%]")


def drop_ir(
    module: Module,
    llc: StrPath | None = None,
    *,
    update_checks: bool = False,
    timeout: float = limits.LLC_SECONDS,
) -> None:
    """Remove the debug information, and all of the IR that no pass reads, with the references to them.

    With the program `llc`, the rest of the IR and keys go too, wherever the RUN lines print the same code.
    MirError, and no change, if the test needs what would go or something cannot be stubbed. Its notes
    give the further causes. `update_checks` says that generated directives will be written anew.
    """
    module.require_whole()
    directives = [each for each in module.directives() if not (update_checks and each.is_generated)]
    parts = [(part, Readers.of(part)) for part in module.parts if part.ir is not None]
    causes: dict[object, Cause] = {}  # one for each directive
    for part, readers in parts:
        for what, place in _causes(part, readers, directives):
            causes.setdefault((place and place.start) or what, (what, place))
    if causes:
        first, *rest = (
            Note(f"{what} still needs the IR module", place or module.span())
            for what, place in causes.values()
        )
        raise MirError(Diagnostic("needs-ir", *first, notes=tuple(rest)))
    outputs = Outputs(Test.of(module, Llc(llc, timeout))) if llc and module.parts == [module] else None
    for part, readers in parts:
        _drop(part, readers)
    if outputs and outputs.are_known:
        # This llc's default target makes no difference here, but it does on another machine.
        names_target = all(each.option("mtriple") for each in commands(module)) or not module.triple
        if module.ir is not None and not (names_target and shed(module, outputs, _drop_stub)):
            shed(module, outputs, _drop_values)
        simplify(module)
        shed_keys(module, outputs)


def _drop_stub(module: Module) -> None:
    _drop_values(module)
    if module.ir is not None:
        tests = comments_of_the_test(module)
        remove_ir(module, [text for each in entities(module.ir) for text in each.comments() if text in tests])


def _drop_values(module: Module) -> None:
    """Leaves a stub of signatures, attributes and globals."""
    ir, has_directives = IRIndex(module.ir), any(module.directives())
    taken = taken_addresses(module)
    for function in module.functions:
        drop_references(
            function, ir, has_directives, {each.block for each in taken if each.function == function.name}
        )
    _drop(module, Readers())


def _causes(module: Module, readers: Readers, directives: list[Directive]) -> Iterator[Cause]:
    """Found on a copy, so that the module stays whole if there are any."""
    trial = module.copy()
    stub = _stripped(trial, readers)
    yield from ((what, None) for what in stub.unstubbed())
    yield from causes_in_run_lines(module)
    if directives:
        trial.ir = stub.text() if stub.is_needed() else stub.stand_ins()
        renumbers = any(each.renumbers for each in stub.slices.values())
        yield from causes_in_directives(module, trial, directives, renumbers)


def _drop(module: Module, readers: Readers) -> None:
    stub = _stripped(module, readers)
    if stub.is_needed():
        module.ir = stub.text()
    else:
        remove_ir(module, stub.comments())


def remove_ir(module: Module, comments: Iterable[str] = ()) -> None:
    """Removes the IR. Its `comments` go to the header, and so does the triple if there is no RUN line."""
    lines = [f"#{comment.lstrip(';')}" for comment in comments]
    if module.triple and not module.run_lines:
        lines.insert(0, f"# RUN: llc -mtriple={module.triple} -run-pass=none -o - %s")
    newline = LINE_BREAK.search(str(module))
    module.ir = None
    module.header += "".join(line + (newline[0] if newline else "\n") for line in lines)


def _stripped(module: Module, readers: Readers) -> Stub:
    slices = slices_of(module, readers)
    for function in module.functions:
        if kept := slices.get(key("@", function.name)):
            _keep_references_to(kept, function)
        else:  # its IR function is only declared
            drop_references(function, IRIndex(module.ir), True, set())
    return Stub(module, readers, slices)


def _keep_references_to(kept: Slice, function: MachineFunction) -> None:
    def renumbered(value: Value) -> Value:
        if isinstance(value, IRValue | IRBlock) and isinstance(value.name, int):
            return value.replace(name=kept.numbers.get(value.name, value.name))
        return value

    _drop_debug_information(function)
    if not kept.keeps_blocks:
        _drop_block_names(function, taken=set())
    if kept.renumbers:
        function.rewrite(renumbered)


def drop_references(
    function: MachineFunction, ir: IRIndex, has_directives: bool, taken: set[IRBlock]
) -> None:
    """Take out all that names an IR value, debug information, or an IR block whose address is not `taken`.

    Where there are directives, what they could show stays: llc's numbering, and globals in memory operands.
    """
    _drop_debug_information(function)
    _drop_block_names(function, taken)
    # Stack colouring needs the allocas of these, so the stub has them.
    markers = (instr for instr in function.instructions() if instr.opcode == "LIFETIME_START" and ir.has_ir)
    coloured = {each for instr in markers for each in instr.operands}
    for slot in function.stack:
        if slot.name and slot.ref not in coloured:
            del slot.name
    local = ir.function(function.name)
    for instr in function.instructions():
        if instr.memory_operands:
            instr.memory_operands = [
                _without_ir(each, ir, local, has_directives) for each in instr.memory_operands
            ]
    del function.machine_metadata_nodes
    if not has_directives:
        mentioned = set(function.walk())
        if any(entry.ref not in mentioned for entry in function.registers):
            function.registers = [entry for entry in function.registers if entry.ref in mentioned]


def _drop_debug_information(function: MachineFunction) -> None:
    del function.entry_values, function.debug_value_substitutions, function.debug_instr_ref
    for slot in (*function.stack, *function.fixed_stack):
        for name in set(DEBUG_KEYS).intersection(slot.keys()):
            if slot[name]:
                del slot[name]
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


def _drop_block_names(function: MachineFunction, taken: set[IRBlock]) -> None:
    for block in function.blocks:
        if block.ir_block_address_taken and block.ir_block_address_taken not in taken:
            block.flags.add("machine-block-address-taken")
            block.ir_block_address_taken = None
        if IRBlock(block.label.ir_name) not in taken and (block.name or block.ir_block):
            block.label = block.label.replace(name="", ir_block=None)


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
        space = 0 if access.states_zero_space else access.address_space or space
        access = access.replace(pointer=pointer, address_space=space)
    no_metadata: dict[str, Any] = dict.fromkeys(MEMORY_METADATA.values())
    return access.replace(**no_metadata)
