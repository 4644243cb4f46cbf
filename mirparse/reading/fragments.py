"""Reads the pieces of MIR that an edit can be given as."""

from textwrap import dedent
from typing import Any

from mirparse.diagnostics import Fault, MirError, Source
from mirparse.model.block import MachineBasicBlock
from mirparse.model.instruction import MachineInstr
from mirparse.reading.body import BodyReader
from mirparse.reading.module import parse
from mirparse.reading.problems import Problems
from mirparse.syntax import parser
from mirparse.syntax.lines import SeveralStatements, lines


def read_fragment(what: str, text: str) -> Any:
    """`what` is 'function', 'block', 'instruction', or a start rule of the grammar."""
    try:
        match what:
            case "function":
                functions = parse(dedent(text), "<text>").functions
                if len(functions) != 1:
                    raise Fault("expected one function", 0)
                return functions.pop()
            case "block":
                return _block(text)
            case "instruction":
                return _instruction(text)
        return parser.parse(what, text)
    except Fault as fault:
        raise MirError(Source(text, "<text>").diagnose(fault)) from None


def _instruction(text: str) -> MachineInstr:
    try:
        line = lines[text] if "\n" not in text.strip() else None
    except SeveralStatements:
        line = None
    if not line or not line.instruction or line.opens_bundle:
        raise Fault("expected one instruction", 0)
    instr = MachineInstr(line.instruction.opcode)
    instr.statement, instr.comment = line.instruction, line.comment
    return instr


def _block(text: str) -> MachineBasicBlock:
    problems = Problems()
    blocks = BodyReader(None, problems).read(text, 0, len(text))
    if problems.found:
        raise problems.first()
    if len(blocks) != 1:
        raise Fault("expected one block", 0)
    return blocks[0]
