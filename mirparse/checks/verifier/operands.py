"""Each instruction's operands against what its opcode wants."""

from collections.abc import Iterator
from typing import NamedTuple

from mirparse.checks.verifier.context import Complaint, Context
from mirparse.checks.verifier.generic import generic_complaints
from mirparse.checks.verifier.narrowing import narrowing
from mirparse.checks.verifier.special import SPECIAL_RULES, is_implicit
from mirparse.core import MachineInstr
from mirparse.memo import IdentityMemo
from mirparse.targets import Opcode, OperandInfo
from mirparse.values.metadata import DIExpression, MetadataRef
from mirparse.values.operands import (
    FixedStackRef,
    MCSymbol,
    Operand,
    Placeholder,
    StackRef,
)
from mirparse.values.registers import (
    MASKS,
    NO_REGISTER,
    PhysicalRegister,
    RegisterOperand,
)
from mirparse.values.statements import INLINE_ASM, Instruction
from mirparse.values.types import VectorType

_MAY_BE_EXTRA = (*MASKS, MetadataRef, DIExpression, Placeholder, MCSymbol)


class _Layout(NamedTuple):
    """An instruction's operands in llc's order, and what is wrong with their number and kinds."""

    operands: list[Operand]
    shortage: str
    # For each register or misplaced operand: its index as written and in llc, its slot, and its fault.
    slots: list[tuple[int, int, Operand, OperandInfo, str | None]]


def _ties(instr: MachineInstr) -> Iterator[tuple[int, bool]]:
    """Each tied use's position, and whether it is the same register as its def."""
    registers = [each.register if type(each) is RegisterOperand else None for each in instr.content.operands]
    for use, tied in instr.ties.items():
        if registers[use] != NO_REGISTER:
            yield use, registers[use] == registers[tied]


class Operands:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._layouts = IdentityMemo[Instruction, _Layout](self._layout)

    def check(self) -> None:
        function = self.function = self.context.function
        inventory = self.context.inventory
        for instr in function.instructions():
            if (description := instr.description) and (
                complaint := next(self._complaints(instr, description), None)
            ):
                part = complaint[0]
                fix = narrowing(instr, part, self.context.target) if isinstance(part, int) else None
                self.context.report("bad-operand", instr, *complaint, fix)
        if "!dbg" in self.context.ir.header(function.name):
            self._check_numbers()
        if any(each.bundled for each in inventory.blocks) and self.context.has(
            "ties in bundles are two-address"
        ):
            self._check_bundled_ties()

    def _check_numbers(self) -> None:
        numbers: set[int] = set()
        for instr in self.function.instructions():
            if (number := instr.debug_instr_number) and not instr.bundled:
                if number in numbers:
                    self.context.report(
                        "bad-operand",
                        instr,
                        "number_attribute",
                        f"another instruction has the number {number}",
                    )
                numbers.add(number)

    def _check_bundled_ties(self) -> None:
        """llc takes a function to be in two-address form by the ties that stand outside its bundles."""
        blocks = zip(self.function.blocks, self.context.inventory.blocks, strict=True)
        members = (block.instructions[each] for block, content in blocks for each in content.bundled)
        unequal = [(instr, use) for instr in members for use, is_equal in _ties(instr) if not is_equal]
        heads = (each for each in self.function.instructions() if not each.bundled)
        if unequal and {is_equal for each in heads for _, is_equal in _ties(each)} == {True}:
            for instr, use in unequal:
                message = "a tied use must be its def's register, as it is everywhere outside the bundles"
                self.context.report("bad-operand", instr, use, message)

    def _layout(self, content: Instruction, description: Opcode) -> _Layout:
        """It is given no instruction, so what it finds holds in every function."""
        # llc moves implicit operands behind the explicit ones.
        places = list(range(len(content.operands)))
        if description.name not in INLINE_ASM:
            places.sort(key=lambda place: is_implicit(content.operands[place]))
        operands, count = [content.operands[place] for place in places], description.operand_count
        explicit, is_variadic = (
            len(operands) - sum(map(is_implicit, operands)),
            "variadic" in description.properties,
        )
        shortage = ""
        if len(operands) < count or (explicit < count and not is_variadic):
            shortage = f"{description.name} takes {'at least ' * is_variadic}{count} operands, not {explicit}"
        slots = [
            (place, position, operand, description.operand(position), problem)
            for position, (place, operand) in enumerate(zip(places, operands, strict=True))
            if (problem := self._misplaced(description, position, operand, operands))
            or (type(operand) is RegisterOperand and (operand.flags or operand.register != NO_REGISTER))
        ]
        return _Layout(operands, shortage, slots)

    def _complaints(self, instr: MachineInstr, description: Opcode) -> Iterator[Complaint]:
        content, name, properties = instr.content, description.name, description.properties
        operands, shortage, slots = self._layouts.of(content, description)
        if shortage:
            yield "instruction", shortage
        for place, position, operand, info, problem in slots:
            if not problem and type(operand) is RegisterOperand:
                problem = self._wrong_register(instr, operand, info, "generic" in properties)
            if problem:
                yield place, f"operand {position} of {name} {problem}"
        for access in content.memory_operands:
            if access.is_load and instr.may_load is False:
                yield access, f"{name} does not load, so it can have no such memory operand"
            if access.is_store and instr.may_store is False:
                yield access, f"{name} does not store, so it can have no such memory operand"
        if "meta" in properties and content.attributes.debug_instr_number:
            yield "number_attribute", f"{name} makes no code, so it can have no debug-instr-number"
        if name == "DBG_VALUE" and len(operands) == 4 and not content.attributes.debug_location:
            yield "instruction", "DBG_VALUE needs a debug-location"
        if "noconvergent" in content.flags and "convergent" not in properties:
            yield "noconvergent", f"{name} is not convergent, so it cannot be 'noconvergent'"
        if {"generic", "shared"} <= properties:
            yield from generic_complaints(self.context, content, description)
        elif rule := SPECIAL_RULES.get(name):
            yield from rule(self.context, operands)

    def _misplaced(
        self, description: Opcode, position: int, operand: Operand, operands: list[Operand]
    ) -> str | None:
        info, properties = description.operand(position), description.properties
        register = operand if type(operand) is RegisterOperand else None
        is_last_of_variadic = "variadic" in properties and position == description.operand_count - 1
        if position < description.def_count and description.name not in ("PATCHPOINT", "STATEPOINT"):
            if not register:
                return "must be a register that it defines"
            if (not register.is_def and info.role != "optional def") or register.is_implicit:
                return "must be an explicit def"
        elif position < description.operand_count and description.name != "PATCHPOINT":
            if register and not is_last_of_variadic:
                if register.is_def and info.role != "optional def" and "variadic_defs" not in properties:
                    return "must be a use, not a def"
                if register.is_implicit:
                    return "cannot be implicit"
                if info.kind == "immediate" or (
                    info.kind == "label" and not self.context.target.conventions.registers_may_be_labels
                ):
                    return f"must be {'an immediate' if info.kind == 'immediate' else 'a block or a symbol'}"
            elif (
                info.kind == "register"
                and not is_last_of_variadic
                and not isinstance(operand, StackRef | FixedStackRef)
            ):
                return "must be a register"
            if (
                register
                and register.tied_to is not None
                and (position, register.tied_to) not in description.ties
            ):
                return f"cannot be tied to operand {register.tied_to}"
            for use, tied in description.ties:
                other = operands[tied] if use == position else None
                if other and not register:
                    return f"must be a register, as it is tied to operand {tied}"
                if (
                    register
                    and isinstance(other, RegisterOperand)
                    and isinstance(register.register, PhysicalRegister)
                    and isinstance(other.register, PhysicalRegister)
                    and NO_REGISTER != register.register != other.register != NO_REGISTER
                ):
                    return f"is tied to operand {tied}, so it must be {other.register} too"
        elif "variadic" not in properties and not (
            is_implicit(operand) or isinstance(operand, _MAY_BE_EXTRA)
        ):
            if register or self.context.has("no operand is one too many"):
                return f"is one too many, as it takes {description.operand_count}"
        elif register and not register.is_implicit and register.tied_to in range(description.def_count):
            return f"cannot be tied to operand {register.tied_to}, unless it is implicit"
        return None

    def _wrong_register(
        self, instr: MachineInstr, operand: RegisterOperand, info: OperandInfo, is_generic: bool
    ) -> str | None:
        context, function, file = self.context, self.function, self.context.file
        wanted, names = list(filter(None, map(file.register_class, info.classes))), " or ".join(info.classes)
        if (
            "debug-use" in operand.flags
            and (operand.is_def or not instr.is_debug)
            and context.has("debug-use is for debug instructions")
        ):
            return "cannot be 'debug-use', which is for what debug instructions read"
        if operand.register == NO_REGISTER:
            return None
        if isinstance(operand.register, PhysicalRegister):
            if wanted and not any(operand.register.name in each.members for each in wanted):
                return f"must be in class {names}, which {operand.register} is not"
            is_renamable = "renamable" in operand.flags and not instr.is_debug
            return (
                "is reserved, so it cannot be 'renamable'"
                if is_renamable and operand.register.name in file.always_reserved
                else None
            )
        its_class, bank, type = context.facts(operand)
        if (
            operand.is_undef
            and operand.is_def
            and not operand.subregister
            and context.has("no whole def is undef")
        ):
            return "defines a whole virtual register, so it cannot be 'undef'"
        if its_class is None:
            if operand.is_undef:
                return "is generic, so it cannot be 'undef'"
            if instr.is_debug and not (function.tracks_debug_user_values or function.defs(operand)):
                return None
            if function.selected:
                return "needs a register class, as the function is 'selected'"
            if type is None:
                return "needs a type or a register class"
            if function.reg_bank_selected and not bank:
                return "needs a bank, as the function is 'regBankSelected'"
            is_scalable = isinstance(type, VectorType) and type.scalable
            if (
                bank
                and not is_scalable
                and context.target.conventions.banks_have_fixed_sizes
                and (context.bits(type) or 0) > file.bank_sizes[bank]
            ):
                return f"has type {type}, which is too large for the bank {bank}"
            if operand.subregister:
                return "is generic, so it cannot have a subregister index"
            return f"must be in class {names}, but is generic" if wanted and not is_generic else None
        if operand.subregister:
            if operand.subregister not in its_class.parts:
                return (
                    f"is in class {its_class.name}, whose registers do not all have a {operand.subregister}"
                )
            part = file.register_class(its_class.parts[operand.subregister] or "")
            if part and wanted and not any(part.members & each.members for each in wanted):
                return f"must be in class {names}, but that subregister is in {part.name}"
        elif wanted and not any(its_class.name in each.subclasses for each in wanted):
            return f"must be in class {names}, not {its_class.name}"
        return None
