"""LLVM 22's tables assert nothing about a text that may be from another release."""

import shutil

import pytest
from support import mir, run_llc

import mirparse as m
from mirparse.targets.llvm import LLVM


def last(body, triple, llvm=None):
    return list(m.parse(mir(body, triple=triple), llvm=llvm).functions[0].instructions())[-1]


def test_an_opcode_whose_operands_do_not_fit_is_unknown():
    old, new = (f"%2:vr = PseudoVADD_VV_M1 {each}" for each in ("%0, %0, %1, 5", "%3, %0, %0, %1, 5, 0"))
    assert last(old, "riscv64").description is None and last(old, "riscv64").ties == {}
    assert last(old, "riscv64").may_load is None
    assert last(new, "riscv64").ties == last(old, "riscv64", llvm=22).ties == {1: 0}


@pytest.mark.parametrize(
    ("whole", "index", "meant"),
    [
        ("%1:gpr64", "sub_32", "%subreg.sub_32"),
        ("$x0", "sub_32", "%subreg.sub_32"),
        ("%1:gpr64", "qsub1", ""),
    ],
)
def test_a_number_is_an_index_only_if_the_register_has_it(whole, index, meant):
    number = m.find_target("aarch64").register_file.index(index).number
    line = f"{whole} = SUBREG_TO_REG 0, %0, {number}"
    assert last(line, "aarch64").symbolic_operands()[3].text == (meant or str(number))
    assert last(line, "aarch64", llvm=22).symbolic_operands()[3] == m.SubregisterIndex(index)


def test_a_number_in_inline_assembly_is_a_class_only_if_the_register_has_it():
    number = m.find_target("x86_64").class_number("gr32")
    line = f'INLINEASM &"", 0, {(number + 1 << 16) + 10}, def %0:'
    assert last(f"{line}gr32", "x86_64").symbolic_operands()[2].constraint == "GR32"
    assert last(f"{line}gr64", "x86_64").symbolic_operands()[2].constraint == f"RC{number}"


@pytest.mark.parametrize(("mask", "count"), [("csr_64", 0), ("csr_of_a_fork", 1)])
def test_an_unknown_mask_may_clobber_any_register(mask, count):
    call = last(f"CALL64r $rax, {mask}", "x86_64")
    assert len(call.function.defs("$rbx", overlapping=True)) == count


def shuffle(of, to, mask):
    return mir(f"%0:_({of}) = G_IMPLICIT_DEF\n%1:_({to}) = G_SHUFFLE_VECTOR %0, %0, shufflemask({mask})")


EMPTY_FEATURE = (
    '--- |\n  define void @f() #0 { ret void }\n  attributes #0 = { "target-features"="+sse2," }\n...\n'
)


@pytest.mark.parametrize("release", [14, 19, 22])
@pytest.mark.parametrize(
    "text",
    [
        mir("$eax = MOV32rm $rdi, 1, $noreg, 4, $noreg :: (load (s32) from unknown-address + 4, align 8)"),
        EMPTY_FEATURE + mir("NOOP"),
        shuffle("<2 x s32>", "s32", "1"),
        shuffle("s32", "<2 x s32>", "0, 1"),
        shuffle("s32", "<2 x s32>", "0, 2"),
    ],
)
def test_a_form_is_an_error_just_where_that_release_refuses_it(text, release):
    if not shutil.which(f"llc-{release}"):
        pytest.skip(f"llc-{release} is not installed")
    llvm = LLVM()  # 22's tables will do for these
    llvm.release = release
    done = run_llc(text, "-mtriple=x86_64", "-run-pass=none", release=release)
    assert bool(m.check(text, llvm=llvm, triple="x86_64")) == bool(done.returncode)


def test_the_offset_of_a_huge_frame_is_read_though_llc_only_writes_it():
    text = mir("CFI_INSTRUCTION def_cfa_offset 4294967280", triple="x86_64")
    assert str(m.parse(text)) == text
    assert [each.code for each in m.check(text, llvm=22)] == ["write-only"]
