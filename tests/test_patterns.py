"""--find, --rewrite, --rename, --renumber and --apply, in bodies and in CHECK lines."""

import json
import re

import pytest
from support import CHECKED, ROOT, changed_lines, command, mir, needs, passes, read

import mirparse as m
from mirparse.patterns.reading import read_rule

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


@pytest.mark.parametrize(
    ("rule", "line", "lines"),
    [
        ("A ?p, ?n => B ?p, ?(?n * 8)", "A $x0, -3", ["B $x0, -24"]),
        ("A ..., ?a, ?b => A ..., ?(?a | (?b << 1))", "A $x0, 1, 1", ["A $x0, 3"]),
        ("A ?n => A ?(?n / 2)", "A i8 -128", ["A i8 -64"]),
        ("A killed ?x => A ?x", "A killed renamable $a", ["A renamable $a"]),
        ("A ?x.lo => A ?x", "A %0.lo:gr32", ["A %0:gr32"]),
        (
            "* intrinsic(@llvm.a.*) => * intrinsic(@llvm.b.*)",
            "A intrinsic(@llvm.a.x.y)",
            ["A intrinsic(@llvm.b.x.y)"],
        ),
        ("A :: (load ?s, addrspace 4) => A :: (load ?s, addrspace 6)", "A :: (load (s8), addrspace 1)", []),
        (
            "A :: (load ?s, addrspace 4) => A :: (load ?s)",
            "A :: (load (s8), align 2, addrspace 4)",
            ["A :: (load (s8), align 2)"],
        ),
        (
            "A :: (load (?t), align ?a) => A ?a :: (load (<2 x ?t>), align ?(?a * 2))",
            "A :: (load (s32))",
            ["A 4 :: (load (<2 x s32>), align 8)"],
        ),
        (
            "A :: (load ?s from ?p + ?n) => A :: (load ?s from ?p + ?(?n - 8))",
            "A :: (load (s8) from got + 4)",
            ["A :: (load (s8) from got - 4)"],
        ),
        (
            "A :: (volatile store ?s) => A :: (store ?s)",
            "A :: (load (s8)), (volatile store (s8) into got)",
            ["A :: (load (s8)), (store (s8) into got)"],
        ),
        (
            "?d = ADD32ri ?a, ?n => ?t:gr32 = MOV32ri ?n; ?d = ADD32rr ?a, ?t",
            "%1:gr32 = nsw ADD32ri %0:gr32, 5, implicit-def $eflags",
            ["%2:gr32 = MOV32ri 5", "%1:gr32 = nsw ADD32rr %0:gr32, %2, implicit-def $eflags"],
        ),
        (
            "A ?a, ... :: ?m => ?t:_(s32) = LOAD ?a, ... :: ?m; B ?a, ?t; DONE",
            "A killed $a, 1, 2 :: (load (s32))",
            ["%0:_(s32) = LOAD $a, 1, 2 :: (load (s32))", "B killed $a, %0", "DONE"],
        ),
    ],
)
def test_what_a_replacement_can_say(rule, line, lines):
    assert added(mir(line), lambda module: m.rewrite(module, rule)) == (lines, [])


def test_every_recipe_of_the_manual_is_a_rule():
    rules = re.findall(r"`([^`]* => [^`]*)` \|", read(ROOT / "docs/editing.md"))
    assert len(rules) > 8 and all(read_rule(each).new for each in rules)


def test_a_match_whose_formula_has_no_result_stays_with_a_warning():
    assert added(mir("A 8\nA 9\nA @g"), lambda each: m.rewrite(each, "A ?n => A ?(?n / 2)")) == (
        ["A 4"],
        [6, 7],
    )


@pytest.mark.parametrize(
    ("between", "is_safe"),
    [
        ("$esi = COPY $eax", True),
        ("$di = COPY $ax", False),
        ("CALL64pcrel32 &g, csr_64", False),
        ("bb.1:", False),
    ],
)
def test_a_nested_hole_stops_at_a_clobber(between, is_safe):
    body = f"bb.0:\n$edi = COPY $eax\n%0:gr32 = COPY $edi\n{between}\n%1:gr32 = COPY %0"
    lines, warned = added(
        mir(body, triple="x86_64"), lambda each: m.rewrite(each, "COPY (COPY ?x) => COPY ?x")
    )
    assert (lines, warned) == ((["%1:gr32 = COPY $edi"], []) if is_safe else ([], [9]))


@pytest.mark.parametrize(
    ("rule", "lines"),
    [
        (
            "LOAD* ..., cache:=?c => LOAD* ..., cache:=?(?c + 4)",
            ["$r0 = LOAD32 $r1, 8, 5", "$r0 = LOAD32_ABS 64, 6"],
        ),
        ("LOAD* ..., cache:=?_ => LOAD* ...", ["$r0 = LOAD32 $r1, 8", "$r0 = LOAD32_ABS 64"]),
        ("LOAD* ..., addr.offset:=8 => LOAD* ..., addr.offset:=0", ["$r0 = LOAD32 $r1, 0, 1"]),
        ("LOAD32 ..., dst:=?d => LOAD32 ..., dst:=?d", []),
        ("LOAD32 ..., dst:=?_ => LOAD32 ..., dst:=$r2", ["$r2 = LOAD32 $r1, 8, 1"]),
        ("LOAD* ... => LOAD* ..., cache:=7", ["$d0 = LOAD64 $r1, 16, 7"]),
    ],
)
def test_operands_by_name(rule, lines, toy):
    text = mir("$r0 = LOAD32 $r1, 8, 1\n$r0 = LOAD32_ABS 64, 2\n$d0 = LOAD64 $r1, 16", triple="toy")
    module = m.parse(text, llvm=m.load_llvm(toy))
    assert m.rewrite(module, rule) == []
    assert [line[1:].strip() for line in changed_lines(text, str(module)) if line[0] == "+"] == lines


def test_a_misspelled_operand_name_is_refused(toy):
    module = m.parse(mir("$r0 = LOAD32 $r1, 8, 1", triple="toy"), llvm=m.load_llvm(toy))
    with pytest.raises(m.MirError, match="LOAD32 has no operand 'cach'; did you mean 'cache'"):
        m.rewrite(module, "LOAD32 ..., cache:=?c => LOAD32 ..., cach:=5")


def test_find_gives_what_each_hole_bound(tmp_path):
    (path := tmp_path / "a.mir").write_text(mir("%0:_(s8) = G_LOAD $a, 1, 2 :: (load (s8), align 4)"))
    pattern = "?d(?t) = G_* ?p, ... :: (load ?_, align ?a)"
    [(instr, holes)] = m.find(m.parse_file(path), pattern, holes=True)
    assert (holes["d"], holes["t"], holes["a"]) == (instr.operands[0], m.ScalarType(8), m.Immediate(4))
    assert json.loads(command(path, "--find", pattern, "--json").out)["holes"] == {
        **{"d": "%0:_(s8)", "t": "s8", "p": "$a", "a": "4"},
        **{"...": [["1", "2"]], "*": ["LOAD"]},
    }


def test_rename_with_stars():
    template = CHECKED + mir("; CHECK: {0} 1\n{1} intrinsic(@{2})\nBUFFER_LOAD_IDXEN")
    module = m.parse(template.format("BUFFER_STORE_OFFEN", "BUFFER_LOAD_OFFEN", "llvm.a.x"))
    assert m.rename(module, {"BUFFER_*_OFFEN": "BUF_*_V", "@llvm.a.*": "@llvm.b.*"}) == []
    assert str(module) == template.format("BUF_STORE_V", "BUF_LOAD_V", "llvm.b.x")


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
        (["--rewrite", "A => ?t = B; C ?t"], "a fresh register states its class", 5),
        (["--rewrite", "A ?x => B ?(?x + ?y)"], "'?y' is not bound", 10),
        (["--rewrite", "A ?x => B ?(open(?x))"], "expected an integer expression", 10),
        (["--rewrite", "A ?x, n:=1 => B ?x"], "with '...' for the others", 6),
        (["--find", "A ..., n:=1"], "--llvm BUILD", 0),
        (["--find", "A ?(1)"], "only right of '=>'", 2),
        (["--rename", "A=B*"], "has none left of '='", 3),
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


@pytest.mark.parametrize(("vector", "wanted"), [("<2 x s32>", "<2 x s32>"), ("<4 x s16>", "<4 x s16>")])
def test_a_rule_for_a_vector_comes_before_one_for_its_element(vector, wanted):
    module = m.parse(mir("%0:_(<2 x s32>) = A\n%1:_(s32) = A\n%2:_(<2 x i32>) = A\n%3:_(<3 x s32>) = A"))
    m.rename(module, {"s32": "i32", "<2 x s32>": vector})
    types = [str(each.operands[0].type) for each in module.functions[0].instructions()]
    assert types == [wanted, "i32", "<2 x i32>", "<3 x i32>"]


def test_a_rule_that_matches_nothing_is_named(tmp_path):
    for name in "AB":
        (tmp_path / f"{name}.mir").write_text(mir(f"{name} 1"))
    said = command(
        tmp_path, "--rename", "B=D", "--rename", "E=F", "--rewrite", "A 1 => C", "--rewrite", "A 2 =>"
    ).err
    assert re.findall("note: '(.*)' matches nothing", said) == ["A 2 =>", "E"]
