"""Fills in a rule's replacement from what its holes bound."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from mirparse.arithmetic import expression
from mirparse.patterns.bindings import Bindings, identity
from mirparse.patterns.matching import NO_ACCESS, REST, Surroundings, hole_name, parts_of, stated_fields
from mirparse.patterns.reading import Rule, formula_text
from mirparse.values.base import Value, amended
from mirparse.values.holes import Formula, NamedOperand, OperandHole, TypeHole
from mirparse.values.memory import MemoryOperand
from mirparse.values.operands import FlaggedImmediate, Immediate, Intrinsic, Operand, TypedImmediate
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import ATTRIBUTE_FIELDS, Attributes, Instruction

V = TypeVar("V", bound=Value)

_NUMBER_FIELDS = ("offset", "align", "base_align", "address_space")


class NoResult(ValueError):
    """A formula has no result for one match."""


def main_index(rule: Rule, opcode: str) -> int:
    """Which new instruction keeps what the pattern leaves out: one with the same opcode, or the last."""
    same = (index for index, each in enumerate(rule.new) if each.opcode in (opcode, rule.old.opcode))
    return next(same, len(rule.new) - 1)


def takes_added_operands(rule: Rule, content: Instruction, bindings: Bindings, around: Surroundings) -> bool:
    """Whether the instruction lacks just those operands that the rule adds by name, if it adds any."""
    old_names = {each.name for each in parts_of(rule.old).named}
    new_names = {each.name for new in rule.new for each in parts_of(new).named}
    if not (added := new_names - old_names):
        return True
    description = around.described(with_stars(rule.new[0].opcode, iter(bindings.opcode_stars)))
    count = len(content.operands) - len(parts_of(content).implicit) - len(old_names - new_names)
    return description is not None and (
        count + len(added) == description.operand_count
        and all(len(description.positions(name)) == 1 for name in added)
    )


def with_stars(glob: str, stars: Iterator[str]) -> str:
    head, *pieces = glob.split("*")
    return head + "".join(next(stars) + piece for piece in pieces)


class Replacer:
    """For one match, with fresh registers among the bound holes. ValueError where a value does not fit."""

    def __init__(self, rule: Rule, bindings: Bindings, content: Instruction, around: Surroundings) -> None:
        self.rule, self.bindings, self.content, self.around = rule, bindings, content, around
        self._runs = iter(bindings.runs)
        self._opcode_stars, self._intrinsic_stars = (
            iter(bindings.opcode_stars),
            iter(bindings.intrinsic_stars),
        )
        pairs = zip(rule.old.memory_operands, bindings.accesses, strict=True)
        self._accesses = (pair for pair in pairs if isinstance(pair[0], MemoryOperand))

    def instructions(self) -> list[Instruction]:
        main = main_index(self.rule, self.content.opcode)
        made = [
            (self._main if index == main else self._other)(new) for index, new in enumerate(self.rule.new)
        ]
        return [_without_early_kills(each, made[index + 1 :]) for index, each in enumerate(made)]

    def _other(self, new: Instruction) -> Instruction:
        location = new.attributes.debug_location or self.content.attributes.debug_location
        return amended(
            new,
            opcode=with_stars(new.opcode, self._opcode_stars),
            operands=tuple(self._operands(new.operands)),
            attributes=amended(new.attributes, debug_location=location) if location else new.attributes,
            memory_operands=tuple(map(self._access, new.memory_operands)),
        )

    def _main(self, new: Instruction) -> Instruction:
        old, content = self.rule.old, self.content
        wanted, given = parts_of(new), parts_of(content)
        opcode = with_stars(new.opcode, self._opcode_stars)
        defs = self._operands(wanted.defs) if wanted.defs or parts_of(old).defs else list(given.defs)
        explicit = self._with_named(defs + self._operands(wanted.explicit), new, opcode)
        implicit = _in_place_of(given.implicit, self.bindings.implicit, self._operands(wanted.implicit))
        accesses = list(map(self._access, new.memory_operands))
        is_same = explicit + implicit == [*given.defs, *given.explicit, *given.implicit]
        return amended(
            content,
            opcode=opcode,
            operands=content.operands if is_same else (*explicit, *implicit),
            flags=content.flags - old.flags | new.flags,
            attributes=_attributes(content.attributes, old.attributes, new.attributes),
            memory_operands=tuple(_in_place_of(content.memory_operands, self.bindings.accesses, accesses)),
        )

    def _with_named(self, operands: list[Operand], new: Instruction, opcode: str) -> list[Operand]:
        """A name on both sides sets its operand. One only on the old side drops it, and else it is added."""
        old_names = {each.name for each in parts_of(self.rule.old).named}

        def place(opcode: str, name: str) -> int:
            description = self.around.described(opcode)
            assert description
            return description.positions(name)[0]

        def value(named: NamedOperand) -> Operand:
            wanted, owner = named.operand, self.content.opcode if named.name in old_names else opcode
            description = self.around.described(owner)
            is_def = description and place(owner, named.name) < description.def_count
            return self._operand(
                amended(wanted, is_def=True) if is_def and isinstance(wanted, RegisterOperand) else wanted
            )

        values = {each.name: value(each) for each in parts_of(new).named}
        for position, name in sorted(
            ((place(self.content.opcode, name), name) for name in old_names), reverse=True
        ):
            operands[position : position + 1] = [values[name]] if name in values else []
        for position, name in sorted((place(opcode, name), name) for name in values.keys() - old_names):
            operands.insert(position, values[name])
        return operands

    def _operands(self, wanted: tuple[Operand, ...]) -> list[Operand]:
        groups = (next(self._runs) if each == REST else [self._operand(each)] for each in wanted)
        return [operand for group in groups for operand in group]

    def _operand(self, wanted: Operand) -> Operand:
        match wanted:
            case Formula():
                return self._computed(wanted)
            case Intrinsic(glob):
                return amended(wanted, name=with_stars(glob, self._intrinsic_stars))
            case RegisterOperand():
                return self._register(wanted)
        return wanted

    def _computed(self, formula: Formula) -> Operand:
        """It is of the same kind as the formula's first hole, so that `i32 5` gives an `i32`."""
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
        stated = holes.get(wanted.class_or_bank or "", wanted.class_or_bank)
        type = wanted.type and wanted.type.rewrite(self._filled)
        if not name:
            return amended(wanted, class_or_bank=stated, type=type)
        bound: Operand = holes[name]
        if not isinstance(bound, RegisterOperand):
            if wanted != RegisterOperand(wanted.register):
                raise ValueError(f"'{wanted}' needs a register, but {name} is '{bound}'")
            return bound
        asked = [
            each
            for each in self.rule.old.walk()
            if isinstance(each, RegisterOperand) and hole_name(each) == name
        ]
        # A hole that both sides spell in one role keeps its own, as when `?x` stands for a later def.
        role = wanted.is_def, wanted.is_implicit
        is_in_place = any(
            each in self.rule.old.operands and (each.is_def, each.is_implicit) == role for each in asked
        )
        moved = bound if is_in_place else _in_role_of(wanted, bound)
        new = amended(
            moved,
            flags=moved.flags.difference(*(each.flags for each in asked)) | wanted.flags,
            subregister=wanted.subregister
            or (None if any(each.subregister for each in asked) else moved.subregister),
            class_or_bank=stated or moved.class_or_bank,
            type=type or moved.type,
            tied_to=wanted.tied_to
            if any(each.tied_to is not None for each in (wanted, *asked))
            else moved.tied_to,
        )
        return bound if new == bound else new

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
        return amended(matched, **fields | {"flags": matched.flags - asked.flags | wanted.flags})

    def _field(self, name: str, part: object) -> object:
        if isinstance(part, Value):
            part = self._computed(part) if isinstance(part, Formula) else part.rewrite(self._filled)
        if isinstance(part, Immediate):
            return part.value
        if name in _NUMBER_FIELDS and not isinstance(part, int):
            raise ValueError(f"a memory operand needs an integer where this has '{part}'")
        return part


def _in_role_of(wanted: RegisterOperand, bound: RegisterOperand) -> RegisterOperand:
    if (bound.is_def, bound.is_implicit) == (wanted.is_def, wanted.is_implicit):
        return bound
    return amended(
        bound,
        is_def=wanted.is_def,
        is_implicit=wanted.is_implicit,
        flags=bound.flags - {"killed", "dead", "early-clobber"}
        if bound.is_def != wanted.is_def
        else bound.flags,
        tied_to=None,
        class_or_bank=bound.class_or_bank if wanted.is_def or not bound.is_def else None,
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
    return amended(given, **{field: getattr(new, field) or held for field, held in kept.items()})


def _without_early_kills(content: Instruction, later: list[Instruction]) -> Instruction:
    uses = (
        each
        for other in later
        for each in other.operands
        if isinstance(each, RegisterOperand) and not each.is_def
    )
    return (
        content.rewrite(partial(kept_alive, {identity(each.register) for each in uses})) if later else content
    )


def kept_alive(registers: set[object], value: Value) -> Value:
    if isinstance(value, RegisterOperand) and value.is_killed and identity(value.register) in registers:
        return amended(value, flags=value.flags - {"killed"})
    return value
