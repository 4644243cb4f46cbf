"""Texts that may replace the best so far, and what is known of one before it is tried."""

from collections import Counter
from typing import Any, NamedTuple

from mirparse.checks import check
from mirparse.core import Module, parse
from mirparse.diagnostics import MirError
from mirparse.reducing.reduction import Reduction
from mirparse.targets import guess_architecture
from mirparse.targets.releases import SHIPPED

_PLACEHOLDERS = ("IMPLICIT_DEF", "G_IMPLICIT_DEF")


class Size(NamedTuple):
    """Compared from left to right. Each step lowers it, so the search ends."""

    functions: int
    blocks: int
    edges: int
    instructions: int
    operations: int  # those other than IMPLICIT_DEF
    characters: int


class Candidate(NamedTuple):
    text: str
    size: Size
    faults: Counter[str]  # the errors that our verifier sees, by code


class Editor:
    """Makes candidates for the input's target and release, even once the text no longer names them."""

    def __init__(self, module: Module) -> None:
        opcodes = (instr.opcode for function in module.functions for instr in function.instructions())
        self.triple = module.triple or guess_architecture(set(opcodes))
        self.llvm = module.llvm
        self.filename = module.filename or "<string>"

    def parse(self, text: str) -> Module:
        module = parse(text, self.filename, llvm=self.llvm)
        module.triple = self.triple
        return module

    def candidate(self, text: str) -> Candidate:
        found = check(text, self.filename, self.llvm or SHIPPED, self.triple)
        faults = Counter[str](each.code for each in found if each.severity == "error")
        return Candidate(text, _size(self.parse(text), text), faults)

    def smaller(self, best: Candidate, reduction: Reduction[Any], chunk: slice) -> Candidate | None:
        """`best` without a run of the reduction's sites; None if that is no smaller, or has a new fault."""
        module = self.parse(best.text)
        try:
            reduction.remove(module, list(reduction.sites(module))[chunk])
            candidate = best if (text := str(module)) == best.text else self.candidate(text)
        except (ValueError, LookupError, MirError):  # the edit was refused
            return None
        return candidate if candidate.size < best.size and candidate.faults <= best.faults else None


def _size(module: Module, text: str) -> Size:
    blocks = [block for function in module.functions for block in function.blocks]
    opcodes = Counter(instr.opcode for block in blocks for instr in block.instructions)
    return Size(
        len(module.functions),
        len(blocks),
        sum(len(block.out_edges()) for block in blocks),
        opcodes.total(),
        opcodes.total() - sum(opcodes[each] for each in _PLACEHOLDERS),
        len(text),
    )
