"""Regenerates mirparse/targets/data from LLVM 22. Needs Debian's llvm-22-dev and clang-22."""

import json
import lzma
import subprocess
import tempfile
from pathlib import Path
from textwrap import indent
from typing import Any

import mirparse
from mirparse.targets.conventions import CONVENTIONS
from mirparse.targets.tables import DATA, with_shared_descriptions


def build(folder: Path) -> Path:
    flags = subprocess.check_output(
        ["llvm-config-22", "--cxxflags", "--ldflags", "--libs"], text=True
    ).split()
    program = folder / "dump_target"
    subprocess.run(
        ["clang++-22", Path(__file__).with_name("dump_target.cpp"), *flags, "-o", program], check=True
    )
    return program


# Classes, sizes and reserved registers vary with these, and the tables hold what any of them allows.
VARIANTS = {
    "AArch64": ["aarch64", "arm64-apple-ios", "aarch64-windows", "aarch64::+sve,+sme2"],
    "AMDGPU": ["amdgcn", *(f"amdgcn-amd-amdhsa:gfx{cpu}" for cpu in ("900", "90a", "1010", "1100", "1250"))],
    "ARM": ["armv7::+neon", "thumbv7-apple-ios", "thumbv6m", "thumbv8.1m.main"],
    "LoongArch": ["loongarch64", "loongarch32"],
    "Mips": ["mips64", "mips", "mips::+mips16", "mips:mips32r6:+micromips"],
    "NVPTX": ["nvptx64", "nvptx"],
    "PowerPC": ["powerpc64", "powerpc", "powerpc64le:pwr10", "powerpc64-ibm-aix", "powerpc-ibm-aix"],
    "RISCV": ["riscv64", "riscv32"],
    "Sparc": ["sparcv9", "sparc"],
    "SPIRV": ["spirv64"],
    "SystemZ": ["s390x", "s390x-ibm-zos"],
    "WebAssembly": ["wasm32", "wasm64"],
    "X86": ["x86_64", "x86_64-windows::+egpr,+avx512f", "x86_64-linux-gnux32", "i386"],
}


def tables(program: Path, variants: list[str]) -> dict[str, Any]:
    dumps = [json.loads(subprocess.check_output([program, *f"{each}::".split(":")[:3]])) for each in variants]
    found, file = dumps[0], dumps[0]["register_file"]
    reserved: dict[str, list[int]] = {}
    for variant, other in zip(variants, dumps, strict=True):
        its = other["register_file"]
        _unite(reserved.setdefault("32" if variant == "i386" else "", []), its["reserved"])
        _unite(found["dwarf_registers"], other["dwarf_registers"])
        _unite(file["callee_saved"], its["callee_saved"])
        for ours, theirs in zip(file["classes"], its["classes"], strict=True):
            _unite(ours[1], theirs[1])
        for name, (operands, *_, properties) in other["opcodes"].items():
            _unite(found["opcodes"][name][-1], properties)
            for ours, theirs in zip(found["opcodes"][name][0], operands, strict=True):
                _unite(ours[2], theirs[2])
    file["reserved"] = reserved
    file["always_reserved"] = sorted(set.intersection(*(set(each.pop("always_reserved")) for each in dumps)))

    found |= with_shared_descriptions(found["opcodes"])

    defaults = indent(found["function_info_defaults"].removeprefix("---").removesuffix("...\n"), "  ")
    function = mirparse.MachineFunction.parse(f"name: f\nmachineFunctionInfo:{defaults}\n")
    return {**found, "function_info_defaults": function.machine_function_info or {}}


def _unite(ours: list[Any], theirs: list[Any]) -> None:
    ours += sorted({*theirs} - {*ours})


def store(name: str, content: object) -> None:
    data = json.dumps(content, sort_keys=True, separators=(",", ":")).encode()
    Path(DATA, f"{name}.json.xz").write_bytes(lzma.compress(data))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder))
        store("intrinsics", json.loads(subprocess.check_output([program])))
        for name in CONVENTIONS:
            found = tables(program, VARIANTS.get(name, [name.lower()]))
            store(f"{name}.registers", found.pop("register_file"))
            store(name, found)


if __name__ == "__main__":
    main()
