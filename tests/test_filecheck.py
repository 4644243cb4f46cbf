"""Our matcher against the real FileCheck."""

import re
import shutil
import subprocess

import pytest
from support import needs

import mirparse as m
from mirparse.directives import searching, text_index
from mirparse.directives.filecheck import Options, check

TEXT = "name: f\n  a 1, x\n  b 2\n\n  b   3\n  [[c]] 0x0A\nname: g\n  a 7\n"

CASES = [
    (": a 1|-SAME: x|-NEXT: b 2|-EMPTY:|-NEXT: b 3", "", True),
    (": a 1|-NEXT: b 3", "", False),
    (": a 1|-SAME: b", "", False),
    (": a 1|-EMPTY:", "", False),
    ("-LABEL: name: f|: a 7|-LABEL: name: g", "", False),
    ("-DAG: b 3|-DAG: a 1|: 0x0A", "", True),
    ("-DAG: b 2|-DAG: b 2", "", False),
    ("-DAG: b {{[0-9]}}|-DAG: a|-DAG: b {{[0-9]}}|-DAG: a", "", True),
    ("-DAG: b [[X:[0-9]]]|-DAG: b [[Y:[0-9]]]|-DAG: b [[Z:[0-9]]]", "", False),
    ("-DAG: 2|-DAG: b {{[0-9]}}|-DAG: b {{[0-9]}}", "", False),
    (": b 2{{[[:space:]]+}}b 3", "", True),
    ("-DAG: b 3|-NOT: z|-DAG: a 1", "", False),
    (": a 1|-NOT: b 2|: b 3", "", False),
    (": b 2|-NOT: a 1", "", True),
    ("-COUNT-2: b {{[0-9]}}", "", True),
    ("-COUNT-3: b {{[0-9]}}", "", False),
    ("{LITERAL}: [[c]]", "", True),
    (": [[V:[[:alpha:]]]] 2|: [[V]] 3", "", True),
    (": [[V:[a-z]]] 1|: [[V]] 2", "", False),
    (": [[UNDEFINED]]", "", False),
    (": b [[#N:]]|: b [[#N+1]]|: 0x[[#%.2X,mul(N, 5)]]", "", True),
    (": b [[#N:]]|: b [[#N]]", "", False),
    (": [[OP]] [[#N]]", "-DOP=b -D#N=3", True),
    (": a 1|: a 7", "--implicit-check-not=b", False),
    (": b 2|: b 3", "--implicit-check-not=b", True),
    (": b 2", "--match-full-lines", True),
    (": a 1", "--match-full-lines", False),
    (": b 3", "--strict-whitespace", False),
    (": A 1", "--ignore-case", True),
    (": [[V:a]] 1|-LABEL: name: g|: [[V]] 7", "--enable-var-scope", False),
    (": a 1|-SAME: {{^}}, x{{$}}", "", True),
]


def as_test(checks, options):
    return f"# RUN: llc | FileCheck {options}\n" + "".join(f"# CHECK{each}\n" for each in checks.split("|"))


@pytest.mark.parametrize(("checks", "options", "is_match"), CASES)
def test_verdict(checks, options, is_match):
    module = m.parse(as_test(checks, options))
    outcome = check(list(module.directives()), TEXT, Options.of(module.run_lines[0].commands[1]))
    assert (not outcome.failures) == is_match


@pytest.mark.parametrize(("checks", "options"), [each[:2] for each in CASES])
def test_the_index_changes_nothing(checks, options, monkeypatch):
    module = m.parse(as_test(checks, options))
    arguments = list(module.directives()), TEXT, Options.of(module.run_lines[0].commands[1])
    plain = check(*arguments)
    monkeypatch.setattr(searching, "_SCANS_BEFORE_INDEX", -1)
    monkeypatch.setattr(text_index, "_STRETCH", re.compile(r".*\n|.+"))
    monkeypatch.setattr(text_index, "_GRAM", 2)
    assert check(*arguments) == plain


@needs("FileCheck-22")
@pytest.mark.parametrize(("checks", "options", "is_match"), CASES)
def test_filecheck_agrees(checks, options, is_match, tmp_path):
    (path := tmp_path / "t").write_text(as_test(checks, options))
    command = [shutil.which("FileCheck-22"), path, *options.split()]
    assert (subprocess.run(command, input=TEXT.encode(), capture_output=True).returncode == 0) == is_match


def test_each_branch_of_a_conditional_is_a_run():
    run = "# RUN: llc %s %if asserts %{ | FileCheck --check-prefix=A %} %else %{ | FileCheck %}\n"
    assert m.parse(run).prefixes == ["A", "CHECK"]
