"""What the rules have found, and the walk over a function that they share."""

from collections.abc import Iterable, Iterator
from typing import Any

from mirparse import limits
from mirparse.diagnostics import Diagnostic, Fault, Severity, Source, did_you_mean
from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record, RecordList
from mirparse.model.value import Value
from mirparse.reading import places
from mirparse.reading.module import Damage
from mirparse.reading.places import Path, Place

_MOST_SUGGESTIONS = 50


class Findings:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.found: dict[Severity, list[Fault]] = {"error": [], "warning": []}
        self.faulty_lines: set[int] = set()  # by offset, so that one bad line gives one error
        self._suggestions: dict[tuple[str, str], str] = {}

    def wants(self, severity: Severity) -> bool:
        return len(self.found[severity]) < limits.PROBLEMS

    def add(self, fault: Fault, severity: Severity = "error") -> None:
        if self.wants(severity):
            self.found[severity].append(fault)

    def suggest(self, what: str, name: str, known: Iterable[str], sigil: str = "") -> str:
        if (what, name) not in self._suggestions and len(self._suggestions) < _MOST_SUGGESTIONS:
            self._suggestions[what, name] = did_you_mean(name, known, sigil)
        return self._suggestions.get((what, name), "")

    def in_file_order(self) -> list[Diagnostic]:
        faults = sorted(
            ((f, severity) for severity, all in self.found.items() for f in all), key=lambda f: f[0].start
        )
        diagnostics = [self.source.diagnose(fault, severity) for fault, severity in faults]
        for severity in self.found:
            if not self.wants(severity):
                stop = Fault(
                    f"no more are reported past the limit of {limits.PROBLEMS} {severity}s",
                    faults[-1][0].start,
                )
                diagnostics.append(self.source.diagnose(stop, severity))
        return diagnostics


class Rules:
    """A family of rules. A subclass overrides the steps that it has something to say about."""

    function: MachineFunction
    damage: Damage

    def __init__(self, findings: Findings) -> None:
        self.findings = findings

    def check_function(self) -> None:
        pass

    def check_record(self, record: Record, path: Path) -> None:
        pass

    def check_block(self, block: MachineBasicBlock) -> None:
        pass

    def check_instruction(self, instr: MachineInstr) -> None:
        pass

    def problem_with(self, value: Value) -> str | None:
        """What is wrong with an operand, an attribute, a memory operand, a live-in or a fragment in a key."""
        return None

    def run(self, function: MachineFunction, damage: Damage | None) -> None:
        self.function, self.damage = function, damage or Damage(set(), [])
        self.check_function()
        for path, record in _records(function, ()):
            self.check_record(record, path)
        for path, value in places.key_values(function):
            if problem := self.problem_with(value):
                self.at_key(path, problem)

        sound: set[int] = set()  # values are shared, so most have been judged before
        for block in function.blocks.items:
            if block.header[0].line.text not in self.damage.lines and block.number >= 0:
                self.check_block(block)
            for header in block.header:
                for livein in header.line.liveins or ():
                    if problem := self.problem_with(livein.register):
                        self.at_value(header, livein.register, problem)
            for instr in block.instructions.items:
                self.check_instruction(instr)
                for value in instr.statement.values():
                    if id(value) not in sound:
                        if problem := self.problem_with(value):
                            self.at_value(instr, value, problem)
                        else:
                            sound.add(id(value))

    def at(self, place: Place, message: str, severity: Severity = "error") -> None:
        self.findings.add(Fault(message, *place), severity)

    def at_key(
        self, path: Path, message: str, severity: Severity = "error", key_itself: bool = False
    ) -> None:
        if self.findings.wants(severity):
            self.at(places.of_key(self.function, path, key_itself), message, severity)

    def at_value(self, holder: Any, value: Value, message: str, severity: Severity = "error") -> None:
        if self._is_first(holder.offset, severity):
            self.at(places.of_value(self.function, holder, value), message, severity)

    def at_part(self, holder: Any, rule: str, message: str, severity: Severity = "error") -> None:
        if self._is_first(holder.offset, severity):
            self.at(places.in_line(self.function, holder, (rule,)), message, severity)

    def _is_first(self, line_offset: int, severity: Severity) -> bool:
        if line_offset in self.findings.faulty_lines or not self.findings.wants(severity):
            return False
        if severity == "error":
            self.findings.faulty_lines.add(line_offset)
        return True


def _records(record: Record, path: Path) -> Iterator[tuple[Path, Record]]:
    yield path, record
    for name, held in record.values.items():
        if isinstance(held, Record):
            yield from _records(held, (*path, name))
        elif type(held) is RecordList:
            for index, item in enumerate(held.items):
                yield from _records(item, (*path, name, index))


def first(problems: Iterable[str | None]) -> str | None:
    return next(filter(None, problems), None)
