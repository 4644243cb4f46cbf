"""What the rules have found, and the walk over a function that they share."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, NamedTuple

from mirparse import limits
from mirparse.checks.inventory import Inventory
from mirparse.diagnostics import Diagnostic, Fault, Severity, Source, Suggester
from mirparse.model.block import MachineBasicBlock
from mirparse.model.function import MachineFunction
from mirparse.model.instruction import MachineInstr
from mirparse.model.keys import Record
from mirparse.reading import places
from mirparse.reading.module import Damage
from mirparse.reading.places import Part, Path, Place
from mirparse.values.base import Change, Value

Node = MachineInstr | MachineBasicBlock | Record


class Fix(NamedTuple):
    """An edit of the model that is certain to mend a fault."""

    title: str
    apply: Callable[[], object]
    drops: str = ""  # what is lost by it
    in_directives: Change | None = None  # the same edit, for the CHECK lines that spell the old form
    key: str = ""  # tells apart those edits, where the title does not


class Problem(NamedTuple):
    """What is wrong with a value. Where it is certain, `mended` is the value to put in its place."""

    message: str
    mended: Value | None = None
    drops: str = ""
    severity: Severity | None = None


class Finding(NamedTuple):
    """A fault in a part of a node: of a record, a path of keys; of an instruction or a block, a `Part`."""

    severity: Severity
    message: str
    function: MachineFunction
    node: Node
    part: Part | Path
    is_about_key: bool = False  # as opposed to the key's value
    fix: Fix | None = None

    def place(self) -> Place:
        if isinstance(self.node, Record):
            assert isinstance(self.part, tuple)
            return places.of_key(self.function, (*places.path_of(self.node), *self.part), self.is_about_key)
        assert not isinstance(self.part, tuple)
        return places.in_body(self.function, self.node, self.part)


class Findings:
    def __init__(self) -> None:
        self.found: list[Finding] = []
        self.faults: list[tuple[Fault, Fix | None]] = []  # errors in the text, which belong to no node
        self.suggester = Suggester()

    def in_file_order(self, source: Source) -> list[tuple[Diagnostic, Fix | None]]:
        """At most one error for a line of a body, as the others mostly follow from it."""
        placed: list[tuple[Fault, Severity, Fix | None]] = [(f, "error", fix) for f, fix in self.faults]
        counts = {"error": len(placed), "warning": 0}
        faulty: set[Node] = set()
        for finding in self.found:
            if finding.node in faulty or counts[finding.severity] >= limits.PROBLEMS:
                continue
            if finding.severity == "error" and isinstance(finding.node, MachineInstr):
                faulty.add(finding.node)
            counts[finding.severity] += 1
            placed.append((Fault(finding.message, *finding.place()), finding.severity, finding.fix))
        placed.sort(key=lambda each: each[0].start)
        severity: Severity
        for severity in ("error", "warning"):
            if counts[severity] >= limits.PROBLEMS:
                message = f"no more are reported past the limit of {limits.PROBLEMS} {severity}s"
                placed.append((Fault(message, placed[-1][0].start), severity, None))
        return [(source.diagnose(fault, severity), fix) for fault, severity, fix in placed]


class Rules:
    """A family of rules. A subclass overrides the steps that it has something to say about."""

    VALUES: ClassVar[tuple[type[Value], ...]] = ()  # the kinds that `problem_with` is asked of
    DEPENDS_ON_FUNCTION: ClassVar[bool] = False  # or else what was sound in one is sound in all

    function: MachineFunction
    damage: Damage

    def __init__(self, findings: Findings, severity: Severity = "error") -> None:
        self.findings = findings
        self.severity = severity
        self.suggest = findings.suggester.suggest
        self._faulty: set[int] = set()

    def check_function(self) -> None:
        pass

    def check_record(self, record: Record) -> None:
        pass

    def check_block(self, block: MachineBasicBlock) -> None:
        pass

    def check_instruction(self, instr: MachineInstr) -> None:
        pass

    def problem_with(self, value: Value) -> Problem | str | None:
        """What is wrong with a value itself. It is asked of each, at any depth, in the body and in keys."""
        return None

    def run(self, function: MachineFunction, damage: Damage | None, inventory: Inventory) -> None:
        self.function, self.damage = function, damage or Damage(set(), [])
        present = inventory.present
        due = present if self.DEPENDS_ON_FUNCTION else inventory.new | (self._faulty & present)
        self.check_function()
        self._check_each(self.check_record, inventory.records, due)
        for block in function.blocks:
            if not self.damage.lines or not self.damage.spoils(block):
                self.check_block(block)
        self._check_each(self.check_instruction, inventory.instructions, due)
        kinds = [ids for kind, ids in inventory.of_type.items() if issubclass(kind, self.VALUES)]
        unjudged = set[int]().union(*(due & ids for ids in kinds))
        problems = {key: found for key in unjudged if (found := self.problem_with(inventory.value[key]))}
        self._faulty.update(problems)
        if problems:
            self._report_values(problems)

    def _check_each(self, check: Callable[[Any], None], groups: dict[int, list[Any]], due: set[int]) -> None:
        """Of those that say the same, the rest are looked at only if something is wrong with the first."""
        found = self.findings.found
        for key in filter(due.__contains__, groups):
            count, nodes = len(found), groups[key]
            check(nodes[0])
            if len(found) > count:
                self._faulty.add(key)
                for node in nodes[1:]:
                    check(node)

    def _report_values(self, problems: dict[int, Problem | str]) -> None:
        def report(node: Node, whole: Value, path: Path | None = None) -> None:
            if value := next((each for each in whole.walk() if id(each) in problems), None):
                problem = Problem(found) if isinstance(found := problems[id(value)], str) else found
                fix = None if problem.mended is None else _replacement(node, value, problem)
                self.report(node, path or value, problem.message, problem.severity, fix=fix)

        for record in self.function.records():
            for path, value in places.key_values(record):
                report(record, value, path)
        for block in self.function.blocks:
            for value in (block.label, *block.liveins, *(block.successors or ())):
                if not self.damage.lines or not self.damage.spoils(block):
                    report(block, value)
            for instr in block.instructions:
                for value in (*instr.operands, instr.attributes, *instr.memory_operands):
                    report(instr, value)

    def report(
        self,
        node: Node,
        part: Part | Path,
        message: str,
        severity: Severity | None = None,
        *,
        key_itself: bool = False,
        fix: Fix | None = None,
    ) -> None:
        finding = Finding(severity or self.severity, message, self.function, node, part, key_itself, fix)
        self.findings.found.append(finding)


def _replacement(node: Node, old: Value, problem: Problem) -> Fix:
    new = problem.mended
    assert new

    def change(value: Value) -> Value:
        return new if type(value) is type(old) and value.as_written == old.as_written else value

    return Fix(
        f"write '{new.as_written}'",
        lambda: node.rewrite(change, deep=False),
        problem.drops,
        change,
        old.as_written,
    )


def first(problems: Iterable[str | None]) -> str | None:
    return next(filter(None, problems), None)
