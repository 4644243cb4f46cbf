"""The one model of registers, as liveness, pressure, reaching defs, the verifier and the reducer see it."""

import re

import pytest
from support import CORPUS_FILES, command, function, mir, read

import mirparse as m
from mirparse.analysis.definedness import Definedness

LIVE = "tracksRegLiveness: true"


def dumped(body, keys=LIVE, triple="x86_64"):
    return command("-", "--dump", input=mir(body, keys, triple).encode()).out


def highest(classes, triple="x86_64", between=""):
    made = "".join(f"%{n}:{name} = IMPLICIT_DEF\n" for n, name in enumerate(classes))
    used = ", ".join(f"implicit %{n}" for n in range(len(classes)))
    shown = dumped(f"{made}{between}KILL {used}", triple=triple)
    return re.findall(r"─ (.*)", re.search(r"highest pressure(.*?)\n[├└]", shown, re.DOTALL)[1])


@pytest.mark.parametrize(("triple", "name"), [("wasm32", "i32"), ("nvptx64", "b32"), ("hexagon", "predregs")])
def test_no_budget_is_made_up(triple, name):
    assert highest([name] * 6, triple) == [f"{name} 6  in bb.0"]


def test_a_partial_def_keeps_the_rest_alive():
    f = function("%0:gr64 = COPY $rdi\n%0.sub_32bit = COPY $esi\n$rax = COPY %0", LIVE, "x86_64")
    assert "%0" in m.liveness(f).live_after(f.blocks[0].instructions[0])


def test_defs_of_all_parts_end_what_was_there():
    body = "%0:vreg_64 = IMPLICIT_DEF\n%0.sub0 = IMPLICIT_DEF\n%0.sub1 = IMPLICIT_DEF\nKILL %0"
    f = function(body, LIVE, "amdgcn")
    assert "%0" not in m.liveness(f).live_after(f.blocks[0].instructions[0])


def test_classes_that_share_registers_count_together():
    assert highest(["gr32"] * 9 + ["gr64"] * 8 + ["vr128"]) == [
        "gr32/gr64 17 of 15  in bb.0, more than the allocator has",
        "vr128 1 of 16  in bb.0",
    ]


def test_a_value_counts_by_its_width():
    assert highest(["vreg_128"] * 5 + ["vgpr_32"], "amdgcn") == ["vreg_128/vgpr_32 21  in bb.0"]


def test_what_is_live_across_a_call_stands_beside_what_it_preserves():
    [line] = highest(["gr32"] * 9, between="CALL64pcrel32 &g, csr_64, implicit $rsp\n")
    assert line.endswith("9 live across the call on line 16, which preserves 6")


def test_a_reload_names_its_store():
    keys = f"{LIVE}\nstack: [{{ id: 0, type: spill-slot, size: 8 }}]"
    store = "MOV32mr %stack.0, 1, $noreg, {0}, $noreg, undef $eax :: (store (s32) into %stack.0 + {0})\n"
    load = "$eax = MOV32rm %stack.0, 1, $noreg, 0, $noreg :: (load (s32) from %stack.0)"
    assert dumped(store.format(0) * 2 + store.format(4) + load, keys).rstrip().endswith("from line 9")


@pytest.mark.parametrize("before", ["$eax = COPY killed $ecx", "CALL64r undef $rax, csr_64"])
def test_a_live_in_that_a_predecessor_ends_gets_a_warning(before):
    body = f"bb.0:\n  liveins: $ecx\n  {before}\nbb.1:\n  liveins: $ecx"
    [warning] = m.check(mir(body, LIVE, "x86_64"), llvm=22)
    assert (warning.severity, warning.code) == ("warning", "bad-live-in")


@pytest.mark.parametrize(
    "path", [each for each in CORPUS_FILES if "llc22" in str(each)], ids=lambda path: path.stem
)
def test_the_reducer_and_the_verifier_find_the_same_undefined_reads(path):
    found = [Definedness(each) for each in m.parse(read(path)).functions if each.tracks_reg_liveness]
    reported = {each.line for each in m.check(read(path), llvm=22) if each.code.endswith("-register")}
    assert {fault.read.instr.line for each in found for fault in each.reads} == reported


def test_a_changed_value_keeps_its_spelling():
    operand = m.MachineInstr.parse("A killed %0:gr32").operands[0]
    assert operand.replace(flags=frozenset()).as_written == "%0:gr32"
    with pytest.raises(TypeError, match="no field 'flag'"):
        operand.replace(flag=1)


@pytest.mark.parametrize(
    ("triple", "register", "mask"),
    [("armv7", "r12", "csr_aapcs"), ("riscv64", "x5", "csr_ilp32_lp64"), ("amdgcn", "vgpr180", "csr_amdgpu")],
)
def test_a_call_clobbers_a_register_that_is_in_a_tuple_with_a_reserved_one(triple, register, mask):
    shown = dumped(f"${register} = IMPLICIT_DEF\nKILL {mask}\nKILL ${register}", triple=triple)
    assert shown.rstrip().endswith("from a clobber at line 8")


def test_no_vector_register_is_reserved_in_every_function():
    text = mir("renamable $vgpr200 = V_MOV_B32_e32 0, implicit $exec", LIVE, "amdgcn")
    assert m.check(text, llvm=22) == []
    [line] = highest(["vgpr_32"], "amdgcn", between="KILL csr_amdgpu\n")
    assert line.endswith("preserves at most 112")


def test_a_predicated_store_may_leave_the_slot_as_it_was():
    keys = f"{LIVE}\nstack: [{{ id: 0, type: spill-slot, size: 4 }}]"
    store = "STRi12 undef $r0, %stack.0, 0, {} :: (store (s32) into %stack.0)\n"
    stores = store.format("14, $noreg") * 2 + store.format("0, $cpsr") * 2
    load = "$r0 = LDRi12 %stack.0, 0, 14, $noreg :: (load (s32) from %stack.0)"
    assert dumped(stores + load, keys, "armv7").rstrip().endswith("from line 9 or line 10 or line 11")


def test_the_restore_of_a_callee_saved_register_names_its_save():
    keys = f"{LIVE}\nfixedStack: [{{ id: 0, type: spill-slot, size: 8 }}]"
    save = "STD undef $x30, -16, $x1 :: (store (s64) into %fixed-stack.0)\n"
    restore = "$x30 = LD -16, $x1 :: (load (s64) from %fixed-stack.0)"
    assert dumped(save + restore, keys, "powerpc64le").rstrip().endswith("from line 8")
    assert dumped(restore, keys, "powerpc64le").rstrip().endswith("size 8")
