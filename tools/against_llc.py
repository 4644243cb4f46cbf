"""Holds inferred successors, --simplify and --drop-ir against llc 22, on a folder of LLVM's tests.

The folder needs an expected.jsonl: for each file its "path", llc's "flags", and "llc": "22" if that reads it.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import mirparse


class Refused(Exception):
    pass


def through_llc(text: str, flags: list[str], triple: str | None) -> mirparse.Module:
    command = ["llc-22", *flags, "-x", "mir", "-run-pass=none", "-o", "-"]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    if done.returncode:
        raise Refused(re.sub(r"\s+", " ", done.stderr.decode(errors="replace"))[:200])
    module = mirparse.parse(re.sub(r"<0x[0-9a-f]+>", "<0x0>", done.stdout.decode()))
    module.triple = triple
    return module


def essence(printed: mirparse.Module, like: mirparse.Module) -> list[object]:
    """What must survive the loss of the IR module."""
    instrs = (
        instr for function in like.functions for instr in printed.function(function.name).instructions()
    )
    return [
        (instr.opcode, [(m.size, m.alignment, m.address_space) for m in instr.memory_operands])
        for instr in instrs
    ]


def compare(root: Path, row: dict[str, Any]) -> Counter[str]:
    counts = Counter[str]()
    module = mirparse.parse_file(root / row["path"])
    given = dict(flag[1:].split("=", 1) for flag in row["flags"] if "=" in flag)
    in_module = mirparse.Module(ir=module.ir).triple
    triple = module.triple = given.get("march") or given.get("mtriple") or in_module or "x86_64"
    printed = through_llc(str(module), row["flags"], triple)

    def judge(what: str, problem: object) -> None:
        counts[f"{what}: {'differs' if problem else 'agrees'}"] += 1
        if problem:
            print(f"{what}: {row['path']}: {problem}", flush=True)

    for function in module.functions:
        theirs = printed.function(function.name).blocks
        for block, other in zip(function.blocks, theirs, strict=True):
            if block.successors is None:
                ours = [function.blocks.index(edge.target) for edge in block.out_edges() if edge.certain]
                wanted = [each.block.number for each in other.successors or ()]
                judge("inferred successors", ours != wanted and (function.name, block.number, ours, wanted))
    try:
        mirparse.simplify(module)
        judge("simplify", mirparse.diff(printed, through_llc(str(module), row["flags"], triple))[:2])
    except Refused as refusal:
        judge("simplify", refusal)
    if module.ir is not None:
        try:
            mirparse.drop_ir(module)
            moved = re.match(r"# RUN: llc (-mtriple=.*) -run-pass=none -o - %s\n", module.header)
            added = [
                flag
                for flag in (moved[1].split() if moved else ())
                if flag[1:].partition("=")[0] not in given
            ]
            without = through_llc(str(module), added + row["flags"], triple)
            pairs = zip(essence(printed, module), essence(without, module), strict=True)
            judge("drop-ir", next((pair for pair in pairs if pair[0] != pair[1]), None))
        except mirparse.MirError:
            counts["drop-ir: still needed"] += 1
        except Refused as refusal:
            judge("drop-ir", refusal)
    return counts


def main() -> int:
    root = Path(sys.argv[1])
    rows = map(json.loads, (root / "expected.jsonl").read_text().splitlines())
    chosen = [row for row in rows if row.get("llc") == "22" and re.search("".join(sys.argv[2:]), row["path"])]
    with ProcessPoolExecutor() as pool:
        counts = sum(pool.map(compare, [root] * len(chosen), chosen, chunksize=16), Counter[str]())
    print(*(f"{what} {count}" for what, count in sorted(counts.items())), sep="\n")
    return any(what.endswith("differs") for what in counts)


if __name__ == "__main__":
    sys.exit(main())
