"""What following an edit takes for granted of an opcode that the tables lack, and the warnings of that."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mirparse.core import Comment, Directive, MachineFunction, MachineInstr
from mirparse.diagnostics import Diagnostic
from mirparse.directives.baseline import Baseline
from mirparse.syntax.checks import spelled_instruction
from mirparse.targets import Target
from mirparse.values.registers import PhysicalRegister, RegisterOperand
from mirparse.values.statements import Instruction

_MOST_LINES_LISTED = 5

Place = MachineInstr | Directive


class Edit(NamedTuple):
    """An instruction of a body or of an untied directive, and one that stands in its place."""

    place: Place  # that had `old`
    old: Instruction | None  # None if `new` was made for no instruction
    new: Instruction
    function: MachineFunction | None  # None for a directive, as a pass may change classes and types
    target: Target | None

    @property
    def unknown_opcode(self) -> str | None:
        """The one that it brings in, if the tables lack it."""
        if self.old and self.old.opcode == self.new.opcode:
            return None
        return None if self.target and self.target.opcode(self.new.opcode) else self.new.opcode

    @property
    def may_print_types(self) -> bool:
        """Whether llc may print a type on a use, which depends on the opcode."""
        registers = [each for each in self.new.operands if isinstance(each, RegisterOperand)]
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
                if old and new:
                    target = (directive.function or self._before.module).target
                    yield Edit(directive, old.instruction, new.instruction, None, target)

    def _body_edits(self) -> Iterator[Edit]:
        for function, old in self._before.functions.items():
            if old.is_erased or not old.has_changed:
                continue
            for instr in function.instructions():
                if instr.content is not old.contents.get(instr):
                    place = self._owners.get(instr, instr)
                    yield Edit(place, old.contents.get(place), instr.content, function, function.target)

    def warnings(self) -> Iterator[Diagnostic]:
        """An opcode that the tables lack is taken to print as the one that it replaces did."""
        edits = [edit for edit in self._edits if edit.unknown_opcode]
        for concerned, doubt in (
            (list(filter(self._shows_types, edits)), "where llc prints its types"),
            (list(filter(self._shows_fallthrough, edits)), "whether it falls through"),
        ):
            opcodes = ", ".join(dict.fromkeys(edit.new.opcode for edit in concerned))
            message = f"the tables lack {opcodes}, so the directives assume {doubt}; --llvm BUILD would tell"
            yield from _warning([edit.place for edit in concerned], message)

    def _shows_types(self, edit: Edit) -> bool:
        if not edit.may_print_types:
            return False
        section = self._before.section_of(edit.function)
        return isinstance(edit.place, Directive) or bool(section and edit.place in section.tied_nodes)

    def _shows_fallthrough(self, edit: Edit) -> bool:
        """Whether it ends a block whose header is checked, and whose successors llc has to infer."""
        block = edit.place.block if isinstance(edit.place, MachineInstr) else None
        section = self._before.section_of(edit.function)
        if not (block and section and block.instructions[-1].content is edit.new):
            return False
        is_inferred = block.successors is None or any(run.is_simplified for run in section.runs)
        is_open = is_inferred and not all(edge.certain for edge in block.out_edges(inferred=True))
        return is_open and block in section.tied_nodes


def _warning(places: Sequence[Place], message: str) -> Iterator[Diagnostic]:
    """One on the first place, which lists the lines of the others."""
    if not places:
        return
    first, *others = dict.fromkeys(places)
    if lines := [str(each.line) for each in others if each.line]:
        more = len(lines) - _MOST_LINES_LISTED
        listed = ", ".join(lines[:_MOST_LINES_LISTED]) + (f" and {more} more" if more > 0 else "")
        message += f" (also line{'s' * (len(lines) > 1)} {listed})"
    span = first.comment.span() if isinstance(first, Directive) else first.span()
    yield Diagnostic("stale-directive", message, span, "warning")
