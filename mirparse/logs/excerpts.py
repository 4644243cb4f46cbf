"""Finds MIR that stands outside any dump: pasted snippets, and the instructions of a scheduler's trace."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from mirparse.core import SLOT_INDEX, dump_lines
from mirparse.diagnostics import MirError
from mirparse.logs.pipeline import PassRun
from mirparse.syntax.lines import SeveralStatements
from mirparse.values.operands import BlockRef
from mirparse.values.registers import RegisterOperand

# These only choose what to hand to the grammar, and what to report if that refuses it.
_DEFINITION = re.compile(r" = (?:[a-z-]+ )*[a-z]?\d?[A-Z]")
_DEFINED = re.compile(r"[%$]\w[\w.:]*(?:\([^()]*\))?$")
_OTHER_STATEMENT = re.compile(
    rf"\n[-+]?{SLOT_INDEX.pattern}"
    r"(?:bb\.\d|successors:|liveins:|(?:[a-z]+-[a-z]+ )*\w*[A-Z_]{2}\w* (?:[a-z-]+ |-?\d+, )*[%$]\w)"
)
_MAY_BE_MIR = re.compile(r"[%$}]|bb\.\d|(?:[a-z-]+ )*(?:[%$]|\w*[A-Z_])|successors:|liveins:")

_IR_LOOP = re.compile(r"\n; (?:Preheader|Loop):(?:\n(?:;.*|  .*|\S+:(?: +; preds.*)?|)(?=\n))*")
_FENCE = re.compile(r"[ \t]*(?:```|~~~)")
_UNIT = re.compile(r"[ \t]*(SU\(\d+\))(?: \[[^\]]*\])?:(?![ \t]*(?:Data|Anti|Out|Ord) )")
_REGION = re.compile(r"[ \t]*(\S+):%bb\.(\d{1,9})(?: \S*)?\s*")
_FINAL_SCHEDULE = re.compile(r"[ \t]*\*\*\* Final schedule")
# Lines that repeat a unit, or show the instruction that bounds the region.
_ABOUT_THE_REGION = re.compile(r"SU\(|^[ \t]*(?:From|To|ExitSU|EntrySU):")
_SCHEDULER = "MI Scheduling"

Evidence = Literal["sure", "possible", "none"]


def _evidence(text: str) -> Evidence:
    """A line such as `RET 0` is possible MIR, as `LLVM 17` reads the same."""
    margin = SLOT_INDEX.match(text)
    code = text[margin.end() if margin else 0 :]
    try:
        line = dump_lines[code] if _MAY_BE_MIR.match(code) else None
    except (MirError, SeveralStatements):
        return "none"
    if line is None:
        return "none"
    if (content := line.instruction) is None:
        return "possible" if line.closes_bundle else "sure"
    is_word = content.opcode[1:].islower() and content.opcode.isalpha()  # of prose, or of the IR
    if content.leading_defs():
        return "none" if content.opcode.islower() and ":" not in code.partition(" = ")[0] else "sure"
    if any("-" not in flag for flag in content.flags) and not content.operands:
        return "none"
    if any(isinstance(each, RegisterOperand | BlockRef) for each in content.operands):
        return "none" if is_word and len(content.operands) < 2 else "sure"
    return "none" if is_word or content.opcode.islower() or len(content.opcode) < 2 else "possible"


def is_surely_mir(line: str) -> bool:
    return _evidence(line) == "sure"


def looks_like_mir(text: str) -> bool:
    """Whether any of these lines has the shape of an instruction, a label or a block's list."""
    for found in _DEFINITION.finditer(text):
        if _DEFINED.search(text, max(0, found.start() - 100), found.start()):
            return True
    return bool(_OTHER_STATEMENT.search(f"\n{text}"))


def _without_ir(text: str) -> str:
    """With its lines left empty. The IR is much of a log, and may call a block `bb.0` too."""
    first, *definitions = text.split("\ndefine ")
    kept = [first]
    for each in definitions:
        end = max(each.find("\n}\n"), 0)
        kept.append("\n" * each.count("\n", 0, end) + each[end:])
    return _IR_LOOP.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(kept))


@dataclass
class Excerpt:
    name: str = "snippet"
    point: PassRun = field(default_factory=PassRun)
    lines: dict[int, str] = field(default_factory=dict)  # by their numbers in the log
    heads: set[str] = field(default_factory=set)  # its labels or scheduling units; a repeat starts the next
    is_sure: bool = False

    @property
    def line(self) -> int:
        return next(iter(self.lines))

    @property
    def text(self) -> str:
        """Other lines are left empty, to keep line numbers."""
        return "".join(self.lines.get(n, "\n") for n in range(self.line, max(self.lines) + 1))


class ExcerptFinder:
    """Takes the text between a log's dumps, in order. `skip` gets unread lines that look like MIR."""

    def __init__(self, skip: Callable[[str, int], None]) -> None:
        self.skip = skip
        self.in_fence = False
        self.region: tuple[str, str] | None = None  # the function and the label that the scheduler last named
        self.open = Excerpt()
        self.closed: list[Excerpt] = []

    def find(self, text: str, first_line: int, has_dumps: bool) -> Iterator[Excerpt]:
        """Among dumps, passes print loose instructions all the time, so only fenced ones are snippets."""
        if has_dumps and not ("```" in text or "~~~" in text):
            text = _without_ir(text)
            if not looks_like_mir(text):
                return
        is_trace = bool(re.search(r"SU\(\d+\)[^\n:]*:", text))
        lines = [f"{line}\n" for line in text.split("\n")]
        has_prose = False
        for index, line in enumerate(lines):
            number = first_line + index
            if _FENCE.match(line):
                self._close()
                self.in_fence = not self.in_fence
            elif line.isspace() or self._take_any(line, number, is_trace, has_dumps):
                continue
            elif line.lstrip().startswith((";", "#")) and not is_trace:
                self._take_comment(line, number)
            elif looks_like_mir(line):
                self.skip(line, number)
            elif not is_trace:
                has_prose = True
                stands_alone = all(each.isspace() for each in lines[index - 1 : index + 2 : 2])
                if line.rstrip().endswith(":") or (stands_alone and line.strip(" \t\n.…[]")):
                    self._close()
        self._close()
        found, self.closed = self.closed, []
        yield from (each for each in found if each.is_sure or not (has_prose or is_trace))

    def _close(self, following: Excerpt | None = None) -> None:
        if self.open.lines:
            self.closed.append(self.open)
        self.open = following or Excerpt()

    def _take_any(self, line: str, number: int, is_trace: bool, has_dumps: bool) -> bool:
        if is_trace and self._take_from_trace(line, number):
            return True
        may_be_snippet = (self.in_fence or not has_dumps) and not self.open.point.title
        return may_be_snippet and self._take(line, number)

    def _take(self, line: str, number: int) -> bool:
        if (evidence := _evidence(line)) == "none":
            return False
        if label := re.match(rf"{SLOT_INDEX.pattern}(bb\.\d+)", line):
            if label[2] in self.open.heads:
                self._close()
            self.open.heads.add(label[2])
        elif not self.open.heads:
            self.open.heads.add("bb.0")  # which loose instructions are put in
        self.open.lines[number] = line
        self.open.is_sure |= evidence == "sure" or self.in_fence
        return True

    def _take_comment(self, line: str, number: int) -> None:
        if self.open.lines and line.lstrip().startswith(";"):
            self.open.lines[number] = line

    def _take_from_trace(self, line: str, number: int) -> bool:
        if region := _REGION.fullmatch(line):
            self.region = region[1], f"bb.{region[2]}:\n"
            self._start_region(PassRun("before", title=_SCHEDULER))
        elif _FINAL_SCHEDULE.match(line):
            self._start_region(PassRun("after", title=_SCHEDULER))
        elif unit := _UNIT.match(line):
            code = line[unit.end() :].rjust(len(line))
            if _evidence(code) == "none":
                return False
            if unit[1] in self.open.heads or not self.open.point.title:
                self._start_region(PassRun("before", title=_SCHEDULER))
            if self.region and not self.open.lines:
                self.open.lines[number - 1] = self.region[1]
            self.open.heads.add(unit[1])
            self.open.lines[number] = code
        else:
            return bool(_ABOUT_THE_REGION.search(line))
        return True

    def _start_region(self, point: PassRun) -> None:
        self._close(Excerpt(self.region[0] if self.region else "snippet", point, is_sure=True))
