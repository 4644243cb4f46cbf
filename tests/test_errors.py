"""Each kind of fault raises MirError at its place, in MIR's words."""

import pickle
import re

import pytest
from support import mir

import mirparse as m
from mirparse import limits


def error_in(text):
    with pytest.raises(m.MirError) as raised:
        m.parse(text, "t.mir")
    assert not re.search(r"[A-Z]{3,}_[A-Z]{3,}|__ANON|\$END|[LR]PAR", raised.value.message)
    return raised.value


def assert_marked(marked, message):
    """`marked` has ▸ before the place of the error."""
    before = marked[: marked.index("▸")]
    error = error_in(marked.replace("▸", ""))
    assert message in error.message
    assert (error.line, error.column) == (before.count("\n") + 1, len(before.rpartition("\n")[2]) + 1)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("A $a ▸$b", "expected ','"),
        ("$a = A ▸=", "expected a machine operand, found '='"),
        ("A implicit ▸2", "register"),
        ("A @g ▸-8", "needs a space after its sign"),
        ('A @▸"open', "not closed on its line"),
        ("A 1 ▸/* open\nB", "never closed by '*/'"),
        ("A 1 /* x */ ▸; y", "no other comment"),
        ("▸# CHECK: x", "comments inside a body start with ';'"),
        ("A ▸\u00a0", "U+00A0"),
        ("A ▸%bb.x", "expected a number after '%bb.'"),
        ("A ▸bb.1:", "must start its line"),
        ("▸$w0(s32) = A", "physical register $w0 cannot carry a type"),
        ("A ▸$a.sub0", "cannot carry a subregister index"),
        ("A ▸implicit-def implicit $a", "duplicate 'implicit'"),
        ("A target-flags(f) ▸$a", "cannot have target flags"),
        ("A ▸18446744073709551616", "too large"),
        ("A ▸float 0xH3C00", "does not have type 'float'"),
        ("A ▸%0(s65536)", "invalid size"),
        ("A %0(▸<0 x s8>)", "from 1 to 65535"),
        ("A ▸intpred(slee)", "did you mean 'sle'?"),
        ("A debug-location ▸!DILocation(line: 1)", "needs a 'scope'"),
        ("▸A debug-location !1, debug-instr-number 1", "cannot follow"),
        ("A def_cfa_offset ▸1099511627776", "does not fit"),
        ("A :: ▸(load 4 into got)", "expected 'from'"),
        ("A :: (load 4, ▸align 3)", "power of two"),
        ("A ▸$a(tied-def 5)", "has only 1 operands"),
        ("A 1, ▸$a(tied-def 0)", "does not define a register"),
        ("$a = A $a(tied-def 0), ▸$b(tied-def 0)", "already tied"),
        ("A ▸regdef:GR32", "only in inline assembly"),
        ("A ▸%bb.4", "undefined block '%bb.4'"),
        ("A ▸%bb.0.x", "has no name"),
        ("A :: (load 4 from ▸%stack.0)", "undefined stack object"),
        ("A ▸%const.0", "undefined constant"),
        ("A ▸%jump-table.0", "undefined jump table"),
        ("%0:a = A\nB ▸%0:b", "conflicting class or bank for %0: 'b' here, 'a' before"),
        ("%0:_(s8) = A\nB ▸%0(s16)", "conflicting type"),
        ("bb.0:\n▸bb.0:", "redefinition of block"),
        ("A\n▸liveins: $a", "must come before"),
        ("▸A {\nB", "never closed"),
        ("A\n▸}", "closes no bundle"),
        ("A {\n▸B {\n}\n", "cannot be nested"),
        ("A ▸" + "1" * (limits.DIGITS + 1), "limit"),
    ],
    ids=lambda each: each[:40],
)
def test_in_a_body(body, message):
    assert_marked(mir(body), message)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("legalized: ▸1", "expected 'true' or 'false'"),
        ("alignment: ▸3", "power of two"),
        ("frameInfo: { stackSize: ▸-1 }", "must be from 0"),
        ("stack: ▸3", "expected a list"),
        ("stack: [ ▸{ id: 0 } ]", "missing required key 'size'"),
        ("stack: [ { id: 0, size: 1, type: ▸spill_slot } ]", "did you mean 'spill-slot'?"),
        ("stack: [ { id: 0, size: 1 }, { id: ▸0, size: 1 } ]", "redefinition of stack object '%stack.0'"),
        ("liveins: [ { reg: '▸%0' } ]", "expected a physical register"),
        ("liveins: [ { reg: $a, virtual-reg: ▸%0 } ]", "must be in quotes"),
        ("liveins: [ { reg: $a, virtual-reg: '▸%x' } ]", "numbered"),
        ("frameInfo: { stackProtector: ▸'%stack.0' }", "undefined stack object"),
        ("callSites: [ { bb: 0, offset: ▸1 } ]", "no instruction at offset 1"),
        ("machineMetadataNodes: [ '!1 = !{}', ▸'!1 = !{}' ]", "redefinition of metadata"),
        ("legalized: true\n▸\tselected: true", "a tab cannot indent"),
        ("▸; a comment", "comments start with '#'"),
        ("novel: ▸'open", "never closed"),
        ("novel: ▸\x1b[2J", "control character U+001B"),
    ],
)
def test_in_a_key(keys, message):
    assert_marked(mir("A", keys), message)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: f\n---\nname: ▸f\n", "redefinition of function 'f'"),
        ("▸nme: f\n", "is it misspelled as 'nme'?"),
        ("name: f\n--- ▸|\n  ir\n", "must be the file's first document"),
        ("name: f\nbody: |\n  ▸A\n", "expected a block label"),
        ("name: f\nbody: |\n  bb.0:\n▸# CHECK: A\n    A\n", "a '#' comment ends the block"),
        ("name: f\nbody: |\n    bb.0:\n  ▸A\n", "indented less"),
        ("\ufeffname: f\r\nbody: |\r\n  bb.0:\r\n    A ▸=\r\n", "expected a machine operand"),
        ("--- |\n▸define void @f() {\n}\n...\n", "must be indented"),
        ("; a test\n▸define void @f() {\n  ret void\n}\n", "this is LLVM IR"),
        (
            "▸# *** IR Dump After X ***:\n# Machine code for function f: IsSSA\nbb.0:\n  RET 0\n",
            "-print-after-all",
        ),
        ("▸fn main() -> () {\n    let mut _0: ();\n}\n", "Rust's MIR"),
    ],
)
def test_in_the_file(text, message):
    assert_marked(text, message)


def test_the_first_error_is_the_one_that_llc_gives():
    assert error_in(mir("A =\nB \\")).message == "unexpected character '\\'"


def test_how_an_error_reads():
    error = error_in(mir("%0:a = A\nB 1, killed %0:b"))
    assert str(pickle.loads(pickle.dumps(error))).split("\n") == [
        "t.mir:6:10: error: conflicting class or bank for %0: 'b' here, 'a' before [conflicting-class]",
        "    B 1, killed %0:b",
        "         ^~~~~~~~~~~",
        "t.mir:5:5: note: first given here",
        "    %0:a = A",
        "    ^~~~",
    ]


MB = 1 << 20


@pytest.mark.parametrize(
    "text",
    [
        mir("A", "a: " + "[" * MB),
        mir("A", "a:\n" + "- " * MB),
        mir("A debug-location " + "!DILocation(line: 1, scope: !0, inlinedAt: " * 5000),
        mir("A " + "9" * MB),
        mir("successors: %bb.0(1)\n" * 5000),
    ],
    ids=["brackets", "dashes", "locations", "digits", "lists"],
)
def test_limits(text):
    error = error_in(text)
    assert "limit" in error.message
    assert len(str(error)) < 1000


def test_the_size_limit(tmp_path):
    with open(tmp_path / "huge.mir", "wb") as huge:
        huge.truncate(limits.FILE_SIZE + 1)
    with pytest.raises(m.MirError, match="larger than the limit"):
        m.parse_file(tmp_path / "huge.mir")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_other_encodings_are_named(tmp_path, encoding):
    (tmp_path / "f.mir").write_bytes(mir("A ; " + "é" * (encoding == "latin-1")).encode(encoding))
    with pytest.raises(m.MirError, match="not UTF-8"):
        m.parse_file(tmp_path / "f.mir")
