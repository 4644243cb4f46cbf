"""The examples, with llc as the judge, and the code in the docs."""

import re
import shutil
import subprocess
import sys

import pytest
from support import CHECKED, CORPUS, ROOT, changed_lines, command, mir, needs, passes, read, run_llc

import mirparse as m

EXAMPLES = ROOT / "examples"


def run_example(name, *arguments):
    return subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], text=True)


def applied(name, text, tmp_path):
    (tmp_path / "t.mir").write_text(text)
    assert command(tmp_path, "--apply", EXAMPLES / name, "-i").returncode == 0
    return read(tmp_path / "t.mir")


RETURNS = CHECKED + mir("; CHECK: RET64 implicit $eax\n$eax = MOV32ri 1\nRET64   implicit $eax ; done")


def test_add_operand(tmp_path):
    changes = changed_lines(RETURNS, applied("add_operand.py", RETURNS, tmp_path))
    assert [line for line in changes if line[0] == "+"] == [
        "+    ; CHECK: RETI64 0, implicit $eax",
        "+    RETI64   0, implicit $eax ; done",
    ]


@needs("llc-22")
def test_llc_takes_the_added_operand(tmp_path):
    assert run_llc(mir("RETI64"), "-mtriple=x86_64", "-run-pass=none").returncode != 0
    assert passes(RETURNS) and passes(applied("add_operand.py", RETURNS, tmp_path))


KERNEL = CORPUS / "llc22/amdgpu-kernel-finalize-isel.mir"


def moves(text):
    return [i.operands[1].value for i in m.parse(text).functions[0].instructions() if i.opcode == "S_MOV_B32"]


def test_fold_immediates(tmp_path):
    folded = applied("fold_immediates.py", read(KERNEL), tmp_path)
    assert (moves(read(KERNEL)), moves(folded)) == ([2, 3, 56, 1000], [1000])
    assert "V_AND_B32_e64 killed %29, 56," in folded


@needs("llc-22")
def test_folding_gives_the_code_that_llc_gives(tmp_path):
    def assembly(text):
        done = run_llc(text, "-start-after=finalize-isel", "-verify-machineinstrs")
        assert done.returncode == 0
        return done.stdout

    assert assembly(applied("fold_immediates.py", read(KERNEL), tmp_path)) == assembly(read(KERNEL))


SHADER = CORPUS / "llc22/spirv-shader-instruction-select.mir"


def test_spirv_numbering():
    assert run_example("spirv_numbering.py", SHADER).splitlines() == [
        "16 registers, 14 numbers",
        "#1: %1:type = OpTypeInt 32, 0  (%1 in add_seven, %2 in scale)",
        "#3: %8:iid = OpConstantI %1, 7  (%8 in add_seven, %13 in scale)",
    ]


@needs("llc-22")
def test_llc_gives_spirv_as_many_numbers():
    source = CORPUS / "sources/shader.ll"
    assembly = subprocess.check_output(
        ["llc-22", "-mtriple=spirv64-unknown-unknown", source, "-o", "-"], text=True
    )
    results = re.findall(r"%\d+ = Op(?!ExtInstImport|Label)", assembly)
    assert f" {len(results)} numbers" in run_example("spirv_numbering.py", SHADER)


FRAMES = CORPUS / "llc22/riscv-mixed-prologepilog.mir"


@needs("llc-22")
def test_the_census_counts_the_spills_that_llc_marks():
    assembly = run_llc(read(FRAMES), "-start-after=prologepilog").stdout.decode()
    spills, reloads = (len(re.findall(f"-byte (?:Folded )?{word}", assembly)) for word in ("Spill", "Reload"))
    assert spills and f"{spills} spills, {reloads} reloads" in run_example("census.py", FRAMES)


def test_census(tmp_path):
    body = "ST :: (store 4 into %stack.0)\nST :: (store 4 into %stack.1)\nLD :: (load 4 from %stack.0)"
    (tmp_path / "t.mir").write_text(
        mir(body, "stack: [ { id: 0, size: 4, type: spill-slot }, { id: 1, size: 4 } ]")
    )
    assert (
        run_example("census.py", tmp_path / "t.mir")
        == "3 instructions, 1 spills, 1 reloads\n       2 ST\n       1 LD\n"
    )


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/llvm.md", "docs/reducing.md"])
def test_the_code_in_the_docs_runs(page, tmp_path, monkeypatch):
    shutil.copytree(CORPUS, tmp_path / "corpus")
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"(?s)```python\n(.*?)```", read(ROOT / page))
    assert blocks
    exec("\n".join(blocks), {})
