"""Registers, and the operands that mention them."""

from mirparse.memo import Memo
from mirparse.values.base import Value, value
from mirparse.values.operands import FlaggableOperand, Operand
from mirparse.values.types import LowLevelType

REGISTER_FLAGS = ("internal", "dead", "killed", "undef", "early-clobber", "renamable", "debug-use")


@value
class PhysicalRegister(Value):
    """`$eax`. The name has no sigil."""

    name: str

    def _spell(self) -> str:
        return f"${self.name}"


@value
class VirtualRegister(Value):
    """`%7` or `%sum`: the name is a number or a string."""

    name: int | str

    def _spell(self) -> str:
        return f"%{self.name}"


Register = PhysicalRegister | VirtualRegister

NO_REGISTER = PhysicalRegister("noreg")

# For analyses, which know registers by name: a shared one is made and spelled only once.
virtual_register = Memo[int | str, VirtualRegister](VirtualRegister).__getitem__


@value
class RegisterOperand(Operand):
    """One mention of a register.

    `class_or_bank` and `type` hold what this mention states. What is true of the register,
    wherever it was stated, comes from `MachineFunction.register_info`.
    """

    register: Register
    is_def: bool = False
    is_implicit: bool = False
    flags: frozenset[str] = frozenset()  # of REGISTER_FLAGS
    subregister: str | None = None
    class_or_bank: str | None = None
    type: LowLevelType | None = None
    tied_to: int | None = None

    @property
    def is_dead(self) -> bool:
        """Whether it is marked `dead`."""
        return "dead" in self.flags

    @property
    def is_killed(self) -> bool:
        """Whether it is marked `killed`."""
        return "killed" in self.flags

    @property
    def is_undef(self) -> bool:
        """Whether it is marked `undef`."""
        return "undef" in self.flags

    def _spell(self) -> str:
        register = self.register
        text = f"%{register.name}" if type(register) is VirtualRegister else register.text
        if self.flags:
            text = " ".join([*sorted(self.flags, key=REGISTER_FLAGS.index), text])
        if self.is_implicit:
            text = f"implicit-def {text}" if self.is_def else f"implicit {text}"
        elif self.is_def:
            text = f"def {text}"
        if self.subregister:
            text += f".{self.subregister}"
        if self.class_or_bank is not None:
            text += f":{self.class_or_bank}"
        if self.tied_to is not None:
            text += f"(tied-def {self.tied_to})"
        return f"{text}({self.type.text})" if self.type else text


@value
class RegisterMask(FlaggableOperand):
    """One of the target's named masks of registers that a call preserves, such as `csr_64`."""

    name: str

    def _spell_unflagged(self) -> str:
        return self.name


@value
class CustomRegisterMask(FlaggableOperand):
    """A mask that lists the registers that it preserves: `CustomRegMask($rbx, $rbp)`."""

    registers: tuple[PhysicalRegister, ...]

    def _spell_unflagged(self) -> str:
        return f"CustomRegMask({','.join(map(str, self.registers))})"


@value
class LiveOut(FlaggableOperand):
    """The registers that are live after a patch point: `liveout($eax)`."""

    registers: tuple[PhysicalRegister, ...]

    def _spell_unflagged(self) -> str:
        return f"liveout({', '.join(map(str, self.registers))})"


@value
class ShortenedRegisterMask(FlaggableOperand):
    """A dump's `<regmask $bh $bl and 3 more...>`, where it is not certain which mask that is."""

    registers: tuple[PhysicalRegister, ...]
    more: int = 0

    def _spell_unflagged(self) -> str:
        rest = [f"and {self.more} more..."] * bool(self.more)
        return f"<{' '.join(['regmask', *map(str, self.registers), *rest])}>"


MASKS = frozenset({RegisterMask, CustomRegisterMask, ShortenedRegisterMask})
