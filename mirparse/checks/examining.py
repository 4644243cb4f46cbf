"""Runs the families of rules over a file."""

from typing import NamedTuple

from mirparse.checks.asm import AsmRules
from mirparse.checks.findings import Findings, Rules
from mirparse.checks.general import GeneralRules
from mirparse.checks.inventory import Inventory
from mirparse.checks.ir_names import IRNameRules
from mirparse.checks.release import ReleaseRules, empty_features, final_marker
from mirparse.checks.target import TargetRules
from mirparse.checks.verifier import Verifier
from mirparse.checks.vocabulary import VocabularyRules
from mirparse.diagnostics import Diagnostic, Fault, Remedy, Source
from mirparse.ir.index import IRIndex
from mirparse.memo import collector_paused
from mirparse.model.module import Module
from mirparse.reading.module import ModuleReader
from mirparse.targets import LLVM_RELEASE


class Examination(NamedTuple):
    source: Source
    module: Module
    findings: Findings
    is_whole: bool  # every line and key could be read

    def diagnostics(self) -> list[Diagnostic]:
        placed = self.findings.in_file_order(self.source)
        return [
            each._replace(fix=Remedy(fix.title)) if fix and self.is_whole else each for each, fix in placed
        ]


def examine(source: Source, llvm: int | None, triple: str | None) -> Examination:
    if llvm not in (None, LLVM_RELEASE):
        raise ValueError(f"the only release that can be checked against is {LLVM_RELEASE}")
    reader = ModuleReader(source)
    module = reader.read(triple)
    findings = Findings()
    findings.faults += [(fault, None) for _, _, fault in reader.problems.found]
    if llvm and (unended := final_marker(source.text, module)):
        findings.faults.append(unended)
    with collector_paused():
        for part in module.parts:
            if llvm and (fault := empty_features(source.text, part)):
                findings.faults.append(fault)
            rules = _rules_for(
                part, findings, strict=llvm is not None, has_its_ir=not reader.lost_first_document
            )
            inventory = Inventory()
            for function in part.functions:
                inventory.enter(function)
                for each in rules:
                    each.run(function, reader.damage.get(function), inventory)
    return Examination(source, module, findings, not reader.problems.found)


def _rules_for(module: Module, findings: Findings, strict: bool, has_its_ir: bool) -> list[Rules]:
    ir = IRIndex(module.ir)
    rules: list[Rules] = [VocabularyRules(findings, strict), GeneralRules(findings, strict)]
    if has_its_ir:
        rules.append(IRNameRules(findings, ir))
    if strict and module.functions:
        rules.append(ReleaseRules(findings))
        if module.target:
            rules.insert(0, TargetRules(findings, module.target))
            rules += [AsmRules(findings, module.target), Verifier(findings, module, module.target, ir)]
        else:
            findings.faults.append((Fault(_no_target(module.triple), 0), None))
    return rules


NO_TARGET = "neither a RUN line nor the IR module names the target; give it with --triple"


def _no_target(triple: str | None) -> str:
    return f"LLVM {LLVM_RELEASE} has no target for '{triple}'" if triple else NO_TARGET
