"""The rules of the opcodes that all targets share and that are not generic, such as COPY."""

from collections.abc import Callable, Iterator, Sequence

from mirparse.checks.verifier.context import Complaint, Context
from mirparse.checks.verifier.typed import is_scalable
from mirparse.values.asm import group_flags
from mirparse.values.metadata import MetadataRef
from mirparse.values.operands import (
    ExternalSymbol,
    Immediate,
    LaneMask,
    Operand,
    Placeholder,
    SubregisterIndex,
)
from mirparse.values.registers import PhysicalRegister, RegisterOperand
from mirparse.values.statements import is_implicit

Complaints = Iterator[Complaint]

_ASM_FLAGS = range(1 << 7)
_FAR_TIES = 14  # from this operand on, LLVM does not store a STATEPOINT's tie, but works it out
_STACK_MAP_CONSTANT = Immediate(2)  # marks the next operand as one
_STACK_MAP_SIZES: dict[Operand, int] = {Immediate(0): 3, Immediate(1): 4, _STACK_MAP_CONSTANT: 2}


def _copy(context: Context, operands: Sequence[Operand]) -> Complaints:
    destination, source = operands[:2]
    to, of = context.facts(destination).type, context.facts(source).type
    if to and of and to != of:
        yield 1, f"COPY cannot change the type, from {of} to {to}"
    if not (isinstance(destination, RegisterOperand) and isinstance(source, RegisterOperand)):
        return
    type, other = (to, source) if to else (of, destination)
    if not type or (to and of) or destination.subregister or source.subregister or is_scalable(type):
        return
    its_class, bits = context.facts(other).its_class, context.bits(type)
    sizes = its_class.sizes if its_class else ()
    if isinstance(other.register, PhysicalRegister):
        sizes = context.file.sizes(other.register.name)
    # llc lets a physical register hold a narrower type if one of its classes does.
    may_be_narrower = not its_class and (bits or 0) < context.target.conventions.narrower_copies_below
    if bits and sizes and bits not in sizes and not (may_be_narrower and bits < max(sizes)):
        yield 1, f"COPY cannot change the size: {other.register} has {min(sizes)} bits, not {bits}"


def _copy_of_lanes(context: Context, operands: Sequence[Operand]) -> Complaints:
    for position, operand in enumerate(operands[:2]):
        if isinstance(operand, RegisterOperand) and operand.subregister:
            yield position, "COPY_LANEMASK cannot have a subregister index"
    its_class, lanes = context.facts(operands[1]).its_class, operands[2]
    if isinstance(lanes, LaneMask):
        is_part = not its_class or (lanes.mask != its_class.lanes and not lanes.mask & ~its_class.lanes)
        if not (lanes.mask and is_part):
            yield 2, "COPY_LANEMASK must read some of its source's lanes, but not all"


def _sequence(context: Context, operands: Sequence[Operand]) -> Complaints:
    if not context.has("REG_SEQUENCE takes pairs"):
        return
    defined, *pairs = operands
    if len(pairs) % 2:
        yield "instruction", "REG_SEQUENCE takes pairs of a register and a subregister index"
    for position, operand in enumerate(pairs, 1):
        if position % 2 and not isinstance(operand, RegisterOperand):
            yield position, f"operand {position} of REG_SEQUENCE must be a register"
        elif not position % 2 and not _index_name(context, operand):
            yield position, f"operand {position} of REG_SEQUENCE must be a subregister index"
    if isinstance(defined, RegisterOperand) and (
        defined.subregister or isinstance(defined.register, PhysicalRegister)
    ):
        yield 0, "REG_SEQUENCE must define a whole virtual register"


def _insertion(context: Context, operands: Sequence[Operand]) -> Complaints:
    inserted, index = operands[2], context.file.index(_index_name(context, operands[3]) or "")
    if not (isinstance(inserted, RegisterOperand) and index and index.size):
        return
    if (_least_bits(context, inserted) or 0) > index.size and context.has(
        "INSERT_SUBREG's value fits the index"
    ):
        yield 2, f"{inserted.register} has more bits than the subregister {index.name}"


def _least_bits(context: Context, operand: RegisterOperand) -> int | None:
    if part := context.file.index(operand.subregister or ""):
        return part.size
    if isinstance(operand.register, PhysicalRegister):
        return min(context.file.sizes(operand.register.name), default=None)
    its_class, _, type = context.facts(operand)
    return context.bits(type) if type else its_class and min(its_class.sizes)


def _index_name(context: Context, operand: Operand) -> str | None:
    if isinstance(operand, Immediate):
        return context.target.subregister_index(operand.value)
    return operand.name if isinstance(operand, SubregisterIndex) else None


def _assembly(context: Context, operands: Sequence[Operand]) -> Complaints:
    if len(operands) < 2 or not (
        isinstance(operands[0], ExternalSymbol) and isinstance(operands[1], Immediate)
    ):
        # Trunk's words are reported as a form that the release lacks.
        if all(isinstance(each, Immediate | ExternalSymbol | RegisterOperand) for each in operands[:2]):
            yield "instruction", "inline assembly starts with its text and an integer of flags"
        return
    if operands[1].value not in _ASM_FLAGS:
        yield 1, "inline assembly has no such flag"
    end = 2
    for position, flag in group_flags(operands):
        end = position + 1 + flag.size
    if end > len(operands):
        yield "instruction", "the last group of the inline assembly lacks an operand"
    end += isinstance(operands[end], MetadataRef | Placeholder) if end < len(operands) else 0
    for position in range(end, len(operands)):
        if not is_implicit(operands[position]):
            yield position, "only implicit registers can follow the groups of inline assembly"


def _statepoint(context: Context, operands: Sequence[Operand]) -> Complaints:
    def number(position: int) -> int | None:
        operand = operands[position] if 0 <= position < len(operands) else None
        return operand.value if isinstance(operand, Immediate) else None

    first = sum(
        isinstance(each, RegisterOperand) and each.is_def and not each.is_implicit for each in operands
    )
    if None in (number(first), number(first + 1), arguments := number(first + 2)):
        yield "instruction", "STATEPOINT starts with its id, its size and its number of arguments"
    position = first + 4 + (arguments or 0)
    gc_pointers = []
    counts = ("deoptimization arguments", "GC pointers", "allocas")
    for what in ("calling convention", "flags", *counts, "GC map entries"):
        value = number(position + 1)
        if number(position) != _STACK_MAP_CONSTANT.value or value is None or (value < 0 and what in counts):
            yield "instruction", f"STATEPOINT needs '2, N' at operand {position}, for its {what}"
        position += 2
        for _ in range(min(value or 0, len(operands)) if what in counts else 0):
            if what == "GC pointers":
                gc_pointers.append(position)
            position += _STACK_MAP_SIZES.get(operands[position], 1) if position < len(operands) else 1
    yield from _relocations(operands, first, gc_pointers)


def _relocations(operands: Sequence[Operand], def_count: int, gc_pointers: list[int]) -> Complaints:
    """Each def of a STATEPOINT is the new value of a GC pointer."""
    registers = {place: each for place, each in enumerate(operands) if isinstance(each, RegisterOperand)}
    uses = {each.tied_to: place for place, each in registers.items()}
    in_registers = [place for place in gc_pointers if place in registers]
    for position in range(def_count):
        if (use := uses.get(position, -1)) not in in_registers:
            yield position, "each def of a STATEPOINT must be tied to one of its GC pointers"
        elif use >= _FAR_TIES and in_registers[position : position + 1] != [use]:
            yield use, "the defs of a STATEPOINT must be tied to its first GC pointers in registers, in order"


# Only a rule's first complaint is asked for, and only of an instruction that has enough operands.
SPECIAL_RULES: dict[str, Callable[[Context, Sequence[Operand]], Complaints]] = {
    "COPY": _copy,
    "COPY_LANEMASK": _copy_of_lanes,
    "REG_SEQUENCE": _sequence,
    "INSERT_SUBREG": _insertion,
    "INLINEASM": _assembly,
    "INLINEASM_BR": _assembly,
    "STATEPOINT": _statepoint,
}
