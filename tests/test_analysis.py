"""The questions that passes ask, and the target tables behind them."""

import pytest
from support import CORPUS, function, llc, mir, needs, read, run_llc

import mirparse as m
from mirparse.targets.conventions import CONVENTIONS


def test_answers_follow_edits():
    f = function("%0:c = A\nB %0, %0")
    a, b = f.instructions()
    assert (f.unique_def("%0"), [use.position for use in f.uses("%0")]) == (a, [0, 1])
    second = b.insert_before("%0 = C")
    b.operands.clear()
    assert (f.unique_def("%0"), f.has_uses("%0")) == (None, False)
    a.erase()
    assert f.unique_def("%0") is second


def test_a_loop_may_edit():
    f, seen = function("A\nB\nC"), []
    for instr in f.instructions():
        seen.append(instr.opcode)
        del f.blocks[0].instructions[:2]
    assert seen == ["A", "C"]


def test_operands_and_ties():
    [instr] = function("%1:gr32 = ADD32ri %0:gr32, 1, implicit-def $eflags", triple="x86_64").instructions()
    assert (len(instr.explicit_operands), len(instr.implicit_operands), instr.ties) == (3, 1, {1: 0})


def test_overlapping_registers():
    f = function("$ax = A\n$ebx = A", triple="x86_64")
    assert (f.defs("$eax"), len(f.defs("$eax", overlapping=True))) == ([], 1)
    with pytest.raises(LookupError):
        function("A").defs("$eax", overlapping=True)


def test_opcode_properties():
    address = "$rdi, 1, $noreg, 0, $noreg"
    body = f'CALL64r $rax\nRET64\n$eax = MOV32rm {address}\nNOVEL\nINLINEASM &"", 16\n'
    body += f"BUNDLE {{\n  MOV32mr {address}, $eax\n}}"
    call, ret, load, novel, asm, bundle, _ = function(body, triple="x86_64").instructions()
    assert (call.is_call, ret.is_call, ret.is_terminator, ret.is_barrier) == (True, False, True, True)
    assert (load.may_load, load.may_store, asm.may_store, asm.may_load) == (True, False, True, False)
    assert (bundle.may_store, novel.is_call) == (True, None)
    assert [instr.is_call for instr in function("CALL64r $rax").instructions()] == [None]


@pytest.mark.parametrize(("llvm", "is_call"), [(None, None), (22, True)])
def test_operands_that_do_not_fit_need_a_known_release(llvm, is_call):
    [call] = m.parse(mir("CALL64r", triple="x86_64"), llvm=llvm).functions[0].instructions()
    assert call.is_call is is_call


BRANCHES = "bb.0:\n  JCC_1 %bb.2, 4\nbb.1:\n  JMP_1 %bb.0\n  DBG_VALUE\nbb.2:\n  PHI %bb.1"


def test_inferred_edges():
    first, second, third = function(BRANCHES, triple="x86_64").blocks
    assert [block.successor_blocks() for block in (first, second, third)] == [[third, second], [first], []]
    assert third.predecessor_blocks() == [first]
    second.instructions[0].erase()
    assert third.predecessor_blocks() == [first, second]


def test_a_fall_through_is_unknown_without_the_target():
    first = function(BRANCHES).blocks[0]
    assert first.successor_blocks() is None
    assert [(edge.target.number, edge.certain) for edge in first.out_edges()] == [(2, True), (1, False)]


@needs("llc-22")
def test_inferred_edges_are_llcs():
    compared = 0
    for path in CORPUS.glob("llc22/*.mir"):
        module = m.parse(read(path))
        blocks = [block for f in module.functions for block in f.blocks]
        for block in blocks:
            block.successors = None
        if run_llc(str(module)).returncode == 0:  # the verifier misses the edges of jump tables
            theirs = [block for f in m.parse(llc(str(module))).functions for block in f.blocks]
            for ours, other in zip(blocks, theirs, strict=True):
                positions = [ours.function.blocks.index(block) for block in ours.successor_blocks()]
                assert positions == [each.block.number for each in other.successors or ()]
                compared += 1
    assert compared > 100


ARCHITECTURES = {"AMDGPU": "amdgpu10.30-amd-amdhsa", "LoongArch": "loongarch64", "RISCV": "riscv32"}
ARCHITECTURES |= {"WebAssembly": "wasm32"}


@pytest.mark.parametrize("name", CONVENTIONS)
def test_every_target_has_tables(name):
    target = m.find_target(ARCHITECTURES.get(name, name.lower()))
    assert (target.name, target.opcode("COPY").def_count) == (name, 1)
    assert target.registers and target.classes


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("# RUN: llc -mtriple arm64-apple-ios %s\n", "AArch64"),
        ("# RUN: llc -mtriple=amdgcn \\\n# RUN:   -march=r600 %s\n", "R600"),
        ('# RUN: llc -march=x86-64 %s\n--- |\n  target triple = "avr"\n', "X86"),
        ('# RUN: llc -mtriple=%triple %s\n--- |\n  target triple = "thumbv8m.main"\n', "ARM"),
        ("# RUN: llc -mtriple=mos %s\n", None),
        ("", None),
    ],
)
def test_finding_the_target(text, name):
    target = m.parse(text).target
    assert (target and target.name) == name
