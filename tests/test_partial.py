"""Reading what can be read, and reading from several threads."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import changed_lines, command, mir

import mirparse as m

BODY = "bb.0:\n  %0:gr32 = = A %bb.2\n  B %0, %1:gr32\nbb.1:\n  C 1\nbb.2:\n  D ,"


def test_a_sound_file_has_no_errors_and_is_whole():
    module, errors = m.parse_partial(text := mir("NOOP"))
    assert (errors, module.functions[0].is_partial, m.equal(module, m.parse(text))) == ([], False, True)


def test_unread_lines_are_reported_kept_and_no_instructions():
    module, errors = m.parse_partial(text := mir(BODY), "t.mir")
    [f] = module.functions
    assert [(each.code, each.location.filename, each.line) for each in errors] == [
        ("syntax", "t.mir", 5),
        ("syntax", "t.mir", 10),
    ]
    assert [len(block.unread_lines) for block in f.blocks] == [1, 0, 1]
    assert ([instr.opcode for instr in f.instructions()], str(module)) == (["B", "C"], text)
    f.block(1).instructions[0].operands[0] = 2
    assert changed_lines(text, str(module)) == ["-    C 1", "+    C 2"]


def test_what_depends_on_an_unread_line_is_unknown():
    module, _ = m.parse_partial(mir(BODY))
    [f] = module.functions
    assert (f.is_partial, f.block(0).successor_blocks(), len(f.uses("%1"))) == (True, None, 1)
    for ask in (lambda: f.defs("%0"), lambda: m.liveness(f), lambda: m.unparse(module, canonical=True)):
        with pytest.raises(LookupError):
            ask()


def test_find_and_json_do_not_pass_over_an_unread_line(tmp_path):
    text = "# RUN: not llc %s\n" + mir("A 1\nA = =\nB")
    module, _ = m.parse_partial(text)
    assert len(list(m.find(module, "B"))) == 1
    matches = m.find(module, "A ...")
    assert str(next(matches)) == "A 1"
    for ask in (lambda: next(matches), lambda: m.to_json(module)):
        with pytest.raises(LookupError, match="could not be read"):
            ask()
    (path := tmp_path / "t.mir").write_text(text)
    done = command(path, "--find", "A ...")
    assert done.out.endswith(": A 1\n") and "A also stands in text that could not be read" in done.err


TWO = "--- |\n  @g = global i8 0\n...\n" + mir("A 1") + mir("B @g").replace("name: f", "name: g")


@pytest.mark.parametrize("how", [{"only": lambda name: name == "f"}, {}])
def test_what_is_about_the_whole_module_needs_all_of_it(how):
    module, _ = m.parse_partial(text := TWO if how else TWO.replace("name: g", "name: ["), **how)
    whole = m.parse(TWO)
    for ask in (m.equal, m.diff):
        with pytest.raises(LookupError):
            ask(whole, module)
    for ask in (
        m.to_json,
        m.drop_ir,
        lambda it: m.extract(it, ["f"]),
        lambda it: m.unparse(it, canonical=True),
    ):
        with pytest.raises(LookupError):
            ask(module)
    assert str(module) == text


def test_find_says_that_an_unread_document_may_match():
    with pytest.raises(LookupError):
        list(m.find(m.parse_partial(TWO.replace("name: g", "name: ["))[0], "B ..."))


def test_an_edit_is_written_beside_a_skipped_function(tmp_path):
    module, _ = m.parse_partial(TWO, only=lambda name: name == "f")
    m.rewrite(module, "A 1 => A 2")
    module.write(path := tmp_path / "t.mir")
    assert path.read_text() == TWO.replace("A 1", "A 2")


@pytest.mark.parametrize(
    ("keys", "edit"),
    [
        ("stack:\n  { id: 0, size: 64 }", lambda f: f.new_stack_object(8)),
        ("stack:\n  - { id: 0, size: x }", lambda f: f.stack.clear()),
        (
            "jumpTable: { kind: inline, entries: [{ id: 0, blocks: ['%bb.2', 7] }] }",
            lambda f: f.renumber_blocks(),
        ),
        (
            "jumpTable: { kind: inline, entries: { id: 0 } }",
            lambda f: f.jump_table.entries.append(m.JumpTableEntry()),
        ),
        ("liveins:\n  { reg: '$edi', virtual-reg: '%0' }", lambda f: f.rename_register("%0", "%5")),
        ("registers:\n  { id: 0, class: gr32 }", lambda f: f.rename_register("%0", "%5")),
        ("registers:\n  { id: 1, class: gr32 }", lambda f: f.new_register()),
    ],
)
def test_an_edit_that_an_unread_key_cannot_follow_is_refused(keys, edit):
    module, errors = m.parse_partial(text := mir("bb.2:\n  %0:gr32 = A", keys))
    with pytest.raises(LookupError, match="be read"):
        edit(module.functions[0])
    assert errors and str(module) == text


def test_a_new_register_is_none_that_an_unread_line_has():
    [f] = m.parse_partial(mir("%0:gr32 = A\n%1:gr32 = = B"))[0].functions
    assert str(f.new_register()) == "%2"


def test_a_comment_after_a_note_is_a_syntax_error():
    assert [each.code for each in m.parse_partial(mir("A 2 /* n */ ; c"))[1]] == ["syntax"]


def test_an_unread_key_or_document_spares_the_rest():
    text = mir("NOOP", "alignment: wide") + "---\nname: [\n...\n" + mir("NOOP").replace("name: f", "name: g")
    module, errors = m.parse_partial(text)
    f, g = module.functions
    assert (f.unread_keys, f.alignment, f.is_partial, g.is_partial) == ({"alignment"}, 1, True, False)
    assert (len(errors), len(module.unread_documents), str(module)) == (2, 1, text)


def test_four_threads_see_the_same_function():
    body = "".join(
        f"bb.{n}:\n" + f"  %{n}:gr32 = MOV32ri {n}\n" + f"  $eax = COPY %{n}\n" * 60 for n in range(100)
    )
    f = m.parse(mir(body, triple="x86_64")).functions[0]

    def walk(_):
        places = [(instr, instr.block, f.position(instr), instr.line) for instr in f.instructions()]
        return (
            places,
            [len(f.uses(f"%{n}")) for n in range(100)],
            [each.successor_blocks() for each in f.blocks],
        )

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            seen = list(pool.map(walk, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert seen == [walk(0)] * 4 and seen[0][1] == [60] * 100


SEVERAL = "".join(
    f"---\n# above\nname: {name if line == 'NOOP' else repr(name)}\nbody: |\n  bb.0:\n    {line}\n...\n"
    for name, line in (("a", "= ="), ("b", "NOOP"), ("c", "NOOP"), ("d", "= ="))
)


@pytest.mark.parametrize("text", [SEVERAL, SEVERAL.replace("\n", "\r\n"), SEVERAL.replace("...\n", "")])
def test_functions_that_nobody_asked_for_stay_text(text):
    module, errors = m.parse_partial(text, only="b".__eq__)
    assert (errors, module.skipped_functions, str(module)) == ([], ("a", "c", "d"), text)
    [instr] = module.function("b").instructions()
    assert "NOOP" in text.splitlines()[instr.line - 1]
    instr.opcode = "RET"
    assert str(module) == text.replace("NOOP", "RET", 1)


def test_dumping_one_function_reads_no_other():
    done = command("-", "--dump", "--function", "b", input=SEVERAL.encode())
    assert done.returncode == 0 and "4 functions" in done.out and "b  function, 1 block" in done.out
    assert "no function named 'e'" in command("-", "--dump", "--function", "e", input=SEVERAL.encode()).err
