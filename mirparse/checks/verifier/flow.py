"""Blocks: their order of instructions, branches against successors, PHIs against predecessors."""

import re
from collections import Counter
from functools import partial
from itertools import dropwhile, takewhile

from mirparse.analysis.branches import ASM_GOTO, is_pad, named_blocks
from mirparse.analysis.definedness import ENTERED_FROM_OUTSIDE
from mirparse.analysis.graph import depth_first, graph_of
from mirparse.checks.verifier.context import Branch, Context
from mirparse.core import BlockContent, MachineBasicBlock, MachineInstr
from mirparse.diagnostics import Fix
from mirparse.values.operands import BlockRef
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import DEBUG_OPCODES, PHIS

_ONE_PAD_EACH = re.compile(r"@__g(?:xx|cc)_personality_(?:v0|seh0)\b")


def check_flow(context: Context) -> None:
    graph = graph_of(context.function)
    reached = {node for node, _ in depth_first(graph.successors, 0, set())}
    blocks = context.inventory.blocks
    numbers = [each.label.number for each in blocks]
    pads = {node for node, block in enumerate(graph.blocks) if is_pad(block)}
    analysed, name = context.target.conventions.analysed_branches, context.function.name
    for node, (block, content) in enumerate(zip(graph.blocks, blocks, strict=True)):
        successors = [numbers[each] for each in graph.successors[node]]
        if len(set(successors)) < len(successors):
            for number in (each for each, count in Counter(successors).items() if count > 1):
                message = f"{BlockRef(number)} is listed as a successor twice"
                context.report("bad-control-flow", block, "successor_list", message)
        terminators = _check_order(context, block, content)
        if analysed and (branches := _analysed_branches(context, content, terminators)) is not None:
            following = numbers[node + 1] if node + 1 < len(numbers) else None
            _check_branches(context, block, branches, successors, following)
            if content.instructions and (last := content.instructions[-1].opcode) in context.odd_barriers:
                message = f"{last} is marked as a barrier, so it cannot end a block that falls through"
                context.report("bad-control-flow", block.instructions[-1], "opcode", message)
        if content.instructions and content.instructions[0].opcode in PHIS:
            sources = {numbers[each]: each in reached for each in graph.predecessors[node]}
            _check_phis(context, block, sources, node in reached)
        if len(pads) > 1 and len(pads.intersection(graph.successors[node])) > 1:
            _check_several_pads(context, block)
        if ASM_GOTO in context.inventory.opcodes and context.has("asm goto's targets are successors"):
            _check_asm_targets(context, block, successors)
        taken = content.label.ir_block_address_taken
        if taken and name and not context.function.is_dump and (name, taken.name) not in context.taken_blocks:
            context.report("bad-control-flow", block, taken, f"no blockaddress takes the address of {taken}")


def _check_order(context: Context, block: MachineBasicBlock, content: BlockContent) -> list[int]:
    """Gives the positions of its terminators. A bundle is one if any of its members is."""
    opcodes = [each.opcode for each in content.instructions]
    if not set(PHIS).isdisjoint(opcodes):
        phis = [position for position, opcode in enumerate(opcodes) if opcode in PHIS]
        for position in (position for rank, position in enumerate(phis) if position != rank):
            message = "a PHI must stand before the block's other instructions"
            context.report("bad-phi", block.instructions[position], "opcode", message)
    terminators = [position for position, opcode in enumerate(opcodes) if opcode in context.terminators]
    if content.bundled:
        instrs = block.instructions
        terminators = sorted({instrs.index(instrs[each].bundle()[0]) for each in terminators})
    is_tail = not terminators or len(opcodes) - terminators[0] == len(terminators)
    if not is_tail and (first := opcodes[terminators[0]]) != "G_INVOKE_REGION_START":
        later = block.instructions[terminators[0] :]
        strays = [each for each in later if not each.bundled and each.is_terminator is False]
        message, fix = f"only a terminator can follow {first}", _moving_on(strays) if strays else None
        for instr in strays:
            context.report("bad-control-flow", instr, "opcode", message, fix=fix)
    return terminators


def _moving_on(strays: list[MachineInstr]) -> Fix | None:
    """llc puts CFI after a packet that branches. The start of the next block has the same address."""
    block, function = strays[0].block, strays[0].function
    assert block and function
    position = function.blocks.index(block) + 1
    if position == len(function.blocks) or block.instructions[-len(strays) :] != strays:
        return None
    following = function.blocks[position]
    if any(each.opcode != "CFI_INSTRUCTION" for each in strays) or following.section != block.section:
        return None

    def move() -> None:
        if due := [each for each in strays if each.block is block]:
            for instr in due:
                instr.erase()
            following.instructions[:0] = due

    return Fix("move it to the start of the next block", move)


def _analysed_branches(
    context: Context, content: BlockContent, terminators: list[int]
) -> dict[int, Branch] | None:
    """By their positions. None unless the target's analyzeBranch is sure to understand how the block ends."""
    instrs = content.instructions
    last = len(instrs) - 1
    while last >= 0 and instrs[last].opcode in DEBUG_OPCODES:
        last -= 1
    if (terminators and last != terminators[-1]) or last in content.bundled:
        return None
    if skipped := context.target.conventions.skipped_terminators:
        terminators = list(dropwhile(lambda each: re.fullmatch(skipped, instrs[each].opcode), terminators))
    branches = {}
    for position in terminators:
        if not (branch := context.branch(instrs[position])) or position + 1 in content.bundled:
            return None
        branches[position] = branch
    is_usual = len(branches) < 2 or [each.falls_through for each in branches.values()] == [True, False]
    return branches if is_usual else None


def _check_branches(
    context: Context,
    block: MachineBasicBlock,
    branches: dict[int, Branch],
    successors: list[int],
    following: int | None,
) -> None:
    """`branches` go by their position, and blocks by their number."""
    report = partial(context.report, "bad-control-flow")
    unexplained = set(successors)
    falls_through = not branches or branches[max(branches)].falls_through
    for position, (target, _) in branches.items():
        unexplained.discard(target.number)
        if target.number not in successors:
            report(block.instructions[position], target, f"{target} is not among the block's successors")
    if branches and falls_through and following not in successors:
        where = "past the end of the function"
        if following is not None:
            where = f"to {BlockRef(following)}, which is not among its successors"
        report(block.instructions[max(branches)], "opcode", f"the block may fall through {where}")
    if falls_through and following is not None:
        unexplained.discard(following)
    for number in sorted(unexplained):
        if ENTERED_FROM_OUTSIDE.isdisjoint((extra := context.function.block(number)).label.flags):
            listed = next((each.block for each in block.successors or () if each.block == extra.ref), "label")
            message = f"{extra.ref} is a successor, but the block neither branches nor falls through to it"
            report(block, listed, message)


def _check_phis(
    context: Context, block: MachineBasicBlock, predecessors: dict[int, bool], is_reached: bool
) -> None:
    """`predecessors` says for each block's number whether it can be reached."""
    report = partial(context.report, "bad-phi")
    for phi in takewhile(lambda instr: instr.opcode in PHIS, block.instructions):
        defined, *operands = phi.content.operands or (None,)
        values = [each for each in operands[::2] if type(each) is RegisterOperand]
        sources = [each.number for each in operands[1::2] if type(each) is BlockRef]
        if not (isinstance(defined, RegisterOperand) and isinstance(defined.register, VirtualRegister)):
            report(phi, 0, "a PHI must define a virtual register")
        elif not len(operands) == 2 * len(values) == 2 * len(sources):
            report(phi, "instruction", "a PHI takes pairs of a register and a block")
        elif strangers := [rank for rank, each in enumerate(sources) if each not in predecessors]:
            stranger = operands[2 * strangers[0] + 1]
            report(phi, stranger, f"{stranger} is not a predecessor of this block")
        elif is_reached and (missing := predecessors.keys() - sources):
            report(phi, "opcode", f"this PHI has no value for the predecessor {BlockRef(min(missing))}")
        elif flagged := next(filter(_is_unfit_for_phi, (defined, *values)), None):
            report(phi, flagged, "a PHI's operand cannot be implicit, tied, internal or early-clobber")
        elif not context.function.tracks_reg_liveness and any(
            predecessors[source] and not value.is_undef for value, source in zip(values, sources, strict=True)
        ):
            report(phi, "opcode", "a PHI needs 'tracksRegLiveness: true', or its values are not live out")


def _is_unfit_for_phi(operand: RegisterOperand) -> bool:
    has_flag = not operand.flags.isdisjoint(("internal", "early-clobber", "debug-use"))
    return has_flag or operand.is_implicit or operand.tied_to is not None


def _check_several_pads(context: Context, block: MachineBasicBlock) -> None:
    header = context.ir.header(context.function.name)
    if context.function.is_dump or context.settings.mention("sjlj"):  # a dump does not show the personality
        return
    if _ONE_PAD_EACH.search(header) or "personality" not in header:
        message = "only with funclets can a block go to several landing pads"
        context.report("bad-control-flow", block, "label", message)


def _check_asm_targets(context: Context, block: MachineBasicBlock, successors: list[int]) -> None:
    for instr in (each for each in block.instructions if each.opcode == ASM_GOTO):
        for ref in named_blocks(instr):
            if ref.number not in successors:
                context.report("bad-control-flow", instr, ref, f"{ref} is not among the block's successors")
