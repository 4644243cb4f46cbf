"""`simplify` and `drop_ir`."""

import re

import pytest
from support import CORPUS, compiled, each_corpus_file, from_ir, llc, mir, needs, read, run_llc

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


def test_dropping_the_ir_leaves_a_stub_with_what_code_generation_reads():
    body = "bb.0.entry:\n  DBG_VALUE !0\n  A %stack.0.x, %bb.0.entry, @g, debug-location !0"
    body += " :: (load 4 from %ir.p + 2, !tbaa !0), (load 1 from @g)"
    left = "bb.0:\n  A %stack.0.x, %bb.0, @g :: (load 4 from %ir.p + 2, !tbaa !0), (load 1 from @g)"
    keys = "registers: [ { id: 0, class: gr8 } ]\nstack: [ { id: 0, name: x, size: 4 } ]"
    stub = IR.replace("ret void", "unreachable")
    assert after(m.drop_ir, IR + mir(body, keys)) == stub + mir(left, keys)


PLAIN_IR = '--- |\n  target triple = "x86_64"\n  ; CHECK: NOOP\n  define i32 @f(i32 %a) { ret i32 %a }\n...\n'
RUN = "# RUN: llc -run-pass=none -o - %s | FileCheck %s\n"


def test_no_module_is_left_where_nothing_needs_one():
    run = RUN.replace("llc", "llc -mtriple=x86_64")
    assert after(m.drop_ir, run + PLAIN_IR + mir("NOOP")) == run + "# CHECK: NOOP\n" + mir("NOOP")
    assert after(m.drop_ir, PLAIN_IR + mir("NOOP")) == mir("NOOP", triple="x86_64")


def test_a_run_line_keeps_the_triple_that_only_the_ir_has():
    text = after(m.drop_ir, RUN + PLAIN_IR + mir("NOOP"))
    assert m.parse(text).triple == "x86_64"
    assert [each.pattern for each in m.parse(text).directives()] == ["NOOP"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            RUN + "# CHECK: bb.3.entry:\n" + IR + mir("bb.0.entry:"),
            "'bb.3.entry' in this directive still needs",
        ),
        (RUN + "# CHECK: bb.0.\n" + IR + mir("bb.0.entry:"), "'bb.0.' in this directive"),
        (RUN + "# CHECK: [[B]].{{.+}}:\n" + IR + mir("bb.0.entry:"), "]].' in this directive"),
        (RUN + "# CHECK: # %exit\n" + IR + mir("bb.0.exit:"), "'%exit' in this directive"),
        (RUN + "# CHECK: Succ: if.end\n" + IR + mir("bb.0.if.end:"), "'if.end' in this directive"),
        (RUN + "# CHECK: %x = alloca\n" + IR + mir("A"), "'%x' in this directive"),
        (RUN + "# CHECK: ret void\n" + IR + mir("A"), "this directive still needs"),
        (RUN + "# CHECK-NOT: unreachable\n" + IR + mir("A"), "this directive still needs"),
        (RUN.replace("llc", "not llc") + "# CHECK: error\n" + IR + mir("A"), "'not llc'"),
        (RUN.replace("llc", "sed s/32/64/ %s | llc") + "# CHECK: A\n" + IR + mir("A"), "'sed'"),
        (IR + mir("A blockaddress(@f, %ir-block.0)"), "the address of the unnamed block 0 of @f"),
        ("# RUN: llc %s\n" + IR + mir("A"), "which starts from the IR"),
        (IR.replace("x86_64", "x86_64; rm x") + mir("A"), "the target triple"),
    ],
)
def test_what_still_needs_it_is_named_and_nothing_changes(text, message):
    module = m.parse(text)
    with pytest.raises(m.MirError, match=message):
        m.drop_ir(module)
    assert str(module) == text


def test_simplify_keeps_llcs_numbering_where_there_are_directives():
    keys = "registers:\n  - { id: 0, class: gr32 }\n  - { id: 1, class: gr32 }"
    body = "%1:gr32 = IMPLICIT_DEF\n%0:gr32 = COPY %1"
    assert "registers" not in after(m.simplify, mir(body, keys))
    assert after(m.simplify, text := RUN + "# CHECK: COPY %1\n" + mir(body, keys)) == text


def assembly(text):
    done = run_llc(text, "-start-after=finalize-isel")
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


@needs("llc-22")
def test_one_function_gives_the_same_code_alone_and_without_its_ir():
    text = read(CORPUS / "llc22/x86-mixed-finalize-isel.mir")
    names = [function.name for function in m.parse(text).functions]
    assert len(names) > 1
    for name in names:
        alone = after(lambda module, name=name: m.extract(module, [name]), text)
        assert alone.count("define ") == 1
        codes = (
            re.search(rf"(?ms)^{name}:.*?^\.Lfunc_end", assembly(each))[0]
            for each in (text, alone, after(m.drop_ir, alone))
        )
        whole, cut, stubbed = (re.findall(r"(?m)^\t[a-z]\w+", code) for code in codes)
        assert whole == cut
        assert len(stubbed) == len(whole)


@needs("clang-22")
def test_a_table_of_computed_gotos_is_kept_with_its_blocks():
    source = (
        "int g(); int f(int i) { static void *t[] = {&&a, &&b}; goto *t[i]; a: return g(); b: return 2; }"
    )
    text, _ = from_ir(compiled(source, "x86_64"), "-stop-after=finalize-isel")
    stubbed = after(m.drop_ir, text)
    assert "call " not in stubbed
    whole, cut = (re.findall(r"(?m)^\t(?:[a-z]\w+|\.quad.*)", assembly(each)) for each in (text, stubbed))
    assert whole == cut


@needs("clang-22")
def test_a_loop_keeps_its_metadata_without_its_debug_locations():
    source = "void e(int); void f(int *p, int n) { for (int i = 0; i < n; i++) e(p[i]); }"
    text = from_ir(compiled(source, "x86_64-linux", "-g"), "-stop-before=peephole-opt")[0]
    m.drop_ir(module := m.parse("# RUN: llc -run-pass=peephole-opt -o - %s | FileCheck %s\n" + text))
    assert "llvm.loop.mustprogress" in module.ir and "!DI" not in module.ir
    assert "name:" in llc(str(module))
