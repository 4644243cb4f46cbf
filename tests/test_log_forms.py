"""Logs as people have them: behind margins, zipped, in mail and issues, or with no dump at all."""

import gzip
import json

import pytest
from support import command
from test_logs import DUMP

import mirparse as m


def counts(text):
    return [len(list(each.function.instructions())) for each in m.parse_log(text)]


@pytest.mark.parametrize(
    "margin", ["# | ", "> > ", "2026-03-04T05:06:07.1234567Z ", "[05:06:07] # | ", "builder-7 | "]
)
def test_a_margin(margin):
    [plain], [saved] = (
        m.parse_log(DUMP),
        m.parse_log("".join(margin + each for each in DUMP.splitlines(True))),
    )
    assert m.equal(plain.function, saved.function)
    assert (saved.pass_name, saved.line) == (plain.pass_name, plain.line)


def test_gzip(tmp_path):
    (path := tmp_path / "a.log.gz").write_bytes(zipped := gzip.compress(DUMP.encode()))
    assert [each.text for each in m.parse_log_file(path)] == [each.text for each in m.parse_log(DUMP)]
    assert "machine-scheduler" in command("-", "--passes", input=zipped).out
    done = command("-", "--passes", input=zipped[:-9])
    assert (done.returncode, "the gzip file is damaged" in done.err) == (1, True)


def test_a_dump_states_every_edge():
    text = "# Machine code for function f: NoPHIs\n\nbb.0:\n  CALL64pcrel32 @abort\n\nbb.1:\n  RET64\n"
    [snapshot] = m.parse_log(text + "\n# End machine code for function f.\n")
    assert snapshot.function.blocks[0].successor_blocks() == []


def test_fences_and_remarks():
    before = "```\n%1:gr32 = COPY $eax   <-- this one\n...\n```\n"
    after = "```llvm\n%1:gr32 = COPY $ebx  // and now\nRET 0, %1\n```\n"
    assert counts(f"Before:\n{before}\nAfter:\n{after}Thanks") == [1, 2]


def test_a_line_that_looks_like_mir_and_is_skipped_is_reported():
    warnings = []
    m.parse_log("%1:gr32 = COPY $eax\n%2:gr32 = ADD32rr %1, ((\nRET 0, $eax\n", warn=warnings.append)
    assert [(each.code, each.line) for each in warnings] == [("skipped-line", 2)]


@pytest.mark.parametrize(
    "ir",
    [
        "define void @f() {\nbb.0:\n  ret void\n}\n",
        "; Preheader:\nbb.0:\n  br label %bb.1\n\n; Loop:\nbb.1:    ; preds = %bb.0\n  br label %bb.1\n",
    ],
)
def test_a_block_of_the_ir_is_no_skipped_mir(ir):
    warnings, above = [], f"*** IR Dump After Loop Strength Reduction (loop-reduce) ***\n{ir}"
    m.parse_log(f"{above}%1:gr32 = COPY $eax\n{DUMP}", warn=warnings.append)
    assert [each.line for each in warnings] == [above.count("\n") + 1]


TRACE = """\
********** MI Scheduling **********
f:%bb.3 loop
  From: %1:gr32 = COPY $esi
    To: RET 0, $eax
SU(0):   %1:gr32 = COPY $esi
  # preds left       : 0
  Successors:
    SU(1): Data Latency=0 Reg=%1
SU(1):   %2:gr32 = MOV32ri 1
  # preds left       : 1
ExitSU:   RET 0, $eax
Scheduling SU(1) %2:gr32 = MOV32ri 1
*** Final schedule for %bb.3 ***
SU(1):   %2:gr32 = MOV32ri 1
SU(0):   %1:gr32 = COPY $esi
"""


def test_a_schedulers_trace():
    warnings = []
    before, after = (each.function for each in m.parse_log(TRACE, warn=warnings.append))
    assert (before.name, before.blocks[0].number, warnings) == ("f", 3, [])
    assert [each.line for each in before.instructions()] == [5, 9]
    assert sorted(each.sign for each in m.diff(before, after, moves=True)) == ["<", ">"]
    assert "pressure" not in command("-", "--dump", input=TRACE.encode()).out


def test_an_error_with_no_dump():
    text = "LLVM ERROR: unable to legalize instruction: %3:_(s256) = G_MUL %1:_, %2:_ (in function: _Z1fi)\n"
    [snapshot] = m.parse_log(text)
    [instr] = snapshot.function.instructions()
    assert (snapshot.name, instr.opcode, snapshot.complaints[0].kind) == ("_Z1fi", "G_MUL", "error")
    assert "f(int)" in command("-", "--dump", input=text.encode()).out


def test_an_input_of_a_snippet_cannot_be_renumbered_away():
    def changes(*texts):
        return len(m.diff(*(m.parse_log(text + "\n")[0].function for text in texts)))

    assert changes("%4:gr32 = SUB32rr %2:gr32, %3:gr32", "%4:gr32 = SUB32rr %3:gr32, %2:gr32") == 2
    assert changes("%4:gr32 = SUB32rr %2:gr32, %3:gr32", "%9:gr32 = SUB32rr %2:gr32, %3:gr32") == 0


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN3app5twiceEi", "app::twice"),
        ("_ZN3app5twiceEi", "app::twice(int)"),
        ("_ZNK4shop5ShelfIiE5totalEv", "shop::Shelf::total"),
        ("_ZNK4shop5ShelfIiE5totalEv", "shop::Shelf<int>::total"),
        ("_Z3maxIiET_S0_S0_", "max"),
        ("_ZN1AltERKS_", "A::operator<"),
        ("_Znot_mangled", "_Znot_mangled"),
    ],
)
def test_a_function_by_its_name_in_the_source(symbol, name):
    log = (DUMP.replace("a: b", symbol) + DUMP).encode()
    assert (
        json.loads(command("-", "--passes", "--json", "--function", name, input=log).out)["function"]
        == symbol
    )
    file = f"---\nname: {symbol}\n...\n---\nname: other\n...\n".encode()
    assert [each.name for each in m.parse(command("-", "--function", name, input=file).out).functions] == [
        symbol
    ]


def test_a_log_with_two_targets():
    def dump(name, line):
        start = f"# Machine code for function {name}: IsSSA\n\nbb.0:\n"
        return f"{start}  {line}\n# End machine code for function {name}.\n"

    text = dump("a", "%0:gr32 = MOV32r0\n  RET64 implicit %0") + dump(
        "b", "%0:gpr32 = MOVi32imm 1\n  RET_ReallyLR implicit %0"
    )
    shown = command("-", "--dump", input=text.encode()).out
    assert "gr32 1 " in shown and "gpr32 1 " in shown
