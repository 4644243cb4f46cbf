"""Which registers hold a value that is still to be read, and how many of each class."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from mirparse.analysis.effects import ALL_LANES, Effects, Key, Lanes, is_physical, step_back
from mirparse.analysis.graph import graph_of
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.values.registers import PhysicalRegister, Register, VirtualRegister


class LiveSet(dict[Register, int]):
    """Each live register with the mask of its live lanes. `in` also takes MIR text, such as '$eax'."""

    def __contains__(self, register: object) -> bool:
        return (
            any(each.text == register for each in self)
            if isinstance(register, str)
            else super().__contains__(register)
        )


class Liveness:
    """Worked out from defs and uses, so `killed`, `dead` and `liveins:` play no part.

    A physical register's subregisters are live with it. Callee-saved registers that a return restores are
    live there. The members of a bundle act at once.
    """

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._graph = graph = graph_of(function)
        self._effects = effects = Effects(function)
        self._bundles = [effects.bundles(block) for block in graph.blocks]
        self._in: list[Lanes] = [{} for _ in graph.blocks]
        self._out: list[Lanes] = [{} for _ in graph.blocks]
        self._cursor: tuple[int, int, Lanes, list[Lanes]] | None = None
        self._solve()

    def _solve(self) -> None:
        """Each read is followed back to its writes, so the cost is that of the live ranges."""
        graph, pending = self._graph, list[tuple[int, Key, int]]()
        writes: list[Lanes] = []
        survivors: list[list[frozenset[str]]] = []
        restored = self._restored()
        for node, bundles in enumerate(self._bundles):
            written: Lanes = {}
            for _, effect in reversed(bundles):
                step_back(self._in[node], effect)
                for key, lanes in effect.writes.items():
                    written[key] = written.get(key, 0) | lanes
            writes.append(written)
            survivors.append([kept for _, effect in bundles for kept in effect.survivors])
            pending += [
                (source, *entry) for entry in self._in[node].items() for source in graph.predecessors[node]
            ]
            for number, key, lanes in self._effects.phi_inputs(graph.blocks[node]):
                if source := self._function.blocks.get(number):
                    pending.append((graph.position[source], key, lanes))
            if restored and bundles and bundles[-1][0].is_return:
                pending += [(node, *entry) for entry in restored.items()]
        while pending:
            node, key, lanes = pending.pop()
            if not (lanes := lanes & ~self._out[node].get(key, 0)):
                continue
            self._out[node][key] = self._out[node].get(key, 0) | lanes
            lanes &= ~writes[node].get(key, 0) & ~self._in[node].get(key, 0)
            if lanes and not (
                survivors[node]
                and is_physical(key)
                and any(str(key)[1:] not in kept for kept in survivors[node])
            ):
                self._in[node][key] = self._in[node].get(key, 0) | lanes
                pending += [(source, key, lanes) for source in graph.predecessors[node]]

    def _restored(self) -> Lanes:
        slots = [*self._function.fixed_stack, *self._function.stack]
        saved = (slot["callee-saved-register"] for slot in slots if slot["callee-saved-restored"])
        return {
            key: ALL_LANES for register in saved if register for key in self._effects.parts(register.name)
        }

    def live_in(self, block: MachineBasicBlock) -> LiveSet:
        """Without what its PHIs define; what they read is live out of the predecessor."""
        return _as_registers(self._in[self._graph.position[block]])

    def live_out(self, block: MachineBasicBlock) -> LiveSet:
        return _as_registers(self._out[self._graph.position[block]])

    def live_before(self, instr: MachineInstr) -> LiveSet:
        return _as_registers(self._at(instr, 0))

    def live_after(self, instr: MachineInstr) -> LiveSet:
        return _as_registers(self._at(instr, 1))

    @cached_property
    def _places(self) -> dict[MachineInstr, tuple[int, int]]:
        return {
            head: (node, n)
            for node, bundles in enumerate(self._bundles)
            for n, (head, _) in enumerate(bundles)
        }

    def _at(self, instr: MachineInstr, distance: int) -> Lanes:
        """The live set at an instruction. It steps from the last query, so walking a block is linear."""
        node, wanted = self._places[instr.bundle()[0]]
        wanted += distance
        cursor, self._cursor = self._cursor, None  # another thread then starts its own
        if cursor is None or cursor[0] != node:
            cursor = node, len(self._bundles[node]), dict(self._out[node]), []
        _, at, live, undo = cursor
        for position in range(at - 1, wanted - 1, -1):
            undo.append(step_back(live, self._bundles[node][position][1]))
        for _ in range(at, wanted):
            for key, lanes in undo.pop().items():
                live[key] = lanes
                if not lanes:
                    del live[key]
        found = dict(live)
        self._cursor = node, wanted, live, undo
        return found

    def pressure(self, instr: MachineInstr) -> Counter[str]:
        """How many virtual registers of each class or bank are live after it."""
        return Counter(self._class_of(key) for key in self._at(instr, 1) if not is_physical(key))

    def max_pressure(self, block: MachineBasicBlock | None = None) -> Counter[str]:
        """The most of each class or bank that are live at once, in a block or in the function."""
        most = Counter[str]()
        for node in [self._graph.position[block]] if block else range(len(self._bundles)):
            live = dict(self._out[node])
            now = Counter(self._class_of(key) for key in live if not is_physical(key))
            most |= now
            for _, effect in reversed(self._bundles[node]):
                changes = [
                    (self._class_of(key), (key in live) - bool(was))
                    for key, was in step_back(live, effect).items()
                    if not is_physical(key)
                ]
                for name, change in changes:
                    now[name] += change
                for name, _ in changes:
                    most[name] = max(most[name], now[name])
        return +most

    def ranges(
        self,
    ) -> Iterator[tuple[VirtualRegister, MachineBasicBlock, MachineInstr | None, MachineInstr | None]]:
        """Each stretch in which a virtual register is live: from a def, or None for the block's start, to
        its last use, or None for the block's end."""
        for node, block in enumerate(self._graph.blocks):
            live = {key: lanes for key, lanes in self._out[node].items() if not is_physical(key)}
            ends: dict[Key, MachineInstr | None] = dict.fromkeys(live)
            found: list[tuple[Key, MachineInstr | None, MachineInstr | None]] = []
            for instr, effect in reversed(self._bundles[node]):
                for key, was in step_back(live, effect).items():
                    if was and key not in live and key in ends:
                        found.append((key, instr, ends.pop(key)))
                    elif not was and not is_physical(key):
                        ends[key] = instr
            found += [(key, None, end) for key, end in ends.items()]
            yield from ((VirtualRegister(key), block, start, end) for key, start, end in reversed(found))

    def _class_of(self, key: Key) -> str:
        return self._function.register_info(VirtualRegister(key)).class_or_bank or "_"


def _as_registers(live: Lanes) -> LiveSet:
    return LiveSet(
        {
            PhysicalRegister(str(key)[1:]) if is_physical(key) else VirtualRegister(key): lanes
            for key, lanes in live.items()
        }
    )


def liveness(function: MachineFunction) -> Liveness:
    return function.derived(Liveness)
