"""Matches a directive that is tied to nothing, and may hide a part of its instruction."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import takewhile

from mirparse.core import Directive, MachineInstr, Module
from mirparse.patterns.bindings import identity, is_regex
from mirparse.patterns.matching import (
    REST,
    Surroundings,
    by_position,
    class_and_type,
    hole_name,
    is_bare_hole,
)
from mirparse.values.holes import (
    OperandHole,
    Pattern,
    RegisterHole,
    TypeHole,
    hides_operands,
    spells_register,
)
from mirparse.values.operands import Intrinsic, Operand
from mirparse.values.registers import PhysicalRegister, Register, RegisterOperand
from mirparse.values.statements import Instruction

_WORD = re.compile(r"\w+")
_LABEL = ""  # in place of a word


class Definitions:
    """Where directives define registers. A register's is the nearest above, since the last LABEL."""

    def __init__(self, module: Module, directives: Sequence[Directive]) -> None:
        self._module, self._directives = module, directives

    @cached_property
    def _positions(self) -> dict[tuple[str, str], list[int]]:
        """By prefix and by each word left of an `=`. Looking for a word spares most directives a parse."""
        positions: dict[tuple[str, str], list[int]] = {}
        for position, each in enumerate(self._directives):
            defs, equals, _ = each.pattern.partition("=")
            words = _WORD.findall(defs) if equals else []
            for word in [_LABEL] if each.kind == "LABEL" else words:
                positions.setdefault((each.prefix, word), []).append(position)
        return positions

    def _above(self, position: int, word: str) -> Iterator[int]:
        """The directives of the same prefix that have the word, the nearest first."""
        positions = self._positions.get((self._directives[position].prefix, word), [])
        return (positions[index] for index in reversed(range(bisect_left(positions, position))))

    def _definition(self, position: int, register: Register) -> MachineInstr | None:
        wanted, word = identity(register), _WORD.search(register.text)
        if is_regex(register) or not word:
            return None
        label = next(self._above(position, _LABEL), -1)
        for above in self._above(position, word[0]):
            if above < label:
                break
            instr = self._directives[above].instruction
            if instr and any(identity(each.register) == wanted for each in instr.defs):
                return instr
        return None

    def around(self, position: int) -> Surroundings:
        home = self._directives[position].function or self._module
        return Surroundings(partial(self._definition, position), lambda: home.target)


def may_match(pattern: Instruction, directive: Directive, is_whole: bool, around: Surroundings) -> bool:
    """Whether an instruction may match though its directive does not. `is_whole`: it shows every operand."""
    assert directive.instruction
    wanted, given = by_position(pattern), directive.instruction.content.operand_groups()
    if is_whole and not _can_account_for(wanted.explicit, len(given.explicit)):
        return False
    pairs = [*zip(wanted.defs, given.defs, strict=False), *_facing(wanted.explicit, given.explicit)]
    if is_whole and REST in wanted.explicit:
        pairs += _facing(wanted.explicit[::-1], given.explicit[::-1])
    known = [pair for pair in pairs if not _is_unknown(*pair, directive, around)]
    if any(_differs(*pair) for pair in known):
        return False
    if not is_whole or len(known) < len(pairs):
        return True
    if directive.is_generated and directive.ends_with_instruction:  # it hides nothing
        return False
    asks_for_more = any(
        (wanted.implicit, pattern.memory_operands, pattern.attributes.present(), pattern.flags)
    )
    return asks_for_more or any(map(_has_holes, given.explicit))


def scraps_may_match(pattern: Instruction, directive: Directive) -> bool:
    """Like `may_match`, for a directive that is no whole instruction. Its last operand may be cut short."""
    spelled = [
        each for each in directive.walk() if isinstance(each, Instruction) and each.opcode == pattern.opcode
    ]
    wanted = by_position(pattern).explicit
    for content in spelled:
        pairs = _facing(wanted, content.operand_groups().explicit)
        if not any(
            _differs(want, got)
            for want, got in pairs
            if not (_has_holes(got) or directive.pattern.endswith(got.text))
        ):
            return True
    return not spelled


def _can_account_for(wanted: Sequence[Operand], count: int) -> bool:
    fixed = len(wanted) - wanted.count(REST)
    return count >= fixed if REST in wanted else count == fixed


def _facing(wanted: Sequence[Operand], given: Sequence[Operand]) -> list[tuple[Operand, Operand]]:
    """The operands whose places are certain, from the start on."""
    pairs = zip(wanted, given, strict=False)
    return list(takewhile(lambda pair: not any(map(hides_operands, pair)), pairs))


def _has_holes(operand: Operand) -> bool:
    return any(isinstance(each, OperandHole | RegisterHole | TypeHole) for each in operand.walk())


def _is_unknown(wanted: Operand, given: Operand, directive: Directive, around: Surroundings) -> bool:
    """Whether the pattern asks for something that the directive leaves to FileCheck."""
    if not isinstance(given, RegisterOperand):
        return _has_holes(given) and not is_bare_hole(wanted)
    if isinstance(given.register, PhysicalRegister):
        return False
    if isinstance(wanted, Pattern):
        return not around.definition(given.register)
    if isinstance(wanted, RegisterOperand) and hole_name(wanted):
        stated, type = class_and_type(given, around)
        return bool((wanted.class_or_bank and not stated) or (wanted.type and not type))
    if not (hole := hole_name(given)):
        return False
    # In generated assertions a variable holds a virtual register. Elsewhere it may hold anything.
    if isinstance(wanted, RegisterOperand):
        return not (directive.is_generated and isinstance(wanted.register, PhysicalRegister))
    return not (directive.is_generated or (spells_register(hole) and "%" in hole))


def _differs(wanted: Operand, given: Operand) -> bool:
    if isinstance(wanted, RegisterOperand):
        return not hole_name(wanted) and wanted.register != getattr(given, "register", None)
    return not isinstance(wanted, Pattern | Intrinsic) and wanted != given
