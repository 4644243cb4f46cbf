"""Prints a file as it was written: untouched text byte for byte, and edits in place."""

import re
from collections.abc import Iterator

from mirparse import alignment
from mirparse.container import scalars
from mirparse.container.nodes import BlockScalar, Document, Mapping
from mirparse.diagnostics import LINE_BREAK, Fault
from mirparse.model.function import MachineFunction
from mirparse.model.keys import TREE
from mirparse.model.module import Module
from mirparse.printing import canonical, layout
from mirparse.printing.patch_keys import KeyPatcher
from mirparse.printing.patch_line import apply
from mirparse.printing.written_body import BodyPrinter
from mirparse.reading.keys import KeyReader
from mirparse.reading.module import parse


def newline_of(text: str, start: int = 0) -> str:
    found = LINE_BREAK.search(text, start) or LINE_BREAK.search(text)
    return found[0] if found else "\n"


def module_pieces(module: Module) -> Iterator[str]:
    """The text, a document at a time."""
    if module.source is None:
        yield from canonical.module_pieces(module)
        return
    newline = newline_of(module.source.text)
    yield (last := module.header)
    closed, end = True, -1
    for document, piece, is_native in _documents(module, newline):
        in_place = document is not None and is_native and document.start == end
        if not in_place and last.strip("\ufeff") and not last.endswith(("\r", "\n")):
            yield newline
        if not in_place and document and not closed and not re.search(r"(?:^|[\r\n])---", piece):
            yield f"---{newline}"
        yield (last := piece if is_native else LINE_BREAK.sub(newline, piece))
        closed, end = (document.closed, document.end) if document else (True, -1)
    if (
        module.footer
        and end + len(module.footer) != len(module.source.text)
        and not last.endswith(("\r", "\n"))
    ):
        yield newline
    yield module.footer


def _documents(module: Module, newline: str) -> Iterator[tuple[Document | None, str, bool]]:
    """Each document's text, with where it was read from and whether that was this module's file."""
    if module.ir is not None:
        yield module.ir_document, _ir_text(module, newline), True
    elif module.comments_after_ir:
        yield None, canonical.hash_comments(module.comments_after_ir), False
    for function in module.functions.items:
        yield function.document, function_text(function, newline), function.source is module.source


def _ir_text(module: Module, newline: str) -> str:
    assert module.source and module.ir is not None
    text, document = module.source.text, module.ir_document
    if document is None:
        return f"--- |\n{canonical.indented_ir(module.ir, '  ')}...\n".replace("\n", newline)
    node, start = document.node, document.node_start
    assert isinstance(node, BlockScalar)
    old = scalars.block_value(text, start, node)
    if module.ir == old:
        return text[document.start : document.end]
    first, end = start + node.header_width, start + node.width
    written = re.findall(r"[^\r\n]*(?:\r?\n|\r)", text[first:end])
    old_lines, new_lines = old.split("\n")[:-1], module.ir.rstrip("\n").lstrip(" ").split("\n")
    lines = [(line and " " * node.indent + line) + newline for line in new_lines]
    if not node.folded:
        for x, y in alignment.matches(old_lines[: len(written)], new_lines):
            lines[y] = written[x]
        lines += written[len(old_lines) :]
    head = text[document.start : start] + "|" + text[start + 1 : first]
    return head + newline * (not head.endswith(("\r", "\n"))) + "".join(lines) + text[end : document.end]


def function_text(function: MachineFunction, newline: str = "\n") -> str:
    source, document, node = function.source, function.document, function.origin
    if source is None or document is None or node is None:
        return canonical.function_text(function).replace("\n", newline)
    text = source.text
    patcher = KeyPatcher(text, newline_of(text, document.node_start))
    reader = KeyReader(text, _cannot_fail)
    if function.usage.edited or _containers_changed(function, node, document.node_start, reader):
        as_read = MachineFunction.from_document(source, document, node)
        reader.fill(as_read, node, document.node_start, is_function=True)
        patcher.collection(node, document.node_start, as_read.encode(), function.encode())
    if not _patch_body(function, document, node, patcher):
        return canonical.function_text(function).replace("\n", newline)
    edits = [(start - document.start, end - document.start, new) for start, end, new in patcher.edits]
    return apply(text[document.start : document.end], edits)


def _containers_changed(function: MachineFunction, node: Mapping, start: int, reader: KeyReader) -> bool:
    """A function sees its own keys being assigned, but not edits within the containers that they hold."""
    if function.implied and any(function.implied.values()):
        return True
    for offset, (name, value_offset, child) in node.children:
        kind = function.KEYS[name].kind if name in function.KEYS else TREE
        if kind.mutable and name != "body":
            as_read = reader.read(kind, child, start + offset + value_offset, function)
            if as_read != function.values[name]:
                return True
    return False


def _cannot_fail(key: str, fault: Fault) -> None:
    raise fault


def _patch_body(function: MachineFunction, document: Document, node: Mapping, patcher: KeyPatcher) -> bool:
    """False if the body has changed and the document's style leaves no way to say so in place."""
    text, start = patcher.text, document.node_start
    found = node.find("body")
    if found is None and not function.blocks.items:
        return True
    if found and function.has_literal_body:
        offset, entry = found
        body, at = entry.value, start + offset + entry.value_offset
        assert isinstance(body, BlockScalar)
        indent_is_stated = text[at + 1 : at + 3].lstrip("+-")[:1].isdigit()
        printed = BodyPrinter(function, body.indent, patcher.newline).body(indent_is_stated)
        first, end = at + body.header_width, at + body.width
        if printed and text[first - 1] not in "\r\n":
            printed = patcher.newline + printed
        if text[end - 1] not in "\r\n":  # the file has no final newline, and gains none
            printed = printed.removesuffix(patcher.newline)
        elif printed and printed[-1] not in "\r\n":
            printed += patcher.newline
        patcher.edits.insert(0, (first, end, printed))
        return True
    if found and _says_what_was_read(function):
        return True
    if node.flow:
        return False
    margin = " " * (start - max(text.rfind("\n", 0, start) + 1, text.startswith("\ufeff")))
    lines = "".join(
        line and margin + line for line in canonical.body_text(function).splitlines(keepends=True)
    )
    body_text = f"{margin}{layout.BODY_HEADER}\n{lines}"
    if found:
        patcher.replace(
            start + found[0] - len(margin), patcher.line_end(start + found[0] + found[1].width), body_text
        )
    else:
        end = patcher.line_end(start + node.width)
        patcher.replace(end, end, "\n" * (text[end - 1] not in "\r\n") + body_text)
    return True


def _says_what_was_read(function: MachineFunction) -> bool:
    """For a quoted or folded body, whose lines are not the file's."""
    assert function.source and function.document
    [as_read] = parse(function.source.text[function.document.opening : function.document.end]).functions
    return canonical.body_text(as_read) == canonical.body_text(function)
