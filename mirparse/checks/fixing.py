"""Applies the fixes that the rules offer."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from mirparse import alignment, directives
from mirparse.checks.examining import Examination, examine, known_codes
from mirparse.core import Directive, MachineFunction, MachineInstr, checked_text
from mirparse.diagnostics import Diagnostic, Fix, LineEdit, Span
from mirparse.targets.llvm import LLVMLike
from mirparse.targets.releases import SHIPPED
from mirparse.values.base import Change

_MOST_ROUNDS = 8  # one fix can uncover the next


class Fixed(NamedTuple):
    text: str
    mended: int  # faults
    dropped: list[str]  # what llc cannot read, and so had to go
    remaining: list[Diagnostic]  # in the new text


def fix(
    text: str,
    filename: str = "<string>",
    llvm: LLVMLike = SHIPPED,
    triple: str | None = None,
    *,
    ignore: Iterable[str] = (),
) -> Fixed:
    """Mend what llc would refuse, where the right form is certain. Directives follow."""
    return fix_examined(examine(text, filename, llvm, triple, known_codes(ignore)))


def fix_examined(examination: Examination) -> Fixed:
    fixed, ignored = _fixed(examination, {}), examination.report.ignored
    return fixed._replace(remaining=[each for each in fixed.remaining if each.code not in ignored])


def _fixed(examination: Examination, causes: dict[int, Diagnostic]) -> Fixed:
    """`causes` gets, by line, the diagnostic whose fix changed each directive in the first round."""
    count, dropped, filename = 0, list[str](), examination.module.filename or ""
    text = examination.module.original_text or ""
    stale: list[Diagnostic] = []
    for _ in range(_MOST_ROUNDS):
        module, report = examination.module, examination.report
        stale += _apply(examination, {} if count else causes)
        if (mended := checked_text(module, filename)) == text:
            break
        text, count = mended, count + len(report.fixes)
        for diagnostic, node in report.fixes:
            if diagnostic.fix and diagnostic.fix.drops:
                function = _function_at(examination, diagnostic.span)
                dropped.append(diagnostic.fix.drops + (f" in '{function.name}'" if node and function else ""))
        examination = examination.repeat_on(text)
    return Fixed(text, count, dropped, [*map(_without_model, examination.report.diagnostics()), *stale])


def _function_at(examination: Examination, span: Span) -> MachineFunction | None:
    functions = examination.module.functions
    index = bisect_right(functions, span.start, key=lambda function: function.span().start)
    return functions[index - 1] if index else None


def _apply(examination: Examination, causes: dict[int, Diagnostic]) -> list[Diagnostic]:
    """Gives a warning for each directive that may now be stale."""
    if not examination.report.fixes:
        return []
    changes: dict[MachineFunction | None, dict[Change, Diagnostic]] = {}
    by_node: dict[object, Diagnostic] = {}
    with directives.EditedTest(examination.module) as test:
        for diagnostic, node in examination.report.fixes:
            fix = diagnostic.fix
            assert fix and fix.apply
            fix.apply()
            if isinstance(node, MachineInstr):
                by_node.setdefault(node, diagnostic)
            if fix.in_directives:
                for scope in (_function_at(examination, diagnostic.span), None):
                    changes.setdefault(scope, {}).setdefault(fix.in_directives, diagnostic)
    for directive in test.directives:
        if cause := by_node.get(test.tied_instruction(directive)):
            causes.setdefault(directive.line or 0, cause)
        for change, cause in () if test.is_tied(directive) else changes.get(directive.function, {}).items():
            if _took(directive, change):
                causes.setdefault(directive.line or 0, cause)
    return test.finish()


def _took(directive: Directive, change: Change) -> bool:
    """Whether it changed. One that is cut short still matches, and would not if more were put at its end."""
    pattern, instr = directive.pattern, directive.instruction
    count = len(instr.operands) if instr else 0
    directive.rewrite(change)
    if not directive.shows_line_end and (instr := directive.instruction) and len(instr.operands) > count:
        directive.pattern = pattern
    return directive.pattern != pattern


def with_edits(examination: Examination) -> list[Diagnostic]:
    """The diagnostics, each fix with its edits to the text. Together they give what `fix` does."""
    module, report = examination.module, examination.report
    diagnostics, text = report.diagnostics(), module.original_text or ""
    shown = set(map(id, diagnostics))
    reaches = [(_lines_edited(each), each) for each in diagnostics if each.fix]
    if not reaches:
        return list(map(_without_model, diagnostics))
    owners: dict[int, Diagnostic] = {}  # by line: of the fixes that reach it, the first of the narrowest
    for lines, diagnostic in sorted(reaches, key=lambda reach: (-len(reach[0]), -reach[1].span.start)):
        owners.update(dict.fromkeys(lines, diagnostic))
    causes: dict[int, Diagnostic] = {}
    fixed = _fixed(examination, causes).text
    # A fix that is not shown shares its line with one that is.
    owners |= {
        line: owners.get(cause.line, cause) if id(cause) not in shown else cause
        for line, cause in causes.items()
    }
    edits: dict[int, list[LineEdit]] = {}
    for edit in alignment.line_edits(text, fixed):
        # What no fix reaches comes of a later round, which the fix above it uncovered.
        above = (owners[line] for line in range(edit.line, 0, -1) if line in owners)
        edits.setdefault(id(next(above, reaches[0][1])), []).append(edit)
    return [_without_model(each, tuple(edits.get(id(each), ()))) for each in diagnostics]


def _lines_edited(diagnostic: Diagnostic) -> range:
    assert diagnostic.fix
    source, start, end = diagnostic.fix.span or diagnostic.span
    return range(source.line_number(start), source.line_number(max(start, end - 1)) + 1)


def _without_model(diagnostic: Diagnostic, edits: tuple[LineEdit, ...] = ()) -> Diagnostic:
    """Without the callbacks of its fix, which would keep the whole model alive."""
    fix = diagnostic.fix
    return replace(diagnostic, fix=Fix(fix.title, drops=fix.drops, edits=edits)) if fix else diagnostic
