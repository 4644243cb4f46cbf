"""The page keeps the reader's place, and a mark keeps to its value. In Chromium."""

import browsing
import pytest
from browsing import cell_with, dumps, expect, expect_here, line, log_of, settled_top, step
from support import mir, needs

import mirparse as m

pytestmark = needs("chromium")
browser, visit = browsing.browser, browsing.visit


def wrapping_change():
    """Two files that differ now and then, with lines so long that they wrap."""
    uses = ", ".join(f"implicit $r{n}" for n in range(8, 16))
    old, new = (
        [f"$eax = MOV32ri {n + k * 9000 * (n % 20 == 0)}, {uses}" for n in range(900)] for k in (0, 1)
    )
    return mir("\n".join(old)), "--diff", mir("\n".join(new))


@pytest.mark.parametrize(("number", "width"), [(45, 1280), (445, 1280), (455, 1280), (665, 500)])
def test_unfolding_keeps_the_chosen_line_in_its_place(visit, number, width):
    page = visit(*wrapping_change())
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(f"{page.url}#function=f&line={number}")
    expect_here(page, number)
    top = settled_top(page, line(page, number))
    for _ in range(3):
        page.keyboard.press("w")
        assert settled_top(page, line(page, number)) == pytest.approx(top, abs=2)
        expect_here(page, number)


def test_unfolding_keeps_the_place_that_was_scrolled_to(visit):
    page = visit(*wrapping_change(), address="#function=f&line=45")
    line(page, 604).evaluate("cell => cell.scrollIntoView()")
    top = settled_top(page, line(page, 604))
    for _ in range(2):
        page.keyboard.press("w")
        assert settled_top(page, line(page, 604)) == pytest.approx(top, abs=2)


def test_another_width_and_tab_keep_the_place_that_was_scrolled_to(visit):
    page = visit(wrapping_change()[0], "--dump")
    line(page, 604).evaluate("cell => cell.scrollIntoView()")
    for width in (500, 1280):
        settled_top(page, line(page, 604))
        page.set_viewport_size({"width": width, "height": 700})
        expect(line(page, 605)).to_be_in_viewport()
    settled_top(page, line(page, 604))
    page.keyboard.press("Tab")
    expect(page.locator(".here")).to_be_in_viewport()
    expect(line(page, 605)).to_be_in_viewport()


def test_down_chooses_a_function_as_soon_as_the_list_opens(visit):
    page = visit(log_of("a", "b", "c"), "--passes")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#name")).to_have_text("b")


def moves(numbers):
    return [f"$eax = MOV32ri {n}" for n in numbers]


# The passes delete the start, change only the end, and move the middle to the front.
LONG_LOG = dumps(
    first=moves(range(900)),
    second=moves(range(200, 900)),
    third=moves(range(200, 899)),
    last=moves([*range(550, 700), *range(200, 550), *range(700, 899)]),
)


def scroll_to(page, text):
    cell_with(page, text).evaluate("cell => cell.scrollIntoView()")
    return settled_top(page, cell_with(page, text))


@pytest.mark.parametrize("width", [1280, 500])
def test_the_same_code_stays_in_view_from_pass_to_pass(visit, width):
    page = visit(LONG_LOG, "--passes")
    page.set_viewport_size({"width": width, "height": 700})
    top = scroll_to(page, "600")
    for key, title in ("j", "second"), ("j", "third"), ("j", "last"), ("k", "third"), ("k", "second"):
        step(page, key, title)
        assert settled_top(page, cell_with(page, "600")) == pytest.approx(top, abs=2)
    top = scroll_to(page, "400")
    page.go_back()
    expect(page.locator("#screen-title")).to_have_text("third")
    assert settled_top(page, cell_with(page, "400")) == pytest.approx(top, abs=2)


def test_a_line_that_a_pass_deletes_is_found_again_on_the_way_back(visit):
    page = visit(LONG_LOG, "--passes")
    top = scroll_to(page, "100")
    for key, title in ("j", "second"), ("j", "third"), ("k", "second"), ("k", "first"):
        step(page, key, title)
    assert settled_top(page, cell_with(page, "100")) == pytest.approx(top, abs=2)


def test_the_place_is_kept_over_passes_that_the_page_lacks(visit):
    log = dumps(first=moves(range(900)), second=moves(range(200, 900))) + dumps(first=moves(range(300, 900)))
    page = visit(log, "--dump", "--pass", "first")
    top = scroll_to(page, "600")
    step(page, "j", "after first,2")
    assert settled_top(page, cell_with(page, "600")) == pytest.approx(top, abs=2)


def test_back_from_the_list_returns_to_the_place(visit):
    page = visit(LONG_LOG, "--passes")
    top = scroll_to(page, "600")
    page.keyboard.press("u")
    expect(page.locator("#overview")).to_be_visible()
    page.go_back()
    assert settled_top(page, cell_with(page, "600")) == pytest.approx(top, abs=2)


FAR_USE = mir("\n".join([*moves(range(300)), "%0:gr32 = COPY $edi", *moves(range(300, 600)), "KILL %0"]))


def test_back_from_a_def_returns_to_the_use_and_the_link_works_twice(visit):
    page = visit(FAR_USE, "--dump")
    line(page, 606).get_by_text("%0").click()
    top, link = settled_top(page, line(page, 606)), page.locator("#facts a").first
    link.click()
    expect_here(page, 305)
    page.go_back()
    expect_here(page, 606)
    assert settled_top(page, line(page, 606)) == pytest.approx(top, abs=2)
    for _ in range(2):
        link.click()
        expect_here(page, 305)
        scroll_to(page, "10")


def test_going_round_the_end_is_said(visit):
    page = visit(mir("KILL %0:gr32\n%0 = COPY $edi\nKILL %0"), "--dump")
    line(page, 5).get_by_text("%0").click()
    for key, number, notes in (
        ("d", 6, ["No def above, so this is the last."]),
        ("n", 7, []),
        ("d", 6, []),
        ("n", 7, []),
        ("n", 5, ["No mention below, so this is the first."]),
    ):
        page.keyboard.press(key)
        expect_here(page, number)
        expect(page.locator(".wrapped")).to_have_text(notes)


def store(slot, register):
    return f"MOV32mr %stack.{slot}, 1, $noreg, 0, $noreg, {register} :: (store (s32) into %stack.{slot})"


def load(slot, register):
    return f"{register} = MOV32rm %stack.{slot}, 1, $noreg, 0, $noreg :: (load (s32) from %stack.{slot})"


def spilled(slots, registers):
    """Two values, each stored and loaded again."""
    lines = []
    for value, slot, (first, second) in zip((1, 2), slots, registers, strict=True):
        lines += (
            f"{first} = MOV32ri {value}",
            store(slot, first),
            load(slot, second),
            f"KILL {second}, {value}",
        )
    return lines


ALLOCATION = dumps(
    start=["%1:gr32 = MOV32ri 1", "KILL %1, 1", "%2:gr32 = MOV32ri 2", "KILL %2, 2"],
    spill=spilled((0, 1), [("%3:gr32", "%4:gr32"), ("%5:gr32", "%6:gr32")]),
    assign=spilled((0, 1), [("$eax", "$ecx")] * 2),
    renumber=spilled((2, 3), [("$eax", "$ecx")] * 2),
    merge=spilled((1, 1), [("$eax", "$ecx")] * 2),
)


def test_a_marked_register_is_followed_as_follow_does(visit):
    page = visit(ALLOCATION, "--passes", "--triple", "x86_64", "-U9")
    page.get_by_text("%1").first.click()
    [history] = m.histories(m.parse_log(ALLOCATION))
    stages = list(m.follow(history, "%1"))[1:]
    assert [stage.step.label for stage in stages] == ["spill", "assign", "renumber", "merge"]
    for stage in stages:
        step(page, "j", stage.step.label)
        expect(page.locator("#facts")).to_contain_text(f"after: {', '.join(map(str, stage.homes))}")
        if stage.step.label == "assign":  # not the other value in the same registers
            expect(page.locator(".new .marked.register")).to_have_text(["$eax", "$eax", "$ecx", "$ecx"])
            expect(page.locator("#mentions")).to_have_text("2 defs, 2 uses, a slot on 2 lines")
    expect(page.locator("#mentions")).to_contain_text("counting other values in its place")
    page.locator("#screens a").first.click()
    expect(page.locator("#code .marked")).to_have_text(["%1"] * 2)


def test_a_marked_slot_is_followed_both_ways(visit):
    page = visit(ALLOCATION, "--passes", "--triple", "x86_64", "-U9", address="#function=f&pass=assign")
    page.locator(".new .slot").first.click()
    step(page, "j", "renumber")
    expect(page.locator(".new .marked")).to_have_text(["%stack.2"] * 4)
    step(page, "j", "merge")
    expect(page.locator(".new .marked")).to_have_text(["%stack.1"] * 4)
    page.locator("#screens a").first.click()
    expect(page.locator("#code .marked")).to_have_text(["%1"] * 2)


def test_a_function_that_is_left_and_reopened_at_once_is_shown_anew(visit):
    log = dumps(first=["%1:gr32 = MOV32ri 1"], last=["%1:gr32 = MOV32ri 2"]) + log_of("g")
    page = visit(log, "--passes", address="#function=f")
    page.get_by_text("%1").click()
    page.evaluate(
        "for (const key of '][') sheet.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    )
    expect(page.locator("#inspector")).to_be_hidden()
    step(page, "j", "last")


def test_a_value_that_is_gone_is_said_to_be(visit):
    page = visit(dumps(start=["%1:gr32 = MOV32ri 1", "RET 0"], sweep=["RET 0"], last=["RET 4"]), "--passes")
    page.get_by_text("%1").click()
    step(page, "j", "sweep")
    expect(page.locator("#facts")).to_have_text("before: %1 · after: no trace")
    step(page, "j", "last")
    expect(page.locator("#mentions")).to_have_text("no trace of it here")
