"""What `drop_ir` keeps of a test's IR, with llc and FileCheck as the judges."""

import re
from textwrap import dedent, indent

import pytest
from support import CORPUS, mir, needs, passes, read, run_llc

import mirparse as m
from mirparse.ir.code import IRCode
from mirparse.ir.entities import entities

RUN = "# RUN: llc -mtriple=aarch64 -run-pass={} -o - %s | FileCheck %s\n"


def with_ir(ir, body, run_pass="none", keys="tracksRegLiveness: true"):
    return f"{RUN.format(run_pass)}--- |\n{indent(dedent(ir).strip(), '  ')}\n...\n{mir(body, keys)}"


def dropped(text):
    module = m.parse(text)
    m.drop_ir(module)
    return module


def code_of(module):
    return [line.strip() for line in module.ir.splitlines() if not line.startswith(("define", "}"))]


PAIRED = """
    liveins: $x0, $x1
    ; CHECK: LDPXi
    $x2 = LDRXui $x0, 0 :: (load (s64) from %ir.{0})
    STRXui $x2, $x1, 0 :: (store (s64) into %ir.{1})
    $x3 = LDRXui $x0, 1 :: (load (s64) from %ir.{0} + 8)
"""


@needs("llc-22")
@pytest.mark.parametrize(
    ("ir", "names"),
    [
        ("define void @f(ptr noalias %a, ptr %b) { ret void }", ("a", "b")),
        (
            "define void @f(ptr %0) {\n%2 = add i8 1, 1\n%3 = getelementptr i8, ptr %0, i64 64\nret void\n}",
            (0, 3),
        ),
        ("define void @f() { %a = alloca [2 x i64] %b = alloca i64 ret void }", ("a", "b")),
    ],
    ids=["noalias", "offset", "allocas"],
)
def test_alias_analysis_gives_the_same_answer(ir, names):
    text = with_ir(ir, PAIRED.format(*names), "aarch64-ldst-opt")
    assert passes(text)
    assert passes(str(dropped(text)))


def test_only_the_pointers_and_their_escapes_stay():
    ir = """
        define i32 @f(ptr %p, i32 %n) {
          %x = alloca i32
          %1 = add i32 %n, 1
          store i32 %1, ptr %x, align 4
          store ptr %x, ptr %p, align 8
          %2 = load ptr, ptr %p, !dbg !0, !nonnull !{}
          br label %end
        end:
          ret i32 %1
        }
        !1 = !{i32 0, i32 2}
    """
    module = dropped(with_ir(ir, "; CHECK: A\nA :: (load 4 from %ir.2), (load 4 from %ir.x, !range !1)"))
    assert code_of(module) == [
        "%x = alloca i32",
        "store ptr %x, ptr %p, align 8",
        "%1 = load ptr, ptr %p, !nonnull !{}",
        "unreachable",
        "!1 = !{i32 0, i32 2}",
    ]
    assert "from %ir.1)" in str(module)


@needs("llc-22")
@pytest.mark.parametrize(
    ("kind", "node", "use"),
    [("range", "i64 0, i64 2", " :: (load (s64), !range !0)"), ("pcsections", '!"a"', ", pcsections !0")],
)
def test_a_node_keeps_the_use_that_gives_it_its_number(kind, node, use):
    ir = f"define i64 @f(ptr %p) {{\n%v = load i64, ptr %p, !{kind} !0\nret i64 %v\n}}\n!0 = !{{{node}}}"
    assert passes(str(dropped(with_ir(ir, f"; CHECK: {kind} !0\n$x0 = LDRXui undef $x0, 0{use}"))))


LOOP = """
    define void @f(ptr %p, i1 %c) {
    entry:
      br label %loop
    loop:
      %q = phi ptr [ %p, %entry ], [ %q, %loop ]
      %d = xor i1 %c, true
      br i1 %d, label %loop, label %end
    end:
      ret void
    }
    !0 = distinct !{!0}
"""
BLOCKS = "bb.0.entry:\nbb.1.loop:\n  ; CHECK: A\n  A"


@pytest.mark.parametrize(
    ("ir", "body", "run_pass"),
    [
        (LOOP, BLOCKS + " :: (load 4 from %ir.q)", "none"),
        (LOOP.replace("label %end", "label %end, !llvm.loop !0"), BLOCKS, "none"),
        (LOOP, BLOCKS, "machine-cse"),
    ],
    ids=["phi", "metadata", "reachability"],
)
def test_the_blocks_stay_where_a_pass_can_read_them(ir, body, run_pass):
    text = str(dropped(with_ir(ir, body, run_pass)))
    assert ("bb.1.loop:" in text, "br i1 poison, label %loop" in text, "xor" in text) == (True, True, False)
    assert dropped(with_ir(LOOP, BLOCKS)).ir is None


def test_a_directive_that_shows_a_number_that_would_change_is_a_cause():
    ir = "define void @f() {\n%1 = alloca i8\n%2 = alloca i8\n%3 = alloca i8\nret void\n}"
    body = "; CHECK: from %ir.2)\nA :: (load 1 from %ir.2), (load 1 from %ir.3)"
    with pytest.raises(m.MirError, match=r"'%ir\.2' in this directive"):
        dropped(with_ir(ir, body))


def test_instructions_are_told_apart_however_the_lines_break():
    [function] = entities("""define void @f(i32, ptr %p) personality ptr @g { call i32 @g() br label %3
      3: invoke void @g() ; a: comment
            to label %x unwind label %x
      x: %4 = landingpad { ptr, i32 }
            cleanup
        tail call void @g(ptr getelementptr (i8, ptr @g, i32 1))
        switch i32 %0, label %x [
          i32 1, label %3
        ]
    }""")
    code = IRCode(function)
    assert [(label, [each[:2] for each in instrs]) for label, instrs in code.blocks] == [
        (1, [(2, "call"), (None, "br")]),
        (3, [(None, "invoke")]),
        ("x", [(4, "landingpad"), (None, "call"), (None, "switch")]),
    ]
    assert code.is_numbered_in_order


@needs("llc-22")
@pytest.mark.parametrize("name", ["x86-mixed", "arm-mixed", "riscv-mixed", "amdgpu-kernel"])
def test_a_test_compiles_to_the_same_code_in_the_same_order(name):
    start = "-start-after=finalize-isel"
    text = f"# RUN: llc {start} -o - %s\n" + read(CORPUS / f"llc22/{name}-finalize-isel.mir")
    cut = str(dropped(text))
    before, after = (
        re.findall(r"(?m)^\t[a-z].*", run_llc(each, start).stdout.decode()) for each in (text, cut)
    )
    assert before
    assert before == after
    assert len(m.parse(cut).ir) < len(m.parse(text).ir)
