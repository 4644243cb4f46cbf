"""Matches a pattern, which is MIR with holes, against an instruction."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from mirparse.core import MachineFunction, MachineInstr
from mirparse.directives.mentions import glob_regex
from mirparse.patterns.bindings import Bindings, identity
from mirparse.targets import Opcode, Target
from mirparse.values.base import Value
from mirparse.values.holes import NamedOperand, OperandHole, Pattern, RegisterHole, TypeHole, hides_operands
from mirparse.values.memory import MemoryOperand
from mirparse.values.operands import Immediate, Intrinsic, Operand
from mirparse.values.registers import Register, RegisterOperand, VirtualRegister
from mirparse.values.statements import Instruction, OperandGroups
from mirparse.values.types import VectorType

V = TypeVar("V", bound=Value)

REST = OperandHole("...")
NO_ACCESS = MemoryOperand()


class Surroundings(NamedTuple):
    """What is known around an instruction. A directive has no `function` to ask about its registers."""

    definition: Callable[[Register], MachineInstr | None]
    target: Callable[[], Target | None]
    function: MachineFunction | None = None

    @classmethod
    def in_body(cls, function: MachineFunction) -> "Surroundings":
        def definition(register: Register) -> MachineInstr | None:
            try:
                return function.unique_def(register)
            except LookupError:  # a line that could not be read mentions it
                return None

        return cls(definition, lambda: function.target, function)

    def described(self, opcode: str) -> Opcode | None:
        target = self.target()
        return target.opcode(opcode) if target else None


def by_position(pattern: Instruction) -> OperandGroups:
    """A pattern's operands, without those that it gives by name."""
    groups = pattern.operand_groups()
    unnamed = tuple(each for each in groups.explicit if not isinstance(each, NamedOperand))
    return OperandGroups(groups.defs, unnamed, groups.implicit)


def named_operands(pattern: Instruction) -> list[NamedOperand]:
    return [each for each in pattern.operands if isinstance(each, NamedOperand)]


def hole_name(operand: Operand) -> str | None:
    register = operand.register if isinstance(operand, RegisterOperand) else None
    return register.name if isinstance(register, RegisterHole) else None


def is_bare_hole(operand: Operand) -> bool:
    """Whether it is `?x` with no flag, class or type, which stands for an operand of any kind."""
    name = hole_name(operand)
    return name is not None and operand == RegisterOperand(RegisterHole(name))


def stated_fields(access: MemoryOperand) -> dict[str, Any]:
    """What a pattern says of a memory operand. Its kind and its size are always stated."""
    held = {name: getattr(access, name) for name in access.__dataclass_fields__}
    always = ("is_load", "is_store", "size")
    return {name: each for name, each in held.items() if name in always or each != getattr(NO_ACCESS, name)}


def match(pattern: Instruction, content: Instruction, around: Surroundings) -> Bindings | None:
    if "*" not in pattern.opcode and pattern.opcode != content.opcode:
        return None
    return next(_instruction(pattern, content, around, Bindings()), None)


def _instruction(
    pattern: Instruction, content: Instruction, around: Surroundings, known: Bindings
) -> Iterator[Bindings]:
    opcode = glob_regex(pattern.opcode).fullmatch(content.opcode)
    if not (opcode and pattern.flags <= content.flags):
        return
    if not {*pattern.attributes.present()} <= {*content.attributes.present()}:
        return
    wanted, given, named = by_position(pattern), content.operand_groups(), named_operands(pattern)
    if (given_by_name := _operands_named([each.name for each in named], content, around)) is None:
        return
    sequences: list[tuple[Sequence[Operand], Sequence[Operand]]] = [
        (wanted.defs, given.defs if wanted.defs else ()),  # without `=`, the defs are not constrained
        (wanted.explicit, given.explicit),
        ([each.operand for each in named], given_by_name),
    ]
    found: Iterator[Bindings] = iter([known._replace(opcode_stars=known.opcode_stars + opcode.groups())])
    for asked, held in sequences:
        found = _then(found, partial(_sequence, asked, held, around))
    operand = partial(_operand, around)
    for each in found:
        for bound, implicit in _subset(wanted.implicit, given.implicit, operand, each):
            for done, accesses in _subset(pattern.memory_operands, content.memory_operands, _access, bound):
                yield done._replace(implicit=implicit, accesses=accesses)


def _then(found: Iterator[Bindings], step: Callable[[Bindings], Iterator[Bindings]]) -> Iterator[Bindings]:
    return (further for each in found for further in step(each))


def _operands_named(names: list[str], content: Instruction, around: Surroundings) -> list[Operand] | None:
    """None if the opcode lacks one of the names, or the instruction lacks some of the opcode's operands."""
    if not names:
        return []
    description = around.described(content.opcode)
    if not (description and description.fits(content.operands)):
        return None
    places = list(map(description.positions, names))
    is_known = all(len(each) == 1 and each[0] < len(content.operands) for each in places)
    return [content.operands[each[0]] for each in places] if is_known else None


def _sequence(
    wanted: Sequence[Operand], given: Sequence[Operand], around: Surroundings, known: Bindings
) -> Iterator[Bindings]:
    if not wanted:
        if not given:
            yield known
    elif wanted[0] == REST:
        for count in range(len(given) + 1) if wanted[1:] else [len(given)]:
            with_run = known._replace(runs=(*known.runs, tuple(given[:count])))
            yield from _sequence(wanted[1:], given[count:], around, with_run)
    elif given:
        for found in _operand(around, wanted[0], given[0], known):
            yield from _sequence(wanted[1:], given[1:], around, found)


def _subset(
    wanted: Sequence[V],
    given: Sequence[V],
    matches: Callable[[V, V, Bindings], Iterator[Bindings]],
    known: Bindings,
) -> Iterator[tuple[Bindings, tuple[V, ...]]]:
    """Each way to match them in any order, with those that were matched."""
    if not wanted:
        yield known, ()
        return
    for position, candidate in enumerate(given):
        for found in matches(wanted[0], candidate, known):
            others = [*given[:position], *given[position + 1 :]]
            for done, rest in _subset(wanted[1:], others, matches, found):
                yield done, (candidate, *rest)


def _operand(around: Surroundings, wanted: Operand, given: Operand, known: Bindings) -> Iterator[Bindings]:
    if hides_operands(given):
        return
    match wanted, given:
        case Pattern(nested), RegisterOperand(VirtualRegister() as register, subregister=None):
            if definition := around.definition(register):
                for found in _instruction(nested, definition.content, around, known):
                    yield found._replace(definitions=(*found.definitions, definition))
        case RegisterOperand(), _:
            if bound := _register(wanted, given, around, known):
                yield bound
        case Intrinsic(glob), Intrinsic(name) if "*" in glob:
            if stars := glob_regex(glob).fullmatch(name):
                yield known._replace(intrinsic_stars=known.intrinsic_stars + stars.groups())
        case _ if wanted == given:
            yield known


def _register(
    wanted: RegisterOperand, given: Operand, around: Surroundings, known: Bindings
) -> Bindings | None:
    name = hole_name(wanted)
    bound = known.with_hole(name, given) if name else known
    if not (bound and isinstance(given, RegisterOperand)):
        return bound if is_bare_hole(wanted) else None
    has_role = wanted.is_def or wanted.is_implicit
    if (
        (not name and (wanted.register, wanted.subregister) != (given.register, given.subregister))
        or (has_role and (wanted.is_def, wanted.is_implicit) != (given.is_def, given.is_implicit))
        or not wanted.flags <= given.flags
        or wanted.subregister not in (None, given.subregister)
        or wanted.tied_to not in (None, given.tied_to)
    ):
        return None
    if not (wanted.class_or_bank or wanted.type):
        return bound
    stated, type = class_and_type(given, around)
    if (name := wanted.class_or_bank) and name != stated:
        bound = bound.with_hole(name, stated) if stated and name[0] == "?" else None
    return _part(wanted.type, type, bound) if bound and wanted.type else bound


def class_and_type(given: RegisterOperand, around: Surroundings) -> tuple[str | None, Value | None]:
    if around.function:
        return around.function.register_info(given)[:2]
    definition = around.definition(given.register)
    defs = definition.defs if definition else ()
    twin = next((each for each in defs if identity(each.register) == identity(given.register)), given)
    return given.class_or_bank or twin.class_or_bank, given.type or twin.type


def _part(wanted: object, given: object, known: Bindings) -> Bindings | None:
    """Matches a type, or a field of a memory operand."""
    match wanted, given:
        case TypeHole(name) | OperandHole(name), _:
            held = Immediate(given) if isinstance(given, int) else given
            return known.with_hole(name, held) if given is not None or name == "?_" else None
        case VectorType(), VectorType() if wanted.replace(element=given.element) == given:
            return _part(wanted.element, given.element, known)
        case frozenset(), frozenset():
            return known if wanted <= given else None
    return known if wanted == given else None


def _access(wanted: MemoryOperand | OperandHole, given: MemoryOperand, known: Bindings) -> Iterator[Bindings]:
    bound: Bindings | None = known
    if isinstance(wanted, OperandHole):
        bound = known.with_hole(wanted.spelling, given)
    else:
        for name, part in stated_fields(wanted).items():
            held = given.alignment if name == "align" else getattr(given, name)
            bound = bound and _part(part, held, bound)
    if bound:
        yield bound
