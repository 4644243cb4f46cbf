"""Reads what a debug dump says above its first block: properties, frame objects, constants and live-ins."""

import re
from typing import Any

from mirparse.core.function import MachineFunction
from mirparse.core.records import Constant, FixedStackObject, FunctionLiveIn, JumpTableEntry, StackObject
from mirparse.diagnostics import LINE, MirError, Source
from mirparse.memo import Memo, memoized
from mirparse.syntax.build_dialects import FrameConstant, FrameJumpTable, FrameLiveIns, FrameObject
from mirparse.syntax.parser import FRAME
from mirparse.values.operands import StackRef

DUMP_START, DUMP_END = "# Machine code for function ", "# End machine code for function "

_PROPERTY_KEYS = {
    "Legalized": "legalized",
    "RegBankSelected": "regBankSelected",
    "Selected": "selected",
    "FailedISel": "failedISel",
    "TracksLiveness": "tracksRegLiveness",
    "FailsVerification": "failsVerification",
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
_HEADINGS = ("Frame Objects:", "Jump Tables:", "Constant Pool:", "save", "restore", "%bb.", "#", "...")
_NAMED_STACK_OBJECT = re.compile(r"%stack\.\d+\.")

_frame_lines = Memo[str, Any](lambda text: FRAME.parse("frame_line", text), capacity=1 << 13)


def name_and_properties(start_line: str) -> tuple[str, list[str]]:
    text = start_line.strip().removeprefix(DUMP_START)
    name, colon, properties = text.rpartition(":")
    return (name, properties.replace(",", " ").split()) if colon else (text, [])


class DumpHeader:
    """The source's text up to `end`. An excerpt has none."""

    def __init__(self, source: Source, end: int) -> None:
        self.source = source
        self.keys: dict[str, Any] = {"name": "snippet"}
        self.entries: list[Any] = []
        if end:
            first, *rest = LINE.findall(source.text, 0, end)
            self._read_properties(first)
            self._read_entries(rest, len(first))

    def _read_properties(self, line: str) -> None:
        self.keys["name"], properties = name_and_properties(line)
        self.keys |= {key: True for word, key in _PROPERTY_KEYS.items() if word in properties}
        self.keys |= {key: word in properties for word, key in _COMPUTED_KEYS.items()}

    def _read_entries(self, lines: list[str], offset: int) -> None:
        unfinished = ""  # a target's own constant may take several lines
        for line in lines:
            code = line.lstrip()
            offset += len(line)
            if not code or (code.startswith(_HEADINGS) and not unfinished):
                continue
            entry, unfinished = unfinished + code, ""
            if entry.startswith("cp#") and ", align=" not in code:
                unfinished = entry
                continue
            try:
                self.entries.append(_frame_lines[entry])
            except MirError as error:
                raise error.within(self.source, offset - len(code)) from None

    def add_records(self, function: MachineFunction) -> None:
        objects = [each for each in self.entries if isinstance(each, FrameObject)]
        fixed_count = -min((each.number for each in objects), default=0)
        names = _stack_names(function) if _NAMED_STACK_OBJECT.search(self.source.text) else {}
        fixed, stack = [], []
        for number, facts in objects:
            if "dead" in facts:
                continue
            if number < 0:
                keys = _slot_keys(FixedStackObject, number + fixed_count, None, *facts.items())
                fixed.append(FixedStackObject._holding(keys))
            else:
                keys = _slot_keys(StackObject, number, names.get(number), *facts.items())
                stack.append(StackObject._holding(keys))
        function.fixed_stack._load(fixed)
        function.stack._load(stack)
        for each in self.entries:
            match each:
                case FrameConstant(number, value, alignment):
                    function.constants.append(Constant(id=number, value=value, alignment=alignment))
                case FrameJumpTable(number, blocks):
                    function.jump_table.entries.append(JumpTableEntry(id=number, blocks=blocks))
                case FrameLiveIns(registers):
                    function.liveins = [FunctionLiveIn(register=a, virtual_register=b) for a, b in registers]


@memoized(1 << 13)
def _slot_keys(record: Any, number: int, name: str | None, *pairs: tuple[str, int]) -> dict[str, Any]:
    """Shared by all snapshots that have this stack object, as checking each key is slow."""
    facts = dict(pairs)
    slot = record(id=number, offset=facts.get("at location", 0), alignment=facts.get("align", 1))
    if "variable sized" in facts and record is StackObject:
        slot.type = "variable-sized"
    else:
        slot.size = facts.get("size", 0)
    if "id" in facts:
        slot.stack_id = _STACK_IDS.get(facts["id"], "default")
    if name:
        slot.name = name
    keys: dict[str, Any] = slot._keys
    return keys


def _stack_names(function: MachineFunction) -> dict[int, str]:
    """Only the references give a stack object's name."""
    lines = (instr._line for block in function.blocks for instr in block._instructions._items)
    refs = (each for line in lines if line and "%stack." in line.text for each in line.claims)
    return {ref.id: ref.name for ref in refs if type(ref) is StackRef and ref.name}
