"""Cuts a line of MIR into the pieces that the page colours, links and marks."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from mirparse.demangling import demangled
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate
from mirparse.values.memory import MemoryOperand
from mirparse.values.operands import BlockRef, GlobalAddress, Immediate, TypedImmediate
from mirparse.values.references import referent
from mirparse.values.registers import NO_REGISTER, RegisterOperand
from mirparse.values.statements import Instruction, Label, LiveIn, Successor

Kind = Literal["plain", "aside", "opcode", "label", "register", "slot", "block", "number", "symbol", "memory"]


class Token(NamedTuple):
    """In `killed %7:gr32` the `text` is `%7`, and the rest stands `before` and `after` it."""

    kind: Kind
    text: str
    before: str = ""
    after: str = ""
    ref: str | None = None  # what it names, such as '%stack.2'
    role: Literal["def", "use"] | None = None  # for a stack slot, a store or a load
    is_operand: bool = False  # or a memory operand
    tip: str = ""  # such as the source's name for a mangled symbol


def instruction_tokens(instruction: Instruction, margin: str, end: str = "") -> Iterator[Token]:
    """Each operand is looked for in the printed line, so that the tokens spell just that line."""
    text, at, defs = instruction.text, 0, instruction.leading_defs()
    opcode = Token("opcode", instruction.opcode)
    values = [*map(_operand, instruction.operands[defs:]), *map(_access, instruction.memory_operands)]
    leading = [_operand(each, is_leading=True) for each in instruction.operands[:defs]]
    yield Token("plain", margin)
    for token in (*leading, opcode, *values):
        spelled = token.before + token.text + token.after
        flags_width = sum(len(flag) + 1 for flag in instruction.flags) if token is opcode else 0
        start = text.index(spelled, at + flags_width)
        if start > at:
            is_punctuation = token is opcode or start - at <= len(" :: ")  # and flags, but no attributes
            yield Token("plain" if is_punctuation else "aside", text[at:start])
        yield token
        at = start + len(spelled)
    if at < len(text) or end:
        yield Token("aside", text[at:] + end)


def _operand(operand: Value, is_leading: bool = False) -> Token:
    text = operand.text
    if isinstance(operand, RegisterOperand):
        text = text.removeprefix("def ") if is_leading else text
        if operand.register == NO_REGISTER:
            return Token("aside", text, is_operand=True)
        before, name, after = text.partition(operand.register.text)
        return Token("register", name, before, after, name, "def" if operand.is_def else "use", True)
    if ref := referent(operand):
        return Token("block" if isinstance(operand, BlockRef) else "slot", text, ref=ref, is_operand=True)
    if isinstance(operand, GlobalAddress) and (name := demangled(str(operand.name))) != str(operand.name):
        return Token("symbol", text, is_operand=True, tip=name)
    is_number = isinstance(operand, Immediate | TypedImmediate | FloatImmediate)
    return Token("number" if is_number else "symbol", text, is_operand=True)


def _access(access: MemoryOperand) -> Token:
    if access.pointer and (ref := referent(access.pointer)):
        before, name, after = access.text.partition(access.pointer.text)
        return Token("slot", name, before, after, ref, "def" if access.is_store else "use", True)
    return Token("memory", access.text, is_operand=True)


def label_tokens(label: Label) -> Iterator[Token]:
    name = label.spelled_id()
    yield Token("label", name, after=label.text.removeprefix(name), ref=f"%bb.{label.number}")


def list_tokens(head: str, items: Sequence[Successor | LiveIn]) -> Iterator[Token]:
    """Of a `successors:` or a `liveins:` line."""
    yield Token("aside", f"  {head}")
    for position, item in enumerate(items):
        name = (item.block if isinstance(item, Successor) else item.register).text
        yield Token("plain", ", " if position else " ")
        kind: Kind = "block" if isinstance(item, Successor) else "register"
        yield Token(kind, name, after=item.text.removeprefix(name), ref=name)
