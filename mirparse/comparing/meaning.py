"""One spelling for each meaning, so that what llc reads alike compares equal."""

from typing import Any

from mirparse.core import MachineFunction, MachineInstr
from mirparse.ir.index import IRIndex
from mirparse.values.base import Value, amended
from mirparse.values.memory import MEMORY_METADATA, IRValue, MemoryOperand, PseudoSource
from mirparse.values.operands import (
    FixedStackRef,
    GlobalAddress,
    Immediate,
    Operand,
    StackRef,
)
from mirparse.values.registers import CustomRegisterMask, LiveOut, RegisterOperand, VirtualRegister
from mirparse.values.statements import INLINE_ASM, NO_ATTRIBUTES, Instruction, Label
from mirparse.values.types import ScalarType

_LIVENESS_FLAGS = frozenset({"killed", "dead", "renamable"})


class Normaliser:
    def __init__(self, function: MachineFunction, ignore: frozenset[str]) -> None:
        self.function = function
        self.target = function.target
        self.ignore = ignore
        self.defined = {operand.register.name for instr in function.instructions() for operand in instr.defs}
        self.plain: dict[int, tuple[Value, Any]] = {}  # by the id of a shared value
        module = function.module
        self.ir = IRIndex.of(module.ir if module else None)

    def label(self, label: Label) -> Label:
        is_named = label.ir_block and isinstance(label.ir_block.name, str)
        has_ir = "ir" not in self.ignore
        return amended(
            label,
            name=label.ir_name * has_ir,
            ir_block=label.ir_block if has_ir and not is_named else None,
            odd_name="",
            alignment=None if label.alignment == 1 else label.alignment,
            call_frame_size=label.call_frame_size or None,
        )

    def instruction(self, instr: MachineInstr) -> Instruction:
        content, description = instr.content, instr.description
        operands: list[Operand] = list(map(self._plain, instr.symbolic_operands()))
        if description:
            for use, tied in description.ties:  # llc states only the ties that the opcode does not imply
                if use < len(operands) and getattr(operands[use], "tied_to", None) == tied:
                    operands[use] = amended(operands[use], tied_to=None)
        if content.opcode not in INLINE_ASM and not any(
            getattr(each, "tied_to", None) is not None for each in operands
        ):
            operands.sort(key=lambda each: type(each) is RegisterOperand and each.is_implicit)
        attributes = content.attributes
        if attributes is not NO_ATTRIBUTES:
            unseen = {"debug_location": None, "debug_instr_number": None} if "debug" in self.ignore else {}
            attributes = amended(attributes, omits_comma=False, **unseen)
        accesses = tuple(map(self._plain, content.memory_operands))
        flags = frozenset() if "flags" in self.ignore else content.flags
        return amended(
            content, flags=flags, operands=tuple(operands), attributes=attributes, memory_operands=accesses
        )

    def _plain(self, value: Value) -> Any:
        if id(value) not in self.plain:
            self.plain[id(value)] = value, self._one_spelling(value)
        return self.plain[id(value)][1]

    def _one_spelling(self, value: Any) -> Any:
        match value:
            case RegisterOperand(register):
                shows_class = isinstance(register, VirtualRegister) and (
                    value.is_def or register.name not in self.defined
                )
                stated, type, _ = self.function.register_info(register) if shows_class else (None, None, None)
                flags = (
                    value.flags - {"debug-use"} - (_LIVENESS_FLAGS if "liveness" in self.ignore else set())
                )
                return amended(value, class_or_bank=stated, type=type, flags=flags)
            case Immediate(number) if value.comment is not None:
                return Immediate(number)
            case StackRef(name=name) if name:
                return amended(value, name="")
            case CustomRegisterMask(registers) | LiveOut(registers):
                return amended(value, registers=tuple(sorted(set(registers), key=str)))
            case MemoryOperand():
                return self._access(value)
        return value

    def _access(self, access: MemoryOperand) -> MemoryOperand:
        base = access.base_align or access.align
        align = None if base == amended(access, align=None, base_align=None, offset=0).alignment else base
        is_base = align and access.offset % align
        pointer = (
            None if access.pointer == PseudoSource("unknown-address") else self._one_spelling(access.pointer)
        )
        access = amended(
            access,
            size=ScalarType(8 * access.size) if isinstance(access.size, int) else access.size,
            pointer=pointer,
            align=None if is_base else align,
            base_align=align if is_base else None,
            address_space=access.address_space or self._implied_address_space(pointer),
        )
        if "ir" in self.ignore:
            access = amended(access, **dict.fromkeys(MEMORY_METADATA.values()))
            return amended(access, pointer=None, offset=0) if isinstance(pointer, IRValue) else access
        return access

    def _implied_address_space(self, pointer: Value | None) -> int:
        if isinstance(pointer, StackRef | FixedStackRef):
            return self.target.stack_address_space if self.target else 0
        if isinstance(pointer, GlobalAddress):
            return self.ir.address_spaces.get(pointer.name, 0)
        if isinstance(pointer, IRValue) and isinstance(pointer.name, str | int):
            function = self.ir.function(self.function.name)
            return function.address_spaces.get(pointer.name, 0) if function else 0
        return 0
