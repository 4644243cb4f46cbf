"""Reductions of the control flow. Unlike a pass, they need not keep what the function computes."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

from mirparse.analysis.editing import redirect_edge, remove_edge
from mirparse.analysis.graph import depth_first, graph_of
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.reducing.instructions import erase_all, is_flow, state_successors, with_partners
from mirparse.reducing.undefined import reads_mended
from mirparse.values.operands import BlockRef
from mirparse.values.statements import PHIS

Edge = tuple[MachineBasicBlock, MachineBasicBlock]


@contextmanager
def _flow_mended(function: MachineFunction) -> Iterator[None]:
    """Afterwards the blocks that the edit cut off go too, and PHIs and reads follow."""
    stranded = _unreachable(function)
    with reads_mended(function):
        for block in function.blocks:
            state_successors(block)
        yield
        _delete(function, _unreachable(function) - stranded)
        for block in function.blocks:
            _mend_phis(block)


def _unreachable(function: MachineFunction) -> set[MachineBasicBlock]:
    graph = graph_of(function)
    return set(graph.blocks) - {graph.blocks[node] for node, _ in depth_first(graph.successors, 0, set())}


def _targets(block: MachineBasicBlock) -> list[MachineBasicBlock]:
    return [edge.target for edge in block.out_edges()]


def _is_pad(block: MachineBasicBlock) -> bool:
    return "landing-pad" in block.flags


def _phis(block: MachineBasicBlock) -> list[MachineInstr]:
    return [instr for instr in block.instructions if instr.opcode in PHIS]


def _mend_phis(block: MachineBasicBlock) -> None:
    """A new predecessor gives some other's value. If that does not reach it, the read is mended later."""
    sources = [edge.source.ref for edge in block.in_edges()]
    for phi in _phis(block):
        result, *operands = phi.operands
        values = dict(zip(operands[1::2], operands[::2], strict=False))
        if not (sources and values):
            phi.erase()
        elif set(values) != set(sources):
            pairs = ((values.get(source, operands[0]), source) for source in sources)
            phi.operands = [result, *(each for pair in pairs for each in pair)]


def _branches(block: MachineBasicBlock) -> list[MachineInstr]:
    return [instr for instr in block.instructions if not instr.bundled and is_flow(instr)]


def _erase_branches(block: MachineBasicBlock) -> None:
    for head in _branches(block):
        erase_all(head.bundle())


def _delete(function: MachineFunction, going: set[MachineBasicBlock]) -> None:
    """What went to one of them goes to the next block that stays. If there is none, it goes nowhere."""
    if not going:
        return
    heirs: dict[BlockRef, BlockRef | None] = {}
    heir = None
    for block in reversed(function.blocks):
        if block in going:
            heirs[block.ref] = None if _is_pad(block) else heir
        elif not _is_pad(block):
            heir = block.ref
    erase_all(with_partners(function, [instr for block in going for instr in block.instructions]))
    for block in function.blocks:
        lost = [each for each in _targets(block) if each in going]
        if block in going or not lost:
            continue
        if any(heirs[each.ref] is None and not _is_pad(each) for each in lost):
            _erase_branches(block)
            block.successors = []
        else:
            targets = (heirs.get(each.ref, each.ref) for each in _targets(block))
            block.successors = list(dict.fromkeys(filter(None, targets)))
    function.blocks = [block for block in function.blocks if block not in going]
    for block in function.blocks:
        _mend_phis(block)
    for table in function.jump_table.entries:
        table.blocks = [each for each in table.blocks if heirs.get(each, each)]
    _retarget(function, heirs)


def _retarget(function: MachineFunction, heirs: dict[BlockRef, BlockRef | None]) -> None:
    function.rewrite(lambda value: (heirs.get(value) or value) if isinstance(value, BlockRef) else value)


def blocks(function: MachineFunction) -> list[MachineBasicBlock]:
    return list(function.blocks) if len(function.blocks) > 1 else []


def remove_blocks(function: MachineFunction, chosen: list[MachineBasicBlock]) -> None:
    """If the entry is among them, the new one takes over its live-ins."""
    entry = function.blocks[0]
    with _flow_mended(function):
        _delete(function, set(chosen))
        if not function.blocks or (function.blocks[0] is not entry and function.blocks[0].in_edges()):
            raise ValueError("a function needs an entry block, to which no edge leads")
        listed = {each.register for each in function.blocks[0].liveins}
        function.blocks[0].liveins.extend(each for each in entry.liveins if each.register not in listed)


def branching_blocks(function: MachineFunction) -> Iterator[MachineBasicBlock]:
    return (block for block in function.blocks if _targets(block))


def only_falls_through(block: MachineBasicBlock) -> bool:
    assert block.function
    layout, [target, *others] = block.function.blocks, _targets(block)
    is_next = not others and layout.index(target) == layout.index(block) + 1
    is_plain = all(each.as_written == target.ref.as_written for each in block.successors or ())
    return is_next and is_plain and not (_is_pad(block) or _is_pad(target) or _branches(block))


def fall_through(function: MachineFunction, chosen: list[MachineBasicBlock]) -> None:
    """Each goes on to the next block, whatever its branches said."""
    following = dict(pairwise(block for block in function.blocks if not _is_pad(block)))
    with _flow_mended(function):
        for block in chosen:
            _erase_branches(block)
            block.successors = [following[block]] if block in following else []


def make_exits(function: MachineFunction, chosen: list[MachineBasicBlock]) -> None:
    with _flow_mended(function):
        for block in chosen:
            _erase_branches(block)
            block.successors = []


def choices(function: MachineFunction) -> Iterator[Edge]:
    """The edges of the blocks that have several."""
    for block in function.blocks:
        if len(targets := _targets(block)) > 1:
            yield from ((block, target) for target in targets)


def remove_edges(function: MachineFunction, chosen: list[Edge]) -> None:
    with _flow_mended(function):
        for source, target in chosen:
            if len(_targets(source)) > 1:
                remove_edge(source, target)


def detours(function: MachineFunction) -> Iterator[MachineBasicBlock]:
    """The blocks that only lead to another."""
    return (block for block in function.blocks[1:] if len(_targets(block)) == 1)


def skip_blocks(function: MachineFunction, chosen: list[MachineBasicBlock]) -> None:
    with _flow_mended(function):
        for block in chosen:
            for edge in block.in_edges():
                redirect_edge(edge.source, block, _targets(block)[0])


def seams(function: MachineFunction) -> Iterator[Edge]:
    """Each pair of neighbours of which the first goes to the second, and nothing else does."""
    for first, second in pairwise(function.blocks):
        if _targets(first) == [second] and len(second.in_edges()) == 1:
            yield first, second


def merge_blocks(function: MachineFunction, chosen: list[Edge]) -> None:
    heirs: dict[BlockRef, BlockRef | None] = {}
    with _flow_mended(function):
        for before, _ in chosen:
            _erase_branches(before)
        for before, second in chosen:
            first = function.resolve(heirs.get(before.ref) or before.ref)
            heirs[second.ref] = first.ref
            for phi in _phis(second):
                phi.content = phi.content.replace(opcode="COPY", operands=phi.content.operands[:2])
            moved = list(second.instructions)
            second.instructions.clear()
            first.instructions.extend(moved)
            first.successors = second.successors
            second.erase()
        _retarget(function, heirs)
