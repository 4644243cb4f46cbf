"""--reduce and `reduce`: what goes, that llc takes every candidate, and how the command is run."""

import os
import pty
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from textwrap import dedent

import pytest
from support import CORPUS, ROOT, command, llc, mir, needs, read, run_llc

import mirparse as m
from mirparse.ir import cuts
from mirparse.reducing.candidates import Editor
from mirparse.reducing.table import REDUCTIONS

LOOPS = CORPUS / "llc22/x86-loops-finalize-isel.mir"
TRACKED = "tracksRegLiveness: true"


def code(module):
    lines = m.unparse(module, canonical=True).partition("body:")[2].split("\n")[1:-2]
    return [line.strip() for line in lines if line.strip()]


def cut(name, chunk, body, keys=TRACKED, triple="x86_64"):
    """The body after one step of a reduction, which llc must take."""
    module = m.parse(mir(body, keys, triple))
    reduction = next(each for each in REDUCTIONS if each.name == name)
    reduction.remove(module, list(reduction.sites(module))[slice(*chunk)])
    if shutil.which("llc-22"):
        llc(str(module), f"-mtriple={triple}")
    m.simplify(module)
    return code(module)


CHAIN = """
    liveins: $edi
    %0:gr32 = COPY $edi
    %1:gr32 = NOT32r %0
    %2:gr32 = BSWAP32r killed %1
    $eax = COPY %2
    RET 0, $eax
"""


@pytest.mark.parametrize(
    ("name", "chunk", "wanted"),
    [
        ("instructions", (0, 3), ["%2:gr32 = IMPLICIT_DEF", "$eax = COPY %2", "RET 0, $eax"]),
        ("instructions", (0, 4), ["$eax = IMPLICIT_DEF", "RET 0, $eax"]),
        ("defs", (0, 2), ["%2:gr32 = BSWAP32r undef %1:gr32", "$eax = COPY %2", "RET 0, $eax"]),
        ("defs", (0, 4), ["RET 0, undef $eax"]),
        ("links of chains", (0, 2), ["%0:gr32 = COPY $edi", "$eax = COPY %0", "RET 0, $eax"]),
        ("repeated values", (0, 2), ["%0:gr32 = COPY $edi", "$eax = COPY %0", "RET 0, $eax"]),
        ("readers", (1, 4), ["%0:gr32 = COPY $edi", "RET 0, undef $eax, implicit %0"]),
    ],
)
def test_a_read_whose_def_went(name, chunk, wanted):
    assert cut(name, chunk, CHAIN)[2:] == wanted


def test_a_generic_register_is_never_undef():
    body = "%0:_(s32) = G_CONSTANT i32 1\n%1:_(s32) = G_ADD %0, %0"
    assert cut("defs", (0, 1), body)[1:] == ["%2:_(s32) = G_IMPLICIT_DEF", "%1:_(s32) = G_ADD %2, %2"]


def test_the_next_def_of_a_subregister_becomes_undef():
    body = "undef %0.sub_8bit:gr32 = MOV8ri 1\n%0.sub_16bit = MOV16ri 2\nRET 0, implicit %0"
    assert cut("defs", (0, 1), body)[1] == "undef %0.sub_16bit:gr32 = MOV16ri 2"


def test_a_live_in_goes_with_its_def():
    body = "bb.0:\n  $eax = MOV32ri 1\nbb.1:\n  liveins: $eax\n  RET 0, $eax"
    assert cut("defs", (0, 1), body) == ["bb.0:", "bb.1:", "RET 0, undef $eax"]


def test_an_implicit_def_becomes_a_live_in():
    assert cut("defs of live-ins", (0, 1), "$eax = IMPLICIT_DEF\nRET 0, $eax")[1] == "liveins: $eax"


def test_both_ends_of_a_call_frame_go():
    body = """
    bb.0:
      ADJCALLSTACKDOWN 8, 0, implicit-def $sp, implicit $sp
    bb.1 (call-frame-size 8):
      ADJCALLSTACKUP 8, 0, implicit-def $sp, implicit $sp
      RET_ReallyLR
    """
    assert cut("instructions", (1, 2), body, triple="aarch64") == ["bb.0:", "bb.1:", "RET_ReallyLR"]


DIAMOND = """
    bb.0:
      liveins: $edi
      %0:gr32 = COPY $edi
      TEST32rr %0, %0, implicit-def $eflags
      JCC_1 %bb.2, 4, implicit $eflags
    bb.1:
      %1:gr32 = MOV32ri 1
      JMP_1 %bb.3
    bb.2:
      %2:gr32 = MOV32ri 2
    bb.3:
      %3:gr32 = PHI %1, %bb.1, %2, %bb.2
      RET 0, implicit %3
"""


@pytest.mark.parametrize(
    ("name", "chunk", "labels", "phi"),
    [
        ("blocks", (1, 2), "023", "%2, %bb.2"),
        ("blocks", (2, 3), "013", "%4, %bb.0, %1, %bb.1"),
        ("blocks", (0, 1), "13", "%1, %bb.1"),
        ("blocks", (3, 4), "012", None),
        ("branches", (0, 1), "013", "%1, %bb.1"),
        ("exits", (1, 2), "0123", "%2, %bb.2"),
        ("edges", (1, 2), "023", "%2, %bb.2"),
    ],
)
def test_phis_follow_the_control_flow(name, chunk, labels, phi):
    lines = cut(name, chunk, DIAMOND)
    assert [line for line in lines if line.startswith("bb.")] == [f"bb.{each}:" for each in labels]
    assert [line for line in lines if "PHI" in line] == [f"%3:gr32 = PHI {phi}"] * bool(phi)


def test_merged_blocks_turn_a_phi_into_a_copy():
    body = "bb.0:\n  %0:gr32 = MOV32ri 1\n  JMP_1 %bb.1\nbb.1:\n  %1:gr32 = PHI %0, %bb.0"
    assert cut("block boundaries", (0, 1), body) == ["bb.0:", "%0:gr32 = MOV32ri 1", "%1:gr32 = COPY %0"]


def test_a_detour_is_skipped():
    body = "bb.0:\n  JMP_1 %bb.2\nbb.1:\n  RET 0\nbb.2:\n  JMP_1 %bb.1"
    assert cut("detours", (0, 1), body) == ["bb.0:", "JMP_1 %bb.1", "bb.1:", "RET 0"]


def test_a_bundle_comes_apart():
    body = "BUNDLE implicit-def $eax {\n  $eax = MOV32ri 1\n  $eax = NOT32r internal $eax\n}"
    assert cut("bundles", (0, 1), body)[1:] == ["$eax = MOV32ri 1", "$eax = NOT32r $eax"]


def test_inline_assembly_loses_whole_groups():
    body = 'INLINEASM &"", 0, 12, implicit-def early-clobber $eax, 12, implicit-def early-clobber $ebx'
    assert cut("operands", (0, 1), body)[1] == 'INLINEASM &"", 0, 12, implicit-def early-clobber $ebx'


IR = """\
define i32 @f(ptr noalias %p) #0 {
entry:
  %a = load i32, ptr %p, !tbaa !0
  switch i32 %a, label %end [
    i32 1, label %end
  ]
end:
  ret i32 %a
}
"""


def test_cuts_of_the_ir():
    load, switch, _ = cuts.instructions(IR)
    assert "  %a =" not in (cut_ir := cuts.without(IR, [load])) and "ret i32 poison" in cut_ir
    assert "!tbaa !0\n  unreachable\nend:" in (cut_ir := cuts.without(IR, [switch]))
    assert "!tbaa !0\n  ret i32 %a" in cuts.without(cut_ir, list(cuts.labels(cut_ir)))
    assert [IR[each.start : each.end] for each in cuts.attributes(IR)] == [" noalias", " #0"]


@needs("llc-22")
@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("x86-mixed-g-finalize-isel", "JMP64"),
        ("x86-mixed-greedy", "%const."),
        ("aarch64-mixed-legalizer", "G_PHI"),
        ("arm-mixed-arm-cp-islands", "CONSTPOOL_ENTRY"),
        ("hexagon-loops-hexagon-packetizer", "L2_loadri"),
        ("amdgpu-kernel-finalize-isel", "SI_END_CF"),
    ],
)
def test_llc_takes_every_candidate_and_none_is_tried_twice(name, word):
    module, tried = m.parse_file(CORPUS / f"llc22/{name}.mir"), []

    def is_interesting(text):
        tried.append(text)
        if word in (body := text.partition("\nbody:")[2]):
            llc(text, f"-mtriple={module.triple}")
        return word in body

    result = m.reduce(module, is_interesting)
    assert len(set(tried[:-1])) == len(tried) - 1 and tried[-1] == str(result)
    assert len(list(result.functions[0].instructions())) <= 2 and result.ir is None
    assert str(module) == module.original_text


def test_the_result_is_the_same_for_any_number_of_jobs():
    def is_interesting(text):
        time.sleep(len(text) % 3 / 1000)
        return text.count("PHI") >= 2 and "JCC_1" in text

    results = {str(m.reduce(m.parse_file(LOOPS), is_interesting, jobs=jobs)) for jobs in (1, 2, 5)}
    assert len(results) == 1 and results.pop().count("PHI") == 2


def test_no_candidate_has_a_new_fault():
    def is_interesting(text):
        assert not m.check(text, llvm=22)
        return "MOV32rm" in text and text.count("bb.") > 6

    assert m.reduce(m.parse_file(LOOPS), is_interesting).functions


def test_a_fault_of_the_input_is_not_mended():
    module = m.parse(mir("$eax = MOV32ri 1\n$ecx = MOV32rr $edx\nRET 0, $eax", TRACKED, "x86_64"))
    result = m.reduce(module, lambda text: any("$edx" in each.message for each in m.check(text, llvm=22)))
    assert code(result) == ["bb.0:", "$ecx = MOV32rr $edx"]


def test_numbers_are_compact():
    body = "bb.4:\n  %7:gr64 = LEA64r %stack.3, 1, $noreg, 0, $noreg\n  RET 0"
    module = m.parse(mir(body, "stack:\n  - { id: 1, size: 4 }\n  - { id: 3, size: 8 }", "x86_64"))
    result = m.reduce(module, lambda text: "LEA64r" in text)
    assert code(result) == ["bb.0:", "%0:gr64 = LEA64r %stack.0, 1, $noreg, 0, $noreg"]
    assert [(each.id, each.size) for each in result.functions[0].stack] == [(0, 8)]
    assert "%7" in str(m.reduce(module, lambda text: "%7:gr64 = LEA64r" in text))


def test_an_unknown_target():
    body = "bb.0:\n  %0:r = A\n  JUMP %bb.1\nbb.1:\n  %1:r = B %0, implicit $z\n  BACK %1"
    result = m.reduce(m.parse(mir(body, triple="mine")), lambda text: " B " in text)
    assert code(result) == ["bb.0:", "%0:r = B undef %1:r"]


@needs("llc-22")
def test_debug_information_that_is_needed_stays():
    module = m.parse_file(CORPUS / "llc22/x86-mixed-g-finalize-isel.mir")

    def is_interesting(text):
        return "DBG_" in text and b"debug-location" in run_llc(text).stdout

    result = m.reduce(module, is_interesting)
    assert len(str(result).splitlines()) < 25


@needs("llc-22")
def test_an_unnamed_ir_value_that_is_needed_stays():
    def is_interesting(text):
        return b"(load (s32) from %ir." in run_llc(text).stdout

    ir = "define i32 @f(ptr %0) {\n    %2 = load ptr, ptr %0\n    %3 = load ptr, ptr %2\n    ret i32 0\n  }"
    body = mir("$eax = MOV32rm $rdi, 1, $noreg, 0, $noreg :: (load (s32) from %ir.3)")
    result = m.reduce(m.parse(f'--- |\n  target triple = "x86_64"\n  {ir}\n...\n{body}'), is_interesting)
    assert result.ir.count("load") == 1 and "%v3 = load ptr, ptr poison" in result.ir
    assert "from %ir.v3" in str(result)


def test_an_instruction_is_not_traded_for_several_placeholders():
    body = "NOOP implicit-def %0:gr32, implicit-def %1:gr32\nRET 0, implicit %0, implicit %1"
    result = m.reduce(m.parse(mir(body, TRACKED, "x86_64")), lambda text: "implicit %0, implicit %1" in text)
    assert len(code(result)) == 3


def test_an_unreliable_predicate():
    answers = iter([True])
    with pytest.raises(m.NotInteresting, match="not reliable"):
        m.reduce(m.parse(mir("NOOP", triple="x86_64")), lambda text: next(answers, False))


def test_a_candidate_keeps_the_target_of_the_input():
    assert Editor(m.parse(mir(CHAIN))).triple == "x86_64"


# The command


def script(folder, text):
    (path := folder / "test.sh").write_text("#!/bin/sh\n" + dedent(text))
    path.chmod(0o755)
    return path


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, check=False)
    return state.stdout.strip()[:1] in ("", "Z")


def lit(test):
    (test.parent / "lit.cfg.py").write_text(
        "import lit.formats\n"
        "config.name, config.suffixes, config.test_format = 't', ['.mir'], lit.formats.ShTest(True)\n"
        "config.environment['PATH'] = '/usr/lib/llvm-22/bin:/usr/bin:/bin'\n"
    )
    done = subprocess.run(["lit-22", "-v", test], capture_output=True, text=True, check=False)
    assert "PASS: t" in done.stdout, done.stdout


@needs("clang-22")
@needs("lit-22")
def test_the_manuals_example(tmp_path):
    commands, result = re.findall(r"```\w+\n(.*?)```", read(ROOT / "docs/reducing.md"), re.DOTALL)[1:3]
    (tmp_path / "corpus").symlink_to(CORPUS)
    folders = ["/usr/lib/llvm-22/bin", os.path.dirname(sys.executable), os.environ["PATH"]]
    subprocess.run(
        ["sh", "-ec", commands], cwd=tmp_path, env=os.environ | {"PATH": ":".join(folders)}, check=True
    )
    assert read(tmp_path / "small.mir") == result
    lit(tmp_path / "small.mir")


@needs("lit-22")
@pytest.mark.parametrize(
    ("ending", "start"), [("exit 0", "/"), ("exit 3", "not /"), ("kill -ABRT $$", "not --crash /")]
)
def test_the_run_line_passes_whatever_the_text_and_the_status(tmp_path, ending, start):
    text = "RUN: false {{x}} [[y]] 100%s END."
    test = script(tmp_path, f'grep -q NOT32r "$2" && echo "$1"\n{ending}')
    (tmp_path / "in.mir").write_text(mir(CHAIN, triple="x86_64"))
    run = shlex.join([str(test), "100%s"])
    test.write_text(test.read_text().replace('"$1"', '"RUN: false {{x}} [[y]] $1 END."'))
    done = command("in.mir", "--reduce", run, "--expect", text, "-o", "out.mir", cwd=tmp_path)
    assert done.returncode == 0 and "to 1 instruction" in done.err
    [line] = m.parse_file(tmp_path / "out.mir").run_lines
    assert line.text.startswith(start)
    lit(tmp_path / "out.mir")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--reduce", "false"], 1, "not interesting: the command gave exit status 1"),
        (["--reduce", "echo hello", "--expect", "bye"], 1, "did not print 'bye'; it said: hello"),
        (["--reduce", "./absent"], 1, "cannot run './absent': no such file"),
        (["--reduce", "./in.mir"], 1, "make it executable"),
        (["--reduce", "sh -c 'sleep 30'", "--timeout", "0.1"], 1, "ran past the limit of 0.1 seconds"),
        (["--reduce", "true", "-o", "in.mir"], 2, "would overwrite this input"),
        (["--reduce", "true", "-o", "absent/out.mir"], 1, "cannot write 'absent/out.mir'"),
        (["--reduce", "true", "-o", "-"], 2, "needs -o FILE"),
        (["--reduce", "cat | grep x"], 2, "runs no shell"),
        (["--reduce", "'true"], 2, "no closing quotation"),
        (["--reduce", " "], 2, "needs a command"),
        (["--reduce", "true", "--expect", ""], 2, "needs some text"),
        (["--reduce", "true", "--timeout", "0"], 2, "positive number"),
        (["--expect", "x"], 2, "--expect goes with --reduce"),
    ],
)
def test_what_is_refused(tmp_path, arguments, status, message):
    (tmp_path / "in.mir").write_text(text := mir(CHAIN, triple="x86_64"))
    done = command("in.mir", "-o", "out.mir", *arguments, cwd=tmp_path)
    assert done.returncode == status and message in done.err
    assert [each.name for each in tmp_path.iterdir()] == ["in.mir"] and read(tmp_path / "in.mir") == text


@needs("ps")
def test_a_run_that_times_out_ends_with_its_children(tmp_path):
    test = script(tmp_path, 'grep -q NOT32r "$1" && exit 0\nsleep 300 & echo $! >>children\nwait')
    (tmp_path / "in.mir").write_text(mir("$eax = NOT32r $eax\nRET 0", triple="x86_64"))
    command("in.mir", "--reduce", test, "--timeout", "1", "-o", "out.mir", cwd=tmp_path)
    assert code(m.parse_file(tmp_path / "out.mir")) == ["bb.0:", "$eax = NOT32r $eax"]
    wait_for(lambda: all(map(has_ended, read(tmp_path / "children").split())))


@needs("ps")
@pytest.mark.parametrize(("jobs", "stop"), [(1, signal.SIGINT), (3, signal.SIGINT), (2, signal.SIGTERM)])
def test_an_interruption_loses_nothing_and_leaves_nothing(tmp_path, jobs, stop):
    test = script(tmp_path, 'grep -q "^--- |" "$1" && exit 0\nsleep 300 & echo $! >>children\nwait')
    (scratch := tmp_path / "scratch").mkdir()
    arguments = [sys.executable, "-m", "mirparse", LOOPS, "--reduce", test, "-o", "out.mir", f"-j{jobs}"]
    with subprocess.Popen(
        arguments,
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        wait_for(lambda: (tmp_path / "children").exists() and "ModuleID" not in read(tmp_path / "out.mir"))
        process.send_signal(stop)
        assert process.communicate(timeout=60)[1] == b"out.mir: note: this holds the best result so far\n"
    assert process.returncode == 128 + stop and not list(scratch.iterdir())
    assert m.parse_file(tmp_path / "out.mir").ir
    wait_for(lambda: all(map(has_ended, read(tmp_path / "children").split())))


def test_progress_is_shown_on_a_terminal(tmp_path):
    (tmp_path / "in.mir").write_text(mir(CHAIN, triple="x86_64"))
    screen, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "mirparse", "in.mir", "--reduce", "grep -q NOT32r", "-o", "out.mir"]
    subprocess.run(arguments, cwd=tmp_path, stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert re.search(rb"run \d+: \d+ instructions; ", shown.read(1 << 16))


def test_blocks_that_fall_through_cost_no_candidates(monkeypatch):
    made, smaller = [], Editor.smaller
    monkeypatch.setattr(Editor, "smaller", lambda *arguments: made.append(1) or smaller(*arguments))
    blocks = "".join(f"  bb.{n}:\n    JMP_1 %bb.{n + 1}\n" for n in range(100))
    module = m.parse(f"---\nname: f\nbody: |\n{blocks}  bb.100:\n    NOOP\n...\n")
    module.triple = "x86_64"
    assert len(m.reduce(module, lambda text: "NOOP" in text).functions[0].blocks) == 1
    assert len(made) < 50
