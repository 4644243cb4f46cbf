"""The control-flow graph in Graphviz's DOT language."""

from collections.abc import Iterable, Iterator
from textwrap import wrap

from mirparse.diagnostics import printable
from mirparse.model.block import MachineBasicBlock
from mirparse.model.flow import Edge
from mirparse.model.function import MachineFunction
from mirparse.model.module import Module

_WIDTH = 80  # characters in a line of a block


def to_dot(node: Module | MachineFunction | Iterable[MachineFunction]) -> str:
    """One graph, with a cluster for each function. Inferred edges are dashed, and uncertain ones dotted."""
    functions = (
        node.functions if isinstance(node, Module) else [node] if isinstance(node, MachineFunction) else node
    )
    lines = [
        "digraph cfg {",
        '  graph [fontname="Helvetica-Bold", labeljust=l, peripheries=0];',
        '  node [shape=box, style="rounded,filled", fillcolor=gray97, margin="0.2,0.1"];',
        '  node [fontname="Courier", fontsize=10];',
        '  edge [fontname="Helvetica", fontsize=10];',
    ]
    for number, function in enumerate(functions):
        lines += f"  subgraph cluster_{number} {{", f'    label="{_escape(function.name)}";'
        for block in function.blocks:
            # Graphviz limits the length of one string, so each line is its own.
            label = " +\n      ".join(f'"{_escape(line)}\\l"' for line in _block_lines(block))
            lines.append(f"    f{number}_bb{block.number} [label={label}];")
        for block in function.blocks:
            for edge in block.out_edges():
                lines.append(
                    f"    f{number}_bb{block.number} -> f{number}_bb{edge.target.number} [{_style(edge)}];"
                )
        lines.append("  }")
    return "\n".join([*lines, "}\n"])


def _block_lines(block: MachineBasicBlock) -> Iterator[str]:
    lines = [("", str(block.statement))]
    if block.liveins:
        lines.append(("  ", f"liveins: {', '.join(map(str, block.liveins))}"))
    lines += [("    " if instr.bundled else "  ", str(instr)) for instr in block.instructions]
    for margin, text in lines:
        if len(text) <= _WIDTH:
            yield margin + text
        else:
            yield from wrap(
                text, _WIDTH, initial_indent=margin, subsequent_indent=margin + "    ", break_on_hyphens=False
            )


def _style(edge: Edge) -> str:
    if not edge.certain:
        return 'label=" ?", style=dotted, color=darkorange3, fontcolor=darkorange3'
    return f'label=" {100 * edge.probability:.3g}%"' + ", style=dashed" * edge.inferred


def _escape(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
