"""Makes a build's tables, in the form of those that ship."""

import logging
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from mirparse.processes import Processes, result_of
from mirparse.targets.builds.cache import Generated
from mirparse.targets.builds.instructions import generic_operands, read_instructions
from mirparse.targets.builds.intrinsics import read_intrinsics
from mirparse.targets.builds.registers import read_banks, read_registers
from mirparse.targets.builds.sources import TargetSource
from mirparse.targets.builds.tblgen import Output, TableGen
from mirparse.targets.conventions import CONVENTIONS
from mirparse.targets.llvm import BuildError
from mirparse.targets.tables import load, with_shared_descriptions

# Only a target's C++ has these. They are taken from LLVM 22, and no check relies on them for a build.
_FROM_CPP: dict[str, Any] = {
    "data_layout": "",
    **{name: [] for name in ("direct_flags", "bit_flags", "memory_flags", "register_flags", "indices")},
    **{"stack_ids": ["default"], "function_info_keys": []},
    **{"function_info_choices": {}, "function_info_defaults": {}},
}
_PROPERTIES_FROM_CPP = {"frame_setup", "frame_destroy", "mnemonic"}


def version_tables(tblgen: TableGen) -> Generated:
    stated = re.search(r"LLVM version (\d+)", tblgen.version())
    if not stated:
        raise BuildError(f"{tblgen.program} --version names no LLVM version")
    return Generated({"version": int(stated[1])}, [])


def intrinsic_tables(tblgen: TableGen) -> Generated:
    file = Path(tblgen.sources, "include/llvm/IR/Intrinsics.td")
    tables, records = (tblgen.run(file, each) for each in ("--gen-intrinsic-impl", "--print-records"))
    return Generated({"intrinsics": read_intrinsics(tables.text, records.text)}, tables.inputs)


def target_tables(source: TargetSource, tblgen: TableGen) -> Generated:
    # With no logging set up, a warning is printed on standard error.
    logging.getLogger("mirparse").warning(
        "generating the tables of %s from %s; this is done once, and can take minutes",
        source.name,
        tblgen.build,
    )
    # Each run can take 1 GB. The processes are ended first, so that the pool need not wait for them.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool, Processes() as processes:
        tblgen = tblgen._replace(processes=processes)
        docs = pool.submit(tblgen.run, source.file, "--gen-instr-docs")
        runs = [
            docs,
            pool.submit(tblgen.run, source.file, "--gen-register-info", "-register-info-debug"),
            pool.submit(tblgen.run, source.file, "--gen-instr-info"),
            pool.submit(tblgen.run, Path(tblgen.sources, "include/llvm/Target/Target.td"), "--print-records"),
        ]
        if source.bank_file or _defines_banks(result_of(docs).inputs):  # with none, this generator crashes
            runs.append(pool.submit(tblgen.run, source.bank_file or source.file, "--gen-register-bank"))
        outputs = list(map(result_of, runs))
    try:
        tables = _read(source.name, *outputs)
    except (LookupError, ValueError) as error:
        message = f"cannot understand what {tblgen.program} writes for {source.name}"
        raise BuildError(f"{message} ({type(error).__name__}: {error})") from error
    return Generated(tables, list(dict.fromkeys(file for output in outputs for file in output.inputs)))


def _defines_banks(files: list[str]) -> bool:
    return any(re.search(rb":\s*RegisterBank\s*<", Path(file).read_bytes()) for file in files)


def _read(
    name: str,
    docs: Output,
    registers: Output,
    instr_info: Output,
    generic: Output,
    banks: Output | None = None,
) -> dict[str, Any]:
    main, file = read_registers(registers.text, registers.debug_text)
    file["bank_sizes"] = read_banks(banks.text) if banks else {}
    opcodes = read_instructions(instr_info.text, docs.text, generic_operands(generic.text))
    shipped = load(name) if name in CONVENTIONS else None
    if shipped:
        for opcode in opcodes.keys() & shipped["opcodes"].keys():
            properties = shipped["descriptions"][shipped["opcodes"][opcode]][-1]
            opcodes[opcode][-1].extend(sorted(_PROPERTIES_FROM_CPP.intersection(properties)))
    main |= {key: shipped[key] if shipped else default for key, default in _FROM_CPP.items()}
    main |= with_shared_descriptions(opcodes) | {"banks": list(file["bank_sizes"])}
    file |= _reserved(file["names"], load(f"{name}.registers") if shipped else None)
    return {name: main, f"{name}.registers": file}


def _reserved(names: list[str], shipped: dict[str, Any] | None) -> dict[str, Any]:
    """Only C++ says which registers are reserved or callee-saved. One that LLVM 22 lacks may be either."""
    numbers = {name: number for number, name in enumerate(names)}
    known: list[str] = shipped["names"] if shipped else names[:1]
    unknown = sorted(numbers[name] for name in numbers.keys() - known)

    def renumbered(registers: list[int]) -> list[int]:
        return [numbers[known[each]] for each in registers if known[each] in numbers]

    if shipped is None:
        return {"always_reserved": [], "callee_saved": unknown, "reserved": {"": unknown}}
    return {
        "always_reserved": renumbered(shipped["always_reserved"]),
        "callee_saved": renumbered(shipped["callee_saved"]) + unknown,
        "reserved": {width: renumbered(each) + unknown for width, each in shipped["reserved"].items()},
    }
