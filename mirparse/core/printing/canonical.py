"""Prints from the model alone, in llc 22's layout."""

import re
from collections.abc import Iterator
from itertools import count, pairwise
from operator import attrgetter

from mirparse.container import layout
from mirparse.container.nodes import BlockScalar
from mirparse.container.scalars import in_pieces
from mirparse.core import body_trivia, comments
from mirparse.core.block import MachineBasicBlock
from mirparse.core.comments import Trivia
from mirparse.core.function import MachineFunction
from mirparse.core.module import Module
from mirparse.core.printing.keys import key_texts
from mirparse.core.printing.repairs import Repairs, repairs_of
from mirparse.syntax.patching import with_comment
from mirparse.values.base import Value

_HASH_COMMENT = re.compile(r"#[^\r\n]*")
_is_bundled = attrgetter("_joined")


def module_pieces(module: Module) -> Iterator[str]:
    """The text, a document at a time."""
    module.require_whole()
    yield hash_comments(module._header)
    after_ir = "".join(hash_comments(run.trivia) for run in module._written.comments)
    if indented := _indented_ir(module):
        yield from ir_document(indented, after_ir, is_indented=True)
    else:
        yield from [after_ir] if module.ir is None else ir_document(module.ir, after_ir)
    yield from map(function_text, module.functions)
    yield hash_comments(module._footer)


def bundle_heads(block: MachineBasicBlock) -> frozenset[object]:
    """The instructions that are followed by `{`."""
    instrs, empty = block._instructions._items, block._written.empty_bundles
    if not any(map(_is_bundled, instrs)):
        return empty
    return empty.union(
        instr for instr, following in pairwise(instrs) if following._joined and not instr._joined
    )


def ir_document(ir: str, comments_after: str = "", is_indented: bool = False) -> Iterator[str]:
    yield "--- |\n" + "  " * is_indented
    ir = ir.strip()
    for piece in in_pieces(ir, 0, len(ir)):
        lines = map(str.rstrip, piece.removesuffix("\n").split("\n"))
        yield "\n".join(lines if is_indented else [line and f"  {line}" for line in lines]) + "\n"
    yield f"{comments_after}...\n"


def _indented_ir(module: Module) -> str | None:
    """The IR's lines in the file, if they are untouched and have llc's margin already."""
    ir = module._ir
    if not (ir and ir.is_as_read and ir.span and isinstance(node := ir.given, BlockScalar)):
        return None
    if node.indent != 2 or node.folded:
        return None
    lines = ir.span.source.text[ir.span.start + node.header_width : ir.span.end].strip()
    return None if "\r" in lines else lines


def hash_comments(trivia: Trivia) -> str:
    lines = comments.spelled(trivia)
    return "".join([f"{comment.rstrip()}\n" for comment in _HASH_COMMENT.findall(lines)]) if lines else ""


def function_text(function: MachineFunction) -> str:
    function._require_whole()
    parts = key_texts(function)
    if function._blocks._items or function._written.empty_body is not None:
        parts["body"] = f"{layout.BODY_HEADER}\n{body_text(function)}"
    if not (runs := function._written.comments):
        return f"---\n{''.join(parts.values())}...\n"

    # Keys take llc's order but comments keep theirs, since FileCheck reads them in sequence.
    done, pieces = 0, []
    last_for = {run.key: position + 1 for position, run in enumerate(runs)}
    last_for["..."] = len(runs)
    for key, text in {"---": "---\n", **parts, "...": "...\n"}.items():
        if (upto := last_for.get(key, 0)) > done:
            pieces += [hash_comments(run.trivia) for run in runs[done:upto]]
            done = upto
        pieces.append(text)
    return "".join(pieces)


def body_text(function: MachineFunction) -> str:
    repairs = repairs_of(function)
    blocks = "\n".join([block_text(block, repairs) for block in function._blocks._items])
    return _indented(_comment_lines(function._written.empty_body or ""), "  ") + blocks


def block_text(block: MachineBasicBlock, repairs: Repairs) -> str:
    has_gap = block._instructions._items and (
        block._successors is not None or block._liveins or block._other_lists
    )
    return _header(block) + ("\n" if has_gap else "") + _indented(_code_lines(block, repairs), "    ")


def _code_lines(block: MachineBasicBlock, repairs: Repairs) -> list[str]:
    written, heads, in_bundle = block._written, bundle_heads(block), False
    lines = _comment_lines(written.lead)
    for instr in block._instructions._items:
        content = repairs.get(instr, instr._content) if repairs else instr._content
        text = content._text or content.text
        if instr._above or heads or instr._comment:
            closes = in_bundle and not instr._joined
            lines += _between(instr._above, in_bundle, closes)
            in_bundle &= not closes
            opens = instr in heads and not in_bundle
            text = "  " * in_bundle + with_comment(text + " {" * opens, instr._comment)
            in_bundle |= opens
        lines.append(text)
    return lines + _between(written.tail, in_bundle, in_bundle)


def _header(block: MachineBasicBlock) -> str:
    """The label and the lists."""
    for header in block._written.header:
        if header.comment or header.above or header.line.listing:
            return _commented_header(block)
    text = f"  {block._label._text or block._label.text}\n"
    if block._successors is not None:
        text += _list_text("    successors:", block._successors) + "\n"
    return f"{text}{_list_text('    liveins:', block._liveins)}\n" if block._liveins else text


def _commented_header(block: MachineBasicBlock) -> str:
    """A comment stays with its line, or with the label if its list has gone."""
    lines = {"label": block._label.text}
    if block._successors is not None:
        lines["successors"] = _list_text("  successors:", block._successors)
    if block._liveins:
        lines["liveins"] = _list_text("  liveins:", block._liveins)
    lines |= {str(number): f"  {each}" for number, each in enumerate(block._other_lists)}
    others = map(str, count())
    above_label = above_lists = ""
    for header in block._written.header:
        before, line = header.above, header.line
        known = "label" if line.label else "liveins" if line.successors is None else "successors"
        kind = next(others) if line.listing else known
        if header.comment:
            lines[kind if kind in lines else "label"] += f" {header.comment}"
        if before and line.label:
            above_label = _indented(_comment_lines(before), "  ")
        elif before:
            above_lists += _indented(_comment_lines(before), "    ")
    label = lines.pop("label")
    return f"{above_label}  {label}\n{above_lists}" + "".join([f"  {line}\n" for line in lines.values()])


def _list_text(text: str, items: tuple[Value, ...]) -> str:
    separator = " "
    for item in items:
        text += separator + (item._text or item.text)
        separator = ", "
    return text


def _indented(lines: list[str], margin: str) -> str:
    return margin + f"\n{margin}".join(lines) + "\n" if lines else ""


def _comment_lines(trivia: Trivia) -> list[str]:
    return [] if isinstance(trivia, str) else body_trivia.comment_texts(comments.spelled(trivia))


def _between(trivia: Trivia, in_bundle: bool, closes: bool) -> list[str]:
    """The comments between two instructions, and the brace that ends a bundle there."""
    if not in_bundle:
        return _comment_lines(trivia)
    lines = []
    for piece in body_trivia.pieces(body_trivia.with_braces(comments.spelled(trivia), closes, "}\n")):
        if piece.startswith("}"):
            in_bundle, piece = False, with_comment("}", piece[1:].lstrip())
        lines.append("  " * in_bundle + piece)
    return lines
