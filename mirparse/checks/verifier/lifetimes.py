"""Reads of registers that are undefined, killed, or not defined on every path."""

import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import pairwise

from mirparse.analysis.graph import graph_of
from mirparse.analysis.liveins import ENTERED_FROM_OUTSIDE, may_have_phis
from mirparse.checks.verifier.context import Context
from mirparse.checks.verifier.needs import Name, Read, Summary, unmet_needs
from mirparse.core import MachineBasicBlock, MachineInstr
from mirparse.diagnostics import Fix
from mirparse.values.base import amended
from mirparse.values.operands import BlockRef
from mirparse.values.registers import (
    CustomRegisterMask,
    PhysicalRegister,
    RegisterMask,
    RegisterOperand,
    VirtualRegister,
)
from mirparse.values.statements import PHIS

_MASKS = (RegisterMask, CustomRegisterMask)
_NOT_READ = frozenset({"undef", "internal"})


def check_lifetimes(context: Context) -> None:
    _Lifetimes(context).check()


class _Lifetimes:
    def __init__(self, context: Context) -> None:
        self.context, self.function, self.file = context, context.function, context.file
        self.graph, self.conventions = graph_of(self.function), context.target.conventions
        self.parts = self.file.subregisters
        self.reserved = self._reserved()
        self.pristine = self._pristine()

    def _reserved(self) -> frozenset[str] | None:
        """Those that may be; None if any may."""
        context, function = self.context, self.function
        if context.may_be_reserved is None:
            return None
        in_keys = (
            (each.name for each in function.walk(deep=False) if isinstance(each, PhysicalRegister))
            if function.machine_function_info
            else ()
        )
        reserved = context.may_be_reserved.union(*map(self.parts, in_keys))
        if (base := self.conventions.base_pointer) and not self._may_need_base_pointer():
            reserved -= self.parts(base)
        reserved = reserved.union(self.conventions.also_reserved)
        return reserved.difference(self.conventions.toc_pointer) if self._forgets_its_toc() else reserved

    def _may_need_base_pointer(self) -> bool:
        function, frame = self.function, self.function.frame_info
        has_moving_stack = frame.has_opaque_sp_adjustment or any(
            each.type == "variable-sized" for each in function.stack
        )
        return has_moving_stack or function.has_eh_funclets or self.context.mentions("stackrealign")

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

    @cached_property
    def defined(self) -> set[Name]:
        operands = (
            each
            for block in self.graph.blocks
            for instr in block.instructions
            for each in instr.content.operands
        )
        return {
            each.register.name
            for each in operands
            if type(each) is RegisterOperand and each.is_def and type(each.register) is VirtualRegister
        }

    def check(self) -> None:
        summaries = list(map(self._walk, self.graph.blocks))
        self._follow_virtual(summaries)
        self._check_liveins(summaries)

    def _walk(self, block: MachineBasicBlock) -> Summary:
        summary, target, parts = Summary(), self.context.target, self.parts
        physical = summary.physical = set(self.pristine).union(
            *(parts(each.register.name) for each in block.liveins)
        )
        bundles: list[list[MachineInstr]] = []
        for instr in block.instructions:
            if instr.bundled:
                bundles[-1].append(instr)
            else:
                bundles.append([instr])
        for bundle in bundles:
            ended: list[tuple[RegisterOperand, Read]] = []
            begun: list[RegisterOperand] = []
            masks = []
            for instr in bundle:
                for position, operand in enumerate(() if instr.is_debug else instr.content.operands):
                    if type(operand) is not RegisterOperand:
                        if type(operand) in _MASKS and (kept := target.preserved_by(operand)) is not None:
                            masks.append(kept)
                        continue
                    if (operand.subregister or not operand.is_def) and _NOT_READ.isdisjoint(operand.flags):
                        self._read(summary, instr, position, operand)
                        if "killed" in operand.flags and instr.opcode not in PHIS:
                            ended.append((operand, (instr, position)))
                    if operand.is_def:
                        if "dead" in operand.flags:
                            ended.append((operand, (instr, position)))
                        else:
                            begun.append(operand)
            for operand, place in ended:
                if type(operand.register) is PhysicalRegister:
                    physical -= parts(operand.register.name)
                else:
                    summary.live.discard(operand.register.name)
                    if not operand.is_def:
                        summary.killed[operand.register.name] = place
            for kept in masks:
                physical &= kept
            for operand in begun:
                if type(operand.register) is PhysicalRegister:
                    physical |= parts(operand.register.name)
                else:
                    summary.live.add(operand.register.name)
        return summary

    def _read(self, summary: Summary, instr: MachineInstr, position: int, operand: RegisterOperand) -> None:
        register, report = operand.register, self.context.report
        if isinstance(register, PhysicalRegister):
            name = register.name
            if name in summary.physical or name == "noreg" or self.reserved is None or name in self.reserved:
                return
            if not self._counts_as_defined(summary, instr, name):
                report(
                    "undefined-register",
                    instr,
                    position,
                    f"{register} is read, but is neither defined nor live-in here",
                    fix=self._toc_fix(instr, position, name),
                )
        elif register.name in summary.live:
            return
        elif register.name not in self.defined:
            report("undefined-register", instr, position, f"{register} is read, but has no def")
        elif register.name in summary.killed:
            line = summary.killed[register.name][0].line
            report(
                "killed-register",
                instr,
                position,
                f"{register} is read after it was killed{f' on line {line}' * bool(line)}",
            )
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
        def mark(position: int) -> None:
            operand = instr.operands[position]
            assert isinstance(operand, RegisterOperand)
            instr.operands[position] = amended(operand, flags=operand.flags | {"undef"})

        is_toc = name in self.conventions.toc_pointer and self._forgets_its_toc()
        return (
            Fix("mark it 'undef'", partial(mark, position), f"that ${name} is reserved for the TOC pointer")
            if is_toc
            else None
        )

    def _follow_virtual(self, summaries: list[Summary]) -> None:
        """Reports what is needed at the end of a block that killed it, or of an entry block that lacks it."""
        graph, report = self.graph, self.context.report
        for node, name, read in self._phi_reads():
            summaries[node].wanted_at_end.setdefault(name, read)
        for node, name in unmet_needs(graph, summaries):
            read, killing = self._read_after(node, name, summaries), summaries[node].killed.get(name)
            if killing:
                where = f", on line {read[0].line}" * bool(read[0].line)
                report("killed-register", *killing, f"%{name} is killed here, but is read later{where}")
            else:
                report("undefined-register", *read, f"%{name} is not defined on every path to here")

    def _phi_reads(self) -> Iterator[tuple[int, Name, Read]]:
        """Each with the block at whose end it happens."""
        for block in self.graph.blocks if not self.context.properties["noPhis"] else ():
            for phi in (instr for instr in block.instructions if instr.opcode in PHIS):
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
        has_phis = may_have_phis(self.function)
        for node, block in enumerate(graph.blocks):
            is_entered_from_outside = not node or bool(block.label.flags & ENTERED_FROM_OUTSIDE)
            for livein in block.liveins if self.reserved is not None else ():
                name = livein.register.name
                if name in (self.reserved or ()) or name not in target.registers:
                    continue
                if name in target.allocatable:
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
