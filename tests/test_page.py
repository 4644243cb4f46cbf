"""`-o FILE.html`, as far as it can be judged without a browser: the command, and the data in the page."""

import json
import os
import re
import subprocess
import sys
import zlib
from base64 import b64decode
from collections import Counter
from itertools import pairwise

import pytest
from support import (
    CORPUS,
    calls_made,
    command,
    compiled,
    each_corpus_file,
    from_ir,
    function,
    mir,
    needs,
    read,
)

import mirparse as m
from mirparse.logs.heirs import heirs
from mirparse.views.explaining import Explainer, remark
from mirparse.views.page.entry import Packer, Screen

LOG = CORPUS / "written/passes.log"
LOOPS = CORPUS / "llc22/x86-loops-finalize-isel.mir"


def unpacked(data):
    return json.loads(zlib.decompress(b64decode(data)))


def functions_in(path):
    return list(map(unpacked, re.findall(r'id="data-\d+">([^<]*)', read(path))))


def tokens_at(data, listing, index):
    tokens = [data["tokens"][each] for each in data["lines"][listing["lines"][index]]]
    return [dict(zip(data["token_fields"], each, strict=True)) for each in tokens]


def lines_of(data, listing):
    return [
        "".join(token["before"] + token["text"] + token["after"] for token in tokens_at(data, listing, index))
        for index in range(len(listing["lines"]))
    ]


def data_of(*functions, ignore=()):
    """One screen: of a function, or of two side by side."""
    packer = Packer()
    screen, listings = packer.add(Screen()), list(map(packer.listing, functions))
    if len(functions) == 1:
        screen.show(*listings)
    else:
        screen.compare(*listings, m.diff(*functions, moves=True, ignore=ignore), ignore)
    return unpacked(packer.entry("f", "f", ()).data)


def rows_of(data, screen):
    """Each row's kind and its two lines, in which a marked word stands in brackets."""
    texts = [lines_of(data, data["listings"][screen[side]]) for side in ("old", "new")]
    for kind, x, y, length, marks, _, _ in screen["runs"]:
        for n in range(length):
            row = [kind]
            for side, lines, first in zip(("old", "new"), texts, (x, y), strict=True):
                words = [] if first is None else lines[first + n].split(" ")
                marked = marks[side] if marks else ()
                row.append(" ".join(f"[{w}]" if at in marked else w for at, w in enumerate(words)).strip())
            yield tuple(row)


def side_by_side(old, new, **options):
    data = data_of(function(old, triple="x86_64"), function(new, triple="x86_64"), **options)
    return list(rows_of(data, data["screens"][0]))[1:]


@each_corpus_file
def test_the_lines_are_mir_that_says_what_the_function_does(path):
    for original in m.parse_file(path).functions:
        data = data_of(original)
        lines = lines_of(data, data["listings"][0])
        starts = [n for n, line in enumerate(lines) if line.startswith("bb.")]
        texts = ["\n".join(lines[a:b]) for a, b in pairwise([*starts, len(lines)])]
        for block, again in zip(original.blocks, map(m.MachineBasicBlock.parse, texts), strict=True):
            assert again.content._replace(successors=None) == block.content._replace(successors=None)
            assert (again.content.successors or ()) == (block.content.successors or ())


def test_numbering_is_no_change_and_each_side_keeps_its_own():
    old = "%0:gr32 = COPY $edi\n%1:gr32 = ADD32ri %0, 4, implicit-def $eflags\n$eax = COPY %1"
    new = "%7:gr32 = COPY $edi\n%5:gr32 = ADD32ri %7, 8, implicit-def $eflags\n$eax = COPY killed %5"
    assert side_by_side(old, new) == [
        ("same", "%0:gr32 = COPY $edi", "%7:gr32 = COPY $edi"),
        (
            "changed",
            *(
                f"{a}:gr32 = ADD32ri {b} implicit-def $eflags"
                for a, b in (("%1", "%0, [4,]"), ("%5", "%7, [8,]"))
            ),
        ),
        ("changed", "$eax = COPY %1", "$eax = COPY [killed] %5"),
    ]


def test_a_move_stands_alone_at_both_ends():
    lines = ["$eax = MOV32ri 1", "$ebx = MOV32ri 2", "$ecx = MOV32ri 3"]
    assert side_by_side("\n".join(lines), "\n".join([*lines[1:], lines[0]])) == [
        ("moved", lines[0], ""),
        *(("same", line, line) for line in lines[1:]),
        ("moved", "", lines[0]),
    ]


def test_lines_of_one_opcode_face_each_other():
    assert side_by_side("$eax = MOV32ri 1\nRET 0", "NOOP\n$eax = MOV32ri 2\nRET 0")[:2] == [
        ("changed", "", "NOOP"),
        ("changed", "$eax = MOV32ri [1]", "$eax = MOV32ri [2]"),
    ]


def test_the_live_in_that_came_is_marked_wherever_it_stands():
    old = "bb.0:\n  liveins: $esi, $edi\n  RET 0"
    [changed, _] = side_by_side(old, old.replace("$edi", "$edi, $eax"))
    assert changed == ("changed", "liveins: $esi, $edi", "liveins: $esi, $edi, [$eax]")


def test_what_is_ignored_is_shown_but_is_no_change():
    old = "bb.0:\n  liveins: $edi\n  DBG_PHI $edi, 1\n  $eax = ADD32ri killed $edi, 1"
    rows = side_by_side(old, "$eax = ADD32ri $edi, 2", ignore=["debug", "liveness"])
    assert rows == [
        ("ignored", "liveins: $edi", ""),
        ("ignored", "DBG_PHI $edi, 1", ""),
        ("changed", "$eax = ADD32ri killed $edi, [1]", "$eax = ADD32ri $edi, [2]"),
    ]


def test_successors_that_one_side_leaves_to_llc():
    old = "bb.0:\n  JMP_1 %bb.1\nbb.1:\n  RET 0"
    rows = side_by_side(old, old.replace("bb.0:", "bb.0:\n  successors: %bb.1").replace("RET 0", "RET 4"))
    assert [kind for kind, *_ in rows] == ["ignored", "same", "same", "changed"]


def test_loose_instructions_beside_a_named_block():
    [loose] = m.parse_log("$eax = MOV32ri 1\n$ebx = MOV32ri 2\n")
    data = data_of(loose.function, function("bb.0.entry:\n  $eax = MOV32ri 1\n  $ebx = MOV32ri 2"))
    assert [kind for kind, *_ in rows_of(data, data["screens"][0])] == ["changed", "same", "same"]


def check_screen(data, screen, changes):
    """Both listings are there whole and in order, and the rows say just what the diff does."""
    found = Counter(sign for sign, _ in screen["elsewhere"])
    listings = [data["listings"][screen[side]] for side in ("old", "new")]
    for position, (listing, signs) in enumerate(zip(listings, ("-<", "+>"), strict=True), 1):
        runs = [run for run in screen["runs"] if run[position] is not None]
        assert [run[position] + n for run in runs for n in range(run[3])] == list(
            range(len(listing["lines"]))
        )
        found.update(signs[run[0] == "moved"] for run in runs if run[0] in ("changed", "moved"))
    assert found == Counter(change.sign for change in changes)
    for _, x, y, length, *_ in (run for run in screen["runs"] if run[0] == "same"):
        for n in range(length):
            old, new = (tokens_at(data, each, at + n) for each, at in zip(listings, (x, y), strict=True))
            assert [t["text"] for t in old if t["kind"] == "opcode"] == [
                t["text"] for t in new if t["kind"] == "opcode"
            ]


def as_in_a_terminal(source):
    """The page lists every def, and the terminal only four."""
    origins = source.split(" or ")
    return " or ".join(origins[:4]) + f" or {len(origins) - 4} more" * (len(origins) > 4)


def check_facts(data, listing, function):
    explainer, items = Explainer(function), listing["sources"]
    sources = {
        (index, position): f"from line {source}" if isinstance(source, int) else as_in_a_terminal(source)
        for index, position, source in zip(items[::3], items[1::3], items[2::3], strict=True)
    }
    for instr in function.instructions():
        index = listing["numbers"].index(instr.line)
        notes = data["facts"][listing["facts"][index]]
        told = {}
        for position in range(len(instr.operands)):
            told[position] = ", ".join(filter(None, (notes[position], sources.get((index, position)))))
        said = [(each.position, remark(each.notes, reaching)) for each, reaching in explainer.operands(instr)]
        assert {at: text for at, text in told.items() if text} == {
            at: text for at, text in said if at is not None
        }
        accesses = (
            ", ".join(filter(None, (notes[at], sources.get((index, at)))))
            for at in range(len(told), len(notes))
        )
        assert set(accesses) - {""} == {text for at, text in said if at is None}


@needs("llc-22")
@needs("clang-22")
@pytest.mark.parametrize("target", ["x86_64", "thumbv7m-none-eabi", "hexagon"])
def test_every_pass_of_a_real_log_says_what_the_terminal_does(target, tmp_path):
    source = read(CORPUS / "sources/spills.c") + read(CORPUS / "sources/loops.c")
    (log := tmp_path / "a.log").write_text(from_ir(compiled(source, target, "-g"), "-print-after-all")[1])
    assert command(log, "--passes", "-o", tmp_path / "a.html").returncode == 0
    histories = m.ranking(m.histories(m.parse_log_file(log)))
    for history, data in zip(histories, functions_in(tmp_path / "a.html"), strict=True):
        assert len(data["screens"]) > 5
        for step, screen in zip(history.steps(), data["screens"], strict=True):
            assert (screen["key"], screen["census"]) == (step.label, step.census._asdict())
            check_facts(data, data["listings"][screen["new"]], step.snapshot.function)
            if step.previous:
                check_screen(data, screen, step.changes())


@needs("llc-22")
@needs("clang-22")
@pytest.mark.parametrize(("target", "level"), [("x86_64", "-O2"), ("x86_64", "-O0"), ("aarch64", "-O2")])
def test_a_value_goes_where_follow_says(target, level):
    log = from_ir(compiled(read(CORPUS / "sources/spills.c"), target), "-print-after-all", level)[1]
    [history] = m.histories(m.parse_log(log))
    first, *steps = history.steps()
    history.steps = lambda: iter([first, *steps])  # so that each dump is parsed once
    passes = {step.label: heirs(step.previous.function, step.snapshot.function) for step in steps}
    ends = set()
    for register in first.snapshot.function.virtual_registers():
        names = {register.text}
        homes = {first.label: names}
        for label, found in passes.items():
            names = homes[label] = {heir for name in names for heir in found.get(name, [name])}
        for stage in m.follow(history, register):
            assert homes[stage.step.label] == {each.text for each in stage.homes}
        ends |= names
    assert any(name[0] == "$" for name in ends)
    assert any(name.startswith("%stack") for name in ends) == bool(history.census.spills)


def test_slots_that_swap_their_numbers_are_followed():
    old, new = (
        function(
            "\n".join(f"KILL %stack.{n}" for n in order), "stack: [{ id: 0, size: 4 }, { id: 1, size: 4 }]"
        )
        for order in ((0, 1, 0), (1, 0, 1))
    )
    assert heirs(old, new) == {"%stack.0": {"%stack.1": None}, "%stack.1": {"%stack.0": None}}


def test_an_operand_is_explained_anew_when_what_it_names_changes():
    body = "%0:gr32 = COPY $edi\nMOV32mr %stack.0, 1, $noreg, 0, $noreg, %0"
    pair = [
        function(body.replace("gr32", name), f"stack: [{{ id: 0, size: {size} }}]", "x86_64")
        for name, size in (("gr32", 4), ("gr32_abcd", 8))
    ]
    data = data_of(*pair)
    for listing, each in zip(data["listings"], pair, strict=True):
        check_facts(data, listing, each)


SHAPES = {
    "changes": lambda n, side: f"%{n + 1}:gr32 = ADD32ri %{n}, {n + n % 2 * side}",
    "moves": lambda n, side: f"$eax = MOV32ri {n ^ side}",
    "blocks": lambda n, side: f"bb.{n}:\n  $eax = ADD32ri $eax, {n + side}\n  JMP_1 %bb.{n + 1}",
    "bundles": lambda n, side: f"BUNDLE {{\n  $eax = MOV32ri {n + side}\n  $ecx = COPY internal $eax\n}}",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_work_grows_in_step_with_the_function(shape):
    def work(count):
        # Each size has lines of its own, since what is remembered of earlier ones would make it cheaper.
        numbers = range(10 * count, 11 * count)
        end = f"\nbb.{numbers.stop}:" * (shape == "blocks")
        bodies = ("\n".join(SHAPES[shape](n, side) for n in numbers) + end for side in (0, 1))
        pair = [function(body, triple="x86_64") for body in bodies]
        return calls_made(lambda: data_of(*pair))

    work(10)  # loads the target's tables
    assert work(2000) < 12 * work(200)


def test_what_only_a_dump_can_say_is_copied_as_mir():
    text = (
        '  DBG_VALUE $edi, $noreg, !"x", !DIExpression()\n  CALL64r $rax, <regmask $bh $bl and 999 more...>\n'
    )
    [snapshot] = m.parse_log(f"bb.0:\n{text}")
    assert list(data_of(snapshot.function)["copies"].values()) == [
        '  ; DBG_VALUE $edi, $noreg, !"x", !DIExpression()',
        "  CALL64r $rax, CustomRegMask($bh,$bl) ; the dump left 999 registers out of this mask",
    ]


def test_the_pressure_beside_each_instruction_is_the_librarys(tmp_path):
    command(LOOPS, "--dump", "-o", tmp_path / "a.html")
    [[listing]], [original] = (
        (each["listings"] for each in functions_in(tmp_path / "a.html")),
        m.parse_file(LOOPS).functions,
    )
    shown = {listing["numbers"][int(index)]: total for index, [total] in listing["pressure"]["lines"].items()}
    wanted = {instr.line: m.liveness(original).pressure(instr).total() for instr in original.instructions()}
    assert shown == wanted


def test_without_graphviz_the_page_says_why_it_has_no_graph(tmp_path):
    assert (
        command(
            LOOPS, "--dump", "-o", tmp_path / "a.html", env=os.environ | {"PATH": str(tmp_path)}
        ).returncode
        == 0
    )
    [[screen]] = (each["screens"] for each in functions_in(tmp_path / "a.html"))
    assert screen["graph"] is None
    assert [note["parts"] for note in screen["notes"]] == [["No graph: Graphviz is not installed."]]


@pytest.mark.parametrize(
    ("options", "passes"),
    [
        (["--pass", "prologepilog"], ["prologepilog"]),
        (["--find", "PUSH64r ..."], ["prologepilog"]),
        (["--diffs"], ["greedy", "greedy,2", "prologepilog"]),
    ],
)
def test_the_options_of_passes_narrow_the_page(options, passes, tmp_path):
    command(LOG, "--passes", "--function", "dispatch", *options, "-o", tmp_path / "a.html")
    [data] = functions_in(tmp_path / "a.html")
    assert [screen["key"] for screen in data["screens"]] == passes


def test_a_dump_that_cannot_be_read_costs_only_its_own_screen(tmp_path):
    (log := tmp_path / "a.log").write_text(
        read(LOG).replace("%28:gr32 = COPY %27:gr32", "%28:gr32 = COPY ,, =")
    )
    done = command(log, "--passes", "-o", tmp_path / "a.html")
    assert (done.returncode, "a.log:176:" in done.err) == (1, True)
    screens = functions_in(tmp_path / "a.html")[0]["screens"]
    assert [screen["new"] is None for screen in screens] == [False, True, False]
    assert "cannot read the dump" in read(tmp_path / "a.html")


@pytest.mark.parametrize(
    "mode",
    [["--passes"], ["--dump"], ["--diff", LOG], ["--diff", LOOPS]],
    ids=["passes", "dump", "logs", "file"],
)
def test_the_page_tells_of_skipped_lines(mode, tmp_path):
    (log := tmp_path / "a.log").write_text("%1:gr32 = COPY $eax\n%2:gr32 = ADD32rr %1, ((\nRET 0, $eax\n")
    warning = "a.log:2:1: warning: this looks like MIR, but was skipped"
    assert warning in command(log, *mode, "-o", tmp_path / "a.html").err
    assert f"{warning}<code>%2:gr32 = ADD32rr %1, ((</code>" in read(tmp_path / "a.html")


@pytest.mark.parametrize("mode", ["--passes", "--dump"])
def test_the_page_tells_once_of_a_dump_that_cannot_be_read(mode, tmp_path):
    (log := tmp_path / "a.log").write_text(read(LOG).replace("%28:gr32 = COPY %27", "%28:gr32 = COPY ,, ="))
    command(log, mode, "--pass", "greedy", "-o", tmp_path / "a.html")
    assert read(tmp_path / "a.html").count("a.log:176:") == 1


def test_diff_keeps_its_exit_status_and_says_when_nothing_differs(tmp_path):
    page = tmp_path / "a.html"
    assert command(LOOPS, "--diff", CORPUS / "llc22/x86-loops-prologepilog.mir", "-o", page).returncode == 1
    for same in (LOOPS, LOG):
        assert command(same, "--diff", same, "-o", page).returncode == 0
        assert "No differences" in read(page)


def test_functions_of_one_name_are_compared_in_their_order(tmp_path):
    for name, last in (("a", 2), ("b", 3)):
        (tmp_path / f"{name}.mir").write_text(
            "".join(mir(f"RET {n}").replace("name: f", "name: ''") for n in (1, last))
        )
    command(tmp_path / "a.mir", "--diff", tmp_path / "b.mir", "-o", tmp_path / "a.html")
    [data] = functions_in(tmp_path / "a.html")
    assert list(rows_of(data, data["screens"][0]))[-1] == ("changed", "RET [2]", "RET [3]")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([LOOPS, "--cfg"], "for --passes, --dump, --diff or --check"),
        ([LOG, "--passes", "--json"], "without --json"),
        ([CORPUS / "llc22", "--dump"], "a page shows one file"),
    ],
)
def test_what_has_no_page_is_refused(arguments, message, tmp_path):
    done = command(*arguments, "-o", tmp_path / "a.html")
    assert (done.returncode, message in done.err, list(tmp_path.iterdir())) == (2, True, [])


def test_a_file_that_cannot_be_read_leaves_the_old_page(tmp_path):
    (tmp_path / "a.mir").write_text(mir("$eax = = COPY"))
    (page := tmp_path / "a.html").write_text("old")
    assert (command(tmp_path / "a.mir", "--dump", "-o", page).returncode, read(page)) == (1, "old")


def test_the_template_library_is_imported_only_for_a_page():
    script = "import sys, mirparse.cli.main as m; m.main(); sys.exit('jinja2' in sys.modules)"
    assert (
        subprocess.run(
            [sys.executable, "-c", script, LOG, "--passes"], capture_output=True, check=False
        ).returncode
        == 0
    )


def test_a_refused_check_leaves_the_old_page(tmp_path):
    (page := tmp_path / "a.html").write_text("old")
    assert "only of a debug log" in command(LOOPS, "--check", "-o", page).err
    assert read(page) == "old"


def test_a_review_names_the_file_that_cannot_be_read(tmp_path):
    for name, body in ("old", "RET 0"), ("new", "= = RET"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.mir").write_text(mir(body))
    assert command(tmp_path / "old", "--diff", tmp_path / "new", "-o", tmp_path / "a.html").returncode == 2
    assert "a.mir cannot be read" in read(tmp_path / "a.html")


def test_the_page_cuts_no_list_of_values_or_ranges_short(tmp_path):
    defs = [f"%{n}:gr32 = MOV32ri {n}" for n in range(60)]
    body = "\n".join([*defs, *(f"KILL %{n}" for n in range(60)), *[defs[0], "KILL %0"] * 6])
    (path := tmp_path / "a.mir").write_text(mir(body, triple="x86_64"))
    command(path, "--dump", "-o", tmp_path / "a.html")
    cut = re.compile(r"and \d+ more")
    assert len(cut.findall(" ".join(command(path, "--dump").out.split()))) == 2
    assert not cut.search(json.dumps(functions_in(tmp_path / "a.html")))
