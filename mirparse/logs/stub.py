"""The IR that a `.mir` file made from dumps needs: a declaration for each global, and an empty function."""

import re

from mirparse.core import MachineFunction, Module
from mirparse.ir.stubs import declaration, empty_definition
from mirparse.logs.addressing import thread_locals
from mirparse.logs.frame_pointer import has_frame_pointer
from mirparse.targets.conventions import Conventions
from mirparse.values.names import quote
from mirparse.values.operands import BlockAddress, GlobalAddress


def personality_of(function: MachineFunction) -> str | None:
    """C++'s personality, for a function with landing pads: Microsoft's for funclets, and else GCC's."""
    flags = {flag for block in function.blocks for flag in block.flags}
    if "landing-pad" not in flags:
        return None
    return "__CxxFrameHandler3" if "ehfunclet-entry" in flags else "__gxx_personality_v0"


def stub_ir(module: Module, conventions: Conventions) -> str:
    defined = {function.name for function in module.functions}
    called: dict[str | int, bool] = {}
    labels: dict[object, list[str]] = {}
    for function in module.functions:
        if personality := personality_of(function):
            called[personality] = True
        for constant in function.constants:
            called |= dict.fromkeys(re.findall(r"@([\w.$-]+)", constant.value), False)
        for instr in function.instructions():
            for value in instr.walk():
                if isinstance(value, GlobalAddress):
                    called[value.name] = called.get(value.name, False) or bool(instr.is_call)
                elif isinstance(value, BlockAddress):
                    labels.setdefault(value.function, []).append(str(value.block.name))
    thread_local = thread_locals(list(module.functions), conventions)
    lines = [f"target triple = {quote(module.triple)}\n"] if module.triple else []
    for name in sorted(called, key=lambda name: name if isinstance(name, int) else -1):
        if name not in defined:
            lines.append(declaration(name, called[name], thread_local.get(name)))
    lines += (
        empty_definition(each.name, _attributes(each), labels.get(each.name, ())) for each in module.functions
    )
    return "".join(lines)


def _attributes(function: MachineFunction) -> str:
    personality = f" personality ptr @{name}" if (name := personality_of(function)) else ""
    return ' "frame-pointer"="all"' * has_frame_pointer(function) + personality
