"""A function's body as lines of MIR, with what `--dump` knows of each operand."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.diagnostics import printable
from mirparse.values.statements import Label, LiveIn, Successor
from mirparse.views.page.facts import FactsTable, Teller
from mirparse.views.page.tables import Tables
from mirparse.views.page.tokens import Token, label_tokens, list_tokens

# The heads of the lines that are no instructions. No opcode is spelled like one.
LABEL, SUCCESSORS, LIVEINS, BUNDLE_END = "label:", "successors:", "liveins:", "}"


class Note(NamedTuple):
    """A remark below a line, or above the code. A token among its parts is a link to a block."""

    role: Literal["error", "warning", "remark"]
    parts: Sequence[str | Token]

    @property
    def text(self) -> str:
        return "".join(printable(part) if isinstance(part, str) else part.text for part in self.parts)

    def data(self) -> dict[str, object]:
        parts = [printable(part) if isinstance(part, str) else part._asdict() for part in self.parts]
        return {"role": self.role, "parts": parts}


class Listing:
    """The first five lists have an item for each line. It keeps no part of the model."""

    def __init__(self, function: MachineFunction, tables: Tables, facts: FactsTable) -> None:
        self.lines: list[int] = []  # in the tables
        self.facts: list[int] = []  # in the table of facts
        self.numbers: list[int] = []  # in the input; 0 for a line that has none of its own
        self.heads: list[str] = []  # the opcode, or what else the line is
        self.sources: list[dict[int, int] | None] = []  # by operand, an index into `source_remarks`
        self.bundles: list[tuple[int, int]] = []  # the first and the last line of each
        self.notes = defaultdict[int, list[Note]](list)
        self.extras: dict[str, object] = {}  # what only --dump shows
        self.tables = tables
        tables.target = function.target or tables.target
        teller = Teller(function, facts)
        for block in function.blocks:
            content = block.content
            self._add_header(block, content.label, content.successors, content.liveins)
            self._add_code(block, bool(content.bundled), teller)
        self.source_remarks = teller.source_remarks()

    def text(self, index: int) -> str:
        return self.tables.texts[self.lines[index]]

    def _add(self, head: str, line: int, number: int | None = 0) -> None:
        """A line that is no instruction."""
        self.heads.append(head)
        self.lines.append(line)
        self.numbers.append(number or 0)
        self.facts.append(0)
        self.sources.append(None)

    def _add_header(
        self,
        block: MachineBasicBlock,
        label: Label,
        successors: Sequence[Successor] | None,
        liveins: Sequence[LiveIn],
    ) -> None:
        location = block.location
        self._add(LABEL, self.tables.line(label.text, label_tokens(label)), location and location.line)
        # An empty `successors:` is worth its line only where llc would infer some without it.
        if successors or (successors is not None and block.out_edges(inferred=True)):
            self._add_list(SUCCESSORS, successors)
        if liveins:
            self._add_list(LIVEINS, liveins)

    def _add_list(self, head: str, items: Sequence[Successor | LiveIn]) -> None:
        text = f"  {head} {', '.join([each.text for each in items])}".rstrip()
        self._add(head, self.tables.line(text, list_tokens(head, items)))

    def _add_code(self, block: MachineBasicBlock, has_bundles: bool, teller: Teller) -> None:
        instrs, done = list(block.instructions), 0
        for position in range(len(instrs)) if has_bundles else ():
            if position >= done and len(bundle := instrs[position].bundle()) > 1:
                self._add_instructions(instrs[done:position], teller)
                self._add_bundle(bundle, teller)
                done = position + len(bundle)
        self._add_instructions(instrs[done:], teller)

    def _add_bundle(self, bundle: list[MachineInstr], teller: Teller) -> None:
        start = len(self.lines)
        self._add_instructions(bundle[:1], teller, end=" {")
        self._add_instructions(bundle[1:], teller, margin="    ")
        self.bundles.append((start, len(self.lines)))
        self._add(BUNDLE_END, self.tables.line("  }", [Token("aside", "  }")]))

    def _add_instructions(
        self, instrs: list[MachineInstr], teller: Teller, margin: str = "  ", end: str = ""
    ) -> None:
        for index, instr in enumerate(instrs, len(self.lines)):
            for complaint in instr.complaints:
                self.notes[index].append(Note("error", [f"bad machine code: {complaint}"]))
        contents = [instr.content for instr in instrs]
        self.heads += [content.opcode for content in contents]
        self.lines += self.tables.instructions(contents, margin, end)
        self.numbers += [instr.line or 0 for instr in instrs]
        self.facts += map(teller.notes, instrs)
        self.sources += teller.sources(instrs)

    def header_line(self, label: int, head: str) -> int | None:
        """The index of the `successors:` or `liveins:` line below a label, if it has one."""
        header = list(takewhile((SUCCESSORS, LIVEINS).__contains__, self.heads[label + 1 : label + 3]))
        return label + 1 + header.index(head) if head in header else None

    def data(self) -> dict[str, object]:
        notes = {index: [note.data() for note in each] for index, each in self.notes.items()}
        columns = {"lines": self.lines, "facts": self.facts, "numbers": self.numbers}
        sources = {"sources": self.sources, "source_remarks": self.source_remarks}
        return {**columns, **sources, "bundles": self.bundles, "notes": notes, **self.extras}
