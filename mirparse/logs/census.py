"""Counts a dump's instructions, blocks, spills and reloads from its text, and parses few of its lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirparse.core import DUMP_START, dump_lines
from mirparse.diagnostics import MirError
from mirparse.logs.spill_slots import SpillSlotRange, is_laid_out
from mirparse.memo import Memo
from mirparse.syntax.lines import SeveralStatements
from mirparse.targets.conventions import LANE_SPILLS
from mirparse.values.operands import StackRef
from mirparse.values.statements import DEBUG_OPCODES

# Slot indexes come and go with an analysis, and say nothing of the code.
_MARGIN = re.compile(r"\n(?=[\s\d])\s*+(?:\d++[Berd][ \t]\s*+)?")
_NO_INSTRUCTION = re.compile(
    rf"\n(?:bb\.|[;}}#.…\[(<]|successors:|liveins:|(?:frame-\w+ )?(?:{'|'.join(DEBUG_OPCODES)})\b)"
)
_CODELESS = (
    "CFI_INSTRUCTION ",
    "= KILL ",
    "\nKILL ",
    "= IMPLICIT_DEF",
    "\nEH_LABEL ",
    "\nBUNDLE ",
    "\nLIFETIME_",
)
_BLOCK = re.compile(r"\nbb\.(\d+).*(?:\n(?!bb\.).*)*")
_FRAME_OBJECT = re.compile(r"\nfi#(\d{1,9}):( variable sized)?")


class Census(NamedTuple):
    """Debug instructions are not counted. A spill or a reload is an instruction, and no callee save."""

    instructions: int = 0
    blocks: int = 0
    spills: int = 0
    reloads: int = 0


def code_of(text: str) -> str:
    """A dump without its first line, margins and empty lines. Each line follows a newline."""
    body = text[text.find("\n") :] if text.startswith(DUMP_START) else f"\n{text}"
    return _MARGIN.sub("\n", body).rstrip()


def codeless_in(code: str) -> int:
    return sum(map(code.count, _CODELESS))


class _StackUse(NamedTuple):
    """What one instruction does with stack objects, by their ids."""

    stores: tuple[int, ...] = ()
    loads: tuple[int, ...] = ()
    unlike_spill_slots: tuple[int, ...] = ()
    is_frame_code: bool = False  # flagged as part of the prologue or an epilogue


def _stack_use(text: str) -> _StackUse:
    try:
        line = dump_lines[text + "\n"]
    except (MirError, SeveralStatements):
        return _StackUse()
    content = line and line.instruction
    if not content or content.opcode == "BUNDLE" or content.opcode in DEBUG_OPCODES:
        return _StackUse()
    accesses = [
        (each, each.pointer) for each in content.memory_operands if isinstance(each.pointer, StackRef)
    ]
    accessed = {slot.id for _, slot in accesses}
    addressed = {each.id for each in content.operands if isinstance(each, StackRef)}
    named = {slot.id for _, slot in accesses if slot.name}
    return _StackUse(
        tuple(slot.id for access, slot in accesses if access.is_store),
        tuple(slot.id for access, slot in accesses if access.is_load),
        tuple(named | (addressed - accessed)),
        "frame-setup" in content.flags or "frame-destroy" in content.flags,
    )


_stack_uses = Memo(_stack_use, capacity=1 << 15)


def _stack_uses_in(body: str) -> list[_StackUse]:
    return list(map(_stack_uses.__getitem__, _lines_with(body, " %stack.")))


class CensusTaker:
    """For one function, in the order of its dumps."""

    def __init__(self, known: SpillSlotRange) -> None:
        self.known = known
        self.is_estimated = False  # as the log starts after the allocator
        self._guessed_start: int | None = None
        self._used: set[int] = set()  # slots, before the frame is laid out
        self._lanes = [0, 0]  # how many the allocator's spills and reloads take

    def take(self, code: str, properties: list[str], blocks: set[int] | None = None) -> Census:
        """With `blocks`, of those with these numbers."""
        label = code.find("\nbb.")
        header, body = (code[:label], code[label:]) if properties and label >= 0 else ("", code)
        if properties and label < 0:
            return Census()
        uses = _stack_uses_in(body)
        slots = self._spill_slots(uses, header, properties)
        if blocks is not None:
            body = "".join(each[0] for each in _BLOCK.finditer(body) if int(each[1]) in blocks)
            uses = _stack_uses_in(body)
        spills = sum(not slots.isdisjoint(use.stores) for use in uses) + self._in_lanes(body, 0)
        reloads = sum(not slots.isdisjoint(use.loads) for use in uses) + self._in_lanes(body, 1)
        instructions = body.count("\n") - len(_NO_INSTRUCTION.findall(body))
        has_loose_block = bool(instructions) and not body.startswith("\nbb.")
        return Census(instructions, body.count("\nbb.") + has_loose_block, spills, reloads)

    def _in_lanes(self, body: str, way: int) -> int:
        """Of the spills, or the reloads. Callee saves and intrinsics write lanes too, so they are bounded."""
        pseudo, lowered = LANE_SPILLS[way]
        if widths := re.findall(pseudo, body):
            self._lanes[way] = sum(int(bits) // 32 for bits in widths)
            return 0
        if not (self._lanes[way] or self.known.start is None):
            return 0
        count = sum(map(body.count, lowered))
        self.is_estimated |= bool(count) and not self._lanes[way]
        return min(count, self._lanes[way] or count)

    def _spill_slots(self, uses: list[_StackUse], header: str, properties: list[str]) -> set[int]:
        accessed = {slot for use in uses for slot in use.stores + use.loads}
        start, stop = self.known.start, self.known.stop
        if stop is None:
            accessed -= {slot for use in uses if use.is_frame_code for slot in use.stores + use.loads}
        if start is None:
            if self._guessed_start is None or not properties:
                self._guessed_start = _guess_start(uses, header, properties)
            start = self._guessed_start
            self.is_estimated |= bool(accessed)
        found = {slot for slot in accessed if start <= slot and (stop is None or slot < stop)}
        if stop is not None and is_laid_out(header):  # the prologue may fill a slot that was made before
            return found & self._used
        self._used |= found
        return found


def _guess_start(uses: list[_StackUse], header: str, properties: list[str]) -> int:
    """A spill slot has no name, is stored to and loaded from, and its address is never taken."""
    body = [use for use in uses if not use.is_frame_code]
    saves = {slot for use in uses if use.is_frame_code for slot in use.stores + use.loads}
    others = {slot for use in body for slot in use.unlike_spill_slots}
    others |= {int(number) for number, is_variable in _FRAME_OBJECT.findall(header) if is_variable}
    if "TracksLiveness" in properties:
        others |= {slot for use in body for slot in use.stores} ^ {slot for use in body for slot in use.loads}
    return max(others - saves, default=-1) + 1


def _lines_with(text: str, word: str) -> Iterator[str]:
    end = 0
    while (found := text.find(word, end)) >= 0:
        end = text.find("\n", found) % (len(text) + 1)
        yield text[text.rfind("\n", 0, found) + 1 : end]
