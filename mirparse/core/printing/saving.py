"""Prints a module for a file, but only if the text can be read back."""

from collections import Counter
from dataclasses import replace

from mirparse.core.module import Module
from mirparse.core.printing.unparse import unparse
from mirparse.core.reading.module import parse_partial
from mirparse.diagnostics import Diagnostic, MirError, Source, Span


def checked_text(module: Module, filename: str) -> str:
    """The module as written. MirError if that text has a new error, or says something else."""
    text = unparse(module)
    if text == module.original_text:
        return text
    again, errors = parse_partial(text, filename)
    if added := Counter(each.code for each in errors) - Counter(each.code for each in module._errors):
        error = next(each for each in errors if each.code in added)
        raise MirError(
            replace(error, message=f"not written, as the result would be invalid: {error.message}")
        )
    if _outline(again) != _outline(module):  # as when a name holds a comma or a line break
        message = "not written, as the text would be read back as something else than the model says"
        raise MirError(Diagnostic("not-written", message, Span(Source(text, filename))))
    return text


def _outline(module: Module) -> list[object]:
    return [
        [
            [(instr._content.opcode, len(instr._content.operands)) for instr in block._instructions._items]
            for block in function._blocks._items
        ]
        for function in module.functions
    ]
