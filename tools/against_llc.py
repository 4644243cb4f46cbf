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
from mirparse.analysis.pressure import FilePressure


class Refused(Exception):
    pass


ANALYSES = "print<machine-dom-tree>,print<machine-post-dom-tree>,print<machine-loops>"


def run_llc(text: str, flags: list[str]) -> subprocess.CompletedProcess[bytes]:
    command = ["llc-22", *flags, "-x", "mir", "-o", "-"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=False)


def says(module: mirparse.Module, *flags: str) -> str:
    return run_llc(str(module), list(flags)).stderr.decode(errors="replace")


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
        said = says(module, *flags, "-run-pass=none")
        yield from (("live-ins", f"- function:    {each.name}\n" in said and each.name) for each in chosen)


def live_ranges(said: str, triple: str) -> Iterator[object]:
    """For each virtual register, the first instruction after which llc and we disagree that it is live."""
    for part in said.split("********** INTERVALS **********")[1:]:
        intervals, _, dump = part.partition("********** MACHINEINSTRS **********")
        function = next((each.function for each in mirparse.parse_log(dump, triple=triple)), None)
        if not function:  # llc crashed as it printed
            continue
        ours = mirparse.liveness(function, physical=False)
        after = {
            each.slot_index: set(ours.live_after(each)) for each in function.instructions() if each.slot_index
        }
        for number, whole, lanes in re.findall(r"(?m)^%(\d+) ([^L\n]*)(.*)", intervals):
            # After an instruction means at its dead slot, the last of four.
            ends = re.findall(r"\[(\d+)([Berd]),(\d+)([Berd]):", lanes or whole)
            ranges = [range(int(a) + "Berd".index(b), int(c) + "Berd".index(d)) for a, b, c, d in ends]
            register = mirparse.VirtualRegister(int(number))
            wrong = (
                at
                for at, live in after.items()
                if (register in live) != any(at + 3 in each for each in ranges)
            )
            if ranges and function.defs(register):  # a named register has a number only here
                yield (at := next(wrong, None)) and (function.name, register.text, at)


def pressures(printed: mirparse.Module, said: str) -> Iterator[object]:
    """The most scalar and vector registers that are live after an instruction, against amdgpu-print-rp."""
    for name, text in re.findall(r"(?ms)^name: ([^\n]*)(.*?)^\.\.\.", said):
        if (function := printed.functions.get(name)) and function.target and function.virtual_registers():
            rows = re.findall(r"(?m)^ +(\d+) +(\d+) *$", text)
            pressure = FilePressure(function)
            levels = [each for block in pressure.highest().values() for each in block]
            for column, start in enumerate(("sgpr_32", "vgpr_32")):
                file = function.target.register_files.shares[start].file
                ours = max((each.pressure for each in levels if each.group == file), default=0)
                theirs = max((int(row[column]) for row in rows), default=0)
                yield ours != theirs and (name, start, ours, theirs)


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
    said = says(module, *row["flags"], f"-passes={ANALYSES}")
    for its_part in said.split("MachineDominatorTree for machine function: ")[1:]:
        analysed = printed.functions.get(its_part.partition("\n")[0])
        for what, got, llcs in analyses(analysed, its_part) if analysed and analysed.blocks else ():
            judge(what, got != llcs and its_part.partition("\n")[0])
    for what, problem in liveins(printed, row["flags"]):
        judge(what, problem)
    if all(each.tracks_reg_liveness for each in printed.functions):
        said = says(module, *row["flags"], "-passes=print<live-intervals>")
        for problem in live_ranges(said, triple):
            judge("live range", problem)
        if triple.startswith("amdgcn"):
            said = says(module, *row["flags"], "-run-pass=amdgpu-print-rp")
            for problem in pressures(printed, said):
                judge("pressure", problem)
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
