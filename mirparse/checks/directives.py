"""Directives that a release can never match: an opcode that it lacks, or a form that it prints anew."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from mirparse.checks import forms
from mirparse.checks.rules import Report
from mirparse.core import Comment, Directive, FrameInfo, MachineFunction, Module, RegisterEntry
from mirparse.diagnostics import Code, Diagnostic, Fix
from mirparse.run_lines import CheckRun, check_runs, triple_of
from mirparse.targets import Target
from mirparse.targets.llvm import LLVM
from mirparse.values.asm import GroupFlag
from mirparse.values.base import Value
from mirparse.values.operands import Immediate

_OLD_KEYS = {name: key for name, key in MachineFunction.KEYS.items() if key.renamed_to}
_HINTS = (
    "-NOT",
    "preferred-register",
    "Point:",
    "/* ",
    "--crash",
    *_OLD_KEYS,
    *(each.start for each in forms.RESPELLINGS),
)
# Directives show llc's YAML only in part, so these are read by their text.
_REGISTER_END = re.compile(r"(preferred-register: *'[^']*') *\}")
_POINT = re.compile(r"((?:save|restore)Point:\s*)('[^']*')")
_WORD = re.compile(r"\w+")


def check_directives(module: Module, llvm: LLVM, report: Report) -> None:
    text = module.original_text or ""
    if not (module.prefixes and any(hint in text for hint in _HINTS)):
        return
    runs: dict[str, list[CheckRun]] = {}
    for run in check_runs(module.run_lines):
        for prefix in run.filecheck.prefixes:
            runs.setdefault(prefix, []).append(run)
    rules = {prefix: _PrefixRules(module, llvm, report, its_runs) for prefix, its_runs in runs.items()}
    for directive in module.directives():
        if any(hint in directive.comment.text for hint in (*_HINTS, "LLVM ERROR")):
            rules[directive.prefix].check(directive)


class _PrefixRules:
    def __init__(self, module: Module, llvm: LLVM, report: Report, runs: list[CheckRun]) -> None:
        self.module, self.llvm, self.report, self.runs = module, llvm, report, runs
        self.reads_mir = all(run.output == "mir" for run in runs)
        self.is_simplified = any(source.has("simplify-mir") for run in runs for source in run.sources)
        triples = {triple_of(list(run.sources)) or module.triple for run in runs}
        self.triple = triples.pop() if len(triples) == 1 else None

    @property
    def target(self) -> Target | None:
        return self.llvm.find_target(self.triple) if self.triple else None

    def check(self, directive: Directive) -> None:
        if directive.kind == "NOT" and self.reads_mir:
            self._check_opcode(directive)
        for what, title, mend in self._old_forms(directive) if self.reads_mir else ():
            self._warn(
                "old-directive", directive.comment, f"llc {self.llvm.release} {what}", Fix(title, mend)
            )
        for printed_by, start, sigil in forms.RESPELLINGS:
            old = re.compile(rf"^({re.escape(start)} *)(?=\w)")
            if self.llvm.release in printed_by and old.match(directive.pattern):
                fix = Fix(f"add '{sigil}'", partial(_substitute, directive, old, rf"\1{sigil}"))
                self._warn(
                    "old-directive",
                    directive.comment,
                    f"llc {self.llvm.release} puts '{sigil}' before this name",
                    fix,
                )
        if self.llvm.release not in forms.CRASH_ON_FAILED_SELECTION:
            self._check_crash(directive)

    def _warn(self, code: Code, comment: Comment, message: str, fix: Fix | None = None) -> None:
        self.report.add(Diagnostic(code, message, comment.span(), "warning", fix=fix))

    def _check_opcode(self, directive: Directive) -> None:
        """FileCheck matches a part of a word, and llc prints much of the file back."""
        instr, target = directive.instruction, self.target
        word = instr.opcode if instr else directive.pattern.strip()
        if not (target and _WORD.fullmatch(word)) or word.islower() or word in target.opcodes:
            return
        in_comments = sum(each.text.count(word) for each in self.module.comments())
        if (self.module.original_text or "").count(word) > in_comments or any(
            word in each for each in target.opcodes
        ):
            return
        advice = self.report.suggester.suggest(word, target.opcodes, among="opcode")
        if advice or (instr and instr.operands):  # a lone word may be any name that a pass makes up
            message = f"this directive can never fail, as {target.name} has no opcode '{word}'{advice}"
            self._warn("cannot-fail", directive.comment, message)

    def _old_forms(self, directive: Directive) -> Iterator[tuple[str, str, Callable[[], object]]]:
        """What llc does now, and the title and the edit of the fix."""
        pattern, release = directive.pattern, self.llvm.release
        prints_flags = release in RegisterEntry.KEYS["flags"].releases and not self.is_simplified
        if prints_flags and _REGISTER_END.search(pattern):
            mend = partial(_substitute, directive, _REGISTER_END, r"\1, flags: [  ] }")
            yield "prints 'flags' after 'preferred-register'", "add 'flags: [  ]'", mend
        is_list = release >= getattr(FrameInfo.KEYS["savePoint"].kind, "list_since", 0)
        if (
            is_list
            and _POINT.fullmatch(pattern)
            and directive.kind in ("", "NEXT")
            and not directive.is_literal
        ):
            yield (
                "prints this as a list",
                "check the list",
                partial(_list_the_point, directive, self.is_simplified),
            )
        for name, key in _OLD_KEYS.items():
            if release >= key.releases.stop and pattern.startswith(f"{name}:"):
                mend = partial(_substitute, directive, re.compile(f"^{name}"), key.renamed_to or "")
                yield f"calls this key '{key.renamed_to}'", f"write '{key.renamed_to}'", mend
        if "/* " in pattern and self.target and release not in forms.ASM_WORDS:
            renumbered = partial(_numbered_as_noted, self.target)
            if any(renumbered(each) is not each for each in directive.walk()):
                mend = partial(directive.rewrite, renumbered)
                yield "has another number for the class in this note", "write that number", mend

    def _check_crash(self, directive: Directive) -> None:
        crashing = [each for run in self.runs for each in run.sources if "--crash" in each.wrappers]
        if not (crashing and directive.pattern.startswith(forms.FAILED_SELECTION)):
            return
        for line in (
            each for each in self.module.run_lines if any(command in crashing for command in each.commands)
        ):
            for comment in (
                each for each in self.module.comments() if each.location and each.location.line == line.line
            ):
                if "not --crash " in comment.text:
                    message = f"llc {self.llvm.release} does not crash on this error, but exits with status 1"
                    mend = partial(setattr, comment, "text", comment.text.replace("not --crash ", "not ", 1))
                    self._warn("old-directive", comment, message, Fix("remove '--crash'", mend))


def _substitute(directive: Directive, old: re.Pattern[str], new: str) -> None:
    directive.pattern = old.sub(new, directive.pattern)


def _list_the_point(directive: Directive, is_simplified: bool) -> None:
    if not (found := _POINT.fullmatch(directive.pattern)):
        return
    key, block = found.groups()
    if block == "''":  # an empty list is not printed
        directive.erase()
        return
    directive.pattern = key.rstrip()
    for line in (f"- point: {block}", *["  registers: []"] * (not is_simplified)):
        directive = directive.insert_after(line)


def _numbered_as_noted(target: Target, value: Value) -> Value:
    if not (isinstance(value, Immediate) and value.comment):
        return value
    flag, (kind, _, noted) = GroupFlag(value.value), value.comment.partition(" ")[0].partition(":")
    number = target.class_number(noted) if kind == flag.kind and flag.class_number is not None else None
    return (
        value
        if number in (None, flag.class_number)
        else Immediate(flag.with_class(number or 0)).with_comment(value.comment)
    )
