"""The values that a block's PHIs take from each predecessor."""

from mirparse.core import MachineBasicBlock, MachineInstr
from mirparse.values.registers import RegisterOperand
from mirparse.values.statements import PHIS


def phis_of(block: MachineBasicBlock) -> list[MachineInstr]:
    return [instr for instr in block.instructions if instr.opcode in PHIS]


def entries_from(phi: MachineInstr, source: MachineBasicBlock) -> list[int]:
    """The positions of the values that come from `source`, last first."""
    operands = phi.content.operands
    return [index for index in range(1, len(operands) - 1, 2)[::-1] if operands[index + 1] == source.ref]


def _value_from(phi: MachineInstr, source: MachineBasicBlock) -> RegisterOperand | None:
    values = (phi.operands[index] for index in entries_from(phi, source))
    return next((each for each in values if isinstance(each, RegisterOperand)), None)


def forget_predecessor(block: MachineBasicBlock, source: MachineBasicBlock) -> None:
    for phi in phis_of(block):
        for index in entries_from(phi, source):
            del phi.operands[index : index + 2]


def input_by_way_of(phi: MachineInstr, source: MachineBasicBlock, old: MachineBasicBlock) -> RegisterOperand:
    assert phi.function
    direct, value = _value_from(phi, source), _value_from(phi, old)
    if value is None:
        value = direct
    elif (definition := phi.function.unique_def(value)) and definition.block is old:
        is_passed_on = definition.opcode in PHIS and not value.subregister
        value = _value_from(definition, source) if is_passed_on else None
    if value is None:
        raise ValueError(f"there is no value to come from {source.ref} for: {phi}")
    if direct and (direct.register, direct.subregister) != (value.register, value.subregister):
        raise ValueError(f"two values would come from {source.ref} for: {phi}")
    return value.replace(flags=value.flags - {"killed"})
