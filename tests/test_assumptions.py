"""Where an edit takes something for granted of llc, it says so. A migration gets no such warning."""

import pytest
from support import CHECKED, command, mir, needs, passes

import mirparse as m

OF_A_PASS = CHECKED.replace("none", "peephole-opt")
LEGALIZER = CHECKED.replace("x86_64", "aarch64").replace("none", "legalizer")
TYPED = "%0:_(p0) = COPY $rdi\n%1:_(s32) = COPY $esi\n%2:_(s32) = COPY $edx\n"


def warned(text, edit):
    """Each warning's code and the line that it stands on, and the text afterwards."""
    module = m.parse(text)
    warnings = m.rewrite(module, edit) if isinstance(edit, str) else edit(module)
    return [(each.code, each.span.location.line_text.strip()) for each in warnings], str(module)


@needs("llc-22")
def test_a_directive_for_what_the_pass_makes_gets_a_warning():
    mask = "; CHECK: [[MASK:%[0-9]+]]:_(s32) = G_CONSTANT i32 255{{$}}"
    text = LEGALIZER + mir(f"""
        bb.0:
          ; CHECK: G_CONSTANT i32 255
          %0:_(s32) = G_CONSTANT i32 255
          $w1 = COPY %0
        bb.1:
          {mask}
          ; CHECK: G_AND {{{{.*}}}}[[MASK]]
          %1:_(s32) = COPY $w0
          %2:_(s8) = G_TRUNC %1
          %3:_(s32) = G_ZEXT %2
          $w0 = COPY %3""")
    warnings, after = warned(text, "G_CONSTANT i32 255 => G_CONSTANT i32 127")
    assert passes(text) and not passes(after)
    assert warnings == [("pass-may-differ", "%0:_(s32) = G_CONSTANT i32 255"), ("pass-may-differ", mask)]


@needs("llc-22")
def test_an_edit_that_no_directive_follows_gets_a_warning():
    header = CHECKED.replace("none", "postrapseudos")
    text = header + mir("; CHECK: $eax = MOV32rr $edi\n$eax = COPY $edi")
    warnings, after = warned(text, "COPY $edi => COPY $esi")
    assert passes(text) and not passes(after)
    assert warnings == [("pass-may-differ", "$eax = COPY $edi")]


@needs("llc-22")
def test_a_test_that_a_pass_does_nothing_gets_one():
    checks = "; CHECK: G_CONSTANT i32 7\n; CHECK: G_MUL\n"
    body = "%0:_(s32) = COPY $w0\n%1:_(s32) = G_CONSTANT i32 7\n%2:_(s32) = G_MUL %0, %1\n$w0 = COPY %2"
    text = LEGALIZER.replace("legalizer", "aarch64-prelegalizer-combiner") + mir(checks + body)
    warnings, after = warned(text, "G_CONSTANT i32 7 => G_CONSTANT i32 8")
    assert passes(text) and not passes(after)
    assert warnings == [("pass-may-differ", "%1:_(s32) = G_CONSTANT i32 7")]


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (["--rewrite", "ADD32rr ... => ADC32rr ..."], "missing-implicit-operand"),
        (["--rewrite", "ADD32rr ?a, ?b => ADD32rr ?a"], "bad-operand"),
        (["--rename", "ADD32rr=ADD32rrr"], "unknown-opcode"),
        (["--rename", "$ecx=$edx"], None),
    ],
)
def test_what_the_named_llvm_would_refuse_gets_one(tmp_path, edit, code):
    (path := tmp_path / "t.mir").write_text(CHECKED + mir("$eax = ADD32rr $eax, $ecx, implicit-def $eflags"))
    said = command(path, *edit, "--llvm", "22").err
    assert ("LLVM 22 refuses the result" in said and f"[{code}]" in said) if code else "warning" not in said
    assert "refuses" not in command(path, *edit).err


@needs("llc-22")
def test_erasing_gets_one_though_the_directive_goes_too():
    checks = "; CHECK: G_CONSTANT i32 1\n; CHECK: $w0 = COPY\n"
    text = LEGALIZER + mir(f"{checks}%0:_(s32) = G_CONSTANT i32 1\n$w0 = COPY %0")
    warnings, after = warned(text, "COPY ... =>")
    assert passes(text) and not passes(after)
    assert warnings == [("pass-may-differ", "$w0 = COPY %0")]


def test_one_warning_lists_the_other_lines():
    module = m.parse(OF_A_PASS + mir("; CHECK: NOOP\n" + "$eax = MOV32ri 1\n" * 8))
    [warning] = m.rewrite(module, "MOV32ri 1 => MOV32ri 2")
    assert warning.line == 7 and warning.message.endswith("(also lines 8, 9, 10, 11, 12 and 2 more)")


def renaming(old, new):
    return lambda module: m.rename(module, {old: new})


def reversing(module):
    return m.apply(module, lambda module: module.functions[0].blocks[0].instructions.reverse())


@pytest.mark.parametrize(
    ("line", "edit", "is_migration"),
    [
        ("$eax = MOV32ri 1, 0", "MOV32ri ?n, 0 => MOV32ri ?n", True),
        ("$eax = MOV32ri 1", "MOV32ri ?n => MOV32ri ?n, implicit $ssp", True),
        ("G_STORE %0(p0), %1(s32)", "G_STORE ?p, ?v => G_STORE ?v, ?p", True),
        ("$eax = OLD 1", "OLD ?n => NOOP; MOV32ri ?n", True),
        ("OLD", "OLD =>", True),
        ("$eax = OLD 1", renaming("OLD", "MOV32ri"), True),
        ("$eax = MOV32ri 1", renaming("MOV32ri", "NEW"), True),
        ("$eax = MOV32ri 1", renaming("$eax", "$new"), True),
        ("NOOP", renaming("s32", "i32"), True),
        ("NOOP", renaming("s32", "s16"), False),
        ("$eax = MOV32ri 1", renaming("$eax", "$ecx"), False),
        ("%3:gr32 = MOV32ri 1", renaming("gr32", "gr32_nosp"), False),
        ("$eax = MOV32ri 1", renaming("MOV32ri", "MOV32ri64"), False),
        ("$eax = MOV32ri 1", "MOV32ri ?n => MOV32ri ?(?n + 1)", False),
        ("$eax = MOV32ri 1", "MOV32ri ?n => NOOP; MOV32ri ?n", False),
        ("%3:_(s32) = G_SUB %1, %2", "G_SUB ?a, ?b => G_SUB ?b, ?a", False),
        ("%3:gr32 = ADD32rr %1, $eax", "ADD32rr ?a, ?b => ADD32rr ?b, ?a", False),
        ("RET 0, $eax", "RET 0, $eax => RET 0", False),
        ("NOOP", "NOOP =>", False),
        ("NOOP", reversing, False),
    ],
)
def test_only_a_migration_is_known_to_hold_after_a_pass(line, edit, is_migration):
    text = mir(f"; CHECK: INT3\n{TYPED}{line}")
    codes = [code for code, _ in warned(OF_A_PASS + text, edit)[0]]
    assert codes == ([] if is_migration else ["pass-may-differ"])
    assert warned(CHECKED + text, edit)[0] == []


@pytest.mark.parametrize(
    ("check", "edit", "is_warned"),
    [
        ("G_SUB %1, %2", "G_SUB ... => G_NEW ...", True),
        ("G_SUB %1, %2", "G_SUB ... => G_ADD ...", False),
        ("G_SUB %1, %2", renaming("G_SUB", "G_NEW"), False),
        ("successors: %bb.1", "G_SUB ... => G_NEW ...", False),
        ("successors: %bb.1", "NOOP => NEW", True),
        ("successors: %bb.1", renaming("NOOP", "NEW"), False),
        ("NOOP", "NOOP => NEW", False),
    ],
)
def test_an_opcode_that_the_tables_lack_gets_a_warning_where_it_matters(check, edit, is_warned):
    body = f"bb.0:\n; CHECK: {check}\n{TYPED}%3:_(s32) = G_SUB %1, %2\nNOOP\nbb.1:\nRET64"
    assert [code for code, _ in warned(CHECKED + mir(body), edit)[0]] == ["stale-directive"] * is_warned
