"""Volatile and atomic accesses must each happen once, and in order."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from mirparse.analysis.branches import is_predicated
from mirparse.core import MachineInstr
from mirparse.validating.program import Program
from mirparse.validating.symbols import Execution
from mirparse.validating.walking import Leg


class Disorder(NamedTuple):
    kind: Literal["lost", "repeated", "reordered"]
    access: str  # in a few words
    instr: MachineInstr  # in the old function if it is lost
    other: MachineInstr | None = None  # that it has overtaken, or that it repeats


def disorders(leg: Leg, old: Program, new: Program) -> Iterator[Disorder]:
    before, now = _accesses(leg.old), _accesses(leg.new)
    if not leg.is_exact or [each for each, _ in before] == [each for each, _ in now]:
        return
    had, has = (Counter(access for access, _ in side) for side in (before, now))
    if had == has:
        position = next(n for n, (access, _) in enumerate(now) if access != before[n][0])
        overtaken = next(instr for access, instr in now[position:] if access == before[position][0])
        were_one = (now[position][0], before[position][1]) in before  # as the accesses of a memcpy are
        if overtaken is not now[position][1] and not were_one:
            yield Disorder("reordered", *now[position], overtaken)
    elif _has_other_accesses(old, new) or _predicated(old) != _predicated(new):
        return
    elif not has - had:
        yield from (
            Disorder("lost", access, instr)
            for access, instr in dict(before).items()
            if had[access] > has[access]
        )
    elif not had - has:
        first = dict(reversed(now))
        yield from (
            Disorder("repeated", access, instr, first[access])
            for access, instr in dict(now).items()
            if has[access] > had[access] > 0
        )


def _accesses(executions: list[Execution]) -> list[tuple[str, MachineInstr]]:
    return [
        (access, each.instr) for each in executions if each.step.memory for access in each.step.memory.ordered
    ]


def _has_other_accesses(old: Program, new: Program) -> bool:
    """Whether the pass made instructions that may do the access in another way: in halves, or unannounced."""
    made = new.opcodes - old.opcodes
    lost = old.opcodes - new.opcodes
    instrs = [instr for block in new.blocks for instr in block.instrs if instr.opcode in made]
    has_more_unannounced = len(new.unannounced) > len(old.unannounced)
    return has_more_unannounced or (bool(lost) and any(map(_may_access, instrs)))


def _may_access(instr: MachineInstr) -> bool:
    kinds = {"load", "store", "call", "side_effects"}
    return not instr.description or not kinds.isdisjoint(instr.description.properties)


def _predicated(program: Program) -> int:
    """Such an access stands on paths where it does not happen."""
    steps = (pair for block in program.blocks for pair in zip(block.steps, block.instrs, strict=True))
    return sum(is_predicated(instr) for step, instr in steps if step.memory and step.memory.ordered)
