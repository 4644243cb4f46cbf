"""What --fix mends, with llc as the judge."""

import json

import pytest
from support import CHECKED, changed_lines, command, from_ir, llc, mir, needs, passes, read, run_llc
from test_verifier import DOWN, LIVE, P0, S32, UP, text_of

import mirparse as m

PACKET = "successors: %bb.1, %bb.2\nBUNDLE {\nJ2_jumpt $p0, %bb.2, implicit-def $pc\n}"
IR = '--- |\n  define void @f() "target-features"="FEATURES" {\n  "a b":\n    ret void\n  }\n  !0 = !{}\n'
CALL = "JMP_1 %bb.2 | bb.2: | CALL64r undef $rdi, csr_64 | bb.1:"
FIXES = [
    ("NOOP", "hasEHCatchret: true", "hasEHContTarget: true", ""),
    ("NOOP", "frameInfo:\n  savePoint: ''", "savePoint: []", ""),
    ("NOOP", "frameInfo:\n  savePoint: '%bb.0'", "- point:           '%bb.0'", ""),
    (
        "NOOP",
        "debugValueSubstitutions: [ { srcinst: 1, srcop: 0, dstinst: 2, dstop: 0 } ]",
        "dstop: 0, subreg: 0",
        "",
    ),
    ("bb.1 (address-taken):", "", "bb.1 (machine-block-address-taken):", ""),
    ("bb.1.a b:", "", 'bb.1 (%ir-block."a b"):', ""),
    ("$eax = MOV32r0", "", "$eax = MOV32r0 implicit-def $eflags", ""),
    ("killed $eax = MOV32ri 1", "", "dead $eax = MOV32ri 1", ""),
    (f"{DOWN} | bb.1: | {UP}", "", "bb.1 (call-frame-size 8):", ""),
    ("%0:gr32 = MOV32ri 1 | $eax = COPY killed %0 | $ebx = COPY %0", LIVE, "$eax = COPY %0", ""),
    ("%0:gr32 = MOV32ri 1 | bb.1: | $eax = COPY killed %0 | JMP_1 %bb.1", LIVE, "$eax = COPY %0", ""),
    (CALL, "callSites: [ { bb: 2, offset: 0 } ]", "{ bb: 1, offset: 0 }", ""),
    (P0 + "%0:_(s8) = G_LOAD %2 :: (load 1 + 4)", "", "(load 1 from unknown-address + 4)", ""),
    ("nomerge NOOP", "", "    NOOP", "'nomerge'"),
    ("NOOP mmra !0", "", "    NOOP", "mmra"),
    ("NOOP pre-instr-symbol <mcsymbol a b>", "", '<mcsymbol "a b">', ""),
    ("CFI_INSTRUCTION restore <mcsymbol L>$rbx", "", "restore $rbx", "the label"),
    (P0 + "%0:_(s8) = G_LOAD %2 :: (load (s8), !tbaa <0x1234>)", "", ":: (load (s8))", "!tbaa"),
    (S32 + "%1:_(s32), %2:_ = G_SDIVREM %0, %0", "", "%2:_(s32) = G_SDIVREM", ""),
    ("%0:_(s32) = G_FCONSTANT float 1.000000e-01", "", "float 0x3FB99999A0000000", ""),
    ('INLINEASM &"", 1, 65546 /* regdef:GR32 */, def %0:gr32', "", "/* regdef:GR32 */", ""),
    (
        'INLINEASM &"", sideeffect attdialect, regdef:GR32, def %0:gr32',
        "",
        "1 /* sideeffect attdialect */",
        "",
    ),
]


@pytest.mark.parametrize(("body", "keys", "new", "dropped"), FIXES)
def test_a_fix_is_small_says_what_it_drops_and_is_done_once(body, keys, new, dropped):
    text = IR.replace("FEATURES", "+sse") + text_of(body, keys).partition("\n")[2]
    fixed = m.fix(text, triple="x86_64")
    changes = changed_lines(text, fixed.text)
    assert (fixed.remaining, len(changes) <= 3, new in changes[-1]) == ([], True, True)
    assert (dropped in "".join(fixed.dropped)) and bool(dropped) == bool(fixed.dropped)
    assert m.fix(fixed.text, triple="x86_64")[:2] == (fixed.text, 0)


@needs("llc-22")
@pytest.mark.parametrize(("body", "keys"), [each[:2] for each in FIXES])
def test_llc_loads_what_is_fixed(body, keys):
    text = IR.replace("FEATURES", "+sse,") + text_of(body, keys).partition("\n")[2]
    assert llc(m.fix(text, triple="x86_64").text, "-mtriple=x86_64", "-emit-call-site-info")


@needs("llc-22")
def test_directives_follow_a_fix():
    checks = ["hasEHCatchret: true", "bb.0 (address-taken):", "$eax = MOV32r0{{$}}"]
    body = "bb.0 (address-taken):\n" + "".join(f"  ; CHECK: {each}\n" for each in checks) + "  $eax = MOV32r0"
    assert passes(m.fix(CHECKED + mir(body, "hasEHCatchret: true")).text)


@needs("llc-22")
@pytest.mark.parametrize(
    ("triple", "body", "keys", "dropped"),
    [
        ("powerpc64le", 'INLINEASM &"", 1\n$x3 = COPY $x2', LIVE, "reserved for the TOC pointer"),
        ("powerpc64-aix", "$x3 = COPY $x2", LIVE, "reserved for the TOC pointer"),
        (
            "hexagon",
            "BUNDLE {\nJ2_jump &g, hexagoncsr, implicit-def $pc\n}",
            "callSites: [ { bb: 0, offset: 1 } ]",
            "tail call",
        ),
        ("hexagon", "BUNDLE {\nJ2_call &g, hexagoncsr\n}", "callSites: [ { bb: 0, offset: 0 } ]", ""),
        ("hexagon", f"bb.0:\n{PACKET}\nCFI_INSTRUCTION offset $r31, -4\nbb.1:\nbb.2:", "", ""),
        ("hexagon", '$r0 = L2_loadri_io $r0, 0 :: (load (s32) from custom "Crash")', "", "Crash"),
    ],
)
def test_what_llc_writes_for_other_targets_is_fixed(triple, body, keys, dropped):
    fixed = m.fix(mir(body, keys, triple))
    assert (fixed.mended, fixed.remaining, dropped in "".join(fixed.dropped)) == (1, [], True)
    assert llc(fixed.text, f"-mtriple={triple}", "-emit-call-site-info")


@needs("llc-22")
def test_several_cfi_directives_move_on_together():
    directives = "CFI_INSTRUCTION offset $r31, -4\nCFI_INSTRUCTION offset $r30, -8"
    fixed = m.fix(mir(f"bb.0:\n{PACKET}\n{directives}\nbb.1:\nbb.2:", triple="hexagon"))
    [function] = m.parse(llc(fixed.text, "-mtriple=hexagon")).functions
    assert "\n".join(map(str, function.blocks[1].instructions)) == directives


TAKES_AN_ADDRESS = b"@g = global i32 0\ndefine ptr @f() {\n  ret ptr @g\n}"


@needs("llc-22")
def test_a_global_in_the_constant_pool_is_wrapped_in_a_cast_that_llc_folds():
    printed, _ = from_ir(TAKES_AN_ADDRESS, "-mtriple=thumbv6m", "-stop-after=finalize-isel")
    assert run_llc(printed, "-mtriple=thumbv6m", "-run-pass=none").returncode
    fixed = m.fix(printed, triple="thumbv6m")
    assert (fixed.mended, fixed.dropped, fixed.remaining) == (1, [], [])
    assert "'ptr @g'" in llc(fixed.text, "-mtriple=thumbv6m")
    for lost in ("ptr @0'", "ptr @h'"):
        [error] = m.fix(printed.replace("ptr @g'", lost), triple="thumbv6m").remaining
        assert error.code == "write-only"


@needs("llc-22")
@pytest.mark.parametrize("first", [0, 1])
def test_the_scavenging_slot_is_numbered_by_its_position(first):
    stack = f"stack: [ {{ id: {first}, size: 8 }}, {{ id: 5, size: 4 }} ]"
    body = "\n".join(f"$vgpr0 = V_MOV_B32_e32 %stack.{each}, implicit $exec" for each in (first, 5))
    text = mir(body, f"{stack}\nmachineFunctionInfo: {{ scavengeFI: '%stack.5' }}", "amdgcn")
    assert b"invalid frame index" in run_llc(text, "-mtriple=amdgcn", "-run-pass=none").stderr
    [function] = m.parse(llc(m.fix(text).text, "-mtriple=amdgcn")).functions
    assert function.machine_function_info["scavengeFI"] == "%stack.1"
    assert [function.resolve(each.operands[1]).size for each in function.instructions()] == [8, 4]
    [error] = m.fix(text.replace("'%stack.5'", "'%stack.7'")).remaining
    assert "position in 'stack'" in error.message


@needs("llc-22")
@pytest.mark.parametrize("triple", ["sparc", "ve", "avr"])
def test_a_target_flag_without_a_name_is_left_and_explained(triple):
    printed, _ = from_ir(TAKES_AN_ADDRESS, f"-mtriple={triple}", "-stop-after=livedebugvalues")
    fixed = m.fix(printed, triple=triple)
    assert fixed.text == printed and {each.code for each in fixed.remaining} == {"write-only"}
    assert "the flag's value is lost" in fixed.remaining[0].message


def test_a_near_name_is_not_fixed():
    assert m.fix(text_of("MVO32ri")).text == text_of("MVO32ri")


def test_the_command_prints_a_patch_writes_and_gives_edits(tmp_path):
    (path := tmp_path / "t.mir").write_text(text := text_of("$eax = MOV32r0 | NOOP | nomerge NOOP"))
    arguments = [path, "--check", "--llvm", "22"]
    lines = text.splitlines(keepends=True)
    for diagnostic in reversed(json.loads(command(*arguments, "--json").out)["diagnostics"]):
        [edit] = diagnostic["fix"]["edits"]
        lines[edit["line"] - 1 : edit["end_line"] - 1] = [edit["text"]]
    done = command(*arguments, "--fix")
    assert ("+    NOOP" in done.out, "dropped 'nomerge'" in done.err, read(path)) == (True, True, text)
    assert command(*arguments, "--fix", "-i").returncode == 0
    assert read(path) == "".join(lines)


def test_a_folder_counts_apart_what_is_meant_to_fail_or_names_no_target(tmp_path):
    (tmp_path / "fails.mir").write_text(text_of("NOPE").replace("llc", "not llc"))
    (tmp_path / "any.mir").write_text(mir("NOOP"))
    done = command(tmp_path, "--check", "--llvm", "22")
    assert (done.returncode, done.err) == (
        0,
        "2 files checked, 0 with errors (and 1 meant to fail, 1 name no target)\n",
    )
    assert [command(path, "--check", "--llvm", "22").returncode for path in tmp_path.iterdir()] == [1, 1]
