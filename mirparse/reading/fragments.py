"""Reads a block or a function that an edit gives as text."""

from textwrap import dedent

from mirparse.diagnostics import Fault
from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.reading.body import BodyReader
from mirparse.reading.builder import BodyBuilder
from mirparse.reading.module import parse
from mirparse.reading.problems import Problems
from mirparse.syntax.fragments import located


def read_function(text: str) -> MachineFunction:
    functions = parse(dedent(text), "<text>").functions
    if len(functions) != 1:
        raise located(Fault("expected one function", 0), text)
    return functions.pop()


def read_block(text: str) -> MachineBasicBlock:
    problems = Problems()
    blocks = BodyReader(BodyBuilder(None, problems)).read(text, 0, len(text))
    if problems.found or len(blocks) != 1:
        raise located(problems.first() if problems.found else Fault("expected one block", 0), text)
    return blocks[0]
