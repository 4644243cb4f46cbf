"""A `.mir` file from a dump compiles on to the code that llc made in the first place."""

import re

import pytest
from support import CORPUS, command, compiled, from_ir, needs, read, run_llc

import mirparse as m

pytestmark = needs("llc-22")

SWITCH = """
declare dso_local void @g(i32)
define void @f(i32 %x) nounwind {{
  switch i32 %x, label %end [{}]
{}end:
  ret void
}}""".format(
    " ".join(f"i32 {n}, label %b{n}" for n in range(6)),
    "".join(f'b{n}:\n  call void asm sideeffect "# {n}", ""()\n  ret void\n' for n in range(6)),
)


def converted(ir, stage, triple, *flags):
    """The assembly that llc makes, and the module from its dump after `stage`."""
    assembly, log = from_ir(ir.encode(), f"-mtriple={triple}", f"-print-after={stage}", *flags)
    return assembly, m.to_module(m.parse_log(log, triple=triple))[0]


def compiled_on(module, stage):
    """With the options of its RUN line, which must pass too."""
    *options, _, _, _, _ = module.run_lines[0].commands[0].arguments
    for how in ("-run-pass=none", f"-start-after={stage}"):
        done = run_llc(str(module), *options, how)
        assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def lines_with(pattern, assembly):
    found = re.findall(rf"(?m)^\t.*(?:{pattern}).*", assembly)
    assert found
    return [re.sub(r"BB\d+_\d+", "BB", each) for each in found]


@pytest.mark.parametrize("stage", ["finalize-isel", "block-placement"])
@pytest.mark.parametrize("model", ["static", "pic"])
@pytest.mark.parametrize(
    "triple", ["x86_64", "i686", "riscv64", "riscv32", "armv7", "loongarch64", "s390x", "mips", "mips64"]
)
def test_a_jump_table_keeps_its_entries(triple, model, stage):
    assembly, module = converted(SWITCH, stage, f"{triple}-linux", f"-relocation-model={model}")
    entries = r"(?:long|word|quad|byte)\t\(?[.$]L?BB"
    assert lines_with(entries, compiled_on(module, stage)) == lines_with(entries, assembly)
    assert ("-relocation-model=pic" in module.header) == (model == "pic")


@pytest.mark.parametrize(
    ("triple", "flags", "kind"),
    [
        ("x86_64", "-relocation-model=pic -code-model=large", "label-difference64"),
        ("x86_64", "-relocation-model=pic -O0", "label-difference32"),
        ("x86_64", "-O0", "block-address"),
        ("riscv64", "-code-model=medium", "block-address"),
        ("riscv32", "-code-model=medium", "block-address"),
    ],
)
def test_the_kind_of_a_jump_table_in_other_models(triple, flags, kind):
    _, module = converted(SWITCH, "prologepilog", f"{triple}-linux", *flags.split())
    assert module.functions[0].jump_table.kind == kind


@pytest.mark.parametrize("triple", ["aarch64-linux", "arm64-apple-macos", "aarch64-windows"])
@pytest.mark.parametrize(("stage", "is_selected"), [("legalizer", False), ("instruction-select", True)])
def test_aarch64s_jump_tables_are_of_llcs_kind(triple, stage, is_selected):
    flags = "-global-isel", "-aarch64-min-jump-table-entries=4", f"-stop-after={stage}"
    text, module = converted(SWITCH, stage, triple, *flags)
    assert module.functions[0].jump_table.kind == m.parse(text).functions[0].jump_table.kind
    assert "the kind" not in module.header and ("not emit assembly" in module.header) == is_selected


MARK_PROLOGUES = ["x86_64", "i686", "aarch64", "riscv64", "armv7", "loongarch64"]
DO_NOT_MARK_PROLOGUES = ["powerpc64le-linux", "powerpc-linux", "x86_64-windows"]


@pytest.mark.parametrize("unwinding", ["nounwind", "uwtable"])
@pytest.mark.parametrize("kept", ["all", "none"])
@pytest.mark.parametrize("triple", [*(f"{each}-linux" for each in MARK_PROLOGUES), *DO_NOT_MARK_PROLOGUES])
def test_a_frame_pointer_is_kept(triple, kept, unwinding):
    ir = f"""declare void @g(ptr)
    define void @f() {unwinding} "frame-pointer"="{kept}" {{
      %a = alloca i32
      store volatile i32 1, ptr %a
      call void @g(ptr %a)
      ret void
    }}"""
    _, module = converted(ir, "prologepilog", triple)
    compiled_on(module, "prologepilog")
    assert ('"frame-pointer"="all"' in module.ir) == (kept == "all")
    is_unmarked = triple in DO_NOT_MARK_PROLOGUES and (kept, unwinding) == ("all", "nounwind")
    assert "frame pointer" in module.header if is_unmarked else "taken as not" not in module.header


@pytest.mark.parametrize("triple", ["riscv64", "i686", "mips", "x86_64", "aarch64", "powerpc64le", "powerpc"])
def test_the_frame_address_can_be_read_before_there_is_a_prologue(triple):
    ir = "define ptr @f() {\n%a = call ptr @llvm.frameaddress(i32 0)\nret ptr %a\n}"
    assembly, module = converted(ir, "finalize-isel", triple)
    moves = r"mov|mv|mr|addi"
    assert lines_with(moves, compiled_on(module, "finalize-isel")) == lines_with(moves, assembly)


def test_funclets_get_their_personality():
    ir = """declare void @g()
    declare i32 @__CxxFrameHandler3(...)
    define void @f() personality ptr @__CxxFrameHandler3 {
      invoke void @g() to label %done unwind label %dispatch
    dispatch:
      %s = catchswitch within none [label %a, label %b] unwind to caller
    a:
      %x = catchpad within %s [ptr null, i32 0, ptr null]
      catchret from %x to label %done
    b:
      %y = catchpad within %s [ptr null, i32 64, ptr null]
      catchret from %y to label %done
    done:
      ret void
    }"""
    _, module = converted(ir, "finalize-isel", "x86_64-windows-msvc")
    assert run_llc(str(module), "-run-pass=none").returncode == 0
    assert "taken as '__CxxFrameHandler3'" in module.header


@pytest.mark.parametrize(("stage", "is_said"), [("finalize-isel", False), ("prologepilog", True)])
def test_an_unknown_frame_pointer_is_listed(stage, is_said):
    ir = """define void @f() "frame-pointer"="all" {
      %a = alloca i16
      %v = load volatile i16, ptr %a
      store volatile i16 %v, ptr %a
      ret void
    }"""
    assert ("frame pointer, taken as not" in converted(ir, stage, "xcore")[1].header) == is_said


@pytest.mark.parametrize("stage", ["finalize-isel", "prologepilog"])
@pytest.mark.parametrize("model", ["", "(initialexec)", "(localexec)"])
@pytest.mark.parametrize("triple", ["aarch64", "x86_64", "riscv64"])
def test_a_thread_local_keeps_its_relocations(triple, model, stage):
    ir = f"""@tl = external thread_local{model} global i32
    define i32 @f() nounwind {{
      %v = load i32, ptr @tl
      ret i32 %v
    }}"""
    assembly, module = converted(ir, stage, f"{triple}-linux", "-relocation-model=pic")
    assert lines_with(r"\btl\b", compiled_on(module, stage)) == lines_with(r"\btl\b", assembly)


@needs("clang-22")
@pytest.mark.parametrize("stage", ["virtregrewriter", "prologepilog"])
@pytest.mark.parametrize("target", ["x86_64-linux", "armv7-linux"])
def test_spill_slots_are_those_that_llc_marks(target, stage):
    source = "void g(int *); int h(void) { int a; g(&a); return a; }\n" + read(CORPUS / "sources/spills.c")
    text, log = from_ir(
        compiled(source, target, "-fdiscard-value-names"), "-print-after-all", f"-stop-after={stage}"
    )
    made = command("-", "--pass", stage, "--canonical", input=log.encode()).out
    ours, theirs = ([slot.type for f in m.parse(each).functions for slot in f.stack] for each in (made, text))
    assert ours == theirs and {*ours} == {"default", "spill-slot"}
