"""Edits that reach across a function."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from mirparse.model.instruction import MachineInstr, OperandList
from mirparse.model.keys import map_keys
from mirparse.model.operands import BlockRef, Operand
from mirparse.model.registers import PhysicalRegister, Register, RegisterOperand, VirtualRegister
from mirparse.model.statements import Successor
from mirparse.model.types import LowLevelType

if TYPE_CHECKING:
    from mirparse.model.function import MachineFunction


def renumber_blocks(function: "MachineFunction", numbers: dict[int, int]) -> None:
    blocks = {old: function.block(old) for old in numbers}
    taken = [new for new in numbers.values() if new not in numbers and function.blocks.get(new)]
    if taken or len(set(numbers.values())) < len(numbers):
        raise ValueError("two blocks would have the same number")

    def renumbered(ref: Any) -> Any:
        return (
            replace(ref, number=numbers[ref.number])
            if isinstance(ref, BlockRef) and ref.number in numbers
            else ref
        )

    usage = function.usage
    for block in set().union(*map(usage.blocks_naming, numbers)):
        if block.stated_successors:
            block.successors = [Successor(renumbered(s.block), s.weight) for s in block.stated_successors]
    for instr in set().union(*map(usage.instructions_naming, numbers)):
        instr.update(operands=tuple(map(renumbered, instr.statement.operands)))
    for record in (function.frame_info, function.jump_table):
        map_keys(record, renumbered)
    for old, block in blocks.items():
        block.update(number=numbers[old])
    function.blocks.keys_changed()


def restate_register(
    function: "MachineFunction", register: Register, class_or_bank: str | None, type: LowLevelType | None
) -> None:
    if not isinstance(register, VirtualRegister):
        raise ValueError(f"{register} is physical, so it has no class or type")
    for mention in function.defs(register) + function.uses(register):
        old = mention.operand
        new_class = old.class_or_bank and (class_or_bank or old.class_or_bank)
        mention.replace(replace(old, class_or_bank=new_class, type=old.type and (type or old.type)))
    function.usage.edited = True
    if type:
        function.usage.types[register.name] = type
    if class_or_bank:
        function.usage.classes[register.name] = class_or_bank
        if entry := function.registers.get(register.name):
            entry.class_or_bank = class_or_bank


def _retargeted(function: "MachineFunction", operand: RegisterOperand, register: Register) -> RegisterOperand:
    """`operand` with another register, and stating that one's class and type where it stated any."""
    if isinstance(register, PhysicalRegister):
        return replace(operand, register=register, class_or_bank=None, type=None)
    info = function.register_info(register)
    stated = operand.class_or_bank and info.class_or_bank
    return replace(operand, register=register, class_or_bank=stated, type=operand.type and info.type)


def replace_uses(function: "MachineFunction", old: Register, given: Register | Operand | int) -> None:
    new = OperandList(MachineInstr("")).coerce(given)
    uses = function.uses(old)
    whole_virtual = isinstance(new, RegisterOperand) and isinstance(new.register, VirtualRegister)
    for instr, _, use in uses:
        if use.subregister and not (
            whole_virtual and isinstance(new, RegisterOperand) and not new.subregister
        ):
            raise ValueError(f"{new} cannot stand for a subregister of {old} in: {instr}")
        if (use.is_implicit or use.tied_to is not None) and not isinstance(new, RegisterOperand):
            raise ValueError(f"only a register can stand for {old} in: {instr}")
    for mention in uses:
        if isinstance(new, RegisterOperand):
            use = _retargeted(function, mention.operand, new.register)
            mention.replace(
                replace(use, subregister=use.subregister or new.subregister, flags=use.flags - {"killed"})
            )
        else:
            mention.replace(new)
    if uses and whole_virtual and isinstance(new, RegisterOperand):
        # It may now be read after what used to be its last use.
        for mention in function.usage.mentions("kill", [new.register]) + function.defs(new.register):
            if mention.operand.flags & {"killed", "dead"}:
                mention.replace(replace(mention.operand, flags=mention.operand.flags - {"killed", "dead"}))


def rename_registers(function: "MachineFunction", names: dict[Register, Register]) -> None:
    usage = function.usage
    mentions = [mention for old in names for mention in function.defs(old) + function.uses(old)]
    _require_renamable(function, names)
    if any(
        m.operand.subregister and isinstance(names[m.operand.register], PhysicalRegister) for m in mentions
    ):
        raise ValueError("a register that is used through a subregister cannot become a physical one")

    virtual = {old.name: new.name for old, new in names.items() if type(old) is type(new) is VirtualRegister}
    known = {old: function.register_info(VirtualRegister(old)) for old in virtual}
    for entry, new in [(e, names.get(VirtualRegister(e.id))) for e in function.registers]:
        if new and isinstance(new.name, int):
            entry.id = new.name
        elif new:
            entry.erase()
    for name in {*virtual, *virtual.values()}:
        usage.classes.pop(name, None)
        usage.types.pop(name, None)
    for old_name, (class_or_bank, stated_type, _) in known.items():
        if class_or_bank:
            usage.classes[virtual[old_name]] = class_or_bank
        if stated_type:
            usage.types[virtual[old_name]] = stated_type

    def renamed(operand: Operand) -> Operand:
        if isinstance(operand, RegisterOperand) and operand.register in names:
            return _retargeted(function, operand, names[operand.register])
        return operand

    # A whole instruction at a time: halfway through, one name could stand for two registers.
    for instr in dict.fromkeys(mention.instr for mention in mentions):
        instr.update(operands=tuple(map(renamed, instr.statement.operands)))
    spelled = {old.text: new.text for old, new in names.items()}  # as machineFunctionInfo holds them
    map_keys(function.machine_function_info, lambda held: spelled.get(held, held))
    map_keys(function, lambda held: names.get(held, held) if isinstance(held, Register) else held)
    physical = {old: new for old, new in names.items() if isinstance(new, PhysicalRegister)}
    for block in function.blocks if physical else ():
        block.liveins = [
            replace(each, register=physical.get(each.register, each.register)) for each in block.liveins
        ]


def _require_renamable(function: "MachineFunction", names: dict[Register, Register]) -> None:
    targets = [new for new in names.values() if isinstance(new, VirtualRegister)]
    if len(set(targets)) < len(targets):
        raise ValueError("two registers would have the same name")
    for target in targets:
        in_use = function.has_uses(target) or function.defs(target) or function.registers.get(target.name)
        if in_use and target not in names:
            raise ValueError(f"{target} is already in use; replace_uses merges two registers")
    for old, new in names.items():
        if isinstance(old, PhysicalRegister) and isinstance(new, VirtualRegister):
            raise ValueError(f"the physical register {old} cannot become a virtual one")
        if not isinstance(new.name, int) and any(live.virtual_register == old for live in function.liveins):
            raise ValueError(f"{old} is in the function's liveins, which take only numbered registers")
