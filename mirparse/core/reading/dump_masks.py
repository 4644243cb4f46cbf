"""Names the register masks that a dump prints as a shortened list of registers."""

from mirparse.core.function import MachineFunction
from mirparse.memo import memoized
from mirparse.syntax.line import Line
from mirparse.targets import Target
from mirparse.values.operands import Operand
from mirparse.values.registers import CustomRegisterMask, RegisterMask, ShortenedRegisterMask
from mirparse.values.statements import Instruction

# A word in a mask's name, and the words of the triples that use such masks.
_SYSTEMS = {"_darwin": ("apple", "darwin"), "_ios": ("apple",), "_win": ("windows",)}


def name_masks(function: MachineFunction, target: Target | None, triple: str) -> None:
    for block in function.blocks:
        for instr in block._instructions._items:
            if instr._line and "<regmask" in instr._line.text:
                instr._content = _with_named_masks(instr._line, target, triple)


@memoized()
def _with_named_masks(line: Line, target: Target | None, triple: str) -> Instruction:
    """Cached by the line, so that snapshots which share a call go on sharing it."""
    assert line.instruction
    operands = (
        _named(each, target, triple) if isinstance(each, ShortenedRegisterMask) else each
        for each in line.instruction.operands
    )
    return line.instruction.replace(operands=tuple(operands))


@memoized(1 << 8)
def _named(mask: ShortenedRegisterMask, target: Target | None, triple: str) -> Operand:
    """Masks with the same members mean the same, so any of their names will do; the plainest is taken."""

    def oddness(name: str) -> tuple[int, int, str]:
        misfits = sum(
            (word in name) != any(system in triple for system in systems)
            for word, systems in _SYSTEMS.items()
        )
        return misfits, len(name), name

    if target:
        file = target.register_file
        names = file.masks_listed_as([each.name for each in mask.registers], mask.more)
        if len({file.preserved(name) for name in names}) == 1:
            return RegisterMask(min(names, key=oddness))
    return mask if mask.more else CustomRegisterMask(mask.registers)
