"""--find, --rewrite, --rename, --renumber and --apply, in bodies and in CHECK lines."""

import json

import pytest
from support import CHECKED, changed_lines, command, mir, needs, passes, read

import mirparse as m

BODY = """\
%0:_(s64) = COPY $x0
%1:_(s32) = G_TRUNC killed %0(s64)
%2:_(s64) = G_ZEXT %1
%3:_(s64) = nsw G_ADD %2, %2
%4:_(s64) = G_ADD %3, %0
G_STORE %4, %5:_(p0) :: (store (s64))
RET 0, implicit $x0"""


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("G_ZEXT (G_TRUNC ?x)", [2]),
        ("G_ZEXT (COPY ?x)", []),
        ("G_ADD ?x, ?x", [3]),
        ("G_ADD ?_, ?_", [3, 4]),
        ("G_ADD ?x", []),
        ("G_ADD ..., %0", [4]),
        ("nsw G_* ...", [3]),
        ("?d(s32) = * ...", [1]),
        ("?d(?t) = * ?a(?t), ...", [3, 4]),
        ("* killed ?x", [1]),
        ("* ... :: (store (s64))", [5]),
        ("RET   0", [6]),
        ("RET 0, implicit $x1", []),
        ("COPY $x0", [0]),
    ],
)
def test_find(pattern, found):
    module = m.parse(mir(BODY))
    assert [each.block.instructions.index(each) for each in m.find(module, pattern)] == found


def added(text, edit):
    module = m.parse(text)
    warnings = edit(module) or []
    return [line[1:].strip() for line in changed_lines(text, str(module)) if line[0] == "+"], [
        each.line for each in warnings
    ]


@pytest.mark.parametrize(
    ("rules", "lines"),
    [
        (
            ["G_ZEXT (G_TRUNC ?x) => G_AND ?x, 255"],
            ["%1:_(s32) = G_TRUNC %0(s64)", "%2:_(s64) = G_AND %0(s64), 255"],
        ),
        (["G_ADD ?x, ?x => G_SHL ?x, 1"], ["%3:_(s64) = nsw G_SHL %2, 1"]),
        (["nsw G_ADD ... => nuw G_ADD ..."], ["%3:_(s64) = nuw G_ADD %2, %2"]),
        (["G_ST* ?v, ?p => G_X_ST* ?p, ?v"], ["G_X_STORE %5:_(p0), %4 :: (store (s64))"]),
        (["RET 0 => RET 1", "RET 1 => RET 2"], ["RET 1, implicit $x0"]),
        (["RET ?n, implicit $x0 => RET ?n, implicit $w0"], ["RET 0, implicit $w0"]),
        (["RET ... =>"], []),
    ],
)
def test_rewrite(rules, lines):
    assert added(mir(BODY), lambda module: m.rewrite(module, *rules)) == (lines, [])


def test_rewrite_keeps_ties_and_call_sites_true():
    text = mir("X\nASM 1, def $a, $a(tied-def 1), csr_64", "callSites: [ { bb: 0, offset: 1 } ]")
    lines, _ = added(text, lambda module: m.rewrite(module, "ASM ... => ASM 0, ...", "X =>"))
    assert lines == ["callSites: [ { bb: 0, offset: 0 } ]", "ASM 0, 1, def $a, $a(tied-def 2), csr_64"]


def test_directives_are_rewritten_where_that_is_certain_and_warned_of_elsewhere():
    checks = [
        "[[A:%[0-9]+]]:gr32 = LOAD  [[P]], 4, implicit $exec",
        "LOAD %{{[0-9]+}}, {{[0-9]+}}{{$}}",
        "= LOAD %1, 4 :: (load {{.*}}",
        "LOAD {{.*}}, 4",
        "LOAD %1",
        "LO{{.}}D and then LOAD again",
        "LOAD %1, 4, 7, implicit $exec",
    ]
    text = CHECKED + mir("".join(f"; CHECK: {each}\n" for each in checks) + "%0:gr32 = LOAD %1:gr32, 4")
    assert added(text, lambda module: m.rewrite(module, "LOAD ?p, ?n => LOAD ?p, ?n, 0")) == (
        [
            "; CHECK: [[A:%[0-9]+]]:gr32 = LOAD  [[P]], 4, 0, implicit $exec",
            "; CHECK: LOAD %{{[0-9]+}}, {{[0-9]+}}, 0{{$}}",
            "; CHECK: = LOAD %1, 4, 0 :: (load {{.*}}",
            "%0:gr32 = LOAD %1:gr32, 4, 0",
        ],
        [9, 10, 11],
    )


def test_a_directive_whose_variable_is_used_later_is_not_deleted():
    text = CHECKED + mir(
        "; CHECK: [[A:%[0-9]+]]:gr32 = X\n; CHECK: Y [[A]]\n; CHECK: [[B:%[0-9]+]]:gr32 = X\nX"
    )
    module = m.parse(text)
    assert [each.line for each in m.rewrite(module, "X =>")] == [6]
    assert len(list(module.directives())) == 2


def test_nested_patterns_follow_filechecks_variables():
    text = CHECKED + mir(
        "; CHECK: [[T:%[0-9]+]]:_(s8) = G_TRUNC [[X]](s32)\n; CHECK: [[Z:%[0-9]+]]:_(s32) = G_ZEXT [[T]](s8)"
    )
    lines, _ = added(text, lambda module: m.rewrite(module, "G_ZEXT (G_TRUNC ?x) => COPY ?x"))
    assert lines == ["; CHECK: [[Z:%[0-9]+]]:_(s32) = COPY [[X]](s32)"]


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        ("s32", "i32", "%0:_(<4 x OLD>) = G_LOAD %1(OLD) :: (load (OLD))"),
        ("gr32", "word", "%0:OLD = A"),
        ("sub0", "lo", "A %0.OLD, %subreg.OLD"),
        ("eax", "r0", "A $OLD, CustomRegMask($OLD), implicit $OLD"),
        ("csr_64", "csr_new", "A OLD"),
        ("x86-got", "x86-table", "A target-flags(OLD) @g"),
        ("llvm.a", "llvm.b", "A intrinsic(@OLD)"),
        ("ADD", "SUB", "$a = OLD @ADD, &ADD"),
    ],
)
def test_rename_reaches_bodies_and_directives(old, new, text):
    template = CHECKED + mir(f"; CHECK: {text}\n{text} ; {old}")
    module = m.parse(template.replace("OLD", old))
    assert m.rename(module, {old: new}) == []
    assert str(module) == template.replace("OLD", new)


def test_rename_knows_what_is_no_mir():
    ir = "--- |\n  ; CHECK: define void @f(i32)\n  define void @f(i32) { ret void }\n"
    keys = "registers: [ { id: 1, class: OLD } ]"
    template = CHECKED + ir + mir("; CHECK: - { id: 1, class: OLD,\n%0:_(TYPE) = G_CONSTANT i32 5", keys)
    module = m.parse(template.replace("OLD", "word").replace("TYPE", "i32"))
    assert [each.line for each in m.rename(module, {"i32": "s32", "word": "gr32"})] == [3]
    assert str(module) == template.replace("OLD", "gr32").replace("TYPE", "s32")


@needs("llc-22")
def test_renumbering_keeps_literal_numbers_true():
    keys = "registers:\n  - { id: 9, class: gr32 }\n  - { id: 4, class: gr32 }"
    body = "bb.7:\n  ; CHECK: %0:gr32 = COPY %1\n  ; CHECK: JMP_1 %bb.1\n"
    body += "  %4 = MOV32ri 1\n  %9 = COPY %4\n  JMP_1 %bb.3\nbb.3:"
    module = m.parse(text := CHECKED + mir(body, keys))
    m.renumber(module)
    assert "%0 = COPY %1\n    JMP_1 %bb.1" in str(module)
    assert passes(text) and passes(str(module))
    m.renumber(module := m.parse(mir(body, keys)))
    assert "%1 = COPY %0" in str(module)


def test_a_script_that_edits_only_bodies_gets_warnings():
    def edit(module):
        next(m.find(module, "A ...")).operands.append(1)
        module.functions[0].frame_info.stack_size = 8

    text = CHECKED + mir("; CHECK: stackSize: 0\n; CHECK: A{{$}}\n; CHECK: B\nA\nB")
    assert added(text, lambda module: m.apply(module, edit))[1] == [6, 7]


def test_a_script_that_cannot_handle_a_hole_leaves_that_directive_and_warns():
    def double(instr):
        instr.operands[0] = instr.operands[0].value * 2

    text = CHECKED + mir("; CHECK: A 2\n; CHECK: A {{[0-9]}}\nA 2")
    assert added(text, lambda module: m.apply(module, edit_instruction=double)) == (
        ["; CHECK: A 4", "A 4"],
        [7],
    )


@pytest.mark.parametrize(
    ("arguments", "message", "caret"),
    [
        (["--find", "G_ADD ?x,, ?y"], "expected a machine operand", 9),
        (["--rewrite", "A ?x => B ?y"], "'?y' is not bound", 10),
        (["--rewrite", "A ?x => B ..."], "has none left of '=>'", 10),
        (["--rewrite", "A => B; C"], "one instruction on each side", 6),
        (["--rewrite", "A ?x"], "expected", 4),
        (["--rename", "s32=gr32"], "expected a type", 4),
        (["--rename", "A"], "expected OLD=NEW", 1),
    ],
)
def test_a_bad_pattern_is_refused_before_any_file_is_read(arguments, message, caret):
    done = command("missing.mir", *arguments)
    assert (done.returncode, done.err.split("\n")[2].index("^")) == (2, caret)
    assert message in done.err


def test_find_is_like_grep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mir").write_text(CHECKED + mir("; CHECK: RET 0\nRET  0"))
    assert (command("a.mir", "--find", "RET 0").out, command("a.mir", "--find", "RET 1").returncode) == (
        "a.mir:7: RET  0\n",
        1,
    )
    assert command("a.mir", "--find", "RET 0", "--directives", "-c").out == "2\n"
    assert json.loads(command("a.mir", "--find", "RET 0", "--json").out)["instruction"]["opcode"] == "RET"
    (tmp_path / "0.mir").write_text("name: [")
    done = command(".", "--find", "RET 0")
    assert (done.returncode, done.out, "0.mir:1" in done.err) == (2, "./a.mir:7: RET  0\n", True)


def test_the_editing_modes_print_a_patch_or_write(tmp_path):
    (path := tmp_path / "a.mir").write_text(mir("%5:gr32 = A 1"))
    arguments = [path, "--rewrite", "A ?x => B ?x, 0", "--rename", "gr32=word", "--renumber"]
    assert "+    %0:word = B 1, 0\n" in command(*arguments).out
    assert read(path) == mir("%5:gr32 = A 1")
    command(*arguments, "-i")
    assert read(path) == mir("%0:word = B 1, 0")
