"""GlobalISel's rules on types: those that all generic opcodes share, and those on scalars and memory."""

from collections.abc import Iterator

from mirparse.checks.verifier.context import Complaint, Context
from mirparse.checks.verifier.releases import SIGNATURES_CHECKED
from mirparse.checks.verifier.signatures import SIGNATURES
from mirparse.checks.verifier.typed import (
    Problems,
    RuleTable,
    Typed,
    differ,
    element,
    is_scalable,
    same_shape,
)
from mirparse.checks.verifier.vectors import VECTOR_RULES
from mirparse.targets import Opcode
from mirparse.values.floats import FLOAT_FORMATS, FloatImmediate
from mirparse.values.memory import MemoryOperand
from mirparse.values.metadata import MetadataRef
from mirparse.values.operands import Intrinsic, TypedImmediate
from mirparse.values.registers import NO_REGISTER, PhysicalRegister, RegisterOperand
from mirparse.values.statements import Instruction
from mirparse.values.types import PointerType, ScalarType, VectorType

_RULES = RuleTable(VECTOR_RULES)


def generic_complaints(context: Context, content: Instruction, description: Opcode) -> Iterator[Complaint]:
    """Only the first may be asked for, as each check relies on those before it."""
    name, operands = content.opcode, content.operands
    if context.function.selected:
        yield "opcode", f"{name} is generic, but the function is 'selected'"
    firsts: dict[int, int] = {}
    types = [context.facts(operand).type for operand in operands]
    for position, operand in enumerate(operands):
        variable = description.operand(position).type_variable
        register = operand.register if isinstance(operand, RegisterOperand) else NO_REGISTER
        if isinstance(register, PhysicalRegister) and register != NO_REGISTER:
            yield position, f"{name} is generic, so it cannot have a physical register"
        if variable is None:
            continue
        if not types[position]:
            yield position, f"operand {position} of {name} must be a register with a type"
        first = firsts.setdefault(variable, position)
        if types[first] != types[position]:
            yield position, f"operand {position} of {name} must be {types[first]}, as operand {first} is"
    if name == "G_SHUFFLE_VECTOR" and context.has("a scalar shuffles as a vector of one"):
        types = [
            VectorType(1, each) if isinstance(each, ScalarType | PointerType) else each for each in types
        ]
    for position, want in enumerate(SIGNATURES.get(name, ())):
        if not want.is_met(operands[position], types[position]):
            if name in SIGNATURES_CHECKED and context.llvm.release not in SIGNATURES_CHECKED[name]:
                return
            instead = f", not {types[position]}" if types[position] else ""
            yield position, f"operand {position} of {name} must be {want.what}{instead}"
    if (rule := _RULES.get(name)) and (problem := next(rule(Typed(context, content, types)), None)):
        yield "instruction", f"{name} {problem}"


@_RULES.of("CONSTANT FCONSTANT")
def _constant(instr: Typed) -> Problems:
    type, value = instr.types[0], instr.operands[1]
    assert isinstance(value, FloatImmediate | TypedImmediate)
    bits = FLOAT_FORMATS[value.type].width if isinstance(value, FloatImmediate) else value.bits
    if differ(instr.bits(type), bits):
        yield f"has a constant of another size than {type}"


@_RULES.of("LOAD STORE ZEXTLOAD SEXTLOAD")
def _access(instr: Typed) -> Problems:
    if len(instr.accesses) != 1:
        yield "needs exactly one memory operand"
    value, access = instr.types[0], instr.accesses[0]
    unfit = ("acq_rel", "acquire" if instr.name == "G_STORE" else "release")
    if access.ordering in unfit and instr.has("an access's ordering fits it"):
        yield f"cannot have the ordering '{access.ordering}'"
    if instr.name == "G_LOAD" and instr.has("!range has the load's width"):
        yield from _range(instr, access)
    ours, moved = instr.bits(value), _bits_moved(instr, access)
    if not (ours and moved) or (is_scalable(value) and not is_scalable(access.size)):
        return
    if instr.name.endswith("EXTLOAD") and moved >= ours:
        yield f"must load fewer bits than {value} has"
    if (moved + 7) // 8 > (ours + 7) // 8:
        yield f"cannot move more bytes than {value} has"


def _range(instr: Typed, access: MemoryOperand) -> Problems:
    bits = instr.context.ir.range_bits.get(access.range.id) if isinstance(access.range, MetadataRef) else None
    loaded = ScalarType(8 * access.size) if isinstance(access.size, int) else access.size
    if not (bits and loaded):
        return
    if isinstance(lane := element(loaded), PointerType) or lane.bits != bits:
        yield f"loads {loaded}, but its !range is of i{bits}"
    value = instr.types[0]
    if not instr.has("!range has the load's shape"):
        return
    if isinstance(value, ScalarType) != isinstance(loaded, ScalarType) or (
        isinstance(value, VectorType) and isinstance(loaded, VectorType) and value.count != loaded.count
    ):
        yield f"has a !range, so its result {value} must have the shape of {loaded}"


def _bits_moved(instr: Typed, access: MemoryOperand) -> int | None:
    if isinstance(access.size, int):
        return 8 * access.size
    return instr.bits(access.size) if access.size else None


@_RULES.of("MEMCPY MEMCPY_INLINE MEMMOVE MEMSET BZERO")
def _block_of_memory(instr: Typed) -> Problems:
    wanted = ["store"] if instr.name in ("G_MEMSET", "G_BZERO") else ["store", "load"]
    if [(each.is_store, each.is_load) for each in instr.accesses] != [
        (k == "store", k == "load") for k in wanted
    ]:
        yield f"needs the memory operands ({'), ('.join(wanted)})"
    sizes = [(bits := _bits_moved(instr, each)) and (bits + 7) // 8 for each in instr.accesses]
    kinds = {(each.size is None, is_scalable(each.size)) for each in instr.accesses}
    if differ(sizes[0], sizes[-1]) or len(kinds) > 1:
        yield "must store as many bytes as it loads"
    for pointer, access in zip(instr.types, instr.accesses, strict=False):
        # If it is not stated, what the memory operand points at decides.
        is_stated = access.address_space or access.states_zero_space or access.pointer is None
        if is_stated and pointer != PointerType(access.address_space):
            yield f"has {pointer} for a memory operand in address space {access.address_space}"


@_RULES.of("PHI")
def _phi(instr: Typed) -> Problems:
    registers = sum(isinstance(each, RegisterOperand) for each in instr.operands)
    if len(set(instr.types)) > 1 or len(instr.types) < registers:
        yield "needs one type for all its registers"


@_RULES.of("BITCAST")
def _bitcast(instr: Typed) -> Problems:
    to, of = instr.types[:2]
    if isinstance(to, PointerType) != isinstance(of, PointerType):
        yield "cannot convert between a pointer and another type"
    if instr.differ_in_size(to, of) or to == of:
        yield f"must change the type and keep the size, unlike from {of} to {to}"


@_RULES.of("INTTOPTR PTRTOINT ADDRSPACE_CAST")
def _pointer_cast(instr: Typed) -> Problems:
    to, of = instr.types[:2]
    yield from same_shape(to, of)
    if to == of:
        yield "must change the address space"


@_RULES.of("PTR_ADD")
def _pointer_offset(instr: Typed) -> Problems:
    pointer, offset = element(instr.types[0]), element(instr.types[2])
    assert isinstance(pointer, PointerType)
    wanted = instr.context.pointers.offset_bits(pointer)
    if differ(wanted, instr.bits(offset)) and instr.has("G_PTR_ADD's offset has the index size"):
        yield f"needs an offset of {wanted} bits for {pointer}, not {offset}"


@_RULES.of("SEXT ZEXT ANYEXT FPEXT TRUNC FPTRUNC TRUNC_SSAT_S TRUNC_SSAT_U TRUNC_USAT_U")
def _resize(instr: Typed) -> Problems:
    to, of = instr.types[:2]
    yield from same_shape(to, of)
    growth = (instr.bits(element(to)) or 0) - (instr.bits(element(of)) or 0)
    widens = instr.name.endswith("EXT")
    if growth <= 0 if widens else growth >= 0:
        yield f"must give a {'wider' if widens else 'narrower'} type than {of}, not {to}"


@_RULES.of("SELECT")
def _select(instr: Typed) -> Problems:
    if isinstance(instr.types[1], VectorType):
        yield from same_shape(*instr.types[:2])


@_RULES.of("ICMP FCMP PTRMASK LROUND LLROUND IS_FPCLASS")
def _lane_by_lane(instr: Typed) -> Problems:
    yield from same_shape(instr.types[0], instr.types[-1])


@_RULES.of("SCMP UCMP")
def _three_way_compare(instr: Typed) -> Problems:
    yield from same_shape(*instr.types[:2])
    if instr.bits(element(instr.types[0])) == 1 and instr.has("a comparison's result has 2 bits"):
        yield "needs a result of at least 2 bits"


@_RULES.of("SHL LSHR ASHR ROTR ROTL")
def _shift(instr: Typed) -> Problems:
    is_mixed = isinstance(instr.types[1], VectorType) != isinstance(instr.types[2], VectorType)
    if is_mixed and ("ROT" in instr.name or instr.has("a shift is of scalars or of vectors")):
        yield "takes only scalars or only vectors"


@_RULES.of("EXTRACT INSERT")
def _bit_field(instr: Typed) -> Problems:
    part, whole = instr.types[:2] if instr.name == "G_EXTRACT" else (instr.types[2], instr.types[0])
    small, large = instr.bits(part), instr.bits(whole)
    offset = instr.immediate(2 if instr.name == "G_EXTRACT" else 3) or 0
    if small and large and (small >= large or small + offset > large):
        yield f"needs {part} at bit {offset} to be a smaller part of {whole}"


@_RULES.of("SEXT_INREG ASSERT_SEXT ASSERT_ZEXT")
def _within_register(instr: Typed) -> Problems:
    width, bits = instr.immediate(2) or 0, instr.bits(element(instr.types[0]))
    if width < 1 or (bits and width >= bits):
        yield f"takes a number of bits that is below that of {element(instr.types[0])}"
    if instr.name != "G_SEXT_INREG":
        to, of = map(instr.context.facts, instr.operands[:2])
        if to.its_class and to.its_class != of.its_class:
            yield "cannot change the register class"
        if to.bank and to.bank != of.bank and not of.its_class:
            yield "cannot change the bank"


@_RULES.of("BSWAP")
def _byte_swap(instr: Typed) -> Problems:
    if (instr.bits(element(instr.types[0])) or 0) % 16 and instr.has("G_BSWAP swaps whole pairs"):
        yield "needs a multiple of 16 bits"


@_RULES.of("INTRINSIC INTRINSIC_W_SIDE_EFFECTS INTRINSIC_CONVERGENT INTRINSIC_CONVERGENT_W_SIDE_EFFECTS")
def _intrinsic(instr: Typed) -> Problems:
    intrinsic = next(iter(instr.operands[instr.def_count :]), None)
    if not isinstance(intrinsic, Intrinsic):
        yield "takes an intrinsic as its first source"
    assert isinstance(intrinsic, Intrinsic)
    context = instr.context
    properties = context.llvm.intrinsics().properties(intrinsic.name) or ()
    is_convergent = "convergent" in properties and instr.has("intrinsics are convergent by their opcode")
    wanted = f"G_INTRINSIC{'_CONVERGENT' * is_convergent}{'_W_SIDE_EFFECTS' * ('memory' in properties)}"
    if instr.name != wanted:
        yield f"does not fit the attributes of {intrinsic.name}, which needs {wanted}"
