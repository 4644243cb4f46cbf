"""Plans, shapes and pieces give what the derivation does, and it makes no difference when nodes are made."""

import dataclasses
import pickle
import re

import pytest
from support import CORPUS, CORPUS_FILES, function, read

import mirparse as m
from mirparse.diagnostics import MirError
from mirparse.syntax import parser, plans
from mirparse.syntax.derivation import Part
from mirparse.syntax.line import claims_in
from mirparse.syntax.pieces import Pieces
from mirparse.syntax.shapes import Shapes
from mirparse.values.references import referent

SEPARATORS = (", ", " = ", " :: ", ";", " ; a\rb", ") from x, ", ", debug-", " ")
# Each would read as something else if it were cut at every separator.
TRAPS = [
    "CFI_INSTRUCTION llvm_vector_registers $x, 1",
    "FOO llvm_vector_registers $x, 1",
    "FOO %stack.0.a*b;c",
    "FOO 1 /* a, 2 /* b */",
    "FOO 1 /* a */ ; b",
    "FOO , debug-location !1",
    "FOO 1, debug-location !1, 2",
    "FOO 1, debug-location !1 :: (load 1) :: (load 1)",
    "FOO 1, debug-location !1::(load 1)",
    "FOO 1, debug-location !1:: :: (load 1)",
    "bb.1 (align 4): NOOP",
    "bb.99999999999 (align 4):",
    "%0 = FOO %1(tied-def 5)",
    "%0 = %1=FOO 1",
    "%0=FOO 1",
    "FOO%1, 2",
    "FOO, 2",
    "foo bar",
    'FOO !"a" :: (load 1)',
    "i8 i8",
    "i8 i8 %1",
    "foo csr_64, 1",
    "nsw foo %1",
    'INLINEASM &"", sideeffect',
    'FOO :: ("a) from got, b" load 4 from stack)',
    "FOO :: (load (s8) into stack)",
    "FOO :: (load (s8) from stack), (store (s8))",
    "FOO :: (load (s8) from stack, basealign 4, align 2)",
    "FOO :: (load (s8) from new(1), align 2)",
    "FOO :: (load (s8) from new 1, align 2)",
    "liveins: $a,",
    "successors: %bb.1 ; b",
]


def in_full(held):
    """With the fields that only say how a value was spelled."""
    if isinstance(held, m.Value):
        return type(held), [in_full(getattr(held, each.name)) for each in dataclasses.fields(held)]
    return tuple(map(in_full, held)) if isinstance(held, tuple) else held


def derived(dialect, text):
    tokens = dialect.lexer.tokens(text)
    try:
        derivation = dialect.derivation("line", tokens)
        return plans.interpret(derivation, tokens) if isinstance(derivation, Part) else None
    except MirError:
        return None


def lines_in(paths):
    return {line for path in paths for line in read(path).split("\n") if line.startswith("  ")}


def with_more(line, additions):
    """One variant for each place where they can hide: in a note, a string or a word."""
    for start, end in parser.MIR.lexer.spans(line):
        for addition in additions:
            yield f"{line[:start]}/* {addition} */ {line[start:]}"
            inside = end - (line[end - 1] in '"`>')
            yield f"{line[:inside]}{addition}{line[inside:]}"


WRITTEN = lines_in((CORPUS / "written").glob("*.mir"))


def test_plans_and_shapes():
    lines = lines_in(CORPUS_FILES[::4]) | {each for line in WRITTEN for each in with_more(line, ("-7", " 7"))}
    shapes, compared = Shapes(parser.MIR, "line", parser.MIR.lexer.tokens), 0
    for line in lines:
        for text in (line, re.sub(r"\b\d+\b", lambda n: str(n.start()), line)):
            wanted = in_full(derived(parser.MIR, text))
            if wanted:
                assert in_full(parser.MIR.parse("line", text)) == wanted, text
            else:
                with pytest.raises(MirError):
                    parser.MIR.parse("line", text)
            if found := next(filter(None, map(shapes.read, [text] * 21)), None):  # until its shape is bound
                assert in_full(found) == wanted, text
                compared += 1
    assert compared > 3000


def agrees_by_pieces(pieces, text):
    """False if that is no way to read it."""
    if line := pieces.line(text):
        code = (line.instruction,) if line.instruction else ()
        found = line.label, line.successors, line.liveins, None, code, (), (), line.comment or None
        assert in_full(found) == in_full(derived(pieces.parser, text.rstrip())), text
        for left_out in set(claims_in(line.instruction)) - set(line.claims) if code else ():
            assert not (getattr(left_out, "class_or_bank", None) or referent(left_out)), text
            assert not (isinstance(left_out, m.RegisterOperand) and left_out.type), text
    return line is not None


@pytest.mark.parametrize("dialect", [parser.MIR, parser.CHECK, parser.DUMP], ids=lambda each: each.dialect)
def test_pieces(dialect):
    pieces = Pieces(dialect)
    varied = {each for line in WRITTEN for each in with_more(line, SEPARATORS)}
    lines = [*TRAPS, *lines_in(CORPUS_FILES[::4]), *varied]
    assert sum(agrees_by_pieces(pieces, text) for text in lines) > 1000


def test_an_odd_stack_name_stays_whole_in_lines_of_one_shape():
    body = "".join(f"\n  %{n} = LEA64r %stack.1.a, b, {n}" for n in range(30))
    f = function(f"bb.0:{body}", "stack:\n  - { id: 1, name: 'a, b', size: 4 }")
    assert [list(each.operands)[1:] for each in f.instructions()] == [
        [m.StackRef(1, "a, b"), m.Immediate(n)] for n in range(30)
    ]


def said_by(module):
    contents = [block.content for f in module.functions for block in f.blocks]
    return m.unparse(module), m.unparse(module, canonical=True), contents


@pytest.mark.parametrize("path", [*CORPUS.glob("written/*.mir"), *CORPUS_FILES[::8]], ids=lambda p: p.name)
def test_reading_and_pickling_change_nothing(path):
    untouched, opened = m.parse_file(path), m.parse_file(path)
    copy = pickle.loads(pickle.dumps(untouched))
    opened.ir = opened.ir
    for f in opened.functions:
        assert list(f.records())
        for block in f.blocks:
            assert block.content.instructions == tuple(instr.content for instr in block.instructions)
    assert said_by(untouched) == said_by(opened) == said_by(copy)
    assert m.equal(untouched, opened)


def test_a_blocks_content_follows_edits():
    block = function("bb.0:\n  liveins: $a\n  A\n  ; why\n  B").blocks[0]
    a, b = m.Instruction("A"), m.Instruction("B")
    assert block.content == (m.Label(0), None, (m.LiveIn(m.PhysicalRegister("a")),), (a, b), ())
    block.instructions[1].bundled = True
    assert block.content.bundled == (1,)
    block.instructions.clear()
    assert block.content.instructions == ()
    assert m.unparse(block, canonical=True) == "bb.0:\n  liveins: $a\n  ; why\n"


def test_items_that_differ_in_their_id_keep_their_own_keys_and_places():
    ids = ["7", "8", "10", "017", "0"]
    table = "registers:\n" + "".join(f"  - {{ id: {each}, class: gr32 }}\n" for each in ids)
    f = function("bb.0:", table + "liveins: []")
    assert [entry.id for entry in f.registers] == [7, 8, 10, 15, 0]
    f.registers[2].class_or_bank = "gr64"
    assert table.replace("10, class: gr32", "10, class: gr64") in m.unparse(f)
    printed = re.findall(r"- \{ id: (\d+), class: (\w+) \}", m.unparse(f, canonical=True))
    assert printed == [("7", "gr32"), ("8", "gr32"), ("10", "gr64"), ("15", "gr32"), ("0", "gr32")]
    with pytest.raises(m.MirError, match="expected a number, found '09'"):
        function("bb.0:", table.replace("017", "09") + "liveins: []")
