"""The pages of a miscompile, of two logs and of a review, in Chromium."""

import json
import subprocess

import browsing
import pytest
from browsing import (
    MARKUP_NAME,
    MISCOMPILED,
    TWO_LOGS,
    expect,
    expect_here,
    miscompiled,
    place,
    step,
    two_folders,
)
from support import CHECKED, CORPUS, command, compiled, from_ir, mir, needs, read

pytestmark = needs("chromium")
browser, visit = browsing.browser, browsing.visit


@pytest.mark.parametrize("mode", [["--check"], ["--passes", "--check"]], ids=" ".join)
def test_the_page_opens_on_a_miscompile_whose_line_did_not_change(visit, mode):
    page = visit(*MISCOMPILED, *mode)
    expect(page.locator("#name")).to_have_text(MARKUP_NAME)
    expect(page.locator("#screens .faulty")).to_have_text(["⚠ greedy"])
    expect(page.locator("#screen-choice :checked")).to_have_text("⚠ greedy")
    expect(page.locator(".same.here code")).to_have_text("RET 0, $eax")
    expect(page.locator(".here .note")).to_be_in_viewport()
    message, before, now = page.locator(".here .note").inner_text().split("\n")
    assert message.endswith(f"RET reads another value in {MARKUP_NAME}")
    assert before.startswith("before, it read") and now.startswith("now it reads")
    for position, (side, text) in enumerate([("old", "$eax = NOT32r $edi"), ("new", "$eax = BSWAP32r $esi")]):
        page.locator("#code .note a").nth(position).click()
        expect(page.locator(f".{side}.here code")).to_have_text(text)
        expect(page.locator(".here")).to_be_in_viewport()


def test_a_miscompile_is_unfolded_on_its_own_pass_and_absent_from_the_next(visit):
    page = visit(*MISCOMPILED, "--check", address="#all")
    page.locator("tbody a").last.click()
    step(page, "j", "greedy")
    expect(page.locator(".fold")).to_have_count(1)
    expect(page.locator(".same .note")).to_be_in_viewport()
    page.locator("#preface a").click()
    expect(page.locator(".here .note")).to_be_visible()
    step(page, "j", "later")
    expect(page.locator("#sheet .note")).to_have_count(0)


def test_the_first_miscompile_is_the_first_in_the_log(visit):
    small = miscompiled("small").replace("  NOOP\n", "")
    page = visit(small + miscompiled("large"), "--triple", "x86_64", "--check")
    expect(page.locator("#name")).to_have_text("small")
    page.keyboard.press("u")
    expect(page.locator("#overview .error a")).to_have_text(["small", "large"])


@needs("clang-22")
@needs("llc-22")
def test_a_real_miscompile_has_the_terminals_lines(visit):
    ir = compiled(read(CORPUS / "sources/probes.c"), "riscv64-linux", "-fstack-clash-protection")
    log = from_ir(ir, "-print-after-all")[1]
    fault, *_ = json.loads(command("-", "--check", "--json", input=log.encode()).out)["diagnostics"]
    page = visit(log, "--check")
    expect_here(page, fault["line"])
    assert place(page)["pass"] == "prologepilog"
    expect(page.locator(".here .note a")).to_have_text([f"line {each['line']}" for each in fault["notes"]])


def test_two_logs_start_with_what_got_worse_and_chart_both_timelines(visit):
    page = visit(*TWO_LOGS)
    expect(page.locator("#summary")).to_contain_text("2 of 3 functions differ")
    expect(page.locator("tbody a")).to_have_text([MARKUP_NAME, "better"])
    expect(page.locator("td.worse, td.better")).to_have_text(["+6", "-1"])
    page.locator("tbody a").first.click()
    expect(page.locator("#chart .instructions b")).to_have_text("4 → 10")
    expect(page.locator("#chart")).to_contain_text("The gap holds from expand.")
    expect(page.locator("#screens .instructions")).to_have_text(["2", "3 → 9", "4 → 10"])
    old, new = (page.locator(f"#chart .instructions .{side}").bounding_box() for side in ("old", "new"))
    assert new["y"] < old["y"] and new["width"] == pytest.approx(old["width"], abs=10)
    page.set_viewport_size({"width": 420, "height": 800})
    expect(page.locator("#screens .gap")).to_be_in_viewport()


def test_a_review_starts_with_the_terminals_summary(visit, tmp_path):
    folders = two_folders(tmp_path)
    page = visit(*folders)
    told = page.locator("#summary, #causes li, #overview :is(summary, pre)")
    expect(told).to_have_count(9)
    in_terminal = " ".join(command(*folders).out.split())
    assert [each for each in told.all_inner_texts() if " ".join(each.split()) not in in_terminal] == []
    expect(page.locator("td small")).to_have_text(["unasserted.mir", f"{MARKUP_NAME}.mir", "operands.mir"])
    expect(page.locator("td.growth")).to_have_text(["?", "+2", "0"])
    expect(page.locator("td .cause").nth(1)).to_have_text("+2 NOOP")
    expect(page.get_by_role("link", name="only in names")).to_have_count(0)
    page.get_by_role("link", name="changed in operands").click()
    page.locator("tbody a").click()
    expect(page.locator("#name small")).to_have_text("operands.mir")
    expect(page.locator("#code .changed")).to_have_text(["4", "8"])
    expect(page.locator(".new .opcode")).to_have_text(["COPY", "ADD32ri"])
    expect(page.locator(".new.same code")).to_have_text("CHECK: [[COPY:%[0-9]+]]:gr32 = COPY $edi")


@needs("git")
def test_a_review_of_a_revision_lists_what_its_summary_cuts_short(visit, tmp_path, monkeypatch):
    def write_tests(*patterns):
        for n in range(25):
            body = "".join(f"; CHECK: {each}\n" for each in patterns) + "RET 0"
            (tmp_path / f"{'long' * 20}{n}.mir").write_text(CHECKED + mir(body))

    monkeypatch.chdir(tmp_path)
    write_tests("RET 0")
    for words in "init", "add .", "-c user.name=n -c user.email=n@example.org commit -m tests":
        subprocess.run(["git", *words.split()], check=True, capture_output=True)
    write_tests("NOOP", "RET 0")
    page = visit("HEAD", "--diff", ".")
    page.set_viewport_size({"width": 420, "height": 800})
    expect(page.locator("tbody a").first).to_be_in_viewport()
    page.get_by_text("Opcodes, worst first").click()
    expect(page.get_by_text("and 5 more, in the list below")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_count(25)
    assert page.evaluate("overview.scrollWidth") <= 420


def test_a_review_shows_run_lines_and_a_renamed_prefix(visit):
    old, new = (
        CHECKED.replace("\n", f" --check-prefix={prefix}\n") + mir(f"; {prefix}: RET {value}\nRET 0")
        for prefix, value in (("A", 0), ("B", 4))
    )
    page = visit(old, "--diff", new)
    page.get_by_role("link", name="RUN lines", exact=True).click()
    expect(page.locator("#preface .added")).to_contain_text("--check-prefix=B")
    page.keyboard.press("]")
    expect(page.locator("#code code")).to_have_text(["A: RET 0", "B: RET 4"])
    expect(page.locator("#code .changed")).to_have_text(["0", "4"])
