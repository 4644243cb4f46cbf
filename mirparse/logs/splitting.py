"""Cuts a log into snapshots, as a stream."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from mirparse import limits
from mirparse.core import DUMP_END, DUMP_START, SLOT_INDEX
from mirparse.diagnostics import LINE_BREAK, MirError, Source, invalid
from mirparse.files import StrPath
from mirparse.logs.snapshot import Complaint, Log, Snapshot
from mirparse.syntax.lines import SeveralStatements, lines_of
from mirparse.syntax.parser import DUMP
from mirparse.targets.llvm import LLVMLike

_CHUNK = 1 << 20
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_BANNER = re.compile(
    r"\*\*\* IR Dump (After|Before|At Start)(?: (.*?))??(?: \(([\w<>;=.-]+)\))?(?: on .*?)? \*\*\*"
)
_COMPLAINT = re.compile(r"\*\*\* Bad machine code: (.*) \*\*\*\r?\n((?:[ \t]*- .*\n?)*)")
_TRIPLE = re.compile(r'target triple = "([\w.-]+)"')
# What a dump's lines start with. After a crash, the first other line is the end.
_FOREIGN_LINE = re.compile(
    r"(?m)^(?![ \t\r\n]|\d+[Berd]|bb\.|%jump-table"
    r"|Frame Objects|Jump Tables|Constant Pool|Function Live|save|restore|\Z)"
    r"|PLEASE submit|LLVM ERROR|Stack dump:"
)
_MOST_BETWEEN = 1 << 22  # characters of other output that are kept, for the complaints and the banner in it


def parse_log(
    text: str, filename: str = "<string>", triple: str | None = None, *, llvm: LLVMLike = None
) -> list[Snapshot]:
    """One snapshot for each dump of a machine function, in order; or one for a pasted piece."""
    return list(snapshots_in([text], filename, triple, llvm))


def parse_log_file(path: StrPath, triple: str | None = None, *, llvm: LLVMLike = None) -> Iterator[Snapshot]:
    """Like `parse_log`, but it reads as it goes, so a log of any size takes little memory."""
    with open(path, encoding="utf-8", errors="surrogateescape", newline="") as stream:
        yield from snapshots_in(iter(partial(stream.read, _CHUNK), ""), str(path), triple, llvm)


def is_log(start: bytes) -> bool:
    """Whether a file that starts so is a log or a pasted piece, as opposed to a `.mir` file."""
    head = _as_llc_wrote_it(start.decode(errors="replace"))
    is_mir = re.search(r"(?m)^\ufeff?(?:--- +\||[ \t]*+(?:name|body) *:)", head)
    banner = re.search(
        rf"(?m)^\ufeff?[ \t]*(?:# )?\*\*\* IR Dump |{DUMP_START}.*\r?\n(?![ \t]*#|---|name:)", head
    )
    return bool(banner and not (is_mir and is_mir.start() < banner.start())) or (
        not is_mir and _snippet(head) is not None
    )


def snapshots_in(
    chunks: Iterable[str], filename: str, triple: str | None, llvm: LLVMLike = None
) -> Iterator[Snapshot]:
    log, previous = Log(filename, triple, llvm), None
    for between, first_line, text, line in _stretches(chunks, filename):
        if previous:
            previous.complaints = _complaints(between) if "Bad machine code" in between else []
            yield previous
        if log.triple is None and (stated := _TRIPLE.search(between)):
            log.triple = stated[1]
        if text:
            previous = Snapshot(
                log, text, line, is_cut_off=DUMP_END not in text[-len(DUMP_END) - text.find("\n") - 9 :]
            )
            _read_banner(previous, between)
        elif previous is None and (snippet := _snippet(between)):
            yield Snapshot(
                log, between[snippet[0] : snippet[1]], first_line + between.count("\n", 0, snippet[0])
            )


def _as_llc_wrote_it(text: str) -> str:
    """Without what terminals and web pages add."""
    text = _COLOUR.sub("", text) if "\x1b" in text else text
    text = LINE_BREAK.sub("\n", text) if "\r" in text else text
    return text.replace("\xa0", " ")


def _stretches(chunks: Iterable[str], filename: str) -> Iterator[tuple[str, int, str, int]]:
    """Other output and the dump that follows it, each with its first line. The last has no dump."""
    buffer, line = "", 1
    for chunk, is_last in _whole_lines(chunks):
        buffer += _as_llc_wrote_it(chunk)
        done = 0
        while (start := buffer.find(DUMP_START, done)) >= 0:
            end = _end_of_dump(buffer, start, is_last)
            if end is None:
                break
            first = line + buffer.count("\n", done, start)
            yield buffer[done:start], line, buffer[start:end], first
            line, done = first + buffer.count("\n", start, end), end
        if start < 0 and len(buffer) - done > 2 * _MOST_BETWEEN:
            kept = len(buffer) - _MOST_BETWEEN
            line, done = line + buffer.count("\n", done, kept), kept
        buffer = buffer[done:]
        if len(buffer) > limits.FILE_SIZE:
            message = f"one dump is larger than the limit of {limits.FILE_SIZE >> 20} MiB"
            raise invalid(message, 0, code="limit").within(Source("", filename, line - 1))
    yield buffer, line, "", 0


def _whole_lines(chunks: Iterable[str]) -> Iterator[tuple[str, bool]]:
    rest = ""
    for number, chunk in enumerate(chunks):
        lines, newline, tail = (chunk if number else chunk.removeprefix("\ufeff")).rpartition("\n")
        yield (rest + lines + newline if newline else ""), False
        rest = tail if newline else rest + tail
    yield rest, True


def _end_of_dump(buffer: str, start: int, is_last: bool) -> int | None:
    end = buffer.find(DUMP_END, start)
    following = buffer.find(DUMP_START, start + 1, end if end >= 0 else len(buffer))
    if end >= 0 and following < 0:
        return buffer.find("\n", end) + 1 or len(buffer)
    if following < 0 and not is_last:
        return None
    stop = following if following >= 0 else len(buffer)
    foreign = _FOREIGN_LINE.search(buffer, buffer.find("\n", start) + 1 or stop, stop)
    return foreign.start() if foreign else stop


def _read_banner(snapshot: Snapshot, between: str) -> None:
    last = between.rstrip().rpartition("\n")[2]
    if banner := _BANNER.search(last):
        snapshot.when = "after" if banner[1] == "After" else "before"
        snapshot.title, snapshot.pass_name = banner[2], banner[3]
    elif last.lstrip().startswith("# After "):  # the verifier's own
        snapshot.title = last.strip().removeprefix("# After ")


def _complaints(between: str) -> list[Complaint]:
    found = []
    for message, details in _COMPLAINT.findall(between):
        block = re.search(r"- basic block: +%bb\.(\d{1,9})", details)
        instruction = re.search(r"- instruction: (.*)", details)
        operand = re.search(r"- operand (\d{1,9}):", details)
        found.append(
            Complaint(
                message, block and int(block[1]), instruction and instruction[1], operand and int(operand[1])
            )
        )
    return found


def _snippet(text: str) -> tuple[int, int] | None:
    """From the first line that is surely MIR to the last, which leaves out the prose around a paste."""
    start = end = None
    for number, match in enumerate(re.finditer(r"[^\r\n]+(?:\r?\n)?", text)):
        if start is None and number > 200:
            break
        if _is_surely_mir(match[0]):
            start, end = match.start() if start is None else start, match.end()
    return None if start is None or end is None else (start, end)


def _is_surely_mir(written: str) -> bool:
    margin = SLOT_INDEX.match(written)
    try:
        line = lines_of(DUMP)[written[margin.end() if margin else 0 :].lstrip(" ")]
    except (MirError, SeveralStatements):
        return False
    content = line.instruction
    if content is None:
        return bool(line.label or line.successors or line.liveins or line.closes_bundle)
    is_opcode = content.opcode[1:2].isupper() or "_" in content.opcode
    return bool(content.leading_defs()) or (
        is_opcode and all("-" in flag or len(content.operands) for flag in content.flags)
    )
