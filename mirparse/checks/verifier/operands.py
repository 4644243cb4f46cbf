"""Each instruction's operands against what its opcode wants."""

from collections.abc import Iterator

from mirparse.checks.inventory import Inventory
from mirparse.checks.verifier.context import Context
from mirparse.checks.verifier.generic import Complaint, generic_complaints
from mirparse.core import MachineInstr
from mirparse.targets import Opcode, OperandInfo
from mirparse.values.asm import group_flags
from mirparse.values.metadata import DIExpression, MetadataRef
from mirparse.values.operands import (
    ExternalSymbol,
    FixedStackRef,
    Immediate,
    MCSymbol,
    Operand,
    Placeholder,
    StackRef,
    SubregisterIndex,
)
from mirparse.values.registers import (
    NO_REGISTER,
    CustomRegisterMask,
    PhysicalRegister,
    RegisterMask,
    RegisterOperand,
)
from mirparse.values.statements import INLINE_ASM, Instruction
from mirparse.values.types import VectorType

_JUDGED_BY_VALUE = ("G_", "DBG_", "INLINEASM", "REG_SEQUENCE", "INSERT_SUBREG")
_MAY_BE_EXTRA = (RegisterMask, CustomRegisterMask, MetadataRef, DIExpression, Placeholder, MCSymbol)


def _is_implicit(operand: Operand) -> bool:
    return type(operand) is RegisterOperand and operand.is_implicit


class Operands:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._sound: set[object] = set()

    def check(self, inventory: Inventory) -> None:
        function = self.function = self.context.function
        self._outlines: dict[int, object] = {}
        for instrs in inventory.instructions.values():
            if (outline := self._outline(instrs[0].content)) in self._sound:
                continue
            complaints = [
                (each, next(self._complaints(each, each.description), None))
                for each in instrs
                if each.description
            ]
            for instr, complaint in complaints:
                if complaint:
                    self.context.report("bad-operand", instr, *complaint)
            if outline and not any(complaint for _, complaint in complaints):
                self._sound.add(outline)
        if "!dbg" in self.context.ir.header(function.name):
            self._check_numbers()

    def _outline(self, content: Instruction) -> object:
        """All that the rules look at, so that each such instruction is judged once; or None."""
        if content.opcode.startswith(_JUDGED_BY_VALUE):
            return None
        known = self._outlines
        operands = [
            known.get(id(each)) or known.setdefault(id(each), self._operand_outline(each))
            for each in content.operands
        ]
        accesses = [(each.is_load, each.is_store) for each in content.memory_operands]
        return content.opcode, content.flags, *operands, *accesses

    def _operand_outline(self, operand: Operand) -> object:
        if type(operand) is not RegisterOperand:
            return type(operand)
        its_class, bank, its_type = self.context.facts(operand)
        stage = None if its_class else (bank, self.function.selected, self.function.reg_bank_selected)
        what = (
            operand.register.name
            if type(operand.register) is PhysicalRegister
            else its_class and its_class.number
        )
        return operand.is_def, operand.is_implicit, operand.flags, operand.subregister, what, its_type, stage

    def _check_numbers(self) -> None:
        numbers: set[int] = set()
        for instr in self.function.instructions():
            if number := instr.debug_instr_number:
                if number in numbers:
                    self.context.report(
                        "bad-operand",
                        instr,
                        "number_attribute",
                        f"another instruction has the number {number}",
                    )
                numbers.add(number)

    def _complaints(self, instr: MachineInstr, description: Opcode) -> Iterator[Complaint]:
        content, name, properties = instr.content, description.name, description.properties
        # llc moves implicit operands behind the explicit ones.
        places = list(range(len(content.operands)))
        if name not in INLINE_ASM:
            places.sort(key=lambda place: _is_implicit(content.operands[place]))
        operands, count = [content.operands[place] for place in places], description.operand_count
        explicit = len(operands) - sum(map(_is_implicit, operands))
        if len(operands) < count or (explicit < count and "variadic" not in properties):
            yield (
                "instruction",
                f"{name} takes {'at least ' * ('variadic' in properties)}{count} operands, not {explicit}",
            )
        for position, (place, operand) in enumerate(zip(places, operands, strict=True)):
            info = description.operand(position)
            problem = self._misplaced(description, position, operand, operands)
            if not problem and type(operand) is RegisterOperand and operand.register != NO_REGISTER:
                problem = self._wrong_register(instr, operand, info, "generic" in properties)
            if problem:
                yield place, f"operand {position} of {name} {problem}"
        for access in (
            content.memory_operands if name not in (*INLINE_ASM, "BUNDLE") and not instr.bundle()[1:] else ()
        ):
            for happens, kind in ((access.is_load, "load"), (access.is_store, "store")):
                if happens and kind not in properties:
                    yield access, f"{name} does not {kind}, so it can have no such memory operand"
        if name == "DBG_VALUE" and len(operands) == 4 and not content.attributes.debug_location:
            yield "instruction", "DBG_VALUE needs a debug-location"
        if "noconvergent" in content.flags and "convergent" not in properties and name not in INLINE_ASM:
            yield "noconvergent", f"{name} is not convergent, so it cannot be 'noconvergent'"
        if {"generic", "shared"} <= properties:
            yield from generic_complaints(self.context, content, description)
        elif name == "COPY":
            yield from self._copy(operands[0], operands[1])
        elif name in ("REG_SEQUENCE", "INSERT_SUBREG"):
            yield from self._sequence(content, operands[:explicit])
        elif name in INLINE_ASM:
            yield from _assembly(content)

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
            _is_implicit(operand) or isinstance(operand, _MAY_BE_EXTRA)
        ):
            return f"is one too many, as it takes {description.operand_count}"
        return None

    def _wrong_register(
        self, instr: MachineInstr, operand: RegisterOperand, info: OperandInfo, is_generic: bool
    ) -> str | None:
        context, function, file = self.context, self.function, self.context.file
        wanted = [each for each in map(file.register_class, info.classes) if each]
        names = " or ".join(info.classes)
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
        if its_class is None:
            if instr.is_debug and not (function.unique_def(operand) or function.defs(operand)):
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

    def _copy(self, destination: Operand, source: Operand) -> Iterator[Complaint]:
        context = self.context
        to, of = context.facts(destination).type, context.facts(source).type
        if to and of:
            if to != of:
                yield 1, f"COPY cannot change the type, from {of} to {to}"
        elif (
            (type := to or of)
            and isinstance(destination, RegisterOperand)
            and isinstance(source, RegisterOperand)
        ):
            other = source if to else destination
            if (
                destination.subregister
                or source.subregister
                or (isinstance(type, VectorType) and type.scalable)
            ):
                return
            its_class, bits = context.facts(other).its_class, context.bits(type)
            sizes = (
                its_class.sizes
                if its_class
                else context.file.sizes(str(other.register.name))
                if isinstance(other.register, PhysicalRegister)
                else ()
            )
            # llc lets a physical register hold a narrower type if one of its classes does.
            may_be_narrower = not its_class and (bits or 0) < context.target.conventions.narrower_copies_below
            if bits and sizes and bits not in sizes and not (may_be_narrower and bits < max(sizes)):
                yield (
                    1,
                    f"COPY cannot change the size: {other.register} has {min(sizes)} bits, not {bits}",
                )

    def _sequence(self, content: Instruction, operands: list[Operand]) -> Iterator[Complaint]:
        if content.opcode == "REG_SEQUENCE":
            if len(operands) % 2 == 0:
                yield "instruction", "REG_SEQUENCE takes pairs of a register and a subregister index"
            for position, operand in enumerate(operands[1:], 1):
                if position % 2 and not isinstance(operand, RegisterOperand):
                    yield position, f"operand {position} of REG_SEQUENCE must be a register"
                elif not position % 2 and not self._index_name(operand):
                    yield position, f"operand {position} of REG_SEQUENCE must be a subregister index"
            defined = operands[0]
            if isinstance(defined, RegisterOperand) and (
                defined.subregister or isinstance(defined.register, PhysicalRegister)
            ):
                yield 0, "REG_SEQUENCE must define a whole virtual register"
        elif isinstance(inserted := operands[2], RegisterOperand) and not inserted.subregister:
            its_class, index = (
                self.context.facts(inserted).its_class,
                self.context.file.index(self._index_name(operands[3]) or ""),
            )
            if its_class and index and index.size and index.size < min(its_class.sizes):
                yield 2, f"{inserted.register} has more bits than the subregister {index.name}"

    def _index_name(self, operand: Operand) -> str | None:
        if isinstance(operand, Immediate):
            return self.context.target.subregister_index(operand.value)
        return operand.name if isinstance(operand, SubregisterIndex) else None


def _assembly(content: Instruction) -> Iterator[Complaint]:
    operands = content.operands
    if (
        len(operands) < 2
        or not isinstance(operands[0], ExternalSymbol)
        or not isinstance(operands[1], Immediate)
    ):
        if all(isinstance(each, Immediate | ExternalSymbol | RegisterOperand) for each in operands[:2]):
            yield "instruction", "inline assembly starts with its text and an integer of flags"
        return
    end = 2
    for position, flag in group_flags(operands):
        end = position + 1 + flag.size
    if end > len(operands):
        yield "instruction", "the last group of the inline assembly lacks an operand"
    end += isinstance(operands[end], MetadataRef | Placeholder) if end < len(operands) else 0
    for position in range(end, len(operands)):
        if not _is_implicit(operands[position]):
            yield position, "only implicit registers can follow the groups of inline assembly"
