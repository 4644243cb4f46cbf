"""What needs the target's tables. Words that only its C++ defines are not judged for a build."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial

from mirparse.analysis.branches import named_blocks
from mirparse.checks.rules import Report, Rules
from mirparse.container.nodes import Tree
from mirparse.core import (
    BOOLEANS,
    INTEGER,
    CallRecord,
    FixedStackObject,
    MachineFunction,
    MachineInstr,
    Path,
    Record,
    RegisterEntry,
    StackObject,
)
from mirparse.diagnostics import Fix
from mirparse.targets import Opcode, Target
from mirparse.targets.conventions import STACK_POSITION_KEYS
from mirparse.targets.llvm import LLVM
from mirparse.values.base import Value
from mirparse.values.memory import CustomSource, MemoryOperand
from mirparse.values.operands import CFIDirective, Intrinsic, Mnemonic, Operand, SubregisterIndex, TargetIndex
from mirparse.values.registers import (
    NO_REGISTER,
    PhysicalRegister,
    RegisterMask,
    RegisterOperand,
)
from mirparse.values.statements import Instruction

_RENAMABLE = ("opcode", "register", "class or bank", "subregister index", "register mask", "target flag")


class TargetRules(Rules):
    VALUES = (Operand, PhysicalRegister, MemoryOperand)

    def __init__(self, report: Report, llvm: LLVM, target: Target) -> None:
        super().__init__(report)
        self.llvm, self.target = llvm, target

    def _unknown(
        self, what: str, name: str, known: Collection[str], sigil: str = "", among: object = None
    ) -> str | None:
        if name in known:
            return None
        advice = self.suggest(name, known, sigil, (what, among))
        if (heir := dict(self.target.conventions.former_names).get(name)) in known:
            advice = f"; it has become '{sigil}{heir}', so use --rename {name}={heir}"
        elif (close := self.log.suggester.closest(name, known, (what, among))) and what in _RENAMABLE:
            advice += f" If so, use --rename {name}={close}"
        return f"{self.target.name} has no {what} '{sigil}{name}'{advice}"

    def _unknown_opcode(self, content: Instruction) -> str:
        """Only an opcode that takes these operands can be the one that is meant."""
        name, target = content.opcode, self.target
        near = self.log.suggester.near(name, target.opcodes, "opcode")
        fitting = [each for each in near if (known := target.opcode(each)) and known.fits(content.operands)]
        heir = dict(target.conventions.former_names).get(name, "")
        return (
            self._unknown(
                "opcode", name, (*fitting, *[heir] * (heir in target.opcodes)), among=tuple(fitting)
            )
            or ""
        )

    def _unknown_in_cpp(self, what: str, name: str, known: Collection[str]) -> str | None:
        return None if self.target.is_from_build else self._unknown(what, name, known)

    def check_function(self) -> None:
        info: object = self.function.machine_function_info
        if info is not None and not isinstance(info, dict):
            self.report("bad-value", self.function, ("machineFunctionInfo",), "expected keys and values here")
            return
        for key, tree in info.items() if info and not self.target.is_from_build else ():
            path = ("machineFunctionInfo", key)
            if problem := self._unknown("machineFunctionInfo key", key, self.target.function_info_keys):
                self.report("unknown-key", self.function, self.function.span(*path, with_key=True), problem)
            else:
                self._check_info(tree, path, self.target.function_info_defaults.get(key))
                if key in STACK_POSITION_KEYS:
                    self._check_stack_position(tree, path)

    def _check_stack_position(self, tree: Tree, path: Path) -> None:
        """llc writes the object's id, and leaves dead objects out, so what it writes may be past the end."""
        stack, number = self.function.stack, str(tree).removeprefix("%stack.").partition(".")[0]
        if not number.isdecimal() or int(number) < len(stack) or "stack" in self.function.unread_keys:
            return
        message = f"llc takes {number} for a position in 'stack', not for an id, and the list is too short"
        fix = None
        if meant := stack.get(int(number)):
            renumber = partial(_number_by_position, self.function, meant)
            fix = Fix("make that object's id its position", renumber, span=self.function.span())
        self.report("undefined-reference", self.function, path, message, fix)

    def _check_info(self, tree: Tree, path: Path, default: Tree) -> None:
        choices = self.target.function_info_choices.get(str(path[-1]))
        if choices and tree not in choices:
            self.report("bad-value", self.function, path, f"expected one of {', '.join(choices)}")
        elif isinstance(default, int) and not _reads_like(default, str(tree)):
            wanted = "'true' or 'false'" if isinstance(default, bool) else "a number"
            self.report("bad-value", self.function, path, f"expected {wanted}")
        elif isinstance(tree, dict):
            for key, each in tree.items():
                known = default if isinstance(default, dict) else {}
                if known and (problem := self._unknown(f"'{path[-1]}' key", key, known)):
                    self.report(
                        "unknown-key", self.function, self.function.span(*path, key, with_key=True), problem
                    )
                else:
                    self._check_info(each, (*path, key), known.get(key))
        elif isinstance(tree, list):
            for index, each in enumerate(tree):
                self._check_info(each, (*path, index), None)
        elif (
            isinstance(tree, str)
            and tree.startswith("$")
            and (problem := self._unknown_in(PhysicalRegister(tree[1:])))
        ):
            self.report("unknown-to-target", self.function, path, problem)

    def check_record(self, record: Record) -> None:
        target = self.target
        if isinstance(record, RegisterEntry) and record.class_or_bank is not None:
            if problem := self._class_or_bank(record.class_or_bank):
                self.report("unknown-to-target", record, ("class",), problem)
            elif record.preferred_register and record.class_or_bank not in target.classes:
                message = "only a register with a class can have a preferred register"
                self.report("bad-value", record, ("preferred-register",), message)
            if problem := _first(
                self._unknown_in_cpp("register flag", flag, target.register_flags) for flag in record.flags
            ):
                self.report("unknown-to-target", record, ("flags",), problem)
        elif isinstance(record, StackObject | FixedStackObject):
            if record.stack_id not in target.stack_ids and not target.is_from_build:
                message = f"{target.name} does not support the stack id '{record.stack_id}'"
                self.report("unknown-to-target", record, ("stack-id",), message)
        elif isinstance(record, CallRecord) and not self.function.is_partial and not _points_at_call(record):
            message = "this must point at a call, but the instruction there is none"
            self.report("bad-call-site", record, (), message, _call_site_fix(record))

    def check_instruction(self, instr: MachineInstr) -> None:
        description = self.target.opcode(instr.opcode)
        if description is None:
            self.report("unknown-opcode", instr, "opcode", self._unknown_opcode(instr.content))
            return
        operands = instr.content.operands
        if "mnemonic" not in description.properties and not self.target.is_from_build:
            for position, operand in enumerate(operands):
                if type(operand) is Mnemonic:
                    self.report(
                        "unknown-to-target", instr, position, f"{instr.opcode} has no mnemonic operands"
                    )
        if not (missing := description.missing_implicit_operands(instr.content.operands)):
            return
        if _first(self._unknown_in(each.register) for each in operands if isinstance(each, RegisterOperand)):
            return  # it may be there, misspelled

        change = _Completion(description, tuple(missing))
        fix = Fix(f"add '{', '.join(map(str, missing))}'", lambda: instr.rewrite(change), "", change)
        message = f"{instr.opcode} lacks its implicit operand '{missing[0]}'"
        self.report("missing-implicit-operand", instr, "instruction", message, fix)

    def check_value(self, value: Value) -> None:
        if not (message := self._unknown_in(value)):
            return None
        if isinstance(value, MemoryOperand) and isinstance(source := value.pointer, CustomSource):
            plain = value.replace(pointer=None, offset=0, align=value.alignment, base_align=None)
            if not self._unknown_in(plain):  # llc writes these for targets that cannot read them
                return self.reject("unknown-to-target", message, plain, f"the memory source '{source}'")
        return self.reject("unknown-to-target", message)

    def _unknown_in(self, value: Value) -> str | None:
        target = self.target
        flags = value.target_flags if isinstance(value, Operand) and not target.is_from_build else ()
        for position, flag in enumerate(flags):
            if flag.startswith("<"):  # as in `<unknown>`, which is reported as a form that llc cannot read
                continue
            if position and flag in target.direct_flags and flag not in target.bit_flags:
                return f"the target flag '{flag}' can only stand first"
            if problem := self._unknown("target flag", flag, target.direct_flags | target.bit_flags):
                return problem
        match value:
            case RegisterOperand(subregister=index, class_or_bank=stated):
                unknown = (
                    self._unknown("subregister index", index, target.subregister_indices) if index else None
                )
                return unknown or (self._class_or_bank(stated) if stated else None)
            case PhysicalRegister(name) if value != NO_REGISTER:
                return self._unknown("register", name, target.registers, "$")
            case MemoryOperand() if not target.is_from_build:
                if (
                    isinstance(value.pointer, CustomSource)
                    and not target.conventions.has_custom_memory_sources
                ):
                    return f"{target.name} has no custom memory sources"
                return _first(
                    self._unknown("memory operand flag", f, target.memory_flags) for f in value.target_flags
                )
            case SubregisterIndex(name):
                return self._unknown("subregister index", name, target.subregister_indices)
            case RegisterMask(name):
                return self._unknown("register mask", name, target.masks)
            case TargetIndex(name):
                return self._unknown_in_cpp("target index", name, target.indices)
            case Intrinsic(name) if self.llvm.intrinsics().properties(name) is None:
                advice = self.suggest(name, self.llvm.intrinsics().names, among="intrinsic")
                return f"unknown intrinsic '{name}'{advice}"
            case CFIDirective(_, arguments):
                return _first(self._dwarf(each) for each in arguments if isinstance(each, PhysicalRegister))
        return None

    def _dwarf(self, register: PhysicalRegister) -> str | None:
        has_number = register.name in self.target.dwarf_registers
        return self._unknown_in(register) or (None if has_number else f"{register} has no DWARF number")

    def _class_or_bank(self, name: str) -> str | None:
        classes = self.target.classes
        if name in classes:
            return (
                None
                if classes[name]
                else f"class '{name}' is not allocatable, so no virtual register can have it"
            )
        return (
            None
            if name == "_" or name in self.target.banks
            else self._unknown("class or bank", name, {*classes, *self.target.banks})
        )


@dataclass(frozen=True)
class _Completion:
    """Adds implicit operands where just those are missing. A directive that lacks more is cut short."""

    opcode: Opcode
    missing: tuple[RegisterOperand, ...]

    def __call__(self, value: Value) -> Value:
        if not (isinstance(value, Instruction) and value.opcode == self.opcode.name):
            return value
        lacks_them = tuple(self.opcode.missing_implicit_operands(value.operands)) == self.missing
        return value.replace(operands=value.operands + self.missing) if lacks_them else value


def _number_by_position(function: MachineFunction, meant: StackObject) -> None:
    position = function.stack.index(meant)
    if holder := function.stack.get(position):
        holder.id = max(each.id for each in function.stack) + 1
    meant.id = position


def _first(messages: Iterable[str | None]) -> str | None:
    return next(filter(None, messages), None)


def _points_at_call(record: CallRecord) -> bool:
    description = record.instruction and record.instruction.description
    return bool(record.instruction) and (not description or "call" in description.properties)


def _call_site_fix(record: CallRecord) -> Fix | None:
    """llc also writes a record for a tail call that has become a plain jump, and may name a call's bundle."""
    if not (instr := record.instruction):
        return None
    calls = [each for each in instr.bundle()[1:] if each.is_call] if not instr.bundled else []
    if len(calls) == 1:
        return Fix("point at the call in that bundle", partial(setattr, record, "instruction", calls[0]))
    if instr.is_branch and not named_blocks(instr):
        return Fix("remove it, as a jump can have none", record.erase, "the call site of a tail call")
    return None


def _reads_like(default: int, word: str) -> bool:
    return word in BOOLEANS if isinstance(default, bool) else INTEGER.fullmatch(word) is not None
