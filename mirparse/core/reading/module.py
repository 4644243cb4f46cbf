"""Reads a whole file."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from mirparse import limits
from mirparse.container import scalars
from mirparse.container.nodes import BlockScalar, Document, Mapping, Scalar
from mirparse.container.reader import Reader
from mirparse.core import comments
from mirparse.core.comments import Trivia
from mirparse.core.function import MachineFunction
from mirparse.core.ir_test import IRTest
from mirparse.core.ir_text import IRText
from mirparse.core.module import Module
from mirparse.core.reading.body import BodyReader
from mirparse.core.reading.builder import BodyBuilder
from mirparse.core.reading.errors import Errors, Phase, TooManyErrors
from mirparse.core.reading.keys import KeyReader, is_odd_stack_ref
from mirparse.core.reading.near_miss import is_ir, near_miss
from mirparse.core.reading.resolve import Resolver
from mirparse.core.records import StackObject
from mirparse.core.split_module import SplitModule
from mirparse.core.written import HashComments, WrittenDocument
from mirparse.diagnostics import Diagnostic, MirError, Source, Span, invalid
from mirparse.files import StrPath, read_text
from mirparse.memo import collector_paused
from mirparse.syntax.parser import MIR, Parser, parser_for
from mirparse.targets.llvm import LLVMLike

_PART = r"(?m)^\ufeff?(?:[;#]|//)--- +([^\r\n]*?)[ \t]*(?:\r?\n|\Z)"
_PIECE = 1 << 16
_TEXT_BYTES = bytes([*b"\t\n\r", *range(0x20, 0x7F), *range(0x80, 0x100)])


def parse(text: str, filename: str = "<string>", *, llvm: LLVMLike = None) -> Module:
    """Read and resolve MIR. Raises MirError for the first error, in the order that llc finds them."""
    module, errors = parse_partial(text, filename, llvm=llvm)
    if errors:
        raise MirError(errors[0])
    return module


def parse_file(path: StrPath, *, llvm: LLVMLike = None) -> Module:
    """Read a `.mir` file, as `parse` reads text."""
    return parse(read_text(path), str(path), llvm=llvm)


def parse_partial(
    text: str, filename: str = "<string>", *, llvm: LLVMLike = None, only: Callable[[str], bool] | None = None
) -> tuple[Module, list[Diagnostic]]:
    """Like `parse`, but it gives the errors too. What cannot be read is kept as text, and prints back.

    So may be the functions whose names `only` refuses, which saves the time to read them.
    """
    if not isinstance(text, str):
        raise TypeError(f"expected MIR text, not {type(text).__name__}")
    reader = _ModuleReader(Source(text, filename), only)
    with collector_paused():
        module = reader.read()
    errors = reader.errors.in_llcs_order()
    if errors and (mistake := near_miss(text)):
        module = IRTest(reader.source) if "RUN:" in text and is_ir(text) else reader.all_unread()
        errors = [mistake.diagnostic.within(reader.source)]
    module._errors, module.llvm = tuple(errors), llvm
    module._skipped_functions = tuple(reader.skipped)
    return module, errors


class _ModuleReader:
    def __init__(self, source: Source, only: Callable[[str], bool] | None) -> None:
        self.source = source
        self.errors = Errors()
        self.only = only
        self.skipped: list[str] = []

    def _is_wanted(self, name: str) -> bool:
        if self.only is None or self.only(name):
            return True
        self.skipped.append(name)
        return False

    def read(self) -> Module:
        text = self.source.text
        with suppress(TooManyErrors):
            if error := _unreadable(text):
                self._report(error)
            else:
                return self._read_parts() if _is_split(text) else self._read_documents(0, len(text))
        return self.all_unread()

    def all_unread(self) -> Module:
        module, text = Module(), self.source.text
        module._written.source, module._header, module._extent = self.source, text, (len(text), len(text))
        module._unread_documents = (Span(self.source),)
        return module

    def _report(self, error: MirError) -> None:
        self.errors.add(Phase.KEYS, error.diagnostic.within(self.source))

    def _trivia(self, start: int, end: int, kind: str = comments.IN_YAML) -> Trivia:
        text = self.source.text[start:end]
        if kind is comments.IN_YAML and "#" not in text:  # skipped functions may make it long
            return text
        return comments.read(text, kind, self.source, start)

    def _read_parts(self) -> SplitModule:
        text, markers = self.source.text, list(re.finditer(_PART, self.source.text))
        ends = [*(marker.start() for marker in markers[1:]), len(text)]
        parts = [(m[1], m.end(), end) for m, end in zip(markers, ends, strict=True) if m[1].endswith(".mir")]
        whole = SplitModule()
        whole._written.source, whole._extent = self.source, (parts[0][1], len(text))
        whole._header = self._trivia(0, parts[0][1], comments.BETWEEN_PARTS)
        for (name, start, end), following in zip(
            parts, [*(part[1] for part in parts[1:]), len(text)], strict=True
        ):
            whole._parts.append(part := self._read_documents(start, end))
            whole._gaps.append(self._trivia(end, following, comments.BETWEEN_PARTS))
            whole._unread_documents += part._unread_documents
            part._part = whole, name
        return whole

    def _read_documents(self, first: int, last: int) -> Module:
        module = Module()
        module._written.source = self.source
        container = Reader(self.source.text[:last], first)
        runs = _HashRuns(self.source, container.comments)
        firsts: dict[str, MachineFunction] = {}
        opening = end = last  # of the documents that could be read
        for number, document in enumerate(container.documents(self.only and self._is_wanted)):
            self.errors.document += 1
            if error := document if isinstance(document, MirError) else _misplaced(document, number):
                self._report(error)
                module._unread_documents += (error.diagnostic.within(self.source).span,)
            if isinstance(document, MirError) or error or isinstance(document.node, Scalar):
                continue
            if opening == last:
                runs.take("", opening := document.opening)
                end = opening
            document, end = document._replace(start=end), document.end
            node, start = document.node, document.node_start
            if isinstance(node, BlockScalar):
                module._ir = IRText(node, Span(self.source, start, start + node.width))
                module._written = WrittenDocument(self.source, document, runs.take("...", end))
            elif isinstance(node, Mapping):
                function = self._read_function(module, document, node, runs)
                earlier = firsts.setdefault(function.name, function)
                if earlier is not function and function.name:  # llc writes '' for each unnamed one
                    message = f"redefinition of function '{function.name}'"
                    self.errors.report(
                        Phase.KEYS, "redefinition", message, function.span("name"), earlier.span("name")
                    )
        module._header, module._footer = self._trivia(first, opening), self._trivia(end, last)
        module._extent = opening, end
        return module

    def _read_function(
        self, module: Module, document: Document, node: Mapping, runs: "_HashRuns"
    ) -> MachineFunction:
        source, start = self.source, document.node_start
        written = WrittenDocument(source, document, start=start)
        function = MachineFunction._holding({})._start(written)
        function._owner = module._functions
        module._functions._items.append(function)
        keys = KeyReader(source.text)
        keys.fill(function, node, start, is_function=True)
        if runs.any_before(document.end):
            ends = [(entry.key, start + offset + entry.width) for offset, entry in node.children]
            for key, end in [("---", document.opening), *ends, ("...", document.end)]:
                written.comments += runs.take(key, end, to_end_of_line=key not in ("---", "..."))
        if body := node.find("body"):
            offset, entry = body
            try:
                self._read_body(function, entry.value, start + offset + entry.value_offset)
            except MirError as error:
                keys.errors.append(("body", error))
        for key, unread in keys.errors:
            written.unread_keys |= {key}
            self._report(unread)
        for at, width, first in keys.repeats:
            written.repeated_keys += ((Span(source, at, at + width), Span(source, first)),)
        Resolver(function, self.errors).run()
        return function

    def _read_body(self, function: MachineFunction, node: object, start: int) -> None:
        text = self.source.text
        parser = _parser_knowing(function.stack) if function._keys.get("stack") else MIR
        if isinstance(node, BlockScalar) and not node.folded:
            builder = BodyBuilder(self.source, self.errors)
            blocks = BodyReader(builder, parser).read(text, start + node.header_width, start + node.width)
        elif isinstance(node, BlockScalar) or (isinstance(node, Scalar) and node.width):
            value = node.value if isinstance(node, Scalar) else scalars.block_value(text, start, node)
            builder = BodyBuilder(self.source, self.errors, Span(self.source, start))
            blocks = BodyReader(builder, parser).read(value, 0, len(value))
        else:
            raise invalid("expected '|' and the function's blocks, indented below it", start)
        function.blocks._load(blocks)
        function._written.empty_body = "" if blocks else builder.pending
        function._written.has_unread_lines = bool(builder.unread_lines)


def _misplaced(document: Document, number: int) -> MirError | None:
    node = document.node
    if isinstance(node, BlockScalar):
        return (
            invalid("the IR module must be the file's first document", document.node_start)
            if number
            else None
        )
    if isinstance(node, Mapping) or (isinstance(node, Scalar) and node.is_null):
        return None
    return invalid("expected a machine function, starting with 'name:'", document.node_start)


def _parser_knowing(stack: Iterable[StackObject]) -> Parser:
    names = (f"%stack.{each.id}.{name}" for each in stack if (name := each.name) and not name.isidentifier())
    return parser_for("", tuple(sorted(filter(is_odd_stack_ref, names), key=len, reverse=True)))


class _HashRuns:
    """Hands out the runs of `#` lines that the container's reader has passed, each once and in order."""

    def __init__(self, source: Source, runs: dict[int, int]) -> None:
        self.source = source
        self.runs = runs
        self.taken = 0

    def any_before(self, end: int) -> bool:
        return any(start < end for start in self.runs)

    def take(self, key: str, end: int, to_end_of_line: bool = False) -> list[HashComments]:
        text, pieces = self.source.text, []
        if (
            to_end_of_line
            and text[end - 1] not in "\r\n"
            and (rest := _COMMENT_TO_END_OF_LINE.match(text, end))
        ):
            end = rest.end()
        while self.runs and (start := next(iter(self.runs))) < end:
            stop = self.runs[start]
            first, last = max(start, self.taken), min(stop, end)
            if text.find("#", first, last) >= 0:
                while first > self.taken and text[first - 1] in " \t":  # its margin goes with it
                    first -= 1
                starts_line = not first or text[first - 1] in "\r\n\ufeff"
                trivia = comments.read(text[first:last], comments.IN_YAML, self.source, first, starts_line)
                pieces.append(HashComments(key, first, last, trivia))
            self.taken = max(self.taken, last)
            if stop > end:
                break
            del self.runs[start]
        return pieces


_COMMENT_TO_END_OF_LINE = re.compile(r"[ \t]*#[^\r\n]*")


def _is_split(text: str) -> bool:
    may_be = not text.startswith("---") and "split-file" in text  # such a test starts with its RUN lines
    return may_be and any(part[1].endswith(".mir") for part in re.finditer(_PART, text))


def _unreadable(text: str) -> MirError | None:
    if len(text) > limits.FILE_SIZE:
        return invalid(f"the text is larger than the limit of {limits.FILE_SIZE >> 20} MiB", 0, code="limit")
    controls = b""
    try:
        for start in range(0, len(text), _PIECE):  # small copies stay in the processor's cache
            if controls := text[start : start + _PIECE].encode().translate(None, _TEXT_BYTES):
                break
    except UnicodeEncodeError as error:
        return invalid("the text is not valid Unicode", start + error.start, code="encoding")
    if not controls:
        stray = (
            None
            if text.isascii()
            else re.compile(r"[\x80-\x84\x86-\x9f\ufeff\ufffe\uffff]").search(text, text[0] == "\ufeff")
        )
        return stray and invalid(
            f"unexpected control character U+{ord(stray[0]):04X}", stray.start(), code="encoding"
        )
    advice = "; the file is binary, or UTF-16 and not UTF-8" if controls[0] == 0 else ""
    return invalid(
        f"unexpected control character U+{controls[0]:04X}{advice}",
        text.index(chr(controls[0])),
        code="encoding",
    )
