"""Reads of registers that are undefined, killed, or not defined on every path."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import partial
from itertools import pairwise, takewhile

from mirparse.analysis.graph import graph_of
from mirparse.analysis.liveins import ENTERED_FROM_OUTSIDE
from mirparse.checks.verifier.context import Context
from mirparse.checks.verifier.needs import Name, Read, Summary, unmet_needs
from mirparse.core import BlockContent, MachineBasicBlock, MachineInstr
from mirparse.diagnostics import Fix
from mirparse.values.base import amended
from mirparse.values.operands import BlockRef
from mirparse.values.registers import (
    NO_REGISTER,
    CustomRegisterMask,
    PhysicalRegister,
    Register,
    RegisterMask,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.values.statements import DEBUG_OPCODES, PHIS

_MASKS = (RegisterMask, CustomRegisterMask)


def check_lifetimes(context: Context) -> None:
    _Lifetimes(context).check()


def _set_flag(instr: MachineInstr, position: int, flag: str, is_set: bool) -> None:
    operand = instr.operands[position]
    assert isinstance(operand, RegisterOperand)
    instr.operands[position] = amended(
        operand, flags=operand.flags | {flag} if is_set else operand.flags - {flag}
    )


def _unkilling(instr: MachineInstr, position: int) -> Fix:
    """The flag is only a hint, so it is always right to leave it out."""
    return Fix(
        "remove that 'killed'", partial(_set_flag, instr, position, "killed", False), span=instr.span()
    )


class _Lifetimes:
    def __init__(self, context: Context) -> None:
        self.context, self.function, self.file = context, context.function, context.file
        self.graph, self.conventions = graph_of(self.function), context.target.conventions
        self.parts = self.file.subregisters
        self.reserved = self._reserved()
        self.always_readable = {NO_REGISTER.name, *(self.reserved or ())}
        self.pristine = self._pristine()
        self.defined = {each.register.name for each in context.inventory.virtual_operands if each.is_def}
        self.has_phis = not context.inventory.opcodes.isdisjoint(PHIS)

    def _reserved(self) -> frozenset[str] | None:
        """Those that may be; None if any may."""
        context, function = self.context, self.function
        if context.may_be_reserved is None:
            return None
        in_keys = (
            (each.name for each in function.walk(deep=False) if isinstance(each, PhysicalRegister))
            if "$" in str(function.machine_function_info)
            else ()
        )
        reserved = context.may_be_reserved.union(*map(self.parts, in_keys))
        if (base := self.conventions.base_pointer) and not self._may_need_base_pointer():
            reserved -= self.parts(base)
            if not self._may_need_frame_pointer():
                reserved = reserved.difference(*map(self.parts, self.conventions.frame_pointers))
        reserved = reserved.union(self.conventions.also_reserved)
        return reserved.difference(self.conventions.toc_pointer) if self._forgets_its_toc() else reserved

    def _may_need_base_pointer(self) -> bool:
        function, frame = self.function, self.function.frame_info
        has_moving_stack = frame.has_opaque_sp_adjustment or any(
            each.type == "variable-sized" for each in function.stack
        )
        return has_moving_stack or function.has_eh_funclets or self.context.mentions("stackrealign")

    def _may_need_frame_pointer(self) -> bool:
        """Where its stack does not move."""
        context, function, frame = self.context, self.function, self.function.frame_info
        usual = self.conventions.plain_frame_alignment
        if not (usual and context.pointers.is_usual) or context.may_ask_for_frames:
            return True
        alignments = [frame.max_alignment, *(each.alignment for each in function.stack)]
        return (
            any((each or 0) > usual for each in alignments)
            or frame.is_frame_address_taken
            or frame.has_stack_map
            or frame.has_patch_point
            or function.calls_eh_return
            or function.calls_unwind_init
        )

    def _forgets_its_toc(self) -> bool:
        """The TOC pointer is reserved where a function needs it, which MIR has no key to say."""
        triples = self.conventions.toc_triples
        return bool(triples and re.match(triples, self.context.triple))

    def _pristine(self) -> frozenset[str]:
        """Callee-saved registers that are not saved hold the caller's values throughout."""
        function = self.function
        saved = [slot["callee-saved-register"] for slot in (*function.stack, *function.fixed_stack)]
        if not (any(saved) or function.frame_info.is_callee_saved_info_valid):
            return frozenset()
        names = self.file.callee_saved.union(each.name for each in function.callee_saved_registers or ())
        if self.context.mentions(r"cc\b|cc \d|_pcs|interrupt|amdgpu_gfx|no_caller_saved"):
            names = names.union(*filter(None, map(self.file.preserved, self.context.target.masks)))
        return (
            frozenset[str]()
            .union(*map(self.parts, names))
            .difference(*(self.parts(each.name) for each in saved if each))
        )

    def check(self) -> None:
        summaries = list(map(self._walk, self.graph.blocks, self.context.inventory.blocks))
        if self.defined:
            self._follow_virtual(summaries)
        self._check_liveins(summaries)

    def _walk(self, block: MachineBasicBlock, content: BlockContent) -> Summary:
        summary, parts = Summary(), self.parts
        live, physical = summary.live, summary.physical
        physical.update(self.pristine, *[parts(each.register.name) for each in content.liveins])
        joined = set(content.bundled)
        # A bundle's reads all come first, then what ends, and then what begins.
        ended: list[tuple[RegisterOperand, MachineInstr, int]] = []
        masks: list[frozenset[str]] = []
        begun: list[Register] = []
        for following, (instr, said) in enumerate(
            zip(block.instructions, content.instructions, strict=True), 1
        ):
            for position, operand in enumerate(() if said.opcode in DEBUG_OPCODES else said.operands):
                if type(operand) is not RegisterOperand:
                    if (
                        type(operand) in _MASKS
                        and (kept := self.context.target.preserved_by(operand)) is not None
                    ):
                        masks.append(kept)
                    continue
                register, flags = operand.register, operand.flags
                if operand.is_def:
                    if "dead" in flags:
                        ended.append((operand, instr, position))
                    else:
                        begun.append(register)
                    if not operand.subregister:
                        continue
                if flags:
                    if "undef" in flags or "internal" in flags:
                        continue
                    if "killed" in flags and said.opcode not in PHIS:
                        ended.append((operand, instr, position))
                if type(register) is VirtualRegister:
                    if register.name not in live:
                        self._read_virtual(summary, instr, position, register)
                elif register.name not in physical and register.name not in self.always_readable:
                    self._read_physical(summary, instr, position, str(register.name))
            if following not in joined:
                self._finish_bundle(summary, ended, masks, begun)
        return summary

    def _finish_bundle(
        self,
        summary: Summary,
        ended: list[tuple[RegisterOperand, MachineInstr, int]],
        masks: list[frozenset[str]],
        begun: list[Register],
    ) -> None:
        """Empties the three lists."""
        while ended:
            operand, instr, position = ended.pop()
            if type(operand.register) is PhysicalRegister:
                summary.physical -= self.parts(operand.register.name)
            else:
                summary.live.discard(operand.register.name)
                if not operand.is_def:
                    summary.killed[operand.register.name] = instr, position
        while masks:
            summary.physical &= masks.pop()
        while begun:
            if type(register := begun.pop()) is PhysicalRegister:
                summary.physical |= self.parts(register.name)
            else:
                summary.live.add(register.name)

    def _read_physical(self, summary: Summary, instr: MachineInstr, position: int, name: str) -> None:
        if self.reserved is not None and not self._counts_as_defined(summary, instr, name):
            message = f"${name} is read, but is neither defined nor live-in here"
            fix = self._toc_fix(instr, position, name)
            self.context.report("undefined-register", instr, position, message, fix=fix)

    def _read_virtual(self, summary: Summary, instr: MachineInstr, position: int, register: Register) -> None:
        if register.name not in self.defined:
            self.context.report("undefined-register", instr, position, f"{register} is read, but has no def")
        elif register.name in summary.killed:
            killing = summary.killed[register.name]
            line = killing[0].line
            message = f"{register} is read after it was killed{f' on line {line}' * bool(line)}"
            self.context.report("killed-register", instr, position, message, fix=_unkilling(*killing))
        elif instr.opcode not in PHIS:
            summary.wanted.setdefault(register.name, (instr, position))

    def _counts_as_defined(self, summary: Summary, instr: MachineInstr, name: str) -> bool:
        """llc is content with any part of it, or with another implicit operand that has all its units."""
        target, parts = self.context.target, self.parts(name)
        if not summary.physical.isdisjoint(parts):
            return True
        if self.conventions.reserves_tuples_with_parts and not parts.isdisjoint(self.reserved or ()):
            return True
        others = (each.register for each in instr.implicit_operands)
        names = {each.name for each in others if isinstance(each, PhysicalRegister)} & target.registers
        return any({*target.units(name)} <= {*target.units(each)} for each in names - {name})

    def _toc_fix(self, instr: MachineInstr, position: int, name: str) -> Fix | None:
        if not (name in self.conventions.toc_pointer and self._forgets_its_toc()):
            return None
        mark = partial(_set_flag, instr, position, "undef", True)
        return Fix("mark it 'undef'", mark, f"that ${name} is reserved for the TOC pointer")

    def _follow_virtual(self, summaries: list[Summary]) -> None:
        """Reports what is needed at the end of a block that killed it, or of an entry block that lacks it."""
        graph, report = self.graph, self.context.report
        for node, name, read in self._phi_reads():
            summaries[node].wanted_at_end.setdefault(name, read)
        if not (unmet := list(unmet_needs(graph, summaries))):
            return
        reads = defaultdict(list)
        for summary in summaries:
            for name, read in (*summary.wanted.items(), *summary.wanted_at_end.items()):
                reads[name].append(read)
        for node, name in unmet:
            read = self._read_after(node, name, summaries) if reads[name][1:] else reads[name][0]
            if killing := summaries[node].killed.get(name):
                where = f", on line {read[0].line}" * bool(read[0].line)
                message = f"%{name} is killed here, but is read later{where}"
                report("killed-register", *killing, message, fix=_unkilling(*killing))
            else:
                report("undefined-register", *read, f"%{name} is not defined on every path to here")

    def _phi_reads(self) -> Iterator[tuple[int, Name, Read]]:
        """Each with the block at whose end it happens."""
        for block in self.graph.blocks if self.has_phis else ():
            for phi in takewhile(lambda instr: instr.opcode in PHIS, block.instructions):
                for position, (value, ref) in enumerate(pairwise(phi.content.operands)):
                    source = self.function.lookup(ref) if isinstance(ref, BlockRef) else None
                    if isinstance(source, MachineBasicBlock) and isinstance(value, RegisterOperand):
                        name, is_virtual = value.register.name, isinstance(value.register, VirtualRegister)
                        if is_virtual and not value.is_undef and name in self.defined:
                            yield self.graph.position[source], name, (phi, position)

    def _read_after(self, start: int, name: Name, summaries: list[Summary]) -> Read:
        """The nearest read that no def separates from the end of a block."""
        pending, seen = deque([start]), {start}
        while True:
            node = pending.popleft()
            if read := summaries[node].wanted_at_end.get(name):
                return read
            for successor in self.graph.successors[node]:
                if read := summaries[successor].wanted.get(name):
                    return read
                if successor not in seen and name not in summaries[successor].live:
                    seen.add(successor)
                    pending.append(successor)

    def _check_liveins(self, summaries: list[Summary]) -> None:
        context, graph = self.context, self.graph
        target, report = context.target, partial(context.report, "bad-live-in")
        has_phis = self.has_phis or self.function.no_phis is False
        for node, (block, content) in enumerate(zip(graph.blocks, context.inventory.blocks, strict=True)):
            is_entered_from_outside = not node or bool(content.label.flags & ENTERED_FROM_OUTSIDE)
            for livein in content.liveins:
                name = livein.register.name
                if livein.register == NO_REGISTER:
                    report(block, livein.register, "$noreg cannot be live-in")
                elif self.reserved is None or name in self.reserved:
                    continue
                elif name in target.allocatable:
                    if has_phis and not is_entered_from_outside:
                        report(
                            block,
                            livein.register,
                            f"{livein.register} cannot be live-in while there are PHIs",
                        )
                elif len(target.overlaps(name)) == 1:
                    for source in (
                        each for each in graph.predecessors[node] if name not in summaries[each].physical
                    ):
                        report(
                            block,
                            livein.register,
                            f"{livein.register} is not live out of {graph.blocks[source].ref}",
                        )
