"""What --dump says of operands."""

import pytest
from support import command, function

from mirparse.views.explaining import Explainer, remark


def said(body, keys="", triple="x86_64"):
    """Of each operand of the last instruction. Its own number stands for a line's."""
    f = function(body, keys, triple)
    instrs = list(f.instructions())
    explained = Explainer(f).operands(instrs[-1])
    remarks = {each.position: remark(each.notes, sources) for each, sources in explained}
    for number, instr in enumerate(instrs):
        remarks = {at: text.replace(f"line {instr.line}", f"#{number}") for at, text in remarks.items()}
    return remarks


def lines(text):
    return text.replace(" | ", "\n")


@pytest.mark.parametrize(
    ("body", "remark"),
    [
        ("liveins: $eax | KILL $eax", "from the caller"),
        ("liveins: $edi | KILL $eax", None),
        ("%0:gr64 = COPY $rdi | %0.sub_32bit = COPY $esi | KILL %0", "is gr64, from #0 or #1"),
        ("$ymm6 = COPY $ymm0 | CALL64r $rdi, csr_win64 | KILL $xmm6", "from #0"),
        ("$ymm6 = COPY $ymm0 | CALL64r $rdi, csr_win64 | KILL $ymm6", "from #0 or a clobber at #1"),
        ("$eax = COPY $edi | $rax = COPY $rdi | KILL $eax", "from #1"),
        ("$eax = COPY $edi | $al = COPY $dil | KILL $eax", "from #0 or #1"),
        ("$eax = COPY $edi | $al = COPY $dil | KILL $ah", "from #0"),
        ("liveins: $eax | $al = COPY $dil | KILL $ax", "from the caller or #0"),
        ("$eax = COPY $edi | CALL64r $rdi, csr_64 | KILL $eax", "from a clobber at #1"),
        ("$ebx = COPY $edi | CALL64r $rdi, csr_64 | KILL $ebx", "from #0"),
        ("CALL64r $rdi, csr_64, implicit-def $eax | KILL $eax", "from #0"),
        ("$rsp = COPY $rdi | CALL64r $rdi, csr_64 | KILL $rsp", "from #0"),
        ("KILL $rip", None),
        ("$rsp = COPY $rdi | KILL implicit $rsp", None),
        ("$eax = COPY $edi | KILL undef $eax", None),
        ("$eax = COPY $edi | $eax_of_a_fork = COPY $edi | KILL $eax", None),
        ("$eax = COPY $edi | BUNDLE implicit-def $eax { | $eax = COPY $esi | KILL $eax | }", "from #0"),
        ("BUNDLE implicit-def $eax { | $eax = COPY $esi | KILL internal $eax | }", "from #1"),
        ("KILL %0:gr32", "no def reaches it"),
        (
            "bb.0: | %0:gr32 = COPY $edi | JCC_1 %bb.2, 4 | bb.1: | %0 = COPY $esi | bb.2: | KILL %0",
            "is gr32, from #0 or #2",
        ),
        (
            "bb.0: | $eax = COPY $edi | JMP_1 %bb.2 | bb.1: | $eax = COPY $esi | bb.2: | KILL $eax",
            "from #0 or #2",
        ),
        (
            "bb.0: | liveins: $eax | JMP_1 %bb.2 | bb.1: | $eax = COPY $esi | bb.2: | successors: %bb.1"
            " | KILL $eax",
            "from the caller or #1",
        ),
        (
            "bb.0: | successors: %bb.1 | CALL64r $rdi, csr_64, implicit-def $rax"
            " | bb.1 (landing-pad): | liveins: $rax | KILL $rax",
            "from the unwinder",
        ),
    ],
)
def test_the_defs_that_reach_a_use(body, remark):
    assert said(lines(body)).get(0) == remark


@pytest.mark.parametrize(
    ("use", "remark"), [("%0", "from #1 or #2"), ("%0.sub0", "from #1"), ("%0.sub1", "from #2")]
)
def test_defs_reach_lane_by_lane(use, remark):
    body = f"%0:vreg_64 = IMPLICIT_DEF | %0.sub0 = COPY $vgpr0 | %0.sub1 = COPY $vgpr1 | KILL {use}"
    assert said(lines(body), triple="amdgcn")[0].endswith(f", {remark}")


def test_a_phi_reads_at_the_end_of_a_predecessor():
    body = "bb.0: | %0:gr32 = COPY $edi | bb.1: | successors: %bb.1 | %1:gr32 = PHI %0, %bb.0, %1, %bb.1"
    assert said(lines(body)) == {1: "is gr32, from #0", 3: "is gr32, from #1"}


def test_nothing_reaches_a_zero_register():
    assert said("$wzr = COPY $w0\nKILL $wzr", triple="aarch64") == {}


@pytest.mark.parametrize(
    ("use", "remark"),
    [
        ("undef %0:gr32", None),
        ("undef %0:gr32_abcd", None),
        ("undef $eax", None),
        ("undef %0:gr64", "takes gr32"),
        ("undef $rax", "takes gr32"),
        ("undef %0.sub_32bit:gr64", "sub_32bit is bits 0 to 31"),
    ],
)
def test_the_class_that_an_opcode_takes_is_told_only_to_a_register_that_lacks_it(use, remark):
    assert said(f"$ecx = MOV32rr {use}").get(1) == remark


def test_an_excerpt_does_not_show_its_inputs():
    pasted = b"  %3:gr32 = COPY %1:gr32\n  $eax = ADD32rr $eax, %3:gr32, implicit-def $eflags\n"
    shown = command("-", "--dump", "--triple", "x86_64", input=pasted).out
    assert shown.count("from outside the excerpt") == 2 and "2: %3  from line 1" in shown


def test_an_instruction_that_functions_share_is_explained_for_each():
    assert said("%0:gr32 = COPY $edi\nKILL %0") == {0: "is gr32, from #0"}
    assert said("%0:gr64 = COPY $rdi\nKILL %0") == {0: "is gr64, from #0"}
    for size in 4, 8:
        assert said("KILL %stack.0", f"stack: [{{id: 0, size: {size}}}]\n") == {0: f"size {size}"}
    widen = "%1 = SUBREG_TO_REG 0, $edi, 6"
    assert said(f"%1:gr64 = COPY $rdi\n{widen}")[3] == "subregister index %subreg.sub_32bit"
    assert 3 not in said(f"%1:vr128 = COPY $xmm0\n{widen}")


def test_an_operand_is_spelled_as_its_own_function_has_it():
    for name in "ab":
        f = function(f"KILL %stack.0.{name}", f"stack: [{{id: 0, name: {name}, size: 4}}]\n")
        [(facts, _)] = Explainer(f).operands(next(f.instructions()))
        assert facts.text == f"%stack.0.{name}"
