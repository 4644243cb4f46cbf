"""Cuts a log into snapshots, as a stream."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from mirparse import limits
from mirparse.core import DUMP_END, DUMP_LABEL, DUMP_START, name_and_properties
from mirparse.diagnostics import Diagnostic, Source, Span, invalid
from mirparse.files import StrPath
from mirparse.logs.cleaning import CHUNK, GZIP, cleaned, text_chunks, without_diff_marks
from mirparse.logs.excerpts import Excerpt, ExcerptFinder
from mirparse.logs.pipeline import PassRun, Pipeline, Pipelines
from mirparse.logs.reports import Report, reports_in
from mirparse.logs.snapshot import Log, Snapshot
from mirparse.targets.llvm import LLVMLike

Warn = Callable[[Diagnostic], None]

_MIR_KEY = re.compile(r"(?m)^\ufeff?(?:--- +\||[ \t]*+(?:name|body) *:)")
_LOG_LINE = re.compile(
    rf"(?m)^[ \t]*(?:[#;] )?\*\*\* IR Dump |{DUMP_START}.*\n(?![ \t]*#|---|name:)",
)
# What a dump's lines start with. After a crash, the first other line is the end.
_FOREIGN_LINE = re.compile(
    r"(?m)^(?![ \t\n+]|-[^ ]|-  |-$|\d+[Berd]|bb\.|; predecessors|%jump-table|%bb\.|\.\.\."
    r"|Frame Objects|Jump Tables|Constant Pool|Function Live|save|restore|\Z)"
    r"|PLEASE submit|LLVM ERROR|Stack dump:|```"
)
_MOST_BETWEEN = 1 << 22  # characters of other output that are read as one text
_MOST_WARNINGS = 5


def parse_log(
    text: str,
    filename: str = "<string>",
    triple: str | None = None,
    *,
    llvm: LLVMLike = None,
    warn: Warn | None = None,
) -> list[Snapshot]:
    """One snapshot for each dump of a machine function, and for each excerpt, in order.

    `warn` gets a diagnostic for lines that look like MIR but are in no snapshot.
    """
    return list(snapshots_in([text], filename, triple, llvm, warn))


def parse_log_file(
    path: StrPath, triple: str | None = None, *, llvm: LLVMLike = None, warn: Warn | None = None
) -> Iterator[Snapshot]:
    """Like `parse_log`, but it reads as it goes, so a log of any size takes little memory."""
    with open(path, "rb") as stream:
        chunks = text_chunks(stream, stream.read(len(GZIP)), str(path))
        yield from snapshots_in(chunks, str(path), triple, llvm, warn)


def is_log(start: bytes) -> bool:
    """Whether a file that starts so is a log or an excerpt, as opposed to a `.mir` file."""
    if start.startswith(GZIP):
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=31).decompress(start, CHUNK)
    raw = start.decode(errors="replace")
    if key := _MIR_KEY.search(raw):
        return bool(_LOG_LINE.search("".join(cleaned([raw[: key.end()]]))))
    is_long_output = len(start) >= CHUNK and raw[0] not in "#;"  # the dumps may come later
    return is_long_output or bool(
        _LOG_LINE.search("".join(cleaned([raw]))) or next(snapshots_in([raw], "", None), None)
    )


def snapshots_in(
    chunks: Iterable[str], filename: str, triple: str | None, llvm: LLVMLike = None, warn: Warn | None = None
) -> Iterator[Snapshot]:
    return _Splitter(Log(filename, triple, llvm), warn).snapshots(chunks)


class _Section(NamedTuple):
    """Other output, and the dump that follows it if one does."""

    other: str
    line: int
    dump: str = ""
    dump_line: int = 0


class _Splitter:
    def __init__(self, log: Log, warn: Warn | None) -> None:
        self.log = log
        self.warn = warn or (lambda _: None)
        self.pipelines = Pipelines()
        self.finder = ExcerptFinder(self._skip)
        self.latest: Snapshot | None = None  # held back, as the reports on a dump follow it
        self.has_dumps = False
        self.excerpts: dict[str, Pipeline] = {}  # the latest of each name
        self.excerpt_counts = Counter[str]()
        self.skipped = 0
        self.first_unreported = Span()

    def snapshots(self, chunks: Iterable[str]) -> Iterator[Snapshot]:
        for section in _cut_at_dumps(cleaned(chunks, self.log.filename), self.log.filename):
            self.has_dumps |= bool(section.dump)
            excerpts = self._read_other(section.other, section.line)
            if self.latest:
                yield self.latest
            yield from excerpts
            self.latest = self._read_dump(section) if section.dump else None
        if (unreported := self.skipped - _MOST_WARNINGS) > 0:
            message = f"this line and {unreported - 1} more look like MIR, but were skipped"
            self.warn(Diagnostic("skipped-line", message, self.first_unreported, "warning"))

    def _read_dump(self, section: _Section) -> Snapshot:
        text, line = section.dump, section.dump_line
        mark = section.other[section.other.rfind("\n") + 1 :]
        if mark:
            text = without_diff_marks(mark.strip().join(["\n", text]))
            start = max(text.find(DUMP_START), 0)
            text, line = text[start:], line + text.count("\n", 1, start)
        name, properties = name_and_properties(text[: text.find("\n") % (len(text) + 1)])
        above = section.other[: len(section.other) - len(mark)]
        pipeline = self.pipelines.add_dump(name, properties, text, above)
        pipeline.stated = pipeline.stated if pipeline.stated.triple else self.log.clues.stated
        self.log.clues.read_dump(text)
        is_cut_off = DUMP_END not in text[text.rfind("\n", 0, -1) :]
        if is_cut_off:
            text = _without_cut_header_line(text)
        return Snapshot(self.log, pipeline, text, line, is_cut_off)

    def _read_other(self, text: str, line: int) -> list[Snapshot]:
        self.pipelines.read_omissions(text)
        self.log.clues.read_other(text)
        if "\ndefine " in text or "\n; Loop:" in text:
            self.log.ir_dumps.append(self.log.spool.keep(text))
        found: list[Snapshot] = []
        rest: list[str] = []  # the text with the reports blanked out
        done = 0
        report_line = line
        for report in reports_in(text):
            report_line += text.count("\n", done, report.start)
            self._file(report, report_line, found)
            rest += text[done : report.start], "\n" * text.count("\n", report.start, report.end)
            report_line += len(rest[-1])
            done = report.end
        found += map(self._excerpt, self.finder.find("".join([*rest, text[done:]]), line, self.has_dumps))
        return sorted(found, key=lambda snapshot: snapshot.line)

    def _file(self, report: Report, line: int, found: list[Snapshot]) -> None:
        """Gives a complaint to the dump above it, or else to an excerpt of what it shows."""
        if self.latest and report.function in (None, self.latest.name):
            self.latest.complaints.append(report.complaint)
            return
        name = report.function or "snippet"
        if not (found and found[-1].name == name and found[-1].text.split() == report.excerpt.split()):
            found.append(self._snapshot(self._new_pipeline(name), PassRun(), report.excerpt, line))
        found[-1].complaints.append(report.complaint)

    def _excerpt(self, excerpt: Excerpt) -> Snapshot:
        """Snippets are taken as stages of one function, and so are a region and its final schedule."""
        pipeline = self.excerpts.get(excerpt.name)
        if pipeline is None or excerpt.point.when == "before":
            pipeline = self.excerpts[excerpt.name] = self._new_pipeline(excerpt.name)
        return self._snapshot(pipeline, excerpt.point, excerpt.text, excerpt.line)

    def _new_pipeline(self, name: str) -> Pipeline:
        self.excerpt_counts[name] += 1
        pipeline = Pipeline(name, self.excerpt_counts[name], is_excerpt=True)
        pipeline.stated = self.log.clues.stated
        return pipeline

    def _snapshot(self, pipeline: Pipeline, point: PassRun, text: str, line: int) -> Snapshot:
        pipeline.passes.append(point)
        return Snapshot(self.log, pipeline, text, line)

    def _skip(self, text: str, line: int) -> None:
        self.skipped += 1
        if self.skipped <= _MOST_WARNINGS + 1:
            span = Span(Source(text, self.log.filename, line - 1), len(text) - len(text.lstrip()), len(text))
            if self.skipped > _MOST_WARNINGS:
                self.first_unreported = span
            else:
                self.warn(Diagnostic("skipped-line", "this looks like MIR, but was skipped", span, "warning"))


def _without_cut_header_line(text: str) -> str:
    """Half a line cannot be read. In a block, the reader sees to that."""
    whole_lines = text[: text.rfind("\n") + 1]
    return text if not whole_lines or DUMP_LABEL.search(whole_lines) else whole_lines


def _cut_at_dumps(chunks: Iterable[str], filename: str) -> Iterator[_Section]:
    buffer, line = "", 1
    waiting: list[str] = []  # chunks that are not in the buffer yet, so that a huge dump is not copied often
    for chunk in chain(chunks, [None]):
        waiting.append(chunk or "")
        if chunk is not None and 4 * sum(map(len, waiting)) < len(buffer) and DUMP_END not in chunk:
            continue
        buffer, waiting, done = "".join([buffer, *waiting]), [], 0
        while (start := buffer.find(DUMP_START, done)) >= 0:
            if (end := _end_of_dump(buffer, start, is_last=chunk is None)) is None:
                break
            first = line + buffer.count("\n", done, start)
            if (
                buffer.startswith(DUMP_START, end)
                and buffer[end - 1] in " \t"
                and buffer.find("\n", start, end) < 0
            ):
                message = "these are two dumps side by side; save each column as a log of its own"
                raise invalid(message, 0).within(Source(buffer[start:end], filename, first - 1))
            yield _Section(buffer[done:start], line, buffer[start:end], first)
            line, done = first + buffer.count("\n", start, end), end
        if start < 0 and len(buffer) - done > _MOST_BETWEEN:
            end = _pause_in(buffer, done)
            yield _Section(buffer[done:end], line)
            line, done = line + buffer.count("\n", done, end), end
        buffer = buffer[done:]
        if len(buffer) > limits.FILE_SIZE:
            message = f"one dump is larger than the limit of {limits.FILE_SIZE >> 20} MiB"
            raise invalid(message, 0, code="limit").within(Source("", filename, line - 1))
    yield _Section(buffer, line)


def _pause_in(buffer: str, start: int) -> int:
    """Where to cut a long run of other output: before its last banner or report, or else its last line."""
    middle = (start + len(buffer)) // 2
    heading = max(buffer.rfind(mark, middle) for mark in ("\n***", "\n# ***", "\n; ***"))
    return (heading if heading >= 0 else buffer.rfind("\n", start, -1)) + 1 or len(buffer)


def _end_of_dump(buffer: str, start: int, is_last: bool) -> int | None:
    """None if more of the log is needed to tell."""
    end = buffer.find(DUMP_END, start)
    stop = end if end >= 0 else len(buffer)
    following = buffer.find(DUMP_START, start + 1, stop)
    if following >= 0 and buffer[start - 1 : start] + buffer[following - 1] == "-+":  # -print-changed=diff
        following = buffer.find(DUMP_START, following + 1, stop)
    if end >= 0 and following < 0:
        return buffer.find("\n", end) + 1 or len(buffer)
    if following < 0 and not is_last:
        return None
    stop = following if following >= 0 else len(buffer)
    foreign = _FOREIGN_LINE.search(buffer, buffer.find("\n", start) + 1 or stop, stop)
    return foreign.start() if foreign else stop
