"""One spelling for each meaning, so that what llc reads alike compares equal."""

from typing import Any, NamedTuple

from mirparse.core import MachineFunction
from mirparse.ir.index import IRIndex
from mirparse.targets import Target
from mirparse.values.base import Value
from mirparse.values.memory import MEMORY_METADATA, IRValue, MemoryOperand, PseudoSource
from mirparse.values.operands import FixedStackRef, GlobalAddress, Immediate, StackRef
from mirparse.values.registers import CustomRegisterMask, LiveOut, RegisterMask, ShortenedRegisterMask
from mirparse.values.statements import DEBUG_OPCODES, NO_ATTRIBUTES, Attributes, Label
from mirparse.values.types import ScalarType

ONLY_FOR_DEBUGGERS = frozenset({*DEBUG_OPCODES, "CFI_INSTRUCTION"})
_LIVENESS_FLAGS = frozenset({"killed", "dead", "renamable"})


class Normaliser(NamedTuple):
    """All that a value's meaning depends on, so functions with equal normalisers can share results."""

    ignore: frozenset[str]
    target: Target | None
    ir: str | None = None  # only where it lends memory operands an address space
    function_name: str = ""  # likewise

    @classmethod
    def of(cls, function: MachineFunction, ignore: frozenset[str]) -> "Normaliser":
        ir = function.module.ir if function.module else None
        if ir and IRIndex.of(ir).has_address_spaces:
            return cls(ignore, function.target, ir, function.name)
        return cls(ignore, function.target)

    def label(self, label: Label) -> Label:
        is_named = label.ir_block and isinstance(label.ir_block.name, str)
        has_ir = "ir" not in self.ignore
        return label.replace(
            name=label.ir_name * has_ir,
            ir_block=label.ir_block if has_ir and not is_named else None,
            odd_name="",
            alignment=None if label.alignment == 1 else label.alignment,
            call_frame_size=label.call_frame_size or None,
        )

    def implied_ties(self, opcode: str) -> tuple[tuple[int, int], ...]:
        """llc states only the other ties."""
        description = self.target and self.target.opcode(opcode)
        return description.ties if description else ()

    def instruction_flags(self, flags: frozenset[str]) -> frozenset[str]:
        return frozenset() if "flags" in self.ignore else flags

    def register_flags(self, flags: frozenset[str]) -> frozenset[str]:
        return flags and flags - {"debug-use"} - (_LIVENESS_FLAGS if "liveness" in self.ignore else set())

    def attributes(self, attributes: Attributes) -> Attributes:
        if attributes is NO_ATTRIBUTES:
            return attributes
        unseen = {"debug_location": None, "debug_instr_number": None} if "debug" in self.ignore else {}
        return attributes.replace(omits_comma=False, **unseen)

    def value(self, value: Any) -> Any:
        """A memory operand, or an operand that is no register."""
        match value:
            case Immediate(number) if value.comment is not None:
                return Immediate(number)
            case StackRef(name=name) if name:
                return value.replace(name="")
            case RegisterMask() | CustomRegisterMask() | ShortenedRegisterMask() if "masks" in self.ignore:
                return RegisterMask("csr_any")
            case CustomRegisterMask(registers) | LiveOut(registers):
                return value.replace(registers=tuple(sorted(set(registers), key=str)))
            case MemoryOperand():
                return self._access(value)
        return value

    def _access(self, access: MemoryOperand) -> MemoryOperand:
        is_unknown = type(access.pointer) is PseudoSource and access.pointer.name == "unknown-address"
        pointer = None if is_unknown else self.value(access.pointer)
        changes: dict[str, object] = {} if pointer is access.pointer else {"pointer": pointer}
        if isinstance(access.size, int):
            changes["size"] = ScalarType(8 * access.size)
        if base := access.base_align or access.align:
            is_natural = base == access.replace(align=None, base_align=None, offset=0).alignment
            field = "base_align" if access.offset % base else "align"
            changes |= {"align": None, "base_align": None, field: None if is_natural else base}
        if access.states_zero_space:
            changes["states_zero_space"] = False
        elif not access.address_space and (implied := self._implied_address_space(pointer)):
            changes["address_space"] = implied
        if "ir" in self.ignore:
            changes |= dict.fromkeys(MEMORY_METADATA.values())
            changes |= {"pointer": None, "offset": 0} if isinstance(pointer, IRValue) else {}
        return access.replace(**changes) if changes else access

    def _implied_address_space(self, pointer: Value | None) -> int:
        if isinstance(pointer, StackRef | FixedStackRef):
            return self.target.stack_address_space if self.target else 0
        if self.ir and isinstance(pointer, GlobalAddress):
            return IRIndex.of(self.ir).address_spaces.get(pointer.name, 0)
        if self.ir and isinstance(pointer, IRValue) and isinstance(pointer.name, str | int):
            function = IRIndex.of(self.ir).function(self.function_name)
            return function.address_spaces.get(pointer.name, 0) if function else 0
        return 0
