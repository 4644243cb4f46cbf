"""Convergence control tokens: who may define and use one, how their regions nest, and their use in cycles."""

from collections import defaultdict
from functools import partial
from itertools import takewhile

from mirparse.analysis.dominators import dominators
from mirparse.analysis.graph import cycles, depth_first, graph_of
from mirparse.checks.verifier.context import Context
from mirparse.core import MachineInstr
from mirparse.values.operands import Immediate
from mirparse.values.registers import VirtualRegister
from mirparse.values.statements import INLINE_ASM

_ENTRY, _ANCHOR, _LOOP = (f"CONVERGENCECTRL_{each}" for each in ("ENTRY", "ANCHOR", "LOOP"))
_PRODUCERS = frozenset((_ENTRY, _ANCHOR, _LOOP))
_CONVERGENT_ASM = 32  # the bit `isconvergent` in inline assembly's flags


def check_convergence(context: Context) -> None:
    if not _PRODUCERS.isdisjoint(context.inventory.opcodes):
        _Convergence(context).check()


def _is_convergent(instr: MachineInstr) -> bool:
    """A bundle's head is if any member is."""
    asm_flags = instr.content.operands[1:2] if instr.opcode in INLINE_ASM else ()
    if any(isinstance(each, Immediate) and each.value & _CONVERGENT_ASM for each in asm_flags):
        return True
    members = [instr] if instr.bundled else instr.bundle()
    return "noconvergent" not in instr.content.flags and any(
        each.description and "convergent" in each.description.properties for each in members
    )


class _Convergence:
    """A token is known by the instruction that defines it, and a block by its position."""

    def __init__(self, context: Context) -> None:
        self.function, self.report = context.function, partial(context.report, "bad-convergence")
        self.graph, self.tree = graph_of(self.function), dominators(self.function)
        reached = (node for node in reversed(self.graph.post_order) if self.graph.blocks[node] in self.tree)
        self.ranks = {node: rank for rank, node in enumerate(reached)}
        self.predecessors = [[each for each in its if each in self.ranks] for its in self.graph.predecessors]
        self.tokens: dict[MachineInstr, MachineInstr] = {}  # by user

    def check(self) -> None:
        for node in range(len(self.graph.blocks)):
            self._check_instructions(node)
        for token_node, users in self._check_regions().items():
            self._check_cycles(token_node, users)

    def _check_instructions(self, node: int) -> None:
        is_first = True  # of the block's convergent instructions
        for instr in self.graph.blocks[node].instructions:
            if tokens := self._tokens_read(instr):
                self.tokens[instr] = tokens[0]
            if problem := self._misuse(instr, len(tokens)) or self._misplacement(instr, node, is_first):
                self.report(instr, "opcode", f"{instr.opcode} {problem}")
            is_first = is_first and not _is_convergent(instr)

    def _tokens_read(self, instr: MachineInstr) -> list[MachineInstr]:
        virtual = (each for each in instr.uses if isinstance(each.register, VirtualRegister))
        return [each for each in map(self.function.unique_def, virtual) if each and each.opcode in _PRODUCERS]

    def _misuse(self, instr: MachineInstr, tokens: int) -> str | None:
        if not _is_convergent(instr):
            return "is not convergent, so it cannot use a convergence token" if tokens else None
        if tokens > 1:
            return "can use only one convergence token"
        if instr.opcode in (_ENTRY, _ANCHOR):
            return "cannot use a convergence token" if tokens else None
        return None if tokens else "needs a convergence token, as this function has them"

    def _misplacement(self, instr: MachineInstr, node: int, is_first: bool) -> str | None:
        if instr.opcode not in _PRODUCERS:
            return None
        if instr.opcode == _ENTRY and node:
            return "must stand in the entry block"
        if instr.opcode != _ANCHOR and not is_first:
            return "must be the block's first convergent instruction"
        if any(each.is_implicit for each in instr.defs):
            return "cannot have an implicit def"
        tokens = (each for each in instr.defs if isinstance(each.register, VirtualRegister))
        return None if all(map(self.function.unique_def, tokens)) else "must be its token's only def"

    def _check_regions(self) -> dict[int, list[tuple[int, MachineInstr]]]:
        """A use of a token ends the regions of later ones. Gives the sound uses, by their token's block."""
        graph = self.graph
        sound = defaultdict(list)
        open_at_start: dict[int, list[MachineInstr]] = {0: []}
        for node in self.ranks:
            stack = open_at_start.pop(node)
            for instr in (each for each in graph.blocks[node].instructions if not each.bundled):
                if token := self.tokens.get(instr):
                    assert token.block
                    if token in stack and self.tree.dominates(token.block, graph.blocks[node]):
                        del stack[stack.index(token) + 1 :]
                        sound[graph.position[token.block]].append((node, instr))
                    else:
                        self._report_closed(token, instr)
                if instr.opcode in _PRODUCERS:
                    stack.append(instr)
            for successor in graph.successors[node]:
                pairs = zip(stack, open_at_start.get(successor, stack), strict=False)
                open_at_start[successor] = [a for a, _ in takewhile(lambda pair: pair[0] is pair[1], pairs)]
        return sound

    def _report_closed(self, token: MachineInstr, user: MachineInstr) -> None:
        if user is not token and self.tree.dominates(token, user):
            message = "a use of an earlier convergence token has ended the region of this one"
        else:
            message = "a convergence token's def must dominate its uses"
        self.report(user, "opcode", message)

    def _check_cycles(self, token_node: int, users: list[tuple[int, MachineInstr]]) -> None:
        """A token enters a cycle only through its heart: a loop instruction in the cycle's only entry."""
        blocks, around = self.graph.blocks, self._cycles(token_node, [node for node, _ in users])
        for node, user in users:
            if not (cycle := around.get(node)):
                continue
            if user.opcode != _LOOP:
                self.report(user, "opcode", f"only {_LOOP} can use a token from outside its cycle")
            elif not all(self.tree.dominates(blocks[node], blocks[each]) for each in cycle):
                self.report(user, "opcode", f"{_LOOP} must dominate each cycle that its token is outside of")

    def _cycles(self, avoided: int, nodes: list[int]) -> dict[int, list[int]]:
        """The widest cycle around each of these blocks that avoids a block which dominates them all."""
        predecessors, seen = self.predecessors, {avoided}
        between = [each for node in nodes for each, _ in depth_first(predecessors, node, seen)]
        found = cycles(predecessors, sorted(between, key=self.ranks.__getitem__), {avoided})
        return {node: cycle for cycle in found for node in cycle}
