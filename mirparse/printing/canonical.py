"""Prints from the model alone, in llc 22's layout."""

import re
from collections.abc import Iterator

from mirparse.model import trivia
from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.module import Module
from mirparse.model.repairs import repaired_statements
from mirparse.model.statements import Instruction
from mirparse.printing import layout
from mirparse.printing.keys import key_texts

Repairs = dict[MachineInstr, Instruction]

_HASH_COMMENT = re.compile(r"#[^\r\n]*")


def module_pieces(module: Module) -> Iterator[str]:
    """The text, a document at a time."""
    yield hash_comments(module.header)
    if module.ir is not None:
        yield f"--- |\n{indented_ir(module.ir, '  ')}{hash_comments(module.comments_after_ir)}...\n"
    else:
        yield hash_comments(module.comments_after_ir)
    yield from map(function_text, module.functions.items)
    yield hash_comments(module.footer)


def indented_ir(ir: str, margin: str) -> str:
    lines = [line and margin + line for line in map(str.rstrip, ir.strip().split("\n"))]
    return "\n".join(lines) + "\n" if lines[0] else ""


def hash_comments(lines: str) -> str:
    return "".join([f"{comment.rstrip()}\n" for comment in _HASH_COMMENT.findall(lines)]) if lines else ""


def function_text(function: MachineFunction) -> str:
    parts = key_texts(function)
    if function.blocks.items or function.body_trivia is not None:
        parts["body"] = f"{layout.BODY_HEADER}\n{body_text(function)}"
    if not function.comments:
        return f"---\n{''.join(parts.values())}...\n"

    # Keys take llc's order but comments keep theirs, since FileCheck reads them in sequence.
    comments, done, pieces = function.comments, 0, []
    last_for = {comment.key: position + 1 for position, comment in enumerate(comments)}
    last_for["..."] = len(comments)
    for key, text in {"---": "---\n", **parts, "...": "...\n"}.items():
        if (upto := last_for.get(key, 0)) > done:
            pieces += [hash_comments(comment.lines) for comment in comments[done:upto]]
            done = upto
        pieces.append(text)
    return "".join(pieces)


def body_text(function: MachineFunction) -> str:
    repairs = repaired_statements(function)
    blocks = "\n".join([block_text(block, repairs) for block in function.blocks.items])
    return _comment_lines(function.body_trivia or "", "  ") + blocks


def block_text(block: MachineBasicBlock, repairs: Repairs) -> str:
    instrs = block.instructions.items
    has_lists = block.stated_successors is not None or block.stated_liveins
    lines = [_header(block), "\n" if has_lists and instrs else "", _comment_lines(block.lead, "    ")]
    heads = block.bundle_heads()
    in_bundle = False
    for instr in instrs:
        text = repairs[instr].text if instr in repairs else instr.statement.text
        if instr.trivia or in_bundle or heads or instr.comment:
            closes = in_bundle and not instr.joined
            lines.append(_between(instr.trivia, in_bundle, closes))
            in_bundle &= not closes
            opens = instr in heads and not in_bundle
            text = "  " * in_bundle + with_comment(text + " {" * opens, instr.comment)
            in_bundle |= opens
        lines.append(f"    {text}\n")
    lines.append(_between(block.tail, in_bundle, in_bundle))
    return "".join(lines)


def with_comment(code: str, comment: str) -> str:
    # No release reads a `;` comment straight after a `/* */` one, but all read a stray comma.
    return f"{code}{',' * code.endswith('*/')} {comment}" if comment else code


def _header(block: MachineBasicBlock) -> str:
    """The label and the lists. A comment stays with its line, or with the label if its list has gone."""
    lines = {"label": block.statement.text}
    if block.stated_successors is not None:
        lines["successors"] = "  " + list_text("successors", block.stated_successors)
    if block.stated_liveins:
        lines["liveins"] = "  " + list_text("liveins", block.stated_liveins)
    above_label = above_lists = ""
    for before, line, _ in block.header:
        if line.comment:
            kind = "label" if line.label else "liveins" if line.successors is None else "successors"
            lines[kind if kind in lines else "label"] += f" {line.comment}"
        if before and line.label:
            above_label = _comment_lines(before, "  ")
        elif before:
            above_lists += _comment_lines(before, "    ")
    label = lines.pop("label")
    return f"{above_label}  {label}\n{above_lists}" + "".join([f"  {line}\n" for line in lines.values()])


def list_text(keyword: str, items: tuple[object, ...]) -> str:
    return f"{keyword}: {', '.join(map(str, items))}".rstrip()


def _comment_lines(text: str, margin: str) -> str:
    comments = text and not text.isspace() and trivia.comments(text)
    return margin + f"\n{margin}".join(comments) + "\n" if comments else ""


def _between(text: str, in_bundle: bool, closes: bool) -> str:
    """The comments between two instructions, and the brace that ends a bundle there."""
    if not in_bundle:
        return _comment_lines(text, "    ")
    lines = []
    for piece in trivia.pieces(trivia.with_braces(text, closes, "}\n")):
        if piece.startswith("}"):
            in_bundle, piece = False, with_comment("}", piece[1:].lstrip())
        lines.append(f"    {'  ' * in_bundle}{piece}\n")
    return "".join(lines)
