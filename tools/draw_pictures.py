"""Regenerates the manual's pictures. Needs Graphviz, and Debian's llvm-22, clang-22 and chromium."""

import io
import os
import re
import shutil
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.terminal_theme import DEFAULT_TERMINAL_THEME
from rich.text import Text

import mirparse
from mirparse.cli.terminal import Terminal
from mirparse.cli.tree import tree_lines
from mirparse.views.tree import FunctionTree

ROOT = Path(__file__).resolve().parent.parent
WIDTH = 72


def main() -> None:
    module = mirparse.parse_file(ROOT / "corpus/llc22/x86-loops-finalize-isel.mir")
    mirparse.simplify(module)
    subprocess.run(
        ["dot", "-Tpng", "-o", ROOT / "docs/cfg.png"], input=mirparse.to_dot(module).encode(), check=True
    )

    root = FunctionTree(module.functions[0]).root()
    root = root._replace(children=[child for child in root.children if child.role == "block"])
    draw(
        "dump",
        "mirparse loops.mir --dump",
        "".join(islice(tree_lines(Terminal(True, WIDTH), root), 31)),
        WIDTH,
    )

    ir = subprocess.check_output(
        ["clang-22", "-O2", "-S", "-emit-llvm", "-o", "-", ROOT / "corpus/sources/spills.c"]
    )
    log = subprocess.run(["llc-22", "-print-after-all"], input=ir, capture_output=True, check=True).stderr
    environment = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}
    timeline = subprocess.check_output(
        [sys.executable, "-m", "mirparse", "-", "--passes"], input=log, env=environment
    )
    draw("passes", "mirparse spills.log --passes", timeline.decode(), 94)
    photograph_page(log)


def photograph_page(log: bytes) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        Path(folder, "spills.log").write_bytes(log)
        command = [sys.executable, "-m", "mirparse", "spills.log", "--passes", "-U1", "-o", "spills.html"]
        subprocess.run(command, cwd=folder, check=True)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1360, "height": 680})
        page.goto(Path(folder, "spills.html").as_uri())
        page.locator("#screens a", has_text="spills").first.click()
        page.locator(".added .slot").first.click()
        page.mouse.move(0, 0)
        page.screenshot(path=ROOT / "docs/page.png")


def draw(name: str, title: str, text: str, width: int) -> None:
    console = Console(file=io.StringIO(), record=True, width=width)
    console.print(Text.from_ansi(text.rstrip()))
    svg = console.export_svg(title=title, theme=DEFAULT_TERMINAL_THEME)
    (ROOT / f"docs/{name}.svg").write_text(
        re.sub(r"(?s)@font-face \{.*?\}|<!--.*?-->", "", svg)
    )  # no web fonts


if __name__ == "__main__":
    main()
