"""Reads a line from its pieces, most of which other lines have had.

The line is cut where llc puts its separators, which is only a guess. The grammar reads each piece by
itself, or between stand-ins for its neighbours. If it takes them all, they mean the same side by side,
as it is context-free. If not, the line is read whole.
"""

import re
from collections.abc import Callable
from dataclasses import fields
from operator import attrgetter
from typing import Any

from mirparse.diagnostics import MirError, invalid
from mirparse.memo import Memo
from mirparse.syntax import numbers
from mirparse.syntax.build_lines import READ_BY_OPCODE, needs_context
from mirparse.syntax.build_memory import memory_operand
from mirparse.syntax.lexer import Tokens
from mirparse.syntax.line import Line
from mirparse.syntax.parser import Parser
from mirparse.syntax.shapes import Shapes
from mirparse.values.base import maker
from mirparse.values.memory import IRValue, MemoryOperand, PseudoSource
from mirparse.values.operands import Immediate, Operand
from mirparse.values.references import REFERENCE_KINDS
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import NO_ATTRIBUTES, Attributes, Instruction, Label

Read = Callable[[str], Any]  # gives None for text that the grammar refuses, or that means nothing by itself

_LONGEST = 2000  # characters of a line
_SPACE = " \t\r\n"
_NUMBERED_LABEL = re.compile(rf"bb\.([0-9]{{1,{numbers.SHORT - 1}}}) (.*)")
_ADDRESS = re.compile(r"\) ((?:from|into|on) [^,)]*+)")
_ANY_ADDRESS = "from", PseudoSource("stack"), 0

_instruction, _label, _memory_operand = maker(Instruction), maker(Label), maker(MemoryOperand)
_after_number = attrgetter(*[field.name for field in fields(Label)][1:])
_ACCESS_FIELDS = [field.name for field in fields(MemoryOperand) if field.name not in ("pointer", "offset")]
_before_address = attrgetter(*_ACCESS_FIELDS[: _ACCESS_FIELDS.index("align")])
_after_address = attrgetter(*_ACCESS_FIELDS[_ACCESS_FIELDS.index("align") :])


class Pieces:
    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.new = 0  # how many pieces of the last line had not been seen before
        self._alone = {
            rule: self._reader(rule) for rule in ("instruction", "operand", "memory_operand", "label")
        }
        self._definition, self._address, self._option, self._successor, self._livein = (
            _remembering(self._reader(rule))
            for rule in ("definition", "address", "memory_option", "successor", "livein")
        )
        self._definitions = _remembering(self._read_definitions)
        self._right_side = _remembering(self._read_right_side)
        self._operand = _remembering(self._read_operand)
        self._plain: set[str] = set()  # operands that claim nothing
        self._operation = _remembering(self._read_operation)
        self._attributes = _remembering(self._read_attributes)
        self._block_attributes = _remembering(self._read_block_attributes)
        self._access = _remembering(self._read_access)
        self._kind_of_access = _remembering(self._read_kind_of_access)
        self._options = _remembering(self._read_options)

    def line(self, text: str) -> Line | None:
        """Reads a line from its cached pieces. None if it cannot be cut so, and must be parsed whole."""
        self.new, code, comment = 0, text.strip(_SPACE), ""
        if len(code) > _LONGEST or self.parser.whole:  # such a token may hold a separator
            return None
        if ";" in code:
            code, comment = code[: (at := code.index(";"))].rstrip(_SPACE), code[at:]
            if not comment.isprintable():
                return None
        if code.startswith(("bb.", "successors: ", "liveins: ")):
            return self._header_line(text, code, comment)
        code, _, access = code.partition(" :: ")
        defined, _, code = code.rpartition(" = ")
        defs = self._definitions(defined) if defined else ()
        accesses = (self._access(access),) if access else ()
        if defs is None or not (found := self._right_side(code)) or (accesses and not accesses[0]):
            return None
        opcode, uses, flags, attributes, claims = found
        if accesses and type(accesses[0].pointer) is not IRValue:
            claims += (accesses[0].pointer,)
        instruction = _instruction(opcode, defs + uses, flags, attributes, accesses)
        return Line(text, self.parser, instruction, comment, defs + claims)

    def _read_definitions(self, text: str) -> tuple[Operand, ...] | None:
        defs = tuple(map(self._definition, text.split(", ")))
        return defs if all(defs) else None

    def _read_right_side(self, code: str) -> Any:
        """From the flags to the attributes: the opcode, operands, flags, attributes and claims."""
        words, _, code = code.partition(" ")
        while code and words.islower():  # flags, and the opcode is still to come
            word, _, code = code.partition(" ")
            words += f" {word}"
        attributes, texts = NO_ATTRIBUTES, []
        if code:
            if ", debug-" in code:
                code, attributes = code[: (at := code.index(", debug-"))], self._attributes(code[at + 2 :])
            texts = code.split(", ")
        operands = tuple(map(self._operand, texts))
        if not ((operation := self._operation(words)) and attributes and all(operands)):
            return None
        claims = () if self._plain.issuperset(texts) else operands
        return operation.opcode, operands, operation.flags, attributes, claims

    def _read_operand(self, text: str) -> Any:
        found = self._alone["operand"](text)
        if type(found) is RegisterOperand:
            is_plain = not (found.class_or_bank or found.type)
        else:
            is_plain = type(found) not in REFERENCE_KINDS
        if is_plain and len(self._plain) < 1 << 14:
            self._plain.add(text)
        return found

    def _read_operation(self, words: str) -> Instruction | None:
        """Flags and an opcode."""
        found: Instruction | None = self._alone["instruction"](f"%0 = {words} 0")
        is_bare = found and found.operands[1:] == (Immediate(0),) and words.rpartition(" ")[2] == found.opcode
        return found if found and is_bare and found.opcode not in READ_BY_OPCODE else None

    def _read_attributes(self, text: str) -> Attributes | None:
        found: Instruction | None = self._alone["instruction"](f"COPY 0, {text}")
        return found.attributes if found and len(found.operands) == 1 and "::" not in text else None

    # Labels and lists

    def _header_line(self, text: str, code: str, comment: str) -> Line | None:
        line = Line(text, self.parser, None, comment)
        keyword, _, items = code.partition(": ")
        if keyword == "successors":
            line.successors = tuple(map(self._successor, items.split(", ")))
            return line if all(line.successors) else None
        if keyword == "liveins":
            line.liveins = tuple(map(self._livein, items.split(", ")))
            return line if all(line.liveins) else None
        if (label := _NUMBERED_LABEL.fullmatch(code)) and (rest := self._block_attributes(label[2])):
            line.label = _label(int(label[1]), *rest)
            return line
        return None

    def _read_block_attributes(self, text: str) -> Any:
        found = self._alone["label"](f"bb.0 {text}")
        return found and _after_number(found)

    # Memory operands

    def _read_access(self, text: str) -> Any:
        """Reads a memory operand in parts, unless it has quotes, which could hold anything."""
        if len(cut := _ADDRESS.split(text)) == 3 and '"' not in text and "`" not in text:
            address, options = self._address(cut[1]), self._options(cut[2])
            if address and options and (kind := self._kind_of_access(f"{cut[0]}) {address[0]}")):
                return _memory_operand(*kind[:3], *address[1:], *kind[3:], *options)
        return self._alone["memory_operand"](text)

    def _read_kind_of_access(self, text: str) -> Any:
        """Reads a memory operand's flags, access and size: all before `from`, `into` or `on`."""
        found = self._alone["memory_operand"](f"{text} stack)")
        return found and _before_address(found)

    def _read_options(self, text: str) -> Any:
        """From the end of the address to the closing parenthesis."""
        rest, *texts = text.removesuffix(")").split(", ")
        if rest or not text.endswith(")") or not all(options := [*map(self._option, texts)]):
            return None
        return _after_address(
            memory_operand((True, False), None, address=_ANY_ADDRESS, memory_options=options)
        )

    # Asking the grammar

    def _reader(self, rule: str) -> Read:
        by_shape = Shapes(self.parser, rule, self._tokens).read

        def read(piece: str) -> Any:
            self.new += 1
            try:
                found = by_shape(piece) or self.parser.evaluate(rule, self._tokens(piece))
            except MirError:
                return None
            return None if needs_context((found,)) else found

        return read

    def _tokens(self, piece: str) -> Tokens:
        """Refuses a comment, and a name whose end depends on what follows it."""
        tokens = self.parser.lexer.tokens(f"{piece};")
        if tokens[-1] != ";" or "/*" in piece or '!"' in piece:
            raise invalid("")
        return tokens[:-1]


def _remembering(read: Read) -> Read:
    return Memo(read, capacity=1 << 14).__getitem__
