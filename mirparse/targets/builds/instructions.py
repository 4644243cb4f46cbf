"""Reads opcodes from llvm-tblgen's output.

--gen-instr-info has the tables that llc itself is built from. --gen-instr-docs adds the names and
types of operands, but leaves out the generic opcodes, whose operands come from Target.td's records.
"""

import re
from functools import cache
from typing import Any, NamedTuple

_PROPERTIES = {
    **{"Variadic": "variadic", "Pseudo": "pseudo", "Meta": "meta", "PreISelOpcode": "generic"},
    **{"Call": "call", "Return": "return", "Branch": "branch", "IndirectBranch": "indirect_branch"},
    **{"Barrier": "barrier", "Terminator": "terminator", "Compare": "compare", "Select": "select"},
    **{"MoveImm": "move_immediate", "MoveReg": "move_register", "MayLoad": "load", "MayStore": "store"},
    **{"Commutable": "commutable", "Convergent": "convergent", "Predicable": "predicable"},
    **{"UnmodeledSideEffects": "side_effects", "DelaySlot": "delay_slot"},
    "VariadicOpsAreDefs": "variadic_defs",
}
_KINDS = {
    "REGISTER": "register",
    "IMMEDIATE": "immediate",
    "PCREL": "label",
    "UNKNOWN": "any",
    "MEMORY": "any",
}

# An MCInstrDesc: its number, operands and defs, and then the fields that moved between releases.
_DESCRIPTION = r"(?m)^ +\{ (\d+),\s+(\d+),\s+(\d+),(.*ULL.*) \}, +// "
# Which list of operands it has: until LLVM 16, until 19, until 21, and since then.
_ITS_OPERANDS = (
    r"OperandInfo(\d+)|ImpOpBase \+ \d+,\s+(\d+),|\s(\d+),\s+\w+ImpOpBase \+ \d+,\s+0\W*(?:1ULL|0x)"
    r"|OpInfoBase \+ (\d+)"
)
_OPERAND_LIST = r"(?m)^(?:static const MCOperandInfo OperandInfo(\d+)\[\] = \{| +/\* (\d+) \*/)( \{ .*)"
_OPERAND = r"\{ ([^,]+), ([^,]+), ([^,]+), ([^}]+) \}"


class Documented(NamedTuple):
    operands: list[tuple[str, str]]  # each one's name and type
    implicit_defs: list[str]
    implicit_uses: list[str]


def read_instructions(info: str, docs: str, generic: dict[str, Documented]) -> dict[str, list[Any]]:
    documented = _read_docs(docs)
    lists = {old or new: text for old, new, text in re.findall(_OPERAND_LIST, info)}
    by_mode: dict[str, list[str]] = {}  # the classes of a RegClassByHwMode
    for its_class, name in re.findall(r"(?m)^ +(?:\w+::)*(\w+)RegClassID, // (\w+)", info):
        by_mode.setdefault(name, []).append(its_class.lower())

    @cache
    def operands_in(key: str) -> list[tuple[str, ...]]:
        return re.findall(_OPERAND, lists[key])

    opcodes = {}
    enum = info[: info.index("INSTRUCTION_LIST_END")]
    opcode_names = {number: name for name, number in re.findall(r"(?m)^ +(\w+)\s*= (\d+),", enum)}
    for number, count, def_count, fields in re.findall(_DESCRIPTION, info):
        name = opcode_names[number]
        properties = [_PROPERTIES[flag] for flag in re.findall(r"MCID::(\w+)", fields) if flag in _PROPERTIES]
        properties += ["shared"] * (name not in documented)
        operands = operands_in("".join(re.findall(_ITS_OPERANDS, fields)[0])) if int(count) else []
        if len(operands) != int(count):
            raise ValueError(f"{name} has {count} operands, and {len(operands)} were found")
        names, implicit_defs, implicit_uses = documented.get(name) or generic.get(name) or ([], [], [])
        if len(names) != len(operands):  # as where a target redefines a generic opcode
            names = [("", "")] * len(operands)
        infos = [
            [*_operand_info(operand, by_mode), *named] for operand, named in zip(operands, names, strict=True)
        ]
        opcodes[name] = [infos, int(def_count), implicit_defs, implicit_uses, _ties(operands), properties]
    if not opcodes or documented.keys() - opcodes.keys():
        raise ValueError("--gen-instr-info lacks opcodes that --gen-instr-docs has")
    return opcodes


def _operand_info(operand: tuple[str, ...], by_mode: dict[str, list[str]]) -> list[Any]:
    """Until LLVM 21 a pointer's class is a number that only C++ can look up, so it stays unknown."""
    its_class, flags, type, _ = operand
    name = its_class.rpartition("::")[2]
    classes = (
        [name.removesuffix("RegClassID").lower()] if name.endswith("RegClassID") else by_mode.get(name, [])
    )
    standard = type.removeprefix("MCOI::OPERAND_")
    variable = int(standard[-1]) if re.fullmatch(r"GENERIC_\d", standard) else None
    kind = (
        "generic"
        if variable is not None
        else "immediate"
        if standard.startswith("GENERIC_IMM")
        else _KINDS.get(standard, "target")
    )
    roles = {"optional def": "OptionalDef" in flags, "predicate": "Predicate" in flags}
    role = next((role for role, has in roles.items() if has), "address" * (standard == "MEMORY"))
    return [kind, role, list(dict.fromkeys(classes)), variable]


def _ties(operands: list[tuple[str, ...]]) -> list[list[int]]:
    tied = (re.search(r"TIED_TO\((\d+)\)|\((\d+) << 16\)", operand[3]) for operand in operands)
    return [[use, int(found[1] or found[2])] for use, found in enumerate(tied) if found]


def _read_docs(docs: str) -> dict[str, Documented]:
    found = {}
    _, *sections = re.split(r"\n(\S+)\n=+\n", docs)
    for heading, text in zip(sections[::2], sections[1::2], strict=True):
        operands = [
            (re.sub(r"\.anon(?=\d+$)", ".", name), type)
            for type, name in re.findall(r"\n\* (?:DEF|USE) ``([^:/]+)[^:]*:\$(.*)``", text)
        ]
        found[heading.replace("\\", "")] = Documented(
            operands, _implicit("defs", text), _implicit("uses", text)
        )
    return found


def _implicit(what: str, text: str) -> list[str]:
    line = text.partition(f"\nImplicit {what}: ")[2].partition("\n")[0]
    return re.findall(r"\w+", line.lower())


def generic_operands(records: str) -> dict[str, Documented]:
    found = {}
    for name, fields in re.findall(r"(?ms)^def (\w+) \{\t//[^\n]* Instruction\b(.*?)^\}", records):
        lists = (re.findall(rf"dag {side}OperandList = (.*)", fields)[0] for side in ("Out", "In"))
        operands = [(operand, type) for each in lists for type, operand in re.findall(r"(\w+):\$(\w+)", each)]
        found[name] = Documented(operands, [], [])
    return found
