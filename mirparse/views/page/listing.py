"""A function's body as lines of MIR, with what `--dump` knows of each operand."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.diagnostics import printable
from mirparse.values.statements import Instruction, Label, LiveIn, Successor
from mirparse.views.page.facts import FactsTable, sources
from mirparse.views.page.tables import LIVEINS, SUCCESSORS, Tables
from mirparse.views.page.tokens import Token

_Placed = Iterator[tuple[int, MachineInstr]]  # each with the index of its line


class Note(NamedTuple):
    """A remark below a line, or above the code. A token among its parts is a link to a block."""

    role: Literal["error", "warning", "remark"]
    parts: Sequence[str | Token]
    line: int | None = None  # of the input, that it is about

    @property
    def text(self) -> str:
        return "".join(printable(part) if isinstance(part, str) else part.text for part in self.parts)

    def data(self) -> dict[str, object]:
        parts = [printable(part) if isinstance(part, str) else part._asdict() for part in self.parts]
        return {"role": self.role, "parts": parts, "line": self.line}


class Listing:
    """`lines`, `numbers`, `heads` and `facts` have an item for each line. It keeps no part of the model."""

    def __init__(self, function: MachineFunction, tables: Tables, facts: FactsTable) -> None:
        self.lines: list[int] = []  # in the tables
        self.numbers: list[int] = []  # in the input; 0 for a line that has none of its own
        self.bundles: list[tuple[int, int]] = []  # the first and the last line of each
        self.notes = defaultdict[int, list[Note]](list)
        self.extras: dict[str, object] = {}  # what only --dump shows
        self.tables = tables
        tables.target = function.target or tables.target
        instrs: dict[int, MachineInstr] = {}  # by the index of the line
        for block in function.blocks:
            content = block.content
            self._add_header(block, content.label, content.successors, content.liveins)
            if content.bundled:
                instrs.update(self._add_bundles(block))
            elif content.instructions:
                instrs.update(self._add_code(list(block.instructions), content.instructions))
        self.heads = list(map(tables.heads.__getitem__, self.lines))
        self.facts = facts.of(function, self.lines, instrs)
        self.sources = sources(function, self.numbers, instrs)
        for index, instr in instrs.items():
            if instr.complaints:
                self.notes[index] += [
                    Note("error", [f"bad machine code: {each}"]) for each in instr.complaints
                ]

    def text(self, index: int) -> str:
        return self.tables.texts[self.lines[index]]

    def add_text(self, head: str, text: str, number: int | None) -> None:
        """A line that is no part of a function, such as a directive."""
        self._add(self.tables.plain(head, text), number)
        self.heads.append(head)

    def _add(self, line: int, number: int | None = 0) -> None:
        self.lines.append(line)
        self.numbers.append(number or 0)

    def _add_header(
        self,
        block: MachineBasicBlock,
        label: Label,
        successors: Sequence[Successor] | None,
        liveins: Sequence[LiveIn],
    ) -> None:
        self._add(self.tables.label(label), block.line)
        # An empty `successors:` is worth its line only where llc would infer some without it.
        if successors or (successors is not None and block.out_edges(inferred=True)):
            self._add(self.tables.header_list(SUCCESSORS, successors))
        if liveins:
            self._add(self.tables.header_list(LIVEINS, liveins))
        for listing in block.other_lists:
            self._add(self.tables.header_list(f"{listing.word}:", listing.operands))

    def _add_code(self, instrs: list[MachineInstr], contents: Sequence[Instruction]) -> _Placed:
        placed = enumerate(instrs, len(self.lines))
        self.lines += self.tables.instructions(contents)
        first, last = instrs[0].line, instrs[-1].line
        if first and last == first + len(instrs) - 1:  # no line lies between them, so spare the search
            self.numbers += range(first, first + len(instrs))
        else:
            self.numbers += [instr.line or 0 for instr in instrs]
        return placed

    def _add_bundles(self, block: MachineBasicBlock) -> _Placed:
        for head in (each for each in block.instructions if not each.bundled):
            start, bundle = len(self.lines), head.bundle()
            self._add(self.tables.instruction(head.content, end=" {" * (len(bundle) > 1)), head.line)
            for member in bundle[1:]:
                self._add(self.tables.instruction(member.content, margin="    "), member.line)
            if len(bundle) > 1:
                self.bundles.append((start, len(self.lines)))
                self._add(self.tables.bundle_end())
            yield from enumerate(bundle, start)

    def header_line(self, label: int, head: str) -> int | None:
        """The index of the `successors:` or `liveins:` line below a label, if it has one."""
        header = list(takewhile((SUCCESSORS, LIVEINS).__contains__, self.heads[label + 1 : label + 3]))
        return label + 1 + header.index(head) if head in header else None

    def data(self) -> dict[str, object]:
        notes = {index: [note.data() for note in each] for index, each in self.notes.items()}
        columns = {"lines": self.lines, "facts": self.facts, "numbers": self.numbers}
        return {**columns, "sources": self.sources, "bundles": self.bundles, "notes": notes, **self.extras}
