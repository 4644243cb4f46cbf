"""Two logs say what got worse, and one log is never taken for another target."""

import json
import subprocess

import pytest
from support import CORPUS, command, compiled, from_ir, function, needs, read

import mirparse as m

SPILLS = read(CORPUS / "sources/spills.c")


def log_of(name, *passes):
    """Each pass is its id and the lines that the function then has."""
    return "".join(
        f"# *** IR Dump After T-{id} ({id}) ***:\n# Machine code for function {name}: NoPHIs\n\nbb.0:\n"
        + "".join(f"  {line}\n" for line in lines)
        + f"\n# End machine code for function {name}.\n\n"
        for id, *lines in passes
    )


def moves(*numbers):
    return [f"$eax = MOV32ri {each}" for each in numbers]


def compared(folder, old, new, *options):
    for name, text in (("old.log", old), ("new.log", new)):
        (folder / name).write_text(text)
    return command(folder / "old.log", "--diff", folder / "new.log", *options)


def rows(*arguments):
    return [json.loads(line) for line in compared(*arguments, "--json").out.splitlines()]


def test_the_worst_comes_first_with_the_pass_from_which_its_gap_holds(tmp_path):
    old = "".join(
        log_of(name, *((each, *moves(1, 2)) for each in "abc")) for name in ("same", "less", "more")
    )
    new = (
        log_of("same", *((each, *moves(1, 2)) for each in "abc"))
        + log_of("less", ("a", *moves(1, 2)), ("b", *moves(1, 2)), ("c", *moves(1)))
        + log_of("more", ("a", *moves(2, 1)), ("b", *moves(2, 1, 3, 4)), ("c", *moves(2, 1, 3, 4)))
    )
    found = rows(tmp_path, old, new)
    assert [(row["function"], row["pass"], row["gap_from"], row["new"]["instructions"]) for row in found] == [
        ("more", "a", "b", 4),
        ("less", "c", "c", 1),
    ]
    assert "1 function  the same in the end" in compared(tmp_path, old, new).out
    assert "2 -> 4 (+2)" in compared(tmp_path, old, new, "--passes").out.partition("  b  ")[2]


def test_liveness_flags_are_no_grounds(tmp_path):
    old, new = (log_of("f", ("a", f"$eax = COPY {flag}$edi")) for flag in ("", "killed "))
    assert compared(tmp_path, old, new).returncode == 0


def test_what_gives_no_code_is_no_growth(tmp_path):
    old = log_of("f", ("a", *moves(1)), ("b", *moves(1)))
    cfi = "CFI_INSTRUCTION def_cfa_offset 16"
    new = log_of("f", ("a", cfi, *moves(1)), ("b", cfi, *moves(2), "$ax = KILL $ax"))
    [row] = rows(tmp_path, old, new)
    assert (row["pass"], row["gap_from"], row["new"]["instructions"], row["new"]["emitted"]) == (
        "a",
        None,
        3,
        1,
    )
    assert [row["pass"] for row in rows(tmp_path, old, new, "--ignore", "debug")] == ["b"]


@needs("clang-22")
@pytest.mark.parametrize(
    ("flag", "culprit"), [("-disable-lsr", "loop-reduce"), ("-global-isel", "irtranslator")]
)
def test_a_pass_before_the_machine_passes_is_named(flag, culprit, tmp_path):
    ir = compiled("void f(int *p, int *q, long n) { while (n--) p[3 * n] += q[5 * n]; }", "aarch64", "-O1")
    old, new = (from_ir(ir, "-print-after-all", *flags)[1] for flags in ((), (flag,)))
    assert [row["pass"] for row in rows(tmp_path, old, new)] == [culprit]


def test_two_columns_are_refused():
    lines = log_of("f", ("a", *moves(1))).splitlines()
    done = command("-", "--dump", input="".join(f"{each:60}{each}\n" for each in lines).encode())
    assert done.returncode == 1 and "side by side" in done.err


def test_lines_in_different_blocks_are_never_the_same():
    old = function("bb.0:\n  A\n  B\n  C\nbb.1:\n  D")
    new = function("bb.0:\n  A\nbb.2:\n  B\n  C\nbb.1:\n  D")
    moved = {each.text for each in m.diff(old, new, moves=True) if each.sign == ">"}
    assert {each.strip() for each in moved} == {"B", "C"}


@needs("clang-22")
def test_spills_in_loops_are_apart(tmp_path):
    ir = compiled(SPILLS, "i686")
    old, new = (from_ir(ir, "-print-after-all", *flags)[1] for flags in ((), ("-regalloc=basic",)))
    [row] = rows(tmp_path, old, new)
    assert 0 < row["old"]["spills_in_loops"] < row["old"]["spills"]


@needs("llc-19")
def test_callee_saves_with_no_flag_are_no_spills():
    ir = b"define i64 @f(i64 %a, ptr %g) {\n %p = alloca i64\n call void %g(ptr %p)\n ret i64 %a\n}"
    [history] = m.histories(m.parse_log(from_ir(ir, "-mtriple=riscv64", "-print-after-all", release=19)[1]))
    assert (history.census.spills, history.census.reloads) == (0, 0)


@needs("clang-22")
@pytest.mark.parametrize("target", ["i686-linux", "mipsel-linux"])
def test_a_target_is_never_guessed_for_a_mir_file(target):
    log = from_ir(compiled("int f(int a) { return a + 1; }", target), "-print-after=finalize-isel")[1]
    done = command("-", "--canonical", input=log.encode())
    assert "--triple" in done.err if done.returncode else f"-mtriple={target[:4]}" in done.out
    assert "x86_64" not in done.out and "mips64" not in done.out


@needs("clang-22")
def test_llc_loads_a_gpu_function_with_calls_and_phis():
    log = from_ir(compiled(SPILLS, "amdgcn-amd-amdhsa"), "-mcpu=gfx900", "-print-after=finalize-isel")[1]
    made = command(
        "-", "--canonical", "--triple", "amdgcn-amd-amdhsa", input=f"$ llc -mcpu=gfx900\n{log}".encode()
    )
    assert "-mcpu=gfx900" in made.out.partition("\n")[0] and "turned off" not in made.err
    assert "PHI" in from_ir(made.stdout, "-x", "mir", "-mcpu=gfx900", "-run-pass=none")[0]


EXCERPT = b"""bb.0.entry:
  %0:gr32 = MOV32rm %stack.0.buf, 1, $noreg, 0, $noreg :: (load (s32) from %ir.buf)
  %2:gr32 = ADD32rr %0:gr32(tied-def 0), %7:gr32, implicit-def dead $eflags
"""


@needs("llc-22")
def test_llc_loads_an_excerpt_with_a_named_stack_object():
    excerpt = EXCERPT.replace(b"%7", b"%0")
    made = command("-", "--canonical", "--triple", "x86_64", input=excerpt).stdout
    llc = ["llc-22", "-x", "mir", "-mtriple=x86_64", "-run-pass=none", "-o", "-"]
    assert b"MOV32rm %stack.0, 1" in subprocess.check_output(llc, input=made)


@pytest.mark.parametrize(
    ("old", "new", "codes"),
    [(b"", b"", []), (b"ADD32rr", b"ADD32xx", ["unknown-opcode"]), (b"%7:gr32", b"7", ["bad-operand"])],
)
def test_an_excerpt_is_checked_for_what_its_own_lines_show(old, new, codes):
    done = command(
        "-", "--check", "--llvm", "22", "--triple", "x86_64", "--json", input=EXCERPT.replace(old, new)
    )
    assert [each["code"] for each in json.loads(done.out)["diagnostics"]] == codes


def test_the_run_line_has_the_whole_triple_and_the_features():
    dump = "# Machine code for function f: NoPHIs\n\nbb.0:\n  tBX_RET 14, $noreg\n"
    dump += "\n# End machine code for function f.\n"
    ir = 'target triple = "thumbv8.1m.main-none-eabi"\nattributes #0 = { "target-features"="+mve,-fp64" }\n'
    made = command("-", "--canonical", input=(ir + dump).encode()).out
    assert made.startswith("# RUN: llc -mtriple=thumbv8.1m.main-none-eabi -mattr=+mve,-fp64 -run-pass=none")
