"""The frame: call frames along the edges, and the place of the stack protector."""

from functools import partial

from mirparse.analysis.call_frames import call_frame_faults, frame_instructions, frame_opcodes
from mirparse.analysis.graph import depth_first, graph_of
from mirparse.checks.verifier.context import Context
from mirparse.core import MachineFunction, MachineInstr
from mirparse.diagnostics import Fix


def check_frame(context: Context) -> None:
    states_a_size = any(block.label.call_frame_size for block in context.inventory.blocks)
    opcodes = frame_opcodes(context.target)
    if opcodes and (states_a_size or not opcodes.isdisjoint(context.inventory.opcodes)):
        _check_call_frames(context)
    _check_stack_protector(context)


def _check_call_frames(context: Context) -> None:
    function, graph = context.function, graph_of(context.function)
    report = partial(context.report, "bad-call-frame")
    pseudos = list(frame_instructions(function, context.inventory.instructions.nodes))
    if context.has("call frames need adjustsStack") and not (
        function.is_dump or function.frame_info.adjusts_stack or _is_ssa(function)
    ):
        reached = {graph.blocks[node] for node, _ in depth_first(graph.successors, 0, set())}
        if instr := next((each for each in pseudos if each.block in reached), None):
            state = partial(setattr, function.frame_info, "adjusts_stack", True)
            message = "a call frame outside SSA form needs 'adjustsStack: true'"
            report(instr, "opcode", message, fix=Fix("state it", state, span=function.span()))
    for node, message, size in call_frame_faults(graph.blocks, graph.successors, pseudos):
        if isinstance(node, MachineInstr):
            report(node, "opcode", message)
        else:
            fix = Fix("state it", partial(setattr, node, "call_frame_size", size)) if size else None
            report(node, "label", message, fix=fix)


def _is_ssa(function: MachineFunction) -> bool:
    return function.is_ssa or (function.is_ssa is None and function.computed_properties()["isSSA"])


def _check_stack_protector(context: Context) -> None:
    """Once the frame is laid out, it lies between the return address and all other objects."""
    function, frame = context.function, context.function.frame_info
    if not (frame.stack_protector and frame.stack_size):
        return
    guard = function.resolve(frame.stack_protector)
    grows_up = context.target.conventions.stack_grows_up
    for other in function.stack:
        if other is guard or other.type != "default" or other.stack_id != "default" or not other.size:
            continue
        lower, upper = (guard, other) if grows_up else (other, guard)
        if lower.offset + (lower.size or 0) > upper.offset:
            message = f"{other.ref} must lie wholly {'above' if grows_up else 'below'} the stack protector"
            context.report("bad-call-frame", other, (), message)
