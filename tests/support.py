"""What the tests share: the corpus, small modules, and llc as the judge."""

import cProfile
import os
import pstats
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from textwrap import dedent, indent

import pytest

import mirparse
from mirparse.memo import ALL_MEMOS, Memo

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT / "corpus"
CORPUS_FILES = sorted(CORPUS.rglob("*.mir"))

each_corpus_file = pytest.mark.parametrize("path", CORPUS_FILES, ids=lambda p: f"{p.parent.name}/{p.stem}")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def read(path):
    return Path(path).read_bytes().decode()


def mir(body, keys="", triple=None):
    """A file with one function `f`. A body with no label gets `bb.0:`."""
    body = dedent(body).strip("\n")
    if not body.startswith("bb."):
        body = "bb.0:\n" + indent(body, "  ")
    run = f"# RUN: llc -mtriple={triple} -run-pass=none -o - %s\n" if triple else ""
    keys = dedent(keys).strip("\n")
    return f"{run}---\nname: f\n{keys and keys + chr(10)}body: |\n{indent(body, '  ')}\n...\n"


def function(body, keys="", triple=None):
    return mirparse.parse(mir(body, keys, triple)).functions[0]


def changed_lines(old, new):
    """The lines of a minimal diff, each with its sign."""
    from difflib import unified_diff

    lines = unified_diff(old.split("\n"), new.split("\n"), n=0, lineterm="")
    return [line for line in list(lines)[2:] if not line.startswith("@@")]


def run_llc(text, *flags, release=22):
    command = [f"llc-{release}", "-x", "mir", "-o", "-", *(flags or ["-run-pass=none"])]
    quick = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}  # its verifier ends in a stack trace
    return subprocess.run(
        command, input=text.encode(), capture_output=True, timeout=10, check=False, env=quick
    )


def llc(text, *flags, release=22):
    """What llc prints for `text`, which it must accept, verifier and all."""
    done = run_llc(text, "-run-pass=none", *flags, release=release)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def command(*arguments, **options):
    """Run mirparse as a user does."""
    done = subprocess.run(
        [sys.executable, "-m", "mirparse", *map(str, arguments)], capture_output=True, check=False, **options
    )
    done.out, done.err = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.err
    return done


CHECKED = "# RUN: llc -mtriple=x86_64 -run-pass=none -o - %s | FileCheck %s\n"


def passes(text):
    """Whether the test passes each of its RUN lines, with LLVM 22's llc and FileCheck."""
    filecheck = shutil.which("FileCheck-22") or pytest.skip("FileCheck-22 is not installed")
    with tempfile.NamedTemporaryFile("w", suffix=".mir", newline="") as file:
        file.write(text)
        file.flush()
        for line in mirparse.parse(text).run_lines:
            first, second = ([each.replace("%s", file.name) for each in c.arguments] for c in line.commands)
            printed = subprocess.run(["llc-22", *first], capture_output=True, check=False)
            if (
                printed.returncode
                or subprocess.run([filecheck, *second], input=printed.stdout, check=False).returncode
            ):
                return False
    return True


@cache
def compiled(source, target, *options, language="c"):
    """The IR that clang 22 makes from C text."""
    clang = ["clang-22", "-target", target, "-w", "-O2", "-nogpulib", "-fno-discard-value-names", *options]
    return subprocess.check_output(
        [*clang, "-S", "-emit-llvm", "-x", language, "-", "-o", "-"], input=source.encode()
    )


def from_ir(ir, *flags, release=22):
    """What llc writes to its two streams."""
    done = subprocess.run([f"llc-{release}", *flags, "-o", "-"], input=ir, capture_output=True, check=True)
    return done.stdout.decode(), done.stderr.decode()


def calls_made(work):
    """A measure of work that does not depend on the machine."""
    profile = cProfile.Profile()
    profile.runcall(work)
    return pstats.Stats(profile).total_calls


@contextmanager
def memos_disabled():
    """Compute everything afresh, so that a test can show that remembering changes nothing."""
    for memo in list(ALL_MEMOS.values()):
        memo.clear()
    Memo.is_enabled = False
    try:
        yield
    finally:
        Memo.is_enabled = True


def toy_build(folder):
    """Lays out a build of LLVM 22 whose only target is examples/Toy.td. Its llc is Debian's."""
    tblgen, headers = shutil.which("llvm-tblgen-22"), Path("/usr/include/llvm-22")
    if not (tblgen and (headers / "llvm/Target/Target.td").exists()):
        pytest.skip("llvm-22-dev is not installed")
    sources, build = folder / "llvm", folder / "build"
    (sources / "lib/Target/Toy").mkdir(parents=True)
    shutil.copy(ROOT / "examples/Toy.td", sources / "lib/Target/Toy")
    (sources / "include").symlink_to(headers)
    (build / "bin").mkdir(parents=True)
    (build / "bin/llvm-tblgen").symlink_to(tblgen)
    (build / "bin/llc").symlink_to(shutil.which("llc-22"))
    (build / "CMakeCache.txt").write_text(f"LLVM_SOURCE_DIR:STATIC={sources}\n")
    return build
