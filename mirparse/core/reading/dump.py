"""Reads one function in the form of LLVM's debug dumps, or an excerpt of one."""

import re
from collections.abc import Callable
from contextlib import suppress

from mirparse.core.function import MachineFunction
from mirparse.core.module import Module
from mirparse.core.reading.builder import BodyBuilder
from mirparse.core.reading.dump_header import DUMP_START, DumpHeader
from mirparse.core.reading.dump_masks import name_masks
from mirparse.core.reading.errors import Errors
from mirparse.core.reading.resolve import Resolver
from mirparse.core.written import InDump, WrittenDocument
from mirparse.diagnostics import MirError, Source, invalid
from mirparse.memo import Memo
from mirparse.syntax.line import Line
from mirparse.syntax.lines import SeveralStatements, lines_of
from mirparse.syntax.parser import DUMP
from mirparse.targets.llvm import LLVMLike
from mirparse.values.operands import Immediate
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import Instruction, Label

# What stands before a line's code: indentation, and perhaps a slot index such as `128B`.
SLOT_INDEX = re.compile(r"[ \t]*+(?:(\d{1,9})[Berd][ \t]++)?")
_MARGIN_AND_CODE = re.compile(rf"({SLOT_INDEX.pattern})(.*\n?)")
DUMP_LABEL = re.compile(rf"\n{SLOT_INDEX.pattern}bb\.")
# Only a dump has these, so an excerpt with one of them states its edges too.
_DUMP_STYLE = re.compile(r"(?m)^[ \t]*(?:\d+B[ \t]|; predecessors:|successors:.*; %bb\.)")

# What people add: a remark behind an arrow or a wide gap, and `...` for lines that they left out.
_REMARK = re.compile(r"[ \t]+(?:<[-=<]|[-=]+>|[←⟵⬅#]|//|\*\*|!!|\^)|(?:\t|   )[ \t]*+(?=[^$%,=]* [^$%,=]*$)")
_ELISION = re.compile(r"[\[(<]?(?:\.\.\.+|…|snip)[\])>]?\s*")

_WITHOUT_SLOT = InDump()


def read_dump(
    source: Source,
    is_cut_off: bool,
    triple_for: Callable[[set[str]], str | None],
    llvm: LLVMLike,
    spill_slot_ids: range,
    cpu: str | None,
) -> MachineFunction:
    """The function, in a module of its own whose triple `triple_for` gives from the opcodes.

    Raises MirError. An excerpt may refer to things that it lacks.
    """
    function = _DumpReader(source, is_cut_off).read(spill_slot_ids)
    function._written.cpu = cpu
    opcodes = {instr._content.opcode for block in function.blocks for instr in block._instructions._items}
    module = Module([function], triple=triple_for(opcodes), llvm=llvm)
    if "<regmask" in source.text:
        name_masks(function, module.target, module.triple or "")
    return function


def _read_line(code: str) -> Line | None:
    if not code.strip() or code[0] in "#;" or _ELISION.fullmatch(code):
        return None
    lines = lines_of(DUMP)
    try:
        return lines[_brace_first(code)]
    except (MirError, SeveralStatements):
        for remark in _REMARK.finditer(code):
            if not code[: remark.start()].endswith((",", "=")):
                with suppress(MirError, SeveralStatements):
                    return lines[code[: remark.start()] + "\n"]
        raise


# From the code of a line to what it says, or to None for a comment. Raises MirError or SeveralStatements.
dump_lines = Memo(_read_line, capacity=1 << 15, longest_key=4000)


def _brace_first(code: str) -> str:
    """A dump puts a bundle's `{` after the source position."""
    before, semicolon, comment = code.rpartition("; ")
    is_after = semicolon and comment.rstrip().endswith(" {") and '"' not in comment
    return f"{before} {{ ; {comment.rstrip()[:-2]}\n" if is_after else code


class _DumpReader:
    def __init__(self, source: Source, is_cut_off: bool) -> None:
        self.source = source
        self.is_cut_off = is_cut_off
        self.errors = Errors()
        self.builder = BodyBuilder(source, self.errors)

    def read(self, spill_slot_ids: range) -> MachineFunction:
        text, builder = self.source.text, self.builder
        has_header = text.startswith(DUMP_START)
        label = DUMP_LABEL.search(text)
        body_start = 0 if not has_header else label.start() + 1 if label else len(text)
        header = DumpHeader(self.source, body_start)
        self._read_body(body_start)
        is_excerpt = self.is_cut_off or not has_header
        if is_excerpt:
            builder.bundle = None  # its end may be missing
        written = WrittenDocument(
            self.source, is_dump=True, is_excerpt=is_excerpt, spill_slot_ids=spill_slot_ids
        )
        function = MachineFunction._holding(header.keys)._start(written)
        function.blocks._load(builder.finish())
        for first in self.errors.in_llcs_order():
            raise MirError(first)
        if has_header or _DUMP_STYLE.search(text):
            for block in builder.blocks:
                block._successors = block._successors or ()
        header.add_records(function)
        Resolver(function, self.errors).gather_registers()
        function._usage.revision = 0  # filling in is no edit
        return function

    def _read_body(self, offset: int) -> None:
        source, builder, comments = self.source, self.builder, ""
        for margin, slot, code in _MARGIN_AND_CODE.findall(source.text, offset):
            start = offset + len(margin)
            offset = start + len(code)
            try:
                line = dump_lines[code]
            except (MirError, SeveralStatements) as error:
                if self.is_cut_off and offset == len(source.text) and builder.blocks:
                    return
                fault = error if isinstance(error, MirError) else invalid("expected one statement", 0)
                raise fault.within(source, start) from None
            if line is None:
                if code.startswith(";") and not code.startswith("; predecessors:"):
                    comments += code
                continue
            if not builder.blocks and not line.label:  # loose instructions
                builder.add(Line("bb.0:", DUMP, label=Label(0)), "", start)
            if line.instruction:
                instr = builder.add_instruction(line, comments, start)
                instr._dump = InDump(int(slot)) if slot else _WITHOUT_SLOT
            else:
                builder.add(line, comments, start)
            comments = ""


def add_complaint(function: MachineFunction, block: int | None, instruction: str, complaint: str) -> None:
    """The verifier names an instruction by printing it. Of several that read the same, the first gets it."""
    [(_, slot, code), *_] = _MARGIN_AND_CODE.findall(instruction)
    try:
        line = dump_lines[code]
    except (MirError, SeveralStatements):
        return
    if not (line and line.instruction):
        return
    wanted, home = _outline(line.instruction), function.blocks.get(block)
    for instr in home.instructions if home else function.instructions():
        is_there = instr.slot_index == int(slot) if slot and instr.slot_index else True
        if is_there and instr._dump and _outline(instr.content) == wanted:
            instr._dump = instr._dump._replace(complaints=(*instr.complaints, complaint))
            return


def _outline(content: Instruction) -> object:
    """Without classes and types, which the verifier states in other places than the dump."""
    operands = (each for each in content.operands if isinstance(each, RegisterOperand | Immediate))
    return content.opcode, [getattr(each, "register", each) for each in operands]
