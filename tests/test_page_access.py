"""The page in a small window, with the keyboard alone, and in both colour schemes. In Chromium."""

import browsing
import pytest
from browsing import LOG, LOOPS, NEW, OLD, TWO_FILES, dumps, expect, expect_here, line, log_of, step
from support import mir, needs

pytestmark = needs("chromium")
browser, visit = browsing.browser, browsing.visit


@pytest.mark.parametrize(
    "arguments", [(LOG, "--passes"), (LOOPS, "--dump"), TWO_FILES], ids=["passes", "dump", "diff"]
)
def test_a_narrow_window_needs_no_scrolling_sideways_and_dark_is_dark(visit, arguments):
    page = visit(*arguments, address="#function=dispatch&pass=greedy,2" * (LOG in arguments))
    page.set_viewport_size({"width": 380, "height": 700})
    expect(page.locator(".cell.new code").first).to_be_in_viewport()
    assert page.evaluate("[document.body, sheet].every(each => each.scrollWidth <= 380)")
    brightness = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert page.evaluate(brightness) > 200
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(brightness) < 50


NAMES = log_of("_ZN4shop5ShelfIiE5totalEil", "_ZN3app3hotEPli", "other")
LISTS = {"passes": (NAMES, "--passes"), "dump": (LOOPS, "--dump"), "diff": TWO_FILES}
CLIPPED = """cells => cells.filter(cell => {
    const text = new Range();
    text.selectNodeContents(cell.firstElementChild ?? cell);
    const [inner, outer] = [text.getBoundingClientRect(), cell.getBoundingClientRect()];
    const isInside = inner.left >= outer.left - 1 && inner.right <= Math.min(outer.right, innerWidth) + 1;
    return !(inner.width && isInside && inner.height < 25);
}).map(cell => cell.textContent)"""


@pytest.mark.parametrize("kind", LISTS)
def test_the_list_shows_each_name_and_count_on_one_line(visit, kind):
    page = visit(*LISTS[kind], address="#all")
    expect(page.locator("tbody a").first).to_be_visible()
    for width in 420, 768, 850, 910, 1280:
        page.set_viewport_size({"width": width, "height": 700})
        assert page.locator("th, td").evaluate_all(CLIPPED) == [], width


@needs("dot")
def test_at_a_high_zoom_a_clicked_line_stays_in_view_and_the_graph_closes(visit):
    page = visit(LOOPS, "--dump")
    page.set_viewport_size({"width": 640, "height": 340})
    expect(page.locator("#graph")).to_be_hidden()
    line(page, 161).evaluate("cell => sheet.scrollTop += cell.getBoundingClientRect().bottom - innerHeight")
    register = line(page, 161).get_by_text("%12").first.bounding_box()
    page.mouse.click(register["x"] + 3, register["y"] + 3)
    expect(page.locator("#inspector")).to_be_visible()
    for number in 160, 161, 162:
        expect(line(page, number).locator(".opcode")).to_be_in_viewport(ratio=1)
    page.keyboard.press("g")
    expect(page.locator("#graph [aria-current]")).to_be_in_viewport()
    page.get_by_label("Graph").click()
    expect(page.locator("#graph")).to_be_hidden()


@pytest.mark.parametrize("key", "nd")
def test_in_one_column_the_keys_go_from_a_removed_line_to_a_visible_one(visit, key):
    page = visit(*TWO_FILES)
    page.set_viewport_size({"width": 600, "height": 700})
    line(page, 27, "old").get_by_text("%0").click()
    page.keyboard.press(key)
    expect_here(page, 5)
    expect(page.locator(".here .marked")).to_be_visible()
    expect(page.locator(".row:has(.here) .cell:visible")).to_have_count(1)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_the_keyboard_goes_from_the_search_to_its_results(visit):
    page = visit(NAMES, "--passes")
    expect(page.locator("#search")).to_be_visible()
    press(page, "/", "ArrowDown", "ArrowUp")
    expect(page.locator("#search")).to_be_focused()
    press(page, "ArrowDown", "ArrowDown", "Enter")
    expect(page.locator("#name")).to_contain_text("app::hot")


def test_the_keyboard_reaches_the_operands(visit):
    page = visit(LOOPS, "--dump", address="#line=161")
    expect_here(page, 161)
    press(page, "ArrowDown")
    expect_here(page, 162)
    for operand in line(page, 162).locator(".register").all()[:3]:
        press(page, "Tab")
        expect(operand).to_be_focused()
    expect(page.locator("#tip")).to_contain_text("from line")
    press(page, "Enter")
    expect(page.locator("#marked")).to_have_text(operand.inner_text())


LONG_CHANGE = dumps(**{name: [f"RET {name[0] == 'a':d}", *["NOOP"] * 300] for name in ("start", "alter")})


@pytest.mark.parametrize("control", ["fold", "drop-down", "checkbox"])
def test_the_keys_work_after_a_control_was_used(visit, control):
    page = visit(LONG_CHANGE, "--passes", address="#function=f&pass=alter")
    page.set_viewport_size({"width": 600, "height": 700})
    if control == "fold":
        page.locator(".fold").press("Enter")
    elif control == "checkbox":
        page.get_by_label("Whole function").press("Space")
    else:
        page.locator("#screen-choice").press("ArrowUp")
    expect(page.locator(".fold")).to_have_count(0)
    press(page, "PageDown")
    expect(page.locator(".cell.new .label")).not_to_be_in_viewport()
    page.locator("#screen-choice").focus()
    step(page, *(("j", "alter") if control == "drop-down" else ("k", "start")))


# Of each piece of text against the nearest background, as WCAG defines it.
CONTRASTS = """pieces => pieces.map(piece => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(each => each / 255)
        .map(each => each <= 0.04045 ? each / 12.92 : ((each + 0.055) / 1.055) ** 2.4)
        .reduce((sum, each, at) => sum + each * [0.2126, 0.7152, 0.0722][at], 0.05);
    const styles = [];
    for (let each = piece; each; each = each.parentElement) styles.push(getComputedStyle(each));
    const paper = styles.find(each => each.backgroundColor !== "rgba(0, 0, 0, 0)").backgroundColor;
    const ratio = light(styles[0].color) / light(paper);
    return styles.every(each => each.opacity === "1") ? Math.max(ratio, 1 / ratio) : 0;
})"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_code_has_enough_contrast_on_every_kind_of_line(visit, scheme):
    old, new = (
        mir("\n".join(lines))
        for lines in (["DBG_PHI $edi, 1", *OLD], [*NEW[:-1], "$eax = ADD32ri killed %5, 8"])
    )
    page = visit(old, "--diff", new, "--ignore", "debug")
    page.emulate_media(color_scheme=scheme)
    for kind in "old.moved", "new.moved", "ignored", "removed", "added", "same":
        pieces = page.locator(f".cell.{kind} :is(code, code > *)")
        expect(pieces.first).to_be_visible()
        assert min(pieces.evaluate_all(CONTRASTS)) >= 4.5, kind


def test_the_chart_draws_nothing_above_the_chosen_bar(visit):
    page = visit(LOG, "--passes", address="#function=dispatch")
    expect(page.locator("#chart .spills b")).to_have_text("0")
    drawn = page.locator("#chart .spills [aria-current] rect").evaluate_all(
        "all => all.filter(each => getComputedStyle(each).opacity > 0).map(each => each.getBBox().y)"
    )
    assert len(drawn) == 2 and min(drawn) > 0.9  # the bar of no spills, and the line below it
