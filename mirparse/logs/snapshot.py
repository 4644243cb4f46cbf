"""One dump of one machine function."""

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import NamedTuple, final

from mirparse.core import DUMP_START, MachineFunction, add_complaint, name_and_properties, read_dump
from mirparse.diagnostics import Diagnostic, MirError, Source, Span
from mirparse.logs.clues import TargetClues
from mirparse.logs.ir_stages import IRStage, ir_stages
from mirparse.logs.pipeline import Pipeline, When
from mirparse.logs.spool import Spool
from mirparse.memo import collector_paused
from mirparse.targets.llvm import LLVMLike, as_llvm


class Complaint(NamedTuple):
    """One `*** Bad machine code ***` of the verifier, or the error that stopped llc."""

    message: str
    block: int | None = None
    instruction: str | None = None  # as llc printed it
    operand: int | None = None
    kind: str = "bad machine code"  # or 'error'


class Log:
    """What the snapshots of one log share."""

    def __init__(self, filename: str, triple: str | None, llvm: LLVMLike = None) -> None:
        self.filename = filename
        self.llvm = as_llvm(llvm)
        self.clues = TargetClues(triple, llvm)
        self.ir_dumps: list[Callable[[], str]] = []  # in the spool

    @cached_property
    def spool(self) -> Spool:
        return Spool()

    @cached_property
    def ir_stages(self) -> dict[str, list[IRStage]]:
        return ir_stages(read() for read in self.ir_dumps)


@final
class Snapshot:
    """A function at one point of a log. It is parsed when `function` is first asked for."""

    def __init__(self, log: Log, pipeline: Pipeline, text: str, line: int, is_cut_off: bool = False) -> None:
        """The snapshot stands at the last pass that `pipeline` has so far."""
        self._log = log
        self._text: str | Callable[[], str] = text
        self.pipeline = pipeline
        self.position = len(pipeline.passes) - 1
        self.point = pipeline.passes[-1]
        self.line = line  # in the log
        self.is_cut_off = is_cut_off
        self.complaints: list[Complaint] = []

    @property
    def text(self) -> str:
        """The dump as it stands in the log."""
        return self._text if isinstance(self._text, str) else self._text()

    @property
    def name(self) -> str:
        """The function's symbol; 'snippet' for an excerpt that has none."""
        return self.pipeline.name

    @property
    def pass_name(self) -> str | None:
        """Such as 'greedy'."""
        return self.point.id

    @property
    def title(self) -> str | None:
        """Such as 'Greedy Register Allocator'."""
        return self.point.title

    @property
    def when(self) -> When:
        """Whether the dump is from `before` or `after` its pass."""
        return self.point.when

    @property
    def properties(self) -> list[str]:
        """Such as 'IsSSA'."""
        text = self.text
        return name_and_properties(text[: text.find("\n")])[1] if text.startswith(DUMP_START) else []

    @property
    def function(self) -> MachineFunction | None:
        """None if it cannot be read; `error` then says why."""
        return self._read if isinstance(self._read, MachineFunction) else None

    @property
    def error(self) -> Diagnostic | None:
        """Why the dump could not be read, if it could not."""
        return self._read if isinstance(self._read, Diagnostic) else None

    @property
    def is_triple_known(self) -> bool:
        """False if the function's triple is only one of several that its code fits."""
        opcodes = {each.opcode for each in self.function.instructions()} if self.function else set()
        return self._log.clues.triple_for(self.pipeline.stated, self.text, opcodes)[1]

    @property
    def features(self) -> str | None:
        """As for -mattr, if the log states them, and the same for all functions."""
        return self.pipeline.stated.features or self._log.clues.stated.features

    @property
    def ir_stages(self) -> list[IRStage]:
        """The function's IR after each pass that the log dumps it for. Ask once all of the log is read."""
        return self._log.ir_stages.get(self.name, [])

    def span(self) -> Span:
        """The dump's first line."""
        return Source(self.text, self._log.filename, self.line - 1).line_span(self.line)

    def unparsed(self, position: int | None = None) -> "Snapshot":
        """A twin without the model, perhaps at a later pass that changed nothing."""
        twin = copy(self)
        vars(twin).pop("_read", None)
        if position is not None:
            twin.position, twin.point = position, self.pipeline.passes[position]
        return twin

    def spooled(self) -> "Snapshot":
        """A twin that takes almost no memory, as its text is in a temporary file."""
        twin = self.unparsed()
        if isinstance(self._text, str):
            vars(twin)["_text"] = self._log.spool.keep(self._text)
        return twin

    @cached_property
    def _read(self) -> MachineFunction | Diagnostic:
        log, pipeline = self._log, self.pipeline
        source, cpu = (
            Source(self.text, log.filename, self.line - 1),
            pipeline.stated.cpu or log.clues.stated.cpu,
        )

        def triple_for(opcodes: set[str]) -> str | None:
            return log.clues.triple_for(pipeline.stated, source.text, opcodes)[0]

        try:
            with collector_paused():
                function = read_dump(
                    source, self.is_cut_off, triple_for, log.llvm, pipeline.spill_slots.ids, cpu
                )
        except MirError as error:
            return error.diagnostic.within(source)
        except ValueError as error:
            return Diagnostic("bad-value", str(error), Span(source))
        if function.name != self.name:
            function.name = self.name
        for complaint in self.complaints:
            if complaint.instruction:
                add_complaint(function, complaint.block, complaint.instruction, complaint.message)
        return function

    def __repr__(self) -> str:
        return f"<Snapshot of {self.name}{f' {self.when} {self.point.name}' if self.point.name else ''}>"
