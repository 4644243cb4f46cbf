"""Cuts a line of MIR into the pieces that the page colours, links and marks."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeVar

from mirparse.demangling import demangled
from mirparse.values.base import Value
from mirparse.values.floats import FloatImmediate
from mirparse.values.memory import MemoryOperand
from mirparse.values.operands import BlockRef, GlobalAddress, Immediate, TypedImmediate
from mirparse.values.references import referent
from mirparse.values.registers import NO_REGISTER, RegisterOperand
from mirparse.values.statements import Instruction, Label, LiveIn, Successor

K = TypeVar("K", bound=Hashable)
Kind = Literal[
    "plain", "aside", "excess", "opcode", "label", "register", "slot", "block", "number", "symbol", "memory"
]


class Numbering(dict[K, int]):
    """Gives each key the next number when it is first looked up."""

    def __missing__(self, key: K) -> int:
        number = self[key] = len(self)
        return number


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


class Cutter:
    """Gives each distinct token a number. Most operands stand on many lines, and are cut only once."""

    def __init__(self) -> None:
        self.tokens = Numbering[Token]()
        self._values: dict[str, int] = {}  # by an operand's text
        self._leading: dict[str, int] = {}  # likewise, left of `=`
        self._words: dict[tuple[Kind, str], int] = {}

    def instruction(self, instruction: Instruction, margin: str, end: str) -> list[int]:
        """Each operand is looked for in the printed line, so that the tokens spell just that line."""
        text, word = instruction.text, self._word
        operands, defs = instruction.operands, instruction.leading_defs()
        comma = word("plain", ", ")
        tokens, at = [word("plain", margin)], 0
        for operand in operands[:defs]:
            spelled = operand.text.removeprefix("def ")
            if spelled not in self._leading:
                self._leading[spelled] = self.tokens[_operand(operand, is_leading=True)]
            tokens += (comma, self._leading[spelled]) if at else (self._leading[spelled],)
            at += len(spelled) + len(", ") * (at > 0)
        if defs or instruction.flags:
            width = len(" = ") * (defs > 0) + sum(len(flag) + 1 for flag in instruction.flags)
            tokens.append(word("plain", text[at : at + width]))
            at += width
        tokens.append(word("opcode", instruction.opcode))
        at += len(instruction.opcode)
        known = self._values
        for value in (*operands[defs:], *instruction.memory_operands):
            spelled = value.text
            if spelled not in known:
                known[spelled] = self.tokens[
                    _access(value) if type(value) is MemoryOperand else _operand(value)
                ]
            start = text.index(spelled, at)
            if (gap := text[at:start]) == ", ":
                tokens += comma, known[spelled]
            else:  # anything longer has attributes in it
                tokens += word("plain" if len(gap) <= len(" :: ") else "aside", gap), known[spelled]
            at = start + len(spelled)
        if rest := text[at:] + end:
            tokens.append(word("aside", rest))
        return tokens

    def _word(self, kind: Kind, text: str) -> int:
        if (number := self._words.get((kind, text))) is None:
            number = self._words[kind, text] = self.tokens[Token(kind, text)]
        return number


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


def list_tokens(head: str, items: Sequence[Value]) -> Iterator[Token]:
    """Of a `successors:` or a `liveins:` line, or another of their kind."""
    yield Token("aside", f"  {head}")
    for position, item in enumerate(items):
        yield Token("plain", ", " if position else " ")
        if not isinstance(item, Successor | LiveIn | RegisterOperand):
            yield Token("plain", item.text)
            continue
        name = (item.block if isinstance(item, Successor) else item.register).text
        kind: Kind = "block" if isinstance(item, Successor) else "register"
        yield Token(kind, name, after=item.text.removeprefix(name), ref=name)
