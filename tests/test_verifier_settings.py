"""The verifier's rules that depend on keys, the IR or the target, with llc as the judge."""

import pytest
from support import needs, run_llc
from test_verifier import DOWN, GUARD, LIVE, P0, text_of

import mirparse as m


def with_ir(body, keys="", attributes="", rest="", triple="x86_64"):
    """`rest` follows the IR function, which has a block `a`."""
    ir = f"define void @f() {attributes} {{\n    br label %a\n  a:\n    ret void\n  }}\n  {rest}"
    return text_of(body, keys).replace("---\n", f"--- |\n  {ir}\n...\n---\n").replace("x86_64", triple)


def load(result, access):
    return with_ir(f"{P0}%0:_({result}) = G_LOAD %2 :: (load {access}, !range !0)", rest="!0 = !{i8 0, i8 3}")


def case(body, keys="", triple="x86_64", **ir):
    return with_ir(body, f"{LIVE}\n{keys}", triple=triple, **ir)


READS_RBP, TAKEN = "$rax = COPY $rbp", "bb.1 (ir-block-address-taken %ir-block.a):"
NUMBERED = "$eax = MOV32ri 1, debug-instr-number 1"
DEBUG_INFO = """!llvm.dbg.cu = !{!0}
  !llvm.module.flags = !{!2}
  !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
  !1 = !DIFile(filename: "f.c", directory: "")
  !2 = !{i32 2, !"Debug Info Version", i32 3}
  !3 = distinct !DISubprogram(unit: !0)"""
SAVED = "stack: [ { id: 0, size: 8, type: spill-slot, callee-saved-register: '$rbx' } ]"
UNTYPED = "registers: [ { id: 0, class: _ } ]"
MASKS_EXEC = "$exec = S_MOV_B64_term 0"
# Each file with the message that it gets, or with '' if it is sound.
VERDICTS = [
    (load("s32", "(s32)"), "its !range is of i8"),
    (load("p0", "(p0)"), "its !range is of i8"),
    (load("p0", "(s8)"), "must have the shape"),
    (load("<4 x s8>", "(<2 x s8>)"), "must have the shape"),
    (load("s32", "1"), ""),
    (load("<2 x s8>", "(<2 x s8>)"), ""),
    (load("s32", "(s16)").replace("G_LOAD", "G_ZEXTLOAD"), ""),
    (case(READS_RBP, attributes='"frame-pointer"="none"'), "neither defined"),
    (case(READS_RBP, attributes='"frame-pointer"="all"'), ""),
    (case(READS_RBP, attributes="alignstack(32)"), ""),
    (case(READS_RBP, "stack: [ { id: 0, size: 8, alignment: 32 } ]"), ""),
    (case(READS_RBP, "stack: [ { id: 0, type: variable-sized } ]"), ""),
    *(
        (case(READS_RBP, f"frameInfo: {{ {key}: true }}"), "")
        for key in ("isFrameAddressTaken", "hasStackMap", "hasPatchPoint", "hasOpaqueSPAdjustment")
    ),
    *((case(READS_RBP, f"{key}: true"), "") for key in ("callsEHReturn", "callsUnwindInit", "hasEHFunclets")),
    (
        case(
            READS_RBP,
            "frameInfo: { maxAlignment: 16 }",
            rest='!llvm.module.flags = !{!0}\n  !0 = !{i32 1, !"override-stack-alignment", i32 8}',
        ),
        "",
    ),
    (case("$eax = COPY $ecx", attributes='"frame-pointer"="non-leaf-no-reserve"'), "neither defined"),
    (case("$eax = COPY $ecx", rest="define preserve_mostcc void @g() { ret void }"), "neither defined"),
    (case("bb.1: | liveins: $nzcv, $x5 | $x0 = COPY $x5", triple="aarch64"), "not live out"),
    (
        case("liveins: $x0 | $x0 = COPY $x5", triple="aarch64", attributes='"target-features"="+reserve-x5"'),
        "",
    ),
    (case("$rax = COPY $r12", SAVED), ""),
    (case("$rax = COPY $rbx", SAVED), "neither defined"),
    (case("$rax = COPY $rcx", SAVED), "neither defined"),
    (case("$rax = COPY $rcx", SAVED).replace("define", "define preserve_mostcc"), ""),
    (
        case(
            "$vgpr0_vgpr1 = COPY $sgpr34_sgpr35",
            "machineFunctionInfo: { frameOffsetReg: '$sgpr34' }",
            "amdgcn",
        ),
        "",
    ),
    (case("%0:_(p0) = COPY $rsp").replace("define", 'target datalayout = "e-p:32:32"\n  define'), ""),
    (case("%0:_(p0) = COPY $esp", triple="i386"), ""),
    (case("G_TRAP", "selected: true"), "is generic, but"),
    (case("RET 0 | CFI_INSTRUCTION same_value $rbx | NOOP | bb.1:"), "only a terminator"),
    (case(TAKEN, rest="@t = global ptr blockaddress(@f, %a)"), ""),
    (case(f"$rax = MOV64ri blockaddress(@f, %ir-block.a) | {TAKEN}"), ""),
    (case(TAKEN, "constants: [ { id: 0, value: 'ptr blockaddress(@f, %a)' } ]"), ""),
    (
        case(TAKEN, rest="define ptr @g() {\n  br label %a\n  a:\n  ret ptr blockaddress(@g, %a)\n  }"),
        "no blockaddress",
    ),
    (case(f"{NUMBERED} | {NUMBERED}", attributes="!dbg !3", rest=DEBUG_INFO), "another instruction has"),
    (case(f"{NUMBERED} | NOOP", attributes="!dbg !3", rest=DEBUG_INFO), ""),
    (case(f"{NUMBERED} | {NUMBERED}"), ""),
    (with_ir("NOOP implicit %0", UNTYPED), "needs a type or a register class"),
    (with_ir("DBG_VALUE %0, $noreg", UNTYPED), ""),
    (with_ir("DBG_VALUE %0, $noreg", f"{UNTYPED}\ntracksDebugUserValues: true"), "needs a type"),
    (with_ir("NOOP", GUARD.replace("offset: -8", "offset: -24")), ""),
    (with_ir("NOOP", GUARD.replace("offset: -8", "offset: -8, type: spill-slot")), ""),
    (with_ir(f"RET 0 | bb.1: | {DOWN}", "isSSA: false"), ""),
    (
        case(
            "successors: %bb.1, %bb.2 | bb.1 (landing-pad): | RET 0 | bb.2 (landing-pad):",
            attributes="personality ptr @__CxxFrameHandler3",
            rest="declare i32 @__CxxFrameHandler3()",
        ),
        "",
    ),
    (case(f"successors: | {MASKS_EXEC} | S_BRANCH %bb.1 | bb.1:", triple="amdgcn"), "not among the block's"),
    (case(f"{MASKS_EXEC} | S_BRANCH %bb.1 | bb.1:", triple="amdgcn"), ""),
    (
        case("liveins: $sr | BRCC %bb.1, 7, implicit $sr | bb.1:", triple="lanai"),
        "marked as a barrier",
    ),
    (case("liveins: $sr | BRCC %bb.1, 7, implicit $sr | BT %bb.2 | bb.1: | bb.2:", triple="lanai"), ""),
]


@pytest.mark.parametrize(("text", "message"), VERDICTS, ids=range(len(VERDICTS)))
def test_rules_that_depend_on_the_setting(text, message):
    errors = m.check(text, llvm=22)
    assert message in errors[0].message if message else errors == []


@needs("llc-22")
@pytest.mark.parametrize(("text", "message"), VERDICTS, ids=range(len(VERDICTS)))
def test_llc_agrees_in_each_setting(text, message):
    done = run_llc(text, f"-mtriple={m.parse(text).triple}", "-run-pass=none")
    assert b"Bad machine code" in done.stderr if message else done.returncode == 0


def test_each_function_has_its_own_frame():
    framed = text_of(READS_RBP, f"{LIVE}\ncallsUnwindInit: true")
    both = framed + text_of(READS_RBP).replace("name: f", "name: g")
    [error] = m.check(both, llvm=22)
    assert error.line > framed.count("\n")
