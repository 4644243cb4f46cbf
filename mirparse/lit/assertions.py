"""The CHECK lines that LLVM's update_mir_test_checks.py writes for a function that llc printed."""

from collections import Counter
from string import digits

from mirparse.core import MachineFunction, MachineInstr, unparse
from mirparse.values.base import Value, amended
from mirparse.values.holes import RegisterHole
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import INSTRUCTION_FLAGS

_SHORT_NAMES = {
    **{"IMPLICIT_DEF": "DEF", "GLOBAL_VALUE": "GV", "CONSTANT": "C", "FCONSTANT": "C", "MERGE_VALUES": "MV"},
    **{"UNMERGE_VALUES": "UV", "INTRINSIC": "INT", "INTRINSIC_W_SIDE_EFFECTS": "INT"},
    **{"INSERT_VECTOR_ELT": "IVEC", "EXTRACT_VECTOR_ELT": "EVEC", "SHUFFLE_VECTOR": "SHUF"},
}
# After any other flag the script leaves a def unnamed, and tests are to come out as it writes them.
_FLAGS_OF_THE_SCRIPT = frozenset([*INSTRUCTION_FLAGS[: INSTRUCTION_FLAGS.index("nomerge") + 1], "disjoint"])
_OPEN, _CLOSE = "\ue000", "\ue001"  # stand for `[[` and `]]` until the text's own are escaped


def body_patterns(function: MachineFunction, lines: list[str]) -> list[str]:
    """The body's lines as llc printed them among `lines`, with a variable for each register."""
    names: dict[Value, str] = {}
    taken = Counter[str]()

    def named(value: Value) -> Value:
        return (
            RegisterHole(f"{_OPEN}{names[value]}{_CLOSE}")
            if type(value) is VirtualRegister and value in names
            else value
        )

    first = function.blocks[0].location if function.blocks else None
    start = stop = first.line - 1 if first else 0
    while first and stop < len(lines) and lines[stop][:1] in " ":
        stop += 1
    body = lines[start:stop]
    for original in function.instructions():
        instr, row = original.copy(), (original.line or 0) - 1 - start
        content, defs = instr.content, _named_defs(instr)
        for operand in defs:
            if operand.register not in names:
                base = _base_name(instr.opcode)
                names[operand.register] = f"{base}{taken[base] or ''}"
                taken[base] += 1
        defining = (
            amended(each, register=RegisterHole(f"{_OPEN}{names[each.register]}:%[0-9]+{_CLOSE}"))
            for each in defs
        )
        instr.content = amended(content, operands=(*defining, *content.operands[len(defs) :])).rewrite(named)
        body[row] = body[row].replace(unparse(original), unparse(instr), 1)
    while body and not body[-1].strip():
        body.pop()
    return list(map(_escaped, body))


def _named_defs(instr: MachineInstr) -> list[RegisterOperand]:
    defs = instr.defs[: instr.content.leading_defs()]
    are_plain = all(
        type(each.register) is VirtualRegister
        and isinstance(each.register.name, int)
        and each.flags <= {"dead", "undef"}
        for each in defs
    )
    is_opcode_known = instr.opcode[0].isupper() or instr.opcode[0] == "t"
    return defs if are_plain and is_opcode_known and instr.content.flags <= _FLAGS_OF_THE_SCRIPT else []


def _base_name(opcode: str) -> str:
    base = opcode.removeprefix("G_")
    if base.endswith("_PSEUDO"):  # the script keeps as many letters as it means to cut off
        base = base[: len("_PSEUDO")]
    base = _SHORT_NAMES.get(base, base)
    return base + "_" * (base[-1] in digits)  # so that a count cannot run into the name


def _escaped(line: str) -> str:
    literal = line.replace("{{", "{{[{][{]}}").replace("[[", r"{{\[\[}}")
    return literal.replace(_OPEN, "[[").replace(_CLOSE, "]]")


def group(
    prefix: str, name: str, body: list[str], fixed_stack: list[str] | None, omits_label: bool
) -> tuple[int, list[str]]:
    """The indentation and the comments that check one function under one prefix."""
    body = body[omits_label:]
    indent = len(body[0]) - len(body[0].lstrip()) if body else 4
    lines = [f"; {prefix}-LABEL: name: {name}"]
    if fixed_stack is not None:
        lines += [f"; {prefix}: fixedStack:", *(f"; {prefix}-NEXT: {line}".rstrip() for line in fixed_stack)]
    for position, line in enumerate(body):
        kind = "-NEXT" if position or fixed_stack is not None else ""
        lines.append(f"; {prefix}{kind}: {'{{  $}}' if not line.strip() else line[indent:]}".rstrip())
    return indent, lines
