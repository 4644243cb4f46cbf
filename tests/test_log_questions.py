"""What a log is asked: counts, the ranking, the pass to blame, and where a value went."""

import json
import subprocess

import pytest
from support import CORPUS, command, compiled, from_ir, needs, read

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
    assert "It ends in $" in command("-", "--follow", str(first), input=log.encode()).out
    assert rows("-", "--follow", str(first), input=log.encode())[-1]["homes"][0].startswith("$")
    assert "no dump has the register %999" in command("-", "--follow", "%999", input=log.encode()).err
