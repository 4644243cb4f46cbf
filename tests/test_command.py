"""The command, run as a user runs it."""

import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from support import CORPUS, CORPUS_FILES, command, mir, needs, read

import mirparse
from mirparse.cli.main import main

LOOPS = CORPUS / "llc22/x86-loops-finalize-isel.mir"
MIXED = CORPUS / "llc22/x86-mixed-finalize-isel.mir"
MIRPARSE = [sys.executable, "-m", "mirparse"]
HOSTILE = mir(r'bb.0."\1B[2J[bold]\22\5C&lt;":' + "\n  RET").replace("name: f", r'name: "\e]0;[red]\""')


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a b").mkdir()
    (tmp_path / "a b/é.mir").write_bytes(mir("RET 0").replace("\n", "\r\n").encode())
    (tmp_path / "bad.mir").write_text(mir("RET ="))
    (tmp_path / "plain.mir").write_text(mir("NOOP"))
    (tmp_path / "tail.mir").write_text(mir("RET 0").removesuffix("\n...\n"))
    return tmp_path


def on_a_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    settings = {**os.environ, "TERM": "xterm", "COLUMNS": "80", "NO_COLOR": "", **environment}
    output = b""
    with subprocess.Popen([*MIRPARSE, *arguments], stdout=theirs, stderr=theirs, env=settings):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 1 << 16):
                output += chunk
    os.close(ours)
    return output.decode()


def test_printing_back(folder):
    data = b"\xef\xbb\xbf" + (folder / "a b/é.mir").read_bytes()
    assert command("-", input=data).stdout == data
    assert command("plain.mir", "--canonical").out.startswith("---\nname:            f\n")
    assert command("--version").out == f"mirparse {mirparse.__version__}\n"


def test_in_place_touches_only_what_changes(folder):
    assert command(".", "--canonical", "-i").returncode == 1
    assert read("bad.mir") == mir("RET =")
    before = os.stat("plain.mir").st_ino
    assert command("plain.mir", "--canonical", "-i").returncode == 0
    assert (os.stat("plain.mir").st_ino, "name:            f" in read("plain.mir")) == (before, True)


def test_a_fault_writes_nothing(folder):
    done = command("bad.mir", "-o", "plain.mir")
    assert (done.returncode, read("plain.mir")) == (1, mir("NOOP"))
    assert (
        done.err
        == "bad.mir:5:9: error: expected a machine operand, found '=' [syntax]\n    RET =\n        ^\n"
    )


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("missing.mir", 1, "missing.mir: error: cannot read it: no such file"),
        ("plain.mir -o no/where.mir", 1, "no/where.mir: error: no such file"),
        ("plain.mir --dump --function g", 1, "no function named 'g'"),
        ("plain.mir tail.mir --dump --function g", 1, "no file has a function named 'g'"),
        ("plain.mir --dump --json", 2, "cannot be combined"),
        ("plain.mir --dump -i", 2, "cannot be combined"),
        ("plain.mir --function f -i", 2, "cannot be combined"),
        ("plain.mir --dump -o plain.mir", 2, "would overwrite this input"),
        ("plain.mir tail.mir -o out.mir", 2, "give only one"),
        ("plain.mir --fix", 2, "goes with --check"),
        ("plain.mir --diff bad.mir", 2, "bad.mir:5:9"),
        ("plain.mir --apply missing.py", 2, "missing.py"),
    ],
)
def test_trouble(folder, arguments, status, message):
    done = command(*arguments.split())
    assert (done.returncode, read("plain.mir")) == (status, mir("NOOP"))
    assert message in done.err


@pytest.mark.parametrize("is_log", [False, True])
def test_a_write_that_falls_short_is_an_error(is_log, tmp_path):
    given = [CORPUS / "written/passes.log", "--passes"] if is_log else [CORPUS_FILES[0]]
    with (tmp_path / "out").open("wb") as out:
        done = subprocess.run(
            [sys.executable, "-uBm", "mirparse", *given],
            stdout=out,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert done.returncode == 1 and b"file too large" in done.stderr
    assert (b"temporary file" in done.stderr) == is_log


def test_a_patch_is_not_written_as_a_test(tmp_path):
    (kept := tmp_path / "kept.mir").write_text("old")
    done = command(CORPUS_FILES[0], "--renumber", "-o", kept)
    assert (done.returncode, read(kept)) == (2, "old") and "the output is a patch" in done.err


def test_dump():
    out = command(MIXED, "--dump", "--function", "blend").out
    assert "blend  function, 1 block" in out and "dispatch" not in out and "\x1b" not in out
    assert "%const.1  value double 1.000000e-01, alignment 8" in out
    assert re.search(r"\d: \$rip  address \[\$rip \+ %const\.\d\]", out)
    assert re.search(r"%1  class fr32, live from line \d+ to line \d+", out)
    assert "heads a loop, depth 1" in command(LOOPS, "--dump").out


def test_dump_on_a_terminal():
    coloured, plain = on_a_terminal(LOOPS, "--dump"), on_a_terminal(LOOPS, "--dump", NO_COLOR="1")
    assert "\x1b[" in coloured and re.sub(r"\x1b\[.*?m", "", coloured) == plain
    assert max(map(len, plain.splitlines())) <= 80
    assert re.sub(r"[\s│]", "", plain) == re.sub(r"[\s│]", "", command(LOOPS, "--dump").out)


@pytest.mark.parametrize("mode", [["--dump"], ["--check"], ["--json"], ["--cfg"], ["--diff", LOOPS]])
def test_names_stay_text(tmp_path, mode):
    (tmp_path / "f.mir").write_text(HOSTILE)
    shown = on_a_terminal(tmp_path / "f.mir", *mode, NO_COLOR="1")
    assert "[bold]" in shown and "\x1b" not in shown


@pytest.mark.parametrize("mode", ["--dump", "--json", "--cfg"])
def test_every_view_takes_the_whole_corpus_in_order(mode):
    done = command(CORPUS, mode, "-j", "3")
    assert (done.returncode, done.out) == (0, command(*CORPUS_FILES, mode, "-j", "1").out)


def test_json():
    model = json.loads(command(LOOPS, "--json").out)
    [f] = model["functions"]
    assert (model["schema"], f["name"], f["keys"]["alignment"]) == (1, "sum_positive", 16)
    assert f["blocks"][0]["edges"][0] == {
        "target": 1,
        "probability": 0.625,
        "inferred": False,
        "certain": True,
    }
    instr = f["blocks"][0]["instructions"][0]
    assert read(LOOPS).split("\n")[instr["line"] - 1].strip() == "%7:gr32 = COPY $esi"
    assert instr["operands"][0]["register"] == {"node": "VirtualRegister", "text": "%7", "name": 7}


def test_check(folder):
    done = command(".", "--check")
    assert (done.returncode, done.err.splitlines()[-1]) == (1, "4 files checked, 1 with errors")
    reports = list(map(json.loads, command("bad.mir", "missing.mir", "--check", "--json").out.splitlines()))
    assert [(each["line"], each["column"]) for report in reports for each in report["diagnostics"]] == [
        (5, 9),
        (1, 1),
    ]
    assert command("plain.mir", "--check", "--llvm", "22", "--triple", "x86-64").returncode == 0
    assert command("plain.mir", "--check", "--llvm", "22", "--triple", "riscv64").returncode == 1


def test_roundtrip(folder):
    done = command(".", "--roundtrip")
    assert done.returncode == 1
    assert done.out.splitlines() == [
        "Files that do not parse:",
        "  ./bad.mir:5:9: error: expected a machine operand, found '=' [syntax]",
        "4 files: 3 passed, 0 failed, 1 did not parse",
    ]


def test_progress_is_shown_on_a_terminal_once_the_work_takes_long(tmp_path):
    (tmp_path / "slow.py").write_text("import time\ndef edit(module):\n    time.sleep(0.03)\n")
    assert f"/{len(CORPUS_FILES)}" in on_a_terminal(CORPUS, "--apply", tmp_path / "slow.py", "-j", "1")


def test_roundtrip_shows_a_failure_as_a_diff(folder, monkeypatch, capsys):
    monkeypatch.setattr("mirparse.cli.modes.roundtrip.unparse", lambda module: mir("OTHER"))
    assert main(["plain.mir", "--roundtrip"]) == 1
    assert "-    NOOP\n+    OTHER\n" in capsys.readouterr().out


SCRIPT = """
def edit(module):
    print("chatter")
    for instr in module.functions[0].instructions():
        if instr.opcode == "RET":
            instr.operands.append(1)
"""


@needs("git")
def test_apply_prints_a_patch_that_git_takes(folder):
    (folder / "edit.py").write_text(SCRIPT)
    shutil.copytree(folder, expected := folder.with_name(folder.name + "-expected"))
    assert command(".", "--apply", "edit.py", "-i", cwd=expected).err.endswith(
        "4 files: 2 changed, 1 failed\n"
    )
    subprocess.run(["git", "apply"], input=command(folder, "--apply", "edit.py").stdout, check=True)
    for name in ("a b/é.mir", "tail.mir"):
        assert read(name) == read(expected / name)
        assert "RET 0, 1" in read(name)


def test_apply_edits_a_file_with_two_names_once(folder):
    (folder / "edit.py").write_text(SCRIPT)
    os.symlink("tail.mir", "link.mir")
    command("link.mir", "tail.mir", "--apply", "edit.py", "-i")
    assert read("tail.mir").endswith("RET 0, 1")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 / 0", "edit.py:3: ZeroDivisionError"),
        ("f.blocks[0].instructions.append('B %bb.9')", "not written"),
    ],
)
def test_a_file_that_fails_is_left_whole(folder, line, message):
    (folder / "edit.py").write_text(
        f"def edit(module):\n    f = module.functions[0]; f.selected = True\n    {line}\n"
    )
    done = command("plain.mir", "--apply", "edit.py", "-i")
    assert (done.returncode, read("plain.mir")) == (1, mir("NOOP"))
    assert message in done.err


def test_diff(folder):
    assert command("tail.mir", "--diff", "a b/é.mir").returncode == 0
    done = command("plain.mir", "--diff", "tail.mir")
    assert (done.returncode, done.out) == (
        1,
        "--- plain.mir\n+++ tail.mir\n@@ f, bb.0 @@\n- 5   NOOP\n+ 5   RET 0\n",
    )


def test_cfg_tells_edges_apart():
    body = "bb.0:\n  successors: %bb.1(1), %bb.2(3)\nbb.1:\n  B %bb.0\nbb.2:"
    edges = re.findall(
        r"-> f0_bb(\d) \[label=\" (.*?)\"(?:, style=(\w+))?",
        command("-", "--cfg", input=mir(body).encode()).out,
    )
    assert edges == [("1", "25%", ""), ("2", "75%", ""), ("0", "50%", "dashed"), ("2", "?", "dotted")]


@needs("dot")
def test_cfg_draws(folder):
    (folder / "f.mir").write_text(HOSTILE)
    assert command("f.mir", "--cfg", "-o", "f.svg").returncode == 0
    assert "[2J[bold]\\22\\\\&amp;lt;" in read("f.svg")


def test_cfg_says_how_to_get_graphviz(folder):
    done = command("plain.mir", "--cfg", "-o", "f.png", env={**os.environ, "PATH": ""})
    assert (done.returncode, os.path.exists("f.png")) == (1, False)
    assert "install graphviz" in done.err


def test_drop_ir_writes_nothing_if_the_ir_is_needed(folder):
    run = "# RUN: llc -run-pass=none -o - %s | FileCheck %s\n# CHECK: bb.0.entry\n# CHECK: bb.1.sw.bb\n"
    (folder / "t.mir").write_text(run + MIXED.read_text())
    done = command("t.mir", "--drop-ir", "-o", "out.mir")
    assert (done.returncode, os.path.exists("out.mir")) == (1, False)
    assert "t.mir:2:1: error: " in done.err
    assert "t.mir:3:1: note: " in done.err
    assert "%ir." not in command(MIXED, "--drop-ir", "--function", "blend").out


@pytest.mark.parametrize(("stop", "status"), [("close", 141), ("interrupt", 130)])
def test_stopping_early_is_quiet(stop, status):
    arguments = [*MIRPARSE, *[CORPUS] * 20, "--dump", "-j", "2"]
    with subprocess.Popen(
        arguments,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as running:
        running.stdout.read(1)
        if stop == "interrupt":
            os.killpg(running.pid, signal.SIGINT)
            running.stdout.read()
        running.stdout.close()
        assert (running.stderr.read(), running.wait()) == (b"", status)


@pytest.mark.parametrize("state", ["broken", "not a folder", "shared"])
def test_a_bad_table_cache_costs_only_time(folder, state):
    cache = folder / "cache/mirparse"
    cache.parent.mkdir()
    if state == "not a folder":
        cache.write_text("")
    else:
        cache.mkdir()
        cache.chmod(0o777 if state == "shared" else 0o700)
        (cache / "tables").write_text("junk")
    done = command("plain.mir", env={**os.environ, "XDG_CACHE_HOME": str(cache.parent)})
    assert (done.out, done.err) == (mir("NOOP"), "")
    assert state != "shared" or read(cache / "tables") == "junk"


def test_a_script_that_changes_folder_cannot_redirect_the_write(folder):
    (folder / "other").mkdir()
    (folder / "other/plain.mir").write_text(mir("OTHER"))
    (folder / "s.py").write_text(
        "import os\ndef edit(m):\n    os.chdir('other')\n    m.functions[0].alignment = 4\n"
    )
    assert command("plain.mir", "--apply", "s.py", "-i").returncode == 0
    assert ("alignment" in read("plain.mir"), read("other/plain.mir")) == (True, mir("OTHER"))


def test_a_script_that_returns_its_work_is_told_so(folder):
    (folder / "s.py").write_text("def edit(m):\n    return m.copy()\n")
    done = command("plain.mir", "--apply", "s.py")
    assert (done.returncode, "would be lost" in done.err) == (1, True)


def test_output_to_an_open_file_adds_to_it(folder):
    (folder / "log").write_text("precious\n")
    subprocess.run(f"{sys.executable} -m mirparse plain.mir -o /dev/stdout >>log", shell=True, check=True)
    assert read("log") == "precious\n" + mir("NOOP")


def test_a_dead_worker_costs_only_its_file(tmp_path):
    for number in range(40):
        (tmp_path / f"{number}.mir").write_text(mir(f"A {number}"))
    script = "import os\ndef edit_instruction(i):\n    i.opcode = 'B'\n    if str(i) == 'B 7': os._exit(3)\n"
    (tmp_path / "s.py").write_text(script)
    done = command(tmp_path, "--apply", tmp_path / "s.py", "-j", "2", "-i")
    assert "7.mir: error: the process that worked on it died\n40 files: 39 changed, 1 failed" in done.err


def test_sigterm_leaves_no_worker(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.mir").write_text(mir("A"))
    (tmp_path / "s.py").write_text(
        "import os, time\ndef edit(m):\n    os.write(2, b'%d\\n' % os.getpid())\n    time.sleep(60)\n"
    )
    arguments = [sys.executable, "-m", "mirparse", tmp_path, "--apply", tmp_path / "s.py", "-j", "2"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as process:
        workers = [int(process.stderr.readline()) for _ in range(2)]
        process.terminate()
        assert process.wait(30) == 143
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


@needs("git")
def test_a_patch_for_a_file_above_the_current_folder_applies(folder):
    (folder / "below").mkdir()
    done = command("../plain.mir", "--rename", "NOOP=INT3", cwd=folder / "below")
    assert f"apply the patch in {folder}" in done.err
    subprocess.run(["git", "apply"], input=done.stdout, check=True)
    assert read("plain.mir") == mir("INT3")


def test_diff_gives_2_when_it_cannot_write(folder):
    assert command("plain.mir", "--diff", MIXED, "-o", "missing/out").returncode == 2


@pytest.mark.parametrize("group", ["", "look", "test", "edit"])
def test_help_is_one_screen(group):
    lines = command("--help", *group.split()).out.splitlines()
    assert len(lines) <= 50 and max(map(len, lines)) <= 100
