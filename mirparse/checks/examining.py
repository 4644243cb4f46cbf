"""Runs the families of rules over a file."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple, get_args

from mirparse.checks.asm import AsmRules
from mirparse.checks.directives import check_directives
from mirparse.checks.general import GeneralRules
from mirparse.checks.inventory import Inventory
from mirparse.checks.ir_names import IRNameRules
from mirparse.checks.release import FormRules
from mirparse.checks.rules import Node, Report, Rules
from mirparse.checks.spelling import SpellingRules
from mirparse.checks.target import TargetRules
from mirparse.checks.verifier import Verifier
from mirparse.checks.vocabulary import VocabularyRules
from mirparse.core import MachineFunction, MachineInstr, Module, parse_partial
from mirparse.diagnostics import Code, Diagnostic, Fix, Span
from mirparse.ir.index import IRIndex
from mirparse.memo import collector_paused
from mirparse.run_lines import is_meant_to_fail
from mirparse.suggestions import did_you_mean
from mirparse.targets.llvm import LLVMLike

# What is wrong whatever the lines that an excerpt lacks may say.
_OF_ONE_LINE = frozenset({"unknown-opcode", "unknown-to-target", "missing-implicit-operand", "bad-operand"})


class Examination(NamedTuple):
    module: Module
    report: Report
    repeat_on: "Callable[[str], Examination]"  # another text, with the same settings


def known_codes(given: Iterable[str]) -> frozenset[str]:
    """ValueError if one is no diagnostic's code."""
    codes = frozenset([given] if isinstance(given, str) else given)
    for code in sorted(codes.difference(known := get_args(Code))):
        raise ValueError(f"no diagnostic has the code '{code}'{did_you_mean(code, known)}")
    return codes


def examine(
    text: str,
    filename: str,
    llvm: LLVMLike,
    triple: str | None,
    ignore: frozenset[str],
    will_run: bool = False,
) -> Examination:
    """`will_run` says that the test is run after it is fixed."""
    module, errors = parse_partial(text, filename, llvm=llvm)
    if triple:
        module.triple = triple
    report = Report(ignore)
    for error in errors:
        report.add(error)
    if module.llvm and text.endswith(("\n...", "\n---")):
        fix = Fix("add one", lambda: setattr(module, "footer", module.footer + "\n"))
        message = f"llc {module.llvm.release} needs a line break after the final '{text[-3:]}'"
        report.add(
            Diagnostic("syntax", message, Span(module.span().source, len(text) - 3, len(text)), fix=fix)
        )
    with collector_paused():
        for part in module.parts:
            _examine_part(part, report)
        if module.llvm:
            check_directives(module, module.llvm, report)
    if report.fixes and is_meant_to_fail(text):
        report.withdraw_fixes(_may_be_under_test)
    # A file that loads may be a test that passes, and only a run can tell.
    if not will_run and all(each.code == "old-directive" for each, _ in report.fixes):
        report.withdraw_fixes(lambda *_: True)
    return Examination(module, report, lambda text: examine(text, filename, llvm, triple, ignore, will_run))


def verify(function: MachineFunction) -> list[Diagnostic]:
    """What the verifier's rules say of a log's function; nothing unless its release and target are known."""
    module, inventory = function.module, Inventory()
    report = Report(frozenset(get_args(Code)) - _OF_ONE_LINE if function.is_excerpt else frozenset())
    if module and module.llvm and function.is_excerpt and not module.target:
        return [
            Diagnostic(
                "no-target", "these lines do not show their target; give it with --triple", function.span()
            )
        ]
    if module and module.llvm and module.target:
        inventory.enter(function)
        if function.is_excerpt:  # which someone may have typed
            TargetRules(report, module.llvm, module.target).run(function, inventory)
        if not report.diagnostics():
            Verifier(report, module, module.target, IRIndex(None)).run(function, inventory)
    return [replace(each, fix=None) for each in report.diagnostics() if each.severity == "error"]


def _may_be_under_test(diagnostic: Diagnostic, node: Node | None) -> bool:
    """In a test that is meant to fail, any fault may be its point but an old spelling outside the code."""
    is_old_key = diagnostic.code == "too-old" and not isinstance(node, MachineInstr)
    return not (is_old_key or diagnostic.code in ("old-directive", "asm-class-number"))


def _examine_part(module: Module, report: Report) -> None:
    ir, llvm = IRIndex(module.ir), module.llvm
    is_strict = llvm is not None
    rules: list[Rules] = [VocabularyRules(report, is_strict), GeneralRules(report, is_strict)]
    verifier = None
    if module.ir is not None or not module.unread_documents:  # one of which may be the IR
        rules.append(IRNameRules(report, ir))
    if llvm:
        rules += [SpellingRules(report, llvm.release), forms := FormRules(report, llvm.release)]
        forms.check_module(module)
    if llvm and module.functions:
        if target := module.target:
            rules = [TargetRules(report, llvm, target), *rules, AsmRules(report, llvm.release, target)]
            verifier = Verifier(report, module, target, ir)
        elif module.triple:
            message = f"{llvm} has no target for '{module.triple}'"
            report.add(Diagnostic("unknown-to-target", message, module.span()))
        else:
            message = "neither a RUN line nor the IR module names the target; give it with --triple"
            report.add(Diagnostic("no-target", message, module.span()))
    inventory = Inventory()
    for function in module.functions:
        unfixable = report.unfixable
        inventory.enter(function)
        for each in rules:
            each.run(function, inventory)
        # llc verifies only what it could parse, and what is missing would cause false alarms.
        if verifier and report.unfixable == unfixable and not function.is_partial:
            verifier.run(function, inventory)
