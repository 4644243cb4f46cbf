"""Dominators, loops, liveness, and edits of the control flow."""

import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import compiled, from_ir, function, llc, needs, run_llc

import mirparse as m

graphs = st.integers(1, 9).flatmap(
    lambda n: st.lists(st.sets(st.integers(0, n - 1), max_size=3), min_size=n, max_size=n)
)


def with_edges(graph):
    lists = (", ".join(f"%bb.{each}" for each in sorted(successors)) for successors in graph)
    return function("".join(f"bb.{n}:\n  successors: {each}\n" for n, each in enumerate(lists)))


def reached(graph, start, without=None):
    seen, pending = set(), [start]
    while pending:
        if (node := pending.pop()) not in seen and node != without:
            seen.add(node)
            pending += graph[node]
    return seen


@given(graphs)
def test_dominators_and_loops_are_as_defined(graph):
    f = with_edges(graph)
    tree, post, nest, live = m.dominators(f), m.post_dominators(f), m.loops(f), reached(graph, 0)
    exits = {node for node, successors in enumerate(graph) if not successors}
    for a in f.blocks:
        for b in f.blocks:
            assert tree.dominates(a, b) == (b.number not in reached(graph, 0, without=a.number))
            if all(exits & reached(graph, node) for node in range(len(graph))):
                assert post.dominates(a, b) == exits.isdisjoint(reached(graph, b.number, without=a.number))
    wanted = {}
    for header in live:
        latches = {n for n in live if header in graph[n] and n not in reached(graph, 0, without=header)}
        if latches:
            wanted[header] = {header} | {n for n in live if latches & reached(graph, n, without=header)}
    assert {loop.header.number: {block.number for block in loop.blocks} for loop in nest} == wanted
    assert [nest.depth(block) for block in f.blocks] == [
        sum(n in each for each in wanted.values()) for n in range(len(graph))
    ]


def test_analyses_are_current_after_an_edit():
    f = with_edges([{1}, {2}, set()])
    assert (m.dominators(f).immediate(f.blocks[2]), len(m.loops(f))) == (f.blocks[1], 0)
    f.blocks[0].successors.append(f.blocks[2])
    f.blocks[2].successors.append(f.blocks[0])
    assert (m.dominators(f).immediate(f.blocks[2]), len(m.loops(f))) == (f.blocks[0], 1)


def test_liveness_of_lanes_phis_and_pressure():
    body = """
    bb.0:
      undef %0.sub0:vreg_64 = V_MOV_B32_e32 1, implicit $exec
      %0.sub1 = V_MOV_B32_e32 2, implicit $exec
      %1:sreg_32 = S_MOV_B32 0
    bb.1:
      %2:sreg_32 = PHI %1, %bb.0, %2, %bb.1
      DBG_VALUE %1
      S_NOP 0, implicit %0.sub1, implicit undef %1
      S_BRANCH %bb.1
    """
    f = function(body, triple="amdgcn")
    live, (first, second, third) = m.liveness(f), f.blocks[0].instructions
    high = f.target.register_file.index("sub1").lanes
    assert "%0" not in live.live_after(first) and live.live_after(second)[m.VirtualRegister(0)] == high
    assert "%1" in live.live_out(f.blocks[0]) and "%1" not in live.live_in(f.blocks[1])
    assert "%2" in live.live_out(f.blocks[1]) and "%0" not in live.live_before(first)
    assert live.pressure(third) == live.max_pressure() == {"vreg_64": 1, "sreg_32": 1}
    assert (len(f.uses("%1")), len(f.uses("%1", debug=False))) == (3, 2)


def test_liveness_of_physical_registers():
    body = (
        "CALL64r $rdi, csr_64\nBUNDLE {\n  $al = MOV8rr $bl\n  $cl = MOV8rr internal $al\n}\nRET 0, $ax, $r11"
    )
    f = function(body, triple="x86_64")
    live, (call, bundle, *_) = m.liveness(f), f.instructions()
    assert [name in live.live_before(bundle) for name in ("$ah", "$al", "$bl", "$r11d")] == [
        True,
        False,
        True,
        True,
    ]
    assert [name in live.live_before(call) for name in ("$ah", "$bl", "$r11d", "$edi")] == [
        False,
        True,
        False,
        True,
    ]
    assert [each.position for each in f.defs("$r11d", overlapping=True)] == [1]
    assert not f.defs("$rbx", overlapping=True)


PROGRAM = """
int printf(const char *, ...);
volatile int sink;
__attribute__((noinline)) int work(int kind, int n) {
  int sum = kind;
  for (int i = 0; i < n; i++) sum = i & 1 ? sum * 3 : sum + (sink = i);
  switch (kind) {
  case 0: sink = 1; return sum + 1;
  case 1: sink = 2; sink = 3; return sum * 7;
  case 2: return sum ^ sink;
  case 3: sink += sum; return 3;
  case 4: sink = sum; return sum >> 2;
  }
  return -sum;
}
int main(void) { for (int kind = 0; kind < 7; kind++) printf("%d ", work(kind, kind + sink % 4)); }
"""


def output_of(module, stage, folder):
    done = run_llc(
        str(module),
        f"-start-after={stage}",
        "-verify-machineinstrs",
        "-relocation-model=pic",
        "-filetype=obj",
    )
    assert done.returncode == 0, done.stderr.decode()[-600:]
    (folder / "a.o").write_bytes(done.stdout)
    subprocess.run(["clang-22", folder / "a.o", "-o", folder / "a"], check=True)
    return subprocess.check_output([folder / "a"], timeout=10)


def split_everywhere(f):
    for instr in list(f.instructions())[::2]:
        try:
            m.split_block(instr)
        except ValueError as error:
            assert "cannot be" in str(error)


def detour_every_edge(f):
    """Each edge comes to lead through a new block at the end, which jumps on."""
    for source in f.blocks:
        for target in source.successor_blocks():
            detour = f.new_block()
            detour.instructions.append(f"JMP_1 {target.ref}")
            detour.successors = [target]
            for phi in (each for each in target.instructions if each.opcode == "PHI"):
                phi.operands.extend([phi.operands[phi.operands.index(source.ref) - 1], detour.ref])
            m.redirect_edge(source, target, detour)


def bypass_new_blocks(f):
    count = len(f.blocks)
    detour_every_edge(f)
    for detour in f.blocks[count:]:
        m.redirect_edge(detour.predecessor_blocks()[0], detour, detour.successor_blocks()[0])


def forget_liveins(f):
    for block in f.blocks[1:]:
        block.liveins = []
    m.recompute_liveins(f)


@needs("clang-22")
@pytest.mark.parametrize("stage", ["finalize-isel", "virtregrewriter"])
@pytest.mark.parametrize("edit", [split_everywhere, detour_every_edge, bypass_new_blocks, forget_liveins])
def test_the_program_does_the_same_after_an_edit(edit, stage, tmp_path):
    text, _ = from_ir(
        compiled(PROGRAM, "x86_64-linux", "-fPIC"), f"-stop-after={stage}", "-relocation-model=pic"
    )
    module = m.parse(text)
    assert module.function("work").jump_table.entries
    wanted = output_of(module, stage, tmp_path)
    for f in module.functions:
        edit(f)
    assert m.check(module, llvm=22) == []
    assert output_of(module, stage, tmp_path) == wanted


DIAMOND = """
bb.0:
  liveins: $edi
  %0:gr32 = COPY $edi
  TEST32rr %0, %0, implicit-def $eflags
  JCC_1 %bb.2, 4, implicit $eflags
bb.1:
  %1:gr32 = MOV32ri 7
bb.2:
  %2:gr32 = PHI %0, %bb.0, %1, %bb.1
  $eax = COPY %2
  RET 0, $eax
"""


@needs("llc-22")
@pytest.mark.parametrize(("gone", "last", "phi"), [(2, "TEST32rr", 3), (1, "JMP_1", 5)])
def test_removing_an_edge(gone, last, phi):
    f = function(DIAMOND, "tracksRegLiveness: true", "x86_64")
    m.remove_edge(f.block(0), f.block(gone))
    assert [(edge.target.number, edge.probability) for edge in f.block(0).out_edges()] == [(3 - gone, 1)]
    assert (f.block(0).instructions[-1].opcode, len(f.block(2).instructions[0].operands)) == (last, phi)
    assert llc(str(f.module), "-mtriple=x86_64")


def test_what_cannot_be_followed_is_refused_and_nothing_changes():
    f = function(DIAMOND, "tracksRegLiveness: true", "x86_64")
    before = str(f)
    for edit in (
        lambda: m.remove_edge(f.block(1), f.block(2)),
        lambda: m.redirect_edge(f.block(1), f.block(0), f.block(2)),
        lambda: m.split_block(f.block(2).instructions[0]),
    ):
        with pytest.raises(ValueError, match=r"no other way|no edge|cannot be split"):
            edit()
    assert str(f) == before
