"""What following an edit takes for granted of llc, and the warnings where nothing bears that out.

Each kind gets one warning in a file, as the remedy is the same for all its lines: run the test.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mirparse import alignment
from mirparse.core import Comment, Directive, MachineFunction, MachineInstr
from mirparse.diagnostics import Code, Diagnostic
from mirparse.directives.baseline import Baseline, Section
from mirparse.syntax.checks import spelled_instruction
from mirparse.targets import Target
from mirparse.values.operands import Operand
from mirparse.values.registers import PhysicalRegister, RegisterOperand
from mirparse.values.statements import Instruction

_MOST_LINES_LISTED = 5

Place = MachineInstr | Directive


class Edit(NamedTuple):
    """An instruction of a body or of an untied directive, and one that stands in its place."""

    place: Place  # that had `old`
    old: Instruction | None  # None if `new` was made for no instruction
    new: Instruction | None  # None if it was erased
    function: MachineFunction | None  # None for a directive, as a pass may change classes and types
    target: Target | None

    @property
    def opcodes(self) -> list[str]:
        """The old one first."""
        return [each.opcode for each in (self.old, self.new) if each]

    @property
    def changes_form(self) -> bool:
        """Whether the LLVM of the tables cannot take both instructions."""
        old, new = self.old, self.new
        if not (old and new and old.opcode == new.opcode):
            return not all(self.target and self.target.opcode(each) for each in self.opcodes)
        description = self.target.opcode(old.opcode) if self.target else None
        properties = description.properties if description else frozenset()
        if "variadic" in properties:
            return False
        was, now = list(map(self._kind, old.operands)), list(map(self._kind, new.operands))
        is_reordered = was != now and Counter(was) == Counter(now)
        return len(was) != len(now) or (is_reordered and "commutable" not in properties)

    def _kind(self, operand: Operand) -> object:
        if not isinstance(operand, RegisterOperand):
            return type(operand)
        return self.function.register_info(operand)[:2] if self.function else operand.type

    @property
    def unknown_opcode(self) -> str | None:
        """The one that it brings in, if the tables lack it."""
        if not self.new or (self.old and self.old.opcode == self.new.opcode):
            return None
        return None if self.target and self.target.opcode(self.new.opcode) else self.new.opcode

    @property
    def may_print_types(self) -> bool:
        """Whether llc may print a type on a use, which depends on the opcode."""
        operands = self.new.operands if self.new else ()
        registers = [each for each in operands if isinstance(each, RegisterOperand)]
        virtual = [each for each in registers if not isinstance(each.register, PhysicalRegister)]
        infos = map(self.function.register_info, virtual) if self.function else virtual
        return any(each.type for each in infos) and not all(each.is_def for each in virtual)


class Assumptions:
    """Make one when the bodies and the untied directives are edited, and before tied ones follow."""

    def __init__(
        self,
        before: Baseline,
        directives: Mapping[Comment, Directive],
        owners: Mapping[MachineInstr, MachineInstr],
    ) -> None:
        self._before, self._directives, self._owners = before, directives, owners
        self._edits = [*self._directive_edits(), *self._body_edits()]

    def _directive_edits(self) -> Iterator[Edit]:
        for stated, original in zip(self._before.stated, self._before.directives, strict=True):
            directive = self._directives.get(stated.comment, original)
            pattern = "" if directive.is_erased else directive.pattern
            if pattern != stated.pattern and not self._before.ties_of(directive):
                old, new = (spelled_instruction(each) for each in (stated.pattern, pattern))
                if old:
                    target = (directive.function or self._before.module).target
                    yield Edit(directive, old.instruction, new and new.instruction, None, target)

    def _body_edits(self) -> Iterator[Edit]:
        for function, old in self._before.functions.items():
            if old.is_erased or not old.has_changed:
                continue
            instrs = list(function.instructions())
            moved = _moved(list(old.contents), instrs)
            for instr in instrs:
                if instr.content != old.contents.get(instr) or instr in moved:
                    place = self._owners.get(instr, instr)
                    yield Edit(place, old.contents.get(place), instr.content, function, function.target)
            for instr, content in old.contents.items():
                if instr.function is not function:
                    yield Edit(instr, content, None, function, function.target)

    def _tied_to(self, node: object, section: Section) -> list[Directive]:
        return [
            self._directives[key] for key in section.tied_by_node.get(node, ()) if key in self._directives
        ]

    def of_the_pass(self) -> Iterator[Diagnostic]:
        """An edit is taken to hold on both sides of a pass. Only a change of an opcode's form shows that."""
        migrated = {edit.opcodes[0] for edit in self._edits if edit.changes_form}
        checked = {prefix for run in self._before.runs if not run.prints_input for prefix in run.prefixes}
        untied: list[Directive] = []
        in_bodies: list[MachineInstr] = []
        for edit in self._edits:
            if edit.opcodes[0] in migrated:
                continue
            if isinstance(edit.place, Directive):
                if edit.place.prefix in checked:
                    untied.append(edit.place)
            elif (section := self._before.section_of(edit.function)) and section.runs_a_pass:
                in_bodies.append(edit.place)
        yield from _warning(
            untied,
            "pass-may-differ",
            "this directive took the edit, but may show what the pass makes by itself; run the test",
        )
        yield from _warning(
            sorted(in_bodies, key=_line),
            "pass-may-differ",
            "this edit may change what the pass makes; run the test",
        )

    def of_unknown_opcodes(self) -> Iterator[Diagnostic]:
        """An opcode that the tables lack is taken to print as the one that it replaces did."""
        edits = [edit for edit in self._edits if edit.unknown_opcode]
        for concerned, doubt in (
            (list(filter(self._shows_types, edits)), "where llc prints its types"),
            (list(filter(self._shows_fallthrough, edits)), "whether it falls through"),
        ):
            opcodes = ", ".join(dict.fromkeys(edit.opcodes[-1] for edit in concerned))
            message = f"the tables lack {opcodes}, so the directives assume {doubt}; --llvm BUILD would tell"
            yield from _warning([edit.place for edit in concerned], "stale-directive", message)

    def _shows_types(self, edit: Edit) -> bool:
        if not edit.may_print_types:
            return False
        section = self._before.section_of(edit.function)
        return isinstance(edit.place, Directive) or bool(section and self._tied_to(edit.place, section))

    def _shows_fallthrough(self, edit: Edit) -> bool:
        """Whether it ends a block whose header is checked, and whose successors llc has to infer."""
        block = edit.place.block if isinstance(edit.place, MachineInstr) else None
        section = self._before.section_of(edit.function)
        if not (block and section and block.instructions[-1].content is edit.new):
            return False
        is_inferred = block.successors is None or any(run.is_simplified for run in section.runs)
        is_open = is_inferred and not all(edge.certain for edge in block.out_edges(inferred=True))
        return is_open and block in section.tied_by_node


def _line(place: Place) -> int:
    return place.line or 0


def _moved(old: list[MachineInstr], new: list[MachineInstr]) -> set[MachineInstr]:
    in_order = {old[index] for index, _ in alignment.matches(old, new)}
    return set(old).intersection(new) - in_order


def _warning(places: Sequence[Place], code: Code, message: str) -> Iterator[Diagnostic]:
    """One on the first place, which lists the lines of the others."""
    if not places:
        return
    first, *others = dict.fromkeys(places)
    if lines := [str(each.line) for each in others if each.line]:
        more = len(lines) - _MOST_LINES_LISTED
        listed = ", ".join(lines[:_MOST_LINES_LISTED]) + (f" and {more} more" if more > 0 else "")
        message += f" (also line{'s' * (len(lines) > 1)} {listed})"
    span = first.comment.span() if isinstance(first, Directive) else first.span()
    yield Diagnostic(code, message, span, "warning")
