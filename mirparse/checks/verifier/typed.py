"""A generic instruction as its opcode's rule sees it, and the questions that rules ask of types."""

from collections.abc import Callable, Iterator

from mirparse.checks.verifier.context import Context
from mirparse.values.operands import Immediate
from mirparse.values.statements import Instruction
from mirparse.values.types import LowLevelType, PointerType, ScalarType, VectorType


class Typed:
    """`types` are those of the operands that have one, which each that has a type variable does."""

    def __init__(self, context: Context, content: Instruction, types: list[LowLevelType | None]) -> None:
        self.context, self.bits, self.has = context, context.bits, context.has
        self.name, self.operands, self.accesses = content.opcode, content.operands, content.memory_operands
        self.def_count = content.leading_defs()
        self.types = [each for each in types if each]

    def immediate(self, position: int) -> int | None:
        operand = self.operands[position]
        return operand.value if isinstance(operand, Immediate) else None

    def differ_in_size(self, whole: LowLevelType, part: LowLevelType, count: int = 1) -> bool:
        """Whether `count` parts are known to have another size than the whole."""
        bits = self.bits(part)
        return is_scalable(whole) != is_scalable(part) or differ(self.bits(whole), bits and bits * count)


Problems = Iterator[str]
Rule = Callable[[Typed], Problems]


class RuleTable(dict[str, Rule]):
    """Rules by opcode. Only a rule's first problem is asked for, so a check may rely on earlier ones."""

    def of(self, names: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            self.update(dict.fromkeys((f"G_{name}" for name in names.split()), rule))
            return rule

        return register


def element(type: LowLevelType) -> ScalarType | PointerType:
    return type.element if isinstance(type, VectorType) else type


def has_pointers(type: LowLevelType) -> bool:
    return isinstance(element(type), PointerType)


def is_scalable(type: object) -> bool:
    return isinstance(type, VectorType) and type.scalable


def same_shape(first: LowLevelType, second: LowLevelType) -> Problems:
    if _shape(first) != _shape(second):
        yield f"needs as many elements in {first} as in {second}"


def _shape(type: LowLevelType) -> tuple[int, bool] | None:
    return (type.count, type.scalable) if isinstance(type, VectorType) else None


def differ(first: int | None, second: int | None) -> bool:
    return first is not None and second is not None and first != second
