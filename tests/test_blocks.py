"""Blocks, bundles, and what a function resolves."""

import pytest
from support import function

import mirparse as m


def test_every_block_attribute():
    [block] = function(
        "bb.3.top (landing-pad, align 16,, bbsections Cold, bb_id 4 1, call-frame-size 8, "
        "ir-block-address-taken %ir-block.7, align 32,):"
    ).blocks
    assert (block.number, block.name, set(block.flags)) == (3, "top", {"landing-pad"})
    assert (block.alignment, block.section, block.call_frame_size) == (32, "Cold", 8)
    assert (block.bb_id, block.clone_id, block.ir_block_address_taken) == (4, 1, m.IRBlock(7))


@pytest.mark.parametrize(
    ("label", "name", "alignment"),
    [
        ("bb.0.if.then.1:", "if.then.1", None),
        ("bb.0.this, or that:", "this, or that", None),
        ("bb.0.größe (align 4):", "größe", 4),
        ("bb.0.f(int):", "f(int)", None),
        ("bb.0.entry(align 4):", "entry", 4),
        (r'bb.0."a: \22b\22; (c)" (align 16):', 'a: "b"; (c)', 16),
    ],
)
def test_block_names(label, name, alignment):
    f = function(f"{label}\n  NOOP")
    [block] = f.blocks
    assert (block.name, block.alignment, len(block.instructions)) == (name, alignment, 1)
    assert m.equal(m.parse(m.unparse(f, canonical=True)).functions[0], f)


def test_a_reference_may_repeat_the_ir_blocks_name():
    f = function("bb.0.entry:B %bb.1.exit\nbb.1 (%ir-block.exit):")
    assert f.resolve(f.block(0).instructions[0].operands[0]) is f.block(1)


def test_lists():
    first, second, third = function("""
        bb.0:
          liveins: $a:0x3, $b
          successors: %bb.1(1), %bb.2(0x3)
          liveins: $a
        bb.1:
          successors:
        bb.2:
    """).blocks
    assert [(each.register.name, each.lane_mask) for each in first.liveins] == [
        ("a", 3),
        ("b", None),
        ("a", None),
    ]
    assert [each.weight for each in first.successors] == [1, 3]
    assert [(edge.target, edge.probability) for edge in first.out_edges()] == [(second, 0.25), (third, 0.75)]
    assert (second.successors, third.successors) == ([], None)


def test_weights_are_scaled_after_each_line():
    f = function("bb.0:\n  successors: %bb.0\n  successors: %bb.1\nbb.1:")
    assert [edge.probability for edge in f.block(0).out_edges()] == [1, 0]


def test_bundles():
    f = function("A\nB { C\n  D\n} E\nF {\n}")
    assert [(i.opcode, i.bundled) for i in f.instructions()] == list(
        zip("ABCDEF", [0, 0, 1, 1, 0, 0], strict=True)
    )
    assert [instr.opcode for instr in f.blocks[0].instructions[2].bundle()] == ["B", "C", "D"]


def test_what_may_span_lines():
    f = function("A 1 /* one\n two */, 2\nB !DIExpression(DW_OP_constu,\n  4)\nC")
    assert [str(instr) for instr in f.instructions()] == [
        "A 1 /* one two */, 2",
        "B !DIExpression(DW_OP_constu, 4)",
        "C",
    ]
    assert [instr.location.line for instr in f.instructions()] == [5, 7, 9]


def test_a_register_has_one_class_bank_and_type_wherever_they_are_stated():
    f = function(
        "%0 = A\nB %0(s64), %1\n%1:gpr(p0) = C\n%2:gpr32 = D", "registers: [ { id: 0, class: _ } ]", "aarch64"
    )
    assert f.register_info("%0") == ("_", m.ScalarType(64), False)
    assert f.register_info("%1") == ("gpr", m.PointerType(0), True)
    assert f.register_info("%2") == ("gpr32", None, False)
    f.module.triple = None
    assert f.register_info("%1").is_bank is None


def test_a_register_defined_in_parts():
    f = function("undef %1.lo:wide = A\n%10:w = A\n%1.hi:wide = A %10\ndead %11:w = A %1.lo\nEND implicit %1")

    def places(mentions):
        return [(f.position(each.instr)[1], each.operand.subregister) for each in mentions]

    assert places(f.defs("%1")) == [(0, "lo"), (2, "hi")]
    assert places(f.uses("%1")) == [(3, "lo"), (4, None)]
    assert f.unique_def("%1") is None
    assert f.defs("%1")[0].operand.is_undef and f.defs("%11")[0].operand.is_dead


def test_comments_have_owners():
    first, second = function("; above\nA ; beside\n\n; one\n; two\nB").instructions()
    assert (first.comments_above, first.comment, second.comments_above) == (
        ["; above"],
        "; beside",
        ["; one", "; two"],
    )
