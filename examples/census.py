"""Counts opcodes, spills and reloads.

python examples/census.py after-regalloc/*.mir
"""

import sys
from collections import Counter

import mirparse
from mirparse import FixedStackRef, Module, StackRef


def census(module: Module) -> tuple[Counter[str], Counter[str]]:
    opcodes, traffic = Counter[str](), Counter[str]()
    for function in module.functions:
        for instr in function.instructions():
            opcodes[instr.opcode] += 1
            for access in instr.memory_operands:
                slot = access.pointer
                if isinstance(slot, StackRef | FixedStackRef) and function.resolve(slot).type == "spill-slot":
                    traffic["spills"] += access.is_store
                    traffic["reloads"] += access.is_load
    return opcodes, traffic


def main(paths: list[str]) -> None:
    opcodes, traffic = Counter[str](), Counter[str]()
    for path in paths:
        its_opcodes, its_traffic = census(mirparse.parse_file(path))
        opcodes += its_opcodes
        traffic += its_traffic
    print(f"{opcodes.total()} instructions, {traffic['spills']} spills, {traffic['reloads']} reloads")
    for opcode, count in opcodes.most_common(20):
        print(f"{count:8} {opcode}")


if __name__ == "__main__":
    main(sys.argv[1:])
