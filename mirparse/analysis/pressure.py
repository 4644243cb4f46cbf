"""Where in each block the most virtual registers of a class are live, and which they are."""

from collections import defaultdict
from itertools import islice
from typing import NamedTuple

from mirparse.analysis.effects import Key
from mirparse.analysis.liveness import liveness
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.registers import VirtualRegister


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
    class_of = analysis.class_of
    live: defaultdict[str, dict[Key, VirtualRegister]] = defaultdict(dict)
    sizes: dict[str, tuple[int | None, int | None]] = {}
    found: dict[MachineBasicBlock, list[Peak]] = {}
    for block, turns in analysis.turns().items():
        # The block is walked twice, so that the live registers are copied only at the peaks.
        now = defaultdict(int, {name: len(registers) for name, registers in live.items()})
        highest: dict[str, tuple[int, int]] = {}  # each class's pressure, and the index of its turn
        for index, (_, born, dead) in enumerate(turns):
            for key in dead:
                now[class_of(key)] -= 1
            names = list(map(class_of, born))
            for name in names:
                now[name] += 1
            for name in names if index else now:
                if now[name] > highest.get(name, (0, 0))[0]:
                    highest[name] = now[name], index
        peaking = defaultdict[int, list[str]](list)
        for name, (_, index) in highest.items():
            peaking[index].append(name)
        found[block] = []
        for index, (instr, born, dead) in enumerate(turns):
            for key in dead:
                del live[class_of(key)][key]
            for key in born:
                live[class_of(key)][key] = VirtualRegister(key)
            for name in peaking.get(index, ()):
                size = sizes.get(name) or sizes.setdefault(name, _class_size(function, name))
                named = tuple(islice(live[name].values(), most_named))
                found[block].append(Peak(name, len(live[name]), instr, named, *size))
        found[block].sort(key=lambda peak: (-peak.pressure, peak.class_or_bank))
    return found


def _class_size(function: MachineFunction, name: str) -> tuple[int | None, int | None]:
    target, triple = function.target, function.module and function.module.triple
    its_class = target.register_file.register_class(name) if target and name in target.classes else None
    if not (target and its_class):
        return None, None
    usable = its_class.members - target.register_file.always_reserved
    return len(usable), len(usable - target.register_file.may_be_reserved(triple or ""))
