"""The verifier's rules, with llc as the judge."""

import pytest
from support import calls_made, llc, mir, needs, run_llc

import mirparse as m

LIVE = "tracksRegLiveness: true"
S32, S64, P0 = (f"%{n}:_({type}) = G_IMPLICIT_DEF | " for n, type in enumerate(("s32", "s64", "p0")))
STACK = "implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp"
DOWN, UP = f"ADJCALLSTACKDOWN64 8, 0, 0, {STACK}", f"ADJCALLSTACKUP64 8, 0, {STACK}"
FLAGS = "implicit-def $eflags"


def statepoint(deoptimization_and_gc):
    return f"%0:gr64 = STATEPOINT 0, 0, 0, 0, 2, 0, 2, 0, {deoptimization_and_gc}, 2, 0, 2, 0"


FAULTS = [
    (
        "$eax = ADD32ri undef $eax, ▸undef $ebx, implicit-def $eflags",
        "operand 2 of ADD32ri must be an immediate",
    ),
    ("$eax = MOV32rr ▸1", "must be a register"),
    ("▸$eax = MOV32rr", "takes 2 operands, not 1"),
    ("$eax = MOV32ri 1, ▸2", "one too many"),
    ("▸$rax = MOV32ri 1", "must be in class gr32"),
    ("▸%0:gr64 = MOV32ri 1", "must be in class gr32, not gr64"),
    ("$eax = NEG32r ▸undef $ebx, implicit-def $eflags", "tied to operand 0"),
    ("%0:gr8 = IMPLICIT_DEF | $eax = COPY ▸%0.sub_32bit", "do not all have a sub_32bit"),
    ("NOOP :: ▸(load (s8))", "does not load"),
    ("$eax = COPY ▸$ecx", "neither defined nor live-in"),
    ("liveins: $ecx | $eax = COPY killed $ecx | $eax = COPY ▸$ecx", "neither defined nor live-in"),
    ("liveins: $ecx | CALL64r undef $rax, csr_64 | $eax = COPY ▸$ecx", "neither defined nor live-in"),
    ("$eax = COPY ▸%0:gr32", "has no def"),
    ("%0:gr32 = MOV32ri 1 | $eax = COPY killed %0 | $eax = COPY ▸%0", "read after it was killed on line 8"),
    ("%0:gr32 = MOV32ri 1 | $eax = COPY ▸killed %0 | bb.1: | $eax = COPY %0", "is read later, on line 10"),
    (
        "JCC_1 %bb.2, 4, implicit undef $eflags | bb.1: | %0:gr32 = MOV32ri 1 | bb.2: | $eax = COPY ▸%0",
        "every path",
    ),
    ("RET 0 | ▸NOOP", "only a terminator can follow RET"),
    ("successors: | JMP_1 ▸%bb.1 | bb.1:", "not among the block's successors"),
    ("successors: %bb.1, ▸%bb.2 | bb.1: | bb.2:", "neither branches nor falls through"),
    ("bb.1: | %0:gr32 = PHI undef %0, ▸%bb.1", "not a predecessor"),
    ("bb.1: | %0:gr32 = ▸PHI", "no value for the predecessor %bb.0"),
    ("bb.1: | NOOP | %0:gr32 = ▸PHI undef %0, %bb.0", "must stand before"),
    (f"▸{UP}", "no call frame"),
    (S32 + S64 + "%5:_(s32) = G_ADD %0, ▸%1", "must be s32"),
    (S32 + "▸%5:_(s64) = G_TRUNC %0", "narrower"),
    (S32 + "▸%5:_(s64) = G_MERGE_VALUES %0, %0, %0", "cannot make s64 from 3 of s32"),
    (S32 + "%5:_(s32) = G_LOAD ▸%0 :: (load (s32))", "must be a pointer"),
    (P0 + "▸%5:_(s32) = G_LOAD %2 :: (load (s64))", "more bytes"),
    ("▸%5:_(s64) = G_CONSTANT i32 1", "another size"),
    (S32 + "$rax = COPY ▸%0", "cannot change the size"),
    ('▸INLINEASM &"", 1, 13', "lacks an operand"),
    ('INLINEASM &"", ▸128', "no such flag"),
    ('INLINEASM &"", 0, ▸undef $eax', "only implicit registers"),
    ("▸INLINEASM 0, 0", "starts with its text"),
    ('INLINEASM &"", 0 :: ▸(store (s8))', "does not store"),
    ('successors: | INLINEASM_BR &"", 1, 13, ▸%bb.1 | RET 0 | bb.1:', "not among the block's successors"),
    ("BUNDLE :: ▸(load (s8)) { | NOOP | }", "does not load"),
    ("▸undef %0:gr32 = MOV32ri 1", "cannot be 'undef'"),
    ("$eax = MOV32rr ▸debug-use undef $ebx", "cannot be 'debug-use'"),
    ("$eax = MOV32rr ▸undef $eax(tied-def 0)", "cannot be tied"),
    ("$eax = MOV32rr ▸def $ebx", "must be a use"),
    ("MOV32ri ▸undef $eax, 1", "must be an explicit def"),
    ("$rax = COPY ▸renamable $rsp", "cannot be 'renamable'"),
    ("▸noconvergent NOOP", "not convergent"),
    ("$eax = IMPLICIT_DEF ▸debug-instr-number 1", "makes no code"),
    ("▸DBG_VALUE $eax, $noreg, 0, 0", "needs a debug-location"),
    (S32 + "$eax = MOV32rr ▸%0", "but is generic"),
    (S32 + "%5:_(s64) = COPY ▸%0", "cannot change the type"),
    (S32 + S64 + "bb.1: | ▸%5:_(s32) = G_PHI %1, %bb.0", "one type for all"),
    ("$eax = COPY_LANEMASK undef $ebx, ▸lanemask(0x0)", "some of its source's lanes"),
    ("▸%0:gr64 = REG_SEQUENCE undef %0, 1, undef %0", "takes pairs"),
    ("%0:gr64 = REG_SEQUENCE undef %0, ▸0", "must be a subregister index"),
    ("▸$rax = REG_SEQUENCE undef $eax, %subreg.sub_32bit", "whole virtual register"),
    ("%0:gr64 = INSERT_SUBREG undef %0, ▸undef %0.sub_32bit, %subreg.sub_8bit", "more bits"),
    ("▸STATEPOINT $rsp, 0, 0, 0", "starts with its id"),
    ("▸STATEPOINT 0, 0, 0, 0, 2, 0, 2, 0, 2, 1, 2, 7, 2, 0, 2, 0, 0", "its GC map entries"),
    ("bb.1: | ▸early-clobber %0:gr32 = PHI undef %0, %bb.0", "a PHI's operand cannot"),
    ("%0:gr32 = MOV32ri 1 | $eax = COPY ▸killed %0 | bb.1: | %1:gr32 = PHI %0, %bb.0", "is read later"),
    ("bb.1: | %0:gr32 = PHI ▸%0, %bb.0", "every path"),
    ("bb.1: | liveins: ▸$eax | %0:gr32 = PHI undef %0, %bb.0", "while there are PHIs"),
    ("bb.1: | liveins: ▸$eflags", "not live out of %bb.0"),
    ("▸successors: %bb.1, %bb.1 | bb.1:", "twice"),
    ("liveins: $eflags | ▸JCC_1 %bb.0, 4, implicit $eflags", "past the end of the function"),
    (f"{DOWN} | ▸{DOWN}", "still open"),
    (f"{DOWN} | ▸ADJCALLSTACKUP64 4, 0, {STACK}", "set up with 8 bytes"),
    (f"{DOWN} | ▸RET 0", "returns while"),
    (f"{DOWN} | ▸bb.1: | {UP}", "call-frame-size must be 8"),
    ("▸bb.1 (call-frame-size 8):", "call-frame-size must be 0"),
    ("STACKMAP ▸implicit $rsp, implicit $rsp", "cannot be implicit"),
    (
        "%0:gr32_abcd = MOV32ri 1 | $eax = COPY killed %0 | ▸%0.sub_8bit = MOV8ri 1",
        "read after it was killed",
    ),
    ("liveins: ▸$noreg", "cannot be live-in"),
    ("$eax = COPY ▸$ebp", "neither defined nor live-in"),
    ("$eax = MOV32rm $rsp, 1, ▸debug-use $noreg, 0, $noreg", "cannot be 'debug-use'"),
    ("MOV32ri ▸1, 1", "must be a register that it defines"),
    ("▸ADD32ri implicit-def $eflags", "takes 3 operands"),
    (
        "$eax = MOV32rr ▸undef %0.sub_8bit:gr64_abcd",
        "that subregister is in gr8",
    ),
    ("%0:gr64 = INSERT_SUBREG undef %0, ▸$rsp, %subreg.sub_8bit", "more bits"),
    ("%0:gr64 = INSERT_SUBREG undef %0, ▸undef %1:gr32, %subreg.sub_8bit", "more bits"),
    (S64 + "%0:gr64 = INSERT_SUBREG undef %0, ▸%1, %subreg.sub_8bit", "more bits"),
    ("%0:gr64 = REG_SEQUENCE ▸1, 1", "must be a register"),
    ("▸%0:gr64 = REG_SEQUENCE undef %0, 1, implicit $rsp", "takes pairs"),
    ("%0:gr64 = REG_SEQUENCE undef %0, 1, ▸undef %0(tied-def 0), 1", "unless it is implicit"),
    ("%0:gr64 = COPY_LANEMASK ▸undef %0.sub_32bit, lanemask(0x1)", "subregister index"),
    (S64 + "%0:gr32 = COPY ▸%1", "cannot change the size"),
    (S64 + "$eax = COPY ▸%1.sub_32bit", "cannot have a subregister index"),
    ("▸$eax = PHI", "must define a virtual register"),
    ("bb.1: | ▸%0:gr32 = PHI 1, %bb.0", "takes pairs"),
    ("▸Int_eh_sjlj_setup_dispatch", "marked as a barrier"),
    (
        "successors: %bb.2 | liveins: $eflags | ▸JCC_1 %bb.2, 4, implicit $eflags | bb.1: | bb.2:",
        "to %bb.1, which is not among",
    ),
    (
        "%0:gr32 = MOV32ri 1 | $eax = COPY ▸killed %0 | bb.1: | successors: %bb.1, %bb.2 | JMP64r $rsp"
        " | bb.2: | $eax = COPY %0 | bb.3: | $eax = COPY %0",
        "is read later, on line 13",
    ),
    (
        "%0:gr32 = MOV32ri 1 | $eax = COPY ▸killed %0 | bb.1: | %1:gr32 = PHI %0, %bb.0 | $eax = COPY %0",
        "is read later, on line 10",
    ),
    (
        f"%0:gr32 = NEG32r undef %0, {FLAGS} | BUNDLE {{ | %1:gr32 = NEG32r ▸%0, {FLAGS} | }}",
        "must be its def's register",
    ),
    ("▸" + statepoint("2, 0, 2, 1, undef %0"), "tied to one of its GC pointers"),
    ("▸" + statepoint("2, 1, undef %0(tied-def 0), 2, 1, undef %0"), "tied to one of its GC pointers"),
    (statepoint("2, 0, 2, 2, undef %0, ▸undef %0(tied-def 0)"), "its first GC pointers"),
    (f"▸bb.1: | {DOWN} | JMP_1 %bb.1", "but from %bb.1 with a call frame of 8 bytes"),
]


def text_of(body, keys=LIVE):
    lines = (line if line.lstrip("▸").startswith("bb.") else f"  {line}" for line in body.split(" | "))
    return mir("\n".join(["bb.0:", *lines]), keys, "x86_64")


@pytest.mark.parametrize(("body", "message"), FAULTS)
def test_each_fault_has_its_place_and_reason(body, message):
    marked = text_of(body)
    error = m.check(marked.replace("▸", ""), llvm=22)[0]
    before = marked[: marked.index("▸")]
    assert message in error.message
    assert (error.line, error.column) == (before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1)
    assert m.check(text_of(body, f"{LIVE}\nfailedISel: true").replace("▸", ""), llvm=22) == []


@needs("llc-22")
@pytest.mark.parametrize("body", [body for body, _ in FAULTS])
def test_llcs_verifier_agrees(body):
    assert (
        b"Bad machine code"
        in run_llc(text_of(body).replace("▸", ""), "-mtriple=x86_64", "-run-pass=none").stderr
    )


@needs("llc-22")
@pytest.mark.parametrize(
    "body",
    [
        "$rax = COPY $rsp",
        "liveins: $rcx | $al = COPY $cl",
        "liveins: $cl | $rax = COPY $rcx",
        "liveins: $ebx | CALL64r undef $rax, csr_64 | $eax = COPY $ebx",
        "$eax = MOV32ri implicit-def $rax, 1",
        "%0:gr32_abcd = MOV32ri 1 | $al = COPY %0.sub_8bit",
        "successors: %bb.1 | JMP64r undef $rax | bb.1:",
        "$eax = MOV32ri 1, implicit undef $eax(tied-def 0)",
        "BUNDLE :: (load (s8)) { | $al = MOV8rm $rsp, 1, $noreg, 0, $noreg | }",
        "STATEPOINT 0, 0, 0, 0, 2, 0, 2, 0, 2, 1, 2, 7, 2, 0, 2, 0, 2, 0",
        f"{DOWN} | bb.1 (call-frame-size 8): | {UP}",
        statepoint("2, 0, 2, 1, undef %0(tied-def 0)"),
        statepoint("2, 1, 2, 7, 2, 3, 2, 0, undef %0(tied-def 0), undef %0"),
        f"%0:gr32 = MOV32ri 1 | BUNDLE {{ | %1:gr32 = NEG32r %0, {FLAGS} | }}",
        "%0:gr64 = INSERT_SUBREG undef %0, undef %1:gr8, %subreg.sub_8bit",
        "%0:gr64 = REG_SEQUENCE undef %1:gr32, %subreg.sub_32bit",
        "%0:gr64 = COPY_LANEMASK undef %0, lanemask(0x1)",
        S32 + "$eax = COPY %0 | %1:_(s32) = COPY %0",
        'INLINEASM &"", 0, implicit $rsp',
        "dead %0:gr32 = MOV32ri 1",
        f"%0:gr32 = MOV32ri 1 | BUNDLE {{ | %1:gr32 = NEG32r $noreg, {FLAGS} | }}",
        S32 + "bb.1: | %1:_(s32) = G_PHI %0, %bb.0",
        "bb.1: | liveins: $hax",
        'successors: %bb.1 | INLINEASM_BR &"", 1, 13, %bb.1 | bb.1:',
        "successors: %bb.1, %bb.2 | bb.1: | RET 0 | bb.2 (landing-pad):",
        "liveins: $eflags | bb.1: | liveins: $eflags, $rsp, $fpsw, $eax | NOOP",
    ],
)
def test_no_false_alarm(body):
    assert llc(text_of(body), "-mtriple=x86_64")
    assert [
        each
        for each in m.check(text_of(body), llvm=22)
        if each.code != "bad-live-in" or each.severity == "error"
    ] == []


@pytest.mark.parametrize(
    "body",
    ["$eax = COPY 1", "%0:gr64 = INSERT_SUBREG undef %0, 0, 1", "%0:gr64 = COPY_LANEMASK undef %0, 1"],
)
def test_no_verdict_where_llc_reads_an_operand_without_asking_its_kind(body):
    assert m.check(text_of(body), llvm=22) == []


GUARD = """
frameInfo: { stackSize: 16, stackProtector: '%stack.0' }
stack: [ { id: 0, offset: -16, size: 8 }, { id: 1, offset: -8, size: 8 } ]
"""
PERSONALITY = "declare i32 @__gxx_personality_v0()\n  define void @f() personality ptr @__gxx_personality_v0"


@needs("llc-22")
@pytest.mark.parametrize(
    ("body", "keys", "message"),
    [
        ("NOOP", GUARD, "%stack.1 must lie wholly below the stack protector"),
        ("RET 0, $eax", f"{LIVE}\nfailsVerification: true", "neither defined nor live-in"),
        ("%0:gr32 = MOV32ri 1 | bb.1: | %1:gr32 = PHI %0, %bb.0", "", "needs 'tracksRegLiveness: true'"),
        (f"{DOWN} | {UP}", "isSSA: false", "needs 'adjustsStack: true'"),
        (S32 + "NOOP", "selected: true", "is 'selected'"),
        (f"%0:gr32 = NEG32r %stack.0, {FLAGS}", "stack: [ { id: 0, size: 4 } ]", "as it is tied"),
        (S32 + "NOOP", "regBankSelected: true", "needs a bank"),
        ("%0:gpr(s128) = G_IMPLICIT_DEF", "", "too large for the bank"),
        (
            "successors: %bb.1, %bb.2 | bb.1 (landing-pad): | RET 0 | bb.2 (landing-pad):",
            "",
            "several landing",
        ),
        ("bb.1 (ir-block-address-taken %ir-block.a):", "", "no blockaddress"),
    ],
)
def test_rules_that_depend_on_keys_or_the_ir(body, keys, message):
    ir = f"--- |\n  {PERSONALITY} {{\n    br label %a\n  a:\n    ret void\n  }}\n...\n---\n"
    text = text_of(body, keys).replace("---\n", ir)
    assert message in m.check(text, llvm=22)[0].message
    assert b"Bad machine code" in run_llc(text, "-mtriple=x86_64", "-run-pass=none").stderr


@needs("llc-22")
def test_an_implicit_operand_that_has_all_the_units_counts_as_a_def():
    text = mir("$v20m2 = VMV2R_V $v14m2, implicit $vtype, implicit undef $v13_v14_v15", LIVE, "riscv64")
    assert llc(text, "-mtriple=riscv64", "-mattr=+v") and m.check(text, llvm=22) == []
    assert [each.code for each in m.check(text.replace("_v15", ""), llvm=22)] == ["undefined-register"]


def test_many_registers_across_many_blocks():
    def work(count):
        defs = "".join(f"%{n}:gr32 = MOV32ri 1 | " for n in range(count))
        back = "JCC_1 %bb.{}, 4, implicit undef $eflags"
        uses = "".join(f"bb.{n + 1}: | $eax = COPY %{n} | {back.format(n or 1)} | " for n in range(count))
        return text_of(f"{defs}$eax = COPY killed %{count - 1} | {uses}bb.{count + 1}:")

    small, large = (calls_made(lambda: m.check(work(count), llvm=22)) for count in (100, 1000))  # noqa: B023
    assert large < 12 * small
    [error] = m.check(work(5000), llvm=22)
    assert error.message == "%4999 is killed here, but is read later, on line 20006"


def test_a_statepoint_has_no_negative_count():
    """llc crashes on it, and so cannot be the judge."""
    text = mir("STATEPOINT 0, 0, 0, 0, 2, 0, 2, 0, 2, -1, 2, 0, 2, 0, 2, 0")
    [found] = m.check(text, llvm=22, triple="x86_64")
    assert "its deoptimization arguments" in found.message


def test_tables():
    target = m.find_target("x86_64")
    load, file = target.opcode("MOV32rm"), target.register_file
    assert (
        load.operand(0).classes,
        load.operand(1).role,
        target.opcode("G_ADD").operand(1).type_variable,
    ) == (("gr32",), "address", 0)
    assert "$eax" in target.registers and "%subreg.sub_8bit" in target.subregister_indices
    assert (file.index("sub_8bit_hi").offset, file.register_class("gr32").sizes) == (8, (32,))
    assert "gr32_abcd" in file.register_class("gr32").subclasses and "al" in file.subregisters("$rax")
    assert "rbx" in file.preserved("csr_64") and "rsp" in file.always_reserved


def test_a_suggestion_finds_transposed_letters_and_is_left_out_in_a_tie():
    assert (
        "did you mean 'MOV32ri'? If so, use --rename MVO32ri=MOV32ri"
        in m.check(text_of("$eax = MVO32ri 1"), llvm=22)[0].message
    )
    assert "did you mean" not in m.check(text_of("$eax = MVO32ri $ecx, 1, 2"), llvm=22)[0].message
    assert "did you mean" not in m.check(text_of("$eax = MOV32rx $ecx"), llvm=22)[0].message
    assert [each.severity for each in m.check(text_of("MVO32ri"))] == ["warning"]
