"""Comments and directives as part of the model."""

import copy
import json
import pickle
import random

import pytest
from support import CHECKED, mir

import mirparse as m

TEXT = """\
# one
--- |
  @s = constant [1 x i8] c";" ; two
  define void @f() { ret void }
# three
...
# four
---
name: f # five
frameInfo:
  # six
  stackSize: 8
body: |
  ; seven
  bb.0: ; eight
    liveins: $edi ; nine
    ; ten
    BUNDLE { ; eleven
      NOOP
    } ; twelve
    ; thirteen
...
# fourteen
"""
WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
WORDS += ["thirteen", "fourteen"]


def test_every_comment_is_listed_with_its_place():
    module = m.parse(TEXT)
    assert [each.text[2:] for each in module.comments()] == WORDS
    for comment in module.comments():
        assert comment.location.line_text[comment.location.column - 1 :] == comment.text
    assert [each["text"][2:] for each in json.loads(m.to_json(module))["comments"]] == WORDS
    assert str(module) == TEXT


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("word", WORDS)
def test_every_comment_can_be_changed_added_to_and_removed(word, newline):
    def edited(edit):
        module = m.parse(TEXT.replace("\n", newline))
        edit(next(each for each in module.comments() if each.text[2:] == word))
        assert m.equal(m.parse(str(module)), module) or word == "two"
        assert str(module).count("\n") == str(module).count(newline)
        return str(module).replace(newline, "\n")

    [line] = [line for line in TEXT.splitlines(keepends=True) if line.endswith(f" {word}\n")]
    code = line[: -len(word) - 3].rstrip()
    assert edited(lambda comment: setattr(comment, "text", "new")) == TEXT.replace(f" {word}\n", " new\n")
    assert edited(m.Comment.erase) == TEXT.replace(line, code and f"{code}\n")
    if not code:
        added = line.replace(word, "new")
        assert edited(lambda comment: comment.insert_after("new")) == TEXT.replace(line, line + added)
        assert edited(lambda comment: comment.insert_before("new")) == TEXT.replace(line, added + line)


def test_all_views_of_a_comment_are_equal_and_see_its_edits():
    module = m.parse(TEXT)
    first, second = list(module.comments()), list(module.comments())
    assert first == second and len({*first, *second}) == len(first)
    for one, other in zip(first, second, strict=True):
        one.text += " changed"
        assert copy.deepcopy(other).text == other.text == one.text


def test_listing_comments_changes_nothing():
    module = m.parse(TEXT)
    before = pickle.dumps(module.functions[0])
    assert list(module.comments())
    assert pickle.dumps(module.functions[0]) == before


@pytest.mark.parametrize("seed", range(20))
def test_edits_of_comments_are_those_of_a_list(seed):
    choose, module = random.Random(seed), m.parse(TEXT)
    wanted = [each.text for each in module.comments()]
    for step in range(30):
        module = pickle.loads(pickle.dumps(module)) if step % 10 == 9 else module
        at, comment = choose.choice([pair for pair in enumerate(module.comments()) if pair[1].has_own_line])
        text = f"{'#' if comment.text[0] == '#' else ';'} step {step}"
        match choose.randrange(4):
            case 0:
                comment.text = wanted[at] = text
            case 1:
                wanted.insert(at, comment.insert_before(text).text)
            case 2:
                wanted.insert(at + 1, comment.insert_after(text).text)
            case 3:
                comment.erase()
                del wanted[at]
        assert [each.text for each in module.comments()] == wanted
    assert [each.text for each in m.parse(str(module)).comments()] == wanted


@pytest.mark.parametrize("word", ["one", "three", "six", "ten", "fourteen"])
def test_an_erased_comment_keeps_its_mark(word):
    module = m.parse(TEXT)
    comment = next(each for each in module.comments() if each.text[2:] == word)
    comment.erase()
    new = comment.insert_after("gone")
    new.erase()
    new.text = "new"
    assert str(module) == TEXT.replace(f" {word}\n", " new\n")


@pytest.mark.parametrize(("part", "word"), [("header", "one"), ("ir", "two"), ("footer", "fourteen")])
def test_a_comment_outlasts_an_assignment_that_repeats_it(part, word):
    module = m.parse(TEXT)
    comment = next(each for each in module.comments() if each.text[2:] == word)
    held, line = (
        [comment, comment.insert_after("new")] if comment.has_own_line else [comment],
        comment.location.line,
    )
    for _ in range(2):
        setattr(module, part, getattr(module, part) + "\n")
    assert [each.location.line for each in module.comments() if each == comment] == [line]
    for each in held:
        each.text = "changed"
    assert str(module).count("changed") == len(held) and word not in str(module).split()
    setattr(module, part, "\n")
    for each in held:
        with pytest.raises(ValueError, match="gone"):
            each.text = "lost"


def test_a_directive_in_an_assigned_header_follows_an_edit():
    def edit(module):
        module.header = module.header.replace("-o -", "-verify-machineinstrs -o -")
        next(module.functions[0].instructions()).operands[1] = 5

    module = m.parse(CHECKED + "# CHECK: MOV32ri 2\n" + mir("$eax = MOV32ri 2"))
    assert m.apply(module, edit) == [] and str(module).count("MOV32ri 5") == 2


@pytest.mark.parametrize("last", ["name: f\n...", "name: f", "name: f\nbody: |\n  bb.0:\n    A ; done"])
def test_a_footer_starts_a_line(last):
    module = m.parse(last)
    module.footer = "# new\n"
    assert str(module) == f"{last}\n# new\n"


def test_a_comment_below_the_last_line_takes_the_line_ending_of_the_file():
    module = m.parse("name: f\r\n...\r\n# last")
    next(module.comments()).insert_after("new")
    assert str(module).endswith("...\r\n# last\r\n# new\r\n")


def test_a_split_block_takes_its_comments_along():
    module = m.parse(CHECKED + mir("; 1\nNOOP ; 2\n; 3\nNOOP ; 4\n; 5\nRET64\n; 6"))
    m.split_block(module.functions[0].blocks[0].instructions[1])
    blocks = m.parse(str(module)).functions[0].blocks
    assert ["".join(each.text[-1] for each in block.comments()) for block in blocks] == ["12", "3456"]


def test_new_comments_take_the_line_ending_of_the_file():
    module = m.parse("name: f\r\nbody: |\r\n  bb.0:\r\n    A\r\n  bb.1:\r\n    B")
    first, last = module.functions[0].instructions()
    for instr in (last, first.insert_after("C")):
        instr.add_comment("why")
    last.respell()
    assert str(module).count("; why\r\n") == 2 and "\n" not in str(module).replace("\r\n", "")


def test_adding_comments_to_nodes():
    module = m.parse(mir("A\nB"))
    f = module.functions[0]
    for node in (f, f.blocks[0], f.blocks[0].instructions[1]):
        node.add_comment("why")
    assert str(module) == "# why\n" + mir("bb.0:\n  A\n  ; why\n  B").replace("  bb.0", "  ; why\n  bb.0")


def directives(*patterns):
    module = m.parse(CHECKED + mir("".join(f"; CHECK{each}\n" for each in patterns) + "%0:gr32 = ADD %1, 2"))
    return module, list(module.directives())


def test_prefixes_come_from_the_run_lines():
    run = "# RUN: llc %s | FileCheck --check-prefixes=A,B %s\n# RUN: llc %s | FileCheck -check-prefix C %s\n"
    body = "; A: x\n; B-NEXT: y\n; CHECK: no\n; NOT-C: no\n; COM: A: no\n; C-LABEL: name: f"
    module = m.parse(run + mir(body))
    assert module.prefixes == ["A", "B", "C"]
    assert [(each.prefix, each.kind, each.pattern) for each in module.directives()] == [
        *(("A", "", "x"), ("B", "NEXT", "y"), ("C", "LABEL", "name: f"))
    ]


def test_a_directive_edits_like_an_instruction():
    _, [directive] = directives(": [[X:%[0-9]+]]:gr32  =  ADD %{{[0-9]+}},  2{{$}}")
    instr = directive.instruction
    assert instr.operands[1].register == m.RegisterHole("%{{[0-9]+}}")
    instr.opcode = "SUB"
    instr.operands.append("[[Y]]")
    assert directive.comment.text == "; CHECK: [[X:%[0-9]+]]:gr32  =  SUB %{{[0-9]+}},  2, [[Y]]{{$}}"


def test_no_edit_of_a_directive_undoes_another():
    _, [directive] = directives(": RET 3")
    held = directive.instruction
    directive.comment.text += "{{$}}"
    with pytest.raises(ValueError, match="changed since"):
        held.operands[0] = 4
    directive.instruction.operands[0] = 4
    assert directive.pattern == "RET 4{{$}}"
    directive.erase()
    for edit in (
        directive.insert_before,
        directive.insert_after,
        lambda text: setattr(directive, "pattern", text),
    ):
        with pytest.raises(ValueError, match="erased"):
            edit("RET")


def test_operands_keep_their_indices_where_the_def_is_left_out():
    _, [directive] = directives(": ADD %1, 2")
    directive.instruction.operands[2] = 3
    assert directive.pattern == "ADD %1, 3"
    with pytest.raises(ValueError, match="does not show"):
        directive.instruction.operands[0] = "$eax"


def test_inserting_and_erasing_keep_the_chain_of_next_lines():
    module, [first, second] = directives(": A", "-NEXT: B")
    second.instruction.insert_after("C 1").operands.append(2)
    first.instruction.erase()
    assert [each.text for each in module.comments()][1:] == ["; CHECK: B", "; CHECK-NEXT: C 1, 2"]


@pytest.mark.parametrize(
    "pattern", [": movl %eax, %ebx", ": liveins: $edi", ": bb.0:", "-SAME: A 1", ": {{.*}}"]
)
def test_what_is_no_instruction(pattern):
    assert directives(pattern)[1][0].instruction is None
