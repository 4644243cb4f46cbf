"""`check`: every problem in one run, and no false alarm."""

import pytest
from support import CORPUS, each_corpus_file, mir, needs, read, run_llc

import mirparse as m
from mirparse import limits


def found(text, **options):
    return [(each.severity, each.line, each.message) for each in m.check(text, **options)]


@each_corpus_file
def test_the_corpus_has_no_errors(path):
    assert [each for each in found(read(path)) if each[0] == "error"] == []


def test_all_problems_in_file_order_and_no_cascade():
    body = """
        bb.0 (align 3):
          %0:gr32 = A 1 2
          B %0, %bb.0, %stack.0 {
            C = =
          }
          D %bb.9
    """
    text = (
        mir(body, "stack: [ { id: 0, size: x } ]\nlegalised: true")
        + "---\nname: [\n---\nname: g\nselected: 3\n"
    )
    assert [(severity, line) for severity, line, _ in found(text)] == [
        *(("error", 3), ("warning", 4), ("error", 6), ("error", 7)),
        *(("error", 9), ("error", 11), ("error", 14), ("error", 17)),
    ]


@pytest.mark.parametrize(
    ("body", "keys", "message"),
    [
        ("NOOP", "legalised: true", "unknown key 'legalised'; did you mean 'legalized'?"),
        ("NOOP", "stack: [ { id: 0, type: variable-sized, size: 1 } ]", "unknown key 'size'"),
        ("%0 = IMPLICIT_DEF\nKILL %0", "", "%0 has no class or bank"),
        ("%0:_ = G_IMPLICIT_DEF", "", "must state its type"),
        ("%0:gr8 = IMPLICIT_DEF\n%0 = IMPLICIT_DEF", "isSSA: true", "'isSSA' does not hold"),
    ],
)
def test_warnings_are_errors_for_a_release(body, keys, message):
    text = mir(body, keys, "x86_64")
    [(lenient, _, said)], [(strict, _, _)] = found(text), found(text, llvm=22)
    assert (lenient, strict) == ("warning", "error")
    assert message in said


IR = """--- |
  @counter = global i32 0 ; @commented = global i32 0
  define i32 @f(ptr %p, ptr, { i32, i32 } %pair) {
    %slot = alloca i32
    %2 = getelementptr i32, ptr %p, i32 1
    br label %3
  3:
    br label %exit
  exit:
    ret i32 0
  }
  !0 = !{}
...
"""

IR_FAULTS = [
    ("KILL @countr", "", "undefined global '@countr'; did you mean '@counter'?"),
    ("KILL @commented", "", "undefined global"),
    ("KILL @0", "", "undefined global '@0'"),
    ("bb.0.exot:", "", "has no block 'exot'; did you mean 'exit'?"),
    ("bb.0 (%ir-block.2):", "", "undefined IR block '%ir-block.2'"),
    ("KILL :: (load 4 from %ir.q)", "", "undefined IR value '%ir.q'"),
    ("KILL :: (load 4 from %ir.4)", "", "undefined IR value '%ir.4'"),
    ("KILL :: (load 4, !tbaa !1)", "", "undefined metadata '!1'"),
    ("KILL blockaddress(@counter, %ir-block.exit)", "", "not a function"),
    ("KILL debug-location !0", "", "expected a DILocation"),
    ("KILL", "stack: [ { id: 0, name: p, size: 4 } ]", "no alloca named 'p'"),
    ("KILL", "machineMetadataNodes: [ '!5 = !{!6}' ]", "undefined metadata '!6'"),
]
IR_SOUND = IR + mir(
    "bb.0 (%ir-block.1):\n  KILL @counter, @f :: (load 4 from %ir.0), (load 4 from %ir.2)\n"
    "bb.1 (%ir-block.3):",
    "stack: [ { id: 0, name: slot, size: 4 } ]",
)


@pytest.mark.parametrize(("body", "keys", "message"), IR_FAULTS)
def test_names_that_the_ir_lacks(body, keys, message):
    text = IR + mir(body, keys)
    m.parse(text)
    [(severity, _, said)] = found(text)
    assert severity == "error" and message in said


def test_names_and_slots_that_the_ir_has():
    assert found(IR_SOUND) == []


def test_no_alarm_where_a_slot_is_in_doubt():
    unnamed_result = IR.replace("br label %3", "call i32 @f()\n    br label %3")
    assert found(unnamed_result + mir("KILL :: (load 4 from %ir.9)")) == []


def test_without_ir_each_function_has_a_stand_in():
    assert found(mir("bb.0.entry:\n  CALL @f")) == []
    assert "no IR module" in found(mir("bb.0.start:"))[0][2]


RELEASE_FAULTS = [
    ("NOPO", "", "X86 has no opcode 'NOPO'; did you mean 'NOOP'?"),
    ("KILL $eaxx", "", "did you mean '$eax'?"),
    ("liveins: $w0", "", "no register '$w0'"),
    ("KILL %0:gr33", "", "no class or bank 'gr33'"),
    ("KILL %0:ccr", "", "not allocatable"),
    ("KILL %0.sub_9bit:gr32", "", "no subregister index"),
    ("%0:gpr = IMPLICIT_DEF", "", "must state its type"),
    ("KILL csr_65", "", "no register mask"),
    ("KILL target-flags(x86-gott) @f", "", "no target flag"),
    ("KILL target-flags(x86-got, x86-plt) @f", "", "can only stand first"),
    ("KILL intrinsic(@llvm.trapp)", "", "unknown intrinsic"),
    ('KILL :: ("fast" load 4)', "", "no memory operand flag"),
    ("CFI_INSTRUCTION same_value $al", "", "no DWARF number"),
    ("$eax = MOV32r0", "", "lacks its implicit operand 'implicit-def $eflags'"),
    ("KILL dead $eax", "", "a 'dead' use"),
    ("KILL :: (load 4 from got + 2, align 4)", "", "'align 4' at offset 2"),
    ("KILL shufflemask(0)", "", "of one element"),
    ("KILL !DIExpression (DW_OP_deref), 0", "", "directly after"),
    ("KILL !DIExpression (DW_OP_deref),\nKILL", "", "directly after"),
    ("KILL !DIExpression  (DW_OP_deref)", "", "directly after"),
    ("KILL !DIExpression()\nKILL", "", "end the line with a comma"),
    ("bb.0:\n  KILL !DIExpression() ; why\n\nbb.1:", "", "end the line with a comma"),
    ("KILL double -inf", "", "newer than llc 22"),
    ("%0:_(i32) = G_IMPLICIT_DEF", "", "newer than llc 22"),
    ("%0:(s32) = G_IMPLICIT_DEF", "registers: [ { id: 0, class: _ } ]", "no class or bank after"),
    ("KILL :: (load (s65536))", "", "llc 22 cannot read"),
    ("nomerge KILL", "", "llc 22 cannot read"),
    ("bb.0 (address-taken):", "", "since LLVM 16"),
    ("CFI_INSTRUCTION escape 0x01, 0x02, debug-instr-number 1", "", "llc 22 cannot read"),
    ("KILL", "machineFunctionInfo: { amxProgModel: Some }", "expected one of None"),
    ("KILL", "hasEHCatchret: true", "since LLVM 21"),
    ("KILL", "frameInfo: { savePoint: '%bb.0' }", "is a list"),
    ("KILL", "selected: true\nselected: true", "given twice"),
    ("KILL", "machineFunctionInfo: { hasRedZone: true }", "no machineFunctionInfo key"),
    ("KILL", "stack: [ { id: 0, size: 1, stack-id: sgpr-spill } ]", "does not support"),
    ("KILL", "callSites: [ { bb: 0, offset: 0 } ]", "must point at a call"),
]


@pytest.mark.parametrize(("body", "keys", "message"), RELEASE_FAULTS)
def test_what_only_llc_22_refuses(body, keys, message):
    text = mir(body, keys, "x86_64")
    assert [each for each in found(text) if "NOPO" not in each[2]] == []
    [(severity, _, said)] = found(text, llvm=22)
    assert severity == "error" and message in said


@needs("llc-22")
@pytest.mark.parametrize(
    "body",
    ["KILL !DIExpression(),\nKILL", "KILL !DIExpression (DW_OP_deref)", "KILL\nKILL !DIExpression()\n; why"],
)
def test_an_expression_may_end_a_line_before_a_comma_or_at_the_end(body):
    assert found(text := mir(body, "", "x86_64"), llvm=22) == []
    assert run_llc(text, "-mtriple=x86_64", "-run-pass=none").returncode == 0


@needs("llc-22")
def test_llc_agrees():
    def refuses(text):
        return b"error: " in run_llc(text, "-mtriple=x86_64", "-emit-call-site-info", "-run-pass=none").stderr

    faulty = [mir(body, keys) for body, keys, _ in RELEASE_FAULTS] + [
        IR + mir(body, keys) for body, keys, _ in IR_FAULTS
    ]
    assert [text for text in faulty if not refuses(text)] == []
    for text in (IR_SOUND, read(CORPUS / "written/operands.mir"), read(CORPUS / "written/layout.mir")):
        assert not refuses(text)
        unverified = text.replace("\nname:", "\nfailedISel: true\nname:")
        assert [each for each in found(unverified, llvm=22, triple="x86_64") if "twice" not in each[2]] == []


def test_a_constant_island_s_copy_is_read_though_llc_cannot():
    body = "$r2 = tLDRpci %const.2, 14, $noreg\nCONSTPOOL_ENTRY 2, %const.0, 4"
    text = mir(body, "constants: [ { id: 0, value: i32 7 } ]", "thumbv6m")
    assert (str(m.parse(text)), found(text)) == (text, [])
    [(_, _, said)] = found(text, llvm=22)
    assert "constant island" in said
    with pytest.raises(m.MirError, match="undefined constant"):
        m.parse(text.replace("ENTRY 2", "ENTRY 3"))


def test_the_target_must_be_named():
    assert "give it with --triple" in found(mir("NOOP"), llvm=22)[0][2]
    assert "no target for 'mos'" in found(mir("NOOP", triple="mos"), llvm=22)[0][2]
    assert found(mir("NOOP", triple="mos"), llvm=22, triple="x86-64") == []
    with pytest.raises(ValueError, match="22"):
        m.check("", llvm=19)


def test_the_number_of_problems_is_limited():
    problems = found(mir("A = =\n" * 5000))
    assert len(problems) == limits.PROBLEMS + 1
    assert "limit" in problems[-1][2]


def test_equal_lines_are_judged_in_each_function_and_for_each_parts_target():
    body = "body: |\n  bb.0:\n    NOOP\n"
    text = (
        "# RUN: split-file %s %t\n# RUN: llc -mtriple=x86_64 %t/a.mir\n# RUN: llc -mtriple=aarch64 %t/b.mir\n"
        f"#--- a.mir\n---\nname: f\n{body}...\n#--- b.mir\n---\nname: g\n{body}---\nname: h\n{body}...\n"
    )
    assert [(line, said.partition(";")[0]) for _, line, said in found(text, llvm=22)] == [
        (line, "AArch64 has no opcode 'NOOP'") for line in (16, 21)
    ]


def test_functions_with_no_name_are_the_unnamed_definitions_in_order():
    ir = "declare void @0()\n  define void @1(ptr %p) { ret void }\n  define void @2(ptr %q) { ret void }"
    load = mir("$al = MOV8rm $rdi, 1, $noreg, 0, $noreg :: (load (s8) from %ir.{})").replace(": f", ": ''")

    def codes(values, **options):
        return [
            each.code for each in m.check(f"--- |\n  {ir}\n" + "".join(map(load.format, values)), **options)
        ]

    assert (codes("pq"), codes("pp"), codes("pqq")) == ([], ["missing-from-ir"], ["missing-from-ir"])
    assert codes("pq", llvm=22, triple="x86_64") == ["too-new"] * 2


def test_a_fix_on_another_line_has_a_diagnostic_of_its_own():
    body = "$eax = MOV32r0\n%0:gr32 = MOV32ri 1\n$ecx = COPY killed %0\nkilled $edx = COPY %0"
    found = m.check(mir(body, "tracksRegLiveness: true", "x86_64"), llvm=22)
    assert {each.code: [edit.line for edit in each.fix.edits] for each in found} == {
        "missing-implicit-operand": [7],
        "too-old": [10],
        "killed-register": [9],
    }


def test_a_former_name_leads_to_its_heir_and_not_to_a_near_one():
    [found] = m.check(
        mir("PseudoCALL target-flags(riscv-plt) &g, implicit-def $x1", triple="riscv64"), llvm=22
    )
    assert found.message.endswith("use --rename riscv-plt=riscv-call")
