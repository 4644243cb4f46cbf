"""Counts a dump's instructions, blocks, spills and reloads from its text, and parses few of its lines."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from mirparse.core import DUMP_START, dump_lines
from mirparse.diagnostics import MirError
from mirparse.memo import Memo
from mirparse.syntax.lines import SeveralStatements
from mirparse.values.operands import StackRef
from mirparse.values.statements import DEBUG_OPCODES

# Slot indexes come and go with an analysis, and say nothing of the code.
_MARGIN = re.compile(r"\n(?=[\s\d])\s*+(?:\d++[Berd][ \t]\s*+)?")
_NO_INSTRUCTION = re.compile(
    rf"\n(?:bb\.|[;}}#.…\[(<]|successors:|liveins:|(?:frame-\w+ )?(?:{'|'.join(DEBUG_OPCODES)})\b)"
)
_FRAME_OBJECT = re.compile(r"\nfi#(\d{1,9}):( variable sized)?")
_ALLOCATOR = re.compile(r"(?i)greedy|regalloc|register allocat")


class Census(NamedTuple):
    """Debug instructions are not counted. Spills and reloads are accesses to spill slots."""

    instructions: int = 0
    blocks: int = 0
    spills: int = 0
    reloads: int = 0


def code_of(text: str) -> str:
    """A dump without its first line, margins and empty lines. Each line follows a newline."""
    body = text[text.find("\n") :] if text.startswith(DUMP_START) else f"\n{text}"
    return _MARGIN.sub("\n", body).rstrip()


class _StackUse(NamedTuple):
    """What one instruction does with stack objects, by their ids."""

    stores: tuple[int, ...] = ()
    loads: tuple[int, ...] = ()
    unlike_spill_slots: tuple[int, ...] = ()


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
    )


_stack_uses = Memo(_stack_use, capacity=1 << 15)


class CensusTaker:
    """For one function, in the order of its dumps.

    A dump does not mark spill slots. They are the stack objects that are made once the register allocator
    has begun, and ids only rise, so it is enough to know how many objects there were before.
    """

    def __init__(self) -> None:
        self.first_spill_slot: int | None = None
        self.is_estimated = False  # as the log starts after the allocator
        self._has_guessed = self._is_allocating = False

    def take(self, code: str, properties: list[str], pass_name: str | None) -> Census:
        label = code.find("\nbb.")
        header, body = (code[:label], code[label:]) if properties and label >= 0 else ("", code)
        if properties and label < 0:
            return Census()
        uses = list(map(_stack_uses.__getitem__, _lines_with(body, " %stack.")))
        stores = Counter(slot for use in uses for slot in use.stores)
        loads = Counter(slot for use in uses for slot in use.loads)
        objects = _FRAME_OBJECT.findall(header)
        if self._is_before_allocation(properties, pass_name):
            self.first_spill_slot = len(objects)
        elif self.first_spill_slot is None or not properties:
            # A spill slot has no name, is stored to and loaded from, and its address is never taken.
            others = {slot for use in uses for slot in use.unlike_spill_slots}
            others |= {int(number) for number, is_variable in objects if is_variable}
            if properties and "TracksLiveness" in properties:
                others |= stores.keys() ^ loads.keys()
            self.first_spill_slot = max(others, default=-1) + 1
            self._has_guessed = True
        self.is_estimated |= self._has_guessed and bool(stores or loads)
        spills, reloads = (
            sum(count for slot, count in accesses.items() if slot >= self.first_spill_slot)
            for accesses in (stores, loads)
        )
        instructions = body.count("\n") - len(_NO_INSTRUCTION.findall(body))
        has_loose_block = bool(instructions) and not body.startswith("\nbb.")
        return Census(instructions, body.count("\nbb.") + has_loose_block, spills, reloads)

    def _is_before_allocation(self, properties: list[str], pass_name: str | None) -> bool:
        self._is_allocating |= (
            not properties
            or "NoVRegs" in properties
            or (
                "IsSSA" not in properties
                and (
                    "TracksDebugUserValues" in properties
                    or not pass_name
                    or bool(_ALLOCATOR.search(pass_name))
                )
            )
        )
        return not self._is_allocating


def _lines_with(text: str, word: str) -> Iterator[str]:
    end = 0
    while (found := text.find(word, end)) >= 0:
        end = text.find("\n", found) % (len(text) + 1)
        yield text[text.rfind("\n", 0, found) + 1 : end]
