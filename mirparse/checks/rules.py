"""The base of each family of rules, and the report that they write to."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, TypeVar

from mirparse import limits
from mirparse.checks.inventory import Groups, Inventory
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr, Path, Record
from mirparse.diagnostics import Code, Diagnostic, Fix, Severity, Span
from mirparse.suggestions import Suggester
from mirparse.syntax.line import Part
from mirparse.values.base import Value

Node = MachineInstr | MachineBasicBlock | Record
N = TypeVar("N", bound=Node)


class Report:
    """A file's diagnostics. An instruction shows only its first error, as the rest mostly follow from it."""

    def __init__(self, ignored: frozenset[str]) -> None:
        self.ignored = ignored
        self.fixes: list[tuple[Diagnostic, Node | None]] = []  # shown or not, each with the node at fault
        self.total = 0  # of all that were found
        self.unfixable = 0  # errors
        self.suggester = Suggester()
        self._shown: list[Diagnostic] = []
        self._counts = Counter[Severity]()
        self._faulty: set[Node | None] = set()

    def add(self, diagnostic: Diagnostic, node: Node | None = None) -> None:
        severity = diagnostic.severity
        self.total += 1
        self.unfixable += severity == "error" and not diagnostic.fix
        if diagnostic.code in self.ignored:
            return
        if diagnostic.fix:
            self.fixes.append((diagnostic, node))
        mends_another_line = diagnostic.fix and diagnostic.fix.span
        if (node not in self._faulty or mends_another_line) and self._counts[severity] < limits.PROBLEMS:
            self._counts[severity] += 1
            self._shown.append(diagnostic)
            if severity == "error" and isinstance(node, MachineInstr):
                self._faulty.add(node)

    def withdraw_fixes(self, is_unwanted: Callable[[Diagnostic, Node | None], bool]) -> None:
        unwanted = {id(each) for each, node in self.fixes if is_unwanted(each, node)}
        self.fixes = [(each, node) for each, node in self.fixes if id(each) not in unwanted]
        self._shown = [replace(each, fix=None) if id(each) in unwanted else each for each in self._shown]

    def diagnostics(self) -> list[Diagnostic]:
        """In the file's order."""
        shown = sorted(self._shown, key=lambda each: each.span.start)
        return shown + [
            Diagnostic(
                "limit",
                f"no more are reported past the limit of {count} {severity}s",
                shown[-1].span,
                severity,
            )
            for severity, count in self._counts.items()
            if count == limits.PROBLEMS and "limit" not in self.ignored
        ]


@dataclass(frozen=True)
class Replacement:
    """Puts `new` in place of each value that is spelled like `old`."""

    kind: type
    old: str
    new: Value

    def __call__(self, value: Value) -> Value:
        return self.new if type(value) is self.kind and value.as_written == self.old else value


class Rules:
    """A family of rules. A subclass overrides the steps that it has something to say about."""

    VALUES: ClassVar[tuple[type[Value], ...]] = ()  # the kinds that `check_value` is called with
    DEPENDS_ON_FUNCTION: ClassVar[bool] = False  # or else what is sound in one function is sound in all

    function: MachineFunction
    inventory: Inventory  # of that function

    def __init__(self, report: Report, severity: Severity = "error") -> None:
        self.log = report
        self.severity = severity
        self.suggest = report.suggester.suggest
        self._faulty: set[int] = set()  # the ids of values and of groups, in any function so far
        self._faulty_kinds: set[type[Value]] = set()
        self._rejected: set[int] = set()  # values, in this function
        self._value: Value  # that `check_value` is looking at
        self._site: tuple[Node, Path | None] | None = None  # where that stands

    def check_function(self) -> None:
        pass

    def check_record(self, record: Record) -> None:
        pass

    def check_block(self, block: MachineBasicBlock) -> None:
        pass

    def may_fault_instructions(self) -> bool:
        """False skips `check_instruction` in a function whose inventory rules out every fault."""
        return True

    def check_instruction(self, instr: MachineInstr) -> None:
        pass

    def check_value(self, value: Value) -> None:
        """Called with each value at any depth, in the body and in keys. It reports with `reject`."""

    def report(
        self,
        code: Code,
        node: Node,
        part: Part | Path | Span,
        message: str,
        fix: Fix | None = None,
        severity: Severity | None = None,
    ) -> None:
        """`part` is a path in a record, and a part of a line in an instruction or a block."""
        if not isinstance(part, Span):
            part = node.span(*part if isinstance(part, tuple) else [part])
        if fix and self.function.is_partial:  # what could not be read may be what the fix would add
            fix = None
        self.log.add(Diagnostic(code, message, part, severity or self.severity, fix=fix), node)

    def reject(self, code: Code, message: str, mended: Value | None = None, drops: str = "") -> None:
        """Reports the value that `check_value` was given. `mended` is the one to put in its place."""
        value = self._value
        self._rejected.add(id(value))
        self._faulty.add(id(value))
        self._faulty_kinds.add(type(value))
        if self._site:
            node, path = self._site
            self.report(
                code, node, path or value, message, replacing(node, value, mended, drops) if mended else None
            )

    def run(self, function: MachineFunction, inventory: Inventory) -> None:
        self.function, self.inventory = function, inventory
        self.check_function()
        self._check_groups(self.check_record, inventory.records)
        for block in function.blocks:
            self.check_block(block)
        if self.may_fault_instructions():
            self._check_groups(self.check_instruction, inventory.instructions)
        self._check_values()

    def _check_groups(self, check: Callable[[N], None], groups: Groups[N, Any]) -> None:
        """Nodes with the same content form a group. Only if its first is faulty are the rest checked."""
        log, count, due = self.log, self.log.total, groups.new
        if self.DEPENDS_ON_FUNCTION:
            due = list(groups.contents)
        elif again := self._faulty & groups.first.keys():
            due = list(filter(again.union(due).__contains__, groups.contents))
        for key in due:
            check(groups.first[key])
            if log.total > count:
                self._faulty.add(key)
                for node in groups.members[key][1:]:
                    check(node)
                count = log.total

    def _check_values(self) -> None:
        if not self.VALUES:
            return
        if self.DEPENDS_ON_FUNCTION:
            due = self.inventory.values(*self.VALUES)
        else:
            due = self.inventory.new_values(*self.VALUES) + self._rejected_again()
        self._site, self._rejected = None, set()
        for value in due:
            self._value = value
            self.check_value(value)
        if self._rejected:
            self._report_values(set(self._rejected))

    def _rejected_again(self) -> list[Value]:
        """This function's values that were faulty in an earlier one."""
        suspects = self.inventory.values(*self._faulty_kinds) if self._faulty_kinds else []
        return [each for each in suspects if id(each) in self._faulty]

    def _report_values(self, faulty: set[int]) -> None:
        """Values are shared and have no place, so those that are faulty are looked for in each node."""

        def report(node: Node, whole: Value, path: Path | None = None) -> None:
            if value := next((each for each in whole.walk() if id(each) in faulty), None):
                self._value, self._site = value, (node, path)
                self.check_value(value)

        for record in self.function.records():
            for path, value in record.fragments():
                report(record, value, path)
        for block in self.function.blocks:
            for value in (block.label, *block.liveins, *(block.successors or ())):
                report(block, value)
            for instr in block.instructions:
                for value in (*instr.operands, instr.attributes, *instr.memory_operands):
                    report(instr, value)


def replacing(node: Node, old: Value, new: Value, drops: str = "") -> Fix:
    change = Replacement(type(old), old.as_written, new)
    return Fix(
        f"write '{new.as_written.removeprefix('def ')}'",
        lambda: node.rewrite(change, deep=False),
        drops,
        change,
    )
