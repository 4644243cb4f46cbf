"""Where in each block the most virtual registers of a class are live, and which they are."""

from collections import defaultdict
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from mirparse.analysis.effects import Key
from mirparse.analysis.liveness import liveness
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.registers import VirtualRegister, virtual_register


class Peak(NamedTuple):
    """The highest pressure of one class or bank in one block."""

    class_or_bank: str
    pressure: int
    instr: MachineInstr | None  # after which it is first reached; None for the block's start
    live: tuple[VirtualRegister, ...]  # there, the one that has been live longest first
    registers: int | None  # in the class, but for those that are always reserved; None if unknown
    never_reserved: int | None  # of those, how many every function of every subtarget may allocate


def peaks(function: MachineFunction, *, most_named: int | None = None) -> dict[MachineBasicBlock, list[Peak]]:
    """For each block, the highest first. `most_named` cuts each `live` short, to save time and memory.

    An excerpt has none, as it does not show what is live through it.
    """
    if function.is_excerpt:
        return {block: [] for block in function.blocks}
    analysis = liveness(function, physical=False)
    class_of = cache(analysis.class_of)
    size_of = cache(partial(_class_size, function))
    live: defaultdict[str, dict[Key, VirtualRegister]] = defaultdict(dict)
    now = defaultdict[str, int](int)
    found: dict[MachineBasicBlock, list[Peak]] = {}
    for block, turns in analysis.turns().items():
        # The block is walked twice, so that the live registers are copied only at the peaks.
        highest: dict[str, int] = {}
        for instr, born, dead in turns:
            for key in dead:
                now[class_of(key)] -= 1
            for key in born:
                name = class_of(key)
                now[name] = pressure = now[name] + 1
                if instr and pressure > highest.get(name, 0):
                    highest[name] = pressure
            if not instr:
                highest = {name: pressure for name, pressure in now.items() if pressure}
        found[block] = its_peaks = []
        for instr, born, dead in turns:
            for key in dead:
                del live[class_of(key)][key]
            for key in born:
                live[class_of(key)][key] = virtual_register(key)
            for name in map(class_of, born) if instr else list(highest):
                if len(live[name]) == highest.get(name):
                    pressure = highest.pop(name)
                    named = tuple(islice(live[name].values(), most_named))
                    its_peaks.append(Peak(name, pressure, instr, named, *size_of(name)))
        its_peaks.sort(key=lambda peak: (-peak.pressure, peak.class_or_bank))
    return found


def _class_size(function: MachineFunction, name: str) -> tuple[int | None, int | None]:
    target, triple = function.target, function.module and function.module.triple
    its_class = target.register_file.register_class(name) if target and name in target.classes else None
    if not (target and its_class):
        return None, None
    usable = its_class.members - target.register_file.always_reserved
    return len(usable), len(usable - target.register_file.may_be_reserved(triple or ""))
