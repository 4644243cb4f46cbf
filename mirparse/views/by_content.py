"""Most instructions repeat, so a view works out what it says of each distinct one only once."""

from collections.abc import Callable
from typing import Generic, TypeVar

from mirparse.core import MachineInstr, meanings_vary
from mirparse.memo import IdentityMemo, Memo
from mirparse.targets import Target
from mirparse.values.statements import Instruction

V = TypeVar("V")


class ByContent(Generic[V]):
    """For one target. `compute` may ask an instruction for its content, description and meanings."""

    def __init__(self, target: Target | None, compute: Callable[[MachineInstr], V]) -> None:
        self._compute = compute
        self._varies = Memo[str, bool](lambda opcode: bool(target) and meanings_vary(opcode, target))
        self._shared = IdentityMemo[Instruction, V](lambda _, instr: compute(instr)).of

    def of(self, instr: MachineInstr) -> V:
        content = instr.content
        return self._compute(instr) if self._varies[content.opcode] else self._shared(content, instr)
