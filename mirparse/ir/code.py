"""Cuts the body of an IR function into blocks and instructions, each of which stays text."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import NamedTuple

from mirparse.ir.entities import NAME, Entity, read_name, without_comments
from mirparse.ir.index import IRFunction
from mirparse.values.names import IRName

TERMINATORS = frozenset(
    [
        "ret",
        "br",
        "switch",
        "indirectbr",
        "invoke",
        "callbr",
        "resume",
        "unreachable",
        "catchswitch",
        "catchret",
        "cleanupret",
    ]
)
CALLS = frozenset(["call", "invoke", "callbr"])
_WITHOUT_RESULT = (TERMINATORS - CALLS - {"catchswitch"}) | {"store", "fence"}
_NEVER_OPERANDS = TERMINATORS | {"call", "store", "fence", "load", "alloca", "phi", "landingpad"}
_BEFORE_CALL = ("tail", "musttail", "notail")
_CONTINUATIONS = ("to", "cleanup", "catch", "filter", "unwind", "label")  # may start a later line

_TOKEN = re.compile(
    rf"%(?P<result>{NAME})\s*+=|(?P<label>{NAME}):|(?P<word>#dbg_\w++|[a-z]\w*+)|[%@!$#]?{NAME}|\S", re.ASCII
)
_OPCODE = re.compile(r"(?:\w*tail\s+)?(#?\w*)")
_RETURNS_VOID = re.compile(r"(?:[^@%(]|\(\d+\))*?\bvoid\b(?!\s*\*)")
_LOCAL = re.compile(rf'%({NAME})|"[^"]*+"', re.ASCII)


class IRInstruction(NamedTuple):
    result: IRName | None
    opcode: str
    text: str  # from its opcode on

    def operands(self) -> list[IRName]:
        """The values and blocks that it names. A named type looks like one."""
        return [read_name(name) for name in _LOCAL.findall(self.text) if name]


class IRCodeBlock(NamedTuple):
    label: IRName
    instructions: list[IRInstruction]


class IRCode:
    """Values and blocks that have no name get their numbers, as in LLVM."""

    def __init__(self, function: Entity) -> None:
        signature = without_comments(function.text[: function.signature_end])
        start = re.search(rf"@{NAME}\s*+\(", signature)
        self.parameters = signature[start.end() :] if start else ""
        self.unnamed_arguments = IRFunction(self.parameters).unnamed_arguments
        self.blocks: list[IRCodeBlock] = []
        self.is_numbered_in_order = True  # else the numbers in the text are not those that MIR uses
        self._slots = count(self.unnamed_arguments)
        body = without_comments(function.text[function.body_start + 1 :]).rpartition("}")[0]
        is_open = False
        for label, result, text in _statements(body):
            opcode = found[1] if (found := _OPCODE.match(text)) else ""
            if opcode.startswith(("#dbg_", "uselistorder")):
                continue
            if label is not None or not is_open:
                self.blocks.append(IRCodeBlock(self._named(label), []))
            is_open = opcode not in TERMINATORS
            if label is None:
                is_void = opcode in _WITHOUT_RESULT or (opcode in CALLS and _RETURNS_VOID.match(text))
                name = None if result is None and is_void else self._named(result)
                self.blocks[-1].instructions.append(IRInstruction(name, opcode, text))

    def _named(self, written: IRName | None) -> IRName:
        if isinstance(written, str):
            return written
        slot = next(self._slots)
        self.is_numbered_in_order &= written in (None, slot)
        return slot if written is None else written

    def instructions(self) -> list[IRInstruction]:
        return [instr for block in self.blocks for instr in block.instructions]


def renumbered(text: str, numbers: Mapping[int, int]) -> str:
    def moved(match: re.Match[str]) -> str:
        name = read_name(match[1]) if match[1] else None
        return f"%{numbers[name]}" if isinstance(name, int) and name in numbers else match[0]

    return _LOCAL.sub(moved, text)


def _statements(body: str) -> Iterator[tuple[IRName | None, IRName | None, str]]:
    """Each label, or else each instruction's written result and text. Line breaks may stand anywhere."""
    starts = list(_starts(body))
    for token, end in zip(starts, [*(each.start() for each in starts[1:]), len(body)], strict=False):
        label, result = (read_name(name) if name else None for name in token.group("label", "result"))
        text = body[token.start() if token["word"] else token.end() : end]
        yield label, result, re.sub(r"\s*\n\s*", " ", text.strip())


def _starts(body: str) -> Iterator[re.Match[str]]:
    depth, previous = 0, None
    for token in _TOKEN.finditer(body):
        depth += (token[0] in "({[") - (token[0] in ")}]")
        if not depth and (token["result"] or token["label"] or _is_first_word(token, previous)):
            yield token
        previous = token


def _is_first_word(token: re.Match[str], previous: re.Match[str] | None) -> bool:
    if not (word := token["word"]):
        return False
    if previous is None or previous["label"]:
        return True
    if previous["result"] or previous[0] in (",", *_BEFORE_CALL):
        return False
    starts_line = "\n" in token.string[previous.end() : token.start()]
    return word in _NEVER_OPERANDS or word in _BEFORE_CALL or (starts_line and word not in _CONTINUATIONS)
