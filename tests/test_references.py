"""References follow an edit wherever they stand, wrong values are refused, and the work stays linear."""

import pytest
from support import calls_made, function, llc, mir, needs

import mirparse as m


def test_renaming_reaches_every_place():
    keys = "calleeSavedRegisters: [ '$rbx' ]\nmachineFunctionInfo: { regs: [ '$rbx' ] }\nmine: '$rbx'"
    keys += "\nstack: [ { id: 0, size: 8, callee-saved-register: '$rbx' } ]"
    body = (
        "liveins: $rbx\nCFI_INSTRUCTION offset $rbx, -16\nA CustomRegMask($rbx), liveout($rbx), implicit $rbx"
    )
    f = function(body, keys)
    f.rename_register("$rbx", "$r12")
    assert str(f.module) == mir(body, keys).replace("$rbx", "$r12")


def test_renumbering_reaches_every_place():
    keys = "machineFunctionInfo: { b: '%bb.1', wasmEHFuncInfo: { 0: 1 } }\nframeInfo: { savePoint: '%bb.1' }"
    f = function("bb.0:\n  successors: %bb.1\n  B %bb.1\nbb.1:", keys)
    f.block(1).number = 4
    assert "bb.1" not in str(f) and "0: 4" in str(f)


def test_ids_and_names_are_followed():
    keys = "stack: [ { id: 0, name: x, size: 4 }, { id: 1, size: 4 } ]\nconstants: [ { id: 0, value: i8 1 } ]"
    f = function("A %stack.0.x, %const.0 + 1 :: (load (s8) from %stack.0.x)", keys)
    f.stack[0].id, f.stack[0].name, f.constants[0].id = 5, "y", 2
    assert str(next(f.instructions())) == "A %stack.5.y, %const.2 + 1 :: (load (s8) from %stack.5.y)"
    del f.stack[0].name
    assert ".y" not in str(f)
    with pytest.raises(ValueError, match="already in use"):
        f.stack[0].id = 1


def test_a_dangling_reference_is_never_captured():
    f = function("bb.0:\n  B %bb.1, %bb.3\nbb.1:\nbb.2:\nbb.3:")
    f.block(1).erase()
    f.block(3).erase()
    with pytest.raises(ValueError, match=r"%bb\.1 is gone"):
        f.renumber_blocks()
    assert f.new_block().number == 4


def test_a_rename_that_a_key_cannot_follow_is_refused():
    f = function("%0:gr32 = COPY $edi", "liveins: [ { reg: '$edi', virtual-reg: '%0' } ]")
    with pytest.raises(ValueError, match="virtual-reg"):
        f.rename_register("%0", "%named")
    assert "%named" not in str(f)


def test_renaming_onto_an_unused_entry():
    f = function("%7:gr32 = A", "registers:\n  - { id: 0, class: gr64 }")
    f.rename_register("%7", "%0")
    assert m.parse(str(f)).functions[0].register_info("%0").class_or_bank == "gr32"


def test_a_mention_keeps_its_role():
    f = function("undef %0.lo:gr64 = A\n%1:gr64 = A\nB killed %0.lo, implicit %0, implicit-def %0")
    for mention in f.defs("%0") + f.uses("%0"):
        mention.replace(m.VirtualRegister(1))
    assert [str(each) for each in f.instructions()][::2] == [
        "undef %1.lo:gr64 = A",
        "B %1.lo, implicit %1, implicit-def %1",
    ]
    for wrong in ("$eax", 7):
        with pytest.raises(ValueError, match="subregister"):
            f.uses("%1")[0].replace(wrong)


def test_the_class_of_an_erased_line_does_not_linger():
    f = function("%1:gr32(s32) = A")
    next(f.instructions()).insert_after("%1:gr64(s64) = A").erase()
    assert f.register_info("%1")[:2] == ("gr32", m.ScalarType(32))


def bundles(f):
    return [
        [each.opcode for each in head.bundle()]
        for head in m.parse(str(f)).functions[0].instructions()
        if not head.bundled
    ]


BUNDLED = "BUNDLE {\n  CLC\n  STC\n}\nNOOP"


@pytest.mark.parametrize(
    ("edit", "wanted"),
    [
        (lambda code: code.move(3, 0), [["NOOP"], ["BUNDLE", "CLC", "STC"]]),
        (lambda code: code.move(3, 2), [["BUNDLE", "CLC", "NOOP", "STC"]]),
        (lambda code: code.move(1, 3), [["BUNDLE", "STC"], ["NOOP"], ["CLC"]]),
        (
            lambda code: code.sort(key=lambda each: each.opcode != "NOOP"),
            [["NOOP"], ["BUNDLE", "CLC", "STC"]],
        ),
        (lambda code: code.extend([code.pop(0) for _ in range(3)]), [["NOOP"], ["BUNDLE", "CLC", "STC"]]),
    ],
)
def test_moves_and_bundles(edit, wanted):
    edit((f := function(BUNDLED)).blocks[0].instructions)
    assert bundles(f) == wanted


@needs("llc-22")
def test_llc_takes_an_edited_function():
    body = "bb.0:\n  %0:gr64 = MOV64ri 1\n  %1:gr64 = MOV64ri 2\n  JMP_1 %bb.4\n"
    body += "bb.4:\n  $eax = COPY %0.sub_32bit\n"
    f = function(body + "  BUNDLE {\n    NOOP\n  }\n  RET 0, $eax", "tracksRegLiveness: true", "x86_64")
    f.uses("%0")[0].replace("%1")
    f.rename_registers({"%0": "%1", "%1": "%0"})
    f.renumber_blocks()
    f.blocks[1].instructions.move(0, 2)
    assert "    }\n    $eax = COPY %1.sub_32bit" in llc(str(f.module), "-mtriple=x86_64")


@pytest.mark.parametrize(
    "edit",
    [
        lambda f: setattr(f.frame_info, "stack_size", "big"),
        lambda f: setattr(f.frame_info, "stack_size", -1),
        lambda f: setattr(f, "selected", 1),
        lambda f: setattr(f, "alignment", 3),
        lambda f: setattr(f, "name", 5),
        lambda f: setattr(f.frame_info, "stack_protector", m.BlockRef(0)),
        lambda f: f.stack.append(m.Constant(id=0)),
        lambda f: f.new_stack_object(4, type="odd"),
        lambda f: setattr(f.blocks[0], "alignment", 3),
        lambda f: setattr(f.blocks[0], "number", -1),
        lambda f: f.blocks[0].liveins.append(3),
        lambda f: f.set_class("%0", "a b"),
        lambda f: next(f.instructions()).operands.append(m.Immediate(2**64)),
        lambda f: next(f.instructions()).operands.append(m.PhysicalRegister("a b")),
        lambda f: setattr(next(f.instructions()), "debug_instr_number", "x"),
        lambda f: setattr(next(f.instructions()), "statement", None),
    ],
)
def test_a_wrong_value_is_refused_when_assigned(edit):
    f = function("%0:gr32 = A")
    with pytest.raises((TypeError, ValueError, AttributeError)):
        edit(f)
    assert str(f.module) == mir("%0:gr32 = A")


def test_check_takes_an_edited_or_built_module():
    module = m.Module([m.MachineFunction("f", ["bb.0:\n  NOOP"])], triple="x86_64")
    assert m.check(module, llvm=22) == []
    next(module.functions[0].instructions()).opcode = "NOPE"
    assert [each.location.line_text for each in m.check(module, llvm=22)] == ["    NOPE"]


def large(count):
    keys = "registers:\n" + "".join(f"  - {{ id: {n}, class: gr32 }}\n" for n in range(count))
    body = "".join(f"bb.{n}:\n  %{n}:gr32 = MOV32ri 1\n  JMP_1 %bb.{(n + 1) % count}\n" for n in range(count))
    module = m.parse(mir(body, keys, "x86_64") + "".join(f"---\nname: g{n}\n" for n in range(count)))
    module.functions[0].alignment = 4
    return module


@pytest.mark.parametrize(
    "work",
    [
        lambda module, f, n: [f.rename_register(f"%{k}", f"%{k + n}") for k in range(n)],
        lambda module, f, n: [setattr(block, "number", block.number + n) for block in f.blocks],
        lambda module, f, n: [str(block) for block in f.blocks],
        lambda module, f, n: [module.function(f"g{k}") for k in range(n)],
        lambda module, f, n: m.check(str(module).replace("MOV32ri", "MOV32ri @g, "), llvm=22),
        lambda module, f, n: m.check(module, llvm=22),
        lambda module, f, n: (m.post_dominators(f), m.loops(f), m.liveness(f).max_pressure()),
    ],
)
def test_work_is_linear(work):
    def cost(count):
        module = large(count)
        return calls_made(lambda: work(module, module.functions[0], count))

    cost(10)
    assert cost(800) < 12 * cost(100)


def test_replacing_uses_clears_stale_flags():
    f = function("dead %0:gr32 = A\n%1:gr32 = A\nB killed %0\nB killed %1")
    f.replace_uses("%1", "%0")
    assert [str(each) for each in f.instructions()] == ["%0:gr32 = A", "%1:gr32 = A", "B %0", "B %0"]


def test_only_the_head_of_a_bundle_gives_an_inferred_edge():
    f = function("bb.0:\n  BUNDLE {\n    JMP_1 %bb.2\n  }\nbb.1:\nbb.2:", triple="x86_64")
    assert f.blocks[0].successor_blocks() == []


def test_a_def_of_a_subregister_is_not_ssa():
    assert [function(f"{each}:gr64 = A").computed_properties()["isSSA"] for each in ("%0", "%0.lo")] == [
        True,
        False,
    ]


def test_the_bounds_of_a_signed_number():
    assert function(f"A @g + {2**63 - 1}, @g - {2**63}")
    with pytest.raises(m.MirError, match="64 signed bits"):
        function(f"A @g + {2**63}")


@pytest.mark.parametrize(
    ("question", "opcode"),
    [
        *(
            ("is_call", "CALL64r"),
            ("is_return", "RET64"),
            ("is_branch", "JCC_1"),
            ("is_indirect_branch", "JMP64r"),
        ),
        *(("is_barrier", "JMP_1"), ("is_terminator", "JCC_1"), ("is_compare", "CMP32rr")),
        *(("is_move_immediate", "MOV32ri"), ("is_commutable", "ADD32rr"), ("may_load", "MOV32rm")),
        *(("may_store", "MOV32mr"), ("has_side_effects", "CPUID")),
    ],
)
def test_each_property_of_an_opcode(question, opcode):
    [found] = m.parse(mir(f"{opcode}\nCOPY\nNEW", triple="x86_64"), llvm=22).functions
    assert [getattr(each, question) for each in found.instructions()] == [True, False, None]


@pytest.mark.parametrize(
    "edit",
    [
        lambda f: setattr(f.block(1), "number", 7),
        lambda f: setattr(f.block(1), "name", "x"),
        lambda f: setattr(f.stack[0], "id", 7),
        lambda f: setattr(f.stack[0], "name", "x"),
    ],
)
def test_what_an_unread_line_names_is_not_relabelled(edit):
    text = mir("bb.0:\n  A %bb.1,, %stack.0\n  B %bb.1, %stack.0\nbb.1:", "stack: [{ id: 0, size: 4 }]")
    module = m.parse_partial(text)[0]
    with pytest.raises(LookupError):
        edit(module.functions[0])
    assert str(module) == text
