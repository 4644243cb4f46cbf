"""Reads a block or a function that an edit gives as text."""

from textwrap import dedent

from mirparse.core.block import MachineBasicBlock
from mirparse.core.function import MachineFunction
from mirparse.core.reading.body import BodyReader
from mirparse.core.reading.builder import BodyBuilder
from mirparse.core.reading.errors import Errors
from mirparse.core.reading.module import parse
from mirparse.diagnostics import MirError, Source, invalid


def parse_function(text: str) -> MachineFunction:
    functions = parse(dedent(text), "<text>").functions
    if len(functions) != 1:
        raise invalid("expected one function", 0).within(Source(text, "<text>"))
    return functions.pop()


def parse_block(text: str) -> MachineBasicBlock:
    errors, source = Errors(), Source(text, "<text>")
    blocks = BodyReader(BodyBuilder(source, errors)).read(text, 0, len(text))
    for error in errors.in_llcs_order():
        raise MirError(error)
    if len(blocks) != 1:
        raise invalid("expected one block", 0).within(source)
    return blocks[0]
