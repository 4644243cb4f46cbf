"""Tables from a build of LLVM, with examples/Toy.td as its target."""

import copy
import pickle
import shutil

import pytest
from support import ROOT, command, mir, read, toy_build

import mirparse as m

SOUND = """
bb.0:
  liveins: $r0
  %0:gpr = LOAD32 $r0, 4, 1
  %1:gpr = ADD %0, %0, implicit-def $flags
  %2:pair = LOAD64 %1, 0, 0
  BCC %bb.2, 3, implicit $flags
bb.1:
  CALL %2.sub_lo, csr_toy
  JUMP %bb.0
bb.2:
  RET
"""
TEXT = mir(SOUND, "tracksRegLiveness: true", "toy")


def codes(text, llvm):
    return [each.code for each in m.check(text, llvm=llvm)]


def test_opcodes_of_a_target_that_llvm_lacks(toy):
    module = m.parse(TEXT, llvm=m.load_llvm(toy))
    load, add, _, branch = module.functions[0].blocks[0].instructions
    assert [each.name for each in load.description.operands] == ["dst", "addr.base", "addr.offset", "cache"]
    assert (load.operand_index("cache"), load.description.positions("addr")) == (3, [1, 2])
    assert load.may_load and not load.may_store and load.description.operand(1).classes == ("gpr",)
    assert add.ties == {1: 0} and add.description.implicit_defs == ("flags",)
    assert branch.is_branch and not branch.is_barrier and branch.description.operand(0).kind == "label"
    assert [each.name for each in module.target.opcode("G_ADD").operands] == ["dst", "src1", "src2"]
    assert "variadic" in module.target.opcode("CALL").properties
    with pytest.raises(LookupError, match=r"no operand 'cpol', only dst, addr\.base"):
        load.operand_index("cpol")


def test_registers_of_such_a_target(toy):
    target = m.load_llvm(toy).find_target("toy-unknown-elf")
    file = target.register_file
    assert target.overlaps("d0") == ["d0", "r0", "r1"] and file.subregisters("d1") == {"d1", "r2", "r3"}
    assert file.preserved("csr_toy") == {"r4", "r5", "r6", "r7"} and file.bank_sizes == {"int": 64}
    assert (file.index("sub_hi").offset, file.index("sub_hi").size) == (32, 32)
    assert file.register_class("pair").sizes == (64,) and target.classes["ccr"] is False
    assert "r7" in target.dwarf_registers and "flags" not in target.dwarf_registers


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("LOAD32", "LOAD16", "unknown-opcode"),
        ("$r0, 4", "$r9, 4", "unknown-to-target"),
        ("%2:pair", "%2:gr64", "unknown-to-target"),
        ("csr_toy", "csr_64", "unknown-to-target"),
        (", implicit $flags", "", "missing-implicit-operand"),
        ("4, 1", "4", "bad-operand"),
        ("%2.sub_lo", "%2", "bad-operand"),
    ],
)
def test_the_builds_tables_decide_a_check(toy, old, new, code):
    llvm = m.load_llvm(toy)
    assert codes(TEXT, llvm) == [] and codes(TEXT.replace(old, new), llvm) == [code]


def test_words_that_only_cpp_defines_are_not_judged(toy):
    text = mir("$r0 = MOVI target-flags(toy-lo) 1", "machineFunctionInfo: { own: 1 }", "toy")
    assert codes(text, m.load_llvm(toy)) == []


def test_intrinsics_are_the_builds(toy):
    text = mir("G_INTRINSIC_W_SIDE_EFFECTS intrinsic(@llvm.trap)", triple="toy")
    assert "unknown-to-target" not in codes(text, m.load_llvm(toy))
    assert codes(text.replace("trap", "trip"), m.load_llvm(toy)) == ["unknown-to-target"]
    assert codes(text.replace("_W_SIDE_EFFECTS", ""), m.load_llvm(toy)) == ["bad-operand"]


def test_a_build_of_llvm_22_has_the_intrinsics_that_ship(toy):
    built, shipped = m.load_llvm(toy).intrinsics(), m.parse("", llvm=22).llvm.intrinsics()
    assert built.names == shipped.names
    assert [name for name in built.names if built.properties(name) != shipped.properties(name)] == []


def test_known_or_assumed(toy):
    text = mir("NOOP", triple="x86_64")
    assert m.parse(text).llvm is None and m.parse(text).target.is_assumed
    shipped, built = m.parse(text, llvm=22), m.parse(text, llvm=m.load_llvm(toy))
    assert (shipped.llvm.release, shipped.llvm.llc, shipped.target.is_assumed) == (22, None, False)
    assert (built.llvm.release, built.llvm.llc, built.target) == (22, str(toy / "bin/llc"), None)
    built.llvm = 22
    assert built.target is shipped.target
    with pytest.raises(ValueError, match="load_llvm"):
        m.parse(text, llvm=21)
    with pytest.raises(LookupError, match="without a build"):
        next(m.parse(mir("JMP_1 %bb.0", triple="x86_64")).functions[0].instructions()).operand_index("dst")


def test_a_copy_keeps_its_build(toy):
    module = m.parse(TEXT, llvm=m.load_llvm(toy))
    assert copy.deepcopy(module).target is module.target
    assert pickle.loads(pickle.dumps(module)).target.opcode("MOVI")


def test_tables_are_made_once_and_again_when_a_td_file_changes(tmp_path):
    build = toy_build(tmp_path / "with a space")
    (tests := tmp_path / "tests").mkdir()
    for number in range(4):
        (tests / f"{number}.mir").write_text(TEXT)
    check = [tests, "--check", "--llvm", build, "-j", "4"]
    first, second = command(*check), command(*check)
    assert (first.returncode, first.err.count("generating the tables of Toy")) == (0, 1)
    assert (second.returncode, second.err.count("generating")) == (0, 0)

    source = tmp_path / "with a space/llvm/lib/Target/Toy/Toy.td"
    source.with_name("More.td").write_text("")
    source.write_text(source.read_text() + 'include "More.td"\n')
    assert "MORE" not in m.load_llvm(build).find_target("toy").opcodes
    source.with_name("More.td").write_text("def MORE : Op<(outs), (ins)>;\n")
    assert "MORE" in m.load_llvm(build).find_target("toy").opcodes

    source.with_name("More.td").write_text("def MORE : Oops;\n")
    broken = command(*check)
    assert broken.returncode == 1 and "More.td:1:12: error: Couldn't find class 'Oops'" in broken.err


def test_a_target_is_found_by_the_names_that_it_registers(tmp_path):
    build, folder = toy_build(tmp_path), tmp_path / "llvm/lib/Target/Toy"
    (folder / "Toy.td").rename(folder / "Main.td")
    (folder / "CMakeLists.txt").write_text(
        "set(LLVM_TARGET_DEFINITIONS Main.td)\ntablegen(LLVM ToyGenInstrInfo.inc -gen-instr-info)\n"
    )
    (folder / "TargetInfo").mkdir()
    (folder / "TargetInfo/Info.cpp").write_text(
        'RegisterTarget<Triple::armless> X(getIt(),\n "a-toy", "Toy");'
    )
    llvm = m.load_llvm(build)
    assert [llvm.find_target(each).name for each in ("armless-elf", "toy64le")] == ["Toy", "Toy"]
    assert llvm.find_target("arm") is llvm.find_target("toybox") is None


@pytest.mark.parametrize("lacking", ["build/CMakeCache.txt", "build/bin/llvm-tblgen", "llvm/lib/Target"])
def test_a_folder_that_lacks_something(tmp_path, lacking):
    build = toy_build(tmp_path)
    shutil.move(tmp_path / lacking, tmp_path / "away")
    done = command("-", "--dump", "--llvm", build, input=TEXT.encode())
    assert done.returncode == 2 and lacking.partition("/")[2] in done.err


def test_only_what_runs_llc_needs_it(tmp_path):
    build = toy_build(tmp_path)
    (build / "bin/llc").unlink()
    llvm = m.load_llvm(build)
    assert codes(TEXT, llvm) == []
    with pytest.raises(m.BuildError, match="bin/llc"):
        _ = llvm.llc


def test_a_release_with_no_tables():
    done = command("-", "--check", "--llvm", "21", input=b"")
    assert done.returncode == 2 and "build folder" in done.err


def test_the_manuals_dump_of_a_fork(toy):
    shown = read(ROOT / "docs/llvm.md").split("```\n")[3]
    assert "cache: 1" in shown and shown in command(ROOT / "examples/toy.mir", "--dump", "--llvm", toy).out
