"""The descriptors behind an instruction's attributes, and behind what its opcode says of it."""

from typing import TYPE_CHECKING, Generic, TypeVar, cast

from mirparse.syntax import fragments
from mirparse.values.operands import AsmExtraInfo, Immediate
from mirparse.values.statements import ATTRIBUTE_FIELDS, INLINE_ASM

if TYPE_CHECKING:
    from mirparse.core.instruction import MachineInstr

T = TypeVar("T")

_ASM_EXTRA_BITS = {"side_effects": ("sideeffect", 1), "load": ("mayload", 8), "store": ("maystore", 16)}


class Attribute(Generic[T]):
    """One of the attributes that follow the operands. It takes MIR text too."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instr: "MachineInstr", owner: type) -> T | None:
        return cast(T, self if instr is None else getattr(instr._content.attributes, self.name))

    def __set__(self, instr: "MachineInstr", given: T | str | None) -> None:
        if given:
            is_mark = ATTRIBUTE_FIELDS.index(self.name) < ATTRIBUTE_FIELDS.index("cfi_type")
            rule = "mark" if is_mark else "attribute"
            given = fragments.read(rule, f"{self.name.replace('_', '-')} {given}", instr._parser)[1]
        instr._amend(attributes=instr._content.attributes.replace(**{self.name: given or None}))


class OpcodeProperty:
    """True or False from the target's tables, and None where the target or the opcode is unknown."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instr: "MachineInstr", owner: type) -> bool | None:
        if instr is None:
            return self
        description = instr.description
        if description is None:
            return None
        if instr.opcode in INLINE_ASM and self.name in _ASM_EXTRA_BITS:
            word, bit = _ASM_EXTRA_BITS[self.name]
            match instr._content.operands:
                case [_, Immediate(bits), *_] if bits & bit:
                    return True
                case [_, AsmExtraInfo(words), *_] if word in words:
                    return True
        if self.name in description.properties:
            return True
        # As in LLVM, the head of a bundle answers for all of it.
        answers = [] if instr._joined else [self.__get__(member, owner) for member in instr.bundle()[1:]]
        return True if True in answers else None if None in answers else False
