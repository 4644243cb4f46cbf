"""Measures mirparse beside llc 22, as ratios within one run. Needs Debian's llvm-22, clang-22 and chromium.

python tools/benchmark.py [FILE.mir [FOLDER]]    # by default, MIR compiled from benchmark.cpp, and the corpus
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

HERE = Path(__file__).resolve().parent
MIRPARSE = str(Path(sys.executable).with_name("mirparse"))
LLC = ("llc-22", "-mtriple=x86_64-linux-gnu", "-run-pass=none", "-o", "-")
ROUNDS = 5
LOG_PIECE, LOG_REPEATS = 29_000_000, 8

Command = Sequence[object]


class Cost(NamedTuple):
    clock: float
    seconds: float  # of all cores
    megabytes: float


def measure(*commands: Command, rounds: int = ROUNDS) -> list[Cost]:
    """Time and peak memory. The commands take turns and the best round counts, as noise only adds."""
    best = [Cost(float("inf"), 0, 0)] * len(commands)
    for _ in range(rounds):
        for position, command in enumerate(commands):
            start = time.perf_counter()
            child = subprocess.Popen(
                list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            _, status, used = os.wait4(child.pid, 0)
            if status:
                raise SystemExit(f"{command} failed")
            cost = Cost(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
            best[position] = min(best[position], cost)
    return best


def report(title: str, ours: Cost, base: Cost) -> None:
    clock, cpu, memory = (first / second for first, second in zip(ours, base, strict=True))
    print(
        f"  {title:42}{ours.clock:6.2f} s   clock {clock:5.2f}   CPU {cpu:5.2f}   memory {memory:5.2f}",
        flush=True,
    )


def function(lines: Sequence[str], keys: str = "") -> str:
    return f"# RUN: llc -mtriple=x86_64 %s\n---\nname: f\n{keys}body: |\n  bb.0:\n{''.join(lines)}...\n"


def distinct_instructions(count: int) -> str:
    lines = (f"    %{n + 1}:gr64 = LEA64r %{n}, 1, $noreg, {3 * n}, $noreg\n" for n in range(count))
    return function(["    %0:gr64 = COPY $rdi\n", *lines])


def blocks(count: int) -> str:
    return function([f"    JMP_1 %bb.{n}\n  bb.{n}:\n" for n in range(1, count)])


def stack_objects(count: int) -> str:
    objects = "".join(f"  - {{ id: {n}, size: 8, offset: {-8 * n} }}\n" for n in range(count))
    return function(
        [f"    $rax = LEA64r %stack.{n}, 1, $noreg, 0, $noreg\n" for n in range(count)], f"stack:\n{objects}"
    )


def long_ranges(count: int) -> str:
    """As many registers as blocks, each live across them all."""
    defs = (f"    %{n}:gr32 = MOV32ri {n}\n" for n in range(count))
    jumps = (f"    JMP_1 %bb.{n}\n  bb.{n}:\n" for n in range(1, count))
    uses = (f"    $eax = COPY %{n}\n" for n in range(count))
    return function([*defs, *jumps, *uses], "tracksRegLiveness: true\n")


def joined_comments(count: int) -> str:
    """One instruction, far past the limit on the lines that it may join."""
    return function(["    NOOP ", ", ".join(["1 /* a\n    b */"] * count), "\n"])


REFUSING = """\
import sys, mirparse
[error] = mirparse.parse_partial(open(sys.argv[1]).read())[1]
assert error.code == "limit"
"""

ERASING = """\
import sys, mirparse
[function] = mirparse.parse_file(sys.argv[1]).functions
for instr in reversed(list(function.instructions())):
    if instr.defs[0].register not in mirparse.liveness(function).live_after(instr):
        instr.erase()
assert not list(function.instructions())
"""


@cache
def workload() -> bytes:
    return subprocess.check_output(
        ["clang-22", "-O2", "-w", "-S", "-emit-llvm", "-o", "-", HERE / "benchmark.cpp"]
    )


def compiled(folder: Path) -> Path:
    with (path := folder / "compiled.mir").open("wb") as file:
        subprocess.run(["llc-22", "-stop-after=finalize-isel"], input=workload(), stdout=file, check=True)
    return path


def logged(folder: Path) -> Path:
    """llc takes many minutes to write a large log, so the start of one is repeated."""
    (source := folder / "workload.ll").write_bytes(workload())
    command = ["llc-22", "-print-after-all", "-o", os.devnull, str(source)]
    piece, path = folder / "piece.log", folder / "workload.log"
    # By way of files, since a child's peak memory starts at that of this process.
    with subprocess.Popen(command, stderr=subprocess.PIPE) as llc, piece.open("wb") as start:
        for line in llc.stderr or ():
            if start.tell() > LOG_PIECE and line.startswith(b"# *** IR Dump"):
                break
            start.write(line)
        llc.kill()
    with path.open("wb") as log:
        subprocess.run(["cat", *[piece] * LOG_REPEATS], stdout=log, check=True)
    return path


def seconds_to_show(address: str, selector: str) -> float:
    """By the clock, from a new tab to the frame that has the element. The best round counts."""
    from playwright.sync_api import sync_playwright  # late, as it would add to each child's peak memory

    times = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(ROUNDS):
            tab, start = browser.new_page(), time.perf_counter()
            tab.goto(address)
            tab.locator(selector).first.wait_for()
            tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            times.append(time.perf_counter() - start)
            tab.close()
    return min(times)


def report_page(log: Path, page: Path) -> None:
    print(f"The page of a log of {log.stat().st_size / 1e6:.0f} MB")
    passes = [MIRPARSE, log, "--passes"]
    report(
        "writing it, over --passes --diffs", *measure([*passes, "-o", page], [*passes, "--diffs"], rounds=2)
    )
    print(f"  {'its size, over that of the log':42}{page.stat().st_size / log.stat().st_size:6.3f}")
    ranked = subprocess.check_output([*map(str, passes), "--rank=size", "--json"])
    largest = urlencode(
        {"function": json.loads(ranked.partition(b"\n")[0])["function"], "pass": "virtregrewriter"}
    )
    for title, place, selector in (
        ("the list", "", "tbody a"),
        ("a change to the largest", largest, ".cell.new"),
    ):
        print(f"  {f'showing {title}':42}{seconds_to_show(f'{page.as_uri()}#{place}', selector):6.2f} s")


def main(folder: Path) -> None:
    def written(make: Callable[[int], str], count: int) -> Path:
        (path := folder / f"{make.__name__}-{count}.mir").write_text(make(count))
        return path

    large = Path(sys.argv[1]) if sys.argv[1:] else compiled(folder)
    print(f"Over llc, on {large.stat().st_size / 1e6:.1f} MB of compiler output")
    modes = (
        "--canonical",
        "--check",
        "--dump",
        "--json",
        "--simplify",
        "--renumber",
        f"--diff={large}",
        "--check --llvm=22",
    )
    llc, *costs = measure([*LLC, large], *([MIRPARSE, large, *mode.split()] for mode in modes), rounds=3)
    for mode, cost in zip(modes, costs, strict=True):
        report(mode.removesuffix(f"={large}"), cost, llc)

    tests = Path(sys.argv[2]) if sys.argv[2:] else HERE.parent / "corpus"
    print("Over --roundtrip, on a folder of tests")
    searches = ("--find", "COPY $eax"), ("--rewrite", "RET 0, ... => RET 1, ..."), ("--rename", "s32=i32")
    base, *costs = measure(*([MIRPARSE, tests, *mode] for mode in (["--roundtrip"], *searches)), rounds=2)
    for (mode, _), cost in zip(searches, costs, strict=True):
        report(mode, cost, base)

    log = logged(folder)
    print(f"Over a loop over its lines, on a log of {log.stat().st_size / 1e6:.0f} MB")
    loop = [sys.executable, "-c", f"for line in open({str(log)!r}): pass"]
    report("--passes", *measure([MIRPARSE, log, "--passes"], loop, rounds=2))

    print("Over --passes --diffs, on a log of many functions")
    piece = [MIRPARSE, folder / "piece.log"]
    diffs, *costs = measure(
        [*piece, "--passes", "--diffs"], [*piece, "--check"], [*piece, "--diff", piece[1]], rounds=2
    )
    for mode, cost in zip(("--check", "--diff, against itself"), costs, strict=True):
        report(mode, cost, diffs)

    print("Over llc's writing the log of one large function")
    subprocess.run(["llvm-stress-22", "-seed=7", "-size=1500", "-o", ir := folder / "stress.ll"], check=True)
    write = ["llc-22", "-mtriple=x86_64", ir, "-print-changed", "-o", os.devnull]
    with (log := folder / "stress.log").open("w") as stream:
        subprocess.run(list(map(str, write)), stderr=stream, check=True)
    report("--passes --diffs", *measure([MIRPARSE, log, "--passes", "--diffs"], write, rounds=3))

    print("Over llc, where nothing repeats")
    distinct = written(distinct_instructions, 100_000)
    report(
        "--canonical, 100,000 instructions", *measure([MIRPARSE, distinct, "--canonical"], [*LLC, distinct])
    )

    print('Over python -c "import lark"')
    small = [MIRPARSE, written(distinct_instructions, 15), "--canonical"]
    report("--canonical, 20 lines", *measure(small, [sys.executable, "-c", "import lark"], rounds=20))

    print("50,000 over 5,000 in one function")
    for make in (distinct_instructions, blocks, stack_objects):
        for mode in (*modes[:4], modes[-1]):
            pair = ([MIRPARSE, written(make, count), *mode.split()] for count in (50_000, 5_000))
            report(f"{mode}, {make.__name__.replace('_', ' ')}", *measure(*pair, rounds=2))

    print("Liveness, 4,000 over 400")
    pair = ([MIRPARSE, written(long_ranges, count), "--dump"] for count in (4_000, 400))
    report("--dump, registers live across blocks", *measure(*pair, rounds=2))
    pair = ([MIRPARSE, written(long_ranges, count), "--check", "--llvm", "22"] for count in (4_000, 400))
    report("--check --llvm 22, likewise", *measure(*pair, rounds=2))
    pair = ([sys.executable, "-c", ERASING, written(distinct_instructions, count)] for count in (4_000, 400))
    report("a question after each erased instruction", *measure(*pair, rounds=2))

    print("Past a limit, 10,000 over 101")
    pair = ([sys.executable, "-c", REFUSING, written(joined_comments, count)] for count in (10_000, 101))
    report("refusing comments that join lines", *measure(*pair))

    report_page(folder / "piece.log", folder / "page.html")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
