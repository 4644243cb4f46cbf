"""What mirparse reads but the given release of llc does not, on any target."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

from mirparse.checks import forms
from mirparse.checks.forms import FORMS, WORDS, Form, has_placeholder
from mirparse.checks.rules import Node, Report, Rules
from mirparse.core import (
    DEBUG_KEYS,
    Constant,
    DebugValueSubstitution,
    Either,
    MachineBasicBlock,
    MachineInstr,
    Module,
    Path,
    Record,
    RecordList,
    SavePoint,
)
from mirparse.diagnostics import Code, Diagnostic, Fix, Note, Span
from mirparse.ir.index import IRIndex
from mirparse.syntax.line import Part
from mirparse.targets.releases import NEVER, until
from mirparse.values.base import Value
from mirparse.values.holes import Setting
from mirparse.values.names import unquote
from mirparse.values.operands import CFIDirective, ConstantRef, Placeholder
from mirparse.values.statements import DEBUG_OPCODES, Instruction, Label

_OPTIONAL = DEBUG_OPCODES | {"CFI_INSTRUCTION"}  # a function runs the same without these
_BARE_GLOBAL = re.compile(r'(?P<type>ptr|ptr addrspace\(\d+\)|[^@]*\*) +@(?P<name>[-\w.$]+|"[^"]*")')
_EMPTY_FEATURE = re.compile(r'("target-features" *= *")(,[^"]*|[^"]*,|[^"]*,,[^"]*)"')


class ReleaseRules(Rules):
    """The base of the rules that ask whether a release reads a form."""

    def __init__(self, report: Report, release: int) -> None:
        super().__init__(report)
        self.release = release

    def verdict(self, read_by: range, what: str) -> tuple[Code, str]:
        if not read_by:
            return "write-only", f"llc {self.release} cannot read {what}"
        if self.release < read_by.start:
            return "too-new", f"{what} is newer than llc {self.release}"
        return "too-old", f"since LLVM {read_by.stop}, llc does not read {what}"

    def found(
        self, read_by: range, what: str, node: Node, part: Part | Path | Span, fix: Fix | None = None
    ) -> None:
        """Reports a form, unless the release reads it."""
        if self.release not in read_by:
            code, message = self.verdict(read_by, what)
            self.report(code, node, part, message, fix)


class FormRules(ReleaseRules):
    VALUES = tuple({form.kind for form in FORMS})

    def __init__(self, report: Report, release: int) -> None:
        super().__init__(report, release)
        self._unread: dict[type, list[Form[Any]]] = {}  # the forms that the release lacks, by kind of value

    def check_module(self, module: Module) -> None:
        source = module.span().source
        if self.release not in forms.EMPTY_FEATURE and (empty := _EMPTY_FEATURE.search(module.ir or "")):
            span = Span(source, start := source.text.find(empty[0]), start + len(empty[0]))
            ir = Span(source, 0, module.functions[0].span().start if module.functions else len(source.text))
            fix = Fix("remove it", partial(_drop_empty_features, module), span=ir)
            verdict = self.verdict(forms.EMPTY_FEATURE, "an empty item in 'target-features'")
            self.log.add(Diagnostic(*verdict, span, fix=fix))

    def check_function(self) -> None:
        function = self.function
        for span, first in function.repeated_keys if self.release not in forms.REPEATED_KEY else ():
            message = f"the key '{span.source.text[span.start : span.end]}' is given twice"
            self.log.add(Diagnostic("redefinition", message, span, notes=(Note("first given here", first),)))
        if function.calls_by_block_number:
            span = function.span("callSites" if function.call_sites else "calledGlobals", with_key=True)
            fix = Fix("give positions", partial(setattr, function, "calls_by_block_number", False))
            self.found(NEVER, "a block's number as 'bb', and takes it for a position", function, span, fix)
        if any(map(has_placeholder, nodes := function.machine_metadata_nodes)):
            key, kept = "machineMetadataNodes", [node for node in nodes if not has_placeholder(node)]
            fix = Fix("remove them", partial(function.__setitem__, key, kept), "unnumbered nodes")
            self.found(NEVER, "a node without a number", function, (key,), fix)
        islands = function.island_constants() if function.constants else set()
        copies = {ref.id for ref in islands if not function.lookup(ref)}
        for instr in function.instructions() if copies else ():
            for position, operand in enumerate(instr.operands):
                if isinstance(operand, ConstantRef) and operand.id in copies:
                    self.found(NEVER, "a reference to a constant island's copy", instr, position)

    def check_record(self, record: Record) -> None:
        for name in record.content.keys() & record.KEYS.keys():
            key = record.KEYS[name]
            if self.release not in key.releases:
                fix = None
                if key.renamed_to and key.renamed_to not in record:
                    change = _KeyRenaming(name, key.renamed_to)
                    fix = Fix(f"rename it to '{change.new}'", partial(change.apply_to, record), "", change)
                elif key.is_default(record[name]):
                    fix = Fix("remove it, as it says nothing", partial(record.__delitem__, name))
                self.found(key.releases, f"the key '{name}'", record, record.span(name, with_key=True), fix)
            elif isinstance(key.kind, Either) and not isinstance(point := record[name], RecordList):
                fix = Fix(
                    "make it a list",
                    partial(record.__setitem__, name, [SavePoint(block=point)] if point else []),
                )
                what = f"'{name}' as one block; it is a list, of items such as - point: '%bb.1'"
                self.found(
                    until(key.kind.list_since - 1), what, record, record.span(name, with_key=True), fix
                )
        if DEBUG_KEYS[0] in record.KEYS:
            self._check_variables(record)
        elif isinstance(record, Constant) and record.is_target_specific:
            self.found(NEVER, "a target-specific constant", record, ("isTargetSpecific",))
        elif isinstance(record, Constant):
            self._check_constant(record)
        elif isinstance(record, DebugValueSubstitution) and "subreg" not in record:
            fix = Fix("add 'subreg: 0'", partial(record.__setitem__, "subreg", 0))
            self.found(
                forms.SUBSTITUTION_WITHOUT_SUBREG, "a substitution without the key 'subreg'", record, (), fix
            )

    def _check_constant(self, record: Constant) -> None:
        """llc reads a global only within an expression. It folds this cast away."""
        if bare := _BARE_GLOBAL.fullmatch(record.value):
            type, name = bare["type"], unquote(bare["name"])
            cast = f"{type} bitcast ({record.value} to {type})"
            fix = Fix(f"write '{cast}'", partial(setattr, record, "value", cast))
            module = self.function.module
            is_named = module and name in IRIndex.of(module.ir).globals  # it would not find a numbered one
            self.found(NEVER, "a bare global as a constant", record, ("value",), fix if is_named else None)

    def _check_variables(self, record: Record) -> None:
        runs = [record[name] or () for name in DEBUG_KEYS]
        if max(map(len, runs)) <= 1 and not any(has_placeholder(each) for run in runs for each in run):
            return
        readable = (entry for entry in zip(*runs, strict=False) if not any(map(has_placeholder, entry)))
        kept = next(readable, (None,) * len(DEBUG_KEYS))

        def keep_one() -> None:
            for name, node in zip(DEBUG_KEYS, kept, strict=True):
                record[name] = node and (node,)

        lost = ", ".join(str(variable) for variable in runs[0] if variable is not kept[0])
        what = "several variables in one stack slot" if len(runs[0]) > 1 else "a node without a number"
        fix = Fix(
            "keep the first that it can read", keep_one, f"the debug variable {lost}", span=record.span()
        )
        self.found(NEVER, what, record, (DEBUG_KEYS[0],), fix)

    def check_block(self, block: MachineBasicBlock) -> None:
        self._check_flags(block, block.label.flags)

    def may_fault_instructions(self) -> bool:
        return bool(self.inventory.flags & WORDS.keys() or self.inventory.opcodes & _OPTIONAL)

    def check_instruction(self, instr: MachineInstr) -> None:
        content = instr.content
        self._check_flags(instr, content.flags)
        for position, operand in enumerate(content.operands if content.opcode in _OPTIONAL else ()):
            if isinstance(operand, Placeholder):
                fix = Fix("remove the instruction", partial(_erase, instr), f"a {instr.opcode}")
                self.found(NEVER, f"'{operand}'", instr, position, fix)
            elif isinstance(operand, CFIDirective) and operand.name in WORDS:
                self.found(WORDS[operand.name].read_by, f"'{operand.name}'", instr, position)

    def _check_flags(self, node: MachineInstr | MachineBasicBlock, flags: frozenset[str]) -> None:
        for flag in sorted(flags & WORDS.keys()) if flags else ():
            read_by, instead = WORDS[flag]
            change = _FlagRenaming(flag, instead or "")
            title, drops = (f"write '{instead}'", "") if instead else ("remove it", f"'{flag}'")
            fix = Fix(title, partial(node.rewrite, change, deep=False), drops, change)
            self.found(read_by, f"'{flag}'", node, flag, None if instead is None else fix)

    def check_value(self, value: Value) -> None:
        if (kind := type(value)) not in self._unread:
            own = (form for form in FORMS if issubclass(kind, form.kind))
            self._unread[kind] = [form for form in own if self.release not in form.read_by]
        for form in self._unread[kind]:
            if form.is_in(value):
                code, message = self.verdict(form.read_by, form.what.format(value))
                return self.reject(code, message, form.mended(value), form.drops.format(value))
        return None


def _erase(instr: MachineInstr) -> None:
    if instr.block:  # another of its faults may have done so
        instr.erase()


@dataclass(frozen=True)
class _KeyRenaming:
    old: str
    new: str

    def __call__(self, value: Value) -> Value:
        return value.replace(key=self.new) if isinstance(value, Setting) and value.key == self.old else value

    def apply_to(self, record: Record) -> None:
        record[self.new] = record[self.old]
        del record[self.old]


@dataclass(frozen=True)
class _FlagRenaming:
    old: str
    new: str  # '' removes it

    def __call__(self, value: Value) -> Value:
        if isinstance(value, Label | Instruction) and self.old in value.flags:
            return value.replace(flags=(value.flags | {self.new}) - {self.old, ""})
        return value


def _drop_empty_features(module: Module) -> None:
    def tidied(match: re.Match[str]) -> str:
        return f'{match[1]}{",".join(filter(None, match[2].split(",")))}"'

    module.ir = _EMPTY_FEATURE.sub(tidied, module.ir or "")
