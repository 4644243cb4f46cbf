"""Blocks: their order of instructions, branches against successors, PHIs against predecessors."""

import re
from collections import Counter
from functools import partial

from mirparse.analysis.branches import ASM_GOTO, is_pad, named_blocks
from mirparse.analysis.graph import Graph, depth_first, graph_of
from mirparse.checks.verifier.context import Context
from mirparse.core import MachineBasicBlock, MachineInstr
from mirparse.values.operands import BlockRef
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import PHIS

_ONE_PAD_EACH = re.compile(r"@__g(?:xx|cc)_personality_(?:v0|seh0)\b")


def check_flow(context: Context) -> None:
    graph = graph_of(context.function)
    reached = {node for node, _ in depth_first(graph.successors, 0, set())}
    refs = [block.ref for block in graph.blocks]
    for node, block in enumerate(graph.blocks):
        terminators = _check_order(context, block)
        if len(set(targets := graph.successors[node])) < len(targets):
            for target in (each for each, count in Counter(targets).items() if count > 1):
                context.report(
                    "bad-control-flow",
                    block,
                    "successor_list",
                    f"{refs[target]} is listed as a successor twice",
                )
        _check_branches(context, graph, refs, node, terminators)
        if block.instructions and block.instructions[0].opcode in PHIS:
            sources = {refs[each]: each in reached for each in graph.predecessors[node]}
            _check_phis(context, block, sources, node in reached)
        _check_indirect_edges(context, block, [graph.blocks[each] for each in targets])


def _check_order(context: Context, block: MachineBasicBlock) -> list[MachineInstr]:
    terminators: list[MachineInstr] = []
    has_code = False
    for instr in block.instructions:
        if (opcode := instr.opcode) not in PHIS:
            has_code = True
        elif has_code:
            context.report(
                "bad-phi", instr, "opcode", "a PHI must stand before the block's other instructions"
            )
        if instr.bundled:
            continue
        if opcode in context.terminators or (instr.bundle()[1:] and instr.is_terminator):
            terminators.append(instr)
        elif terminators and terminators[0].opcode != "G_INVOKE_REGION_START" and instr.description:
            context.report(
                "bad-control-flow", instr, "opcode", f"only a terminator can follow {terminators[0].opcode}"
            )
    return terminators


def _check_branches(
    context: Context, graph: Graph, refs: list[BlockRef], node: int, terminators: list[MachineInstr]
) -> None:
    block, understood = graph.blocks[node], context.target.conventions.analysed_branches
    if not understood or not all(
        re.fullmatch(understood, each.opcode) and not each.bundle()[1:] for each in terminators
    ):
        return
    if [bool(each.is_barrier) for each in terminators] not in ([], [True], [False], [False, True]):
        return
    last = next((each for each in reversed(block.instructions) if not each.is_debug), None)
    if (terminators and last is not terminators[-1]) or (last and last.bundled):
        return
    report = partial(context.report, "bad-control-flow")
    successors = {refs[each] for each in graph.successors[node]}
    following = refs[node + 1] if node + 1 < len(refs) else None
    explained = set() if terminators and terminators[-1].is_barrier else {following}
    for branch in terminators:
        targets = [each for each in branch.content.operands if isinstance(each, BlockRef)]
        if len(targets) != 1 or any(
            isinstance(each, RegisterOperand) and each.is_undef for each in branch.content.operands
        ):
            return
        explained.add(targets[0])
        if targets[0] not in successors:
            report(branch, targets[0], f"{targets[0]} is not among the block's successors")
    if terminators and not terminators[-1].is_barrier and following not in successors:
        where = (
            f"to {following}, which is not among its successors"
            if following
            else "past the end of the function"
        )
        report(terminators[-1], "opcode", f"the block may fall through {where}")
    for extra in successors - explained:
        if context.function.resolve(extra).label.flags.isdisjoint(
            ("landing-pad", "inlineasm-br-indirect-target")
        ):
            listed = next((each.block for each in block.successors or () if each.block == extra), "label")
            report(
                block,
                listed,
                f"{extra} is a successor, but the block neither branches nor falls through to it",
            )


def _check_phis(
    context: Context, block: MachineBasicBlock, predecessors: dict[BlockRef, bool], is_reached: bool
) -> None:
    """`predecessors` says of each whether it can be reached."""
    report = partial(context.report, "bad-phi")
    for phi in block.instructions:
        if phi.opcode not in PHIS:
            break
        defined, *operands = phi.content.operands or (None,)
        values, sources = operands[::2], operands[1::2]
        if not (isinstance(defined, RegisterOperand) and isinstance(defined.register, VirtualRegister)):
            report(phi, 0, "a PHI must define a virtual register")
        elif len(values) != len(sources) or not all(
            isinstance(a, RegisterOperand) and isinstance(b, BlockRef)
            for a, b in zip(values, sources, strict=True)
        ):
            report(phi, "instruction", "a PHI takes pairs of a register and a block")
        elif strangers := [each for each in sources if each not in predecessors]:
            report(phi, strangers[0], f"{strangers[0]} is not a predecessor of this block")
        elif is_reached and (missing := predecessors.keys() - sources):
            report(phi, "opcode", f"this PHI has no value for the predecessor {min(map(str, missing))}")
        elif flagged := [each for each in (*phi.defs, *phi.uses) if _is_unfit_for_phi(each)]:
            report(phi, flagged[0], "a PHI's operand cannot be implicit, tied, internal or early-clobber")
        elif not context.function.tracks_reg_liveness and any(
            predecessors[source] and not value.is_undef
            for value, source in zip(phi.uses, named_blocks(phi), strict=True)
        ):
            report(phi, "opcode", "a PHI needs 'tracksRegLiveness: true', or its values are not live out")


def _is_unfit_for_phi(operand: RegisterOperand) -> bool:
    has_flag = not operand.flags.isdisjoint(("internal", "early-clobber", "debug-use"))
    return has_flag or operand.is_implicit or operand.tied_to is not None


def _check_indirect_edges(
    context: Context, block: MachineBasicBlock, successors: list[MachineBasicBlock]
) -> None:
    report = partial(context.report, "bad-control-flow")
    if len(set(filter(is_pad, successors))) > 1:
        header = context.ir.header(context.function.name)
        if (_ONE_PAD_EACH.search(header) or "personality" not in header) and not context.mentions("sjlj"):
            report(block, "label", "only with funclets can a block go to several landing pads")
    for instr in block.instructions if context.has_asm_goto else ():
        for ref in named_blocks(instr) if instr.opcode == ASM_GOTO else ():
            if all(each.ref != ref for each in successors):
                report(instr, ref, f"{ref} is not among the block's successors")
    if (taken := block.ir_block_address_taken) and not context.may_take_addresses:
        report(block, taken, f"no blockaddress takes the address of {taken}")
