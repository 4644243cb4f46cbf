"""Regenerates corpus/llc14, llc19 and llc22 from corpus/sources. Needs Debian's llvm-N and clang-N."""

import re
import shutil
import subprocess
from pathlib import Path

CORPUS = Path(__file__).resolve().parent.parent / "corpus"

TRIPLES = {
    "aarch64": "aarch64-linux-gnu",
    "amdgpu": "amdgcn-amd-amdhsa -mcpu=gfx900",
    "amdgpu11": "amdgcn-amd-amdhsa -mcpu=gfx1100",
    "arm": "thumbv7a-none-eabihf",
    "avr": "avr",
    "bpf": "bpfel",
    "hexagon": "hexagon",
    "loongarch": "loongarch64-linux-gnu",
    "mips": "mips-linux-gnu",
    "nvptx": "nvptx64",
    "powerpc": "powerpc64le-linux-gnu",
    "riscv": "riscv64-linux-gnu -mattr=+m,+a,+f,+d",
    "sparc": "sparcv9-linux-gnu",
    "spirv": "spirv64-unknown-unknown",
    "systemz": "s390x-linux-gnu",
    "wasm": "wasm32",
    "x86": "x86_64-linux-gnu",
}
GLOBAL_ISEL = ("irtranslator", "legalizer", "regbankselect", "instruction-select")

# Release, target, source (with -g for debug info), and the passes to stop after.
PLAN = """
22 x86       loops.c     finalize-isel machine-cse dead-mi-elimination prologepilog
22 x86       mixed.c     finalize-isel greedy prologepilog
22 x86       mixed.c-g   finalize-isel livedebugvalues
22 x86       vectors.ll  finalize-isel
22 aarch64   mixed.c     irtranslator legalizer regbankselect instruction-select prologepilog
22 aarch64   loops.c-g   irtranslator prologepilog
22 aarch64   vectors.ll  irtranslator prologepilog
22 riscv     loops.c     irtranslator
22 riscv     mixed.c     finalize-isel prologepilog
22 amdgpu    kernel.ll   regbankselect finalize-isel si-fold-operands prologepilog
22 amdgpu11  kernel.ll   amdgpu-insert-delay-alu
22 spirv     shader.ll   irtranslator instruction-select
22 arm       mixed.c     finalize-isel arm-cp-islands
22 hexagon   loops.c     finalize-isel hexagon-packetizer
22 powerpc   mixed.c     finalize-isel prologepilog
22 mips      mixed.c     prologepilog
22 systemz   mixed.c     prologepilog
22 loongarch loops.c     finalize-isel
22 sparc     mixed.c     prologepilog
22 wasm      loops.c     finalize-isel
22 nvptx     loops.c     finalize-isel
22 avr       loops.c     prologepilog
22 bpf       loops.c     prologepilog
19 x86       mixed.c-g   finalize-isel prologepilog
19 aarch64   mixed.c     legalizer prologepilog
19 amdgpu    kernel.ll   finalize-isel
19 riscv     mixed.c     prologepilog
14 x86       mixed.c-g   finalize-isel prologepilog
14 aarch64   mixed.c     irtranslator prologepilog
14 arm       mixed.c     arm-cp-islands
"""


def to_ir(release: str, triple: str, source: str, debug: bool) -> bytes:
    if source.endswith(".ll"):
        return (CORPUS / "sources" / source).read_bytes()
    command = [f"clang-{release}", "-target", triple, "-O1", "-w", "-S", "-emit-llvm", "-o", "-", source]
    options = ["-fno-discard-value-names", *["-g", "-fdebug-compilation-dir=."] * debug]
    return subprocess.check_output([*command, *options], cwd=CORPUS / "sources")


def main() -> None:
    for folder in CORPUS.glob("llc*"):
        shutil.rmtree(folder)
    for release, target, source, *passes in map(str.split, PLAN.strip().split("\n")):
        triple, *options = TRIPLES[target].split()
        debug = source.endswith("-g")
        ir = to_ir(release, triple, source.removesuffix("-g"), debug)
        for stop in passes:
            command = [f"llc-{release}", f"-mtriple={triple}", *options, f"-stop-after={stop}", "-o", "-"]
            mir = subprocess.check_output(command + ["-global-isel"] * (stop in GLOBAL_ISEL), input=ir)
            path = CORPUS / f"llc{release}" / f"{target}-{source.split('.')[0]}{'-g' * debug}-{stop}.mir"
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(re.sub(rb"<0x[0-9a-f]+>", b"<0x0>", mir))  # addresses differ on every run


if __name__ == "__main__":
    main()
