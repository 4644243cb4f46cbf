"""Reads a whole file."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from mirparse import limits
from mirparse.container import scalars
from mirparse.container.nodes import BlockScalar, Document, Mapping, Scalar
from mirparse.container.reader import Reader
from mirparse.diagnostics import Fault, MirError, Source
from mirparse.files import StrPath, read_text
from mirparse.memo import collector_paused
from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.module import Module
from mirparse.model.records import StackObject
from mirparse.model.split_module import SplitModule
from mirparse.model.written import HashComments, WrittenDocument
from mirparse.reading import places
from mirparse.reading.body import BodyReader
from mirparse.reading.builder import BodyBuilder
from mirparse.reading.keys import KeyReader, is_odd_stack_ref
from mirparse.reading.near_miss import near_miss
from mirparse.reading.problems import Phase, Problems, TooManyProblems
from mirparse.reading.resolve import Resolver
from mirparse.syntax.parser import MIR, Parser, parser_for

_PART = re.compile(r"(?m)^\ufeff?(?:[;#]|//)--- +([^\r\n]*?)[ \t]*(?:\r?\n|\Z)")
_PIECE = 1 << 16
_TEXT_BYTES = bytes([*b"\t\n\r", *range(0x20, 0x7F), *range(0x80, 0x100)])


def parse(text: str, filename: str = "<string>") -> Module:
    """Read and resolve MIR. Raises MirError for the first fault, in the order that llc finds them."""
    reader = ModuleReader(Source(text, filename))
    module = reader.read()
    if reader.problems.found:
        raise MirError(reader.source.diagnose(reader.problems.first()))
    return module


def parse_file(path: StrPath) -> Module:
    return parse(read_text(path), str(path))


class Damage(NamedTuple):
    """What of a function could not be read."""

    keys: set[str]
    lines: list[str]

    def spoils(self, block: MachineBasicBlock) -> bool:
        return block.number < 0 or block._written.header[0].written.line.text in self.lines


class ModuleReader:
    """Reads as much as it can. What it cannot read ends up in `problems`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.problems = Problems()
        self.damage: dict[MachineFunction, Damage] = {}
        self.lost_first_document = False
        self.triple: str | None = None

    def read(self, triple: str | None = None) -> Module:
        text, self.triple = self.source.text, triple
        module = self._new_module()
        with collector_paused(), suppress(TooManyProblems):
            if fault := _unreadable(text):
                self.problems.add(Phase.KEYS, fault)
            elif _is_split(text):
                self._read_parts(module := SplitModule())
            else:
                self._read_documents(module, 0, len(text))
        if self.problems.found and (fault := near_miss(text)):
            self.problems.found = [(0, Phase.KEYS, fault)]
            return self._new_module()
        return module

    def _new_module(self) -> Module:
        module = Module(triple=self.triple)
        module._written.source = self.source
        return module

    def _read_parts(self, whole: SplitModule) -> None:
        text, markers = self.source.text, list(_PART.finditer(self.source.text))
        ends = [*(marker.start() for marker in markers[1:]), len(text)]
        parts = [(m[1], m.end(), end) for m, end in zip(markers, ends, strict=True) if m[1].endswith(".mir")]
        whole._written.source, whole._header = self.source, text[: parts[0][1]]
        whole._extent = parts[0][1], len(text)
        for (name, start, end), following in zip(
            parts, [*(part[1] for part in parts[1:]), len(text)], strict=True
        ):
            part = self._new_module()
            part._part = whole, name
            whole._parts.append(part)
            whole._gaps.append((end, text[end:following]))
            self._read_documents(part, start, end)

    def _read_documents(self, module: Module, first: int, last: int) -> None:
        text, problems = self.source.text, self.problems
        container = Reader(text[:last], first)
        comments = _Comments(text, container.comments)
        firsts: dict[str, MachineFunction] = {}
        module._header, module._extent, end = text[first:last], (last, last), last
        for number, document in enumerate(container.documents()):
            problems.next_document()
            if isinstance(document, Fault):
                problems.add(Phase.KEYS, document)
                self.lost_first_document |= number == 0
                continue
            if number == 0:
                comments.take("", document.opening)
                module._header, module._extent = text[first : document.opening], (document.opening, last)
                document = document._replace(start=document.opening)
            end = document.end
            node, start = document.node, document.node_start
            if isinstance(node, Mapping):
                function = self._read_function(module, document, node, comments)
                earlier = firsts.setdefault(function.name, function)
                if earlier is not function and function.name:  # llc writes '' for each unnamed one
                    here, there = (places.of_key(each, ("name",)) for each in (function, earlier))
                    problems.add(
                        Phase.KEYS, Fault(f"redefinition of function '{function.name}'", *here, there.start)
                    )
            elif isinstance(node, BlockScalar) and number == 0:
                module._ir = node
                module._written = WrittenDocument(self.source, document, comments.take("...", document.end))
            elif isinstance(node, BlockScalar):
                problems.add(Phase.KEYS, Fault("the IR module must be the file's first document", start))
            elif not (isinstance(node, Scalar) and node.is_null):
                problems.add(Phase.KEYS, Fault("expected a machine function, starting with 'name:'", start))
        module._footer, module._extent = text[end:last], (module._extent[0], end)

    def _read_function(
        self, module: Module, document: Document, node: Mapping, comments: "_Comments"
    ) -> MachineFunction:
        problems, start = self.problems, document.node_start

        def report(key: str, fault: Fault) -> None:
            problems.spoiled_keys.add(key)
            problems.add(Phase.KEYS, fault)

        written = WrittenDocument(self.source, document, start=start)
        function = MachineFunction._holding({})._start(written)
        function._owner = module._functions
        module._functions._items.append(function)
        KeyReader(self.source.text, report).fill(function, node, start, is_function=True)
        if comments.runs and comments.any_before(document.end):
            ends = [(entry.key, start + offset + entry.width) for offset, entry in node.children]
            for key, end in [("---", document.opening), *ends, ("...", document.end)]:
                written.comments += comments.take(key, end, to_end_of_line=key not in ("---", "..."))
        if body := node.find("body"):
            offset, entry = body
            try:
                self._read_body(function, entry.value, start + offset + entry.value_offset)
            except Fault as fault:
                report("body", fault)
        Resolver(function, problems).run()
        if problems.spoiled_keys or problems.spoiled_lines:
            self.damage[function] = Damage(problems.spoiled_keys, problems.spoiled_lines)
        return function

    def _read_body(self, function: MachineFunction, node: object, start: int) -> None:
        text = self.source.text
        parser = _parser_knowing(function.stack) if function._keys.get("stack") else MIR
        if isinstance(node, BlockScalar) and not node.folded:
            builder = BodyBuilder(self.source, self.problems)
            blocks = BodyReader(builder, parser).read(text, start + node.header_width, start + node.width)
        elif isinstance(node, BlockScalar) or (isinstance(node, Scalar) and node.width):
            # Offsets within a quoted or folded body are not the file's, so its faults point at its start.
            value = node.value if isinstance(node, Scalar) else scalars.block_value(text, start, node)
            builder = BodyBuilder(None, self.problems, lambda fault: Fault(fault.message, start))
            blocks = BodyReader(builder, parser).read(value, 0, len(value))
        else:
            raise Fault("expected '|' and the function's blocks, indented below it", start)
        function.blocks._load(blocks)
        function._written.empty_body = "" if blocks else builder.pending


def _parser_knowing(stack: Iterable[StackObject]) -> Parser:
    names = (f"%stack.{each.id}.{name}" for each in stack if (name := each.name) and not name.isidentifier())
    return parser_for("", tuple(sorted(filter(is_odd_stack_ref, names), key=len, reverse=True)))


class _Comments:
    """Hands out the runs of `#` lines that the container's reader has passed, each once and in order."""

    def __init__(self, text: str, runs: dict[int, int]) -> None:
        self.text = text
        self.runs = runs
        self.taken = 0

    def any_before(self, end: int) -> bool:
        return any(start < end for start in self.runs)

    def take(self, key: str, end: int, to_end_of_line: bool = False) -> list[HashComments]:
        text, pieces = self.text, []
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
                pieces.append(HashComments(key, first, last, text[first:last]))
            self.taken = max(self.taken, last)
            if stop > end:
                break
            del self.runs[start]
        return pieces


_COMMENT_TO_END_OF_LINE = re.compile(r"[ \t]*#[^\r\n]*")


def _is_split(text: str) -> bool:
    may_be = not text.startswith("---") and "split-file" in text  # such a test starts with its RUN lines
    return may_be and any(part[1].endswith(".mir") for part in _PART.finditer(text))


def _unreadable(text: str) -> Fault | None:
    if len(text) > limits.FILE_SIZE:
        return Fault(f"the text is larger than the limit of {limits.FILE_SIZE >> 20} MiB", 0)
    controls = b""
    try:
        for start in range(0, len(text), _PIECE):  # small copies stay in the processor's cache
            if controls := text[start : start + _PIECE].encode().translate(None, _TEXT_BYTES):
                break
    except UnicodeEncodeError as error:
        return Fault("the text is not valid Unicode", start + error.start)
    if not controls:
        stray = (
            None
            if text.isascii()
            else re.compile(r"[\x80-\x84\x86-\x9f\ufeff\ufffe\uffff]").search(text, text[0] == "\ufeff")
        )
        return stray and Fault(f"unexpected control character U+{ord(stray[0]):04X}", stray.start())
    advice = "; the file is binary, or UTF-16 and not UTF-8" if controls[0] == 0 else ""
    return Fault(f"unexpected control character U+{controls[0]:04X}{advice}", text.index(chr(controls[0])))
