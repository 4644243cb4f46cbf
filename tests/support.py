"""What the tests share: the corpus, small modules, and llc as the judge."""

import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent, indent

import pytest

import mirparse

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
    return subprocess.run(command, input=text.encode(), capture_output=True, timeout=10, check=False)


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
