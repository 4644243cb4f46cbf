"""The part of an IR function's code that machine passes can read."""

import re
from collections.abc import Iterable, Iterator
from itertools import count

from mirparse.ir.code import CALLS, TERMINATORS, IRCode, IRCodeBlock, IRInstruction, renumbered
from mirparse.ir.entities import NAME, Entity, attachments, references, without_debug_attachments
from mirparse.values.names import IRName, spell_name

_DERIVES_POINTER = ("getelementptr", "bitcast", "addrspacecast", "phi", "select")
_GIVES_UNKNOWN_POINTER = CALLS | {"load", "inttoptr", "extractvalue", "extractelement"}
_PADS = ("landingpad", "catchpad", "cleanuppad", "catchswitch")
_CONDITION = re.compile(rf"^((?:br|switch)\s+i\d+|indirectbr\s[^%,]*?)\s*%{NAME}")
_STORE_ADDRESS = re.compile(r",(?!\s*(?:align\b|!))[^,]*(?:,\s*(?:align\b|!)[^,]*)*$")
_NEVER_CAPTURES = re.compile(r"@llvm\.(?:dbg|lifetime)\.")


class Slice:
    """Alias analysis follows a memory operand's value back to its sources, so all of those stay.

    `roots` are the values that the machine function names, and `nodes` its metadata. The code is put in one
    block, unless something needs the blocks.
    """

    def __init__(self, function: Entity, roots: set[IRName], nodes: set[str], reads_blocks: bool) -> None:
        self.function, self._roots = function, roots
        self._code = code = IRCode(function)
        self._all = code.instructions()
        self._defs = {instr.result: instr for instr in self._all if instr.result is not None}
        self._kept: set[int] = set()  # by `id`, since two instructions can be spelled alike
        self._keep(self._defs[name] for name in roots if name in self._defs)
        self._keep(self._first_uses(nodes))
        # A block's address counts as taken only while something uses it.
        self._keep(instr for instr in self._all if "blockaddress(" in instr.text)
        if self._kept:
            self._keep(instr for instr in self._all if "@llvm.assume(" in instr.text)
        if any(instr.opcode in _GIVES_UNKNOWN_POINTER for instr in self._kept_instructions()):
            self._keep(self._captures())
        self.keeps_blocks = reads_blocks or any(map(_is_read_in_its_block, self._all)) or not self._is_flat()
        self._blocks = self._skeleton() if self.keeps_blocks else self._one_block()
        names = [
            name
            for block in self._blocks
            for name in (block.label, *(instr.result for instr in block.instructions))
        ]
        slots = (name for name in names if isinstance(name, int))
        self.numbers = dict(zip(slots, count(code.unnamed_arguments)))  # LLVM wants them without gaps
        is_numbered = any(isinstance(name, int) for name in roots) or (self.keeps_blocks and self.numbers)
        self.is_certain = code.is_numbered_in_order or not is_numbered

    @property
    def is_needed(self) -> bool:
        """Whether it has more than a stand-in that llc makes."""
        return self.keeps_blocks or bool(self._roots or self._kept)

    @property
    def renumbers(self) -> bool:
        return any(old != new for old, new in self.numbers.items())

    def _kept_instructions(self) -> list[IRInstruction]:
        return [instr for instr in self._all if id(instr) in self._kept]

    def _keep(self, instrs: Iterable[IRInstruction]) -> None:
        pending = list(instrs)
        while pending:
            if id(instr := pending.pop()) not in self._kept:
                self._kept.add(id(instr))
                pending += [self._defs[name] for name in instr.operands() if name in self._defs]

    def _first_uses(self, nodes: set[str]) -> Iterator[IRInstruction]:
        """llc numbers a node by its first use in the IR, and may print one with no use as an address."""
        unseen = set(nodes)
        for instr in self._all:
            if not unseen or "!" not in instr.text or "@llvm.dbg." in instr.text:
                continue
            if used := unseen & references(without_debug_attachments(instr.text)):
                unseen -= used
                yield instr

    def _captures(self) -> list[IRInstruction]:
        """Where a local object's address escapes. Without these, no unknown pointer could point to it."""
        users: dict[IRName, list[IRInstruction]] = {}
        for instr in self._all:
            for name in instr.operands():
                users.setdefault(name, []).append(instr)
        local = [
            name
            for name, instr in self._defs.items()
            if id(instr) in self._kept
            and (instr.opcode == "alloca" or "noalias " in instr.text.partition("@")[0])
        ]
        if re.search(r"\b(?:noalias|byval)\b", self._code.parameters):
            local += [name for name in users if name not in self._defs and self._may_be_local(name)]
        seen, found = set(local), []
        while local:
            name = local.pop()
            for user in users.get(name, ()):
                if user.opcode not in _DERIVES_POINTER:
                    found += [user] * _may_capture(user, name)
                elif user.result is not None and user.result not in seen:
                    seen.add(user.result)
                    local.append(user.result)
        return found

    def _may_be_local(self, argument: IRName) -> bool:
        declared = rf"\b(?:noalias|byval)\b(?:[^,(]|\([^)]*\))*%{re.escape(spell_name(argument))}\s*[,)]"
        return re.search(declared, self._code.parameters) is not None

    def _is_flat(self) -> bool:
        """Whether what is kept is valid as one block."""
        defined: set[IRName | None] = set()
        for instr in self._kept_instructions():
            is_early = any(name in self._defs and name not in defined for name in instr.operands())
            if is_early or instr.opcode == "phi" or instr.opcode in TERMINATORS:
                return False
            defined.add(instr.result)
        return True

    def _one_block(self) -> list[IRCodeBlock]:
        end = IRInstruction(None, "unreachable", "unreachable")
        return [
            IRCodeBlock(block.label, [*self._kept_instructions(), end]) for block in self._code.blocks[:1]
        ]

    def _skeleton(self) -> list[IRCodeBlock]:
        """Every block, with the same edges."""
        self._keep(
            instr
            for instr in self._all
            if instr.opcode in _PADS or (instr.opcode in TERMINATORS and _bare(instr) is None)
        )
        reduced = (
            (label, [instr if id(instr) in self._kept else _bare(instr) for instr in instrs])
            for label, instrs in self._code.blocks
        )
        return [IRCodeBlock(label, list(filter(None, instrs))) for label, instrs in reduced]

    def text(self) -> str:
        header = without_debug_attachments(self.function.header)
        if not self.keeps_blocks and not self._kept:
            return f"{header} {{ unreachable }}\n"
        lines = [f"{header} {{"]
        for label, instrs in self._blocks:
            lines += [f"{self._spelled(label)}:"] * (self.keeps_blocks or isinstance(label, str))
            for instr in instrs:
                result = "" if instr.result is None else f"%{self._spelled(instr.result)} = "
                lines.append(f"  {result}{renumbered(without_debug_attachments(instr.text), self.numbers)}")
        return "\n".join([*lines, "}\n"])

    def _spelled(self, name: IRName) -> str:
        return spell_name(self.numbers[name] if isinstance(name, int) else name)


def _is_read_in_its_block(instr: IRInstruction) -> bool:
    """Passes look from a machine block to its IR block's pad, and to its terminator's metadata."""
    is_marked = instr.opcode in TERMINATORS and bool(attachments(instr.text) - {"dbg", "prof"})
    return is_marked or instr.opcode in _PADS


def _may_capture(user: IRInstruction, name: IRName) -> bool:
    if user.opcode == "store":  # of the pointer, as opposed to through it
        stored = user._replace(text=_STORE_ADDRESS.sub("", user.text))
        return name in stored.operands()
    return user.opcode not in ("load", "ret") and not _NEVER_CAPTURES.search(user.text)


def _bare(instr: IRInstruction) -> IRInstruction | None:
    """A terminator with the same edges, and no use of a value. None if there is none."""
    if instr.opcode in ("ret", "resume", "unreachable"):
        return IRInstruction(None, "unreachable", "unreachable")
    if instr.opcode in ("br", "switch", "indirectbr"):
        return instr._replace(text=_CONDITION.sub(r"\1 poison", instr.text))
    return None
