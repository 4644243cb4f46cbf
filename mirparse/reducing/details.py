"""Reductions within a line: operands, flags, attributes, live-ins and weights."""

from collections.abc import Iterator
from dataclasses import fields
from functools import partial

from mirparse.analysis.liveness import liveness
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, Module
from mirparse.reducing.reduction import Cut, make_cuts
from mirparse.reducing.undefined import reads_mended
from mirparse.trimming.extract import drop_unused_ir
from mirparse.values.asm import group_flags
from mirparse.values.base import Value
from mirparse.values.memory import MemoryOperand, PseudoSource
from mirparse.values.operands import BlockRef, ExternalSymbol, GlobalAddress
from mirparse.values.registers import PhysicalRegister, RegisterOperand
from mirparse.values.statements import ATTRIBUTE_FIELDS, INLINE_ASM, PHIS, Label

_ACCESS = ("is_load", "is_store", "size")  # all that a memory operand must have
_HINTS = frozenset({"killed", "dead", "renamable"})


def cut_operands(function: MachineFunction, cuts: list[Cut]) -> None:
    with reads_mended(function):
        make_cuts(function, cuts)


def attributes(function: MachineFunction) -> Iterator[Cut]:
    """Such as `debug-location`."""
    for instr in function.instructions():
        for name in ATTRIBUTE_FIELDS if instr.attributes.present() else ():
            if getattr(instr, name):
                yield partial(setattr, instr, name, None)


def memory_operands(function: MachineFunction) -> Iterator[Cut]:
    for instr in function.instructions():
        yield from (partial(instr.memory_operands.pop, n) for n in range(len(instr.memory_operands)))


def memory_details(function: MachineFunction) -> Iterator[Cut]:
    """The pointer, alignment, metadata and so on, of a memory operand that has to stay."""

    def reset(instr: MachineInstr, position: int, name: str) -> None:
        access = instr.memory_operands[position].replace(**{name: getattr(plain, name)})
        if access.offset and not access.pointer:
            access = access.replace(pointer=PseudoSource("unknown-address"))
        instr.memory_operands[position] = access

    plain = MemoryOperand()
    for instr in function.instructions():
        for position, access in enumerate(instr.memory_operands):
            names = _stated_fields(access, plain)
            yield from (partial(reset, instr, position, name) for name in names if name not in _ACCESS)


def _stated_fields(value: Value, plain: Value) -> list[str]:
    names = (each.name for each in fields(value) if each.compare)
    return [name for name in names if getattr(value, name) != getattr(plain, name)]


def extra_operands(function: MachineFunction) -> Iterator[Cut]:
    """The operands beyond what the opcode requires: implicit registers, masks, and items of a list."""
    for instr in function.instructions():
        runs = sorted([*_listed_items(instr), *_extra_implicit(instr)], key=lambda run: run.start)
        yield from (partial(instr.operands.__delitem__, run) for run in runs)


def _extra_implicit(instr: MachineInstr) -> Iterator[slice]:
    description = instr.description
    required = [*description.implicit_defs, *description.implicit_uses] if description else []
    first = max((group.stop for group in _asm_groups(instr)), default=0)
    for position, operand in enumerate(instr.operands[first:], first):
        if isinstance(operand, RegisterOperand) and operand.is_implicit:
            if operand.register.name in required:
                required.remove(str(operand.register.name))
            else:
                yield slice(position, position + 1)


def _asm_groups(instr: MachineInstr) -> list[slice]:
    heads = group_flags(instr.content.operands) if instr.opcode in INLINE_ASM else ()
    return [slice(start, start + 1 + flag.size) for start, flag in heads]


def _listed_items(instr: MachineInstr) -> Iterator[slice]:
    operands, description = instr.content.operands, instr.description
    if instr.opcode in INLINE_ASM:
        last_tied = max(instr.ties.values(), default=0)  # a tie names its group by counting
        yield from (group for group in _asm_groups(instr) if group.start > last_tied)
    elif instr.opcode == "REG_SEQUENCE":
        yield from (slice(index - 1, index + 1) for index in instr.content.subregister_index_positions())
    elif description and instr.opcode not in PHIS:
        for position in range(description.operand_count, len(operands)):
            operand = operands[position]
            if not (isinstance(operand, BlockRef) or operand in instr.implicit_operands):
                yield slice(position, position + 1)


def flags(function: MachineFunction) -> Iterator[Cut]:
    def clear(instr: MachineInstr, position: int, flag: str) -> None:
        operand = instr.operands[position]
        assert isinstance(operand, RegisterOperand)
        instr.operands[position] = operand.replace(flags=operand.flags - {flag})

    for instr in function.instructions():
        yield from (partial(instr.flags.discard, flag) for flag in instr.flags)
        for position, operand in enumerate(instr.operands):
            if isinstance(operand, RegisterOperand):
                yield from (partial(clear, instr, position, flag) for flag in sorted(operand.flags & _HINTS))


def globals_in_operands(module: Module) -> Iterator[Cut]:
    """An external symbol, unlike a global, needs no IR."""
    for instr in (instr for function in module.functions for instr in function.instructions()):
        for position, operand in enumerate(instr.operands):
            if isinstance(operand, GlobalAddress) and not instr.opcode.startswith("G_"):
                symbol = ExternalSymbol(str(operand.name), operand.offset, target_flags=operand.target_flags)
                yield partial(instr.operands.__setitem__, position, symbol)


def cut_globals(module: Module, cuts: list[Cut]) -> None:
    make_cuts(module, cuts)
    drop_unused_ir(module)


def block_details(function: MachineFunction) -> Iterator[Cut]:
    """A label's name and attributes, and the weights of the successors."""

    def reset(block: MachineBasicBlock, name: str) -> None:
        block.label = block.label.replace(**{name: getattr(Label(block.number), name)})

    for block in function.blocks:
        yield from (partial(reset, block, name) for name in _stated_fields(block.label, Label(block.number)))
        if any(each.weight is not None for each in block.successors or ()):
            yield partial(setattr, block, "successors", [each.block for each in block.successors or ()])


def unread_liveins(function: MachineFunction) -> Iterator[Cut]:
    target = function.target
    for block in function.blocks:
        live = liveness(function).live_in(block) if block.liveins else {}
        for position, livein in enumerate(block.liveins):
            name = livein.register.name
            parts = target.register_file.subregisters(name) if target else [name]
            if not any(PhysicalRegister(part) in live for part in parts):
                yield partial(block.liveins.pop, position)
