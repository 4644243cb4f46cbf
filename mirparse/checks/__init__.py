"""Finds everything that is wrong with a file, in one run."""

from mirparse.checks.findings import Findings, Rules
from mirparse.checks.general import GeneralRules
from mirparse.checks.ir_names import IRNameRules
from mirparse.checks.release import ReleaseRules, final_marker
from mirparse.checks.target import TargetRules
from mirparse.diagnostics import Diagnostic, Fault, Source
from mirparse.ir_index import IRIndex
from mirparse.memo import collector_paused
from mirparse.reading.module import ModuleReader
from mirparse.targets import LLVM_RELEASE


def check(
    text: str, filename: str = "<string>", llvm: int | None = None, triple: str | None = None
) -> list[Diagnostic]:
    """All errors and warnings, in file order.

    With `llvm=22`, also whatever llc 22 would refuse to parse. The target is then `triple`, which
    may be a name that -march takes; else the RUN lines name it, or else the IR module.
    """
    if llvm not in (None, LLVM_RELEASE):
        raise ValueError(f"the only release that can be checked against is {LLVM_RELEASE}")
    source = Source(text, filename)
    reader = ModuleReader(source)
    module = reader.read()
    if triple:
        module.triple = triple
    findings = Findings(source)
    for _, _, fault in reader.problems.found:
        findings.add(fault)

    rules: list[Rules] = [GeneralRules(findings, strict=llvm is not None)]
    if not reader.lost_first_document:
        rules.append(IRNameRules(findings, IRIndex(module.ir)))
    if llvm and module.functions:
        rules.append(ReleaseRules(findings))
        if module.target:
            rules.insert(0, TargetRules(findings, module.target))
        else:
            findings.add(Fault(_no_target(module.triple), 0))
    if llvm and (unended := final_marker(text)):
        findings.add(unended)
    with collector_paused():
        for function in module.functions:
            for each in rules:
                each.run(function, reader.damage.get(function))
    return findings.in_file_order()


def _no_target(triple: str | None) -> str:
    if triple:
        return f"LLVM {LLVM_RELEASE} has no target for '{triple}'"
    return "neither a RUN line nor the IR module names the target; give it with --triple"
