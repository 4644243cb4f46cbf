"""Checks each dump of a function against the one before it."""

from collections.abc import Iterator
from dataclasses import replace

from mirparse.checks.examining import verify
from mirparse.diagnostics import Diagnostic
from mirparse.logs.timeline import Step
from mirparse.validating.validation import Validation, compare


def _check_values(step: Step) -> Validation:
    """What a pass got wrong: the values that it changed, and what llc's verifier said after it."""
    snapshot, before = step.snapshot, step.previous and step.previous.function
    function = snapshot.function
    found = Validation([], 0, step.census.instructions if step.previous else 0)
    if before and function and function.target and before.target is function.target:
        words = (
            f"after {step.label}, "
            if step.is_alone
            else f"after {step.label} or a pass before it that is not dumped, "
        )
        found = compare(before, function, step.pass_name if step.is_alone else None, words)
    return found._replace(diagnostics=[*found.diagnostics, *_complaints(step)])


def _complaints(step: Step) -> Iterator[Diagnostic]:
    snapshot = step.snapshot
    instrs = list(snapshot.function.instructions()) if snapshot.function and snapshot.complaints else []
    for complaint in snapshot.complaints:
        instr = next((each for each in instrs if complaint.message in each.complaints), None)
        yield Diagnostic(
            "llc-says", f"llc says: {complaint.message}", instr.span() if instr else snapshot.span()
        )


def _is_being_selected(step: Step) -> bool:
    """llc does not verify what the selector leaves until that is finalized."""
    later = step.snapshot.pipeline.passes[step.snapshot.position + 1 :]
    return any(each.is_named("finalize-isel") for each in later)


class HistoryCheck:
    """For the steps of one function, in order. A rule of the verifier that stays broken is reported once."""

    def __init__(self) -> None:
        self._broken: set[str] = set()

    def of(self, step: Step) -> Validation:
        found, function = _check_values(step), step.snapshot.function
        if function and not (
            step.snapshot.is_cut_off or function.fails_verification or _is_being_selected(step)
        ):
            errors = verify(function)
            new = [each for each in errors if each.code not in self._broken]
            self._broken = {each.code for each in errors}
            found.diagnostics.extend(
                replace(each, message=f"after {step.label}, {each.message}") if step.pass_name else each
                for each in new
            )
        labelled = (
            replace(each, function=step.snapshot.name, pass_name=step.pass_name) for each in found.diagnostics
        )
        return found._replace(diagnostics=list(labelled))
