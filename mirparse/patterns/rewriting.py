"""--rewrite."""

import re
from collections import Counter
from itertools import count
from typing import Any

from mirparse.core import Directive, MachineFunction, MachineInstr, Module
from mirparse.diagnostics import Diagnostic
from mirparse.patterns.finding import may_spell, with_opcode
from mirparse.patterns.matching import REST, Bindings, Surroundings, hole_name, match, opcode_regex, parts_of
from mirparse.patterns.reading import Rule, read_rule
from mirparse.patterns.sites import Sites, Uncertain, mentions, stale_warnings, tentatively, variables_defined
from mirparse.values.base import Value, amended
from mirparse.values.holes import OperandHole, Pattern, RegisterHole, TypeHole
from mirparse.values.operands import Operand
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import ATTRIBUTE_FIELDS, Instruction


def rewrite(module: Module, *rules: str) -> list[Diagnostic]:
    """Apply the first matching `OLD => NEW` to each instruction, in bodies and in directives.

    Gives a warning for each directive that mentions an opcode of theirs, but could not be judged.
    """
    parsed = list(map(read_rule, rules))
    # Printing is the dearer test, and only an edit could make it say otherwise.
    if not (_may_concern(parsed, module.original_text or "") or _may_concern(parsed, str(module))):
        return []
    sites = Sites(module, module.directives())
    is_wanted = re.compile("|".join(opcode_regex(rule.old.opcode).pattern for rule in parsed)).fullmatch
    for function in module.functions:
        around = Surroundings(function.unique_def, function)
        # All are matched before any is changed, so that no rule sees the work of another.
        matched = [
            (instr, *found)
            for instr in with_opcode(function, is_wanted)
            if (found := _first_match(parsed, instr, around))
        ]
        for instr, rule, bindings in matched:
            _replace(instr, rule, bindings)
            _prolong_lives(instr, bindings)
    return stale_warnings(module, _rewrite_directives(sites, parsed))


def _may_concern(rules: list[Rule], text: str) -> bool:
    return any(_head(rule) in text for rule in rules)


def _head(rule: Rule) -> str:
    """An opcode in a directive may end in a regex, so only its start is looked for."""
    return rule.old.opcode[:3].partition("*")[0]


def _first_match(
    rules: list[Rule], instr: MachineInstr, around: Surroundings
) -> tuple[Rule, Bindings] | None:
    for rule in rules:
        if (bindings := match(rule.old, instr.content, around)) is not None:
            return rule, bindings
    return None


def _rewrite_directives(sites: Sites, rules: list[Rule]) -> dict[Directive, str]:
    doubts: dict[Directive, str] = {}
    matched: list[tuple[int, Rule, Bindings]] = []
    heads = [(_head(rule), rule) for rule in rules]
    for position, directive in enumerate(sites.directives):
        for head, rule in heads:
            if head not in directive.comment.text:
                continue
            instr = directive.instruction if may_spell(directive, rule.old.opcode) else None
            opcode = opcode_regex(rule.old.opcode)
            if not (instr and opcode.fullmatch(instr.opcode)):
                if not instr and (word := mentions(directive, opcode)):
                    doubts[directive] = f"it mentions {word}, but is no whole instruction"
                continue
            bindings = match(rule.old, instr.content, sites.surroundings(position))
            is_open_ended = parts_of(rule.old).explicit[-1:] == (REST,) and (
                rule.new is None or parts_of(rule.new).explicit[-1:] == (REST,)
            )
            is_whole = sites.shows_all_operands(directive)
            if bindings is not None and (is_whole or is_open_ended):
                matched.append((position, rule, bindings))
                doubts.pop(directive, None)
                break
            if not is_whole or _holes_could_match(rule.old, instr.content):
                doubts[directive] = f"it leaves open whether this {instr.opcode} matches"
    for position, rule, bindings in reversed(matched):  # so that a variable's users go before its definition
        with tentatively(directive := sites.directives[position], doubts):
            _replace_directive(sites, position, rule, bindings)
    return doubts


def _holes_could_match(pattern: Instruction, content: Instruction) -> bool:
    """Whether the pattern asks for something that the directive leaves to FileCheck, or does not show."""
    wanted, given = parts_of(pattern), parts_of(content)
    asks_for_more = (
        wanted.implicit or pattern.memory_operands or pattern.attributes.present() or pattern.flags
    )
    is_particular = any(
        each != REST and each != RegisterOperand(RegisterHole(hole_name(each) or ""))
        for each in wanted.explicit
    )
    has_holes = any(isinstance(each, OperandHole | RegisterHole | TypeHole) for each in content.walk())
    fits = REST in wanted.explicit or len(wanted.explicit) == len(given.explicit)
    if fits and is_particular and REST not in wanted.explicit:
        return any(
            _may_be(a, b) for a, b in zip(wanted.explicit, given.explicit, strict=True) if a != b
        ) and all(
            a == b or hole_name(a) or _may_be(a, b)
            for a, b in zip(wanted.explicit, given.explicit, strict=True)
        )
    return bool(fits and (asks_for_more or ((is_particular or wanted.defs) and has_holes)))


def _may_be(wanted: Operand, given: Operand) -> bool:
    if isinstance(given, OperandHole):
        return True
    return isinstance(wanted, RegisterOperand | Pattern) and hole_name(given) is not None


def _replace_directive(sites: Sites, position: int, rule: Rule, bindings: Bindings) -> None:
    directive = sites.directives[position]
    instr, before = directive.instruction, Counter(variables_defined(directive.pattern))
    assert instr
    if rule.new is None:
        after = Counter[str]()
    else:
        _replace(instr, rule, bindings)
        after = Counter(variables_defined(directive.pattern))
    for name in before - after:
        if sites.is_used_later(position, name):
            raise Uncertain(f"it defines [[{name}]], which a later one uses")
    for name in after - before:
        raise Uncertain(f"it would define [[{name}]] again")
    if rule.new is None:
        if directive.kind == "NOT":  # what is gone is still absent
            return
        instr.erase()


def _replace(instr: MachineInstr, rule: Rule, bindings: Bindings) -> None:
    old, new, content = rule.old, rule.new, instr.content
    if new is None:
        instr.erase()
        return
    runs, stars = count(), iter(bindings["*"])

    def filled(operands: tuple[Operand, ...]) -> list[Operand]:
        groups = (
            bindings[next(runs)] if each == REST else [_filled(each, bindings, each in old.operands)]
            for each in operands
        )
        return [operand for group in groups for operand in group]

    was, wanted, given = parts_of(old), parts_of(new), parts_of(content)
    implicit = list(given.implicit)
    additions = filled(wanted.implicit)
    for matched in bindings.get("implicit", ()):  # a replacement takes the place of what it replaces
        place = implicit.index(matched)
        implicit[place : place + 1], additions = additions[:1], additions[1:]
    defs = filled(wanted.defs) if wanted.defs or was.defs else given.defs
    operands = [
        *defs,
        *filled(wanted.explicit),
        *implicit,
        *(each for each in additions if each not in implicit),
    ]
    for operand in operands:
        if instr.function and isinstance(operand, RegisterOperand) and operand not in content.operands:
            _restate(instr.function, operand)
    if operands != [*given.defs, *given.explicit, *given.implicit]:
        instr.operands = operands

    head, *pieces = new.opcode.split("*")
    attributes = {
        field: getattr(new.attributes, field)
        or (None if getattr(old.attributes, field) else getattr(content.attributes, field))
        for field in ATTRIBUTE_FIELDS
    }
    accesses = [each for each in content.memory_operands if each not in old.memory_operands]
    instr.content = amended(
        instr.content,
        opcode=head + "".join(next(stars) + piece for piece in pieces),
        flags=content.flags - old.flags | new.flags,
        attributes=amended(content.attributes, **attributes)
        if old.attributes.present() or new.attributes.present()
        else content.attributes,
        memory_operands=(*accesses, *(each for each in new.memory_operands if each not in accesses)),
    )


def _restate(function: MachineFunction, operand: RegisterOperand) -> None:
    """A class or a type that a replacement gives holds for the register wherever it is stated."""
    stated, type, _ = function.register_info(operand)
    if operand.class_or_bank and stated and operand.class_or_bank != stated:
        function.set_class(operand, operand.class_or_bank)
    if operand.type and type and operand.type != type:
        function.set_type(operand, operand.type)


def _filled(wanted: Operand, bindings: Bindings, is_in_place: bool) -> Operand:
    """A hole that `is_in_place` stands in both patterns alike, so it keeps its role, even as a later def."""
    if not isinstance(wanted, RegisterOperand):
        return wanted

    def fill_type(value: Value) -> Any:
        return bindings[value.spelling] if isinstance(value, TypeHole) else value

    stated = (
        bindings.get(wanted.class_or_bank or "", wanted.class_or_bank)
        if (wanted.class_or_bank or "").startswith("?")
        else wanted.class_or_bank
    )
    type = wanted.type and wanted.type.rewrite(fill_type)
    if not (name := hole_name(wanted)):
        return amended(wanted, class_or_bank=stated, type=type)
    bound: Operand = bindings[name]
    if not isinstance(bound, RegisterOperand):
        if wanted != RegisterOperand(wanted.register):
            raise ValueError(f"'{wanted}' needs a register, but {name} is '{bound}'")
        return bound
    if not is_in_place and (bound.is_def, bound.is_implicit) != (wanted.is_def, wanted.is_implicit):
        flags = (
            bound.flags - {"killed", "dead", "early-clobber"}
            if bound.is_def != wanted.is_def
            else bound.flags
        )
        class_or_bank = bound.class_or_bank if wanted.is_def or not bound.is_def else None
        bound = amended(
            bound,
            is_def=wanted.is_def,
            is_implicit=wanted.is_implicit,
            flags=flags,
            tied_to=None,
            class_or_bank=class_or_bank,
        )
    new = amended(
        bound,
        flags=bound.flags | wanted.flags,
        subregister=wanted.subregister or bound.subregister,
        class_or_bank=stated or bound.class_or_bank,
        type=type or bound.type,
        tied_to=bound.tied_to if wanted.tied_to is None else wanted.tied_to,
    )
    return bound if new == bound else new


def _prolong_lives(instr: MachineInstr, bindings: Bindings) -> None:
    """An operand that came from a nested pattern is now read later than where it may have been killed."""
    registers = {use.register for use in instr.uses} if instr.block else set()
    for definition in bindings.get("definitions", ()):
        borrowed = registers & {use.register for use in definition.uses}

        def alive(value: Value, borrowed: Any = borrowed) -> Value:
            is_stale = isinstance(value, RegisterOperand) and value.is_killed and value.register in borrowed
            return amended(value, flags=value.flags - {"killed"}) if is_stale else value  # type: ignore[attr-defined]

        for user in (
            use.instr for register in borrowed if instr.function for use in instr.function.uses(register)
        ):
            user.rewrite(alive)
