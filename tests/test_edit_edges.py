"""Edits at the edges of their rules: what must change, and what beside it must not."""

import pytest
from support import CHECKED, changed_lines, function, mir

import mirparse as m


def directives(*patterns, body="%0:gr32 = ADD %1, 2"):
    module = m.parse(CHECKED + mir("".join(f"; CHECK{each}\n" for each in patterns) + body))
    return module, list(module.directives())


def checks(module):
    return [each.comment.text.removeprefix("; CHECK") for each in module.directives()]


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("", [": N", "-NEXT: A"], [": A", "-NEXT: N"]),
        ("-NEXT", ["-NEXT: N", "-NEXT: A"], ["-NEXT: A", "-NEXT: N"]),
        ("-DAG", ["-DAG: N", "-DAG: A"], ["-DAG: A", "-DAG: N"]),
    ],
)
def test_a_new_directive_gets_the_kind_that_its_place_needs(kind, before, after):
    for insert, expected in ((m.MachineInstr.insert_before, before), (m.MachineInstr.insert_after, after)):
        module, [directive] = directives(f"{kind}: A")
        insert(directive.instruction, "N")
        assert checks(module) == expected


def test_nothing_is_put_beside_a_negative_directive():
    with pytest.raises(ValueError, match="for certain"):
        directives("-NOT: A")[1][0].instruction.insert_after("N")


def test_a_new_pattern_spells_a_new_instruction():
    _, [directive] = directives(": A 1")
    assert directive.instruction.opcode == "A"
    directive.pattern = "B 2"
    assert str(directive.instruction) == "B 2"


@pytest.mark.parametrize(
    ("pattern", "ends"),
    [
        ("%0:gr32 = ADD %1, 2", True),
        ("ADD %1, 2", True),
        ("%0:gr32 = ADD %1,", False),
        ("%0:gr32 = ADD %1 {{.*}}", False),
        ("bb.0:", False),
    ],
)
def test_how_much_a_directive_shows(pattern, ends):
    _, [directive] = directives(f": {pattern}")
    assert directive.ends_with_instruction == ends


def test_a_directive_belongs_to_the_function_that_its_label_names_or_that_it_stands_in():
    above = "# CHECK: A\n# CHECK-LABEL: name: g\n# CHECK: B\n"
    module = m.parse(CHECKED + above + mir("; CHECK: C\nC") + mir("B").replace("name: f", "name: g"))
    assert [each.function and each.function.name for each in module.directives()][1:] == ["g", "g", "f"]


def test_text_left_of_the_equals_sign_is_a_def():
    instr = function("$eax = A $ebx").blocks[0].instructions[0]
    instr.operands[0], instr.operands[1] = "$ecx", "$edx"
    assert str(instr) == "$ecx = A $edx"


def test_restating_a_register_leaves_the_others_on_its_line():
    f = function("%0:gpr(s32) = A %1:gpr(s32)\nB %0, %1")
    f.set_class(m.VirtualRegister(0), "fpr")
    f.set_type(m.VirtualRegister(0), "s64")
    assert list(map(str, f.instructions())) == ["%0:fpr(s64) = A %1:gpr(s32)", "B %0, %1"]


def test_a_renamed_register_keeps_the_class_that_a_lost_line_stated():
    f = function("%0:gr32 = A\nB %0")
    f.blocks[0].instructions[0].erase()
    f.rename_register("%0", "%5")
    assert m.parse(str(f.module)).functions[0].register_info("%5").class_or_bank == "gr32"


def test_only_a_hint_takes_a_physical_register():
    keys = "registers: [ { id: 0, class: gr32, preferred-register: '%1' } ]\n"
    keys += "liveins: [ { reg: $edi, virtual-reg: '%2' } ]"
    f = function("A %0, %1:gr32, %2:gr32", keys)
    f.rename_register("%1", "$eax")
    assert str(f.registers[0].preferred_register) == "$eax"
    with pytest.raises(ValueError, match="only numbered registers"):
        f.rename_register("%2", "$ebx")


def test_replacing_uses_with_a_physical_register_leaves_its_kills():
    f = function("A killed $eax\nB %0:gr32")
    f.replace_uses("%0", "$eax")
    assert str(f.blocks[0].instructions[0]) == "A killed $eax"


def test_overlap_counts_only_when_asked_for():
    f = function("$al = A", triple="x86_64")
    assert (len(f.defs("$eax")), len(f.defs("$eax", overlapping=True))) == (0, 1)


def test_an_assigned_offset_no_longer_follows_the_call():
    f = function("A\nCALL csr_64", "callSites: [ { bb: 0, offset: 1 } ]")
    f.call_sites[0].offset = 0
    f.blocks[0].instructions.insert(0, "B")
    assert f.call_sites[0].offset == 0


def test_a_key_that_is_not_known_can_be_edited_in_place_and_deleted():
    module = m.parse(text := mir("A", "future: [ 1, 2 ]"))
    module.functions[0]["future"].append(3)
    assert changed_lines(text, str(module)) == ["-future: [ 1, 2 ]", "+future: [ 1, 2, 3 ]"]
    del module.functions[0]["future"]
    assert str(module) == mir("A")


@pytest.mark.parametrize("points", ["'%bb.0'", "[ { point: '%bb.0' } ]"])
def test_save_blocks_in_either_shape(points):
    frame = function("A", f"frameInfo: {{ savePoint: {points} }}").frame_info
    assert (frame.save_blocks, frame.restore_blocks) == ([m.BlockRef(0)], [])


def test_only_a_variable_sized_object_needs_no_size():
    assert function("A", "stack: [ { id: 0, type: variable-sized } ]").stack[0].size is None
    with pytest.raises(m.MirError, match="required key 'size'"):
        function("A", "stack: [ { id: 0 } ]")


def test_simplify_keeps_what_differs_from_the_targets_defaults():
    keys = "machineFunctionInfo: { amxProgModel: None, future: 1 }"
    m.simplify(module := m.parse(mir("NOOP", keys, "x86_64")))
    assert module.functions[0]["machineFunctionInfo"] == {"future": 1}


def test_a_long_block_has_the_edges_of_a_short_one():
    f = function("bb.0:\n" + "  NOOP\n" * 400 + "  JCC_1 %bb.2\n  JMP_1 %bb.1\nbb.1:\nbb.2:", triple="x86_64")
    assert [edge.target.number for edge in f.blocks[0].out_edges()] == [2, 1]


def test_a_register_is_nothing_that_lookup_finds():
    f = function("A %0", "registers: [ { id: 0, class: gr32 } ]")
    assert (f.lookup(m.VirtualRegister(0)), f.lookup(m.Immediate(0))) == (None, None)


def test_a_new_block_takes_a_comment():
    f = function("A")
    f.blocks.append(block := m.MachineBasicBlock(1))
    block.add_comment("why")
    assert str(f.module).endswith("  ; why\n  bb.1:\n...\n")


def test_what_a_script_puts_beside_an_instruction_joins_a_chain_of_nexts():
    module, _ = directives(": INT3", "-NEXT: RET", body="INT3\nRET 0")
    assert m.apply(module, None, lambda each: each.opcode == "INT3" and each.insert_after("PAUSE")) == []
    assert [each.pattern for each in module.directives()] == ["INT3", "PAUSE", "RET"]


@pytest.mark.parametrize(("number", "is_warned"), [("{{[0-9]+}}", True), ("[[N]]", True), ("5", False)])
def test_a_directive_that_leaves_an_operand_open_may_match(number, is_warned):
    module, _ = directives(f": %1:gr32 = ADD32ri %7, {number}, implicit-def $eflags", body="RET 0")
    warnings = m.rewrite(module, "ADD32ri ?a, 1 => INC32r ?a")
    assert [each.code for each in warnings] == ["stale-directive"] * is_warned
