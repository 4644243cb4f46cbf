"""Has Graphviz draw the graph of `--cfg` for the page."""

import subprocess
from collections.abc import Sequence

from mirparse.core import MachineFunction
from mirparse.views.cfg import to_dot

MOST_EDGES = 500  # above this Graphviz takes many seconds, and the picture is a tangle

# Without clusters, as a function's name would make the picture as wide as that name.
_DOT = ("dot", "-Tsvg", "-Gclusterrank=none", "-Gbgcolor=transparent", "-Granksep=0.25", "-Gnodesep=0.2")


class NoGraphviz(Exception):
    pass


def drawings(functions: Sequence[MachineFunction]) -> list[str]:
    """An SVG for each, from one run."""
    if not functions:
        return []
    graphs = "".join(to_dot(function, compact=True) for function in functions)
    try:
        done = subprocess.run(_DOT, input=graphs, capture_output=True, encoding="utf-8", check=False)
    except OSError:
        raise NoGraphviz("Graphviz is not installed") from None
    pictures = [f"<svg{each.partition('</svg>')[0]}</svg>" for each in done.stdout.split("<svg")[1:]]
    if len(pictures) != len(functions):
        raise NoGraphviz(f"Graphviz failed: {done.stderr.strip()}")
    return pictures


def node_names(function: MachineFunction) -> dict[str, str]:
    """The block that each node of the function's drawing stands for."""
    return {f"f0_bb{block.number}": f"%bb.{block.number}" for block in function.blocks}
