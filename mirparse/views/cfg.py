"""The control-flow graph in Graphviz's DOT language."""

from collections.abc import Iterable, Iterator
from textwrap import wrap

from mirparse.analysis.loops import Loops, loops
from mirparse.core import Edge, MachineBasicBlock, MachineFunction, Module
from mirparse.diagnostics import counted, printable

_LOOP_COLOURS = ("lightyellow", "khaki1", "gold")
_WIDTH = 80  # characters in a line of a block


def to_dot(node: Module | MachineFunction | Iterable[MachineFunction], *, compact: bool = False) -> str:
    """One graph, with a cluster for each function. A `compact` one has no instructions.

    Inferred edges are dashed, and uncertain ones dotted. Loops are shaded by depth, and back edges bold.
    """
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
        nest = loops(function)
        for block in function.blocks:
            loop = nest.of(block)
            lines_of_block = [*_block_lines(block, compact)]
            if loop:
                lines_of_block.insert(
                    1, f"  ; {'heads a' if loop.header is block else 'in a'} loop, depth {loop.depth}"
                )
            shade = f", fillcolor={_LOOP_COLOURS[min(loop.depth, len(_LOOP_COLOURS)) - 1]}" if loop else ""
            # Graphviz limits the length of one string, so each line is its own.
            label = " +\n      ".join(f'"{_escape(line)}\\l"' for line in lines_of_block)
            lines.append(f"    f{number}_bb{block.number} [label={label}{shade}];")
        for block in function.blocks:
            for edge in block.out_edges():
                ends = f"f{number}_bb{block.number} -> f{number}_bb{edge.target.number}"
                lines.append(f"    {ends} [{_style(edge, nest)}];")
        lines.append("  }")
    return "\n".join([*lines, "}\n"])


def _block_lines(block: MachineBasicBlock, compact: bool) -> Iterator[str]:
    if compact:
        count = len(block.instructions)
        yield from (block.label.spelled_id(), f"  {counted(count, 'instruction')}")
        return
    lines = [("", str(block.label))]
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


def _style(edge: Edge, nest: Loops) -> str:
    if not edge.certain:
        return 'label=" ?", style=dotted, color=darkorange3, fontcolor=darkorange3'
    loop = nest.of(edge.target)
    goes_back = loop is not None and loop.header is edge.target and edge.source in loop.latches
    return (
        f'label=" {100 * edge.probability:.3g}%"'
        + ", style=dashed" * edge.inferred
        + ", penwidth=2" * goes_back
    )


def _escape(text: str) -> str:
    return printable(text).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
