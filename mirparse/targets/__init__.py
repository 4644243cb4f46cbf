"""What LLVM 22 knows of each target. tools/generate_targets.py makes the data."""

import json
import lzma
import os
import re
from functools import cache, cached_property
from typing import Any, NamedTuple

LLVM_RELEASE = 22
DATA = os.path.join(os.path.dirname(__file__), "data")

# For each target, the architectures that name it in a triple or in -march, and the triples it is dumped with.
TARGETS = {
    "AArch64": ("aarch64.*|arm64.*", "aarch64"),
    "AMDGPU": ("amdgcn", "amdgcn"),
    "ARM": ("arm.*|thumb.*|xscale.*", "armv7"),
    "AVR": ("avr", "avr"),
    "BPF": ("bpf.*", "bpf"),
    "Hexagon": ("hexagon", "hexagon"),
    "Lanai": ("lanai", "lanai"),
    "LoongArch": ("loongarch(32|64)", "loongarch64"),
    "M68k": ("m68k", "m68k"),
    "Mips": ("mips.*", "mips64"),
    "MSP430": ("msp430", "msp430"),
    "NVPTX": ("nvptx(64)?", "nvptx64"),
    "PowerPC": ("ppc.*|powerpc.*|ppu", "powerpc64", "powerpc"),
    "R600": ("r600", "r600"),
    "RISCV": ("riscv(32|64)(be)?", "riscv64"),
    "Sparc": ("sparc.*", "sparcv9"),
    "SPIRV": ("spirv.*", "spirv64"),
    "SystemZ": ("s390x|systemz", "s390x"),
    "VE": ("ve", "ve"),
    "WebAssembly": ("wasm(32|64)", "wasm32"),
    "X86": ("x86|x86_64h?|amd64|i[3-9]86", "x86_64", "i386"),
    "XCore": ("xcore", "xcore"),
    "Xtensa": ("xtensa", "xtensa"),
}


class Opcode(NamedTuple):
    name: str
    operand_count: int  # explicit operands, defs included; the least, if it is variadic
    def_count: int
    implicit_defs: tuple[str, ...]
    implicit_uses: tuple[str, ...]
    ties: tuple[tuple[int, int], ...]  # (use, def)
    properties: frozenset[str]


def _load(name: str) -> Any:
    with lzma.open(os.path.join(DATA, f"{name}.json.xz")) as stream:
        return json.load(stream)


class Target:
    """One target's tables. Names are spelled as in MIR, without a sigil."""

    def __init__(self, name: str) -> None:
        data = _load(name)
        self.name = name
        self._opcodes: dict[str, int] = data["opcodes"]
        self._descriptions: list[Any] = data["descriptions"]
        self._described: dict[str, Opcode] = {}
        self._units: dict[str, list[int]] = data["register_units"]
        self.opcodes = self._opcodes.keys()
        self.registers = self._units.keys()
        self.dwarf_registers = frozenset[str](data["dwarf_registers"])
        self.classes: dict[str, bool] = data["classes"]  # whether each is allocatable
        self.banks = frozenset[str](data["banks"])
        self.subregister_indices = frozenset[str](data["subregister_indices"])
        self.masks = frozenset[str](data["masks"])
        self.direct_flags = frozenset[str](data["direct_flags"])  # target flags that exclude one another
        self.bit_flags = frozenset[str](data["bit_flags"])
        self.memory_flags = frozenset[str](data["memory_flags"])
        self.register_flags = frozenset[str](data["register_flags"])
        self.indices = frozenset[str](data["indices"])
        self.stack_ids = frozenset[str](data["stack_ids"])
        self.function_info_keys = frozenset[str](data["function_info_keys"])
        self.function_info_choices: dict[str, list[str]] = data["function_info_choices"]
        self.function_info_defaults: dict[str, Any] = data["function_info_defaults"]

    def __repr__(self) -> str:
        return f"<Target {self.name}>"

    def opcode(self, name: str) -> Opcode | None:
        if name not in self._described and name in self._opcodes:
            operands, defs, implicit_defs, implicit_uses, ties, has = self._descriptions[self._opcodes[name]]
            pairs = tuple((use, tied) for use, tied in ties)
            self._described[name] = Opcode(
                name, operands, defs, tuple(implicit_defs), tuple(implicit_uses), pairs, frozenset(has)
            )
        return self._described.get(name)

    def is_bank(self, name: str) -> bool | None:
        """False for a class, which wins where both have the name, and None for neither."""
        return False if name in self.classes else name in self.banks or None

    def overlaps(self, register: str) -> list[str]:
        """The registers that share any part with this one, itself included."""
        return sorted({register}.union(*(self._registers_by_unit[unit] for unit in self._units[register])))

    @cached_property
    def _registers_by_unit(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for register, units in self._units.items():
            for unit in units:
                found.setdefault(unit, []).append(register)
        return found


_target = cache(Target)


def find_target(triple: str) -> Target | None:
    """The target of a triple or of a name that llc's -march takes; None if LLVM 22 has none."""
    architecture = triple.partition("-")[0]
    return next(
        (_target(name) for name, (names, *_) in TARGETS.items() if re.fullmatch(names, architecture)), None
    )


def find_triple(text: str, ir: str | None) -> str | None:
    """What the first RUN line that names a target gives llc, or else the IR module's `target triple`."""
    for command in re.finditer(r"RUN:(?:[^\r\n]*\\\s*[#;] *RUN:)*+[^\r\n]*", text):
        options = dict(re.findall(r"""\s--?(march|mtriple)[= ] *["']?(\w[\w.-]*)""", command[0]))
        if options:
            return str(options.get("march") or options["mtriple"])
    stated = re.search(r'target\s+triple\s*=\s*"([^"\n]+)"', ir or "")
    return stated[1] if stated else None


@cache
def intrinsics() -> dict[str, bool]:
    """Every intrinsic's name, and whether it is overloaded and so may carry a suffix."""
    found: dict[str, bool] = _load("intrinsics")
    return found
