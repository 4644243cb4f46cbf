"""Prints a module for a file, but only if the text can be read back."""

from collections import Counter
from dataclasses import replace
from itertools import compress
from operator import is_not

from mirparse.core.module import Module
from mirparse.core.printing.unparse import unparse
from mirparse.core.reading.module import parse_partial
from mirparse.diagnostics import Diagnostic, MirError, Source, Span
from mirparse.values.statements import Instruction


def checked_text(module: Module, filename: str) -> str:
    """The module as written. MirError if that text has a new error, or says something else."""
    text = unparse(module)
    if text == module.original_text:
        return text
    skipped = set(module.skipped_functions)
    is_read = (lambda name: name not in skipped) if skipped else None
    again, errors = parse_partial(text, filename, only=is_read)
    if added := Counter(each.code for each in errors) - Counter(each.code for each in module._errors):
        error = next(each for each in errors if each.code in added)
        raise MirError(
            replace(error, message=f"not written, as the result would be invalid: {error.message}")
        )
    if not _has_same_outline(again, module):  # as when a name holds a comma or a line break
        message = "not written, as the text would be read back as something else than the model says"
        raise MirError(Diagnostic("not-written", message, Span(Source(text, filename))))
    return text


def _has_same_outline(first: Module, second: Module) -> bool:
    """The same blocks, with instructions of the same opcodes and as many operands."""
    if _block_sizes(first) != _block_sizes(second):
        return False
    olds, news = _contents(first), _contents(second)
    changed = compress(zip(olds, news, strict=True), map(is_not, olds, news))  # equal lines share one value
    return all(a.opcode == b.opcode and len(a.operands) == len(b.operands) for a, b in changed)


def _block_sizes(module: Module) -> list[list[int]]:
    return [[len(block._instructions._items) for block in each._blocks._items] for each in module.functions]


def _contents(module: Module) -> list[Instruction]:
    blocks = (block for function in module.functions for block in function._blocks._items)
    return [instr._content for block in blocks for instr in block._instructions._items]
