"""Folds AMDGPU's move-immediates into their users, and deletes the moves that are then dead.

mirparse kernel.mir --apply examples/fold_immediates.py
"""

from mirparse import Immediate, MachineFunction, MachineInstr, Module, RegisterOperand, VirtualRegister

MOVES = {"S_MOV_B32", "V_MOV_B32_e32"}

# These need no literal slot, so any number of them may stand among the sources of these opcodes.
INLINE_CONSTANTS = range(-16, 65)
OPERATIONS = ("AND_B32", "OR_B32", "XOR_B32", "ADD_U32", "SUB_U32")
USERS = {
    *(f"S_{name}" for name in (*OPERATIONS, "ADD_I32", "SUB_I32", "MUL_I32", "LSHL_B32", "LSHR_B32")),
    *(f"V_{name}_e64" for name in (*OPERATIONS, "LSHLREV_B32", "LSHRREV_B32", "MUL_LO_U32")),
}


def edit(module: Module) -> None:
    for function in module.functions:
        for instr in function.instructions():
            match instr:
                case MachineInstr(
                    opcode,
                    [RegisterOperand(VirtualRegister() as result, subregister=None), Immediate(value), *_],
                ):
                    if opcode in MOVES and value in INLINE_CONSTANTS and function.unique_def(result):
                        fold(function, instr, result, value)


def fold(function: MachineFunction, move: MachineInstr, result: VirtualRegister, value: int) -> None:
    for use in function.uses(result):
        is_plain = not (use.operand.is_implicit or use.operand.subregister or use.position in use.instr.ties)
        if use.instr.opcode in USERS and is_plain:
            use.replace(Immediate(value))
    if not function.has_uses(result):
        move.erase()
