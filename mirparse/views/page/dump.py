"""The page of `--dump`: each function's blocks, with their edges, loops, pressure and diagnostics."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from mirparse.checks import check
from mirparse.core import Edge, MachineBasicBlock, MachineFunction, Module
from mirparse.demangling import demangled
from mirparse.diagnostics import Diagnostic, counted, printable
from mirparse.logs.snapshot import Snapshot
from mirparse.logs.timeline import pass_label
from mirparse.views.branch import Branch
from mirparse.views.page import graph
from mirparse.views.page.document import Page
from mirparse.views.page.entry import Packer, Pass, Screen
from mirparse.views.page.listing import Listing, Note
from mirparse.views.page.tables import BUNDLE_END, LABEL, LIVEINS, SUCCESSORS
from mirparse.views.page.tokens import Token
from mirparse.views.pressure import across
from mirparse.views.tree import FunctionTree, module_heading

_COLUMNS = ("instructions", "blocks", "loops", "pressure", "excess", "problems")


def dump_page(
    filename: str,
    module: Module,
    functions: Sequence[MachineFunction],
    snapshots: Mapping[MachineFunction, Snapshot],
) -> Page:
    """A log's functions have `snapshots`. Those of one pipeline are the screens of one entry."""
    by_function = _by_function(module, [] if snapshots else check(module))
    graphs = _graphs(functions)
    groups = defaultdict[object, list[MachineFunction]](list)
    for function in functions:
        groups[snapshots[function].pipeline if function in snapshots else function].append(function)
    entries = []
    for group in groups.values():
        packer = Packer()
        for function in group:
            if function in snapshots:
                packer.passes.append(Pass(snapshots[function].point, len(packer.screens)))
            dump = _FunctionDump(function, packer.listing(function))
            packer.add(dump.screen(snapshots.get(function), by_function[function], graphs[function]))
        label = snapshots[function].pipeline.label if function in snapshots else demangled(function.name)
        entries.append(packer.entry(function.name, label, dump.figures()))
    notes = [_note(each, with_place=True) for each in by_function[None]]
    return Page("dump", filename, module_heading(module).remark, _COLUMNS, entries, notes)


def _by_function(
    module: Module, diagnostics: Sequence[Diagnostic]
) -> defaultdict[MachineFunction | None, list[Diagnostic]]:
    """None has those above the first function, which are of the IR or of the whole file."""
    found = defaultdict[MachineFunction | None, list[Diagnostic]](list)
    functions = list(module.functions) if diagnostics else []
    starts = [function.location.line if function.location else 0 for function in functions]
    for diagnostic in diagnostics:
        position = bisect_right(starts, diagnostic.line)
        found[functions[position - 1] if position else None].append(diagnostic)
    return found


def _note(diagnostic: Diagnostic, with_place: bool = False) -> Note:
    place = f"line {diagnostic.line}: " * with_place
    notes = "".join(f"; line {note.location.line}: {note.message}" for note in diagnostic.notes)
    return Note(
        diagnostic.severity,
        [f"{place}{diagnostic.severity}: {diagnostic.message} [{diagnostic.code}]{notes}"],
    )


def _graphs(functions: Sequence[MachineFunction]) -> dict[MachineFunction, str | Note | None]:
    """The picture of each, or the reason why it has none. A lone block needs neither."""
    found: dict[MachineFunction, str | Note | None] = dict.fromkeys(functions)
    drawn = []
    for function in (each for each in functions if len(each.blocks) > 1):
        if sum(len(block.out_edges()) for block in function.blocks) <= graph.MOST_EDGES:
            drawn.append(function)
        else:
            found[function] = Note(
                "remark", [f"No graph: it has over {graph.MOST_EDGES} edges; --cfg draws any."]
            )
    try:
        found.update(zip(drawn, graph.drawings(drawn), strict=True))
    except graph.NoGraphviz as reason:
        found.update(dict.fromkeys(drawn, Note("remark", [f"No graph: {reason}."])))
    return found


class _FunctionDump:
    """Adds to a listing what the tree of `--dump` says of the function and of each block."""

    def __init__(self, function: MachineFunction, listing: Listing) -> None:
        self.function, self.listing = function, listing
        self.tree = FunctionTree(function, is_for_page=True)
        self.root = self.tree.root()
        others = {LABEL, SUCCESSORS, LIVEINS, BUNDLE_END}
        indexes = [index for index, head in enumerate(listing.heads) if head not in others]
        self.instructions = dict(zip(indexes, function.instructions(), strict=True))
        self.labels = [index for index, head in enumerate(listing.heads) if head == LABEL]
        self.size = sum(not instr.is_debug for instr in self.instructions.values())
        self.peaks = Counter[str]()  # by register file
        for levels in self.tree.pressure.highest.values():
            self.peaks |= {level.group: level.pressure for level in levels}
        self.problems = 0

    def screen(
        self, snapshot: Snapshot | None, diagnostics: list[Diagnostic], picture: str | Note | None
    ) -> Screen:
        sections = [each for each in self.root.children if each.role != "block"]
        screen = Screen(remark=self._sizes(), sections=sections)
        screen.show(self.listing)
        if snapshot:
            screen.key = pass_label(snapshot.point.name, snapshot.point.run)
            screen.label = screen.key and f"{snapshot.when} {screen.key}"
            screen.tell_faults(snapshot)
        self.problems = len(diagnostics) + len(snapshot.complaints if snapshot else ())
        if isinstance(picture, Note):
            screen.notes.append(picture)
        elif picture:
            screen.graph = {"svg": picture, "blocks": graph.node_names(self.function)}
        self._add_blocks()
        if self.peaks:
            self._add_pressure(screen)
        self._add_remarks(sections)
        self._add_diagnostics(screen, diagnostics)
        return screen

    def figures(self) -> list[int | None]:
        excesses = [self._excess(file, peak) for file, peak in self.peaks.items()]
        excesses += (
            max(0, each.level.pressure - each.preserved) for each in self.tree.pressure.calls.values()
        )
        excess = max(filter(None, excesses), default=None if None in excesses else 0)
        most = max(self.peaks.values(), default=0)
        return [self.size, len(self.labels), len(self.tree.loops), most, excess, self.problems]

    def _sizes(self) -> str:
        sizes = [counted(len(self.labels), "block"), counted(self.size, "instruction")]
        if debug := len(self.instructions) - self.size:
            sizes.append(f"and {counted(debug, 'debug instruction')}")
        return ", ".join(sizes)

    def _excess(self, file: str, pressure: int) -> int | None:
        """How far a pressure passes its file's budget; None if that is unknown."""
        budget = self.tree.pressure.budgets[file]
        return None if budget is None else max(0, pressure - budget)

    def _add_blocks(self) -> None:
        branches = [each for each in self.root.children if each.role == "block"]
        depths: list[int] = []
        ends = [*self.labels[1:], len(self.listing.lines)]
        for block, branch, start, end in zip(self.function.blocks, branches, self.labels, ends, strict=False):
            depths += [self.tree.loops.depth(block)] * (end - start)
            self.listing.notes[start] += self._block_notes(block, branch)
        self.listing.extras["depths"] = depths

    def _block_notes(self, block: MachineBasicBlock, branch: Branch) -> Iterator[Note]:
        parts: list[str | Token] = []
        sections = {each.text: each for each in branch.children if each.role == "section"}
        if edges := self.tree.in_edges[block]:
            parts += [" · ", *_edges(edges, sections["from"], is_outgoing=False)]
        if edges := self.tree.out_edges[block]:
            parts += [" · ", *_edges(edges, sections["to"], is_outgoing=True)]
        if loop := self.tree.loops.of(block):
            where = ["heads a loop"] if loop.header is block else ["in the loop at ", _link(loop.header)]
            parts += [" · ", *where, f", depth {loop.depth}"]
        for position, level in enumerate(self.tree.pressure.highest[block]):
            peak = sections["pressure"].children[position]
            is_over = self._excess(level.group, level.pressure)
            parts += [", "] if position else [" · ", "pressure "]
            parts.append(Token("excess" if is_over else "aside", peak.text, tip=peak.remark))
        if parts:
            yield Note("remark", parts[1:])

    def _add_pressure(self, screen: Screen) -> None:
        """A column for each register file, the fullest first."""
        pressure, files = self.tree.pressure, dict(self.peaks.most_common())
        after = pressure.pressure.after_each()
        lines = {
            index: [after[instr].get(file, 0) for file in files]
            for index, instr in self.instructions.items()
            if instr in after
        }
        indexes = {instr: index for index, instr in self.instructions.items()}
        for file, call in pressure.calls.items():
            if call.level.instr and call.level.pressure > call.preserved:
                note = Note("warning", [f"{pressure.name_of(file)}: {across(call)}"])
                self.listing.notes[indexes[call.level.instr]].append(note)
        columns = [
            {"name": printable(pressure.name_of(file)), "budget": pressure.budgets[file], "peak": peak}
            for file, peak in files.items()
        ]
        self.listing.extras["pressure"] = {"files": columns, "lines": lines}
        legend = (
            f"{each['name']}" + f" of {each['budget']}" * (each["budget"] is not None) for each in columns
        )
        screen.captions = "", f"Live after each line: {' · '.join(legend)}"

    def _add_remarks(self, sections: list[Branch]) -> None:
        instructions = self.instructions.items()
        named = (each for section in sections for each in section.children)
        self.listing.extras |= {
            "named": {each.text: each.remark for each in named if each.role in ("register", "symbol")},
            "slots": {index: instr.slot_index for index, instr in instructions if instr.slot_index},
            "positions": {
                index: instr.source_position for index, instr in instructions if instr.source_position
            },
        }

    def _add_diagnostics(self, screen: Screen, diagnostics: list[Diagnostic]) -> None:
        listing = self.listing
        indexes = {number: index for index, number in enumerate(listing.numbers)}
        for diagnostic in diagnostics:
            if (index := indexes.get(diagnostic.line, self._header_line(diagnostic))) is None:
                screen.notes.append(_note(diagnostic, with_place=True))
            else:
                listing.notes[index].append(_note(diagnostic))

    def _header_line(self, diagnostic: Diagnostic) -> int | None:
        """A `successors:` or `liveins:` line has no number of its own, and is found from its label."""
        numbers = self.listing.numbers
        head = diagnostic.location.line_text.lstrip().partition(":")[0] + ":"
        above = bisect_right(self.labels, diagnostic.line, key=numbers.__getitem__)
        if not above or head not in (SUCCESSORS, LIVEINS):
            return None
        label = self.labels[above - 1]
        return self.listing.header_line(label, head) or label


def _link(block: MachineBasicBlock) -> Token:
    return Token("block", f"bb.{block.number}", ref=f"%bb.{block.number}")


def _edges(edges: list[Edge], section: Branch, is_outgoing: bool) -> list[str | Token]:
    """The tree's words, such as `bb.1 (62.5%), bb.2 (37.5%)`, with a link for each name."""
    parts: list[str | Token] = []
    rest = section.remark
    for edge in edges:
        link = _link(edge.target if is_outgoing else edge.source)
        between, _, rest = rest.partition(link.text)
        parts += [between, link]
    return [f"{section.text} ", *parts, rest]
