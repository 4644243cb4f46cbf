"""The one solver for what flows through a function: sets of registers' parts, along a graph of steps."""

from collections.abc import Iterable, Sequence
from zlib import crc32

from mirparse.analysis.graph import post_order

# A virtual register by its name, PHYSICAL, an unknown physical register as '$name', or a stack slot's text.
Key = int | str
PartsByKey = dict[Key, int]
PHYSICAL = "$"  # all physical registers that the tables have share one key

# A set, in buckets that are never changed. Neighbouring sets share most of theirs, so thousands of
# registers that are live across thousands of blocks cost little time and memory.
Buckets = dict[int, PartsByKey]


def bucket_of(key: Key) -> int:
    if type(key) is int:
        return key >> 7
    return -1 if key == PHYSICAL else -2 - crc32(str(key).encode(errors="replace")) % 64


def parts_in(buckets: Buckets, key: Key) -> int:
    return bucket.get(key, 0) if (bucket := buckets.get(bucket_of(key))) else 0


def flattened(buckets: Buckets) -> PartsByKey:
    return {key: parts for bucket in buckets.values() for key, parts in bucket.items()}


def merged(first: PartsByKey, second: PartsByKey) -> PartsByKey:
    return first | {key: first.get(key, 0) | parts for key, parts in second.items()}


def transfer(found: PartsByKey, removed: PartsByKey, added: PartsByKey) -> None:
    for key in found.keys() & removed.keys():
        if left := found[key] & ~removed[key]:
            found[key] = left
        else:
            del found[key]
    for key, parts in added.items():
        found[key] = found.get(key, 0) | parts


class Step:
    """What flows out of it is what flows in from its `inputs`, without `removed` and with `added`."""

    __slots__ = ("added", "inflow", "inputs", "outflow", "outputs", "removed")

    def __init__(self, removed: PartsByKey, added: PartsByKey) -> None:
        self.removed, self.added = removed, added
        self.inputs: list[Step] = []
        self.outputs: list[Step] = []
        self.inflow: Buckets = {}
        self.outflow: Buckets = {}

    def feed(self, other: "Step") -> None:
        self.outputs.append(other)
        other.inputs.append(self)

    def solve(self) -> bool:
        """True if its outflow changed."""
        inflow = self.inflow = self.inputs[0].outflow if len(self.inputs) == 1 else _union(self.inputs)
        old = self.outflow
        if not (self.removed or self.added):
            self.outflow = inflow
            return inflow != old
        touched: PartsByKey = {}
        for number in {*map(bucket_of, self.removed), *map(bucket_of, self.added)} & inflow.keys():
            touched |= inflow[number]
        now = dict(touched)
        transfer(now, self.removed, self.added)
        # New keys come in the order of `added`, so that what is printed does not hang on their hashes.
        candidates = (*self.added, *touched.keys() & self.removed.keys())
        changes = {key: now.get(key, 0) for key in candidates if now.get(key) != touched.get(key)}
        self.outflow = _amended(inflow, changes)
        return self.outflow != old


def _amended(buckets: Buckets, changes: PartsByKey) -> Buckets:
    """A set with other parts for some keys, where 0 is none."""
    copies: Buckets = {}
    for key, parts in changes.items():
        if (number := bucket_of(key)) not in copies:
            copies[number] = dict(buckets.get(number, {}))
        if parts:
            copies[number][key] = parts
        else:
            del copies[number][key]
    amended = buckets | copies if copies else buckets
    for number, bucket in copies.items():
        if not bucket:
            del amended[number]
    return amended


def _union(steps: list[Step]) -> Buckets:
    union: Buckets = {}
    for step in steps:
        for number, bucket in step.outflow.items():
            if (known := union.setdefault(number, bucket)) is not bucket and known != bucket:
                union[number] = merged(known, bucket)
    return union


def solve(steps: Iterable[Step]) -> None:
    """From these steps on, until nothing changes. It is quickest if each comes after its inputs."""
    first = list(dict.fromkeys(steps))
    waiting, again = set(first), list[Step]()

    def visit(step: Step) -> None:
        waiting.remove(step)
        if step.solve():
            for each in step.outputs:  # twice, where a block lists a successor twice
                if each not in waiting:
                    waiting.add(each)
                    again.append(each)

    for step in first:
        visit(step)
    while again:  # the latest first, which carries news along a chain of back edges in one sweep
        visit(again.pop())


def without(first: PartsByKey, second: PartsByKey) -> PartsByKey:
    return {key: left for key, parts in first.items() if (left := parts & ~second.get(key, 0))}


def retract(start: Step, doubted: PartsByKey) -> list[Step]:
    """Forgets these parts in all that flows out of a step, and gives the steps to solve again.

    Solving again alone would not do, as what flows round a loop keeps itself there.
    """
    stale: list[Step] = []
    for key, parts in doubted.items():
        pending = [start]
        while pending:
            stale.append(step := pending.pop())
            if (had := parts_in(step.outflow, key)) & parts:
                step.outflow = _amended(step.outflow, {key: had & ~parts})
                pending += step.outputs
    return stale


def solve_graph(successors: Sequence[Sequence[int]], steps: Sequence[Step]) -> None:
    """For one step to each node. To solve against the control flow, give the predecessors."""
    for step, targets in zip(steps, successors, strict=True):
        for target in targets:
            step.feed(steps[target])
    solve(steps[node] for node in reversed(post_order(successors)))
