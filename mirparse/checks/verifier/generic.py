"""GlobalISel's rules on types."""

from collections.abc import Callable, Iterator

from mirparse.checks.verifier.context import Context
from mirparse.syntax.line import Part
from mirparse.targets import Opcode
from mirparse.values.floats import FLOAT_FORMATS, FloatImmediate
from mirparse.values.operands import Immediate, Intrinsic, ShuffleMask, TypedImmediate
from mirparse.values.registers import PhysicalRegister, RegisterOperand
from mirparse.values.statements import Instruction
from mirparse.values.types import LowLevelType, PointerType, ScalarType, VectorType

Complaint = tuple[Part, str]


def generic_complaints(context: Context, content: Instruction, description: Opcode) -> Iterator[Complaint]:
    name, operands = content.opcode, content.operands
    if context.function.selected and not name.startswith("G_ASSERT"):
        yield "opcode", f"{name} is generic, but the function is 'selected'"
    firsts: dict[int, int] = {}
    types = [context.facts(operand).type for operand in operands]
    for position, operand in enumerate(operands):
        variable = description.operand(position).type_variable
        if isinstance(operand, RegisterOperand) and isinstance(operand.register, PhysicalRegister):
            yield position, f"{name} is generic, so it cannot have a physical register"
        if variable is None:
            continue
        if not types[position]:
            yield position, f"operand {position} of {name} must be a register with a type"
        first = firsts.setdefault(variable, position)
        if types[first] != types[position]:
            yield (
                position,
                f"operand {position} of {name} must be {types[first]}, as operand {first} is",
            )
    if (rule := _RULES.get(name)) and (problem := next(rule(_Typed(context, content, types)), None)):
        yield "instruction", f"{name} {problem}"


class _Typed:
    def __init__(self, context: Context, content: Instruction, types: list[LowLevelType | None]) -> None:
        self.content, self.operands, self.bits = content, content.operands, context.bits
        self.types = [each for each in types if each]

    def immediate(self, position: int) -> int | None:
        operand = self.operands[position]
        return operand.value if isinstance(operand, Immediate) else None


Problems = Iterator[str]
_RULES: dict[str, Callable[[_Typed], Problems]] = {}


def _rule(names: str) -> Callable[[Callable[[_Typed], Problems]], Callable[[_Typed], Problems]]:
    def register(rule: Callable[[_Typed], Problems]) -> Callable[[_Typed], Problems]:
        _RULES.update(dict.fromkeys((f"G_{name}" for name in names.split()), rule))
        return rule

    return register


def _element(type: LowLevelType) -> ScalarType | PointerType:
    return type.element if isinstance(type, VectorType) else type


def _shape(type: LowLevelType) -> tuple[int, bool] | None:
    return (type.count, type.scalable) if isinstance(type, VectorType) else None


def _is_pointer(type: LowLevelType) -> bool:
    return isinstance(_element(type), PointerType)


def _same_shape(first: LowLevelType, second: LowLevelType) -> Problems:
    if _shape(first) != _shape(second):
        yield f"needs as many elements in {first} as in {second}"


def _differ(first: int | None, second: int | None) -> bool:
    return first is not None and second is not None and first != second


@_rule("CONSTANT FCONSTANT")
def _constant(instr: _Typed) -> Problems:
    type, value, is_float = instr.types[0], instr.operands[1], instr.content.opcode == "G_FCONSTANT"
    if isinstance(type, VectorType):
        yield "cannot have a vector type"
    if not isinstance(value, FloatImmediate if is_float else TypedImmediate):
        yield f"takes a constant such as '{'float 1.0' if is_float else 'i32 1'}'"
    elif _differ(
        instr.bits(type), FLOAT_FORMATS[value.type].width if isinstance(value, FloatImmediate) else value.bits
    ):
        yield f"has a constant of another size than {type}"


@_rule("LOAD STORE ZEXTLOAD SEXTLOAD")
def _access(instr: _Typed) -> Problems:
    (value, address, *_), accesses = instr.types, instr.content.memory_operands
    if not isinstance(address, PointerType):
        yield f"needs a pointer for its address, not {address}"
    if len(accesses) != 1:
        yield "needs exactly one memory operand"
    size = accesses[0].size
    ours, moved = instr.bits(value), 8 * size if isinstance(size, int) else size and instr.bits(size)
    if ours and moved and instr.content.opcode.endswith("EXTLOAD") and moved >= ours:
        yield f"must load fewer bits than {value} has"
    elif ours and moved and (moved + 7) // 8 > (ours + 7) // 8:
        yield f"cannot move more bytes than {value} has"


@_rule("PHI")
def _phi(instr: _Typed) -> Problems:
    if len(set(instr.types)) > 1 or len(instr.types) < sum(
        isinstance(each, RegisterOperand) for each in instr.operands
    ):
        yield "needs one type for all its registers"


@_rule("BITCAST")
def _bitcast(instr: _Typed) -> Problems:
    to, of = instr.types[:2]
    if isinstance(to, PointerType) != isinstance(of, PointerType):
        yield "cannot convert between a pointer and another type"
    if _differ(instr.bits(to), instr.bits(of)) or to == of:
        yield f"must change the type and keep the size, unlike from {of} to {to}"


@_rule("INTTOPTR PTRTOINT ADDRSPACE_CAST")
def _pointer_cast(instr: _Typed) -> Problems:
    to, of = instr.types[:2]
    yield from _same_shape(to, of)
    name = instr.content.opcode
    if (_is_pointer(to), _is_pointer(of)) != (name != "G_PTRTOINT", name != "G_INTTOPTR") or _element(
        to
    ) == _element(of):
        yield f"cannot convert {of} to {to}"


@_rule("PTR_ADD PTRMASK")
def _pointer_arithmetic(instr: _Typed) -> Problems:
    pointer, _, offset = instr.types[:3]
    if not _is_pointer(pointer) or _is_pointer(offset):
        yield f"takes a pointer and an integer, not {pointer} and {offset}"
    if instr.content.opcode == "G_PTRMASK":
        yield from _same_shape(pointer, offset)
    elif (
        isinstance(pointer, PointerType)
        and pointer.address_space <= 6
        and _differ(instr.bits(pointer), instr.bits(offset))
    ):
        yield f"needs an offset of the size of {pointer}, not {offset}"


@_rule("SEXT ZEXT ANYEXT FPEXT TRUNC FPTRUNC")
def _resize(instr: _Typed) -> Problems:
    to, of = instr.types[:2]
    if _is_pointer(to) or _is_pointer(of):
        yield "cannot take or give a pointer"
    yield from _same_shape(to, of)
    growth = (instr.bits(_element(to)) or 0) - (instr.bits(_element(of)) or 0)
    widens = instr.content.opcode.endswith("EXT")
    if growth <= 0 if widens else growth >= 0:
        yield f"must give a {'wider' if widens else 'narrower'} type than {of}, not {to}"


@_rule("SELECT")
def _select(instr: _Typed) -> Problems:
    yield from _same_shape(*instr.types[:2]) if isinstance(instr.types[1], VectorType) else ()


@_rule("ICMP FCMP")
def _compare(instr: _Typed) -> Problems:
    yield from _same_shape(*instr.types[:2])


@_rule("SHL LSHR ASHR ROTR ROTL")
def _shift(instr: _Typed) -> Problems:
    if isinstance(instr.types[1], VectorType) != isinstance(instr.types[2], VectorType):
        yield "takes only scalars or only vectors"


@_rule("MERGE_VALUES BUILD_VECTOR BUILD_VECTOR_TRUNC CONCAT_VECTORS")
def _gather(instr: _Typed) -> Problems:
    whole, part, *rest = instr.types
    name, count = instr.content.opcode, len(instr.operands) - 1
    if any(each != part for each in rest):
        yield "needs one type for all its sources"
    if isinstance(whole, VectorType) != (name != "G_MERGE_VALUES") or isinstance(part, VectorType) != (
        name == "G_CONCAT_VECTORS"
    ):
        yield f"cannot make {whole} from {part}"
    if name == "G_BUILD_VECTOR_TRUNC":
        if (instr.bits(part) or 1 << 30) <= (instr.bits(_element(whole)) or 0):
            yield f"needs sources that are wider than the elements of {whole}"
    elif name == "G_BUILD_VECTOR" and isinstance(whole, VectorType):
        if (whole.element, whole.count) != (part, count):
            yield f"needs {whole.count} sources of type {whole.element}"
    elif isinstance(whole, VectorType) and isinstance(part, VectorType):
        if whole.count != count * part.count or count < 2:
            yield f"cannot make {whole} from {count} of {part}"
    elif _differ(instr.bits(whole), (bits := instr.bits(part)) and bits * count):
        yield f"cannot make {whole} from {count} of {part}"


@_rule("UNMERGE_VALUES")
def _scatter(instr: _Typed) -> Problems:
    *parts, whole = instr.types
    if len(set(parts)) != 1:
        yield "needs one type for all its results"
    if isinstance(parts[0], VectorType) and not (
        isinstance(whole, VectorType) and (_is_pointer(whole) or whole.element == parts[0].element)
    ):
        yield f"cannot cut {whole} into {parts[0]}"
    if _differ(instr.bits(whole), (bits := instr.bits(parts[0])) and bits * len(parts)):
        yield f"cannot cut {whole} into {len(parts)} of {parts[0]}"


@_rule("EXTRACT INSERT")
def _bit_field(instr: _Typed) -> Problems:
    part, whole = instr.types[:2] if instr.content.opcode == "G_EXTRACT" else (instr.types[2], instr.types[0])
    small, large, offset = instr.bits(part), instr.bits(whole), instr.immediate(len(instr.types))
    if offset is None:
        yield "takes its offset as an immediate"
    elif small and large and (small >= large or small + offset > large):
        yield f"needs {part} at bit {offset} to be a smaller part of {whole}"


@_rule("SEXT_INREG ASSERT_SEXT ASSERT_ZEXT")
def _within_register(instr: _Typed) -> Problems:
    width, bits = instr.immediate(2), instr.bits(_element(instr.types[0]))
    if width is None or not 0 < width < (bits or 1 << 30):
        yield f"takes a number of bits that is below that of {_element(instr.types[0])}"


@_rule("BSWAP")
def _byte_swap(instr: _Typed) -> Problems:
    if (instr.bits(_element(instr.types[0])) or 0) % 16:
        yield "needs a multiple of 16 bits"


@_rule("EXTRACT_VECTOR_ELT INSERT_VECTOR_ELT")
def _element_access(instr: _Typed) -> Problems:
    element = instr.types[0 if instr.content.opcode == "G_EXTRACT_VECTOR_ELT" else 2]
    if not isinstance(instr.types[1], VectorType) or isinstance(element, VectorType):
        yield f"takes a vector and an element, not {instr.types[1]} and {element}"


@_rule("SHUFFLE_VECTOR")
def _shuffle(instr: _Typed) -> Problems:
    (to, of, *_), mask = instr.types, instr.operands[3]
    if not (isinstance(to, VectorType) and isinstance(of, VectorType)) or to.element != of.element:
        yield f"cannot make {to} from {of}"
    elif (
        not isinstance(mask, ShuffleMask)
        or len(mask.lanes) != to.count
        or any((n or 0) >= 2 * of.count for n in mask.lanes)
    ):
        yield f"needs a mask of {to.count} lanes, each below {2 * of.count}"


@_rule("INTRINSIC INTRINSIC_W_SIDE_EFFECTS INTRINSIC_CONVERGENT INTRINSIC_CONVERGENT_W_SIDE_EFFECTS")
def _intrinsic(instr: _Typed) -> Problems:
    first = instr.operands[instr.content.leading_defs() :][:1]
    if not (first and isinstance(first[0], Intrinsic)):
        yield "takes an intrinsic as its first source"


@_rule("MEMCPY MEMCPY_INLINE MEMMOVE MEMSET DYN_STACKALLOC BRJT JUMP_TABLE PREFETCH")
def _pointer_first(instr: _Typed) -> Problems:
    count = 2 if instr.content.opcode.startswith(("G_MEMCPY", "G_MEMMOVE")) else 1
    if not all(isinstance(each, PointerType) for each in instr.types[:count]):
        yield f"needs a pointer as its first {'two operands' if count == 2 else 'operand'}"


_REDUCTIONS = (
    "FADD",
    "FMUL",
    "FMAX",
    "FMIN",
    "ADD",
    "MUL",
    "AND",
    "OR",
    "XOR",
    "SMAX",
    "SMIN",
    "UMAX",
    "UMIN",
)


@_rule(" ".join(f"VECREDUCE_{each}" for each in _REDUCTIONS))
def _reduction(instr: _Typed) -> Problems:
    if not isinstance(instr.types[0], ScalarType):
        yield "must give a scalar"
