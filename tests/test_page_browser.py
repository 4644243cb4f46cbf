"""The three pages, driven in Chromium."""

import re
import shutil

import browsing
import pytest
from browsing import (
    LOG,
    LOOPS,
    NEW,
    OLD,
    TWO_FILES,
    cell_with,
    expect,
    expect_here,
    line,
    log_of,
    place,
)
from support import CORPUS, command, compiled, from_ir, function, llc, mir, needs, read, run_llc

import mirparse as m

pytestmark = needs("chromium")
browser, visit = browsing.browser, browsing.visit

MARKUP = "</script><img src=x>"


@pytest.fixture(scope="module")
def ir():
    if not (shutil.which("clang-22") and shutil.which("llc-22")):
        pytest.skip("LLVM 22 is not installed")
    return compiled(read(CORPUS / "sources/mixed.c") + read(CORPUS / "sources/spills.c"), "x86_64")


def copied(page, first, last):
    """What a drag from within one line to within another puts on the clipboard."""
    start, end = (each.locator(".opcode, .label").bounding_box() for each in (first, last))
    page.mouse.move(start["x"] - 3, start["y"] + 5)
    page.mouse.down()
    page.mouse.move(end["x"] + 15, end["y"] + 5, steps=3)
    page.mouse.up()
    page.keyboard.press("Control+c")
    return page.evaluate("navigator.clipboard.readText()")


def test_functions_are_searched_by_source_name_and_sorted(visit, ir):
    log = from_ir(ir.replace(b"@crowded", b"@_ZN3app7crowdedEPKii"), "-print-after-all")[1]
    page = visit(log, "--passes")
    names = page.locator("tbody a")
    for column in ("instructions", "spills"):
        page.get_by_role("button", name=column).click()
        figures = list(map(int, page.locator(f"td.{column}").all_inner_texts()))
        assert figures == sorted(figures, reverse=True) and len(set(figures)) > 1
    expect(names.first).to_have_text("app::crowded")
    page.keyboard.press("/")
    page.keyboard.type("APP::crow")
    expect(names).to_have_text(["app::crowded"])
    page.keyboard.press("Enter")
    page.locator("#screens a", has_text="spills").first.click()
    expect(page.locator("#screen-title")).to_have_text(re.compile("greedy"))
    expect(page.locator("#chart .spills b")).to_have_text(re.compile("[1-9]"))
    expect(page.locator(".added .slot").first).to_have_text(re.compile(r"%stack\.\d"))
    assert page.locator("#chart .instructions a").count() == page.locator("#screens a").count() > 10
    page.keyboard.press("u")
    expect(page.locator("#search")).to_have_value("APP::crow")


@pytest.mark.parametrize("name", ["shop::Shelf::total", "shop::Shelf<int>::total(int,long)"])
def test_the_search_finds_first_what_function_does(visit, name):
    log = log_of("_ZN4shop5ShelfIiE6totalsEil", "_ZN4shop5ShelfIiE5totalEil", "other")
    page = visit(log, "--passes")
    page.locator("#search").fill(name)
    expect(page.locator("tbody a").first).to_have_text("shop::Shelf::total")
    expect(page.get_by_role("link", name="other")).to_have_count(0)
    assert "::total(int, long)" in command("-", "--passes", "--function", name, input=log.encode()).out


def test_the_keyboard_steps_through_passes_and_the_address_follows(visit):
    page = visit(LOG, "--passes")
    page.get_by_role("link", name="dispatch").click()
    title = page.locator("#screen-title")
    expect(title).to_have_text("greedy")
    for key, name in (
        ("j", "greedy,2"),
        ("ArrowRight", "prologepilog"),
        ("j", "prologepilog"),
        ("k", "greedy,2"),
    ):
        page.keyboard.press(key)
        expect(title).to_have_text(name)
    assert place(page) == {"function": "dispatch", "pass": "greedy,2"}
    page.go_back()
    expect(title).to_have_text("prologepilog")
    page.keyboard.press("]")
    expect(page.locator("#name")).not_to_have_text("dispatch")
    expect(title).to_have_text("prologepilog")


def test_a_shared_address_opens_on_its_line_even_in_a_fold(visit):
    page = visit(LOG, "--passes", "-U", "0", address="#function=dispatch&pass=greedy,2&line=133")
    expect_here(page, 133)
    expect(line(page, 181).locator(".changed").first).to_have_text("%28")
    page.keyboard.press("n")
    expect_here(page, 134)
    assert place(page)["line"] == "134"


def test_a_lines_number_puts_it_in_the_address(visit):
    page = visit(LOOPS, "--dump")
    line(page, 144).locator(".line").click()
    expect_here(page, 144)
    assert place(page) == {"function": "sum_positive", "line": "144"}


def test_the_far_end_of_a_long_function_is_reached_and_marked(visit):
    body = ["%0:gr32 = COPY $edi", *(f"$eax = MOV32ri {n}" for n in range(3000)), "$eax = COPY %0"]
    page = visit(mir("\n".join(body)), "--dump")
    line(page, 5).get_by_text("%0").click()
    page.keyboard.press("n")
    expect_here(page, 3006)
    expect(page.locator(".here .marked")).to_have_text("%0")
    expect(page.locator("#code .cell")).to_have_count(len(body) + 2)  # with the caption and the label


CPP_LOG = log_of("_ZN3app3hotEPli", "_ZN3app4coldEi", "_ZN3app4coldEl")


@pytest.mark.parametrize(
    ("address", "title", "notice"),
    [
        ("function=app::hot", "first", None),
        ("function=app::hot(long*,int)&pass=The Third", "third", None),
        ("function=app::cold(long)&pass=last,1", "last", None),
        ("function=app::hot&line=21", "third", None),
        ("function=app::hot&pass=second", "first", "'second' changed nothing. Shown instead: first, "),
        ("function=app::hot&pass=third,2", "third", "Run 2 of 'third' changed nothing. Shown instead: third"),
        (
            "function=app::hot&pass=third,3",
            "first",
            "no pass 'third,3' for this function. Shown instead: first",
        ),
        ("function=app::hot&pass=last&line=5", "last", "Line 5 is not in this code"),
        ("function=app::hot&pas=last", "first", "'pas', which this page does not know"),
    ],
)
def test_an_address_shows_what_it_names_or_says_what_it_shows(visit, address, title, notice):
    page = visit(CPP_LOG, "--passes", address=f"#{address}")
    expect(page.locator("#screen-title")).to_have_text(title)
    expect(page.locator("#notices p")).to_contain_text([notice] if notice else [])


@pytest.mark.parametrize(
    ("address", "count", "notice"),
    [
        ("function=gone&pass=x&line=y", 3, "no function 'gone'"),
        ("function=app::cold", 2, "2 functions are named 'app::cold'"),
        ("pass=third", 3, "names no function"),
        ("sort=weight", 3, "no column 'weight'"),
    ],
)
def test_an_address_that_leads_to_the_list_says_why(visit, address, count, notice):
    page = visit(CPP_LOG, "--passes", address=f"#{address}")
    expect(page.locator("#notices")).to_contain_text(notice)
    expect(page.locator("tbody a")).to_have_count(count)
    page.keyboard.press("u")
    expect(page.locator("#notices")).to_be_empty()
    expect(page.locator("tbody a")).to_have_count(3)


def test_the_keys_go_on_from_what_is_shown_instead(visit):
    page = visit(CPP_LOG, "--passes", address="#function=app::hot&pass=third,2")
    expect(page.locator("#name")).to_contain_text("hot")
    page.keyboard.press("]")
    expect(page.locator("#name")).to_contain_text("cold(int)")
    expect(page.locator("#notices")).to_contain_text("changed nothing")
    page.keyboard.press("j")
    expect(page.locator("#screen-title")).to_have_text("last")
    expect(page.locator("#notices")).to_be_empty()


def test_a_pass_that_the_options_left_out_is_not_said_to_change_nothing(visit):
    page = visit(log_of("f"), "--passes", "--pass", "last", address="#pass=third")
    expect(page.locator("#notices")).to_contain_text("'third' is not on this page. Shown instead: last.")


def test_skipped_lines_of_the_log_are_told_of_on_every_screen(visit):
    skipped = f"%2:gr32 = ADD32rr %1, (( {MARKUP}"
    page = visit(f"%1:gr32 = COPY $eax\n{skipped}\nRET 0, $eax\n", "--passes", address="#function=snippet")
    expect(page.locator("#code")).to_be_visible()
    page.get_by_role("link", name="Parts of the log were not read").click()
    expect(page.locator("#overview .warning code")).to_have_text(skipped)
    expect(page.locator("#overview .warning")).to_be_visible()


def test_a_register_is_marked_and_its_mentions_are_visited(visit):
    page = visit(LOOPS, "--dump")
    line(page, 162).get_by_text("%12").click()
    expect(page.locator("#mentions")).to_have_text("1 def, 3 uses")
    expect(page.locator("#code .marked")).to_have_text(["%12"] * 4)
    expect(line(page, 159).locator(".marked.def")).to_have_count(1)
    for key, number in (("d", 159), ("n", 161), ("n", 162), ("n", 159), ("p", 162)):
        page.keyboard.press(key)
        expect_here(page, number)
    page.locator("#facts").get_by_role("link", name="line 159").first.click()
    expect_here(page, 159)
    page.keyboard.press("Escape")
    expect(page.locator("#code .marked")).to_have_count(0)


def test_a_physical_register_is_marked_with_what_overlaps_it(visit):
    page = visit(
        mir("$rax = MOV64ri 1\n$al = MOV8ri 1\n$ah = MOV8ri 2\n$ebx = MOV32ri 1", triple="x86_64"), "--dump"
    )
    page.get_by_text("$al").click()
    expect(page.locator("#code .marked")).to_have_text(["$rax", "$al"])


def test_a_block_is_a_link_and_back_returns(visit):
    page = visit(LOOPS, "--dump")
    line(page, 137).get_by_role("link", name="%bb.2").click()
    expect(page.locator(".here .label")).to_have_text("bb.2.for.cond.cleanup")
    expect(page.locator("summary")).to_contain_text("properties, frame, registers")
    page.locator(".here .note").get_by_role("link", name="bb.3").click()
    expect(page.locator(".here .note")).to_contain_text(
        "to bb.2 (3.12%), bb.3 (96.9%) · heads a loop, depth 1"
    )
    page.go_back()
    page.go_back()
    expect_here(page, 137)


@needs("dot")
def test_the_graph_leads_to_its_blocks(visit):
    page = visit(LOOPS, "--dump")
    expect(page.locator("#graph .node")).to_have_count(4)
    page.locator("#graph .node.loop").click()
    expect(page.locator(".here .label")).to_have_text("bb.3.for.body")


def test_an_operand_tells_what_dump_knows(visit):
    page = visit(LOOPS, "--dump")
    line(page, 162).get_by_text("%13").hover()
    [told] = re.findall(r"1: %13  (.*)", command(LOOPS, "--dump").out)
    expect(page.locator("#tip")).to_have_text(told)


def test_a_magic_number_tells_its_role_and_sense(visit):
    page = visit(mir("JCC_1 %bb.0, 7, implicit undef $eflags", triple="x86_64"), "--dump")
    page.locator("#code .number").hover()
    expect(page.locator("#tip")).to_have_text("condition a: unsigned above")


def test_every_def_that_reaches_a_use_can_be_listed(visit):
    arms = "".join(f"bb.{n}:\n  successors: %bb.7\n  %0:gr32 = MOV32ri {n}\n" for n in range(7))
    page = visit(mir(f"{arms}bb.7:\n  $eax = COPY %0", triple="x86_64"), "--dump")
    use = cell_with(page, "COPY").get_by_text("%0")
    use.hover()
    expect(page.locator("#tip")).to_contain_text("or 3 more (click to list them)")
    use.click()
    page.locator("#facts a").nth(6).click()
    expect(page.locator(".here code")).to_have_text("%0:gr32 = MOV32ri 6")


def test_the_list_and_the_heading_count_instructions_alike(visit):
    page = visit(mir("DBG_PHI $edi, 1\n$eax = COPY $edi\nRET 0, $eax"), "--dump")
    expect(page.locator("#screen-remark")).to_have_text("1 block, 2 instructions, and 1 debug instruction")
    expect(page.locator("td.instructions")).to_have_text("2")


def test_pressure_is_by_register_file_and_stands_out_past_the_budget(visit):
    classes = ["vr128", *["gr32", "gr64"] * 8]
    body = [f"%{n}:{name} = IMPLICIT_DEF" for n, name in enumerate(classes)]
    page = visit(
        mir("\n".join([*body, *(f"KILL %{n}" for n in range(16, -1, -1))]), triple="x86_64"), "--dump"
    )
    expect(page.locator(".captions")).to_contain_text("gr32/gr64 of 15 · vr128 of 16")
    expect(page.locator(".note .excess")).to_have_text("gr32/gr64 16 of 15")
    expect(page.locator("td.excess")).to_have_text("1")
    page.keyboard.press("n")
    expect(page.locator(".here code")).to_have_text(body[-1])
    bars = page.locator(".here .gutter > *")
    assert [each.get_attribute("data-pressure") for each in bars.all()] == ["16", "1"]
    page.locator(".gutter .excess").hover()
    expect(page.locator("#tip")).to_contain_text("gr32/gr64 16 of 15, more than the allocator has")


def test_a_call_that_preserves_too_few_stands_out(visit):
    call = "CALL64pcrel32 @g, csr_64, implicit $rsp"
    page = visit(mir(f"%0:vr128 = IMPLICIT_DEF\n{call}\nKILL %0", triple="x86_64"), "--dump")
    expect(page.locator("td.excess")).to_have_text("1")
    page.keyboard.press("n")
    expect(page.locator(".here .note.warning")).to_contain_text("vr128: 1 live across the call")


def test_an_unknown_budget_gives_an_unknown_excess(visit):
    page = visit(mir("%0:_(s32) = G_IMPLICIT_DEF\nKILL %0"), "--dump")
    expect(page.locator(".captions")).to_have_text("Live after each line: generic")
    expect(page.locator("td.excess")).to_have_text("?")


def test_diagnostics_stand_on_their_lines(visit):
    body = "bb.0:\n  liveins: $nope\n  $eax = MOV32r0\n  RET 0"
    page = visit(mir(body, "wobble: 1", "x86_64"), "--dump", "--llvm", "22")
    expect(page.locator(".cell", has_text="$eax = MOV32r0").locator(".error")).to_contain_text(
        "implicit-def $eflags"
    )
    expect(page.locator(".cell", has_text="liveins:").locator(".error")).to_contain_text("nope")
    expect(page.locator("#preface .error")).to_contain_text(re.compile("line 4: .*wobble"))


@needs("llc-22")
@pytest.mark.parametrize("mode", ["--dump", "--passes"])
def test_the_verifiers_report_leads_to_its_line(visit, mode):
    refused = run_llc(mir("RET 0, $ecx", "tracksRegLiveness: true"), "-mtriple=x86_64", "-run-pass=none")
    page = visit(refused.stderr.decode(), mode)
    page.locator("#overview .error a").first.click()
    expect(page.locator(".cell", has_text="RET 0").locator(".error")).to_contain_text("undefined physical")


@needs("llc-22")
def test_copied_lines_are_mir_that_llc_takes(visit):
    body = """
    bb.0:
      liveins: $edi
      BUNDLE implicit-def $eax, implicit $edi {
        $eax = MOV32rr $edi
        $eax = NOT32r internal $eax
      }
      JMP_1 %bb.1
    bb.1:
      liveins: $eax
      RET 0, $eax
    """
    page = visit(mir(body, triple="x86_64"), "--dump")
    cell = lambda text: page.locator(".cell", has=page.locator("code", has_text=text))  # noqa: E731
    text = copied(page, cell("bb.0:"), cell("RET"))
    assert m.diff(function(body), function(text)) == []
    llc(mir(text), "-mtriple=x86_64")
    page.locator("#toolbar").click()
    bundle = copied(page, cell("NOT32r"), cell("JMP_1")).split("\n")
    assert [each.split()[0] for each in bundle[:-1]] == ["BUNDLE", "$eax", "$eax", "}", "JMP_1"]


def test_two_files_stand_side_by_side(visit):
    page = visit(*TWO_FILES)
    expect(page.locator("#code .changed")).to_have_text(["4", "8"])
    page.locator(".old.moved .gutter").click()
    expect(page.locator(".new.moved.here")).to_have_text(OLD[1])
    line(page, 5, "old").get_by_text("%0").click()
    expect(page.locator("#code .marked")).to_have_text(["%0", "%5"] * 2)
    expect(page.locator(".fold")).to_have_count(1)
    for side, lines in (("old", OLD), ("new", NEW)):
        page.evaluate("getSelection().removeAllRanges()")
        assert copied(page, line(page, 5, side), line(page, 27, side)) == "".join(
            f"  {each}\n" for each in lines
        )
    page.keyboard.press("w")
    expect(page.locator(".fold")).to_have_count(0)
    expect(page.locator(".cell.new code")).to_have_count(len(NEW) + 1)


def test_two_logs_start_with_the_pass_to_blame(visit, ir):
    old, new = (from_ir(ir, "-print-after-all", *flags)[1] for flags in ([], ["-disable-block-placement"]))
    page = visit(old, "--diff", new)
    page.locator("#causes a").first.click()
    expect(page.locator("#causes [aria-current]")).to_contain_text("block-placement")
    page.locator("tbody a").first.click()
    expect(page.locator("#screen-title")).to_contain_text("differs from block-placement on")
    expect(page.locator(".captions .old")).to_contain_text("after block-placement")
    expect(page.locator("#code :is(.removed, .moved)").first).to_be_visible()


@pytest.mark.parametrize("mode", ["--dump", "--diff", "--passes"])
def test_the_input_stays_text(visit, mode):
    code = f'CALL64pcrel32 &"{MARKUP}"\n  JMP_1 %bb.1\nbb.1:\n  RET 0'
    if mode == "--passes":
        dump = f"# Machine code for function {MARKUP}: IsSSA\n\nbb.0:\n  {code}\n\n"
        dump += f"# End machine code for function {MARKUP}.\n"
        arguments = (
            "".join(
                f"# *** IR Dump After {MARKUP}{n} ***:\n{dump.replace('RET 0', f'RET {n}')}" for n in (1, 2)
            ),
            mode,
        )
    else:
        text = mir(f'bb.0."{MARKUP}":\n  {code}', f"wobble: '{MARKUP}'").replace(
            "name: f", f"name: '{MARKUP}'"
        )
        arguments = (text, mode, mir("RET 0")) if mode == "--diff" else (text, mode)
    page = visit(*arguments, address="#function=%3C%2Fscript%3E%3Cimg+src%3Dx%3E")
    expect(page.locator("#name")).to_have_text(MARKUP)
    expect(page.locator("#code .symbol").first).to_have_text(f'&"{MARKUP}"')
    expect(page.locator("tbody a").first).to_have_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)
