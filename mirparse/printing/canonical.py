"""Prints from the model alone, in llc 22's layout."""

import re
from collections.abc import Iterator

from mirparse.model import trivia
from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.module import Module
from mirparse.model.rewriting import repaired_statements
from mirparse.model.statements import Instruction
from mirparse.printing import layout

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
    parts = {key: layout.entry(key, tree, 0) + "\n" for key, tree in function.encode().items()}
    if function.blocks.items or function.body_trivia is not None:
        parts["body"] = f"{layout.BODY_HEADER}\n{body_text(function)}"
    if not function.comments:
        return f"---\n{''.join(parts.values())}...\n"

    # Keys take llc's order but comments keep theirs, since FileCheck reads them in sequence.
    comments, done, pieces = function.comments, 0, []
    last_for = {comment.key: position + 1 for position, comment in enumerate(comments)} | {
        "...": len(comments)
    }
    for key, text in {"---": "---\n", **parts, "...": "...\n"}.items():
        upto = max(done, last_for.get(key, 0))
        pieces += [*(hash_comments(comment.lines) for comment in comments[done:upto]), text]
        done = upto
    return "".join(pieces)


def body_text(function: MachineFunction) -> str:
    repairs = repaired_statements(function)
    blocks = "\n".join([block_text(block, repairs) for block in function.blocks.items])
    return _comment_lines(function.body_trivia or "", "  ") + blocks


def block_text(block: MachineBasicBlock, repairs: Repairs) -> str:
    lines = _header(block)
    instrs = block.instructions.items
    has_lists = block.stated_successors is not None or block.stated_liveins
    if has_lists and instrs:
        lines.append("\n")
    lines.append(_comment_lines(block.lead, "    "))
    in_bundle = False
    for position, instr in enumerate(instrs, 1):
        if instr.trivia or in_bundle:
            closes = in_bundle and not instr.bundled
            lines.append(_between(instr.trivia, in_bundle, closes))
            in_bundle &= not closes
        text = str(repairs.get(instr, instr.statement) if repairs else instr.statement)
        opens = not in_bundle and (
            (position < len(instrs) and instrs[position].bundled) or instr in block.empty_bundles
        )
        if opens or in_bundle or instr.comment:
            text = "  " * in_bundle + with_comment(text + " {" * opens, instr.comment)
            in_bundle |= opens
        lines.append(f"    {text}\n")
    lines.append(_between(block.tail, in_bundle, in_bundle))
    return "".join(lines)


def with_comment(code: str, comment: str) -> str:
    # No release reads a `;` comment straight after a `/* */` one, but all read a stray comma.
    return f"{code}{',' * code.endswith('*/')} {comment}" if comment else code


def _header(block: MachineBasicBlock) -> list[str]:
    lists = {}
    if block.stated_successors is not None:
        lists["successors"] = block.stated_successors
    if block.stated_liveins:
        lists["liveins"] = block.stated_liveins  # type: ignore[assignment]
    above_label = above_lists = ""
    comments = {"label": "", "successors": "", "liveins": ""}
    for before, line, _ in block.header:
        if line.label:
            above_label = before
        else:
            above_lists += before
        if line.comment:
            kind = "label" if line.label else "liveins" if line.successors is None else "successors"
            kind = kind if kind in lists else "label"
            comments[kind] = f"{comments[kind]} {line.comment}".lstrip()
    return [
        _comment_lines(above_label, "  "),
        f"  {with_comment(str(block.statement), comments['label'])}\n",
        _comment_lines(above_lists, "    "),
        *(f"    {with_comment(list_text(name, items), comments[name])}\n" for name, items in lists.items()),
    ]


def list_text(keyword: str, items: tuple[object, ...]) -> str:
    return f"{keyword}: {', '.join(map(str, items))}".rstrip()


def _comment_lines(text: str, margin: str) -> str:
    return "".join([f"{margin}{comment}\n" for comment in trivia.comments(text)]) if text.strip() else ""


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
