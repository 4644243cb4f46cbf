"""`simplify` and `drop_ir`."""

import pytest
from support import CORPUS, each_corpus_file, llc, mir, needs, read, run_llc

import mirparse as m


def after(change, text):
    module = m.parse(text)
    change(module)
    return str(module)


def test_what_goes_and_what_stays():
    keys = """
        # CHECK: name
        legalized: false
        isSSA: true
        noPhis: false
        registers:
          - { id: 0, class: gr32, preferred-register: '' } # restated
          - { id: 1, class: gr32, preferred-register: '' }
        calleeSavedRegisters: []
        frameInfo: { stackSize: 0, hasCalls: true }
        machineFunctionInfo: { amxProgModel: None }
    """
    kept = """
        # CHECK: name
        noPhis: false
        registers:
        # restated
          - { id: 1, class: gr32 }
        calleeSavedRegisters: []
        frameInfo: { hasCalls: true }
    """
    body = "bb.0:\n{}  %0:gr32 = COPY %1\nbb.1:\n  successors: %bb.1(1), %bb.2(3)\n  JCC_1 %bb.1\nbb.2:"
    text = mir(body.format("  successors: %bb.1\n"), keys, "x86_64")
    assert after(m.simplify, text) == mir(body.format(""), kept, "x86_64")


def test_successors_stay_where_the_target_is_unknown():
    text = mir("bb.0:\n  successors: %bb.1\n  NOOP\nbb.1:")
    assert after(m.simplify, text) == text


@each_corpus_file
def test_meaning_is_unchanged(path):
    text = read(path)
    assert m.diff(m.parse(text), m.parse(after(m.simplify, text))) == []


@needs("llc-22")
@pytest.mark.parametrize("path", sorted(CORPUS.glob("llc22/*.mir"))[::2], ids=lambda path: path.stem)
def test_llc_reads_the_result_as_it_reads_the_file(path):
    text = read(path)
    simple = after(m.simplify, text)
    assert len(simple) < len(text)
    assert run_llc(simple).returncode == run_llc(text).returncode
    if run_llc(text).returncode == 0:
        assert m.diff(m.parse(llc(text)), m.parse(llc(simple))) == []


IR = """--- |
  target triple = "x86_64"
  @g = global i32 0
  define void @f(ptr addrspace(3) %p) #0 {
  entry:
    %x = alloca i32
    ret void
  }
  attributes #0 = { "target-cpu"="znver3" }
  !0 = !{}
...
"""


def test_dropping_the_ir():
    body = "bb.0.entry:\n  A %stack.0.x, %bb.0.entry, debug-location !0"
    body += " :: (load 4 from %ir.p + 2, !tbaa !0), (load 1 from @g)"
    left = "bb.0:\n  A %stack.0, %bb.0 :: (load 4 from unknown-address + 2, addrspace 3), (load 1)"
    assert after(m.drop_ir, IR + mir(body, "stack: [ { id: 0, name: x, size: 4 } ]")) == (
        "# RUN: llc -mtriple=x86_64 -mcpu=znver3 -run-pass=none -o - %s\n"
        + mir(left, "stack: [ { id: 0, size: 4 } ]")
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (IR + mir("bb.0.entry:\n  A 1, @g"), "the operand '@g' of A still needs the IR module"),
        (IR + mir("DBG_VALUE !0"), "the operand '!0'"),
        ("# RUN: llc %s\n" + IR + mir("A"), "the 'target-cpu' of function 'f'"),
        (IR.replace("x86_64", "x86_64; rm x") + mir("A"), "the target triple"),
    ],
)
def test_what_still_needs_it_is_named_and_nothing_changes(text, message):
    module = m.parse(text)
    with pytest.raises(m.MirError, match=message):
        m.drop_ir(module)
    assert str(module) == text


@needs("llc-22")
def test_llc_reads_it_without_the_ir():
    text = after(m.drop_ir, read(CORPUS / "llc22/x86-loops-finalize-isel.mir"))
    assert "CMOV32rr" in llc(text, *text.split()[3:6])
