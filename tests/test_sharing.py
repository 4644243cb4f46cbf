"""On several cores, every mode gives what it gives on one."""

import re

import pytest
from support import CORPUS, command, read

import mirparse as m
from mirparse.container.shares import Cut

TARGET = "--triple", "x86_64"
FUNCTION = """---
name: f{0}
alignment: 1
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $edi
    ; A comment.
    %7:gr32 = COPY $edi
    %3:gr32 = ADD32ri %7, {0}, implicit-def dead $eflags
    JMP_1 %bb.4
  bb.4:
    $eax = COPY %3
    RET 0, $eax
...
"""


def module_of(count, has_ir=True):
    ir = "".join(f"  define void @f{number}() {{ ret void }}\n" for number in range(count))
    above = "# A header.\n" + f"--- |\n  ; The IR.\n{ir}...\n" * has_ir
    return above + "".join(map(FUNCTION.format, range(count)))


SMALL, LARGE = module_of(5), module_of(2200)  # which is just large enough to be shared


def agreed(folder, *arguments):
    one, several = (command(*arguments, "-j", count, cwd=folder) for count in (1, 3))
    assert (several.returncode, several.err, several.out) == (one.returncode, one.err, one.out)
    return one


@pytest.mark.parametrize("text", [SMALL, module_of(5, has_ir=False)], ids=["with IR", "without"])
def test_each_share_has_its_functions_on_their_lines(text):
    cut, whole = Cut(text, 3), m.parse(text)
    shares = list(map(cut.share, cut.runs))
    functions = [each for share in shares for each in m.parse(share.text).functions]
    assert len(shares) > 1 and "".join(each.own(each.text) for each in shares) == text
    assert [(each.name, each.location.line) for each in functions] == [
        (each.name, each.location.line) for each in whole.functions
    ]


@pytest.mark.parametrize(
    "text",
    [
        SMALL + FUNCTION.format(0),  # each share alone would have no redefinition
        SMALL + "# RUN: llc -mtriple=aarch64 %s\n",
        SMALL.replace("\n...\n---\n", "\n...\n# Between.\n---\n"),
        SMALL.replace("\n...\n", "\n"),
        SMALL.replace("COPY %3", "MOV32ri blockaddress(@f0, %ir-block.0)"),
        SMALL.replace("\n", "\r\n"),
        "",
    ],
    ids=range(7),
)
def test_a_file_whose_functions_may_hang_together_is_not_cut(text):
    assert Cut(text, 3).runs[1:] == []


@pytest.mark.parametrize(
    "mode",
    [
        [],
        ["--canonical"],
        ["--simplify"],
        ["--simplify", "--canonical"],
        ["--dump"],
        ["--json"],
        ["--cfg"],
        ["--roundtrip"],
        ["--find", "JMP_1 ?to"],
        ["--check", "--llvm", "22"],
        ["--renumber"],
        ["--rename", "gr32=gr32_abcd", "--rename", "NONE=OTHER"],
        ["--rewrite", "JMP_1 ?a => JMP_4 ?a", "--json"],
    ],
    ids=" ".join,
)
def test_a_large_file(mode, tmp_path):
    (tmp_path / "t.mir").write_text(LARGE)
    assert agreed(tmp_path, "t.mir", *mode, *TARGET).returncode == 0


@pytest.mark.parametrize("mode", [["--dump"], ["--renumber"], ["--check", "--llvm", "22"]], ids=" ".join)
@pytest.mark.parametrize("count", [1, -1], ids=["last", "all"])
def test_the_faults_of_a_large_file(mode, count, tmp_path):
    (tmp_path / "t.mir").write_text("JMP_1 %bb.99".join(LARGE.rsplit("JMP_1 %bb.", count)))
    assert agreed(tmp_path, "t.mir", *mode, *TARGET).returncode == 1


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder, log = tmp_path_factory.mktemp("logs"), read(CORPUS / "written/passes.log")
    text = "".join(re.sub(r"for function \w+", rf"\g<0>{number}", log) for number in range(95))
    (folder / "old.log").write_text(text)
    (folder / "new.log").write_text(text.replace("MOV32", "MOV64"))
    return folder


@pytest.mark.parametrize(
    "mode",
    [["--passes", "--diffs"], ["--check"], ["--follow", "%0"], ["--diff", "new.log"]],
    ids=" ".join,
)
def test_a_large_log(mode, logs):
    done = agreed(logs, "old.log", *mode, *TARGET)
    assert done.returncode < 2 and (done.out or "compared" in done.err)


def test_the_page_of_a_large_log(logs):
    for count in "13":
        command("old.log", "--passes", "-o", f"{count}.html", "-j", count, cwd=logs)
    assert read(logs / "1.html") == read(logs / "3.html")


def test_two_folders(tmp_path):
    for side, opcode in (("old", "JMP_1"), ("new", "JMP_4")):
        (tmp_path / side).mkdir()
        for name in "ab":
            (tmp_path / side / f"{name}.mir").write_text(LARGE.replace("JMP_1", opcode, 3))
    assert agreed(tmp_path, "old", "--diff", "new").returncode == 1
