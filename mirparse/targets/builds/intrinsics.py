"""Reads what llvm-tblgen writes of a build's intrinsics."""

import re

_RECORD = re.compile(r"(?ms)^def int_(\w+) \{(.*?)^\}")


def read_intrinsics(tables: str, records: str) -> dict[str, list[str]]:
    """From the outputs of --gen-intrinsic-impl and --print-records."""
    names = re.findall(r'(?m)^ *"(llvm\.[^"\\]+)', tables)
    bytes_ = tables.partition("OTable[] = {")[2].partition("}")[0].split(",")
    overloaded = {8 * n + int(bit) for n, byte in enumerate(bytes_) for bit in re.findall(r"<<(\d)", byte)}
    found = {name: ["overloaded"] * (number in overloaded) for number, name in enumerate(names, 1)}
    for record, fields in _RECORD.findall(records):
        stated = re.search(r'LLVMName = "(.+)"', fields)
        name = stated[1] if stated else f"llvm.{record.replace('_', '.')}"
        properties = set(re.findall(r"\bIntr\w+", fields))
        has = found.setdefault(name, [])
        if "IntrNoMem" not in properties or "IntrHasSideEffects" in properties:
            has.append("memory")
        if "IntrConvergent" in properties:
            has.append("convergent")
    return found
