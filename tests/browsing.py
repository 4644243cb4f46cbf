"""What the tests of the page in a browser share. A test also fails on a console error or a request."""

import shutil
from urllib.parse import parse_qs, urlsplit

import pytest
from support import CHECKED, CORPUS, command, mir

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

LOG = CORPUS / "written/passes.log"
LOOPS = CORPUS / "llc22/x86-loops-finalize-isel.mir"
PATIENCE = 30_000  # milliseconds, for a busy machine


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, tmp_path):
    """Runs the command, and opens the page that it writes."""
    context = browser.new_context(offline=True, permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(PATIENCE)
    page, path, troubles = context.new_page(), tmp_path / "page.html", []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", troubles.append)
    page.on("request", lambda request: request.url.startswith(path.as_uri()) or troubles.append(request.url))

    def open_page(*arguments, address=""):
        write_page(path, *arguments)
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    context.close()
    assert troubles == []


def write_page(path, *arguments):
    """An argument of several lines becomes a file."""
    given = [path.with_name(f"input{n}") if "\n" in str(each) else each for n, each in enumerate(arguments)]
    for file, text in zip(given, arguments, strict=True):
        if file is not text:
            file.write_text(text)
    command(*given, "-o", path)


def place(page):
    return {
        name: value for name, [value] in parse_qs(urlsplit(page.evaluate("location.href")).fragment).items()
    }


def line(page, number, side="new"):
    return page.locator(f'.cell.{side}:has([data-line="{number}"])')


def expect_here(page, number):
    expect(page.locator(".here .line")).to_have_attribute("data-line", str(number))
    expect(page.locator(".here")).to_be_in_viewport()


def settled_top(page, cell):
    page.evaluate("async () => { for (let n = 0; n < 20; n++) await new Promise(requestAnimationFrame) }")
    return cell.bounding_box()["y"]


def log_of(*symbols):
    """The passes `second` and `third,2` change nothing."""
    return "".join(
        f"# *** IR Dump After The {name.title()} ({name}) ***:\n"
        f"# Machine code for function {symbol}: IsSSA\n\n"
        f"bb.0:\n  RET {value}\n\n# End machine code for function {symbol}.\n\n"
        for symbol in symbols
        for name, value in (("first", 1), ("second", 1), ("third", 2), ("third", 2), ("last", 3))
    )


def dumps(symbol="f", **bodies):
    """A log of one function, with the lines that each pass left."""
    return "".join(
        f"# *** IR Dump After The {name} Pass ({name}) ***:\n"
        f"# Machine code for function {symbol}: NoPHIs\n\nbb.0:\n"
        + "".join(f"  {each}\n" for each in lines)
        + f"\n# End machine code for function {symbol}.\n\n"
        for name, lines in bodies.items()
    )


def cell_with(page, text, side="new"):
    return page.locator(f".cell.{side}", has=page.get_by_text(text, exact=True))


def step(page, key, title):
    page.keyboard.press(key)
    expect(page.locator("#screen-title")).to_have_text(title)


OLD = [
    "%0:gr32 = COPY $edi",
    "$ecx = MOV32ri 7",
    *(f"$edx = MOV32ri {n}" for n in range(20)),
    "$eax = ADD32ri %0, 4",
]
NEW = ["%5:gr32 = COPY $edi", *OLD[2:-1], OLD[1], "$eax = ADD32ri %5, 8"]
TWO_FILES = mir("\n".join(OLD)), "--diff", mir("\n".join(NEW))

MARKUP_NAME = "<img src=x>&amp;\"'"

_GOOD = ["liveins: $edi, $esi", "$eax = NOT32r $edi", "$ecx = BSWAP32r $esi", *["NOOP"] * 60, "RET 0, $eax"]
_BAD = [each.replace("$ecx", "$eax") for each in _GOOD]


def miscompiled(symbol):
    """The RET reads another value, but does not change, and is far from the line that does."""
    return dumps(symbol, start=_GOOD, greedy=_BAD, later=[*_BAD[:-1], "NOOP", _BAD[-1]])


MISCOMPILED = dumps("large", start=["NOOP"] * 80) + miscompiled(MARKUP_NAME), "--triple", "x86_64"


def _growing(symbol, *sizes):
    passes = zip(("select", "expand", "finish"), sizes, strict=True)
    return dumps(symbol, **{name: [*["NOOP"] * (size - 1), f"RET {len(name)}"] for name, size in passes})


TWO_LOGS = (
    _growing("better", 2, 5, 4) + _growing("same", 1, 2, 3) + _growing(MARKUP_NAME, 2, 3, 4),
    "--diff",
    _growing("better", 2, 5, 3) + _growing("same", 1, 2, 3) + _growing(MARKUP_NAME, 2, 9, 10),
)


def two_folders(parent):
    """Of tests that changed in each way."""
    copy, add = "[[COPY:%[0-9]+]]:gr32 = COPY $edi", "$eax = ADD32ri [[COPY]], 4"
    tests = {
        "operands": ([copy, add], [copy, add.replace("4", "8")]),
        "names": ([copy, add], [each.replace("[COPY", "[X") for each in (copy, add)]),
        MARKUP_NAME: ([copy, add], [copy, add, "NOOP", "NOOP"]),
        "unasserted": ([copy, add], []),
    }
    for name, versions in tests.items():
        for folder, patterns in zip(("old", "new"), versions, strict=True):
            body = "".join(f"; CHECK: {each}\n" for each in patterns) + "RET 0"
            (parent / folder).mkdir(exist_ok=True)
            (parent / folder / f"{name}.mir").write_text(CHECKED + mir(body))
    return parent / "old", "--diff", parent / "new"
