"""Prints a file as it was written: untouched text byte for byte, and edits in place."""

import re
from collections.abc import Iterator

from mirparse import alignment
from mirparse.container import layout, scalars
from mirparse.container.nodes import BlockScalar, Document, Mapping, Tree
from mirparse.container.reader import Reader
from mirparse.core.comments import spelled
from mirparse.core.function import MachineFunction
from mirparse.core.module import Module
from mirparse.core.printing import canonical
from mirparse.core.printing.patch_keys import KeyPatcher
from mirparse.core.printing.repairs import repairs_of
from mirparse.core.printing.written_body import BodyPrinter
from mirparse.core.reading.keys import KeyReader
from mirparse.core.reading.module import parse_partial
from mirparse.core.written import WrittenDocument
from mirparse.diagnostics import LINE_BREAK, newline_of
from mirparse.syntax.patching import apply


def module_pieces(module: Module) -> Iterator[str]:
    """The text, a document at a time."""
    source = module._written.source
    if source is None:
        yield from canonical.module_pieces(module)
        return
    newline = newline_of(source.text)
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
    continues_the_line = end == module._extent[1] < len(source.text)
    if module.footer and not (continues_the_line or last.endswith(("\r", "\n"))):
        yield newline
    yield module.footer


def _documents(module: Module, newline: str) -> Iterator[tuple[Document | None, str, bool]]:
    """Each document's text, with where it was read from and whether that was this module's file."""
    written = module._written
    if module._ir and module._ir.is_as_read and written.document:
        text, document = _with_current_comments(written, written.document, newline)
        yield written.document, text[document.start : document.end], True
    elif module.ir is not None:
        yield written.document, _ir_text(module.ir, written, newline), True
    elif written.comments:
        yield None, "".join(canonical.hash_comments(run.trivia) for run in written.comments), False
    for function in module.functions:
        yield (
            function._written.document,
            function_text(function, newline),
            function._written.source is written.source,
        )


def _with_current_comments(
    written: WrittenDocument, document: Document, newline: str
) -> tuple[str, Document]:
    """The text that holds the document, with the edits to its `#` comments, and where it stands there."""
    assert written.source
    text = written.source.text
    edits = [
        (run.start - document.start, run.end - document.start, LINE_BREAK.sub(newline, new))
        for run in written.comments
        if (new := spelled(run.trivia)) != text[run.start : run.end]
    ]
    if not edits:
        return text, document
    text = apply(text[document.start : document.end], edits)
    *_, moved = Reader(text).documents()  # any before it could not be read
    assert isinstance(moved, Document)
    return text, moved._replace(start=0, end=len(text))


def _ir_text(ir: str, origin: WrittenDocument, newline: str) -> str:
    if origin.document is None:
        return "".join(canonical.ir_document(ir)).replace("\n", newline)
    text, document = _with_current_comments(origin, origin.document, newline)
    node, start = document.node, document.node_start
    assert isinstance(node, BlockScalar)
    old = scalars.block_value(text, start, node)
    if ir == old:
        return text[document.start : document.end]
    first, end = start + node.header_width, start + node.width
    written = re.findall(r"[^\r\n]*(?:\r?\n|\r)", text[first:end])
    old_lines, new_lines = old.split("\n")[:-1], ir.rstrip("\n").lstrip(" ").split("\n")
    lines = [(line and " " * node.indent + line) + newline for line in new_lines]
    if not node.folded:
        for x, y in alignment.matches(old_lines[: len(written)], new_lines):
            lines[y] = written[x]
        lines += written[len(old_lines) :]
    head = text[document.start : start] + "|" + text[start + 1 : first]
    return head + newline * (not head.endswith(("\r", "\n"))) + "".join(lines) + text[end : document.end]


def function_text(function: MachineFunction, newline: str = "\n") -> str:
    written, usage = function._written, function._usage
    if written.source is None or written.document is None:
        return canonical.function_text(function).replace("\n", newline)
    text, document = _with_current_comments(written, written.document, newline)
    node = document.node
    assert isinstance(node, Mapping)
    patcher = KeyPatcher(text, newline_of(text, document.node_start))
    if usage.revision or usage.may_differ:
        tree = function.to_tree()
        patcher.collection(node, document.node_start, _as_read(written, text, document, tree), tree)
    if not _patch_body(function, document, node, patcher):
        return canonical.function_text(function).replace("\n", newline)
    edits = [(start - document.start, end - document.start, new) for start, end, new in patcher.edits]
    return apply(text[document.start : document.end], edits)


def _as_read(
    written: WrittenDocument, text: str, document: Document, now: dict[str, Tree]
) -> dict[str, Tree]:
    """The keys as the file has them. Of one that has gone, only the name is needed."""
    node = document.node
    assert isinstance(node, Mapping)
    gone = {entry.key for _, entry in node.children} - now.keys() - written.unread_keys - {"body"}
    staying = Mapping(node.width, [child for child in node.children if child[1].key not in gone], node.flow)
    as_read = MachineFunction._holding({})._start(written)
    KeyReader(text).fill(as_read, staying, document.node_start, is_function=True)
    return dict.fromkeys(gone) | as_read.to_tree()


def _patch_body(function: MachineFunction, document: Document, node: Mapping, patcher: KeyPatcher) -> bool:
    """False if the body has changed and the document's style leaves no way to say so in place."""
    text, start = patcher.text, document.node_start
    found = node.find("body")
    if (found is None or "body" in function.unread_keys) and not function.blocks:
        return True
    if found and function._written.has_literal_body:
        offset, entry = found
        body, at = entry.value, start + offset + entry.value_offset
        assert isinstance(body, BlockScalar)
        indent_is_stated = text[at + 1 : at + 3].lstrip("+-")[:1].isdigit()
        printed = BodyPrinter(function, repairs_of(function), body.indent, patcher.newline).body(
            indent_is_stated
        )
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
    """Whether a quoted or folded body is unchanged. Its lines are not the file's, so it is read again."""
    source, document = function._written.source, function._written.document
    assert source and document
    [as_read] = parse_partial(source.text[document.opening : document.end])[0].functions
    return canonical.body_text(as_read) == canonical.body_text(function)
