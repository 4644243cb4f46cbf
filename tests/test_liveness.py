"""Liveness against its definition, through edits, and the pressure that follows from it."""

import random
from collections import Counter

import pytest
from support import command, function, mir

import mirparse as m
from mirparse.analysis import segments
from mirparse.analysis.liveness import Liveness


def random_instruction(rng, blocks):
    def register():
        return rng.choice([f"%{rng.choice([0, 1, 2, 3, 200, 201])}", f"%{rng.choice('ab')}"]) + ":gr32"

    def part():
        return register().replace(":", rng.choice([".sub_8bit:", ".sub_16bit:", ":"]))

    physical = rng.choice(["$eax", "$al", "$ebx", "$rbx"])
    return rng.choice(
        [
            f"{register()} = COPY {part()}",
            f"{part()} = IMPLICIT_DEF",
            f"NOOP implicit {part()}",
            f"{physical} = COPY {register()}",
            f"NOOP implicit {physical}",
            "CALL64r undef $rdi, csr_64",
            f"{register()} = PHI {register()}, %bb.{rng.randrange(blocks)}",
            *["NOOP"] * 3,
        ]
    )


def random_function(rng):
    count, lines = rng.randint(1, 5), []
    for number in range(count):
        successors = ", ".join(f"%bb.{n}" for n in rng.sample(range(count), rng.randint(0, min(2, count))))
        lines += [f"bb.{number}:", *[f"  successors: {successors}"] * (rng.random() < 0.8)]
        lines += [f"  {random_instruction(rng, count)}" for _ in range(rng.randrange(12))]
    return function("\n".join(lines), triple="x86_64")


def edit(rng, f):
    instrs, block = list(f.instructions()), rng.choice(f.blocks)
    new, kind = random_instruction(rng, len(f.blocks)), rng.randrange(20 if instrs else 5)
    if kind < 5:
        block.instructions.insert(rng.randint(0, len(block.instructions)), new)
    elif kind < 10:
        rng.choice(instrs).erase()
    elif kind < 14:
        rng.choice(instrs).content = m.MachineInstr.parse(new).content
    elif kind < 16:
        (instr := rng.choice(instrs)).erase()
        block.instructions.append(instr)
    elif kind == 16:
        rng.choice(instrs).bundled = rng.random() < 0.7
    elif kind == 17:
        block.instructions.reverse()
    elif kind == 18:
        block.instructions.append(f"JMP_1 %bb.{rng.randrange(len(f.blocks))}")
    else:
        block.instructions[:0] = [random_instruction(rng, len(f.blocks)) for _ in range(7)]


def answers(f, live):
    at_blocks = [(dict(live.live_in(block)), dict(live.live_out(block))) for block in f.blocks]
    return at_blocks, [(dict(live.live_before(i)), dict(live.live_after(i))) for i in f.instructions()]


@pytest.mark.parametrize("seed", range(40))
def test_liveness_that_is_updated_is_the_same_as_one_solved_anew(seed, monkeypatch):
    rng = random.Random(seed)
    f = random_function(rng)
    for _ in range(25):
        monkeypatch.setattr(segments, "_LENGTH", 1000)
        expected = answers(f, Liveness(f))
        monkeypatch.setattr(segments, "_LENGTH", 2)
        assert answers(f, m.liveness(f)) == expected
        for _ in range(rng.choice([1, 1, 3])):
            edit(rng, f)


@pytest.mark.parametrize("seed", range(40))
def test_ranges_and_peaks_agree_with_the_live_sets(seed, monkeypatch):
    monkeypatch.setattr(segments, "_LENGTH", 2)
    f = random_function(random.Random(seed))
    live, found = m.liveness(f), m.peaks(f)
    covered = set()
    for register, block, start, end in live.ranges():
        points = [None, *block.instructions]
        covered |= {(register, block, at) for at in points[points.index(start) : end and points.index(end)]}
    expected = set()
    for block in f.blocks:
        sets = {None: live.live_in(block)} | {instr: live.live_after(instr) for instr in block.instructions}
        for text in ("%0", "%200", "%a", "$al"):
            assert [text in each for each in sets.values()] == [
                text in map(str, each) for each in sets.values()
            ]
        virtual = {at: {r for r in each if isinstance(r, m.VirtualRegister)} for at, each in sets.items()}
        expected |= {(register, block, at) for at, each in virtual.items() for register in each}
        if "PHI" not in str(block):  # else what is live out is more than what is live after the last
            top = max(virtual, key=lambda at: len(virtual[at]))
            assert live.max_pressure(block) == Counter(gr32=len(virtual[top]))
            assert [(p.instr, set(p.live)) for p in found[block]] == [(top, virtual[top])] * bool(
                virtual[top]
            )
    assert covered == expected


def test_an_edit_in_a_loop_ends_a_range_and_a_live_set_stays_as_it_was():
    f = function("bb.0:\n  %0:gr32 = MOV32ri 1\nbb.1:\n  $eax = COPY %0\n  JMP_1 %bb.1", triple="x86_64")
    definition, use, _ = f.instructions()
    first = m.liveness(f)
    earlier = first.live_after(definition)
    use.erase()
    assert m.liveness(f) is first
    assert "%0" not in m.liveness(f).live_after(definition) and "%0" in earlier
    assert earlier.copy() == {m.VirtualRegister(0): earlier[m.VirtualRegister(0)]}


def test_the_dump_shows_the_peak_beside_the_budget():
    defs = [f"%{n}:gr32 = MOV32ri {n}" for n in range(14)]
    uses = [f"$eax = COPY %{n}" for n in range(14)]
    shown = command("-", "--dump", input=mir("\n".join(defs + uses), triple="x86_64").encode()).out
    assert "gr32 14 of 15  in bb.0" in shown
    assert f"after MOV32ri on line 19: {', '.join(f'%{n}' for n in range(14))}\n" in shown


def test_a_loop_whose_block_lists_a_successor_twice():
    f = function(
        "successors: %bb.1\n%0:gr32 = IMPLICIT_DEF\n"
        "bb.1:\nsuccessors: %bb.2, %bb.2\nNOOP implicit %0\n"
        "bb.2:\nsuccessors: %bb.1, %bb.1\nJMP_1 %bb.1"
    )
    assert [[each.text for each in Liveness(f).live_in(block)] for block in f.blocks] == [[], ["%0"], ["%0"]]
