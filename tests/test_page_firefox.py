"""A short run of each page in Debian's Firefox.

Playwright drives only its own build of Firefox, so this speaks Marionette, Firefox's own protocol.
"""

import json
import os
import socket
import subprocess
import time

import pytest
from browsing import LOG, LOOPS, MISCOMPILED, PATIENCE, TWO_FILES, TWO_LOGS, two_folders, write_page
from support import needs

pytestmark = needs("firefox-esr")

# A free port, and no look-ups for the services that Firefox would call as it starts.
PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True, "network.proxy.type": 0}
DOWN, TAB, ENTER = "\ue015", "\ue004", "\ue007"


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self.receive()  # its greeting
        self.call("NewSession", timeouts={"implicit": PATIENCE})

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters])
        self.stream.write(f"{len(message)}:{message}".encode())
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None
        return result and result.get("value")

    def find(self, selector):
        """Waits for it."""
        [found] = self.call("FindElement", using="css selector", value=selector).values()
        return found

    def click(self, selector):
        self.call("ElementClick", id=self.find(selector))

    def text(self, selector):
        return self.call("GetElementText", id=self.find(selector)).strip()

    def press(self, keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    (profile / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    )
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(profile)}) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 4 * PATIENCE / 1000
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 4 * PATIENCE / 1000) as link:
                yield Firefox(link.makefile("rwb"))
        finally:
            process.terminate()


@pytest.fixture
def visit(firefox, tmp_path):
    def open_page(*arguments):
        write_page(tmp_path / "page.html", *arguments)
        firefox.call("Navigate", url=(tmp_path / "page.html").as_uri())
        listen = "addEventListener('error', e => document.body.dataset.error = e.message);"
        listen += "addEventListener('unhandledrejection', e => document.body.dataset.error = 'rejected')"
        firefox.call("ExecuteScript", script=listen, args=[])
        return firefox

    yield open_page
    assert firefox.call("GetElementAttribute", id=firefox.find("body"), name="data-error") is None


def test_passes(visit):
    page = visit(LOG, "--passes")
    page.press(f"/disp{DOWN}{ENTER}")
    page.click(".cell.new .register")
    name = page.text("#marked")
    page.press("j")
    assert (page.text("#screen-title"), page.text(".old .marked")) == ("greedy,2", name)
    page.call("Back")
    assert page.text("#screens a:first-child[aria-current]") == "greedy"


def test_dump(visit):
    page = visit(LOOPS, "--dump")
    page.click('[data-line="161"]')
    page.press(f"{DOWN}{TAB}{TAB}{ENTER}")
    assert page.text("#marked") == "%13"
    page.click("#facts a")
    page.find('.here:not(:has([data-line="162"])) .marked.def')
    page.call("Back")
    page.find('.here [data-line="162"]')


def test_two_files(visit):
    page = visit(*TWO_FILES)
    page.click(".old.moved .gutter")
    assert page.text(".new.moved.here code") == "$ecx = MOV32ri 7"
    page.click(".fold")
    page.find("#code:not(:has(.fold))")


def test_a_miscompile(visit):
    page = visit(*MISCOMPILED, "--check")
    assert page.text(".here code") == "RET 0, $eax"
    page.click(".here .note a")
    assert page.text(".old.here code") == "$eax = NOT32r $edi"


def test_two_logs(visit):
    page = visit(*TWO_LOGS)
    page.click("#causes a")
    assert page.text("td.worse") == "+6"
    page.click("tbody a")
    assert (page.text("#screens .gap .instructions"), page.text(".added code")) == ("3 → 9", "NOOP")
    assert (
        page.call("ExecuteScript", script="return document.querySelector('polyline').points.length", args=[])
        == 6
    )


def test_a_review(visit, tmp_path):
    page = visit(*two_folders(tmp_path))
    assert page.text("#summary") == "4 functions changed in 4 files"
    page.click('#causes [data-cause="changed in operands"]')
    page.click("tbody a")
    assert (page.text(".removed .changed"), page.text(".added .changed")) == ("4", "8")
