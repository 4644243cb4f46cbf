"""The verifier's rules on convergence tokens, with llc as the judge."""

import random
import re

import pytest
from support import calls_made, llc, mir, needs, run_llc

import mirparse as m

SHORT_FORMS = {
    r"%(\w+) = (ENTRY|ANCHOR|LOOP)": r"%\1:sgpr_64 = CONVERGENCECTRL_\2",
    r"use ": "S_BARRIER implicit ",
    r"goto ([\d ]*\d)": lambda match: "successors: " + ", ".join(f"%bb.{n}" for n in match[1].split()),
}
BROKEN = [
    ("%0 = ANCHOR | S_NOP 0, implicit %0", "is not convergent"),
    ("%0 = ANCHOR | noconvergent use %0", "is not convergent"),
    ("%0 = ANCHOR | use %0, implicit %0", "only one"),
    ("%0 = ANCHOR | %1 = ANCHOR implicit %0", "cannot use"),
    ("%0 = ANCHOR | S_BARRIER", "needs a convergence token"),
    ('INLINEASM &"", 32 | %0 = ANCHOR', "needs a convergence token"),
    ("%0 = ANCHOR | BUNDLE { | use %0 | }", "BUNDLE needs"),
    ("%0 = LOOP undef %1:sgpr_64", "needs a convergence token"),
    ("goto 1 | bb.1: | %0 = ENTRY", "in the entry block"),
    ("%0 = ANCHOR | %1 = ENTRY", "first convergent"),
    ("%0 = ANCHOR | %1 = LOOP %0", "first convergent"),
    ("%0 = ANCHOR implicit-def $scc", "implicit def"),
    ("%0 = ANCHOR | %0 = ANCHOR", "only def"),
    ("goto 1 2 | bb.1: | goto 2 | %0 = ANCHOR | bb.2: | use %0", "must dominate its uses"),
    ("use %0 | %0 = ANCHOR", "must dominate its uses"),
    ("%0 = ANCHOR | %1 = ANCHOR | use %0 | use %1", "has ended the region"),
    ("goto 1 2 | %0 = ANCHOR | %1 = ANCHOR | bb.1: | goto 2 | use %0 | bb.2: | use %1", "has ended"),
    ("goto 1 | %0 = ANCHOR | bb.1: | goto 1 | use %0", "from outside its cycle"),
    ("goto 1 | %0 = ANCHOR | bb.1: | goto 2 | bb.2: | goto 1 2 | %1 = LOOP %0", "must dominate each cycle"),
    ("goto 1 2 | %0 = ANCHOR | bb.1: | goto 2 | %1 = LOOP %0 | bb.2: | goto 1", "must dominate each cycle"),
]
SOUND = [
    "S_BARRIER",
    "%0 = ENTRY | %1 = ANCHOR | use %1 | use %0 | noconvergent S_BARRIER",
    '%0 = ANCHOR | INLINEASM &"", 32, implicit %0 | INLINEASM &"", 1',
    "%0 = ANCHOR | BUNDLE implicit %0 { | use %0 | S_NOP 0 | }",
    "goto 1 | %0 = ENTRY | bb.1: | goto 1 2 | %1 = LOOP %0 | use %1 | bb.2: | use %0",
    "goto 1 | bb.1: | goto 2 | %0 = ANCHOR | bb.2: | goto 1 | use %0",
    "%0 = ANCHOR | bb.1: | goto 1 | use %0",
]


def text_of(body):
    """Each block ends in an indirect jump, so it may have any successors."""
    for short, long in SHORT_FORMS.items():
        body = re.sub(short, long, body)
    blocks = re.split(r" \| (?=bb\.)", f"bb.0: | {body}")
    text = "\n".join(f"{each} | S_SETPC_B64 undef $vcc".replace(" | ", "\n  ") for each in blocks)
    return mir(text, triple="amdgcn")


def refused_by_llc(text):
    return b"Bad machine code" in run_llc(text, "-mtriple=amdgcn", "-run-pass=none").stderr


@pytest.mark.parametrize(("body", "message"), BROKEN)
def test_a_broken_rule_is_reported(body, message):
    error = m.check(text_of(body), llvm=22)[0]
    assert (error.code, message in error.message) == ("bad-convergence", True)


@needs("llc-22")
@pytest.mark.parametrize("body", [body for body, _ in BROKEN])
def test_llcs_verifier_agrees(body):
    assert refused_by_llc(text_of(body))


@needs("llc-22")
@pytest.mark.parametrize("body", SOUND)
def test_no_false_alarm(body):
    assert llc(text_of(body), "-mtriple=amdgcn") and m.check(text_of(body), llvm=22) == []


def random_body(dice):
    count, lines, tokens = dice.randint(2, 5), [], 0
    for block in range(count):
        successors = dice.sample(range(1, count), min(count - 1, dice.randint(1, 2)))
        lines += [f"bb.{block}:"] * bool(block) + [f"goto {' '.join(map(str, successors))}"]
        for position in range(dice.randint(not block, 2)):
            kind = dice.choice(["ANCHOR", "use", *["LOOP"] * 3 * (not position)]) if tokens else "ANCHOR"
            token = f" %{dice.randrange(tokens)}" if kind != "ANCHOR" else ""
            lines.append(f"use{token}" if kind == "use" else f"%{tokens} = {kind}{token}")
            tokens += kind != "use"
    return " | ".join(lines)


@needs("llc-22")
@pytest.mark.parametrize("seed", range(40))
def test_random_graphs(seed):
    text = text_of(random_body(random.Random(seed)))
    assert bool(m.check(text, llvm=22)) == refused_by_llc(text)


def test_many_loops_take_linear_work():
    def work(count):
        loops = (f"bb.{n}: | goto {n} {n + 1} | %{n} = LOOP %0 | use %{n}" for n in range(1, count))
        text = text_of(" | ".join(["goto 1 | %0 = ENTRY", *loops, f"bb.{count}:"]))
        assert m.check(text, llvm=22) == []
        return calls_made(lambda: m.check(text, llvm=22))

    assert work(1000) < 12 * work(100)
