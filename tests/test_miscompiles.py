"""A pass is accused where an instruction reads another value, and nowhere else."""

import json
import re

import pytest
from support import CORPUS, command, compiled, from_ir, function, mir, needs, read

import mirparse as m

KEYS = """
tracksRegLiveness: true
stack:
  - { id: 0, type: spill-slot, size: 4 }
  - { id: 1, type: spill-slot, size: 4 }
"""
PIECES = {
    r"spill (\d) (\S+)": r"MOV32mr %stack.\1, 1, $noreg, 0, $noreg, \2 :: (store (s32) into %stack.\1)",
    r"reload (\d)": r"MOV32rm %stack.\1, 1, $noreg, 0, $noreg :: (load (s32) from %stack.\1)",
    r"(volatile )?put (\w) (\S+)": r"MOV32mr $rip, 1, $noreg, @\2, $noreg, \3 :: (\1store (s32) into @\2)",
    r"(volatile )?get (\w)": r"MOV32rm $rip, 1, $noreg, @\2, $noreg :: (\1load (s32) from @\2)",
    r"(ADD|SUB|IMUL) (\S+) (\S+)": r"\g<1>32rr \2, \3, implicit-def $eflags",
    r"test (\S+)": r"TEST32rr \1, \1, implicit-def $eflags",
    r"if (\d) (\d)": r"JCC_1 %bb.\1, \2, implicit $eflags",
    "call": "CALL64pcrel32 @g, csr_64, implicit $rsp, implicit-def $rsp",
    "ret": "RET 0, $eax",
}


def x86(text):
    """Statements part at a semicolon, and a few words stand for long instructions."""
    lines = ["bb.0:", "  liveins: $edi, $esi"]
    for line in re.split(r"\s*;\s*", text.strip()):
        for short, long in PIECES.items():
            line = re.sub(rf"(?<![\w(]){short}$", long, line)
        lines.append(line if line.startswith("bb.") else f"  {line}")
    return "\n".join(lines)


def validated(old, new, pass_name=None, keys=KEYS, spelled=x86, triple="x86_64"):
    return m.validate(*(function(spelled(each), keys, triple) for each in (old, new)), pass_name)


def said(found):
    return [
        [each.message, *(re.sub(r" on line \d+", "", note.message) for note in each.notes)]
        for each in found.diagnostics
    ]


DIFFERENCE = "%0:gr32 = COPY $edi; %1:gr32 = COPY $esi; call; %2:gr32 = SUB %0 %1; $eax = COPY %2; ret"
SPILLED = "spill 0 $edi; spill 1 $esi; call; $eax = reload 0; $ecx = reload {}; $eax = SUB $eax $ecx; ret"


def test_a_reload_from_the_wrong_slot_has_its_witness():
    assert said(validated(DIFFERENCE, SPILLED.format(0), "greedy")) == [
        [
            "after greedy, SUB32rr reads another value in f",
            "before, it read what $esi holds on entry, through %1, which is written",
            "now it reads what $edi holds on entry, through %stack.0, which is stored",
        ]
    ]
    assert validated(DIFFERENCE, SPILLED.format(1), "greedy") == ([], 7, 0)


LOOP = """%0:gr32 = COPY $edi; %1:gr32 = COPY $esi;
    bb.1:; successors: %bb.1, %bb.2; %2:gr32 = PHI %0, %bb.0, %3, %bb.1; %3:gr32 = PHI %1, %bb.0, %2, %bb.1;
    put a %2; test %3; if 1 5; bb.2:; RET 0"""
SWAPPING = """%4:gr32 = COPY $edi; %5:gr32 = COPY $esi; bb.1:; successors: %bb.1, %bb.2; {}; bb.2:; RET 0"""
CHOICE = "test $edi; if 2 4; bb.1:; put a $edi; JMP_1 %bb.3; bb.2:; put b $esi; bb.3:; $eax = COPY $esi; ret"
DUPLICATED = (
    "test $edi; if 2 5; bb.1:; put b $esi; $eax = COPY {}; ret; bb.2:; put a $edi; $eax = COPY $esi; ret"
)

# The function before a pass, what the pass may make of it, what it may not, and the instruction to accuse.
CASES = {
    "a value is kept in a register that a call clobbers": (
        DIFFERENCE,
        "$ebx = COPY $edi; $ebp = COPY $esi; call; $ebx = SUB $ebx $ebp; $eax = COPY $ebx; ret",
        "$ebx = COPY $edi; $ecx = COPY $esi; call; $ebx = SUB $ebx $ecx; $eax = COPY $ebx; ret",
        "SUB32rr",
    ),
    "operands are swapped that do not commute": (
        "%0:gr32 = ADD $edi $esi; %1:gr32 = SUB %0 $esi; put a %1; RET 0",
        "%0:gr32 = ADD $esi $edi; %1:gr32 = SUB %0 $esi; put a %1; RET 0",
        "%0:gr32 = ADD $esi $edi; %1:gr32 = SUB $esi %0; put a %1; RET 0",
        "SUB32rr",
    ),
    "a constant is made again between a test and its branch": (
        "%0:gr32 = MOV32r0 implicit-def dead $eflags; test $edi; if 2 4; bb.1:; put a %0; bb.2:; RET 0",
        "test $edi; if 2 4; bb.1:; %0:gr32 = MOV32r0 implicit-def dead $eflags; put a %0; bb.2:; RET 0",
        "test $edi; %0:gr32 = MOV32r0 implicit-def dead $eflags; if 2 4; bb.1:; put a %0; bb.2:; RET 0",
        "JCC_1",
    ),
    "PHIs that swap are lowered one after the other": (
        LOOP,
        SWAPPING.format(
            "%2:gr32 = COPY %4; %3:gr32 = COPY %5; put a %2; test %3; %4 = COPY %3; %5 = COPY %2; if 1 5"
        ),
        SWAPPING.format("put a %4; test %5; %4 = COPY %5; %5 = COPY %4; if 1 5"),
        "MOV32mr",
    ),
    "a duplicated tail reads another register": (
        CHOICE,
        DUPLICATED.format("$esi"),
        DUPLICATED.format("$edi"),
        "RET",
    ),
    "a folded reload": (
        DIFFERENCE,
        *(
            "spill 0 $edi; spill 1 $esi; call; $eax = reload 0; $eax = SUB32rm $eax, "
            f"%stack.{n}, 1, $noreg, 0, $noreg, implicit-def $eflags :: (load (s32) from %stack.{n}); ret"
            for n in (1, 0)
        ),
        "SUB32rm",
    ),
    "a load crosses a store to the same place": (
        "put a $edi; put b $esi; $eax = get a; ret",
        "put a $edi; $eax = get a; put b $esi; ret",
        "$eax = get a; put a $edi; put b $esi; ret",
        "MOV32rm has crossed a store",
    ),
    "a volatile access is reordered": (
        "$eax = volatile get a; put c $edi; volatile put b $esi; ret",
        "put c $edi; $eax = volatile get a; volatile put b $esi; ret",
        "volatile put b $esi; $eax = volatile get a; put c $edi; ret",
        "the volatile store to @b is reordered",
    ),
    "a volatile access is lost": (
        "$ecx = get b; $edx = volatile get a; RET 0",
        "$edx = volatile get a; RET 0",
        "$ecx = get b; RET 0",
        "the volatile load from @a is lost",
    ),
    "a volatile access is repeated": (
        "%0:gr32 = volatile get a; put b %0; call; put c %0; RET 0",
        "$ebx = volatile get a; put b $ebx; call; put c $ebx; RET 0",
        "$eax = volatile get a; put b $eax; call; $eax = volatile get a; put c $eax; RET 0",
        "the volatile load from @a is repeated",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_wrong_result_of_a_pass_is_told_from_the_right_one(case):
    old, right, wrong, accused = CASES[case]
    assert said(validated(old, right, "greedy")) == []
    [[message, *_]] = said(validated(old, wrong, "greedy"))
    assert message.startswith(f"after greedy, {accused}")


def test_lanes_are_followed_through_a_tuple():
    def aarch64(text):
        return "bb.0:\n  liveins: $d0, $d1\n  " + text.replace("; ", "\n  ") + "\n  RET_ReallyLR implicit $d0"

    old = "%0:fpr64 = COPY $d0; %1:fpr64 = COPY $d1; "
    old += "%2:dd = REG_SEQUENCE %0, %subreg.dsub0, %1, %subreg.dsub1; $d0 = COPY %2.dsub1"
    new = "undef %2.dsub0:dd = COPY $d0; %2.dsub1:dd = COPY $d1; $d0 = COPY %2.dsub{}"
    right, wrong = (
        validated(old, new.format(n), None, "tracksRegLiveness: true", aarch64, "aarch64") for n in (1, 0)
    )
    assert (len(right.diagnostics), len(wrong.diagnostics)) == (0, 1)


def test_a_folded_reload_reads_no_more_lanes_than_the_register_did():
    made = "undef %0.sub_32bit:gr64 = MOV32ri 2; %1:gr32 = COPY $edi"
    spill = "MOV64mr %stack.0, 1, $noreg, 0, $noreg, %0 :: (store (s64) into %stack.0)"
    folded = "ADD32rm %1, %stack.0, 1, $noreg, 0, $noreg, implicit-def $eflags :: (load (s32) from %stack.0)"
    old = f"{made}; %1 = ADD %1 %0.sub_32bit; $eax = COPY %1; ret"
    assert said(validated(old, f"{made}; {spill}; %1 = {folded}; $eax = COPY %1; ret", "greedy")) == []


def test_a_subregister_is_the_low_lanes_whatever_its_masks():
    body = "bb.0:\n  liveins: $d1, $x0\n  {0}{1} = SUBREG_TO_REG 0, $d1, %subreg.dsub\n  STRQui {0}, $x0, 0"
    old, new = body.format("%0", ":fpr128"), body.format("$q1", "")
    assert said(validated(old, new, "regallocfast", "tracksRegLiveness: true", str, "aarch64")) == []
    last = new.replace("SUBREG_TO_REG 0, $d1, %subreg.dsub", "KILL $d1").replace("$q1 =", "$d1 =")
    assert said(validated(new, last, "postrapseudos", "tracksRegLiveness: true", str, "aarch64")) == []


def test_a_predicated_def_keeps_the_old_value():
    start = "bb.0:\n  liveins: $r0, $r1\n  $r2 = A2_tfrsi 0\n  $r3 = A2_tfrsi 1\n"
    rest = "bb.1:\n  liveins: $r1, $r3\n  $r2 = S2_clb $r1\n"
    end = "  $d0 = A2_tfrp $d1\n  PS_jmpret $r31, implicit $d0"
    early = "  $d0 = A2_tfrpt undef $p0, $d1, implicit $d0\n  PS_jmprett undef $p0, $r31, implicit $d0\n"
    old = f"{start}  J2_jumpt undef $p0, %bb.2\n{rest}bb.2:\n  liveins: $d1\n{end}"
    new = start.replace("\n", "\n  successors: %bb.1\n", 1) + early + rest + end
    assert said(validated(old, new, "if-converter", "tracksRegLiveness: true", str, "hexagon")) == []


def test_what_is_computed_in_a_new_way_is_unknown():
    old = "%0:gr32 = ADD $edi $edi; put a %0; RET 0"
    found = validated(old, "%0:gr32 = SHL32ri $edi, 1, implicit-def $eflags; put a %0; RET 0", "a-forks-pass")
    assert not found.diagnostics and found.unknown


def test_what_stays_is_checked_in_a_pass_that_computes_anew():
    old = "$eax = ADD $edi $esi; put a $eax; RET 0"
    new = "$eax = ADD $edi $esi; {} = frame-setup MOV32ri 4096; put a $eax; RET 0"
    right, wrong = (validated(old, new.format(each), "a-forks-pass") for each in ("$ecx", "$eax"))
    assert not right.diagnostics and said(wrong)[0][2] == "now it reads the result of MOV32ri"


def test_a_branch_that_decides_nothing_may_go():
    rest = "test $esi; if 4 4; bb.3:; put a $edi; bb.4:; RET 0"
    assert not validated(f"test $edi; if 2 5; bb.1:; bb.2:; {rest}", rest, "branch-folder").diagnostics


def test_a_branch_between_twins_may_go_though_the_next_tests_the_same():
    rest = "test $esi; if 5 5; bb.4:; put b $esi; RET 0; bb.5:; put a $esi; RET 0"
    old = f"test $esi; if 2 5; bb.1:; put a $edi; JMP_1 %bb.3; bb.2:; put a $edi; bb.3:; {rest}"
    assert not validated(old, f"put a $edi; {rest}", "branch-folder").diagnostics


def test_a_branch_may_be_split_in_two():
    start, rest = (
        "%0:gr32 = COPY $edi; %1:gr32 = COPY $esi",
        "bb.1:; bb.2:; %3:gr32 = PHI {}; put a %3; RET 0",
    )
    old = f"{start}; %2:gr32 = ADD %0 %1; if 2 5; {rest.format('%0, %bb.1, %1, %bb.0')}"
    new = (
        f"{start}; test %0; if 2 5; bb.3:; test %1; if 2 5; {rest.format('%0, %bb.1, %1, %bb.0, %1, %bb.3')}"
    )
    assert not validated(old, new, "a-forks-pass").diagnostics


def test_a_folded_reload_may_look_like_a_plain_one():
    start = "%0:gr32 = COPY $edi; %1:gr32 = NOT32r %0; put a %1"
    end = "%3:gr32 = NOT32r %2; put b %3; RET 0"
    folded = "%2:gr32 = IMUL32rmi %stack.0, 1, $noreg, 0, $noreg, 7, implicit-def $eflags"
    old = f"{start}; call; %2:gr32 = IMUL32rri %0, 7, implicit-def $eflags; {end}"
    new = f"{start}; spill 0 %0; call; {folded} :: (load (s32) from %stack.0); {end}"
    assert not validated(old, new, "greedy").diagnostics


def test_a_fault_is_reported_at_its_cause_alone():
    uses = "$ecx = ADD $eax $esi; put a $ecx; put b $eax; ret"
    assert (
        len(validated(f"$eax = COPY $edi; {uses}", f"$eax = COPY $esi; {uses}", "machine-cp").diagnostics)
        == 1
    )


def test_functions_need_a_target():
    with pytest.raises(LookupError):
        m.validate(function("RET"), function("RET"))


def test_two_files(tmp_path):
    for name, text in ("old", DIFFERENCE), ("right", SPILLED.format(1)), ("wrong", SPILLED.format(0)):
        (tmp_path / name).write_text(mir(x86(text), KEYS, "x86_64"))
    (tmp_path / "other").write_text(read(tmp_path / "wrong").replace("name: f", "name: h"))
    right, wrong, other = (
        command("old", "--check", "--diff", each, cwd=tmp_path) for each in ("right", "wrong", "other")
    )
    assert right.returncode == 0 and "nothing found, which is no proof; 100% of the instructions" in right.err
    assert wrong.returncode == 1 and wrong.err.startswith("wrong:16:26: error: SUB32rr reads another value")
    assert other.returncode == 2 and "[not-compared]" in other.err


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    ir = compiled(read(CORPUS / "sources/probes.c"), "riscv64-linux", "-fstack-clash-protection")
    (log := tmp_path_factory.mktemp("probes") / "llc.log").write_text(from_ir(ir, "-print-after-all")[1])
    return log


@needs("clang-22")
def test_a_real_fault_is_found_in_a_log(probes):
    done = command(probes, "--check", "--json")
    found = {(each["code"], each["function"], each["pass"]) for each in json.loads(done.out)["diagnostics"]}
    assert (done.returncode, found) == (1, {("miscompile", "mix", "prologepilog")})
    assert command(probes, "--check", "--pass", "machine-sink").returncode == 0
    rows = map(json.loads, command(probes, "--passes", "--check", "--json").out.splitlines())
    assert [row["pass"] for row in rows if row["faults"]] == ["prologepilog"]


@needs("clang-22")
@pytest.mark.parametrize("target", ["x86_64", "aarch64", "riscv64", "thumbv7em", "powerpc64le"])
def test_no_false_alarm_on_what_llc_gets_right(target):
    source = read(CORPUS / "sources/mixed.c") + read(CORPUS / "sources/spills.c")
    log = from_ir(compiled(source, target), "-print-after-all")[1]
    done = command("-", "--check", "--llvm", "22", "--triple", target, input=log.encode())
    assert done.returncode == 0, done.err
    assert int(re.search(r"(\d+)% of the instructions compared", done.err)[1]) > 90


CATCHES = """int f(int);
int t(int *p, int n) {
  int s = 0;
  while (n--) try { s += f(p[n]); } catch (long l) { s ^= l; if (!l) break; } catch (...) { s++; }
  return s;
}"""
STORES_IF = "void f(int **p, int *q, int n) { do { if (*p[0] > n) *q = n; } while ((p = (int **)p[1])); }"
RECOVERS = "int g(int); int f(int n) { try { n = g(n); } catch (...) { n = g(2); } return g(n); }"
UNWINDS = """struct Guard { Guard(int); ~Guard(); };
int g(int);
int f(int n) { try { Guard a(n); Guard b(n = g(n)); n = g(n); } catch (...) { n = g(n); } return n; }"""
SELECTS = (
    "double f(double a, double b, int n) { while (n--) { a = a * b - n; if (a > b) b /= a; } return a - b; }"
)


@needs("clang-22")
@pytest.mark.parametrize(
    ("target", "source"),
    [
        ("mips-linux", CATCHES),  # a pad lists no live-ins once delay slots are filled
        ("sparc-linux", CATCHES),  # the unwinder sets registers that calls preserve
        ("x86_64-windows-msvc", CATCHES),  # a block goes to several pads
        ("mips-linux", "char f(char *p, char v) { return __atomic_fetch_add(p, v, 5); }"),
        ("thumbv6m-none-eabi", SELECTS),  # a split block's branch moves to a new one
        ("hexagon", STORES_IF),  # a block absorbs its successors, and takes over their branch
        ("i686-windows-msvc", RECOVERS),  # a funclet returns to a pad
        ("armv7-apple-ios9", UNWINDS),  # one block dispatches to all pads
    ],
)
def test_no_false_alarm_on_what_only_some_targets_do(target, source):
    log = from_ir(compiled(source, target, language="c++"), "-print-after-all")[1]
    done = command("-", "--check", "--llvm", "22", input=log.encode())
    assert done.returncode == 0, done.err


def test_the_first_pass_that_breaks_a_rule_of_the_verifier_is_named():
    log = "".join(
        f"# *** IR Dump After T ({id}) ***:\n# Machine code for function f: NoPHIs, NoVRegs\n\nbb.0:\n"
        f"  $eax = MOV32ri {operands}\n  RET 0\n\n# End machine code for function f.\n\n"
        for id, operands in (("a", "1"), ("b", "1, 2"), ("c", "1, 3"))
    )
    done = command("-", "--check", "--llvm", "22", "--triple", "x86_64", "--json", input=log.encode())
    assert [each["pass"] for each in json.loads(done.out)["diagnostics"]] == ["b"]


def plain(text):
    return "bb.0:\n" + "\n".join("  " * (not each.startswith("bb.")) + each for each in text.split("; "))


LEAF = "liveins: $x3; {} = ADDI8 $x3, 1; $x3 = NEG8 {}; BLR8 implicit $lr8, implicit $rm, implicit $x3"
FIELD = (
    "liveins: $r0; %0:intregs = COPY $r0; %1:intregs = A2_andir %0, -4; $r1 = COPY %1;"
    " $r0 = S2_extractu {}, 27, 2; PS_jmpret $r31, implicit-def $pc, implicit $r0, implicit $r1"
)
AT = "liveins: $a0, $a1; $at = ADDiu $a0, 1; {}$v0 = ADDiu $at, 1; RetRA implicit $v0"
ZERO = "$ecx = MOV32r0 implicit-def $eflags; $edx = MOV32ri 0; $eax = {}; RET 0, $eax, $ecx, $edx"
HALVES = (
    "{} = V_MOV_B32_e32 1, implicit $exec; {} = V_MOV_B32_e32 2, implicit $exec;"
    " {} = V_MOV_B32_e32 3, implicit $exec; bb.1:; liveins: {};"
    " FLAT_STORE_DWORDX2 undef $vgpr8_vgpr9, {}, 0, 0; S_ENDPGM 0"
)
BYTE = "undef %0.sub_8bit:gr32_abcd = MOV8ri 1; {}; $eax = COPY %1; RET 0, $eax"
HIGH = "liveins: $r2d; {} = LX $r2d, 0, $noreg; $r2d = LGDR {}; Return implicit $r2d"
UNSEEN = (
    "liveins: $edi; MOV32mr {}; $eax = MOV32rm $rsp, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0);"
    " RET 0, $eax"
)
BASE = "CALLpcrel32 @f, csr_noregs; $eax = {}; RET 0, $eax"
RESULT = (
    "liveins: $q1, $s8; {} = MVE_VNEGf16 $q1, 0, $noreg, $noreg, undef $q2; {} = VMOVH $s8; {} = VMOVH {};"
    " {}tBX_RET 14, $noreg, implicit $q0"
)
LOW = "liveins: $r2d; {} = L128 $r2d, 0, $noreg; $r2l = LCR {}, implicit-def $cc; Return implicit $r2l"
PAIR = "liveins: $v0; {}; Return implicit $f0q"
TUPLE = "liveins: $v8m2_v10m2; {}; PseudoRET implicit $v0m2_v2m2"
# The triple, the pass, and the function before and after it.
RIGHT = {
    "a leaf may use the TOC pointer": (
        *("powerpc64le", "virtregrewriter"),
        *(LEAF.format("%0:g8rc", "%0"), LEAF.format("renamable $x2", "renamable $x2")),
    ),
    "two values may agree in some bits": (
        "hexagon",
        "hexagon-bit-simplify",
        FIELD.format("%0"),
        FIELD.format("%1"),
    ),
    "a branch leaves the assembler's register alone": (
        *("mips", "expand"),
        AT.format(""),
        AT.format("BEQ $a1, $zero, %bb.1, implicit-def $at; bb.1:; liveins: $at; "),
    ),
    "a constant is made anew in a way that spares the flags": (
        *("i686", "greedy"),
        ZERO.format("COPY $ecx"),
        ZERO.format("MOV32ri 0"),
    ),
    "the allocator knows that a lane is dead": (
        *("amdgcn", "virtregrewriter"),
        HALVES.format("undef %0.sub0:vreg_64", "%0.sub1", "%1:vgpr_32", "$exec", "%0"),
        HALVES.format("$vgpr0", "$vgpr1", "$vgpr1", "$vgpr0_vgpr1:0x3", "$vgpr0_vgpr1"),
    ),
    "a copy goes from a vector to a pair that overlaps it": (
        *("s390x", "postrapseudos"),
        PAIR.format("$f0q = COPY $v0"),
        PAIR.format("$v2 = VREPG $v0, 1"),
    ),
    "a reload is folded into an extension": (
        *("i686", "greedy"),
        BYTE.format("%1:gr32 = MOVZX32rr8 %0.sub_8bit"),
        BYTE.format(
            "MOV32mr %stack.0, 1, $noreg, 0, $noreg, %0 :: (store (s32) into %stack.0);"
            " %1:gr32 = MOVZX32rm8 %stack.0, 1, $noreg, 0, $noreg :: (load (s8) from %stack.0)"
        ),
    ),
    "a pair's halves have numbers of one digit and of two": (
        *("s390x", "virtregrewriter"),
        HIGH.format("%0:fp128bit", "%0.subreg_h64"),
        HIGH.format("$f8q", "$f8d"),
    ),
    "an offset is folded into its stores": (
        *("riscv32", "machine-sink"),
        "liveins: $x10; %0:gpr = COPY $x10; %1:gpr = ADDI %0, 1; SB %0, %1, 1; SB %0, %1, 2; PseudoRET",
        "liveins: $x10; %0:gpr = COPY $x10; SB %0, %0, 2; SB %0, %0, 3; PseudoRET",
    ),
    "the stack pointer is read for the first time": (
        *("amdgcn", "regbankselect"),
        "%0:_(s32) = G_CONSTANT i32 4; %1:_(p5) = G_DYN_STACKALLOC %0, 1; G_STORE %0, %1 :: (store (s32))",
        "%0:_(s32) = G_CONSTANT i32 4; %1:_(p5) = COPY $sgpr32; G_STORE %0, %1 :: (store (s32))",
    ),
    "a copy of a register to its own low half goes": (
        *("amdgcn", "postrapseudos"),
        "liveins: $vgpr0; $vgpr0_lo16 = COPY $vgpr0; SI_RETURN implicit $vgpr0",
        "liveins: $vgpr0; SI_RETURN implicit $vgpr0",
    ),
    "a spill loses its memory operand": (
        *("x86_64", "prologepilog"),
        UNSEEN.format("%stack.0, 1, $noreg, 0, $noreg, $edi :: (store (s32) into %stack.0)"),
        UNSEEN.format("$rsp, 1, $noreg, 0, $noreg, $edi"),
    ),
    "an address becomes a copy of the base pointer": (
        *("i686", "prologepilog"),
        BASE.format("LEA32r $noreg, 1, $noreg, @g, $noreg"),
        BASE.format("MOV32rr $esi"),
    ),
    "a dead lane of a result holds something else": (
        *("thumbv8.1m.main", "virtregrewriter"),
        RESULT.format("%0:mqpr", "%1:spr", "%0.ssub_0", "%1", "$q0 = COPY %0; "),
        RESULT.format("$q0", "$s2", "$s0", "$s2", ""),
    ),
    "an opcode that the tables lack is commuted": (
        *("x86_64", "twoaddressinstruction"),
        "liveins: $edi, $esi; $eax = MIX $edi, $esi; RET 0, $eax",
        "liveins: $edi, $esi; $eax = MIX $esi, $edi; RET 0, $eax",
    ),
    "an index named other lanes in an older release": (
        *("s390x", "virtregrewriter"),
        LOW.format("%0:gr128bit", "%0.subreg_l32"),
        LOW.format("$r0q", "$r1l"),
    ),
    "a tuple is no more than its members": (
        *("riscv64", "postrapseudos"),
        TUPLE.format("$v0m2_v2m2 = COPY $v8m2_v10m2"),
        TUPLE.format("$v0m2 = VMV2R_V $v8m2, implicit $vtype; $v2m2 = VMV2R_V $v10m2, implicit $vtype"),
    ),
}


@pytest.mark.parametrize("case", RIGHT)
def test_no_false_alarm_where(case):
    triple, pass_name, old, new = RIGHT[case]
    assert said(validated(old, new, pass_name, spelled=plain, triple=triple)) == []


def test_a_branch_may_be_inverted_where_its_condition_is_made():
    branch = "$predicate_bit = PRED_X $t{}_x, {{}}, 0; JUMP_COND %bb.3, $predicate_bit"
    code = f"liveins: $t0_x, $t1_x; {branch.format(0)}; bb.1:; {branch.format(1)}; bb.2:; bb.3:; RETURN"
    old, new = code.format(548, 554), code.format(554, 548)
    assert said(validated(old, new, "block-placement", spelled=plain, triple="r600")) == []


def test_operands_that_change_places_are_unknown_unless_the_pass_only_moves():
    swapped = DIFFERENCE.replace("SUB %0 %1", "SUB %1 %0")
    found = validated(DIFFERENCE, swapped, "a-forks-pass")
    assert (found.diagnostics, found.unknown) == ([], 1)
    assert validated(DIFFERENCE, swapped, "machine-sink").diagnostics


def test_slots_are_renumbered_in_a_log_that_does_not_tell_which_are_spills():
    code = "spill {0} $edi; spill {1} $esi; $eax = reload {0}; $ecx = reload {2}; $eax = SUB $eax $ecx; ret"
    keys = KEYS.replace("type: spill-slot, ", "")
    assert said(validated(code.format(0, 1, 1), code.format(1, 0, 0), "stack-slot-coloring", keys)) == []
    assert len(said(validated(code.format(0, 1, 1), code.format(1, 0, 1), "stack-slot-coloring", keys))) == 1


def test_a_pad_gets_its_values_after_a_call_whose_mask_is_unknown():
    code = (
        "successors: %bb.1, %bb.2; liveins: $edi; {} = NOT32r $edi; CALL64r undef $rcx, csr_of_a_fork; bb.1:;"
        " RET 0; bb.2 (landing-pad):; liveins: $eax; RET 0, $eax"
    )
    old, new = (code.format(each) for each in ("$eax = MOV32ri 1; %0:gr32", "$eax = MOV32ri 1; $eax"))
    assert said(validated(old, new, "virtregrewriter", spelled=plain)) == []


def test_a_volatile_store_is_predicated_with_its_return():
    store, always = "STRi12 $r{}, $r2, 0, {} :: (volatile store (s32) into @g)", "14, $noreg"
    start = "liveins: $r0, $r1, $r2; CMPri $r0, 0, 14, $noreg, implicit-def $cpsr"
    rest = f"bb.1:; $r0 = MOVi 1, {always}, $noreg; {store.format(0, always)}; BX_RET {always}"
    old = f"{start}; Bcc %bb.2, 1, $cpsr; {rest}; bb.2:; {store.format(1, always)}; BX_RET {always}"
    new = f"successors: %bb.1; {start}; {store.format(1, '1, $cpsr')}; BX_RET 1, $cpsr; {rest}"
    assert said(validated(old, new, "if-converter", spelled=plain, triple="armv7")) == []


@pytest.mark.parametrize(
    ("triple", "body", "given", "free"),
    [
        ("armv7", "liveins: $r1; $r0 = COPY {}; BX_RET 14, $noreg, implicit $r0", "$r1", "$r12"),
        ("riscv32", "liveins: $x11; $x10 = COPY {}; PseudoRET implicit $x10", "$x11", "$x5"),
    ],
)
def test_the_free_member_of_a_reserved_pair_holds_nothing_on_entry(triple, body, given, free):
    found = validated(body.format(given), body.format(free), "machine-cp", spelled=plain, triple=triple)
    assert said(found)[0][2].startswith("now it reads a place that nothing has written")


def test_the_accesses_of_one_instruction_have_no_order():
    store, load = "(volatile store (s32) into @a)", "(volatile load (s32) from @b)"
    old = f"MOVSL implicit $edi, implicit $esi :: {store}, {load}; RET 0"
    assert said(validated(old, "%0:gr32 = volatile get b; volatile put a %0; RET 0")) == []


def test_a_store_that_is_forgotten_among_many_has_not_been_crossed():
    others = "".join(
        f"MOV32mr $rip, 1, $noreg, @a + {at}, $noreg, $esi :: (store (s32) into @a + {at}); "
        for at in range(4, 99, 4)
    )
    code = "put a $edi; {}$eax = get a; ret"
    assert said(validated(code.format(""), code.format(others))) == []


def test_a_volatile_load_is_unfolded_before_another():
    folded = "ADD32rm %0, $rip, 1, $noreg, @a, $noreg, implicit-def $eflags :: (volatile load (s32) from @a)"
    code = "%0:gr32 = COPY $edi; {}; %2:gr32 = volatile get a; %3:gr32 = volatile get a; put b %2; put c %3"
    old, new = (
        code.format(f"%1:gr32 = {folded}"),
        code.format("%4:gr32 = volatile get a; %1:gr32 = ADD %0 %4"),
    )
    assert said(validated(old, new, "twoaddressinstruction")) == []
