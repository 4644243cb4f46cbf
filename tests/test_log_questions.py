"""What a log is asked: counts, the ranking, the pass to blame, and where a value went."""

import json
import re
import subprocess

import pytest
from support import CORPUS, command, compiled, from_ir, function, needs, read

import mirparse as m


def log_of(*passes, name="f"):
    """Each pass is its id and the immediates that the function then has."""
    return "".join(
        f"# *** IR Dump After T-{id} ({id}) ***:\n# Machine code for function {name}: NoPHIs\n\nbb.0:\n"
        + "".join(f"  $eax = MOV32ri {number}\n" for number in numbers)
        + f"\n# End machine code for function {name}.\n\n"
        for id, *numbers in passes
    )


def rows(*arguments, **keywords):
    return [json.loads(line) for line in command(*arguments, "--json", **keywords).out.splitlines()]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ([("isel", 1), ("a", 2), ("b", 3), ("c", 4)], []),
        ([("isel", 1), ("a", 9), ("b", 3), ("c", 4)], []),
        ([("isel", 1), ("a", 9), ("b", 3), ("c", 5)], [("differs", "c", None)]),
        ([("isel", 1), ("a", 2), ("b", 8), ("c", 5)], [("differs", "b", None)]),
        ([("isel", 1), ("b", 8), ("c", 5)], [("differs", "a", "old")]),
        ([("isel", 1), ("a", 2), ("x", 7), ("b", 8), ("c", 5)], [("differs", "x", "new")]),
        ([("isel", 1), ("a", 2)], [("ends early", None, "old")]),
        ([("y", 4), ("z", 4)], [("not compared", None, None)]),
    ],
)
def test_the_pass_from_which_two_logs_differ_for_good(new, expected):
    old = log_of(("isel", 1), ("a", 2), ("b", 3), ("c", 4))
    found = m.partings(m.parse_log(old), m.parse_log(log_of(*new)))
    assert [(each.verdict, each.pass_name, each.only_in) for each in found] == expected


def test_the_status_of_two_logs(tmp_path):
    (old := tmp_path / "old.log").write_text(log_of(("isel", 1), ("a", 2)))

    def status(*passes):
        return command(old, "--diff", "-", input=log_of(*passes).encode()).returncode

    assert [status(("isel", 1), ("a", 2)), status(("isel", 1), ("a", 3)), status(("b", 2))] == [0, 1, 2]
    [row] = rows(old, "--diff", "-", input=log_of(("isel", 1), ("a", 3)).encode())
    assert (row["function"], row["pass"], [each["sign"] for each in row["changes"]]) == ("f", "a", ["-", "+"])


def test_a_log_of_many_functions_starts_with_a_ranking():
    log = "".join(log_of(("isel", *[1] * n), ("a", *[1] * 2 * (n % 7)), name=f"f{n}") for n in range(1, 13))
    shown = command("-", "--passes", input=log.encode()).out.splitlines()
    assert shown[0].startswith("The largest of 12 functions") and shown[2].endswith("f6")
    ranked = rows("-", "--passes", "--rank", "growth", input=log.encode())
    assert [(row["function"], row["growth"]) for row in (ranked[0], ranked[-1])] == [("f6", 6), ("f7", -7)]


def test_two_compilations_in_one_log():
    log = log_of(("finalize-isel", 1), ("a", 2)) + log_of(("finalize-isel", 3, 4))
    found = m.histories(m.parse_log(log))
    assert [(each.label, each.census.instructions) for each in found] == [("f", 1), ("f #2", 2)]
    assert [each.name for each in m.parse(command("-", "--canonical", input=log.encode()).out).functions] == [
        "f",
        "f.2",
    ]


def logged(source, *flags, target="x86_64-linux"):
    return from_ir(compiled(source, target), *flags)[1]


@needs("clang-22")
@pytest.mark.parametrize(
    "style", ["-print-after-all", "-print-changed", "-print-changed=diff", "-print-before-all"]
)
def test_the_pass_that_was_turned_off_is_blamed(style):
    source = read(CORPUS / "sources/mixed.c")
    old, new = logged(source, "-print-after-all"), logged(source, style, "-disable-block-placement")
    assert {each.pass_name for each in m.partings(m.parse_log(old), m.parse_log(new))} == {"block-placement"}
    assert list(m.partings(m.parse_log(old), m.parse_log(logged(source, style)))) == []


def clang_log(source, *flags):
    clang = [
        "clang-22",
        "-target",
        "x86_64-linux",
        "-O2",
        "-c",
        "-o",
        "/dev/null",
        "-mllvm",
        "-print-after-all",
    ]
    return subprocess.run(
        [*clang, *flags, "-"], input=source, capture_output=True, text=True, check=True
    ).stderr


@needs("clang-22")
def test_debug_instructions_and_stack_temporaries_are_not_counted():
    source = (
        "typedef int v __attribute__((vector_size(16))); int f(v a, int i) { int j = i + 1; return a[j]; }"
    )
    [plain], [debug] = (m.histories(m.parse_log(clang_log(source, "-xc", g))) for g in ("-g0", "-g"))
    assert "%stack.0" in plain.snapshot(-1).text and "DBG_VALUE" in debug.snapshot(-1).text
    assert plain.census == debug.census and plain.census.spills == 0


@needs("clang-22")
@pytest.mark.parametrize("stage", ["finalize-isel", "prologepilog"])
def test_a_file_from_a_dump_with_exception_labels_compiles_on(stage):
    source = "int g(); int f(int n) { while (n--) try { g(); } catch (int e) { return e; } return 0; }"
    log = clang_log(source, "-xc++")
    made = command("-", "--pass", stage, "--canonical", input=log.encode()).out
    llc = ["llc-22", "-x", "mir", f"-start-after={stage}", "-filetype=obj", "-o", "/dev/null"]
    assert made.count("EH_LABEL") == 3
    assert subprocess.run(llc, input=made, capture_output=True, text=True, check=False).stderr == ""


# Each value is stored to an address of its own, which shows where it really is.
CROWDED = "void g(void); void f(volatile int *p) {{ {} g(); {} }}".format(
    " ".join(f"int v{n} = p[{n}];" for n in range(9)), " ".join(f"p[{100 + n}] = v{n};" for n in range(9))
)


@needs("clang-22")
@pytest.mark.parametrize("allocator", ["greedy", "basic"])
def test_a_value_is_followed_to_its_register_or_slot(allocator):
    log = logged(CROWDED, "-print-after-all", f"-regalloc={allocator}")
    [history] = m.histories(m.parse_log(log))
    by_pass = {step.pass_name: step.snapshot.function for step in history.steps()}
    stores = [
        {instr.operands[3].value: instr for instr in m.find(by_pass[name], "MOV32mr ...")}
        for name in ("x86-isel", "virtregrewriter")
    ]
    slots = []
    for offset in range(400, 436, 4):
        first, last = (each[offset].operands[5].register for each in stores)
        stages = list(m.follow(history, first))
        assert stages[0].step.pass_name == "x86-isel" and last in stages[-1].homes
        slots += [home for home in stages[-1].homes if isinstance(home, m.StackRef)]
    assert len(set(slots)) == len(slots) == history.census.spills > 0
    assert all(m.origins(history, slot) for slot in slots) and first in m.origins(history, last)
    assert f"{first} in f" in command("-", "--follow", str(last), input=log.encode()).out
    assert "It ends in $" in command("-", "--follow", str(first), input=log.encode()).out
    assert rows("-", "--follow", str(first), input=log.encode())[-1]["homes"][0].startswith("$")
    assert "no dump has the register %999" in command("-", "--follow", "%999", input=log.encode()).err


@needs("clang-22")
@pytest.mark.parametrize("target", ["x86_64-linux", "aarch64-linux", "riscv64-linux", "mips-linux"])
def test_callee_saves_are_no_spills(target):
    source = "int g(int); int f(int a, int b) { return g(a) + g(b) + a; }"
    [history] = m.histories(m.parse_log(logged(source, "-print-after-all", target=target)))
    assert history.census[2:] == (0, 0)


@needs("clang-22")
@pytest.mark.parametrize("style", ["-print-after-all", "-print-after=livedebugvalues"])
def test_a_paired_spill_counts_once_as_in_llcs_comments(style):
    source = CROWDED.replace(
        "g();", 'asm volatile("" ::: {});'.format(", ".join(f'"x{n}"' for n in range(29)))
    )
    assembly, log = from_ir(compiled(source.replace("int", "long"), "aarch64-linux"), style)
    marked = [line for line in assembly.splitlines() if " Spill" in line]
    spills = [line for line in marked if not re.search(r"\bx(?:19|2\d|30)\b", line)]
    [history] = m.histories(m.parse_log(log))
    assert any("stp" in line for line in spills) and history.census.spills == len(spills) < len(marked)


@needs("clang-22")
@pytest.mark.parametrize(
    "style", ["-print-before-all", "-print-before-all -print-after-all", "-print-changed"]
)
def test_pass_means_after_it_in_every_style(style, tmp_path):
    source = "int f(int a, int b, int *p) { int c = a * b; if (*p) { *p = 0; return c; } return 0; }"
    (after := tmp_path / "after.log").write_text(logged(source, "-print-after-all"))
    (other := tmp_path / "other.log").write_text(logged(source, *style.split()))
    for name in ("x86-isel", "phi-node-elimination", "virtregrewriter", "machine-cp,2"):
        assert command(after, "--diff", other, "--pass", name).returncode == 0
    assert ", after machine-cp,2, from" in command(other, "--dump", "--pass", "machine-cp,2").out
    assert "(no banner)" not in command(other, "--passes").out


def test_a_log_with_no_dump_after_the_pass_says_so():
    log = log_of(("a", 1), ("b", 2)).replace("Dump After", "Dump Before").encode()
    for mode in ("--dump", "--canonical", "--passes"):
        done = command("-", mode, "--pass", "a", input=log)
        assert done.returncode and not done.out and "only one before it: --pass before:a" in done.err
    assert "MOV32ri 1" in command("-", "--pass", "before:a", input=log).out


@needs("llc-22")
def test_the_two_pass_managers_compare():
    ir = b"define i32 @f(i32 %a) {\n %b = mul i32 %a, 77\n ret i32 %b\n}"
    flags = "-mtriple=x86_64", "-print-after-all"
    old, same = from_ir(ir, *flags)[1], from_ir(ir, *flags, "-enable-new-pm")[1]
    other = from_ir(ir.replace(b"77", b"79"), *flags, "-enable-new-pm")[1]
    assert list(m.partings(m.parse_log(old), m.parse_log(same))) == []
    [parting] = m.partings(m.parse_log(old), m.parse_log(other))
    assert (parting.verdict, parting.pass_name, parting.is_in_ir) == ("differs", None, True)
    assert (
        "after MachineSinkingPass"
        in command("-", "--dump", "--pass", "machine-sink", input=same.encode()).out
    )


def test_logs_that_share_no_pass_say_what_they_have(tmp_path):
    (old := tmp_path / "old.log").write_text(log_of(("a", 1)))
    said = command(old, "--diff", "-", input=log_of(("b", 1)).encode()).err
    assert "it dumps f after a" in said and "it dumps f after b" in said


@needs("llc-22")
def test_a_log_may_be_cut_anywhere_in_a_dump():
    ir = b"""define double @f(i1 %c, ptr %p) {
      %slot = alloca i32
      br i1 %c, label %a, label %b
    a:
      store volatile ptr %slot, ptr %p
      ret double 2.5
    b:
      ret double 3.5
    }"""
    log = from_ir(ir, "-mtriple=x86_64", "-print-after=machine-scheduler")[1]
    for end in range(log.index("Frame Objects"), log.index("# End machine"), 7):
        warnings = []
        [snapshot] = m.parse_log(log[:end], warn=warnings.append)
        assert (snapshot.is_cut_off, snapshot.error, warnings) == (True, None, []), log[:end]


@pytest.mark.parametrize("mode", ["--dump", "--canonical", "--json"])
def test_an_unreadable_dump_does_not_keep_the_rest_from_a_file(mode, tmp_path):
    bad = log_of(("a", "1 ] ("), name="bad")
    done = command("-", mode, "-o", tmp_path / "out", input=(bad + log_of(("a", 77))).encode())
    assert done.returncode == 1 and "77" in read(tmp_path / "out")
    command("-", "--canonical", "-o", tmp_path / "out", input=bad.encode())
    assert "77" in read(tmp_path / "out")


def test_live_ins_do_not_move_between_blocks():
    body = "bb.0:\n{}  NOOP\n  NOOP\nbb.1:\n{}  RET 0"
    old, new = (
        function(body.format(*each)) for each in (["  liveins: $eax\n", ""], ["", "  liveins: $eax\n"])
    )
    assert [each.sign for each in m.diff(old, new, moves=True)] == ["-", "+"]
