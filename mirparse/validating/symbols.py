"""Values as symbols. No opcode has a meaning: equal operations on equal inputs give the same symbol."""

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from mirparse.core import MachineInstr
    from mirparse.validating.places import Place
    from mirparse.validating.steps import Step

OLD, NEW = 0, 1  # the two sides

# 'entry' is what a register holds as the function starts. 'garbage' is no value: what is never written,
# or clobbered. 'undefined' is by `undef` or IMPLICIT_DEF, and 'unknown' may be anything, so it always fits.
Kind = Literal["result", "entry", "garbage", "undefined", "unknown"]


class Symbol:
    """One result of a computation, or a value that no instruction computes."""

    __slots__ = ("computation", "kind", "name")

    def __init__(self, kind: Kind, name: Hashable = "", computation: "Computation | None" = None) -> None:
        self.kind, self.name, self.computation = kind, name, computation


UNDEFINED, UNKNOWN, UNWRITTEN = Symbol("undefined"), Symbol("unknown"), Symbol("garbage")

Lane = tuple[Symbol, int]
# A whole symbol, or lanes of several. The low lanes of a symbol are that symbol, as the opcode that reads
# them says how many count.
Content = Symbol | tuple[Lane, ...]


def lane_of(content: Content, number: int) -> Lane:
    if isinstance(content, Symbol):
        return content, number
    return content[number] if number < len(content) else (UNKNOWN, 0)


def packed(lanes: list[Lane]) -> Content:
    first = lanes[0][0]
    return first if all(lane == (first, number) for number, lane in enumerate(lanes)) else tuple(lanes)


def symbols_in(content: Content) -> tuple[Symbol, ...]:
    return (
        (content,) if isinstance(content, Symbol) else tuple(dict.fromkeys(symbol for symbol, _ in content))
    )


def has_lane(content: Content, lane: Lane) -> bool:
    return content is lane[0] if isinstance(content, Symbol) else lane in content


def differing_lanes(old: Content, new: Content, width: int = 0) -> Iterator[tuple[Lane, Lane]]:
    """`width` is how many lanes are read, if that is known. A whole symbol does not tell."""
    count = min((len(each) for each in (old, new) if not isinstance(each, Symbol)), default=1)
    count = min(count, width or count)
    pairs = ((lane_of(old, number), lane_of(new, number)) for number in range(count))
    return (pair for pair in pairs if pair[0] != pair[1])


class Write:
    """What a place holds, and how that came to be there."""

    __slots__ = ("content", "instr", "overwritten", "place", "sources")

    def __init__(
        self,
        content: Content,
        place: "Place | None" = None,
        instr: "MachineInstr | None" = None,
        overwritten: "Write | None" = None,
        sources: "tuple[Write, ...]" = (),
    ) -> None:
        self.content, self.place, self.instr, self.overwritten = content, place, instr, overwritten
        self.sources = sources  # that a move or a read of several parts took it from

    def trail(self, lane: Lane) -> Iterator["Write"]:
        """The writes by which a lane came here, the latest first."""
        write: Write | None = self
        while write:
            yield write
            is_made_here = write.content is lane[0] and not write.sources
            earlier = () if is_made_here else (*write.sources, write.overwritten)
            write = next((each for each in earlier if each and has_lane(each.content, lane)), None)


class Execution:
    """An instruction, as it ran on some path."""

    __slots__ = ("computation", "inputs", "instr", "step")

    def __init__(
        self, computation: "Computation", instr: "MachineInstr", step: "Step", inputs: list[Write]
    ) -> None:
        self.computation, self.instr, self.step, self.inputs = computation, instr, step, inputs


class Computation:
    """An operation on certain inputs, in either function or in both."""

    __slots__ = ("executions", "results")

    def __init__(self) -> None:
        self.executions: list[Execution | None] = [None, None]  # the first on each side
        self.results: dict[Hashable, Symbol] = {}
