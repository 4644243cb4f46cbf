"""Each instruction's operands against what its opcode wants."""

from collections.abc import Iterator
from typing import NamedTuple

from mirparse.checks.verifier.context import Complaint, Context
from mirparse.checks.verifier.generic import generic_complaints
from mirparse.checks.verifier.narrowing import narrowing
from mirparse.checks.verifier.registers import wrong_register, wrong_virtual
from mirparse.checks.verifier.special import SPECIAL_RULES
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
    VirtualRegister,
)
from mirparse.values.statements import DEBUG_OPCODES, INLINE_ASM, Instruction, is_implicit

_MAY_BE_EXTRA = (*MASKS, MetadataRef, DIExpression, Placeholder, MCSymbol)


class _Virtual(NamedTuple):
    """An operand whose faults depend on what its function says of the register."""

    place: int  # as written
    position: int  # in llc
    operand: RegisterOperand
    classes: tuple[str, ...]


class _Layout(NamedTuple):
    """What holds of an instruction in every function."""

    description: Opcode
    operands: list[Operand]  # in llc's order
    findings: list[Complaint | _Virtual]


def _ties(instr: MachineInstr) -> Iterator[tuple[int, bool]]:
    """Each tied use's position, and whether it is the same register as its def."""
    registers = [each.register if type(each) is RegisterOperand else None for each in instr.content.operands]
    for use, tied in instr.ties.items():
        if registers[use] != NO_REGISTER:
            yield use, registers[use] == registers[tied]


def _of_attributes(content: Instruction, description: Opcode) -> Iterator[Complaint]:
    name, properties = description.name, description.properties
    if "meta" in properties and content.attributes.debug_instr_number:
        yield "number_attribute", f"{name} makes no code, so it can have no debug-instr-number"
    if name == "DBG_VALUE" and len(content.operands) == 4 and not content.attributes.debug_location:
        yield "instruction", "DBG_VALUE needs a debug-location"
    if "noconvergent" in content.flags and "convergent" not in properties:
        yield "noconvergent", f"{name} is not convergent, so it cannot be 'noconvergent'"


class Operands:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._layouts = IdentityMemo[Instruction, _Layout | None](self._layout)

    def check(self) -> None:
        function = self.function = self.context.function
        inventory = self.context.inventory
        for instr in inventory.instructions.nodes:
            if (layout := self._layouts.of(instr.content)) and (complaint := self._complaint(instr, layout)):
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

    def _layout(self, content: Instruction) -> _Layout | None:
        """It is given no `MachineInstr`, so it cannot come to depend on the function."""
        if not (description := self.context.target.opcode(content.opcode)):
            return None
        operands, implicit = list(content.operands), list(map(is_implicit, content.operands))
        places = list(range(len(operands)))
        # llc moves implicit operands behind the explicit ones.
        if implicit != sorted(implicit) and description.name not in INLINE_ASM:
            places.sort(key=implicit.__getitem__)
            operands = [operands[place] for place in places]
        findings = self._of_operands(description, places, operands, implicit.count(False))
        return _Layout(description, operands, [*findings, *_of_attributes(content, description)])

    def _of_operands(
        self, description: Opcode, places: list[int], operands: list[Operand], explicit: int
    ) -> Iterator[Complaint | _Virtual]:
        name, count = description.name, description.operand_count
        is_variadic = "variadic" in description.properties
        if len(operands) < count or (explicit < count and not is_variadic):
            yield "instruction", f"{name} takes {'at least ' * is_variadic}{count} operands, not {explicit}"
        for position, operand in enumerate(operands):
            info = description.operand(position)
            problem = self._misplaced(description, info, position, operands)
            if not problem and type(operand) is RegisterOperand:
                problem = wrong_register(self.context, operand, info.classes, name in DEBUG_OPCODES)
                if not problem and type(operand.register) is VirtualRegister:
                    yield _Virtual(places[position], position, operand, info.classes)
            if problem:
                yield places[position], f"operand {position} of {name} {problem}"

    def _complaint(self, instr: MachineInstr, layout: _Layout) -> Complaint | None:
        """The first."""
        description, operands, findings = layout
        content, name, properties = instr.content, description.name, description.properties
        for each in findings:
            if not isinstance(each, _Virtual):
                return each
            if problem := wrong_virtual(
                self.context, instr, each.operand, each.classes, "generic" in properties
            ):
                return each.place, f"operand {each.position} of {name} {problem}"
        for access in content.memory_operands:  # inline assembly and bundles may do more than their opcodes
            if access.is_load and "load" not in properties and instr.may_load is False:
                return access, f"{name} does not load, so it can have no such memory operand"
            if access.is_store and "store" not in properties and instr.may_store is False:
                return access, f"{name} does not store, so it can have no such memory operand"
        if "generic" in properties and "shared" in properties:
            return next(generic_complaints(self.context, content, description), None)
        return next(rule(self.context, operands), None) if (rule := SPECIAL_RULES.get(name)) else None

    def _misplaced(
        self, description: Opcode, info: OperandInfo, position: int, operands: list[Operand]
    ) -> str | None:
        operand, properties = operands[position], description.properties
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
