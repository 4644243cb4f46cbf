"""What an instruction's numbers stand for: a target's encodings, subregister indices, and classes.

The numbers of indices and classes change between releases. So where the release is only assumed, one is
read as LLVM 22's only if the instruction bears that out.
"""

from typing import TYPE_CHECKING

from mirparse.run_lines import commands_reading
from mirparse.targets import Opcode, Target
from mirparse.targets.meanings import Role, meanings_of
from mirparse.values.asm import as_words, group_flags
from mirparse.values.operands import AsmExtraInfo, AsmOperandKind, Immediate, Operand, SubregisterIndex
from mirparse.values.registers import PhysicalRegister, RegisterOperand
from mirparse.values.statements import INLINE_ASM, SUBREGISTER_INDICES, is_implicit

if TYPE_CHECKING:
    from mirparse.core.instruction import MachineInstr

_SYMBOLIC = {*INLINE_ASM, *SUBREGISTER_INDICES}  # the opcodes whose numbers have names in MIR
_ROLES = {
    SubregisterIndex: Role("subregister index"),
    AsmExtraInfo: Role("properties"),
    AsmOperandKind: Role(
        "operand group",
        "reguse=an input; regdef=an output; ec=written before the inputs are read; clobber=overwritten;"
        " imm=an immediate; mem=an address; func=a function",
    ),
}


def meanings(instr: "MachineInstr", target: Target | None) -> dict[int, tuple[Role, str]]:
    content = instr.content
    if target is None or (opcode := target.opcode(content.opcode)) is None:
        return {}
    if content.opcode in _SYMBOLIC:
        pairs = enumerate(zip(content.operands, symbolic_operands(instr, target), strict=True))
        return {
            at: (_ROLES[type(named)], named.text) for at, (operand, named) in pairs if named is not operand
        }
    decoders = meanings_of(target)
    if not (decoders.families(opcode) and _has_each_in_place(content.operands, opcode)):
        return {}
    return decoders.of(opcode, content.operands, lambda: _cpus(instr))


def meanings_vary(name: str, target: Target | None) -> bool:
    """Whether an opcode's meanings can differ between functions: by their CPUs, or by a register's class."""
    if target is None or name in _SYMBOLIC:
        return True
    opcode = target.opcode(name)
    return opcode is not None and any(
        each.needs_cpu for each in meanings_of(target).families(opcode).values()
    )


def _has_each_in_place(operands: tuple[Operand, ...], opcode: Opcode) -> bool:
    first = operands[: opcode.operand_count]
    explicit = [each for each in first if not is_implicit(each)]
    return len(explicit) == opcode.operand_count and opcode.fits(operands)


def _cpus(instr: "MachineInstr") -> list[str]:
    """The CPUs that a function is compiled for. '' stands for a run that states none."""
    function = instr.function
    if not (function and (module := function.module)):
        return [""]
    if own := function.cpu:
        return [own]
    if "cpus" not in module._found:
        commands = commands_reading(module.run_lines, module._part and module._part[1])
        runs = (each.option("mcpu") or [""] for each in commands if "llc" in each.program)
        module._found["cpus"] = sorted({given[-1] for given in runs}) or [""]
    cpus: list[str] = module._found["cpus"]
    return cpus


def symbolic_operands(instr: "MachineInstr", target: Target | None) -> list[Operand]:
    content = instr.content
    operands = list(content.operands)
    if target and content.opcode in INLINE_ASM:
        return as_words(operands, _asm_classes(instr, target).get)
    for position in content.subregister_index_positions():
        number = operands[position]
        name = target and isinstance(number, Immediate) and target.subregister_index(number.value)
        if target and name and (not target.is_assumed or _has_index(instr, target, name)):
            operands[position] = SubregisterIndex(name)
    return operands


def _has_index(instr: "MachineInstr", target: Target, index: str) -> bool:
    whole, file = instr.content.operands[instr.opcode == "EXTRACT_SUBREG"], target.register_file
    if isinstance(whole, RegisterOperand) and isinstance(whole.register, PhysicalRegister):
        return any(index in each.parts for each in file.classes_holding(whole.register.name))
    its_class = file.register_class(_class_of(instr, whole) or "")
    return its_class is not None and index in its_class.parts


def _asm_classes(instr: "MachineInstr", target: Target) -> dict[int, str]:
    """By their numbers. One is borne out by the note beside it, or else by its register's class."""
    operands, found = instr.content.operands, {}
    for position, flag in group_flags(operands):
        if flag.class_number is None or not (spelling := target.class_spelling(flag.class_number)):
            continue
        head, following = operands[position], operands[position + 1 : position + 2]
        noted = (getattr(head, "comment", None) or "").partition(" ")[0].partition(":")[2]
        evidence = noted or next((_class_of(instr, each) for each in following), None) or ""
        if not target.is_assumed or evidence.lower() == spelling.lower():
            found[flag.class_number] = spelling
    return found


def _class_of(instr: "MachineInstr", operand: Operand) -> str | None:
    if not isinstance(operand, RegisterOperand):
        return None
    function = instr.function
    return operand.class_or_bank or (function.register_info(operand).class_or_bank if function else None)
