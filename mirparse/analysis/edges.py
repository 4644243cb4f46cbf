"""The code behind an edge, and what the edits of the control flow need to be sure of."""

from collections.abc import Iterable, Sequence

from mirparse.analysis import branches
from mirparse.analysis.branches import ASM_GOTO, is_pad, named_blocks
from mirparse.analysis.liveness import liveness
from mirparse.analysis.phis import entries_from, phis_of
from mirparse.core import MachineBasicBlock, MachineInstr
from mirparse.values.base import Value
from mirparse.values.registers import RegisterOperand, VirtualRegister
from mirparse.values.statements import CERTAINTY, Successor, scaled_weights

ASM_TARGET = "inlineasm-br-indirect-target"


class EdgeInCode:
    """All the ways in which one block goes to another. ValueError if they are not all known."""

    def __init__(self, source: MachineBasicBlock, target: MachineBasicBlock) -> None:
        if source.function is None or source.function.target is None:
            raise LookupError("control flow cannot be edited without a target")
        self.function, self.source, self.target = source.function, source, target
        self.successors = known_successors(source)
        if target.function is not self.function or all(each.block != target.ref for each in self.successors):
            raise ValueError(f"there is no edge from {source.ref} to {target.ref}")
        code = [each for each in source.instructions if not each.is_debug]
        require_known([*code[-1:], *(each for each in code if target.ref in named_blocks(each))])
        self.branches = [each for each in branches.exits(source) if target.ref in named_blocks(each)]
        self.tables = [each for each in branches.jump_tables(source) if target.ref in each.blocks]
        self.falls_through = branches.fall_through(source) is target
        self.is_from_asm = any(each.opcode == ASM_GOTO for each in self.branches)
        if not is_pad(target):
            self._require_followed()
        self._require_own_tables()

    def _require_followed(self) -> None:
        source, target = self.source, self.target
        is_hidden = not (self.branches or self.tables or self.falls_through)
        for instr in branches.exits(source):
            if branches.is_dispatch(instr):
                is_hidden |= bool(target.ir_block_address_taken) or "address-taken" in target.flags
            elif instr.opcode == ASM_GOTO:  # until LLVM 15, it names the IR's blocks
                is_hidden |= ASM_TARGET in target.flags and not named_blocks(instr)
            elif instr.is_branch and not (instr.is_return or instr.is_call):
                is_hidden |= not named_blocks(instr)
        if is_hidden:
            raise ValueError(f"{source.ref} goes to {target.ref} in a way that cannot be followed")
        is_special = any(each.has_side_effects or not branches.only_branches(each) for each in self.branches)
        if is_special and (taker := branches.address_taker(target)):
            raise ValueError(f"the branch to {target.ref} may go by the address that {taker.opcode} takes")

    def _require_own_tables(self) -> None:
        own = {each.id for each in self.tables}
        for edge in self.target.in_edges() if own else ():
            if edge.source is not self.source and any(
                each.id in own for each in branches.jump_tables(edge.source)
            ):
                raise ValueError(f"{edge.source.ref} may use the same jump table")

    def late_instructions(self) -> list[MachineInstr]:
        """The instructions that have not yet run when control first takes this edge."""
        leaving = branches.throwing_call(self.source) if is_pad(self.target) else None
        if (leaving := self.branches[0] if self.branches else leaving) is None:
            return []
        return self.source.instructions[self.source.instructions.index(leaving.bundle()[-1]) + 1 :]

    def lead_to(self, new: MachineBasicBlock, jump: MachineInstr | None) -> None:
        def moved(value: Value) -> Value:
            return value.replace(number=new.number, name="") if value == self.target.ref else value

        for node in (*self.branches, *self.tables):
            node.rewrite(moved)
        if self.is_from_asm:
            new.flags.add(ASM_TARGET)
        if jump:
            self.source.instructions.append(jump)


def known_successors(block: MachineBasicBlock) -> list[Successor]:
    assert block.function
    if block.function.is_partial:
        raise ValueError(f"a part of '{block.function.name}' could not be read")
    if block.successor_blocks() is None:
        if block.function.target is None:
            raise LookupError(f"where {block.ref} goes is unknown without a target")
        raise ValueError(f"where {block.ref} goes is unknown, as its last opcode is")
    return [Successor(edge.target.ref, round(edge.probability * CERTAINTY)) for edge in block.out_edges()]


def scaled(successors: Sequence[Successor]) -> list[Successor]:
    return list(map(Successor, (each.block for each in successors), scaled_weights(successors)))


def require_known(instrs: Iterable[MachineInstr]) -> None:
    for instr in instrs:
        if instr.description is None and instr.function and instr.function.target:
            raise ValueError(f"{instr.opcode} is unknown to the target, and may be a branch")


def require_not_from(
    late: list[MachineInstr],
    source: MachineBasicBlock,
    targets: list[MachineBasicBlock],
    phi_inputs: Iterable[RegisterOperand] = (),
) -> None:
    """Refuses if the targets read a virtual register that only the late instructions of `source` define."""
    function = source.function
    assert function
    defined = {each.register for instr in late for each in instr.defs}
    for target in targets if defined else ():
        values = [phi.operands[index] for phi in phis_of(target) for index in entries_from(phi, source)]
        read = {each.register for each in (*values, *phi_inputs) if isinstance(each, RegisterOperand)}
        for register in defined & read.union(liveness(function).live_in(target)):
            if isinstance(register, VirtualRegister) and function.unique_def(register):
                raise ValueError(
                    f"{target.ref} reads {register}, which is defined after control leaves for it"
                )
