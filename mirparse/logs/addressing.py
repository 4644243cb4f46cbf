"""How a dump's code reaches jump tables and globals. Only its instructions show that, and llc must agree."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mirparse.core import MachineFunction, MachineInstr
from mirparse.targets.conventions import Conventions
from mirparse.values.memory import PseudoSource
from mirparse.values.operands import GlobalAddress, JumpTableRef
from mirparse.values.registers import RegisterOperand

_JUMP_TABLE = PseudoSource("jump-table")
_THREAD_LOCAL = re.compile(r"(?i)tls|tlvp|tpoff|tprel")  # in a target flag or an opcode


class _Entries(NamedTuple):
    """How the entries of a function's jump tables are written."""

    size: int | None
    are_relative: bool


def jump_table_kind(function: MachineFunction, conventions: Conventions, triple: str) -> str | None:
    """None if the code does not show it."""
    if conventions.jump_table_kind:
        return conventions.jump_table_kind
    if not (entries := _entries(function)):
        return None
    flags = {flag for each in function.walk() if isinstance(each, JumpTableRef) for flag in each.target_flags}
    for form in conventions.jump_table_forms:
        if form.flag in flags and form.entry_size == entries.size and re.match(form.triples, triple):
            return form.kind
    if not entries.are_relative:
        return "block-address"
    return "label-difference64" if entries.size == 8 else "label-difference32"


def is_position_independent(function: MachineFunction, conventions: Conventions, triple: str) -> bool:
    """Whether its triple has no other code, or it has some that llc makes only with -relocation-model=pic."""
    if conventions.pic_triples and re.search(conventions.pic_triples, triple):
        return True
    if function.jump_table.entries and (entries := _entries(function)) and entries.are_relative:
        return True
    marks = {instr.opcode for instr in function.instructions()}
    marks.update(flag for each in function.walk() for flag in getattr(each, "target_flags", ()))
    return bool(conventions.pic_marks) and any(re.fullmatch(conventions.pic_marks, each) for each in marks)


def thread_locals(functions: list[MachineFunction], conventions: Conventions) -> dict[str | int, str]:
    """The IR's words for each thread-local global, such as 'thread_local(localexec)'."""
    opcodes: dict[str | int, set[str]] = {}
    for function in functions:
        for instr in function.instructions():
            for each in instr.operands:
                if isinstance(each, GlobalAddress) and _is_thread_local(each, instr):
                    opcodes.setdefault(each.name, set()).add(instr.opcode)
    return {name: _thread_local_words(users, conventions) for name, users in opcodes.items()}


def _is_thread_local(address: GlobalAddress, instr: MachineInstr) -> bool:
    return any(map(_THREAD_LOCAL.search, [instr.opcode, *address.target_flags]))


def _thread_local_words(opcodes: set[str], conventions: Conventions) -> str:
    for pattern, words in conventions.tls_models:
        if any(re.fullmatch(pattern, opcode) for opcode in opcodes):
            return words
    return "thread_local"


def _entries(function: MachineFunction) -> _Entries | None:
    found = list(_entry_loads(function))
    return max(found, key=lambda entries: entries.are_relative, default=None)


def _entry_loads(function: MachineFunction) -> Iterator[_Entries]:
    for block in function.blocks:
        code = [instr for instr in block.instructions if not instr.is_debug and instr.opcode != "BUNDLE"]
        for position, instr in enumerate(code):
            for access in instr.memory_operands:
                if access.pointer == _JUMP_TABLE:
                    yield _Entries(access.byte_size, _gets_a_base(instr, code[position + 1 :]))


def _gets_a_base(load: MachineInstr, following: list[MachineInstr]) -> bool:
    """Whether another register is added to the loaded entry on its way to the branch."""
    if load.ties:  # the load is folded into the addition
        return True
    holders = {each.register for each in load.defs}
    for instr in following:
        inputs = {each.register for each in instr.uses if _is_input(each)}
        outputs = {each.register for each in instr.defs}
        if holders.isdisjoint(inputs):
            holders -= outputs
        elif len(inputs) > 1:
            return True
        else:  # a copy or an extension
            holders |= outputs
    return False


def _is_input(use: RegisterOperand) -> bool:
    return not use.is_implicit and use.register.text != "$noreg"
