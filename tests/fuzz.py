"""Mutates the corpus. Every mutant must give MirError, or a model that round-trips.

For a long run:  python tests/fuzz.py COUNT [--llc] [--seed N]
With --llc, `check(llvm=22)` must also agree with llc 22 on whether the mutant parses.
"""

import argparse
import random
import re
import subprocess
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import cache

from support import CORPUS, CORPUS_FILES, read, run_llc

import mirparse

TOKEN = re.compile(r"[\w.$-]+|[ \t]+|[\s\S]")
ODDITIES = [
    *" \t\n\r,:;#'\"`(){}[]<>%$@&!*/\\-+.=_|?0é",
    *(
        "/*",
        "*/",
        "/* c */",
        "::",
        "---",
        "...",
        "\n---\n",
        "\n...\n",
        "- ",
        ": ",
        "  ",
        "\r\n",
        " ; c",
        " # c",
        "''",
    ),
    *(
        "-1",
        "0x",
        "0x10",
        "4294967296",
        "18446744073709551616",
        "1.5",
        "true",
        "null",
        "~",
        "[]",
        "{}",
        "\x1b",
    ),
]


@cache
def seeds(for_llc):
    """Each function of the corpus by itself, with its IR module, so that mutants are quick to read."""
    found = []
    for path in CORPUS_FILES:
        module = mirparse.parse_file(path)
        texts = [read(path)]
        if path.parent.name != "written":
            texts = [
                module.header + str(module).partition("\n...\n")[0] + "\n...\n" + str(f)
                for f in module.functions
            ]
        for text in texts:
            if not for_llc or (not errors(text, module.triple) and llc_parses(text, module.triple)[0]):
                found.append((text, module.triple))
    return found


def mutate(text, rng, spare_ir):
    start = text.find("\nname:") if spare_ir or rng.random() < 0.9 else 0
    if rng.random() < 0.6:
        start = max(start, text.find("\nbody:"))
    head, tokens = text[: start + 1], TOKEN.findall(text[start + 1 :])
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        at, other = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        match rng.randrange(8):
            case 0:
                tokens[at] = ""
            case 1:
                tokens[at] = rng.choice(ODDITIES)
            case 2:
                tokens.insert(at, rng.choice(ODDITIES))
            case 3:
                tokens[at] = tokens[other]
            case 4:
                tokens[at:at] = tokens[other : other + rng.randrange(1, 6)]
            case 5:
                cut = rng.randrange(len(tokens[at]) + 1)
                tokens[at] = tokens[at][:cut] + rng.choice(("", "x", "1", ".")) + tokens[at][cut + 1 :]
            case 6:
                lines = "".join(tokens).split("\n")
                at, other = at % len(lines), other % len(lines)
                lines[at : at + rng.randrange(2)] = [lines[other]] * rng.randrange(2)
                tokens = TOKEN.findall("\n".join(lines)) or ["\n"]
            case _:
                tokens = tokens[: at + 1] if rng.random() < 0.2 else [*tokens[:at], " ", *tokens[at:]]
    return head + "".join(tokens)


def mutant(number, for_llc=False):
    rng = random.Random(number)
    # The written files have the most kinds of things in them.
    text, triple = rng.choice(seeds(for_llc)[-2:] if rng.random() < 0.4 else seeds(for_llc))
    return mutate(text, rng, spare_ir=for_llc), triple


def errors(text, triple):
    return [each for each in mirparse.check(text, llvm=22, triple=triple) if each.severity == "error"]


def exercise(text, triple):
    """Whether the text parses. Any other outcome than the two allowed ones raises."""
    found = errors(text, triple or "x86_64")
    try:
        module = mirparse.parse(text)
    except mirparse.MirError as error:
        assert error.line >= 1 and error.column >= 1 and error.message and found
        return False
    assert mirparse.unparse(module) == text
    for function in module.functions:  # an edit that changes nothing must print no change
        function.name = function.name
    assert mirparse.unparse(module) == text
    canonical = mirparse.unparse(module, canonical=True)
    again = mirparse.parse(canonical)
    assert mirparse.equal(module, again)
    assert mirparse.unparse(again, canonical=True) == canonical
    assert not mirparse.diff(module, again)
    assert mirparse.to_json(module) and mirparse.to_dot(module)
    mirparse.simplify(again)
    mirparse.simplify(module)
    assert mirparse.equal(mirparse.parse(str(module)), again)
    return True


RULES = [
    "* ?a, ?b => * ?b, ?a",
    "COPY (G_* ?x, ...) => COPY ?x",
    "?d:?c = MOV* ... => ?d:?c = X* 0, ...",
    "nsw * ..., implicit-def $eflags :: (load (s32)) =>",
    "* killed ?x(?t), 1, debug-location !3 => * ?x(?t)",
]


def exercise_tools(number):
    """Mutated logs, patterns and directives give a result or a MirError, and never a file that is broken."""
    rng = random.Random(number)
    for snapshot in mirparse.parse_log(log := mutate(read(CORPUS / "written/passes.log"), rng, False)):
        assert (snapshot.function is None) != (snapshot.error is None)
        assert not snapshot.function or mirparse.to_json(snapshot.function.module)
    list(mirparse.timeline(mirparse.parse_log(log)))

    text, _ = rng.choice(seeds(False))
    code = re.findall(r"(?m)^    \S.*", text.partition("\nbody:")[2]) or ["NOOP"]
    checks = (re.sub(r"%(\d+)", r"[[V\1]]", each) for each in rng.choices(code, k=6))
    checks = (" ".join(mutate(each, rng, False).splitlines()) for each in checks)
    try:
        module = mirparse.parse(
            "# RUN: llc %s | FileCheck %s\n" + "".join(f"# CHECK: {c}\n" for c in checks) + text
        )
        assert mirparse.to_json(module)
        mirparse.rename(module, {"gr32": "word", "s32": "i32", "COPY": "MOVE"})
        mirparse.rewrite(
            module, rng.choice(RULES), mutate(rng.choice(RULES), rng, False) if number % 2 else "A =>"
        )
    except ValueError:  # MirError is one
        return False
    mirparse.apply(module, edit_instruction=lambda instr: instr.flags.add("nuw"))
    mirparse.renumber(module)
    assert len(list(mirparse.parse(str(module)).comments())) > 0
    return True


def llc_parses(text, triple):
    """True or False with llc's message; None where llc hangs or crashes instead of answering."""
    try:
        done = run_llc(text, f"-mtriple={triple}", "-emit-call-site-info", "-run-pass=none")
    except subprocess.TimeoutExpired:
        return None, "hangs"
    said = done.stderr.decode(errors="replace")
    if error := re.search(r"error: (.*)", said):
        return False, error[1]
    if "Bad machine code" in said:
        return None, "finds bad machine code"
    return (True, "") if done.returncode == 0 else (None, "crashes")


def trial(number, with_llc):
    text, triple = mutant(number, with_llc)
    try:
        parsed = exercise(text, triple)
        with suppress(mirparse.MirError):  # a rule can make what does not parse, and then nothing is written
            exercise_tools(number)
    except Exception:
        return "FAILED", f"{number}: {' '.join(traceback.format_exc().splitlines()[-4:])}"
    if not with_llc:
        return "parsed" if parsed else "refused", ""
    theirs, said = llc_parses(text, triple)
    ours = errors(text, triple)
    if theirs is None:
        return f"llc {said}", ""
    if theirs == (not ours):
        return "both accept" if theirs else "both refuse", ""
    if theirs:
        return "ONLY LLC ACCEPTS", f"{number}: {ours[0].message} | {ours[0].location.excerpt()[0].strip()}"
    return "ONLY LLC REFUSES", f"{number}: {said}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--llc", action="store_true")
    options = parser.parse_args()
    seeds(options.llc)
    counts = Counter()
    with ProcessPoolExecutor() as pool:
        numbers = range(options.seed, options.seed + options.count)
        for outcome, detail in pool.map(trial, numbers, [options.llc] * options.count, chunksize=50):
            counts[outcome] += 1
            if detail:
                print(outcome, ascii(detail)[1:-1][:400], flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
