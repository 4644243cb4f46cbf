"""One dump of one machine function."""

from functools import cached_property
from typing import Literal, NamedTuple, final

from mirparse.core import DUMP_START, MachineFunction, Module, add_complaint, name_and_properties, read_dump
from mirparse.diagnostics import Diagnostic, MirError, Source, Span
from mirparse.memo import collector_paused
from mirparse.targets import Target, guess_architecture
from mirparse.targets.llvm import LLVMLike
from mirparse.values.base import amended
from mirparse.values.operands import Operand
from mirparse.values.registers import CustomRegisterMask, RegisterMask, ShortenedRegisterMask


class Complaint(NamedTuple):
    """One `*** Bad machine code ***` of the verifier."""

    message: str
    block: int | None = None
    instruction: str | None = None  # as the verifier printed it
    operand: int | None = None


class Log:
    """What the snapshots of one log share."""

    def __init__(self, filename: str, triple: str | None, llvm: LLVMLike = None) -> None:
        self.filename = filename
        self.triple = triple
        self.llvm = llvm


@final
class Snapshot:
    """A function at one point of a log. It is parsed when `function` is first asked for."""

    def __init__(self, log: Log, text: str, line: int, is_cut_off: bool = False) -> None:
        self._log = log
        self.text = text
        self.line = line  # in the log
        self.is_cut_off = is_cut_off
        self.pass_name: str | None = None  # such as 'greedy'
        self.title: str | None = None  # such as 'Greedy Register Allocator'
        self.when: Literal["after", "before"] = "after"
        self.complaints: list[Complaint] = []

    def with_text(self, text: str) -> "Snapshot":
        """An unparsed twin at the same point of the log."""
        twin = Snapshot(self._log, text, self.line, self.is_cut_off)
        twin.pass_name, twin.title, twin.when, twin.complaints = (
            self.pass_name,
            self.title,
            self.when,
            self.complaints,
        )
        return twin

    @cached_property
    def _start(self) -> tuple[str, list[str]]:
        first = self.text[: self.text.find("\n")].strip()
        return name_and_properties(first) if first.startswith(DUMP_START) else ("snippet", [])

    @property
    def name(self) -> str:
        """The function's name; 'snippet' for a piece that has none."""
        return self._start[0]

    @property
    def properties(self) -> list[str]:
        """Such as 'IsSSA'."""
        return self._start[1]

    @property
    def function(self) -> MachineFunction | None:
        """None if it cannot be read; `error` then says why."""
        return self._read if isinstance(self._read, MachineFunction) else None

    @property
    def error(self) -> Diagnostic | None:
        return self._read if isinstance(self._read, Diagnostic) else None

    @cached_property
    def _read(self) -> MachineFunction | Diagnostic:
        log = self._log
        source = Source(self.text, log.filename, self.line - 1)
        try:
            with collector_paused():
                function = read_dump(source, self.is_cut_off)
        except MirError as error:
            return error.diagnostic.within(source)
        except ValueError as error:
            return Diagnostic("bad-value", str(error), Span(source))
        for complaint in self.complaints:
            if complaint.instruction:
                add_complaint(function, complaint.block, complaint.instruction, complaint.message)
        log.triple = log.triple or guess_architecture({instr.opcode for instr in function.instructions()})
        Module([function], triple=log.triple, llvm=log.llvm)
        if "<regmask" in self.text:
            _name_masks(function, function.target, log.triple or "")
        return function

    def __repr__(self) -> str:
        return f"<Snapshot of {self.name}{f' {self.when} {self.pass_name}' if self.pass_name else ''}>"


def _name_masks(function: MachineFunction, target: Target | None, triple: str) -> None:
    named: dict[Operand, Operand] = {}
    for instr in function.instructions():
        operands = instr.content.operands
        for position, mask in enumerate(operands):
            if isinstance(mask, ShortenedRegisterMask):
                if mask not in named:
                    named[mask] = _named(mask, target, triple)
                instr.content = amended(
                    instr.content, operands=(*operands[:position], named[mask], *operands[position + 1 :])
                )


def _named(mask: ShortenedRegisterMask, target: Target | None, triple: str) -> Operand:
    """Masks with the same members mean the same, so any of their names will do; the plainest is taken."""
    file = target and target.register_file
    names = file.masks_listed_as([each.name for each in mask.registers], mask.more) if file else []
    if file and len({file.preserved(name) for name in names}) == 1:
        systems = {
            "darwin": "apple" in triple or "darwin" in triple,
            "ios": "apple" in triple,
            "win": "windows" in triple,
        }
        return RegisterMask(
            min(
                names,
                key=lambda name: (
                    sum((f"_{word}" in name) != wanted for word, wanted in systems.items()),
                    len(name),
                    name,
                ),
            )
        )
    return mask if mask.more else CustomRegisterMask(mask.registers)
