"""A migration: an opcode has gained an operand, so every test that uses it must say so.

    mirparse tests/ --apply examples/add_operand.py       # look at the patch
    mirparse tests/ --apply examples/add_operand.py -i    # write it

Here X86's RET64, a plain return, becomes RETI64, which also takes the number of bytes to pop. The
function is called on each instruction, in bodies and in CHECK lines.
"""

from mirparse import Immediate, MachineInstr


def edit_instruction(instr: MachineInstr) -> None:
    if instr.opcode == "RET64":
        instr.opcode = "RETI64"
        instr.operands.insert(0, Immediate(0))
