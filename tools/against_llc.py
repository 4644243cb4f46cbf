"""Holds the analyses, --simplify and --drop-ir against llc 22, on a folder of LLVM's tests.

The folder needs an expected.jsonl: for each file its "path", llc's "flags", and "llc": "22" if that reads it.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import mirparse


class Refused(Exception):
    pass


ANALYSES = "print<machine-dom-tree>,print<machine-post-dom-tree>,print<machine-loops>"


def run_llc(text: str, flags: list[str]) -> subprocess.CompletedProcess[bytes]:
    command = ["llc-22", *flags, "-x", "mir", "-o", "-"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=False)


def through_llc(text: str, flags: list[str], triple: str | None) -> mirparse.Module:
    done = run_llc(text, [*flags, "-run-pass=none"])
    if done.returncode:
        raise Refused(re.sub(r"\s+", " ", done.stderr.decode(errors="replace"))[:200])
    module = mirparse.parse(re.sub(r"<0x[0-9a-f]+>", "<0x0>", done.stdout.decode()))
    module.triple = triple
    return module


def essence(printed: mirparse.Module, like: mirparse.Module) -> list[object]:
    """What must survive the loss of the IR module."""
    instrs = (
        instr
        for function in like.functions
        for instr in printed.function(function.name).instructions()
        if not instr.is_debug
    )
    return [
        (instr.opcode, [(m.size, m.alignment, m.address_space) for m in instr.memory_operands])
        for instr in instrs
    ]


def analyses(function: mirparse.MachineFunction, said: str) -> Iterator[tuple[str, object, object]]:
    """Ours and llc's, for a function that llc has numbered."""
    forward, _, backward = said.partition("MachinePostDominatorTree")
    for what, tree, text in (
        ("dominators", mirparse.dominators(function), forward),
        ("post-dominators", mirparse.post_dominators(function), backward),
    ):
        path: list[int | None] = []
        parents = {}
        for depth, number in re.findall(r"(?m)^ *\[(\d+)\] +(?:%bb\.(\d+)|<<exit)", text):
            path[int(depth) - 1 :] = [int(number) if number else None]
            parents[path[-1]] = path[-2] if path[1:] else None
        ours = {
            block.number: (up := tree.immediate(block)) and up.number
            for block in function.blocks
            if block in tree
        }
        yield what, ours, {number: parent for number, parent in parents.items() if number is not None}
    theirs = {
        (int(depth), frozenset(map(int, re.findall(r"%bb\.(\d+)", blocks))))
        for depth, blocks in re.findall(r"Loop at depth (\d+) containing: (.*)", backward)
    }
    yield (
        "loops",
        {(each.depth, frozenset(b.number for b in each.blocks)) for each in mirparse.loops(function)},
        theirs,
    )


def liveins(printed: mirparse.Module, flags: list[str]) -> Iterator[tuple[str, object]]:
    """Worked out from nothing, they must satisfy llc's verifier."""
    module = printed.copy()
    chosen = [
        each for each in module.functions if each.tracks_reg_liveness and each.no_vregs and each.blocks[1:]
    ]
    for function in chosen:
        for block in function.blocks[1:]:
            block.liveins = [each for each in block.liveins if "landing-pad" in block.flags]
        mirparse.recompute_liveins(function)
    if chosen and not run_llc(str(printed), [*flags, "-run-pass=none"]).returncode:
        said = run_llc(str(module), [*flags, "-run-pass=none"]).stderr.decode(errors="replace")
        yield from (("live-ins", f"- function:    {each.name}\n" in said and each.name) for each in chosen)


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
    said = run_llc(str(module), [*row["flags"], f"-passes={ANALYSES}"]).stderr.decode(errors="replace")
    for its_part in said.split("MachineDominatorTree for machine function: ")[1:]:
        analysed = printed.functions.get(its_part.partition("\n")[0])
        for what, got, llcs in analyses(analysed, its_part) if analysed and analysed.blocks else ():
            judge(what, got != llcs and its_part.partition("\n")[0])
    for what, problem in liveins(printed, row["flags"]):
        judge(what, problem)
    for directive in module.directives():
        words = re.findall(r"(?<![\w\[@%$&.-])\w+", directive.pattern)
        if module.target and not module.target.opcodes.isdisjoint(words) and directive.kind != "LABEL":
            counts[f"directives with an opcode: {'read' if directive.instruction else 'not read'}"] += 1
    try:
        mirparse.simplify(module)
        judge("simplify", mirparse.diff(printed, through_llc(str(module), row["flags"], triple))[:2])
    except Refused as refusal:
        judge("simplify", refusal)
    if module.ir is not None:
        try:
            mirparse.drop_ir(module)
            without = through_llc(str(module), [f"-mtriple={triple}"] * (not given) + row["flags"], triple)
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
