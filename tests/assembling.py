"""Makes an instruction of any opcode from its description, and has llc 22 print its assembly."""

import os
import re
import subprocess
from functools import cache

from mirparse.targets.meanings import shape

# Registers that llc's verifier refuses in most places, or that make the assembly an alias.
_SPECIAL = re.compile(
    r"[wx]?zr|[wre]?sp|[re]?ip|pc|lr|fp|x0.*|[a-d]h|src_.*|.*(ttmp|exec|vcc|null|lds|_reg|flat|t[bm]a|xnack|scc).*|m0"
)
_CODE = r"(?m)^\t([a-z{].*?)\s*(?:(?:;|//|\s@|# ).*)?$"


@cache
def _members(target, classes):
    members = target.register_file.register_class(classes[0]).members
    ordinary = [each for each in members if not _SPECIAL.fullmatch(each)] or members
    vectors = [each for each in ordinary if each.startswith("vgpr")]  # only one may be scalar
    return sorted(vectors or ordinary, key=lambda name: (len(name), name))


def instruction(target, opcode, numbers):
    """Its operands are different registers, and `numbers` by position, and otherwise what is plainest."""
    operands, ties, letters = [], dict(opcode.ties), shape(opcode)
    address = letters.find("mmmmm")
    for position, (letter, info) in enumerate(zip(letters, opcode.operands, strict=True)):
        if position in numbers:
            operands.append(str(numbers[position]))
        elif position in ties and ties[position] < position:
            operands.append(operands[ties[position]])
        elif address >= 0 and position - address in (1, 4):
            operands.append("1" if position == address + 1 else "$noreg")
        elif info.role in ("predicate", "optional def") and info.classes:
            operands.append("$noreg")
        elif info.classes:
            members = _members(target, info.classes)
            operands.append(f"${members[2 * (position + 1) % len(members)]}")
        elif opcode.name.startswith("IMAGE") and position == letters.index("i"):
            operands.append("1")  # the channels
        else:
            operands.append({"l": "%bb.1", "p": "14"}.get(letter, "0"))
    implicit = [f"implicit-def ${each}" for each in opcode.implicit_defs]
    implicit += [f"implicit ${each}" for each in opcode.implicit_uses]
    defs = ", ".join(operands[: opcode.def_count])
    return f"{defs}{' = ' * bool(defs)}{opcode.name} {', '.join(operands[opcode.def_count :] + implicit)}"


def module(lines, flags):
    """One function, so that the verifier lists all that it refuses at once."""
    blocks = (
        f"  bb.{number}:\n    successors: %bb.{number + 1}\n"
        f"    {line.replace('%bb.1', f'%bb.{number + 1}')}\n"
        for number, line in enumerate(lines)
    )
    return f"# RUN: llc {flags} %s\n---\nname: f\nbody: |\n{''.join(blocks)}  bb.{len(lines)}:\n...\n"


def assembly(lines, flags):
    """What llc prints for each line, or '' if it refuses that."""
    options = [*flags.split(), "-start-after=livedebugvalues", "-x", "mir", "-o", "-"]
    text, env = module(lines, flags), {**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"}
    done = subprocess.run(
        ["llc-22", *options], input=text, env=env, capture_output=True, text=True, check=False
    )
    if not done.returncode:
        _, *pieces = re.split(r"(?m)^\S* ?(?:L?BB0_|%bb\.)(\d+):.*", done.stdout.partition("func_end0:")[0])
        code = {int(n): re.findall(_CODE, piece) for n, piece in zip(pieces[::2], pieces[1::2], strict=True)}
        return {line: " ".join(code.get(number, ())) for number, line in enumerate(lines)}
    if refused := {int(number) for number in re.findall(r"- basic block: %bb.(\d+)", done.stderr)}:
        parts = [[line for number, line in enumerate(lines) if number not in refused]]
    else:
        parts = [lines[: len(lines) // 2], lines[len(lines) // 2 :]]
    found = dict.fromkeys(lines, "")
    for part in parts:
        found |= assembly(part, flags) if 0 < len(part) < len(lines) else {}
    return found
