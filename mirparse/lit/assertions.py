"""The CHECK lines that LLVM's update_mir_test_checks.py writes for a function that llc printed."""

from collections import Counter
from itertools import compress, takewhile
from string import digits
from typing import NamedTuple

from mirparse.core import MachineFunction, MachineInstr, unparse
from mirparse.directives.pieces import escaped
from mirparse.directives.searching import MOST_BACK_REFERENCES
from mirparse.lit.settings import Settings
from mirparse.values.base import Value
from mirparse.values.holes import RegisterHole
from mirparse.values.operands import Placeholder
from mirparse.values.registers import RegisterOperand, VirtualRegister

_SHORT_NAMES = {
    **{"IMPLICIT_DEF": "DEF", "GLOBAL_VALUE": "GV", "CONSTANT": "C", "FCONSTANT": "C", "MERGE_VALUES": "MV"},
    **{"UNMERGE_VALUES": "UV", "INTRINSIC": "INT", "INTRINSIC_W_SIDE_EFFECTS": "INT"},
    **{"INSERT_VECTOR_ELT": "IVEC", "EXTRACT_VECTOR_ELT": "EVEC", "SHUFFLE_VECTOR": "SHUF"},
}
# These characters stand for our brackets until the text's own are escaped.
_BRACKETS = str.maketrans({"\ue000": "[[", "\ue001": "]]", "\ue002": "{{", "\ue003": "}}"})


class Assertions(NamedTuple):
    """The patterns for one function. Two runs can share a prefix where theirs are equal."""

    name: str  # as llc spells it
    body: tuple[str, ...]
    fixed_stack: tuple[str, ...] | None
    is_filtered: bool

    @classmethod
    def of(cls, function: MachineFunction, lines: list[str], settings: Settings) -> "Assertions":
        """`lines` are those of the output that `function` was read from."""
        keys = str(function).partition("\nbody:")[0]
        return cls(
            escaped(keys.partition("name:")[2].partition("\n")[0].strip()),
            _body(function, lines, settings),
            _fixed_stack(keys) if settings.prints_fixed_stack else None,
            bool(settings.filters),
        )

    def comments(self, prefix: str, omits_label: bool) -> list[str]:
        """The directives that check the function under one prefix."""
        body = self.body[omits_label and bool(self.body) and self.body[0].startswith("  bb.") :]
        lines = [f"; {prefix}-LABEL: name: {self.name}"]
        if self.fixed_stack is not None:
            lines += [f"; {prefix}: fixedStack:", *(f"; {prefix}-NEXT: {line}" for line in self.fixed_stack)]
        for position, line in enumerate(body):
            kind = "-NEXT" if position and not self.is_filtered else ""
            pattern = line[margin(omits_label) :] if line.strip() else "{{  $}}"
            lines.append(f"; {prefix}{kind}: {pattern}")
        return [line.rstrip() for line in lines]


def margin(omits_label: bool) -> int:
    """The indentation of llc's first line that is checked, which the directives take."""
    return 4 if omits_label else 2


def _fixed_stack(keys: str) -> tuple[str, ...]:
    """As llc wrapped the lines, which only its own text tells."""
    lines = keys.partition("\nfixedStack:")[2].partition("\nstack:")[0].split("\n")[1:]
    entries = takewhile(lambda line: line.startswith(" "), lines)
    return tuple(escaped(line.removeprefix("  ") if line.startswith("  -") else line) for line in entries)


def _body(function: MachineFunction, lines: list[str], settings: Settings) -> tuple[str, ...]:
    """The lines that pass the filters, with a variable for each register that one of them defines."""
    names: dict[Value, str] = {}
    taken = Counter[str]()

    out_of_reach: set[Value] = set()  # of the instruction at hand

    def named(value: Value) -> Value:
        if type(value) is Placeholder and value.spelling.startswith("<0x"):  # it differs from run to run
            return value.replace(spelling=f"<0x{_regex('[0-9a-f]+')}>")
        if type(value) is not VirtualRegister or value not in names:
            return value
        return RegisterHole(_regex("%[0-9]+") if value in out_of_reach else _variable(names[value]))

    first = function.blocks[0].location if function.blocks else None
    start = stop = first.line - 1 if first else 0
    while first and stop < len(lines) and lines[stop][:1] in " ":
        stop += 1
    body = lines[start:stop]
    shown = settings.shown(body)
    for original in function.instructions():
        instr, row = original.copy(), (original.line or 0) - 1 - start
        content, defs = instr.content, _named_defs(instr) if shown[row] else []
        for operand in defs:
            if operand.register not in names:
                base = _base_name(instr.opcode)
                names[operand.register] = f"{base}{taken[base] or ''}"
                taken[base] += 1
        out_of_reach = {each.register for each in defs[MOST_BACK_REFERENCES:]}
        defining = (
            each.replace(register=RegisterHole(_variable(f"{names[each.register]}:%[0-9]+"))) for each in defs
        )
        instr.content = content.replace(operands=(*defining, *content.operands[len(defs) :])).rewrite(named)
        body[row] = body[row].replace(unparse(original), unparse(instr), 1)
    body = [line for line in compress(body, shown) if line.strip() or not settings.filters]
    while body and not body[-1].strip():
        body.pop()
    return tuple(escaped(line).translate(_BRACKETS) for line in body)


def _variable(text: str) -> str:
    return f"\ue000{text}\ue001"


def _regex(text: str) -> str:
    return f"\ue002{text}\ue003"


def _named_defs(instr: MachineInstr) -> list[RegisterOperand]:
    defs = instr.defs[: instr.content.leading_defs()]
    are_plain = all(
        type(each.register) is VirtualRegister
        and isinstance(each.register.name, int)
        and each.flags <= {"dead", "undef"}
        for each in defs
    )
    is_opcode_known = instr.opcode[0].isupper() or instr.opcode[0] == "t"
    return defs if are_plain and is_opcode_known else []


def _base_name(opcode: str) -> str:
    base = opcode.removeprefix("G_")
    if base.endswith("_PSEUDO"):  # the script keeps as many letters as it means to cut off
        base = base[: len("_PSEUDO")]
    base = _SHORT_NAMES.get(base, base)
    return base + "_" * (base[-1] in digits)  # so that a count cannot run into the name
