"""Words that we do not know, trunk's forms, and what llc writes today."""

import math

import pytest
from support import CORPUS, compiled, from_ir, function, mir, needs, read

import mirparse as m


def last(body, keys="", triple=None):
    return list(function(body, keys, triple).instructions())[-1]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("frame-stup NOOP", "unknown instruction flag 'frame-stup'; did you mean 'frame-setup'?"),
        ("bb.0 (algin 4):", "unknown block attribute 'algin'; did you mean 'align'?"),
        ("CFI_INSTRUCTION ofset $rbx, 8", "unknown CFI directive 'ofset'; did you mean 'offset'?"),
        ("NOOP :: (volatle load (s8))", "unknown memory operand flag 'volatle'; did you mean 'volatile'?"),
        ("NOOP :: (load (s8) from gto)", "unknown memory source 'gto'; did you mean 'got'?"),
        ("NOOP :: (load (s8), basealing 4)", "unknown memory option 'basealing'; did you mean 'basealign'?"),
        (
            "NOOP !DIExpression(DW_OP_derf)",
            "unknown DWARF operation 'DW_OP_derf'; did you mean 'DW_OP_deref'?",
        ),
        ('INLINEASM &"", mayfly attdialect', "unknown inline assembly word 'mayfly'"),
    ],
)
def test_an_unknown_word_is_kept_and_warned_of(body, message):
    text = mir(body, triple="x86_64")
    module = m.parse(text)
    assert body in m.unparse(module, canonical=True)
    assert m.diff(module, m.parse(mir("NOOP")))
    assert [(each.severity, each.message) for each in m.check(text)] == [("warning", message)]
    first = m.check(text, llvm=22)[0]
    assert (first.severity, first.message) == ("error", message)


def test_a_new_flag_is_not_taken_for_the_opcode():
    instr = last("bb-prolog fresh DBG_VALUE $eax")
    assert (instr.opcode, set(instr.flags), len(instr.operands)) == ("DBG_VALUE", {"bb-prolog", "fresh"}, 1)
    assert last("%0:b32 = cvta_global %1").opcode == "cvta_global"


def test_references_within_unknown_words_and_keys_follow_edits():
    module = m.parse_file(CORPUS / "written/new-words.mir")
    module.functions[0].rename_register("$rbx", "$r12")
    module.functions[0].renumber_blocks({1: 7})
    wanted = read(CORPUS / "written/new-words.mir").replace("$rbx", "$r12").replace("bb.1", "bb.7")
    assert str(module) == wanted


@pytest.mark.parametrize(
    ("spelling", "value"),
    [
        ("float 1.000000e-01", 0.10000000149011612),
        ("fp128 1.5", 1.5),
        ("x86_fp80 -2.0", -2),
        ("half +inf", math.inf),
        ("fp128 0xLFFFFFFFFFFFFFFFF7FFEFFFFFFFFFFFF", math.inf),
        ("ppc_fp128 0xM80000000000000000000000000000000", -0.0),
    ],
)
def test_floats(spelling, value):
    got = last(f"A {spelling}").operands[0].value
    assert (got, math.copysign(1, got)) == (value, math.copysign(1, value))


def test_nans():
    bits = [last(f"A float {each}").operands[0].bits for each in ("+qnan", "-nan(0x1)", "+snan(0x1)")]
    assert bits == [0x7FC00000, 0xFFC00001, 0x7F800001]


def test_unknown_weights_share_what_is_left():
    f = function("bb.0:\n  successors: %bb.1(0xffffffff), %bb.2(0x20000000), %bb.0(0xffffffff)\nbb.1:\nbb.2:")
    assert [edge.probability for edge in f.blocks[0].out_edges()] == [0.375, 0.25, 0.375]


def test_a_stack_objects_name_may_hold_a_comma_or_a_parenthesis():
    keys = "stack: [ { id: 0, name: 'a, b)', size: 4 } ]\nframeInfo: { stackProtector: '%stack.0.a, b)' }"
    instr = last("A %stack.0.a, b), 1 :: (load (s8) from %stack.0.a, b))", keys)
    assert instr.operands == [m.StackRef(0), m.Immediate(1)]
    assert instr.memory_operands[0].pointer.name == "a, b)"


CALLS = "bb.0:\n  JMP_1 %bb.2\nbb.2:\n  CALL64r $rdi\nbb.1:\n  NOOP"


@pytest.mark.parametrize(("written", "after"), [(2, 5), (1, 2)], ids=["number", "position"])
def test_call_sites_keep_their_convention(written, after):
    f = function(CALLS, f"callSites:\n  - {{ bb: {written}, offset: 0 }}", "x86_64")
    assert f.call_sites[0].instruction.opcode == "CALL64r"
    f.block(2).number = 5
    f.new_block(after=f.blocks[0])
    assert f"{{ bb: {after}, offset: 0 }}" in str(f)


def test_a_call_site_is_bound_only_to_a_call():
    assert function(CALLS, "callSites:\n  - { bb: 0, offset: 0 }", "x86_64").call_sites[0].instruction is None


@pytest.mark.parametrize(
    ("head", "triple"),
    [
        (
            "# DEFINE: %{t} = riscv32\n# DEFINE: %{llc} = llc -mtriple=%{t}\n"
            "# REDEFINE: %{t} = avr\n# RUN: %{llc} %s",
            "avr",
        ),
        ("# RUN: llc %s -mtriple \\\n# RUN:   avr", "avr"),
        ("# RUN: llc -mtriple=x86_64 %S/other.ll\n# RUN: llc -mtriple=avr < %s", "avr"),
        ("# RUN: sed s/a/b/ %s | llc -x mir -mtriple=avr 2>&1 | FileCheck %s", "avr"),
        ("# END.\n# RUN: llc -mtriple=avr %s", None),
        ('--- |\n  ; target triple = "avr"', None),
    ],
)
def test_the_triple_as_lit_finds_it(head, triple):
    assert m.parse(f"{head}\n---\nname: f\n").triple == triple


SPLIT = f"""\
# RUN: split-file %s %t
# RUN: llc -mtriple=x86_64 %t/a.mir
# RUN: llc -mtriple=aarch64 %t/b.mir

;--- a.mir
{mir("NOOP")}
//--- notes.txt
this: is [ no YAML
#--- b.mir
--- |
  define void @f() {{ ret void }}
{mir("RET_ReallyLR")}"""


def test_split_file():
    module = m.parse(SPLIT)
    assert [(part.triple, part.ir is None) for part in module.parts] == [("x86_64", True), ("aarch64", False)]
    assert str(module) == str(module.copy()) == SPLIT
    assert m.check(SPLIT, llvm=22) == []
    assert m.equal(m.parse(m.unparse(module, canonical=True)), module)
    m.rewrite(module, "RET_ReallyLR => RET undef $lr")
    assert str(module) == SPLIT.replace("RET_ReallyLR", "RET undef $lr")
    del module.functions[0]
    assert [len(part.functions) for part in m.parse(str(module)).parts] == [0, 1]


def test_a_stray_tag_after_the_last_document():
    assert str(m.parse(text := mir("NOOP") + "!\n")) == text


TARGETS = [
    "x86_64",
    "i386",
    "aarch64",
    "riscv32",
    "thumbv7em",
    "powerpc64le",
    "s390x",
    "mips",
    "sparcv9",
    "hexagon",
]
STAGES = [
    ["-stop-after=finalize-isel"],
    ["-stop-after=prologepilog"],
    ["-stop-after=livedebugvalues"],
    ["-stop-after=irtranslator", "-global-isel", "-global-isel-abort=0"],
]


@needs("clang-22")
@pytest.mark.parametrize("target", TARGETS)
def test_fresh_llc_output(target):
    ir = compiled(read(CORPUS / "sources/mixed.c"), target, "-g")
    for stage in STAGES[: 3 + (target in TARGETS[:6])]:
        text, _ = from_ir(ir, "-emit-call-site-info", *stage)
        module = m.parse(text)
        assert str(module) == text
        assert m.equal(m.parse(m.unparse(module, canonical=True)), module)
        assert all(site.instruction.is_call for each in module.functions for site in each.call_sites)
        assert [each.message for each in m.check(text) if each.severity == "error"] == []


def test_a_line_of_a_block_that_we_do_not_know():
    text = mir("bb.0:\n  arguments: %1:gr32, %bb.0  ; note\n  $eax = COPY %1", triple="x86_64")
    module = m.parse(text)
    assert [(each.code, each.severity, each.line) for each in m.check(text)] == [
        ("unknown-word", "warning", 6)
    ]
    module.functions[0].rename_register("%1", "%9")
    module.functions[0].renumber_blocks({0: 4})
    assert str(module) == text.replace("%1", "%9").replace("bb.0", "bb.4")
    assert "    arguments: %9:gr32, %bb.4 ; note\n" in m.unparse(module, canonical=True)
    other = m.parse(text.replace(", %bb.0", ""))
    assert not m.diff(module, m.parse(text)) and m.diff(module, other) and not m.equal(m.parse(text), other)
