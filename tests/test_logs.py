"""Debug logs, from real llc where it is installed."""

import json
import re

import pytest
from support import CORPUS, command, compiled, from_ir, llc, mir, needs, read, run_llc

import mirparse as m
from mirparse.logs.splitting import snapshots_in

DUMP = """\
# *** IR Dump After Machine Instruction Scheduler (machine-scheduler) ***:
# Machine code for function a: b: NoPHIs, TracksLiveness
Frame Objects:
  fi#-1: size=4, align=16, fixed, at location [SP+8]
  fi#0: dead
  fi#1: variable sized, align=1, at location [SP+8]
Jump Tables:
%jump-table.0: %bb.1 %bb.1

Constant Pool:
  cp#0: 1.250000e+00, align=8
Function Live Ins: $edi in %0, $esi

0B\tbb.0.start:
\t  successors: %bb.1(0x80000000); %bb.1(100.00%)
\t  liveins: $edi
16B\t  %0:gr32 = COPY $edi, debug-location !9; a.c:1:2 @[ b.c:3:4 ]
\t  DBG_VALUE %0:gr32, $noreg, !"n", !DIExpression(), debug-location !9; a.c:0 line no:7
32B\t  %0:gr32 = ADD32ri %0:gr32(tied-def 0), 3, implicit-def dead $eflags

64B\tbb.1:
\t; predecessors: %bb.0

80B\t  RET 0

# End machine code for function a: b.

"""


def test_a_dump():
    [snapshot] = m.parse_log("other output\n" + DUMP)
    f = snapshot.function
    assert (snapshot.pass_name, snapshot.line, f.name, f.target.name) == (
        "machine-scheduler",
        3,
        "a: b",
        "X86",
    )
    assert (f.tracks_reg_liveness, f.no_phis, f.is_ssa) == (True, True, False)
    assert [(each.id, each.type) for each in (*f.fixed_stack, *f.stack)] == [
        (0, "default"),
        (1, "variable-sized"),
    ]
    assert (f.constants[0].value, len(f.jump_table.entries[0].blocks), len(f.liveins)) == (
        "1.250000e+00",
        2,
        2,
    )
    copy, value, add, _ = f.instructions()
    assert (copy.slot_index, copy.source_position, copy.line) == (16, "a.c:1:2 @[ b.c:3:4 ]", 18)
    assert (value.slot_index, value.operands[2].name, add.ties) == (None, "n", {1: 0})
    assert f.register_info("%0").class_or_bank == "gr32"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: "\ufeff" + text,
        lambda text: "".join(f"    {line}" for line in text.splitlines(keepends=True)),
        lambda text: text.replace("\t", "    "),
        lambda text: text.replace("COPY", "\x1b[1;32mCOPY\x1b[0m"),
        lambda text: text.partition("\n# End")[0],
        lambda text: text.partition("\n# End")[0] + "  $eax = COPY %0:gr32, impl(",
        lambda text: text.partition("\n# End")[0] + "PLEASE submit a bug report\nStack dump:\n0.\tProgram",
    ],
)
def test_logs_as_people_save_them(save):
    [plain], [saved] = m.parse_log(DUMP), m.parse_log(save(DUMP))
    assert m.equal(plain.function, saved.function)
    assert saved.pass_name == plain.pass_name


@pytest.mark.parametrize("size", [1, 7, 100])
def test_the_size_of_the_chunks_does_not_matter(size):
    text = DUMP * 3
    chunks = (text[start : start + size] for start in range(0, len(text), size))
    found = [(each.line, each.text, each.pass_name) for each in snapshots_in(chunks, "", None)]
    assert found == [(each.line, each.text, each.pass_name) for each in m.parse_log(text)]


def test_a_snapshot_that_cannot_be_read_is_reported_and_the_rest_go_on(tmp_path):
    (path := tmp_path / "a.log").write_text(
        DUMP + DUMP.replace("RET 0", "RET 0 0").replace("a: b", "c") + DUMP
    )
    assert [each.error and each.error.line for each in m.parse_log_file(path)] == [None, 51, None]
    done = command(path, "--find", "RET 0")
    assert (done.returncode, done.out.count("RET 0"), "a.log:51:" in done.err) == (2, 2, True)


def test_pasted_pieces():
    [body] = m.parse_log(
        "I see this:\n\n  bb.3:\n    CBZW $w1, %bb.9\n\n  bb.4:\n    RET_ReallyLR\n\nAny idea?\n"
    )
    assert [(block.number, len(block.instructions)) for block in body.function.blocks] == [(3, 1), (4, 1)]
    [loose] = m.parse_log("%1:gr32 = COPY %0:gr32\nMOV32mr %stack.2, 1, $noreg, 0, $noreg, %1:gr32\n")
    assert [each.opcode for each in loose.function.instructions()] == ["COPY", "MOV32mr"]
    assert m.parse_log("Nothing here.\n") == []
    module, lacks = m.to_module([body.function])
    assert (m.check(str(module), llvm=22), "%bb.9, which is left empty (in snippet)" in lacks) == ([], True)
    assert "CBZW" in command("-", "--dump", input=body.text.encode()).out


@needs("llc-22")
def test_a_verifier_report():
    said = run_llc(
        mir("NOOP\n$eax = MOV32rr $ebx", "tracksRegLiveness: true"), "-mtriple=x86_64", "-run-pass=none"
    )
    [snapshot] = m.parse_log(said.stderr.decode())
    assert [each.complaints for each in snapshot.function.instructions()] == [
        (),
        ("Using an undefined physical register",),
    ]
    assert "bad machine code  Using an undefined" in command("-", "--dump", input=said.stderr).out


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "spills.log"
    path.write_text(
        from_ir(compiled(read(CORPUS / "sources/spills.c"), "x86_64-linux"), "-print-after-all")[1]
    )
    return path


@needs("clang-22")
@pytest.mark.parametrize("target", ["x86_64-linux", "aarch64-linux", "thumbv7em-none-eabi", "hexagon"])
@pytest.mark.parametrize("stage", ["finalize-isel", "prologepilog"])
def test_a_dump_says_what_the_mir_says_and_llc_loads_it(target, stage):
    ir = compiled(read(CORPUS / "sources/mixed.c"), target)
    text, said = from_ir(ir, f"-print-after={stage}", f"-stop-after={stage}")
    dumped = [each.function for each in m.parse_log(said, triple=target)]
    for ours, theirs in zip(dumped, m.parse(text).functions, strict=True):
        assert [each.text for each in m.diff(ours, theirs, ignore=["ir"]) if each.block] == []
    module, lacks = m.to_module(dumped)
    assert llc(str(module), f"-mtriple={target}").count("\n  bb.") == text.count("\n  bb.")
    assert all(f"# - {what}" in str(module) for what in lacks)


@needs("clang-22")
def test_the_timeline_finds_the_pass_that_spilled(log):
    steps = list(m.timeline(m.parse_log_file(log)))
    assert next(step.pass_name for step in steps if step.census.spills) == "greedy"
    for step in steps:
        f = step.snapshot.function
        assert step.census[:2] == (len(list(f.instructions())), len(f.blocks))
    assert re.search(r"\n  greedy(?:,2)? +\d+ +\d+ \(\+\d+\) .* (\d+) \(\+\1\)", command(log, "--passes").out)
    assert "@@ crowded, bb." in command(log, "--passes", "--diffs", "--pass", "greedy").out


@needs("clang-22")
def test_which_pass_brought_it_in_and_which_took_it_away(log):
    rows = map(
        json.loads, command(log, "--passes", "--find", "ADJCALLSTACKDOWN64 ...", "--json").out.splitlines()
    )
    assert [(row["pass"], len(row["matches"])) for row in rows] == [("x86-isel", 1), ("prologepilog", 0)]


@needs("clang-22")
def test_every_view_works_on_a_log(log):
    assert command(log).out == read(log)
    assert "after greedy" in command(log, "--pass", "greedy", "--function", "crowded", "--dump").out
    assert (
        json.loads(command(log, "--pass", "machinelicm,1", "--json").out)["functions"][0]["snapshot"]["when"]
        == "after"
    )
    assert "heads a loop" in command(log, "--cfg", "--compact").out
    assert "did you mean 'greedy'?" in command(log, "--pass", "gredy", "--dump").err
    for arguments in (
        ["--renumber", "-i"],
        ["--simplify"],
        ["--canonical", "-i"],
        ["--check", "--fix", "--llvm", "22", "-i"],
    ):
        assert "debug log" in command(log, *arguments).err


@needs("clang-22")
def test_where_two_compilers_part(log, tmp_path):
    ir = compiled(read(CORPUS / "sources/spills.c"), "x86_64-linux")
    (other := tmp_path / "other.log").write_text(from_ir(ir, "-print-after-all", "-regalloc=basic")[1])
    assert "crowded: differs from greedy" in command(log, "--diff", other).out
    assert command(log, "--diff", log).returncode == 0
