"""Runs steps on symbols."""

from collections.abc import Hashable

from mirparse.analysis.branches import is_pad
from mirparse.analysis.dataflow import Key
from mirparse.core import MachineInstr
from mirparse.validating.memory import Extent
from mirparse.validating.places import Place, layouts_of
from mirparse.validating.program import Block, Program
from mirparse.validating.steps import UNDEFINED_PLACE, UNKNOWN_PLACE, Step
from mirparse.validating.symbols import (
    UNDEFINED,
    UNKNOWN,
    UNWRITTEN,
    Computation,
    Content,
    Execution,
    Symbol,
    Write,
    lane_of,
    packed,
)

UNTOUCHED = Symbol("entry", "memory")  # what a load reads where no store is known to overlap it
_ANYTHING, _NOTHING, _BEFORE_ANY_STORE = Write(UNKNOWN), Write(UNWRITTEN), Write(UNTOUCHED)
_BYTES_KEPT = 64  # of each load
_STORES_KEPT = 16  # for each pointer


class World:
    """What both functions share: each computation, and what they start with."""

    def __init__(self, old: Program, new: Program) -> None:
        target, module = old.function.target, old.function.module
        assert target and module
        self.target = target
        self.computations: dict[tuple[object, ...], Computation] = {}
        self.at_entry: dict[Key, Write] = {
            UNDEFINED_PLACE.key: Write(UNDEFINED),
            UNKNOWN_PLACE.key: _ANYTHING,
        }
        layouts, file = layouts_of(target), target.register_file
        had, has = ({each.register.name for each in side.function.blocks[0].liveins} for side in (old, new))
        names = had | has | {each.register.name for each in old.function.liveins}
        renamed = has - had if had - has else set()  # as where a leaf needs no window of its own
        for place in sorted(
            map(layouts.physical.__getitem__, names), key=lambda each: (len(each.cells), each.text)
        ):
            symbol = UNKNOWN if place.text[1:] in renamed else Symbol("entry", place.text)
            self.at_entry |= dict.fromkeys(place.cells or [place.key], Write(symbol, place))
        is_listed = old.function.tracks_reg_liveness and new.function.tracks_reg_liveness
        reserved = target.parts.of_reserved[file.may_be_reserved(module.triple or "")]
        bases = target.parts.of_registers[frozenset(target.conventions.frame_bases)]
        self._unlisted = reserved | bases | layouts.constant if is_listed else -1
        self._unwritten: dict[int, Write] = {}
        self._unwound: dict[str, Symbol] = {}

    def unwritten(self, cell: int) -> Write:
        """What a cell holds that is no live-in. Only a reserved register may be read all the same."""
        if cell not in self._unwritten:
            symbol = Symbol("entry", cell) if self._unlisted >> ~cell & 1 else UNWRITTEN
            self._unwritten[cell] = Write(symbol, Place("", cell, (cell,)))
        return self._unwritten[cell]

    def unwound(self, place: Place) -> Symbol:
        return self._unwound.setdefault(place.text, Symbol("entry", f"{place.text} from the unwinder"))


class Machine:
    """One function, at some point of one path."""

    def __init__(self, world: World, program: Program, side: int, *, is_at_entry: bool) -> None:
        """Anywhere but at the entry, nothing is known of what was written before."""
        self.world, self.program, self.side, self._is_from_entry = world, program, side, is_at_entry
        self.held = {key: each for key, each in world.at_entry.items() if is_at_entry or not each.place}
        self.stores: dict[str, tuple[tuple[Extent, Execution, Write], ...]] = {}  # by their pointer
        self.turns: dict[str | None, int] = {}  # how often each call or volatile access has run
        self.observed: list[Execution] = []  # since the last decision
        self.ran = 0  # steps, since it was made

    def copy(self) -> "Machine":
        twin = object.__new__(Machine)
        vars(twin).update(
            vars(self), held=self.held.copy(), stores=self.stores.copy(), turns=self.turns.copy()
        )
        twin.observed = self.observed.copy()
        return twin

    def enter(self, source: Block, block: Block) -> None:
        """Takes an edge."""
        moves = [(self.read(value), place, phi) for value, place, phi in block.phis.get(source.number, ())]
        for read, place, phi in moves:
            self.write(place, read.content, phi, (read,))
        if is_pad(block.source) and block.source is not source.source:
            self._unwind(block, source.steps[-1].may_clobber if source.steps else 0)

    def _unwind(self, pad: Block, may_clobber: int) -> None:
        """A pad gets values in some of the registers that the call left. Its live-ins tell which."""
        if not self.program.function.tracks_reg_liveness:
            self.held.update(dict.fromkeys(filter(self._is_left_by_call, self.held), _ANYTHING))
        for place in pad.unwound:
            if any(may_clobber >> ~cell & 1 for cell in place.cells):
                self.write(place, UNKNOWN, None)
        target = self.world.target
        always = map(layouts_of(target).physical.__getitem__, target.conventions.unwound)
        for place in (*(each for each in pad.unwound if self._is_left_by_call(each.key)), *always):
            self.write(place, self.world.unwound(place), None)

    def _is_left_by_call(self, key: Key) -> bool:
        return bool((held := self.held.get(key)) and held.instr and held.instr.is_call)

    def run(self, block: Block) -> None:
        read, write = self.read, self.write
        for step, instr in zip(block.steps, block.instrs, strict=True):
            inputs = [read(each) for each in step.reads]
            if step.blurred:
                self.held.update(dict.fromkeys(step.blurred, _ANYTHING))
            if step.operation is None:
                for source, place in zip(inputs, step.writes, strict=True):
                    write(place, source.content, instr, (source,))
            else:
                self._compute(step, instr, inputs)

    def _compute(self, step: Step, instr: MachineInstr, inputs: list[Write]) -> None:
        contents: list[Hashable] = [each.content for each in inputs]
        if step.is_commutable:
            contents.sort(key=hash)
        if (memory := step.memory) and memory.loads:
            inputs.append(self._last_store(memory.loads, inputs))
            contents.append(inputs[-1].content)
        if step.is_call or (memory and memory.ordered):  # each gives a value of its own
            contents.append(turn := self.turns.get(step.operation, 0))
            self.turns[step.operation] = turn + 1
        if (computation := self.world.computations.get(key := (step.operation, *contents))) is None:
            computation = self.world.computations[key] = Computation()
        if step.is_observable or not computation.executions[self.side]:
            execution = Execution(computation, instr, step, inputs)
            computation.executions[self.side] = computation.executions[self.side] or execution
            if step.is_observable:
                self.observed.append(execution)
            for extent in memory.stores if memory else ():
                stored = Write(_result(computation, extent), instr=instr)
                self.stores[extent.pointer] = (
                    (extent, execution, stored),
                    *self.stores.get(extent.pointer, ())[:_STORES_KEPT],
                )
        if step.clobbers:
            self.held.update(
                dict.fromkeys(self.program.clobbered[step.clobbers], Write(UNWRITTEN, instr=instr))
            )
        for place, name in zip(step.writes, step.result_names, strict=True):
            self.write(place, computation.results.get(name) or _result(computation, name), instr)

    def _last_store(self, load: Extent, address: list[Write]) -> Write:
        """For each byte of a load, the latest store to it: by the same pointer, from the same registers."""
        stores = [
            (extent.bytes, write)
            for extent, store, write in self.stores.get(load.pointer, ())
            if load.is_absolute
            or {each.content for each in address} <= {each.content for each in store.inputs}
        ]
        has_forgotten = len(self.stores.get(load.pointer, ())) > _STORES_KEPT
        earlier = _ANYTHING if has_forgotten else _BEFORE_ANY_STORE
        if not stores:
            return earlier
        writes = [
            next((each for its, each in stores if byte in its), earlier) for byte in load.bytes[:_BYTES_KEPT]
        ]
        return Write(
            packed([lane_of(each.content, byte) for byte, each in enumerate(writes)]), sources=tuple(writes)
        )

    def read(self, place: Place) -> Write:
        held = self.held.get(place.key)
        if place.is_opaque:
            return _ANYTHING
        if cells := place.cells:
            if held and held.place is place and all(self.held.get(cell) is held for cell in cells):
                return held
            return self._gathered(cells)
        if held is None:
            is_certain = self._is_from_entry and " + " not in place.text and place.text[0] != "$"
            return _NOTHING if is_certain else _ANYTHING
        if place.lanes:
            return Write(packed([lane_of(held.content, each) for each in place.lanes]), sources=(held,))
        return held

    def _gathered(self, cells: tuple[int, ...]) -> Write:
        writes = [
            self.held.get(cell) or (self.world.unwritten(cell) if self._is_from_entry else _ANYTHING)
            for cell in cells
        ]
        lanes = [
            lane_of(
                write.content,
                number + (write.place.cells.index(cell) - cells.index(cell) if write.place else 0),
            )
            for number, (cell, write) in enumerate(zip(cells, writes, strict=True))
        ]
        return Write(packed(lanes), sources=tuple(dict.fromkeys(writes)))

    def write(
        self, place: Place, content: Content, instr: MachineInstr | None, sources: tuple[Write, ...] = ()
    ) -> None:
        held = self.held
        before = held.get(place.key)
        if place.is_opaque:
            content = UNKNOWN
        elif place.lanes:
            rest = (
                UNDEFINED
                if place.forgets_rest
                else before.content
                if before
                else UNDEFINED
                if self._is_from_entry
                else UNKNOWN
            )
            lanes = [lane_of(rest, number) for number in range(place.width)]
            for number, lane in enumerate(place.lanes):
                lanes[lane] = lane_of(content, number)
            content = packed(lanes)
        held[place.key] = write = Write(content, place, instr, before, sources)
        for cell in place.cells:
            held[cell] = write
        for cell in place.blurred:
            held[cell] = _ANYTHING


def _result(computation: Computation, name: Hashable) -> Symbol:
    return computation.results.setdefault(name, Symbol("result", name, computation))
