"""Whether a dump's function keeps a frame pointer. The IR says so, and a dump shows only the prologue."""

from mirparse.core import MachineFunction, MachineInstr
from mirparse.targets import Target
from mirparse.targets.conventions import Conventions
from mirparse.values.operands import CFIDirective
from mirparse.values.registers import PhysicalRegister


def has_frame_pointer(function: MachineFunction) -> bool:
    return _is_marked(function) or _is_set_unmarked(function)


def frame_pointer_guess(function: MachineFunction) -> str | None:
    """What `has_frame_pointer` takes for granted, if anything."""
    if not (function.target and function.target.conventions.frame_pointers):
        may_have_prologue = function.stack and not function.virtual_registers()
        return "whether it has a frame pointer, taken as not" if may_have_prologue else None
    if not _is_marked(function) and _is_set_unmarked(function):
        return "whether it has a frame pointer, taken as so since it sets that register as a prologue does"
    return None


def _is_marked(function: MachineFunction) -> bool:
    """Whether a `frame-setup` instruction sets it, or CFI names it."""
    registers: list[object] = []
    for instr in function.instructions():
        if "frame-setup" in instr.flags:
            registers += (each.register for each in instr.defs)
        match instr.content.operands:
            case [CFIDirective(name="def_cfa" | "def_cfa_register", arguments=[register, *_])]:
                registers.append(register)
    return any(_is_frame_pointer(each, function.target) for each in registers)


def _is_set_unmarked(function: MachineFunction) -> bool:
    """Some targets do not flag their prologues, and a function that cannot unwind has no CFI."""
    if not (target := function.target):
        return False
    registers = map(PhysicalRegister, target.conventions.frame_pointers)
    mentions = [each for register in registers for each in function.defs(register) + function.uses(register)]
    if any("renamable" in each.operand.flags for each in mentions):  # so it is not reserved
        return False
    return any(each.operand.is_def and _computes_from_reserved(each.instr, target) for each in mentions)


def takes_frame_address(function: MachineFunction) -> bool:
    """Whether it reads the frame pointer with no def, as `llvm.frameaddress` does before a prologue."""
    conventions = function.target.conventions if function.target else Conventions()
    listed = {each.register for block in function.blocks for each in block.liveins}
    registers = map(PhysicalRegister, conventions.frame_address_registers or conventions.frame_pointers)
    return any(
        not (register in listed or function.defs(register))
        and any(not use.operand.is_undef for use in function.uses(register))
        for register in registers
    )


def _is_frame_pointer(register: object, target: Target | None) -> bool:
    names = target.conventions.frame_pointers if target else ()
    return isinstance(register, PhysicalRegister) and register.name in names


def _computes_from_reserved(instr: MachineInstr, target: Target) -> bool:
    """As from the stack pointer. A load only restores a callee-saved register."""
    if not instr.description or "load" in instr.description.properties or instr.memory_operands:
        return False
    inputs = {each.register.name for each in instr.uses if isinstance(each.register, PhysicalRegister)}
    inputs -= {"noreg", *target.conventions.zero_registers}
    return bool(inputs) and inputs <= target.register_file.always_reserved
