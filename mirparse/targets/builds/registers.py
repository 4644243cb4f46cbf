"""Reads registers, classes, subregister indices, masks and banks from llvm-tblgen's output.

-register-info-debug lists each in the order of its numbers. The rest is in the C++ tables of
--gen-register-info.
"""

import re
from typing import Any, NamedTuple

_NO_SIZE = 0xFFFF


class _Listed(NamedTuple):
    name: str
    text: str  # its lines in the debug listing

    def field(self, name: str) -> str:
        [value] = re.findall(rf"\n\t{name}:(.*)", self.text)
        return str(value).strip()


def read_registers(code: str, listing: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Their share of the target's main table, and its register file."""
    listed: dict[str, list[_Listed]] = {"RegisterClass": [], "SubRegIndex": [], "Register": []}
    _, *pieces = re.split(rf"(?m)^({'|'.join(listed)}) (\S+):$", listing)
    for kind, name, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        listed[kind].append(_Listed(name, text))
    classes, indices, registers = listed.values()
    if not classes:
        raise ValueError("-register-info-debug lists no register class")

    names = ["noreg", *(each.name.lower() for each in registers)]
    numbers = {each.name: number for number, each in enumerate(registers, 1)}
    parts = {each.name: dict(re.findall(r"\tSubReg (\S+) = (\S+)", each.text)) for each in registers}
    masks = {
        name.lower(): _set_bits(words)
        for name, words in re.findall(r"uint32_t (\w+)_RegMask\[\] = \{(.*)\}", code)
    }
    allocatable = dict(
        re.findall(r"(\w+)RegClassID, [-\d, ]*(true|false)", _table(code, "MCRegisterClasses"))
    )
    units, lanes = _units(code, parts), {each.name: int(each.field("LaneMask"), 16) for each in indices}
    main = {
        "register_units": units,
        "dwarf_registers": sorted(_with_dwarf_numbers(code)),
        "classes": {each.name.lower(): allocatable[each.name] == "true" for each in classes},
        "subregister_indices": [each.name for each in indices],
        "masks": list(masks),
    }
    file = {
        "names": names,
        "subregisters": [[], *(sorted(numbers[part] for part in _direct(name, parts)) for name in parts)],
        "unit_lanes": [[], *(_unit_lanes(name, own, units, lanes) for name, own in parts.items())],
        "classes": _classes(code, classes, indices, numbers, parts),
        "indices": _indices(code, indices),
        "pressure": _pressure(code, len(classes)),
        "masks": {name: [n for n in bits if 0 < n < len(names)] for name, bits in masks.items()},
    }
    return main, file


def _table(code: str, name: str) -> str:
    """The rows of the C++ array whose name ends so."""
    start = re.search(rf"{name}(?:\[\w*\])+ = \{{", code)
    return code[start.end() : code.index("};", start.end())] if start else ""


def _set_bits(words: str) -> list[int]:
    values = [int(word, 16) for word in re.findall(r"0x\w+", words)]
    return [32 * n + bit for n, value in enumerate(values) for bit in range(32) if value >> bit & 1]


def _direct(register: str, parts: dict[str, dict[str, str]]) -> set[str]:
    own = set(parts[register].values())
    return own.difference(*(parts[each].values() for each in own))


def _units(code: str, parts: dict[str, dict[str, str]]) -> dict[str, list[int]]:
    """A unit belongs to its one or two root registers, and to all that contain one of those."""
    rooted: dict[str, list[int]] = {}
    for unit, roots in enumerate(re.findall(r"\{(.*?)\}", _table(code, "RegUnitRoots"))):
        for root in re.findall(r"\b(\w+)\b(?!::)", roots):
            rooted.setdefault(root, []).append(unit)
    if not rooted:
        raise ValueError("--gen-register-info has no RegUnitRoots")
    return {
        name.lower(): sorted({unit for each in (name, *own.values()) for unit in rooted.get(each, ())})
        for name, own in parts.items()
    }


def _unit_lanes(
    register: str, parts: dict[str, str], units: dict[str, list[int]], lanes: dict[str, int]
) -> list[int]:
    """For each unit, the lanes of the narrowest subregister that has it."""
    widest_first = sorted(parts, key=lambda index: -lanes[index].bit_count())
    masks = {unit: lanes[index] for index in widest_first for unit in units[parts[index].lower()]}
    own = units[register.lower()]
    return [masks.get(unit, 1) for unit in own] if own[1:] else [1]


def _with_dwarf_numbers(code: str) -> set[str]:
    tables = re.findall(r"EHFlavour\d+L2Dwarf\[\] = \{(.*?)\};", code, re.DOTALL)
    return {name.lower() for table in tables for name in re.findall(r"(\w+), \d+U", table)}


def _classes(
    code: str,
    classes: list[_Listed],
    indices: list[_Listed],
    registers: dict[str, int],
    parts: dict[str, dict[str, str]],
) -> list[list[Any]]:
    numbers = {each.name: number for number, each in enumerate(classes)}
    index_numbers = {each.name: number for number, each in enumerate(indices, 1)}
    sizes: dict[str, dict[int, None]] = {}  # one for each hardware mode
    for bits, name in re.findall(r"\{ (\d+),.*// (\w+)", _table(code, "RegClassInfos")):
        sizes.setdefault(name, {})[int(bits)] = None
    # The comments in getSubRegisterClass, which old releases lack.
    part_classes = {(a, b): numbers[c] for a, b, c in re.findall(r"\t// (\w+):(\w+) -> (\w+)", code)}
    rows = []
    for each in classes:
        members = each.field("Regs").split()
        common = set(index_numbers).intersection(*map(parts.__getitem__, members)) if members else set()
        rows.append(
            [
                each.name,
                list(sizes[each.name]),
                int(each.field("LaneMask"), 16),
                [registers[member] for member in members],
                [numbers[name] for name in each.field("SubClasses").split() if name != each.name],
                {str(index_numbers[index]): part_classes.get((each.name, index)) for index in sorted(common)},
            ]
        )
    return rows


def _indices(code: str, indices: list[_Listed]) -> list[list[int]]:
    rows = re.findall(r"\{ (\d+), (\d+) \},\s*// (\w+)", _table(code, r"SubRegIdxRange(?:s|Table)"))
    extents: dict[str, set[tuple[int, int]]] = {}  # several where it depends on the hardware mode
    for offset, size, name in rows:
        extents.setdefault(name, set()).add((int(size), int(offset)))
    fixed = {name: each.pop() for name, each in extents.items() if len(each) == 1}
    return [
        [int(each.field("LaneMask"), 16), *fixed.get(each.name, (_NO_SIZE, _NO_SIZE))] for each in indices
    ]


def _pressure(code: str, count: int) -> list[list[Any]]:
    """Each class's weight, and its pressure sets, which stand in one list where -1 ends each run."""
    weights = re.findall(r"\{(\d+), \d+\}", _table(code, "RCWeightTable"))
    sets = [int(each) for each in re.findall(r"-?\d+", re.sub(r"/\*.*?\*/", "", _table(code, "RCSetsTable")))]
    starts = [int(each) for each in re.findall(r"\d+", _table(code, "RCSetStartTable"))]
    return [[int(weights[n]), sets[starts[n] : sets.index(-1, starts[n])]] for n in range(count)]


def read_banks(code: str) -> dict[str, int]:
    """The most bits that each bank holds, in any hardware mode."""
    banks = re.findall(r'/\* Name \*/ "(\w+)"(?:, /\* Size \*/ (\d+))?', code)
    sizes = [int(size) for size in re.findall(r"(?m)^ +(\d+),", _table(code, "Sizes"))]
    return {
        name.lower(): int(size) if size else max(sizes[number :: len(banks)])
        for number, (name, size) in enumerate(banks)
    }
