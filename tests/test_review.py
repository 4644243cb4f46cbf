"""--diff of tests says what their directives gained and lost."""

import json
import subprocess

import pytest
from support import CHECKED, command, needs

import mirparse as m

BODY = "    %0:_(s32) = COPY $edi\n    RET 0\n"
COPY, ADD = "[[A:%[0-9]+]]:_(s32) = COPY $edi", "[[B:%[0-9]+]]:_(s32) = G_ADD [[A]], [[A]]"
ONE, MUL = "[[C:%[0-9]+]]:_(s32) = G_CONSTANT i32 1", ADD.replace("G_ADD", "G_MUL")


def written(**functions):
    """Each function is given by the patterns of its directives."""
    return CHECKED + "".join(
        f"---\nname: {name}\nbody: |\n  bb.0:\n"
        + f"    ; CHECK-LABEL: name: {name}\n" * bool(patterns)
        + "".join(f"    ; CHECK: {each}\n" for each in patterns)
        + f"{BODY}...\n"
        for name, patterns in functions.items()
    )


def save(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.mir").write_text(text)
    return folder


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ([COPY, ONE, ADD], []),
        ([each.replace("[[A", "[[COPY") for each in (COPY, ONE, ADD)], [("names", {}, {})]),
        ([ONE, COPY, ADD], [("order", {}, {})]),
        ([COPY, ONE, ADD.replace("[[A]], ", "[[C]], ")], [("operands", {}, {})]),
        ([COPY, MUL], [("opcodes", {"G_MUL": 1}, {"G_CONSTANT": 1, "G_ADD": 1})]),
        ([], [("unasserted", {}, {"COPY": 1, "G_CONSTANT": 1, "G_ADD": 1})]),
    ],
)
def test_the_kind_of_a_difference(new, expected):
    versions = m.parse(written(f=[COPY, ONE, ADD])), m.parse(written(f=new))
    assert [(each.kind, each.gained, each.lost) for each in m.review(*versions)] == expected
    assert m.review(*versions, ignore=["directives"]) == []


def test_the_summary_has_the_gravest_first(tmp_path):
    old = save(tmp_path / "old", t=written(a=[COPY, ADD], b=[COPY], c=[COPY], d=[COPY]))
    new = save(tmp_path / "new", t=written(a=[COPY], b=[COPY, ONE, ADD], c=[]))
    done = command(old, "--diff", new)
    assert done.returncode == 1
    assert done.out.splitlines()[2:14] == [
        "4 functions changed in 1 file:",
        "      2  lost all directives of a prefix",
        "      2  gained or lost opcodes",
        "",
        "No longer asserted:",
        "         t.mir, c, CHECK",
        "         t.mir, d, CHECK (it is gone)",
        "",
        "Opcodes, worst first:",
        "     +2  t.mir, b, CHECK: +1 G_CONSTANT, +1 G_ADD",
        "     -1  t.mir, a, CHECK: -1 G_ADD",
        "     +1  in all: +1 G_CONSTANT",
    ]


def test_a_change_that_recurs_is_shown_once(tmp_path):
    text = written(**{name: [COPY, ADD] for name in "abcd"})
    save(tmp_path, old=text, new=text.replace("G_ADD", "nuw G_ADD"))
    out = command(tmp_path / "old.mir", "--diff", tmp_path / "new.mir").out
    assert "      4  'nuw' is added in G_ADD" in out and out.count("nuw G_ADD") == 1


def test_a_prefix_that_is_split_is_compared_with_its_heirs():
    def two_runs(**checks):
        runs = (f"# RUN: llc -O{n} %s -o - | FileCheck %s --check-prefixes=CHECK,O{n}\n" for n in (0, 2))
        lines = (f"    ; {prefix}: {each}\n" for prefix, patterns in checks.items() for each in patterns)
        return m.parse(f"{''.join(runs)}---\nname: f\nbody: |\n  bb.0:\n{''.join(lines)}{BODY}")

    old = two_runs(CHECK=[COPY])
    found = m.review(old, two_runs(O0=[COPY, ADD], O2=[COPY]))
    assert [(each.former_prefix, each.prefix, each.gained) for each in found] == [
        ("CHECK", "O0", {"G_ADD": 1})
    ]
    assert [each.kind for each in m.review(old, two_runs(O0=[COPY]))] == ["new", "unasserted"]


def test_a_test_that_is_switched_off_has_changed(tmp_path):
    save(tmp_path, old=written(f=[COPY]), new="# XFAIL: *\n" + written(f=[COPY]))
    done = command(tmp_path / "old.mir", "--diff", tmp_path / "new.mir")
    assert done.returncode == 1 and done.out.endswith("RUN lines\n+ 1 # XFAIL: *\n")


def test_names_alone_are_no_difference(tmp_path):
    text = written(f=[COPY, ADD])
    save(tmp_path, old=text, new=text.replace("[[A", "[[COPY"))
    done = command(tmp_path / "old.mir", "--diff", tmp_path / "new.mir")
    assert (done.returncode, done.out) == (0, "") and "only names and numbers differ" in done.err


def test_ir_tests_are_reviewed(tmp_path):
    for name, last in (("old", ADD), ("new", MUL)):
        checks = "".join(f"  ; CHECK: {each}\n" for each in (COPY, last))
        (tmp_path / f"{name}.ll").write_text(
            "; RUN: llc -global-isel -stop-after=irtranslator -o - %s | FileCheck %s\n"
            f"define void @f() {{\n  ; CHECK-LABEL: name: f\n{checks}  ret void\n}}\n"
        )
    row = json.loads(command(tmp_path / "old.ll", "--diff", tmp_path / "new.ll", "--json").out)
    assert (row["function"], row["gained"], row["lost"]) == ("f", {"G_MUL": 1}, {"G_ADD": 1})


@needs("git")
def test_a_checkout_against_a_revision(tmp_path):
    tests = save(tmp_path / "tests", same=written(f=[COPY]), gone=written(g=[ONE]), changed=written(h=[COPY]))
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add tests"]):
        subprocess.run([*git, *words], cwd=tmp_path, check=True)
    assert command("HEAD", "--diff", "tests", cwd=tmp_path).returncode == 0
    (tests / "gone.mir").unlink()
    save(tests, changed=written(h=[COPY, ADD]), untracked=written(i=[ADD]))
    rows = map(json.loads, command("HEAD", "--diff", "tests", "--json", cwd=tmp_path).out.splitlines())
    assert [(row["file"], row["kind"]) for row in rows if row["prefix"]] == [
        ("gone.mir", "unasserted"),
        ("changed.mir", "opcodes"),
        ("untracked.mir", "new"),
    ]
    assert "no such folder or git revision" in command("HEED", "--diff", "tests", cwd=tmp_path).err


def test_a_file_that_cannot_be_read_stops_no_other(tmp_path):
    old = save(tmp_path / "old", a=written(f=[COPY]), b=written(f=[COPY]))
    new = save(tmp_path / "new", a=written(f=[COPY]).replace("RET 0", "RET 0,,"), b=written(f=[COPY, ADD]))
    done = command(old, "--diff", new)
    assert done.returncode == 2 and "a.mir:" in done.err and "b.mir, f, CHECK: +1 G_ADD" in done.out


def test_a_test_in_a_folder_that_lost_its_only_run_line(tmp_path):
    old, new = (
        save(tmp_path / "old", t=written(f=[])),
        save(tmp_path / "new", t=written(f=[])[len(CHECKED) :]),
    )
    done = command(old, "--diff", new)
    assert done.returncode == 1 and done.out.endswith(f"RUN lines\n- 1 {CHECKED}")
