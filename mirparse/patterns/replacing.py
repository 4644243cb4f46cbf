"""Fills in a rule's replacement from what its holes bound."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, TypeVar

from mirparse.arithmetic import expression
from mirparse.patterns.bindings import Bindings, identity
from mirparse.patterns.matching import (
    NO_ACCESS,
    REST,
    Surroundings,
    by_position,
    hole_name,
    is_bare_hole,
    named_operands,
    stated_fields,
)
from mirparse.patterns.reading import Rule, formula_text
from mirparse.targets import Opcode
from mirparse.values.base import Value
from mirparse.values.holes import Formula, OperandHole, TypeHole
from mirparse.values.memory import MemoryOperand
from mirparse.values.operands import FlaggedImmediate, Immediate, Intrinsic, Operand, TypedImmediate
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import ATTRIBUTE_FIELDS, Attributes, Instruction

V = TypeVar("V", bound=Value)

_NUMBER_FIELDS = ("offset", "align", "base_align", "address_space")
_FLAGS_OF_ONE_ROLE = frozenset({"killed", "dead", "early-clobber"})  # only a use has them, or only a def


class NoResult(ValueError):
    """A formula has no result for one match."""


def main_index(rule: Rule, opcode: str) -> int:
    """Which new instruction keeps what the pattern leaves out: one with the same opcode, or the last."""
    same = (index for index, each in enumerate(rule.new) if each.opcode in (opcode, rule.old.opcode))
    return next(same, len(rule.new) - 1)


def takes_added_operands(rule: Rule, content: Instruction, bindings: Bindings, around: Surroundings) -> bool:
    """Whether the instruction lacks just those operands that the rule adds by name, if it adds any."""
    old_names = _by_name(rule.old).keys()
    new_names = {name for new in rule.new for name in _by_name(new)}
    if not (added := new_names - old_names):
        return True
    description = around.described(with_stars(rule.new[0].opcode, iter(bindings.opcode_stars)))
    count = len(content.operands) - len(content.operand_groups().implicit) - len(old_names - new_names)
    return description is not None and (
        count + len(added) == description.operand_count
        and all(len(description.positions(name)) == 1 for name in added)
    )


def _by_name(pattern: Instruction) -> dict[str, Operand]:
    return {each.name: each.operand for each in named_operands(pattern)}


def with_stars(glob: str, stars: Iterator[str]) -> str:
    head, *pieces = glob.split("*")
    return head + "".join(next(stars) + piece for piece in pieces)


class Replacer:
    """For one match, with fresh registers among the bound holes. ValueError where a value does not fit."""

    def __init__(self, rule: Rule, bindings: Bindings, content: Instruction, around: Surroundings) -> None:
        self.rule, self.bindings, self.content, self.around = rule, bindings, content, around
        self._runs = iter(bindings.runs)
        self._opcode_stars = iter(bindings.opcode_stars)
        self._intrinsic_stars = iter(bindings.intrinsic_stars)
        pairs = zip(rule.old.memory_operands, bindings.accesses, strict=True)
        self._accesses = (pair for pair in pairs if isinstance(pair[0], MemoryOperand))

    def instructions(self) -> list[Instruction]:
        main = main_index(self.rule, self.content.opcode)
        made = [self._main(new) if n == main else self._other(new) for n, new in enumerate(self.rule.new)]
        return [_without_early_kills(each, made[index + 1 :]) for index, each in enumerate(made)]

    def _other(self, new: Instruction) -> Instruction:
        """An added instruction, with only what the rule spells and the old one's debug location."""
        location = new.attributes.debug_location or self.content.attributes.debug_location
        return new.replace(
            opcode=with_stars(new.opcode, self._opcode_stars),
            operands=tuple(self._operands(new.operands)),
            attributes=new.attributes.replace(debug_location=location) if location else new.attributes,
            memory_operands=tuple(map(self._access, new.memory_operands)),
        )

    def _main(self, new: Instruction) -> Instruction:
        """The instruction that takes the old one's place, and keeps what the pattern leaves out."""
        old, content = self.rule.old, self.content
        wanted, given = by_position(new), content.operand_groups()
        opcode = with_stars(new.opcode, self._opcode_stars)
        defs = self._operands(wanted.defs) if wanted.defs or old.leading_defs() else list(given.defs)
        explicit = self._with_named(defs + self._operands(wanted.explicit), new, opcode)
        implicit = _in_place_of(given.implicit, self.bindings.implicit, self._operands(wanted.implicit))
        accesses = list(map(self._access, new.memory_operands))
        is_same = explicit + implicit == [*given.defs, *given.explicit, *given.implicit]
        return content.replace(
            opcode=opcode,
            operands=content.operands if is_same else (*explicit, *implicit),
            flags=content.flags - old.flags | new.flags,
            attributes=_attributes(content.attributes, old.attributes, new.attributes),
            memory_operands=tuple(_in_place_of(content.memory_operands, self.bindings.accesses, accesses)),
        )

    def _with_named(self, operands: list[Operand], new: Instruction, opcode: str) -> list[Operand]:
        """A name on both sides sets its operand. One only on the old side drops it, and else it is added."""
        old_places = {name: self._place(self.content.opcode, name) for name in _by_name(self.rule.old)}
        values = {
            name: self._named_operand(self.content.opcode if name in old_places else opcode, name, wanted)
            for name, wanted in _by_name(new).items()
        }
        for name, position in sorted(old_places.items(), key=itemgetter(1), reverse=True):
            if name in values:
                operands[position] = values.pop(name)
            else:
                del operands[position]
        for position, name in sorted((self._place(opcode, name), name) for name in values):
            operands.insert(position, values[name])
        return operands

    def _described(self, opcode: str) -> Opcode:
        description = self.around.described(opcode)
        assert description  # or its named operands would not have matched
        return description

    def _place(self, opcode: str, name: str) -> int:
        return self._described(opcode).positions(name)[0]

    def _named_operand(self, opcode: str, name: str, wanted: Operand) -> Operand:
        is_def = self._place(opcode, name) < self._described(opcode).def_count
        if is_def and isinstance(wanted, RegisterOperand):
            wanted = wanted.replace(is_def=True)
        return self._operand(wanted)

    def _operands(self, wanted: tuple[Operand, ...]) -> list[Operand]:
        groups = (next(self._runs) if each == REST else [self._operand(each)] for each in wanted)
        return [operand for group in groups for operand in group]

    def _operand(self, wanted: Operand) -> Operand:
        match wanted:
            case Formula():
                return self._computed(wanted)
            case Intrinsic(glob):
                return wanted.replace(name=with_stars(glob, self._intrinsic_stars))
            case RegisterOperand():
                return self._register(wanted)
        return wanted

    def _computed(self, formula: Formula) -> Operand:
        """A formula's value, of the same kind as its first hole, so that `i32 5` gives an `i32`."""
        compute = expression(formula_text(formula.spelling))
        given = {name: self.bindings.holes[f"?{name[1:]}"] for name in compute.names}
        for name, held in given.items():
            if not isinstance(held, Immediate | TypedImmediate | FlaggedImmediate):
                raise NoResult(f"'{formula}' needs an integer, but ?{name[1:]} is '{held}'")
        try:
            number = compute({name: held.value for name, held in given.items()})
        except ValueError as error:
            raise NoResult(f"'{formula}' has no result: {error}") from None
        like = next(iter(given.values()), Immediate(0))
        return like if like.value == number else replace(like, value=number)

    def _filled(self, value: Value) -> Any:
        return self.bindings.holes[value.spelling] if isinstance(value, TypeHole | OperandHole) else value

    def _register(self, wanted: RegisterOperand) -> Operand:
        holes, name = self.bindings.holes, hole_name(wanted)
        class_or_bank = holes.get(wanted.class_or_bank or "", wanted.class_or_bank)
        type = wanted.type and wanted.type.rewrite(self._filled)
        filled = wanted.replace(class_or_bank=class_or_bank, type=type)
        if not name:
            return filled
        bound: Operand = holes[name]
        if isinstance(bound, RegisterOperand):
            return _edited_register(bound, self.rule.old, filled)
        if not is_bare_hole(wanted):
            raise ValueError(f"'{wanted}' needs a register, but {name} is '{bound}'")
        return bound

    def _access(self, wanted: MemoryOperand | OperandHole) -> MemoryOperand:
        """The nth that is spelled out keeps what the pattern's nth left out."""
        if isinstance(wanted, OperandHole):
            whole: MemoryOperand = self._filled(wanted)
            return whole
        asked, matched = next(self._accesses, (NO_ACCESS, NO_ACCESS))
        was = stated_fields(asked)
        fields = {name: getattr(NO_ACCESS, name) for name in was}
        for name, part in stated_fields(wanted).items():
            fields[name] = getattr(matched, name) if was.get(name) == part else self._field(name, part)
        fields["flags"] = matched.flags - asked.flags | wanted.flags
        return matched.replace(**fields)

    def _field(self, name: str, part: object) -> object:
        if isinstance(part, Value):
            part = self._computed(part) if isinstance(part, Formula) else part.rewrite(self._filled)
        if isinstance(part, Immediate):
            return part.value
        if name in _NUMBER_FIELDS and not isinstance(part, int):
            raise ValueError(f"a memory operand needs an integer where this has '{part}'")
        return part


def _edited_register(bound: RegisterOperand, old: Instruction, wanted: RegisterOperand) -> RegisterOperand:
    """The register loses what the pattern `old` says of its hole, and gains what `wanted` says."""
    registers = (each for each in old.walk() if isinstance(each, RegisterOperand))
    asked = [each for each in registers if each.register == wanted.register]
    # A hole that both sides spell in one role keeps its own, as when `?x` stands for a later def.
    keeps_role = any(each in old.operands and _role(each) == _role(wanted) for each in asked)
    kept = bound if keeps_role else _in_role_of(wanted, bound)
    drops_subregister = any(each.subregister for each in asked)
    sets_tie = any(each.tied_to is not None for each in (wanted, *asked))
    new = kept.replace(
        flags=kept.flags.difference(*(each.flags for each in asked)) | wanted.flags,
        subregister=wanted.subregister or (None if drops_subregister else kept.subregister),
        class_or_bank=wanted.class_or_bank or kept.class_or_bank,
        type=wanted.type or kept.type,
        tied_to=wanted.tied_to if sets_tie else kept.tied_to,
    )
    return bound if new == bound else new  # which keeps its spelling


def _role(operand: RegisterOperand) -> tuple[bool, bool]:
    return operand.is_def, operand.is_implicit


def _in_role_of(wanted: RegisterOperand, bound: RegisterOperand) -> RegisterOperand:
    if _role(bound) == _role(wanted):
        return bound
    flags = bound.flags if bound.is_def == wanted.is_def else bound.flags - _FLAGS_OF_ONE_ROLE
    becomes_use = bound.is_def and not wanted.is_def
    return bound.replace(
        is_def=wanted.is_def,
        is_implicit=wanted.is_implicit,
        flags=flags,
        tied_to=None,
        class_or_bank=None if becomes_use else bound.class_or_bank,
    )


def _in_place_of(given: Sequence[V], matched: Sequence[V], new: list[V]) -> list[V]:
    """The new ones take the places of the matched ones in turn. Any more are added, unless they are there."""
    heirs: dict[int, list[V]] = {}
    for index, each in enumerate(matched):
        place = next(place for place, other in enumerate(given) if other == each and place not in heirs)
        heirs[place] = new[index : index + 1]
    kept = [each for place, old in enumerate(given) for each in heirs.get(place, [old])]
    return kept + [each for each in new[len(matched) :] if each not in kept]


def _attributes(given: Attributes, old: Attributes, new: Attributes) -> Attributes:
    if not (old.present() or new.present()):
        return given
    kept = {field: None if getattr(old, field) else getattr(given, field) for field in ATTRIBUTE_FIELDS}
    return given.replace(**{field: getattr(new, field) or held for field, held in kept.items()})


def _without_early_kills(content: Instruction, later: list[Instruction]) -> Instruction:
    """A register that a `later` instruction reads is not killed here."""
    if not later:
        return content
    registers = (each for other in later for each in other.operands if isinstance(each, RegisterOperand))
    read = {identity(each.register) for each in registers if not each.is_def}
    return content.rewrite(partial(kept_alive, read))


def kept_alive(registers: set[object], value: Value) -> Value:
    if isinstance(value, RegisterOperand) and value.is_killed and identity(value.register) in registers:
        return value.replace(flags=value.flags - {"killed"})
    return value
