"""A rule of the verifier applies to the releases that have it, with each installed llc as the judge."""

import shutil

import pytest
from support import run_llc
from test_generic_rules import text_of as generic
from test_verifier import DOWN, FLAGS, UP, text_of
from test_verifier_settings import load

import mirparse as m
from mirparse.checks.verifier.releases import RULES
from mirparse.targets.llvm import LLVM

TWO_DEFS = "%0:gr32 = MOV32ri 1 | %0 = MOV32ri 1"
BREAKING = {
    "INSERT_SUBREG's value fits the index": text_of(
        "%0:gr64 = INSERT_SUBREG undef %0, $rsp, %subreg.sub_8bit"
    ),
    "G_CONCAT_VECTORS has two sources": generic("v4s32 = G_CONCAT_VECTORS %v4s32"),
    "debug-use is for debug instructions": text_of("$eax = MOV32rr debug-use undef $ebx"),
    "ties in bundles are two-address": text_of(
        f"%0:gr32 = NEG32r undef %0, {FLAGS} | BUNDLE {{ | %1:gr32 = NEG32r %0, {FLAGS} | }}"
    ),
    "a shift is of scalars or of vectors": generic("v2s32 = G_SHL %v2s32, %s32"),
    "no whole def is undef": text_of("undef %0:gr32 = MOV32ri 1"),
    "an access's ordering fits it": generic("s32 = G_LOAD %p0 :: (load release 4)"),
    "asm goto's targets are successors": text_of(
        'successors: | INLINEASM_BR &"", 1, 13, %bb.1 | RET 0 | bb.1:'
    ),
    "REG_SEQUENCE takes pairs": text_of("%0:gr64 = REG_SEQUENCE undef %0, 1, undef %0"),
    "no operand is one too many": text_of("$eax = MOV32ri 1, 2"),
    "G_BSWAP swaps whole pairs": generic("s8 = G_BSWAP %s8"),
    "intrinsics are convergent by their opcode": generic(
        "s32 = G_INTRINSIC intrinsic(@llvm.amdgcn.readlane)"
    ),
    "call frames need adjustsStack": text_of(f"{TWO_DEFS} | {DOWN} | {UP}"),
    "a vector's index has the target's size": generic("s32 = G_EXTRACT_VECTOR_ELT %v2s32, %s32"),
    "G_PTR_ADD's offset has the index size": generic("p0 = G_PTR_ADD %p0, %s32"),
    "a comparison's result has 2 bits": generic("s1 = G_SCMP %s32, %s32"),
    "!range has the load's width": load("s32", "(s32)"),
    "!range has the load's shape": load("<4 x s8>", "(<2 x s8>)"),
    "a scalar shuffles as a vector of one": generic("v2s32 = G_SHUFFLE_VECTOR %s32, %s32, shufflemask(0, 1)"),
    "call-frame-size": text_of(f"{DOWN} | bb.1: | {UP}"),
    "a signature": generic("p0 = G_SMAX %p0, %p0"),
}


def release_of(number):
    llvm = LLVM()
    llvm.release = number
    return llvm


def test_each_row_has_a_case():
    assert RULES.keys() <= BREAKING.keys()


@pytest.mark.parametrize("release", [each for each in range(12, 23) if shutil.which(f"llc-{each}")])
@pytest.mark.parametrize("rule", BREAKING)
def test_llc_of_each_release_agrees(rule, release):
    text = BREAKING[rule]
    done = run_llc(text, f"-mtriple={m.parse(text).triple}", "-run-pass=none", release=release)
    refused = b"Bad machine code" in done.stderr
    if done.returncode and not refused:
        pytest.skip("this release cannot read the case")
    assert any(each.code.startswith("bad-") for each in m.check(text, llvm=release_of(release))) == refused


def test_an_older_release_gets_no_call_frame_size():
    text = BREAKING["call-frame-size"]
    assert "call-frame-size 8" in m.fix(text, llvm=22).text
    assert m.fix(text, llvm=release_of(17)).text == text
    function = m.parse(text_of(f"{DOWN} | {UP}"), llvm=release_of(17)).functions[0]
    assert m.split_block(function.blocks[0].instructions[1]).call_frame_size is None
