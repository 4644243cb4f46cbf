"""Reads one function in the form of LLVM's debug dumps, or a piece of one."""

import re
from contextlib import suppress
from typing import Any

from mirparse.core.function import MachineFunction
from mirparse.core.reading.builder import BodyBuilder
from mirparse.core.reading.errors import Errors
from mirparse.core.reading.resolve import Resolver
from mirparse.core.records import Constant, FixedStackObject, FunctionLiveIn, JumpTableEntry, StackObject
from mirparse.core.written import DumpedLine, WrittenDocument
from mirparse.diagnostics import LINE, MirError, Source, invalid
from mirparse.syntax.build_dialects import FrameConstant, FrameJumpTable, FrameLiveIns, FrameObject
from mirparse.syntax.line import Line
from mirparse.syntax.lines import SeveralStatements, lines_of
from mirparse.syntax.parser import DUMP, FRAME
from mirparse.values.operands import Immediate, StackRef
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import Instruction, Label

DUMP_START, DUMP_END = "# Machine code for function ", "# End machine code for function "
SLOT_INDEX = re.compile(r"[ \t]*+(?:(\d{1,9})[Berd](?:\t| (?= )| (?=bb\.)))?\t?")

_PROPERTY_KEYS = {
    **{"Legalized": "legalized", "RegBankSelected": "regBankSelected", "Selected": "selected"},
    **{
        "FailedISel": "failedISel",
        "TracksLiveness": "tracksRegLiveness",
        "FailsVerification": "failsVerification",
    },
    "TracksDebugUserValues": "tracksDebugUserValues",
}
_COMPUTED_KEYS = {"IsSSA": "isSSA", "NoPHIs": "noPhis", "NoVRegs": "noVRegs"}
_STACK_IDS = {
    1: "sgpr-spill",
    2: "scalable-vector",
    3: "wasm-local",
    4: "scalable-predicate-vector",
    255: "noalloc",
}
_HEADINGS = (
    "Frame Objects:",
    "Jump Tables:",
    "Constant Pool:",
    "save/restore points:",
    "save points",
    "restore points",
)


def name_and_properties(start_line: str) -> tuple[str, list[str]]:
    name, _, properties = start_line.strip().removeprefix(DUMP_START).rpartition(":")
    return name, properties.replace(",", " ").split()


def read_dump(source: Source, is_cut_off: bool) -> MachineFunction:
    """Raises MirError. What is cut off or pasted may refer to things that it lacks."""
    return _DumpReader(source, is_cut_off).read()


class _DumpReader:
    def __init__(self, source: Source, is_cut_off: bool) -> None:
        self.source = source
        self.is_cut_off = is_cut_off
        self.errors = Errors()
        self.builder = BodyBuilder(source, self.errors)
        self.keys: dict[str, Any] = {"name": "snippet"}
        self.frame: list[Any] = []

    def read(self) -> MachineFunction:
        text, builder = self.source.text, self.builder
        lines, offset, in_header, trivia = lines_of(DUMP), 0, False, ""
        all_lines = LINE.findall(text)
        for number, written in enumerate(all_lines, 1):
            margin = SLOT_INDEX.match(written)
            assert margin
            code, start = written[margin.end() :].lstrip(" "), offset
            offset += len(written)
            at = offset - len(code)
            try:
                if code.startswith("#"):
                    in_header = code.startswith(DUMP_START) and self._start(code)
                elif in_header and not code.startswith("bb."):
                    if code.startswith("cp#") or (
                        self.frame and isinstance(self.frame[-1], str) and code.strip()
                    ):
                        self._constant(code)
                    elif code.strip() and not code.startswith((*_HEADINGS, "%bb.")):
                        self.frame.append(FRAME.parse("frame_line", code))
                elif code.startswith(";") and not code.startswith("; predecessors:"):
                    trivia += code
                elif code.strip() and not code.startswith(";"):
                    in_header = False
                    self._add(lines[_brace_first(code)], trivia, at, margin[1])
                    trivia = ""
            except (MirError, SeveralStatements) as error:
                if not (self.is_cut_off and number == len(all_lines) and builder.blocks):
                    raise (
                        error.within(self.source, at)
                        if isinstance(error, MirError)
                        else invalid("expected one statement", start)
                    ) from None
        if self.is_cut_off:
            builder.bundle = None
        function = MachineFunction._holding(self.keys)._start(WrittenDocument(self.source))
        function.blocks._load(builder.finish())
        for first in self.errors.in_llcs_order():
            raise MirError(first)
        self._fill_keys(function)
        Resolver(function, self.errors).gather_registers()
        return function

    def _start(self, line: str) -> bool:
        self.keys["name"], properties = name_and_properties(line)
        self.keys |= {key: True for word, key in _PROPERTY_KEYS.items() if word in properties}
        self.keys |= {key: word in properties for word, key in _COMPUTED_KEYS.items()}
        return True

    def _constant(self, line: str) -> None:
        """A target's own constant may take several lines."""
        text = self.frame.pop() + line if self.frame and isinstance(self.frame[-1], str) else line
        self.frame.append(FRAME.parse("frame_line", text) if ", align=" in line else text)

    def _add(self, line: Line, trivia: str, offset: int, slot: str | None) -> None:
        builder = self.builder
        if not builder.blocks and not line.label:  # loose instructions
            builder.add(Line("bb.0:", DUMP, label=Label(0)), "", offset)
        builder.add(line, trivia, offset)
        if line.instruction:
            written = builder.blocks[-1].instructions[-1]._written = DumpedLine(line, self.source, offset)
            if slot:
                written.slot_index = int(slot)

    def _fill_keys(self, function: MachineFunction) -> None:
        objects = [each for each in self.frame if isinstance(each, FrameObject)]
        fixed = -min((each.number for each in objects), default=0)
        names = _stack_names(function) if "%stack." in self.source.text else {}
        for number, facts in objects:
            if "dead" in facts:
                continue
            keys = {
                "offset": facts.get("at location", 0),
                "size": facts.get("size", 0),
                "alignment": facts.get("align", 1),
            }
            fields: dict[str, Any] = keys | (
                {"stack_id": _STACK_IDS.get(facts["id"], "default")} if "id" in facts else {}
            )
            if number < 0:
                function.fixed_stack.append(FixedStackObject(id=number + fixed, **fields))
            else:
                fields |= {"type": "variable-sized", "size": None} if "variable sized" in facts else {}
                function.stack.append(StackObject(id=number, name=names.get(number) or None, **fields))
        for each in self.frame:
            match each:
                case FrameConstant(number, value, alignment):
                    function.constants.append(Constant(id=number, value=value, alignment=alignment))
                case FrameJumpTable(number, blocks):
                    function.jump_table.entries.append(JumpTableEntry(id=number, blocks=blocks))
                case FrameLiveIns(registers):
                    function.liveins = [FunctionLiveIn(register=a, virtual_register=b) for a, b in registers]
        function._usage.revision = 0  # filling in is no edit


def _brace_first(code: str) -> str:
    """A dump puts a bundle's `{` after the source position."""
    before, semicolon, comment = code.rpartition("; ")
    is_after = semicolon and comment.rstrip().endswith(" {") and '"' not in comment
    return f"{before} {{ ; {comment.rstrip()[:-2]}\n" if is_after else code


def _stack_names(function: MachineFunction) -> dict[int, str]:
    contents = (instr.content for block in function.blocks for instr in block.instructions)
    refs = (
        each
        for content in contents
        for each in (*content.operands, *(m.pointer for m in content.memory_operands))
    )
    return {ref.id: ref.name for ref in refs if isinstance(ref, StackRef) and ref.name}


def add_complaint(function: MachineFunction, block: int | None, instruction: str, complaint: str) -> None:
    """The verifier names an instruction by printing it. Of several that read the same, the first gets it."""
    margin = SLOT_INDEX.match(instruction)
    assert margin
    with suppress(MirError, SeveralStatements):
        content = lines_of(DUMP)[instruction[margin.end() :].strip()].instruction
        home = function.blocks.get(block)
        for instr in home.instructions if home and content else ():
            is_there = instr.slot_index == int(margin[1]) if margin[1] and instr.slot_index else True
            if (
                is_there
                and isinstance(instr._written, DumpedLine)
                and _outline(instr.content) == _outline(content)
            ):
                instr._written.complaints += (complaint,)
                return


def _outline(content: Instruction | None) -> object:
    """Without classes and types, which the verifier states in other places than the dump."""
    operands = (
        (each for each in content.operands if isinstance(each, RegisterOperand | Immediate))
        if content
        else ()
    )
    return content and content.opcode, [getattr(each, "register", each) for each in operands]
