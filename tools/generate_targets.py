"""Regenerates mirparse/targets/data from LLVM 22. Needs Debian's llvm-22-dev and clang-22."""

import json
import lzma
import subprocess
import tempfile
from pathlib import Path
from textwrap import indent
from typing import Any

import mirparse
from mirparse.targets import DATA, TARGETS


def build(folder: Path) -> Path:
    flags = subprocess.check_output(
        ["llvm-config-22", "--cxxflags", "--ldflags", "--libs"], text=True
    ).split()
    program = folder / "dump_target"
    subprocess.run(
        ["clang++-22", Path(__file__).with_name("dump_target.cpp"), *flags, "-o", program], check=True
    )
    return program


def tables(program: Path, triples: tuple[str, ...]) -> dict[str, Any]:
    found, *others = (json.loads(subprocess.check_output([program, triple])) for triple in triples)
    for other in others:  # DWARF numbers differ between a target's 32-bit and 64-bit triples
        found["dwarf_registers"] = sorted({*found["dwarf_registers"], *other["dwarf_registers"]})

    # Thousands of opcodes share each description.
    numbers: dict[str, int] = {}
    opcodes = sorted(found["opcodes"].items())
    found["opcodes"] = {name: numbers.setdefault(json.dumps(each), len(numbers)) for name, each in opcodes}
    found["descriptions"] = list(map(json.loads, numbers))

    defaults = indent(found["function_info_defaults"].removeprefix("---").removesuffix("...\n"), "  ")
    function = mirparse.MachineFunction.parse(f"name: f\nmachineFunctionInfo:{defaults}\n")
    return {**found, "function_info_defaults": function.machine_function_info or {}}


def store(name: str, content: object) -> None:
    data = json.dumps(content, sort_keys=True, separators=(",", ":")).encode()
    Path(DATA, f"{name}.json.xz").write_bytes(lzma.compress(data))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = build(Path(folder))
        store("intrinsics", json.loads(subprocess.check_output([program])))
        for name, (_, *triples) in TARGETS.items():
            store(name, tables(program, tuple(triples)))


if __name__ == "__main__":
    main()
