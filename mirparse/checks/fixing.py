"""Applies the fixes that the rules offer."""

from bisect import bisect_left
from typing import NamedTuple

from mirparse import alignment
from mirparse.checks.examining import Examination, examine
from mirparse.checks.findings import Fix
from mirparse.diagnostics import LINE, Diagnostic, LineEdit, Source
from mirparse.model.directives import Directive
from mirparse.model.function import MachineFunction
from mirparse.printing.saving import require_readable
from mirparse.printing.unparse import unparse
from mirparse.targets import LLVM_RELEASE
from mirparse.values.base import Change

_MOST_ROUNDS = 8  # one fix can uncover the next


class Fixed(NamedTuple):
    text: str
    mended: int  # faults
    dropped: list[str]  # what llc cannot read, and so had to go
    remaining: list[Diagnostic]  # in the new text


def fix(text: str, filename: str = "<string>", llvm: int = LLVM_RELEASE, triple: str | None = None) -> Fixed:
    """Mend what llc would refuse, where the right form is certain. Directives follow."""
    count, dropped = 0, list[str]()
    for _ in range(_MOST_ROUNDS):
        examination = examine(Source(text, filename), llvm, triple)
        fixes = _fixes(examination)
        if not fixes or (mended := _mended(examination, fixes)) == text:
            break
        require_readable(examination.module, mended, filename)
        text, count = mended, count + len(fixes)
        dropped += [
            each.drops + (f" in '{function.name}'" if function else "")
            for each, function in fixes
            if each.drops
        ]
    return Fixed(
        text,
        count,
        dropped,
        examine(Source(text, filename), llvm, triple).diagnostics() if fixes else examination.diagnostics(),
    )


def _fixes(examination: Examination) -> list[tuple[Fix, MachineFunction | None]]:
    """None in a file that could not be read whole, as printing it would lose the rest."""
    findings = examination.findings
    found = [
        *((fix, None) for _, fix in findings.faults),
        *((each.fix, each.function) for each in findings.found),
    ]
    return [(fix, function) for fix, function in found if fix] if examination.is_whole else []


def _mended(examination: Examination, fixes: list[tuple[Fix, MachineFunction | None]]) -> str:
    module = examination.module
    changes: dict[MachineFunction | None, dict[str, Change]] = {}
    for each, function in fixes:
        each.apply()
        if each.in_directives:
            for scope in (function, None):
                changes.setdefault(scope, {})[each.key or each.title] = each.in_directives
    for directive in module.directives() if changes else ():
        for change in changes.get(directive.function, {}).values():
            _follow(directive, change, "utogenerated" in module.header)
    return unparse(module)


def _follow(directive: Directive, change: Change, is_generated: bool) -> None:
    pattern, instr = directive.pattern, directive.instruction
    is_whole = is_generated or pattern.endswith("{{$}}") or (directive.is_complete and "::" in pattern)
    count = len(instr.operands) if instr else 0
    directive.rewrite(change)
    # One that is cut short still matches, and would not if more were put at its end.
    if not is_whole and (instr := directive.instruction) and len(instr.operands) > count:
        directive.pattern = pattern


def with_edits(diagnostics: list[Diagnostic], text: str, fixed: str) -> list[Diagnostic]:
    """Gives each changed line of `fixed` to the nearest diagnostic that has a fix."""
    fixable = [(each.line, index) for index, each in enumerate(diagnostics) if each.fix]
    edits: dict[int, list[LineEdit]] = {}
    for edit in _line_edits(LINE.findall(text), LINE.findall(fixed)) if fixable else ():
        at = bisect_left(fixable, (edit.line, 0))
        _, index = min(fixable[max(at - 1, 0) : at + 1], key=lambda pair: abs(pair[0] - edit.line))
        edits.setdefault(index, []).append(edit)
    return [
        each._replace(fix=each.fix._replace(edits=tuple(edits.get(index, ())))) if each.fix else each
        for index, each in enumerate(diagnostics)
    ]


def _line_edits(old: list[str], new: list[str]) -> list[LineEdit]:
    edits = []
    for removed, added in alignment.gaps(alignment.matches(old, new), len(old), len(new)):
        if len(removed) == len(added):
            edits += [LineEdit(x + 1, x + 2, new[y]) for x, y in zip(removed, added, strict=True)]
        else:
            edits.append(
                LineEdit(removed.start + 1, removed.stop + 1, "".join(new[added.start : added.stop]))
            )
    return edits
