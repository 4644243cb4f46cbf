"""Each edit changes exactly the text that it should, and keeps the file true."""

import copy
import os
import pickle
from dataclasses import replace

import pytest
from support import CORPUS, changed_lines, function, llc, mir, needs, read

import mirparse as m


def edited(body, edit, keys=""):
    """The lines that `edit(function, instructions)` changes, without their indentation."""
    text = mir(body, keys)
    module = m.parse(text)
    f = module.functions[0]
    edit(f, list(f.instructions()))
    assert m.equal(m.parse(str(module)), module)
    return [line[0] + line[1:].strip() for line in changed_lines(text, str(module))]


LINE = "%1 : gr32  = nsw  ADD   %0 ,  16 /* sixteen */,implicit $x ::  (load 4)   ; why"


@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        ("i.operands[2] = 32", "16 /* sixteen */", "32"),
        ("i.operands[2] = replace(i.operands[2], value=3)", "16 /* sixteen */", "3"),
        ("i.operands[0] = replace(i.operands[0], register=m.VirtualRegister(5))", "%1 :", "%5 :"),
        ("i.operands[0] = '$eax'", "%1 : gr32", "$eax"),
        ("i.operands.insert(2, '@g')", "%0 ,", "%0, @g ,"),
        ("i.operands.append('implicit $y')", "$x", "$x, implicit $y"),
        ("i.operands.insert(1, 'def $b')", "gr32  =", "gr32, $b  ="),
        ("del i.operands[1]", "%0 ,  ", ""),
        ("del i.operands[3]", ",implicit $x", ""),
        ("del i.operands[0]", "%1 : gr32  = ", ""),
        ("i.opcode = 'SUB'", "ADD", "SUB"),
        ("i.flags.add('nuw')", "nsw  ", "nuw nsw "),
        ("i.flags.clear()", "nsw  ", ""),
        ("i.debug_location = '!3'", "$x", "$x, debug-location !3"),
        ("i.memory_operands.append('(store 1)')", "4)", "4), (store 1)"),
        ("i.memory_operands.clear()", " ::  (load 4)", ""),
        ("i.comment = 'because'", "why", "because"),
    ],
)
def test_within_a_line(edit, old, new):
    def run(f, instrs):
        exec(edit, {"i": instrs[0], "m": m, "replace": replace})

    assert edited(LINE, run) == [f"-{LINE}", f"+{LINE.replace(old, new)}"]


def test_assigning_what_is_there_changes_nothing():
    def reassign(f, instrs):
        instrs[0].operands[:] = list(instrs[0].operands)
        f.blocks[0].instructions[:] = instrs
        f.alignment = 16

    assert edited(f"; note\n{LINE}\nB", reassign, "alignment:   016") == []


def test_ties_follow_their_defs():
    instr = m.MachineInstr.parse("ASM &a, def $a, $b(tied-def 1)")
    instr.operands.insert(1, 7)
    assert str(instr) == "ASM &a, 7, def $a, $b(tied-def 2)"
    instr.operands.move(2, 3)
    assert str(instr) == "ASM &a, 7, $b(tied-def 3), def $a"
    del instr.operands[3]
    assert str(instr) == "ASM &a, 7, $b"


def test_a_comment_line_outlives_its_instruction():
    assert edited("A\n; CHECK: B\nB ; own\nC", lambda f, i: i[1].erase()) == ["-B ; own"]


def test_a_new_line_takes_the_files_indentation_and_line_ending():
    module = m.parse("name: f\r\nbody: |\r\n bb.0:\r\n       A\r\n")
    module.functions[0].blocks[0].instructions.append("B")
    assert str(module).endswith("       A\r\n       B\r\n")


def test_a_stated_indentation_leaves_the_first_line_alone():
    text = "name: f\nbody: |1\n  bb.0:\n    A\n"
    module = m.parse(text)
    next(module.functions[0].instructions()).opcode = "B"
    assert str(module) == text.replace("A", "B")


def test_a_missing_final_newline_stays_missing():
    module = m.parse("name: f\nbody: |\n  bb.0:\n    A\n    B")
    module.functions[0].blocks[0].instructions.pop()
    assert str(module).endswith("bb.0:\n    A")


def test_swapping_keeps_identity():
    f = function("A\nB\nC")
    instrs = f.blocks[0].instructions
    a, b, c = instrs
    instrs[0], instrs[2] = instrs[2], instrs[0]
    assert instrs == [c, b, a]


def test_appending_elsewhere_and_then_removing_is_a_move():
    f = function("bb.0:\n  A\n  B\nbb.1:")
    a = f.block(0).instructions[0]
    f.block(1).instructions.append(a)
    f.block(0).instructions.remove(a)
    assert [(instr.opcode, instr.block.number) for instr in f.instructions()] == [("B", 0), ("A", 1)]


def test_positions_stay_right_through_many_insertions_at_one_place():
    f = function("A\nZ")
    instrs = f.blocks[0].instructions
    for _ in range(300):
        instrs[0].insert_after("N")
    assert [instrs.index(instr) for instr in instrs] == list(range(302))


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        (lambda f, i: i[1].insert_after("X"), ["+X"]),
        (lambda f, i: i[2].erase(), ["-C"]),
        (lambda f, i: i[0].erase(), ["-A {", "-B", "+B {"]),
        (lambda f, i: (i[1].erase(), i[2].erase()), ["-A {", "-B", "-C", "-} ; end", "+A", "+; end"]),
        (lambda f, i: setattr(i[3], "bundled", True), ["-} ; end", "+; end", "+}"]),
    ],
)
def test_braces_stay_balanced(edit, changes):
    assert edited("A {\n  B\n  C\n} ; end\nD", edit) == changes


def test_call_sites_follow_their_calls():
    keys = "callSites:\n  - { bb: 0, offset: 0 }\n  - { bb: 0, offset: 1 }"

    def shift(f, instrs):
        instrs[0].erase()
        f.blocks.insert(0, "bb.5:")
        instrs[1].insert_before("A")
        instrs[1].insert_before("B")

    changes = [line for line in edited("CALL\nCALL 2", shift, keys) if "offset" in line]
    assert changes == ["-- { bb: 0, offset: 0 }", "-- { bb: 0, offset: 1 }", "+- { bb: 1, offset: 2 }"]


def test_a_register_keeps_its_class_and_type():
    assert edited("%0:gpr(s32) = A\nB %0\nC %0", lambda f, i: i[0].erase())[-1] == "+B %0:gpr(s32)"
    keys = "registers:\n  - { id: 0, class: gpr }"
    assert edited("%0 = A", lambda f, i: delattr(f, "registers"), keys)[-1] == "+%0:gpr = A"
    keys = "liveins:\n  - { reg: $a, virtual-reg: '%0' }"
    assert "+- { id: 0, class: gpr }" in edited("%0:gpr = A", lambda f, i: i[0].erase(), keys)


def test_a_line_that_is_put_back_leaves_no_trace():
    def out_and_in(f, instrs):
        instrs[0].erase()
        instrs[1].insert_before(instrs[0])

    assert edited("%0:gpr = A\nB %0", out_and_in) == []


def test_a_fresh_register():
    def add(f, instrs):
        instrs[0].insert_after(f"{f.new_register('_', 's8')} = B %3")

    assert edited("%3:c = A", add, "registers: [ { id: 4, class: c } ]") == ["+%5:_(s8) = B %3"]


def test_renaming_a_register_reaches_the_keys():
    keys = "registers:\n  - { id: 0, class: c }\nliveins:\n  - { reg: '$a', virtual-reg: '%0' }"
    changes = edited(
        "liveins: $a\n%0 = COPY $a", lambda f, i: f.rename_registers({"%0": "%7", "$a": "$b"}), keys
    )
    assert [line for line in changes if line[0] == "+"] == [
        *("+- { id: 7, class: c }", "+- { reg: '$b', virtual-reg: '%7' }", "+liveins: $b", "+%7 = COPY $b"),
    ]
    with pytest.raises(ValueError, match="already in use"):
        function("%0:c = A\n%1:c = A").rename_register("%0", "%1")


def test_replacing_uses_clears_flags_that_no_longer_hold():
    changes = edited("%0:c = A\n%1:c = B killed %0\nC killed %1.lo", lambda f, i: f.replace_uses("%1", "%0"))
    assert changes[2:] == ["+%1:c = B %0", "+C %0.lo"]


def test_references_follow_a_blocks_number_and_name():
    def change(f, instrs):
        f.block(1).name = "done"
        f.block(1).number = 4

    keys = "jumpTable: { kind: inline, entries: [ { id: 0, blocks: [ '%bb.1.exit' ] } ] }"
    changes = edited("bb.0:\n  successors: %bb.1(10)\n  B %bb.1.exit\nbb.1.exit:", change, keys)
    assert [line for line in changes if line[0] == "+"] == [
        f"+{keys.replace('1.exit', '4.done')}",
        *("+successors: %bb.4(10)", "+B %bb.4.done", "+bb.4.done:"),
    ]


def test_lists_of_a_block():
    def change(f, instrs):
        f.block(0).liveins.insert(1, "$c")
        f.block(0).successors = [f.block(0)]

    assert edited("liveins: $a,  $b ; in\nA", change) == [
        "-liveins: $a,  $b ; in",
        "+successors: %bb.0",
        "+liveins: $a, $c,  $b ; in",
    ]


def test_keys():
    def change(f, instrs):
        f.stack[0].size = 16
        f.stack[0].alignment = 8
        del f.stack[1]
        f.frame_info.has_calls = True
        del f.legalized

    keys = "legalized: true # keep\nstack:\n- {id: 0,  size: 0x4}  # first\n- id: 1\n  size: 1"
    assert sorted(edited("A", change, keys)) == sorted([
        *("-legalized: true # keep", "+# keep", "+frameInfo:", "+hasCalls:        true"),
        *("-- {id: 0,  size: 0x4}  # first", "+- {id: 0,  size: 16, alignment: 8}  # first"),
        *("-- id: 1", "-size: 1"),
    ])  # fmt: skip


def test_the_ir_and_the_header_are_text():
    text = read(CORPUS / "written/layout.mir")
    module = m.parse(text)
    module.ir = module.ir.replace("@third", "@fourth")
    module.header = module.header.replace("x86_64--", "i386")
    assert [line[0] for line in changed_lines(text, str(module))] == list("-+-+")


@needs("llc-22")
def test_a_function_from_nothing():
    f = m.MachineFunction("twice", tracks_reg_liveness=True)
    entry, done = f.new_block(), f.new_block()
    value = f.new_register("gr32")
    entry.liveins.append("$edi")
    entry.instructions.append(m.MachineInstr("COPY", [m.RegisterOperand(value, is_def=True), "$edi"]))
    done.instructions.extend([f"$eax = COPY {value}", m.MachineInstr("RET", [0, "$eax"])])
    assert "%0:gr32 = COPY $edi" in llc(str(m.Module([f])), "-mtriple=x86_64")


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda node: pickle.loads(pickle.dumps(node))])
def test_copies_are_independent(clone):
    module = m.parse_file(CORPUS / "written/operands.mir")
    text, twin = str(module), clone(module)
    twin.functions[0].block(1).instructions.insert(0, "NOOP")
    assert (twin.functions[0].call_sites[0].offset, str(module)) == (2, text)
    assert clone(module.functions[0].blocks[0]).function is None


def test_bad_pieces_are_refused():
    instr = m.MachineInstr("A")
    with pytest.raises(m.MirError, match="expected a machine operand"):
        instr.operands.append("=")
    with pytest.raises(TypeError):
        instr.operands.append(1.5)
    with pytest.raises(ValueError, match="no valid flag"):
        instr.flags.add("Fast")
    with pytest.raises(ValueError, match="no valid opcode"):
        instr.opcode = "A\n    B"


def test_writing_keeps_permissions_and_links(tmp_path):
    real, link = tmp_path / "real.mir", tmp_path / "link.mir"
    real.write_text(mir("A"))
    real.chmod(0o640)
    link.symlink_to(real)
    module = m.parse_file(link)
    next(module.functions[0].instructions()).opcode = "B"
    module.write(link)
    assert (read(real), link.is_symlink(), real.stat().st_mode & 0o777) == (mir("B"), True, 0o640)
    assert sorted(os.listdir(tmp_path)) == ["link.mir", "real.mir"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda f: f.block(1).erase(), "undefined block"),
        (lambda f: setattr(next(f.instructions()), "content", m.Instruction("A\n    B")), "something else"),
    ],
)
def test_an_invalid_module_is_not_written(tmp_path, edit, message):
    f = function("bb.0:\n  B %bb.1\nbb.1:")
    edit(f)
    (path := tmp_path / "f.mir").write_text("old")
    with pytest.raises(m.MirError, match=message):
        f.module.write(path)
    assert read(path) == "old"
