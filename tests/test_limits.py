"""Input that could lose data, hang or stop the other files."""

import gzip
import shutil

import pytest
from support import CHECKED, command, mir, read, toy_build

import mirparse as m
from mirparse import limits
from mirparse.cli.main import main


def test_the_output_is_never_an_input(tmp_path):
    (path := tmp_path / "t.mir").write_text(mir("NOOP"))
    (script := tmp_path / "i.sh").write_text("#!/bin/sh\n")
    script.chmod(0o755)
    with open(path) as stream:
        assert command("-", "--rename", "NOOP=INT3", "-o", path, stdin=stream).returncode == 2
    for reducer in ("./i.sh", "sh i.sh", "true --script=i.sh"):
        assert command(path, "--reduce", reducer, "-o", "i.sh", cwd=tmp_path).returncode == 2
    assert (read(path), read(script)) == (mir("NOOP"), "#!/bin/sh\n")


def test_a_file_that_raises_does_not_stop_the_others(tmp_path, monkeypatch, capfd):
    for name in "abc":
        (tmp_path / f"{name}.mir").write_text(mir(name.upper()))

    def renumber(module):
        assert "B" not in str(module.functions[0]), "surprise"
        module.functions[0].name = "g"

    monkeypatch.setattr("mirparse.cli.modes.edit.renumber", renumber)
    assert main([str(tmp_path), "--renumber", "-i", "-j", "1"]) == 1
    assert "b.mir: error: a fault in mirparse" in capfd.readouterr().err
    assert ["name: g" in read(tmp_path / f"{name}.mir") for name in "abc"] == [True, False, True]


def test_a_regex_that_would_never_end_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "REGEX_SECONDS", 0.05)
    module = m.parse(CHECKED + mir("; CHECK: &{{(a|aa)+$}}\nA &" + "a" * 80 + "b"))
    with pytest.raises(m.MirError, match="takes longer than the limit"):
        m.rename(module, {"A": "B"})


def test_the_longest_alternative_wins():
    checks = "; CHECK: [[OP:A|AB]]\n; CHECK: [[OP]] 2\n"
    m.rewrite(module := m.parse(CHECKED + mir(f"{checks}AB 1\nAB 2")), "AB 2 => AB 5")
    assert "[[OP]] 5" in str(module)


def test_many_conditions_on_a_run_line():
    module = m.parse("# RUN: llc" + " %if a %{%}" * 60 + "\n# RUN:" + " %if a %{%}" * 60 + "\n")
    assert [line.commands[0].program for line in module.run_lines if line.commands][:1] == ["llc"]


@pytest.mark.parametrize(
    "symbol",
    [
        "_Z1f1PIiiE" + "".join(f"S_IS{n}_S{n}_E" for n in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"),
        "_Z1f1PIiiE" + "".join(f"S_I{f'S{n}_' * 30}E" for n in "012345678"),
        "?f@@YAX" + "V?$A@" * 40 + "H@@" + "V1@@@" * 39 + "@Z",
    ],
)
def test_a_name_that_would_explode_stays_mangled(symbol):
    assert m.demangled(symbol) == symbol


def test_an_endless_line_in_a_log(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LOG_LINE", 2 << 20)
    (path := tmp_path / "a.log.gz").write_bytes(gzip.compress(b"x" * (5 << 20)))
    with pytest.raises(m.MirError, match="a line is longer"):
        list(m.parse_log_file(path))


@pytest.mark.parametrize("place", ["Release/bin", "NATIVE/bin", "NATIVE/Release/bin", "elsewhere"])
def test_where_a_build_keeps_its_tblgen(tmp_path, place):
    build = toy_build(tmp_path)
    (build / place).mkdir(parents=True)
    (build / "bin/llvm-tblgen").rename(build / place / "llvm-tblgen")
    with open(build / "CMakeCache.txt", "a") as settings:
        settings.write(f"LLVM_TABLEGEN:STRING={build}/elsewhere/llvm-tblgen\n")
    assert m.load_llvm(build).release == 22


def test_a_target_with_several_top_files(tmp_path):
    build, folder = toy_build(tmp_path), tmp_path / "llvm/lib/Target/Toy"
    shutil.move(folder / "Toy.td", folder / "Toy1.td")
    (folder / "Toy2.td").write_text(read(folder / "Toy1.td").replace("LOAD32", "FETCH32"))
    section = "set(LLVM_TARGET_DEFINITIONS Toy{}.td)\ntablegen(LLVM a.inc -gen-instr-info)\n"
    (folder / "CMakeLists.txt").write_text(section.format(1) + section.format(2))
    llvm = m.load_llvm(build)
    assert ["FETCH32" in llvm.find_target(each).opcodes for each in ("toy1", "toy2")] == [False, True]
