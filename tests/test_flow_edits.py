"""An edit of the control flow is right, or is refused with nothing changed. llc is the judge."""

import os
import random
import subprocess

import pytest
from support import calls_made, from_ir, function, llc, mir, needs, run_llc

import mirparse as m

LIVE = "tracksRegLiveness: true"

SOURCE = """
struct Guard { ~Guard(); };
int visit(int, int = 0, int = 0, int = 0, int = 0, int = 0, int = 0, int = 0, int = 0, int = 0);
extern volatile int sink;
int loop(int *p, int n) {
  if (!p) return 0;
  int sum = 0;
  for (int i = 0; i < n; i++) sum = p[i] & 1 ? sum * 3 : sum + (sink = i);
  for (int i = 0; i < 100; i++) p[i] += sum * i;
  return sum;
}
int choose(int kind, int a, int b) {
  switch (kind) {
  case 0: sink = 1; return a + 1;
  case 1: sink = 2; a = visit(a, b > 3 ? a : kind); break;
  case 2: return b ^ sink;
  case 3: sink += a; break;
  case 4: sink = b; return a >> 2;
  case 6: return visit(b);
  }
  return a * b;
}
int guarded(int a, int b) {
  Guard guard;
  try { if (a > b) a = visit(a); return visit(b) + a; } catch (int code) { return code + a; }
}
int assembly(int a, int b) {
  asm goto("" : "+r"(a) : "r"(b) : : out, again);
  b = a + sink;
again:
  sink = b;
out:
  return a - b;
}
int threaded(const char *code, int a) {
  static void *const steps[] = {&&add, &&twice, &&stop};
  goto *steps[*code++];
add: a += sink; goto *steps[*code++];
twice: a *= 2; goto *steps[*code++];
stop: return a;
}
"""

STAGES = [
    ("x86_64-linux", "finalize-isel"),
    ("x86_64-linux", "greedy"),
    ("x86_64-linux", "block-placement"),
    ("i686-windows-msvc", "finalize-isel"),
    ("aarch64-linux", "aarch64-ldst-opt"),
    ("armv7-linux-gnueabi", "finalize-isel"),
    ("armv7-linux-gnueabi", "if-converter"),
    ("thumbv7-linux-gnueabi", "post-RA-sched"),
    ("thumbv8m.base-none-eabi", "virtregrewriter"),
    ("riscv64", "prologepilog"),
    ("powerpc-linux", "ppc-early-ret"),
    ("hexagon", "hwloops"),
    ("hexagon", "hexagon-packetizer"),
    ("mips-linux", "mips-delay-slot-filler"),
    ("aarch64-linux", "legalizer"),
    ("s390x-linux", "systemz-elim-compare"),
]
ROUNDS = int(os.environ.get("FLOW_ROUNDS", "2"))


def compiled(triple, stage):
    clang = ["clang-22", "-target", triple, "-O2", "-fno-pic", "-S", "-emit-llvm", "-xc++", "-", "-o", "-"]
    ir = subprocess.check_output(clang, input=SOURCE.encode())
    selector = ["-global-isel", "-global-isel-abort=0"] * (stage == "legalizer")
    return m.fix(from_ir(ir, f"-stop-after={stage}", *selector)[0]).text


def random_edit(f, dice):
    block = dice.choice(f.blocks[:])
    successors, kind = block.successor_blocks(), dice.choice(["split", "remove", "redirect", "skip"])
    if kind == "split" or not successors:
        return (m.split_block, dice.choice(block.instructions[:])) if block.instructions else ()
    old = dice.choice(successors)
    if kind == "remove":
        return m.remove_edge, block, old
    return (
        m.redirect_edge,
        block,
        old,
        dice.choice((kind == "skip" and old.successor_blocks()) or f.blocks[:]),
    )


@needs("clang-22")
@pytest.mark.parametrize(("triple", "stage"), STAGES)
def test_random_edits(triple, stage):
    text, done = compiled(triple, stage), []
    for seed in range(ROUNDS):
        module, dice = m.parse(text), random.Random(seed)
        for f in [*module.functions] * 8:
            if not (edit := random_edit(f, dice)):
                continue
            before = str(f)
            try:
                edit[0](*edit[1:])
            except ValueError:
                assert str(f) == before
            else:
                done.append(edit[0])
        judged = run_llc(str(module))
        assert judged.returncode == 0, judged.stderr.decode().partition("***")[2][:1500] or judged.stderr
    assert set(done) == {m.split_block, m.remove_edge, m.redirect_edge}


def edited(edit, body, triple="x86_64", keys=LIVE):
    """The lines of each block after the edit, which gets the blocks. llc must take the result."""
    f = function(body.replace(" | ", "\n  ").replace("\n  bb.", "\nbb."), keys, triple)
    assert llc(str(f.module), f"-mtriple={triple}"), "the case itself is sound"
    before = str(f)
    try:
        edit(*f.blocks)
    except ValueError:
        assert str(f) == before
        raise
    assert llc(str(f.module), f"-mtriple={triple}")
    return f


def code(block):
    return [str(instr) for instr in block.instructions]


def targets(block):
    return [each.number for each in block.successor_blocks()]


pytestmark = needs("llc-22")

RETURNS_IF = (
    "bb.0: | successors: %bb.1 | liveins: $cpsr | BX_RET 0, $cpsr"
    " | bb.1: | BX_RET 14, $noreg | bb.2: | BX_RET 14, $noreg"
)
ASM_GOTO = (
    "bb.0: | successors: %bb.1, %bb.2 | INLINEASM_BR &work, 1, 13, %bb.2 | JMP_1 %bb.1 | bb.1: | RET 0"
    " | bb.2 (inlineasm-br-indirect-target): | RET 0 | bb.3: | RET 0"
)
INVOKE = (
    "bb.0: | successors: %bb.1, %bb.2 | EH_LABEL <mcsymbol a> | CALL64pcrel32 &g, csr_64"
    " | EH_LABEL <mcsymbol b> | CALL64pcrel32 &h, csr_64 | JMP_1 %bb.1"
    " | bb.1: | RET 0 | bb.2 (landing-pad): | liveins: $rax | RET 0, $rax"
)
STACK = "implicit-def $rsp, implicit-def $eflags, implicit-def $ssp, implicit $rsp, implicit $ssp"
CALL = f"bb.0: | bb.1: | ADJCALLSTACKDOWN64 8, 0, 0, {STACK} | ADJCALLSTACKUP64 8, 0, {STACK} | RET 0"


def test_a_conditional_return_falls_through():
    f = edited(m.redirect_edge, RETURNS_IF, "armv7")
    assert code(f.block(0)) == ["BX_RET 0, $cpsr", "B %bb.2"]
    with pytest.raises(ValueError, match="no other way"):
        edited(lambda a, b, _: m.remove_edge(a, b), RETURNS_IF, "armv7")


def test_asm_goto_keeps_its_work_and_its_edges():
    f = edited(lambda a, _, c, __: m.remove_edge(a, c), ASM_GOTO)
    assert code(f.block(0)) == ["INLINEASM_BR &work, 1, 13, %bb.1", "JMP_1 %bb.1"]
    f = edited(lambda a, _, c, d: m.redirect_edge(a, c, d), ASM_GOTO)
    assert (targets(f.block(0)), {*f.block(3).flags}) == ([1, 3], {"inlineasm-br-indirect-target"})
    f = edited(lambda a, *_: m.split_block(a.instructions[1]), ASM_GOTO)
    assert (targets(f.block(0)), targets(f.block(4))) == ([4, 2], [1])


@pytest.mark.parametrize(("position", "head", "tail"), [(1, [3], [1, 2]), (3, [3, 2], [1])])
def test_a_landing_pad_stays_with_the_call_that_throws(position, head, tail):
    f = edited(lambda a, *_: m.split_block(a.instructions[position]), INVOKE)
    assert (targets(f.block(0)), targets(f.block(3)), [*f.block(3).liveins]) == (head, tail, [])


def test_a_landing_pad_is_no_place_to_branch_to():
    assert targets(edited(lambda a, _, pad: m.remove_edge(a, pad), INVOKE).block(0)) == [1]
    with pytest.raises(ValueError, match="landing pad"):
        edited(m.redirect_edge, INVOKE)
    with pytest.raises(ValueError, match="no other way"):
        edited(lambda a, b, _: m.remove_edge(a, b), INVOKE)


def test_a_branch_that_counts_is_kept():
    body = (
        "bb.0: | liveins: $ctr8 | BDNZ8 %bb.2, implicit-def $ctr8, implicit $ctr8"
        " | bb.1: | successors: | bb.2: | successors:"
    )
    f = edited(lambda a, _, c: m.remove_edge(a, c), body, "powerpc64")
    assert code(f.block(0)) == ["BDNZ8 %bb.1, implicit-def $ctr8, implicit $ctr8"]


def test_a_call_frame_is_not_entered_from_outside():
    f = edited(lambda _, b: m.split_block(b.instructions[1]), CALL)
    assert f.block(2).call_frame_size == 8
    with pytest.raises(ValueError, match="call frames would not match"):
        m.redirect_edge(f.block(0), f.block(1), f.block(2))


@pytest.mark.parametrize("register", ["%0", "$ebx"])
def test_a_def_is_not_skipped(register):
    stated = {"%0": "%0:gr32"}.get(register, register)
    liveins = f" | liveins: {register}" * (register == stated)
    body = f"bb.0: | bb.1: | {stated} = MOV32ri 1 | bb.2:{liveins} | $eax = COPY {register} | RET 0, $eax"
    with pytest.raises(ValueError, match="not defined on every path"):
        edited(m.redirect_edge, body)


def test_flags_and_liveins_follow_a_new_edge():
    body = (
        "bb.0: | liveins: $edi, $esi | $ecx = COPY killed $edi | bb.1: | liveins: $esi"
        " | dead $edx = MOV32ri 1 | bb.2: | liveins: $esi | RET 0, $esi"
        " | bb.3: | liveins: $edi, $edx | RET 0, $edi, $edx"
    )
    f = edited(lambda _, b, c, d: m.redirect_edge(b, c, d), body)
    assert code(f.block(0)) + code(f.block(1)) == ["$ecx = COPY $edi", "$edx = MOV32ri 1", "JMP_1 %bb.3"]
    assert [str(each) for each in f.block(1).liveins] == ["$edi"]


def test_a_register_that_a_block_only_fails_to_list_is_not_taken_for_reserved():
    body = "bb.0: | liveins: $rbx | NOOP | $rax = COPY $rbx | bb.1: | bb.2: | liveins: $rbx | RET 0, $rbx"
    f = edited(lambda a, *_: m.split_block(a.instructions[1]), body)
    assert [str(each) for each in f.block(3).liveins] == ["$rbx"]


def test_a_phi_cannot_take_two_values_from_one_block():
    body = (
        "bb.0: | liveins: $eflags | %0:gr32 = MOV32ri 0 | %1:gr32 = MOV32ri 1"
        " | JCC_1 %bb.2, 4, implicit $eflags | bb.1: | bb.2: | %2:gr32 = PHI %0, %bb.0, %1, %bb.1 | RET 0"
    )
    with pytest.raises(ValueError, match="two values"):
        edited(m.redirect_edge, body)


def test_a_block_is_not_split_after_a_barrier():
    module = m.parse(text := mir("$x5 = PseudoCALLReg &save\n$x10 = ADDI $x0, 1\nPseudoRET"))
    module.triple = "riscv64"
    with pytest.raises(ValueError, match="barrier"):
        m.split_block(module.functions[0].blocks[0].instructions[1])
    assert str(module) == text


def test_the_restore_point_is_at_the_end_of_a_split_block():
    keys = "frameInfo: { savePoint: [ { point: '%bb.0' } ], restorePoint: [ { point: '%bb.0' } ] }"
    f = edited(lambda a: m.split_block(a.instructions[1]), "bb.0: | NOOP | RET 0", keys=keys)
    assert (f.frame_info.save_blocks, f.frame_info.restore_blocks) == ([m.BlockRef(0)], [m.BlockRef(1)])


def test_an_unknown_opcode_may_be_a_branch():
    f = function("bb.0:\n  successors: %bb.1\n  HOP %bb.1\nbb.1:\n  RET 0\nbb.2:\n  RET 0", triple="x86_64")
    with pytest.raises(ValueError, match="HOP is unknown"):
        m.redirect_edge(*f.blocks)


def test_with_no_target_a_split_is_refused_as_documented():
    with pytest.raises(LookupError, match="without a target"):
        m.split_block(function("A\nB").blocks[0].instructions[1])


def test_repeated_edits_take_linear_work():
    def splitting(count):
        f = function("$eax = MOV32ri 1\n$ecx = COPY $eax\n" * count, "tracksRegLiveness: true", "x86_64")
        return calls_made(lambda: [m.split_block(each) for each in f.blocks[0].instructions[1:]])

    def removing(count):
        steps = (
            f"bb.{n}:\n  liveins: $eflags\n  JCC_1 %bb.{count}, 4, implicit $eflags\n" for n in range(count)
        )
        f = function(f"{''.join(steps)}bb.{count}:\n  RET 0", "tracksRegLiveness: true", "x86_64")
        return calls_made(lambda: [m.remove_edge(each, f.blocks[-1]) for each in f.blocks[:-2]])

    assert splitting(300) < 12 * splitting(30) and removing(300) < 12 * removing(30)
