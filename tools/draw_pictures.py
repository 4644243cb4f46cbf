"""Regenerates the README's two pictures. Needs Graphviz."""

import io
import re
import subprocess
from itertools import islice
from pathlib import Path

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
    console = Console(file=io.StringIO(), record=True, width=WIDTH)
    console.print(Text.from_ansi("".join(islice(tree_lines(Terminal(True, WIDTH), root), 31)).rstrip()))
    svg = console.export_svg(title="mirparse loops.mir --dump", theme=DEFAULT_TERMINAL_THEME)
    (ROOT / "docs/dump.svg").write_text(re.sub(r"(?s)@font-face \{.*?\}|<!--.*?-->", "", svg))  # no web fonts


if __name__ == "__main__":
    main()
