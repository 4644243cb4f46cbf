"""Prints any node of the model."""

from collections.abc import Iterator

from mirparse.core import comments
from mirparse.core.block import MachineBasicBlock
from mirparse.core.function import MachineFunction
from mirparse.core.instruction import MachineInstr
from mirparse.core.keys import Record
from mirparse.core.module import Module
from mirparse.core.printing import canonical as llc_layout
from mirparse.core.printing import written, written_body
from mirparse.core.printing.repairs import repairs_in
from mirparse.core.split_module import SplitModule
from mirparse.core.written import newline_at
from mirparse.memo import collector_paused
from mirparse.syntax.patching import with_comment
from mirparse.values.base import Value

Printable = Module | MachineFunction | MachineBasicBlock | MachineInstr | Record | Value


def unparse(node: Printable, *, canonical: bool = False) -> str:
    """MIR text for any node: as written with edits in place, or `canonical`, in llc 22's layout."""
    if isinstance(node, Value):
        return node.text
    if isinstance(node, Module):
        with collector_paused():
            return "".join(pieces(node, canonical))
    if isinstance(node, Record) and not isinstance(node, MachineFunction):
        return str(node)
    if not isinstance(node, MachineFunction | MachineBasicBlock | MachineInstr):
        raise TypeError(f"cannot print a {type(node).__name__} as MIR")
    return _canonical_part(node) if canonical else _written_part(node)


def pieces(module: Module, canonical: bool) -> Iterator[str]:
    """The same text as `unparse` gives, a document at a time."""
    if module.is_ir_test:
        return iter([module.ir or ""])
    if isinstance(module, SplitModule):
        return _split_pieces(module, canonical)
    if canonical:
        return llc_layout.module_pieces(module)
    return written.module_pieces(module)


def _split_pieces(module: SplitModule, canonical: bool) -> Iterator[str]:
    yield module.header
    for part, gap in zip(module.parts, module._gaps, strict=True):
        yield from pieces(part, canonical)
        yield comments.spelled(gap)
    yield module.footer


def _canonical_part(node: MachineFunction | MachineBasicBlock | MachineInstr) -> str:
    if isinstance(node, MachineFunction):
        return llc_layout.function_text(node)
    if isinstance(node, MachineInstr):
        return with_comment(str(node), node.comment)
    return _dedented(llc_layout.block_text(node, repairs_in(node)))


def _written_part(node: MachineFunction | MachineBasicBlock | MachineInstr) -> str:
    if isinstance(node, MachineFunction):
        return written.function_text(node)
    if isinstance(node, MachineInstr):
        return written_body.BodyPrinter(None, {}, 0, "\n").instruction(node, False, "").strip()
    header = node._written.header
    newline = newline_at(header[0].line if header else None, node.function)
    printer = written_body.BodyPrinter(node.function, repairs_in(node), 2, newline)
    printer.block(node)
    return _dedented("".join(printer.pieces))


def _dedented(text: str) -> str:
    import textwrap  # few runs print a block alone

    return textwrap.dedent(text)
