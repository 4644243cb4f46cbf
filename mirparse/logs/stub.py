"""The IR that a `.mir` file made from dumps needs: a declaration for each global, and an empty function."""

import re

from mirparse.core import MachineFunction, Module
from mirparse.logs.addressing import thread_locals
from mirparse.logs.frame_pointer import has_frame_pointer
from mirparse.targets.conventions import Conventions
from mirparse.values.names import quote, quote_if_odd, spell_name
from mirparse.values.operands import BlockAddress, GlobalAddress


def personality_of(function: MachineFunction) -> str | None:
    """That of C++, if it has landing pads: Microsoft's where they are funclets, and else GCC's."""
    flags = {flag for block in function.blocks for flag in block.flags}
    if "landing-pad" not in flags:
        return None
    return "__CxxFrameHandler3" if "ehfunclet-entry" in flags else "__gxx_personality_v0"


def stub_ir(module: Module, conventions: Conventions) -> str:
    defined = {function.name for function in module.functions}
    called: dict[str | int, bool] = {}
    blocks: dict[object, dict[str, None]] = {}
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
                    label = quote_if_odd(str(value.block.name))
                    blocks.setdefault(value.function, {})[f" {label}: unreachable"] = None
    thread_local = thread_locals(list(module.functions), conventions)
    lines = [f"target triple = {quote(module.triple)}"] if module.triple else []
    for name in sorted(called, key=lambda name: name if isinstance(name, int) else -1):
        if name not in defined:
            lines.append(_declaration(name, called[name], thread_local.get(name)))
    for function in module.functions:
        body = "".join(blocks.get(function.name, ()))
        attributes = _attributes(function)
        lines.append(f"define void @{spell_name(function.name)}(){attributes} {{ unreachable{body} }}")
    return "\n".join(lines) + "\n"


def _declaration(name: str | int, is_called: bool, thread_local: str | None) -> str:
    if thread_local:
        return f"@{spell_name(name)} = external {thread_local} global i8"
    return f"declare void @{spell_name(name)}()" if is_called else f"@{spell_name(name)} = external global i8"


def _attributes(function: MachineFunction) -> str:
    personality = f" personality ptr @{name}" if (name := personality_of(function)) else ""
    return ' "frame-pointer"="all"' * has_frame_pointer(function) + personality
