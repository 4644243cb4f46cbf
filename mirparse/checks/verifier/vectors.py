"""GlobalISel's rules on the opcodes that put values together and take them apart."""

from mirparse.checks.verifier.typed import Problems, RuleTable, Typed, differ, element, has_pointers
from mirparse.values.operands import ShuffleMask, TypedImmediate
from mirparse.values.types import PointerType, VectorType

VECTOR_RULES = RuleTable()


@VECTOR_RULES.of("MERGE_VALUES BUILD_VECTOR BUILD_VECTOR_TRUNC CONCAT_VECTORS")
def _gather(instr: Typed) -> Problems:
    (whole, part, *_), count = instr.types, len(instr.operands) - 1
    if instr.types[1:] != [part] * count:
        yield "needs one type for all its sources"
    if not isinstance(whole, VectorType):
        if instr.differ_in_size(whole, part, count):
            yield f"cannot make {whole} from {count} of {part}"
    elif isinstance(part, VectorType):
        if (whole.count, whole.scalable) != (count * part.count, part.scalable) or (
            count < 2 and instr.has("G_CONCAT_VECTORS has two sources")
        ):
            yield f"cannot make {whole} from {count} of {part}"
    elif instr.name == "G_BUILD_VECTOR":
        if (whole.element, whole.count) != (part, count):
            yield f"needs {whole.count} sources of type {whole.element}"
    elif (wide := instr.bits(part)) and wide <= (instr.bits(whole.element) or 0):
        yield f"needs sources that are wider than the elements of {whole}"


@VECTOR_RULES.of("UNMERGE_VALUES")
def _scatter(instr: Typed) -> Problems:
    (part, *_, whole), count = instr.types, len(instr.operands) - 1
    if instr.types[:-1] != [part] * count:
        yield "needs one type for all its results"
    if isinstance(part, VectorType) and not (
        isinstance(whole, VectorType) and (has_pointers(whole) or whole.element == part.element)
    ):
        yield f"cannot cut {whole} into {part}"
    if instr.differ_in_size(whole, part, count):
        yield f"cannot cut {whole} into {count} of {part}"


@VECTOR_RULES.of("EXTRACT_VECTOR_ELT INSERT_VECTOR_ELT")
def _element_access(instr: Typed) -> Problems:
    wanted = instr.context.target.conventions.vector_index_bits or instr.bits(PointerType(0))
    if differ(instr.bits(instr.types[-1]), wanted) and instr.has("a vector's index has the target's size"):
        yield f"needs an index of {wanted} bits, not {instr.types[-1]}"


@VECTOR_RULES.of("EXTRACT_SUBVECTOR INSERT_SUBVECTOR")
def _subvector(instr: Typed) -> Problems:
    is_insert = instr.name == "G_INSERT_SUBVECTOR"
    part, whole = (instr.types[2], instr.types[0]) if is_insert else instr.types[:2]
    assert isinstance(part, VectorType) and isinstance(whole, VectorType)
    index = instr.immediate(3 if is_insert else 2) or 0
    if (part.element, part.scalable) != (whole.element, whole.scalable):
        yield f"needs {part} to be a part of {whole}"
    if index % part.count or not 0 <= index <= whole.count - part.count:
        yield f"needs an index that is a multiple of {part.count}, at which {part} fits in {whole}"


@VECTOR_RULES.of("SHUFFLE_VECTOR")
def _shuffle(instr: Typed) -> Problems:
    (to, of, *_), mask = instr.types, instr.operands[3]
    assert isinstance(to, VectorType) and isinstance(of, VectorType) and isinstance(mask, ShuffleMask)
    if to.element != of.element:
        yield f"cannot make {to} from {of}"
    if len(mask.lanes) != to.count or any((lane or 0) >= 2 * of.count for lane in mask.lanes):
        yield f"needs a mask of {to.count} lanes, each below {2 * of.count}"


@VECTOR_RULES.of("SPLAT_VECTOR")
def _splat(instr: Typed) -> Problems:
    lane, source = instr.bits(element(instr.types[0])), instr.bits(instr.types[1])
    if lane and source and lane > source:
        yield f"needs a source that is as wide as the elements of {instr.types[0]}"


@VECTOR_RULES.of("VSCALE STEP_VECTOR")
def _multiple(instr: Typed) -> Problems:
    type, factor = instr.types[0], instr.operands[1]
    assert isinstance(factor, TypedImmediate)
    if factor.value == 0:
        yield "cannot take 0"
    is_positive = factor.value > 0 and factor.bits > 1
    if instr.name == "G_STEP_VECTOR" and (
        not is_positive or has_pointers(type) or factor.bits != instr.bits(element(type))
    ):
        yield f"needs a positive step of the type of the elements of {type}"
