"""Which registers hold a value that is still to be read, and how many of each class."""

from collections import Counter, UserDict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from mirparse.analysis.effects import NO_EFFECT, Effect, Key, Lanes, is_physical, key_of, step_back
from mirparse.analysis.segments import PHYSICAL, Live, Segment, Segments, bucket_of
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.registers import PhysicalRegister, Register, VirtualRegister, virtual_register


class LiveSet(UserDict[Register, int]):
    """Each live register with the mask of its live lanes. `in` also takes MIR text, such as '$eax'.

    It is filled in when it is first used as a whole, so asking for one register does not cost all.
    """

    _live: Live
    _effects: Sequence[Effect]

    @classmethod
    def before(cls, effects: Sequence[Effect], after: Live) -> "LiveSet":
        unfilled = cls.__new__(cls)
        vars(unfilled).update(_live=after, _effects=effects)
        return unfilled

    @cached_property
    def data(self) -> dict[Register, int]:  # type: ignore[override]
        return {_register(key): lanes for key, lanes in self._stepped(self._live).items()}

    def _stepped(self, buckets: Iterable[int]) -> Lanes:
        """Right for the registers of these buckets."""
        live: Lanes = {}
        for number in buckets:
            live |= self._live.get(number, {})
        for effect in reversed(self._effects):
            step_back(live, effect)
        return live

    def __contains__(self, register: object) -> bool:
        if isinstance(register, str):
            register = _spelled(register)
        if "data" in vars(self) or not isinstance(register, VirtualRegister | PhysicalRegister):
            return register in self.data
        return key_of(register) in self._stepped([bucket_of(key_of(register))])

    def __copy__(self) -> "LiveSet":
        return LiveSet(self.data)


def _register(key: Key) -> Register:
    return PhysicalRegister(str(key)[1:]) if is_physical(key) else VirtualRegister(key)


def _spelled(text: str) -> Register | None:
    sigil, name = text[:1], text[1:]
    if sigil == "%" and name:
        return VirtualRegister(int(name) if name.isdecimal() else name)
    return PhysicalRegister(name) if sigil == "$" else None


class Turn(NamedTuple):
    """The virtual registers, by name, that become live and that cease to be at an instruction.

    With no instruction it is a block's start, compared with the end of the block laid out before.
    """

    instr: MachineInstr | None
    born: list[Key]
    dead: list[Key]


class Stretch(NamedTuple):
    """Where a virtual register is live without a break, in layout order."""

    register: VirtualRegister
    first: MachineBasicBlock
    start: MachineInstr | None  # its def, or None for the start of `first`
    last: MachineBasicBlock
    end: MachineInstr | None  # its last use, or None for the end of `last`


class Liveness:
    """Worked out from defs and uses, so `killed`, `dead` and `liveins:` play no part.

    A physical register's subregisters are live with it. Callee-saved registers that a return restores are
    live there. The members of a bundle act at once.
    """

    def __init__(self, function: MachineFunction, physical: bool = True) -> None:
        self._segments = Segments(function, physical)
        self._turns: dict[MachineBasicBlock, list[Turn]] | None = None

    def update(self, edited: list[MachineInstr]) -> bool:
        """For `function.derived`."""
        self._turns = None
        return self._segments.update(edited)

    def live_in(self, block: MachineBasicBlock) -> LiveSet:
        """Without what its PHIs define; what they read is live out of the predecessor."""
        return LiveSet.before((), self._segments.first[block].before)

    def live_out(self, block: MachineBasicBlock) -> LiveSet:
        return LiveSet.before((), self._segments.exit[block].before)

    def live_before(self, instr: MachineInstr) -> LiveSet:
        return self._at(instr, 0)

    def live_after(self, instr: MachineInstr) -> LiveSet:
        return self._at(instr, 1)

    def _at(self, instr: MachineInstr, distance: int) -> LiveSet:
        segment = self._segments.home[instr]
        heads, effects = zip(*segment.bundles, strict=True)
        return LiveSet.before(effects[heads.index(instr.bundle()[0]) + distance :], segment.after)

    def turns(self) -> dict[MachineBasicBlock, list[Turn]]:
        """For each block in layout order, its start and then each instruction that changes what is live."""
        if self._turns is None:
            segments, turns = self._segments, {}
            previous: Live = {}
            for block in segments.graph.blocks:
                start = segments.first[block].before
                turns[block] = [Turn(None, _only_in(start, previous), _only_in(previous, start))]
                for segment in segments.of(block):
                    turns[block] += _turns_in(segment)
                previous = segments.exit[block].before
            self._turns = turns
        return self._turns

    def class_of(self, name: Key) -> str:
        """The class or bank by which a virtual register is counted."""
        return self._segments.effects.class_of(name) or "_"

    def pressure(self, instr: MachineInstr) -> Counter[str]:
        """How many virtual registers of each class or bank are live after it."""
        return self._counted(self.live_after(instr))

    def _counted(self, live: LiveSet) -> Counter[str]:
        return Counter(self.class_of(each.name) for each in live if isinstance(each, VirtualRegister))

    def max_pressure(self, block: MachineBasicBlock | None = None) -> Counter[str]:
        """The most of each class or bank that are live at once, in a block or in the function."""
        turns = self.turns()
        now = self._counted(self.live_in(block)) if block else Counter[str]()
        most = now.copy()
        for _, born, dead in (
            turns[block][1:] if block else (turn for each in turns.values() for turn in each)
        ):
            now.subtract(map(self.class_of, dead))
            for name in map(self.class_of, born):
                now[name] += 1
                most[name] = max(most[name], now[name])
        return most

    def stretches(self) -> Iterator[Stretch]:
        """Like `ranges`, but one that runs on into the next block is not cut there."""
        starts: dict[Key, tuple[MachineBasicBlock, MachineInstr | None]] = {}
        blocks = self._segments.graph.blocks
        for position, (block, turns) in enumerate(self.turns().items()):
            for instr, born, dead in turns:
                last = block if instr else blocks[position - 1]
                for key in dead:
                    yield Stretch(virtual_register(key), *starts.pop(key), last, instr)
                for key in born:
                    starts[key] = block, instr
        for key, start in starts.items():
            yield Stretch(virtual_register(key), *start, blocks[-1], None)

    def ranges(
        self,
    ) -> Iterator[tuple[VirtualRegister, MachineBasicBlock, MachineInstr | None, MachineInstr | None]]:
        """Each stretch of a block in which a virtual register is live: from a def, or None for the block's
        start, to its last use, or None for the block's end."""
        starts: dict[Key, MachineInstr | None] = {}
        for block, turns in self.turns().items():
            starts = dict.fromkeys(starts)
            for instr, born, dead in turns:
                ended = [(VirtualRegister(key), block, starts.pop(key), instr) for key in dead]
                yield from ended if instr else ()
                starts |= dict.fromkeys(born, instr)
            yield from ((VirtualRegister(key), block, start, None) for key, start in starts.items())


def _only_in(live: Live, other: Live) -> list[Key]:
    return [
        key
        for number, bucket in live.items()
        if number != PHYSICAL and (others := other.get(number, {})) is not bucket and others != bucket
        for key in bucket
        if key not in others
    ]


def _turns_in(segment: Segment) -> list[Turn]:
    live, turns = segment.touched_after(), []
    for instr, effect in reversed(segment.bundles):
        if effect is NO_EFFECT:
            continue
        born, dead = [], []
        for key, was in step_back(live, effect).items():
            if type(key) is not int and is_physical(key):
                continue
            if not was:
                dead.append(key)
            elif key not in live:
                born.append(key)
        if born or dead:
            turns.append(Turn(instr, born, dead))
    return turns[::-1]


_of_virtual_registers = partial(Liveness, physical=False)


def liveness(function: MachineFunction, *, physical: bool = True) -> Liveness:
    """Leaving out the physical registers is quicker, and changes no range and no pressure."""
    return function.derived(Liveness if physical else _of_virtual_registers, Liveness.update)
