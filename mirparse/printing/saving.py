"""Writes a module, but only one that can be read back."""

from mirparse.diagnostics import Fault, MirError, Source
from mirparse.files import StrPath, write_atomically
from mirparse.model.module import Module
from mirparse.printing.unparse import unparse
from mirparse.reading.module import parse


def require_readable(module: Module, text: str, filename: str) -> None:
    """MirError if `text`, the module as written, would not parse, or would say something else."""
    try:
        again = parse(text, filename)
    except MirError as error:
        diagnostic = error.diagnostic
        raise MirError(
            diagnostic._replace(message=f"not written, as the result would be invalid: {error.message}")
        ) from None
    if _outline(again) != _outline(module):  # as when a name holds a comma or a line break
        fault = Fault("not written, as the text would be read back as something else than the model says", 0)
        raise MirError(Source(text, filename).diagnose(fault))


def _outline(module: Module) -> list[object]:
    return [
        [
            [(content.opcode, len(content.operands)) for content in block.content.instructions]
            for block in function.blocks
        ]
        for function in module.functions
    ]


def write(module: Module, path: StrPath) -> None:
    text = unparse(module)
    require_readable(module, text, str(path))
    write_atomically(path, text.encode())
