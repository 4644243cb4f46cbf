"""Compares a function before a pass with the same function after it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from mirparse.analysis.slots import SpillSlots, known_spill_slots, stack_objects
from mirparse.core import MachineFunction
from mirparse.diagnostics import Diagnostic
from mirparse.logs.pass_names import common_name
from mirparse.memo import collector_paused
from mirparse.validating import reporting
from mirparse.validating.evidence import Evidence
from mirparse.validating.ordering import disorders
from mirparse.validating.program import ProgramReader
from mirparse.validating.symbols import NEW, OLD
from mirparse.validating.tracing import Misread, Tracer
from mirparse.validating.walking import Walk

_MOST_FINDINGS = 10


class Validation(NamedTuple):
    """What comparing two stages of a function found. No finding is no proof."""

    diagnostics: list[Diagnostic]
    compared: int  # instructions of the new function
    unknown: int  # the rest: what is computed in a new way, or lies on no path that could be followed


def validate(old: MachineFunction, new: MachineFunction, pass_name: str | None = None) -> Validation:
    """Whether each store, call, branch and return still gets the same values. LookupError with no target.

    With the id or the title of the pass, more can be found, as it is known what some passes may not do.
    """
    if not new.target or old.target is not new.target:
        raise LookupError("functions cannot be validated without a target that they share")
    found = compare(old, new, pass_name, f"after {pass_name}, " if pass_name else "")
    return found._replace(
        diagnostics=[replace(each, function=new.name, pass_name=pass_name) for each in found.diagnostics]
    )


def compare(old: MachineFunction, new: MachineFunction, pass_name: str | None, after: str) -> Validation:
    """`validate`, with the words that start each message."""
    if not (old.blocks and new.blocks) or any(each.is_partial or each.is_excerpt for each in (old, new)):
        return Validation([], 0, sum(not each.is_debug for each in new.instructions()))
    with collector_paused():
        reader = ProgramReader(_slots(old, new, pass_name))
        before, now = old.derived(reader), new.derived(reader)
        size = len({instr for block in now.blocks for instr in block.instrs})
        if before.has_same_steps(now):
            return Validation([], size, 0)
        walk = Walk(before, now)
        tracer = Tracer(Evidence(before, now, walk.world, pass_name))
        misreads = _causes(each for leg in walk.legs for each in tracer.misreads(leg))
        unordered = {each.instr: each for leg in walk.legs for each in disorders(leg, before, now)}
        found = [reporting.of_misread(each, after, new.name) for each in misreads]
        found += (reporting.of_disorder(each, after, new.name) for each in unordered.values())
        unknown = {instr for block in now.blocks if block not in walk.reached for instr in block.instrs}
        for computation in walk.world.computations.values():
            if (made := computation.executions[NEW]) and not (
                computation.executions[OLD] or computation in tracer.matched
            ):
                unknown.add(made.instr)
    return Validation(found[:_MOST_FINDINGS], size - len(unknown), len(unknown))


def _slots(old: MachineFunction, new: MachineFunction, pass_name: str | None) -> SpillSlots:
    known = known_spill_slots(old) | known_spill_slots(new)
    if not known and common_name(pass_name or "") == common_name("stack-slot-coloring"):
        # The log starts after the allocator, so any object may be one that this pass renumbers.
        return SpillSlots(stack_objects(old) | stack_objects(new))
    return SpillSlots(known)


def _causes(misreads: Iterable[Misread]) -> Iterator[Misread]:
    """The first for each instruction, for each value that is lost, and for each that took another's place."""
    seen: set[object] = set()
    for each in sorted(misreads, key=lambda each: each.now.execution.instr.line or 0):
        signs: set[object] = {each.now.execution.instr}
        signs |= {
            (side, write.instr) for side, read in enumerate(each[:2]) for write in read.trail() if write.instr
        }
        if seen.isdisjoint(signs):
            yield each
        seen |= signs
