"""Numbers SPIR-V's registers across a whole module, and finds the types and constants that repeat.

    python examples/spirv_numbering.py shader.mir

Each function declares the types and constants that it uses, but a SPIR-V module may have each only
once. Two declarations are the same if their opcodes are, and their operands in the module's numbering.
"""

import sys
from collections.abc import Hashable
from itertools import count

import mirparse
from mirparse import Module, RegisterOperand

Local = tuple[str, str]  # a function's name, and a register in it


def number_registers(module: Module) -> tuple[dict[Local, int], dict[int, list[Local]]]:
    """Each register's number in the module, and for each repeated declaration all that make it."""
    fresh = count(1)
    numbers: dict[Local, int] = {}
    declared: dict[Hashable, list[Local]] = {}
    for function in module.functions:
        for instr in function.instructions():
            if not instr.defs:
                continue
            result = function.name, str(instr.defs[0].register)
            if instr.opcode.startswith(("OpType", "OpConstant")):
                # A register that has no number yet, as in a forward pointer, equals only itself.
                arguments = [
                    numbers.get(local := (function.name, str(each.register)), local)
                    if isinstance(each, RegisterOperand)
                    else each
                    for each in instr.operands[1:]
                ]
                same = declared.setdefault((instr.opcode, *arguments), [])
                same.append(result)
                result_number = numbers.get(same[0])
            else:
                result_number = None
            numbers[result] = result_number or next(fresh)
    return numbers, {numbers[same[0]]: same for same in declared.values() if len(same) > 1}


def main(path: str) -> None:
    module = mirparse.parse_file(path)
    numbers, repeats = number_registers(module)
    print(f"{len(numbers)} registers, {len(set(numbers.values()))} numbers")
    for number, same in repeats.items():
        name, register = same[0]
        places = ", ".join(f"{register} in {name}" for name, register in same)
        print(f"#{number}: {module.function(name).unique_def(register)}  ({places})")


if __name__ == "__main__":
    main(sys.argv[1])
