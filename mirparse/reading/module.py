"""Reads a whole file."""

import re
from contextlib import suppress
from typing import NamedTuple

from mirparse import limits
from mirparse.container import scalars
from mirparse.container.nodes import BlockScalar, Document, Mapping, Scalar
from mirparse.container.reader import Reader
from mirparse.diagnostics import Fault, MirError, Source
from mirparse.files import StrPath, read_text
from mirparse.memo import collector_paused
from mirparse.model.function import KeyComment, MachineFunction
from mirparse.model.module import Module
from mirparse.reading import places
from mirparse.reading.body import BodyReader
from mirparse.reading.keys import KeyReader
from mirparse.reading.near_miss import near_miss
from mirparse.reading.problems import Phase, Problems, TooManyProblems
from mirparse.reading.resolve import Resolver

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


class ModuleReader:
    """Reads as much as it can. What it cannot read ends up in `problems`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.problems = Problems()
        self.module = Module()
        self.module.source = source
        self.functions: list[MachineFunction] = []
        self.damage: dict[MachineFunction, Damage] = {}
        self.lost_first_document = False

    def read(self) -> Module:
        with collector_paused(), suppress(TooManyProblems):
            if fault := _unreadable(self.source.text):
                self.problems.add(Phase.KEYS, fault)
            else:
                self._read_documents()
        self.module.functions.load(self.functions)
        if self.problems.found and (fault := near_miss(self.source.text)):
            self.problems.found = [(0, Phase.KEYS, fault)]
            self.module.functions.load([])
        return self.module

    def _read_documents(self) -> None:
        text, module, problems = self.source.text, self.module, self.problems
        container = Reader(text)
        comments = _Comments(text, container.comments)
        firsts: dict[str, MachineFunction] = {}
        module.header, end = text, len(text)
        for number, document in enumerate(container.documents()):
            problems.next_document()
            if isinstance(document, Fault):
                problems.add(Phase.KEYS, document)
                self.lost_first_document |= number == 0
                continue
            if number == 0:
                comments.take(document.opening)
                module.header = text[: document.opening]
                document = document._replace(start=document.opening)
            end = document.end
            node, start = document.node, document.node_start
            if isinstance(node, Mapping):
                function = self._read_function(document, node, comments)
                first = firsts.setdefault(function.name, function)
                if first is not function and function.name:  # llc writes '' for each unnamed one
                    here, there = (places.of_key(each, ("name",)) for each in (function, first))
                    problems.add(
                        Phase.KEYS, Fault(f"redefinition of function '{function.name}'", *here, there.start)
                    )
            elif isinstance(node, BlockScalar) and number == 0:
                module.ir, module.ir_document = scalars.block_value(text, start, node), document
                module.comments_after_ir = comments.take(document.end)
            elif isinstance(node, BlockScalar):
                problems.add(Phase.KEYS, Fault("the IR module must be the file's first document", start))
            elif not (isinstance(node, Scalar) and node.is_null):
                problems.add(Phase.KEYS, Fault("expected a machine function, starting with 'name:'", start))
        module.footer = text[end:]

    def _read_function(self, document: Document, node: Mapping, comments: "_Comments") -> MachineFunction:
        problems, start = self.problems, document.node_start

        def report(key: str, fault: Fault) -> None:
            problems.spoiled_keys.add(key)
            problems.add(Phase.KEYS, fault)

        function = MachineFunction.from_document(self.source, document, node)
        KeyReader(self.source.text, report).fill(function, node, start, is_function=True)
        if comments.any_before(document.end):
            ends = [(entry.key, start + offset + entry.width) for offset, entry in node.children]
            for key, end in [("---", document.opening), *ends, ("...", document.end)]:
                if lines := comments.take(end, to_end_of_line=key not in ("---", "...")):
                    function.comments.append(KeyComment(key, lines))
        if body := node.find("body"):
            offset, entry = body
            try:
                self._read_body(function, entry.value, start + offset + entry.value_offset)
            except Fault as fault:
                report("body", fault)
        Resolver(function, problems).run()
        self.functions.append(function)
        if problems.spoiled_keys or problems.spoiled_lines:
            self.damage[function] = Damage(problems.spoiled_keys, problems.spoiled_lines)
        return function

    def _read_body(self, function: MachineFunction, node: object, start: int) -> None:
        text = self.source.text
        if isinstance(node, BlockScalar) and not node.folded:
            reader = BodyReader(self.source, self.problems)
            blocks = reader.read(text, start + node.header_width, start + node.width)
        elif isinstance(node, BlockScalar) or (isinstance(node, Scalar) and node.width):
            # Offsets within a quoted or folded body are not the file's, so its faults point at its start.
            value = node.value if isinstance(node, Scalar) else scalars.block_value(text, start, node)
            reader = BodyReader(None, self.problems, lambda fault: Fault(fault.message, start))
            blocks = reader.read(value, 0, len(value))
        else:
            raise Fault("expected '|' and the function's blocks, indented below it", start)
        function.blocks.load(blocks)
        function.body_trivia = "" if blocks else reader.pending


class _Comments:
    """Hands out the runs of `#` lines that the container's reader has passed, each once and in order."""

    def __init__(self, text: str, runs: dict[int, int]) -> None:
        self.text = text
        self.runs = runs
        self.taken = 0

    def any_before(self, end: int) -> bool:
        return any(start < end for start in self.runs)

    def take(self, end: int, to_end_of_line: bool = False) -> str:
        text, pieces = self.text, []
        if (
            to_end_of_line
            and text[end - 1] not in "\r\n"
            and (rest := _COMMENT_TO_END_OF_LINE.match(text, end))
        ):
            end = rest.end()
        while self.runs and (start := next(iter(self.runs))) < end:
            stop = self.runs[start]
            pieces.append(text[max(start, self.taken) : min(stop, end)])
            self.taken = max(self.taken, min(stop, end))
            if stop > end:
                break
            del self.runs[start]
        return "\n".join(piece for piece in pieces if "#" in piece)


_COMMENT_TO_END_OF_LINE = re.compile(r"[ \t]*#[^\r\n]*")


def _unreadable(text: str) -> Fault | None:
    if len(text) > limits.FILE_SIZE:
        return Fault(f"the text is larger than the limit of {limits.FILE_SIZE >> 20} MiB", 0)
    try:
        controls = text.encode().translate(None, _TEXT_BYTES)
    except UnicodeEncodeError as error:
        return Fault("the text is not valid Unicode", error.start)
    if not controls:
        stray = (
            None
            if text.isascii()
            else re.compile(r"[\x80-\x84\x86-\x9f\ufeff\ufffe\uffff]").search(text, text[0] == "\ufeff")
        )
        return stray and Fault(f"unexpected control character U+{ord(stray[0]):04X}", stray.start())
    advice = "; the file is binary, or UTF-16 and not UTF-8" if controls[0] == 0 else ""
    return Fault(f"unexpected control character U+{controls[0]:04X}{advice}", text.index(chr(controls[0])))
