"""Call frames, from the pseudo-instruction that sets one up to the one that destroys it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mirparse.analysis.graph import depth_first
from mirparse.core import MachineBasicBlock, MachineFunction, MachineInstr
from mirparse.memo import memoized
from mirparse.targets import Target
from mirparse.targets.releases import CALL_FRAME_SIZES
from mirparse.values.operands import Immediate


class Fault(NamedTuple):
    node: MachineBasicBlock | MachineInstr
    message: str
    unstated_size: int = 0  # for a block that only lacks its call-frame-size


class CallFrame(NamedTuple):
    size: int = 0
    is_open: bool = False

    def __str__(self) -> str:
        return f"a call frame of {self.size} bytes" if self.is_open else "no call frame"

    @staticmethod
    def after(instr: MachineInstr) -> "CallFrame":
        return CallFrame(_bytes(instr, 2), True) if is_frame_setup(instr) else CallFrame()


def is_frame_setup(instr: MachineInstr) -> bool:
    description = instr.description
    return description is not None and "frame_setup" in description.properties


@memoized(16)
def frame_opcodes(target: Target) -> frozenset[str]:
    return target.opcodes_with("frame_setup") | target.opcodes_with("frame_destroy")


def frame_instructions(function: MachineFunction, instrs: Iterable[MachineInstr]) -> Iterator[MachineInstr]:
    opcodes = frame_opcodes(function.target) if function.target else ()
    return (each for each in instrs if each.opcode in opcodes and each.description and not each.bundled)


def states_frame_size(block: MachineBasicBlock) -> bool:
    """Whether its release has `call-frame-size`, as any is taken to if none is named."""
    llvm = block.function and block.function.module and block.function.module.llvm
    return not llvm or llvm.release in CALL_FRAME_SIZES


def call_frame_faults(
    blocks: Sequence[MachineBasicBlock],
    successors: Sequence[Sequence[int]],
    pseudos: Iterable[MachineInstr],
) -> Iterator[Fault]:
    """What llc's verifier would say if the blocks had these successors, which are given by position.

    `pseudos` are the function's `frame_instructions`, in order.
    """
    by_block = {block: list(instrs) for block, instrs in groupby(pseudos, lambda each: each.block)}
    at_start: dict[int, CallFrame] = {}
    at_end = {-1: CallFrame()}
    for node, parent in depth_first(successors, 0, set()):
        block = blocks[node]
        frame = at_start[node] = at_end[parent]
        if states_frame_size(block) and (block.label.call_frame_size or 0) != frame.size:
            message = f"{block.ref} is entered with {frame}, so its call-frame-size must be {frame.size}"
            yield Fault(block, message, frame.size if block.call_frame_size is None else 0)
        for instr in by_block.get(block, ()):
            before, frame = frame, CallFrame.after(instr)
            if problem := _misuse(instr, before, frame):
                yield Fault(instr, problem)
        if frame.is_open and block.instructions and (last := block.instructions[-1].bundle()[0]).is_return:
            yield Fault(last, "the function returns while a call frame is open")
        at_end[node] = frame
    for source in at_start:
        for node in successors[source]:
            if at_end[source] != at_start[node]:
                block, one_way = blocks[node], f"from {blocks[source].ref} with {at_end[source]}"
                yield Fault(block, f"{block.ref} is entered with {at_start[node]}, but {one_way}")


def _misuse(instr: MachineInstr, frame: CallFrame, after: CallFrame) -> str | None:
    if after.is_open:
        return "the last call frame is still open" if frame.is_open else None
    if not frame.is_open:
        return "no call frame has been set up for this to destroy"
    return f"the call frame was set up with {frame.size} bytes" if _bytes(instr, 1) != frame.size else None


def _bytes(instr: MachineInstr, operands: int) -> int:
    return sum(each.value for each in instr.content.operands[:operands] if isinstance(each, Immediate))
