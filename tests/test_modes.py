"""Every mode and option, from their table, on every kind of input: a result or a clear refusal."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest
from support import CHECKED, CORPUS, command, mir, read

import mirparse as m
from mirparse.cli.main import main
from mirparse.cli.modes import ALWAYS_TAKEN, MODES, OPTIONS

TEXT = CHECKED + mir("; CHECK: MOV32ri 1\n%3:gr32 = MOV32ri 1\n$eax = MOV32r0\nnomerge RET 0")
INPUTS = ["t.mir", "folder", "-", "passes.log", "snippet.txt", "empty.mir", "piped", "broken.mir", "missing"]
# By flag, where its argument's name is not enough. Any other gets "1", which it may refuse.
ARGUMENTS = {
    "--find": "MOV32ri ...",
    "--diff": "other.mir",
    "--rewrite": "MOV32ri ?x => MOV32ri 2",
    "--rename": "MOV32ri=MOV32ri64",
    "--apply": "script.py",
    "--reduce": "false",
    "--function": "f",
    "--pass": "greedy",
    "--rank": "size",
    "--ignore": "debug",
    "--llc": "false",
    "--triple": "aarch64",
    "--llvm": "22",
    "-o": "out",
}
NEEDS = {"--fix": ["--llvm", "22"], "--update-checks": ["--llc", "false"], "--reduce": ["-o", "out"]}
MODE_FLAGS = [(mode, flag) for mode in MODES for flag in mode.flags]
ALL_FLAGS = [flag for _, flag in MODE_FLAGS] + [flag for group in OPTIONS.values() for flag in group]


def words(flag):
    name = flag.names[0]
    argument = [] if flag.spelling.split()[-1].startswith("-") else [ARGUMENTS.get(name, "1")]
    return [name, *argument, *NEEDS.get(name, [])]


def is_taken(mode, flag):
    return flag in mode.flags or bool({*mode.takes.split(), *ALWAYS_TAKEN} & {*flag.names})


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, on fresh files, and gives its status and its two streams."""
    monkeypatch.chdir(tmp_path)
    for folder in ("folder", "piped"):
        os.mkdir(folder)
    os.mkfifo("piped/pipe.mir")
    os.mkfifo("piped/pipe.ll")
    shutil.copy(CORPUS / "written/passes.log", "passes.log")
    files = dict.fromkeys(["t.mir", "folder/a.mir", "folder/b.mir", "piped/a.mir"], TEXT) | {
        "other.mir": mir("NOOP"),
        "snippet.txt": "%1:gr32 = MOV32ri 1\n$eax = COPY %1:gr32\n",
        "empty.mir": "",
        "broken.mir": mir("RET ="),
        "script.py": "def edit(module):\n    module.functions.clear()\n",
    }

    def give_up(*_):
        pytest.fail("it hangs")

    def run(*arguments):
        for name, text in files.items():
            (tmp_path / name).write_text(text)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(open("t.mir", "rb")))  # noqa: SIM115
        signal.alarm(60)
        try:
            status = main([*arguments, *["-j", "1"] * ("-j" not in arguments)])
        except SystemExit as stop:
            status = stop.code
        finally:
            signal.alarm(0)
        return status, *capfd.readouterr()

    handler = signal.signal(signal.SIGALRM, give_up)
    yield run
    signal.signal(signal.SIGALRM, handler)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize(("mode", "chosen"), MODE_FLAGS, ids=[flag.names[0] for _, flag in MODE_FLAGS])
def test_every_option_on_every_input(run, mode, chosen):
    for option in ALL_FLAGS:
        given = words(chosen) + words(option) * (option != chosen)
        if not (
            is_taken(mode, option) or any(is_taken(m, chosen) for m, flag in MODE_FLAGS if flag == option)
        ):
            status, _, err = run("t.mir", *given)
            assert status == 2 and ("cannot be combined" in err or "goes with" in err), given
            continue
        for path in INPUTS if is_taken(mode, option) else ():
            status, out, err = run(path, *given)
            assert status in (0, 1, 2) and "Traceback" not in err, (path, given)
            is_answer = status == 0 or (status == 1 and mode.faults_are_trouble)
            assert is_answer or "error" in err or out or read("out"), (path, given)
            assert "cannot be combined" not in err or {"-i", "--update-checks"} & {*given}, (path, given)
            if "--json" in given:
                assert all(json.loads(line)["schema"] == 1 for line in out.splitlines()), (path, given)


def test_the_help_names_the_modes_that_have_no_json(run):
    text = " ".join(run("--help")[1].split()).partition(" --json ")[2].partition(" modes that test")[0]
    for mode, flag in MODE_FLAGS:
        assert (flag.names[0] in text) == ("--json" not in mode.takes and flag.names != ["--json"])


def applied(text, edits):
    lines = text.splitlines(keepends=True)
    for edit in reversed(edits):
        lines[edit["line"] - 1 : edit["end_line"] - 1] = [edit["text"]]
    return "".join(lines)


@pytest.mark.parametrize(
    "mode", ["--rename MOV32ri=MOV32ri64", "--renumber", "--canonical", "--check --fix --llvm 22"]
)
def test_the_edits_in_json_are_what_is_written(run, mode):
    row = json.loads(run("t.mir", *mode.split(), "--json")[1])
    assert (row["file"], row["diagnostics"], read("t.mir")) == ("t.mir", [], TEXT)
    assert json.loads(run("t.mir", *mode.split(), "--json", "-i")[1]) == row
    assert read("t.mir") == applied(TEXT, row["edits"]) != TEXT
    status, out, _ = run("broken.mir", "missing", *mode.split(), "--json", "--triple", "x86_64")
    rows = [json.loads(line) for line in out.splitlines()]
    found = [(each["edits"], each["diagnostics"][0]["code"]) for each in rows]
    assert (status, found) == (1, [([], "syntax"), ([], "unreadable-file")])


def test_roundtrip_in_json(run):
    status, out, _ = run("t.mir", "broken.mir", "--roundtrip", "--json")
    rows = [json.loads(line) for line in out.splitlines()]
    assert [(each["result"], len(each["diagnostics"])) for each in rows] == [("passed", 0), ("unreadable", 1)]
    assert status == 1


def test_an_ignored_code_is_neither_reported_nor_fixed(run):
    check = ["t.mir", "--check", "--llvm", "22"]
    status, _, err = run(*check, "--ignore", "write-only")
    assert (status, "[missing-implicit-operand]" in err, "[write-only]" in err) == (1, True, False)
    assert run(*check, "--ignore", "write-only,missing-implicit-operand") == (0, "", "")
    assert run(*check, "--fix", "-i", "--ignore", "write-only")[0] == 0
    assert "nomerge" in read("t.mir") and "implicit-def $eflags" in read("t.mir")
    status, _, err = run(*check, "--ignore", "write-onyl")
    assert status == 2 and "did you mean 'write-only'?" in err
    assert [each.code for each in m.check(TEXT, llvm=22, ignore=["write-only"])] == [
        "missing-implicit-operand"
    ]


def test_each_fix_has_its_edits_under_its_own_diagnostic(tmp_path):
    checks = "; CHECK: $eax = MOV32r0{{$}}\n; CHECK: $eax = ADD32ri $eax, 1{{$}}\n"
    body = checks + "$eax = MOV32r0\n$eax = ADD32ri $eax, 1\nnomerge NOOP"
    (tmp_path / "t.mir").write_text(CHECKED + mir(body, "hasEHCatchret: true"))
    found = json.loads(command(tmp_path / "t.mir", "--check", "--llvm", "22", "--json").out)["diagnostics"]
    lines = [(each["line"], [edit["line"] for edit in each["fix"]["edits"]]) for each in found]
    assert lines == [(4, [4]), (9, [7, 9]), (10, [8, 10]), (11, [11])]


def test_a_pipe_is_read_only_where_it_is_named(run):
    status, out, err = run("piped", "--find", "MOV32ri ...")
    assert (status, "a.mir" in out, "pipe.mir: error: cannot read it: it is not a regular" in err) == (
        2,
        True,
        True,
    )
    assert "not a regular file" in run("piped/pipe.mir", "--renumber", "-i")[2]
    assert command("/dev/stdin", input=TEXT.encode()).out == TEXT


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("t.mir >&-", 1, "bad file"),
        ("- <&-", 1, "bad file"),
        ("no 2>&-", 1, ""),
        ("t.mir --check >&- <&-", 0, ""),
    ],
)
def test_closed_standard_streams(tmp_path, line, status, message):
    (tmp_path / "t.mir").write_text(mir("NOOP"))
    shell = ["sh", "-c", f'"$0" -m mirparse {line}', sys.executable]
    done = subprocess.run(shell, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (status, True, False)
